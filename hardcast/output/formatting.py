"""Formatting numbers for display."""


def format_duration(seconds: float) -> str:
    for unit, unit_s in (("days", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 2 * unit_s:
            return f"{seconds / unit_s:.3g} {unit}"
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{seconds * 1000:.3g} ms"


def format_number(value: object) -> str:
    """Monetary amounts are strings, and so stay exact."""
    if value is None:
        return "-"
    return f"{value:.6g}" if isinstance(value, float) else str(value)

"""Acting as a solver of the SAT Competition, with its lines and exit codes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from hardcast.backends.backend import Reply
from hardcast.commands.proof import run_solve
from hardcast.commands.runner import BAD_FILE_EXIT_CODE
from hardcast.output.terminal import print_line

_SATISFIABLE, _UNSATISFIABLE, _UNKNOWN = 10, 20, 0
_LITERALS_PER_LINE = 10
_TIMEOUT_S = 3600


def run_competition(files: Sequence[str], options: dict[str, Any], proof_path: Path | None) -> int:
    if options["timeout_s"] is None:  # a server would refuse a timeout over its limit, but lowers a preferred one
        options = options | {"timeout_s" if options["server"] is None else "preferred_s": _TIMEOUT_S}
    results: list[Reply] = []
    try:
        code = run_solve(files, options | {"kind": "sat"}, results.extend, proof_path)
    finally:  # a script looks for an `s` line, whatever went wrong
        verdict_code = _print_verdict(results[0] if results else {})
    return code if code == BAD_FILE_EXIT_CODE else verdict_code


def _print_verdict(result: Reply) -> int:
    """Returns the exit code for the verdict."""
    for warning in result.get("warnings", []):
        print_line(f"c warning: {warning}")
    if "status" in result:
        attribution = f" by {result['solver']}" if result["solver"] else ""
        print_line(f"c hardcast: {result['status']}{attribution} after {result['elapsed_s']:g} s")
    # A formula's solution is proven, even just before an interruption, unless it lacks a required proof.
    solution = result.get("solution")
    if solution is None or solution.get("certified") is False:
        click.echo("s UNKNOWN")
        return _UNKNOWN
    if not solution["satisfiable"]:
        click.echo("s UNSATISFIABLE")
        return _UNSATISFIABLE
    literals = [*solution["assignment"], 0]
    rows = (literals[start : start + _LITERALS_PER_LINE] for start in range(0, len(literals), _LITERALS_PER_LINE))
    click.echo("\n".join(["s SATISFIABLE", *(f"v {' '.join(map(str, row))}" for row in rows)]))
    return _SATISFIABLE

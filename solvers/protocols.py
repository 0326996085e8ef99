"""Output protocols of external solvers. Each converts the output to the `solution` objects of a reply, as JSON."""

from collections.abc import Callable, Iterator

from problems.diagnostics import quote_excerpt
from solvers.command import Command, CommandError

_SATISFIABLE_CODE, _UNSATISFIABLE_CODE = 10, 20
_EXIT_CODES = (0, _SATISFIABLE_CODE, _UNSATISFIABLE_CODE)


def _parse_sat(command: Command) -> Iterator[bytes]:
    """An `s` line and `v` lines. They are trusted only after a clean exit, since unsatisfiability cannot be checked."""
    statuses, literals = set(), list[bytes]()
    for line in command.read_lines():
        match line.split():
            case [b"s", *words]:
                statuses.add(b" ".join(words).upper())
            case [b"v", *words]:
                literals += words
    command.check_exit(*_EXIT_CODES)
    match sorted(statuses):
        case [b"SATISFIABLE"]:
            command.check_exit(0, _SATISFIABLE_CODE)
            if not literals:
                raise CommandError("it printed no 'v' line with the assignment")
            yield b'{"satisfiable": true, "assignment": [%b]}' % b",".join(literals)
        case [b"UNSATISFIABLE"]:
            command.check_exit(0, _UNSATISFIABLE_CODE)
            yield b'{"satisfiable": false}'
        case [b"UNKNOWN" | b"INDETERMINATE"]:
            pass
        case _:
            found = quote_excerpt(b", ".join(sorted(statuses))) if statuses else "none"
            raise CommandError(f"expected one 's' line of SATISFIABLE, UNSATISFIABLE or UNKNOWN, found {found}")


def _parse_json(command: Command) -> Iterator[bytes]:
    """Objects that each start a line, on one line or indented. Other lines may be a library's log output."""
    solution: list[bytes] = []
    has_answer, log_line = False, b""
    for line in map(bytes.rstrip, command.read_lines()):
        if solution or line.startswith(b"{"):
            solution.append(line)
            if line.endswith(b"}") and not line[:1].isspace():
                yield b"\n".join(solution)
                has_answer, solution = True, []
        elif line == b"null":
            has_answer = True
        else:
            log_line = line or log_line
    command.check_exit(*_EXIT_CODES)
    if solution:
        yield b"\n".join(solution)
    elif log_line and not has_answer:
        raise CommandError(f"expected a JSON object, found {quote_excerpt(log_line)}")


PROTOCOLS: dict[str, Callable[[Command], Iterator[bytes]]] = {"sat-competition": _parse_sat, "json": _parse_json}

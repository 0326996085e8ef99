"""DIMACS CNF files, with CryptoMiniSat's XOR clauses."""

import re

import numpy as np

from problems.diagnostics import Warn, check_item_count, create_error_at, quote_token_at
from problems.dimacs_header import HeaderSyntax, has_header, read_header
from problems.errors import ErrorCode, InputError
from problems.kernels import Int32s, Int64s, Text, UInt8s, inline_kernel, kernel
from problems.sat.formula import MAX_VARIABLE, Formula, build_formula
from problems.sat.limits import CLAUSES, VARIABLES
from problems.sat.xor import build_xor_formula
from problems.scanning import count_byte, is_digit, is_line_end, peek_byte, skip_delimiters, skip_line

_SYNTAX = HeaderSyntax(
    format_name="cnf",
    size_name="variables",
    item_name="clauses",
    comments=re.compile(rb"(?:[\s,;]++|[cC#][^\r\n]*+)*+"),
    header_line=re.compile(rb"[pP][ \t,;]++(?i:cnf(?!\+)|(?P<unsupported>\w*cnf\+?|knf))(?!\w)(?P<counts>[^\r\n]*)"),
    data_line=re.compile(rb"(?<![^\r\n])[ \t]*+(?:[xX][ \t,;]*+)?[-+]?\d[-+\d \t,;]*+(?:(?![^\r\n])|#|[cC]\b)"),
)
# SATLIB files end with a line of "%" and a line of "0"; DOS files may end with Ctrl-Z.
_ENDING = re.compile(rb"(?:%\s*+0?)?[\s\x1a]*+\Z")

_UNSUPPORTED_LINES = {b"a": "quantifiers", b"e": "quantifiers", b"h": "weighted clauses", b"w": "weights"}
_SPACE, _TAB, _NEWLINE, _RETURN, _COMMA, _SEMICOLON, _MINUS, _PLUS, _ZERO = b" \t\n\r,;-+0"
_COMMENT_STARTS = tuple(b"cC#")
_XOR_STARTS = tuple(b"xX")


def is_dimacs(data: bytes) -> bool:
    return has_header(data, _SYNTAX)


def read_dimacs(data: bytes, warn: Warn, ignore_header: bool = False) -> Formula:
    variables, declared, start = read_header(data, _SYNTAX, warn)
    # Wrong counts are common, so they are capped at the number of literals that the file can contain.
    capacity = (len(data) - start) // 2
    VARIABLES.check(min(variables, capacity))
    CLAUSES.check(min(declared or 0, capacity))
    # A literal takes two bytes or more. Pages that stay unwritten cost no memory.
    literals = np.empty(capacity + 2, np.int32)
    count, xor_starts, stop = _read_literals(data, start, literals)
    clauses = count - int(np.count_nonzero(literals[:count]))
    unfinished = count > 0 and literals[count - 1] != 0
    if not _ENDING.match(data, stop):
        cause, code = _diagnose_token(data, stop)
        raise create_error_at(data, stop, cause, code=code)
    if unfinished:
        # Without a line end, even the header's last clause may have been cut short.
        line_ended = re.search(rb"[\r\n]\s*\Z", data[max(start, stop - 80) : stop])
        if declared is None or clauses + 1 < declared or not line_ended:
            expected = "" if declared is None else f", after {clauses:,} of the header's {declared:,} clauses"
            cause = f"the file stops inside a clause{expected}: it was cut off, or its clauses do not end with 0"
            raise create_error_at(data, len(data[:stop].rstrip()), cause, code=ErrorCode.TRUNCATED_FILE)
        warn("the last clause does not end with 0")
        literals[count] = 0
        count, clauses = count + 1, clauses + 1
    literals.resize(count, refcheck=False)
    if declared is None and not count:
        raise InputError("the file has no 'p cnf' header and no clauses")
    if clauses != declared and count and (literals[0] == 0 or ((literals[1:] == 0) & (literals[:-1] == 0)).any()):
        raise InputError(
            "a lone 0 is an empty clause, which would make the formula unsatisfiable: remove it, or confirm it "
            f"with a 'p cnf' header that counts all {clauses:,} clauses"
        )
    if declared is not None:
        check_item_count(declared, clauses, "clauses", ignore_header, warn)
    formula = (
        build_xor_formula(literals, xor_starts, variables) if xor_starts.size else build_formula(literals, variables)
    )
    if declared is not None and formula.uploaded_variable_count > variables:
        warn(f"the header declares {variables:,} variables, but the file uses {formula.uploaded_variable_count:,}")
    return formula


def write_dimacs(formula: Formula) -> bytes:
    literals = formula.uploaded
    header = f"p cnf {formula.declared_variables} {literals.size - np.count_nonzero(literals)}\n"
    text = np.empty(literals.size * (len(str(formula.declared_variables)) + 2), np.uint8)
    return header.encode() + text[_format_literals(literals, text) :].tobytes()


def _read_literals(data: bytes, start: int, literals: Int32s) -> tuple[int, Int64s, int]:
    """Fill `literals`. Returns their count, the index of each XOR clause's first literal, and the stop position."""
    text, xor_starts = np.frombuffer(data, np.uint8), np.empty(0, np.int64)
    count, xor_count, stop = _scan_literals(text, start, literals, xor_starts)
    if stop < len(data) and data[stop] in _XOR_STARTS:  # only files with XOR clauses pay for counting them
        xor_starts = np.empty(sum(count_byte(text[stop:], byte) for byte in _XOR_STARTS), np.int64)
        count, xor_count, stop = _scan_literals(text, start, literals, xor_starts)
    return count, xor_starts[:xor_count], stop


def _diagnose_token(data: bytes, position: int) -> tuple[str, ErrorCode | None]:
    """Return the cause and code of the error at `position`, where the scan stopped."""
    rest, token = data[position : position + 60].lower(), quote_token_at(data, position)
    if re.fullmatch(rb"[-+]\s*|x[ \t]*", rest):
        return "the file stops inside a clause: it was cut off", ErrorCode.TRUNCATED_FILE
    if re.match(rb"[-+]?\d+,\d{3}\s", rest):
        return f"{token} may be one number or two: write numbers without thousands separators", None
    if re.match(rb"[-+]?[1-9]\d{9,}", rest):
        return f"the variable {token} is over the limit of {MAX_VARIABLE:,}", ErrorCode.TOO_LARGE
    if re.match(rb"p\s", rest):
        return "a header stands here, but a file has one 'p cnf' header, above its clauses", None
    if rest.startswith(b"%"):
        return "'%' ends a formula, but more follows it; comments start with 'c'", None
    if re.match(rb"x[ \t,;]*0\b", rest):
        return "an XOR clause has no literals, which some solvers read as false and others skip: remove it", None
    if re.match(rb"x[ \t,;]*[-+]?\d", rest):
        return "'x' starts an XOR clause, as in 'x1 -2 0', but the previous clause has not ended with 0", None
    if re.match(rb"[aehw][-\d \t]", rest):
        return f"{_UNSUPPORTED_LINES[rest[:1]]} are not supported", ErrorCode.UNSUPPORTED_PROBLEM
    return f"expected a literal (a whole number such as 7 or -7) or the 0 that ends a clause, found {token}", None


@kernel
def _scan_literals(text: Text, start: int, literals: Int32s, xor_starts: Int64s) -> tuple[int, int, int]:
    """Read numbers, comments and as many `x` prefixes as fit in `xor_starts`, up to the first other token.

    Returns the counts of numbers and XOR clauses, and the position of that token.
    """
    count, xor_count, position = 0, 0, start
    while position < text.size:
        byte = peek_byte(text, position)
        negative = byte == _MINUS
        first_digit = position + (negative | (byte == _PLUS))
        end, number = first_digit, 0
        while number <= MAX_VARIABLE and is_digit(peek_byte(text, end)):
            number = 10 * number + peek_byte(text, end) - _ZERO
            end += 1
        if end > first_digit:
            if number > MAX_VARIABLE or (number == 0 and first_digit > position) or not _ends_number(text, end):
                break
            literals[count] = number * (1 - 2 * negative)
            count += 1
            position = end + 1
        elif _is_separator(byte):
            position += 1
        elif byte in _COMMENT_STARTS and (count == 0 or literals[count - 1] == 0 or _starts_line(text, position)):
            position = skip_line(text, position)
        elif xor_count < xor_starts.size and (count == 0 or literals[count - 1] == 0) and _starts_xor(text, position):
            xor_starts[xor_count] = count
            xor_count, position = xor_count + 1, position + 1
        else:
            break
    return count, xor_count, min(position, text.size)


@inline_kernel
def _starts_xor(text: Text, position: int) -> bool:
    """Whether an `x` is at `position`, with a literal after it on the same line."""
    if peek_byte(text, position) not in _XOR_STARTS:
        return False
    byte = peek_byte(text, skip_delimiters(text, position + 1))
    return byte in (_MINUS, _PLUS) or (is_digit(byte) and byte != _ZERO)


@inline_kernel
def _is_separator(byte: int) -> bool:
    return byte == _SPACE or _TAB <= byte <= _RETURN or (byte == _COMMA) | (byte == _SEMICOLON)


@inline_kernel
def _ends_number(text: Text, end: int) -> bool:
    if peek_byte(text, end) != _COMMA:
        return _is_separator(peek_byte(text, end))
    # In "1,234 -5 0" the comma may group thousands; in "1,234,-5,0" it does not.
    digits = 0
    while digits < 4 and is_digit(peek_byte(text, end + 1 + digits)):
        digits += 1
    return digits != 3 or not _SPACE >= peek_byte(text, end + 4) >= _TAB


@inline_kernel
def _starts_line(text: Text, position: int) -> bool:
    while position > 0 and text[position - 1] in (_SPACE, _TAB):
        position -= 1
    return position == 0 or is_line_end(text[position - 1])


@kernel
def _format_literals(literals: Int32s, text: UInt8s) -> int:
    """Write one clause per line, backwards from the end of `text` (low digits first). Returns the start index."""
    start = text.size
    for literal in literals[::-1]:
        start -= 2
        text[start + 1] = _SPACE if literal else _NEWLINE
        text[start] = _ZERO + abs(literal) % 10
        rest = abs(literal) // 10
        while rest:
            start -= 1
            text[start] = _ZERO + rest % 10
            rest //= 10
        if literal < 0:
            start -= 1
            text[start] = _MINUS
    return start

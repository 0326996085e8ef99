"""Parsing an external solver's count of a formula that `write_formula` wrote."""

from typing import Annotated

import msgspec

from problems.count.answer import Count, count_unused_variables
from problems.errors import WrongAnswerError
from problems.sat.formula import Formula
from problems.upload import decode_json

_BASE_CASE_DIGITS = 600  # below the minimum of `sys.set_int_max_str_digits`


class _Solution(msgspec.Struct):
    count: Annotated[str, msgspec.Meta(pattern=r"\A[0-9]+\Z")] | Annotated[int, msgspec.Meta(ge=0)]


def read_solution(formula: Formula, data: bytes) -> Count:
    digits, unused_count = str(decode_json(data, _Solution).count), count_unused_variables(formula)
    if len(digits) > formula.declared_variables + 1:
        raise WrongAnswerError("the formula cannot have that many models")
    models = _parse_decimal(digits)
    if models & ((1 << unused_count) - 1):
        raise WrongAnswerError("the count omits declared variables that occur in no clause")
    return Count(models >> unused_count)


def _parse_decimal(digits: str) -> int:
    if len(digits) <= _BASE_CASE_DIGITS:
        return int(digits)
    low = len(digits) // 2
    scale: int = 10**low
    return _parse_decimal(digits[:-low]) * scale + _parse_decimal(digits[-low:])

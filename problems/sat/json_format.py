"""Formulas as JSON: {"clauses": [[1, -2], [2]]}."""

from typing import Annotated

import msgspec
import numpy as np

from problems.errors import InputError
from problems.number_lists import read_number_lists
from problems.sat.formula import MAX_VARIABLE, Formula, build_formula
from problems.sat.limits import CLAUSES, VARIABLES
from problems.upload import decode_json, reject_duplicate_keys


class _Document(msgspec.Struct, forbid_unknown_fields=True):
    clauses: msgspec.Raw  # an object for each literal would take most of the time and memory
    variables: Annotated[int, msgspec.Meta(ge=0)] | msgspec.UnsetType = msgspec.UNSET


class _Clauses(msgspec.Struct):
    clauses: list[tuple[Annotated[int, msgspec.Meta(ge=-MAX_VARIABLE, le=MAX_VARIABLE)], ...]]


def read_json(data: bytes) -> Formula:
    document = decode_json(data, _Document, strict=False, record_limit=CLAUSES)
    literals, ends = read_number_lists(document.clauses, lambda: decode_json(data, _Clauses, strict=False).clauses)
    variables = document.variables or 0
    VARIABLES.check(variables)
    reject_duplicate_keys(data, 1 + (document.variables is not msgspec.UNSET))
    if np.count_nonzero(literals) + ends.size < literals.size:
        clause = np.argmax(np.flatnonzero(literals == 0)[: ends.size] != ends)
        raise InputError(f"0 is not a literal, and JSON clauses do not end with one - at `$.clauses[{clause}]`")
    return build_formula(literals, variables)

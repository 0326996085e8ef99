"""Reading and writing formulas for model counting."""

from collections.abc import Mapping
from typing import Any

from problems.count.directives import find_directives
from problems.count.variant import VariantFormula, get_variant_name
from problems.count.variant_lines import read_variant, write_variant
from problems.diagnostics import Warn
from problems.errors import InputError
from problems.file_format import FileFormat
from problems.sat.dimacs import read_dimacs, write_dimacs
from problems.sat.formula import Formula
from problems.sat.json_format import read_json
from problems.sat.writers import write_json
from problems.upload import is_json

EXAMPLES = {"text/plain": "c t mc\np cnf 4 3\n1 -2 0\n2 3 0\n-1 -3 0\n"}


def read_formula(data: bytes, options: Mapping[str, Any], warn: Warn) -> Formula:
    if is_json(data):
        return read_json(data)
    directives = find_directives(data)
    return read_variant(data, directives, read_dimacs(data, warn, options.get("ignore_header", False)), warn)


def write_formula(formula: Formula) -> bytes:
    if not isinstance(formula, VariantFormula):
        return b"c t mc\n" + write_dimacs(formula)
    # Other counters expect the type line first, and the other directives after the header.
    type_line, directives = write_variant(formula).split(b"\n", 1)
    return b"%b\n%b%b" % (type_line, write_dimacs(formula), directives)


def _write_plain_json(formula: Formula) -> bytes:
    if variant_name := get_variant_name(formula):
        raise InputError(f"JSON cannot express a {variant_name} count")
    return write_json(formula)


FORMATS = {"cnf": FileFormat(".cnf", write_formula), "json": FileFormat(".json", _write_plain_json)}

"""Writing a formula for other programs."""

from problems.file_format import FileFormat
from problems.sat.dimacs import write_dimacs
from problems.sat.formula import Formula


def write_json(formula: Formula) -> bytes:
    """From the DIMACS text, which avoids a Python object for each literal."""
    lines = write_dimacs(formula).partition(b"\n")[2]
    clauses = lines.replace(b" 0\n", b"],[").replace(b"0\n", b"],[").replace(b" ", b",")
    return b'{"variables":%d,"clauses":[%b]}\n' % (formula.declared_variables, (b"[" + clauses)[:-2])


FORMATS = {
    "cnf": FileFormat(".cnf", write_dimacs),
    "json": FileFormat(".json", write_json),
}

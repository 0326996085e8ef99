import itertools
import json
import random

import numpy as np
import pytest

from problems.errors import InputError, TooLargeError, WrongAnswerError
from problems.sat.answer import Verdict, accept_verdict, describe_verdict
from problems.sat.dimacs import is_dimacs, write_dimacs
from problems.sat.reader import read_formula

CLEAN = [1, -2, 0, 2, 3, 0]


def read_with_warnings(data, **options):
    warnings = []
    return read_formula(data, options, warnings.append), warnings


@pytest.mark.parametrize(
    "data",
    [
        b"p cnf 3 2\n1 -2 0\n2 3 0\n",
        b"c Windows\r\np cnf 3 2\r\n1 -2 0\r\n2 3 0\r\n",
        b"c old Mac\rp cnf 3 2\r1 -2 0\rc between\r2 3 0\r",
        b"C CAPITALS\nP CNF 3 2\n1 -2 0\nC TOO\n2 3 0",
        b"\n\n  p\tcnf  3   2 \n\n\t1\t-2\t0\n\n 2 3 0 \n\n",
        b"p cnf 3 2\n1\n-2\n0 2\nc inside a clause\n3 0\n",
        b"p cnf 3 2\n1 -2 0\n2 3 0\n%\n0\n\n",
        b"p cnf 3 2\n1 -2 0\n2 3 0\n\x1a",
        b"p cnf 3 2 c sizes\n+1 -2 0 c the first\n2 3 0\nc the end",
        b"p,cnf,3,2\n1,-2,0,\n2,3,0,\n",
        b"p cnf 3 2\n1; -2; 0\n2, 3, 0\n",
        b"c caf\xe9 1 0\nc p cnf 9 9\np cnf 3 2\n1 -2 0\n2 3 0\n",
        b'{"clauses": [[1, -2], [2, 3]]}',
        b'{"clauses": [[1.0, -2.0], ["2", 3]]}',
    ],
)
def test_format_variants_give_the_same_formula(data):
    formula, warnings = read_with_warnings(data)
    assert (formula.uploaded.tolist(), formula.declared_variables, warnings) == (CLEAN, 3, [])
    assert is_dimacs(data) != data.startswith(b"{")


@pytest.mark.parametrize(
    ("data", "warning"),
    [
        (b"p cnf 3 1\n1 -2 0\n2 3 0\n", "declares 1 clauses, but the file has 2"),
        (b"p cnf 2 2\n1 -2 0\n2 3 0\n", "declares 2 variables, but the file uses 3"),
        (b"p cnf 3 2\n1 -2 0\n2 3\n", "does not end with 0"),
        (b"1 -2 0\n2 3 0\n", "no 'p cnf' header"),
        (b"2 clauses\n\np cnf 3 2\n1 -2 0\n2 3 0\n", "above the 'p cnf' header"),
    ],
)
def test_nonstandard_input_is_read_with_a_warning(data, warning):
    formula, warnings = read_with_warnings(data)
    assert formula.uploaded.tolist() == CLEAN
    assert len(warnings) == 1
    assert warning in warnings[0]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"apples\npears\n", "line 1: expected a literal.*'apples'"),
        (b"p cnf 3 2\r\n1 -2 0\r\n2 y3 0\r\n", "line 3: expected a literal.*'y3'"),
        (b"p cnf 3 2\r1 -2 0\r2 3.0 0\r", "line 3: expected a literal.*'3.0'"),
        (b"p cnf 3 1\n1-2 0\n", "line 2: expected a literal"),
        (b"p cnf 3 1\n1 -0 0\n", "line 2: expected a literal"),
        (b"p cnf 3 2\n1 c 2 0\n3 0\n", "line 2: expected a literal"),
        (b"p cnf 4 5\n1 -2 0\n-1 -", "line 3: .*cut off"),
        (b"p cnf 4 5\n1 -2 0\n-1 3\n", "line 3: .*after 1 of the header's 5 clauses"),
        (b"p cnf 3 2\n1 -2\n2 3\n", "do not end with 0"),
        (b"p cnf 3 2\n1 -2 0\n2 3 0\n0\n", "lone 0"),
        (b"p cnf 3 2\n1 -2 0\n%\n2 3 0\n", "line 3: '%' ends a formula"),
        (b"p cnf 3 1\n1 0\np cnf 3 1\n2 0\n", "line 3: a header stands here"),
        (b"1 0\np cnf 3 1\n2 0\n", "line 1: instance data precedes the"),
        (b"-1 0 c first\np cnf 1 1\n1 0\n", "line 1: instance data precedes the"),
        (b"+1   0   # first\np cnf 1 1\n1 0\n", "line 1: instance data precedes the"),
        (b"p cnf 12 2\n1 0\n-1", "line 3: .*cut off"),
        (b"p cnf 2 5\n1 2 0\n0\n", "lone 0"),
        (b"1 2 0\n0\n", "lone 0"),
        (b'{"clauses": [[1], [-1]], "clauses": [[1]]}', "the key 'clauses' occurs twice"),
        (b"p cnf 3\n1 0\n", "line 1: expected 'p cnf VARIABLES CLAUSES'"),
        (b"p wcnf 3 1 9\n9 1 0\n", "'wcnf' is not supported"),
        (b"p cnf 3 1\nx 0\n", "line 2: an XOR clause has no literals"),
        (b"p cnf 3 2\n1 2\nx1 2 0\n", "line 3: .*previous clause has not ended"),
        (b"p cnf 3 1\nx\n1 2 0\n", "line 2: expected a literal"),
        (b"x1 2 0\np cnf 3 1\n2 0\n", "line 1: instance data precedes the"),
        (b"p cnf 3 1\na 1 0\n1 2 0\n", "line 2: quantifiers are not supported"),
        (b"p cnf 2000 1\n1,234 -5 0\n", "line 2: .*thousands separators"),
        (b"p cnf 3 1\n99999999999999999999999 0\n", "line 2: .*over the limit"),
        (b"c only a comment\n", "no clauses"),
        (b'{"clauses": [[1], [2, 0]]}', r"0 is not a literal.*clauses\[1\]"),
        (b'{"clauses": [[1.5]]}', r"Expected `int`.*clauses\[0\]\[0\]"),
        (b'{"clauses": [[true]]}', "Expected `int`"),
        (b'{"clauses": [[1]], "xors": []}', "unknown field `xors`"),
        (b'{"clauses":\n[[1],,]}', "line 2"),
    ],
)
def test_bad_input_names_its_cause(data, message):
    with pytest.raises(InputError, match=message):
        read_with_warnings(data)


def test_every_truncation_is_refused():
    data = b"p cnf 20 3\n1 -20 0\nx10 2 0\n-10 20 0"
    for size in range(data.index(b"\n"), len(data)):
        with pytest.raises(InputError) as raised:
            read_with_warnings(data[:size])
        assert raised.value.code == "truncated_file"


def test_ignore_header_reads_a_file_with_too_few_clauses():
    data = b"p cnf 3 5\n1 -2 0\n2 3 0\n"
    with pytest.raises(InputError, match=r"declares 5 clauses, but the file has 2.*ignore_header=true") as raised:
        read_with_warnings(data)
    assert raised.value.option == "ignore_header"
    formula, warnings = read_with_warnings(data, ignore_header=True)
    assert (formula.uploaded.tolist(), len(warnings)) == (CLEAN, 1)


@pytest.mark.parametrize(
    ("data", "code", "line"),
    [
        (b"c\np wcnf 3 1 9\n9 1 0\n", "unsupported_problem", 2),
        (b"p cnf+ 3 1\n1 2 <= 1\n", "unsupported_problem", 1),
        (b"p cnf 3 1\na 1 0\n1 2 0\n", "unsupported_problem", 2),
        (b"p cnf 3 1\n99999999999 0\n", "too_large", 2),
        (b"p cnf 3 1\n\ny 0\n", "invalid_input", 3),
    ],
)
def test_error_has_code_and_line(data, code, line):
    with pytest.raises(InputError) as raised:
        read_with_warnings(data)
    assert (raised.value.code, raised.value.line) == (code, line)


@pytest.mark.parametrize(
    "data", [b"p cnf 1900000000 1\n1 0\n", b"p cnf 1 1\n1900000000 0\n", b'{"clauses":[[2000000]]}']
)
def test_a_short_file_cannot_demand_memory(data):
    with pytest.raises(TooLargeError, match="spare"):
        read_with_warnings(data)


@pytest.mark.parametrize("seed", range(30))
def test_the_clean_formula_has_the_models_of_the_upload(seed):
    rng = random.Random(seed)
    numbers = rng.sample(range(1, 3000), 4)
    clauses = [[rng.choice(numbers) * rng.choice([-1, 1]) for _ in range(rng.randint(1, 4))] for _ in range(5)]
    formula, _ = read_with_warnings(json.dumps({"clauses": clauses}).encode())
    assert read_with_warnings(write_dimacs(formula))[0].uploaded.tolist() == [
        x for clause in clauses for x in [*clause, 0]
    ]
    clean = np.split(formula.clauses.items, formula.clauses.offsets[1:])[:-1]
    assert all(len(set(clause >> 1)) == len(clause) for clause in clean)
    for values in itertools.product([False, True], repeat=formula.variable_count):
        verdict = Verdict(np.array(values, bool))
        true = set(describe_verdict(formula, verdict)["assignment"])
        is_model = all(true.intersection(clause) for clause in clauses)
        assert is_model == all(any(values[x >> 1] != x & 1 for x in clause) for clause in clean)
        if is_model:
            assert accept_verdict(formula, verdict, None) is verdict
        else:
            with pytest.raises(WrongAnswerError):
                accept_verdict(formula, verdict, None)


@pytest.mark.parametrize("seed", range(5))
def test_mutated_files_are_read_or_refused(seed):
    rng = random.Random(seed)
    for _ in range(400):
        data = bytearray(b"c x\np cnf 30 3\n1 -20 0\n2 30 0\n-1 0\n%\n0\n")
        for _ in range(3):
            data[rng.randrange(len(data))] = rng.choice(b"0123456789-+ ,\r\ncp%\xff")
        try:
            formula, _ = read_with_warnings(bytes(data[: rng.randint(1, 60)]))
        except InputError:
            continue
        assert formula.clauses.items.max(initial=0) < max(1, 2 * formula.variable_count)


def test_unused_variables_leave_no_gaps():
    rng = random.Random(0)
    literals = [rng.choice([-1, 1]) * rng.randint(1, 700) for _ in range(400)]
    formula, _ = read_with_warnings(json.dumps({"clauses": [[literal] for literal in literals]}).encode())
    used = sorted(set(map(abs, literals)))
    assert formula.dimacs_numbers.tolist() == used
    assert formula.clauses.items.tolist() == [2 * used.index(abs(literal)) + (literal < 0) for literal in literals]

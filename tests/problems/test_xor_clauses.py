import itertools
import random
from dataclasses import replace

import numpy as np
import pytest
from pysat.solvers import Solver

from problems.errors import TooLargeError, WrongAnswerError
from problems.sat.answer import Verdict, accept_verdict, describe_verdict
from problems.sat.dimacs import read_dimacs, write_dimacs
from problems.sat.limits import CLAUSES


def enumerate_encoded_models(formula):
    clauses = [[*map(int, line.split()[:-1])] for line in write_dimacs(formula).splitlines()[1:]]
    clauses.append([formula.declared_variables, -formula.declared_variables])  # declares every variable
    with Solver(name="minisat22", bootstrap_with=clauses) as solver:
        return [np.array(model) > 0 for model in solver.enum_models()]


@pytest.mark.parametrize("seed", range(40))
def test_encoding_has_exactly_the_models_of_brute_force(seed):
    rng = random.Random(seed)
    literals = [*range(1, 7), *range(-6, 0)]
    clauses = [(rng.choice(["x", "X ", "x\t"]), rng.choices(literals, k=seed % 13 + 1))]
    clauses += [(rng.choice(["", "x"]), rng.choices(literals, k=rng.randint(1, 8))) for _ in range(3)]
    rng.shuffle(clauses)
    lines = (f"{prefix}{' '.join(map(str, clause))} 0\n" for prefix, clause in clauses)
    formula = read_dimacs(f"p cnf 7 4\n{''.join(lines)}".encode(), pytest.fail)
    expected = [
        list(model)
        for model in itertools.product(*((-variable, variable) for variable in range(1, 8)))
        if all(sum(map(model.count, clause)) % 2 if prefix else set(clause) & set(model) for prefix, clause in clauses)
    ]
    models = enumerate_encoded_models(formula)
    assert len(models) == len(expected)
    # Variables that are in no clause of the clean formula are reported as false.
    actual = [
        describe_verdict(formula, accept_verdict(formula, Verdict(m[formula.dimacs_numbers - 1]), None)) for m in models
    ]
    assert all(solution["assignment"] in expected for solution in actual)


def test_assignment_is_checked_against_xor_clauses_independently_of_the_encoding():
    formula = read_dimacs(b"p cnf 2 2\nx1 0\nx1 2 0\n", pytest.fail)
    without_encoding = replace(formula, uploaded=np.zeros(0, np.int32))
    with pytest.raises(WrongAnswerError, match="XOR clause 2"):
        accept_verdict(without_encoding, Verdict(np.array([True, True])), None)


def test_auxiliary_variables_follow_variables_that_the_header_omits():
    warnings = []
    formula = read_dimacs(b"p cnf 2 1\nx1 2 3 4 5 6 0\n", warnings.append)
    assert warnings == ["the header declares 2 variables, but the file uses 6"]
    assert len(enumerate_encoded_models(formula)) == 32


def test_clause_limit_applies_to_the_encoding(monkeypatch):
    data = b"p cnf 6 1\nx1 2 3 4 5 6 0\n"
    monkeypatch.setattr(CLAUSES, "maximum", 16)
    assert read_dimacs(data, pytest.fail).clause_count == 16
    monkeypatch.setattr(CLAUSES, "maximum", 15)
    with pytest.raises(TooLargeError, match="XOR clauses encoded"):
        read_dimacs(data, pytest.fail)

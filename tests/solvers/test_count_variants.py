import math
from fractions import Fraction

import numpy as np
import pytest

from predictor.job import Job
from predictor.kinds.registry import KINDS
from problems.count.answer import describe_answer
from problems.count.arithmetic import multiply_integers
from problems.count.reader import read_formula, write_formula
from problems.sat.dimacs import write_dimacs
from solvers.count import SOLVERS, decomposition, ganak, precision
from solvers.count.support import find_support
from solvers.count.variant import build_variant
from solvers.runner import Outcome
from training.generators.count import circuits

SOLVERS_BY_NAME = {solver.name: solver for solver in SOLVERS}
POSITIVE_WEIGHTS = ["0.3", "0.7", "0.5", "1", "2", "1/3", "0.12345678901234567890123", "1e-40", "0"]
ALL_WEIGHTS = [*POSITIVE_WEIGHTS, "-1", "-0.3", "-2/7", "1e-400"]


def read_lines(lines):
    return read_formula("\n".join([*lines, ""]).encode(), {}, lambda warning: None)


def format_clauses(clauses):
    return [" ".join(map(str, [*clause, 0])) for clause in clauses]


def generate_case(seed):
    """Return a formula with gates, equivalences, XORs and free variables, and its count by brute force."""
    rng = np.random.default_rng(seed)
    variables = int(rng.integers(1, 19 if seed % 7 == 0 else 11))

    def sample_literals(size):
        return (rng.integers(1, variables + 1, size) * rng.choice([-1, 1], size)).tolist()

    sizes = rng.choice([1, 2, 3, 4], rng.integers(3 * variables), p=[0.02, 0.18, 0.6, 0.2])
    clauses = [sample_literals(size) for size in sizes]
    for a, b, c in (sample_literals(3) for _ in range(rng.integers(4))):
        clauses += [[a, b], [-a, -b]] if rng.random() < 0.4 else [[-a, b], [-a, c], [a, -b, -c]]
    xors = [sample_literals(rng.integers(2, 8)) for _ in range(rng.integers(2))]
    lines = [f"p cnf {variables} {len(clauses) + len(xors)}", *format_clauses(clauses)]
    lines += ["x" + line for line in format_clauses(xors)]
    projection, weights = range(1, variables + 1), {}
    if seed % 3:
        projection = [variable for variable in projection if rng.random() < 0.6]
        lines.append("c p show " + format_clauses([projection])[0])
    for variable in projection if seed % 3 != 1 else []:
        texts = rng.choice(ALL_WEIGHTS if seed % 2 else POSITIVE_WEIGHTS, 2).tolist()
        weights[variable] = [*map(Fraction, texts)]
        if rng.random() < 0.2:
            weights[variable], texts = [1, 1], []
        elif rng.random() < 0.2 and 0 <= weights[variable][0] <= 1:
            weights[variable][1], texts = 1 - weights[variable][0], texts[:1]
        lines += [f"c p weight {sign * variable} {text} 0" for sign, text in zip((1, -1), texts, strict=False)]

    rows = np.arange(1 << variables)
    for operator, constraints in ((np.logical_or, clauses), (np.logical_xor, xors)):
        for literals in constraints:
            rows = rows[operator.reduce([(rows >> (abs(x) - 1) & 1) == (x > 0) for x in literals])]
    assignments = np.unique(rows & sum(1 << (variable - 1) for variable in projection)).tolist()
    terms = (math.prod(pair[~row >> (variable - 1) & 1] for variable, pair in weights.items()) for row in assignments)
    return read_lines(lines), sum(terms)


def assert_count(formula, count, expected, context=None):
    solution = describe_answer(formula, KINDS["count"].accept(formula, count, None))
    error = Fraction(solution.get("relative_error", 0))
    assert abs(Fraction(solution["count"]) - expected) <= error * abs(expected), (context, solution)
    assert error <= (1e-9 if solution.get("probabilistic") else 1e-24), context
    return solution


def solve_formula(name, formula):
    answers = []
    SOLVERS_BY_NAME[name].solve(formula, answers.append)
    return answers[0]


@pytest.mark.parametrize("is_rounded", [False, True])
def test_each_solver_agrees_with_brute_force_or_declines(is_rounded, monkeypatch):
    if is_rounded:
        monkeypatch.setattr(precision, "_MAX_EXACT_COST", 0)
        monkeypatch.setattr(decomposition, "BATCH_VARIABLES", 2)
    declining = set()
    for seed in range(100 * is_rounded, 100 * is_rounded + 100):
        formula, expected = generate_case(seed)
        for name, solver in SOLVERS_BY_NAME.items():
            if solver.get_unsupported_reason(formula):
                declining.add(name)
            elif name != "ganak" or seed % 5 == 0:
                solution = assert_count(formula, solve_formula(name, formula), expected, (seed, name))
                assert name == "ganak" or "probabilistic" not in solution
    assert declining == {"tables", "sweep", "enumeration", "ganak"} & SOLVERS_BY_NAME.keys()


def test_probes_agree_with_brute_force_on_the_written_formula():
    for seed in range(200, 260):
        formula, expected = generate_case(seed)
        job, solved_count = Job(KINDS["count"], read_lines([write_formula(formula).decode()])), 0
        for name in job.pending_groups:
            outcome = job.measure_group(name).outcome
            assert outcome in (None, Outcome.SOLVED), (seed, name)
            if outcome:
                assert_count(job.instance, job.best, expected, (seed, name))
                solved_count += 1
        assert solved_count


def build_path(length, true_weight, false_weight):
    """Return the weighted independent sets of a path, and their count by a recurrence."""
    lines = format_clauses([-variable, -variable - 1] for variable in range(1, length))
    excluded, included = Fraction(1), Fraction(0)
    for variable in range(1, length + 1):
        lines += [f"c p weight {variable} {true_weight} 0", f"c p weight {-variable} {false_weight} 0"]
        excluded, included = (excluded + included) * Fraction(false_weight), excluded * Fraction(true_weight)
    return read_lines(lines), excluded + included


@pytest.mark.parametrize("name", ["components-guided", "tables", "sweep", *["ganak"] * bool(ganak.VERSION)])
@pytest.mark.parametrize("weights", [("1e-30", "3e-31"), ("7e40", "1e38"), ("1", "1e-100")])
def test_a_count_outside_the_range_of_a_double_keeps_its_digits(name, weights):
    formula, expected = build_path(40, *weights)
    solution = assert_count(formula, solve_formula(name, formula), expected)
    assert solution.get("probabilistic", False) == (name == "ganak")


@pytest.mark.skipif(not ganak.VERSION, reason="pyganak is not installed")
def test_ganak_repeats_a_count_that_overflows(monkeypatch):
    monkeypatch.setattr(ganak, "_MIN_LOG_RESULT", 1_020)
    formula, expected = build_path(60, "0.4", "0.6")
    assert_count(formula, solve_formula("ganak", formula), expected)


@pytest.mark.parametrize("weights", [("-1", "1"), ("-1.00000000000000000000000000000000000000000000000000001", "1")])
@pytest.mark.parametrize("length", [100, 101])
@pytest.mark.parametrize("name", ["components-guided", "tables", "sweep"])
def test_cancellation_loses_no_digits(name, weights, length):
    formula, expected = build_path(length, *weights)
    assert_count(formula, solve_formula(name, formula), expected)


def test_a_tiny_count_is_exact():
    formula = read_lines(line for v in range(1, 1201) for line in (f"{v} 0", f"c p weight {v} 0.5 0"))
    assert "relative_error" not in assert_count(formula, solve_formula("components", formula), Fraction(1, 2**1200))


@pytest.mark.parametrize("projected_count", [2, 3])
def test_the_component_probe_counts_many_independent_clauses(projected_count):
    triples = np.random.default_rng(0).permutation(9_000).reshape(-1, 3) + 1
    formula = read_lines([*format_clauses(triples), "c ind " + format_clauses([triples[:, :projected_count].flat])[0]])
    job = Job(KINDS["count"], formula)
    assert job.measure_group("components").outcome is Outcome.SOLVED
    assert job.best.model_count == (7 if projected_count == 3 else 4) ** 3_000


def test_large_products_match_python_multiplication():
    for factors in ([3**130_000, 7**90_000, 5], [2**400_000 - 1] * 2, [-(3**130_000), 2**300_000], []):
        assert multiply_integers(factors) == math.prod(factors)


@pytest.mark.skipif(not ganak.VERSION, reason="pyganak is not installed")
@pytest.mark.parametrize("projected_share", [1, 0.4])
def test_preprocessing_preserves_the_count_of_a_circuit(projected_share):
    """These are past brute force, and large enough for clause learning and variable elimination."""
    for seed in range(8):
        rng = np.random.default_rng(seed)
        circuit = circuits.encode_logic(rng, 14, 70, 0.4, 6).to_shuffled_formula(rng)
        projection = np.flatnonzero(rng.random(circuit.declared_variables) < projected_share) + 1
        lines = [write_dimacs(circuit).decode(), "c p show " + format_clauses([projection])[0]]
        formula = read_lines(lines + [f"c p weight {variable} 0.3 0" for variable in projection[: seed % 2 * 9]])
        expected = Fraction(describe_answer(formula, solve_formula("components", formula))["count"])
        for name in ["preprocessed", *["ganak"] * (seed < 2)]:
            assert_count(formula, solve_formula(name, formula), expected, (seed, name))


def test_the_support_of_a_circuit_is_its_inputs():
    gates = [[-1, 4], [-1, 5], [1, -4, -5], [2, -1], [2, -6], [-2, 1, 6]]
    # The last four clauses make 3 and 4 equivalent.
    formula = read_lines(format_clauses([*gates, [3, -4, 5], [3, -4, -5], [-3, 4, 6], [-3, 4, -6]]))
    support = set(formula.dimacs_numbers[find_support(formula, build_variant(formula)[0])].tolist())
    assert support in ({3, 5, 6}, {4, 5, 6})

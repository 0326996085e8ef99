import numpy as np
import pytest

from predictor.job import Job
from predictor.kinds.registry import KINDS
from problems.count.answer import count_unused_variables
from problems.sat.formula import build_formula
from solvers.count import enumeration, search
from solvers.runner import Outcome
from training.generators.count import graphs, puzzles, random_clauses
from training.generators.sat import combinatorics, parity
from training.generators.sat.random_clauses import encode_uniform


def measure_features(formula):
    """Return the job, and the count from each probe that solves the formula."""
    job, counts = Job(KINDS["count"], formula), {}
    for measured in job.measure_pending_groups():
        assert measured.outcome in (None, Outcome.SOLVED), measured
        if measured.outcome:
            counts[measured.group] = job.best.model_count << count_unused_variables(formula)
    return job, counts


def generate_formula(encode, *parameters, seed=0):
    return encode(np.random.default_rng(seed), *parameters).to_formula()


@pytest.mark.parametrize(
    ("formula", "group", "expected"),
    [
        (build_formula(np.zeros(0, np.int32), 3), "tiny", 8),
        (build_formula(np.array([0], np.int32), 3), "tiny", 0),
        (build_formula(np.array([[v, 0] for v in range(1, 600)], np.int32).ravel(), 601), "reduction", 4),
        (generate_formula(puzzles.encode_queens, 5, 0), "tiny", 10),
        (generate_formula(puzzles.encode_queens, 7, 0), "search", 40),
        (generate_formula(parity.encode_tseitin, 200, 4, True), "parity", 2 ** (400 - 199)),
        (generate_formula(parity.encode_tseitin, 200, 4, False), "parity", 0),
        (generate_formula(graphs.encode_independent_sets, "grid", 100, 4), "treewidth", 2_030_049_051_145_980_050),
        (generate_formula(combinatorics.encode_pigeonhole, 16, 15, 1, 15, False, False), "pigeons", 0),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_expected_probe_counts_the_formula_first(formula, group, expected):
    _, counts = measure_features(formula)
    assert (next(iter(counts)), set(counts.values())) == (group, {expected})


def test_probe_counts_match_enumeration():
    solving_groups = set()
    for seed in range(8):
        for formula in (
            generate_formula(encode_uniform, 3, 28, 3.6 + seed / 6, seed=seed),
            generate_formula(random_clauses.encode_hashed, 18, seed % 2, 9, 4, seed=seed),
        ):
            _, counts = measure_features(formula)
            expected = enumeration.enumerate_models(formula, 1_000)
            assert expected.is_complete
            assert set(counts.values()) == {expected.model_count << count_unused_variables(formula)}
            solving_groups |= counts.keys()
    assert solving_groups >= {"tiny", "search", "treewidth", "enumeration", "guided", "sweep"}


def test_incomplete_enumeration_reports_no_count():
    job, counts = measure_features(generate_formula(encode_uniform, 3, 300, 2.0))
    assert (counts, job.features["enumeration_models"]) == ({}, 8)
    assert job.features["treewidth"] > 60


def test_grid_width_is_close_to_its_side_length():
    job, _ = measure_features(generate_formula(graphs.encode_independent_sets, "grid", 400, 4))
    assert 20 <= job.features["treewidth"] <= 32
    assert job.features["sweep_frontier_max"] == 20


def test_search_progress_is_monotonic():
    counter, shares = search.Search(generate_formula(encode_uniform, 3, 60, 2.0)), []
    for work in (10**4, 10**5, 10**6, 10**7):
        assert counter.run(work) is None
        shares.append(counter.estimate_log_progress())
    assert shares == sorted(shares)
    assert shares[0] < shares[-1] < 0

import ctypes
import faulthandler
import weakref

import numpy as np
import psutil
import pytest
from pysat.solvers import Minisat22

from features.sat.cdcl_probe import CDCL_LATER_PROBE, CDCL_PROBE, parse_learned_sizes
from problems.sat.answer import accept_verdict
from problems.sat.formula import build_formula
from solvers.engines import bindings, native, self_test
from solvers.engines.loading import load_engine
from solvers.sat.cdcl import ENGINES, PLAIN_KISSAT, make_cdcl_solver, probed_engines


def generate_clauses(seed, variables, ratio=4.3):
    random, shape = np.random.default_rng(seed), (int(ratio * variables), 3)
    return random.integers(1, variables + 1, shape) * random.choice([-1, 1], shape)


def make_formula(clauses):
    return build_formula(np.pad(clauses, ((0, 0), (0, 1))).astype(np.int32).ravel())


def is_satisfiable(solver, formula):
    verdicts = []
    solver.solve(formula, verdicts.append)
    return accept_verdict(formula, verdicts[0], None).values is not None


@pytest.mark.parametrize("name", ENGINES)
def test_direct_loading_gives_the_same_search(name, monkeypatch):
    formula = make_formula(generate_clauses(0, 150, 3.9))
    direct = load_engine(name, formula.clauses)
    monkeypatch.setattr(native, "is_available", lambda: False)
    wrapped = load_engine(name, formula.clauses)
    assert direct.solve()
    assert wrapped.solve()
    assert direct.get_model() == wrapped.get_model()
    assert name == "kissat" or direct.accum_stats() == wrapped.accum_stats()


def test_plain_kissat_matches_minisat():
    for seed in range(30):
        clauses = generate_clauses(seed, 30)
        assert is_satisfiable(PLAIN_KISSAT, make_formula(clauses)) == Minisat22(clauses.tolist()).solve()


@pytest.mark.parametrize("variables", [20, 140])
def test_a_resumed_search_matches_minisat(variables):
    for seed in range(8):
        clauses = generate_clauses(seed, variables)
        formula = make_formula(clauses)
        (CDCL_LATER_PROBE if seed % 2 else CDCL_PROBE).measure(formula)
        assert is_satisfiable(make_cdcl_solver("cadical"), formula) == Minisat22(clauses.tolist()).solve()


def test_the_solver_resumes_the_probe_and_writes_no_proof():
    formula = make_formula(generate_clauses(0, 160, 4.6))
    assert CDCL_PROBE.measure(formula).answer is None
    engine = probed_engines[formula]
    conflicts = engine.accum_stats()["conflicts"]
    is_satisfiable(make_cdcl_solver("cadical"), formula)
    assert engine.accum_stats()["conflicts"] > conflicts
    assert engine.read_proof_steps() == b""


def test_the_engine_and_its_proof_are_freed_with_the_formula():
    formula = make_formula(generate_clauses(0, 250))
    files = psutil.Process().num_fds()
    CDCL_PROBE.measure(formula)
    engine = weakref.ref(probed_engines[formula])
    del formula
    assert engine() is None
    assert psutil.Process().num_fds() <= files


def test_probes_and_solvers_work_without_direct_calls(monkeypatch):
    monkeypatch.setattr(native, "is_available", lambda: False)
    clauses = generate_clauses(0, 160, 4.6)
    formula = make_formula(clauses)
    CDCL_LATER_PROBE.measure(formula)
    assert is_satisfiable(make_cdcl_solver("cadical"), formula) == Minisat22(clauses.tolist()).solve()
    assert PLAIN_KISSAT.get_unsupported_reason(formula)


def test_the_later_stage_does_not_depend_on_what_ran_before():
    formula = make_formula(generate_clauses(0, 250))
    alone = CDCL_LATER_PROBE.measure(formula).values
    np.testing.assert_equal(CDCL_LATER_PROBE.measure(formula).values, alone)
    CDCL_PROBE.measure(formula)
    np.testing.assert_equal(CDCL_LATER_PROBE.measure(formula).values, alone)


def test_learned_sizes():
    # The literals 97 and 100 look like the letters that start a step.
    assert parse_learned_sizes(b"a\x02\x83\x01\x00d\x02\x04\x00a\x05\x00aad\x80\x80\x01\x00").tolist() == [2, 3]
    assert parse_learned_sizes(b"").size == 0


def test_the_self_test_ignores_the_version_string(monkeypatch, caplog):
    monkeypatch.setattr("pysat.__version__", "99")
    assert native.is_available.__wrapped__()
    assert not caplog.records


def dereference_null(*arguments):
    faulthandler.disable()
    ctypes.string_at(0)


def loop_forever(*arguments):
    while True:
        pass


@pytest.mark.parametrize(
    ("target", "replacement", "cause"),
    [
        ("_get_solver_address", dereference_null, "crashed"),
        ("_get_solver_address", loop_forever, "timeout"),
        ("_STATISTIC_SYMBOL", "absent_symbol", "absent_symbol"),
        ("_add_literals", lambda *arguments: None, "kissat's answer"),
        ("_add_vectors", lambda *arguments: None, "glucose's answer"),
        ("configure_kissat", lambda *arguments: None, "kissat's option"),
        ("read_cadical_statistic", lambda *arguments: 1, "cadical's conflicts"),
        ("ProofTrace.read_steps", lambda trace: b"", "cadical's proof"),
        ("call_cadical", lambda *arguments: None, "cadical's LRAT proof"),
    ],
)
def test_a_broken_binding_gives_a_logged_fallback(target, replacement, cause, monkeypatch, caplog):
    monkeypatch.setattr(bindings, "load_kernels", lambda: None)
    monkeypatch.setattr(f"solvers.engines.bindings.{target}", replacement)
    if cause == "timeout":
        monkeypatch.setattr(self_test, "_CPU_LIMIT_S", 0.05)
    assert not native.is_available.__wrapped__()
    assert cause in caplog.text

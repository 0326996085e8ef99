import random
from itertools import product

import numpy as np
import psutil
import pytest

from predictor.job import read_job
from predictor.kinds.external_solvers import register_external_solvers
from predictor.kinds.registry import KINDS
from predictor.options import SolveOptions
from problems.errors import InputError, WrongAnswerError
from problems.sat.answer import UNSATISFIABLE
from problems.sat.lrat import LratChecker
from solvers.engines import native
from solvers.engines.lrat_stream import solve_with_proof
from solvers.sat.certification import solve_certified

CONTRADICTION = b"p cnf 1 2\n1 0\n-1 0\n"


def read_certify_job(text, **options):
    return read_job(text, SolveOptions(certify=True, **options), 1 << 20)


def test_verdicts_match_brute_force_with_repeated_literals_unused_variables_and_empty_and_xor_clauses():
    rng, variables, verdicts = random.Random(0), [2, 3, 5, 8, 9, 70], []
    assignments = np.array(list(product([False, True], repeat=len(variables))))
    for _ in range(300):
        lines, is_model = [], np.ones(len(assignments), bool)
        for _ in range(rng.choice([0, 8, 12, 16, 80])):
            is_xor = rng.random() < 0.15
            size = rng.randint(1, 9) if is_xor else rng.choices(range(5), [1, 10, 60, 60, 30])[0]
            indices, signs = rng.choices(range(len(variables)), k=size), rng.choices([1, -1], k=size)
            true_counts = (assignments[:, indices] == (np.array(signs) > 0)).sum(axis=1)
            is_model &= true_counts % 2 == 1 if is_xor else true_counts > 0
            lines.append("x" * is_xor + " ".join(map(str, [*np.take(variables, indices) * signs, 0])))
        job = read_certify_job("\n".join([f"p cnf 75 {len(lines)}", *lines, ""]).encode())
        assert job.accept_answer(solve_certified(job.instance))
        assert (job.truth, job.best.is_certified) == (is_model.any(), not is_model.any())
        verdicts.append(job.truth)
    assert 50 < sum(verdicts) < 250


def test_a_long_search_is_certified_and_leaks_no_descriptor(make_random_3sat):
    formula, descriptor_count = read_certify_job(make_random_3sat(200)).instance, psutil.Process().num_fds()
    assert solve_certified(formula).is_certified
    assert psutil.Process().num_fds() <= descriptor_count


def test_a_rejected_proof_stops_the_search(make_random_3sat):
    checker = LratChecker(read_certify_job(CONTRADICTION).instance)
    with pytest.raises(WrongAnswerError, match="not a variable of the formula"):
        solve_with_proof(make_random_3sat(900), checker.check_chunk)


def test_a_refutation_without_a_proof_does_not_count(make_pigeonhole_formula):
    job = read_certify_job(make_pigeonhole_formula(4))
    assert not any(result.outcome for result in job.measure_pending_groups())
    assert not job.accept_answer(UNSATISFIABLE)
    assert job.kind.describe(job.instance, job.best) == {"satisfiable": False, "certified": False}


def test_only_cadical_is_applicable_and_the_others_are_refused_with_the_cause(tmp_path, monkeypatch):
    monkeypatch.setitem(KINDS, "sat", KINDS["sat"])  # restores it after the registration
    table = '[[solver]]\nname="own"\nkind="sat"\nversion="1"\ncommand=["true"]\nprotocol="sat-competition"\n'
    (tmp_path / "solvers.toml").write_text(table)
    register_external_solvers(tmp_path / "solvers.toml")
    assert [*read_certify_job(CONTRADICTION).get_applicable_solvers()] == ["cadical"]
    for name in {solver.name for solver in KINDS["sat"].solvers} - {"cadical"}:
        with pytest.raises(InputError, match="certify requires a proof"):
            read_certify_job(CONTRADICTION, solver=name)


def test_certify_is_refused_without_direct_calls(monkeypatch):
    monkeypatch.setattr(native, "is_available", lambda: False)
    with pytest.raises(InputError, match="failed their self-test") as raised:
        read_certify_job(CONTRADICTION)
    assert raised.value.option == "certify"


@pytest.mark.parametrize("hole_count", [2, 7], ids=["tiny", "larger"])
def test_the_server_certifies_and_warns_that_the_forecast_omits_the_proof(client, make_pigeonhole_formula, hole_count):
    body = make_pigeonhole_formula(hole_count)
    result = client.post("/solve?certify=true", content=body).json()
    assert (result["status"], result["solver"]) == ("solved", "cadical")
    assert result["solution"] == {"satisfiable": False, "certified": True}
    prediction = client.post("/predict?certify=true", content=body).json()
    assert (prediction["settled_by"], [step["solver"] for step in prediction["plan"]]) == (None, ["cadical"])
    assert "omits the time to write and check the proof" in prediction["warnings"][0]
    assert 0 <= prediction["p_satisfiable"] <= 1


def test_a_probe_still_settles_a_satisfiable_formula(client):
    result = client.post("/solve?certify=true", content=b"p cnf 1 1\n1 0\n").json()
    assert (result["solver"], result["solution"]) == ("probe:tiny", {"satisfiable": True, "assignment": [1]})

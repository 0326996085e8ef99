from dataclasses import replace

import pytest

from predictor.kinds.registry import KINDS
from predictor.pipeline import Limits
from problems.sat.answer import UNSATISFIABLE
from solvers.solver import Solver
from training.collection.collector import CollectionTask, collect_locally
from training.data.records import InstanceRecord
from training.data.sources import find_file_sources
from training.data.store import read_export, write_export

MINISAT, LOCAL_SEARCH = map(KINDS["sat"].get_solver, ("minisat", "local-search"))
ALWAYS_UNSAT = Solver("always-unsat", "1", lambda formula, report: report(UNSATISFIABLE))


def collect_record(monkeypatch, directory, formula, solvers):
    monkeypatch.setitem(KINDS, "sat", replace(KINDS["sat"], solvers=solvers))
    (directory / "formula.cnf").write_text(formula)
    (source,), records = find_file_sources("sat", directory), []
    collect_locally(
        [CollectionTask(source, [solver.name for solver in solvers], 30)], records.append, Limits(1000, 4 << 30), 1
    )
    return records[0]


@pytest.mark.parametrize("solvers", [(MINISAT, ALWAYS_UNSAT), (ALWAYS_UNSAT, MINISAT)])
def test_false_unsatisfiable_is_a_wrong_answer_in_either_order(monkeypatch, tmp_path, solvers):
    record = collect_record(monkeypatch, tmp_path, "p cnf 2 1\n1 2 0\n", solvers)
    assert {run.solver: run.outcome for run in record.runs} == {"minisat": "solved", "always-unsat": "wrong_answer"}
    assert record.truth is True


def test_local_search_is_skipped_on_a_refuted_formula(monkeypatch, tmp_path):
    run = collect_record(monkeypatch, tmp_path, "p cnf 1 2\n1 0\n-1 0\n", (MINISAT, LOCAL_SEARCH)).runs[1]
    assert (run.outcome, run.cpu_s, run.cutoff_s) == ("timeout", 0, 30)


def test_to_export_adds_runs_and_preserves_existing_records(run_hardcast, tmp_path):
    export = tmp_path / "runs.jsonl.gz"
    write_export([InstanceRecord("stored", kind, "name", "family") for kind in ("game", "sat")], export)
    options = ["--solver", "pure", "--db", tmp_path / "runs.sqlite", "--to-export", export]
    assert run_hardcast("collect", "game", "--generate", 1, *options).returncode == 0
    counts = sorted((record.kind, len(record.runs)) for record in read_export(export))
    assert counts == [("game", 0), ("game", 1), ("sat", 0)]


def test_a_variant_is_not_collected(tmp_path):
    (tmp_path / "projected.cnf").write_text("p cnf 2 1\nc p show 1 0\n1 2 0\n")
    tasks, records = [CollectionTask(source, ["tables"], 1) for source in find_file_sources("count", tmp_path)], []
    assert (collect_locally(tasks, records.append, Limits(1000, 4 << 30), 1), records) == (1, [])

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from predictor.kinds.registry import KINDS
from problems.errors import InputError
from solvers.runner import Outcome
from training.data.aslib.arff import read_arff
from training.data.aslib.reader import read_scenario
from training.data.aslib.writer import write_scenario
from training.data.dataset import MIN_RUNTIME_S, build_dataset
from training.data.records import InstanceRecord, RunRecord

SAT = KINDS["sat"]
DESCRIPTION = """\
scenario_id: TINY
performance_measures: [PAR10]
performance_type: runtime
maximize: [false]
algorithm_cutoff_time: 100
default_steps: [pre]
feature_steps:
  slow: {provides: [depth], requires: [pre]}
  quick: {provides: [on], requires: [pre]}
  pre: {provides: [size], requires: null}
"""


def make_arff(columns, rows):
    header = [f"@attribute {name} string" for name in ["instance_id", *columns.split()]]
    return "\n".join(["% a comment", "@relation tiny", *header, "@data", *rows.split(), ""])


FILES = {
    "description.txt": DESCRIPTION,
    "feature_values.arff": make_arff("repetition depth on size", "./a/x,1,1,?,5 ./a/x,2,3,4,5 'y,z',1,-512,?,7"),
    "feature_costs.arff": make_arff("repetition slow quick pre", "'y,z',1,?,1,9 ./a/x,1,6,1,9"),
    "feature_runstatus.arff": make_arff("repetition slow quick pre", './a/x,1,ok,ok,ok "y,z",1,presolved,presolved,ok'),
    "algorithm_runs.arff": make_arff(
        "repetition algorithm PAR10 runstatus",
        "./a/x,1,p,3,ok ./a/x,2,p,1000,timeout ./a/x,3,p,8,ok ./a/x,1,q,2,crash 'y,z',1,p,0,ok 'y,z',1,q,101,ok",
    ),
    "ground_truth.arff": make_arff("optimum satunsat", "./a/x,1,? 'y,z',0,UNSAT"),
    "cv.arff": make_arff("repetition fold", "./a/x,2,1 'y,z',2,2 ./a/x,1,2 'y,z',1,1"),
}


@pytest.fixture
def scenario_directory(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_reads_a_scenario(tmp_path, encoding, newline):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, encoding=encoding, newline=newline)
    scenario = read_scenario(tmp_path)
    data = scenario.data
    assert (scenario.name, scenario.cutoff_s, scenario.default_steps) == ("TINY", 100, ["pre"])
    assert list(data.groups.items()) == [("pre", ["size"]), ("quick", ["on"]), ("slow", ["depth"])]
    assert (data.keys.tolist(), data.families.tolist()) == (["./a/x", "y,z"], ["a", "."])
    assert_array_equal(data.features, [[5, 4, 2], [7, np.nan, -512]])
    assert_array_equal(data.group_seconds, [[9, 1, 6], [9, 1, 0]])
    assert_array_equal(data.settled_at, [3, 1])
    assert_array_equal(data.seconds, [[8, 100], [MIN_RUNTIME_S, 100]])
    assert_array_equal(data.solved, [[True, False], [True, False]])
    assert_array_equal(data.truths, [np.nan, 0])
    assert_array_equal(scenario.folds, [2, 1])


@pytest.mark.parametrize(
    ("names", "expected"),
    [("nvarsOrig nclausesOrig", 4), ("probtype n_vars n_constr n_nzcnt", 4), ("n_vars n_constr", -254)],
)
def test_minus_512_is_missing_only_for_extractors_that_use_the_sentinel(scenario_directory, names, expected):
    padding = ",1" * len(names.split())
    rows = " ".join(row + padding for row in ["./a/x,1,-512,1,1", "./a/x,2,4,1,1", "'y,z',1,1,1,1"])
    (scenario_directory / "feature_values.arff").write_text(make_arff(f"repetition depth on size {names}", rows))
    (scenario_directory / "description.txt").write_text(
        DESCRIPTION.replace("[size]", f"[size, {names.replace(' ', ', ')}]")
    )
    data = read_scenario(scenario_directory).data
    assert data.features[0, data.feature_names.index("depth")] == expected


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("description.txt", "steps: [pre]", "steps: [pre, code]\nalgorithm_feature_steps: {code: {provides: [lines]}}"),
        ("description.txt", "steps: [pre]", "steps: [pre]\nalgorithm_feature_steps: null"),
        ("feature_runstatus.arff", "@data", "@DATA,"),
    ],
)
def test_published_variants_give_the_same_scenario(scenario_directory, name, old, new):
    expected = read_scenario(scenario_directory)
    (scenario_directory / name).write_text(FILES[name].replace(old, new))
    scenario = read_scenario(scenario_directory)
    assert scenario.default_steps == expected.default_steps
    assert_array_equal(scenario.data.features, expected.data.features)
    assert_array_equal(scenario.data.settled_at, expected.data.settled_at)


def test_costs_truths_and_folds_are_optional(scenario_directory):
    for name in ("feature_costs.arff", "ground_truth.arff", "cv.arff"):
        (scenario_directory / name).unlink()
    scenario = read_scenario(scenario_directory)
    assert scenario.folds is None
    assert not scenario.data.group_seconds.any()
    assert np.isnan(scenario.data.truths).all()


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("description.txt", "runtime", "solution_quality", "only runtime scenarios"),
        ("description.txt", "100", "'?'", "algorithm_cutoff_time"),
        ("description.txt", "TINY", "a: b", "line 1: not YAML"),
        ("description.txt", "null", "[slow]", "form a cycle"),
        ("description.txt", "null", "[other]", "'other' is not among"),
        ("feature_values.arff", "3,4,5", "3,4", "line 10: expected 5 values"),
        ("feature_values.arff", "3,4,5", "3,four,5", "line 10: 'on' must be a number"),
        ("feature_values.arff", "./a/x,2", "./a/x,1", "line 10: this repetition"),
        ("feature_values.arff", "'y,z'", "'y,z", "line 11: a quoted value"),
        ("feature_values.arff", "size", "bulk", "no attribute 'size'"),
        ("feature_values.arff", "@data\n", "", "line 8: expected @ATTRIBUTE"),
        ("feature_costs.arff", "./a/x", "w", "line 10: the instance 'w' is not in"),
        ("feature_costs.arff", "./a/x,1,6,1,9", "", "lacks 1 of the instances"),
        ("algorithm_runs.arff", "3,ok", "?,ok", "line 9: a run that is ok needs"),
        ("algorithm_runs.arff", "3,ok", "-3,ok", "line 9: 'PAR10' must be at least 0"),
        ("algorithm_runs.arff", "crash", "cra", "line 12: 'runstatus' must be one of"),
        ("algorithm_runs.arff", "'y,z',1,q,101,ok", "", "no run of 'q' on 'y,z'"),
        ("cv.arff", "x,1,2", "x,1,?", "line 9: 'fold' must be a whole number"),
    ],
)
def test_malformed_file_error_names_file_and_cause(scenario_directory, name, old, new, message):
    (scenario_directory / name).write_text(FILES[name].replace(old, new))
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_scenario(scenario_directory)


def make_record(index, first=(Outcome.SOLVED, 0.5), second=(Outcome.SOLVED, 0.25), workload_s=1.0):
    results = zip(SAT.solvers, filter(None, [first, second]), strict=False)
    return InstanceRecord(
        key=f"key{index}",
        kind="sat",
        name=f"{index}.cnf",
        family=f"family{index % 2}",
        feature_version=SAT.feature_version,
        features={"clauses": index / 3, "variables": None},
        group_seconds={"size": 1e-6, "dpll": 0.01},
        workload_s=1.0,
        settled_by="dpll" if index == 3 else None,
        truth=[True, False, None][index % 3],
        runs=[RunRecord(solver.name, solver.version, *result, 2.0, workload_s) for solver, result in results],
    )


def test_export_round_trips(tmp_path):
    records = [make_record(index) for index in range(12)]
    write_scenario(SAT, records, tmp_path, [], None)
    scenario, expected = read_scenario(tmp_path), build_dataset(SAT, records)
    assert list(scenario.data.groups.items()) == list(expected.groups.items())
    assert set(scenario.folds) == set(range(1, 11))
    for field in ("families", "features", "truths", "group_seconds", "settled_at", "solved"):
        assert_array_equal(getattr(scenario.data, field), getattr(expected, field))
    assert_allclose(scenario.data.seconds, expected.seconds[:, np.argsort(expected.solvers)])


@pytest.mark.parametrize(
    ("result", "workload_s", "expected"),
    [
        ((Outcome.SOLVED, 1.0), 1, ("1.0", "ok")),
        ((Outcome.SOLVED, 1.5), 1, ("1.0", "timeout")),
        ((Outcome.TIMEOUT, 1.0), 1, ("1.0", "timeout")),
        ((Outcome.TIMEOUT, 0.05), 1, ("0.05", "other")),
        ((Outcome.TIMEOUT, 1.5), 2, ("0.75", "other")),  # a slow machine did less than the cutoff's work
        ((Outcome.GAVE_UP, 0.1), 1, ("0.1", "other")),
        ((Outcome.CRASHED, 0.1), 1, ("0.1", "crash")),
        ((Outcome.MEMORY_LIMIT, 0.1), 1, ("0.1", "memout")),
    ],
)
def test_a_run_is_a_timeout_only_if_it_reached_the_cutoff(tmp_path, result, workload_s, expected):
    write_scenario(
        SAT, [make_record(0, result, workload_s=workload_s), *map(make_record, range(1, 12))], tmp_path, [], 1.0
    )
    cells = read_arff(tmp_path / "algorithm_runs.arff", [])[0].cells
    assert (cells["runtime"], cells["runstatus"]) == expected


def test_the_default_cutoff_is_one_that_every_unsolved_instance_reached(tmp_path):
    short = (Outcome.TIMEOUT, 0.05)
    unsolved = [make_record(0, (Outcome.TIMEOUT, 1.99), short), make_record(1, (Outcome.TIMEOUT, 60), short)]
    write_scenario(SAT, [*unsolved, *(make_record(index, short) for index in range(2, 12))], tmp_path, [], None)
    assert read_scenario(tmp_path).cutoff_s == 1.9


@pytest.mark.parametrize(("solvers", "instance_count"), [([], 11), ([SAT.solvers[0].name], 12)])
def test_instances_with_missing_runs_are_omitted(tmp_path, solvers, instance_count):
    summary = write_scenario(
        SAT, [make_record(0, second=None), *map(make_record, range(1, 12))], tmp_path, solvers, None
    )
    assert len(read_scenario(tmp_path).data) == instance_count
    assert ("left out" in summary) == (instance_count == 11)


def test_special_characters_in_names_round_trip(tmp_path):
    names = ["a,b", "it's", '"so"', "two\nlines\r", "back\\n", " %? ", "x,'y", "é\0", "same", "same"]
    records = [make_record(index) for index in range(len(names))]
    for record, name in zip(records, names, strict=True):
        record.family, record.name = "%", name
    write_scenario(SAT, records, tmp_path, [], None)
    expected = [*names[:7], r"\xe9\x00", "same-key8", "same-key9"]
    assert read_scenario(tmp_path).data.keys.tolist() == [f"%/{name}" for name in expected]


@pytest.mark.parametrize(
    ("solvers", "cutoff_s", "message"),
    [([], None, "not empty"), (["other"], None, "no solver 'other'"), ([], np.nan, "positive number")],
)
def test_a_refused_export_changes_nothing(scenario_directory, solvers, cutoff_s, message):
    with pytest.raises(InputError, match=message):
        write_scenario(SAT, [make_record(index) for index in range(12)], scenario_directory, solvers, cutoff_s)
    assert {path.name: path.read_text() for path in scenario_directory.iterdir()} == FILES

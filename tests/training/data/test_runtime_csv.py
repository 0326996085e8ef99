from contextlib import closing

import pytest

from predictor.kinds.registry import KINDS
from problems.errors import InputError
from solvers.runner import Outcome
from training.data.csv_import import read_csv_sources
from training.data.loading import load_records
from training.data.store import RunStore, write_export

SAT = KINDS["sat"]
HEADER = "instance,solver,seconds,status,cutoff\n"
CLEAN = (
    HEADER + "holes/2.cnf,kissat,0.25,unsat,60\nholes/2.cnf,other,1200.5,ok,3600\nholes/3.cnf,kissat,60,timeout,60\n"
)


@pytest.fixture
def write_table(tmp_path, make_pigeonhole_formula):
    (tmp_path / "holes").mkdir()
    for holes in (2, 3):
        (tmp_path / f"holes/{holes}.cnf").write_bytes(make_pigeonhole_formula(holes))

    def write_csv(text):
        (tmp_path / "runs.csv").write_bytes(text.encode())
        return tmp_path / "runs.csv"

    return write_csv


def read_by_name(path):
    return {source.record.name: source.record for source in read_csv_sources(SAT, path, 1.0)}


def test_rows_become_records(write_table):
    two, three = (read_by_name(write_table(CLEAN))[f"holes/{holes}.cnf"] for holes in (2, 3))
    assert (two.family, two.truth, three.truth) == ("holes", False, None)
    assert [(run.solver, run.version, run.outcome, run.cpu_s, run.cutoff_s) for run in two.runs + three.runs] == [
        ("kissat", SAT.get_solver("kissat").version, Outcome.SOLVED, 0.25, 60),
        ("other", "unknown", Outcome.SOLVED, 1200.5, 3600),
        ("kissat", SAT.get_solver("kissat").version, Outcome.TIMEOUT, 60, 60),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n").replace("/", "\\"),
        CLEAN.replace(",", ";").replace("0.25", "0,25").replace("1200.5", "1.200,5"),
        CLEAN.replace(",", "\t").replace("0.25", "0,25 s").replace("1200.5", "1200,5"),
        "Solver times, by instance\n\n" + CLEAN.replace("\n", "\n,,,,\n"),
        CLEAN.replace("kissat", "Kissat").replace("unsat", "UNSATISFIABLE").replace("timeout", "Time out"),
        CLEAN.replace(HEADER, "Instance File,Algorithm,Runtime (s),Result,Time limit\n"),
        "\n".join(",".join(reversed(line.split(","))) for line in CLEAN.splitlines()),
        CLEAN.replace("60,timeout", "600,timeout"),
        CLEAN.replace("60,timeout", "NA,timeout"),
        CLEAN.replace("timeout,60", "timeout,"),
        CLEAN + CLEAN,
    ],
)
def test_csv_variants_give_the_same_records(write_table, text):
    assert read_by_name(write_table(text)) == read_by_name(write_table(CLEAN))


def test_family_column_overrides_the_directory_name(write_table):
    records = read_by_name(write_table("family," + HEADER + "mine,holes/2.cnf,a,1,ok,9\n,holes/3.cnf,a,1,ok,9\n"))
    assert [records[name].family for name in sorted(records)] == ["mine", "holes"]


def test_a_record_does_not_show_an_absolute_path(write_table, tmp_path):
    assert list(read_by_name(write_table(f"{HEADER}{tmp_path}/holes/2.cnf,a,1,ok,9\n"))) == ["2.cnf"]


@pytest.mark.parametrize(
    ("runs", "outcome", "seconds"),
    [
        (["1,ok,60", "50,ok,60", "2,ok,60"], Outcome.SOLVED, 2),
        (["1,ok,60", "3,ok,60", "60,timeout,60"], Outcome.SOLVED, 3),
        (["5,timeout,5", "5,timeout,5", "40,ok,60"], Outcome.SOLVED, 40),
        (["60,timeout,60", "90,timeout,90", "40,ok,60"], Outcome.TIMEOUT, 90),
    ],
)
def test_repeated_runs_give_their_median(write_table, runs, outcome, seconds):
    [run] = read_by_name(write_table(HEADER + "".join(f"holes/2.cnf,a,{run}\n" for run in runs)))["holes/2.cnf"].runs
    assert (run.outcome, run.cpu_s) == (outcome, seconds)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("seconds", "ms"), "line 1: .* no column for the seconds"),
        (CLEAN.replace("cutoff", "time"), "line 1: the columns 'seconds' and 'time'"),
        (HEADER, "line 1: there are no runs"),
        ("holes/2.cnf,a,1,ok,9\n" + CLEAN, "line 1: a run is above"),
        (CLEAN.replace("0.25", "0,25"), "line 2: '60' is after the last column"),
        (CLEAN.replace("0.25", "-1"), "line 2: '-1' .* not a number"),
        (CLEAN.replace("0.25", ""), "line 2: the run has no time"),
        (CLEAN.replace("0.25", "2500"), "line 2: .* far past its cutoff"),
        (CLEAN.replace("other", ""), "line 3: the solver is blank"),
        (CLEAN.replace("ok", "fine"), "line 3: the status 'fine'"),
        (CLEAN.replace("ok", "sat"), "line 3: .* unsat in line 2"),
        (CLEAN.replace("3.cnf", "4.cnf"), "line 4: .*4.cnf' cannot be read"),
        (HEADER.replace(",", ";") + "holes/2.cnf;a;1.234;ok;3600", "line 2: .* may be 1.234 or 1234"),
    ],
)
def test_invalid_table_error_names_line_and_cause(write_table, text, message):
    with pytest.raises(InputError, match=rf"runs\.csv: {message}"):
        read_by_name(write_table(text))


def test_tables_are_measured_and_merge_with_stored_runs(write_table, tmp_path):
    records = load_records("sat", [write_table(CLEAN)], jobs=1)
    assert [record.feature_version for record in records] == [SAT.feature_version] * 2
    assert all(record.features["clauses"] for record in records)
    write_export(records[:1], tmp_path / "runs.jsonl.gz")
    with closing(RunStore(tmp_path / "runs.db")) as store:
        store.save_record(records[1])
    extra_table = write_table(HEADER + "holes/3.cnf,kissat,70,unsat,600\n")
    merged = load_records("sat", [extra_table, tmp_path / "runs.jsonl.gz", tmp_path / "runs.db"])
    assert [record.group_seconds for record in merged] == [record.group_seconds for record in records]
    assert {record.truth for record in merged} == {False}
    assert sorted(run.cpu_s for record in merged for run in record.runs) == [0.25, 70, 1200.5]

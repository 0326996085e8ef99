import pytest

from problems.errors import InputError
from problems.sat.lrat import LratChecker
from problems.sat.proof_output import proof_fd
from problems.sat.reader import read_formula


def test_the_competition_writes_a_proof_of_the_file(run_hardcast, make_pigeonhole_formula, tmp_path):
    text = make_pigeonhole_formula(7)
    result = run_hardcast("solve", "--competition", "--proof", "proof.out", stdin=text.decode(), cwd=tmp_path)
    assert (result.returncode, result.stdout.splitlines()[-1]) == (20, "s UNSATISFIABLE")
    assert [path.name for path in tmp_path.iterdir()] == ["proof.out"]
    checker = LratChecker(read_formula(text, {}, pytest.fail))
    checker.check_chunk((tmp_path / "proof.out").read_bytes())
    assert checker.finish().is_certified


def test_an_uncertified_refutation_is_unknown(invoke_remote, make_pigeonhole_formula):
    result = invoke_remote("solve", "--competition", "--certify", "--timeout", 0.3, stdin=make_pigeonhole_formula(20))
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "s UNKNOWN")


@pytest.mark.parametrize(
    ("arguments", "exit_code", "cause"),
    [
        (["a.cnf", "a.cnf", "--proof", "proof.out"], 2, "takes one formula"),
        (["a.cnf", "--proof", "proof.out", "--server", ""], 2, "cannot be combined with --server"),
        (["a.cnf", "--proof", "./a.cnf"], 2, "the formula's own file"),
        (["a.cnf", "--proof", "missing/proof.out"], 1, "cannot be written"),
    ],
)
def test_an_unusable_proof_path_is_refused_before_the_solve(
    invoke_cli, tmp_path, monkeypatch, arguments, exit_code, cause
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.cnf").write_text("p cnf 1 2\n1 0\n-1 0\n")
    result = invoke_cli("solve", *arguments)
    assert result.exit_code == exit_code
    assert cause in result.stderr


def test_a_proof_file_is_refused_for_xor_clauses():
    token = proof_fd.set(1)
    try:
        with pytest.raises(InputError, match="cannot refer to XOR clauses"):
            read_formula(b"p cnf 2 1\nx1 2 0\n", {"certify": True}, pytest.fail)
    finally:
        proof_fd.reset(token)

import json
import sys
from fractions import Fraction

import pytest

from predictor.job import read_job
from predictor.options import SolveOptions
from problems.count.answer import Count, accept_answer, describe_answer
from problems.count.reader import FORMATS
from problems.count.solution import read_solution
from problems.count.variant import get_variant_name
from problems.errors import InputError, TooLargeError, WrongAnswerError

PLAIN = "p cnf 3 2\n1 -2 0\n2 3 0\n"


def read_text(text, kind="count"):
    return read_job(text.encode(), SolveOptions(kind=kind), 1 << 20)


@pytest.fixture
def disable_digit_limit():
    limit = sys.get_int_max_str_digits()
    yield lambda: sys.set_int_max_str_digits(0)
    sys.set_int_max_str_digits(limit)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (PLAIN, "sat"),
        ('{"clauses": [[1, -2]]}', "sat"),
        ("c t mcmc sampler\nc about t mc\n" + PLAIN, "sat"),
        ("c t mc\n" + PLAIN, "count"),
        ("c first\r\n\r\n  C\tT  MC\r\n" + PLAIN, "count"),
        ("2024 benchmarks\nc t mc\n" + PLAIN, "count"),
        (PLAIN.replace("\n", "\nc t mc\n", 1), "count"),
        ("c t mc\n1 -2 0\n", "count"),
        (PLAIN + "c t mc", "count"),
        (PLAIN + "c p show 1 2 3 0\n", "count"),
        (PLAIN + "c ind 1 2 0\nc p shows nothing\n", "sat"),
        ("p cnf 2 1\nx1 2 0 c t mc\n", "count"),
    ],
)
def test_only_a_competition_directive_selects_the_count_kind(text, kind):
    assert read_text(text, None).kind.name == kind


def test_kind_option_overrides_directives():
    assert read_text("c t wmc\n" + PLAIN, "sat").kind.name == "sat"
    assert read_text('{"clauses": [[1, -2]], "variables": 5}').instance.declared_variables == 5


def generate_spellings(directive):
    """Yield files with `directive` on each line, in several spellings, and that line's number."""
    for spelling in (
        directive,
        directive.upper(),
        "  " + directive.replace(" ", "\t"),
        directive.replace(" ", ";") + ";;",
    ):
        for position in range(4):
            for line_ending in ("\n", "\r\n", "\r"):
                lines = PLAIN.splitlines()
                lines.insert(position, spelling)
                yield line_ending.join(lines), position + 1


UNSUPPORTED = (
    "w 1 0.5|w -2 1e-3 0|c w 1 0.5|c weights 0.5 0.5 0.2 0.8|p wcnf 3 2|c w 1 0.3 0 # x|c t amc-complex|"
    "c MUST MULTIPLY BY 2**3|vp 1 2 0|p pcnf 3 2 1"
)
PROJECTIONS = (
    "c p show 1 2 0|c ind 2 1 2 0|c ind 1 2|c ind 1 2 0 c set|cr 1 2|c ind 1 2 # in|c ind: 1 2 0|c p ind 1 2 0"
)


@pytest.mark.parametrize("directive", UNSUPPORTED.split("|"))
def test_other_notations_are_rejected_on_any_line(directive):
    for text, line in generate_spellings(directive):
        with pytest.raises(InputError, match="not supported") as raised:
            read_text(text)
        assert (raised.value.code, raised.value.line) == ("unsupported_problem", line)


@pytest.mark.parametrize("directive", PROJECTIONS.split("|"))
def test_projection_is_read_on_any_line(directive):
    for text, _ in generate_spellings(directive):
        assert read_text(text).instance.projection.tolist() == [1, 2]


@pytest.mark.parametrize("weight", ["0.25 0", "1/4 0", "+.25", "2.5e-1 0 # x", "0.5/2 0"])
def test_weight_is_read_on_any_line_and_its_complement_is_implied(weight):
    for text, _ in generate_spellings(f"c p weight -2 {weight}"):
        job = read_text(text)
        assert job.instance.weights == {2: (Fraction(3, 4), Fraction(1, 4))}
        assert "1 minus" in job.warnings[-1]


def test_directive_after_a_clause_is_read():
    assert read_text("p cnf 2 1\nx1 2 0 c p show 1 0\n").instance.projection.tolist() == [1]


def test_weight_outside_the_projection_is_ignored_with_a_warning():
    job = read_text(f"{PLAIN}c p show 1 0\nc p weight 2 3 0\nc p weight -2 4 0\n")
    assert (get_variant_name(job.instance), "outside the projection" in job.warnings[0]) == ("projected", True)


def test_a_variant_is_declined_by_json_and_external_solvers():
    job = read_text(f"{PLAIN}c p show 1 0\nc p weight 1 0.5 0\n")
    assert "weighted and projected" in job.kind.get_unwritable_reason(job.instance)
    assert job.kind.get_unwritable_reason(read_text(f"c t wmc\n{PLAIN}").instance) is None
    with pytest.raises(InputError, match="JSON cannot express"):
        FORMATS["json"].write(job.instance)


@pytest.mark.parametrize("offset", [0, 1, 250, 255, 256, 70_000])
def test_directive_is_found_at_any_offset(offset):
    before, after = "p cnf 1 101\n1 0\n" + " " * offset, "\n" + "1 0\n" * 100
    assert read_text(f"{before}c t mc{after}", None).kind.name == "count"
    assert read_text(f"{before}# c t mc{after}", None).kind.name == "sat"
    with pytest.raises(InputError, match=r"line 3: .* variable 2"):
        read_text(f"{before}c p weight 2 0.5 0{after}", None)


@pytest.mark.parametrize(
    "lines", ["c p show 1 2 3 0", "c t pmc\nc p show 3 1 0\nc p show 1 2 0", "C IND: 1,2,3", "c ind 1 2 3 0 # all"]
)
def test_projection_on_all_variables_is_read(lines):
    assert get_variant_name(read_text(f"{PLAIN}{lines}\n").instance) is None


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("c p show 1 2 0 3", "not a list of variables"),
        ("c p show 1 2 3.5 0", "not a list of variables"),
        ("c p show -1 0", "not a list of variables"),
        ("c p show 1 0\nc ind 1 2 3 0", "differs from"),
        ("c p show 1 2 4 0", "variable 4, but the formula has 3"),
        ("c t pmc", "no 'c p show' line"),
        ("c ind 1 0\nc t mc", "asks for no projection"),
        ("c p weight 1 0.5 0\nc t mc", "asks for no weights"),
        ("c p weight 1 0,5 0", "not a literal and its weight"),
        ("c p weight 1 nan 0", "not a literal and its weight"),
        ("c p weight 0 0.5 0", "not a literal and its weight"),
        ("c p weight 1 1/0 0", "divides by 0"),
        ("c p weight 1 1e-99999999 0", "over the limit of 10,000"),
        ("c p weight 1 2 0", "-1 needs a weight too"),
        ("c p weight 1 0.5 0\nc p weight 1 0.6 0", "contradicts"),
    ],
)
def test_malformed_or_ambiguous_directives_are_rejected(lines, message):
    with pytest.raises(InputError, match=f"line {3 + len(lines.splitlines())}: .*{message}"):
        read_text(f"{PLAIN}{lines}\n")


@pytest.mark.parametrize(
    "comment",
    [
        "c indeed",
        "c ind. set of 5",
        "c index 1 2 0",
        "c show 3 of them",
        "c no c p weight here",
        "c weights are 1",
        "c w",
    ],
)
def test_an_ordinary_comment_is_skipped(comment):
    assert read_text(f"{comment}\n{PLAIN}{comment}\n").instance.clause_count == 2


@pytest.mark.parametrize("document", ['"weights": {"1": 0.5}', '"show": [1]'])
def test_json_rejects_weights_and_projection(document):
    with pytest.raises(InputError, match="unknown field"):
        read_text(f'{{"clauses": [[1, 2]], {document}}}')


@pytest.mark.parametrize(
    ("models", "unused_count"), [(0, 50_000), (1, 0), (1, 100_000), (3**20_000, 7), (2**4097 - 1, 1)], ids=range(5)
)
def test_a_count_of_any_length_is_written_and_read(models, unused_count, disable_digit_limit):
    formula = read_text(f"p cnf {unused_count + 1} 1\n1 0\n").instance
    digits = describe_answer(formula, Count(models))["count"]
    wide = read_text(f"p cnf {unused_count + 40_000} 1\n{' '.join(map(str, range(1, 40_001)))} 0\n").instance
    assert read_solution(wide, json.dumps({"count": digits}).encode()) == Count(models)
    disable_digit_limit()
    assert digits == str(models << unused_count)


def test_too_many_unused_variables_are_rejected():
    with pytest.raises(TooLargeError, match="at most 1,000,000 variables may be"):
        read_text("p cnf 200000000 1\n1 0\n")


@pytest.mark.parametrize("count", ['"8"', '"3"', f'"{"1" * 5000}"'])
def test_an_impossible_count_is_a_wrong_answer(count):
    formula = read_text("p cnf 3 1\n1 2 0\n").instance
    assert accept_answer(formula, read_solution(formula, b'{"count": 6}'), None) == Count(3)
    with pytest.raises(WrongAnswerError):
        accept_answer(formula, read_solution(formula, f'{{"count": {count}}}'.encode()), None)


@pytest.mark.parametrize("count", ['"-2"', "-2", '"6e0"', "6.5", '""'])
def test_count_must_be_a_nonnegative_integer(count):
    with pytest.raises(InputError):
        read_solution(read_text(PLAIN).instance, f'{{"count": {count}}}'.encode())

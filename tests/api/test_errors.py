import gzip
import io
import pickle
from pathlib import Path

import openpyxl
import pytest

from problems.errors import ErrorCode, TooLargeError

FORMULA = b"p cnf 1 1\n1 0\n"


@pytest.mark.parametrize(
    ("target", "headers", "body", "expected"),
    [
        ("/solve", {"authorization": ""}, FORMULA, {"status": 401, "code": "unauthorized"}),
        ("/solve", {"origin": "null"}, FORMULA, {"status": 403, "code": "cross_site_request"}),
        ("/missing", {}, b"", {"status": 404, "code": "not_found"}),
        ("/models", {}, b"", {"status": 405, "code": "method_not_allowed"}),
        ("/solve", {}, b"p cnf 5001 1\n1 0\n", {"status": 413, "code": "too_large"}),
        ("/solve", {"content-encoding": "br"}, FORMULA, {"status": 415, "code": "unsupported_encoding"}),
        ("/solve", {}, b"%PDF-1.7", {"status": 422, "code": "unsupported_format"}),
        ("/solve", {}, b"p cnf 1 1\n\ny\n", {"status": 422, "code": "invalid_input", "line": 3}),
        ("/solve", {}, b"3 2\n10.5 1 2\n7 2 3\n", {"status": 422, "code": "option_required", "option": "kind"}),
        *(
            (f"/solve?{query}", {}, FORMULA, {"status": 422, "code": "invalid_option", "option": query.split("=")[0]})
            for query in [
                "timeout_s=0",
                "timeout_s=1e9",
                "kind=cnf",
                "kind=sat&kind=sat",
                "other=1",
                "solver=none",
                "bidding=or",
                "ignore_header=2",
            ]
        ),
    ],
)
def test_a_problem_has_a_code_and_only_the_fields_that_apply(limited_server, target, headers, body, expected):
    problem = limited_server.client.post(target, content=body, headers=headers).json()
    assert problem.pop("title")
    assert problem.pop("detail")
    assert problem == expected


def test_only_an_unknown_content_encoding_is_rejected(limited_server):
    body = gzip.compress(FORMULA)
    assert limited_server.client.post("/solve", content=body, headers={"content-encoding": "GZIP"}).is_success
    assert (
        "'zstd'"
        in limited_server.client.post("/solve", content=body, headers={"content-encoding": "zstd"}).json()["detail"]
    )


def test_a_false_flag_applies_to_every_kind(limited_server):
    assert limited_server.client.post("/solve?literal_names=false", content=FORMULA).is_success


def test_an_input_error_survives_pickling():
    error = pickle.loads(pickle.dumps(TooLargeError("cause", line=3, option="kind")))
    assert (str(error), error.code, error.line, error.option) == ("line 3: cause", "too_large", 3, "kind")


def test_every_code_is_in_the_schema_and_the_manual(limited_server):
    responses = limited_server.client.get("/openapi.json").json()["paths"]["/solve"]["post"]["responses"]
    schema = responses["415"]["content"]["application/problem+json"]["schema"]
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text()
    assert schema["properties"]["code"]["enum"] == list(ErrorCode)
    assert [code for code in ErrorCode if f"`{code}`" not in manual] == []


def test_a_workbook_is_solved_and_its_errors_have_row_numbers(limited_server):
    def post_workbook(last_price):
        workbook, output = openpyxl.Workbook(), io.BytesIO()
        for row in [["Sale"], [], ["id", "price", "goods"], [1, 10.5, "x\ny"], [2, 7.25, "y"], [3, last_price, "x"]]:
            workbook.active.append(row)
        workbook.save(output)
        return limited_server.client.post("/solve", content=output.getvalue()).json()

    solution = post_workbook(4)["solution"]
    assert (solution["winners"], solution["revenue"]) == (["2", "3"], "11.25")
    for invalid_price in ["many", "#REF!"]:
        problem = post_workbook(invalid_price)
        assert (problem["line"], problem["detail"][:7]) == (6, "line 6:")

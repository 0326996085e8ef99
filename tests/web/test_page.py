import gzip
import json
import lzma
import random
import re

import pytest
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)><b>Acme</b>"


def upload_file(page, content, name="instance"):
    content = content.encode() if isinstance(content, str) else content
    page.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": content})


def click_button(page, name):
    page.get_by_role("button", name=name).click()


def locate_stat(page, label):
    return page.locator(f"dt:text-is('{label}') + dd:visible")


def read_answer_rows(page):
    expect(page.locator("#answer tbody").first).to_be_visible()
    return [row.split("\t") for row in page.locator("#answer tbody tr").all_inner_texts()]


def download_result(page):
    with page.expect_download() as saved:
        click_button(page, "Download")
    return json.loads(saved.value.path().read_bytes())


def create_stream_response(*events):
    body = "".join(f"event: {name}\ndata: {json.dumps(data)}\n\n" for name, data in events)
    return {"content_type": "text/event-stream", "body": body}


def test_forecast_solve_and_download(page, make_random_3sat):
    page.goto("/")
    page.get_by_label("Deadline").fill("0.25")
    with page.expect_response("**/predict?*") as reply:
        upload_file(page, make_random_3sat(300))
    prediction = reply.value.json()
    expect(page.locator(".intervals tbody th")).to_contain_text([solver["name"] for solver in prediction["solvers"]])
    expect(locate_stat(page, "Done within 0.25 s")).to_contain_text(re.compile("%|unknown"))
    expect(locate_stat(page, "Solver")).to_have_text(prediction["chosen_solver"])
    expect(page.locator(".card", has_text="What makes it hard").locator("tbody tr")).to_have_count(
        len(prediction["explanation"])
    )

    upload_file(page, "p cnf 2 2\n1 0\n-1 -2 0\n")
    click_button(page, "Solve")
    expect(page.get_by_label("Assignment").get_by_role("listitem")).to_have_text(["1", "-2"])
    assert download_result(page)["solution"] == {"satisfiable": True, "assignment": [1, -2]}
    expect(page.locator("#run-facts")).to_contain_text("probe (a short search")


def test_a_coloring_and_a_long_count_are_shown(page):
    page.goto("/")
    upload_file(page, "p edge 3 3\ne 1 2\ne 2 3\ne 1 3\n")
    click_button(page, "Solve")
    expect(locate_stat(page, "Colors")).to_have_text("3")
    expect(page.get_by_label("Each vertex and its color").get_by_role("listitem")).to_have_count(3)
    upload_file(page, "0 1\n1 2\n")
    click_button(page, "Graph coloring")
    click_button(page, "Solve")
    expect(page.locator(".chips li")).to_have_text([re.compile(f"^{vertex}: ") for vertex in range(3)])
    upload_file(page, "c t mc\np cnf 101 1\n1 0\n")
    click_button(page, "Solve")
    expect(locate_stat(page, "Models")).to_have_text(re.compile(r"1\.267… . 10\^30"))


def test_a_tender_prompts_for_its_direction_and_shows_quantities_and_payments(page):
    page.goto("/")
    upload_file(page, "Carrier,Cost,north,south\nAlder,10,2,1\nBirch,12,2,1\nDemand,,2,1\n")
    click_button(page, "Tender: lowest cost")
    page.locator("details:has(#more-fields)").evaluate("(element) => { element.open = true; }")
    page.locator("[name=payments]").select_option("vcg")
    page.locator("[name=max_winners]").fill("1")
    click_button(page, "Solve")
    expect(locate_stat(page, "Cost")).to_have_text("10")
    assert read_answer_rows(page) == [["0", "Alder", "2 \u00d7 north, 1 \u00d7 south", "10"], ["Alder", "12"]]
    assert download_result(page)["solution"]["max_winners"] == 1
    upload_file(page, '{"direction": "reverse", "demand": {"x": 1}, "bids": []}')
    click_button(page, "Solve")
    expect(page.locator("#answer p")).to_have_text("The good 'x' cannot be covered: no bid offers it")


def test_cancel_keeps_the_best_answer_and_frees_the_worker(page, server, wait_until):
    rng = random.Random(0)
    bids = [{"price": rng.randint(1000, 5000), "goods": rng.sample(range(200), 5)} for _ in range(1500)]
    cancelled = server.get_metric("solves_total", status="disconnected")
    page.goto("/")
    upload_file(page, json.dumps({"bids": bids}))
    page.get_by_role("button", name="Solve").press("Enter")
    page.keyboard.press("Enter")  # must not cancel
    expect(locate_stat(page, "Revenue")).to_have_text(re.compile("^[1-9]"))
    click_button(page, "Cancel")
    expect(page.get_by_role("heading", name="Cancelled")).to_be_focused()
    result = download_result(page)
    winners = result["solution"]["winners"]
    assert result["status"] == "cancelled"
    assert sum(bids[winner]["price"] for winner in winners) == int(result["solution"]["revenue"])
    assert read_answer_rows(page)[0][::2] == [str(winners[0]), f"{bids[winners[0]]['price']:,}"]
    wait_until(lambda: server.get_metric("solves_total", status="disconnected") > cancelled)


def test_dropped_bad_file_shows_its_line(page):
    page.goto("/")
    content = gzip.compress(f"p cnf 2 3\r\n1 0\r\n2 {MARKUP} 0\r\n-1 0\r\n".encode())
    page.evaluate(
        """(bytes) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([new Uint8Array(bytes)], "bad.cnf.gz"));
            dispatchEvent(new DragEvent("drop", { dataTransfer }));
        }""",
        list(content),
    )
    expect(page.get_by_role("alert")).to_contain_text("Line 3:")
    expect(page.locator("mark")).to_have_text(f"2 {MARKUP} 0")

    page.get_by_label("Deadline").fill("-1")  # the browser rejects it
    upload_file(page, "p cnf 1 1\n1 0\n")
    expect(page.get_by_role("alert").get_by_role("heading")).to_have_text("Invalid option: Deadline (s)")
    page.get_by_label("Deadline").fill("1")
    page.get_by_label("Time limit").fill("999999")  # the service rejects it
    click_button(page, "Solve")
    expect(page.get_by_role("alert")).to_contain_text("The option “Time limit (s)” may be at most")
    expect(page.locator("[aria-invalid]")).to_have_attribute("name", "timeout_s")
    page.get_by_label("Time limit").fill("")
    page.keyboard.press("Tab")
    expect(page.locator("[aria-invalid], #error .card")).to_have_count(0)


def test_bidding_is_prompted_for_and_names_stay_text(page):
    auction = f"id,bidder,price,goods\na,{MARKUP},5,<i>x</i>\nb,{MARKUP},4,y\nc,Birch,1,y\n"
    page.goto("/")
    upload_file(page, auction, name=MARKUP)
    expect(page.get_by_role("alert")).to_contain_text(MARKUP)
    click_button(page, "At most one")
    click_button(page, "Solve")
    assert read_answer_rows(page) == [["a", MARKUP, "<i>x</i>", "5"], ["c", "Birch", "y", "1"]]
    expect(locate_stat(page, "Bidding rule")).to_have_text("XOR")
    expect(page.locator("main :is(img, b, i)")).to_have_count(0)

    upload_file(page, auction)  # the answer for one file must not be taken for the next
    expect(page.get_by_role("button", name="Any number")).to_be_visible()
    expect(page.locator("#run")).to_be_hidden()


@pytest.mark.parametrize(
    ("code", "option", "label", "value"),
    [
        ("option_required", "bidding", "Any number", "or"),
        ("option_required", "decimal", "Comma", "comma"),
        ("option_required", "literal_names", "Read names literally", "true"),
        ("option_required", "kind", "Auction", "wdp"),
        ("truncated_file", "ignore_header", "Read it as it is", "true"),
    ],
)
def test_a_prompt_depends_only_on_code_and_option(page, code, option, label, value):
    problem = {"detail": "any wording", "code": code, "option": option, "line": 2}
    page.route("**/predict?*", lambda route: route.fulfill(status=422, json=problem))
    page.goto("/")
    upload_file(page, "first\nsecond\n")
    expect(page.locator("mark")).to_have_text("second")
    with page.expect_request(f"**/predict?*{option}={value}*"):
        page.get_by_role("alert").get_by_role("button", name=label).click()
    with page.expect_request("**/predict?*") as request:
        upload_file(page, "another file")
    assert option not in request.value.url


def test_winning_bids_are_exact_even_from_a_file_that_the_browser_cannot_read(page):
    long = 2**53 + 1
    page.goto("/")
    upload_file(page, lzma.compress(f"goods {long + 1}\nbids 1\n{long} {long}.50 3 {long} -1 #\n".encode()))
    click_button(page, "Solve")
    assert read_answer_rows(page) == [[str(long), f"3, {long}", f"{long:,}.50"]]
    page.goto("/healthz")
    page.go_back()
    assert read_answer_rows(page) == [[str(long), f"3, {long}", f"{long:,}.50"]]
    assert download_result(page)["solution"]["winning_bids"] == [
        {"id": long, "price": f"{long}.50", "goods": [3, long]}
    ]


def test_keyboard_solves_a_game_on_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 600})
    page.goto("/")
    for _ in range(9):  # three links, the file and five examples
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="penalty.nfg")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#answer h3")).to_have_text(["Kicker", "Keeper"])
    assert [(row[0], row[-1]) for row in read_answer_rows(page)[2:]] == [
        ("Dive left", "41.7%"),
        ("Dive right", "58.3%"),
    ]
    expect(locate_stat(page, "Largest gain")).to_have_text(re.compile(r"^\d"))
    expect(page.locator(".intervals")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_large_answer_is_shown_a_page_at_a_time(page):
    page.goto("/")
    upload_file(page, "p cnf 1000000 1\n1000000 0\n")
    click_button(page, "Solve")
    expect(page.locator(".chips li")).to_have_count(200)
    page.get_by_label("Page").fill("99999")
    page.keyboard.press("Enter")
    expect(page.locator(".chips li").last).to_have_text("1000000")


def test_busy_server_and_lost_connection(page):
    bid = {"id": 0, "price": "5", "goods": [f"lot {index}" for index in range(100)]}
    solution = {"winners": [0], "revenue": "5", "upper_bound": "9", "winning_bids": [bid]}
    progress = {"kind": "wdp", "elapsed_s": 1, "stage": "solve", "solver": "clique", "share_done": 0.5}
    later_progress = progress | {"elapsed_s": 2, "summary": {"revenue": "5", "upper_bound": "6"}}
    replies = [
        {"status": 429, "headers": {"Retry-After": "7"}, "json": {"detail": "the queue is full"}},
        create_stream_response(("progress", progress | {"solution": solution}), ("progress", later_progress)),
        {"status": 502},
        create_stream_response(("progress", progress | {"solution": solution | {"revenue": "4"}})),
        create_stream_response(("progress", progress | {"solution": solution | {"revenue": "6"}})),
    ]
    page.route("**/solve?*", lambda route: route.fulfill(**replies.pop(0)))
    page.goto("/")
    upload_file(page, '{"bids": [{"price": 5, "goods": ["x"]}]}')
    click_button(page, "Solve")
    expect(page.get_by_role("alert")).to_contain_text("room in 7 s")
    click_button(page, "Try again")
    expect(page.get_by_role("alert")).to_contain_text("connection closed")
    assert download_result(page)["solution"] == solution | {"upper_bound": "6"}
    bound, value = page.locator(".series").evaluate_all(
        "(paths) => paths.map((path) => path.getBBox()).map(({ y, height }) => ({ y, height }))"
    )
    assert value["height"] == 0
    assert bound["height"] / (value["y"] - bound["y"]) == pytest.approx((9 - 6) / (9 - 5))
    page.get_by_text("100 goods").click()
    expect(page.locator("#answer details")).to_contain_text(", ".join(bid["goods"]), use_inner_text=True)

    for message, expected_revenue in [("502", "5"), ("connection closed", "5"), ("connection closed", "6")]:
        click_button(page, "Try again")
        expect(page.get_by_role("alert")).to_contain_text(message)
        expect(locate_stat(page, "Revenue")).to_have_text(expected_revenue)
        if message == "502":
            assert download_result(page)["solution"]["revenue"] == expected_revenue


def test_solution_variants_and_a_kind_without_a_view_are_shown(page):
    profile = {"strategies": [[1, 0], [0, 1]], "payoffs": [1, 2], "regret": 0, "max_gain": 0}
    bid = {"id": "a", "bidder": "Acme", "price": "5", "goods": ["x"], "quantities": [3]}
    tender = {"cost": "5", "lower_bound": "4", "winning_bids": [bid], "payments": {"Acme": "6"}, "bidding": "or"}
    cases = [
        ("sat", {"satisfiable": False, "certified": True}, "Unsatisfiable.*proof was checked"),
        ("sat", {"satisfiable": False, "certified": False}, "Not certified"),
        ("count", {"count": "-1.25e-30"}, r"Weighted count-1\.25 . 10\^-30"),
        ("wdp", tender, "Cost5Lower bound420% below.*Bidding ruleOR.*3 . x.*Payments.*Acme6"),
        ("wdp", {"reason": "no bid offers x"}, "^No bid offers x"),
        ("game", profile | {"equilibria": [profile] * 2, "complete": True}, "finished.*Equilibrium 2 of 2"),
        ("tsp", {"count": 7, "tour": [2, 0]}, "^Count7Tour20$"),
    ]
    page.goto("/")
    texts = page.evaluate(
        """async (cases) => {
            const { renderSolution } = await import("/static/solution.js");
            const { html } = await import("/static/dom.js");
            return cases.map(([kind, solution]) => html("div", {}, renderSolution(kind, solution)).textContent);
        }""",
        [list(case) for case in cases],
    )
    for text, (*_, expected_pattern) in zip(texts, cases, strict=True):
        assert re.search(expected_pattern, text)


def test_token_is_prompted_for_and_stored(page):
    def require_token(route):
        return (
            route.fallback()
            if route.request.headers.get("authorization") == "Bearer sesame"
            else route.fulfill(status=401)
        )

    page.route(re.compile(r"/(models|predict|solve)(\?|$)"), require_token)
    page.goto("/")
    page.get_by_label("Token").fill("wrong")
    click_button(page, "Use token")
    expect(page.get_by_role("alert")).to_have_text("That token is wrong.")
    page.get_by_label("Token").fill("sesame")
    click_button(page, "Use token")
    page.reload()
    click_button(page, "Eight queens")
    click_button(page, "Solve")
    expect(locate_stat(page, "True variables")).to_have_text("8")


def test_models_are_plotted(page, client):
    run = {"family": "L3", "p10_s": 0.5, "p50_s": 1, "p90_s": 2}
    held_out = [
        run | {"actual_s": 1, "solved": True},
        run | {"actual_s": 10, "solved": True},
        run | {"actual_s": 1.5, "solved": False, "family": "paths"},
    ]
    models = {kind: manifest | {"held_out": []} for kind, manifest in client.get("/models").json().items()}
    models["wdp"]["held_out"] = held_out
    page.route("**/models", lambda route: route.fulfill(json=models))
    page.goto("/")
    page.get_by_role("link", name="Models").click()
    expect(page.locator("#models-view .card")).to_have_count(len(models))
    expect(page.get_by_text("Gap closed rates").first).to_be_visible()
    expect(page.locator(".point")).to_have_class(["point inside", "point outside", "point stopped"])
    exact, late = (circle.bounding_box() for circle in page.locator(".point circle").all())
    assert late["x"] > exact["x"] + 100
    assert abs(late["y"] - exact["y"]) < 2
    page.get_by_label("Family").select_option("paths")
    expect(page.locator(".point.dimmed")).to_have_count(2)


def test_both_pages_work_behind_a_prefix(page, request):
    unprefixed_urls = []

    def strip_prefix(route):
        if "/team/hardcast/" not in route.request.url:
            unprefixed_urls.append(route.request.url)
        route.continue_(url=route.request.url.replace("/team/hardcast/", "/"))

    page.context.route("**", strip_prefix)  # the context includes the API page's tab
    request.addfinalizer(page.context.unroute_all)
    page.goto("/team/hardcast/")
    click_button(page, "Spectrum auction")
    click_button(page, "Any number")
    click_button(page, "Solve")
    assert read_answer_rows(page)[0][:2] == ["a1", "Acme Mobile"]
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="API").click()
    with opened.value as docs_page:
        docs_page.get_by_text("/healthz", exact=True).click()
        click_button(docs_page, "Try it out")
        click_button(docs_page, "Execute")
        expect(docs_page.locator(".live-responses-table")).to_contain_text('"ok"')
    assert read_answer_rows(page)[0][:2] == ["a1", "Acme Mobile"]
    assert not unprefixed_urls

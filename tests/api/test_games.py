import numpy as np
import pytest

PENNIES = [[[1, -1], [-1, 1]], [[-1, 1], [1, -1]]]


def compute_regret(payoffs, strategies):
    first, second = map(np.array, strategies)
    rows, columns = payoffs[0] @ second, first @ payoffs[1]
    return max(
        (rows.max() - first @ rows) / np.ptp(payoffs[0]), (columns.max() - columns @ second) / np.ptp(payoffs[1])
    )


def test_examples_have_the_same_names_and_equilibrium(client, examples):
    for name in ("penalty.nfg", "penalty.json"):
        solution = client.post("/solve", content=(examples / name).read_bytes()).json()["solution"]
        assert (solution["players"], solution["actions"][1]) == (["Kicker", "Keeper"], ["Dive left", "Dive right"])
        assert solution["strategies"] == [pytest.approx([23 / 60, 0, 37 / 60]), pytest.approx([25 / 60, 35 / 60])]


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_solution_is_scale_invariant(client, scale):
    result = client.post("/solve", json={"payoffs": (scale * np.array(PENNIES)).tolist()}).json()
    assert result["solution"]["strategies"] == [pytest.approx([0.5, 0.5])] * 2


def test_a_timeout_gives_the_best_profile_with_its_true_regret(client):
    noise = np.random.default_rng(0).integers(0, 1000, (2, 500, 500))
    payoffs = np.array([2 * noise[0] - noise[1], 2 * noise[1] - noise[0]])
    result = client.post("/solve?timeout_s=1&solver=support-pairs", json={"payoffs": payoffs.tolist()}).json()
    assert result["status"] == "timeout"
    assert result["solution"]["regret"] == pytest.approx(compute_regret(payoffs, result["solution"]["strategies"]))
    assert result["solution"]["regret"] > 1e-6


def test_a_forbidden_action_does_not_loosen_the_tolerance(client):
    payoffs = [[*PENNIES[0], [-1e7, -1e7]], [*PENNIES[1], [0, 0]]]
    result = client.post("/solve", json={"payoffs": payoffs}).json()
    assert result["status"] == "solved"
    assert result["solution"]["strategies"] == [pytest.approx([0.5, 0.5, 0]), pytest.approx([0.5, 0.5])]
    assert result["solution"]["max_gain"] <= 1e-6


def test_a_profile_table_is_recognized_and_takes_the_decimal_option(client):
    table = "Ann;Bob;Ann payoff;Bob payoff\nup;left;3;3\nup;right;0;5\ndown;left;5;0\ndown;right;1,250;1\n"
    solution = client.post("/solve?decimal=comma", content=table).json()["solution"]
    assert (solution["players"], solution["payoffs"]) == (["Ann", "Bob"], [1.25, 1])


@pytest.mark.parametrize(
    ("query", "payoffs", "detail"),
    [
        ("?solver=lemke-howson", np.zeros((3, 2, 2, 2)).tolist(), "it is for two players"),
        ("?equilibria=all", np.zeros((3, 2, 2, 2)).tolist(), "is for two players"),
        ("?equilibria=all&solver=tracing", PENNIES, "finds one equilibrium"),
        ("?solver=lp", [[[3, 0], [5, 1]], [[3, 5], [0, 1]]], "not constant-sum"),
        ("", [[[1, 2], [3]], [[1, 2], [3, 4]]], "[0][1]"),
    ],
)
def test_unsupported_solver_or_invalid_game_returns_422(client, query, payoffs, detail):
    response = client.post(f"/solve{query}", json={"payoffs": payoffs})
    assert response.status_code == 422
    assert detail in response.json()["detail"]


def test_epsilon_sets_the_regret_that_counts_as_solved(client):
    payoffs = np.random.default_rng(0).normal(size=(2, 200, 200))
    payoffs[1] -= 2 * payoffs[0]
    result = client.post("/solve?epsilon=0.01", json={"payoffs": payoffs.tolist()}).json()
    assert result["status"] == "solved"
    assert 1e-6 < compute_regret(payoffs, result["solution"]["strategies"]) <= 0.01


def test_a_probe_solves_a_large_zero_sum_game(client):
    table = np.random.default_rng(0).normal(size=(150, 150))
    result = client.post("/solve", json={"payoffs": [table.tolist(), (-table).tolist()]}).json()
    assert result["solver"] == "probe:regret_matching"
    assert compute_regret([table, -table], result["solution"]["strategies"]) < 1e-10


def test_the_option_equilibria_lists_or_selects_equilibria(client):
    stag_hunt = {"payoffs": [[[3, 3], [0, 4]], [[3, 0], [3, 4]]]}
    listed = client.post("/solve?equilibria=all", json=stag_hunt).json()
    assert (listed["status"], listed["solution"]["complete"]) == ("solved", True)
    assert sorted(own["strategies"][0][0] for own in listed["solution"]["equilibria"]) == [0, 0.25, 1]
    best = client.post("/solve?equilibria=max_welfare", json=stag_hunt).json()
    assert (best["status"], best["solution"]["payoffs"]) == ("solved", [4, 4])


def test_an_unfinished_enumeration_is_a_timeout(client):
    payoffs = np.random.default_rng(0).integers(0, 1000, (2, 40, 40))
    result = client.post("/solve?equilibria=max_welfare&timeout_s=0.5", json={"payoffs": payoffs.tolist()}).json()
    assert (result["status"], result["solution"]["complete"]) == ("timeout", False)

import numpy as np
import pytest
from scipy.optimize import linprog

from problems.game.game import Game
from training.multiagent.comparison import HeadToHead, Quartiles, compare_learners
from training.multiagent.learners import FIXED, METHODS, MINIMAX_Q, Q_LEARNING, WOLF, make_learner
from training.multiagent.matches import get_bimatrix, play_match, play_pairings

ROUNDS = 100_000
PENNIES = np.array([[1.0, -1], [-1, 1]])
parametrize_seed = pytest.mark.parametrize("seed", range(3))


def make_fixed_player(payoffs, policy):
    player = make_learner(FIXED, payoffs)
    player.policy[:] = policy
    return player


def compute_game_value(payoffs):
    rows, columns = payoffs.shape
    constraints = np.column_stack([-payoffs.T, np.ones(columns)])
    bounds = [(0, 1)] * rows + [(None, None)]
    return -linprog([0] * rows + [-1], constraints, np.zeros(columns), [[1] * rows + [0]], [1], bounds).fun


@pytest.mark.parametrize("opponent", METHODS.values(), ids=METHODS)
def test_minimax_q_reaches_the_value_of_matching_pennies(opponent):
    learner = make_learner(MINIMAX_Q, PENNIES)
    frequencies = play_match(learner, make_learner(opponent, -PENNIES.T), ROUNDS, 0)
    assert learner.policy == pytest.approx([0.5, 0.5])
    assert (frequencies * PENNIES).sum() == pytest.approx(0, abs=0.04)


@pytest.mark.parametrize("shape", [(2, 2), (3, 5), (6, 4), (10, 10), (1, 3)])
@parametrize_seed
def test_minimax_q_guarantees_the_value_of_a_zero_sum_game(shape, seed):
    payoffs = np.random.default_rng(seed).uniform(-1, 1, shape)
    first, second = make_learner(MINIMAX_Q, payoffs), make_learner(MINIMAX_Q, -payoffs.T)
    frequencies = play_match(first, second, ROUNDS, seed)
    value = compute_game_value(payoffs)
    assert [(first.policy @ payoffs).min(), (payoffs @ second.policy).max()] == pytest.approx([value, value], abs=1e-5)
    assert (frequencies * payoffs).sum() == pytest.approx(value, abs=0.03)


@pytest.mark.parametrize(
    ("rows", "columns", "equilibrium", "tolerance"),
    [
        (PENNIES, -PENNIES, [0.5, 0.5, 0.5, 0.5], 0.03),
        ([[1, -0.5], [-1, 0]], [[-1, 0.5], [1, 0]], [0.4, 0.6, 0.2, 0.8], 0.06),
        ([[0, 1, -1], [-1, 0, 1], [1, -1, 0]], [[0, -1, 1], [1, 0, -1], [-1, 1, 0]], [1 / 3] * 6, 0.03),
        ([[0, 1], [0.5, 0.8]], [[1, 0.7], [0, 0.1]], [0.25, 0.75, 2 / 7, 5 / 7], 0.1),  # weak incentives
        ([[0.5, -1], [1, -0.5]], [[0.5, 1], [-1, -0.5]], [0, 1, 0, 1], 0),
    ],
)
def test_wolf_reaches_the_only_equilibrium_in_self_play(rows, columns, equilibrium, tolerance):
    errors = []
    for seed in range(5):
        first, second = make_learner(WOLF, np.array(rows, float)), make_learner(WOLF, np.array(columns, float).T)
        play_match(first, second, ROUNDS, seed)
        errors.append(abs(np.concatenate([first.policy, second.policy]) - equilibrium).max())
    assert np.mean(errors) <= tolerance


@pytest.mark.parametrize("method", [Q_LEARNING, WOLF])
@parametrize_seed
def test_a_fixed_opponent_gets_a_best_response(method, seed):
    rng = np.random.default_rng(seed)
    payoffs, mix = rng.uniform(-1, 1, (4, 3)), rng.dirichlet(np.ones(3))
    frequencies = play_match(make_learner(method, payoffs), make_fixed_player(payoffs.T, mix), ROUNDS, seed)
    assert frequencies.sum(axis=0) == pytest.approx(mix, abs=0.02)
    assert frequencies.sum(axis=1) @ payoffs @ mix == pytest.approx((payoffs @ mix).max(), abs=0.02)


def test_minimax_q_does_not_exploit_a_fixed_opponent():
    frequencies = play_match(make_learner(MINIMAX_Q, PENNIES), make_fixed_player(-PENNIES, [0.9, 0.1]), ROUNDS, 0)
    assert frequencies.sum(axis=1) == pytest.approx([0.5, 0.5], abs=0.02)


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_minimax_q_prefers_the_undominated_maximin_action(order):
    payoffs = np.array([[-1.0, 1], [-1, 0]])[order]
    learner = make_learner(MINIMAX_Q, payoffs)
    play_match(learner, make_fixed_player(payoffs.T, [0.5, 0.5]), 1_000, 0)
    assert learner.policy[order] == pytest.approx([1, 0])


def test_each_role_receives_its_own_payoffs():
    """The first player's second action and the second player's third are dominant."""
    game = Game(np.array([[0.0, 5, 1, 6, 2, 7], [0, 0, 10, 10, 30, 30]]), np.array([2, 3]))
    pairings = play_pairings(game, ROUNDS // 5, 1, 0)
    assert len({(pairing.first, pairing.second) for pairing in pairings}) == 9
    assert {tuple(pairing.compute_payoffs(get_bimatrix(game))) for pairing in pairings} == {(7, 30)}


def test_comparison_averages_both_roles_and_counts_ties_for_both():
    games = np.zeros((4, 3, 3, 2))
    games[0, 0, 1], games[0, 1, 0] = (0.6, 0), (0.2, 0)  # Minimax-Q gains more as the first player than WoLF does
    games[1, 1, 0, 1] = 0.3  # Minimax-Q gains as the second player
    games[2, 0, 1, 1] = 0.3
    result = compare_learners("four", list(games))
    assert result.duels[0] == HeadToHead("Minimax-Q", "WoLF", wins=2, ties=1, losses=1, share=3 / 5)
    assert result.duels[2] == HeadToHead("WoLF", "Q-learning", wins=0, ties=4, losses=0, share=0.5)
    assert result.first_player_payoffs["Minimax-Q"] == Quartiles(0, 0, pytest.approx(0.05))

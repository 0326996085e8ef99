"""The command that compares learners in repeated games."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click
from click.core import ParameterSource

from hardcast.commands.parameters import OUTPUT_FILE, class_option, seed_option, set_option
from hardcast.output.terminal import json_option, print_json, print_line, print_table, translate_write_errors

if TYPE_CHECKING:
    from training.generators.request import Request
    from training.multiagent.comparison import Comparison

_MAX_SHOWN_ACTIONS = 4
_GENERATOR_OPTIONS = ("generators", "classes", "assignments", "games", "jobs")


@click.command()
@click.argument("file", type=click.File("rb"), required=False)
@click.option("--generator", "generators", multiple=True, help="Draw games from this generator; may be repeated.")
@class_option
@set_option
@click.option("--games", type=click.IntRange(1, 10**6), default=10, show_default=True, help="From each generator.")
@click.option("--runs", type=click.IntRange(1, 10**6), default=10, show_default=True, help="Of each pairing in a game.")
@click.option("--rounds", type=click.IntRange(10, 10**12), default=100_000, show_default=True, help="In a run.")
@seed_option()
@click.option("--jobs", type=click.IntRange(1, 1024), default=1, show_default=True, help="Cores to use.")
@click.option("--plot", type=OUTPUT_FILE, help="Draw the comparison into this file.")
@json_option
def learn(
    file: BinaryIO | None,
    generators: tuple[str, ...],
    classes: tuple[str, ...],
    assignments: tuple[str, ...],
    games: int,
    runs: int,
    rounds: int,
    seed: int,
    jobs: int,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Let Minimax-Q, WoLF and Q-learning play each other in a repeated two-player game, and compare them.

    The game is in FILE, or drawn from generators: by default 13, with two actions each. The last tenth of the rounds
    is scored.

    \b
    Example: hardcast learn examples/penalty.nfg
             hardcast learn --generator TravelersDilemma --generator Chicken --games 100 --plot learners.png
             hardcast learn --class zero-sum --set actions=3
    """
    sources = map(click.get_current_context().get_parameter_source, _GENERATOR_OPTIONS)
    if file and set(sources) != {ParameterSource.DEFAULT}:
        raise click.UsageError("FILE cannot be combined with --generator, --class, --set, --games or --jobs")
    if plot:
        from training.multiagent.plots import check_plot_path, plot_comparisons

        check_plot_path(plot)
    if file:
        comparisons = [_learn_file(file, rounds, runs, seed, as_json)]
    else:
        from training.multiagent.experiment import run_experiment

        requests = _create_requests(generators, classes, assignments)
        comparisons = run_experiment(requests, range(seed, seed + games), rounds, runs, jobs)
        if as_json:
            print_json({"distributions": comparisons})
        else:
            _print_comparisons(comparisons)
    if plot:
        with translate_write_errors(plot):
            plot_comparisons(comparisons, plot)


def _create_requests(names: Sequence[str], classes: Sequence[str], assignments: Sequence[str]) -> list["Request"]:
    """A request for each generator. Games have two actions where their size is free and not given."""
    from training.generators.request import Request
    from training.multiagent.experiment import DISTRIBUTIONS

    def create_two_player_request(name: str | None) -> Request:
        return Request("game", name, [*classes, "two-player"], assignments)

    if names:
        selected = [generator for name in names for generator in create_two_player_request(name).list_candidates()]
    else:
        selected = [
            generator
            for generator in create_two_player_request(None).list_candidates()
            if classes or generator.name in DISTRIBUTIONS
        ]
    requests = {}
    for generator in selected:
        can_be_2x2 = (
            "2x2" in generator.classes
            and not {"actions", "action_counts"} & generator.parse_assignments(assignments).keys()
        )
        requests[generator.name] = Request(
            "game", generator.name, [*classes, "2x2" if can_be_2x2 else "two-player"], assignments
        )
    if not requests:
        raise click.UsageError("none of the default generators takes these parameters: give --generator or --class")
    return list(requests.values())


def _learn_file(file: BinaryIO, rounds: int, runs: int, seed: int, as_json: bool) -> "Comparison":
    from predictor.settings import read_settings
    from problems.game.reader import read_game
    from problems.upload import unpack_upload
    from training.multiagent.comparison import compare_learners, compute_mean_payoffs
    from training.multiagent.matches import get_bimatrix, play_pairings

    max_bytes = read_settings().max_instance_bytes
    game = read_game(
        unpack_upload(file.read(max_bytes + 1), max_bytes), {}, lambda note: print_line(f"Warning: {note}", err=True)
    )
    pairings = play_pairings(game, rounds, runs, seed)
    comparison = compare_learners(
        click.format_filename(getattr(file, "name", "-"), True), [compute_mean_payoffs(game, pairings)]
    )
    results: list[dict[str, Any]] = [
        {
            "learners": [pairing.first, pairing.second],
            "payoffs": (pairing.compute_payoffs(get_bimatrix(game)) + (game.offsets or 0)).tolist(),
            "strategies": [pairing.frequencies.sum(axis=axis).tolist() for axis in (1, 0)],
        }
        for pairing in pairings
    ]
    if as_json:
        print_json({**asdict(comparison), "pairings": results})
        return comparison
    names = game.action_names or [list(map(str, range(1, count + 1))) for count in game.action_counts]
    players = [name or f"player {index + 1}" for index, name in enumerate(game.player_names or ["", ""])]
    rows = (
        [
            *result["learners"],
            *map("{:.4g}".format, result["payoffs"]),
            *map(_format_strategy, result["strategies"], names),
        ]
        for result in results
    )
    print_table([[*players, *(f"{player} {verb}" for verb in ("gets", "plays") for player in players)], *rows])
    return comparison


def _format_strategy(frequencies: Sequence[float], names: Sequence[str]) -> str:
    """The most frequent actions."""
    played = sorted(
        (action for action, frequency in enumerate(frequencies) if frequency >= 0.005),
        key=lambda index: -frequencies[index],
    )
    shown = [f"{names[action]}: {frequencies[action]:.0%}" for action in sorted(played[:_MAX_SHOWN_ACTIONS])]
    return ", ".join(shown + ["..."] * (not played or len(played) > _MAX_SHOWN_ACTIONS))


def _print_comparisons(comparisons: Sequence["Comparison"]) -> None:
    first = comparisons[0]
    print_line("Games in which a learner got more than its opponent, as much and less; and its share:", bold=True)
    rows = (
        [comparison.name, *(f"{duel.wins}-{duel.ties}-{duel.losses}  {duel.share:.0%}" for duel in comparison.duels)]
        for comparison in comparisons
    )
    print_table([["", *(f"{duel.learner} v {duel.opponent}" for duel in first.duels)], *rows])
    click.echo()
    print_line("Median payoff as the first player, from -1 to 1, and the quartiles:", bold=True)
    rows = (
        [
            comparison.name,
            *(
                f"{payoffs.p50:5.2f} ({payoffs.p25:.2f} to {payoffs.p75:.2f})"
                for payoffs in comparison.first_player_payoffs.values()
            ),
        ]
        for comparison in comparisons
    )
    print_table([["", *first.first_player_payoffs], *rows])

"""Time the reading of one instance in each format, at a usual size and at ten times that, without the option `kind`.

Run: python -m benchmarks.formats [--predict] [CASE...]
"""

import time
import tracemalloc
from collections.abc import Callable, Iterable
from functools import partial

import click
import msgspec
import numpy as np

from predictor.job import read_job
from predictor.options import PredictOptions
from predictor.pipeline import Limits, Pipeline
from predictor.telemetry.trace import Tracer
from problems import kernels

Files = dict[str, bytes]
"""By format, the native one first."""

_LIMITS = Limits(max_instance_bytes=1 << 30, memory_bytes=8 << 30)
_EDGE_LIST = "edge list"  # the one format that needs the option `kind`
_MIN_TOTAL_S = 0.2  # for each file, in two runs or more


def _encode_json(**document: object) -> bytes:
    """With a space after each comma, as Python writes it."""
    return msgspec.json.format(msgspec.json.encode(document), indent=0)


def _join_lines(head: str, lines: Iterable[str]) -> bytes:
    return "\n".join([head, *lines, ""]).encode()


def _generate_formula(rng: np.random.Generator, scale: int) -> Files:
    count = 100_000 * scale
    clauses = (rng.integers(1, count // 4, (count, 3)) * rng.choice([-1, 1], (count, 3))).tolist()
    dimacs = _join_lines(f"p cnf {count // 4} {count}", ("{} {} {} 0".format(*clause) for clause in clauses))
    return {"DIMACS": dimacs, "JSON": _encode_json(clauses=clauses)}


def _generate_graph(rng: np.random.Generator, scale: int) -> Files:
    edge_count, vertex_count = 200_000 * scale, 20_000 * scale
    edges = rng.integers(1, vertex_count + 1, (edge_count, 2)).tolist()
    pairs = [f"{first} {second}" for first, second in edges]
    banner = f"%%MatrixMarket matrix coordinate pattern general\n{vertex_count} {vertex_count} {edge_count}"
    return {
        ".col": _join_lines(f"p edge {vertex_count} {edge_count}", (f"e {pair}" for pair in pairs)),
        _EDGE_LIST: _join_lines("source target", pairs),
        "Matrix Market": _join_lines(banner, pairs),
        "JSON": _encode_json(edges=edges),
    }


def _generate_game(counts: dict[int, list[int]], integral: bool, rng: np.random.Generator, scale: int) -> Files:
    shape = len(counts[scale]), *counts[scale]
    payoffs = rng.integers(-100, 101, shape) if integral else rng.random(shape)
    players, actions = '"" ' * shape[0], " ".join(map(str, shape[1:]))
    numbers = msgspec.json.encode(payoffs.ravel("F").tolist())[1:-1].replace(b",", b" ")
    return {
        ".nfg": f'NFG 1 R "" {{ {players}}} {{ {actions} }}\n'.encode() + numbers,
        "JSON": _encode_json(payoffs=payoffs.tolist()),
    }


def _generate_auction(count: int, goods: int, size: int, rng: np.random.Generator, scale: int) -> Files:
    sizes = rng.integers(size // 2, size * 3 // 2 + 1, count * scale)
    bundles = [sorted(rng.choice(goods, size, replace=False).tolist()) for size in sizes]
    prices = [f"{price:.2f}" for price in 1000 * rng.random(sizes.size)]
    marks = np.tile(np.frombuffer(b",0", np.uint8), (sizes.size, goods, 1))
    marks[np.repeat(np.arange(sizes.size), sizes), np.concatenate(bundles), 1] = ord("1")

    def format_rows(template: str, name: str, separator: str, decimal_mark: str = ".") -> Iterable[str]:
        names = [name.format(good) for good in range(goods)]
        for bid, (price, bundle) in enumerate(zip(prices, bundles, strict=True)):
            yield template.format(bid, price.replace(".", decimal_mark), separator.join(map(names.__getitem__, bundle)))

    def as_json(template: str, name: str) -> bytes:
        return (
            '{"bids": [' + ", ".join(format_rows("{{" + template + ', "goods": [{2}]}}', name, ", ")) + "]}"
        ).encode()

    return {
        "CATS": _join_lines(f"goods {goods}\nbids {sizes.size}\ndummy 0", format_rows("{} {} {} #", "{}", " ")),
        "JSON, numbers": as_json('"id": {0}, "price": {1}', "{}"),
        "JSON, names": as_json('"id": "b{0}", "price": "{1}"', '"lot{}"'),
        "JSON, long names, bidders": as_json('"id": "b{0}", "bidder": "Firm {0}", "price": "{1}"', '"North-East {}"'),
        "CSV, numbers": _join_lines("id,price,goods", format_rows("{},{},{}", "{}", " ")),
        "CSV, names": _join_lines("id,price,goods", format_rows("b{},{},{}", "lot{}", ";")),
        "CSV, euros, bidders": _join_lines(
            "id;bidder;price;goods", format_rows('b{0};Firm {0};{1} €;"{2}"', "lot{}", ", ", ",")
        ),
        "CSV, a column a good": _join_lines(
            "price" + "".join(f",lot{good}" for good in range(goods)),
            (price + row.tobytes().decode() for price, row in zip(prices, marks, strict=True)),
        ),
    }


_TWO_PLAYERS, _SIX_PLAYERS = {1: [200, 200], 10: [632, 632]}, {1: [5] * 6, 10: [7, 7, 7, 7, 8, 8]}
CASES: dict[str, Callable[[np.random.Generator, int], Files]] = {
    "formula": _generate_formula,
    "graph": _generate_graph,
    "sparse-auction": partial(_generate_auction, 2000, 256, 4),
    "dense-auction": partial(_generate_auction, 1000, 1000, 100),
    "floats-2": partial(_generate_game, _TWO_PLAYERS, False),
    "floats-6": partial(_generate_game, _SIX_PLAYERS, False),
    "integers-2": partial(_generate_game, _TWO_PLAYERS, True),
    "integers-6": partial(_generate_game, _SIX_PLAYERS, True),
}


def _measure_cost(run: Callable[[], object]) -> tuple[float, int]:
    """The minimum CPU time and the peak allocated bytes of `run`."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < _MIN_TOTAL_S:
        started = time.process_time()
        run()
        times.append(time.process_time() - started)
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(times), peak


@click.command(help=__doc__)
@click.argument("cases", nargs=-1, type=click.Choice(list(CASES)))
@click.option("--predict", is_flag=True, help="Time the whole prediction.")
@click.option("--seed", default=0, show_default=True)
def main(cases: tuple[str, ...], predict: bool, seed: int) -> None:
    pipeline = Pipeline.load(None, _LIMITS, {}) if predict else None
    for kernel in kernels.KERNELS:
        if kernel.__module__.startswith("problems."):
            kernels.load_kernel(kernel)

    def process_file(name: str, body: bytes) -> object:
        options = PredictOptions(kind="coloring" if name == _EDGE_LIST else None)
        return (
            pipeline.predict(body, options, Tracer())
            if pipeline
            else read_job(body, options, _LIMITS.max_instance_bytes)
        )

    for case in cases or CASES:
        usual, large = (CASES[case](np.random.default_rng(seed), scale) for scale in (1, 10))
        costs = {
            name: (
                _measure_cost(partial(process_file, name, usual[name])),
                _measure_cost(partial(process_file, name, large[name])),
            )
            for name in usual
        }
        (native_s, _), (large_native_s, _) = next(iter(costs.values()))
        for name, ((usual_s, usual_peak), (large_s, large_peak)) in costs.items():
            print(
                f"{case:15}{name:26}{usual_s * 1e3:7.1f} ms ({usual_s / native_s:.1f}x native);"
                f"{large_s * 1e3:7.1f} ms ({large_s / large_native_s:.1f}x native) "
                f"for {len(large[name]) / 1e6:4.1f} MB: "
                f"{large_s / usual_s:4.1f}x the time, {large_peak / usual_peak:4.1f}x the memory"
            )


if __name__ == "__main__":
    main()

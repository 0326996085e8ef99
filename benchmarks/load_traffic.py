"""Mixed traffic at five times a server's capacity, while its workers are killed at random."""

import random
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from statistics import median

import numpy as np
import psutil

from benchmarks.load_cases import Case, create_mixed_cases
from benchmarks.service import Reply, Server, run_server

_OVERLOAD_FACTOR = 5
_CAPACITY_S = 8
_KILL_EVERY_S = 1
_HANG_TIMEOUT_S = 10  # past the timeout
_MEMORY_GROWTH = 1.1
_SCENARIOS = {"solve": 70, "predict": 20, "disconnect": 5, "corrupt": 5}  # with their weights


@dataclass(frozen=True)
class _Exchange:
    scenario: str
    case: Case
    reply: Reply | None  # None if the client timed out

    @property
    def outcome(self) -> str:
        if self.reply is None:
            return "disconnected" if self.scenario == "disconnect" else "hung"
        if self.reply.status != 200:
            return str(self.reply.status)
        return str(self.reply.json().get("status", "forecast"))

    @property
    def is_wrong(self) -> bool:
        if self.reply is None or self.reply.status != 200:
            return self.outcome == "422" and self.scenario != "corrupt"
        solution, proven = self.reply.json().get("solution"), self.outcome == "solved"
        if self.scenario == "corrupt":  # it may still time out in the queue, unread
            return bool(solution) or self.outcome in ("solved", "forecast")
        return not self.case.is_correct(solution, proven) if solution else proven


def check_overload(minutes: float, seed: int) -> Iterator[tuple[bool, str]]:
    cases, rng = create_mixed_cases(np.random.default_rng(seed)), random.Random(seed)
    with (
        tempfile.TemporaryDirectory() as directory,
        run_server(HARDCAST_RUN_LOG=str(Path(directory, "runs.jsonl"))) as server,
    ):
        rate = _OVERLOAD_FACTOR * _measure_capacity(server, cases, rng)
        with server.sample_memory(interval_s=0.5) as memory_mb, ThreadPoolExecutor(1024) as clients:
            next_arrival = time.monotonic()
            end, futures = next_arrival + 60 * minutes, []
            kill_future = clients.submit(_kill_workers, server, end, random.Random(seed))
            while (next_arrival := next_arrival + rng.expovariate(rate)) < end:  # arrivals do not wait for replies
                time.sleep(max(0, next_arrival - time.monotonic()))
                futures.append(clients.submit(_send_request, server, *_draw_request(cases, rng)))
            loaded_mb = memory_mb.copy()
        yield from _check_exchanges([task.result() for task in futures], kill_future.result(), rate)
        quarter = max(1, len(loaded_mb) // 4)
        early_mb, late_mb = median(loaded_mb[quarter : 2 * quarter]), median(loaded_mb[-quarter:])
        yield (
            late_mb <= _MEMORY_GROWTH * early_mb,
            f"memory {early_mb:.0f} MB in the second quarter, {late_mb:.0f} MB in the last",
        )
        time.sleep(3)
        solvers = [solver for worker in _list_workers(server) for solver in worker.children()]
        upload_bytes = server.read_metric("hardcast_upload_bytes_in_flight")
        yield (
            not solvers and not upload_bytes,
            f"remaining afterwards: {len(solvers)} solver processes, {upload_bytes:.0f} upload bytes",
        )


def _draw_request(cases: list[Case], rng: random.Random) -> tuple[str, Case]:
    return rng.choices(list(_SCENARIOS), list(_SCENARIOS.values()))[0], rng.choice(cases)


def _send_request(server: Server, scenario: str, case: Case) -> _Exchange:
    target = f"/{'predict' if scenario == 'predict' else 'solve'}?timeout_s={case.timeout_s}"
    body = case.body[:40] + b'"?\n' + case.body[40:] if scenario == "corrupt" else case.body
    try:
        return _Exchange(
            scenario,
            case,
            server.send_request(target, body, 0.3 if scenario == "disconnect" else case.timeout_s + _HANG_TIMEOUT_S),
        )
    except (OSError, HTTPException):
        return _Exchange(scenario, case, None)


def _measure_capacity(server: Server, cases: list[Case], rng: random.Random) -> float:
    """Requests a second of the same mix, with just enough clients to keep every slot busy."""
    started, slots = time.monotonic(), int(server.read_metric('hardcast_workers{pool="solve"}'))

    def send_until_deadline(_: int) -> int:
        count = 0
        while time.monotonic() < started + _CAPACITY_S:
            count += _send_request(server, *_draw_request(cases, rng)).outcome != "429"
        return count

    with ThreadPoolExecutor(slots + 1) as clients:
        return sum(clients.map(send_until_deadline, range(slots + 1))) / (time.monotonic() - started)


def _list_workers(server: Server) -> list[psutil.Process]:
    return [worker for fork_server in server.process.children() for worker in fork_server.children()]


def _kill_workers(server: Server, end: float, rng: random.Random) -> list[float]:
    """Returns the times of the kills."""
    kills = []
    while time.monotonic() + (pause_s := rng.expovariate(1 / _KILL_EVERY_S)) < end:
        time.sleep(pause_s)
        with suppress(psutil.NoSuchProcess, IndexError):
            if (worker := rng.choice(_list_workers(server))).status() != psutil.STATUS_ZOMBIE:
                kills.append(time.monotonic())
                worker.kill()
    return kills


def _check_exchanges(exchanges: list[_Exchange], kills: list[float], rate: float) -> Iterator[tuple[bool, str]]:
    outcomes = Counter(exchange.outcome for exchange in exchanges)
    counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
    known = {"solved", "timeout", "forecast", "failed", "disconnected", "422", "429", "503"}
    yield (
        outcomes.keys() <= known and outcomes["429"] > 0,
        f"{len(exchanges)} requests at {rate:.0f} a second: {counts}",
    )
    wrong = [exchange for exchange in exchanges if exchange.is_wrong]
    yield not wrong and not outcomes["hung"], f"{len(wrong)} wrong answers, {outcomes['hung']} hung requests"
    for exchange in wrong[:5]:
        yield False, f"{exchange.scenario} of {exchange.case.body[:30]!r} gave {str(exchange.reply)[:500]}"
    replies = [(exchange, exchange.reply) for exchange in exchanges if exchange.reply]
    # Each kill explains one failure of a request in flight at that time.
    failures = sorted((r.sent + r.seconds, r.sent) for e, r in replies if e.outcome in ("failed", "503"))
    unused, unexplained = kills.copy(), 0
    for ended, sent in failures:
        if during := [kill for kill in unused if sent - 0.1 <= kill <= ended]:
            unused.remove(during[0])
        else:
            unexplained += 1
    yield (
        not unexplained,
        f"{len(kills)} workers killed, {len(failures)} requests failed, {unexplained} of them without a kill",
    )
    late_s = max(r.seconds - e.case.timeout_s for e, r in replies if e.scenario != "predict")
    yield late_s <= 0.5, f"the latest reply came {late_s:.2f} s after its timeout"
    waits = [int(reply.retry_after or 0) for _, reply in replies if reply.status == 429] or [0]
    yield min(waits) > 0, f"Retry-After from {min(waits)} to {max(waits)} s"

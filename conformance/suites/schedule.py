"""Spreads tests over processes, and those over the cores."""

import contextlib
import math
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from .journal import Journal
from .model import Mode, Suite
from .process import Launcher, OutOfTime

Selection = list[tuple[Suite, list[str]]]


@dataclass(frozen=True)
class Shard:
    suite: Suite
    tests: Sequence[str]
    position: float
    """How far into its suite the shard comes, from 0 to 1."""


def shards(selection: Selection) -> list[Shard]:
    """All suites advance together and a shard takes tests from all over its suite, so a run that
    is cut short has sampled everything."""
    found = []
    for suite, tests in selection:
        count = math.ceil(len(tests) / suite.shard_size)
        found += [Shard(suite, tests[index::count], index / count) for index in range(count)]
    return sorted(found, key=lambda shard: shard.position)


def run(selection: Selection, mode: Mode, launcher: Launcher, journal: Journal, jobs: int) -> None:
    def run_shard(shard: Shard) -> None:
        started = time.monotonic()
        with contextlib.suppress(OutOfTime):
            for outcome in shard.suite.run(shard.tests, launcher):
                test, now = f"{shard.suite.name}/{outcome.name}", time.monotonic()
                journal.record(test, mode, outcome, now - started)
                started = now
                if outcome.status.failed:
                    print(f"{mode}: {outcome.status} {test}\n", end="", flush=True)

    with ThreadPoolExecutor(jobs) as pool:
        try:
            list(pool.map(run_shard, shards(selection)))
        except BaseException:
            launcher.stop.set()
            raise

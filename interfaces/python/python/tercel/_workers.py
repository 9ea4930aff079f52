"""Where a sweep's matches are played: on this machine's cores, or on a Ray cluster."""

import itertools
import os
import re
import statistics
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _native
from ._arguments import PathLike, extra
from ._knowledge import Knowledge

Trial = tuple[int, int]
"""The number of an entrant, and a seed."""
Keep = Callable[[Trial, dict[str, Any]], None]

# Enough to fill a large cluster, and few enough that the scheduler does not choke on a large sweep.
_MOST_IN_FLIGHT = 4096
# For some other addresses, such as "local", or "auto" with RAY_ADDRESS=local, `ray.init` starts a cluster of its own.
_CLUSTER_ADDRESS = re.compile(r"(ray://)?([\w.-]+|\[[0-9a-fA-F:.]+\]):[0-9]+")


@dataclass(frozen=True)
class Venue:
    """A scenario with the content of all its files, so that it can be played on another machine."""

    scenario: str
    map: str | None
    files: dict[str, bytes]
    count: int | None
    ticks: int | None

    @classmethod
    def pack(
        cls, scenario: PathLike, map: PathLike | None, files: Sequence[Path], count: int | None, ticks: int | None
    ) -> "Venue":
        """The files keep their places relative to one another, since they name one another so."""
        paths = [Path(os.path.abspath(file)) for file in files]
        root = os.path.commonpath([path.parent for path in paths]) if paths else ""
        names = {file: path.relative_to(root).as_posix() for file, path in zip(files, paths, strict=True)}
        contents = {name: file.read_bytes() for file, name in names.items()}
        level = None if map is None else names.get(Path(map), str(map))
        return cls(names.get(Path(scenario), str(scenario)), level, contents, count, ticks)

    def unpack(self, folder: Path, players: int) -> _native.Scenario:
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        scenario = folder / self.scenario if self.scenario in self.files else self.scenario
        level = folder / self.map if self.map is not None and self.map in self.files else self.map
        return _native.Scenario(scenario, level, ["player"] * players, self.count)


def measure(stage: _native.Scenario, cast: Sequence[Knowledge], seed: int, ticks: int | None) -> dict[str, Any]:
    """Plays a match on one thread. The metrics are means over the agents of the first of the cast."""
    report = stage.play([(player.name, player._compiled) for player in cast], seed, ticks, 1, None)
    samples: dict[str, list[float]] = {}
    for agent in report["agents"][:: len(cast)]:
        for metric, value in {"score": agent["score"], **agent["stats"], **report.get("stats", {})}.items():
            # A number that is not finite has been reported as None.
            if value is not None:
                samples.setdefault(metric, []).append(value)
    stopped = [
        {"agent": number, "knowledge": agent["knowledge"], **agent["stopped"]}
        for number, agent in enumerate(report["agents"])
        if agent["stopped"]
    ]
    metrics = {name: statistics.fmean(it) for name, it in samples.items()}
    return {"digest": report["digest"], "metrics": metrics, "stopped": stopped}


def play_here(
    stage: _native.Scenario,
    ticks: int | None,
    casts: Sequence[Sequence[Knowledge]],
    trials: Sequence[Trial],
    workers: int | None,
    keep: Keep,
) -> None:
    """A match runs without the interpreter's lock, so threads use every core."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    pool = ThreadPoolExecutor(workers or cores)
    try:
        futures = {pool.submit(measure, stage, casts[number], seed, ticks): (number, seed) for number, seed in trials}
        for future in as_completed(futures):
            keep(futures[future], future.result())
    finally:
        stage.cancel()
        pool.shutdown(cancel_futures=True)


def _measure_away(version: str, venue: Venue, cast: Sequence[Knowledge], seed: int) -> dict[str, Any]:
    if version != _native.VERSION:
        raise RuntimeError(f"this worker has Tercel {_native.VERSION}, but the sweep is of {version}")
    with tempfile.TemporaryDirectory() as folder:
        return measure(venue.unpack(Path(folder), len(cast)), cast, seed, venue.ticks)


def check_cluster(address: object) -> None:
    """A sweep takes only a cluster that the user has started, since a new one listens beyond loopback."""
    if address is not True and not (isinstance(address, str) and _CLUSTER_ADDRESS.fullmatch(address)):
        raise ValueError(
            f"`ray` is {address!r}, but a sweep starts no cluster; give a running one's HOST:PORT or ray://HOST:PORT, "
            "or call `ray.init` and say `ray=True`"
        )


def play_on_ray(
    address: str | bool,
    venue: Venue,
    casts: Sequence[Sequence[Knowledge]],
    trials: Sequence[Trial],
    workers: int | None,
    keep: Keep,
) -> None:
    ray = extra("ray")
    if address is True and not ray.is_initialized():
        raise ValueError("`ray=True` uses the cluster of `ray.init`, which has not been called; or give an address")
    if address is not True and ray.is_initialized():
        raise ValueError(f"Ray is connected already; say `ray=True` to use that cluster in place of {address}")
    if address is not True:
        ray.init(address=address)
    flying: dict[Any, Trial] = {}
    try:
        task = ray.remote(num_cpus=1)(_measure_away)
        waiting = iter(trials)
        sent_venue = ray.put(venue)
        sent_casts = [ray.put(cast) for cast in casts]
        while True:
            for number, seed in itertools.islice(waiting, (workers or _MOST_IN_FLIGHT) - len(flying)):
                flying[task.remote(_native.VERSION, sent_venue, sent_casts[number], seed)] = number, seed
            if not flying:
                return
            (landed,), _ = ray.wait(list(flying))
            keep(flying.pop(landed), ray.get(landed))
            # `keep` has run the user's code, and with no connection, each of Ray's calls here would start a cluster.
            if not ray.is_initialized():
                raise ConnectionError("Ray was shut down during the sweep")
    finally:
        for reference in flying if ray.is_initialized() else ():
            ray.cancel(reference)
        if address is not True:
            ray.shutdown()

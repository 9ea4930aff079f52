"""Experiments: a scenario played over seeds, knowledge bases and grids of parameters."""

import hashlib
import itertools
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _native
from ._arguments import PathLike, listed, whole
from ._journal import RELEASE, Outcomes, journal
from ._knowledge import Knowledge, Source, as_knowledge, load, spell
from ._scenarios import MOST_THREADS
from ._statistics import summarise
from ._table import Table
from ._vocabulary import Vocabulary
from ._workers import Trial, Venue, check_cluster, play_here, play_on_ray

_ROW_COLUMNS = {"knowledge", "metric", "runs", "mean", "deviation", "low", "high", "stopped", "halted"}
_COLUMNS = _ROW_COLUMNS | {"seed", "digest", "metrics"}

_Entrant = tuple[dict[str, Any], Knowledge]
"""The cells that label its rows, and what it plays with."""


def _distinct(name: str, values: Sequence[object]) -> None:
    """A repeated match would count as fresh evidence, and narrow the interval."""
    if not values:
        raise ValueError(f"`{name}` is empty")
    if len(set(values)) < len(values):
        raise ValueError(f"`{name}` has {next(it for it in values if values.count(it) > 1)} twice")


def _entrants(sources: Sequence[Source], grid: Mapping[str, Iterable[object]], game: Vocabulary) -> list[_Entrant]:
    axes = {name: listed(name, values) for name, values in grid.items()}
    for name, values in axes.items():
        _distinct(name, [spell(name, value) for value in values])
    names = [it.name if isinstance(it, Knowledge) else Path(it).stem for it in sources]
    names = [
        str(source) if names.count(name) > 1 and not isinstance(source, Knowledge) else name
        for name, source in zip(names, sources, strict=True)
    ]
    _distinct("knowledge", names)
    entrants = []
    for (name, source), point in itertools.product(zip(names, sources, strict=True), itertools.product(*axes.values())):
        parameters = dict(zip(axes, point, strict=True))
        if isinstance(source, Knowledge) and parameters:
            raise ValueError(f"`{name}` is compiled already, so a grid cannot change it; give its name or its path")
        cells = {f"parameters.{key}" if key in _COLUMNS else key: value for key, value in parameters.items()}
        loaded = source if isinstance(source, Knowledge) else load(source, game, parameters=parameters)
        entrants.append(({"knowledge": name, **cells}, loaded))
    return entrants


def _identity(venue: Venue, entrants: Sequence[_Entrant], others: Sequence[Knowledge]) -> dict[str, str]:
    """All but the seeds that decides an outcome. So a finished sweep can be resumed with more of them."""
    parts = {
        RELEASE: _native.VERSION,
        "scenario": (venue.scenario, venue.map, venue.files, venue.count, venue.ticks),
        "knowledge or parameters": [knowledge._compiled.identity() for _, knowledge in entrants],
        "opponents": [knowledge._compiled.identity() for knowledge in others],
    }
    return {name: hashlib.sha256(ascii(part).encode()).hexdigest() for name, part in parts.items()}


def _breakdowns(run: Mapping[str, Any]) -> list[dict[str, Any]]:
    """An opponent's counts too, since a win over one that has broken down measures nothing."""
    return [stop for stop in run["stopped"] or () if not stop["halted"]]


def _table(entrants: Sequence[_Entrant], seeds: Sequence[int], outcomes: Outcomes, confidence: float) -> Table:
    table = Table([], [])
    for number, (cells, _) in enumerate(entrants):
        # A resume file of version 1 does not say who stopped.
        runs = [{**cells, "seed": seed, "stopped": None, **outcomes[number, seed]} for seed in seeds]
        table.runs.extend(runs)
        sound = [run for run in runs if not _breakdowns(run)]
        counts = {"stopped": len(runs) - len(sound), "halted": sum(bool(run["stopped"]) for run in sound)}
        for metric in dict.fromkeys(metric for run in runs for metric in run["metrics"]):
            values = [run["metrics"][metric] for run in sound if metric in run["metrics"]]
            table.rows.append({**cells, "metric": metric, **summarise(values, confidence), **counts})
    return table


def _doubts(runs: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    if broken := [run for run in runs if _breakdowns(run)]:
        stop = _breakdowns(broken[0])[0]
        yield (
            f"{len(broken)} of {len(runs)} matches are left out of the means, since an agent stopped in them; "
            f"in tick {stop['tick']} with seed {broken[0]['seed']}, `{stop['knowledge']}` {stop['reason']}"
        )
    if unknown := sum(run["stopped"] is None for run in runs):
        yield (
            f"{unknown} of {len(runs)} matches were stored without a note of who stopped, and are all in the means; "
            "Tercel 0.1.0 played them, whose Eaters and TankSoar had other rules"
        )


def sweep(
    scenario: PathLike,
    knowledge: Sequence[Source] | None = None,
    *,
    seeds: int | Iterable[int] = 10,
    grid: Mapping[str, Iterable[object]] | None = None,
    against: Sequence[Source] | None = None,
    count: int | None = None,
    ticks: int | None = None,
    map: PathLike | None = None,
    confidence: float = 0.95,
    workers: int | None = None,
    ray: str | bool = False,
    resume: PathLike | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Table:
    """Plays a match for each knowledge base, each point of the grid and each seed, and sums up each metric.

    A match in which an agent breaks down is left out of the means, with a `RuntimeWarning`.

    Args:
        scenario: A built-in name or a file. `count`, `ticks` and `map` are as for `play`.
        knowledge: Those that take the first seat in turn; by default, the scenario's first player.
        seeds: The seeds, or how many, from 1.
        grid: For some parameters of that knowledge, the values to try.
        against: The other players; by default, the scenario's.
        confidence: The level of the intervals, which are Student's.
        workers: The most matches at once; by default, one for each core.
        ray: A running Ray cluster's HOST:PORT, or True for the one that `ray.init` has connected to.
        resume: A file that takes each result as it comes. Matches that it has are not played again.
        progress: Called after each match, with how many are done and how many there are.
    """
    if not 0 < confidence < 1:
        raise ValueError(f"`confidence` is {confidence}, but should be between 0 and 1")
    seeds = listed("seeds", seeds) if isinstance(seeds, Iterable) else range(1, whole("seeds", seeds, 1, 10**7) + 1)
    seeds = [whole("seeds", seed) for seed in seeds]
    _distinct("seeds", seeds)
    if ray:
        check_cluster(ray)
    count = None if count is None else whole("count", count, 1)
    ticks = None if ticks is None else whole("ticks", ticks)
    workers = None if workers is None else whole("workers", workers, 1, 2**31 if ray else MOST_THREADS)

    stage = _native.Scenario(scenario, map, [], count)
    game = Vocabulary.from_json(stage.vocabulary())
    entrants = _entrants(stage.players[:1] if knowledge is None else listed("knowledge", knowledge), grid or {}, game)
    others = [as_knowledge(it, game) for it in (stage.players[1:] if against is None else listed("against", against))]
    casts = [[entrant, *others] for _, entrant in entrants]
    venue = Venue.pack(scenario, map, stage.files, count, ticks)

    trials = list(itertools.product(range(len(casts)), seeds))
    with journal(resume, _identity(venue, entrants, others), trials) as (outcomes, store):
        missing = [trial for trial in trials if trial not in outcomes]
        done = itertools.count(len(trials) - len(missing) + 1)

        def keep(trial: Trial, outcome: dict[str, Any]) -> None:
            store(trial, outcome)
            if progress is not None:
                progress(next(done), len(trials))

        if missing and ray:
            play_on_ray(ray, venue, casts, missing, workers, keep)
        elif missing:
            play_here(stage, ticks, casts, missing, workers, keep)
    table = _table(entrants, seeds, outcomes, confidence)
    for doubt in _doubts(table.runs):
        warnings.warn(doubt, RuntimeWarning, stacklevel=2)
    return table

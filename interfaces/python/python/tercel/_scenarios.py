"""Playing scenarios."""

from collections.abc import Sequence
from typing import Any

from . import _native
from ._arguments import PathLike, listed, whole
from ._knowledge import Knowledge, Source, as_knowledge
from ._vocabulary import Vocabulary

MOST_THREADS = 1024


def play(
    scenario: PathLike,
    players: Sequence[Source] = (),
    *,
    seed: int = 1,
    count: int | None = None,
    ticks: int | None = None,
    map: PathLike | None = None,
    threads: int | None = None,
    record: PathLike | None = None,
) -> dict[str, Any]:
    """Plays a built-in scenario or a scenario file, and returns what `tercel play --json` prints.

    `players` replace its own, and `count` repeats them. Other threads run meanwhile, and Ctrl-C ends the match.
    """
    players = listed("players", players)
    # The scenario sorts circuits from players by their paths, so what is already loaded needs a stand-in for one.
    loaded = {f"<{place}>": player for place, player in enumerate(players) if isinstance(player, Knowledge)}
    paths = [f"<{place}>" if isinstance(player, Knowledge) else player for place, player in enumerate(players)]
    stage = _native.Scenario(scenario, map, paths, None if count is None else whole("count", count, 1))
    vocabulary = Vocabulary.from_json(stage.vocabulary())
    cast = {path: as_knowledge(loaded.get(str(path), path), vocabulary) for path in dict.fromkeys(stage.players)}
    return stage.play(
        [(cast[path].name, cast[path]._compiled) for path in stage.players],
        whole("seed", seed),
        None if ticks is None else whole("ticks", ticks),
        0 if threads is None else whole("threads", threads, 1, MOST_THREADS),
        record,
    )

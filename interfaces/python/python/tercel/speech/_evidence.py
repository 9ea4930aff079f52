"""The tests that an order must pass once the grammar has chosen it.

Misfits are in nats. The limits were chosen on the tuning sets of `tests/speech/measure.py`.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ._decoders import FRAMES_A_SECOND, Segment
from ._dictionary import dictionary

_LEAST_SECONDS_A_PHONE = 0.058
_MOST_MISFIT_A_FRAME = 8.5
# Free words always fit somewhat better than the true ones.
_NAME_LEEWAY = 15.0
_NAME_LEEWAY_A_PHONE = 12.0
_PHRASE_LEEWAY = 20.0
_PHRASE_LEEWAY_A_FRAME = 1.3
# A name must beat every other in the game by the margin, and by this share of its shortfall besides.
_NAME_MARGIN = 16.0
_NAME_MARGIN_SHARE = 0.5
# A pause may have this misfit for each frame, and the leeway besides.
_PAUSE_MISFIT_A_FRAME = 3.5
_PAUSE_LEEWAY = 70.0


def is_distinct(words: Sequence[Segment]) -> bool:
    """Whether the words were really said. The grammar squeezes one that was not into a few frames that fit badly."""
    seconds = sum(it.frames for it in words) / FRAMES_A_SECOND
    return seconds >= _LEAST_SECONDS_A_PHONE * _phones(words) and all(
        it.misfit <= _MOST_MISFIT_A_FRAME * it.frames for it in words
    )


class Shortfall(NamedTuple):
    """How much worse than the best free words an order's name and its phrase fit the sound.

    They are kept apart, so that a clear phrase cannot make up for the wrong name.
    """

    name: float
    phrase: float


def shortfall_of(
    order: Sequence[Segment], name: Sequence[Segment], phrase: Sequence[Segment], free: Sequence[Segment]
) -> Shortfall | None:
    """Compares an order's path, which has these words on it, with the free one. None if either misses some speech."""
    if not free or any(map(_hides_speech, order)):
        return None
    # Where both paths have a pause there is only noise, which says nothing about the words.
    by_frame = [
        ours.misfit / ours.frames - theirs.misfit / theirs.frames if ours.word or theirs.word else 0.0
        for ours, theirs in zip(_by_frame(order), _by_frame(free), strict=False)
    ]
    boundary = (name[-1].end + phrase[0].start) // 2
    return Shortfall(sum(by_frame[:boundary]), sum(by_frame[boundary:]))


def is_tolerable(shortfall: Shortfall, name: Sequence[Segment], phrase: Sequence[Segment]) -> bool:
    """Whether the order explains the sound nearly as well as free words do. Longer words gather more shortfall."""
    name_leeway = _NAME_LEEWAY + _NAME_LEEWAY_A_PHONE * _phones(name)
    phrase_leeway = _PHRASE_LEEWAY + _PHRASE_LEEWAY_A_FRAME * sum(it.frames for it in phrase)
    return shortfall.name <= name_leeway and shortfall.phrase <= phrase_leeway


def is_clearly_better(order: Sequence[Segment], rival: Sequence[Segment], shortfall: Shortfall) -> bool:
    """Whether an order's path fits so much better than the nearest order to anybody else that its name is no guess."""
    lead = sum(it.misfit for it in rival) - sum(it.misfit for it in order)
    return not rival or lead >= _NAME_MARGIN + _NAME_MARGIN_SHARE * max(shortfall.name, 0.0)


def _phones(words: Sequence[Segment]) -> int:
    return sum(len(dictionary()[it.word][0].split()) for it in words if it.word)


def _hides_speech(segment: Segment) -> bool:
    """The grammar can get past a word that it lacks only by calling it a pause."""
    return segment.word is None and segment.misfit > _PAUSE_MISFIT_A_FRAME * segment.frames + _PAUSE_LEEWAY


def _by_frame(path: Sequence[Segment]) -> list[Segment]:
    return [segment for segment in path for _ in range(segment.frames)]

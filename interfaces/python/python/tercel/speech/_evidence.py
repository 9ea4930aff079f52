"""The tests that an order must pass once the grammar has chosen it.

Misfits are in nats. The limits were chosen on the tuning set of `tests/speech/measure.py`.
"""

from collections.abc import Sequence

from ._decoders import FRAMES_A_SECOND, Segment
from ._dictionary import dictionary

_LEAST_SECONDS_A_PHONE = 0.058
_MOST_MISFIT_A_FRAME = 8.5
# Free words always fit somewhat better than the true ones.
_NAME_LEEWAY = 70.0
_PHRASE_LEEWAY = 40.0
_PHRASE_LEEWAY_A_FRAME = 1.1
# A pause may have this misfit for each frame, and the leeway besides.
_PAUSE_MISFIT_A_FRAME = 3.5
_PAUSE_LEEWAY = 70.0


def is_distinct(words: Sequence[Segment]) -> bool:
    """Whether the words were really said. The grammar squeezes one that was not into a few frames that fit badly."""
    phones = sum(len(dictionary()[it.word][0].split()) for it in words if it.word)
    seconds = sum(it.frames for it in words) / FRAMES_A_SECOND
    return seconds >= _LEAST_SECONDS_A_PHONE * phones and all(
        it.misfit <= _MOST_MISFIT_A_FRAME * it.frames for it in words
    )


def fits_as_well(
    order: Sequence[Segment], name: Sequence[Segment], phrase: Sequence[Segment], rival: Sequence[Segment]
) -> bool:
    """Whether an order's path, with these words on it, explains the sound nearly as well as the best free words do.

    The name and the phrase are judged apart, so that a clear phrase cannot make up for the wrong name.
    """
    if not rival or any(map(_hides_speech, order)):
        return False
    # Where both paths have a pause there is only noise, which says nothing about the words.
    shortfalls = [
        ours.misfit / ours.frames - theirs.misfit / theirs.frames if ours.word or theirs.word else 0.0
        for ours, theirs in zip(_by_frame(order), _by_frame(rival), strict=False)
    ]
    boundary = (name[-1].end + phrase[0].start) // 2
    phrase_leeway = _PHRASE_LEEWAY + _PHRASE_LEEWAY_A_FRAME * sum(it.frames for it in phrase)
    return sum(shortfalls[:boundary]) <= _NAME_LEEWAY and sum(shortfalls[boundary:]) <= phrase_leeway


def _hides_speech(segment: Segment) -> bool:
    """The grammar can get past a word that it lacks only by calling it a pause."""
    return segment.word is None and segment.misfit > _PAUSE_MISFIT_A_FRAME * segment.frames + _PAUSE_LEEWAY


def _by_frame(path: Sequence[Segment]) -> list[Segment]:
    return [segment for segment in path for _ in range(segment.frames)]

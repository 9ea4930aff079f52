"""Decides whether a recording is an order."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from numpy.typing import ArrayLike

from .._arguments import PathLike, listed
from . import _audio, _model
from ._errors import SpeechError
from ._names import addressees
from ._orders import PHRASES, Order, Refusal
from ._vocabulary import Tokens
from ._whisper import Transcripts

# The probability that an order must have among all that could have been said, and how many times that of the next.
_LEAST_PROBABILITY = 0.2
_LEAST_LEAD = 8
# A transcript that is less likely than this can be neither the order nor its rival, so it is not followed further.
_NEGLIGIBLE = _LEAST_PROBABILITY / _LEAST_LEAD

# The prompt shows each phrase after one of these. After a bot's name, it would be expected after that name again.
_STRANGERS = ("Smith", "Jones", "Miller", "Davis", "Wilson", "Taylor", "Baker", "Clark", "Evans", "Turner")


class _Reading(NamedTuple):
    """The start of a transcript, and the addressee and phrase that it has so far."""

    tokens: Tokens
    meaning: tuple[str, ...]


class Recogniser:
    """Hears orders to the bots that have these names, or to all of them.

    `spoken` says how a name is said where its spelling does not, as in `{"Xaero": "zero"}`. A name there need not be in
    `names` too. `model` is a folder with a Whisper model for English, or the name of one on the Hugging Face hub, which
    is downloaded the first time. It raises `SpeechError` if a name or the model cannot be used.

    The model is prompted with the names and phrases, and gives the probability that each order is the recording's whole
    transcript. All other sentences share the rest, so other talk leaves every order unlikely.
    """

    def __init__(
        self, names: Iterable[str], spoken: Mapping[str, str] | None = None, model: PathLike = _model.DEFAULT_MODEL
    ) -> None:
        meanings = addressees(listed("names", names), spoken or {})
        self._model = _model.load(model)
        vocabulary = self._model.vocabulary
        spell = vocabulary.spell
        self._opening = vocabulary.opening(_prompt(list(meanings)))
        # An order's transcript is one choice from each of these in turn.
        self._parts = [
            [_Reading(spell(f" {said}"), (addressee,)) for said, addressee in meanings.items()],
            [_Reading(spell(mark), ()) for mark in (",", "")],
            [_Reading(spell(f" {phrase}"), (phrase,)) for phrase in PHRASES],
            [_Reading(spell(mark), ()) for mark in (".", "!", "")],
            [_Reading((vocabulary.end,), ())],
        ]
        longest = sum(max(len(choice.tokens) for choice in part) for part in self._parts)
        if len(self._opening) + longest > self._model.network.most_tokens:
            raise SpeechError("the names are too many or too long for the model: give only those of your own team")

    def hear(self, audio: PathLike | ArrayLike, rate: int | None = None) -> Order | None:
        """The order in a recording, or None if it is anything else.

        `audio` is the path of a WAV file, or an array of samples with their `rate` a second. Several channels are the
        columns of an array. It raises `SpeechError` if the recording cannot be read, or is too long.
        """
        verdict = self.judge(audio, rate)
        return verdict if isinstance(verdict, Order) else None

    def judge(self, audio: PathLike | ArrayLike, rate: int | None = None) -> Order | Refusal:
        """Listens as `hear` does, and gives the reason when there is no order."""
        if isinstance(audio, str | os.PathLike):
            audio, rate = _audio.read(audio)
        elif rate is None:
            raise TypeError("`rate` must be given with samples")
        sound = _audio.prepare(audio, rate)
        if sound is None:
            return Refusal("there is no speech")

        probabilities = self._probabilities(sound)
        ranked = sorted(probabilities, key=probabilities.__getitem__, reverse=True)
        if not ranked or probabilities[ranked[0]] < _LEAST_PROBABILITY:
            return Refusal("it is not a known name followed by an order")
        best = ranked[0]
        if len(ranked) > 1 and probabilities[best] < _LEAST_LEAD * probabilities[ranked[1]]:
            rivals = "orders" if ranked[1].addressee == best.addressee else "names"
            return Refusal(f"two {rivals} fit almost equally well")
        return best

    def _probabilities(self, sound: _audio.Samples) -> dict[Order, float]:
        """The probability of each order that is not negligible, summed over the ways to write it."""
        transcripts = Transcripts(self._model.network, sound, self._opening, self._model.vocabulary.end)
        readings = {_Reading((), ()): 1.0}
        for part in self._parts:
            longer = [_Reading(it.tokens + more.tokens, it.meaning + more.meaning) for it in readings for more in part]
            chances = map(math.exp, transcripts.scores([reading.tokens for reading in longer]))
            readings = {reading: chance for reading, chance in zip(longer, chances) if chance > _NEGLIGIBLE}
        totals: dict[Order, float] = defaultdict(float)
        for reading, chance in readings.items():
            totals[Order(*reading.meaning)] += chance
        return totals


def _prompt(names: list[str]) -> str:
    strangers = sorted(_STRANGERS, key=lambda stranger: stranger in names)
    return f"{', '.join(names)}. " + " ".join(f"{name}, {phrase}." for name, phrase in zip(strangers, PHRASES))

"""Decides whether a recording is an order."""

import os
from collections.abc import Iterable, Mapping

from numpy.typing import ArrayLike

from .._arguments import PathLike, listed
from . import _audio, _grammar
from ._decoders import Decoder
from ._evidence import is_clearly_better, is_distinct, is_tolerable, shortfall_of
from ._names import addressees
from ._orders import PHRASES, Order, Refusal


class Recogniser:
    """Hears orders to the bots that have these names, or to all of them.

    `spoken` says how a name is said where its spelling does not, as in `{"Kyonshi": "key on she"}`. A name there need
    not be in `names` too. It raises `SpeechError` if a name cannot be pronounced, or if two sound the same.

    A recording is decoded up to three times. The first pass finds the nearest sentence of a grammar, which has the
    orders and some decoys. The second is free to hear any common words, which must not fit much better. The third finds
    the nearest order to anybody else, which must fit clearly worse.

    One thread at a time may use a recogniser.
    """

    def __init__(self, names: Iterable[str], spoken: Mapping[str, str] | None = None) -> None:
        meanings = addressees(listed("names", names), spoken or {})
        self._orders = {
            (*words, *phrase.split()): Order(addressee, phrase)
            for words, addressee in meanings.items()
            for phrase in PHRASES
        }
        self._grammar = Decoder.of_grammars([_grammar.arcs(meanings)])
        self._addressees = list(dict.fromkeys(meanings.values()))
        # For each addressee, the orders to all the others. With no bots, there is nobody to mistake for everyone.
        others = [[words for words in meanings if meanings[words] != addressee] for addressee in self._addressees]
        self._other_names = Decoder.of_grammars(list(map(_grammar.plain_arcs, others))) if all(others) else None
        self._any_words = Decoder.of_any_words({word for words in self._orders for word in words})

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

        path = self._grammar.decode(sound)
        words = [segment for segment in path if segment.word]
        order = self._orders.get(tuple(segment.word or "" for segment in words))
        if order is None:
            return Refusal("it is not a known name followed by an order")
        length = len(order.phrase.split())
        name, phrase = words[:-length], words[-length:]
        if not (is_distinct(name) and is_distinct(phrase)):
            return Refusal("a name or a part of the order is missing or unclear")

        shortfall = shortfall_of(path, name, phrase, free=self._any_words.decode(sound))
        if shortfall is None or not is_tolerable(shortfall, name, phrase):
            return Refusal("it sounds more like other words than like an order")
        if self._other_names:
            self._other_names.choose_grammar(self._addressees.index(order.addressee))
            if not is_clearly_better(path, self._other_names.decode(sound), shortfall):
                return Refusal("two names fit almost equally well")
        return order

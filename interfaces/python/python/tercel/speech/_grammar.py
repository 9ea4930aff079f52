"""The sentences among which the first pass chooses: the orders, and decoys.

A grammar forces any speech into one of its sentences. The decoys are things that a player is likely to say and that
must not become the nearest order.
"""

import math
from collections.abc import Collection, Iterable
from typing import NamedTuple

from ._dictionary import Words, sounds
from ._names import NUMBERS, TENS
from ._orders import PHRASES

START, _ADDRESSED, END = range(3)

_NEGATIONS = ("don't", "do not", "not", "no", "never", "stop", "cancel", "can't", "won't", "didn't")
# These make a remark of an order, as in "bravo will attack".
_LINKS = ("will", "is", "was", "can", "could", "did", "has", "might", "may", "under")
_OTHER_NAMES = (
    *("alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "golf", "hotel", "india", "juliet", "kilo", "lima"),
    *("mike", "november", "oscar", "papa", "quebec", "romeo", "sierra", "tango", "uniform", "victor", "whiskey"),
    *("yankee", "zulu", "red", "blue", "green", "yellow", "black", "white", "captain", "anyone", "someone", "no one"),
    *("bob", "tom", "john", "jack", "joe", "sam", "bill", "dave", "steve", "max", "ann", "mary", "sarah", "kate"),
    *("all", "all of", "nobody"),
)
_OTHER_COMMANDS = (
    *("follow him", "follow her", "follow them", "follow us", "hold on", "hold fire", "hold it"),
    *("hold there", "come here", "stay here", "wait here", "over here", "go back", "fall back", "get back", "help me"),
    *("cover me", "hit the deck", "hit the door", "hit it", "at least", "retreat", "defend"),
    *("attacked", "attacks", "attacking", "demolished", "followed me", "follows me", "at peace", "these", "please"),
)

# A decoy wins only if it fits clearly better, since there are many and one may fit a true order by chance.
_DECOY = math.exp(-15)
# A breath after a name could pass for a further word, and make "red two" of "red".
_FURTHER_WORD = math.exp(-30)


class Arc(NamedTuple):
    source: int
    target: int
    probability: float
    word: str


def arcs(addressees: Collection[Words]) -> list[Arc]:
    """The grammar as a graph from `START` to `END`: an addressee, any number of decoy words, and a phrase.

    It also has every half of an order, so that a word that was not said need not be squeezed in.
    """
    taken = {sound for words in addressees for sound in sounds(words)}
    strangers = [words for words in _strangers(addressees) if taken.isdisjoint(sounds(words))]
    graph = _Graph()
    negations = _split(_NEGATIONS)
    for words in [*addressees, *strangers]:
        # To do what was forbidden is the worst mistake, so a negation has no handicap.
        probability = 1.0 if words in addressees or words in negations else _DECOY
        graph.add(START, _ADDRESSED, words, probability * (_FURTHER_WORD if words[:-1] in addressees else 1.0))
    for words in negations + _split(_LINKS):
        graph.add(_ADDRESSED, _ADDRESSED, words, _FURTHER_WORD)
    for words in _split(PHRASES):
        graph.add(START, END, words, 1.0)
        for length in range(1, len(words) + 1):
            graph.add(_ADDRESSED, END, words[:length], 1.0)
    for words in addressees:
        graph.add(START, END, words, _DECOY)
    for words in _split(_OTHER_COMMANDS):
        graph.add(_ADDRESSED, END, words, _DECOY)
    return graph.arcs


def plain_arcs(addressees: Iterable[Words]) -> list[Arc]:
    """A grammar of the orders to these addressees, with no decoys."""
    graph = _Graph()
    for words in addressees:
        graph.add(START, _ADDRESSED, words, 1.0)
    for words in _split(PHRASES):
        graph.add(_ADDRESSED, END, words, 1.0)
    return graph.arcs


def _strangers(addressees: Iterable[Words]) -> list[Words]:
    """What may be said in place of a name. With `bot-1` in the game, that includes "bot" and "bot two"."""
    strangers = _split([*_OTHER_NAMES, *_NEGATIONS])
    for words in addressees:
        if len(words) > 1 and words[-1] in NUMBERS + TENS:
            strangers += [words[:-1], *((*words[:-1], number) for number in NUMBERS + TENS)]
    return list(dict.fromkeys(strangers))


def _split(texts: Iterable[str]) -> list[Words]:
    return [tuple(text.split()) for text in texts]


class _Graph:
    """Paths of words between states. Those that start alike share their first arcs."""

    def __init__(self) -> None:
        self.arcs: list[Arc] = []
        self._state_after: dict[tuple[int, str], int] = {}

    def add(self, source: int, target: int, words: Words, probability: float) -> None:
        for word in words[:-1]:
            if (source, word) not in self._state_after:
                self._state_after[source, word] = END + 1 + len(self._state_after)
                self.arcs.append(Arc(source, self._state_after[source, word], 1.0, word))
            source = self._state_after[source, word]
        self.arcs.append(Arc(source, target, probability, words[-1]))

"""How words sound, in the phones of PocketSphinx's American English."""

import functools
import heapq
import itertools
from collections.abc import Sequence
from typing import TypeAlias

from pocketsphinx import NGramModel, get_model_path

Words: TypeAlias = tuple[str, ...]

_VOWELS = frozenset(["AA", "AE", "AH", "AO", "AW", "AY", "EH", "ER", "EY", "IH", "IY", "OW", "OY", "UH", "UW"])
_BRITISH_VOWELS = {"AE": "AA", "AA": "AO"}

# Ways of saying the orders' own words that the dictionary lacks.
_FURTHER = {
    "at": ["AH T", "AE D"],
    "bot": ["B AA T"],
    "one": ["W AA N"],
    # The model takes espeak-ng's "h" and "s" for other consonants.
    "squad": ["T K W AA D", "T T W AA D"],
    "hold": ["F OW L D", "T OW L D", "F AH OW L D", "TH EH L D"],
    "here": ["F IY R"],
    "hit": ["K IH T", "HH IH D", "K IH D"],
}


@functools.cache
def dictionary() -> dict[str, list[str]]:
    """Each word, with its pronunciations. Spaces divide the phones of a pronunciation."""
    entries: dict[str, list[str]] = {}
    with open(get_model_path("en-us/cmudict-en-us.dict"), encoding="utf-8") as file:
        for line in file:
            word, _, phones = line.strip().partition(" ")
            entries.setdefault(plain(word), []).append(phones)
    return entries


def plain(word: str) -> str:
    """The word without the number of its pronunciation, as in `the(2)`."""
    return word.partition("(")[0]


@functools.cache
def commonest(count: int) -> list[str]:
    """The words that PocketSphinx's language model holds to be the most frequent."""
    model = NGramModel.readfile(get_model_path("en-us/en-us.lm.bin"))
    return heapq.nlargest(count, dictionary(), key=lambda word: model.prob([word]))


def pronunciations(word: str) -> list[str]:
    """The dictionary's pronunciations of a word, and those of other accents."""
    found = []
    for phones in dictionary()[word] + _FURTHER.get(word, []):
        british = _without_r(phones.split())
        found += [phones, " ".join(british)]
        # The vowel of "car" is the same in both accents.
        if "AA R" not in phones:
            found.append(" ".join(_BRITISH_VOWELS.get(phone, phone) for phone in british))
        # Before a pause, these consonants are often released with a short vowel.
        if phones.split()[-1] in ("B", "D", "G"):
            found.append(f"{phones} AH")
    return list(dict.fromkeys(found))


def sounds(words: Words) -> set[str]:
    """Every pronunciation of a run of words."""
    return {" ".join(choice) for choice in itertools.product(*map(pronunciations, words))}


def _without_r(phones: Sequence[str]) -> list[str]:
    """The phones in an accent that sounds "r" only before a vowel."""
    kept = []
    for before, phone, after in zip(["", *phones], phones, [*phones[1:], ""], strict=False):
        if phone not in ("R", "ER") or after in _VOWELS:
            kept.append(phone)
        elif before not in ("AA", "AO"):
            kept.append("AH")
    return kept

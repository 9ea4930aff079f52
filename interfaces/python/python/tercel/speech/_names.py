"""From names as a game spells them to the words that are said for them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from ._errors import SpeechError
from ._orders import EVERYONE, RESERVED_NAMES, WORDS_FOR_EVERYONE

_NUMBERS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")

_MOST_WORDS = 6
# Patterns of letters, each with a plainer spelling of the same sound.
_RESPELLINGS = {
    "'": "",
    "^kn": "n",
    "^wr": "r",
    "ph": "f",
    "c(?![ehiy])": "k",
    "y": "i",
    r"([^aeiou])\1": r"\1",
}


def addressees(names: Iterable[str], spoken: Mapping[str, str]) -> dict[str, str]:
    """All that an order may start with, as a transcript would have it, and whom each means.

    `spoken` says how some of the names are said.
    """
    meanings: dict[str, str] = {}
    owners = {_sound([word]): word for word in WORDS_FOR_EVERYONE}
    for name in dict.fromkeys([*names, *spoken]):
        _check_spelling(name)
        words = _words_of_name(name, spoken.get(name, name))
        owner = owners.setdefault(_sound(words), name)
        if owner != name:
            raise SpeechError(f"the names {owner!r} and {name!r} sound the same; {_advice(name)}")
        meanings[" ".join(word.capitalize() for word in words)] = name
    return meanings | {word.capitalize(): EVERYONE for word in WORDS_FOR_EVERYONE}


def _sound(words: list[str]) -> str:
    """What the plainest homophones have in common. The model would always choose the commoner spelling of two."""
    for pattern, plainer in _RESPELLINGS.items():
        words = [re.sub(pattern, plainer, word) for word in words]
    return "".join(words)


def _check_spelling(name: str) -> None:
    """Refuses a name with which a game would misread the order's line."""
    if not name or name != name.strip() or "," in name or not name.isprintable():
        raise SpeechError(f"{name!r} is no name: it is empty, or has a comma, a control character or outer spaces")
    if name.lower() in RESERVED_NAMES:
        raise SpeechError(f"a bot called {name!r} cannot be given orders, since that word means all bots")


def _words_of_name(name: str, said: str) -> list[str]:
    unaccented = "".join(it for it in unicodedata.normalize("NFKD", said) if not unicodedata.combining(it))
    pieces = re.findall(r"\d+|[^\W\d_]+(?:'[^\W\d_]+)*", unaccented)
    words = [word for piece in pieces for word in (_number(piece) if piece.isdecimal() else _letters(piece))]
    for word in words:
        if not word.isascii():
            raise SpeechError(
                f"cannot pronounce the name {name!r}: {word!r} is not in English letters; {_advice(name)}"
            )
    if not 1 <= len(words) <= _MOST_WORDS:
        raise SpeechError(f"cannot pronounce the name {name!r}: it needs 1 to {_MOST_WORDS} words; {_advice(name)}")
    return words


def _letters(piece: str) -> list[str]:
    """`IronWolf` is two words, but `McCoy` is one."""
    return re.sub(r"(?<=[a-z])(?<!Mc)(?=[A-Z])", " ", piece).lower().split()


def _number(digits: str) -> list[str]:
    """`42` is "forty two", but `007` and `101` are said digit by digit."""
    if len(digits) != 2 or int(digits) < 10:
        return [_NUMBERS[int(digit)] for digit in digits]
    if int(digits) < len(_NUMBERS):
        return [_NUMBERS[int(digits)]]
    tens, units = divmod(int(digits), 10)
    return [_TENS[tens - 2], _NUMBERS[units]] if units else [_TENS[tens - 2]]


def _advice(name: str) -> str:
    return (
        f"say how it is spoken, in ordinary English words, with --name '{name}=WORDS' or, in Python, "
        f"spoken={{{name!r}: 'WORDS'}}"
    )

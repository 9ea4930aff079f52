"""From names as a game spells them to the words that are said for them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from ._dictionary import Words, dictionary, sounds
from ._errors import SpeechError
from ._orders import EVERYONE, RESERVED_NAMES, WORDS_FOR_EVERYONE

NUMBERS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")

# The pronunciations of a name multiply with each of its words.
_MOST_WORDS = 6


def addressees(names: Iterable[str], spoken: Mapping[str, str]) -> dict[Words, str]:
    """All that an order may start with, and whom each means. `spoken` says how some of the names are said."""
    meanings: dict[Words, str] = {(word,): EVERYONE for word in WORDS_FOR_EVERYONE}
    owners = {sound: words[0] for words in meanings for sound in sounds(words)}
    for name in dict.fromkeys([*names, *spoken]):
        _check_spelling(name)
        words = _words_of_name(name, spoken.get(name, name))
        for sound in sorted(sounds(words)):
            if sound in owners:
                raise SpeechError(f"the names {owners[sound]!r} and {name!r} sound the same; {_advice(name)}")
            owners[sound] = name
        meanings[words] = name
    return meanings


def _check_spelling(name: str) -> None:
    """Refuses a name with which a game would misread the order's line."""
    if not name or name != name.strip() or "," in name or not name.isprintable():
        raise SpeechError(f"{name!r} is no name: it is empty, or has a comma, a control character or outer spaces")
    if name.lower() in RESERVED_NAMES:
        raise SpeechError(f"a bot called {name!r} cannot be given orders, since that word means all bots")


def _words_of_name(name: str, said: str) -> Words:
    unaccented = "".join(it for it in unicodedata.normalize("NFKD", said) if not unicodedata.combining(it))
    pieces = re.findall(r"\d+|[^\W\d_]+(?:'[^\W\d_]+)*", unaccented)
    words = tuple(word for piece in pieces for word in (_number(piece) if piece.isdecimal() else _letters(piece)))
    for word in words:
        if word not in dictionary():
            raise SpeechError(f"cannot pronounce the name {name!r}: {word!r} is not in the dictionary; {_advice(name)}")
    if not 1 <= len(words) <= _MOST_WORDS:
        raise SpeechError(f"cannot pronounce the name {name!r}: it needs 1 to {_MOST_WORDS} words; {_advice(name)}")
    return words


def _letters(piece: str) -> list[str]:
    """`McCoy` is one word, because the dictionary has it, and `IronWolf` is two."""
    if piece.lower() in dictionary():
        return [piece.lower()]
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", piece).lower().split()


def _number(digits: str) -> list[str]:
    """`42` is "forty two", but `007` and `101` are said digit by digit."""
    if len(digits) != 2 or int(digits) < 10:
        return [NUMBERS[int(digit)] for digit in digits]
    if int(digits) < len(NUMBERS):
        return [NUMBERS[int(digits)]]
    tens, units = divmod(int(digits), 10)
    return [TENS[tens - 2], NUMBERS[units]] if units else [TENS[tens - 2]]


def _advice(name: str) -> str:
    return (
        f"say how it is spoken, in ordinary English words, with --name '{name}=WORDS' or, in Python, "
        f"spoken={{{name!r}: 'WORDS'}}"
    )

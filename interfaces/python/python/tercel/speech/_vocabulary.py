"""Whisper's tokens."""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import TypeAlias

Tokens: TypeAlias = tuple[int, ...]

# How the vocabulary writes the space before a word.
_SPACE = "\u0120"


class Vocabulary:
    """Spells ASCII words and punctuation in tokens. `numbers` has each token's text and number."""

    def __init__(self, numbers: Mapping[str, int]) -> None:
        self._numbers = numbers
        self.end = numbers["<|endoftext|>"]
        self._before_prompt = numbers["<|startofprev|>"]
        self._before_transcript = (numbers["<|startoftranscript|>"], numbers["<|notimestamps|>"])

    def opening(self, prompt: str) -> Tokens:
        """What precedes a transcript, when `prompt` is to be taken for what was said just before it."""
        return (self._before_prompt, *self.spell(f" {prompt}"), *self._before_transcript)

    def spell(self, text: str) -> Tokens:
        return tuple(token for word in re.findall(r" ?[A-Za-z]+|'[a-z]+|\S", text) for token in self._spell_word(word))

    def _spell_word(self, word: str) -> list[int]:
        """Byte-pair encoding. Tokens are numbered in the order in which their halves are to be joined."""
        pieces = list(word.replace(" ", _SPACE))
        while True:
            pairs = [left + right for left, right in pairwise(pieces)]
            known = [pair for pair in pairs if pair in self._numbers]
            if not known:
                return [self._numbers[piece] for piece in pieces]
            first = min(known, key=self._numbers.__getitem__)
            place = pairs.index(first)
            pieces[place : place + 2] = [first]

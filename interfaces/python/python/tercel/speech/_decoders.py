"""PocketSphinx, set up in two ways whose scores can be compared."""

import math
import sys
import tempfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pocketsphinx

from ._dictionary import commonest, dictionary, plain, pronunciations
from ._grammar import END, START, Arc

FRAMES_A_SECOND = 90
_COMMON_WORDS = 2000
# PocketSphinx divides its acoustic log-likelihoods by this.
_SCORE_SCALE = 1024


@dataclass(frozen=True)
class Segment:
    """A word, or with no `word` a pause, from the frame `start` to the one before `end`.

    `misfit` is how far its log-likelihood falls short of that of the model's best sound for each frame, in nats.
    """

    word: str | None
    start: int
    end: int
    misfit: float

    @property
    def frames(self) -> int:
        return self.end - self.start


class Decoder:
    """Finds the words that best fit a sound."""

    def __init__(self, vocabulary: Mapping[str, Sequence[str]], **settings: float) -> None:
        # Scores are relative to the best sound that is computed, so two searches agree only if each computes them all.
        self._sphinx = pocketsphinx.Decoder(
            lm=None, dict=None, compallsen=True, bestpath=False, frate=FRAMES_A_SECOND, loglevel="FATAL", **settings
        )
        # The model's own settings would override these two if they were given above. A lifter below the model's 22
        # tones down the spectrum's fine shape, in which unusual voices differ most.
        self._sphinx.config["lifter"] = 18
        self._sphinx.config["remove_noise"] = False
        for word, ways in vocabulary.items():
            for number, phones in enumerate(ways, 1):
                self._sphinx.add_word(word if number == 1 else f"{word}({number})", phones, False)

    @classmethod
    def of_grammars(cls, grammars: Sequence[Sequence[Arc]]) -> "Decoder":
        """One that hears only the sentences of a grammar: the first of these, until another is chosen."""
        words = dict.fromkeys(arc.word for arcs in grammars for arc in arcs)
        vocabulary = {word: pronunciations(word) for word in words}
        decoder = cls(vocabulary, beam=1e-80, pbeam=1e-80, wbeam=1e-60, silprob=0.3)
        for number, arcs in enumerate(grammars):
            decoder._sphinx.add_fsg(str(number), decoder._sphinx.create_fsg(str(number), START, END, list(arcs)))
        decoder.choose_grammar(0)
        return decoder

    @classmethod
    def of_any_words(cls, own_words: Collection[str]) -> "Decoder":
        """One that hears these words and the commonest of English, in any order and all as likely as each other."""
        vocabulary = {word: dictionary()[word] for word in commonest(_COMMON_WORDS)}
        vocabulary |= {word: pronunciations(word) for word in sorted(own_words)}
        decoder = cls(vocabulary, fwdflat=False, maxhmmpf=3000, pl_window=0)
        unigrams = ["-99 <s>", "-1 </s>", *(f"{-math.log10(len(vocabulary)):.3f} {word}" for word in vocabulary)]
        lines = ["\\data\\", f"ngram 1={len(unigrams)}", "", "\\1-grams:", *unigrams, "", "\\end\\", ""]
        # PocketSphinx takes a language model only from a file.
        with tempfile.TemporaryDirectory() as folder:
            model = Path(folder, "words.lm")
            model.write_text("\n".join(lines), encoding="utf-8")
            decoder._sphinx.add_lm_file("words", str(model))
        decoder._sphinx.activate_search("words")
        return decoder

    def choose_grammar(self, number: int) -> None:
        self._sphinx.activate_search(str(number))

    def decode(self, sound: bytes) -> list[Segment]:
        """The best path through the sound, or nothing if no path reaches its end."""
        # This puts the settings above into effect, and forgets the last recording.
        self._sphinx.reinit_feat()
        self._sphinx.start_utt()
        self._sphinx.process_raw(sound, full_utt=True)
        self._sphinx.end_utt()
        return [
            Segment(
                word=None if found.word[0] in "<[" else plain(found.word),
                start=found.start_frame,
                end=found.end_frame + 1,
                misfit=-_SCORE_SCALE * math.log(max(found.ascore, sys.float_info.min)),
            )
            for found in self._sphinx.seg() or ()
        ]

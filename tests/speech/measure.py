"""Speaks orders and other talk in synthetic voices, and fails unless the recogniser meets its targets.

The targets, for all the voices together: 19 of 20 orders are heard, none is taken for another order, and other talk
gives no order. Sound-alikes are counted but have no target, since the recogniser is known to take many for orders.
"""

import argparse
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from sentences import HELD_OUT, TUNING, Script
from tercel.speech import Recogniser
from voices import ESPEAK, PIPER, recording

SETS = {"tuning": TUNING, "held-out": HELD_OUT}
VOICES = [*ESPEAK, *PIPER]
LEAST_HEARD = 19 / 20


@dataclass(frozen=True)
class Trial:
    """A sentence, the line that it should give, the line that it gave, and the processor's time for that."""

    sentence: str
    is_sound_alike: bool
    expected: str | None
    heard: str | None
    seconds: float


def listen(recogniser: Recogniser, script: Script, voice: str, folder: Path) -> list[Trial]:
    cases: list[tuple[str, bool, str | None]] = [(sentence, False, line) for sentence, line in script.orders()]
    for kind, sentences in script.other_talk.items():
        cases += [(sentence, kind == "sound-alike", None) for sentence in sentences]
    trials = []
    for sentence, is_sound_alike, line in cases:
        path = recording(voice, sentence, folder)
        start = time.process_time()
        order = recogniser.hear(path)
        trials.append(Trial(sentence, is_sound_alike, line, str(order) if order else None, time.process_time() - start))
    return trials


def report(title: str, trials: list[Trial]) -> bool:
    """Prints the figures, and says whether they meet the targets."""
    orders = [trial for trial in trials if trial.expected]
    talk = [trial for trial in trials if not trial.expected and not trial.is_sound_alike]
    alikes = [trial for trial in trials if trial.is_sound_alike]
    heard = sum(trial.heard == trial.expected for trial in orders)
    mistaken = taken(orders) - heard
    met = heard >= LEAST_HEARD * len(orders) and not mistaken and not taken(talk)
    print(
        f"{title}: heard {heard} of {len(orders)} orders and mistook {mistaken}; "
        f"took {taken(talk)} of {len(talk)} other sentences and {taken(alikes)} of {len(alikes)} sound-alikes; "
        f"{statistics.median(trial.seconds for trial in orders):.2f} s an order{'' if met else '; MISSED'}",
        flush=True,
    )
    return met


def taken(trials: list[Trial]) -> int:
    return sum(trial.heard is not None for trial in trials)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=SETS, default="held-out", help="(default: %(default)s)")
    parser.add_argument("--voice", choices=VOICES, action="append", help="may be repeated (default: all)")
    parser.add_argument(
        "--cache", type=Path, default=Path(tempfile.gettempdir(), "tercel-speech"), help="where recordings are kept"
    )
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    script = SETS[options.set]
    recogniser = Recogniser(script.names)
    pooled = []
    for voice in options.voice or VOICES:
        trials = listen(recogniser, script, voice, options.cache)
        report(voice, trials)
        for trial in trials:
            if trial.heard != trial.expected:
                print(f"    {trial.sentence!r} gave {trial.heard or 'no order'}", flush=True)
        pooled += trials
    return int(not report("together", pooled))


if __name__ == "__main__":
    sys.exit(main())

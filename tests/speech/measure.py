"""Speaks orders and other talk in synthetic voices, and fails unless the recogniser meets its targets.

The targets, for each voice: 19 of 20 orders are heard, none goes to the wrong bot, and other talk gives no order.
Sound-alikes are counted but have no target, since the recogniser is known not to tell them from orders.
With neither --set nor --voice, it runs only the sets and voices that are known to meet the targets.
"""

import argparse
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from sentences import FIRST_TUNING, HELD_OUT, SECOND_TUNING, Script
from tercel.speech import Recogniser
from voices import ESPEAK, PIPER, recording

SETS = {"tuning-1": FIRST_TUNING, "tuning-2": SECOND_TUNING, "held-out": HELD_OUT}
VOICES = [*ESPEAK, *PIPER]
# For each set, the voices that meet the targets and must go on doing so.
MET = {
    "tuning-1": ["espeak", "espeak-us"],
    "tuning-2": ["espeak", "espeak-us", "piper-john"],
    "held-out": ["piper-ljspeech"],
}
LEAST_HEARD = 19 / 20


@dataclass
class Tally:
    """Of some sentences, how many there were, and those that gave the wrong result."""

    count: int = 0
    failures: list[str] = field(default_factory=list)


def measure(recogniser: Recogniser, script: Script, voice: str, folder: Path) -> bool:
    """Prints a voice's figures and each failure, and says whether it met the targets."""
    orders, talk, alikes = Tally(), Tally(), Tally()
    cases: list[tuple[Tally, str, str | None]] = [(orders, sentence, line) for sentence, line in script.orders()]
    for kind, sentences in script.other_talk.items():
        cases += [(alikes if kind == "sound-alike" else talk, sentence, None) for sentence in sentences]

    mistaken = 0
    seconds = []
    for tally, sentence, line in cases:
        path = recording(voice, sentence, folder)
        start = time.thread_time()
        order = recogniser.hear(path)
        if line:
            seconds.append(time.thread_time() - start)
        tally.count += 1
        if (str(order) if order else None) != line:
            tally.failures.append(f"{sentence!r} gave {order or 'no order'}")
            mistaken += bool(order and line)

    heard = orders.count - len(orders.failures)
    met = heard >= LEAST_HEARD * orders.count and not mistaken and not talk.failures
    print(
        f"{voice}: heard {heard} of {orders.count} orders and mistook {mistaken}; "
        f"took {len(talk.failures)} of {talk.count} other sentences and {len(alikes.failures)} of {alikes.count} "
        f"sound-alikes; {statistics.median(seconds):.2f} s an order{'' if met else '; MISSED'}"
    )
    for failure in orders.failures + talk.failures + alikes.failures:
        print(f"    {failure}")
    sys.stdout.flush()
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=SETS, action="append", help="may be repeated (default with --voice: all)")
    parser.add_argument("--voice", choices=VOICES, action="append", help="may be repeated (default with --set: all)")
    parser.add_argument(
        "--cache", type=Path, default=Path(tempfile.gettempdir(), "tercel-speech"), help="where recordings are kept"
    )
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    met = []
    for title in options.set or SETS:
        print(f"== {title}")
        script = SETS[title]
        recogniser = Recogniser(script.names, {name: script.names[name] for name in script.unusual})
        voices = options.voice or (VOICES if options.set else MET[title])
        met += [measure(recogniser, script, voice, options.cache) for voice in voices]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())

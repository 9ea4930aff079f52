"""Push-to-talk in the terminal."""

import sys
from collections.abc import Iterator

import numpy as np

from ._audio import LONGEST_SECONDS, Samples
from ._errors import SpeechError


def recordings() -> Iterator[tuple[Samples, int]]:
    """What is said between one press of Enter and the next, with its rate, until the standard input ends."""
    # WAV files need neither this package nor its library, so it is not imported before it is needed.
    try:
        import sounddevice
    except ImportError as error:
        raise SpeechError("the microphone needs sounddevice: install it with `pip install 'tercel[speech]'`") from error
    except OSError as error:
        raise SpeechError(
            "the microphone needs the PortAudio library: on Debian or Ubuntu, `apt install libportaudio2`"
        ) from error

    try:
        rate = int(sounddevice.query_devices(kind="input")["default_samplerate"])
        while _wait_for_enter("Press Enter and speak, or Ctrl-C to leave."):
            tape = _Tape(rate)
            with sounddevice.InputStream(samplerate=rate, channels=1, dtype="float32", callback=tape.add):
                if not _wait_for_enter("Listening. Press Enter when you have spoken."):
                    return
            yield np.concatenate(tape.blocks), rate
    except sounddevice.PortAudioError as error:
        raise SpeechError(f"cannot record from a microphone: {error}") from error


def _wait_for_enter(prompt: str) -> bool:
    print(prompt, file=sys.stderr, flush=True)
    return bool(sys.stdin.readline())


class _Tape:
    """Keeps a recording until it is just too long, so that a microphone that is left on does not fill the memory."""

    def __init__(self, rate: int) -> None:
        self.blocks: list[Samples] = [np.zeros(0, np.float32)]
        self._frames_left = LONGEST_SECONDS * rate + 1

    def add(self, block: Samples, *_details: object) -> None:
        if self._frames_left > 0:
            # PortAudio fills the same block again.
            self.blocks.append(block[:, 0].copy())
            self._frames_left -= len(block)

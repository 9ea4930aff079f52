"""Reads recordings, and brings them all to the one form that the model is given."""

import os
from typing import Any, TypeAlias

import numpy as np
import soundfile
import soxr
from numpy.typing import ArrayLike, NDArray

from .._arguments import PathLike
from ._errors import SpeechError

Samples: TypeAlias = NDArray[np.floating[Any]]

LONGEST_SECONDS = 10
# The model's rate. A recording at a lower one lacks the hiss that tells consonants apart.
RATE = 16_000
_HIGHEST_RATE = 384_000

# Of full scale: about three steps of a 16-bit sample.
_SILENT = 1e-4
# The loudness that every recording is brought to, of full scale.
_LOUDNESS = 0.2
_PADDING = RATE // 10
# These two are shares of the loudness of the loudest moment.
_QUIET = 0.02
_HISS = 0.01
_STRETCH = 1.1


def read(path: PathLike) -> tuple[Samples, int]:
    """A file's samples and their rate. Of an overlong file it reads only enough to show that it is too long."""
    try:
        # Python opens the file, since libsndfile would call every failure to do so a "system error".
        with open(path, "rb") as file, soundfile.SoundFile(os.dup(file.fileno())) as sound:
            _check_rate(sound.samplerate)
            return sound.read(LONGEST_SECONDS * sound.samplerate + 1), sound.samplerate
    except OSError as error:
        raise SpeechError(f"cannot read the recording: {error.strerror}") from error
    except soundfile.LibsndfileError as error:
        raise SpeechError(f"the file is empty, damaged or not a WAV file: {error.error_string}") from error


def prepare(samples: ArrayLike, rate: int) -> Samples | None:
    """The sound at `RATE` and without the silence around it, or None if it is all silent.

    It is slowed a little and given a faint hiss. The model was trained on real recordings, and misreads a synthesiser's
    clipped consonants and perfect silences. The seed is fixed so that a recording always has one result.
    """
    sound = _one_channel(samples, rate)
    if len(sound) < rate // 10 or np.ptp(sound) < _SILENT:
        return None
    sound = soxr.resample(sound - sound.mean(), rate, RATE * _STRETCH)
    loudness = _loudness(sound)
    if loudness.max() < _SILENT:
        return None
    audible = np.flatnonzero(loudness > _QUIET * loudness.max())
    speech = np.pad(sound[audible[0] : audible[-1] + 1] / loudness.max(), _PADDING)
    hiss = np.random.default_rng(0).normal(0, _HISS, len(speech))
    return np.asarray((speech + hiss) * _LOUDNESS)


def _check_rate(rate: int) -> None:
    if not RATE <= rate <= _HIGHEST_RATE:
        raise SpeechError(f"the recording has {rate} samples a second, and must have from {RATE} to {_HIGHEST_RATE}")


def _one_channel(samples: ArrayLike, rate: int) -> Samples:
    """The loudest channel. A mean would be silent where a microphone is wired to two channels in opposite phase."""
    _check_rate(rate)
    array = np.asarray(samples)
    if array.dtype.kind not in "iuf" or array.ndim not in (1, 2):
        raise SpeechError("the samples must be an array of numbers, with a column for each channel if it has several")
    if array.ndim == 2 and array.shape[1] > len(array) > 0:
        raise SpeechError("the samples have more channels than frames; each channel must be a column")
    if len(array) > LONGEST_SECONDS * rate:
        raise SpeechError(f"the recording is longer than the limit of {LONGEST_SECONDS} seconds")
    if not np.isfinite(array).all():
        raise SpeechError("the recording has samples that are not finite numbers")
    if array.size == 0:
        return np.zeros(0)
    channels = array.astype(np.float64).reshape(len(array), -1)
    # Resampling is done in single precision, which samples of any size must fit.
    channels /= max(1.0, np.abs(channels).max())
    return channels[:, channels.std(axis=0).argmax()]


def _loudness(sound: Samples) -> Samples:
    """The root mean square around each sample, over 25 milliseconds."""
    window = np.hanning(RATE // 40)
    return np.asarray(np.sqrt(np.convolve(sound * sound, window / window.sum(), "same")))

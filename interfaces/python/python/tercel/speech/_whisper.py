"""Whisper's network, in NumPy.

Run times for transcription encode 30 seconds however short the speech is, and follow one transcript at a time. This one
encodes little more than the speech, and scores a whole tree of transcripts at once.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ._audio import RATE, Samples
from ._vocabulary import Tokens

# A row for each frame or token, unless it is said to be otherwise.
Array: TypeAlias = NDArray[np.float32]

_HEAD_WIDTH = 64
_BANDS = 80
# In samples. The encoder makes one frame of every two spectra.
_WINDOW = 400
_HOP = 160
_FRAME = 2 * _HOP
# The frames of silence after the speech that are encoded one by one, and the number that stand for all the rest. With
# too few of the latter, the model does not notice that the speech has ended.
_TAIL = 15
_STAND_INS = 128


class Memory(NamedTuple):
    """What a layer can attend to, by head and then by frame or token."""

    keys: Array
    values: Array


@dataclass(frozen=True)
class Encoding:
    """A recording as each of the decoder's layers sees it, and the logarithm of how many frames each stands for."""

    memories: list[Memory]
    bias: Array


class Whisper:
    """The weights, under the names that they have on the hub, and the arithmetic. It keeps nothing of a recording."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self._weights = weights
        self._frame_places = weights["encoder.embed_positions.weight"]
        self._token_places = weights["decoder.embed_positions.weight"]
        self._tokens = weights["decoder.embed_tokens.weight"]
        self.most_tokens = len(self._token_places)

    def encode(self, sound: Samples) -> Encoding:
        """The model was trained on speech padded with silence to 30 seconds, and repeats itself without that.

        Neighbouring frames of the silence are nearly alike, so a few evenly spaced ones stand for them all, and each
        gets as much attention as those that it replaces would.
        """
        count = len(sound) // _FRAME + _TAIL
        # The last frames feel the edge of the convolutions, so the frame of pure silence is taken from before them.
        spectra = _spectrogram(np.pad(sound, (0, (count + 4) * _FRAME - len(sound))))
        frames = self._convolve("encoder.conv2", self._convolve("encoder.conv1", spectra, stride=1), stride=2)
        spacing = (len(self._frame_places) - count) / _STAND_INS
        places = np.concatenate([np.arange(count), count + (np.arange(_STAND_INS) + 0.5) * spacing]).astype(int)
        bias = np.where(places < count, 0, np.log(spacing)).astype(np.float32)

        rows = frames[np.minimum(places, count + 1)] + self._frame_places[places]
        for layer in self._layers("encoder"):
            normal = self._normalise(f"{layer}.self_attn_layer_norm", rows)
            rows += self._attend(f"{layer}.self_attn", normal, self._remember(f"{layer}.self_attn", normal), bias)
            rows += self._feed_forward(layer, rows)
        rows = self._normalise("encoder.layer_norm", rows)
        return Encoding([self._remember(f"{layer}.encoder_attn", rows) for layer in self._layers("decoder")], bias)

    def decode(self, encoding: Encoding, texts: list[Tokens], mask: Array, past: dict[str, Memory]) -> Array:
        """The state after the last token of each text. It adds those tokens to `past`.

        `mask` has a column for each token of `past` and then for each text: 0 where it is a part of the row's text,
        and minus infinity elsewhere.
        """
        rows = self._tokens[[text[-1] for text in texts]] + self._token_places[[len(text) - 1 for text in texts]]
        for layer, heard in zip(self._layers("decoder"), encoding.memories):
            normal = self._normalise(f"{layer}.self_attn_layer_norm", rows)
            memory = self._remember(f"{layer}.self_attn", normal)
            if layer in past:
                memory = Memory(*(np.concatenate(parts, axis=1) for parts in zip(past[layer], memory)))
            past[layer] = memory
            rows += self._attend(f"{layer}.self_attn", normal, memory, mask)
            normal = self._normalise(f"{layer}.encoder_attn_layer_norm", rows)
            rows += self._attend(f"{layer}.encoder_attn", normal, heard, encoding.bias)
            rows += self._feed_forward(layer, rows)
        return self._normalise("decoder.layer_norm", rows)

    def predict(self, states: Array, end: int) -> Array:
        """For each state, the log probability of each next token. Those after `end` are not text, and are left out."""
        scores = np.ascontiguousarray((self._tokens[: end + 1] @ states.T).T)
        scores -= scores.max(axis=1, keepdims=True)
        return np.asarray(scores - np.log(np.exp(scores).sum(axis=1, keepdims=True)))

    def _layers(self, half: str) -> list[str]:
        count = sum(name.startswith(half) and name.endswith(".fc1.weight") for name in self._weights)
        return [f"{half}.layers.{number}" for number in range(count)]

    def _linear(self, name: str, rows: Array) -> Array:
        weight = self._weights[f"{name}.weight"]
        return np.asarray((weight.reshape(len(weight), -1) @ rows.T).T + self._weights.get(f"{name}.bias", 0))

    def _convolve(self, name: str, rows: Array, stride: int) -> Array:
        triples = sliding_window_view(np.pad(rows, ((1, 1), (0, 0))), 3, axis=0)[::stride]
        return _gelu(self._linear(name, triples.reshape(len(triples), -1)))

    def _normalise(self, name: str, rows: Array) -> Array:
        standard = (rows - rows.mean(axis=1, keepdims=True)) / np.sqrt(rows.var(axis=1, keepdims=True) + 1e-5)
        return np.asarray(standard * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"])

    def _heads(self, name: str, rows: Array) -> Array:
        return self._linear(name, rows).reshape(len(rows), -1, _HEAD_WIDTH).swapaxes(0, 1)

    def _remember(self, name: str, rows: Array) -> Memory:
        return Memory(self._heads(f"{name}.k_proj", rows), self._heads(f"{name}.v_proj", rows))

    def _attend(self, name: str, rows: Array, memory: Memory, bias: Array) -> Array:
        scores = (self._heads(f"{name}.q_proj", rows) * _HEAD_WIDTH**-0.5) @ memory.keys.swapaxes(1, 2) + bias
        shares = np.exp(scores - scores.max(axis=2, keepdims=True))
        mixed = shares @ memory.values / shares.sum(axis=2, keepdims=True)
        return self._linear(f"{name}.out_proj", mixed.swapaxes(0, 1).reshape(len(rows), -1))

    def _feed_forward(self, layer: str, rows: Array) -> Array:
        normal = self._normalise(f"{layer}.final_layer_norm", rows)
        return self._linear(f"{layer}.fc2", _gelu(self._linear(f"{layer}.fc1", normal)))


class Transcripts:
    """How likely it is that one recording's transcript starts in one way or another. A shared start is decoded once."""

    def __init__(self, network: Whisper, sound: Samples, opening: Tokens, end: int) -> None:
        self._network = network
        self._encoding = network.encode(sound)
        self._opening = opening
        self._end = end
        self._past: dict[str, Memory] = {}
        # For each text that has been decoded, with the opening, where its last token is in `_past`.
        self._columns: dict[Tokens, int] = {}
        # For each, without the opening, the log probabilities of the next token.
        self._next: dict[Tokens, Array] = {}

    def scores(self, starts: list[Tokens]) -> list[float]:
        """The log probability of each start. Asking for many at once is far quicker than asking for each."""
        if any(start[:-1] not in self._next for start in starts):
            self._decode(self._opening + start for start in starts)
        return [sum(float(self._next[start[:at]][token]) for at, token in enumerate(start)) for start in starts]

    def _decode(self, texts: Iterable[Tokens]) -> None:
        new = list(dict.fromkeys(start for text in texts for start in _starts(text) if start not in self._columns))
        for text in new:
            self._columns[text] = len(self._columns)
        mask = np.full((len(new), len(self._columns)), -np.inf, np.float32)
        for row, text in enumerate(new):
            mask[row, [self._columns[start] for start in _starts(text)]] = 0
        states = self._network.decode(self._encoding, new, mask, self._past)
        wanted = [row for row, text in enumerate(new) if len(text) >= len(self._opening)]
        for row, prediction in zip(wanted, self._network.predict(states[wanted], self._end)):
            self._next[new[row][len(self._opening) :]] = prediction


def _starts(text: Tokens) -> list[Tokens]:
    return [text[: length + 1] for length in range(len(text))]


def _gelu(rows: Array) -> Array:
    """The usual approximation, since NumPy has no error function."""
    return np.asarray(0.5 * rows * (1 + np.tanh(0.79788456 * rows * (1 + 0.044715 * rows * rows))))


def _spectrogram(sound: Samples) -> Array:
    """The logarithm of the power in each mel band, on the scale that the model was trained on."""
    windows = sliding_window_view(np.pad(sound, _WINDOW // 2, "reflect"), _WINDOW)[::_HOP]
    power = np.abs(np.fft.rfft(windows * np.hanning(_WINDOW + 1)[:-1])) ** 2
    level = np.log10(np.maximum(power @ _bands().T, 1e-10))
    return np.asarray(np.maximum(level, level.max() - 8) / 4 + 1, np.float32)


def _bands() -> Array:
    """A triangle of unit area for each band. They are evenly spaced on a scale that is linear up to 1 kHz, at 15."""
    mels = np.linspace(0, 15 + 27 * np.log(RATE / 2000) / np.log(6.4), _BANDS + 2)
    corners = sliding_window_view(1000 * np.where(mels < 15, mels / 15, 6.4 ** ((mels - 15) / 27)), 3)
    frequencies = np.fft.rfftfreq(_WINDOW, 1 / RATE)
    return np.array([np.interp(frequencies, it, [0, 2 / (it[2] - it[0]), 0]) for it in corners], np.float32)

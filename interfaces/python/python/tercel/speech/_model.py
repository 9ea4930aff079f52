"""Finds a Whisper model's files and reads them."""

import functools
import json
import os
from dataclasses import dataclass
from pathlib import Path

import huggingface_hub
import numpy as np
import safetensors.numpy

from .._arguments import PathLike
from ._errors import SpeechError
from ._vocabulary import Vocabulary
from ._whisper import Whisper

DEFAULT_MODEL = "openai/whisper-small.en"

# The models for many languages number their tokens differently, and must be told the language.
_END_IN_ENGLISH_MODELS = 50256


@dataclass(frozen=True)
class Model:
    vocabulary: Vocabulary
    network: Whisper


def load(source: PathLike) -> Model:
    """The model in a folder, or else the one of that name on the Hugging Face hub."""
    return _read(_file(source, "tokenizer.json"), _file(source, "model.safetensors"))


def _file(source: PathLike, name: str) -> Path:
    if os.path.isdir(source):
        return Path(source, name).resolve()
    # The hub is asked only the first time, so that a game can start without a network.
    try:
        downloaded = huggingface_hub.try_to_load_from_cache(os.fspath(source), name)
        return Path(downloaded if isinstance(downloaded, str) else huggingface_hub.hf_hub_download(str(source), name))
    except Exception as error:  # The hub passes on its HTTP client's errors, and the client differs between versions.
        raise SpeechError(f"the model {source} is not a folder, and cannot be downloaded: {error}") from error


# A game makes a new recogniser whenever its bots change, and the weights are large and never written to.
@functools.lru_cache(maxsize=1)
def _read(tokens: Path, weights: Path) -> Model:
    try:
        tokenizer = json.loads(tokens.read_bytes())
        special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
        vocabulary = Vocabulary(tokenizer["model"]["vocab"] | special)
        if vocabulary.end != _END_IN_ENGLISH_MODELS:
            raise SpeechError(f"the model must be a Whisper for English only, such as {DEFAULT_MODEL}")
        arrays = safetensors.numpy.load_file(weights)
        network = Whisper({name.removeprefix("model."): np.asarray(it, np.float32) for name, it in arrays.items()})
    except OSError as error:
        raise SpeechError(f"cannot read the model: {error}") from error
    except (ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
        raise SpeechError(f"the model's files are damaged or are not Whisper's: {error}") from error
    return Model(vocabulary, network)

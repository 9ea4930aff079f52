"""Synthetic voices. What they say is kept in a folder, since Piper is slow."""

import functools
import hashlib
import subprocess
import wave
from pathlib import Path
from typing import Any

# Each with its options for espeak-ng, whose own default is British, at 175 words a minute.
ESPEAK = {
    "espeak": [],
    "espeak-us": ["-v", "en-us"],
    "espeak-us-female": ["-v", "en-us+f3"],
}
# Each with its path in rhasspy/piper-voices.
PIPER = {
    "piper-john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "piper-ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "piper-cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}


def recording(voice: str, sentence: str, folder: Path) -> Path:
    """A WAV file in which the voice says the sentence, exactly as the synthesiser writes it."""
    path = folder / f"{voice}-{hashlib.sha256(sentence.encode()).hexdigest()[:12]}.wav"
    if path.exists():
        return path
    unfinished = path.with_suffix(".part")
    if voice in ESPEAK:
        subprocess.run(["espeak-ng", *ESPEAK[voice], "-w", unfinished, sentence], check=True)
    else:
        from piper import SynthesisConfig

        # Without its noise, Piper says a sentence in the same way each time.
        steady = SynthesisConfig(noise_scale=0, noise_w_scale=0)
        with wave.open(str(unfinished), "wb") as file:
            load_piper(voice).synthesize_wav(sentence, file, steady)
    return unfinished.replace(path)


@functools.cache
def load_piper(voice: str) -> Any:
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    model, settings = (hf_hub_download("rhasspy/piper-voices", PIPER[voice] + ending) for ending in ("", ".json"))
    return PiperVoice.load(model, settings)

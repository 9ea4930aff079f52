"""Spoken orders: from a recording to a line such as `alpha, follow me`, or to a refusal.

This needs the extra `speech`. `python -m tercel.speech` takes orders from the microphone or from WAV files.
"""

try:
    from ._audio import LONGEST_SECONDS
    from ._console import RemoteConsole
    from ._errors import SpeechError
    from ._orders import EVERYONE, PHRASES, Order, Refusal
    from ._recogniser import Recogniser
except ModuleNotFoundError as missing:
    # With the package's own name on the error, `python -m` prints the message without a traceback.
    raise ModuleNotFoundError(
        f"spoken orders need {missing.name}: install it with `pip install 'tercel[speech]'`", name=__name__
    ) from missing

__all__ = ["EVERYONE", "LONGEST_SECONDS", "PHRASES", "Order", "Recogniser", "Refusal", "RemoteConsole", "SpeechError"]

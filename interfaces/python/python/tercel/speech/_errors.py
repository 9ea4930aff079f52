"""What spoken orders raise."""

from ..errors import TercelError


class SpeechError(TercelError):
    """A name, a recording, the microphone or a server cannot be used. Speech that is no order is not an error."""

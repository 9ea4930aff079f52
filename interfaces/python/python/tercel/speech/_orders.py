"""What can be ordered, and what comes of listening."""

from dataclasses import dataclass

PHRASES = ("follow me", "hold here", "attack", "at ease", "hit the dirt", "demolish")

# The addressee of an order to all bots, and the words that may be said for it.
EVERYONE = "everyone"
WORDS_FOR_EVERYONE = ("everyone", "squad")
# A game reads each of these as all bots. "All" is too short to be told by ear from the start of other talk.
RESERVED_NAMES = (*WORDS_FOR_EVERYONE, "all")


@dataclass(frozen=True)
class Order:
    """One of `PHRASES`, for a bot's name or for `EVERYONE`. It prints as the line that a game takes."""

    addressee: str
    phrase: str

    def __str__(self) -> str:
        return f"{self.addressee}, {self.phrase}"


@dataclass(frozen=True)
class Refusal:
    """Why a recording was not taken as an order."""

    reason: str

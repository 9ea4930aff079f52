"""What is said in the measurement. Try new settings on `TUNING`, and never choose them on `HELD_OUT`."""

from dataclasses import dataclass

PHRASES = ("follow me", "hold here", "attack", "at ease", "hit the dirt", "demolish")


@dataclass(frozen=True)
class Script:
    # Each name as the game spells it, and as it is said.
    names: dict[str, str]
    # Sentences that are no order, by kind. A "sound-alike" is within a sound or two of an order.
    other_talk: dict[str, tuple[str, ...]]

    def orders(self) -> list[tuple[str, str]]:
        """Thirty sentences with their lines: each phrase five times, with the addressees taken in turn.

        One in five has no comma, and so no pause after the name.
        """
        addressees = [*self.names.items(), *(("everyone", word) for word in ("everyone", "squad"))]
        orders = []
        for number in range(5 * len(PHRASES)):
            name, said = addressees[number % len(addressees)]
            phrase = PHRASES[number // 5]
            comma = "" if number % 5 == 4 else ","
            orders.append((f"{said}{comma} {phrase}", f"{name}, {phrase}"))
        return orders


TUNING = Script(
    names={
        "tango": "tango",
        "Hunter": "hunter",
        "Merman": "merman",
        "gold": "gold",
        "bot-3": "bot three",
        "bot-7": "bot seven",
        "NightOwl": "night owl",
        "Angel": "angel",
        "Gargoyle": "gargoyle",
        "Wizard": "wizard",
    },
    other_talk={
        "talk": (
            "who has the flag",
            "all of them",
            "that was close",
            "I am out of rockets",
            "everyone agrees",
            "turn the music down",
        ),
        "negation": (
            "tango, do not follow me",
            "gold, don't demolish",
            "nobody attack",
            "hunter, never hit the dirt",
        ),
        "unknown name": (
            "bravo, hold here",
            "martin, attack",
            "bot six, follow me",
            "linda, at ease",
            "medic, demolish",
            "silver, hit the dirt",
        ),
        "unknown phrase": (
            "angel, follow the road",
            "hunter, stand here",
            "gold, take cover",
            "squad, hit the switch",
        ),
        "longer sentence": (
            "can tango hold here",
            "angel, attack on three",
            "I told hunter to follow me",
            "the gold attack worked",
        ),
        "sound-alike": (
            "mango, attack",
            "cold, follow me",
            "angel, hold beer",
            "hunter, hit the shirt",
        ),
        "half an order": ("gargoyle", "at ease", "follow me", "tango, follow", "everyone, hold", "gold, hit the"),
    },
)

HELD_OUT = Script(
    names={
        "sierra": "sierra",
        "Ranger": "ranger",
        "Penguin": "penguin",
        "green": "green",
        "bot-4": "bot four",
        "bot-15": "bot fifteen",
        "StormCrow": "storm crow",
        "Dmitri": "dmitri",
        "Volkar": "volkar",
        "Nekoyama": "nekoyama",
    },
    other_talk={
        "talk": (
            "is the server still up",
            "somebody took my armour",
            "everyone is asleep",
            "we lost the last round",
            "hold on a second",
            "ranger, good work",
            "yes",
        ),
        "negation": (
            "sierra, don't follow me",
            "green, do not attack",
            "no one hold here",
            "penguin, never demolish",
            "squad, don't hit the dirt",
        ),
        "unknown name": (
            "lima, attack",
            "thomas, follow me",
            "bot eight, hold here",
            "orange, at ease",
            "pilot, hit the dirt",
            "jessica, demolish",
        ),
        "unknown phrase": (
            "ranger, follow the river",
            "dmitri, wait here",
            "green, advance",
            "sierra, hit the button",
            "everyone, regroup",
        ),
        "longer sentence": (
            "will penguin attack",
            "ranger, hold here until dawn",
            "tell sierra to hit the dirt",
            "storm crow is at ease",
            "green, attack or retreat",
        ),
        "sound-alike": (
            "stranger, follow me",
            "queen, attack",
            "bot fifty, demolish",
            "sierra, hold dear",
            "penguin, hit the dart",
            "dmitri, a track",
        ),
        "half an order": ("nekoyama", "hold here", "demolish", "ranger, follow", "bot four, hold", "squad, hit the"),
    },
)

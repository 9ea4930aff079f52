"""What is said in the measurement. The recogniser's settings were chosen on the tuning sets, and never on `HELD_OUT`."""

from dataclasses import dataclass

PHRASES = ("follow me", "hold here", "attack", "at ease", "hit the dirt", "demolish")


@dataclass(frozen=True)
class Script:
    # Each name as the game spells it, and as it is said.
    names: dict[str, str]
    # The names that the recogniser has to be told how to say.
    unusual: tuple[str, ...]
    # Sentences that are no order, by kind. A "sound-alike" is within a sound or two of an order.
    other_talk: dict[str, tuple[str, ...]]

    def orders(self) -> list[tuple[str, str]]:
        """Thirty sentences with their lines: each phrase five times, with the addressees taken in turn."""
        addressees = [*self.names.items(), *(("everyone", word) for word in ("everyone", "squad"))]
        orders = []
        for number in range(5 * len(PHRASES)):
            name, said = addressees[number % len(addressees)]
            phrase = PHRASES[number // 5]
            orders.append((f"{said}, {phrase}", f"{name}, {phrase}"))
        return orders


FIRST_TUNING = Script(
    names={
        "alpha": "alpha",
        "bravo": "bravo",
        "charlie": "charlie",
        "delta": "delta",
        "red": "red",
        "red2": "red two",
        "bot-1": "bot one",
        "Sarge": "sarge",
        "Kyonshi": "key on she",
        "bot-9": "bot nine",
    },
    unusual=("Kyonshi",),
    other_talk={
        "talk": (
            "what time is it",
            "nice shot",
            "hello there",
            "I need more ammo",
            "all right then",
            "everyone is here",
            "bravo, well done",
            "the weather is nice today",
            "all clear",
            "thank you",
            "charlie, the mission",
        ),
        "negation": (
            "do not follow me",
            "red, do not attack",
            "alpha, don't attack",
            "delta, never hold here",
            "don't attack",
            "squad, no attack",
        ),
        "unknown name": (
            "echo, follow me",
            "blue, attack",
            "bot two, hold here",
            "peter, hit the dirt",
            "zulu, demolish",
            "tango, at ease",
            "green, hold here",
            "oscar, attack",
            "walter, follow me",
            "hunter, demolish",
            "john, attack",
            "mary, follow me",
            "david, hold here",
            "steve, at ease",
            "robert, demolish",
            "soldier, attack",
            "bob, attack",
            "sam, hit the dirt",
        ),
        "unknown phrase": (
            "alpha, follow him",
            "bravo, come here",
            "charlie, go back",
            "red, retreat",
            "delta, hold fire",
            "sarge, hit the door",
            "alpha, help",
            "red, sit here",
            "delta, at once",
            "bravo, hold this",
            "red, hit the tank",
        ),
        "longer sentence": (
            "I said alpha follow me",
            "red attack later",
            "did bravo attack",
            "charlie, hold here if you can",
            "they will all attack",
            "alpha, attack me",
            "delta is under attack",
            "please attack",
            "now follow me",
            "just hold here",
            "I will attack",
            "we all attack",
            "bravo will attack",
            "okay, demolish",
            "let's attack",
        ),
        "sound-alike": (
            "bravo, attacked",
            "charlie, swallow me",
            "alpha, a snack",
            "alpha, at base",
        ),
        "half an order": ("alpha", "follow me", "attack", "red, follow", "delta, hit the", "hold here", "bravo, hold"),
    },
)

SECOND_TUNING = Script(
    names={
        "foxtrot": "foxtrot",
        "Major": "major",
        "Grunt": "grunt",
        "blue": "blue",
        "bot-2": "bot two",
        "bot-12": "bot twelve",
        "IronWolf": "iron wolf",
        "victor": "victor",
        "Xaero": "zero",
        "Visor": "visor",
    },
    unusual=("Xaero",),
    other_talk={
        "talk": (
            "where did everybody go",
            "good game",
            "pass me the salt",
            "that was a heart attack",
            "one two three",
            "all of these",
            "the squad is ready",
            "my mouse is broken",
        ),
        "negation": (
            "do not hold here",
            "blue, do not demolish",
            "major, don't follow me",
            "everyone, stop the attack",
            "never attack",
            "victor, not at ease",
        ),
        "unknown name": (
            "alpha, follow me",
            "kevin, attack",
            "bot five, hold here",
            "susan, hit the dirt",
            "sniper, demolish",
            "kilo, at ease",
            "purple, hold here",
            "george, attack",
            "nobody, follow me",
            "gandalf, demolish",
        ),
        "unknown phrase": (
            "major, follow them",
            "grunt, dig here",
            "victor, open fire",
            "blue, reload",
            "foxtrot, hold the door",
            "squad, hit the lights",
        ),
        "longer sentence": (
            "should major hold here",
            "blue attack failed",
            "I saw victor hit the dirt",
            "grunt, follow me tomorrow",
            "why did everyone attack",
        ),
        "sound-alike": (
            "mayor, attack",
            "victor, at peace",
            "blue, demolished",
            "grant, hold here",
        ),
        "half an order": ("major", "demolish", "at ease", "blue, hold", "victor, hit", "hit the dirt", "squad, follow"),
    },
)

HELD_OUT = Script(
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
    unusual=(),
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

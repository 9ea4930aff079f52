"""Seeded Soar programs that use the long-term memories, and write what comes of it.

Each program takes one step a decision. Every line that it writes starts with `>` and the number of its step.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from random import Random

#: Soar holds back what was written just before a halt, so the programs have none.
STEPS = """
sp {start (state <s> ^superstate nil -^step) --> (<s> ^operator <o> +) (<o> ^name start)}
sp {apply*start (state <s> ^operator.name start) --> (<s> ^step 1 ^world <w>)}
sp {step (state <s> ^superstate nil ^step {<n> <= LAST}) --> (<s> ^operator <o> +) (<o> ^n <n>)}
sp {apply*step (state <s> ^operator.n <n>) --> (<s> ^step <n> - ^step (+ <n> 1))}
sp {rest (state <s> ^superstate nil ^step > LAST) --> (<s> ^operator <o> +) (<o> ^name rest)}
"""


@dataclass
class Program:
    settings: list[str]
    rules: list[str]
    steps: int
    questions: int
    #: The memory whose file another program can start from, if any.
    memory: str = ""

    @property
    def decisions(self) -> int:
        return self.steps + 2

    @property
    def text(self) -> str:
        return "\n".join([*self.settings, STEPS.replace("LAST", str(self.steps)), *self.rules, ""])


def importer(program: Program, database: Path) -> str:
    """The same questions, asked of a file. Nothing is added to the memory, nor recorded in it."""
    settings = [line for line in program.settings if "--add" not in line and "trigger" not in line]
    settings += [f"{program.memory} --set {it}" for it in ["append on", f'path "{database}"', "database file"]]
    return Program([*settings, "epmem --set trigger none"], program.rules, program.steps, 0).text


def write(*words: str) -> str:
    return "(write |> | <n> " + " ".join(f"| | {word}" for word in words) + " (crlf))"


SEMANTIC_REPORTS = [
    f"""sp {{status (state <s> ^operator.n <n> ^smem.result.{{<a> << success failure bad-cmd >>}} <v>) --> {write("<a>")}}}""",
    f"""sp {{contents (state <s> ^operator.n <n> ^smem.result.{{<how> << retrieved depth-retrieved >>}} <r>)
        (<r> ^tag <tag> ^<a> {{<v> @-}}) --> {write("<how>", "<tag>", "<a>", "<v>")}}}""",
    f"""sp {{links (state <s> ^operator.n <n> ^smem.result.retrieved <r>) (<r> ^<a> {{<v> @+}}) --> {write("<a>", "|link|")}}}""",
    "sp {keep (state <s> ^operator.n <n> ^smem.result.retrieved <r>) --> (<s> ^got <g>) (<g> ^at <n> ^is <r>)}",
]


def pair(random: Random) -> str:
    attribute = random.choice(["colour", "size", "weight", "kind"])
    values = {"size": ["1", "2", "3", "2.0", "7"], "weight": ["-1.5", "0", "4", "4.5", "none"]}
    return f"^{attribute} {random.choice(values.get(attribute, ['red', 'green', '|two words|']))}"


def name(random: Random, tag: int) -> str:
    """What every concept has."""
    return f"^tag {tag} ^mass {random.choice(['-0.5', '2.5', '9.25'])}"


def concepts(random: Random, count: int, links: int) -> str:
    clauses = ["(@100 ^tag 100 ^colour red ^size 1 ^weight 0 ^kind red ^mass 0.5)"]
    for number in random.sample(range(1, count + 1), count):
        targets = random.sample(range(1, count + 1), random.randint(0, links))
        pairs = [pair(random) for _ in range(random.randint(1, 5))] + [f"^near @{target}" for target in targets]
        clauses.append(f"(@{number} {name(random, number)} {' '.join(pairs)})")
    return "smem --add {" + " ".join(clauses) + "}"


def semantic_step(random: Random, step: int, base_level: bool, prohibits: bool) -> str:
    """A command that stands during one step. It may need what an earlier one retrieved, and does nothing without that."""
    earlier = f"(<s> ^got <g>) (<g> ^at {random.randint(max(1, step - 5), step)} ^is <r>)"
    cue = " ".join(
        random.choice([pair(random), pair(random), "^near <any>", "^size <some>"]) for _ in range(random.randint(1, 2))
    )
    test = random.choice(["less", "greater", "less-or-equal", "greater-or-equal", "max", "min"])
    # Soar may get an extreme wrong if its attribute is rarer than the rest of the cue, which is a fault that is not copied.
    number = random.choice(["mass", "tag"] if test in ("max", "min") else ["size", "weight"])
    depth = f"^depth {random.randint(1, 3)}"
    conditions, actions = random.choice(
        [
            ("", f"(<c> ^query <q>) (<q> {cue})"),
            ("", f"(<c> ^query <q> {depth}) (<q> {cue})"),
            ("", f"(<c> ^query <q> ^neg-query <no>) (<q> {cue}) (<no> {pair(random)})"),
            ("", f"(<c> ^query <q> ^math-query.{number}.{test} 2) (<q> {cue})"),
            (earlier, f"(<c> ^query <q> {'^prohibit <r>' if prohibits else ''}) (<q> {cue})"),
            (earlier, "(<c> ^query.near <r>)"),
            (earlier, f"(<c> ^retrieve <r> {depth})"),
            (earlier, "(<c> ^store <r>)"),
            ("", f"(<c> ^store <new>) (<new> {name(random, 1000 + step)} {pair(random)} {pair(random)})"),
            ("", f"(<c> ^store-new <new>) (<new> {name(random, 1000 + step)} {pair(random)})"),
            (earlier, f"(<c> ^store <new>) (<new> {name(random, 1000 + step)} ^near <r>)"),
            ("", random.choice(["(<c> ^retrieve <new>)", "(<c> ^query red)", "(<c> ^query <q> ^retrieve <new>)"])),
            *([(earlier, "(<c> ^prohibit <r>)")] if base_level and prohibits else []),
        ]
    )
    return f"sp {{step*{step} (state <s> ^step {step} ^smem.command <c>) {conditions} --> {actions}}}"


def semantic(seed: int) -> Program:
    random = Random(seed)
    mode = random.choice(["recency", "frequency", "base-level", "base-level"])
    choices = {
        "activation-mode": [mode],
        "activate-on-query": ["on", "on", "off"],
        "activate-on-add": ["on", "off"],
        "base-update-policy": ["stable", "naive", "incremental"],
        "base-incremental-threshes": ["2", "3"],
        "base-decay": ["0.5", "0.2", "0.8"],
        "base-inhibition": ["off", "off", "on"],
    }
    settings = ["smem --enable", *(f"smem --set {key} {random.choice(values)}" for key, values in choices.items())]
    settings.append(concepts(random, random.choice([4, 12, 60]), 2))
    steps = random.choice([12, 40])
    # Soar never records an access to a concept that was prohibited before its first, which is a fault that is not copied.
    prohibits = mode != "base-level" or "smem --set activate-on-query on" in settings
    rules = [semantic_step(random, step, mode == "base-level", prohibits) for step in range(1, steps + 1)]
    return Program(settings, SEMANTIC_REPORTS + rules, steps, steps, "smem")


def spreading(seed: int) -> Program:
    """Some concepts are retrieved and kept, and then one query finds what they lead to."""
    random = Random(seed)
    choices = {"activation-mode": ["base-level"], "spreading-depth-limit": ["1", "2", "3"], "spreading": ["on"]}
    settings = ["smem --enable", *(f"smem --set {key} {random.choice(values)}" for key, values in choices.items())]
    # Links of unlike weights leave no two concepts with the same activation.
    clauses = [
        f"(@{number} ^tag {number} ^side {'source' if number <= 4 else 'target'} "
        + " ".join(f"^near @{it} ({random.uniform(0.1, 0.9):.4f})" for it in random.sample(range(1, 15), 3))
        + ")"
        for number in range(1, 15)
    ]
    settings.append("smem --add {" + " ".join(clauses) + "}")
    cues = [f"^tag {it}" for it in random.sample(range(1, 5), random.randint(1, 3))] + ["^side target"]
    rules = [
        f"sp {{step*{step} (state <s> ^step {step} ^smem.command <c>) --> (<c> ^query <q>) (<q> {cue})}}"
        for step, cue in enumerate(cues, 1)
    ]
    return Program(settings, SEMANTIC_REPORTS + rules, len(cues), len(cues))


EPISODIC_REPORTS = [
    f"""sp {{numbers (state <s> ^operator.n <n> ^epmem.result.{{<a> << memory-id present-id match-score cue-size status
        normalized-match-score match-cardinality graph-match >>}} <v>) --> {write("<a>", "<v>")}}}""",
    f"""sp {{status (state <s> ^operator.n <n> ^epmem.result.{{<a> << success failure retrieved >>}} <v>) --> {write("<a>")}}}""",
    f"""sp {{mapping (state <s> ^operator.n <n> ^epmem.result.mapping.node.cue <v>) --> {write("|node|")}}}""",
    f"""sp {{plain (state <s> ^operator.n <n> ^epmem.result.retrieved.world.{{<a> << x y >>}} <v>) --> {write("<a>", "<v>")}}}""",
    f"""sp {{things (state <s> ^operator.n <n> ^epmem.result.retrieved.world.{{<a> << thing held >>}} <t>)
        (<t> ^tag <tag> ^{{<b> << colour size >>}} <v>) --> {write("<a>", "<tag>", "<b>", "<v>")}}}""",
]


def feature(random: Random) -> str:
    return random.choice([f"^colour {random.choice(['red', 'green', 'blue'])}", f"^size {random.randint(1, 3)}"])


def change(random: Random, rule: str, step: int) -> str:
    """Something that happens to the world in one step, if the world has what it needs."""
    thing = f"(<w> ^thing <t>) (<t> ^tag {random.randint(max(1, step - 8), step)})"
    plain = random.choice("xy")
    conditions, actions = random.choice(
        [
            ("", f"(<w> ^{plain} {random.randint(1, 4)})"),
            (f"(<w> ^{plain} <v>)", f"(<w> ^{plain} <v> -)"),
            ("", f"(<w> ^thing <t>) (<t> ^tag {step} {feature(random)} {feature(random)})"),
            ("", f"(<w> ^thing <t>) (<t> ^tag {step} {feature(random)})"),
            (thing, "(<w> ^thing <t> -)"),
            (thing, f"(<t> {feature(random)})"),
            (f"{thing} (<t> ^colour <v>)", "(<t> ^colour <v> -)"),
            (thing, "(<w> ^held <t>)"),
            ("(<w> ^held <t>)", "(<w> ^held <t> -)"),
            ("(<s> ^io.output-link <out>)", f"(<out> ^act {step})"),
        ]
    )
    return f"sp {{{rule} (state <s> ^operator.n {step} ^world <w>) {conditions} --> {actions}}}"


def cue(random: Random, root: str) -> str:
    parts = []
    for number in range(random.randint(1, 3)):
        thing = f"<{root}{number}>"
        features = " ".join(feature(random) for _ in range(random.randint(1, 2)))
        plain = f"(<{root}w> ^{random.choice('xy')} {random.randint(1, 5)})"
        things = [
            f"(<{root}w> {links}) ({thing} {features})"
            for links in [f"^thing {thing}", f"^thing {thing} ^held {thing}"]
        ]
        parts.append(random.choice([plain, plain, things[0], *things, f"(<{root}w> ^held {thing})"]))
    return f"(<{root}> ^world <{root}w>) " + " ".join(parts)


def episodic_command(random: Random, recorded: int) -> str:
    query = f"(<c> ^query <q>) {cue(random, 'q')}"
    first, second = (random.randint(1, recorded) for _ in range(2))
    return random.choice(
        [
            query,
            query,
            f"{query} (<c> ^neg-query <no>) {cue(random, 'no')}",
            f"{query} (<c> ^before {first})",
            f"{query} (<c> ^after {first})",
            f"{query} (<c> ^after {first} ^before {second})",
            f"{query} (<c> ^prohibit {first} {second} {recorded} ^before {recorded + 1})",
            f"(<c> ^retrieve {random.choice([first, first, 0, 999])})",
            f"(<c> ^{random.choice(['next', 'previous'])} <any>)",
        ]
    )


def episodic(seed: int) -> Program:
    random = Random(seed)
    choices = {
        "graph-match": ["on", "on", "off"],
        "phase": ["output", "selection"],
        "exclusions": ["size", "io", "step"],
    }
    settings = ["epmem --enable", *(f"epmem --set {key} {random.choice(values)}" for key, values in choices.items())]
    trigger = random.choice(["dc", "dc", "dc", "output"])
    changes = random.choice([10, 40])
    rules = [change(random, f"change*{step}*{it}", step) for step in range(1, changes + 1) for it in range(2)]
    # Soar finds an episode that has yet to come if `^before` is in the future, so the output trigger gets one early on.
    recorded = changes if trigger == "dc" else 1
    rules.append("sp {first*output (state <s> ^operator.n 1 ^io.output-link <out>) --> (<out> ^act first)}")
    questions = 12
    for step in range(changes + 1, changes + questions + 1):
        command = episodic_command(random, recorded)
        rules.append(f"sp {{ask*{step} (state <s> ^step {step} ^epmem.command <c>) --> {command}}}")
    settings.append(f"epmem --set trigger {trigger}")
    return Program(settings, EPISODIC_REPORTS + rules, changes + questions, questions, "epmem")


def forgetting(seed: int) -> Program:
    """Elements are made, and used now and then, directly or through an elaboration. It writes when each is forgotten."""
    random = Random(seed)
    choices = {
        "decay-rate": ["0.5", "0.7", "0.9"],
        "decay-thresh": ["0.3", "0.8", "1.2"],
        "petrov-approx": ["off", "on"],
        "forgetting": ["on", "naive", "bsearch"],
        "activation": ["on"],
    }
    settings = [f"wm activation --set {key} {random.choice(values)}" for key, values in choices.items()]
    steps, items = 120, 6
    rules = [f"sp {{begun (state <s> ^operator.n {{<n> <= 1}}) --> {write('|begun|')}}}"]
    rules += ["sp {echo (state <s> ^item <i>) --> (<s> ^echo <i>)}"]
    for item in range(items):
        made = random.randint(1, 20)
        rules.append(f"sp {{make*{item} (state <s> ^operator.n {made}) --> (<s> ^item {item})}}")
        for use in random.sample(range(made + 1, made + 30), random.randint(0, 14)):
            rules.append(
                f"sp {{use*{item}*{use} (state <s> ^operator.n {use} ^{random.choice(['item', 'echo'])} {item}) --> (write ||)}}"
            )
        rules.append(
            f"sp {{gone*{item} (state <s> ^operator.n {{<n> > {made}}} -^item {item}) --> {write('|lacks|', str(item))}}}"
        )
    return Program(settings, rules, steps, items)


def gradient(seed: int) -> Program:
    """A greedy choice between two operators in each step, whose values GQ(λ) learns."""
    random = Random(seed)
    choices = {
        "learning": ["on"],
        "learning-policy": ["on-policy-gq-lambda", "off-policy-gq-lambda"],
        "learning-rate": ["0.05", "0.3"],
        "step-size-parameter": ["0.1", "1"],
        "eligibility-trace-decay-rate": ["0", "0.5", "0.9"],
        "discount-rate": ["0.5", "0.9"],
    }
    settings = [f"rl --set {key} {random.choice(values)}" for key, values in choices.items()]
    settings += ["decide indifferent-selection --epsilon-greedy", "decide indifferent-selection --epsilon 0"]
    steps = 20
    rules = [
        "sp {other (state <s> ^step {<n> <= 20}) --> (<s> ^operator <o> +) (<o> ^n <n> ^other yes)}",
        "sp {features (state <s> ^step <n>) --> (<s> ^third (mod <n> 3) ^half (mod <n> 2))}",
        f"sp {{chosen (state <s> ^operator <o>) (<o> ^n <n> ^other yes) --> {write('|other|')}}}",
    ]
    for feature, count in [("third", 3), ("half", 2)]:
        for number, sign in product(range(count), ["", "-"]):
            conditions = f"(state <s> ^operator <o> + ^{feature} {number}) (<o> ^n {sign}^other)"
            rules.append(
                f"sp {{value*{len(rules)} {conditions} --> (<s> ^operator <o> = {random.uniform(-1, 1):.4f})}}"
            )
    for step in range(1, steps + 1):
        rules.append(
            f"sp {{pay*{step} (state <s> ^step {step} ^reward-link <r>) --> (<r> ^reward.value {random.randint(-2, 3)})}}"
        )
    return Program(settings, rules, steps, steps)


def apoptosis(seed: int) -> Program:
    """Each step needs one of a few chunks. It writes when one has to be learned again."""
    random = Random(seed)
    choices = {"apoptosis-decay": ["0.5", "0.8"], "apoptosis-thresh": ["0.6", "1.0", "1.5"], "apoptosis": ["chunks"]}
    settings = ["chunk always", *(f"rl --set {key} {random.choice(values)}" for key, values in choices.items())]
    steps = 60
    rules = [
        "sp {work (state <s> ^need <k> -^done <k>) --> (<s> ^operator <o> + >) (<o> ^name work)}",
        "sp {clear (state <s> ^operator.n <n> ^done <k>) --> (<s> ^done <k> -)}",
        f"sp {{learning (state <s> ^superstate <top>) (<top> ^step <n> ^need <k>) --> {write('|learns|', '<k>')}}}",
    ]
    for kind in range(4):
        conditions = f"(state <s> ^superstate <top>) (<top> ^operator.name work ^need {kind})"
        rules.append(f"sp {{solve*{kind} {conditions} --> (<top> ^done {kind})}}")
    for step in random.sample(range(1, steps), 25):
        rules.append(
            f"sp {{need*{step} (state <s> ^step {step}) --> (<s> ^need {random.choice([0, 0, 0, 1, 1, 2, 3])})}}"
        )
    return Program(settings, rules, steps, 25)


#: Each family's generator, and how many of its programs are run for each of the largest family's.
FAMILIES: dict[str, tuple[Callable[[int], Program], float]] = {
    "semantic": (semantic, 1),
    "episodic": (episodic, 1),
    "spreading": (spreading, 0.25),
    "forgetting": (forgetting, 0.25),
    "gradient": (gradient, 0.1),
    "apoptosis": (apoptosis, 0.1),
}

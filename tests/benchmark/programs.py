"""Soar's performance suite: how long each program runs, and the hints that speed Soar up on it."""

import re
from dataclasses import dataclass, field

from bench import BenchmarkError

ATTRIBUTE_HINT = re.compile(r"^(multi-attributes|production optimize-attribute) .*", re.MULTILINE)
# Two of the published files have these, which Soar 9.6.5 itself no longer loads.
RETIRED_SETTING = re.compile(r"^chunk [lr]hs-repair.*", re.MULTILINE)


@dataclass(frozen=True)
class Hints:
    """Found with Soar's `production memory-usage` and `production firing-counts`, and kept if Soar got faster."""

    # For each attribute, about how many values it has.
    attributes: dict[str, int] = field(default_factory=dict)
    # For each rule, the support that it has anyway. Without the flag, Soar rescans its matches for each new one.
    support: dict[str, str] = field(default_factory=dict)

    def added_to(self, text: str) -> str:
        for rule, flag in self.support.items():
            text, count = re.subn(rf'(sp\s*\{{{re.escape(rule)}\s+("[^"]*")?)', rf"\1 {flag} ", text)
            if count != 1:
                raise BenchmarkError(f"the rule `{rule}` is not in the program that should have it")
        return (
            "".join(f"production optimize-attribute {name} {count}\n" for name, count in self.attributes.items()) + text
        )


@dataclass(frozen=True)
class Program:
    name: str
    decisions: int
    chunking_decisions: int
    # The engines' generators differ, so each takes another path through a program that makes random choices.
    is_random: bool = False
    # How many seeds make one sample, where the cost depends much on the path.
    seeds: int = 1
    hints: Hints | None = None

    def variants(self, published: str) -> dict[str, str]:
        """Its text as published, and with other hints where that makes a difference."""
        published = RETIRED_SETTING.sub("", published)
        texts = {"published": published}
        if ATTRIBUTE_HINT.search(published):
            texts["stripped"] = ATTRIBUTE_HINT.sub("", published)
        if self.hints:
            texts["added"] = self.hints.added_to(published)
        return texts


COUNT_RULES = ["count-test*apply*count-test3", "count-test*apply*test-complete*clear-count"]
COPY_RULE = "selection-evaluate-operator*elaborate*add-attribute-to-duplicate"
PROGRAMS = [
    Program("wait", 300_000, 300_000),
    Program("arithmetic", 60_000, 6_000, is_random=True),
    Program("count-test-5000", 70_000, 30_000, hints=Hints(support=dict.fromkeys(COUNT_RULES, ":o-support"))),
    Program("fifteen", 1_000, 300, is_random=True, hints=Hints(attributes={"binding": 16})),
    Program("mac-planning", 150, 165, is_random=True, seeds=4, hints=Hints(support={COPY_RULE: ":i-support"})),
    Program("water-jug-lookahead", 3_000, 102, is_random=True, seeds=2),
    Program("FactorizationStressTest", 80_000, 50_000),
]

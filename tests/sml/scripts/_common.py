"""What the scripts share. Their kernels listen on no port."""

import re
from typing import Any

import soar_sml as sml

COUNTER = """
sp {propose*start (state <s> ^superstate nil -^n) --> (<s> ^operator <o> + >) (<o> ^name start)}
sp {apply*start (state <s> ^operator.name start) --> (<s> ^n 0)}
sp {propose*count (state <s> ^n <n>) --> (<s> ^operator <o> +) (<o> ^name count)}
sp {apply*count (state <s> ^operator.name count ^n <n>) --> (<s> ^n <n> - (+ <n> 1)) (write |n=| <n>)}
sp {report (state <s> ^n { <n> << 3 7 9 >> } ^io.output-link <out>) --> (<out> ^report.n <n>)}
"""


def new_agent(kernel: Any, name: str, rules: str) -> Any:
    """Soar prints an `@` whenever a rule stores a concept."""
    agent = kernel.CreateAgent(name)
    agent.RegisterForPrintEvent(
        sml.smlEVENT_PRINT, lambda event, data, agent, text: print(name, repr(text.lstrip("@"))), None
    )
    command(agent, rules)
    return agent


def command(agent: Any, line: str) -> None:
    """The text of a failure is each engine's own."""
    text = agent.ExecuteCommandLine(line)
    if text.startswith("("):
        # Where Soar breaks an object's first line depends on what it last printed anywhere.
        text = re.sub(r"\n +\^", " ^", text)
    print(">", line.strip()[:60], repr(text) if agent.GetLastCommandLineResult() else "failed")


def event_name(event: int) -> str:
    names = (name for name, value in vars(sml).items() if name.startswith("smlEVENT_") and value == event)
    return str(next(name for name in names if "LAST" not in name and "FIRST" not in name)).removeprefix("smlEVENT_")


def show_tree(identifier: Any, depth: int = 1) -> None:
    for index in range(identifier.GetNumberChildren()):
        child = identifier.GetChild(index)
        print("  " * depth, child.GetAttribute(), child.GetValueAsString(), child.GetValueType(), child.IsJustAdded())
        if child.IsIdentifier() and depth < 4:
            show_tree(child.ConvertToIdentifier(), depth + 1)

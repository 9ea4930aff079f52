"""Gives the real Soar a file's commands and prints what they leave behind.

Each line of standard input is the commands, as a JSON string. Each line of standard output is `"refused"`, `"crashed"`
(which a hang is too), or an object with `settings`, as commands that would make them, and `rules`, the sorted names
with `!` after each that has a break.
"""

import json
import os
import re
import signal
import sys
import tempfile
from collections.abc import Callable

import soar_sml as sml

SECONDS = 10
SOAR = "max-elaborations max-goal-depth max-nil-output-cycles wait-snc"
CHUNK = "learn add-osk bottom-only allow-local-negations automatically-create-singletons max-chunks max-dupes"
RL = """learning learning-policy discount-rate learning-rate decay-mode meta-learning-rate eligibility-trace-decay-rate
    eligibility-trace-tolerance temporal-extension temporal-discount hrl-discount chunk-stop"""


def settings(ask: Callable[[str], str], last_line: str) -> list[str]:
    select = "decide indifferent-selection"
    queries = [f"soar {name}" for name in SOAR.split()] + [f"chunk {name}" for name in CHUNK.split()]
    queries += [f"{select} --auto-reduce"]
    for name in ("epsilon", "temperature"):
        queries += [f"{select} --{name}", f"{select} --reduction-policy {name}"]
        queries += [f"{select} --reduction-rate {name} {policy}" for policy in ("linear", "exponential")]
    found = [f"{query} {ask(query).split()[-1]}" for query in queries]
    found += [f"rl --set {name} {ask(f'rl --get {name}')}" for name in RL.split()]
    found.append(f"{select} --{ask(select)}")
    mode = "decide numeric-indifferent-mode"
    found.append(f"{mode} --{'avg' if 'average' in ask(mode) else 'sum'}")
    singletons = re.findall(r"\(<(\w+)> \^(\S+) +<(\w+)>\)", ask("chunk singleton").partition("user-defined")[2])
    # Soar lists the singletons that it has made automatically too.
    found += [f"chunk singleton {' '.join(it)}" for it in singletons if " ".join(it) in last_line]
    counts = re.findall(r"^(\d+)\t(\S+)", ask("production optimize-attribute"), re.MULTILINE)
    return found + [f"production optimize-attribute {attribute} {count}" for count, attribute in counts]


def outcome(commands: str) -> object:
    kernel = sml.Kernel.CreateKernelInCurrentThread(True, 0)  # With port 0 it listens on nothing.
    agent = kernel.CreateAgent("loader")

    def ask(command: str) -> str:
        return str(agent.ExecuteCommandLine(command)).strip()

    ask(commands)
    if not agent.GetLastCommandLineResult():
        return "refused"
    breaks = ask("production break --print").split()
    names = sorted(line.split()[0] for line in ask("print --all --name").splitlines() if line.strip())
    made = settings(ask, commands.splitlines()[-1])
    return {"settings": "\n".join(made), "rules": " ".join(name + "!" * (name in breaks) for name in names)}


def main() -> None:
    # Some commands write files.
    with tempfile.TemporaryDirectory() as folder:
        for line in sys.stdin:
            # Soar has global state, so each request gets a process of its own.
            child = os.fork()
            if child == 0:
                answers = os.fdopen(os.dup(1), "w")
                os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
                os.chdir(folder)
                signal.alarm(SECONDS)
                print(json.dumps(outcome(json.loads(line))), file=answers, flush=True)
                os._exit(0)
            if os.waitpid(child, 0)[1] != 0:
                print(json.dumps("crashed"), flush=True)


if __name__ == "__main__":
    main()

"""Runs programs on the real Soar and prints its working memory after each decision.

Each line of standard input is `{"program": TEXT, "decisions": N}`. Each line of standard output is a list with one
string of elements for each decision, or `null` if Soar refused the program, crashed or hung.
"""

import json
import os
import re
import signal
import sys

import soar_sml as sml

SECONDS = 10


def memories(program: str, decisions: int) -> list[str] | None:
    kernel = sml.Kernel.CreateKernelInCurrentThread(True, 0)  # With port 0 it listens on nothing.
    agent = kernel.CreateAgent("oracle")
    for command in ("trace 0", program, "soar stop-phase apply"):
        agent.ExecuteCommandLine(command)
        if not agent.GetLastCommandLineResult():
            return None
    found: list[str] = []
    for decision in range(1, decisions + 1):
        agent.ExecuteCommandLine("run 1")
        if agent.GetDecisionCycleCounter() != decision:
            break
        # The bottom state leads to all the others.
        bottom = re.findall(r"==>S: (\w+)", agent.ExecuteCommandLine("print --stack"))[-1]
        found.append(agent.ExecuteCommandLine(f"print --internal --depth 100 {bottom}"))
    return found


def main() -> None:
    for line in sys.stdin:
        request = json.loads(line)
        # Soar has global state and can crash, so each program gets a process of its own.
        child = os.fork()
        if child == 0:
            answers = os.fdopen(os.dup(1), "w")
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            signal.alarm(SECONDS)
            answer = json.dumps(memories(request["program"], request["decisions"]))
            signal.alarm(0)
            print(answer, file=answers, flush=True)
            os._exit(0)
        if os.waitpid(child, 0)[1] != 0:
            print("null", flush=True)


if __name__ == "__main__":
    main()

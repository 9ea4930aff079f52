"""Runs programs on the real Soar and prints its working memory after each decision.

Each line of standard input is `{"program": TEXT, "decisions": N, "audit": BOOL}`. Each line of standard output is a list
with one string of elements for each decision, or a word for why there is none: "refused", "crashed", "hung", or with
`audit`, "contradicts" if after any decision a state's elements contradict Soar's own preferences for them.
"""

import json
import os
import re
import signal
import sys

import soar_sml as sml

# Of processor time, so that a busy machine is not taken for a hang.
SECONDS = 10


def listed(listing: str, kind: str) -> set[str]:
    """The values in one section of what the `preferences` command prints."""
    section = listing.partition(f"\n{kind}:\n")[2].partition("\n\n")[0]
    return set(re.findall(r"^  (?:\(\w+ \^\S+ )?(\w+)", section, re.MULTILINE))


def is_consistent(agent: sml.Agent) -> bool:
    for state in re.findall(r"==>S: (\w+)", agent.ExecuteCommandLine("print --stack")):
        elements = agent.ExecuteCommandLine(f"print --internal {state}")
        for attribute in ("a", "b", "c", "d", "part", "operator"):
            mark = r" \+" if attribute == "operator" else ""
            present = set(re.findall(rf"\^{attribute} (\w+){mark}\)", elements))
            listing = agent.ExecuteCommandLine(f"preferences {state} {attribute}")
            wanted = listed(listing, "acceptables") | listed(listing, "requires")
            if present != (wanted if attribute == "operator" else wanted - listed(listing, "rejects")):
                return False
    return True


def memories(program: str, decisions: int, audit: bool) -> list[str] | str:
    kernel = sml.Kernel.CreateKernelInCurrentThread(True, 0)  # With port 0 it listens on nothing.
    agent = kernel.CreateAgent("oracle")
    for command in ("trace 0", program, "soar stop-phase apply"):
        agent.ExecuteCommandLine(command)
        if not agent.GetLastCommandLineResult():
            return "refused"
    found: list[str] = []
    for decision in range(1, decisions + 1):
        agent.ExecuteCommandLine("run 1")
        if agent.GetDecisionCycleCounter() != decision:
            break
        if audit and not is_consistent(agent):
            return "contradicts"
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
            signal.setitimer(signal.ITIMER_PROF, SECONDS)
            answer = json.dumps(memories(request["program"], request["decisions"], request["audit"]))
            signal.setitimer(signal.ITIMER_PROF, 0)
            print(answer, file=answers, flush=True)
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status > 0:
            sys.exit("this script has failed, which says nothing of Soar")
        if status < 0:
            print(json.dumps("hung" if status == -signal.SIGPROF else "crashed"), flush=True)


if __name__ == "__main__":
    main()

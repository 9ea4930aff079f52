"""Usage: sml_world.py STYLE CYCLES. A small agent follows a number, in each of the usual styles of an SML program."""

import sys

import soar_sml as sml

RULES = """
watch 0
sp {propose (state <s> ^io.input-link.place <p> -^seen <p>) --> (<s> ^operator <o> + >) (<o> ^place <p>)}
sp {apply (state <s> ^operator.place <p> ^io.output-link <out>) --> (<s> ^seen <p>) (<out> ^move.by (+ 1 (mod <p> 3)))}
sp {forget (state <s> ^operator.place <p> ^seen {<old> <> <p>}) --> (<s> ^seen <old> -)}
sp {clear (state <s> ^operator.place ^io.output-link <out>) (<out> ^move <m>) (<m> ^status) --> (<out> ^move <m> -)}
sp {idle (state <s> ^superstate nil -^tock) --> (<s> ^operator <o> +) (<o> ^name tock)}
sp {idle*back (state <s> ^tock) --> (<s> ^operator <o> +) (<o> ^name tick)}
sp {tock (state <s> ^operator.name tock) --> (<s> ^tock yes)}
sp {tick (state <s> ^operator.name tick) --> (<s> ^tock yes -)}
"""


def main(style: str, cycles: int) -> None:
    kernel = sml.Kernel.CreateKernelInNewThread(0)
    agent = kernel.CreateAgent("follower")
    agent.ExecuteCommandLine(RULES)
    agent.SetOutputLinkChangeTracking(True)
    place = agent.GetInputLink().CreateIntWME("place", 0)

    def update(*event: object) -> None:
        for index in range(agent.GetNumberCommands()):
            command = agent.GetCommand(index)
            place.Update(place.GetValue() + int(command.GetParameterValue("by")))
            command.AddStatusComplete()

    if style == "updates":
        kernel.RegisterForUpdateEvent(sml.smlEVENT_AFTER_ALL_OUTPUT_PHASES, update, None)
    for _ in range(cycles if style == "steps" else 0):
        agent.RunSelf(1)
        update()
    agent.RunSelf(0 if style == "steps" else cycles)
    print(place.GetValue(), agent.GetDecisionCycleCounter())
    kernel.Shutdown()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))

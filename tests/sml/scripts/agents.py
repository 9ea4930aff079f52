"""Several agents in one world, whose handlers change the input, give commands and stop the run."""

import random
from typing import Any

import soar_sml as sml
from _common import command, event_name, new_agent

RULES = """
soar wait-snc on
sp {propose (state <s> ^io.input-link <in>) (<in> ^turn <turn> ^thing <thing>) (<thing> ^size <size> ^part.colour red)
  -{(<in> ^thing <other>) (<other> ^size > <size> ^part.colour red)} -(<s> ^done <turn>)
  --> (<s> ^operator <o> + =) (<o> ^name take ^size <size> ^turn <turn>)}
sp {apply (state <s> ^operator <o> ^io.output-link <out>) (<o> ^size <size> ^turn <turn>)
  --> (<out> ^take.size <size>) (<s> ^done <turn>)}
sp {clear (state <s> ^operator <o> ^io.output-link <out>) (<out> ^take <take>) (<take> ^status) --> (<out> ^take <take> -)}
"""


class World:
    """Things that come, change and go at random. Some share a part."""

    def __init__(self, agent: Any, seed: int) -> None:
        self.agent, self.random = agent, random.Random(seed)
        self.turn = agent.GetInputLink().CreateIntWME("turn", 0)
        self.things: list[tuple[Any, Any, Any]] = []

    def update(self) -> None:
        for index in range(self.agent.GetNumberCommands()):
            taken = self.agent.GetCommand(index)
            print(self.agent.GetAgentName(), "takes", taken.GetParameterValue("size"))
            taken.AddStatusComplete()
        if self.random.random() < 0.7:
            self.turn.Update(self.turn.GetValue() + 1)
        for _ in range(self.random.randrange(4)):
            self.change()

    def change(self) -> None:
        chance = self.random.random()
        if chance < 0.4 or not self.things:
            thing = self.agent.GetInputLink().CreateIdWME("thing")
            if chance < 0.1 and self.things:
                part = thing.CreateSharedIdWME("part", self.random.choice(self.things)[2])
            else:
                part = thing.CreateIdWME("part")
                part.CreateStringWME("colour", self.random.choice(["red", "blue"]))
            self.things.append((thing, thing.CreateIntWME("size", self.random.randrange(10**6)), part))
        elif chance < 0.65:
            self.random.choice(self.things)[1].Update(self.random.randrange(10**6))
        else:
            self.things.pop(self.random.randrange(len(self.things)))[0].DestroyWME()


def on_agent(event: int, data: None, agent: Any) -> None:
    print(event_name(event), agent.GetAgentName())


def on_update(event: int, worlds: list[World], kernel: Any, flags: int) -> None:
    for world in worlds:
        world.update()
    decisions = worlds[0].agent.GetDecisionCycleCounter()
    if decisions % 50 == 0:
        command(
            worlds[0].agent, f"sp {{note (state <s> ^io.input-link.turn <t>) --> (write |turn | <t> | {decisions}|)}}"
        )
        command(worlds[0].agent, "run 1")
    if decisions % 130 == 0:
        kernel.StopAllAgents()


for names in (["solo"], ["red", "blue", "green"]):
    kernel = sml.Kernel.CreateKernelInNewThread(0)
    for event in range(sml.smlEVENT_AFTER_AGENT_CREATED, sml.smlEVENT_AFTER_AGENT_REINITIALIZED + 1):
        kernel.RegisterForAgentEvent(event, on_agent, None)
    worlds = [World(new_agent(kernel, name, RULES), seed) for seed, name in enumerate(names)]
    print(kernel.GetNumberAgents(), kernel.GetAgentByIndex(0).GetAgentName(), kernel.GetAgent("nobody"))
    kernel.RegisterForUpdateEvent(sml.smlEVENT_AFTER_ALL_OUTPUT_PHASES, on_update, worlds)
    kernel.RunAllAgentsForever()
    print(repr(worlds[0].agent.RunSelf(5)), [world.agent.GetDecisionCycleCounter() for world in worlds])
    worlds[-1].agent.InitSoar()
    kernel.RunAllAgents(40, sml.sml_DECIDE, sml.sml_DECIDE)
    print(repr(kernel.RunAllTilOutput()), [world.agent.GetDecisionCycleCounter() for world in worlds])
    kernel.DestroyAgent(worlds.pop().agent)
    print(repr(kernel.RunAllAgents(3)))
    kernel.Shutdown()

"""Input by handle, output that is walked and answered, and functions that rules call."""

from typing import Any

import soar_sml as sml
from _common import command, new_agent, show_tree

RULES = """
soar wait-snc on
sp {propose (state <s> ^io <io>) (<io> ^input-link.order <order> -^output-link.deliver) (<order> ^dish <dish>)
  --> (<s> ^operator <o> + =) (<o> ^name deliver ^dish <dish>)}
sp {apply (state <s> ^operator <o> ^io.output-link <out>) (<o> ^name deliver ^dish <dish>)
  --> (<out> ^deliver <d> ^bell 2) (<d> ^dish <dish> ^price 2.5 ^tray <t> ^side rice |green beans| ^again <t>)
      (<t> ^size (exec measure <dish> | | 3)) (write |sent| (crlf))}
sp {propose*clear (state <s> ^io.output-link.deliver.status <any>) --> (<s> ^operator <o> + >) (<o> ^name clear)}
sp {apply*clear (state <s> ^operator.name clear ^io.output-link <out>) (<out> ^deliver <d>) --> (<out> ^deliver <d> -)}
sp {same (state <s> ^io.input-link <in>) (<in> ^table <t> ^order.for <t>) (<t> ^seats <n>) --> (write |seats | <n>)}
sp {look (state <s> ^io.input-link.look <it>) --> (write (cmd print -d 2 <it>) (exec inspect <it>) (exec nobody 1))}
"""

kernel = sml.Kernel.CreateKernelInNewThread(0)
agent = new_agent(kernel, "waiter", RULES)
link = agent.GetInputLink()
print(agent.GetOutputLink(), link.GetAttribute(), link.GetValueAsString(), kernel.CreateAgent("waiter"))


def measure(event: int, data: str, agent: Any, name: str, argument: str) -> str:
    print("called", data, agent.GetAgentName(), name, repr(argument), agent.GetDecisionCycleCounter())
    return str(len(argument))


def on_delivery(data: None, agent: Any, attribute: str, element: Any) -> None:
    delivery = element.ConvertToIdentifier()
    print("output", attribute, delivery.GetCommandName(), delivery.GetParameterValue("dish"), agent.GetNumberCommands())
    print(delivery.FindByAttribute("PRICE", 0).ConvertToFloatElement().GetValue(), delivery.FindByAttribute("side", 2))
    show_tree(agent.GetOutputLink())
    command(agent, f"print -d 2 {delivery.GetValueAsString()}")
    delivery.AddStatusComplete()


def on_output(data: None, agent: Any) -> None:
    count = agent.GetNumberOutputLinkChanges()
    print(
        "changes",
        sorted((agent.IsOutputLinkChangeAdd(n), agent.GetOutputLinkChange(n).GetAttribute()) for n in range(count)),
    )


kernel.AddRhsFunction("measure", measure, "data")
kernel.AddRhsFunction("inspect", lambda event, data, agent, name, it: agent.ExecuteCommandLine(f"print {it}"), None)
agent.AddOutputHandler("deliver", on_delivery, None)
agent.RegisterForOutputNotification(on_output, None)

table = link.CreateIdWME("table")
seats = table.CreateIntWME("seats", 4)
table.CreateSharedIdWME("self", table)
order = link.CreateIdWME("order")
dish = order.CreateStringWME("dish", "soup of the day")
order.CreateFloatWME("budget", 1 / 3)
shared = order.CreateSharedIdWME("for", table)
print(shared.GetValueAsString() == table.GetValueAsString(), shared.GetNumberChildren(), seats.ConvertToFloatElement())
command(agent, "print -d 3 I2")
command(agent, "run 4")
command(agent, "print -d 3 I2")

# An update to the same value replaces the element, unless blinking is off.
for blinks in (True, False):
    agent.SetBlinkIfNoChange(blinks)
    seats.Update(4)
    agent.Update(dish, "stew")
    command(agent, "run 2")

# Otherwise Soar calls the handlers of the last commands again, when those have gone.
agent.ClearOutputLinkChanges()
print(repr(agent.InitSoar()), agent.GetOutputLink().GetNumberChildren())
command(agent, "run 3")
command(agent, "print -d 3 I2")

# The table stays while the order leads to it.
table.DestroyWME()
shared.CreateStringWME("cloth", "red")
link.CreateSharedIdWME("look", shared)
command(agent, "run 1")
command(agent, "print --tree -d 3 I2")

kernel.SetAutoCommit(False)
seats.Update(6)
print(agent.IsCommitRequired(), kernel.IsCommitRequired())
command(agent, "run 1")
command(agent, "print -d 3 I2")
agent.Commit()
command(agent, "run 1")
command(agent, "print -d 3 I2")
kernel.SetAutoCommit(True)

order.DestroyWME()
command(agent, "run 3")
command(agent, "print -d 3 I1")
kernel.Shutdown()

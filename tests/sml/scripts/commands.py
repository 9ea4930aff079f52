"""Commands on an agent that has already run, learned and stored."""

from pathlib import Path

import soar_sml as sml
from _common import COUNTER, command, new_agent

Path("inner.soar").write_text("sp {inner (state <s> ^n 2) --> (<s> ^two yes)}\n")
Path("outer file.soar").write_text("""
sp {outer "Sees one." :o-support (state <s> ^n {<n> > 0 < 2}) -{(<s> ^a <a>) (<a> ^b << x y >>)} --> (<s> ^one.half 0.5)}
source inner.soar
echo both are loaded
""")
SESSIONS = {
    "rules": COUNTER
    + """
run 2
source {outer file.soar} -v
source {outer file.soar}
source missing.soar
run 2
print <s>
print outer
print apply*count
print --all
print --stack
print <o> -d 2
print <ss>
print Z9
print nothing
print (* ^n *)
firing-counts apply*count
excise inner
excise inner
sp {late (state <s> ^n <n>) --> (write |late | <n>)}
sp {later (state <s> ^n <m>) --> (write |late | <m>)}
run 1
sp {late (state <s> ^n <n>) --> (write |late | <n>)}
run 1
alias go run
go 1
watch 0
run 2; watch 1; run 1
output agent-writes off
run 1
output agent-writes on
stats -d
wm add I2 ^weather wet
step
print I2
no-such-command
excise --all
run 1
""",
    "memories": """
smem --enable; epmem --enable; epmem --set trigger dc; soar wait-snc on
smem --add {(<a> ^name rose ^colour red ^kind <k>) (<k> ^name flower ^petals 5.5)}
sp {ask (state <s> ^smem.command <c> ^io.input-link.name <name>) --> (<c> ^query.name <name>)}
sp {tell (state <s> ^smem.result.retrieved.colour <colour>) --> (write <colour>)}
sp {keep (state <s> ^smem.command <c> ^io.input-link.keep <it>) --> (<c> ^store <new>) (<new> ^name <it> ^colour green)}
wm add I2 ^keep fern
run 2
smem --add {(<a> ^name iris ^colour blue)}
wm add I2 ^name iris
run 2
print @
print @1 -d 2
print @9
smem -q {(<x> ^colour <any> -^name iris)}
smem -q {(<x> ^name oak)}
print @
smem --stats nodes
smem --get learning
epmem --stats time
epmem --disable
run 2
epmem --enable
run 1
epmem --stats time
init-soar
epmem --stats time
wm add I2 ^name fern
run 2
smem --clear
print @
""",
    "values": """
rl --set learning on; indifferent-selection -g; indifferent-selection --epsilon 0; watch 0
sp {propose (state <s> ^superstate nil -^went) --> (<s> ^operator <a> + <b> +) (<a> ^name left) (<b> ^name right)}
sp {value*left (state <s> ^operator <o> +) (<o> ^name left) --> (<s> ^operator <o> = 0.5)}
sp {value*right (state <s> ^operator <o> +) (<o> ^name right) --> (<s> ^operator <o> = 0.25)}
sp {go (state <s> ^operator.name <way>) --> (<s> ^went <way>) (write <way>)}
sp {pay (state <s> ^went left ^reward-link <r>) --> (<r> ^reward.value -1)}
sp {end (state <s> ^went <way> ^reward-link <r>) -(<s> ^operator <o>) --> (<s> ^operator <o> +) (<o> ^name end)}
sp {halt (state <s> ^operator.name end) --> (halt)}
run 3
print --rl
init-soar
rl --set learning-rate 0.5
sp {idle (state <s> ^never mind) --> (<s> ^a b)}
run 3
print --rl
rl --set learning off
init-soar
run 3
print --rl
sp {value*left (state <s> ^operator <o> +) (<o> ^name left) --> (<s> ^operator <o> = 0.5)}
print --rl
rl --get learning
indifferent-selection
chunk max-chunks
wm activation --get activation
""",
    "chunks": """
chunk always
sp {propose (state <s> ^superstate nil ^io.input-link.n <n> -^double) --> (<s> ^operator <o> +) (<o> ^name double ^n <n>)}
sp {work (state <s> ^superstate <up>) (<up> ^operator.n <n>) --> (<up> ^double (* 2 <n>))}
wm add I2 ^n 4
run 3
init-soar
excise work
wm add I2 ^n 5
run 2
print <ts>
init-soar
excise --chunks
wm add I2 ^n 5
run 2
""",
}

for name, session in SESSIONS.items():
    kernel = sml.Kernel.CreateKernelInNewThread(0)
    agent = new_agent(kernel, name, "")
    for line in session.strip().splitlines():
        if line.startswith("wm add"):
            # It answers with a timetag.
            agent.ExecuteCommandLine(line)
        else:
            command(agent, line)
    kernel.Shutdown()

"""What `tercel.sml` does where Soar would crash or exit. `tests/sml` compares the rest with Soar itself."""

import gc
import re
import subprocess
import sys
import threading
import weakref
from pathlib import Path

import pytest
import tercel
from tercel import sml

RULES = """
soar wait-snc on
sp {propose (state <s> ^io <io>) (<io> ^input-link.n <n> -^output-link.echo.n <n>)
    --> (<s> ^operator <o>) (<o> ^name echo ^n <n>)}
sp {apply (state <s> ^operator.n <n> ^io.output-link <out>) --> (<out> ^echo.n <n>) (write (exec twice <n>))}
sp {clear (state <s> ^operator.n ^io.output-link <out>) (<out> ^echo <old>) (<old> ^status) --> (<out> ^echo <old> -)}
"""


@pytest.fixture
def kernel():
    kernel = sml.Kernel.CreateKernelInNewThread()
    yield kernel
    kernel.Shutdown()


@pytest.fixture
def agent(kernel):
    agent = kernel.CreateAgent("echo")
    agent.ExecuteCommandLine(RULES)
    assert agent.GetLastCommandLineResult()
    return agent


def test_a_destroyed_element_and_what_only_it_led_to_give_errors(agent):
    box = agent.GetInputLink().CreateIdWME("box")
    size, lid = box.CreateIntWME("size", 1), box.CreateIdWME("lid")
    kept = agent.GetInputLink().CreateSharedIdWME("lid", lid)
    colour = lid.CreateStringWME("colour", "red")
    agent.RunSelf(1)
    box.DestroyWME()
    for use in (
        box.DestroyWME,
        box.GetAttribute,
        lambda: box.CreateIntWME("a", 1),
        lambda: size.Update(2),
        lid.GetTimeTag,
    ):
        with pytest.raises(sml.SmlError, match="no longer in working memory"):
            use()
    with pytest.raises(sml.SmlError, match="no longer"):
        kept.CreateSharedIdWME("box", box)
    colour.Update("blue")
    agent.RunSelf(1)
    assert agent.ExecuteCommandLine("print -d 2 I2") == "(I2 ^lid L2)\n  (L2 ^colour blue)\n"


def test_a_command_that_has_left_the_output_link_gives_errors(agent):
    n = agent.GetInputLink().CreateIntWME("n", 1)
    agent.RunSelfTilOutput()
    first = agent.GetCommand(0)
    first.AddStatusComplete()
    n.Update(2)
    agent.RunSelf(4)
    with pytest.raises(sml.SmlError, match=r"\^echo cannot be used"):
        first.AddStatusError()
    assert agent.GetOutputLink().GetChild(0).GetParameterValue("n") == "2"


def test_a_bad_value_is_refused_when_it_is_given(agent):
    link = agent.GetInputLink()
    for create, value, error in (
        (link.CreateIntWME, 1 << 63, OverflowError),
        (link.CreateIntWME, 1.5, TypeError),
        (link.CreateFloatWME, "1", TypeError),
        (link.CreateStringWME, 3, TypeError),
        (link.CreateStringWME, "\ud800", UnicodeEncodeError),
        (link.CreateSharedIdWME, None, sml.SmlError),
    ):
        with pytest.raises(error):
            create("n", value)
    agent.RunSelf(1)
    assert link.GetNumberChildren() == 0 and agent.ExecuteCommandLine("print I2") == ""


@pytest.mark.parametrize("kind", ["run", "update", "print", "output", "function"])
def test_a_callback_that_raises_ends_the_run_and_the_agent_goes_on(kernel, agent, kind):
    calls = []

    def fail_once(*arguments):
        calls.append(arguments)
        if len(calls) == 1:
            raise KeyError("mine")

    {
        "run": lambda: agent.RegisterForRunEvent(sml.smlEVENT_BEFORE_APPLY_PHASE, fail_once, None),
        "update": lambda: kernel.RegisterForUpdateEvent(sml.smlEVENT_AFTER_ALL_OUTPUT_PHASES, fail_once, None),
        "print": lambda: agent.RegisterForPrintEvent(sml.smlEVENT_PRINT, fail_once, None),
        "output": lambda: agent.AddOutputHandler("echo", fail_once, None),
        "function": lambda: kernel.AddRhsFunction("twice", fail_once, None),
    }[kind]()
    n = agent.GetInputLink().CreateIntWME("n", 1)
    with pytest.raises(KeyError, match="mine"):
        agent.RunSelfForever()
    assert not kernel.IsSoarRunning()
    n.Update(2)
    agent.RunSelf(5)
    assert len(calls) > 1 and "^n 2" in agent.ExecuteCommandLine("print -d 2 I3")


def test_a_kernel_that_has_been_shut_down_gives_errors(kernel, agent):
    link = agent.GetInputLink()
    kernel.Shutdown()
    uses = (
        agent.RunSelfForever,
        agent.GetOutputLink,
        agent.InitSoar,
        link.GetNumberChildren,
        kernel.RunAllAgentsForever,
    )
    for use in (*uses, lambda: kernel.CreateAgent("late"), lambda: kernel.DestroyAgent(agent)):
        with pytest.raises(sml.SmlError, match="shut down|destroyed"):
            use()


@pytest.mark.parametrize("event", range(sml.smlEVENT_BEFORE_ELABORATION_CYCLE, sml.smlEVENT_AFTER_RUNNING + 1))
@pytest.mark.parametrize("action", ["destroy", "shut down", "init", "run"])
def test_a_handler_of_any_event_may_call_back_in(kernel, agent, event, action):
    answers = []

    def act(*arguments):
        if not answers:
            answers.append(None)
            calls = {
                "destroy": lambda: kernel.DestroyAgent(agent),
                "shut down": kernel.Shutdown,
                "init": agent.InitSoar,
            }
            answers[0] = calls.get(action, agent.RunSelfForever)()

    agent.RegisterForRunEvent(event, act, None)
    agent.RegisterForPrintEvent(sml.smlEVENT_PRINT, lambda *arguments: None, None)
    kernel.RegisterForUpdateEvent(sml.smlEVENT_AFTER_ALL_OUTPUT_PHASES, lambda *arguments: None, None)
    agent.GetInputLink().CreateIntWME("n", 1)
    agent.RunSelf(4)
    if action in ("init", "run"):
        agent.RunSelf(3)
        assert agent.GetOutputLink().GetChild(0).GetParameterValue("n") == "1"
    assert action != "run" or answers in ([], ["Soar is already running\n"])


def test_a_function_can_print_and_change_input_but_not_rules(kernel, agent):
    def twice(event, data, agent, name, argument):
        assert agent.ExecuteCommandLine("print <o>") == f"(O1 ^n {argument} ^name echo)\n"
        with pytest.raises(sml.SmlError, match="while a rule fires"):
            agent.ExecuteCommandLine("excise --all")
        agent.GetInputLink().CreateIntWME("twice", 2 * int(argument))
        agent.StopSelf()

    kernel.AddRhsFunction("twice", twice, None)
    agent.GetInputLink().CreateIntWME("n", 4)
    agent.RunSelfForever()
    assert agent.ExecuteCommandLine("print I2") == "(I2 ^n 4 ^twice 8)\n"


def test_another_thread_can_give_commands_and_stop_a_run(kernel, agent):
    has_started = threading.Event()
    kernel.RegisterForSystemEvent(sml.smlEVENT_SYSTEM_START, lambda *arguments: has_started.set(), None)
    runner = threading.Thread(target=agent.RunSelfForever, daemon=True)
    runner.start()
    has_started.wait()
    agent.GetInputLink().CreateIntWME("n", 7)
    while "^n 7" not in agent.ExecuteCommandLine("print -d 2 I3"):
        assert runner.is_alive()
    agent.StopSelf()
    runner.join()
    assert agent.GetCurrentPhase() == sml.sml_APPLY_PHASE


def test_what_is_lacking_is_named(kernel, agent):
    for use, name in (
        (sml.Kernel.CreateRemoteConnection, "Kernel.CreateRemoteConnection"),
        (lambda: agent.SendSVSInput("add box"), "Agent.SendSVSInput"),
        (lambda: agent.RegisterForProductionEvent(sml.smlEVENT_BEFORE_PRODUCTION_RETRACTED, print, None), "RETRACTED"),
    ):
        with pytest.raises(sml.UnsupportedCall, match=name):
            use()
    with pytest.raises(AttributeError, match="ClientAnalyzedXML"):
        sml.ClientAnalyzedXML()
    assert "`visualize` is not supported" in agent.ExecuteCommandLine("visualize wm")
    assert not agent.GetLastCommandLineResult()


def test_a_file_stops_at_its_first_error_and_only_the_host_writes_files(agent):
    rule = "sp {NAME (state <s> ^superstate nil) --> (<s> ^has NAME)}\n"
    Path("rules.soar").write_text(
        f"{rule.replace('NAME', 'one')}ctf leak.txt print s1\nsp {{bad}}\n{rule.replace('NAME', 'two')}"
    )
    assert not agent.LoadProductions("rules.soar") and "rules.soar:3:" in agent.GetLastErrorDescription()
    assert agent.IsProductionLoaded("one") and not agent.IsProductionLoaded("two") and not Path("leak.txt").exists()
    agent.ExecuteCommandLine(
        "smem --add {(<a> ^name rose)}; ctf one.soar print one; ctf -a one.soar print @; smem -b a.db"
    )
    assert Path("one.soar").read_text().startswith("sp {one\n") and "(@1 ^name rose" in Path("one.soar").read_text()
    agent.ExecuteCommandLine("save agent all.soar")
    assert tercel.load("all.soar", functions={"twice": str}) and Path("a.db").read_bytes().startswith(b"SQLite")


def test_the_trace_goes_to_a_file_with_the_firings_that_are_watched(agent):
    agent.GetInputLink().CreateIntWME("n", 1)
    agent.ExecuteCommandLine("output log trace.txt; pwatch propose; run 1; clog --add the end; clog --close; run 1")
    assert re.fullmatch(
        r"(?s).*> run 1\n\nFiring propose\n\n +1: +O: O1 \(echo\)the end\n.*", Path("trace.txt").read_text()
    )
    assert "2:" not in Path("trace.txt").read_text()
    assert "is not supported" in agent.ExecuteCommandLine("rl --stats total-reward")


def test_an_agent_that_is_dropped_is_freed():
    agent = weakref.ref(sml.Kernel.CreateKernelInNewThread().CreateAgent("gone"))
    gc.collect()
    assert agent() is None


PROGRAM = f"""
import multiprocessing, sys
from Python_sml_ClientInterface import *
import soar_sml

def play():
    kernel = Kernel.CreateKernelInNewThread()
    kernel.AddRhsFunction("twice", lambda event, data, agent, name, n: str(2 * int(n)), None)
    agent = kernel.CreateAgent("echo")
    agent.ExecuteCommandLine({RULES!r})
    n = agent.GetInputLink().CreateIntWME("n", 0)
    agent.AddOutputHandler("echo", lambda data, agent, name, it: (it.AddStatusComplete(), n.Update(n.GetValue() + 1)), None)
    agent.RunSelf(5)
    agent.ExecuteCommandLine("srand 3; excise clear; smem --enable; smem --add {{(<a> ^b c)}}; smem -q {{(<a> ^b c)}}")
    agent.RunSelf(2)
    agent.InitSoar()
    agent.RunSelf(3)
    return n.GetValue()

if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(play(), pool.apply(play), soar_sml.Kernel is Kernel, sys.argv[1:])
"""


def test_a_program_runs_unmodified_and_is_recorded():
    Path("program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "tercel.sml", "--log", "run.log", "program.py", "--log", "own"]
    assert subprocess.check_output(command, text=True) == "8 8 True ['--log', 'own']\n"
    records = list(tercel.read_log("run.log"))
    assert [it["parameters"]["n"] for it in records if it["record"] == "command"] == list(range(8))
    assert [it["result"] for it in records if it["record"] == "call"][:3] == ["0", "2", "4"]
    assert {"add", "remove", "reload", "restart"} < {it["record"] for it in records} and not records[-1]["cut_off"]
    assert len(list(Path().glob("run-*.log"))) == 1


def test_the_page_runs(checkout):
    page = (checkout / "docs/sml.md").read_text()
    Path("guide.py").write_text(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0])
    printed = subprocess.check_output([sys.executable, "-m", "tercel.sml", "guide.py"], text=True)
    assert f"$ python -m tercel.sml kettle.py\n{printed}```" in page

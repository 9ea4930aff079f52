import json
import math
import multiprocessing
import pickle
import sys
import threading
from pathlib import Path
from typing import Any

import numpy
import pandas
import pytest
import tercel

YARD = tercel.Vocabulary({"x": float, "seen": [{"name": str}]}, {"walk": {"to": float}})
WALKER = """(
    parameters: {"stride": 1},
    variables: {"walks": 0},
    operators: {"go": (when: "x < 5", on_start: "set walks = walks + 1", hold: "walk(to: x + stride * walks)")},
)"""


def walker(**parameters: object) -> tercel.Knowledge:
    return tercel.loads(WALKER, YARD, name="walker.ron", parameters=parameters)


def decide(agent: tercel.Agent, sensors: dict[str, Any]) -> str:
    names = [command.name for command in agent.step(sensors)]
    return " ".join(["/".join(agent.stack[0]) + ":", *names])


@pytest.mark.parametrize("is_pickled", [False, True])
def test_the_guard_decides_as_in_every_binding(checkout: Path, is_pickled: bool) -> None:
    guard, decisions = tercel.Agent("guard", seed=1), []
    for line in (checkout / "tests/guard/story.jsonl").read_text().splitlines():
        guard = pickle.loads(pickle.dumps(guard)) if is_pickled else guard
        decisions.append(decide(guard, json.loads(line)))
    assert decisions == (checkout / "tests/guard/decisions.txt").read_text().splitlines()


def test_a_load_error_has_a_position_and_pickles() -> None:
    with pytest.raises(tercel.LoadError, match="did you mean `walk`") as caught:
        tercel.loads(WALKER.replace("walk(", "wakl("), YARD, name="walker.ron")
    column = WALKER.splitlines()[3].index("walk(") + 1
    assert pickle.loads(pickle.dumps(caught.value)).position == ("walker.ron", 4, column)


def test_doubts_are_warnings() -> None:
    with pytest.warns(tercel.KnowledgeWarning, match="nothing uses the parameter `stride`"):
        assert tercel.loads(WALKER.replace("stride * ", ""), YARD).warnings[0].position is not None


def test_parameters_are_replaced_and_checked() -> None:
    assert tercel.Agent(walker(stride=-2.5)).step({"x": 1})[0]["to"] == -1.5
    with pytest.raises(tercel.LoadError, match="no parameter `strid`; did you mean `stride`"):
        walker(strid=2)
    with pytest.raises(ValueError, match="`stride` is nan"):
        walker(stride=float("nan"))


def endless() -> list[object]:
    members: list[object] = []
    members.append(members)
    return members


@pytest.mark.parametrize(
    ("sensors", "message"),
    [
        ({"y": 1}, "`y` is not a declared sensor"),
        ({"x": "far"}, '`x` is "far"'),
        ({"x": float("inf")}, "`x` is not a finite number"),
        ({"x": 2**70}, "`x` is too large"),
        ({"seen": [{"name": b"imp"}]}, r"`seen\[0\].name` is of type bytes"),
        ({"seen": endless()}, "past the limit"),
        ({3: 1}, "the key 3"),
    ],
)
def test_bad_sensors_are_named_and_change_nothing(sensors: dict[str, object], message: str) -> None:
    agent = tercel.Agent(walker())
    agent.sense({"x": numpy.float32(2)})
    with pytest.raises(tercel.SensorError, match=message):
        agent.step(sensors)
    assert agent.step()[0]["to"] == 3


def test_bad_arguments_are_named() -> None:
    with pytest.raises(TypeError, match="`enemy.health`"):
        tercel.Vocabulary({"enemy": {"health": complex}}, {})
    with pytest.raises(ValueError, match="needs a Vocabulary"):
        tercel.Agent("hunter")
    with pytest.raises(ValueError, match="unknown field `wave`"):
        tercel.Agent("guard", budget={"wave": 3})
    with pytest.raises(ValueError, match="`seed` is -1"):
        tercel.Agent("guard", seed=-1)


def test_a_population_steps_by_rates_and_pickles_with_unread_sensors() -> None:
    crowd = tercel.Population(YARD)
    crowd.add("quick", walker())
    crowd.add("slow", walker(stride=2)).rate = 0.5
    crowd["slow"].sense({"x": 1})
    crowd = pickle.loads(pickle.dumps(crowd))
    turns = [(name, it[0]["to"]) for _ in range(4) for name, it in crowd.step({"quick": {"x": 0}}).items()]
    assert sorted(turns) == [("quick", 1)] * 4 + [("slow", 3)] * 2
    with pytest.raises(tercel.AgentError):
        crowd.add("quick", walker())
    crowd.remove("quick")
    assert list(crowd) == ["slow"] and "quick" not in crowd


def test_a_population_that_is_pickled_in_every_tick_goes_on_the_same() -> None:
    text = """(responses: {"fight": (hold: "walk(to: 1)"), "hide": (hold: "walk(to: x)")},
        brain: (weights: {"fight": (2, 6), "hide": (3, 5)}, curiosity: 0.5, recall: 6),
        directives: [("unconditional", "fight", 5, 0), ("unconditional", "hide", 4, 0)])"""
    soldier = tercel.loads(text, YARD, name="soldier.ron")

    def play(is_pickled: bool) -> list[object]:
        squad, story = tercel.Population(YARD), []
        squad.frame_budget = 25
        for tick in range(40):
            squad = pickle.loads(pickle.dumps(squad)) if is_pickled else squad
            if tick % 6 == 0:
                squad.add(str(tick), soldier).rate = [1, 0.3, 0.7][tick // 6 % 3]
            elif tick == 20:
                squad.remove("6")
            squad["0"].instruct("victory" if tick % 3 else "defeat")
            commands = squad.step({name: {"x": tick} for name in squad})
            story.append(({name: [it["to"] for it in given] for name, given in commands.items()}, squad.brains))
        assert (squad.frame_budget, squad["12"].rate) == (25, 0.7)
        return story

    assert play(True) == play(False)


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_pickle_goes_on(checkout: Path, version: int) -> None:
    crowd = pickle.loads((checkout / f"tests/stored/population-{version}.pickle").read_bytes())
    assert (crowd.frame_budget, crowd["slow"].rate) == (500, 0.5)
    turns = [(name, it[0]["to"]) for _ in range(4) for name, it in crowd.step().items()]
    assert sorted(turns) == [("quick", 1)] * 4 + [("slow", 3)] * 2


def test_a_stored_pickle_of_an_operator_file_plays(checkout: Path) -> None:
    guard = tercel.Agent(pickle.loads((checkout / "tests/stored/knowledge-2.pickle").read_bytes()))
    (run,) = guard.step({"health": 30.0, "intruder": {"name": "thief", "attacking": True}})
    assert (run.name, run["to"]) == ("run", "alarm")


def test_a_stored_pickle_keeps_its_concepts(checkout: Path) -> None:
    stored = pickle.loads((checkout / "tests/stored/knowledge-4.pickle").read_bytes())
    aviary = tercel.Vocabulary({"kind": str}, {"say": {"name": str}})
    for knowledge in [stored, pickle.loads(pickle.dumps(stored))]:
        (say,) = tercel.Agent(knowledge, aviary).step({"kind": "bird"})
        assert say["name"] == "robin"


def test_a_stored_pickle_of_a_team_keeps_its_world_its_events_and_what_it_holds(checkout: Path) -> None:
    stored = pickle.loads((checkout / "tests/stored/population-3.pickle").read_bytes())
    for gang in [pickle.loads(pickle.dumps(stored)), stored]:
        assert (gang["cy"].team, gang.team_variables("night")) == ("night", {"trouble": "dark"})
        assert {name: haul["id"] for name, (haul,) in gang.step().items()} == {"ann": 3, "bob": 2, "cy": 2}


def test_a_vocabulary_is_saved_for_authors_and_checks_events(tmp_path: Path) -> None:
    yard = tercel.Vocabulary({}, {"go": {}}, events={"noise": {"x": int}}, world={"night": bool})
    yard.save(tmp_path / "yard.json")
    (tmp_path / "a.ron").write_text('(import: "yard.json", operators: {"a": (when: "noise and night", hold: "go()")})')
    agent = tercel.Agent(tmp_path / "a.ron")
    assert agent.knowledge.vocabulary == yard
    agent.population.share({"night": True})
    agent.send("noise", {"x": 1})
    assert [len(agent.step()) for _ in range(2)] == [1, 0]
    with pytest.raises(tercel.SensorError, match="noise.x"):
        agent.send("noise", {"x": "far"})
    with pytest.raises(tercel.SensorError, match="in the world"):
        agent.population.share({"day": True})
    with pytest.raises(ValueError, match="no such trait"):
        agent.set_trait("calm", 1)


def test_an_agent_that_has_stopped_says_so_until_it_is_reloaded() -> None:
    runaway = "sp {a (state <s> ^type state) --> (<s> ^c <c>)} sp {b (state <s> ^c <c>) --> (<s> ^c <d> <e>)}"
    agent = tercel.Agent(tercel.loads(runaway.replace("} ", "}\n"), name="a.soar"), YARD, budget={"memory": 1 << 18})
    assert agent.step({"x": 1}) == [] and agent.notices == [agent.stopped]
    assert "outgrew its 262144 bytes" in str(agent.stopped) and "outgrew" in str(agent.why()[0])
    agent.reload(walker())
    assert (agent.step()[0]["to"], agent.stopped) == (2, None)


def test_snapshots_and_reloads_keep_what_is_remembered() -> None:
    agent = tercel.Agent(walker())
    for x in (0, 9, 0):
        agent.step({"x": x})
    saved = agent.snapshot()
    assert tercel.Agent(walker(), snapshot=saved).step({"x": 1})[0]["to"] == 3
    for knowledge, snapshot in [(walker(stride=10), saved), (walker(), saved[:-9])]:
        with pytest.raises(tercel.SnapshotError):
            tercel.Agent(knowledge, snapshot=snapshot)
    agent.reload(walker(stride=10))
    adapted = tercel.Agent(walker(stride=10), snapshot=saved, adapt=True)
    assert agent.step({"x": 1})[0]["to"] == adapted.step({"x": 1})[0]["to"] == 21


def test_a_pending_command_waits_for_its_answer() -> None:
    rules = """
        sp {go (state <s> ^io.output-link <out>) --> (<out> ^walk.to 1)}
        sp {arrive (state <s> ^io.output-link.walk.status complete) --> (write arrived)}"""
    agent = tercel.Agent(tercel.loads(rules, YARD, name="go.soar"), pending=["walk"])
    (walk,) = agent.step({})
    agent.step()
    assert agent.speech == "" and agent.answer(walk)
    agent.step()
    assert agent.speech == "arrived"


def test_why_points_at_the_author() -> None:
    agent = tercel.Agent(walker())
    agent.step({"x": 7})
    assert "sensed x = 7" in str(agent.why("go")[0]) and "walker.ron:4:" in str(agent.why("go")[0])
    with pytest.raises(ValueError, match="no `fly`"):
        agent.why("fly")


def test_a_log_reads_into_pandas() -> None:
    agent = tercel.Agent(walker())
    with agent.record("walk.log"):
        for x in (0, 2, 9):
            agent.step({"x": x})
    assert list(pandas.json_normalize(list(tercel.read_log("walk.log", "input")))["sensors.x"]) == [0, 2, 9]
    assert list(tercel.read_log("walk.log"))[-1] == {"record": "end", "ticks": 3, "cut_off": False}
    Path("notes.txt").write_text("not a log")
    for misuse in (agent.record, tercel.read_log):
        with pytest.raises(tercel.LogError, match="notes.txt"):
            misuse("notes.txt")


@pytest.mark.parametrize("whom", ["agent", "population"])
def test_other_threads_run_during_a_step(whom: str) -> None:
    crowd = tercel.Population(YARD)
    stepper = crowd if whom == "population" else crowd.add("walker", walker())
    gate, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(gate.wait()))
    usual = sys.getswitchinterval()
    # The interpreter now never takes its lock from this thread, so the other runs only if a step gives it up.
    sys.setswitchinterval(1000)
    try:
        other.start()
        gate.set()
        assert any(stepper.step() is not None and ran for _ in range(1_000_000))
    finally:
        sys.setswitchinterval(usual)
        other.join()


def step_a_crowd() -> int:
    crowd = tercel.Population(YARD)
    for number in range(100):
        crowd.add(str(number), walker())
    return len(crowd.step())


def test_a_forked_child_can_step() -> None:
    assert step_a_crowd() == 100
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(step_a_crowd).get(60) == 100


def test_a_brain_is_shared_pickled_and_kept(tmp_path: Path) -> None:
    text = """(responses: {"fight": (), "hide": ()}, brain: (weights: {"fight": (2, 6)}, rate: 0.25, curiosity: 0),
        directives: [("unconditional", "fight", 5, 0), ("unconditional", "hide", 4, 0)])"""
    soldier, squad = tercel.loads(text, YARD, name="soldier.ron"), tercel.Population(YARD)
    with pytest.raises(ValueError, match="no file of brains"):
        squad.save_brains()
    squad.open_brains(tmp_path / "brains.ron")
    first, second = squad.add("first", soldier), squad.add("second", soldier)
    squad.step({"first": {}, "second": {}})
    for wrong in ("won", float("nan"), None, True):
        with pytest.raises(ValueError, match="feedback"):
            first.instruct(wrong)
    first.instruct(-0.5)
    first.instruct("defeat")
    assert squad.brains["soldier"]["weights"] == {"fight": 3.5}
    assert decide(pickle.loads(pickle.dumps(second)), {}) == decide(second, {}) == "hide:"
    squad.save_brains()

    recruit = tercel.Agent(soldier)
    recruit.population.open_brains(tmp_path / "brains.ron", frozen=True)
    assert decide(recruit, {}) == "hide:"
    recruit.instruct("victory")
    assert recruit.population.brains == squad.brains
    (tmp_path / "brains.ron").write_text("(version: 9)")
    with pytest.raises(tercel.LoadError, match="version 9"):
        squad.save_brains()


def test_rules_and_expressions_call_python_functions_also_after_pickling():
    text = '(operators: {"go": (when: "hypot(x, 4) > 4.5", hold: "move(far: hypot(x, 4))")})'
    game = tercel.Vocabulary(sensors={"x": float}, commands={"move": {"far": float}})
    knowledge = pickle.loads(pickle.dumps(tercel.loads(text, game, functions={"hypot": math.hypot})))
    assert tercel.Agent(knowledge).step({"x": 3})[0]["far"] == 5


@pytest.mark.parametrize("cause", ["ZeroDivisionError", "returned a list", "cannot use an agent"])
def test_a_function_that_fails_or_uses_an_agent_is_a_notice(cause):
    bodies = {
        "ZeroDivisionError": lambda: 1 / 0,
        "returned a list": list,
        "cannot use an agent": lambda: agent.step({}),
    }
    game = tercel.Vocabulary(sensors={}, commands={"move": {"far": float}})
    rules = "sp {ask (state <s> ^io.output-link <out>) --> (<out> ^move.far (bad))}"
    agent = tercel.Agent(tercel.loads(rules, game, name="ask.soar", functions={"bad": bodies[cause]}))
    agent.step({})
    assert cause in str(agent.notices) and "`ask`" in str(agent.notices)

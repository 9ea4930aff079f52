"""Files that are shared, or that are there already, and processes that fork."""

import multiprocessing
import os
import threading
from collections.abc import Callable
from pathlib import Path

import pytest
import tercel

YARD = tercel.Vocabulary({"x": float}, {})
SOLDIER = """(responses: {"fight": ()}, directives: [("unconditional", "fight", 5, 0)],
    brain: (weights: {"fight": (2, 6)}))"""

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")


def crowd(size: int = 100) -> tercel.Population:
    population, soldier = tercel.Population(YARD), tercel.loads(SOLDIER, YARD, name="soldier.ron")
    for number in range(size):
        population.add(str(number), soldier)
    return population


def in_children(*works: Callable[[], object]) -> None:
    children = [multiprocessing.get_context("fork").Process(target=work, daemon=True) for work in works]
    for child in children:
        child.start()
    for child in children:
        child.join(60)
    assert [child.exitcode for child in children] == [0] * len(children)


def ticks(log: str) -> int:
    end = next(tercel.read_log(log, "end"))
    assert not end["cut_off"]
    return int(end["ticks"])


def test_a_second_recorder_is_refused() -> None:
    first = crowd(1)
    with first.record("a.log"):
        first.step()
        with pytest.raises(tercel.LogError, match="another recorder"):
            crowd(1).record("a.log")
        with pytest.raises(tercel.LogError, match="another recorder"):
            tercel.play("tanks", record="a.log")
    assert ticks("a.log") == 1


def test_a_log_stays_with_the_process_that_started_it() -> None:
    population = crowd()

    def play_on() -> None:
        for _ in range(600):
            population.step()
        with pytest.raises(tercel.LogError, match="forked"):
            population.finish_recording()

    def record_another() -> None:
        with population.record("child.log"):
            for _ in range(600):
                population["0"].step()

    with population.record("a.log"):
        population.step()
        in_children(play_on, record_another, population.finish_recording)
        population.step()
    assert (ticks("a.log"), ticks("child.log")) == (2, 600)


def test_agents_that_were_in_use_at_a_fork_are_refused_and_not_waited_for() -> None:
    population = crowd(1)
    os.mkfifo("brains.ron.pipe")
    population.open_brains("brains.ron")
    os.rename("brains.ron.pipe", "brains.ron")

    def save() -> None:
        with pytest.raises(tercel.LoadError):
            population.save_brains()

    def step() -> None:
        with pytest.raises(tercel.AgentError, match="forked"):
            population.step()

    saver = threading.Thread(target=save)
    saver.start()
    # The pipe opens once the other thread is reading it, which holds that thread inside the population.
    with open("brains.ron", "w"):
        in_children(step)
    saver.join()


def test_processes_that_share_brains_keep_all_their_lessons() -> None:
    Path("brains.ron").write_text("// mine\n(version: 1)\n")
    population = crowd(1)
    population.open_brains("brains.ron")
    population.step({"0": {}})

    def win() -> None:
        for _ in range(25):
            population["0"].instruct("victory")
            population.save_brains()

    in_children(win, win, win)
    population.open_brains("brains.ron")
    assert population.brains["soldier"]["victories"] == 75
    assert Path("brains.ron").read_text().startswith("// mine\n") and os.listdir() == ["brains.ron"]


def test_a_table_replaces_only_an_earlier_table() -> None:
    table, path = tercel.Table([{"knowledge": 'a "b",\nc', "mean": -2.5e-9, "low": None}], []), Path("table.csv")
    table.to_csv(path)
    table.to_csv(path)
    own = path.read_bytes()
    for other in (b"mine\n", own + b'"a note"\r\n', own.replace(b"\r\n", b"\n"), own.replace(b'"mean"', b"mean")):
        path.write_bytes(other)
        with pytest.raises(FileExistsError, match="force=True"):
            table.to_csv(path)
        assert path.read_bytes() == other
    table.to_csv(path, force=True)
    assert path.read_bytes() == own and os.listdir() == ["table.csv"]

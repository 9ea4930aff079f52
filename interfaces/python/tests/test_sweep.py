import csv
import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

import pytest
import tercel
from tercel._journal import journal
from tercel._statistics import critical_value


@pytest.fixture(autouse=True)
def study(own_folder: None, checkout: Path) -> None:
    """A scenario, a level and knowledge that are all files, which name one another."""
    Path("study/scenarios").mkdir(parents=True)
    shutil.copy(checkout / "interfaces/arena/levels/foundry.ron", "study/level.ron")
    Path("study/base.ron").write_text('(import: "shooter")')
    Path("study/mine.ron").write_text('(import: "base.ron")')
    Path("study/scenarios/duel.ron").write_text(
        '(players: ["../mine.ron", "berserker"], ticks: 150, game: Arena(level: "../level.ron"))'
    )


def tanks(**options: Any) -> tercel.Table:
    usual = {"knowledge": ["tank"], "grid": {"lookout": [1, 7]}, "seeds": 3, "ticks": 60}
    return tercel.sweep("tanks", **usual | options)


def test_play_is_the_same_on_any_threads_and_with_loaded_knowledge() -> None:
    named = tercel.play("tanks", ["tank", "hunter"], count=3, ticks=50, threads=1, record="tanks.log")
    loaded = tercel.play("tanks", [tercel.load("tank"), "hunter"], count=3, ticks=50, threads=3)
    assert named["digest"] == loaded["digest"] != tercel.play("tanks", ["tank", "hunter"], ticks=50)["digest"]
    assert [agent["knowledge"] for agent in loaded["agents"]] == ["tank", "hunter", "tank"]
    assert next(tercel.read_log("tanks.log", "end"))["ticks"] == 50


def test_ctrl_c_ends_a_match() -> None:
    # A process that a shell starts in the background ignores the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        tercel.play("boids", ticks=10**12, threads=1)


@pytest.mark.parametrize(
    ("confidence", "freedom", "published"),
    [(0.95, 1, 12.706), (0.95, 2, 4.303), (0.95, 9, 2.262), (0.99, 30, 2.750), (0.9, 1000, 1.646)],
)
def test_students_t(confidence: float, freedom: int, published: float) -> None:
    assert critical_value(confidence, freedom) == pytest.approx(published, abs=0.0005)


def test_a_sweep_sums_up_the_matches_that_play_gives() -> None:
    table = tanks(against=["hunter"], ticks=200)
    tank = tercel.load("tank", parameters={"lookout": 1})
    reports = [tercel.play("tanks", [tank, "hunter"], seed=seed, ticks=200) for seed in (1, 2, 3)]
    digests, scores = [run["digest"] for run in table.runs], [it["agents"][0]["score"] for it in reports]
    assert digests[:3] == [it["digest"] for it in reports] != digests[3:]
    row = table.to_pandas().set_index(["lookout", "metric"]).loc[1, "score"]
    assert (row["runs"], row["mean"]) == (3, statistics.fmean(scores)) and row["low"] < row["high"]
    assert row["high"] - row["mean"] == pytest.approx(4.3027 * statistics.stdev(scores) / 3**0.5, rel=1e-4)


def test_an_interrupted_sweep_resumes_past_a_torn_line() -> None:
    def interrupt(done: int, _total: int) -> None:
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tanks(resume="runs.jsonl", progress=interrupt)
    Path("runs.jsonl").write_bytes(Path("runs.jsonl").read_bytes()[:-20])
    played: list[int] = []
    assert tanks(resume="runs.jsonl", progress=lambda done, _: played.append(done)) == tanks(workers=1)
    tanks(resume="runs.jsonl", seeds=4, progress=lambda done, _: played.append(done))
    assert played == [3, 4, 5, 6, 7, 8]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("study/base.ron", "shooter", "camper", "other knowledge"),
        ("study/scenarios/duel.ron", "150", "151", "other scenario"),
        ("study/level.ron", "(", "( ", "other scenario"),
        ("runs.jsonl", '"version": 2', '"version": 3', "of version 3"),
        ("runs.jsonl", '"seed": 1', '"seed": 2', "runs.jsonl:2: this line is damaged"),
        ("runs.jsonl", "tercel-sweep", "diary", "left alone"),
    ],
)
def test_results_are_never_mixed(file: str, old: str, new: str, message: str) -> None:
    options: dict[str, Any] = {"seeds": 1, "ticks": 5, "against": [], "resume": "runs.jsonl"}
    tercel.sweep("study/scenarios/duel.ron", **options)
    Path(file).write_text(Path(file).read_text().replace(old, new, 1))
    before = Path("runs.jsonl").read_bytes()
    with pytest.raises(tercel.SweepError, match=message):
        tercel.sweep("study/scenarios/duel.ron", **options)
    assert Path("runs.jsonl").read_bytes() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seeds": [1, 1]}, "`seeds` has 1 twice"),
        ({"grid": {"lookout": []}}, "`lookout` is empty"),
        ({"grid": {"lookuot": [1]}}, "did you mean `lookout`"),
        ({"knowledge": "tank"}, "should be a list"),
        ({"confidence": 95}, "between 0 and 1"),
    ],
)
def test_a_bad_sweep_is_refused(options: dict[str, Any], message: str) -> None:
    with pytest.raises((ValueError, TypeError, tercel.LoadError), match=message):
        tanks(**options)


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_resume_file_opens_for_one_sweep_at_a_time(checkout: Path, version: int) -> None:
    path = shutil.copy(checkout / f"tests/stored/sweep-{version}.jsonl", "runs.jsonl")
    header, *runs = map(json.loads, Path(path).read_text().splitlines())
    with journal(path, header["sweep"], trials=[]) as (outcomes, _):
        assert outcomes == {(0, run["seed"]): run["outcome"] for run in runs} and len(outcomes) == 2
        with pytest.raises(tercel.SweepError, match="another sweep is writing"):
            tanks(resume=path)


def test_a_sweep_goes_on_from_a_resume_file_of_version_1(checkout: Path) -> None:
    tercel.sweep("tanks", ["tank"], seeds=1, ticks=20, resume="new.jsonl")
    header = json.loads(Path("new.jsonl").read_text().splitlines()[0]) | {"version": 1}
    stored = (checkout / "tests/stored/sweep-1.jsonl").read_text().splitlines(keepends=True)[1:]
    Path("old.jsonl").write_text("".join([json.dumps(header), "\n", *stored]))
    with pytest.warns(RuntimeWarning, match="2 of 3 matches were stored without a note of who stopped"):
        table = tercel.sweep("tanks", ["tank"], seeds=3, ticks=20, resume="old.jsonl")
    assert [run["stopped"] for run in table.runs] == [None, None, []] and table.rows[0]["runs"] == 3


def test_another_release_s_results_open_but_get_no_more() -> None:
    options: dict[str, Any] = {"ticks": 20, "resume": "runs.jsonl"}
    played = tercel.sweep("tanks", ["tank"], seeds=2, **options)
    header, *runs = Path("runs.jsonl").read_text().splitlines(keepends=True)
    stored = "".join([header.replace(json.loads(header)["sweep"]["Tercel"], "0" * 64), *runs])
    Path("runs.jsonl").write_text(stored)
    assert tercel.sweep("tanks", ["tank"], seeds=2, **options).runs == played.runs
    with pytest.raises(tercel.SweepError, match="another release of Tercel played runs.jsonl"):
        tercel.sweep("tanks", ["tank"], seeds=3, **options)
    assert Path("runs.jsonl").read_text() == stored


def stopping(name: str, condition: str, action: str) -> str:
    """A tank that does this in its first tick, if its input link meets the condition."""
    Path(f"{name}.soar").write_text(
        "soar wait-snc on\n"
        f"sp {{start (state <s> ^superstate nil ^io.input-link <in>) (<in> ^clock 1 {condition}) --> {action}}}\n"
        "sp {grow (state <s> ^node <n>) --> (<s> ^node <next>) (<next> ^after <n>)}\n"
        "sp {pair (state <s> ^node <a> <b> <c> <d>) --> (<a> ^tuple <t>) (<t> ^of <b> <c> <d>)}\n"
    )
    return f"{name}.soar"


def test_a_match_in_which_an_agent_broke_down_is_told_and_left_out() -> None:
    always, sometimes = stopping("always", "", "(<s> ^node <n>)"), stopping("sometimes", "^x < 8", "(<s> ^node <n>)")
    entrants, options = [always, sometimes, stopping("quitter", "", "(halt)")], {"seeds": 6, "ticks": 30}
    # The second sweep reads what the first has stored.
    for _ in range(2):
        with pytest.warns(RuntimeWarning, match=r"of 18 matches are left out.*tick \d with seed 1, `always` stopped"):
            table = tercel.sweep("tanks", entrants, against=["hunter"], resume="runs.jsonl", **options)
        broken, mixed, halted = (row for row in table.rows if row["metric"] == "score")
        assert (broken["runs"], broken["mean"], broken["stopped"], broken["halted"]) == (0, None, 6, 0)
        assert (halted["runs"], halted["stopped"], halted["halted"]) == (6, 0, 6)
        sound = [run["metrics"]["score"] for run in table.runs[6:12] if not run["stopped"]]
        assert 0 < len(sound) == mixed["runs"] == 6 - mixed["stopped"] < 6 and mixed["mean"] == statistics.fmean(sound)
    assert "stopped" in str(table).splitlines()[0]
    with pytest.warns(RuntimeWarning, match="1 of 1 matches are left out.*`always` stopped"):
        tercel.sweep("tanks", ["tank"], against=[always], seeds=1, ticks=30)


def test_text_in_csv_stays_text() -> None:
    tercel.Table([{"knowledge": "=1+1", "side": "007", "mean": -2.5}], []).to_csv("table.csv")
    with open("table.csv", newline="") as file:
        assert list(csv.reader(file, quoting=csv.QUOTE_NONNUMERIC))[1] == ["'=1+1", "007", -2.5]


@pytest.fixture
def mock_ray(monkeypatch: pytest.MonkeyPatch) -> MagicMock:
    ray = MagicMock()
    monkeypatch.setitem(sys.modules, "ray", ray)
    return ray


@pytest.mark.parametrize("address", ["local", "auto", "ray://local", "ray://", "other://127.0.0.1:1", "127.0.0.1", 1])
def test_a_sweep_never_asks_ray_to_start_a_cluster(mock_ray: MagicMock, address: Any) -> None:
    with pytest.raises(ValueError, match="starts no cluster"):
        tanks(ray=address)
    assert mock_ray.mock_calls == []


@pytest.mark.parametrize("address", ["127.0.0.1:6379", "ray://localhost:10001", "[::1]:6379"])
def test_a_sweep_leaves_ray_alone_once_it_is_shut_down(mock_ray: MagicMock, address: str) -> None:
    mock_ray.is_initialized.side_effect = lambda: mock_ray.init.called and not mock_ray.shutdown.called
    mock_ray.remote.return_value.return_value.remote.side_effect = lambda *_: object()
    mock_ray.wait.side_effect = lambda references: (references[:1], references[1:])
    with pytest.raises(ConnectionError, match="shut down"):
        tanks(ray=address, progress=lambda *_: mock_ray.shutdown())
    mock_ray.init.assert_called_once_with(address=address)
    assert (mock_ray.wait.call_count, mock_ray.cancel.call_count) == (1, 0)


@pytest.fixture
def ray_address(tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch) -> Iterator[str]:
    home = tmp_path_factory.mktemp("home")
    # Unless it finds this file, Ray asks the clouds' metadata services where it is, even with reporting off.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    # Without this, on any system, Ray swaps 127.0.0.1 for the machine's outward address.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    import ray

    assert not ray._private.ray_constants.ENABLE_RAY_CLUSTER, "Ray was imported before its settings were made"
    options = {"num_cpus": 2, "num_gpus": 0, "object_store_memory": 80 << 20, "include_dashboard": False}
    try:
        yield ray.init(address="local", _node_ip_address="127.0.0.1", **options).address_info["gcs_address"]
    finally:
        ray.shutdown()


def test_ray_gives_the_same_results_without_the_files(ray_address: str) -> None:
    assert ray_address.startswith("127.0.0.1:")
    here = tercel.sweep("study/scenarios/duel.ron", seeds=3)

    def hide_files(_done: int, _total: int) -> None:
        shutil.rmtree("study", ignore_errors=True)

    assert tercel.sweep("study/scenarios/duel.ron", seeds=3, ray=True, workers=1, progress=hide_files) == here

    # Another process connects by address, and this one takes up its results without playing.
    call = "tercel.sweep('tanks', ['tank'], grid={'lookout': [1, 7]}, seeds=3, ticks=60, resume='runs.jsonl'"
    subprocess.run([sys.executable, "-c", f"import tercel; {call}, ray={ray_address!r})"], check=True, timeout=200)
    assert tanks(resume="runs.jsonl", progress=lambda *_: pytest.fail("a match was played again")) == tanks()

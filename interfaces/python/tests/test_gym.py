from typing import Any

import gymnasium
import numpy
import pytest
import tercel
from gymnasium import spaces
from tercel.gym import SpacesAdapter, TaxiAdapter, run


class EveryStart(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Starts in the state whose place among all the starting states is the seed."""

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        self.env.reset(seed=seed)
        self.unwrapped.s = int(numpy.flatnonzero(self.unwrapped.initial_state_distrib)[seed])
        return self.unwrapped.s, {}


def fewest_steps(moves: Any, start: int) -> int:
    states, steps = {start}, 1
    while not any(ended for state in states for ((_, _, _, ended),) in moves[state].values()):
        states, steps = {to for state in states for ((_, to, _, _),) in moves[state].values()}, steps + 1
    return steps


def test_the_taxi_takes_a_shortest_route_from_every_start() -> None:
    taxi = EveryStart(gymnasium.make("Taxi"))
    starts = numpy.flatnonzero(taxi.unwrapped.initial_state_distrib)
    episodes = run(taxi, "taxi", TaxiAdapter(taxi), episodes=len(starts), seed=0)
    assert len(episodes) == 300 and all(it.terminated and it.reward == 21 - it.steps for it in episodes)
    assert [it.steps for it in episodes] == [fewest_steps(taxi.unwrapped.P, start) for start in starts]


@pytest.mark.skipif("Taxi-v4" not in gymnasium.registry, reason="rain and fickle passengers need Gymnasium 1.3")
def test_the_taxi_copes_with_rain_and_a_fickle_passenger() -> None:
    taxi = gymnasium.make("Taxi-v4", is_rainy=True, fickle_passenger=True)
    assert all(it.terminated for it in run(taxi, "taxi", TaxiAdapter(taxi), episodes=30, record="taxi.log"))
    assert len(list(tercel.read_log("taxi.log", "joined"))) == 30


class Corridor(gymnasium.Env[int, int]):
    """Pays only for the third step, which ends it."""

    observation_space, action_space = spaces.Discrete(4), spaces.Discrete(1)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        self.place = 0
        return self.place, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        self.place += 1
        return self.place, 7.0 if self.place == 3 else -1.0, self.place == 3, False, {}


@pytest.mark.parametrize(
    ("environment", "most_steps", "last"),
    [
        (Corridor(), 3, (3, 7.0, "yes", "no")),
        (Corridor(), 2, (2, -1.0, "no", "yes")),
        (gymnasium.wrappers.TimeLimit(Corridor(), 1), 9, (1, -1.0, "no", "yes")),
    ],
)
def test_the_agent_senses_every_reward_and_the_end(environment: Any, most_steps: int, last: tuple[Any, ...]) -> None:
    walker = tercel.loads('(operators: {"walk": (when: "not terminated and not truncated", hold: "act(action: 0)")})')
    (episode,) = run(environment, walker, most_steps=most_steps, record="walk.log")
    sensed = [record["sensors"] for record in tercel.read_log("walk.log", "input")]
    assert tuple(sensed[-1][name] for name in ("observation", "reward", "terminated", "truncated")) == last
    assert (sum(it["reward"] for it in sensed), len(sensed)) == (episode.reward, episode.steps + 1)


def test_nested_spaces_go_both_ways() -> None:
    class Echo(gymnasium.Env[Any, Any]):
        observation_space = action_space = spaces.Dict(
            {
                "arm joints": spaces.Box(-1, 1, (2, 2)),
                "rest": spaces.Tuple([spaces.Discrete(3), spaces.MultiBinary(2), spaces.Text(4)]),
                "gears": spaces.MultiDiscrete([2, 5]),
            },
            seed=1,
        )

    adapter, value = SpacesAdapter(Echo()), Echo.observation_space.sample()
    names = list(adapter.vocabulary.json["commands"]["act"]["Object"])
    assert "action-arm_joints-1-0" in names
    copies = ", ".join(f"{name}: {name.replace('action', 'observation')}" for name in names)
    echo = tercel.Agent(tercel.loads(f'(operators: {{"echo": (hold: "act({copies})")}})', adapter.vocabulary))
    numpy.testing.assert_equal(adapter.act(echo.step(adapter.sense(value, {}))), dict(value))


@pytest.mark.parametrize(
    ("operator", "message"),
    [("()", "step 1 with seed 1, the agent gave no action"), ('(hold: "act(action: 7)")', "7, which is not in")],
)
def test_a_missing_or_impossible_action_is_an_error(operator: str, message: str) -> None:
    with pytest.raises(tercel.GameError, match=message):
        run(gymnasium.make("CartPole-v1"), tercel.loads(f'(operators: {{"idle": {operator}}})'))

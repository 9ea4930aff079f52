"""Agents in Gymnasium's environments."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from gymnasium import Env

from . import _spaces
from ._agents import Population
from ._arguments import PathLike, whole
from ._knowledge import Source, as_knowledge
from ._outputs import Command
from ._vocabulary import Choice, Vocabulary
from .errors import GameError

__all__ = ["Adapter", "Episode", "SpacesAdapter", "TaxiAdapter", "run"]


class Adapter(ABC):
    """Translates between an environment and an agent.

    Some sensors are given if the vocabulary has them and `sense` does not: `clock`, the number of steps so far;
    `reward`, the last step's; and `terminated` and `truncated`, which say that the episode has ended. Its end is sensed
    in a step of its own, whose commands go nowhere.
    """

    vocabulary: Vocabulary

    @abstractmethod
    def sense(self, observation: Any, info: Mapping[str, Any]) -> Mapping[str, object]:
        """The sensors for an observation."""

    @abstractmethod
    def act(self, commands: Sequence[Command]) -> Any:
        """The action for a step's commands, or None if they make none."""


class SpacesAdapter(Adapter):
    """Takes its vocabulary from the environment's spaces, with a name for each single value.

    The sensor is `observation`, or `observation-0`, `observation-goal-1` and so on. The one command is `act`, whose
    parameters are named likewise from `action`.
    """

    def __init__(self, environment: Env[Any, Any]) -> None:
        self._observations = environment.observation_space
        self._actions = environment.action_space
        usual = {"clock": int, "reward": float, "terminated": bool, "truncated": bool}
        sensors = usual | _spaces.kinds(self._observations, "observation")
        self.vocabulary = Vocabulary(sensors, {"act": _spaces.kinds(self._actions, "action")}, "gymnasium")

    def sense(self, observation: Any, info: Mapping[str, Any]) -> Mapping[str, object]:
        return _spaces.flatten(self._observations, "observation", observation)

    def act(self, commands: Sequence[Command]) -> Any:
        """Operators that run side by side may each give some of the parameters."""
        if not commands:
            return None
        given = {name: value for command in commands for name, value in command.parameters.items()}
        try:
            return _spaces.gather(self._actions, "action", given)
        except KeyError as missing:
            raise GameError(f"the agent's `act` has no `{missing.args[0]}`") from None
        except OverflowError:
            raise GameError(f"the agent's action {given} is not in {self._actions}") from None


class TaxiAdapter(Adapter):
    """Taxi's state as places and its map as streets and walls, which is what the built-in `taxi` senses."""

    _ACTIONS = ("south", "north", "east", "west", "pick-up", "drop-off")

    def __init__(self, environment: Env[Any, Any]) -> None:
        self._taxi = cast(Any, environment.unwrapped)
        place = {"row": int, "column": int}
        self.vocabulary = Vocabulary(
            {"clock": int, "taxi": place, "passenger": place, "destination": place}
            | {"street": [{"row": int, "wall": [{"column": int}]}]},
            {"drive": {"direction": Choice(*self._ACTIONS[:4])}, "pick-up": {}, "drop-off": {}},
            "taxi",
        )
        # The map is a drawing with a border, in which a mark stands between each cell and the next.
        self._streets = [
            {"row": row, "wall": [{"column": column} for column, mark in enumerate(line[2:-1:2]) if mark == b"|"]}
            for row, line in enumerate(self._taxi.desc[1:-1])
        ]

    def sense(self, observation: Any, info: Mapping[str, Any]) -> Mapping[str, object]:
        row, column, passenger, destination = self._taxi.decode(observation)
        stands = [{"row": north, "column": west} for north, west in self._taxi.locs]
        return {
            "taxi": {"row": row, "column": column},
            "passenger": stands[passenger] if passenger < len(stands) else None,
            "destination": stands[destination],
            "street": self._streets,
        }

    def act(self, commands: Sequence[Command]) -> int | None:
        return next((self._ACTIONS.index(it.parameters.get("direction", it.name)) for it in commands), None)


@dataclass(frozen=True)
class Episode:
    """How an episode went. If it was not `terminated`, it was cut short."""

    seed: int
    reward: float
    steps: int
    terminated: bool


def _episode(environment: Env[Any, Any], adapter: Adapter, agents: Population, seed: int, limit: int) -> Episode:
    (agent,) = agents.values()
    observation, info = environment.reset(seed=seed)
    total = reward = 0.0
    steps = 0
    terminated = truncated = False
    declared = adapter.vocabulary.json["sensors"]
    while True:
        terminated = bool(terminated)
        truncated = bool(truncated) or (steps >= limit and not terminated)
        usual = {"clock": steps, "reward": reward, "terminated": terminated, "truncated": truncated}
        sensors = {name: value for name, value in usual.items() if name in declared}
        commands = agent.step({**sensors, **adapter.sense(observation, info)})
        if terminated or truncated:
            return Episode(seed, total, steps, terminated)
        action = adapter.act(commands)
        if action is None or not environment.action_space.contains(action):
            fault = "no action" if action is None else f"{action!r}, which is not in {environment.action_space}"
            doing = ", ".join("/".join(lane) for lane in agent.stack) or "no operator"
            message = f"in step {steps + 1} with seed {seed}, the agent gave {fault}; it has selected {doing}"
            raise GameError("; it ".join([message, *agent.notices]))
        observation, earned, terminated, truncated, info = environment.step(action)
        reward = float(earned)
        total += reward
        steps += 1


def run(
    environment: Env[Any, Any],
    knowledge: Source,
    adapter: Adapter | None = None,
    *,
    episodes: int = 1,
    seed: int = 1,
    most_steps: int = 100_000,
    record: PathLike | None = None,
) -> list[Episode]:
    """Plays episodes, each with a new agent and the next seed. In a log, the agents are `episode-1` and so on.

    The adapter is by default a `SpacesAdapter`. `most_steps` ends an episode that would not end by itself.
    """
    seed = whole("seed", seed)
    most_steps = whole("most_steps", most_steps)
    adapter = adapter or SpacesAdapter(environment)
    loaded = as_knowledge(knowledge, adapter.vocabulary)
    agents = Population(adapter.vocabulary, seed=seed)
    played = []
    if record is not None:
        agents.record(record, environment.spec.id if environment.spec else "gymnasium")
    try:
        for number in range(whole("episodes", episodes)):
            agent = agents.add(f"episode-{number + 1}", loaded, seed=seed + number)
            played.append(_episode(environment, adapter, agents, seed + number, most_steps))
            agents.remove(agent.name)
    finally:
        agents.finish_recording()
    return played

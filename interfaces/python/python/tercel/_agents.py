"""Agents, alone or in a population."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Any, Literal, TypedDict

from . import _native
from ._arguments import PathLike, listed, whole
from ._knowledge import Knowledge, Source, as_knowledge
from ._outputs import Command, Notice, Reason, as_reason
from ._vocabulary import Vocabulary
from .errors import AgentError, SnapshotError

Until = Literal["settled", "output"]
Constant = bool | int | float | str

_PICKLE_VERSION = 3


class _Options(TypedDict):
    vocabulary: Vocabulary
    seed: int
    budget: dict[str, int]
    until: Until
    pending: Sequence[str]


def _id_of(command: Command) -> str:
    if command.id is None:
        raise ValueError(f"`{command.name}` is a plain constant, which cannot be answered")
    return command.id


class Population(Mapping[str, "Agent"]):
    """Agents by name, who come and go, and think in parallel.

    `budget` replaces some of an agent's limits for one step: `decisions`, `waves`, `matches`, `memory` and
    `goal_depth`. A step lasts `until` the agent has settled, or has given output. The commands named in `pending`
    wait for `Agent.answer`, and any other is complete at once.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        *,
        seed: int = 1,
        budget: Mapping[str, int] | None = None,
        until: Until = "settled",
        pending: Sequence[str] = (),
    ) -> None:
        if not isinstance(vocabulary, Vocabulary):
            raise TypeError(f"a population needs a Vocabulary, not {vocabulary!r}")
        limits = dict(budget or {})
        pending = listed("pending", pending)
        self._roster = _native.JsonRoster(vocabulary.json, whole("seed", seed), limits, until, pending)
        self._options = _Options(vocabulary=vocabulary, seed=seed, budget=limits, until=until, pending=pending)
        # Agents refer to their population and not the other way, so that dropping the last of them ends a log at once.
        self._knowledge: dict[str, Knowledge] = {}

    def add(self, name: str, knowledge: Source, *, seed: int | None = None) -> "Agent":
        """Adds a new agent. With no seed, it gets one from the population's and its name."""
        loaded = as_knowledge(knowledge, self._options["vocabulary"])
        self._roster.add(name, loaded._compiled, loaded.name, None if seed is None else whole("seed", seed))
        self._knowledge[name] = loaded
        return self[name]

    def restore(self, name: str, knowledge: Source, snapshot: bytes, *, adapt: bool = False) -> "Agent":
        """Adds the agent of a snapshot. The knowledge must be what it had, unless it is to `adapt`, as in a reload."""
        loaded = as_knowledge(knowledge, self._options["vocabulary"])
        self._roster.restore(name, loaded._compiled, loaded.name, snapshot, adapt)
        self._knowledge[name] = loaded
        return self[name]

    def remove(self, name: str) -> None:
        """Takes an agent out."""
        self._roster.remove(name)
        del self._knowledge[name]

    def step(self, sensors: Mapping[str, Mapping[str, object]] | None = None) -> dict[str, list[Command]]:
        """Gives the named agents their sensors, and runs one tick. Returns the commands of each who had a turn."""
        for name, reading in (sensors or {}).items():
            self._roster.sense(name, reading)
        return {name: self._roster.commands(name) for name in self._roster.step()}

    def share(self, world: Mapping[str, object]) -> None:
        """Sets the whole of the world that all its agents read, from their next turns on."""
        self._roster.share(world)

    def team_variables(self, team: str = "") -> dict[str, Constant]:
        """A copy of the variables that the game or a member has set in a team."""
        return self._roster.team_variables(team)

    def set_team_variable(self, name: str, value: Constant, *, team: str = "") -> None:
        """Sets a team's variable, which each member has from its next turn on."""
        self._roster.set_team_variable(team, name, value)

    def record(self, path: PathLike, title: str = "python") -> AbstractContextManager[object]:
        """Records a log from now on, until `finish_recording` or the end of a `with` block."""
        self._roster.record(path, title)
        ending = ExitStack()
        ending.callback(self.finish_recording)
        return ending

    def finish_recording(self) -> None:
        """Ends the log, if there is one. Raises a `LogError` unless all of it was written."""
        self._roster.finish_recording()

    def open_brains(self, path: PathLike, *, frozen: bool = False) -> None:
        """Replaces its communal brains with a file's, or with none if there is no file yet. Frozen ones learn nothing."""
        self._roster.open_brains(path, frozen)

    def save_brains(self) -> None:
        """Adds what its brains have learned to the file that they were opened from. Nothing else saves them."""
        self._roster.save_brains()

    @property
    def brains(self) -> dict[str, dict[str, Any]]:
        """A copy of what each personality has learned: its `weights`, `victories`, `defeats` and `expectation`."""
        return dict(self._roster.brains()["personalities"])

    @property
    def notices(self) -> list[Notice]:
        """The last step's new troubles."""
        return [Notice(*notice) for notice in self._roster.notices()]

    @property
    def frame_budget(self) -> int | None:
        """The most work in one `step`. Those who do not fit have their turns in the next."""
        return self._roster.frame_budget()

    @frame_budget.setter
    def frame_budget(self, work: int | None) -> None:
        self._roster.set_frame_budget(None if work is None else whole("frame_budget", work))

    def __getitem__(self, name: str) -> "Agent":
        if name not in self._knowledge:
            raise AgentError(f"there is no agent named `{name}`")
        agent = Agent.__new__(Agent)
        agent._population = self
        agent._name = name
        return agent

    def __iter__(self) -> Iterator[str]:
        return iter(self._knowledge)

    def __len__(self) -> int:
        return len(self._knowledge)

    def snapshot(self) -> bytes:
        """What its agents share, to save beside their own snapshots: the frame budget, brains, teams and tick."""
        return self._roster.shared_snapshot(None)

    def resume(self, snapshot: bytes) -> None:
        """Goes on from its `snapshot`, while it has no agents. `restore` them afterwards, under their old names."""
        self._roster.restore_shared(snapshot)

    def _state(self, only: str | None) -> dict[str, Any]:
        names = list(self) if only is None else [only]
        shared = self._roster.shared_snapshot(only)
        agents = [(name, self._knowledge[name], self[name].snapshot(), self._roster.unread(name)) for name in names]
        state = {"options": self._options, "shared": shared, "world": self._roster.world(), "agents": agents}
        return {"version": _PICKLE_VERSION, **state}

    def __getstate__(self) -> dict[str, Any]:
        return self._state(None)

    def __setstate__(self, state: dict[str, Any]) -> None:
        version = state.get("version", 1)
        if version > _PICKLE_VERSION:
            raise SnapshotError(f"this pickle is of version {version}, but the newest known here is {_PICKLE_VERSION}")
        Population.__init__(self, **state["options"])
        if version == 1:
            self.frame_budget = state["frame_budget"]
            self._roster.set_brains(state["brains"])
        else:
            self.resume(state["shared"])
        if state.get("world") is not None:
            self.share(state["world"])
        for name, knowledge, snapshot, unread, *rest in state["agents"]:
            agent = self.restore(name, knowledge, snapshot)
            if version == 1:
                (agent.rate,) = rest
            if unread is not None:
                agent.sense(unread)


class Agent:
    """One mind. The same knowledge, seed and sensors always give the same decisions.

    The vocabulary is the knowledge's own unless one is given. With a `snapshot` the agent goes on from there, as in
    `Population.restore`. The other options are those of a `Population`.
    """

    _population: Population
    _name: str

    def __init__(
        self,
        knowledge: Source,
        vocabulary: Vocabulary | None = None,
        *,
        seed: int = 1,
        name: str = "agent",
        snapshot: bytes | None = None,
        adapt: bool = False,
        budget: Mapping[str, int] | None = None,
        until: Until = "settled",
        pending: Sequence[str] = (),
    ) -> None:
        loaded = as_knowledge(knowledge, vocabulary)
        vocabulary = vocabulary or loaded.vocabulary
        if vocabulary is None:
            raise ValueError(f"`{loaded.name}` declares no sensors or commands, so its agent needs a Vocabulary")
        self._population = Population(vocabulary, seed=seed, budget=budget, until=until, pending=pending)
        self._name = name
        if snapshot is None:
            self._population.add(name, loaded, seed=seed)
        else:
            self._population.restore(name, loaded, snapshot, adapt=adapt)

    def sense(self, sensors: Mapping[str, object]) -> None:
        """Sets all that it senses, from its next turn on. What is missing or `None` is not sensed."""
        self._population._roster.sense(self._name, sensors)

    def step(self, sensors: Mapping[str, object] | None = None) -> list[Command]:
        """Senses, if there are sensors, and thinks for one tick, while other threads run. Returns its commands."""
        return self._population._roster.step_one(self._name, sensors)

    def answer(self, command: Command, *, complete: bool = True) -> bool:
        """Says that a pending command is complete, or has failed. Returns False if the agent has withdrawn it."""
        return self._population._roster.answer(self._name, _id_of(command), complete)

    def fail(self, command: Command, reason: str) -> bool:
        """Says that a pending command has failed, and why. Returns False if the agent has withdrawn it."""
        return self._population._roster.fail(self._name, _id_of(command), reason)

    def send(self, event: str, values: Mapping[str, object] | None = None) -> None:
        """Queues a declared event for its next turn, however late that comes."""
        self._population._roster.send(self._name, event, values)

    def set_trait(self, name: str, value: Constant) -> None:
        """Gives one of its file's `traits` a value of its own."""
        self._population._roster.set_trait(self._name, name, value)

    def value(self, name: str) -> Constant | None:
        """The value of a variable, a meter, a fact or anything else that its file defines, if that is one constant."""
        return self._population._roster.value(self._name, name)

    def instruct(self, feedback: Literal["victory", "defeat"] | float) -> None:
        """Teaches its personality's communal brain, if it has one. A number is a reward or, below 0, a punishment."""
        self._population._roster.instruct(self._name, feedback)

    def why(self, operator: str | None = None) -> list[Reason]:
        """Why an operator is selected or is not, by its name or path. With none, why each of the selected ones is."""
        return [as_reason(reason) for reason in self._population._roster.why(self._name, operator)]

    def snapshot(self) -> bytes:
        """Its whole state, without its knowledge or sensors that it has yet to think on."""
        return self._population._roster.snapshot(self._name)

    def reload(self, knowledge: Source) -> None:
        """Swaps its knowledge, and keeps what it remembers. One that has `stopped` starts afresh."""
        loaded = as_knowledge(knowledge, self._population._options["vocabulary"])
        self._population._roster.reload(self._name, loaded._compiled)
        self._population._knowledge[self._name] = loaded

    def record(self, path: PathLike, title: str = "python") -> AbstractContextManager[object]:
        """As `Population.record`. The log has the others of its population too."""
        return self._population.record(path, title)

    def finish_recording(self) -> None:
        """As `Population.finish_recording`."""
        self._population.finish_recording()

    @property
    def name(self) -> str:
        """What its population and its log call it."""
        return self._name

    @property
    def population(self) -> Population:
        """What it is a member of. An agent that was made alone has one to itself."""
        return self._population

    @property
    def knowledge(self) -> Knowledge:
        """What it thinks with."""
        return self._population._knowledge[self._name]

    @property
    def commands(self) -> list[Command]:
        """Its new and held commands in the last step."""
        return self._population._roster.commands(self._name)

    @property
    def stack(self) -> list[list[str]]:
        """The selected operators: for each lane that runs, their names from the top down."""
        return self._population._roster.stack(self._name)

    @property
    def speech(self) -> str:
        """What its rules wrote in the last step."""
        return self._population._roster.speech(self._name)

    @property
    def notices(self) -> list[str]:
        """Its new troubles in the last step."""
        return [text for name, text in self._population.notices if name == self._name]

    @property
    def stopped(self) -> str | None:
        """Why it has stopped, if it has halted or spent a budget. It then gives no commands until a `reload`."""
        return self._population._roster.stopped(self._name)

    @property
    def rate(self) -> float:
        """The turns that it asks for in a step of its population: 0.25 is one in four."""
        return self._population._roster.rate(self._name)

    @rate.setter
    def rate(self, rate: float) -> None:
        self._population._roster.set_rate(self._name, rate)

    @property
    def team(self) -> str:
        """The name of the team with which it shares variables and reservations. At first it is empty."""
        return self._population._roster.team(self._name)

    @team.setter
    def team(self, team: str) -> None:
        self._population._roster.set_team(self._name, team)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Agent) and self._population is other._population and self._name == other._name

    def __hash__(self) -> int:
        return hash((id(self._population), self._name))

    def __repr__(self) -> str:
        return f"<tercel.Agent {self._name!r}>"

    def __getstate__(self) -> dict[str, Any]:
        return self._population._state(self._name)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._population = Population.__new__(Population)
        self._population.__setstate__(state)
        (self._name,) = self._population

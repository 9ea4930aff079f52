"""An agent's two links as the client has them: the input that waits for the input phase, and the output so far."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeVar

from .._native import Handle
from ._elements import FloatElement, Identifier, IntElement, Node, StringElement, WMElement, descendants

if TYPE_CHECKING:
    from .._native import _Added, _Change
    from ._agent import Agent

E = TypeVar("E", bound=WMElement)

# Every agent gives its links these names.
INPUT_LINK, OUTPUT_LINK = "I2", "I3"


class Links:
    def __init__(self, agent: Agent, numbers: Iterator[int], commits_at_once: bool, lock: threading.RLock) -> None:
        self.agent = agent
        self._lock = lock
        self.is_closed = False
        self.blinks = True
        self.commits_at_once = commits_at_once
        # Another thread may add to these while the agent runs, so they are only ever changed an item at a time.
        self.uncommitted: deque[_Change] = deque()
        self.committed: deque[_Change] = deque()
        # The client's own names and timetags, which are not the agent's, come from here.
        self._numbers = numbers
        self.input = Identifier(self, None, "input-link", -next(numbers), Node(INPUT_LINK, Handle(INPUT_LINK)))
        self.output: Identifier | None = None
        self.changes: list[tuple[bool, WMElement]] = []
        """What came (true) and went in the last output phase."""
        self._output_nodes: dict[str, Node] = {}
        self._output_elements: dict[int, WMElement] = {}

    def new_node(self, attribute: str) -> Node:
        letter = attribute[:1].lower()
        return Node(f"{letter if 'a' <= letter <= 'z' else 'a'}{next(self._numbers)}", Handle())

    def _queue(self, change: _Change) -> None:
        if self.commits_at_once and self.uncommitted:
            self.commit()
        (self.committed if self.commits_at_once else self.uncommitted).append(change)

    def create(self, element: E) -> E:
        assert element._parent is not None
        element._handle = Handle()
        element._parent.add(element)
        self.replace(element)
        return element

    def replace(self, element: WMElement) -> None:
        """Has the agent add an element, in place of what it has had for it."""
        assert element._parent is not None
        element._timetag = -next(self._numbers)
        self._queue((element._handle, (element._parent.handle, element._attribute, element._content())))

    def destroy(self, element: WMElement) -> bool:
        """As in SML, neither link can be destroyed. Nor can what a rule has made."""
        if element._parent is None or element._timetag > 0:
            return False
        element._parent.remove(element)
        self._queue((element._handle, None))
        self._bury(element)
        return True

    def _bury(self, first: WMElement) -> None:
        """Marks an element as gone, with all that only it led to."""
        gone = [first]
        for element in gone:
            if not element._is_gone:
                element._is_gone = True
                if isinstance(element, Identifier):
                    element._node.users -= 1
                    if element._node.users == 0:
                        gone.extend(element._node.children)
                        self._output_nodes.pop(element._node.name, None)

    def commit(self) -> None:
        with self._lock:
            while self.uncommitted:
                self.committed.append(self.uncommitted.popleft())

    def take_input(self) -> list[_Change]:
        return [self.committed.popleft() for _ in range(len(self.committed))]

    def update_output(self, added: list[_Added], removed: list[int]) -> None:
        if self.output is None:
            self.output = Identifier(self, None, "output-link", 13, self._output_node(OUTPUT_LINK))
        for timetag, name, attribute, value, is_object in added:
            parent = self._output_node(name)
            element: WMElement
            if is_object:
                element = Identifier(self, parent, attribute, timetag, self._output_node(str(value)))
            elif isinstance(value, str):
                element = StringElement(self, parent, attribute, timetag, value)
            elif isinstance(value, int):
                element = IntElement(self, parent, attribute, timetag, value)
            else:
                element = FloatElement(self, parent, attribute, timetag, value)
            parent.add(element)
            self._output_elements[timetag] = element
            self.changes.append((True, element))
        for timetag in removed:
            old = self._output_elements.pop(timetag, None)
            if old is not None and old._parent is not None:
                old._parent.remove(old)
                self.changes.append((False, old))

    def output_timetags(self) -> list[int]:
        return list(self._output_elements)

    def _output_node(self, name: str) -> Node:
        return self._output_nodes.get(name) or self._output_nodes.setdefault(name, Node(name, Handle(name)))

    def clear_changes(self) -> None:
        """An element that has left the output link can be read until then."""
        changes, self.changes = self.changes, []
        for is_added, element in changes:
            element._is_just_added = False
            if isinstance(element, Identifier):
                element._node.is_modified = False
            if not is_added:
                self._bury(element)

    def restart(self) -> None:
        """The agent has lost its working memory. Its output is gone, and it is given its input again."""
        self.clear_changes()
        if self.output is not None:
            for element in [self.output, *descendants(self.output._node)]:
                element._is_gone = element._is_gone or element._timetag > 0 or not self._is_input(element)
        self.output, self._output_nodes, self._output_elements = None, {}, {}
        self.uncommitted.clear()
        self.committed.clear()
        elements = [element for element in descendants(self.input._node) if not element._is_gone]
        for element in elements:
            element._handle = Handle()
            if isinstance(element, Identifier) and element._node is not self.input._node:
                element._node.handle = Handle()
        for element in elements:
            self.replace(element)
        self.commit()

    def _is_input(self, element: WMElement) -> bool:
        """Whether it belongs to an object of the client's own, which the input link may lead to as well."""
        return element._parent is not None and element._parent.name not in self._output_nodes

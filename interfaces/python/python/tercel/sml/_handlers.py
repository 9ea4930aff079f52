"""The callbacks that a program has registered."""

import itertools
from collections.abc import Callable, Container, Hashable
from typing import Any, NamedTuple, TypeAlias

from ..errors import UnsupportedCall
from . import _constants

Callback: TypeAlias = Callable[..., Any]


class Handler(NamedTuple):
    number: int
    function: Callback
    data: object


class Handlers(dict[Hashable, tuple[Handler, ...]]):
    """By event, those that have any handler. A handler may register or remove others, since no tuple ever changes."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        super().__init__()
        self._on_change = on_change
        self._numbers = itertools.count(1)
        self._events: dict[int, Hashable] = {}

    def add(self, event: Hashable, function: Callback, data: object, is_last: bool) -> int:
        if not callable(function):
            raise TypeError(f"a handler must be callable, but this is {function!r}")
        handler, others = Handler(next(self._numbers), function, data), self.get(event, ())
        self[event] = (*others, handler) if is_last else (handler, *others)
        self._events[handler.number] = event
        self._on_change()
        return handler.number

    def add_checked(self, event: int, known: Container[int], function: Callback, data: object, is_last: bool) -> int:
        if event not in known:
            names = (name for name, value in vars(_constants).items() if value == event and name.startswith("smlEVENT"))
            raise UnsupportedCall(f"tercel.sml does not provide the event {next(names, event)} through this call")
        return self.add(event, function, data, is_last)

    def remove(self, number: int) -> bool:
        event = self._events.pop(number, None)
        if event is None:
            return False
        self[event] = tuple(handler for handler in self[event] if handler.number != number)
        if not self[event]:
            del self[event]
        self._on_change()
        return True

    def fire(self, event: int, *arguments: object) -> None:
        """Calls an event's handlers as SML does: with the event, their own data, and then the arguments."""
        for number, function, data in self.get(event, ()):
            if number in self._events:
                function(event, data, *arguments)

"""What SML's classes share: their last error, and the calls that are not provided."""

from collections.abc import Callable
from typing import NoReturn, TypeVar

from ..errors import UnsupportedCall

T = TypeVar("T", bound=type)


def lacking(names: str) -> Callable[[T], T]:
    """Gives a class methods that raise an `UnsupportedCall`. An `AttributeError` would be taken for a missing element."""

    def method(name: str) -> Callable[..., NoReturn]:
        def refuse(*arguments: object, **keywords: object) -> NoReturn:
            raise UnsupportedCall(f"tercel.sml does not provide {name}")

        return refuse

    def add(cls: T) -> T:
        for name in names.split():
            setattr(cls, name, method(f"{cls.__name__}.{name}"))
        return cls

    return add


class ClientErrors:
    """SML reports most failures by a result and a description, and not by an exception."""

    _error: str | None = None

    def HadError(self) -> bool:
        return self._error is not None

    def GetLastErrorDescription(self) -> str:
        return self._error or "No Error"


@lacking("GetChild GetNumberChildren GetAttribute GetTagName IsTag ConvertToTraceXML GetCharacterData")
class ClientXML:
    """The trace of one decision cycle."""

    def __init__(self, content: str) -> None:
        self._content = content

    def GenerateXMLString(self, includeChildren: bool, insertNewLines: bool = False) -> str:
        return f"<trace>{self._content if includeChildren else ''}</trace>"

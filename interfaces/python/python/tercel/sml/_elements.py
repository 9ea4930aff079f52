"""The client's copy of the elements under the input link and the output link."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Generic, TypeVar

from .._native import Handle
from ..errors import SmlError
from ._client import lacking

if TYPE_CHECKING:
    from ._agent import Agent
    from ._links import Links

V = TypeVar("V", int, float, str)


class Node:
    """An object. Each `Identifier` whose value it is shares its children."""

    def __init__(self, name: str, handle: Handle) -> None:
        self.name = name
        self.handle = handle
        self.users = 0
        self.is_modified = False
        self.children: dict[WMElement, None] = {}
        # So that going through the children by their indices takes no longer than through a list.
        self._in_order: list[WMElement] | None = None

    def in_order(self) -> list[WMElement]:
        if self._in_order is None:
            self._in_order = list(self.children)
        return self._in_order

    def add(self, child: WMElement) -> None:
        self.children[child] = None
        self._in_order, self.is_modified = None, True

    def remove(self, child: WMElement) -> None:
        self.children.pop(child, None)
        self._in_order, self.is_modified = None, True


@lacking("GetParent GetIdentifier DebugString")
class WMElement:
    """One element of working memory. Once it has been destroyed or has left the output link, any call is an error."""

    # Only the client's own elements have one.
    _handle: Handle

    def __init__(self, links: Links, parent: Node | None, attribute: str, timetag: int) -> None:
        self._links = links
        self._parent = parent
        self._attribute = attribute
        self._timetag = timetag
        self._is_just_added = parent is not None
        self._is_gone = False

    def _check(self) -> None:
        if self._is_gone or self._links.is_closed:
            cause = "its agent has been destroyed" if self._links.is_closed else "it is no longer in working memory"
            raise SmlError(f"the element ^{self._attribute} cannot be used: {cause}")

    def _content(self) -> int | float | str | Handle:
        """Its value, as the agent is given it."""
        raise NotImplementedError

    def GetValueType(self) -> str:
        raise NotImplementedError

    def GetValueAsString(self) -> str:
        raise NotImplementedError

    def GetAttribute(self) -> str:
        self._check()
        return self._attribute

    def GetIdentifierName(self) -> str:
        """The name of the object that it belongs to. For one of the two links, that is its own."""
        self._check()
        return self._parent.name if self._parent else self.GetValueAsString()

    def GetTimeTag(self) -> int:
        self._check()
        return self._timetag

    def GetAgent(self) -> Agent:
        self._check()
        return self._links.agent

    def IsJustAdded(self) -> bool:
        self._check()
        return self._is_just_added

    def IsIdentifier(self) -> bool:
        return self.ConvertToIdentifier() is not None

    def ConvertToIdentifier(self) -> Identifier | None:
        self._check()
        return self if isinstance(self, Identifier) else None

    def ConvertToIntElement(self) -> IntElement | None:
        self._check()
        return self if isinstance(self, IntElement) else None

    def ConvertToFloatElement(self) -> FloatElement | None:
        self._check()
        return self if isinstance(self, FloatElement) else None

    def ConvertToStringElement(self) -> StringElement | None:
        self._check()
        return self if isinstance(self, StringElement) else None

    def DestroyWME(self) -> bool:
        self._check()
        return self._links.destroy(self)

    def __repr__(self) -> str:
        value = "gone" if self._is_gone or self._links.is_closed else self.GetValueAsString()
        return f"<{type(self).__name__} ^{self._attribute} {value}>"


class ConstantElement(WMElement, Generic[V]):
    _type: str
    _value: V

    def __init__(self, links: Links, parent: Node, attribute: str, timetag: int, value: V) -> None:
        super().__init__(links, parent, attribute, timetag)
        self._value = self._convert(value)

    def _convert(self, value: V) -> V:
        raise NotImplementedError

    def _content(self) -> V:
        return self._value

    def GetValueType(self) -> str:
        self._check()
        return self._type

    def GetValue(self) -> V:
        self._check()
        return self._value

    def GetValueAsString(self) -> str:
        return str(self.GetValue())

    def Update(self, value: V) -> None:
        self._check()
        value = self._convert(value)
        if self._timetag > 0:
            raise SmlError(f"^{self._attribute} cannot be updated, since a rule has made it")
        if self._links.blinks or value != self._value:
            self._value = value
            self._links.replace(self)


class IntElement(ConstantElement[int]):
    _type = "int"

    def _convert(self, value: int) -> int:
        integer = operator.index(value)
        if not -(1 << 63) <= integer < 1 << 63:
            raise OverflowError(f"{integer} is too large for the 64 bits of ^{self._attribute}")
        return int(integer)


class FloatElement(ConstantElement[float]):
    _type = "double"

    def _convert(self, value: float) -> float:
        if isinstance(value, str | bytes):
            raise TypeError(f"^{self._attribute} takes a number, but is given {value!r}")
        return float(value)

    def GetValueAsString(self) -> str:
        return f"{self.GetValue():.16g}"


class StringElement(ConstantElement[str]):
    _type = "string"

    def _convert(self, value: str) -> str:
        return _text(value)


def _text(value: str | None) -> str:
    """As in SML, `None` stands for `nil`. What cannot be encoded fails here, and not in a later input phase."""
    if value is None:
        return "nil"
    if not isinstance(value, str):
        raise TypeError(f"expected a string, but found {value!r}")
    if not value.isascii():
        value.encode()
    return value


@lacking("GetChildrenBegin GetChildrenEnd")
class Identifier(WMElement):
    """An element whose value is an object."""

    def __init__(self, links: Links, parent: Node | None, attribute: str, timetag: int, node: Node) -> None:
        super().__init__(links, parent, attribute, timetag)
        self._node = node
        node.users += 1

    def _content(self) -> Handle:
        return self._node.handle

    def GetValueType(self) -> str:
        self._check()
        return "id"

    def GetValueAsString(self) -> str:
        self._check()
        return self._node.name

    def GetIdentifierSymbol(self) -> str:
        return self.GetValueAsString()

    def GetCommandName(self) -> str:
        return self.GetAttribute()

    def GetNumberChildren(self) -> int:
        self._check()
        return len(self._node.children)

    def GetChild(self, index: int) -> WMElement | None:
        return self._node.in_order()[index] if 0 <= index < self.GetNumberChildren() else None

    def AreChildrenModified(self) -> bool:
        self._check()
        return self._node.is_modified

    def FindByAttribute(self, pAttribute: str, index: int) -> WMElement | None:
        """As in SML, the attribute's case does not matter."""
        self._check()
        wanted = pAttribute.lower()
        for child in self._node.in_order():
            if child._attribute.lower() == wanted:
                if index == 0:
                    return child
                index -= 1
        return None

    def FindFromTimeTag(self, timeTag: int) -> WMElement | None:
        self._check()
        return next((element for element in descendants(self._node) if element._timetag == timeTag), None)

    def GetParameterValue(self, pAttribute: str) -> str | None:
        child = self.FindByAttribute(pAttribute, 0)
        return child.GetValueAsString() if child else None

    def CreateStringWME(self, pAttribute: str, pValue: str) -> StringElement:
        self._check()
        return self._links.create(StringElement(self._links, self._node, _text(pAttribute), 0, pValue))

    def CreateIntWME(self, pAttribute: str, value: int) -> IntElement:
        self._check()
        return self._links.create(IntElement(self._links, self._node, _text(pAttribute), 0, value))

    def CreateFloatWME(self, pAttribute: str, value: float) -> FloatElement:
        self._check()
        return self._links.create(FloatElement(self._links, self._node, _text(pAttribute), 0, value))

    def CreateIdWME(self, pAttribute: str) -> Identifier:
        self._check()
        attribute = _text(pAttribute)
        return self._links.create(Identifier(self._links, self._node, attribute, 0, self._links.new_node(attribute)))

    def CreateSharedIdWME(self, pAttribute: str, pSharedValue: Identifier) -> Identifier | None:
        """`None` if it would repeat `pSharedValue` itself."""
        self._check()
        if not isinstance(pSharedValue, Identifier) or pSharedValue.GetAgent() is not self._links.agent:
            raise SmlError(f"only an Identifier of the same agent can be shared, and not {pSharedValue!r}")
        attribute = _text(pAttribute)
        if pSharedValue._parent is self._node and pSharedValue._attribute == attribute:
            return None
        return self._links.create(Identifier(self._links, self._node, attribute, 0, pSharedValue._node))

    def AddStatusComplete(self) -> None:
        self.CreateStringWME("status", "complete")

    def AddStatusError(self) -> None:
        self.CreateStringWME("status", "error")

    def AddErrorCode(self, errorCode: int) -> None:
        self.CreateIntWME("error-code", errorCode)


def descendants(root: Node) -> list[WMElement]:
    """All the elements that an object leads to, each after one that leads to its own object."""
    nodes, seen = [root], {root}
    elements: list[WMElement] = []
    for node in nodes:
        for child in node.in_order():
            elements.append(child)
            if isinstance(child, Identifier) and child._node not in seen:
                seen.add(child._node)
                nodes.append(child._node)
    return elements

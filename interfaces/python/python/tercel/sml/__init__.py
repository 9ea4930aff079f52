"""Soar's SML interface, on Tercel's engine.

`python -m tercel.sml SCRIPT` runs a program that was written for `soar_sml` or `Python_sml_ClientInterface`. A new one
can say `import tercel.sml as sml`. The names and the arguments are SML's.
"""

from typing import NoReturn as _NoReturn

from ..errors import SmlError as SmlError
from ..errors import UnsupportedCall as UnsupportedCall
from ._agent import Agent as Agent
from ._client import ClientErrors as ClientErrors
from ._client import ClientXML as ClientXML
from ._constants import *
from ._elements import FloatElement as FloatElement
from ._elements import Identifier as Identifier
from ._elements import IntElement as IntElement
from ._elements import StringElement as StringElement
from ._elements import WMElement as WMElement
from ._kernel import Kernel as Kernel
from ._stand_in import install as install


def __getattr__(name: str) -> _NoReturn:
    raise AttributeError(f"tercel.sml does not provide {name}")

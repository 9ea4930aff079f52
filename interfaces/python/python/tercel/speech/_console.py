"""The remote console of a Quake II or OpenArena server that has Tercel's bots."""

import re
import socket
import time
from typing import Literal, TypeAlias

from ._errors import SpeechError
from ._orders import PHRASES, Order

Game: TypeAlias = Literal["quake2", "openarena"]

_COMMANDS = {"quake2": "sv tercel", "openarena": "tercel"}
_OUT_OF_BAND = b"\xff\xff\xff\xff"
_REPLY = _OUT_OF_BAND + b"print\n"

_PATIENCE_SECONDS = 2.0
# Nothing marks the last packet of a reply, so it has ended when no other follows for this long.
_LULL_SECONDS = 0.15
# ioquake3 silently drops an address's commands past a burst of 10 and then one a second. This keeps a margin.
_BURST = 8
_INTERVAL_SECONDS = 1.05


class RemoteConsole:
    """Sends orders to a server. Every failure is a `SpeechError`, whose message never has the password."""

    def __init__(self, game: Game, password: str, port: int, host: str = "127.0.0.1") -> None:
        if game not in _COMMANDS:
            raise SpeechError(f"the game must be one of {', '.join(_COMMANDS)}")
        if not 0 < port < 65536:
            raise SpeechError(f"{port} is not a port")
        if not _is_one_word(password):
            raise SpeechError("the password must be one word of ASCII, with no quote, `;`, `\\`, `$`, `//` or `/*`")
        self._command = _COMMANDS[game]
        self._password = password
        self._address = (host, port)
        # When the server will have forgotten all the commands so far.
        self._forgotten_at = time.monotonic()

    def names(self) -> list[str]:
        """The names of the server's bots."""
        lines = self._ask("list")
        names = [found[1] for line in lines if (found := re.match(r"tercel: (\S+) .+? -?\d+ frags?\b", line))]
        if not names and "tercel: there are no bots" not in lines:
            raise self._failure(lines)
        return names

    def send(self, order: Order) -> str:
        """Gives an order, and returns the server's report, such as `ordered bot-1, bot-2: formation`."""
        check_name(order.addressee)
        if order.phrase not in PHRASES:
            raise SpeechError(f"{order.phrase!r} is not an order")
        lines = self._ask(f"order {order}")
        for line in lines:
            if line.startswith("tercel: ordered "):
                return line.removeprefix("tercel: ")
        raise self._failure(lines)

    def _ask(self, arguments: str) -> list[str]:
        """The lines of the server's reply to one of Tercel's commands."""
        self._keep_pace()
        host, port = self._address
        try:
            # With a socket for each command, a late reply cannot be taken for the next command's.
            with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as link:
                link.connect(self._address)
                link.send(_OUT_OF_BAND + f"rcon {self._password} {self._command} {arguments}".encode("ascii"))
                packets = _replies(link)
        except (OSError, UnicodeError) as error:
            raise SpeechError(f"cannot reach a server at {host}:{port}: {error}") from error
        if not packets:
            raise SpeechError(f"the server at {host}:{port} did not answer in {_PATIENCE_SECONDS:g} seconds")
        # Control characters are left out, so that a server cannot write them to the terminal.
        text = re.sub(r"[^\n -~\xa0-\xff]", "", b"".join(packets).decode("latin-1"))
        return [line.strip() for line in text.splitlines() if line.strip()]

    def _keep_pace(self) -> None:
        now = time.monotonic()
        self._forgotten_at = max(self._forgotten_at, now) + _INTERVAL_SECONDS
        time.sleep(max(0.0, self._forgotten_at - now - _BURST * _INTERVAL_SECONDS))

    def _failure(self, lines: list[str]) -> SpeechError:
        if not lines:
            return SpeechError("the server's answer is empty; is it running Tercel's bots?")
        return SpeechError("the server answered: " + " ".join(lines).replace(self._password, "***"))


def check_name(name: str) -> None:
    """Refuses a name that a console would take for more than a name."""
    if not _is_one_word(name):
        raise SpeechError(
            f"the name {name!r} cannot be sent to a server: it must be one word of ASCII, "
            "with no quote, `;`, `\\`, `$`, `//` or `/*`"
        )


def _is_one_word(text: str) -> bool:
    """Whether a console leaves the text as it is. Quake II expands `$name`, and `//` and `/*` start comments."""
    return bool(re.fullmatch(r"[!-~]+", text)) and not re.search(r"""["';\\$]|//|/\*""", text)


def _replies(link: socket.socket) -> list[bytes]:
    """The text of each packet of a reply."""
    packets: list[bytes] = []
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (left := deadline - time.monotonic()) > 0:
        link.settimeout(min(left, _LULL_SECONDS) if packets else left)
        try:
            packet = link.recv(65536)
        except TimeoutError:
            break
        if packet.startswith(_REPLY):
            packets.append(packet.removeprefix(_REPLY))
    return packets

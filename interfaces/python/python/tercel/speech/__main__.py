"""Turns speech into orders for bots, and prints a line for each, such as `alpha, follow me`."""

import argparse
import os
import sys

from numpy.typing import ArrayLike

from ._console import Game, RemoteConsole, check_name
from ._errors import SpeechError
from ._microphone import recordings
from ._model import DEFAULT_MODEL
from ._orders import PHRASES, Refusal
from ._recogniser import Recogniser

PASSWORD_VARIABLE = "TERCEL_RCON_PASSWORD"


def main(arguments: list[str] | None = None) -> int:
    """The exit status: 1 if a file gave no order that was delivered, and 2 if listening could not start."""
    parser = _parser()
    options = parser.parse_intermixed_args(arguments)
    if not (options.names or options.name or options.quake2 or options.openarena):
        parser.error("give the bots' names with --names, or a server to ask for them")
    try:
        console = _console(options)
        recogniser = _recogniser(options.names, dict(options.name), options.model, console)
        if options.files:
            delivered = [_deliver(recogniser, console, f"{path}: ", path) for path in options.files]
            return 0 if all(delivered) else 1
        for samples, rate in recordings():
            _deliver(recogniser, console, "", samples, rate)
    except SpeechError as error:
        _report(f"error: {error}")
        return 2
    except BrokenPipeError:
        # The game has ended. Python flushes the output again as it leaves, which must not fail in its turn.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m tercel.speech",
        description=__doc__,
        epilog=f"Say a name or 'everyone', and then one of: {', '.join(PHRASES)}. "
        f"A server's password is taken from the environment variable {PASSWORD_VARIABLE}.",
    )
    parser.add_argument("files", metavar="WAV", nargs="*", help="a recording of one order; with none, push-to-talk")
    parser.add_argument(
        "--names", metavar="A,B", type=_names, action="extend", default=[], help="the bots (default: the server's)"
    )
    parser.add_argument(
        "--name",
        metavar="NAME=WORDS",
        type=_spoken_name,
        action="append",
        default=[],
        help="a bot and how its name is said, as in 'Xaero=zero'; may be repeated",
    )
    parser.add_argument(
        "--model",
        default=DEFAULT_MODEL,
        help="a folder with a Whisper model for English, or its name on the Hugging Face hub (default: %(default)s)",
    )
    server = parser.add_mutually_exclusive_group()
    server.add_argument("--quake2", metavar="[HOST:]PORT", type=_address, help="send orders to a Quake II server")
    server.add_argument("--openarena", metavar="[HOST:]PORT", type=_address, help="send orders to an OpenArena server")
    return parser


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _spoken_name(text: str) -> tuple[str, str]:
    name, _, words = text.rpartition("=")
    if not name.strip() or not words.strip():
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=WORDS")
    return name.strip(), words


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not port.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not PORT or HOST:PORT")
    return host or "127.0.0.1", int(port)


def _console(options: argparse.Namespace) -> RemoteConsole | None:
    if not (options.quake2 or options.openarena):
        return None
    game: Game = "quake2" if options.quake2 else "openarena"
    host, port = options.quake2 or options.openarena
    password = os.environ.get(PASSWORD_VARIABLE)
    if not password:
        setting = "rcon_password" if game == "quake2" else "rconpassword"
        raise SpeechError(f"set the environment variable {PASSWORD_VARIABLE} to the server's {setting}")
    return RemoteConsole(game, password, port, host)


def _recogniser(names: list[str], spoken: dict[str, str], model: str, console: RemoteConsole | None) -> Recogniser:
    if console:
        if not names:
            names = console.names()
            if not names:
                raise SpeechError("the server has no bots: add some first, or give their names with --names")
            _report(f"The server's bots are {', '.join(names)}.")
        for name in [*names, *spoken]:
            check_name(name)
    return Recogniser(names, spoken, model)


def _deliver(
    recogniser: Recogniser, console: RemoteConsole | None, label: str, audio: str | ArrayLike, rate: int | None = None
) -> bool:
    """Passes on the order in one recording, or reports why not. A failure does not stop the recordings after it."""
    try:
        verdict = recogniser.judge(audio, rate)
        if isinstance(verdict, Refusal):
            _report(f"{label}refused: {verdict.reason}")
            return False
        print(verdict, flush=True)
        if console:
            _report(label + console.send(verdict))
    except SpeechError as error:
        _report(f"{label}error: {error}")
        return False
    return True


def _report(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main())

import io
import json
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import soxr
from huggingface_hub import try_to_load_from_cache
from tercel.speech import LONGEST_SECONDS, PHRASES, Order, Recogniser, Refusal, RemoteConsole, SpeechError
from tercel.speech.__main__ import main
from tercel.speech._model import DEFAULT_MODEL

NAMES = ["alpha", "bravo", "charlie", "delta", "red", "red2", "bot-1", "Sarge"]
SAID = {"red2": "red two", "bot-1": "bot one", "Xaero": "zero"}
PASSWORD = "open-sesame"
HEADER = b"\xff\xff\xff\xff"


def say(sentence: str, path: str = "said.wav", voice: str = "en") -> str:
    subprocess.run(["espeak-ng", "-v", voice, "-w", path, sentence], check=True)
    return path


@pytest.fixture(scope="module")
def recogniser() -> Recogniser:
    return Recogniser(NAMES, {"Xaero": "zero"})


def test_19_of_20_orders_reach_the_right_bot(recogniser: Recogniser) -> None:
    addressees = [*NAMES, "Xaero", "everyone", "squad"]
    refused = []
    for number in range(20):
        name, phrase = addressees[number % len(addressees)], PHRASES[number % 7 % len(PHRASES)]
        order = recogniser.hear(say(f"{SAID.get(name, name)}, {phrase}", voice=["en", "en-us"][number // 10]))
        assert order in (None, Order("everyone" if name == "squad" else name, phrase))
        if order is None:
            refused.append((name, phrase))
    assert len(refused) <= 1, refused


@pytest.mark.parametrize(
    "sentence",
    [
        "what time is it",
        "don't attack",
        "red, do not attack",
        "echo, follow me",
        "bot two, hold here",
        "bravo, come here",
        "I said alpha follow me",
        "bravo will attack",
        "alpha, attack. bravo, hold here",
        "alpha",
        "attack",
        "delta, hit the",
        "squad, follow",
        "all, attack",
    ],
)
def test_other_talk_is_refused(recogniser: Recogniser, sentence: str) -> None:
    assert recogniser.hear(say(sentence)) is None


def test_names_that_sound_close_are_not_guessed_between() -> None:
    recording = say("erin, hold here", voice="en-us")
    assert Recogniser(["Erin", "bravo"]).hear(recording) == Order("Erin", "hold here")
    assert Recogniser(["Erin", "Aaron"]).judge(recording) == Refusal("two names fit almost equally well")


def test_everyone_is_heard_when_there_are_no_names() -> None:
    assert Recogniser([]).hear(say("everyone, attack")) == Order("everyone", "attack")


def test_silence_and_noise_are_refused(recogniser: Recogniser) -> None:
    hiss = np.random.default_rng(1).uniform(-0.5, 0.5, 16_000)
    tone = np.sin(np.arange(16_000) / 10)
    for samples in ([], np.zeros(16_000), np.ones(16_000), hiss[:10], hiss, np.cumsum(hiss), tone, np.eye(1, 8000)[0]):
        assert recogniser.hear(samples, 16_000) is None
    soundfile.write("empty.wav", [], 16_000)
    assert recogniser.hear("empty.wav") is None


@pytest.mark.parametrize(
    ("rate", "channels", "form", "subtype"),
    [
        (16_000, [1], "WAV", "PCM_U8"),
        (44_100, [0.02, 0.02], "WAV", "PCM_16"),
        (48_000, [0, 1], "WAVEX", "PCM_24"),
        (48_000, [1, -1], "WAV", "FLOAT"),
    ],
)
def test_any_kind_of_wav_file_is_heard(
    recogniser: Recogniser, rate: int, channels: list[float], form: str, subtype: str
) -> None:
    samples, own_rate = soundfile.read(say("charlie, hit the dirt"))
    sound = np.outer(soxr.resample(np.trim_zeros(samples), own_rate, rate), channels)
    soundfile.write("saved.wav", sound, rate, subtype, format=form)
    assert str(recogniser.hear(Path("saved.wav"))) == "charlie, hit the dirt"


def test_a_streamed_header_is_not_believed(recogniser: Recogniser) -> None:
    Path("streamed.wav").write_bytes(subprocess.check_output(["espeak-ng", "--stdout", "bravo, attack"]))
    assert recogniser.hear("streamed.wav") == Order("bravo", "attack")


def test_an_order_is_heard_in_a_room_with_the_click_of_a_key(recogniser: Recogniser) -> None:
    samples, rate = soundfile.read(say("alpha, follow me"))
    generator = np.random.default_rng(1)
    sound = np.pad(samples, rate // 2)
    sound += generator.normal(0, 0.003, len(sound))
    sound[-400:] += generator.normal(0, 0.2, 400) * np.linspace(1, 0, 400)
    assert recogniser.hear((sound * 20_000).astype(np.int16), rate) == Order("alpha", "follow me")


def test_unusable_recordings_are_errors(recogniser: Recogniser) -> None:
    Path("nothing.wav").touch()
    Path("text.wav").write_text("alpha, attack\n" * 10)
    soundfile.write("long.wav", np.zeros(16_000 * LONGEST_SECONDS + 1), 16_000)
    soundfile.write("telephone.wav", np.zeros(8000), 8000)
    soundfile.write("nan.wav", np.full(8000, np.nan), 16_000, "FLOAT")
    problems = {"absent": "No such", "nothing": "empty", "text": "not a WAV", "long": "10 seconds"}
    for name, problem in (problems | {"telephone": "8000 samples", "nan": "not finite"}).items():
        with pytest.raises(SpeechError, match=problem):
            recogniser.hear(f"{name}.wav")
    with pytest.raises(TypeError, match="rate"):
        recogniser.hear(np.zeros(100))


def test_names_are_said_as_people_would() -> None:
    names = {"[IronWolf]": "iron wolf", "unit_42": "unit forty two", "Kyonshi": "Kyonshi", "Chloé": "chloe"}
    recogniser = Recogniser(names)
    for name, said in names.items():
        assert recogniser.hear(say(f"{said}, demolish", voice="en-us")) == Order(name, "demolish")


@pytest.mark.parametrize(
    ("names", "problem"),
    [
        (["红"], "--name '红=WORDS'"),
        (["***"], "cannot pronounce"),
        (["red", "Red"], "sound the same"),
        (["bot-1", "bot_one"], "sound the same"),
        (["knight", "night"], "sound the same"),
        (["Simon", "Symon"], "sound the same"),
        (["Nick", "Nik"], "sound the same"),
        (["NightOwl", "nightowl"], "sound the same"),
        (["every_one"], "sound the same"),
        (["Squad"], "means all bots"),
        (["All"], "means all bots"),
        (["red, two"], "comma"),
        ([""], "empty"),
        ([f"bot-{number}" for number in range(150)], "too many"),
    ],
)
def test_unusable_names_are_errors(names: list[str], problem: str) -> None:
    with pytest.raises(SpeechError, match=problem):
        Recogniser(names)


def test_a_model_is_read_from_a_folder(recogniser: Recogniser, capsys: pytest.CaptureFixture[str]) -> None:
    folder = Path(str(try_to_load_from_cache(DEFAULT_MODEL, "model.safetensors"))).parent
    assert main(["--names", "alpha", "--model", str(folder), say("alpha, attack")]) == 0
    assert capsys.readouterr().out == "alpha, attack\n"


def test_unusable_models_are_errors() -> None:
    def check(model: str, problem: str) -> None:
        with pytest.raises(SpeechError, match=problem):
            Recogniser(NAMES, model=model)

    def write_tokens(end: int) -> None:
        names = ["<|endoftext|>", "<|startofprev|>", "<|startoftranscript|>", "<|notimestamps|>"]
        special = [{"content": name, "id": end + number} for number, name in enumerate(names)]
        Path("tokenizer.json").write_text(json.dumps({"added_tokens": special, "model": {"vocab": {}}}))

    check("./no/such/folder", "not a folder")
    check(".", "cannot read")
    write_tokens(end=50257)
    check(".", "English only")
    write_tokens(end=50256)
    Path("model.safetensors").write_text("half a download")
    check(".", "damaged")


def test_the_command_prints_orders_and_reports_the_rest() -> None:
    files = [say("nice shot", "talk.wav"), "absent.wav", say("key on she, at ease")]
    command = [sys.executable, "-m", "tercel.speech", "--names", "alpha,Kyonshi", "--name", "Kyonshi=key on she"]
    result = subprocess.run([*command, *files], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (1, "Kyonshi, at ease\n")
    assert "talk.wav: refused" in result.stderr and "absent.wav: error" in result.stderr


def test_the_extra_is_optional() -> None:
    program = "import sys; sys.modules['safetensors'] = None; import tercel; print('fine'); import tercel.speech"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert result.stdout == "fine\n" and "pip install 'tercel[speech]'" in result.stderr


def test_push_to_talk(monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]) -> None:
    samples, rate = soundfile.read(say("alpha, hold here"), dtype="float32", always_2d=True)
    takes = [np.tile(samples, (20, 1)), samples[:0], samples]

    def stream(callback: Callable[..., None], **_settings: object) -> nullcontext[None]:
        for block in np.array_split(takes.pop(0), 50):
            callback(block, len(block), None, None)
        return nullcontext()

    device = {"default_samplerate": float(rate)}
    stand_in = SimpleNamespace(InputStream=stream, query_devices=lambda kind: device, PortAudioError=OSError)
    monkeypatch.setitem(sys.modules, "sounddevice", stand_in)
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n" * 6))
    assert main(["--names", "alpha"]) == 0
    printed = capsys.readouterr()
    assert printed.out == "alpha, hold here\n"
    assert "Press Enter" in printed.err and "10 seconds" in printed.err and "no speech" in printed.err


class Server:
    """A remote console on loopback, which answers each command with the next of `replies`, a packet for each text."""

    def __init__(self) -> None:
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.port: int = self.socket.getsockname()[1]
        self.replies: list[list[str]] = []
        self.received: list[bytes] = []

    def serve(self) -> None:
        """Answers until it gets an empty packet."""
        while True:
            packet, sender = self.socket.recvfrom(2048)
            if not packet:
                return
            self.received.append(packet)
            for text in self.replies.pop(0):
                self.socket.sendto(HEADER + b"print\n" + text.encode(), sender)


@pytest.fixture
def server(monkeypatch: pytest.MonkeyPatch) -> Iterator[Server]:
    monkeypatch.setenv("TERCEL_RCON_PASSWORD", PASSWORD)
    monkeypatch.setattr("tercel.speech._console._LULL_SECONDS", 0.05)
    server = Server()
    thread = threading.Thread(target=server.serve, daemon=True)
    thread.start()
    with server.socket:
        yield server
        server.socket.sendto(b"", server.socket.getsockname())
        thread.join()


@pytest.mark.parametrize(("option", "command"), [("--quake2", "sv tercel"), ("--openarena", "tercel")])
def test_a_server_is_asked_for_its_bots_and_given_the_order(
    server: Server, option: str, command: str, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    monkeypatch.setattr("tercel.speech._console._LULL_SECONDS", 0.15)
    server.replies = [
        ["tercel: Sarge    shooter   3 frags  12 waypoints\ntercel: bo", "t-1    shooter  -1 frags   9 waypoints\n"],
        ["tercel: ordered bot-1: formation\n"],
    ]
    assert main([option, str(server.port), say("bot one, follow me")]) == 0
    sent = [f"rcon {PASSWORD} {command} {rest}" for rest in ("list", "order bot-1, follow me")]
    assert server.received == [HEADER + text.encode() for text in sent]
    printed = capsys.readouterr()
    assert printed.out == "bot-1, follow me\n"
    assert "Sarge, bot-1" in printed.err and "ordered bot-1: formation" in printed.err and PASSWORD not in printed.err


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (["Bad rconpassword.\n"], "Bad rconpassword"),
        (["tercel: there is no bot red\n"], "there is no bot red"),
        ([f"\x1bunknown: rcon {PASSWORD}\n"], r"answered: unknown: rcon \*\*\*$"),
        ([""], "is empty"),
        ([], "did not answer"),
    ],
)
def test_any_other_reply_is_a_failure(
    server: Server, reply: list[str], problem: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    if not reply:
        monkeypatch.setattr("tercel.speech._console._PATIENCE_SECONDS", 0.1)
    server.replies = [reply]
    with pytest.raises(SpeechError, match=problem):
        RemoteConsole("openarena", PASSWORD, server.port).send(Order("red", "attack"))


def test_only_plain_words_are_sent(server: Server) -> None:
    console = RemoteConsole("quake2", PASSWORD, server.port)
    for word in ("red;two", "red two", 'red"', "red\\", "red\n", "$red", "red//", ""):
        with pytest.raises(SpeechError, match="cannot be sent"):
            console.send(Order(word, "attack"))
        with pytest.raises(SpeechError, match="password"):
            RemoteConsole("quake2", word, server.port)
    with pytest.raises(SpeechError, match="not an order"):
        console.send(Order("red", "dance"))
    assert not server.received


def test_commands_keep_within_the_rate_limit(server: Server, monkeypatch: pytest.MonkeyPatch) -> None:
    waits: list[float] = []
    monkeypatch.setattr(time, "sleep", waits.append)
    server.replies = [["tercel: there are no bots\n"]] * 11
    console = RemoteConsole("openarena", PASSWORD, server.port)
    start = time.monotonic()
    assert not any(console.names() for _ in range(11))
    assert waits[0] == 0 and time.monotonic() - start + waits[-1] > 3


def test_the_command_needs_a_password_and_bots(server: Server, capsys: pytest.CaptureFixture[str]) -> None:
    server.replies = [["tercel: there are no bots\n"]]
    arguments = ["--quake2", f"127.0.0.1:{server.port}", "any.wav"]
    assert main(arguments) == 2 and "has no bots" in capsys.readouterr().err
    del os.environ["TERCEL_RCON_PASSWORD"]
    assert main(arguments) == 2 and "TERCEL_RCON_PASSWORD" in capsys.readouterr().err

import importlib.metadata
import json
import re
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import tercel

COMMAND = Path(sysconfig.get_path("scripts")) / "tercel"


def run(*words, **options):
    return subprocess.run([COMMAND, *words], capture_output=True, text=True, check=False, **options)


def test_the_command_plays_records_and_views(tmp_path):
    played = run("play", "tanks", "--ticks", "30", "--record", "duell-ü.log", "--json", cwd=tmp_path)
    assert json.loads(played.stdout)["digest"] == tercel.play("tanks", ticks=30)["digest"]
    assert run("view", "duell-ü.log", "-o", "duel.html", cwd=tmp_path).returncode == 0
    assert (tmp_path / "duel.html").read_text().lower().startswith("<!doctype html>")


def test_the_command_gives_its_exit_codes_and_all_of_its_output(tmp_path):
    missing, misused = run("check", "absent.ron"), run("plya")
    assert (missing.returncode, misused.returncode) == (1, 2)
    assert "absent.ron" in missing.stderr + missing.stdout and "Usage: tercel" in misused.stderr
    as_module = subprocess.check_output([sys.executable, "-m", "tercel", "--version"], text=True)
    assert as_module == f"tercel {tercel.__version__}\n"
    (tmp_path / "a.soar").write_text("sp {a (state <s> ^superstate nil) --> (write |no line end|) (halt)}")
    assert "no line end" in run("run", "a.soar", cwd=tmp_path).stdout


def test_ctrl_c_ends_a_command_that_does_not_catch_it():
    # A shell makes a job in the background ignore it.
    command = ["env", "--default-signal=INT", COMMAND, "lsp"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        request = b'{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}'
        server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(request), request))
        server.stdin.flush()
        assert server.stdout.readline().startswith(b"Content-Length")
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == -signal.SIGINT


def test_the_package_has_the_licence_and_a_description_whose_example_runs():
    package = importlib.metadata.distribution("tercel")
    assert package.read_text("licenses/LICENSE") == (Path(__file__).parents[3] / "LICENSE").read_text()
    (example,) = re.findall(r"```python\n(.*?)```", package.read_text("METADATA"), re.DOTALL)
    exec(example, {})  # noqa: S102

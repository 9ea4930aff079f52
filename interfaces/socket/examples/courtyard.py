"""A thief crosses a courtyard, and the built-in guard deals with him.

python3 courtyard.py tercel serve guard --stdio    starts a server of its own
python3 courtyard.py 127.0.0.1:7070                joins `tercel serve guard --listen 7070`
"""

import json
import socket
import subprocess
import sys
from typing import IO, Any

FLAG = {"Choice": ["yes", "no"]}
INTRUDER = {"name": "Text", "distance": "Float", "attacking": FLAG, "entering": FLAG, "rude": FLAG}
VOCABULARY = {
    "name": "courtyard",
    "sensors": {
        "clock": "Float",
        "health": "Float",
        "intruder": {"Object": INTRUDER},
        "at-alarm": FLAG,
        "alarm-ringing": FLAG,
    },
    "commands": {
        "stand": {"Object": {}},
        "aim": {"Object": {"at": "Text"}},
        "run": {"Object": {"to": "Text"}},
        "strike": {"Object": {}},
        "pull-alarm": {"Object": {}},
        "shout": {"Object": {"words": "Text"}},
    },
}


def play(replies: IO[str], requests: IO[str]) -> None:
    def ask(kind: str, **fields: Any) -> Any:
        print(json.dumps({"type": kind, **fields}), file=requests, flush=True)
        reply = json.loads(replies.readline() or sys.exit("the server has gone"))
        if reply["type"] == "error":
            sys.exit(reply["message"])
        return reply

    ask("hello", version=1, vocabulary=VOCABULARY)
    ask("add", agents=["guard"])
    guard = 0
    thief = 12
    blows = 0
    for clock in range(12):
        intruder = {"name": "thief", "distance": thief - guard, "entering": thief < 10} if blows < 2 else None
        sensors = {"clock": clock, "health": 100, "alarm-ringing": True, "intruder": intruder}
        scene = [{"body": ["guard", [guard, 0], [1, 0], 0.5, 0x4080FF]}, {"disc": [[thief, 0], 0.5, 0xFF4040]}]
        mind = ask("tick", sensors={"guard": sensors}, scene=scene, scores={"guard": blows})["agents"]["guard"]
        names = [command["name"] for command in mind["commands"]]
        print(clock, " + ".join("/".join(lane) for lane in mind["stack"]), names)
        guard += "run" in names
        blows += "strike" in names
        thief -= thief - guard > 1
    ask("bye")


if len(sys.argv) == 2 and ":" in sys.argv[1]:
    host, port = sys.argv[1].rsplit(":", 1)
    with socket.create_connection((host, int(port))) as connection:
        play(connection.makefile("r", encoding="utf-8"), connection.makefile("w", encoding="utf-8"))
elif len(sys.argv) > 2:
    with subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as server:
        assert server.stdout and server.stdin
        play(server.stdout, server.stdin)
else:
    sys.exit(__doc__)

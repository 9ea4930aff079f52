"""Relays ViZDoom's state and buttons as JSON Lines. It decides nothing.

The first line in says what to start, and the first line out describes the level. Then each state out is answered by one
tic's buttons in, until the input ends. The list of all objects is never switched on.
"""

from __future__ import annotations

import ctypes.util
import json
import os
import struct
import sys
import zipfile
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from vizdoom import DoomGame

# Before this, floors are reported upside down.
OLDEST = (1, 3, 2)
DEATHMATCH = (
    "-host 1 -deathmatch +sv_forcerespawn 1 +sv_noautoaim 1 +sv_respawnprotect 1 +sv_spawnfarthest 1 "
    "+sv_nocrouch 1 +viz_respawn_delay 0 +name Tercel +viz_bots_path bots.cfg"
)


def send(out: TextIO, kind: str, body: object) -> None:
    out.write(json.dumps({kind: body}, separators=(",", ":")) + "\n")
    out.flush()


def maps_in(wad: Path) -> list[str]:
    """The maps of a WAD, or of a zip archive such as a PK3."""
    with open(wad, "rb") as file:
        if file.read(4) not in (b"IWAD", b"PWAD"):
            with zipfile.ZipFile(file) as archive:
                members = [PurePosixPath(name.lower()) for name in archive.namelist()]
            return [member.stem for member in members if member.match("maps/*.wad")]
        count, start = struct.unpack("<ii", file.read(8))
        file.seek(start)
        entries = struct.iter_unpack("8x8s", file.read(16 * count))
    names = [name.rstrip(b"\0").decode("latin-1").lower() for (name,) in entries]
    return [name for name, following in pairwise(names) if following in ("things", "textmap")]


def game_file(game: DoomGame, package: Path) -> Path:
    """The WAD of the game itself, found as ViZDoom finds it."""
    named = Path(path) if (path := game.get_doom_game_path()) else None
    places = [named, package / named.name] if named else [package / "doom2.wad", package / "freedoom2.wad"]
    found = next((place for place in places if place.is_file()), None)
    if found is None:
        raise ValueError(f"the game's WAD is missing: there is no {' or '.join(map(str, places))}")
    return found


def choose_map(game: DoomGame, package: Path, asked: str | None) -> None:
    """For a map that is not there, ViZDoom waits for ever or plays another, so the name is looked up first.

    The maps are those of the scenario's files, or if they have none, the game's.
    """
    added = [game.get_doom_scenario_path(), *game.get_game_args().split()]
    files = [file for file in map(Path, added) if file.suffix.lower() in (".wad", ".pk3") and file.is_file()]
    files = [file for file in files if maps_in(file)] or [game_file(game, package)]
    maps = sorted({name for file in files for name in maps_in(file)})
    wanted = asked or game.get_doom_map()
    # This is what ViZDoom says for a configuration that names no map, even in a game whose first is `e1m1`.
    if asked is None and wanted == "map01" and maps and wanted not in maps:
        wanted = maps[0]
    if wanted.lower() not in maps:
        sources = " with ".join(file.name for file in files)
        raise ValueError(f"there is no map `{wanted}`; {sources} has {', '.join(maps) or 'none'}")
    game.set_doom_map(wanted)


def configure(asked: dict[str, Any]) -> DoomGame:
    import vizdoom

    game, package = vizdoom.DoomGame(), os.path.dirname(vizdoom.__file__)
    config = os.path.join(vizdoom.scenarios_path, asked["config"])
    if not os.path.isfile(config) or not game.load_config(config):
        raise ValueError(f"{config} is not a configuration that ViZDoom can read")
    choose_map(game, Path(package), asked["map"])
    for name in asked["buttons"]:
        if name not in vizdoom.Button.__members__:
            raise ValueError(f"ViZDoom has no button `{name}`")
        game.add_available_button(vizdoom.Button.__members__[name])
    game.set_mode(vizdoom.Mode.PLAYER)
    game.set_screen_resolution(vizdoom.ScreenResolution.__members__[asked["resolution"]])
    game.set_screen_format(vizdoom.ScreenFormat.DOOM_256_COLORS8)
    game.set_window_visible(False)
    game.set_audio_buffer_enabled(False)
    game.set_objects_info_enabled(False)
    game.set_labels_buffer_enabled(True)
    game.set_seed(asked["seed"])
    if asked["bots"] is not None:
        # Doom splits its arguments at spaces, which the package's path may have.
        with open(os.path.join(package, "bots.cfg"), "rb") as bots, open("bots.cfg", "wb") as copy:
            copy.write(bots.read())
        game.add_game_args(DEATHMATCH)
    return game


def survey(game: DoomGame) -> list[object]:
    """Sectors slow every tic, and cannot be switched off in a running game, so a game is started for them alone."""
    game.set_sectors_info_enabled(True)
    game.init()
    state = game.get_state()
    return [
        [
            it.floor_height,
            it.ceiling_height,
            [[[line.x1, line.y1], [line.x2, line.y2], line.is_blocking] for line in it.lines],
        ]
        for it in (state.sectors or [] if state else [])
    ]


def start(asked: dict[str, Any]) -> DoomGame:
    """A running game. It has sound if there is OpenAL, which on Linux does not come with ViZDoom."""
    import vizdoom

    game = configure(asked)
    game.set_sectors_info_enabled(False)
    game.set_window_visible(asked["window"])
    game.set_audio_buffer_enabled(sys.platform != "linux" or ctypes.util.find_library("openal") is not None)
    game.set_audio_sampling_rate(vizdoom.SamplingRate.SR_11025)
    game.set_audio_buffer_size(1)
    # An echo would hide where a sound comes from.
    game.add_game_args("+snd_efx 0")
    game.init()
    return game


def play(game: DoomGame, asked: dict[str, Any], out: TextIO) -> None:
    import vizdoom

    for _ in range(asked["bots"] or 0):
        game.send_game_command("addbot")
    variables = [vizdoom.GameVariable.__members__[name] for name in asked["variables"]]
    while True:
        state = game.get_state()
        labels = [
            [
                it.object_id,
                it.object_name,
                it.object_category,
                [it.object_position_x, it.object_position_y, it.object_position_z],
                [it.object_velocity_x, it.object_velocity_y, it.object_velocity_z],
                it.object_angle,
            ]
            for it in (state.labels or [] if state else [])
        ]
        values = [game.get_game_variable(variable) for variable in variables]
        samples = state.audio_buffer if state else None
        power = None if samples is None else (samples.astype(float) ** 2).mean(axis=0).tolist()
        send(out, "state", [values, labels, power, game.get_total_reward(), game.is_episode_finished()])
        if not (line := sys.stdin.readline()):
            return
        game.make_action(json.loads(line))


def main() -> None:
    # Doom prints on the standard output that it inherits, so the lines go by a copy that it does not get.
    out = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    asked = json.loads(sys.stdin.buffer.readline())
    try:
        import vizdoom
    except ImportError as error:
        return send(out, "missing", str(error))
    if tuple(int(part) for part in vizdoom.__version__.split(".")[:3] if part.isdigit()) < OLDEST:
        return send(out, "missing", f"it has version {vizdoom.__version__}")
    game = None
    try:
        game = configure(asked)
        sectors = survey(game)
        game.close()
        send(out, "level", [[button.name for button in game.get_available_buttons()], sectors])
        game = start(asked)
        play(game, asked, out)
    except Exception as error:  # noqa: BLE001 - ViZDoom's errors have no base class of their own.
        send(out, "failure", str(error))
    finally:
        if game is not None:
            game.close()


if __name__ == "__main__":
    main()

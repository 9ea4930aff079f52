"""Runs a program that was written for Soar, with `tercel.sml` standing in for Soar's own modules."""

import argparse
import os
import runpy
import sys
from pathlib import Path

from . import install
from ._recording import VARIABLE


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tercel.sml", description=__doc__)
    parser.add_argument("--log", metavar="FILE", help=f"record the agents, for `tercel why` and `view` (as {VARIABLE})")
    parser.add_argument("-m", dest="is_module", action="store_true", help="SCRIPT is the name of a module")
    parser.add_argument("script", metavar="SCRIPT", help="the program")
    parser.add_argument("arguments", metavar="...", nargs=argparse.REMAINDER, help="its own arguments")
    options = parser.parse_args()
    if options.log:
        os.environ[VARIABLE] = str(Path(options.log).absolute())
    install()
    sys.argv = [options.script, *options.arguments]
    if options.is_module:
        runpy.run_module(options.script, run_name="__main__", alter_sys=True)
    elif Path(options.script).exists():
        sys.path[0] = str(Path(options.script).resolve().parent)
        runpy.run_path(str(Path(options.script).absolute()), run_name="__main__")
    else:
        parser.error(f"there is no file {options.script}")


if __name__ == "__main__":
    main()

"""The `tercel` command, which is also `python -m tercel`."""

import os
import signal
import sys

from . import _native


def main() -> int:
    """Runs the command with this process's arguments, and returns its exit code."""
    # Python's handler only sets a flag, which nothing would look at until the command had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # ViZDoom is likely to be installed beside this package, even if the environment has not been activated.
    os.environ.setdefault("TERCEL_PYTHON", sys.executable)
    return _native.run_command(["tercel", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())

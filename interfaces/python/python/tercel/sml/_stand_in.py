"""Standing in for Soar's own Python modules."""

import importlib.machinery
import os
import sys
from pathlib import Path
from types import ModuleType

NAMES = ("soar_sml", "Python_sml_ClientInterface")
# It has a module of each name, which only calls `install`.
MODULES = str(Path(__file__).with_name("_modules"))


def _home(name: str) -> str:
    """Programs find Soar's folder by its module's `__file__`, so that stays what it would have been, if it is known."""
    real = importlib.machinery.PathFinder.find_spec(name, [folder for folder in sys.path if folder != MODULES])
    return real.origin if real and real.origin else str(Path(os.environ.get("SOAR_HOME", MODULES), f"{name}.py"))


def install() -> None:
    """Makes later imports of `soar_sml` and `Python_sml_ClientInterface` give `tercel.sml`, in child processes too."""
    contents = vars(sys.modules["tercel.sml"])
    for name in NAMES:
        module = sys.modules[name] = ModuleType(name, contents["__doc__"])
        vars(module).update({key: value for key, value in contents.items() if key[0] != "_" or key == "__getattr__"})
        module.__file__ = _home(name)
    if MODULES not in sys.path:
        sys.path.insert(1, MODULES)
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [MODULES, os.environ.get("PYTHONPATH")]))

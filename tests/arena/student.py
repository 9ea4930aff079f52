"""Student's t for the experiments here, from the one copy that the Python package has."""

import importlib.util
from pathlib import Path

CONFIDENCE = 0.99
# It is loaded by its path, because importing the package would need its native half to be built.
_SOURCE = Path(__file__).parents[2] / "interfaces/python/python/tercel/_statistics.py"
_spec = importlib.util.spec_from_file_location("tercel_statistics", _SOURCE)
assert _spec is not None and _spec.loader is not None
_statistics = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(_statistics)


def margin(values: list[float]) -> float:
    """Half the width of the two-sided interval of the values' mean."""
    return float(_statistics.margin(values, CONFIDENCE))

import re
import runpy
from pathlib import Path

import pytest


def test_the_guide_runs(checkout: Path) -> None:
    examples = re.findall(r"```python\n(.*?)```", (checkout / "docs/python.md").read_text(), re.DOTALL)
    assert examples
    Path("guide.py").write_text("\n".join(examples))
    runpy.run_path("guide.py")


def test_the_example_runs(checkout: Path, capsys: pytest.CaptureFixture[str]) -> None:
    runpy.run_path(str(checkout / "interfaces/python/examples/experiment.py"))
    printed = capsys.readouterr().out
    assert "100 of 100 delivered" in printed and re.search(r"tank +7 +score +5 ", printed)

"""A table of results."""

import csv
import io
import re
from dataclasses import dataclass, field
from typing import Any

from ._arguments import PathLike, extra
from ._saving import save


def _shown(value: object) -> str:
    return "" if value is None else f"{value:.5g}" if isinstance(value, float) else str(value)


def _inert(value: object) -> object:
    """A spreadsheet would run text that starts as a formula does."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value


def _is_table(content: bytes) -> bool:
    """Whether it is laid out exactly as `to_csv` writes, which no spreadsheet keeps. CSV has no room for a checksum."""
    cell = rb'(?:(?:"[^"]*")+|-?[0-9.]+(?:e[-+][0-9]+)?|-?inf|nan|True|False)'
    if not re.fullmatch(rb'(?:"knowledge"(?:,%s)*\r\n(?:%s(?:,%s)*\r\n)+)?' % (cell, cell, cell), content):
        return False
    return len({len(row) for row in csv.reader(io.StringIO(content.decode("latin-1"), newline=""))}) <= 1


@dataclass(frozen=True)
class Table:
    """What a sweep found. It prints as aligned columns."""

    rows: list[dict[str, Any]]
    """For each `knowledge`, point of the grid and `metric`: `runs`, `mean`, `deviation`, `low` and `high`.

    `stopped` counts the matches that are left out because an agent broke down in them, and `halted` those among the
    `runs` in which one halted of its own accord.
    """
    runs: list[dict[str, Any]] = field(repr=False)
    """For each match: its `knowledge`, point of the grid, `seed`, `digest`, `metrics`, and the agents that `stopped`."""

    def to_pandas(self) -> Any:
        """The rows, as a DataFrame."""
        return extra("pandas").DataFrame(self.rows)

    def to_csv(self, path: PathLike, *, force: bool = False) -> None:
        """Writes the rows. Text is quoted, and gets a leading `'` if a spreadsheet would take it for a formula.

        Unless it is to `force`, it replaces only an earlier table, and raises a `FileExistsError` for any other file.
        """
        text = io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_inert, line) for line in self._lines())
        save(path, text.getvalue().encode(), lambda old: force or _is_table(old))

    def _lines(self) -> list[list[Any]]:
        return [list(row) for row in self.rows[:1]] + [list(row.values()) for row in self.rows]

    def __str__(self) -> str:
        columns = []
        for column in zip(*self._lines(), strict=True):
            cells = [_shown(value) for value in column]
            align = str.ljust if isinstance(column[-1], str) else str.rjust
            width = max(map(len, cells))
            columns.append([align(cell, width) for cell in cells])
        return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))

"""From a table of text to a data frame of numbers, truth values and text."""

import math
import re
import warnings
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, Optional

from baselines_tf2.reporting.tables.layout import Table
from baselines_tf2.reporting.tables.numbers import decimal_marks, is_number_like, read_number, read_plain

if TYPE_CHECKING:
    import pandas as pd

_MISSING = frozenset({"", "nan", "na", "n/a", "#n/a", "<na>", "none", "null"})
_TRUTH = {"true": True, "false": False}
_ADVICE = "Make it a plain number, with no thousands separator or unit, or delete the line."


def to_frame(table: Table, source: str, numbers: Collection[str] = (), counts: Collection[str] = ()) -> "pd.DataFrame":
    """A column for each of the table's. One of numbers among which something else stands stays text, with a warning.

    :param source: what the warning calls the table.
    :param numbers: the columns that must hold a number in each row.
    :param counts: those of them whose numbers must be whole.
    """
    import pandas as pd  # Slow to import, and workers only write.

    lines = [row.line for row in table.rows]
    columns = {name: [row.cells[index] for row in table.rows] for name, index in _labels(table).items()}
    plain = {name: values for name, cells in columns.items() if (values := read_plain(cells)) is not None}
    others = [name for name in columns.keys() - plain if name in numbers or _holds_numbers(columns[name])]
    if others or table.separator == ";":  # A spreadsheet has been at work, so a point may not be a decimal one.
        plain = {}
    marks = {name: decimal_marks(x) for name, x in columns.items() if name not in plain and _holds_numbers(x)}
    usual = _usual_mark(table.separator, columns, marks, numbers)
    frame = {}
    for name, cells in columns.items():
        values = plain.get(name)
        if values is not None and name in numbers:  # What is amiss is named further down.
            sound = values.dtype == int and (values >= 0).all() if name in counts else all(cells)
            values = values.astype(int if name in counts else float) if sound else None
        if values is not None:
            frame[name] = values
            continue
        own = marks.get(name, set())
        decimal = min(own) if len(own) == 1 and (table.separator != "," or own == {"."}) else usual
        if name in numbers:
            read = [_count(x, decimal) if name in counts else read_number(x, decimal, own == {decimal}) for x in cells]
            if None in read:
                raise ValueError(_complaint(name, lines, cells, read))
            frame[name] = pd.Series(read, dtype=int if name in counts else float)
            continue
        if name in marks:
            read = [math.nan if x.lower() in _MISSING else read_number(x, decimal, own == {decimal}) for x in cells]
            if None not in read:
                frame[name] = pd.Series(read)
                continue
            warnings.warn(f"{source}: a column stays text, since {_complaint(name, lines, cells, read)}", stacklevel=3)
        frame[name] = pd.Series(_words(cells))
    return pd.DataFrame(frame)


def is_word(cell: str) -> bool:
    """Whether a cell is text that can stand for nothing else: no number, truth value or missing value."""
    return cell[:1].isalpha() and cell.lower() not in {*_MISSING, *_TRUTH} and not is_number_like(cell)


def _labels(table: Table) -> dict[str, int]:
    """Each column that has a name or a value, under the label that pandas would give it."""
    labels: dict[str, int] = {}
    for index, name in enumerate(table.names):
        if name or any(row.cells[index] for row in table.rows):
            label, copies = name or f"Unnamed: {index}", 0
            while label in labels:
                copies += 1
                label = f"{name}.{copies}"
            labels[label] = index
    return labels


def _holds_numbers(cells: Sequence[str]) -> bool:
    present = [cell for cell in cells if cell.lower() not in _MISSING]
    return bool(present) and 2 * sum(map(is_number_like, present)) >= len(present)


def _usual_mark(
    separator: str, columns: dict[str, list[str]], marks: dict[str, set[str]], numbers: Collection[str]
) -> str:
    """The decimal mark of the columns that prove none themselves."""
    commas = [name for name, proved in marks.items() if "," in proved]
    points = [name for name, proved in marks.items() if "." in proved]
    if separator == "," and len(commas) == 1 and commas[0] not in numbers:  # It may be logged text, such as "3,4".
        return "."
    if separator == ";" and not commas and not points:  # Nothing tells what 1.234 or 1,234 is, so leave it in doubt.
        return "," if any("." in cell for name in marks.keys() - numbers for cell in columns[name]) else "."
    return "," if len(commas) > len(points) else "."


def _count(cell: str, decimal: str) -> Optional[float]:
    number = read_number(cell, decimal, grouped=True)
    may_be_thousands = re.fullmatch(rf"\d{{1,3}}[{decimal}]000", cell)
    return None if number is None or may_be_thousands or not (number >= 0 and number % 1 == 0) else number


def _complaint(name: str, lines: Sequence[int], cells: Sequence[str], read: list[Optional[float]]) -> str:
    index = read.index(None)
    return f"line {lines[index]} has {cells[index]!r} in column {name}. {_ADVICE}"


def _words(cells: Sequence[str]) -> list[Any]:
    present = [cell for cell in cells if cell not in ("", "nan")]
    values = {cell: _TRUTH.get(cell.lower(), cell) for cell in present}
    if not all(isinstance(value, bool) for value in values.values()):
        values = {cell: cell for cell in present}
    return [values.get(cell, math.nan) for cell in cells]

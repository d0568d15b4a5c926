"""Columns and colours for a terminal."""

from collections.abc import Iterable
from typing import Any

import numpy as np

COLOR_TO_NUM = {
    name: code
    for code, name in enumerate(["gray", "red", "green", "yellow", "blue", "magenta", "cyan", "white", "crimson"], 30)
}


def fmt_item(item: Any, min_width: int) -> str:
    """One value, aligned right. Floats get five decimals, or an exponent if they are very small or large."""
    if isinstance(item, np.ndarray):
        item = item.item()
    if isinstance(item, (float, np.floating)):
        extreme = abs(item) > 1e4 or 0 < abs(item) < 1e-4
        item = format(item, "7.2e" if extreme else "7.5f")
    return str(item).rjust(min_width)


def fmt_row(width: int, row: Iterable[Any], header: bool = False) -> str:
    """A line of columns, underlined if it is a header."""
    line = " | ".join([fmt_item(item, width) for item in row])
    return f"{line}\n{'-' * len(line)}" if header else line


def colorize(string: str, color: str, bold: bool = False, highlight: bool = False) -> str:
    """The text between the ANSI codes for a colour of ``COLOR_TO_NUM``; ``highlight`` colours its background."""
    code = COLOR_TO_NUM[color] + (10 if highlight else 0)
    return f"\x1b[{code}{';1' if bold else ''}m{string}\x1b[0m"

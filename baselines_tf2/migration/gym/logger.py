"""gym's messages, with ``%`` formatting and a threshold."""

import warnings
from typing import Any

DEBUG, INFO, WARN, ERROR, DISABLED = 10, 20, 30, 40, 50
MIN_LEVEL = WARN


def set_level(level: int) -> None:
    """Drop messages below this level."""
    global MIN_LEVEL
    MIN_LEVEL = level


setLevel = set_level


def _print(level: int, label: str, msg: str, args: tuple[Any, ...]) -> None:
    if level >= MIN_LEVEL:
        print(f"{label}: {msg % args if args else msg}")


def debug(msg: str, *args: Any) -> None:
    """Print at level ``DEBUG``."""
    _print(DEBUG, "DEBUG", msg, args)


def info(msg: str, *args: Any) -> None:
    """Print at level ``INFO``."""
    _print(INFO, "INFO", msg, args)


def warn(msg: str, *args: Any) -> None:
    """Issue a Python warning, at level ``WARN``."""
    if MIN_LEVEL <= WARN:
        warnings.warn(f"WARN: {msg % args if args else msg}", stacklevel=2)


def error(msg: str, *args: Any) -> None:
    """Print at level ``ERROR``."""
    _print(ERROR, "ERROR", msg, args)

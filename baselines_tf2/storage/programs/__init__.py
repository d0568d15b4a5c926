"""Schedules as data: a small instruction set, and an interpreter for it that can only do arithmetic."""

from typing import Any, Optional

from baselines_tf2.storage.programs.interpreter import evaluate
from baselines_tf2.storage.programs.primitives import ProgramError
from baselines_tf2.storage.records import Code, Function

__all__ = ["ProgramError", "constant_value", "evaluate", "summarize_schedule"]


def constant_value(program: Any) -> Optional[float]:
    """The number that a function returns if all it does is return it, as the functions of ``constfn`` do."""
    if not isinstance(program, Function) or not isinstance(program.code, Code):
        return None
    body = program.code.instructions
    if len(body) != 2 or body[0][0] not in ("constant", "load") or body[0] == ["load", *program.code.positional[:1]]:
        return None
    try:
        return evaluate(program, 1.0)
    except ProgramError:
        return None


def summarize_schedule(program: Any) -> Optional[str]:
    """The course of a stored schedule in a few words, or None if it cannot be evaluated."""
    try:
        start, middle, end = (evaluate(program, progress) for progress in (1.0, 0.5, 1e-12))
    except ProgramError:
        return None
    return f"schedule: {start:.4g} at the start, {middle:.4g} halfway, {round(end, 11):.4g} at the end"

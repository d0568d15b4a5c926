"""All that a stored schedule can do to values. Each operation takes time and memory in proportion to its operands."""

import bisect
import math
import operator
from collections.abc import Callable
from typing import Any, Optional

import numpy as np

from baselines_tf2.storage.limits import MAX_STEPS
from baselines_tf2.storage.records import Reference

NUMBERS = (int, float, np.number, np.bool_)
MAX_INTEGER = 2**63 - 1


class ProgramError(ValueError):
    """A stored schedule cannot be evaluated. The message says why."""


class StatefulError(ProgramError):
    """A schedule changes something that outlives the call."""

    def __str__(self) -> str:
        return "it keeps state from one call to the next"


class Text:
    """A formatted string, whose content is not computed: it can only be printed, and printing does nothing."""


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int) and abs(base) > 1 and exponent > 63:
        raise ProgramError("an integer grows past the limit of 64 bits")
    return base**exponent


def _round(number: Any, ndigits: Optional[int] = None) -> Any:
    return round(number, ndigits if ndigits is None else max(ndigits, -400))


def _linspace(start: float, stop: float, num: int = 50) -> np.ndarray:
    return np.linspace(float(start), float(stop), min(num, MAX_STEPS))


_ARITHMETIC = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "//": operator.floordiv},
    **{"%": operator.mod, "**": _power, "&": operator.and_, "|": operator.or_},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
}
_GENERAL = {
    **{"==": operator.eq, "!=": operator.ne},
    **{"in": lambda item, items: item in items, "not in": lambda item, items: item not in items},
}
_MATH = """acos asin atan atan2 ceil copysign cos cosh degrees e erf exp expm1 fabs floor fmod hypot inf isclose
    isfinite
    isinf isnan log log10 log1p log2 pi pow radians sin sinh sqrt tan tanh tau trunc"""
_NUMPY = """abs absolute add all any arccos arcsin arctan argmax argmin array asarray ceil clip cos cosh count_nonzero
    cumsum digitize divide e exp exp2 expm1 fabs float32 float64 floor fmax fmin fmod inf int32 int64 interp isclose log
    log10 log1p log2 max maximum mean min minimum mod multiply pi polyval power prod remainder rint round searchsorted
    sign sin sinh sqrt square subtract sum tan tanh true_divide trunc where"""
_BUILTINS = (abs, all, any, bool, divmod, enumerate, float, int, iter, len, list, max, min, next, range, reversed)
_MODULES: dict[str, dict[str, Any]] = {
    "math": {name: getattr(math, name) for name in _MATH.split()},
    "numpy": {
        **{name: getattr(np, name) for name in _NUMPY.split()},
        **{"float": float, "int": int, "amax": np.max, "amin": np.min, "around": np.round, "round_": np.round},
        **{"Inf": math.inf, "math": Reference("math"), "linspace": _linspace},
    },
    "bisect": {name: getattr(bisect, name) for name in ("bisect", "bisect_left", "bisect_right")},
    "builtins": {
        **{function.__name__: function for function in (*_BUILTINS, sorted, sum, tuple, zip)},
        **{"pow": _power, "round": _round, "print": print},
    },
}
_KEYWORDS = {"left", "right", "a_min", "a_max", "min", "max", "side", "ndigits", "decimals", "reverse", "start"}
_KEYWORDS |= {"default", "num", "xp", "fp"}
METHODS = {dict: ("get", "items", "keys", "values"), list: ("index",), tuple: ("index",)}
METHODS |= dict.fromkeys((np.ndarray, np.generic), ("item", "sum", "min", "max", "mean", "tolist"))


def module_name(reference: Reference) -> Optional[str]:
    """The allowed module that a reference points into, whichever private part of it defines the name."""
    package = reference.package.lstrip("_")
    return package if package in _MODULES and not reference.module.startswith("numpy.random") else None


def primitive(reference: Reference) -> Any:
    """The allowed function or constant of this name."""
    members = _MODULES.get(module_name(reference) or "", {})
    if reference.name not in members:
        raise ProgramError(f"it uses {reference}, which is not arithmetic that the interpreter knows")
    return members[reference.name]


def apply_operator(symbol: str, left: Any, right: Any) -> Any:
    """Apply an arithmetic or comparison operator."""
    if symbol == "%" and isinstance(left, str):
        return Text()
    if symbol == "+" and isinstance(left, (list, tuple)) and type(left) is type(right):
        return left + right
    if symbol in _GENERAL:
        if isinstance(left, (np.ndarray, np.generic)) or isinstance(right, (np.ndarray, np.generic)):
            _require_vectors(left, right)
        return _GENERAL[symbol](left, right)
    if symbol not in _ARITHMETIC or not all(isinstance(item, (*NUMBERS, np.ndarray)) for item in (left, right)):
        raise ProgramError(f"it applies {symbol} to {type(left).__name__} and {type(right).__name__}")
    _require_vectors(left, right)
    return _ARITHMETIC[symbol](left, right)


def call_primitive(reference: Reference, args: list[Any], keywords: dict[str, Any]) -> Any:
    """Call an allowed function."""
    function: Callable[..., Any] = primitive(reference)
    if function is print:
        return None
    if not _KEYWORDS.issuperset(keywords):
        raise ProgramError(f"it passes {sorted(keywords)} to {reference}")
    if module_name(reference) == "numpy" or function in (_power, _round, divmod):
        _require_vectors(*args, *(item for key, item in keywords.items() if key != "side"))
    if function in (_power, divmod):
        apply_operator("-", *args)  # checks the operands' types
    if function is sum:
        args = [list(args[0]), *args[1:]]
        _require_vectors(*args, *keywords.values())
    if function in (zip, enumerate, reversed, iter):
        return iter(list(function(*map(list, args[:1]), *args[1:], **keywords)))
    return function(*args, **keywords)


def _require_vectors(*values: Any) -> None:
    """Keep NumPy to numbers and vectors: no broadcasting into large results, no object arrays, no type names."""
    for value in values:
        flat = isinstance(value, (list, tuple)) and all(isinstance(item, NUMBERS) for item in value)
        if not (flat or value is None or isinstance(value, NUMBERS) or getattr(value, "ndim", 2) <= 1):
            raise ProgramError("it computes with something other than numbers and vectors")

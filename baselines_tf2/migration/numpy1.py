"""NumPy with the names that it has removed since 1.19."""

import functools
import importlib
import sys
from typing import Any

import numpy as np

from baselines_tf2.migration.hooks import is_users_code

# For each old name, the module and the name of what stands for it; no name means the module itself.
REMOVED = {
    **{name: ("builtins", name) for name in ("float", "int", "complex", "object", "str")},
    **dict.fromkeys(("Inf", "Infinity", "infty", "PINF"), ("numpy", "inf")),
    **dict.fromkeys(("NaN", "NAN"), ("numpy", "nan")),
    **{name: (__name__, name) for name in ("NINF", "asfarray", "asscalar", "in1d")},
    "unicode": ("builtins", "str"),
    "bool8": ("numpy", "bool_"),
    "int0": ("numpy", "intp"),
    "float_": ("numpy", "float64"),
    "longfloat": ("numpy", "longdouble"),
    "complex_": ("numpy", "complex128"),
    "string_": ("numpy", "bytes_"),
    "unicode_": ("numpy", "str_"),
    "product": ("numpy", "prod"),
    "cumproduct": ("numpy", "cumprod"),
    "alltrue": ("numpy", "all"),
    "sometrue": ("numpy", "any"),
    "round_": ("numpy", "round"),
    "trapz": ("numpy", "trapezoid"),
    "row_stack": ("numpy", "vstack"),
    "mat": ("numpy", "asmatrix"),
    "VisibleDeprecationWarning": ("numpy.exceptions", "VisibleDeprecationWarning"),
    "RankWarning": ("numpy.exceptions", "RankWarning"),
    "AxisError": ("numpy.exceptions", "AxisError"),
    "math": ("math", ""),
    "warnings": ("warnings", ""),
}

NINF = -np.inf


def asfarray(a: Any, dtype: Any = np.float64) -> np.ndarray:
    """``a`` as an array of floats."""
    return np.asarray(a, dtype if np.issubdtype(dtype, np.inexact) else np.float64)


def asscalar(a: Any) -> Any:
    """The one element of an array, as a Python value."""
    return a.item()


def in1d(ar1: Any, ar2: Any, assume_unique: bool = False, invert: bool = False) -> np.ndarray:
    """``np.isin``, flattened."""
    return np.isin(ar1, ar2, assume_unique, invert).ravel()


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    home, new_name = REMOVED.get(name, ("numpy", name))
    module = importlib.import_module(home)
    return getattr(module, new_name) if new_name else module


def _array(real_array: Any, *args: Any, **kwargs: Any) -> np.ndarray:
    if kwargs and kwargs.get("copy") is False and is_users_code(sys._getframe(1).f_globals):
        kwargs["copy"] = None  # False used to mean "only if needed", and now means "never"
    return real_array(*args, **kwargs)


def install() -> None:
    """Put the removed names back on ``numpy``, and let the user's ``np.array(x, copy=False)`` copy when it must."""
    for name in REMOVED:
        vars(np).setdefault(name, __getattr__(name))
    np.array = functools.update_wrapper(functools.partial(_array, np.array), np.array)

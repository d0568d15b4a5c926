"""An algorithm's constructor is the one declaration of its hyperparameters.

Each argument is kept in the attribute of the same name, saved, and accepted by ``load``. Annotating it with one of the
types here has it checked at construction, at ``load`` and at each ``learn``.
"""

import functools
import inspect
import math
import numbers
import typing
import warnings
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, Optional, TypeVar, Union

from baselines_tf2.core.schedules import SCHEDULES

_Function = TypeVar("_Function", bound=Callable[..., Any])

#: More steps than any training takes.
ENDLESS = 2**62
COMPUTE_DTYPES = ("float32", "bfloat16")


class Rule(NamedTuple):
    """What a value must be, in words, and a function that returns its normal form or raises ValueError."""

    wanted: str
    clean: Callable[[Any], Any]
    saved: bool = True
    #: Whether a function is one of the progress remaining, which a file can hold without its code.
    is_schedule: bool = False


class Constant(float):
    """A number that also serves as a schedule, because old scripts call ``model.learning_rate(progress)``."""

    def __call__(self, _progress: float) -> float:
        return float(self)


def number(value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """A real number within the bounds, as a float."""
    if getattr(value, "size", None) == 1 and hasattr(value, "item"):
        value = value.item()
    if not (isinstance(value, numbers.Real) or getattr(value, "shape", None) == ()) or not low <= value <= high:
        raise ValueError
    return float(value)


class _Doubtful(Exception):
    """A number outside its usual range. Stable Baselines took it, so it only warns.

    Its argument is the value to go on with.
    """


def _usually(value: Any, low: float, high: float = math.inf) -> float:
    if not low <= number(value) <= high:
        raise _Doubtful(number(value))
    return number(value)


def whole(value: Any, low: int) -> int:
    """A whole number, also if it is written as ``1e5``, as an int."""
    if not number(value, low).is_integer():
        raise ValueError
    return int(number(value)) if hasattr(value, "shape") and value.shape else int(value)


def _span(value: Any, low: int) -> int:
    """A size or a period, which scripts compute by division, or set to infinity for no end."""
    exact = min(number(value, low), ENDLESS)
    if exact % 1:
        raise _Doubtful(int(exact))
    return int(exact)


def optional(rule: Rule) -> Rule:
    """The rule, or None."""
    return rule._replace(wanted=f"None or {rule.wanted}", clean=lambda x: None if x is None else rule.clean(x))


def _schedule(value: Any, low: float) -> Callable[[float], float]:
    return value if callable(value) else Constant(_usually(value, low))


def _curve(name: Any) -> str:
    if not isinstance(name, str) or name not in SCHEDULES:
        raise ValueError
    return name


def _compute_dtype(name: Any) -> str:
    if not isinstance(name, str) or name not in COMPUTE_DTYPES:
        raise ValueError
    return name


def _flag(value: Any) -> bool:
    """Text from a command line is taken only if it means what its truth does: "False" would be true."""
    if isinstance(value, str) and value.lower() in ("", "1", "true", "yes"):
        return bool(value)
    return value is not None and bool(number(value))


_COUNT = Rule("a whole number, 1 or more", functools.partial(whole, low=1))
_WHOLE = Rule("a whole number, 0 or more", functools.partial(whole, low=0))
_AMOUNT = Rule("a number, 0 or more", functools.partial(_usually, low=0))
_FRACTION = Rule("a number from 0 to 1", functools.partial(_usually, low=0, high=1))
_SCHEDULED = "or a function of the progress remaining"

Count = Annotated[int, _COUNT]
Whole = Annotated[int, _WHOLE]
#: Like the two above, but a fraction is rounded down with a warning, and infinity is allowed.
Span = Annotated[int, Rule(_COUNT.wanted, functools.partial(_span, low=1))]
WholeSpan = Annotated[int, Rule(_WHOLE.wanted, functools.partial(_span, low=0))]
#: A point in training, which scripts often compute as a fraction of the budget.
Timestep = Annotated[float, Rule("a number", lambda value: int(value) if number(value).is_integer() else float(value))]
Number = Annotated[float, Rule("a number", number)]
Amount = Annotated[float, _AMOUNT]
Fraction = Annotated[float, _FRACTION]
Flag = Annotated[bool, Rule("True or False", _flag)]
Curve = Annotated[str, Rule(f"one of {', '.join(map(repr, SCHEDULES))}", _curve)]
ComputeDtype = Annotated[str, Rule(" or ".join(map(repr, COMPUTE_DTYPES)), _compute_dtype)]
OptionalWhole = Annotated[Optional[int], optional(_WHOLE)]
OptionalAmount = Annotated[Optional[float], optional(_AMOUNT)]
OptionalFraction = Annotated[Optional[float], optional(_FRACTION)]
Schedule = Union[float, Callable[[float], float]]
Rate = Annotated[
    Schedule, Rule(f"a number, 0 or more, {_SCHEDULED}", functools.partial(_schedule, low=0), is_schedule=True)
]
OptionalSchedule = Annotated[
    Optional[Schedule],
    optional(Rule(f"a number {_SCHEDULED}", functools.partial(_schedule, low=-math.inf), is_schedule=True)),
]
#: For a value that needs no check and is no plain data, such as a function.
Saved = Annotated[Optional[Any], Rule("anything", lambda value: value)]
#: For what belongs to the place where the model runs, such as a log folder.
Unsaved = Annotated[Optional[Any], Rule("anything", lambda value: value, saved=False)]


def scheduled(value: Schedule, progress_remaining: float) -> float:
    """A number, or a schedule's value at this point."""
    return float(value(progress_remaining) if callable(value) else value)


def clean(name: str, value: Any, rule: Rule) -> Any:
    """The normal form of a value, or a ValueError that says what it should be."""
    try:
        return rule.clean(value)
    except _Doubtful as doubt:
        warnings.warn(f"{name} should be {rule.wanted}, but it is {value!r}.", stacklevel=2)
        return doubt.args[0]
    except ValueError as error:
        raise ValueError(f"{name} must be {rule.wanted}, but it is {value!r}. {error}".rstrip()) from None


def with_defaults(function: _Function, **defaults: Any) -> _Function:
    """A method with other default values: each algorithm has its own for the shared ``learn``."""
    signature = inspect.signature(function)
    names = list(signature.parameters)

    @functools.wraps(function)
    def method(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **{name: x for name, x in defaults.items() if name not in names[: len(args)]} | kwargs)

    parameters = [x.replace(default=defaults.get(name, x.default)) for name, x in signature.parameters.items()]
    vars(method)["__signature__"] = signature.replace(parameters=parameters)
    return typing.cast(_Function, method)

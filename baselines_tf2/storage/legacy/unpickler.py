"""A reader of pickles that imports nothing and calls nothing: each call in the pickle becomes a ``Call`` node."""

import pickletools
from dataclasses import dataclass, field
from typing import Any

from baselines_tf2.storage.limits import Budget
from baselines_tf2.storage.records import Reference

_LITERALS = {
    *("INT", "BININT", "BININT1", "BININT2", "LONG", "LONG1", "LONG4", "FLOAT", "BINFLOAT", "NONE"),
    *("UNICODE", "SHORT_BINUNICODE", "BINUNICODE", "BINUNICODE8"),
    *("SHORT_BINBYTES", "BINBYTES", "BINBYTES8", "BYTEARRAY8"),
}
_FRESH = {"NEWTRUE": lambda: True, "NEWFALSE": bool, "EMPTY_TUPLE": tuple, "EMPTY_LIST": list, "EMPTY_DICT": dict}
_SHORT_TUPLES = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
# cloudpickle completes a function or class by calling one of these on it, and may discard the result.
_STATE_SETTERS = {"_function_setstate", "_class_setstate", "_fill_function", "_rehydrate_skeleton_class"}


@dataclass(eq=False, repr=False)
class Call:
    """An object that the pickle would have made.

    :param new: whether the callee is a class that would have been allocated, not called.
    :param items: what would have been appended to the object.
    :param entries: the pairs that would have been assigned into it.
    """

    callee: Any
    args: tuple[Any, ...]
    new: bool = False
    state: Any = None
    items: list[Any] = field(default_factory=list)
    entries: dict[Any, Any] = field(default_factory=dict)


def is_cloudpickle(callee: Any) -> bool:
    """Whether a node names one of cloudpickle's helpers."""
    return isinstance(callee, Reference) and "cloudpickle" in callee.module


def unpickle(content: bytes, budget: Budget) -> Any:
    """Read a pickle into scalars, containers, ``Reference`` and ``Call`` nodes. The result may have cycles."""
    reader = _Reader()
    for opcode, argument, _ in pickletools.genops(content):
        budget.visit(0)
        reader.step(opcode.name, argument)
    return reader.stack.pop()


class _Reader:
    def __init__(self) -> None:
        self.stack: list[Any] = []
        self._marks: list[int] = []
        self._memo: dict[int, Any] = {}

    def step(self, name: str, argument: Any) -> None:
        stack = self.stack
        if name == "MEMOIZE":
            self._memo[len(self._memo)] = stack[-1]
        elif name in _LITERALS:
            stack.append(argument)
        elif name in ("BINGET", "LONG_BINGET"):
            stack.append(self._memo[argument])
        elif name in ("BINPUT", "LONG_BINPUT"):
            self._memo[argument] = stack[-1]
        elif name in _FRESH:
            stack.append(_FRESH[name]())
        elif name in _SHORT_TUPLES:
            stack.append(tuple(self._take(_SHORT_TUPLES[name])))
        elif name == "MARK":
            self._marks.append(len(stack))
        elif name == "TUPLE":
            stack.append(tuple(self._take_marked()))
        elif name in ("APPEND", "APPENDS", "ADDITEMS"):
            items = self._take(1) if name == "APPEND" else self._take_marked()
            (stack[-1].items if isinstance(stack[-1], Call) else stack[-1]).extend(items)
        elif name in ("SETITEM", "SETITEMS"):
            items = self._take(2) if name == "SETITEM" else self._take_marked()
            entries = stack[-1].entries if isinstance(stack[-1], Call) else stack[-1]
            entries.update(zip(map(_key, items[::2]), items[1::2], strict=True))
        elif name == "POP":
            stack.pop()
        elif name == "POP_MARK":
            self._take_marked()
        elif name not in ("PROTO", "FRAME", "STOP"):
            stack.append(self._object(name, argument))

    def _object(self, name: str, argument: Any) -> Any:
        if name == "GLOBAL":
            return Reference(*argument.split(" ", 1))
        if name == "STACK_GLOBAL":
            return Reference(*self._take(2))
        if name in ("EMPTY_SET", "FROZENSET"):
            return Call(Reference("builtins", "set"), (), items=self._take_marked() if name == "FROZENSET" else [])
        if name in ("NEWOBJ", "NEWOBJ_EX"):
            cls, args = self._take(2 if name == "NEWOBJ" else 3)[:2]
            return Call(cls, tuple(args), new=True)
        if name == "BUILD":
            target, state = self._take(2)
        elif name == "REDUCE":
            callee, args = self._take(2)
            if not (is_cloudpickle(callee) and callee.name in _STATE_SETTERS):
                return Call(callee, tuple(args))
            target, state = args[0], args[1] if len(args) == 2 else args[1:]
        else:
            raise ValueError(f"the pickle instruction {name} is not one that Stable Baselines wrote")
        if not isinstance(target, Call):
            raise ValueError("the pickle sets the state of something that is not an object")
        target.state = state
        return target

    def _take(self, count: int) -> list[Any]:
        if not 0 <= count <= len(self.stack):
            raise ValueError("the pickle's stack runs empty")
        start = len(self.stack) - count
        items = self.stack[start:]
        del self.stack[start:]
        return items

    def _take_marked(self) -> list[Any]:
        return self._take(len(self.stack) - self._marks.pop())


def _key(key: Any) -> Any:
    """Hashing a nested tuple can take exponential time or overflow the C stack, so such a key becomes a node."""
    if isinstance(key, tuple) and (len(key) > 16 or any(isinstance(item, tuple) for item in key)):
        return Call(Reference("builtins", "tuple"), (key,))
    return key

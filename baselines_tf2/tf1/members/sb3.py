"""Stable Baselines3's methods and arguments, which only give errors that name ours."""

import functools
import inspect
from typing import Any

from baselines_tf2 import _sb3
from baselines_tf2.tf1.attaching import Patch, Removed


def _answer(names: str, remedy: str) -> Removed:
    return Removed(names, f"It is Stable Baselines3's name. Here, {remedy}.")


class _CheckingArguments(Patch):
    """A ``__new__`` that answers SB3's arguments before Python refuses them in its own words."""

    def applied(self, target: type, name: str) -> Any:
        @functools.wraps(vars(target)["__init__"])  # The class keeps its signature.
        def new(cls: Any, /, *_args: Any, **kwargs: Any) -> Any:
            algorithm = getattr(cls, "ALGORITHM", "")
            for key in kwargs:
                remedy = _sb3.argument_remedy(algorithm, key)
                if remedy is not None and not _takes(cls, key):
                    raise TypeError(f"{cls.__name__} takes no argument {key!r}. {_sb3.answer(key, remedy)}")
            return object.__new__(cls)

        return staticmethod(new)


def _takes(cls: Any, key: str) -> bool:
    parameters = inspect.signature(cls.__init__).parameters
    return key in parameters or any(x.kind is x.VAR_KEYWORD for x in parameters.values())


class BaseRLModel:
    __new__: Any = _CheckingArguments()
    _parameters = _answer("set_parameters", "call load_parameters")
    _logger = _answer("set_logger", "call logger.configure, or add_writer")
    _values = _answer("logger", "call baselines_tf2.logger.logkv")
    _episodes = _answer("ep_info_buffer", "read ep_info_buf")
    _replay = _answer("save_replay_buffer load_replay_buffer", "call save(path, include_replay=True), and load")
    _rollouts = _answer("collect_rollouts rollout_buffer", "override train_on, which gets each rollout")
    _device = _answer("device", "TensorFlow chooses the device")


class CheckpointCallback:
    __new__: Any = _CheckingArguments()


class EvalCallback:
    __new__: Any = _CheckingArguments()


class Logger:
    _record = _answer("record", "call logkv")
    _record_mean = _answer("record_mean", "call logkv_mean")
    _dump = _answer("dump", "call dumpkvs")

"""A model's part of saving and loading: which of its values go into a file, and how it is rebuilt from them."""

import difflib
import inspect
import os
import types
import warnings
from collections.abc import Mapping
from typing import Any, Optional

from baselines_tf2 import _sb3
from baselines_tf2.core import hyperparameters, keras_optimizer, namesakes, settings
from baselines_tf2.core.saving import StoredModel
from baselines_tf2.engine.backend import keras

TRUST_VARIABLE = "BASELINES_TF2_TRUST_MODELS"
# Saved beside the hyperparameters.
_DIMENSIONS = ("observation_space", "action_space", "n_envs")
# How like a hyperparameter's name a keyword must be to count as a misspelling of it.
_MISSPELT = 0.8


class constructor_method:
    """A class method that returns a new model, and warns those who call it on a model to change that one."""

    def __init__(self, function: Any) -> None:
        self.__func__ = function

    def __get__(self, instance: Optional[Any], owner: Optional[type] = None) -> Any:
        method = types.MethodType(self.__func__, owner or type(instance))
        if instance is None:
            return method

        def warn_and_call(*args: Any, **kwargs: Any) -> Any:
            warnings.warn(
                f"load returns a new model and leaves this one as it is. Write model = {type(instance).__name__}"
                ".load(path), or change this one's weights with model.load_parameters(path).",
                stacklevel=2,
            )
            return method(*args, **kwargs)

        return warn_and_call


def default_safe_mode() -> bool:
    """True, unless the launcher was told to trust model files."""
    return os.environ.get(TRUST_VARIABLE) != "1"


def settings_to_save(model: Any) -> dict[str, Any]:
    """The hyperparameters, spaces and number of envs."""
    values = settings.saved_values(model) | {name: getattr(model, name) for name in _DIMENSIONS}
    for name in namesakes.unsaved(model):
        del values[name]
    if isinstance(values.get("optimizer"), keras.optimizers.Optimizer):
        values["optimizer"] = keras_optimizer.describe(values["optimizer"])
    return {name: float(x) if isinstance(x, hyperparameters.Constant) else x for name, x in values.items()}


def stored_settings(algorithm: type, stored: StoredModel, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """What :func:`settings_to_save` saved, with the keyword arguments of ``load`` in place of the stored values."""
    spare = _spare_keywords(algorithm, overrides)
    for name in spare:
        _report_spare_keyword(algorithm, name)
    overrides = {name: value for name, value in overrides.items() if name not in spare}
    keys = stored.keys()
    stored.require_entries(overrides)
    if "policy_kwargs" in overrides and "policy_kwargs" in keys and "policy" not in overrides:
        if not _repeats_policy_kwargs(stored, overrides["policy_kwargs"]):
            stored = stored.replacing("policy_kwargs", overrides.pop("policy_kwargs"))
        elif stored.uses_recipe:
            del overrides["policy_kwargs"]
    wanted = {*settings.saved_names(algorithm), *_DIMENSIONS} - overrides.keys()
    values = {name: stored.get(name) for name in keys if name in wanted} | overrides
    return values | {"n_envs": values.get("n_envs") or 1}


def keep_spare_keywords(model: Any, overrides: Mapping[str, Any]) -> None:
    """Make attributes of the keywords of ``load`` that are no settings, unless the model has one of that name."""
    for name in _spare_keywords(type(model), overrides):
        if not hasattr(type(model), name):
            vars(model).setdefault(name, overrides[name])


def _known_keywords(algorithm: type) -> set[str]:
    return settings.accepted_names(algorithm) | {*_DIMENSIONS, "num_timesteps", "n_batch"}


def _spare_keywords(algorithm: type, overrides: Mapping[str, Any]) -> list[str]:
    return sorted(overrides.keys() - _known_keywords(algorithm))


def _report_spare_keyword(algorithm: Any, name: str) -> None:
    """Stable Baselines took any keyword. Only a misspelt hyperparameter is refused, since it would train wrongly."""
    known, fault = _known_keywords(algorithm), f"{algorithm.__name__}.load got the keyword {name!r}"
    guesses = difflib.get_close_matches(name, known, n=1, cutoff=_MISSPELT)
    if name in inspect.signature(algorithm.learn).parameters:
        warnings.warn(f"{fault}, which has no effect here. Pass it to learn.", stacklevel=2)
    elif guesses:
        raise ValueError(f"{fault}, which is no hyperparameter. Did you mean {guesses[0]!r}?")
    elif (remedy := _sb3.argument_remedy(algorithm.ALGORITHM, name)) is not None:
        warnings.warn(f"{fault}, which has no effect on training. {_sb3.answer(name, remedy)}", stacklevel=2)
    else:
        warnings.warn(f"{fault}, which has no effect on training. It takes: {', '.join(sorted(known))}.", stacklevel=2)


def _repeats_policy_kwargs(stored: StoredModel, given: Optional[Mapping[str, Any]]) -> bool:
    """Refuse others than the stored ones: another activation would load without complaint and act differently."""
    try:
        saved = stored.as_saved("policy_kwargs")
    except ValueError:  # they hold custom code, which the caller is now supplying
        return False
    if _comparable(saved or {}) != _comparable(given or {}):
        raise ValueError(
            f"The model was saved with policy_kwargs={saved}, but load got {given}. Leave the argument out, or replace "
            "the stored ones on purpose with custom_objects={'policy_kwargs': ...}."
        )
    return True


def _comparable(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _comparable(x) for key, x in value.items()}
    if isinstance(value, (list, tuple)):
        return [_comparable(x) for x in value]
    if callable(value):
        return getattr(value, "__name__", type(value).__name__)
    return value.tolist() if hasattr(value, "tolist") else value

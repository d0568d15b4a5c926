"""A whole model into a file's training state, and out of a file again."""

import dataclasses
import inspect
import warnings
from collections.abc import Mapping
from typing import Any, Optional

import numpy as np
from gymnasium import spaces

from baselines_tf2._overrides import is_library_class
from baselines_tf2.core import building, namesakes, persistence, settings
from baselines_tf2.core.parameters import fit_parameters
from baselines_tf2.core.saving import StoredModel
from baselines_tf2.core.weight_files import scales
from baselines_tf2.envs.spaces import to_gymnasium
from baselines_tf2.experience.training_run import Budget
from baselines_tf2.networks import wide_bounds
from baselines_tf2.storage.contents import SUBCLASS_KEY


def training_state(model: Any) -> dict[str, Any]:
    """What every algorithm's training needs besides weights and hyperparameters, as plain data."""
    zeroes = wide_bounds.overflows(model.observation_space).any() and not model._centres_wide_bounds
    rare = {
        "input_dtype": model.input_dtype,
        wide_bounds.STATE_KEY: scales(model) if zeroes else None,
        "frozen": model.descent.frozen or None,
        "trainable": _flags(model) or None,
        "mask_actions": model.mask_actions or None,
        "later_options": _later_options(model) or None,
        "optimizer": _optimizer_layout(model),
        SUBCLASS_KEY: None if is_library_class(type(model)) else _subclass(model),
    }
    return {
        "num_timesteps": model.num_timesteps,
        "slots": {name: tensor.numpy() for name, tensor in model.training_state.slots.items()},
        "generator": model.np_random.get_state(legacy=False),
        "episodes": model.episodes.get_state(),
        "unfinished": None if model._unfinished is None else dataclasses.asdict(model._unfinished),
        "budget_start": model._budget_start,
        "normalization": model._current_normalization(),
        **{name: value for name, value in rare.items() if value is not None},
    }


def restore_training_state(model: Any, state: Mapping[str, Any]) -> None:
    """Take up what :func:`training_state` gave. An optimizer that is not the stored one starts afresh."""
    for name, group in model.descent.users.items():
        group.set_flags(state.get("trainable", {}).get(name, {}).get("flags", ()))
    model._follow_layers()
    if state.get("frozen"):
        model.freeze(*(name for name in model.descent.names() if name in state["frozen"]))
    slots = state["slots"]
    if state.get("optimizer") != _optimizer_layout(model):
        slots = {name: array for name, array in slots.items() if name not in model.descent.replaceable}
    shapes = {name: tuple(tensor.shape) for name, tensor in model.training_state.slots.items()}
    # A slot that the model lacks is one that it would make at its first update.
    shapes = {name: shapes.get(name, np.shape(array)) for name, array in slots.items()}
    model.training_state.replace(fit_parameters(slots, shapes, exact_match=True))
    model.num_timesteps = state["num_timesteps"]
    if not 0 <= state["generator"]["state"]["pos"] <= len(state["generator"]["state"]["key"]) == 624:
        raise IndexError("the generator's position")  # NumPy would read outside its array
    model.np_random.set_state(state["generator"])
    model.episodes.set_state(state["episodes"])
    model._unfinished = None if state["unfinished"] is None else Budget(**state["unfinished"])
    model._budget_start = state.get("budget_start")


def _later_options(model: Any) -> list[str]:
    """Those in use of the settings that readers of version 2 overlook. A class lists them with what these assume."""
    return [name for name, x in getattr(model, "_LATER_OPTIONS", {}).items() if model._option(name) != x]


def _flags(model: Any) -> dict[str, Any]:
    """``trainable`` throughout the user's layers, and whether it has changed since they were built."""
    flags = {name: group.read_flags() for name, group in model.descent.users.items()}
    return {name: {"flags": x, "changed": x != model.descent.users[name].first_flags} for name, x in flags.items()}


def _optimizer_layout(model: Any) -> Optional[list[Any]]:
    """What the slots of a Keras optimizer are for: its class, and the size of its state."""
    descent, slots = model.descent, model.training_state.slots
    if descent.chosen is None:
        return None
    return [type(descent.chosen).__name__, sum(slots[name].shape[0] for name in descent.replaceable)]


def _subclass(model: Any) -> dict[str, Any]:
    cls = type(model)
    return {
        "name": cls.__name__,
        "has_settings": any(
            name in settings.saved_names(cls) and hasattr(model, name) for name in settings.own_names(cls)
        ),
        "has_layers": model._layers is not None,
        "trains_differently": model._has_own_training(),
        "namesakes": list(model._namesakes),
    }


def from_stored(cls: Any, stored: StoredModel, env: Optional[Any], overrides: Mapping[str, Any]) -> Any:
    """Make a model of a class from a file, with the keyword arguments of ``load`` in place of the stored values."""
    _check_subclass(cls, stored)
    values = cls._stored_settings(stored, overrides)
    taken = inspect.signature(cls.__init__).parameters
    own = {name: values[name] for name in settings.own_names(cls) if name in values and name in taken}
    model = cls(policy=values["policy"], env=None, _init_setup_model=False, **own)
    passed_over = namesakes.misunderstood(model, _saver(stored)) - overrides.keys()
    for name, value in values.items():
        if name not in passed_over:
            setattr(model, name, value)
    model.policy_kwargs = model.policy_kwargs or {}
    model.observation_space, model.action_space = map(to_gymnasium, (model.observation_space, model.action_space))
    building.resolve_policy(model)
    settings.validate(model)
    model._normalization = stored.state.get("normalization")
    # Stable Baselines fed a MultiBinary to its networks as integers, whatever a VecNormalize had made of it.
    cut_bits = stored.is_legacy and isinstance(model.observation_space, spaces.MultiBinary)
    model.input_dtype = "int32" if cut_bits else stored.state.get("input_dtype")
    model._centres_wide_bounds = wide_bounds.was_centred(model.observation_space, stored.state)
    model.set_env(env)
    building.rebuild(model)
    model._was_loaded = True
    model.load_parameters(model._stored_parameters(stored))
    model.np_random.seed(model.seed)
    try:
        model.set_training_state(stored.state)
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise ValueError(
            f"The training state in {stored.file.name} is damaged ({error!r}). "
            "To use its weights alone, create a model and call load_parameters."
        ) from error
    if "num_timesteps" in overrides:
        model.num_timesteps, model._budget_start = overrides["num_timesteps"], None
    if "seed" in overrides:
        model.np_random.seed()
        model.set_random_seed(model.seed)
    persistence.keep_spare_keywords(model, overrides)
    return model


def _saver(stored: StoredModel) -> Mapping[str, Any]:
    """What :func:`_subclass` said of the class that wrote a file. It is empty for the library's own."""
    saver = stored.state.get(SUBCLASS_KEY)
    return saver if isinstance(saver, Mapping) else {}


def _check_subclass(cls: type, stored: StoredModel) -> None:
    """A file of a user's subclass opens in the library's class too, with a warning if that trains differently."""
    saver = _saver(stored)
    if not saver or not is_library_class(cls):
        return
    origin = f"{stored.file.name} was saved by the subclass {saver.get('name')}"
    if saver.get("has_layers"):
        raise ValueError(
            f"{origin}, which has layers of its own. Load it with {saver.get('name')}.load. For the policy alone, "
            f"create a {cls.__name__} and call load_parameters(path, exact_match=False)."
        )
    if saver.get("trains_differently"):
        warnings.warn(f"{origin}. This model acts the same, but trains as {cls.__name__} does.", stacklevel=2)

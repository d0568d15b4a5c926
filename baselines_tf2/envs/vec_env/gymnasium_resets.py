"""Restarting some members of a gymnasium ``VectorEnv``.

Gymnasium's way is ``reset(options={"reset_mask": mask})``, which several of its own classes do not follow.
"""

import contextlib
import functools
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium.envs.classic_control.cartpole import CartPoleVectorEnv
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorObservationWrapper
from gymnasium.wrappers.vector import NormalizeObservation, NormalizeReward

from baselines_tf2.envs.env_layers import layers, parameter_names
from baselines_tf2.envs.vec_env.util import map_arrays, take

# These reset all members whatever the mask. The named arrays hold their state, with members on the last axis.
_RESET_EVERYBODY = {
    CartPoleVectorEnv: ("state", "steps", "prev_done"),
    NormalizeReward: ("accumulated_reward", "_prev_dones"),
}


def reset_members(vector_env: Any, mask: np.ndarray, latest: Any, actions: Any = None) -> tuple[Any, Any]:
    """Restart the masked members, and return observations and infos in which their rows are the new ones.

    :param latest: the current observations, by which an env that restarts the others too is found out.
    :param actions: those of the step that has just ended these members' episodes, if that is why they restart.
    """
    chain = list(layers(vector_env))
    obeys = isinstance(chain[-1], (SyncVectorEnv, AsyncVectorEnv, CartPoleVectorEnv))

    def reset_base(reset: Callable[..., Any]) -> Any:
        nonlocal obeys
        if actions is not None and _steps_some(type(chain[-1])):
            # Stepping only these makes it restart them in its own way. A reset would end a game that has lives left.
            observations, *_, infos = chain[-1].step(take(actions, mask), env_id=np.flatnonzero(mask))
            result = observations, infos
        else:
            result = _reset_layer(chain[-1], mask, reset)
        if obeys or row_counts(result[0]) == {len(mask)}:
            return result
        obeys = True  # As EnvPool does, it gives the rows of the restarted members alone.
        return _spread(result, mask)

    with contextlib.ExitStack() as stack:
        for layer in chain[:-1]:
            stack.enter_context(_diverted(layer, functools.partial(_reset_layer, layer, mask)))
        stack.enter_context(_diverted(chain[-1], reset_base))
        for member in chain[-1].envs if isinstance(chain[-1], SyncVectorEnv) else ():
            stack.enter_context(_diverted(member, lambda reset: reset()))  # As in gymnasium's own autoreset.
        observations, infos = vector_env.reset()
    if not obeys:
        kept: list[bool] = []
        map_arrays(lambda new, old: kept.append(_alike(np.asarray(new)[~mask], old[~mask])), observations, latest)
        if not all(kept) and not any(isinstance(layer, NormalizeObservation) for layer in chain):
            raise ValueError(
                f"{type(chain[-1]).__name__} ignores reset(options={{'reset_mask': ...}}), so one member cannot be "
                "restarted without a false step. Build it with autoreset_mode='SameStep', or with "
                "gymnasium.make_vec(..., vectorization_mode='sync')."
            )
    return observations, infos


@functools.cache
def _steps_some(kind: Any) -> bool:
    """Whether a vector env can step chosen members, as EnvPool can."""
    return "env_id" in parameter_names(kind.step)


def warn_of_lost_lives(base: Any, terminated: np.ndarray, infos: Any) -> None:
    """ale-py's vector env can restart a member only by beginning a new game."""
    if hasattr(base, "ale") and "lives" in infos and np.any(terminated & (infos["lives"] > 0)):
        warnings.warn(
            "An episode has ended with lives left, and its game starts anew. To play on after a lost life, build "
            "ale-py's vector env with life_loss_info=True and autoreset_mode='SameStep'.",
            stacklevel=1,
        )


def row_counts(batch: Any) -> set[int]:
    """The numbers of rows that the arrays of a batch have."""
    counts: set[int] = set()
    map_arrays(lambda rows: counts.add(len(rows)), batch)
    return counts


def _alike(new: np.ndarray, old: np.ndarray) -> bool:
    return np.array_equal(new, old) or np.allclose(new, old)  # On images, the first is many times faster.


def _spread(rows: Any, mask: np.ndarray) -> Any:
    """Observations or infos of the masked members as those of all, with zeros for the others."""
    if isinstance(rows, Mapping):
        return {key: _spread(part, mask) for key, part in rows.items()}
    if isinstance(rows, tuple):
        return tuple(_spread(part, mask) for part in rows)
    if np.shape(rows)[:1] != (np.count_nonzero(mask),):
        return rows
    rows = np.asarray(rows)
    whole = np.zeros((len(mask), *rows.shape[1:]), rows.dtype)
    whole[mask] = rows
    return whole


@contextlib.contextmanager
def _diverted(env: Any, function: Callable[[Callable[..., Any]], Any]) -> Iterator[None]:
    """Within this, the env's ``reset`` ignores its arguments, and calls ``function`` with the real one."""
    reset, was_assigned = env.reset, "reset" in vars(env)
    env.reset = lambda **_: function(reset)
    try:
        yield
    finally:
        if was_assigned:
            env.reset = reset
        else:
            del env.reset


class _Options(dict):
    """Reaches a worker process as None once the mask has been taken out, since its env was given no options."""

    def __reduce__(self) -> tuple[Any, ...]:
        return (dict, (dict(self),)) if self else (type(None), ())


def _reset_layer(layer: Any, mask: np.ndarray, reset: Callable[..., Any]) -> Any:
    options = _Options(reset_mask=mask.copy())  # Each layer needs its own, because each removes the mask from it.
    if isinstance(layer, NormalizeObservation):  # It refuses masks, lest the other members be counted twice.
        updating, layer.update_running_mean = layer.update_running_mean, False
        try:
            return VectorObservationWrapper.reset(layer, options=options)
        finally:
            layer.update_running_mean = updating
    names = next((names for kind, names in _RESET_EVERYBODY.items() if isinstance(layer, kind)), ())
    before = {name: getattr(layer, name).copy() for name in names if hasattr(layer, name)}
    result = reset(options=options)
    for name, values in before.items():
        getattr(layer, name)[..., ~mask] = values[..., ~mask]
    return result


def spend_pending_resets(base: Any, ended: np.ndarray) -> None:
    """Let finished workers do the reset that they plan for their next step.

    Without shared memory, the workers of an ``AsyncVectorEnv`` keep that plan even after they have been reset.
    """
    if isinstance(base, AsyncVectorEnv) and not base.shared_memory and base.autoreset_mode == AutoresetMode.NEXT_STEP:
        for index in np.flatnonzero(ended):
            base.parent_pipes[index].send(("step", None))
            base.parent_pipes[index].recv()

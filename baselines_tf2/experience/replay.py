"""A model's use of its replay buffer: wrapping it once, and drawing the batches of a whole round."""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Optional

import numpy as np

from baselines_tf2._overrides import Watch, replaced
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Arrays, Tensors
from baselines_tf2.experience import frames, n_step
from baselines_tf2.experience.buffers import EpisodicBuffer, ReplayBuffer

# The last two come from a prioritized buffer only.
_COLUMNS = ("observations", "actions", "rewards", "next_observations", "dones", "importance", "slots")
_SAMPLING_METHODS = ("sample", "_sample_proportional", "_encode_sample", "_normalize_obs", "_normalize_reward")


class Wrapping:
    """Remembers what a ``replay_wrapper`` made of a buffer, so that a second ``learn`` does not wrap the result."""

    def __init__(self) -> None:
        self._wrapper = self._inner = self._outer = None

    def inner(self, buffer: Any) -> Any:
        """The buffer that holds the transitions."""
        buffer = self._inner if buffer is self._outer else buffer
        return buffer.replay_buffer if isinstance(buffer, EpisodicBuffer) else buffer

    def apply(self, wrapper: Optional[Callable[[Any], Any]], buffer: Any, inner: Any) -> Any:
        """What ``buffer`` becomes when ``inner`` holds the transitions. With no ``wrapper`` the last one stays."""
        last = self._wrapper if buffer is self._outer else None
        wrapper = wrapper or last
        if wrapper == last and inner is self.inner(buffer):
            return buffer
        self._wrapper, self._inner, self._outer = wrapper, inner, inner if wrapper is None else wrapper(inner)
        return self._outer


class BufferKeeper:
    """Makes a model's replay buffer, makes it anew if its settings change, and keeps it wrapped.

    A *recipe* is the class of buffer that the hyperparameters ask for, followed by its arguments.
    """

    def __init__(self) -> None:
        self.wrapping = Wrapping()
        self._made: Optional[ReplayBuffer] = None
        self._recipe: tuple[Any, ...] = ()

    def new(self, recipe: tuple[Any, ...]) -> ReplayBuffer:
        """An empty buffer."""
        kind, *arguments = self._recipe = recipe
        buffer = self._made = kind(*arguments)
        return buffer

    def prepared(
        self, buffer: Any, recipe: tuple[Any, ...], wrapper: Optional[Callable[[Any], Any]], generator: Any
    ) -> Any:
        """What ``buffer``, which may be None or the user's, becomes for a ``learn`` call."""
        inner = self.wrapping.inner(buffer)
        if inner is None:
            inner = self.new(recipe)
        elif inner is self._made and recipe != self._recipe:
            contents, inner = inner.get_state(), self.new(recipe)
            inner.set_state(contents)
        if isinstance(inner, ReplayBuffer):
            inner.generator = generator
        return self.wrapping.apply(wrapper, buffer, inner)

    @functools.cached_property
    def _samples_differently(self) -> Watch:
        return Watch("sample", "_encode_sample", "_normalize_obs", "_normalize_reward")

    def draw(self, buffer: Any, count: int, batch_size: int, env: Optional[Any], options: Mapping[str, Any]) -> Arrays:
        """:func:`draw_batches`, which for the usual buffer takes each column in its final shape."""
        if type(buffer) is ReplayBuffer and env is buffer._listed is None and not self._samples_differently(buffer):
            return dict(zip(_COLUMNS, buffer._columns_at(buffer._choose((count, batch_size))[0]), strict=False))
        return draw_batches(buffer, count, batch_size, env=env, **options)

    def contents(self, buffer: Any) -> dict[str, Any]:
        """The transitions, for a file."""
        inner = self.wrapping.inner(buffer)
        if not isinstance(inner, ReplayBuffer):
            raise ValueError(
                f"include_replay stores a ReplayBuffer, but the model has a {type(inner).__name__}. "
                "Save without it, and store that buffer yourself."
            )
        return frames.packed(inner.get_state())

    def __getstate__(self) -> dict[str, Any]:
        """A wrapper may hold the env, so a copy wraps its buffer anew."""
        return {"_made": self._made, "_recipe": self._recipe, "wrapping": Wrapping()}


def draw_batches(buffer: Any, count: int, batch_size: int, **options: Any) -> Arrays:
    """Named arrays of ``[count, batch_size, ...]``. A buffer that samples in its own way is asked for each batch.

    :param options: for ``sample``.
    """
    if count == 1 or _draws_independently(buffer):
        columns = map(np.asarray, buffer.sample(count * batch_size, **options))
    else:
        columns = map(np.concatenate, zip(*[buffer.sample(batch_size, **options) for _ in range(count)], strict=True))
    return _named(columns, count)


def draw_n_step_batches(buffer: Any, count: int, batch_size: int, n_steps: int, gamma: float, **options: Any) -> Arrays:
    """:func:`draw_batches` with rows that span up to ``n_steps`` steps, and with their ``discounts``."""
    n_step.check_buffer(buffer)
    sizes = [count * batch_size] if count == 1 or _draws_independently(buffer) else [batch_size] * count
    samples, powers = zip(*[n_step.sample(buffer, size, n_steps, gamma, **options) for size in sizes], strict=True)
    columns = samples[0] if len(samples) == 1 else map(np.concatenate, zip(*samples, strict=True))
    return {**_named(columns, count), "discounts": np.float32(powers).reshape(count, batch_size)}


def _named(columns: Iterable[np.ndarray], count: int) -> Arrays:
    return {name: x.reshape(count, len(x) // count, *x.shape[1:]) for name, x in zip(_COLUMNS, columns, strict=False)}


def _draws_independently(buffer: Any) -> bool:
    """Whether one large sample is the same as several small ones, as it is with the library's code."""
    if replaced(buffer, *(name for name in _SAMPLING_METHODS if hasattr(buffer, name))):
        return False
    return not isinstance(buffer, EpisodicBuffer) or _draws_independently(buffer.replay_buffer)


def discounts(batch: Tensors, gamma: tf.Tensor) -> tf.Tensor:
    """``[batch]``: the weight of the next observation's value, for any ``n_step_returns``. 0 if the episode ended."""
    return batch.get("discounts", gamma) * (1 - batch["dones"])


def bellman_targets(batch: Tensors, gamma: tf.Tensor, next_values: tf.Tensor) -> tf.Tensor:
    """``[batch]``: each reward, plus the discounted value of what follows unless the episode ended. No gradient."""
    return tf.stop_gradient(batch["rewards"] + discounts(batch, gamma) * next_values)

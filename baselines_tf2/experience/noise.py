"""Exploration noise for continuous actions. It is added to actions that lie within -1 and 1."""

import abc
import copy
import math
from collections.abc import Sequence
from typing import Any, Optional

import numpy as np

from baselines_tf2._overrides import replaced


class AdaptiveParamNoiseSpec:
    """The size of DDPG's parameter noise (Plappert et al. 2018).

    :param initial_stddev: of the noise on each weight, at first.
    :param desired_action_stddev: how far the noise should move the actions.
    :param adoption_coefficient: the factor by which each adaptation changes ``current_stddev``.
    """

    def __init__(
        self, initial_stddev: float = 0.1, desired_action_stddev: float = 0.1, adoption_coefficient: float = 1.01
    ) -> None:
        self.current_stddev = self.initial_stddev = initial_stddev
        self.desired_action_stddev, self.adoption_coefficient = desired_action_stddev, adoption_coefficient

    def adapt(self, distance: float) -> None:
        """Lower the noise if it moved the actions too far, and otherwise raise it."""
        too_far = distance > self.desired_action_stddev
        self.current_stddev = self.current_stddev * self.adoption_coefficient ** (-1.0 if too_far else 1.0)

    def get_stats(self) -> dict[str, float]:
        """Values for the logger."""
        return {"param_noise_stddev": self.current_stddev}

    def __repr__(self) -> str:
        names = ("initial_stddev", "desired_action_stddev", "adoption_coefficient")
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)}' for name in names)})"


class ActionNoise(abc.ABC):
    """A process that gives one env's noise, a step at a time."""

    def reset(self) -> None:
        """Start an episode."""
        return

    @abc.abstractmethod
    def __call__(self) -> np.ndarray:
        """The next noise."""


class _GaussianNoise(ActionNoise):
    """Noise that a model draws from its own generator. A direct call uses NumPy's global one."""

    def __init__(self, mean: Any, sigma: Any) -> None:
        # A number stays one, since scripts decay it with *=, which an array of integers refuses.
        self._mu, self._sigma = (x if np.isscalar(x) else np.asarray(x) for x in (mean, sigma))

    def __call__(self) -> np.ndarray:
        return self.draw(np.random)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(mu={self._mu}, sigma={self._sigma})"

    @abc.abstractmethod
    def draw(self, generator: Any) -> np.ndarray:
        """The next noise."""

    def _shock(self, generator: Any, *rows: int) -> np.ndarray:
        return self._sigma * generator.standard_normal((*rows, *np.broadcast(self._mu, self._sigma).shape))


class NormalActionNoise(_GaussianNoise):
    """Independent Gaussian draws, with a ``mean`` and a deviation ``sigma`` for each dimension of the action."""

    def draw(self, generator: Any) -> np.ndarray:
        return self._mu + self._shock(generator)


class OrnsteinUhlenbeckActionNoise(_GaussianNoise):
    """A random walk that is pulled back to ``mean``.

    :param theta: the strength of that pull.
    :param dt: the length of a step.
    :param initial_noise: where each episode starts; zero by default.
    """

    def __init__(
        self, mean: Any, sigma: Any, theta: float = 0.15, dt: float = 1e-2, initial_noise: Optional[Any] = None
    ) -> None:
        super().__init__(mean, sigma)
        self._theta, self._dt, self.initial_noise = theta, dt, initial_noise
        self.reset()

    def reset(self) -> None:
        self.noise_prev = np.zeros(np.shape(self._mu)) if self.initial_noise is None else np.array(self.initial_noise)

    def draw(self, generator: Any) -> np.ndarray:
        pull = self._theta * self._dt * (self._mu - self.noise_prev)
        self.noise_prev = self.noise_prev + pull + math.sqrt(self._dt) * self._shock(generator)
        return self.noise_prev


def is_white(noise: Any) -> bool:
    """Whether a noise knows no past, so that it can be drawn for many envs and steps at once."""
    return type(noise) is NormalActionNoise and not replaced(noise, "__call__", "draw", "reset")


def _fitted(drawn: np.ndarray, size: int) -> np.ndarray:
    if drawn.shape[-1] not in (1, size):
        raise ValueError(
            f"action_noise gives {drawn.shape[-1]} values, but an action has {size}. "
            f"Create it with mean=np.zeros({size}) and a sigma of that size."
        )
    return drawn


class NoisePerEnv:
    """A noise process for each row of a batch: the model's own object, or a shallow copy of it for each episode.

    :param uses_original: whether the first row has the model's object. If not, as in ``predict``, the library's own
        noises are drawn without moving them, and a user's is called for every row.
    """

    def __init__(self, uses_original: bool) -> None:
        self._uses_original = uses_original
        self._original: Optional[Any] = None
        self._copies: dict[int, Any] = {}

    def reset(self, rows: Sequence[int], noise: Optional[Any] = None) -> None:
        """Have these rows start an episode.

        :param noise: the model's object. By default the one that was last drawn from.
        """
        noise = self._original if noise is None else noise
        for row in rows if self._copies else ():
            self._copies.pop(row, None)
        if self._uses_original and noise is not None and 0 in rows:
            noise.reset()

    def add_to(self, actions: np.ndarray, noise: Optional[Any], generator: np.random.RandomState) -> np.ndarray:
        """The actions with noise, clipped to -1 and 1."""
        if noise is None:
            return actions
        noisy = actions.copy()
        noisy += self.draw(actions.shape, noise, generator)
        return np.minimum(np.maximum(noisy, -1), 1)

    def draw(self, shape: tuple[int, ...], noise: Any, generator: np.random.RandomState) -> np.ndarray:
        """The noise for ``[envs, size]`` actions."""
        if noise is not self._original:
            self._original, self._copies = noise, {}
        if shape[0] > 1 and is_white(noise):
            drawn = noise._mu + noise._shock(generator, shape[0])
            return _fitted(drawn.reshape(shape[0], -1), shape[1])
        ours, rows = isinstance(noise, _GaussianNoise) and not replaced(noise, "__call__"), np.empty(shape)
        for index, row in enumerate(rows):
            process = self._process(index, noise)
            row[:] = _fitted(np.ravel(process.draw(generator) if ours else process()), shape[1])
        return rows

    def _process(self, row: int, noise: Any) -> Any:
        walks = type(noise) is OrnsteinUhlenbeckActionNoise
        if row == 0 if self._uses_original else not walks:
            return noise
        process = self._copies.get(row)
        if process is None:
            process = self._copies[row] = copy.copy(noise)
            process.reset()
        elif walks:  # a script may have changed its settings
            vars(process).update(vars(noise), noise_prev=process.noise_prev)
        return process

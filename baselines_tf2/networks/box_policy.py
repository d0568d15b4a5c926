"""A policy whose actor's output, within -1 and 1, is stretched over a Box."""

import functools
from collections.abc import Mapping
from typing import Any, Optional

import numpy as np
from gymnasium import spaces

from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.inference import Inference
from baselines_tf2.networks.actions import action_converter
from baselines_tf2.networks.features import batch_size
from baselines_tf2.networks.policy import Policy


class ActionScale:
    """Maps between a Box's units and the -1 to 1 in which actors, critics, noise and the replay buffer work."""

    def __init__(self, space: spaces.Space) -> None:
        if not isinstance(space, spaces.Box) or len(space.shape) != 1:
            raise ValueError(
                f"This algorithm needs a one-dimensional Box of actions, not {space}. "
                "Use DQN or PPO2 for discrete actions, and flatten a Box of several dimensions."
            )
        self.low, self.high = space.low.astype(np.float32), space.high.astype(np.float32)
        if not np.all(self.high.astype(np.float64) - self.low < np.finfo(np.float32).max):
            raise ValueError(
                f"This algorithm stretches its output over the action space, whose bounds must be finite, but it "
                f"is {space}. Give the Box the bounds that the env can use, or train with PPO2."
            )
        self.size = space.shape[0]
        self._half_width = (self.high - self.low) / 2
        # NumPy is twice as quick on a batch of one if it need not broadcast.
        self._plain = np.ones_like(self.low), self._half_width, self.low, self.high
        self._rows = tuple(x[None] for x in self._plain)
        self._convert = None if space.dtype == np.float32 else action_converter(space)

    def to_env(self, actions: np.ndarray) -> np.ndarray:
        """Actions of the space's dtype and within its bounds, whatever the rounding."""
        one, half_width, low, high = self._rows if np.ndim(actions) > 1 else self._plain
        stretched = np.minimum((actions + one) * half_width + low, high)
        return stretched.astype(np.float32, copy=False) if self._convert is None else self._convert(stretched)

    def to_env_graph(self, actions: tf.Tensor) -> tf.Tensor:
        """:meth:`to_env` for tensors."""
        return tf.minimum((actions + 1.0) * self._half_width + self.low, self.high)


class BoxPolicy(Policy):
    """The policies of algorithms like SAC and TD3. A subclass sets ``network`` and defines :meth:`actions`."""

    #: Whether :meth:`actions` takes noise. If not, the model explores with its ``action_noise``.
    samples = False

    def __init__(self, ob_space: Any, ac_space: Any) -> None:
        super().__init__(ob_space, ac_space)
        self.action_scale = ActionScale(self.ac_space)

    def actions(self, weights: Mapping[str, tf.Tensor], observations: tf.Tensor, *noise: tf.Tensor) -> tf.Tensor:
        """``[batch, actions]`` within -1 and 1, as a pure function of raw observations.

        :param noise: if the policy ``samples``: standard normal, in the shape of the result. Zeros give the mode.
        """
        raise NotImplementedError(f"{type(self).__name__} must define actions(weights, observations).")

    def deterministic_output(self, weights: Mapping[str, tf.Tensor], observations: tf.Tensor) -> tf.Tensor:
        """The actions for raw observations in the env's units, as a pure function."""
        noise = [tf.zeros((batch_size(observations), self.action_scale.size))] if self.samples else []
        return self.action_scale.to_env_graph(self.actions(weights, observations, *noise))

    def draw_noise(self, generator: np.random.RandomState, size: int) -> list[np.ndarray]:
        """What :meth:`actions` takes after a batch of ``size`` observations."""
        return [generator.standard_normal((size, self.action_scale.size)).astype(np.float32)] if self.samples else []

    @functools.cached_property
    def network_act(self) -> Inference:
        """:meth:`actions` for arrays."""
        noise = [tf.TensorSpec((None, self.action_scale.size))] if self.samples else []
        return self.inference(lambda *inputs: [self.actions(*inputs)], *noise)

    @functools.cached_property
    def act(self) -> Inference:
        """What training asks: ``network_act``, unless a subclass's ``step`` has a say."""
        return self.network_act

    def step(
        self, obs: Any, state: Optional[np.ndarray] = None, mask: Optional[Any] = None, deterministic: bool = False
    ) -> np.ndarray:
        """Actions within -1 and 1 for a batch of observations."""
        batch = self.batch(obs)
        noise = self.draw_noise(self.generator, len(batch))
        return self.network_act(batch, *(map(np.zeros_like, noise) if deterministic else noise))[0]

"""The policies of SAC."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Optional

import numpy as np

from baselines_tf2.common.networks.towers import Design
from baselines_tf2.common.off_policy_acting import Acting, ActionScale
from baselines_tf2.common.policy_base import BasePolicy, register_policy
from baselines_tf2.common.tf_layers import nature_cnn
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.inference import Inference
from baselines_tf2.sac.network import Choice, KerasSACNetwork, SACNetwork
from baselines_tf2.sac.squashing import (
    EPS,
    LOG_STD_MAX,
    LOG_STD_MIN,
    apply_squashing_func,
    clip_but_pass_gradient,
    gaussian_entropy,
    gaussian_likelihood,
)

__all__ = [
    "EPS",
    "LOG_STD_MAX",
    "LOG_STD_MIN",
    "apply_squashing_func",
    "clip_but_pass_gradient",
    "gaussian_entropy",
    "gaussian_likelihood",
    "CnnPolicy",
    "SACPolicy",
    "FeedForwardPolicy",
    "LnCnnPolicy",
    "LnMlpPolicy",
    "MlpPolicy",
    "nature_cnn",
    "register_policy",
]


class SACPolicy(BasePolicy, Acting):
    """A squashed Gaussian actor, two Q-functions and a value function. Subclasses set ``network``."""

    network: SACNetwork

    def __init__(
        self,
        sess: Any,
        ob_space: Any,
        ac_space: Any,
        n_env: Optional[int] = 1,
        n_steps: Optional[int] = 1,
        n_batch: Optional[int] = None,
        reuse: bool = False,
        scale: bool = False,
    ) -> None:
        super().__init__(sess, ob_space, ac_space, n_env, n_steps, n_batch, reuse, scale)
        self.action_scale = ActionScale(self.ac_space)

    def deterministic_output(self, weights: Mapping[str, tf.Tensor], observations: tf.Tensor) -> tf.Tensor:
        """The actions for raw observations in the env's units, as a pure function."""
        return self.action_scale.to_env_graph(self._noiseless(weights, observations).deterministic)

    def _noiseless(self, weights: Mapping[str, tf.Tensor], observations: tf.Tensor) -> Choice:
        return self.network.actor(weights, observations, tf.zeros((tf.shape(observations)[0], self.action_scale.size)))

    @functools.cached_property
    def act(self) -> Inference:
        """From observations and standard normal noise: sampled actions."""
        noise = tf.TensorSpec((None, self.action_scale.size))
        return self.inference(lambda *inputs: [self.network.actor(*inputs).actions], noise)

    @functools.cached_property
    def _modes(self) -> Inference:
        return self.inference(lambda *inputs: [self._noiseless(*inputs).deterministic])

    @functools.cached_property
    def _moments(self) -> Inference:
        return self.inference(lambda *inputs: self._noiseless(*inputs)[-2:])

    def step(
        self, obs: Any, state: Optional[np.ndarray] = None, mask: Optional[Any] = None, deterministic: bool = False
    ) -> np.ndarray:
        """Actions within -1 and 1 for a batch of observations."""
        batch = self.batch(obs)
        if deterministic:
            return self._modes(batch)[0]
        return self.act(batch, np.float32(self.generator.standard_normal((len(batch), self.action_scale.size))))[0]

    def proba_step(self, obs: Any, state: Optional[np.ndarray] = None, mask: Optional[Any] = None) -> list[np.ndarray]:
        """The Gaussian's ``[mean, std]``, before squashing."""
        return list(self._moments(self.batch(obs)))


class FeedForwardPolicy(SACPolicy):
    """Towers of dense layers, on the observations or on an extractor's features.

    :param layers: the hidden widths of each tower, 64 and 64 by default.
    :param feature_extraction: ``"cnn"`` uses ``cnn_extractor``, once for the actor and once for the critic side.
    :param reg_weight: accepted, and without effect as it always was.
    :param kwargs: for the extractor.
    """

    def __init__(
        self,
        sess: Any,
        ob_space: Any,
        ac_space: Any,
        n_env: Optional[int] = 1,
        n_steps: Optional[int] = 1,
        n_batch: Optional[int] = None,
        reuse: bool = False,
        layers: Optional[Sequence[int]] = None,
        cnn_extractor: Any = nature_cnn,
        feature_extraction: str = "cnn",
        reg_weight: float = 0.0,
        layer_norm: bool = False,
        act_fun: Callable[[tf.Tensor], tf.Tensor] = tf.nn.relu,
        **kwargs: Any,
    ) -> None:
        design = Design(layers, cnn_extractor, feature_extraction, layer_norm, act_fun, kwargs)
        super().__init__(sess, ob_space, ac_space, n_env, n_steps, n_batch, reuse, design.uses_extractor)
        self._keep_recipe(FeedForwardPolicy, **design.arguments())
        self.network = KerasSACNetwork(self.ob_space, self.ac_space, design)


class MlpPolicy(FeedForwardPolicy):
    """Four ReLU towers of 64, 64."""

    __init__ = functools.partialmethod(FeedForwardPolicy.__init__, feature_extraction="mlp")


class LnMlpPolicy(FeedForwardPolicy):
    """:class:`MlpPolicy` with layer normalization."""

    __init__ = functools.partialmethod(FeedForwardPolicy.__init__, feature_extraction="mlp", layer_norm=True)


class CnnPolicy(FeedForwardPolicy):
    """The same towers on the Nature CNN."""


class LnCnnPolicy(FeedForwardPolicy):
    """:class:`CnnPolicy` with layer normalization in the towers."""

    __init__ = functools.partialmethod(FeedForwardPolicy.__init__, layer_norm=True)


for _policy in (MlpPolicy, LnMlpPolicy, CnnPolicy, LnCnnPolicy):
    register_policy(_policy.__name__, _policy)

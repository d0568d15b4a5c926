"""The policies of SAC."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Optional

import numpy as np

from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.inference import Inference
from baselines_tf2.networks.distributions.batches import gaussian_entropy
from baselines_tf2.networks.features import batch_size
from baselines_tf2.sac.network import Choice, KerasSACNetwork, SACNetwork
from baselines_tf2.sac.squashing import (
    EPS,
    LOG_STD_MAX,
    LOG_STD_MIN,
    apply_squashing_func,
    clip_but_pass_gradient,
    gaussian_likelihood,
)
from baselines_tf2.tf1.extractors import Design
from baselines_tf2.tf1.off_policy_policies import TwinCriticPolicy
from baselines_tf2.tf1.policy_base import register_policy
from baselines_tf2.tf1.policy_graphs import GraphAttribute, graph_policies
from baselines_tf2.tf1.tf_layers import mlp, nature_cnn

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
    "MultiInputPolicy",
    "mlp",
    "nature_cnn",
    "register_policy",
]


class SACPolicy(TwinCriticPolicy):
    """A squashed Gaussian actor, two Q-functions and a value function. Subclasses set ``network``."""

    network: SACNetwork

    samples = True
    GRAPH_STYLE = "baselines_tf2.sac.graph_style"
    policy = GraphAttribute("policy")
    deterministic_policy = GraphAttribute("deterministic_policy")
    act_mu = GraphAttribute("act_mu")
    std = GraphAttribute("std")
    entropy = GraphAttribute("entropy")
    value_fn = GraphAttribute("value_fn")

    def make_actor(self, obs: Optional[tf.Tensor] = None, reuse: bool = False, scope: str = "pi") -> Any:
        """Build the actor in a TF1 graph, and return its mode, a sample, and the sample's log-probability."""
        raise NotImplementedError(f"{type(self).__name__} must define make_actor, or set network.")

    def make_critics(
        self,
        obs: Optional[tf.Tensor] = None,
        action: Optional[tf.Tensor] = None,
        reuse: bool = False,
        scope: str = "values_fn",
        create_vf: bool = True,
        create_qf: bool = True,
    ) -> Any:
        """Build the critics in a TF1 graph, and return Q1, Q2 and V as columns."""
        raise NotImplementedError(f"{type(self).__name__} must define make_critics, or set network.")

    def deterministic_output(self, weights: Mapping[str, tf.Tensor], observations: tf.Tensor) -> tf.Tensor:
        """The actions for raw observations in the env's units, as a pure function."""
        return self.action_scale.to_env_graph(self._noiseless(weights, observations).deterministic)

    def _noiseless(self, weights: Mapping[str, tf.Tensor], observations: tf.Tensor) -> Choice:
        return self.network.actor(weights, observations, tf.zeros((batch_size(observations), self.action_scale.size)))

    def actions(self, weights: Mapping[str, tf.Tensor], observations: tf.Tensor, *noise: tf.Tensor) -> tf.Tensor:
        return self.network.actor(weights, observations, *noise).actions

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
        return self._modes(self.batch(obs))[0] if deterministic else super().step(obs)

    def proba_step(self, obs: Any, state: Optional[np.ndarray] = None, mask: Optional[Any] = None) -> list[np.ndarray]:
        """The Gaussian's ``[mean, std]``, before squashing."""
        return list(self._moments(self.batch(obs)))


class FeedForwardPolicy(SACPolicy):
    """Towers of dense layers, on the observations or on an extractor's features.

    :param layers: the hidden widths of each tower, 64 and 64 by default.
    :param feature_extraction: ``"cnn"`` uses ``cnn_extractor``, once for the actor and once for the critic side.
    :param reg_weight: accepted, and without effect as it always was.
    :param value_network: SAC passes its own, if that is False.
    :param kwargs: ``features_extractor``, a Keras layer or model or its class, which feeds the layers in place of
        ``cnn_extractor``; and any arguments of the extractor.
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
        *,
        value_network: bool = True,
        **kwargs: Any,
    ) -> None:
        design = Design(layers, cnn_extractor, feature_extraction, layer_norm, act_fun, kwargs)
        super().__init__(sess, ob_space, ac_space, n_env, n_steps, n_batch, reuse, design.uses_extractor)
        self._keep_recipe(FeedForwardPolicy, **design.arguments())
        self.reg_weight, self.reg_loss = reg_weight, None
        self._describe(**design.attributes())
        self._use_network(KerasSACNetwork, self.ob_space, self.ac_space, design, value_network)

    def make_actor(self, obs: Optional[tf.Tensor] = None, reuse: bool = False, scope: str = "pi") -> Any:
        return graph_policies().style_of(type(self)).make_actor(self, obs, reuse, scope)

    def make_critics(
        self,
        obs: Optional[tf.Tensor] = None,
        action: Optional[tf.Tensor] = None,
        reuse: bool = False,
        scope: str = "values_fn",
        create_vf: bool = True,
        create_qf: bool = True,
    ) -> Any:
        return graph_policies().style_of(type(self)).make_critics(self, obs, action, reuse, scope, create_vf, create_qf)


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


class MultiInputPolicy(FeedForwardPolicy):
    """For Dict and Tuple observations: a CNN for each image, joined with the other parts, and then the MLP."""

    __init__ = functools.partialmethod(FeedForwardPolicy.__init__, feature_extraction="multi")


for _policy in (MlpPolicy, LnMlpPolicy, CnnPolicy, LnCnnPolicy, MultiInputPolicy):
    register_policy(_policy.__name__, _policy)

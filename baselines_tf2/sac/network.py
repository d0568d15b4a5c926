"""SAC's network."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

from gymnasium import spaces

from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.weights import Weights
from baselines_tf2.networks.base import LayerGroup
from baselines_tf2.networks.distributions.batches import gaussian_entropy
from baselines_tf2.networks.features import blank_observations, encode
from baselines_tf2.networks.identity import identity_of_towers
from baselines_tf2.networks.towers import Design, Tower, Trunk, TwinCritics, blank, dense
from baselines_tf2.sac.squashing import (
    LOG_STD_MAX,
    LOG_STD_MIN,
    apply_squashing_func,
    gaussian_likelihood,
)

_ACTOR, _CRITICS = "model/pi", "model/values_fn"


class Choice(NamedTuple):
    """What the actor says. Actions are ``[batch, actions]`` within -1 and 1."""

    deterministic: tf.Tensor
    actions: tf.Tensor  # a sample, differentiable in the weights
    log_probs: tf.Tensor  # [batch], of the sample
    entropy: tf.Tensor  # [batch], before squashing, like the next two
    mean: tf.Tensor
    std: tf.Tensor


def squashed_choice(mean: tf.Tensor, log_std: tf.Tensor, noise: tf.Tensor) -> Choice:
    """What the actor says, from its two heads and standard normal noise."""
    log_std = tf.clip_by_value(log_std, LOG_STD_MIN, LOG_STD_MAX)
    std = tf.exp(log_std)
    sample = mean + noise * std
    squashed = apply_squashing_func(mean, sample, gaussian_likelihood(sample, mean, log_std))
    return Choice(*squashed, gaussian_entropy(log_std), mean, std)


class SACNetwork(Protocol):
    """All that SAC knows of a network. Observations are raw, and a graph drops the outputs that it does not use."""

    weights: Weights
    #: The names of the weights of the ``actor`` and of the ``critics``.
    parts: Mapping[str, list[str]]
    #: The consecutive weights that the state's value depends on, which the target copies; none without a V.
    value_names: list[str]

    def actor(self, weights: Mapping[str, tf.Tensor], observations: tf.Tensor, noise: tf.Tensor) -> Choice:
        """Sample with ``noise``, which is standard normal and ``[batch, actions]``."""
        ...

    def critics(self, weights: Mapping[str, tf.Tensor], observations: tf.Tensor, actions: tf.Tensor) -> list[tf.Tensor]:
        """Q1, Q2 and V if there is one, each ``[batch]``."""
        ...


class KerasSACNetwork:
    """A Gaussian actor, and critics that share a trunk.

    :param value_network: whether the last critic is one of the state's value.
    :param make_critics: like ``TwinCritics``, adds the layers of the action's values, and returns their function.
    """

    def __init__(
        self,
        ob_space: spaces.Space,
        ac_space: spaces.Box,
        design: Design,
        value_network: bool = True,
        make_critics: Callable[..., Callable[..., list[tf.Tensor]]] = TwinCritics,
    ) -> None:
        self._ob_space = ob_space
        layers = self._layers = LayerGroup()
        layers.begin("actor")
        self._actor_trunk = Trunk(layers, _ACTOR, design, space=ob_space)
        self._actor = Tower(layers, _ACTOR, design, [dense(name, ac_space.shape[0]) for name in ("dense", "dense_1")])
        layers.begin("value" if value_network else "twins")
        self._critic_trunk = Trunk(layers, _CRITICS, design, second=True, space=ob_space)
        self._value = Tower(layers, f"{_CRITICS}/vf", design, [dense("vf", 1)]) if value_network else None
        layers.begin("twins")
        self._twins = make_critics(layers, _CRITICS, design)
        observations = blank_observations(ob_space)
        self._gaussian(observations)
        self._assess(observations, blank(ac_space))
        self.weights = layers.collect()
        self.design = identity_of_towers(design, self._actor_trunk, ob_space)
        self.value_names = layers.parts.get("value", [])
        self.parts = {"actor": layers.parts["actor"], "critics": self.value_names + layers.parts["twins"]}

    def actor(self, weights: Mapping[str, tf.Tensor], observations: tf.Tensor, noise: tf.Tensor) -> Choice:
        """See :class:`SACNetwork`."""
        with self._layers.using(weights):
            return squashed_choice(*self._gaussian(observations), noise)

    def critics(self, weights: Mapping[str, tf.Tensor], observations: tf.Tensor, actions: tf.Tensor) -> list[tf.Tensor]:
        """See :class:`SACNetwork`."""
        with self._layers.using(weights):
            return self._assess(observations, actions)

    def _gaussian(self, observations: tf.Tensor) -> list[tf.Tensor]:
        return self._actor(self._actor_trunk(encode(self._ob_space, observations, self._actor_trunk.scale)))

    def _assess(self, observations: tf.Tensor, actions: tf.Tensor) -> list[tf.Tensor]:
        features = self._critic_trunk(encode(self._ob_space, observations, self._actor_trunk.scale))
        values = [] if self._value is None else [tf.squeeze(self._value(features)[0], axis=1)]
        return [*self._twins(features, actions), *values]

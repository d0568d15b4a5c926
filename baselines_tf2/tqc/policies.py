"""The policies of TQC: SAC's actor, and critics that predict quantiles of the return."""

import functools
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from baselines_tf2.core.hyperparameters import Count, clean
from baselines_tf2.engine.backend import tf
from baselines_tf2.networks.base import LayerGroup
from baselines_tf2.networks.box_policy import BoxPolicy
from baselines_tf2.networks.towers import Tower, dense
from baselines_tf2.sac.network import KerasSACNetwork
from baselines_tf2.tf1.extractors import Design
from baselines_tf2.tf1.tf_layers import nature_cnn

_COUNT = typing.get_args(Count)[1]


class _QuantileCritics:
    """Towers that each give ``[batch, n_quantiles]`` from the features joined with the action."""

    def __init__(self, n_critics: int, n_quantiles: int, group: LayerGroup, scope: str, design: Design) -> None:
        names = [f"qf{index + 1}" for index in range(n_critics)]
        self._towers = [Tower(group, f"{scope}/{name}", design, [dense(name, n_quantiles)]) for name in names]

    def __call__(self, features: tf.Tensor, actions: tf.Tensor) -> list[tf.Tensor]:
        inputs = tf.concat([features, actions], axis=1)
        return [tower(inputs)[0] for tower in self._towers]


class TQCPolicy(BoxPolicy):
    """Towers of dense layers, on the observations or on an extractor's features.

    :param layers: the hidden widths of the actor and of each critic.
    :param n_quantiles: for each of the ``n_critics``.
    :param feature_extraction: ``"cnn"`` uses ``cnn_extractor``, once for the actor and once for the critics.
    :param kwargs: ``features_extractor``, a Keras layer or model or its class, which feeds the layers in place of
        ``cnn_extractor``; and any arguments of the extractor.
    """

    samples = True

    def __init__(
        self,
        ob_space: Any,
        ac_space: Any,
        layers: Sequence[int] = (256, 256),
        n_critics: int = 2,
        n_quantiles: int = 25,
        act_fun: Callable[[tf.Tensor], tf.Tensor] = tf.nn.relu,
        layer_norm: bool = False,
        cnn_extractor: Any = nature_cnn,
        feature_extraction: str = "mlp",
        **kwargs: Any,
    ) -> None:
        super().__init__(ob_space, ac_space)
        self.n_critics = clean("n_critics", n_critics, _COUNT)
        self.n_quantiles = clean("n_quantiles", n_quantiles, _COUNT)
        design = Design(layers, cnn_extractor, feature_extraction, layer_norm, act_fun, kwargs)
        critics = functools.partial(_QuantileCritics, self.n_critics, self.n_quantiles)
        self.network = KerasSACNetwork(self.ob_space, self.ac_space, design, value_network=False, make_critics=critics)

    def actions(self, weights: Mapping[str, tf.Tensor], observations: tf.Tensor, *noise: tf.Tensor) -> tf.Tensor:
        return self.network.actor(weights, observations, *noise).actions


class MlpPolicy(TQCPolicy):
    """ReLU towers of 256, 256."""


class LnMlpPolicy(TQCPolicy):
    """:class:`MlpPolicy` with layer normalization."""

    __init__ = functools.partialmethod(TQCPolicy.__init__, layer_norm=True)


class CnnPolicy(TQCPolicy):
    """The same towers on the Nature CNN."""

    __init__ = functools.partialmethod(TQCPolicy.__init__, feature_extraction="cnn")


class LnCnnPolicy(TQCPolicy):
    """:class:`CnnPolicy` with layer normalization in the towers."""

    __init__ = functools.partialmethod(TQCPolicy.__init__, feature_extraction="cnn", layer_norm=True)


class MultiInputPolicy(TQCPolicy):
    """For Dict and Tuple observations: a CNN for each image, joined with the other parts, and then the towers."""

    __init__ = functools.partialmethod(TQCPolicy.__init__, feature_extraction="multi")


POLICIES = {policy.__name__: policy for policy in (MlpPolicy, LnMlpPolicy, CnnPolicy, LnCnnPolicy, MultiInputPolicy)}

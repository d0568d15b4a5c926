"""The network of the on-policy algorithms."""

import itertools
from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple, Optional, Protocol, Union

from gymnasium import spaces

from baselines_tf2.engine.backend import keras, tf
from baselines_tf2.engine.weights import Weights
from baselines_tf2.networks.architecture import LSTM, Architecture
from baselines_tf2.networks.base import LayerGroup
from baselines_tf2.networks.distributions import (
    DiagGaussianProbabilityDistribution,
    DiagGaussianProbabilityDistributionType,
    ProbabilityDistribution,
    ProbabilityDistributionType,
)
from baselines_tf2.networks.extractors import Extractor
from baselines_tf2.networks.features import activation_of, blank_observations, encode, joined
from baselines_tf2.networks.identity import identity
from baselines_tf2.networks.initializers import RELU_GAIN, initial_log_std, ortho_init
from baselines_tf2.networks.layers import FreeWeight, Linear
from baselines_tf2.networks.lstm import Lstm

_SCOPE = "model"


class _Heads(NamedTuple):
    distribution: ProbabilityDistribution
    values: tf.Tensor  # [time * envs]
    q_values: Optional[tf.Tensor]  # [time * envs, actions]; only ACER trains this head
    states: Optional[tf.Tensor]  # [time, envs, *state_shape], after each step


class Outputs(_Heads):
    """What a network says about ``time * envs`` observations, time-major."""

    #: The hidden activations, under the names of the properties below, if the network gives them.
    hidden: Mapping[str, tf.Tensor] = {}

    @property
    def features(self) -> tf.Tensor:
        """What both towers start from: the output of the shared layers, or the encoded observations."""
        return self._hidden("features")

    @property
    def pi_features(self) -> tf.Tensor:
        """The input of the policy's head."""
        return self._hidden("pi")

    @property
    def vf_features(self) -> tf.Tensor:
        """The input of the value's head."""
        return self._hidden("vf")

    def _hidden(self, name: str) -> tf.Tensor:
        if name not in self.hidden:
            raise ValueError(
                "This policy builds its own layers, so its features are not known. Use a built-in policy with "
                "policy_kwargs, or have the loss work on batch.observations."
            )
        return self.hidden[name]


class ActorCriticNetwork(Protocol):
    """All that updates know of a network. It holds no batch size."""

    weights: Weights
    state_shape: Optional[tuple[int, ...]]  # of one env's recurrent state

    def __call__(
        self,
        weights: Mapping[str, tf.Tensor],
        observations: Any,
        state: Optional[tf.Tensor] = None,
        starts: Optional[tf.Tensor] = None,
        unroll: bool = False,
    ) -> Outputs:
        """Evaluate the network with the given weights.

        :param observations: ``[time * envs, ...]``, time-major and raw; a nest for a Dict or Tuple space.
        :param state: ``[envs, *state_shape]`` before the first step, if recurrent.
        :param starts: ``[time, envs]``, 1 at the first step of an episode, if recurrent.
        :param unroll: use no loop, so that every product with a kernel is an operation of the calling graph.
        """
        ...


class KerasActorCritic:
    """An optional extractor, shared layers with an optional LSTM among them, two towers, and the heads.

    :param extractor: a bare layer gets observations scaled by their bounds. If it gives a dict with the keys ``pi``
        and ``vf``, each feeds its own tower.
    :param lstm: stands where ``architecture.shared`` says ``"lstm"``.
    :param shared_prefix: of the shared layers' names, before their position.
    """

    def __init__(
        self,
        ob_space: spaces.Space,
        pdtype: ProbabilityDistributionType,
        architecture: Architecture,
        activation: Callable[[tf.Tensor], tf.Tensor],
        extractor: Union[None, keras.layers.Layer, Extractor] = None,
        lstm: Optional[Lstm] = None,
        shared_prefix: str = "shared_fc",
    ) -> None:
        self._ob_space, self._pdtype, self._activation, self._lstm = ob_space, pdtype, activation_of(activation), lstm
        self._layers = LayerGroup()
        extractor = extractor if isinstance(extractor, Extractor) else Extractor(extractor, extractor is not None)
        self._extractor = extractor.added_to(self._layers, _SCOPE)
        self._shared = [
            self._layers.add(_SCOPE, lstm) if width == LSTM else self._dense(f"{shared_prefix}{index}", width)
            for index, width in enumerate(architecture.shared)
        ]
        towers = [[(name, *entry) for entry in enumerate(getattr(architecture, name))] for name in ("pi", "vf")]
        # Files list the towers' layers alternately, but one tower after the other if there is an LSTM.
        order = itertools.chain(*(towers if lstm is not None else itertools.zip_longest(*towers)))
        self._towers = [(name, self._dense(f"{name}_fc{index}", width)) for name, index, width in filter(None, order)]
        head_gain = 0.01 if lstm is None else 1.0
        self._value_head = self._dense("vf", 1, gain=1.0)
        self._policy_head = self._dense("pi", pdtype.size, head_gain)
        self._logstd = None
        if isinstance(pdtype, DiagGaussianProbabilityDistributionType):
            self._logstd = self._layers.add(_SCOPE, FreeWeight("pi", "logstd", (1, pdtype.size), initial_log_std))
        self._q_head = self._dense("q", pdtype.size, head_gain)

        self.state_shape = None if lstm is None else (2 * lstm.units,)
        memory = () if lstm is None else (tf.zeros((1, 2 * lstm.units)), tf.zeros((1, 1)))
        self._forward(blank_observations(ob_space), *memory)
        self.weights = self._layers.collect()
        #: With the weights' names and shapes, all that decides this network's graph; None if users' code is in it.
        self.design: Optional[Hashable] = None
        if extractor.is_stock:
            self.design = identity(self._activation, extractor.scale, ob_space, pdtype)

    def __call__(
        self,
        weights: Mapping[str, tf.Tensor],
        observations: Any,
        state: Optional[tf.Tensor] = None,
        starts: Optional[tf.Tensor] = None,
        unroll: bool = False,
    ) -> Outputs:
        with self._layers.using(weights):
            return self._forward(observations, state, starts, unroll)

    def _dense(self, name: str, width: int, gain: float = RELU_GAIN) -> Linear:
        return self._layers.add(_SCOPE, Linear(name, width, ortho_init(gain)))

    def _forward(
        self,
        observations: Any,
        state: Optional[tf.Tensor] = None,
        starts: Optional[tf.Tensor] = None,
        unroll: bool = False,
    ) -> Outputs:
        extracted = self._extractor(encode(self._ob_space, observations, self._extractor.scale))
        is_split = self._extractor.trains and isinstance(extracted, Mapping) and extracted.keys() == {"pi", "vf"}
        if is_split and self._shared:
            raise ValueError("An extractor that gives 'pi' and 'vf' leaves nothing to share. Drop the shared layers.")
        features, states = joined(extracted), None
        for layer in self._shared:
            if layer is self._lstm:
                features, states = layer(features, state, starts, unroll=unroll)
            else:
                features = self._activation(layer(features))
        latents = {name: joined(extracted[name]) if is_split else features for name in ("pi", "vf")}
        for tower, layer in self._towers:
            latents[tower] = self._activation(layer(latents[tower]))
        values = self._value_head(latents["vf"])[:, 0]
        head = self._policy_head(latents["pi"])
        if self._logstd is None:
            distribution = self._pdtype.proba_distribution_from_flat(head)
        else:
            distribution = DiagGaussianProbabilityDistribution(head, self._logstd.read())
        outputs = Outputs(distribution, values, self._q_head(latents["vf"]), states)
        outputs.hidden = {"features": features, **latents}
        return outputs

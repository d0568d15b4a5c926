"""The policies of PPO2, A2C, ACER, ACKTR, TRPO, PPO1 and GAIL."""

import functools
import inspect
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Optional

import numpy as np
from gymnasium import spaces

from baselines_tf2._overrides import is_library_class
from baselines_tf2.engine.backend import tf
from baselines_tf2.networks.actor_critic import KerasActorCritic
from baselines_tf2.networks.actor_critic_policy import ActorCritic
from baselines_tf2.networks.architecture import LSTM, Architecture, parse_net_arch
from baselines_tf2.networks.extractors import Extractor
from baselines_tf2.networks.features import activation_of
from baselines_tf2.networks.initializers import RELU_GAIN, Start, starting_as
from baselines_tf2.networks.lstm import Lstm
from baselines_tf2.tf1.extractors import Design
from baselines_tf2.tf1.policy_base import BasePolicy, get_policy_from_name, register_policy
from baselines_tf2.tf1.policy_graphs import GraphAttribute, graph_policies, is_in_users_session
from baselines_tf2.tf1.tf_layers import conv, conv_to_fc, linear, lstm, mlp_extractor, nature_cnn
from baselines_tf2.tf1.tf_util import batch_to_seq, seq_to_batch

__all__ = [
    "ActorCriticPolicy",
    "BasePolicy",
    "CnnLnLstmPolicy",
    "CnnLstmPolicy",
    "CnnPolicy",
    "FeedForwardPolicy",
    "LstmPolicy",
    "MlpLnLstmPolicy",
    "MlpLstmPolicy",
    "MlpPolicy",
    "MultiInputLstmPolicy",
    "MultiInputPolicy",
    "RecurrentActorCriticPolicy",
    "batch_to_seq",
    "conv",
    "conv_to_fc",
    "get_policy_from_name",
    "linear",
    "lstm",
    "mlp_extractor",
    "nature_cnn",
    "register_policy",
    "seq_to_batch",
]

_DEFAULT_LAYERS = (64, 64)


class ActorCriticPolicy(BasePolicy, ActorCritic):
    """A distribution over actions and a value for each observation. Subclasses set ``network``."""

    GRAPH_STYLE = "baselines_tf2.tf1.graph_mode.actor_critic"
    # What a graph-style constructor sets.
    policy = _policy = GraphAttribute("_policy")
    proba_distribution = _proba_distribution = GraphAttribute("_proba_distribution")
    value_fn = _value_fn = GraphAttribute("_value_fn")
    q_value = GraphAttribute("q_value")
    # What _setup_init adds.
    action = _action = GraphAttribute("_action")
    deterministic_action = _deterministic_action = GraphAttribute("_deterministic_action")
    neglogp = _neglogp = GraphAttribute("_neglogp")
    policy_proba = _policy_proba = GraphAttribute("_policy_proba")
    value_flat = _value_flat = GraphAttribute("_value_flat")
    usual_tensors: Optional[list[Any]] = None

    def __init__(
        self,
        sess: Any,
        ob_space: Any,
        ac_space: Any,
        n_env: Optional[int],
        n_steps: Optional[int],
        n_batch: Optional[int],
        reuse: bool = False,
        scale: bool = False,
    ) -> None:
        super().__init__(sess, ob_space, ac_space, n_env, n_steps, n_batch, reuse, scale)

    @staticmethod
    def size_arguments(n_env: Optional[int], n_batch: Optional[int]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (n_env, 1, n_batch), {"reuse": False}

    def _setup_init(self) -> None:
        """End a graph-style constructor: derive ``action``, ``neglogp`` and the other outputs."""
        graph_policies().style_of(type(self)).set_up_outputs(self)

    def step(
        self, obs: Any, state: Optional[np.ndarray] = None, mask: Optional[Any] = None, deterministic: bool = False
    ) -> tuple[np.ndarray, np.ndarray, Optional[np.ndarray], np.ndarray]:
        if not is_in_users_session(self):
            return super().step(obs, state, mask, deterministic)
        action = self.deterministic_action if deterministic else self.action
        memory = [self.snew] if self.recurrent else []  # pytype: disable=attribute-error
        fetches = [action, self.value_flat, self.neglogp, *memory]
        actions, values, neglogp, *states = self._fetch(fetches, obs, state, mask)
        return actions, values, states[0] if states else None, neglogp

    def proba_step(self, obs: Any, state: Optional[np.ndarray] = None, mask: Optional[Any] = None) -> Any:
        if is_in_users_session(self):
            return self._fetch(self.policy_proba, obs, state, mask)
        return super().proba_step(obs, state, mask)

    def value(self, obs: Any, state: Optional[np.ndarray] = None, mask: Optional[Any] = None) -> np.ndarray:
        if is_in_users_session(self):
            return self._fetch(self.value_flat, obs, state, mask)
        return super().value(obs, state, mask)

    def _fetch(self, fetches: Any, obs: Any, state: Optional[np.ndarray], mask: Optional[Any]) -> Any:
        feeds = {self.obs_ph: obs}
        if self.recurrent:
            feeds |= {self.states_ph: state, self.dones_ph: mask}  # pytype: disable=attribute-error
        return self.sess.run(fetches, feeds)


class RecurrentActorCriticPolicy(ActorCriticPolicy):
    """A policy with a state of ``state_shape`` for each env."""

    recurrent = True

    states_ph = _states_ph = GraphAttribute("_states_ph")
    dones_ph = _dones_ph = GraphAttribute("_dones_ph")
    snew = GraphAttribute("snew")

    def __init__(
        self,
        sess: Any,
        ob_space: Any,
        ac_space: Any,
        n_env: Optional[int],
        n_steps: Optional[int],
        n_batch: Optional[int],
        state_shape: Sequence[int],
        reuse: bool = False,
        scale: bool = False,
    ) -> None:
        super().__init__(sess, ob_space, ac_space, n_env, n_steps, n_batch, reuse, scale)
        self.state_shape = tuple(state_shape)

    @property
    def initial_state(self) -> np.ndarray:
        return np.zeros((self.n_env or 1, *self.state_shape), np.float32)


class FeedForwardPolicy(ActorCriticPolicy):
    """An MLP, or an extractor whose features feed both heads.

    :param layers: the widths of two separate towers; the older spelling of ``net_arch``.
    :param net_arch: shared widths, then optionally ``dict(pi=[...], vf=[...])``. The default is two towers of 64, 64.
    :param feature_extraction: ``"cnn"`` uses ``cnn_extractor`` and ignores the three arguments before it.
    :param log_std_init: the logarithm of the standard deviation with which continuous actions start, by default 0.
    :param ortho_init: if False, the library's layers start uniform within ``1 / sqrt(inputs)``, and not orthogonal.
    :param kwargs: ``features_extractor``, a Keras layer or model or its class, which feeds the layers in place of
        ``cnn_extractor``; and any arguments of the extractor.
    """

    def __init__(
        self,
        sess: Any,
        ob_space: Any,
        ac_space: Any,
        n_env: Optional[int],
        n_steps: Optional[int],
        n_batch: Optional[int],
        reuse: bool = False,
        layers: Optional[Sequence[int]] = None,
        net_arch: Optional[Sequence[Any]] = None,
        act_fun: Callable[[tf.Tensor], tf.Tensor] = tf.tanh,
        cnn_extractor: Any = nature_cnn,
        feature_extraction: str = "cnn",
        *,
        log_std_init: Optional[float] = None,
        ortho_init: Optional[bool] = None,
        **kwargs: Any,
    ) -> None:
        start = _share_out(cnn_extractor, kwargs, log_std_init=log_std_init, ortho_init=ortho_init)
        stage = Design(cnn_extractor=cnn_extractor, feature_extraction=feature_extraction, options=kwargs)
        super().__init__(sess, ob_space, ac_space, n_env, n_steps, n_batch, reuse, stage.uses_extractor)
        settings = {"layers": layers, "net_arch": net_arch, "act_fun": act_fun, "cnn_extractor": cnn_extractor}
        _check_start(self, start)
        self._keep_recipe(
            FeedForwardPolicy, feature_extraction=feature_extraction, **settings, **start.changed(), **kwargs
        )
        extractor = stage.extractor(self.ob_space)
        widths = _layer_widths(layers, net_arch)
        if stage.uses_extractor or (feature_extraction == "cnn" and layers is None and net_arch is None):
            architecture = Architecture([], [], [])
        else:
            architecture = parse_net_arch([{"pi": widths, "vf": widths}] if net_arch is None else net_arch, False)
        with starting_as(start):
            if _has_keras_layers(self):
                self._use_network(KerasActorCritic, self.ob_space, self.pdtype, architecture, act_fun, extractor)
            else:
                _build_in_graph(self, architecture, act_fun, _in_scope(extractor, stage))


class LstmPolicy(RecurrentActorCriticPolicy):
    """An MLP or an extractor, followed by an LSTM of ``n_lstm`` units.

    :param layers: the shared widths before the LSTM, 64 and 64 by default.
    :param net_arch: as in :class:`FeedForwardPolicy`, with ``"lstm"`` once among the shared layers.
    :param layer_norm: normalize inside the LSTM.
    """

    def __init__(
        self,
        sess: Any,
        ob_space: Any,
        ac_space: Any,
        n_env: Optional[int],
        n_steps: Optional[int],
        n_batch: Optional[int],
        n_lstm: int = 256,
        reuse: bool = False,
        layers: Optional[Sequence[int]] = None,
        net_arch: Optional[Sequence[Any]] = None,
        act_fun: Callable[[tf.Tensor], tf.Tensor] = tf.tanh,
        cnn_extractor: Any = nature_cnn,
        layer_norm: bool = False,
        feature_extraction: str = "cnn",
        *,
        log_std_init: Optional[float] = None,
        ortho_init: Optional[bool] = None,
        **kwargs: Any,
    ) -> None:
        start = _share_out(cnn_extractor, kwargs, log_std_init=log_std_init, ortho_init=ortho_init)
        stage = Design(cnn_extractor=cnn_extractor, feature_extraction=feature_extraction, options=kwargs)
        super().__init__(sess, ob_space, ac_space, n_env, n_steps, n_batch, (2 * n_lstm,), reuse, stage.uses_extractor)
        settings = {"layers": layers, "net_arch": net_arch, "act_fun": act_fun, "cnn_extractor": cnn_extractor}
        settings |= {"n_lstm": n_lstm, "layer_norm": layer_norm, "feature_extraction": feature_extraction}
        _check_start(self, start)
        self._keep_recipe(LstmPolicy, **settings, **start.changed(), **kwargs)
        extractor = stage.extractor(self.ob_space)
        widths, prefix = _layer_widths(layers, net_arch), "shared_fc"
        if net_arch is None:
            net_arch, prefix = (
                [*(() if stage.uses_extractor or (feature_extraction == "cnn" and layers is None) else widths), LSTM],
                "pi_fc",
            )
        design = parse_net_arch(net_arch, recurrent=True), act_fun
        with starting_as(start):
            if _has_keras_layers(self):
                cell = Lstm("lstm1", n_lstm, layer_norm)
                self._use_network(KerasActorCritic, self.ob_space, self.pdtype, *design, extractor, cell, prefix)
            else:
                cell = functools.partial(lstm, scope="lstm1", n_hidden=n_lstm, layer_norm=layer_norm)
                _build_in_graph(self, *design, _in_scope(extractor, stage), cell, prefix)


def _has_keras_layers(policy: Any) -> bool:
    return is_library_class(type(policy.pdtype)) and not is_in_users_session(policy)


def _share_out(cnn_extractor: Any, spare: dict[str, Any], **given: Any) -> Start:
    """An argument that the user's extractor names joins its ``spare`` ones. The others say how the weights start."""
    given, extractor = {name: x for name, x in given.items() if x is not None}, spare.get("features_extractor")
    extractor = cnn_extractor if extractor is None else extractor
    if given and callable(extractor):
        spare |= {name: given.pop(name) for name in given.keys() & inspect.signature(extractor).parameters.keys()}
    return Start(**given)


def _check_start(policy: Any, start: Start) -> None:
    if start.log_std_init and not (isinstance(policy.ac_space, spaces.Box) and _has_keras_layers(policy)):
        warnings.warn(
            "log_std_init has no effect here. It is for a Box of actions, in a policy that has no pdtype or session "
            "of your own.",
            stacklevel=3,
        )


def _build_in_graph(
    policy: Any,
    architecture: Architecture,
    activation: Callable[[tf.Tensor], tf.Tensor],
    extractor: Optional[Callable[[tf.Tensor], tf.Tensor]],
    cell: Optional[Callable[..., Any]] = None,
    prefix: str = "shared_fc",
) -> None:
    """The built-in layers in TF1's style, for the user's session, or for their ``pdtype``, which adds the heads."""
    if "sess" not in vars(policy):
        raise ValueError(
            f"The built-in {type(policy).__name__} cannot take its heads from {type(policy.pdtype).__name__}. "
            "Derive a class from the policy, and have its property pdtype return that type."
        )
    features, activation = policy.processed_obs, activation_of(activation)
    with tf.compat.v1.variable_scope("model", reuse=policy.reuse):
        features = conv_to_fc(features if extractor is None else extractor(features))
        for index, width in enumerate(architecture.shared):
            if cell is not None and width == LSTM:
                steps = (batch_to_seq(rows, policy.n_env, policy.n_steps) for rows in (features, policy.dones_ph))
                outputs, policy.snew = cell(*steps, policy.states_ph)
                features = seq_to_batch(outputs)
            else:
                features = activation(linear(features, f"{prefix}{index}", width, init_scale=RELU_GAIN))
        latents = mlp_extractor(features, [{"pi": architecture.pi, "vf": architecture.vf}], activation)
        policy._value_fn = linear(latents[1], "vf", 1)
        heads = policy.pdtype.proba_distribution_from_latent(*latents, **({} if cell else {"init_scale": 0.01}))
    policy._proba_distribution, policy._policy, policy.q_value = heads
    policy._setup_init()


def _in_scope(extractor: Extractor, stage: Design) -> Optional[Any]:
    """An extractor for a TF1 graph, where a function makes its variables in the caller's scope."""
    if extractor.layer is not None and not stage.uses_extractor:
        raise ValueError("A policy that is built in a TF1 graph takes a cnn_extractor, and no features_extractor.")
    if extractor.layer is None or isinstance(stage.cnn_extractor, type):
        return extractor.layer
    return functools.partial(stage.cnn_extractor, **stage.options)


def _layer_widths(layers: Optional[Sequence[int]], net_arch: Optional[Sequence[Any]]) -> Sequence[int]:
    if layers is not None and net_arch is not None:
        warnings.warn("The policy got both net_arch and layers, and ignores layers.", stacklevel=3)
    return _DEFAULT_LAYERS if layers is None else layers


class MlpPolicy(FeedForwardPolicy):
    """Two tanh towers of 64, 64."""

    __init__ = functools.partialmethod(FeedForwardPolicy.__init__, feature_extraction="mlp")


class CnnPolicy(FeedForwardPolicy):
    """The Nature CNN, shared by both heads."""


class MlpLstmPolicy(LstmPolicy):
    """Shared layers of 64, 64, then an LSTM."""

    __init__ = functools.partialmethod(LstmPolicy.__init__, feature_extraction="mlp")


class MlpLnLstmPolicy(LstmPolicy):
    """Shared layers of 64, 64, then an LSTM with layer normalization."""

    __init__ = functools.partialmethod(LstmPolicy.__init__, feature_extraction="mlp", layer_norm=True)


class CnnLstmPolicy(LstmPolicy):
    """The Nature CNN, then an LSTM."""


class CnnLnLstmPolicy(LstmPolicy):
    """The Nature CNN, then an LSTM with layer normalization."""

    __init__ = functools.partialmethod(LstmPolicy.__init__, layer_norm=True)


class MultiInputPolicy(FeedForwardPolicy):
    """For Dict and Tuple observations: a CNN for each image, joined with the other parts, and then two towers."""

    __init__ = functools.partialmethod(FeedForwardPolicy.__init__, feature_extraction="multi")


class MultiInputLstmPolicy(LstmPolicy):
    """The features of :class:`MultiInputPolicy`, shared layers of 64, 64, and then an LSTM."""

    __init__ = functools.partialmethod(LstmPolicy.__init__, feature_extraction="multi")


for _policy in (MlpPolicy, CnnPolicy, MlpLstmPolicy, MlpLnLstmPolicy, CnnLstmPolicy, CnnLnLstmPolicy):
    register_policy(_policy.__name__, _policy)
for _policy in (MultiInputPolicy, MultiInputLstmPolicy):
    register_policy(_policy.__name__, _policy)

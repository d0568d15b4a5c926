"""The TF1 graphs of SAC's policies. See ``common.graph_mode.policies`` for what each function is for."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Optional

from baselines_tf2.engine.backend import tf
from baselines_tf2.sac.network import Choice, squashed_choice
from baselines_tf2.tf1.graph_mode import off_policy
from baselines_tf2.tf1.graph_mode.building import PrivateGraph
from baselines_tf2.tf1.graph_mode.copying import ancestors
from baselines_tf2.tf1.graph_mode.off_policy import as_vector, use_built_in
from baselines_tf2.tf1.tf_layers import dense

__all__ = ["build", "draw", "follow_methods", "make_actor", "make_critics", "use_built_in"]


class GraphSACNetwork:
    """A graph-style policy as a ``SACNetwork``."""

    def __init__(self, policy: Any, private: PrivateGraph, choice: Choice, critics: Sequence[tf.Tensor]) -> None:
        graph = off_policy.ActorAndCritics(private, "model/values_fn")
        # The model's noise takes the place of the actor's own draw. An actor that samples in another way keeps it.
        draws = [op.outputs[0] for op in ancestors([choice.actions.op]) if op.type == "RandomStandardNormal"]
        self._takes_noise = len(draws) == 1 and draws[0].shape.is_compatible_with([None, policy.action_scale.size])
        self._actor = graph.part([policy.obs_ph, *(draws if self._takes_noise else ())], choice)
        self._critics = graph.part([policy.obs_ph, policy.action_ph], critics)
        self.value_names = graph.part([policy.obs_ph], critics[2:]).weight_names
        self.weights = graph.weights(together=self.value_names)

    def actor(self, weights: Mapping[str, tf.Tensor], observations: tf.Tensor, noise: tf.Tensor) -> Choice:
        """See ``SACNetwork``."""
        return Choice(*self._actor(weights, observations, *([noise] if self._takes_noise else ())))

    def critics(self, weights: Mapping[str, tf.Tensor], observations: tf.Tensor, actions: tf.Tensor) -> list[tf.Tensor]:
        """See ``SACNetwork``. The target has the value's weights alone, and uses neither Q-value."""
        absent = {name: tf.zeros(shape) for name, shape in self.weights.shapes.items() if name not in weights}
        return self._critics({**weights, **absent}, observations, actions)


def build(cls: type, construct: Callable[..., Any], n_envs: int) -> Any:
    """The networks are made in the scope ``model``."""
    private = PrivateGraph()
    with private.building():
        policy = construct(private.session)
        inputs, actions = policy.processed_obs, off_policy.action_placeholder(policy)
        with tf.compat.v1.variable_scope("model"):
            mode, sample, log_probs = policy.make_actor(inputs)
            critics = list(map(as_vector, policy.make_critics(inputs, actions, create_qf=True, create_vf=True)))
        entropy = as_vector(-log_probs if policy.entropy is None else policy.entropy)
        mean = mode if policy.act_mu is None else policy.act_mu
        std = tf.zeros_like(mean) + (0.0 if policy.std is None else policy.std)
        choice = Choice(mode, sample, as_vector(log_probs), entropy, mean, std)
    policy.network = GraphSACNetwork(policy, private, choice, critics)
    return policy


def draw(policy: Any, weights: Mapping[str, tf.Tensor]) -> None:
    """Set the tensors that a built-in policy had."""
    noise = tf.random.normal([tf.shape(policy.obs_ph)[0], policy.action_scale.size])
    _show(policy, policy.network.actor(weights, policy.obs_ph, noise))
    critics = policy.network.critics(weights, policy.obs_ph, off_policy.action_placeholder(policy))
    policy.qf1, policy.qf2, policy.value_fn = [*(values[:, None] for values in critics), None][:3]


def _show(policy: Any, choice: Choice) -> None:
    policy.deterministic_policy, policy.policy, _, policy.entropy, policy.act_mu, policy.std = choice


def follow_methods(policy: Any) -> None:
    """Training asks ``step`` for samples."""
    off_policy.follow_step(policy, {False: "policy", True: "deterministic_policy"}, deterministic=False)


def make_actor(policy: Any, obs: Optional[tf.Tensor], reuse: Any, scope: str) -> tuple[tf.Tensor, ...]:
    """The built-in actor, in variable scopes."""
    with off_policy.features(policy, obs, reuse, scope) as flat:
        latent = off_policy.hidden(policy, flat)
        mean, log_std = (dense(latent, policy.action_scale.size) for _ in range(2))
        choice = squashed_choice(mean, log_std, tf.random.normal(tf.shape(mean)))
    _show(policy, choice)
    return choice[:3]


def make_critics(
    policy: Any, obs: Any, action: Any, reuse: Any, scope: str, create_vf: bool, create_qf: bool
) -> tuple[Optional[tf.Tensor], ...]:
    """The built-in critics, in variable scopes."""
    with off_policy.features(policy, obs, reuse, scope) as flat:
        if create_vf:
            policy.value_fn = off_policy.critic(policy, flat, "vf")
        if create_qf:
            policy.qf1, policy.qf2 = off_policy.twin_critics(policy, flat, action)
    return policy.qf1, policy.qf2, policy.value_fn

"""Old members of the algorithms. Tensors of the policy are supplied, and those of the training graph are not."""

# pytype: disable=attribute-error

from collections.abc import Callable, Mapping
from typing import Any

from baselines_tf2.engine.backend import tf
from baselines_tf2.tf1.attaching import Assignable, Instead, Removed, around, derived

_GRAPH = (
    "It was part of the TF1 training graph, which is gone. The losses are in the logger and in TensorBoard, the "
    "weights in get_parameters(), and the policy's tensors in the policy object, which runs in model.sess. To "
    "change what is learned, override loss or losses."
)
_UPDATE = (
    "An update is now one compiled call that learn makes. To train in stages, call learn(n, "
    "reset_num_timesteps=False); to change what is learned, override loss or losses."
)


def _tensors(names: str) -> Removed:
    return Removed(names, _GRAPH)


def _methods(names: str) -> Removed:
    return Removed(names, _UPDATE, methods=True)


def _of_policy(name: str) -> derived:
    return derived(lambda model: getattr(model.policy_tf, name))


def _placeholders(output: str) -> Callable[[Any], tuple[tf.Tensor, tf.Tensor, tf.Tensor]]:
    """A ``_get_pretrain_placeholders`` for a Box, whose third tensor is the policy's ``output`` in the env's units."""

    def get(model: Any) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        policy = model.policy_tf
        with policy.sess.graph.as_default():
            return policy.obs_ph, policy.action_ph, policy.action_scale.to_env_graph(getattr(policy, output))

    return get


class A2C:
    tensors = _tensors("actions_ph advs_ph apply_backprop entropy learning_rate_ph pg_loss rewards_ph vf_loss")


class ACER:
    n_act = derived(lambda model: int(model.action_space.n))
    tensors = _tensors("action_ph done_ph learning_rate_ph mu_ph polyak_model reward_ph run_ops")


class AcerRunner:
    obs_dim = num_channels = derived(lambda runner: (runner.env.observation_space.shape or (1,))[-1])


class ACKTR:
    continuous_actions = derived(lambda model: not model.act_model.is_discrete)
    tensors = _tensors(
        """actions_ph advs_ph entropy joint_fisher learning_rate_ph pg_fisher pg_loss q_runner rewards_ph train_op
        vf_fisher vf_loss"""
    )


class PPO2:
    loss_names = derived(lambda _: ["policy_loss", "value_loss", "policy_entropy", "approxkl", "clipfrac"])
    tensors = _tensors(
        """action_ph advs_ph approxkl clip_range_ph clip_range_vf_ph clipfrac entropy learning_rate_ph
        old_neglog_pac_ph old_vpred_ph pg_loss rewards_ph vf_loss"""
    )


class PPO1:
    loss_names = derived(lambda _: ["pol_surr", "pol_entpen", "vf_loss", "kl", "ent"])


class TRPO:
    loss_names = derived(lambda _: ["optimgain", "meankl", "entloss", "surrgain", "entropy"])
    using_gail = derived(lambda model: model.ALGORITHM == "GAIL")
    reward_giver, g_step, d_step = None, 1, 1
    rank = derived(lambda model: model._group.rank)
    nworkers = derived(lambda model: model._group.size)
    update = Removed(
        """_initialize_dataloader allmean assign_old_eq_new compute_fvp compute_lossandgrad compute_losses
        compute_vflossandgrad timed""",
        _UPDATE,
        methods=True,
    )
    tensors = _tensors("d_adam vfadam")
    vector = Removed("get_flat set_from_flat", "Use tf_util.GetFlat and tf_util.SetFromFlat on model.params.")
    imitation = Removed(
        "adversary_entcoeff d_stepsize expert_dataset hidden_size_adversary",
        "Only GAIL has it, once it is built. Use that class.",
    )


class DQN:
    step_model = Assignable(lambda model: getattr(model, "_state", None))

    def _get_pretrain_placeholders(self: Any) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Of ``graph``: the observations, a placeholder for actions, and the Q-values."""
        policy = self.step_model
        with policy.sess.graph.as_default():
            return policy.obs_ph, tf.compat.v1.placeholder(tf.int32, [None]), policy.q_values


_NEXT_STEP = "action_target learning_rate_ph next_observations_ph obs_target processed_next_obs_ph rewards_ph"


def _sac_terms(model: Any) -> list[str]:
    names = [x for x in model.LOGGED if isinstance(model.ent_coef, str) or "coef" not in x]
    return [x for x in names if model._has_value_network or x != "value_loss"]


class SAC:
    observations_ph, processed_obs_ph, actions_ph = map(_of_policy, ("obs_ph", "processed_obs", "action_ph"))
    deterministic_action, value_fn = map(_of_policy, ("deterministic_policy", "value_fn"))
    infos_names = derived(_sac_terms)
    _get_pretrain_placeholders = _placeholders("deterministic_policy")
    tensors = _tensors(f"{_NEXT_STEP} entropy log_ent_coef step_ops target_policy terminals_ph value_target")


class TD3:
    observations_ph, processed_obs_ph, actions_ph = map(_of_policy, ("obs_ph", "processed_obs", "action_ph"))
    policy_out = _of_policy("policy")
    infos_names = derived(lambda model: list(model.LOGGED))
    _get_pretrain_placeholders = _placeholders("policy")
    tensors = _tensors(f"{_NEXT_STEP} policy_loss policy_train_op step_ops target_policy_tf terminals_ph")


class DDPG:
    obs_train, action_train_ph, actions = map(_of_policy, ("obs_ph", "action_ph", "action_ph"))
    actor_tf, normalized_critic_tf = map(_of_policy, ("policy", "qvalue_fn"))
    obs_rms_params = derived(lambda model: [] if model.obs_rms is None else model.obs_rms.variables())
    ret_rms_params = derived(lambda model: [] if model.ret_rms is None else model.ret_rms.variables())
    _get_pretrain_placeholders = _placeholders("policy")
    update = _methods(
        """_initialize _setup_actor_optimizer _setup_critic_optimizer _setup_param_noise _setup_popart
        _setup_stats _setup_target_network_updates"""
    )
    values = Removed("critic_tf critic_with_actor_tf normalized_critic_with_actor_tf", "Call model.q_values.")
    tensors = _tensors(
        """action_adapt_noise action_noise_ph action_target actor_grads actor_loss actor_optimizer
        adaptive_param_noise_actor adaptive_policy_distance critic_grads critic_loss critic_optimizer critic_target
        obs_adapt_noise obs_noise obs_target old_mean old_std param_noise_actor param_noise_stddev
        perturb_adaptive_policy_ops perturb_policy_ops perturbed_actor_tf renormalize_q_outputs_op rewards stats_names
        stats_ops stats_sample target_init_updates target_policy target_q target_soft_updates tb_seen_steps
        terminals_ph"""
    )


class HER:
    observation_space = Assignable(lambda her: her._layout)

    def _check_obs(self: Any, observation: Any) -> Any:
        """An observation, or a batch, as the inner model takes it."""
        return self.flatten(observation) if isinstance(observation, Mapping) else observation

    @Instead
    def _save_to_file(
        self: Any, save_path: Any, data: Any = None, params: Any = None, cloudpickle: bool = False
    ) -> None:
        """That of the inner model, with HER's own settings added."""
        self.model._save_to_file(save_path, {**(data or {}), **self.own_settings()}, params, cloudpickle)

    @around
    def __delattr__(self: Any, core: Callable[[str], None], name: str) -> None:
        if name in vars(self):
            core(name)
        else:
            delattr(self.model, name)

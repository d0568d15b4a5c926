"""Advantage actor-critic."""

from collections.abc import Mapping
from typing import Any, Optional

from baselines_tf2.a2c.base import AdvantageActorCritic
from baselines_tf2.a2c.runner import A2CRunner, discount_with_dones
from baselines_tf2.common.policies import ActorCriticPolicy
from baselines_tf2.core import namesakes
from baselines_tf2.core.epochs import Batch
from baselines_tf2.core.hyperparameters import (
    Amount,
    ComputeDtype,
    Count,
    Curve,
    Flag,
    Fraction,
    Number,
    OptionalAmount,
    OptionalWhole,
    Unsaved,
    with_defaults,
)
from baselines_tf2.core.keras_optimizer import OptionalOptimizer
from baselines_tf2.core.optimizers import Optimizer, RMSProp
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Tensors
from baselines_tf2.experience.returns import standardize
from baselines_tf2.networks.actor_critic import Outputs
from baselines_tf2.tf1.policy_base import registered_policies

__all__ = ["A2C", "A2CRunner", "discount_with_dones"]


class A2C(AdvantageActorCritic):
    """The synchronous form of A3C (Mnih et al. 2016): one RMSProp step on the n-step returns of each rollout.

    :param n_steps: per env in each rollout.
    :param max_grad_norm: None does not clip.
    :param alpha: RMSProp's decay; ``momentum`` and ``epsilon`` are its too.
    :param lr_schedule: the curve that scales the rate over each ``learn`` call.
    :param bootstrap_truncated: bootstrap from the last observation of an episode that a time limit cut off.
    :param optimizer: a Keras optimizer to use in place of RMSProp. ``learning_rate`` stays the rate.
    :param mask_actions: take only the actions that the env's ``action_masks()`` or ``info["action_mask"]`` allows.
    :param normalize_advantage: standardize the advantages of each rollout.
    :param compute_dtype: ``"bfloat16"`` multiplies in that type in updates. The weights stay float32.
    """

    ALGORITHM = "A2C"
    policy_aliases = registered_policies(ActorCriticPolicy)
    INPUTS = (*AdvantageActorCritic.INPUTS, "alpha", "momentum", "epsilon")
    GRAPH_SETTINGS = ("normalize_advantage",)
    _LATER_OPTIONS = {"normalize_advantage": False}

    @namesakes.yields_names("normalize_advantage", "compute_dtype")
    def __init__(
        self,
        policy: Any,
        env: Optional[Any],
        gamma: Fraction = 0.99,
        n_steps: Count = 5,
        vf_coef: Amount = 0.25,
        ent_coef: Number = 0.01,
        max_grad_norm: OptionalAmount = 0.5,
        learning_rate: Amount = 7e-4,
        alpha: Fraction = 0.99,
        momentum: Fraction = 0.0,
        epsilon: Amount = 1e-5,
        lr_schedule: Curve = "constant",
        verbose: int = 0,
        tensorboard_log: Unsaved = None,
        _init_setup_model: bool = True,
        policy_kwargs: Optional[Mapping[str, Any]] = None,
        full_tensorboard_log: bool = False,
        seed: OptionalWhole = None,
        n_cpu_tf_sess: Optional[int] = None,
        bootstrap_truncated: Flag = False,
        optimizer: OptionalOptimizer = None,
        mask_actions: Flag = False,
        normalize_advantage: Flag = False,
        compute_dtype: ComputeDtype = "float32",
    ) -> None:
        self.gamma, self.n_steps, self.bootstrap_truncated = gamma, n_steps, bootstrap_truncated
        self.vf_coef, self.ent_coef, self.max_grad_norm = vf_coef, ent_coef, max_grad_norm
        self.learning_rate, self.lr_schedule = learning_rate, lr_schedule
        self.alpha, self.momentum, self.epsilon = alpha, momentum, epsilon
        self.tensorboard_log, self.full_tensorboard_log = tensorboard_log, full_tensorboard_log
        self.optimizer = optimizer
        self.mask_actions = mask_actions
        namesakes.assign(self, normalize_advantage=normalize_advantage, compute_dtype=compute_dtype)
        options = {"policy_kwargs": policy_kwargs, "seed": seed, "n_cpu_tf_sess": n_cpu_tf_sess}
        super().__init__(policy, env, _init_setup_model, verbose, requires_vec_env=True, **options)

    learn = with_defaults(AdvantageActorCritic.learn, tb_log_name="A2C")

    def make_optimizers(self) -> Mapping[str, Optimizer]:
        return {"rmsprop": Optimizer(rule=RMSProp("alpha", "epsilon", "momentum"), clip_norm="max_grad_norm")}

    def loss(self, outputs: Outputs, batch: Batch, inputs: Tensors) -> tuple[tf.Tensor, Tensors]:
        if self._option("normalize_advantage"):
            batch = batch._replace(advantages=standardize(batch.advantages))
        return super().loss(outputs, batch, inputs)

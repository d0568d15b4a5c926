"""Hooks into ``learn``: the base classes, and ready-made ones for saving, evaluating and stopping."""

import os
import warnings
from typing import Any, Optional, Union

import numpy as np

from baselines_tf2.common.callback_base import BaseCallback, CallbackList, ConvertCallback, EventCallback, as_callback
from baselines_tf2.common.evaluation import evaluate_policy
from baselines_tf2.common.vec_env import as_vec_env, sync_envs_normalization, unwrap_vec_normalize
from baselines_tf2.engine import launcher

__all__ = ["BaseCallback", "CallbackList", "ConvertCallback", "EventCallback", "as_callback"]
__all__ += ["CheckpointCallback", "EvalCallback", "EveryNTimesteps", "StopTrainingOnRewardThreshold"]

PathLike = Union[str, os.PathLike]


class EveryNTimesteps(EventCallback):
    """Steps ``callback`` every ``n_steps`` timesteps, counted over all envs."""

    def __init__(self, n_steps: int, callback: Any) -> None:
        super().__init__(callback)
        self.n_steps = n_steps
        self.last_time_trigger = 0

    def _on_training_start(self) -> None:
        self.last_time_trigger = min(self.last_time_trigger, self.num_timesteps)  # the counter may have restarted

    def _on_step(self) -> bool:
        if self.num_timesteps < self.last_time_trigger + self.n_steps:
            return True
        self.last_time_trigger = self.num_timesteps
        return self._on_event()


class CheckpointCallback(BaseCallback):
    """Saves the model as ``<save_path>/<name_prefix>_<timesteps>_steps.zip`` every ``save_freq`` calls."""

    def __init__(self, save_freq: int, save_path: PathLike, name_prefix: str = "rl_model", verbose: int = 0) -> None:
        super().__init__(verbose)
        if save_freq < 1:
            raise ValueError(f"save_freq counts steps of the env, so it must be at least 1, not {save_freq}")
        self.save_freq = int(save_freq)
        self.save_path = save_path
        self.name_prefix = name_prefix

    def _init_callback(self) -> None:
        _make_folder(self.save_path)

    def _on_step(self) -> bool:
        if self.n_calls % self.save_freq == 0 and not launcher.rank():
            path = os.path.join(self.save_path, f"{self.name_prefix}_{self.num_timesteps}_steps")
            self.model.save(path)
            if self.verbose > 1:
                self._report(f"Saving model checkpoint to {path}")
        return True


def _make_folder(path: Optional[PathLike]) -> None:
    if path:
        os.makedirs(path, exist_ok=True)


class EvalCallback(EventCallback):
    """Evaluates the model every ``eval_freq`` calls, with the training env's normalization statistics.

    :param eval_env: an env of its own, of either API, or a VecEnv.
    :param callback_on_new_best: stepped when the mean reward beats ``best_mean_reward``.
    :param log_path: the folder for ``evaluations.npz``: ``timesteps``, ``results`` and ``ep_lengths``.
    :param best_model_save_path: the folder for ``best_model.zip``.
    """

    def __init__(
        self,
        eval_env: Any,
        callback_on_new_best: Optional[Any] = None,
        n_eval_episodes: int = 5,
        eval_freq: int = 10000,
        log_path: Optional[PathLike] = None,
        best_model_save_path: Optional[PathLike] = None,
        deterministic: bool = True,
        render: bool = False,
        verbose: int = 1,
    ) -> None:
        super().__init__(callback_on_new_best, verbose)
        self.eval_env = as_vec_env(eval_env)
        self.n_eval_episodes, self.eval_freq = n_eval_episodes, eval_freq
        self.deterministic, self.render = deterministic, render
        self.log_path = None if log_path is None else os.path.join(log_path, "evaluations")
        self.best_model_save_path = best_model_save_path
        self.best_mean_reward = self.last_mean_reward = -np.inf
        self.evaluations_timesteps: list[int] = []
        self.evaluations_results: list[Any] = []
        self.evaluations_length: list[Any] = []

    def _init_callback(self) -> None:
        _make_folder(self.best_model_save_path)
        _make_folder(self.log_path and os.path.dirname(self.log_path))
        normalizer = self.model.get_vec_normalize_env()
        if normalizer is not None and normalizer.norm_obs and unwrap_vec_normalize(self.eval_env) is None:
            warnings.warn(
                "The model trains on normalized observations, but eval_env gives raw ones. "
                "Wrap it: VecNormalize(eval_env, training=False, norm_reward=False)",
                stacklevel=2,
            )

    def _evaluate(self) -> tuple[Any, Any]:
        source, target = self.model.get_vec_normalize_env(), unwrap_vec_normalize(self.eval_env)
        if source is not None and target is not None:
            sync_envs_normalization(source, target)
        options = {"deterministic": self.deterministic, "render": self.render, "return_episode_rewards": True}
        return evaluate_policy(self.model, self.eval_env, self.n_eval_episodes, **options)

    def _record(self, rewards: Any, lengths: Any) -> None:
        self.evaluations_timesteps.append(self.num_timesteps)
        self.evaluations_results.append(rewards)
        self.evaluations_length.append(lengths)
        if self.log_path is not None and not launcher.rank():
            columns = {"results": self.evaluations_results, "ep_lengths": self.evaluations_length}
            np.savez(self.log_path, timesteps=self.evaluations_timesteps, **columns)

    def _on_step(self) -> bool:
        if self.eval_freq <= 0 or self.n_calls % self.eval_freq:
            return True
        rewards, lengths = self._evaluate()
        self._record(rewards, lengths)
        mean = self.last_mean_reward = float(np.mean(rewards))
        self._report(f"Eval num_timesteps={self.num_timesteps}, episode_reward={mean:.2f} +/- {np.std(rewards):.2f}")
        self._report(f"Episode length: {np.mean(lengths):.2f} +/- {np.std(lengths):.2f}")
        if not mean > self.best_mean_reward:
            return True
        self._report("New best mean reward!")
        self.best_mean_reward = mean
        if self.best_model_save_path is not None and not launcher.rank():
            self.model.save(os.path.join(self.best_model_save_path, "best_model"))
        return self._on_event()


class StopTrainingOnRewardThreshold(BaseCallback):
    """As an :class:`EvalCallback`'s ``callback_on_new_best``, stops once the mean reward reaches the threshold."""

    def __init__(self, reward_threshold: float, verbose: int = 0) -> None:
        super().__init__(verbose)
        self.reward_threshold = reward_threshold

    def _init_callback(self) -> None:
        if self.parent is None:
            raise ValueError(
                "StopTrainingOnRewardThreshold needs evaluations: pass it as EvalCallback(callback_on_new_best=...)"
            )

    def _on_step(self) -> bool:
        best = self.parent.best_mean_reward
        if best < self.reward_threshold:
            return True
        self._report(
            f"Stopping training because the mean reward {best:.2f} is above the threshold {self.reward_threshold}"
        )
        return False

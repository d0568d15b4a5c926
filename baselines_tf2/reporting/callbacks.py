"""Hooks into ``learn``: the base classes, and ready-made ones for saving, evaluating and stopping."""

import math
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Optional, Union

import numpy as np

from baselines_tf2._overrides import replaced
from baselines_tf2.engine import launcher
from baselines_tf2.envs.vec_env import as_vec_env, sync_envs_normalization, unwrap_vec_normalize
from baselines_tf2.reporting import metrics
from baselines_tf2.reporting.callback_base import (
    BaseCallback,
    CallbackList,
    ConvertCallback,
    EventCallback,
    as_callback,
)
from baselines_tf2.reporting.evaluation import evaluate_policy
from baselines_tf2.reporting.evaluation_checks import RAW_OBSERVATIONS
from baselines_tf2.reporting.evaluation_files import EvaluationFiles

__all__ = ["BaseCallback", "CallbackList", "ConvertCallback", "EventCallback", "as_callback"]
__all__ += ["CheckpointCallback", "EvalCallback", "EveryNTimesteps", "StopTrainingOnRewardThreshold"]
__all__ += ["StopTrainingOnNoModelImprovement"]

PathLike = Union[str, os.PathLike]


# Functions and not methods, since an old subclass may have a method of any private name.


def _say(callback: BaseCallback, message: str, verbosity: int = 1) -> None:
    if callback.verbose >= verbosity and launcher.writes(callback._trains_together):
        print(message)


def _make_folder(path: Optional[PathLike]) -> None:
    if path:
        os.makedirs(os.path.expanduser(path), exist_ok=True)


def _own_path(callback: BaseCallback, *parts: PathLike) -> Optional[str]:
    """Where this process writes a file of the callback's, if it does."""
    path = os.path.join(*parts)
    _make_folder(os.path.dirname(path))
    return launcher.own_path(path, callback._trains_together)


def _noting_successes(successes: list[Any]) -> Callable[[dict[str, Any], dict[str, Any]], None]:
    """A callback for ``evaluate_policy`` that fills the list."""

    def note(step: dict[str, Any], _globals: dict[str, Any]) -> None:
        if step["info"].get("is_success") is not None and step["done"].all():
            successes.append(step["info"]["is_success"])

    return note


class EveryNTimesteps(EventCallback):
    """Steps ``callback`` every ``n_steps`` timesteps, counted over all envs."""

    def __init__(self, n_steps: int, callback: Any) -> None:
        super().__init__(callback)
        self.n_steps = n_steps
        self.last_time_trigger = 0

    def _on_training_start(self) -> None:
        self.last_time_trigger = min(self.last_time_trigger, self.num_timesteps)  # the counter may have restarted

    def steps_until_due(self) -> float:
        stride = getattr(self.model, "timesteps_per_step", self.model.n_envs)
        return np.ceil((self.last_time_trigger + self.n_steps - self.model.num_timesteps) / stride)

    def _on_step(self) -> bool:
        if self.num_timesteps < self.last_time_trigger + self.n_steps:
            return True
        self.last_time_trigger = self.num_timesteps
        return self._on_event()


class CheckpointCallback(BaseCallback):
    """Saves the model as ``<save_path>/<name_prefix>_<timesteps>_steps.zip`` every ``save_freq`` calls."""

    def __init__(self, save_freq: int, save_path: PathLike, name_prefix: str = "rl_model", verbose: int = 0) -> None:
        super().__init__(verbose)
        if save_freq == 0:
            raise ValueError("save_freq counts steps of the env, so it must be at least 1, not 0")
        if save_freq < 1:
            warnings.warn(
                f"save_freq counts steps of the env, so {save_freq} is taken as positive and whole", stacklevel=2
            )
        self.save_freq = save_freq
        self.save_path = save_path
        self.name_prefix = name_prefix

    def _init_callback(self) -> None:
        _make_folder(self.save_path)

    def __period(self) -> int:
        return max(int(min(abs(self.save_freq), sys.maxsize)), 1)

    def steps_until_due(self) -> float:
        return self.__period() - self.n_calls % self.__period()

    def _on_step(self) -> bool:
        if self.n_calls % self.__period():
            return True
        stem = _own_path(self, self.save_path, str(self.name_prefix))
        if stem is not None:
            path = f"{stem}_{self.num_timesteps}_steps"
            self.model.save(path)
            _say(self, f"Saving model checkpoint to {path}", verbosity=2)
        return True


class EvalCallback(EventCallback):
    """Evaluates the model every ``eval_freq`` calls, with the training env's normalization statistics.

    If the model was trained before, the files that it finds are carried on: the log keeps its rows, and the best model
    stays until it is beaten. A new model's run renames them. The attributes only tell of this callback's evaluations.

    :param eval_env: an env of its own, of either API, or a VecEnv.
    :param callback_on_new_best: stepped when the mean reward beats ``best_mean_reward``.
    :param log_path: the folder for ``evaluations.npz``: ``timesteps``, ``results`` and ``ep_lengths``.
    :param best_model_save_path: the folder for ``best_model.zip``.
    :param callback_after_eval: stepped after each evaluation.
    """

    __opened: Optional[EvaluationFiles] = None
    __after: Sequence[BaseCallback] = ()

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
        callback_after_eval: Optional[Any] = None,
    ) -> None:
        super().__init__(callback_on_new_best, verbose)
        if callback_after_eval is not None:
            self.__after = [as_callback(callback_after_eval)]
            self.__after[0].parent = self
        self.eval_env = as_vec_env(eval_env)
        self.n_eval_episodes, self.eval_freq = n_eval_episodes, eval_freq
        self.deterministic, self.render = deterministic, render
        self.log_path = None if log_path is None else os.path.join(log_path, "evaluations")
        self.best_model_save_path = best_model_save_path
        self.best_mean_reward = self.last_mean_reward = -np.inf
        self.evaluations_timesteps: list[int] = []
        self.evaluations_results: list[Any] = []
        self.evaluations_length: list[Any] = []

    def _child_callbacks(self) -> Sequence[BaseCallback]:
        return [*super()._child_callbacks(), *self.__after]

    def __files(self) -> EvaluationFiles:
        if self.__opened is None:
            self.__opened = EvaluationFiles(getattr(self.model, "continues_training", False))
        return self.__opened

    def init_callback(self, model: Any) -> None:
        super().init_callback(model)
        self.__files()  # By a later call of learn, even a new model has been trained.

    def _init_callback(self) -> None:
        _make_folder(self.best_model_save_path)
        _make_folder(self.log_path and os.path.dirname(self.log_path))
        normalizer = self.model.get_vec_normalize_env()
        if normalizer is not None and normalizer.norm_obs and unwrap_vec_normalize(self.eval_env) is None:
            warnings.warn(RAW_OBSERVATIONS, stacklevel=2)  # before any time is spent on training

    def steps_until_due(self) -> float:
        return math.inf if self.eval_freq <= 0 else self.eval_freq - self.n_calls % self.eval_freq

    def _on_step(self) -> bool:
        if self.eval_freq <= 0 or self.n_calls % self.eval_freq:
            return True
        sync_envs_normalization(self.model.get_vec_normalize_env(), self.eval_env)
        options = {"deterministic": self.deterministic, "render": self.render, "return_episode_rewards": True}
        stream, successes = metrics.current(), []
        if stream is not None:
            options |= {"callback": _noting_successes(successes)}
        rewards, lengths = evaluate_policy(self.model, self.eval_env, n_eval_episodes=self.n_eval_episodes, **options)
        if stream is not None:
            stream.write(metrics.evaluation_values(rewards, lengths, successes))
        self.__record(rewards, lengths)
        mean = self.last_mean_reward = float(np.mean(rewards))
        _say(self, f"Eval num_timesteps={self.num_timesteps}, episode_reward={mean:.2f} +/- {np.std(rewards):.2f}")
        _say(self, f"Episode length: {np.mean(lengths):.2f} +/- {np.std(lengths):.2f}")
        go_on = True
        if mean > self.best_mean_reward:
            _say(self, "New best mean reward!")
            self.__save_best(mean)
            self.best_mean_reward = mean
            go_on = self._on_event()
        return all([go_on, *(callback.on_step() for callback in self.__after)])

    def __record(self, rewards: Any, lengths: Any) -> None:
        self.evaluations_timesteps.append(self.num_timesteps)
        self.evaluations_results.append(rewards)
        self.evaluations_length.append(lengths)
        path = None if self.log_path is None else _own_path(self, self.log_path)
        if path is not None:
            columns = self.evaluations_timesteps, self.evaluations_results, self.evaluations_length
            self.__files().write_log(path, *columns)

    def __save_best(self, mean: float) -> None:
        path = None if self.best_model_save_path is None else _own_path(self, self.best_model_save_path, "best_model")
        # Self-play callbacks copy the file after each step that sets best_mean_reward, and take it for this model.
        kept = path and self.__files().save_best(self.model, path, mean, may_keep=not replaced(self, "_on_step"))
        if kept is not None:
            _say(self, f"Keeping the earlier best_model.zip, whose mean reward is {kept:.2f}")


class StopTrainingOnRewardThreshold(BaseCallback):
    """As an :class:`EvalCallback`'s ``callback_on_new_best``, stops once the mean reward reaches the threshold."""

    def __init__(self, reward_threshold: float, verbose: int = 0) -> None:
        super().__init__(verbose)
        self.reward_threshold = reward_threshold

    def _init_callback(self) -> None:
        if self.parent is None and not replaced(self, "_on_step"):
            raise ValueError(
                "StopTrainingOnRewardThreshold needs evaluations: pass it as EvalCallback(callback_on_new_best=...)"
            )

    def _on_step(self) -> bool:
        best = self.parent.best_mean_reward
        if best < self.reward_threshold:
            return True
        _say(
            self, f"Stopping training because the mean reward {best:.2f} is above the threshold {self.reward_threshold}"
        )
        return False


class StopTrainingOnNoModelImprovement(BaseCallback):
    """As an :class:`EvalCallback`'s ``callback_after_eval``, stops once the evaluations have stalled.

    :param max_no_improvement_evals: how many in a row may fail to beat the best. The next such one stops the training.
    :param min_evals: how many of the first ones are not counted.
    """

    def __init__(self, max_no_improvement_evals: int, min_evals: int = 0, verbose: int = 0) -> None:
        super().__init__(verbose)
        self.max_no_improvement_evals, self.min_evals = max_no_improvement_evals, min_evals
        self.last_best_mean_reward, self.no_improvement_evals = -np.inf, 0

    def _init_callback(self) -> None:
        if self.parent is None or self.parent.callback is self:
            raise ValueError(
                "StopTrainingOnNoModelImprovement needs every evaluation: pass it as "
                "EvalCallback(callback_after_eval=...)"
            )

    def _on_step(self) -> bool:
        best = self.parent.best_mean_reward
        stalled = self.n_calls > self.min_evals and best <= self.last_best_mean_reward
        self.no_improvement_evals = self.no_improvement_evals + 1 if stalled else 0
        self.last_best_mean_reward = best
        if self.no_improvement_evals <= self.max_no_improvement_evals:
            return True
        _say(self, f"Stopping training because the last {self.no_improvement_evals} evaluations found no better model")
        return False

"""Hooks into ``learn``."""

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Optional, Union

import numpy as np

from baselines_tf2 import logger
from baselines_tf2.common.evaluation import evaluate_policy
from baselines_tf2.common.vec_env import as_vec_env, sync_envs_normalization, unwrap_vec_normalize
from baselines_tf2.engine import launcher

PathLike = Union[str, os.PathLike]


def _goes_on(answer: Any) -> bool:
    return answer is None or bool(answer)


class BaseCallback:
    """Subclass this and override any of the methods whose names start with an underscore.

    They can read ``model``, ``training_env``, ``logger``, ``n_calls`` (steps of the vectorized env so far),
    ``num_timesteps``, ``locals`` and ``globals`` (the variables of ``learn``), and ``parent`` (the
    :class:`EventCallback` that triggers this one).
    """

    model: Any = None
    training_env: Any = None
    logger: Any = None
    locals: Any = None
    globals: Any = None
    parent: Any = None
    n_calls = 0
    num_timesteps = 0
    verbose = 0

    def __init__(self, verbose: int = 0) -> None:
        self.verbose = verbose

    def _child_callbacks(self) -> Sequence["BaseCallback"]:
        return ()

    def _report(self, message: str) -> None:
        if self.verbose > 0 and not launcher.rank():
            print(message)

    def init_callback(self, model: Any) -> None:
        """Attach to the model that is about to learn."""
        self.model, self.training_env, self.logger = model, model.get_env(), logger.Logger.CURRENT
        self._init_callback()
        for child in self._child_callbacks():
            child.init_callback(model)

    def on_training_start(self, locals_: dict[str, Any], globals_: dict[str, Any]) -> None:
        """Keep the two dictionaries themselves: ``learn`` updates ``locals_`` in place."""
        self.locals, self.globals = locals_, globals_
        self.num_timesteps = self.model.num_timesteps
        self._on_training_start()
        for child in self._child_callbacks():
            child.on_training_start(locals_, globals_)

    def update_locals(self, locals_: dict[str, Any]) -> None:
        """Add these variables to ``locals``, which the children share."""
        if locals_ is not self.locals:
            self.locals.update(locals_)

    def on_rollout_start(self) -> None:
        """Called before each stretch of steps."""
        self._on_rollout_start()

    def on_step(self) -> bool:
        """Called after each step of the env; False stops the training."""
        self.n_calls += 1
        self.num_timesteps = self.model.num_timesteps
        answer = self._on_step()
        return answer is None or bool(answer)

    def on_rollout_end(self) -> None:
        """Called after each stretch of steps, before the update."""
        self.num_timesteps = self.model.num_timesteps
        self._on_rollout_end()

    def on_training_end(self) -> None:
        """Called when ``learn`` is about to return."""
        self.num_timesteps = self.model.num_timesteps
        self._on_training_end()

    def _init_callback(self) -> None:
        """Prepare; ``model`` is set."""

    def _on_training_start(self) -> None:
        """Act before the first rollout; ``locals`` is set."""

    def _on_rollout_start(self) -> None:
        """Act before a rollout."""

    def _on_step(self) -> Optional[bool]:
        """Act after a step. Any false value other than None stops the training."""
        return True

    def _on_rollout_end(self) -> None:
        """Act after a rollout."""

    def _on_training_end(self) -> None:
        """Act after the last update."""


class ConvertCallback(BaseCallback):
    """Calls ``callback(locals, globals)`` after each step."""

    def __init__(self, callback: Optional[Callable[[dict, dict], Any]], verbose: int = 0) -> None:
        super().__init__(verbose)
        self.callback = callback

    def _on_step(self) -> Optional[bool]:
        return self.callback is None or self.callback(self.locals, self.globals)


class CallbackList(BaseCallback):
    """Runs several callbacks in order. If one asks to stop, the others still see that step."""

    def __init__(self, callbacks: Iterable[Any]) -> None:
        super().__init__()
        self.callbacks = [_convert(callback) for callback in callbacks]

    def _child_callbacks(self) -> Sequence[BaseCallback]:
        return self.callbacks

    def init_callback(self, model: Any) -> None:
        for callback in self.callbacks:
            if self.parent is not None:
                callback.parent = self.parent
        super().init_callback(model)

    def _on_rollout_start(self) -> None:
        for child in self.callbacks:
            child.on_rollout_start()

    def _on_step(self) -> bool:
        go_on = True
        for child in self.callbacks:
            go_on &= _goes_on(child.on_step())
        return go_on

    def _on_rollout_end(self) -> None:
        for child in self.callbacks:
            child.on_rollout_end()

    def _on_training_end(self) -> None:
        for child in self.callbacks:
            child.on_training_end()


def _convert(callback: Any) -> BaseCallback:
    if isinstance(callback, BaseCallback):
        return callback
    if isinstance(callback, (list, tuple)):
        return CallbackList(callback)
    if isinstance(callback, type):
        raise TypeError(f"The callback is the class {callback.__name__}: pass an instance, {callback.__name__}(...)")
    if callback is None or callable(callback):
        return ConvertCallback(callback)
    raise TypeError(
        f"A callback is a BaseCallback, a function of (locals, globals) or a list of them, not {callback!r}"
    )


def as_callback(callback: Any) -> BaseCallback:
    """One callback, whose ``on_step`` returns a bool, from None, a function, a callback or a list of these."""
    converted = _convert(callback)
    # A subclass that replaces on_step itself may return anything.
    return converted if type(converted).on_step is BaseCallback.on_step else CallbackList([converted])


class EventCallback(BaseCallback):
    """A callback that steps another one, ``callback``, whenever it calls ``_on_event``."""

    def __init__(self, callback: Optional[Any] = None, verbose: int = 0) -> None:
        super().__init__(verbose)
        self.callback = None if callback is None else _convert(callback)
        if self.callback is not None:
            self.callback.parent = self

    def _child_callbacks(self) -> Sequence[BaseCallback]:
        return () if self.callback is None else (self.callback,)

    def _on_event(self) -> bool:
        return self.callback is None or _goes_on(self.callback.on_step())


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

"""DDPG's evaluation between rounds, and its rows of the logger."""

import collections
from collections.abc import Callable, Mapping
from typing import Any, Optional

import numpy as np

from baselines_tf2.envs.vec_env import as_vec_env, sync_envs_normalization
from baselines_tf2.envs.vec_env.util import copy_batch
from baselines_tf2.experience.episodes import WINDOW
from baselines_tf2.reporting import metrics
from baselines_tf2.reporting.evaluation_checks import check_evaluation, frozen_statistics
from baselines_tf2.reporting.means import safe_mean


def _spread(name: str, values: Any) -> dict[str, float]:
    """The mean and the deviation of values, as entries of the logger."""
    return {f"{name}_mean": float(np.mean(values)), f"{name}_std": float(np.std(values))}


def average_rows(rows: list[Mapping[str, float]]) -> dict[str, float]:
    """One row from those of all processes. Each value is the mean over the processes that have it."""
    keys = dict.fromkeys(key for row in rows for key in row)
    return {key: safe_mean([row[key] for row in rows if not np.isnan(row.get(key, np.nan))]) for key in keys}


class Journal:
    """What one ``learn`` call has seen. The ``epoch_*`` lists cover the time since the logger's last row."""

    def __init__(self, eval_env: Optional[Any]) -> None:
        self.rounds = self.epoch = self.episodes_before_epoch = 0
        self.epoch_actions: list[np.ndarray] = []
        self.epoch_qs: list[np.ndarray] = []
        self.epoch_actor_losses: list[float] = []
        self.epoch_critic_losses: list[float] = []
        self.epoch_adaptive_distances: list[float] = []
        #: The observations and actions of the first batch, on which every row compares the networks.
        self.reference: Optional[tuple[np.ndarray, np.ndarray]] = None
        #: Of the latest evaluation, and of the latest 100 episodes in all of them.
        self.eval_qs: list[np.ndarray] = []
        self.eval_episode_rewards: list[float] = []
        self.eval_episode_rewards_history: Any = collections.deque(maxlen=WINDOW)
        self._eval_env = None if eval_env is None else as_vec_env(eval_env)
        self._eval_observations = None
        self._eval_returns = np.zeros(0)

    def lists(self) -> dict[str, Any]:
        """The lists under the names that callbacks know. They stay the same objects."""
        return {name: value for name, value in vars(self).items() if name.startswith(("epoch_", "eval_"))}

    def providers(self, collector: Any) -> dict[str, Callable[[], Any]]:
        """The rest of what callbacks know, each computed when it is read."""
        return {
            "episodes": lambda: collector.n_episodes,
            "episode_reward": lambda: collector.episode_rewards[-1],
            "episode_step": lambda: collector.running_length,
            "episode_rewards_history": lambda: collector.episode_rewards[-WINDOW - 1 : -1],
            "epoch": lambda: self.epoch,
            "epoch_episodes": lambda: collector.n_episodes - self.episodes_before_epoch,
            "epoch_episode_rewards": lambda: collector.episode_rewards[self.episodes_before_epoch : -1],
            "epoch_episode_steps": lambda: collector.episode_lengths[self.episodes_before_epoch :],
        }

    def evaluate(self, model: Any) -> None:
        """Play ``nb_eval_steps`` more steps without noise, if there is an env for it."""
        env = self._eval_env
        if env is None:
            return
        sync_envs_normalization(model.get_vec_normalize_env(), env)
        if self._eval_observations is None:
            check_evaluation(model, env)
        with frozen_statistics(model, env):
            self._play(model, env)
        if (stream := metrics.current()) is not None:
            stream.record(metrics.evaluation_values(self.eval_episode_rewards))

    def _play(self, model: Any, env: Any) -> None:
        if self._eval_observations is None:
            self._eval_observations, self._eval_returns = env.reset(), np.zeros(env.num_envs)
        self.eval_qs.clear()
        self.eval_episode_rewards.clear()
        for _ in range(model.nb_eval_steps):
            self.eval_qs.append(model.q_values(self._eval_observations))
            self._eval_observations, rewards, dones, _ = env.step(model.predict(self._eval_observations)[0])
            if model.render_eval:
                env.render()
            self._eval_returns += rewards
            self.eval_episode_rewards += self._eval_returns[dones].tolist()
            self._eval_returns[dones] = 0
        self._eval_observations = copy_batch(self._eval_observations)  # they wait for the next round
        self.eval_episode_rewards_history += self.eval_episode_rewards

    def end_epoch(self, collector: Any) -> dict[str, float]:
        """The row's values that come from the steps and updates."""
        first = self.episodes_before_epoch
        row = {
            "rollout/return": safe_mean(collector.episode_rewards[first:-1]),
            "rollout/return_history": collector.mean_return(),
            "rollout/episode_steps": safe_mean(collector.episode_lengths[first:]),
            "rollout/episodes": collector.n_episodes - first,
            "rollout/Q_mean": safe_mean(self.epoch_qs),
            "train/loss_actor": safe_mean(self.epoch_actor_losses),
            "train/loss_critic": safe_mean(self.epoch_critic_losses),
            "total/episodes": collector.n_episodes,
            **(_spread("rollout/actions", self.epoch_actions) if self.epoch_actions else {}),
            **collector.success_rate(),
        }
        if self.epoch_adaptive_distances:
            row["train/param_noise_distance"] = safe_mean(self.epoch_adaptive_distances)
        if self._eval_env is not None:
            row["eval/return"] = safe_mean(self.eval_episode_rewards)
            row["eval/return_history"] = safe_mean(self.eval_episode_rewards_history)
            row["eval/Q"], row["eval/episodes"] = safe_mean(self.eval_qs), len(self.eval_episode_rewards)
        self.epoch, self.episodes_before_epoch = self.epoch + 1, collector.n_episodes
        for name, values in self.lists().items():
            if name.startswith("epoch_"):
                values.clear()
        return row

    def compare(self, model: Any, perturbed_actor: Callable[[np.ndarray], np.ndarray]) -> dict[str, float]:
        """The row's values that describe the networks, on the reference batch."""
        if self.reference is None:
            return {}
        observations, actions = self.reference
        row = _spread("reference_Q", model.q_values(observations, actions))
        row |= _spread("reference_actor_Q", model.q_values(observations))
        row |= _spread("reference_action", model.policy_tf.step(observations))
        if model.param_noise is not None:
            row |= _spread("reference_perturbed_action", perturbed_actor(observations)) | model.param_noise.get_stats()
        for name, totals in (("obs_rms", model.obs_rms), ("ret_rms", model.ret_rms)):
            if totals is not None:
                row |= {f"{name}_mean": float(totals.mean.mean()), f"{name}_std": float(totals.std.mean())}
        return row

"""How DQN chooses its actions: greedily, but for random ones or for noise on the weights."""

import math
from collections.abc import Sequence
from typing import Any, Optional

import numpy as np

from baselines_tf2._overrides import assigned, replaced
from baselines_tf2.deepq.param_noise import ParameterNoise
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Arrays, Tensors
from baselines_tf2.engine.weights import Weights
from baselines_tf2.networks.actions import action_converter

_EPSILON = "deepq/eps:0"


class EpsilonGreedy:
    """DQN's ``GraphExplorer``. It follows the model's ``exploration`` schedule."""

    def __init__(self, model: Any) -> None:
        self._model, self._policy = model, model.policy_object
        self._to_env, self._episode_starts = action_converter(model.action_space), True
        #: The latest probability of a random action, which is also among the model's parameters.
        self.epsilon, self.weights = 0.0, Weights({_EPSILON: np.float32(0)})
        self.noise: Optional[ParameterNoise] = ParameterNoise(self._policy) if model.param_noise else None

    def explore(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        model = self._model
        epsilon = model.exploration.value(model.num_timesteps)
        if not assigned(model, "act"):
            actions = self.choose(observations, epsilon, model.param_noise, self._episode_starts)
        elif model.param_noise:
            threshold = -math.log(1 - epsilon + epsilon / model.action_space.n)
            options = {"update_param_noise_threshold": threshold, "update_param_noise_scale": True}
            actions = np.asarray(model.act(observations, update_eps=0.0, reset=self._episode_starts, **options))
        else:
            actions = np.asarray(model.act(observations, update_eps=epsilon))
        self._episode_starts = False
        return actions, self._to_env(actions)

    def choose(self, observations: np.ndarray, epsilon: float, noisy: bool, redraw: bool) -> np.ndarray:
        """The indices of the actions, with parameter noise if ``noisy``, which ``redraw`` renews."""
        generator, count = self._model.np_random, len(observations)
        if noisy:
            actions, epsilon = self.noise.act(observations, epsilon, redraw, generator), 0.0
        else:
            random = self._random_rows(count, epsilon)
            actions = self._policy.best_actions(observations)[0] if len(random) < count else np.empty(count, np.int64)
            if len(random) and self._model.mask_actions:
                masks = self._policy.packing.unpack(observations[random])[1]
                actions[random] = (generator.random_sample(masks.shape) + masks).argmax(axis=1)
            elif len(random):
                actions[random] = generator.randint(self._policy.n_actions, size=len(random))
        self._note(epsilon)
        return actions

    def _random_rows(self, count: int, epsilon: float) -> Any:
        """The envs that take a random action."""
        generator = self._model.np_random
        if count == 1:  # several times quicker
            return [0] if generator.random_sample() < epsilon else []
        return (generator.random_sample(count) < epsilon).nonzero()[0]

    def _note(self, epsilon: float) -> None:
        if epsilon != self.epsilon:
            self.weights.assign({_EPSILON: np.float32(epsilon)})
        self.epsilon = epsilon

    def obstacle(self) -> Optional[str]:
        if replaced(self, "explore", "choose"):
            return f"the explorer {type(self).__name__}"
        if assigned(self._model, "act"):
            return "the assigned act"
        return "param_noise" if self._model.param_noise else None

    def draw(self, timestep: int) -> Arrays:
        """Each env's random action, or -1."""
        epsilon, actions = self._model.exploration.value(timestep), np.full(self._model.n_envs, -1, np.int64)
        random = self._random_rows(len(actions), epsilon)
        actions[random] = self._model.np_random.randint(self._policy.n_actions, size=len(random))
        self._note(epsilon)
        return {"random": actions}

    def explore_in_graph(self, weights: Tensors, observations: tf.Tensor, drawn: Tensors) -> tuple[tf.Tensor, ...]:
        best = tf.argmax(self._policy.network.scores(weights, observations), axis=1)
        actions = tf.where(drawn["random"] < 0, best, drawn["random"])
        return actions, actions

    def predict(self, observations: np.ndarray, deterministic: bool) -> np.ndarray:
        """The action with the highest Q-value, or else a sample of their softmax."""
        return self._to_env(self._model.step_model.step(observations, deterministic=deterministic)[0])

    def start_episodes(self, members: Sequence[int]) -> None:
        self._episode_starts |= 0 in members

    def as_batches(self, actions: np.ndarray) -> np.ndarray:
        return (actions if actions.ndim == 2 else actions.reshape(len(actions), -1)).astype(np.int32)

"""How an off-policy model chooses its actions, in training and in ``predict``."""

from collections.abc import Sequence
from typing import Annotated, Any, Optional, Protocol

import numpy as np

from baselines_tf2._overrides import assigned, replaced
from baselines_tf2.core.hyperparameters import Rule, optional
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Arrays, Tensors
from baselines_tf2.experience.noise import NoisePerEnv, is_white

_HOMES_OF_SPACES = ("baselines_tf2.", "gymnasium.", "gym.")


def _process(value: Any) -> Any:
    if isinstance(value, type) or not (callable(value) and hasattr(value, "reset")):
        raise ValueError
    return value


OptionalNoise = Annotated[Optional[Any], optional(Rule("a noise such as NormalActionNoise(mean, sigma)", _process))]


class Explorer(Protocol):
    """The part of an off-policy model that acts. Observations come in batches, with a row for each env."""

    def explore(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The actions to store in training, and the same in the env's units."""
        ...

    def predict(self, observations: np.ndarray, deterministic: bool) -> np.ndarray:
        """The actions of ``predict``, in the env's units. It leaves the training's random stream alone."""
        ...

    def start_episodes(self, members: Sequence[int]) -> None:
        """Renew the noise of some envs."""
        ...

    def as_batches(self, actions: np.ndarray) -> np.ndarray:
        """Stored actions of ``[updates, batch, ...]`` in the type and shape that the losses take."""
        ...


class GraphExplorer(Explorer, Protocol):
    """An explorer that can also act in the compiled loop of a batched env, with numbers that are drawn beforehand."""

    def obstacle(self) -> Optional[str]:
        """Who needs each step in Python at present, as the subject of a sentence. None if nobody does."""
        ...

    def draw(self, timestep: int) -> Arrays:
        """The random numbers of the step that starts at this timestep, drawn as :meth:`explore` would draw them."""
        ...

    def explore_in_graph(self, weights: Tensors, observations: tf.Tensor, drawn: Tensors) -> tuple[tf.Tensor, ...]:
        """:meth:`explore` as a pure function. The env's actions need not be rounded, nor counted from its start."""
        ...


class BoxExplorer:
    """A :class:`GraphExplorer` for a ``BoxPolicy``: uniform actions until ``learning_starts``, and then the actor's.

    It follows the model's ``action_noise`` and ``random_exploration``, if it has them.
    """

    def __init__(self, model: Any) -> None:
        self.model, self.policy = model, model.policy_object
        self._training_noise, self._predicting_noise = NoisePerEnv(True), NoisePerEnv(False)

    @property
    def _noise(self) -> Optional[Any]:
        return getattr(self.model, "action_noise", None)

    def actor_actions(self, observations: np.ndarray) -> np.ndarray:
        """The actor's choice in training, before action noise."""
        policy = self.policy
        if assigned(policy, "step"):
            return np.asarray(
                policy.step(observations, **{"deterministic": False} if policy.samples else {}), np.float32
            )
        return policy.act(observations, *policy.draw_noise(self.model.np_random, len(observations)))[0]

    def noisy_actions(self, observations: np.ndarray) -> np.ndarray:
        """:meth:`actor_actions` with action noise."""
        return self._training_noise.add_to(self.actor_actions(observations), self._noise, self.model.np_random)

    def random_actions(self, count: int) -> np.ndarray:
        """Uniform ones, unless the env's action space has a ``sample`` of its own."""
        scale, space = self.policy.action_scale, self.model._vec_env.action_space
        if not replaced(space, "sample", homes=_HOMES_OF_SPACES):
            return np.float32(self.model.np_random.uniform(-1, 1, (count, scale.size)))
        samples = np.float32([space.sample() for _ in range(count)]).reshape(count, scale.size)
        return 2 * (samples - scale.low) / np.maximum(scale.high - scale.low, np.finfo(np.float32).tiny) - 1

    def predicted_actions(self, observations: np.ndarray, deterministic: bool) -> np.ndarray:
        """:meth:`predict` within -1 and 1."""
        if self.policy.samples:
            return self.policy.step(observations, deterministic=deterministic)
        if deterministic:
            return self.policy.step(observations)
        return self._predicting_noise.add_to(self.actor_actions(observations), self._noise, self.policy.generator)

    def explore(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        model, count = self.model, len(observations)
        if model.num_timesteps < model._warm_up():
            actions = self.random_actions(count)
        else:
            actions, share = self.noisy_actions(observations), getattr(model, "random_exploration", 0)
            if share:
                actions = np.where(
                    model.np_random.random_sample((count, 1)) < share, self.random_actions(count), actions
                )
        return actions, self.policy.action_scale.to_env(actions)

    def obstacle(self) -> Optional[str]:
        if replaced(self, "explore", "noisy_actions", "actor_actions"):
            return f"the explorer {type(self).__name__}"
        if not self._follows_network():
            return f"the code of the policy {type(self.policy).__name__}"
        return None if self._noise is None or is_white(self._noise) else f"the noise {type(self._noise).__name__}"

    def _follows_network(self) -> bool:
        return not assigned(self.policy, "step") and self.policy.act is self.policy.network_act

    def draw(self, timestep: int) -> Arrays:
        model, shape = self.model, (self.model.n_envs, self.policy.action_scale.size)
        names = ["random", *(["noise"] if self.policy.samples else []), *([] if self._noise is None else ["shift"])]
        drawn = {**dict.fromkeys(names, np.zeros(shape, np.float32)), "is_random": np.zeros((shape[0], 1), bool)}
        if timestep < model._warm_up():
            return drawn | {"is_random": ~drawn["is_random"], "random": self.random_actions(shape[0])}
        drawn |= zip(["noise"], self.policy.draw_noise(model.np_random, shape[0]), strict=False)
        if self._noise is not None:
            drawn["shift"] = drawn["shift"] + np.float32(self._training_noise.draw(shape, self._noise, model.np_random))
        if share := getattr(model, "random_exploration", 0):
            drawn["is_random"] = model.np_random.random_sample((shape[0], 1)) < share
            drawn["random"] = self.random_actions(shape[0])
        return drawn

    def explore_in_graph(self, weights: Tensors, observations: tf.Tensor, drawn: Tensors) -> tuple[tf.Tensor, ...]:
        actions = self._actor_in_graph(weights, observations, drawn)
        if "shift" in drawn:
            actions = tf.clip_by_value(actions + drawn["shift"], -1.0, 1.0)
        actions = tf.where(drawn["is_random"], drawn["random"], actions)
        return actions, self.policy.action_scale.to_env_graph(actions)

    def _actor_in_graph(self, weights: Tensors, observations: tf.Tensor, drawn: Tensors) -> tf.Tensor:
        return self.policy.actions(weights, observations, *([drawn["noise"]] if "noise" in drawn else []))

    def predict(self, observations: np.ndarray, deterministic: bool) -> np.ndarray:
        return self.policy.action_scale.to_env(self.predicted_actions(observations, deterministic))

    def start_episodes(self, members: Sequence[int]) -> None:
        self._training_noise.reset(members, self._noise)

    def as_batches(self, actions: np.ndarray) -> np.ndarray:
        return (actions if actions.ndim == 3 else actions.reshape(*actions.shape[:2], -1)).astype(
            np.float32, copy=False
        )

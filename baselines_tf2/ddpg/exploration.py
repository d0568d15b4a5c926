"""How DDPG chooses its actions: with noise on them, on the actor's weights, or both."""

from collections.abc import Sequence
from typing import Any, Optional

import numpy as np

from baselines_tf2._overrides import replaced
from baselines_tf2.core.exploration import BoxExplorer
from baselines_tf2.ddpg.param_noise import ParameterNoise
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Arrays, Tensors
from baselines_tf2.engine.inference import Inference


class DDPGExplorer(BoxExplorer):
    """Adds the model's ``param_noise``, and goes through its ``_policy`` and ``_reset``, which old scripts replace."""

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.noise: Optional[ParameterNoise] = None
        if model.param_noise is not None:
            self.noise = ParameterNoise(self.policy, self.policy.weight_names("actor"))

    def actor_actions(self, observations: np.ndarray) -> np.ndarray:
        return self.policy.step(observations) if self.model.param_noise is None else self.noise.act(observations)

    def noisy_actions(self, observations: np.ndarray) -> np.ndarray:
        if replaced(self.model, "_policy"):
            return np.float32([self.model._policy(row, apply_noise=True, compute_q=True)[0] for row in observations])
        return super().noisy_actions(observations)

    def predicted_actions(self, observations: np.ndarray, deterministic: bool) -> np.ndarray:
        if replaced(self.model, "_policy"):
            actions, _ = self.model._policy(observations, apply_noise=not deterministic, compute_q=False)
            return np.float32(actions).reshape(len(observations), -1)
        return super().predicted_actions(observations, deterministic)

    def obstacle(self) -> Optional[str]:
        model = self.model
        if replaced(model, "_policy", "_reset"):
            return f"the code of {type(model).__name__}"
        options = [name for name in ("param_noise", "normalize_observations", "render") if getattr(model, name)]
        return options[0] if options else super().obstacle()

    def _follows_network(self) -> bool:
        return not replaced(self.policy, "step") and isinstance(self.policy.act, Inference)

    def draw(self, timestep: int) -> Arrays:
        return {**super().draw(timestep), "filter": self.policy.current_filter()}

    def _actor_in_graph(self, weights: Tensors, observations: tf.Tensor, drawn: Tensors) -> tf.Tensor:
        return self.policy.network.actor(weights, self.policy.filtered(observations, drawn["filter"]))

    def start_episodes(self, members: Sequence[int]) -> None:
        super().start_episodes([member for member in members if member])
        if 0 in members:
            self.model._reset()

    def renew_first(self) -> None:
        """Renew the first env's action noise, and the parameter noise."""
        super().start_episodes([0])
        if self.model.param_noise is not None:
            self.noise.acting.perturb(self.model.param_noise.current_stddev, self.model.np_random)

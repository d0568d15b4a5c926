"""Finding where the first NaN or infinity comes from."""

import warnings
from typing import Any

import numpy as np

from baselines_tf2.common.vec_env.base_vec_env import Indices, StepResult, VecEnvWrapper


class VecCheckNan(VecEnvWrapper):
    """Reports NaN and infinite actions, observations and rewards, and whether the model or the env produced them.

    :param raise_exception: raise ValueError instead of warning.
    :param warn_once: warn only the first time.
    :param check_inf: report infinities too.
    """

    def __init__(
        self, venv: Any, raise_exception: bool = False, warn_once: bool = True, check_inf: bool = True
    ) -> None:
        super().__init__(venv)
        self.raise_exception = raise_exception
        self.warn_once = warn_once
        self.check_inf = check_inf
        self._warned = False
        self._actions: Any = None
        self._observations: Any = None

    def reset(self) -> Any:
        self._observations = self.venv.reset()
        self._check("the environment, in a reset", None, observations=self._observations)
        return self._observations

    def reset_envs(self, indices: Indices) -> Any:
        observations = self.venv.reset_envs(indices)
        self._check("the environment, in a reset", None, observations=observations)
        return observations

    def step_async(self, actions: Any) -> None:
        self._check("the RL model, given the observations", self._observations, actions=actions)
        self._actions = actions
        self.venv.step_async(actions)

    def step_wait(self) -> StepResult:
        result = self.venv.step_wait()
        self._observations = result[0]
        self._check("the environment, given the actions", self._actions, observations=result[0], rewards=result[1])
        return result

    def _check(self, source: str, cause: Any, **values: Any) -> None:
        if self._warned and self.warn_once:
            return
        tests = {"nan": np.isnan, "inf": np.isinf} if self.check_inf else {"nan": np.isnan}
        found = [f"{kind} in {name}" for name, value in values.items() for kind in tests if _any(tests[kind], value)]
        if not found:
            return
        message = f"found {', '.join(found)}. It came from {source}{'.' if cause is None else f': {cause}'}"
        if self.raise_exception:
            raise ValueError(message)
        self._warned = True
        warnings.warn(message, stacklevel=3)


def _any(test: Any, value: Any) -> bool:
    if isinstance(value, (dict, list, tuple)):
        return any(_any(test, part) for part in (value.values() if isinstance(value, dict) else value))
    array = np.asarray(value)
    return array.dtype.kind == "f" and bool(test(array).any())

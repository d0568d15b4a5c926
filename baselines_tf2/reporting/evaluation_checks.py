"""What makes an evaluation's scores untrue, or harms the training: each is put right or warned of."""

import contextlib
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, Optional

import gymnasium
import numpy as np

from baselines_tf2.envs.atari_wrappers import ClipRewardEnv, EpisodicLifeEnv
from baselines_tf2.envs.env_layers import is_env
from baselines_tf2.envs.vec_env import SubprocVecEnv, VecNormalize, unwrap_vec_normalize
from baselines_tf2.envs.vec_env.normalization_state import moments_by_path

RAW_OBSERVATIONS = (
    "The model is trained on normalized observations, but the evaluation env gives raw ones. Wrap it with "
    "model.restore_normalization(env), or for EvalCallback with VecNormalize(eval_env), and set the wrapper's training "
    "and norm_reward to False."
)
_UNITS = "The evaluation's scores are not in the env's own units"
_NORMALIZED = "NormalizeReward normalizes the rewards (leave it out)"
_WRAPPERS: Any = gymnasium.wrappers
_VECTOR_WRAPPERS: Any = gymnasium.wrappers.vector


def _parts(env: Any) -> Iterator[Any]:
    """Every wrapper, VecEnv and env in this process that a step of ``env`` goes through."""
    waiting, seen = [env], set()
    while waiting:
        part = waiting.pop()
        if is_env(part) and id(part) not in seen:
            seen.add(id(part))
            yield part
            held = getattr(part, "__dict__", {})
            waiting += [held.get(name) for name in ("env", "venv", "vector_env")]
            waiting += held["envs"] if isinstance(held.get("envs"), (list, tuple)) else []


def _distortions(env: Any) -> list[str]:
    """How the wrappers of an env change its returns, each with the remedy."""
    found = []
    for part in _parts(env):
        if isinstance(part, SubprocVecEnv):
            found += part.examine(_distortions, 0)[0]
        elif isinstance(part, gymnasium.vector.AsyncVectorEnv):  # Its members can only be asked for attributes.
            found += [_NORMALIZED] if any(part.call("has_wrapper_attr", "return_rms")) else []
        elif isinstance(part, VecNormalize) and part.norm_reward:
            found.append("VecNormalize normalizes the rewards (set its norm_reward to False)")
        elif isinstance(part, (_WRAPPERS.NormalizeReward, _VECTOR_WRAPPERS.NormalizeReward)):
            found.append(_NORMALIZED)
        elif isinstance(part, (_WRAPPERS.ClipReward, _VECTOR_WRAPPERS.ClipReward)):
            found.append("ClipReward clips the rewards (leave it out)")
        elif isinstance(part, ClipRewardEnv):
            found.append("the rewards are clipped (give wrap_deepmind clip_rewards=False)")
        elif isinstance(part, EpisodicLifeEnv):
            found.append("each life counts as an episode (give wrap_deepmind episode_life=False)")
        elif isinstance(part, _WRAPPERS.AtariPreprocessing) and part.terminal_on_life_loss:
            found.append("each life counts as an episode (give AtariPreprocessing terminal_on_life_loss=False)")
    return list(dict.fromkeys(found))


def _statistics_of(model: Any) -> Optional[Mapping[str, Any]]:
    """The state of the VecNormalize that the model's weights go with. Anything with ``predict`` may be a model."""
    if hasattr(model, "_current_normalization"):
        return model._current_normalization()
    normalizer = model.get_vec_normalize_env() if hasattr(model, "get_vec_normalize_env") else None
    return None if normalizer is None else normalizer.get_state()


def _is_the_models(normalizer: VecNormalize, statistics: Optional[Mapping[str, Any]]) -> bool:
    if statistics is None:
        return False
    own, moments = normalizer.statistics_by_path(), moments_by_path(statistics)
    return own.keys() == moments.keys() and all(
        np.array_equal(getattr(own[path], name), moments[path].get(name)) for path in own for name in ("mean", "var")
    )


def _normalization_problem(model: Any, env: Any) -> Optional[str]:
    statistics, normalizer = _statistics_of(model), unwrap_vec_normalize(env)
    needs_statistics = statistics is not None and statistics["norm_obs"] and bool(statistics["obs_rms"])
    if normalizer is None or not normalizer.norm_obs or not normalizer.statistics_by_path():
        return RAW_OBSERVATIONS if needs_statistics else None
    if _is_the_models(normalizer, statistics):
        return None
    if normalizer.training:
        return (
            "The evaluation env's VecNormalize is still training, so its statistics change while the model is scored. "
            "Give it those of the training, as model.restore_normalization(env) does, and set its training to False."
        )
    own = normalizer.statistics_by_path()
    is_blank = all(not np.any(each.mean) and np.all(each.var == 1) for each in own.values())
    return RAW_OBSERVATIONS if needs_statistics and (is_blank or set(moments_by_path(statistics)) - set(own)) else None


def check_evaluation(model: Any, env: Any) -> bool:
    """Warn of whatever is wrong with scoring this model on this env. Return whether its returns seem to be its own."""
    problems = [_normalization_problem(model, env)]
    if getattr(model, "is_learning", False) and {*map(id, _parts(env))} & {*map(id, _parts(model.get_env()))}:
        problems.append(
            "The evaluation steps the env that the model is training on, so the training learns from transitions that "
            "never happened. Create a second env, and pass that as eval_env or to evaluate_policy."
        )
    distortions = _distortions(env)
    if distortions:
        problems.append(f"{_UNITS}: {'; '.join(distortions)}.")
    for problem in filter(None, problems):
        warnings.warn(problem, stacklevel=4)
    return not distortions


def agrees_with_monitor(info: Any, total: float, magnitude: float) -> bool:
    """Whether an episode's return is what a Monitor has put in its last info, if one has. If it is not, warn.

    :param magnitude: the sum of the rewards' sizes, on which their rounding depends.
    """
    report = info.get("episode") if isinstance(info, Mapping) else None
    if isinstance(report, Mapping) and "r" in report and np.any(abs(report["r"] - total) > 1e-4 * (1 + magnitude)):
        warnings.warn(
            f"{_UNITS}: a wrapper changes the rewards or the episodes that the env's Monitor records. Leave it out of "
            "the evaluation env or, if it is part of the task, put it inside the Monitor.",
            stacklevel=4,
        )
        return False
    return True


@contextlib.contextmanager
def frozen_statistics(model: Any, env: Any) -> Iterator[None]:
    """Keep an evaluation from changing the model's own statistics, or the env's copy of them."""
    normalizer = unwrap_vec_normalize(env)
    if normalizer is None or not normalizer.training or not _is_the_models(normalizer, _statistics_of(model)):
        yield
        return
    normalizer.training = False
    try:
        yield
    finally:
        normalizer.training = True

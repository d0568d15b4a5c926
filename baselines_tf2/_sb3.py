"""Stable Baselines3's names, and what each is here. Errors quote these tables, and ``train`` translates by them."""

import dis
import functools
from collections.abc import Callable, Iterable
from types import FrameType
from typing import Any, Optional, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])

#: For each algorithm, SB3's arguments that have another name here.
_N_STEP = {"n_steps": "n_step_returns"}
RENAMED = {
    "PPO2": {
        "batch_size": "minibatch_size",
        "n_epochs": "noptepochs",
        "gae_lambda": "lam",
        "clip_range": "cliprange",
        "clip_range_vf": "cliprange_vf",
    },
    "A2C": {"rms_prop_eps": "epsilon"},
    "TRPO": {
        "n_steps": "timesteps_per_batch",
        "gae_lambda": "lam",
        "target_kl": "max_kl",
        "cg_max_steps": "cg_iters",
        "learning_rate": "vf_stepsize",
        "n_critic_updates": "vf_iters",
    },
    "DQN": {"target_update_interval": "target_network_update_freq", **_N_STEP},
    "DDPG": {"learning_rate": "actor_lr", "train_freq": "nb_rollout_steps", "gradient_steps": "nb_train_steps"},
    "SAC": _N_STEP,
    "TD3": _N_STEP,
    "TQC": _N_STEP,
}
_ALSO = {"actor_lr": " and critic_lr", "timesteps_per_batch": ", which counts the steps of all envs"}
_NO_SDE = "gSDE is not offered: actions get independent noise at each step"
_HER = "for hindsight replay, use HER(policy, env, model_class=SAC)"
#: SB3's arguments that no argument here takes the place of, with what to do.
ABSENT = {
    **dict.fromkeys(("use_sde", "sde_sample_freq", "use_sde_at_warmup"), _NO_SDE),
    **dict.fromkeys(("replay_buffer_class", "replay_buffer_kwargs"), _HER),
    **dict.fromkeys(("rollout_buffer_class", "rollout_buffer_kwargs"), "override train_on to change a rollout"),
    **dict.fromkeys(("line_search_shrinking_factor", "line_search_max_iter"), "TRPO halves its step up to 10 times"),
    "device": "TensorFlow chooses the device; set CUDA_VISIBLE_DEVICES to hide a GPU",
    "stats_window_size": "the means cover 100 episodes",
    "optimize_memory_usage": "the replay buffer always holds a large observation once",
    "use_rms_prop": "A2C takes optimizer='adam'",
    "gae_lambda": "A2C has n-step returns, which is gae_lambda=1; PPO2 and TRPO take lam",
    "sub_sampling_factor": "TRPO takes every fifth step for its Fisher matrix",
    "normalize_advantage": "TRPO always standardizes its advantages",
    "batch_size": "TRPO fits its critic on minibatches of 128",
    "tau": "DQN copies its target whole, every target_network_update_freq timesteps",
    "max_grad_norm": "DQN clips each tensor's gradient at 10",
    "learning_starts": "DDPG trains as soon as its buffer holds a batch",
    "n_steps": "DQN, SAC, TD3 and TQC take n_step_returns",
    "save_replay_buffer": "call model.save(path, include_replay=True)",
    "save_vecnormalize": "a model's file holds its VecNormalize statistics",
    "episode_start": "write mask",
    "warn": "silence a warning with Python's warnings module",
}
#: Those of them that concern one class only.
_OWNERS = {
    "A2C": ("gae_lambda",),
    "TRPO": ("batch_size", "normalize_advantage"),
    "DQN": ("tau", "max_grad_norm"),
    "DDPG": ("learning_starts", "n_steps"),
}
#: The keys of ``policy_kwargs``.
POLICY_KEYS = {
    "net_arch": "DQN, SAC, TD3, DDPG and TQC take one list of widths as layers",
    "activation_fn": "write act_fun, as in act_fun='relu'",
    "features_extractor_class": "write features_extractor, with a Keras layer or its class",
    "features_extractor_kwargs": "put the extractor's arguments into policy_kwargs itself",
    "lstm_hidden_size": "write n_lstm",
    **dict.fromkeys(("optimizer_class", "optimizer_kwargs"), "give the model a Keras optimizer as optimizer="),
    **dict.fromkeys(("use_expln", "full_std", "squash_output", "clip_mean"), _NO_SDE),
    **dict.fromkeys(("shared_lstm", "enable_critic_lstm", "n_lstm_layers"), "actor and critic share one LSTM"),
    "share_features_extractor": "on-policy networks share their extractor, and off-policy ones do not",
    "normalize_images": "CnnPolicy scales images by the bounds of their space",
    "n_critics": "SAC and TD3 have two critics, and TQC takes n_critics",
}
#: Classes and functions, in whichever module they are asked for.
NAMES = {
    "PPO": "use PPO2",
    "RecurrentPPO": "use PPO2 with 'MlpLstmPolicy'",
    "MaskablePPO": "use PPO2 with mask_actions=True",
    "HerReplayBuffer": _HER,
    **dict.fromkeys(("QRDQN", "ARS", "CrossQ"), "it is not offered; the nearest are DQN, PPO2 and TQC"),
    "BaseAlgorithm": "use BaseRLModel",
    "OnPolicyAlgorithm": "use ActorCriticRLModel",
    "OffPolicyAlgorithm": "use OffPolicyRLModel",
    "BaseFeaturesExtractor": "give a Keras layer as policy_kwargs['features_extractor']",
    "ProgressBarCallback": "call learn with progress_bar=True",
    "LogEveryNTimesteps": "set model.metrics_interval",
    "StopTrainingOnMaxEpisodes": "return False from a callback once self.model.episodes.count is reached",
    "VecMonitor": "wrap each env in bench.Monitor; learn counts episodes without one too",
    "VecTransposeImage": "leave it out: CnnPolicy takes channels first or last",
    "AtariWrapper": "use make_atari and wrap_deepmind",
    "set_random_seed": "use common.set_global_seeds",
    "DictReplayBuffer": "ReplayBuffer serves Dict observations too",
    "RolloutBuffer": "an update gets an experience.rollout.Rollout",
    "record": "use logger.logkv",
    "record_mean": "use logger.logkv_mean",
    "dump": "use logger.dumpkvs",
}
#: Modules, by their paths within the package.
MODULES = {
    "ppo": "use baselines_tf2.ppo2, and common.policies for its policies",
    "dqn": "use baselines_tf2.deepq",
    "trpo": "use baselines_tf2.trpo_mpi",
    "a2c.policies": "use baselines_tf2.common.policies",
    "common.env_util": "make_vec_env and make_atari_env are in baselines_tf2.common.cmd_util",
    "common.monitor": "Monitor and load_results are in baselines_tf2.bench",
    "common.logger": "use baselines_tf2.logger, and baselines_tf2.reporting.writers for model.add_writer",
    "common.results_plotter": "use baselines_tf2.results_plotter",
    "common.utils": "set_global_seeds is in baselines_tf2.common, and schedules in baselines_tf2.common.schedules",
    "common.torch_layers": NAMES["BaseFeaturesExtractor"],
    "common.on_policy_algorithm": "ActorCriticRLModel is in baselines_tf2.common.base_class",
    "common.off_policy_algorithm": "OffPolicyRLModel is in baselines_tf2.common.base_class",
}


def answer(name: str, remedy: str) -> str:
    """The sentence for an error."""
    return f"{name} is Stable Baselines3's name. Here, {remedy}."


def argument_remedy(algorithm: str, name: str) -> Optional[str]:
    """What to do in place of passing this to a class that does not take it, if it is SB3's name for that class."""
    ours = RENAMED.get(algorithm, {}).get(name)
    if ours is not None:
        return f"write {ours}{_ALSO.get(ours, '')}"
    is_anothers = any(name in names for owner, names in _OWNERS.items() if owner != algorithm)
    return None if is_anothers else ABSENT.get(name)


def refusing(name: str) -> Callable[[_Function], _Function]:
    """Decorate a function whose namesake in SB3 takes this argument of ``ABSENT``. It adds a frame to the stack."""

    def decorate(function: _Function) -> _Function:
        @functools.wraps(function)
        def checked(*args: Any, **kwargs: Any) -> Any:
            if name in kwargs:
                raise TypeError(f"{function.__name__} takes no argument {name!r}. {answer(name, ABSENT[name])}")
            return function(*args, **kwargs)

        return cast(_Function, checked)

    return decorate


def policy_answers(keys: Iterable[str]) -> str:
    """A sentence for each key of ``policy_kwargs`` that is SB3's."""
    return " ".join(answer(key, POLICY_KEYS[key]) for key in keys if key in POLICY_KEYS)


def missing_name(module: str, name: str, asker: FrameType) -> Exception:
    """The error for a name that a module lacks. ``from ... import`` would drop an AttributeError's message."""
    fault = f"module {module!r} has no attribute {name!r}"
    if name not in NAMES:
        return AttributeError(fault)
    is_import = asker.f_code.co_code[asker.f_lasti] == dis.opmap["IMPORT_FROM"]
    return (ImportError if is_import else AttributeError)(f"{fault}. {answer(name, NAMES[name])}")

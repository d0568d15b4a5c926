"""A small model of any algorithm."""

import numpy as np

import baselines_tf2
from tests.core.on_policy import toys
from tests.off_policy_tools import walks

ON_POLICY, OFF_POLICY = toys.ALGORITHMS, ["DQN", "SAC", "TQC", "TD3", "DDPG"]


def env_for(name):
    return toys.corridors() if name in ON_POLICY else walks(getattr(baselines_tf2, name), 5)


def settings_for(name):
    """Those with which ``learn(16)`` makes a few updates."""
    if name in OFF_POLICY:
        cadence = {"nb_rollout_steps": 4, "nb_train_steps": 2}
        cadence = cadence if name == "DDPG" else {"train_freq": 4, "gradient_steps": 2, "learning_starts": 0}
        settings = {"batch_size": 4, "policy_kwargs": {"layers": [5]}, **cadence}
    else:
        settings = {"policy_kwargs": {"net_arch": [4]}, **toys.SETTINGS[name]}
    return {"seed": 1, **settings}


def small(name, cls=None, **options):
    """A model of the library's class, or of a subclass of it."""
    return (cls or getattr(baselines_tf2, name))("MlpPolicy", env_for(name), **{**settings_for(name), **options})


def changed(before, model):
    """The names of the parameters that differ from earlier ones."""
    return [name for name, x in model.get_parameters().items() if not np.array_equal(x, before[name])]

"""The private methods and attributes of the old classes.

A class here is never instantiated. Its members are copied to the core's class of the same name, except those that the
core has itself. A module here is imported while the core still is, so it imports only what its targets have imported.

pytype takes ``self`` for the class here, and would call a patch named ``__init_subclass__``. The modules turn those two
checks off.
"""

import importlib
from types import ModuleType

_SOURCES = {
    "own_graphs": "core.base core.on_policy core.off_policy acer.acer_simple ddpg.ddpg deepq.dqn gail.model",
    "models": "core.base core.on_policy core.off_policy",
    "former_hooks": "core.base core.off_policy",
    "algorithms": """
        a2c.a2c acer.acer_simple acktr.acktr ddpg.ddpg deepq.dqn her.her ppo1.pposgd_simple ppo2.ppo2 sac.sac td3.td3
        acer.runner trpo_mpi.trpo_mpi""",
    "steps": "a2c.a2c acer.acer_simple acktr.acktr ddpg.ddpg deepq.dqn ppo1.pposgd_simple ppo2.ppo2 sac.sac td3.td3",
    "runners": "experience.runner",
    "policies": "tf1.policy_base common.policies ddpg.policies deepq.policies sac.policies td3.policies",
    "distributions": "networks.distributions.batches networks.distributions.families",
    "envs": "envs.atari_wrappers envs.vec_env.base_vec_env envs.vec_env.subproc_vec_env her.utils",
    "data": "common.dataset experience.segment_tree gail.dataset.dataset",
    "logs": "reporting.tensorboard reporting.logger",
    "sb3": "core.base reporting.callbacks reporting.logger",
}
#: For each module of the core, the modules here that extend its classes.
MEMBERS = {
    f"baselines_tf2.{module}": [source for source, modules in _SOURCES.items() if module in modules.split()]
    for module in " ".join(_SOURCES.values()).split()
}


def extend_classes(module: ModuleType, source: str) -> None:
    """Give the classes that ``module`` defines their members from ``source``."""
    from baselines_tf2.tf1.attaching import extend

    extensions = importlib.import_module(f"{__name__}.{source}")
    for name, extension in vars(extensions).items():
        if _defines(extensions, name) and _defines(module, name):
            extend(vars(module)[name], extension)


def _defines(module: ModuleType, name: str) -> bool:
    return isinstance(vars(module).get(name), type) and vars(module)[name].__module__ == module.__name__

"""Making environments by id. The ids live in gymnasium's registry."""

import copy
import importlib
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Optional, Union

import gymnasium
from gymnasium.envs.registration import EnvSpec as GymnasiumSpec

from baselines_tf2.common.env_api import current_id, make_gymnasium_env
from baselines_tf2.migration.gym.core import Env, with_old_api
from baselines_tf2.migration.gym.envs.built_in import old_form
from baselines_tf2.migration.gym.error import Error
from baselines_tf2.migration.gym.wrappers import TimeLimit
from baselines_tf2.migration.routes import route

__all__ = ["EnvRegistry", "EnvSpec", "load", "make", "register", "registry", "spec"]


def load(name: str) -> Any:
    """What an entry point such as ``"package.module:Class"`` names."""
    module, _, attribute = name.partition(":")
    return getattr(importlib.import_module(route(module) or module), attribute)


class EnvSpec(GymnasiumSpec):
    """How to make an env with the old API.

    :param tags: what scripts for still older versions give; only a time limit in it has an effect.
    :param timestep_limit: their name for ``max_episode_steps``.
    """

    def __init__(
        self,
        id: str,
        entry_point: Union[str, Callable[..., Any], None] = None,
        reward_threshold: Optional[float] = None,
        nondeterministic: bool = False,
        max_episode_steps: Optional[int] = None,
        kwargs: Optional[Mapping[str, Any]] = None,
        tags: Optional[Mapping[str, Any]] = None,
        timestep_limit: Optional[int] = None,
    ) -> None:
        self.tags = dict(tags or {})
        limit = max_episode_steps or timestep_limit or self.tags.get("wrapper_config.TimeLimit.max_episode_steps")
        super().__init__(id, entry_point, reward_threshold, nondeterministic, limit, kwargs=dict(kwargs or {}))

    @property
    def _kwargs(self) -> dict[str, Any]:
        return self.kwargs

    @property
    def timestep_limit(self) -> Optional[int]:
        """The older name of ``max_episode_steps``."""
        return self.max_episode_steps

    def make(self, **kwargs: Any) -> Any:
        """The env, without its time limit."""
        if self.entry_point is None:
            raise Error(f"{self.id} was registered without an entry_point, so it cannot be made")
        used = copy.copy(self)
        used.kwargs = {**self.kwargs, **kwargs}
        create = load(self.entry_point) if isinstance(self.entry_point, str) else self.entry_point
        env = old_form(create)(**used.kwargs)
        getattr(env, "unwrapped", env).spec = used
        if type(env).step is Env.step and hasattr(env, "_step"):  # Before gym 0.9.6, envs defined these instead.
            for name in ("step", "reset", "seed", "render", "close"):
                setattr(env, name, getattr(env, f"_{name}", getattr(env, name)))
        return with_old_api(env)


class EnvRegistry:
    """The registered ids. ``env_specs`` is gymnasium's own dictionary of them."""

    def __init__(self) -> None:
        self.env_specs = gymnasium.registry
        self._adopted: dict[str, EnvSpec] = {}  # Kept, because scripts change a spec's limit before they make it.

    def all(self) -> Iterable[Any]:
        """Every spec."""
        return self.env_specs.values()

    def register(self, id: str, **kwargs: Any) -> None:
        """Add an id; the options are :class:`EnvSpec`'s. An id that exists is replaced."""
        self.env_specs[id] = EnvSpec(id, **kwargs)

    def spec(self, path: str) -> Any:
        """The spec of an id, or of its successor if it is retired. ``"module:id"`` imports the module first."""
        module, _, env_id = path.rpartition(":")
        if module:
            importlib.import_module(module)
        if not isinstance(self.env_specs.get(env_id), EnvSpec):
            env_id = current_id(env_id)
        if env_id not in self.env_specs:
            make_gymnasium_env(env_id).close()  # Registers Atari's ids, or raises with the nearest known one.
        found = gymnasium.spec(env_id)
        if isinstance(found, EnvSpec):
            return found
        names = inspect.signature(EnvSpec).parameters
        return self._adopted.setdefault(env_id, EnvSpec(**{name: vars(found).get(name) for name in names}))

    def make(self, path: str, **kwargs: Any) -> Any:
        """The env of an id, inside a ``TimeLimit`` if it was registered with one."""
        found = self.spec(path)
        env = found.make(**kwargs)
        return env if found.max_episode_steps is None else TimeLimit(env, found.max_episode_steps)


registry = EnvRegistry()
register = registry.register


def spec(id: str) -> Any:
    """See :meth:`EnvRegistry.spec`."""
    return registry.spec(id)


def make(id: str, **kwargs: Any) -> Any:
    """Make a registered env, with the old API. ``kwargs`` go to its constructor."""
    return registry.make(id, **kwargs)

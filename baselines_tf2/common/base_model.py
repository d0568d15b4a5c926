"""What all algorithms share: their environment, seeds, parameters, files, and the frame around ``learn``."""

import abc
import collections
import contextlib
import dataclasses
import os
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Optional, Self

import numpy as np

from baselines_tf2.common import hyperparameters, persistence
from baselines_tf2.common.episodes import EpisodeTracker
from baselines_tf2.common.hyperparameters import OptionalWhole, Rule, Unsaved
from baselines_tf2.common.keras_names import old_parameters
from baselines_tf2.common.misc_util import set_global_seeds
from baselines_tf2.common.networks.initializers import drawing_from
from baselines_tf2.common.parameters import fit_parameters
from baselines_tf2.common.policy_base import get_policy_from_name
from baselines_tf2.common.policy_graphs import is_in_graph, make_policy
from baselines_tf2.common.pretraining import clone_behaviour
from baselines_tf2.common.saving import StoredModel, open_model, save_model
from baselines_tf2.common.spaces import check_spaces, to_gymnasium
from baselines_tf2.common.training_run import Budget, TrainingRun, training_run
from baselines_tf2.common.vec_env import VecNormalize, as_vec_env, unwrap_vec_normalize
from baselines_tf2.engine import launcher
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.dispatch import eagerly
from baselines_tf2.engine.group import ProcessGroup, launched_group
from baselines_tf2.engine.state import TrainingState

_SEEDS_PER_RANK = 10_000
_TIMESTEPS = Rule("a number, 0 or more", lambda value: int(hyperparameters.number(value, 0, 2**62)))


class BaseRLModel(abc.ABC):
    """The base of every algorithm.

    :param policy: a policy class, or the name under which it is registered.
    :param env: an id, an env of either API, a VecEnv or a gymnasium ``VectorEnv``; None for a model that is loaded.
    :param verbose: 0 is silent, 1 writes the logger's rows.
    :param requires_vec_env: whether ``get_env`` gives a plain env back wrapped in a VecEnv.
    :param policy_base: the class that the policy must derive from.
    :param seed: seeds the model's own generators, the global ones and the env.
    :param n_cpu_tf_sess: kept and not used: TensorFlow 2's threads belong to the process.
    """

    #: The algorithm's name in files, and the others whose files it can load.
    ALGORITHM: ClassVar[str] = ""
    _ALSO_LOADS: ClassVar[tuple[str, ...]] = ()

    tensorboard_log: Unsaved = None
    full_tensorboard_log = False
    #: Whether the processes of an MPI launcher train one model together.
    data_parallel = False

    def __init__(
        self,
        policy: Any,
        env: Optional[Any],
        verbose: int = 0,
        *,
        requires_vec_env: bool,
        policy_base: Optional[type],
        policy_kwargs: Optional[Mapping[str, Any]] = None,
        seed: OptionalWhole = None,
        n_cpu_tf_sess: Optional[int] = None,
    ) -> None:
        self.policy = policy
        self.policy_kwargs = {} if policy_kwargs is None else policy_kwargs
        self.verbose = verbose
        self.seed = seed
        self.n_cpu_tf_sess = n_cpu_tf_sess
        self.observation_space: Any = None
        self.action_space: Any = None
        self.n_envs = 1
        self.num_timesteps = 0
        #: Draws everything random in training: the initial weights, exploration and minibatches.
        self.np_random = np.random.RandomState()
        self.episodes = EpisodeTracker(self.n_envs)
        self._requires_vec_env, self._policy_base = requires_vec_env, policy_base
        self._env: Optional[Any] = None
        self._vec_env: Any = None
        self._policy: Any = None
        self._state: Any = None
        self._group = ProcessGroup()
        self._unfinished: Optional[Budget] = None
        self._resuming = self._loading = False
        self._normalization: Optional[dict[str, Any]] = None
        self._resolve_policy()
        hyperparameters.validate(self)
        if env is not None:
            self.set_env(env)

    # What an algorithm supplies

    @abc.abstractmethod
    def _build(self) -> TrainingState:
        """Set ``_policy``, and return the weights and the optimizers' slots. Nothing is traced or compiled yet."""

    @abc.abstractmethod
    def learn(
        self,
        total_timesteps: int,
        callback: Optional[Any] = None,
        log_interval: Optional[int] = 100,
        tb_log_name: str = "run",
        reset_num_timesteps: bool = True,
    ) -> Self:
        """Train, and return the model."""

    @abc.abstractmethod
    def predict(
        self, observation: Any, state: Optional[Any] = None, mask: Optional[Any] = None, deterministic: bool = False
    ) -> tuple[Any, Optional[np.ndarray]]:
        """The action for one observation or the actions for a batch, and the next recurrent state."""

    @abc.abstractmethod
    def action_probability(
        self,
        observation: Any,
        state: Optional[Any] = None,
        mask: Optional[Any] = None,
        actions: Optional[Any] = None,
        logp: bool = False,
    ) -> Any:
        """The parameters of the action distribution, or the probabilities of ``actions``."""

    # Building

    def setup_model(self) -> None:
        """Build the networks with fresh weights. The constructor does so unless ``_init_setup_model`` is False."""
        if self.observation_space is None:
            raise ValueError(f"A new model needs an env to learn its spaces from. Pass one, or use {self._name}.load.")
        if not self._loading:
            # With no seed of its own, a model follows set_global_seeds.
            self.np_random.seed(np.random.randint(2**31, size=4))
            self.set_random_seed(self.seed)
        with eagerly(), drawing_from(None if self._loading else self.np_random):
            self._state = self._build()
        self._seed_policy(self.seed)

    def _resolve_policy(self) -> None:
        base = self._policy_base
        if base is None:
            return
        if isinstance(self.policy, str):
            self.policy = get_policy_from_name(base, self.policy)
        policy_class = getattr(self.policy, "func", self.policy)
        if not (isinstance(policy_class, type) and issubclass(policy_class, base)):
            raise ValueError(
                f"{self._name}'s policy must be a subclass of {base.__module__}.{base.__name__}, not {self.policy!r}. "
                "Import the policy from that module, or pass its name, such as 'MlpPolicy'."
            )

    def _make_policy(self) -> Any:
        return make_policy(self.policy, self.observation_space, self.action_space, self.n_envs, self.policy_kwargs)

    @property
    def sess(self) -> Any:
        """A TF1 session on the policy's tensors. It shows the current weights, and what it assigns changes them."""
        return self._built_policy.sess

    @property
    def graph(self) -> tf.Graph:
        """The graph of :attr:`sess`. It holds the policy, and nothing of the training."""
        return self.sess.graph

    @property
    def _name(self) -> str:
        return type(self).__name__

    @property
    def _built(self) -> TrainingState:
        if self._state is None:
            raise RuntimeError("The model was created with _init_setup_model=False. Call setup_model() first.")
        return self._state

    @property
    def _built_policy(self) -> Any:
        return self._policy if self._built else None

    def set_random_seed(self, seed: Optional[int]) -> None:
        """Seed the model's generators, the global ones, the env and the action space. None does nothing."""
        if seed is None:
            return
        seed = int(seed) + (_SEEDS_PER_RANK * launcher.rank() if self.data_parallel else 0)
        set_global_seeds(seed)
        self.np_random.seed(seed)
        self._seed_policy(seed)
        self.action_space.seed(seed)
        if self._vec_env is not None:
            self._vec_env.seed(seed)
            self._vec_env.action_space.seed(seed)

    def _seed_policy(self, seed: Optional[int]) -> None:
        if seed is not None and self._policy is not None:
            self._policy.generator.seed([seed, 1])

    # The environment

    @property
    def env(self) -> Optional[Any]:
        """What :meth:`get_env` returns. Assigning to it calls :meth:`set_env`."""
        return self._env

    @env.setter
    def env(self, env: Optional[Any]) -> None:
        if env is None:
            self._env = self._vec_env = None
        else:
            self.set_env(env)

    def get_env(self) -> Optional[Any]:
        """The training env, or None."""
        return self._env

    def get_vec_normalize_env(self) -> Optional[VecNormalize]:
        """The VecNormalize among the training env's wrappers, or None."""
        return unwrap_vec_normalize(self._vec_env)

    def set_env(self, env: Any) -> None:
        """Train on another env from now on, with any number of members. Weights and optimizer state stay."""
        if env is None:
            if self._env is not None:
                raise ValueError("set_env needs an environment to replace the current one, but got None.")
            return
        vec_env = as_vec_env(env)
        if self.observation_space is None:
            self.observation_space, self.action_space = vec_env.observation_space, vec_env.action_space
        check_spaces("observation", self.observation_space, vec_env.observation_space)
        check_spaces("action", self.action_space, vec_env.action_space)
        self._normalization = self._current_normalization()
        if self._normalization and self._normalization["norm_obs"] and unwrap_vec_normalize(vec_env) is None:
            warnings.warn(
                "The model was trained on normalized observations, but this env gives raw ones. "
                "Put the statistics back around it with model.restore_normalization(env).",
                stacklevel=2,
            )
        plain = not isinstance(env, str) and not hasattr(env, "num_envs")
        self._env, self._vec_env = env if plain and not self._requires_vec_env else vec_env, vec_env
        self.n_envs = vec_env.num_envs
        self.episodes = EpisodeTracker(self.n_envs)

    def restore_normalization(self, env: Any, folder: Optional[Any] = None) -> VecNormalize:
        """Wrap an env, with any number of members, in the VecNormalize that the model was trained with.

        :param folder: for a Stable Baselines model, whose file has no statistics: the folder with its ``obs_rms.pkl``
            or ``vecnormalize.pkl``, or the file that ``VecNormalize.save`` wrote.
        """
        venv = as_vec_env(env)
        if folder is not None:
            if os.path.exists(os.path.join(folder, "obs_rms.pkl")):
                normalized = VecNormalize(venv)
                normalized.load_running_average(folder)
                return normalized
            return VecNormalize.load(
                os.path.join(folder, "vecnormalize.pkl") if os.path.isdir(folder) else folder, venv
            )
        state = self._current_normalization()
        if state is None:
            raise ValueError(
                "The model has no VecNormalize statistics. If they are in files of their own, pass folder=."
            )
        return VecNormalize.from_state(state, venv)

    def _current_normalization(self) -> Optional[dict[str, Any]]:
        normalizer = self.get_vec_normalize_env()
        return self._normalization if normalizer is None else normalizer.get_state()

    def _as_batch(self, observation: Any) -> tuple[np.ndarray, bool]:
        """Observations with a leading batch axis, and whether they came with one."""
        if isinstance(observation, tuple) and len(observation) == 2 and isinstance(observation[1], dict):
            raise ValueError("Got what gymnasium's reset() returns, not an observation. Write obs, info = env.reset().")
        array, shape = np.asarray(observation, self._policy.ob_dtype), self.observation_space.shape
        if array.shape == shape:
            return array[None], False
        if array.shape[1:] != shape:
            raise ValueError(
                f"Unexpected observation shape {array.shape}: the model takes one observation of shape {shape}, "
                "or a batch of them along a first axis."
            )
        return array, True

    # Training

    @property
    def ep_info_buf(self) -> collections.deque:
        """The latest 100 episodes since ``set_env``, as dicts with the return ``r`` and the length ``l``."""
        return self.episodes.buffer

    @ep_info_buf.setter
    def ep_info_buf(self, episodes: Optional[Any]) -> None:
        self.episodes.buffer = collections.deque(episodes or (), getattr(episodes, "maxlen", self.ep_info_buf.maxlen))

    @property
    def episode_reward(self) -> np.ndarray:
        """The return so far of each env's running episode."""
        return self.episodes.returns

    def resume(self, **options: Any) -> Self:
        """Finish the ``learn`` call that was stopped, or during which the model was saved. Schedules carry on.

        :param options: for ``learn``, such as ``callback``.
        """
        if self._unfinished is None:
            raise ValueError("The model's last learn call is complete. To train on, call learn with a new budget.")
        self._resuming = True
        try:
            return self.learn(self._unfinished.total, reset_num_timesteps=False, **options)
        finally:
            self._resuming = False

    def pretrain(
        self,
        dataset: Any,
        n_epochs: int = 10,
        learning_rate: float = 1e-4,
        adam_epsilon: float = 1e-8,
        val_interval: Optional[int] = None,
    ) -> Self:
        """Fit the policy to an ``ExpertDataset`` by supervised learning, starting from the current weights.

        :param val_interval: epochs between two reports of the losses if ``verbose``; by default a tenth of all.
        """
        report_every = (val_interval or max(n_epochs // 10, 1)) if self.verbose > 0 else None
        clone_behaviour(
            self._built_policy, dataset, self.np_random, n_epochs, learning_rate, adam_epsilon, report_every
        )
        self._sync_targets()
        self._built.flush()
        return self

    def _sync_targets(self) -> None:
        """Copy the weights to the networks that trail them, if the algorithm has any."""
        return

    def _check_ready(self) -> None:
        """Raise, before any step is taken, if the model cannot train."""
        if self._vec_env is None:
            raise ValueError("The model has no env to train on. Call set_env(env), or pass env= to load.")
        if not self._vec_env.auto_reset:
            raise ValueError(
                "learn needs an env that restarts finished members, but this one has auto_reset=False, so they would "
                "wait for ever. Create it with auto_reset=True."
            )
        hyperparameters.validate(self)

    def _numbers(self, *names: str) -> dict[str, float]:
        """Hyperparameters as inputs of an update, so that a change applies from the next one. None is left out."""
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def _planned_timesteps(self, total_timesteps: int) -> int:
        """How many timesteps a budget comes to."""
        return total_timesteps

    def _prepare(self, budget: Budget, arguments: Mapping[str, Any]) -> None:
        """Set up what one ``learn`` call needs, before its callback hears of the start."""
        return

    @contextlib.contextmanager
    def _training(
        self, total_timesteps: int, callback: Optional[Any], progress_bar: bool, **arguments: Any
    ) -> Iterator[TrainingRun]:
        """The frame of every ``learn``, whose other ``arguments`` it takes by name."""
        total, state = hyperparameters.clean("total_timesteps", total_timesteps, _TIMESTEPS), self._built
        self._check_ready()
        self._join_peers()
        self._normalization = None  # from here on, the env's statistics are the ones that the weights go with
        if arguments["reset_num_timesteps"]:
            self._restart_counter()
        budget = self._unfinished = self._unfinished if self._resuming else Budget(total)
        planned = self._planned_timesteps(total)
        self._prepare(budget, arguments)
        with training_run(self, budget, planned, callback, progress_bar, **arguments) as run:
            try:
                yield run
            finally:
                state.flush()
            if budget.done >= planned:
                self._unfinished = None

    def _restart_counter(self) -> None:
        self.num_timesteps = 0

    def _join_peers(self) -> None:
        """Start from the first rank's weights, optimizer state and counter, with noise of one's own."""
        group = launched_group() if self.data_parallel else ProcessGroup()
        if group.size > 1:
            arrays = {name: tensor.numpy() for name, tensor in self._built.tensors().items()}
            arrays, self.num_timesteps = group.broadcast((arrays, self.num_timesteps))
            self._built.replace(arrays)
            if group.rank and self._group is not group:
                self.np_random.seed([self.np_random.randint(2**31), group.rank])
        self._group = group

    # Parameters

    def get_parameters(self) -> collections.OrderedDict[str, np.ndarray]:
        """A copy of the weights, under Stable Baselines' names and in its order."""
        return collections.OrderedDict(
            item for group in self._built.weights.values() for item in group.arrays().items()
        )

    def get_parameter_list(self) -> list[tf.Variable]:
        """The weights as variables that follow the training. What is assigned to them reaches the model."""
        variables = [variable for group in self._built.weights.values() for variable in group.variables()]
        return self.sess.usable(variables) if is_in_graph(self._policy) else variables

    params = property(get_parameter_list)

    params = property(get_parameter_list)

    def load_parameters(self, load_path_or_dict: Any, exact_match: bool = True) -> None:
        """Replace weights, and nothing else. If any does not fit, none is replaced.

        :param load_path_or_dict: a model file, arrays by name, or a list in the order of :meth:`get_parameters`.
        :param exact_match: whether all of the model's parameters, and no others, must be there.
        """
        offered, shapes = load_path_or_dict, self._parameter_shapes()
        if not isinstance(offered, (Mapping, list, tuple)):
            offered = self._stored_parameters(open_model(offered))
        self._assign_parameters(fit_parameters(offered, shapes, exact_match))

    def _parameter_shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: shape for group in self._built.weights.values() for name, shape in group.shapes.items()}

    def _stored_parameters(self, stored: StoredModel) -> Mapping[str, np.ndarray]:
        if stored.is_legacy:
            return old_parameters(stored, self._built.weights.values())
        return stored.parameters(self._parameter_shapes())

    def _assign_parameters(self, arrays: Mapping[str, np.ndarray]) -> None:
        for group in self._built.weights.values():
            group.assign({name: array for name, array in arrays.items() if name in group.shapes})

    # Files

    def save(self, save_path: Any, cloudpickle: bool = False, include_replay: bool = False) -> None:
        """Write the model with all that training needs to go on exactly. An earlier file is replaced only whole.

        :param save_path: a path, to which ``.zip`` is added if it has no extension, or a binary file.
        :param cloudpickle: makes that extension ``.pkl``, as old scripts expect. There is one format.
        :param include_replay: also store the replay buffer, if the algorithm has one.
        """
        algorithm, data = self._description()
        contents = {"data": data, "parameters": self.get_parameters(), "state": self._get_state(include_replay)}
        save_model(save_path, algorithm=algorithm, extension=".pkl" if cloudpickle else ".zip", **contents)

    def export(self, path: Any, format: Optional[str] = None, normalization: Optional[Mapping] = None) -> None:
        """Write ``predict(deterministic=True)`` as a function of raw observations that runs without this library.

        :param format: ``"saved_model"``, ``"onnx"`` or ``"litert"``. By default the path's extension decides.
        :param normalization: a VecNormalize's ``get_state()``, to use in place of the model's own statistics.
        """
        from baselines_tf2.common.export import export_policy

        export_policy(self._built_policy, normalization or self._current_normalization(), path, format)

    def _description(self) -> tuple[str, dict[str, Any]]:
        """The algorithm's name and the settings, for a file."""
        return self.ALGORITHM, {**persistence.settings_to_save(self), "policy_recipe": self._built_policy.recipe}

    @persistence.constructor_method
    def load(
        cls,
        load_path: Any,
        env: Optional[Any] = None,
        custom_objects: Optional[Mapping[str, Any]] = None,
        safe_mode: Optional[bool] = None,
        **kwargs: Any,
    ) -> Self:
        """Read a file of this library or of Stable Baselines.

        :param env: the env to train on, with any number of members. It is not needed for ``predict``.
        :param custom_objects: values to use in place of stored ones, and custom classes or functions by name.
        :param safe_mode: False lets the file run the code that it stores. By default it runs none.
        :param kwargs: hyperparameters to change. ``seed`` starts fresh random streams.
        """
        safe_mode = persistence.default_safe_mode() if safe_mode is None else safe_mode
        if "policy" in kwargs:
            custom_objects = {**(custom_objects or {}), "policy": kwargs["policy"]}
        stored = open_model(load_path, custom_objects=custom_objects, safe_mode=safe_mode)
        stored.require_algorithm(cls.ALGORITHM, *cls._ALSO_LOADS)
        return cls._from_stored(stored, env, kwargs)

    @classmethod
    def _from_stored(cls, stored: StoredModel, env: Optional[Any], overrides: Mapping[str, Any]) -> Self:
        settings = persistence.stored_settings(cls, stored, overrides)
        model = cls(policy=settings["policy"], env=None, _init_setup_model=False)  # pytype: disable=wrong-keyword-args
        for name, value in settings.items():
            setattr(model, name, value)
        model.policy_kwargs = model.policy_kwargs or {}
        model.observation_space, model.action_space = map(to_gymnasium, (model.observation_space, model.action_space))
        model._resolve_policy()
        hyperparameters.validate(model)
        model._normalization = stored.state.get("normalization")
        model.set_env(env)
        model._loading = True
        model.setup_model()
        model._loading = False
        model.load_parameters(model._stored_parameters(stored))
        model.np_random.seed(model.seed)
        model._set_state(stored.state if stored.algorithm == cls.ALGORITHM else {})
        model.num_timesteps = overrides.get("num_timesteps", model.num_timesteps)
        if "seed" in overrides:
            model.np_random.seed()
            model.set_random_seed(model.seed)
        return model

    def _get_state(self, include_replay: bool) -> dict[str, Any]:
        """What training needs besides weights and hyperparameters, as plain data. Algorithms add their own."""
        return {
            "num_timesteps": self.num_timesteps,
            "slots": {name: tensor.numpy() for name, tensor in self._built.slots.items()},
            "generator": self.np_random.get_state(legacy=False),
            "episodes": self.episodes.get_state(),
            "unfinished": None if self._unfinished is None else dataclasses.asdict(self._unfinished),
            "normalization": self._current_normalization(),
        }

    def _set_state(self, state: Mapping[str, Any]) -> None:
        """Take up what :meth:`_get_state` gave. It is empty for a Stable Baselines file."""
        if not state:
            return
        shapes = {name: tuple(tensor.shape) for name, tensor in self._built.slots.items()}
        # A slot that the model lacks is one that it would make at its first update.
        shapes = {name: shapes.get(name, np.shape(array)) for name, array in state["slots"].items()}
        self._built.replace(fit_parameters(state["slots"], shapes, exact_match=True))
        self.num_timesteps = state["num_timesteps"]
        self.np_random.set_state(state["generator"])
        self.episodes.set_state(state["episodes"])
        self._unfinished = None if state["unfinished"] is None else Budget(**state["unfinished"])

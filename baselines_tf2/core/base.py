"""The base of every algorithm: its settings, env and networks, and the hooks through which it trains."""

import abc
import collections
import contextlib
from collections.abc import Callable, Hashable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Optional, Self

import numpy as np

from baselines_tf2._overrides import own_method, replaced, replaced_hooks
from baselines_tf2.core import building, copies, files, model_env, persistence, settings, training
from baselines_tf2.core.descent import WEIGHTS, Descent
from baselines_tf2.core.hyperparameters import OptionalWhole, Unsaved
from baselines_tf2.core.keras_names import old_parameters
from baselines_tf2.core.optimizers import Optimizer
from baselines_tf2.core.parameters import fit_parameters
from baselines_tf2.core.pretraining import clone_behaviour
from baselines_tf2.core.saving import StoredModel, open_model, save_model
from baselines_tf2.core.updates import Updates, design_of
from baselines_tf2.core.weight_files import weights_for
from baselines_tf2.engine import launcher
from baselines_tf2.engine.backend import keras, tf
from baselines_tf2.engine.compiled import Arrays, Tensors
from baselines_tf2.engine.group import ProcessGroup
from baselines_tf2.engine.seeds import set_global_seeds
from baselines_tf2.engine.state import TrainingState
from baselines_tf2.envs.casts import retyped
from baselines_tf2.envs.vec_env import VecNormalize, as_vec_env, unwrap_vec_normalize
from baselines_tf2.envs.vec_env.vec_normalize import trained_normalizer
from baselines_tf2.experience.episodes import EpisodeTracker
from baselines_tf2.experience.training_run import Budget, TrainingRun
from baselines_tf2.networks import wide_bounds
from baselines_tf2.networks.base import KerasNetwork
from baselines_tf2.networks.policy import make_policy
from baselines_tf2.reporting.metrics import MetricsWriter
from baselines_tf2.storage.statistics import read_normalization

_SEEDS_PER_RANK = 10_000


class BaseRLModel(metaclass=abc.ABCMeta):
    """The base of every algorithm.

    :param policy: a policy class, or the name under which it is registered.
    :param env: an id, an env of either API, a VecEnv or a gymnasium ``VectorEnv``; None for a model that is loaded.
    :param verbose: 0 is silent, 1 writes the logger's rows.
    :param requires_vec_env: whether ``get_env`` gives a plain env back wrapped in a VecEnv.
    :param policy_base: the class that the policy must derive from.
    :param seed: seeds the model's own generators, the global ones and the env.
    :param n_cpu_tf_sess: kept and not used: TensorFlow 2's threads belong to the process.
    """

    #: The algorithm's name in files and on the command line. If no class gives one, the class's own name serves.
    ALGORITHM: ClassVar[str] = ""
    #: The policy classes that the constructor takes by name.
    policy_aliases: ClassVar[Mapping[str, type]] = {}
    #: The hyperparameters that an update gets as ``inputs``, so that a change compiles nothing. None is left out.
    INPUTS: ClassVar[tuple[str, ...]] = ()
    #: The attributes that an update reads from the model. A change compiles it anew.
    GRAPH_SETTINGS: ClassVar[tuple[str, ...]] = ()
    #: The update's outputs that the logger shows, and the tags of those that TensorBoard shows. Both show all others.
    LOGGED: ClassVar[tuple[str, ...]] = ()
    SUMMARIES: ClassVar[Mapping[str, str]] = {}
    #: The methods that decide the graph of an update.
    _GRAPH_HOOKS: ClassVar[tuple[str, ...]] = ("make_optimizers", "compute_update")

    tensorboard_log: Unsaved = None
    full_tensorboard_log = False
    #: Whether the processes of an MPI launcher train one model together.
    data_parallel = False
    #: Whether only the actions that the env allows are taken.
    mask_actions = False
    #: Whether the loop of ``learn`` is running.
    is_learning = False
    #: Whether the latest ``learn`` call began with a model that had been trained or loaded before.
    continues_training = False
    #: The timesteps between two rows of metrics.
    metrics_interval = 1000
    _writers: tuple[MetricsWriter, ...] = ()
    #: What the latest update returned, and the learning rate that it got.
    _outputs: Mapping[str, Any] = {}
    _latest_rate: Any = None
    #: The options whose attributes belong to a subclass, with the values that hold instead; see :mod:`.namesakes`.
    _namesakes: Mapping[str, Any] = {}
    _yielded: tuple[str, ...] = ()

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
        #: The type in which the policy takes observations, if ``observation_space`` alone does not decide it.
        #: For a Dict or a Tuple, the paths of the integers that it takes as floats.
        self.input_dtype: Any = None
        #: Casts observations for the policy, and reports the first loss.
        self.caster: Any = None
        self.n_envs = 1
        self.num_timesteps = 0
        #: Draws everything random in training: the initial weights, exploration and minibatches.
        self.np_random = np.random.RandomState()
        self.episodes = EpisodeTracker(self.n_envs)
        self._requires_vec_env, self._policy_base = requires_vec_env, policy_base
        self._env: Optional[Any] = None
        self._vec_env: Any = None
        self._policy_object: Any = None
        self._state: Any = None
        self._layers: Optional[KerasNetwork] = None
        self._descent: Any = None
        self._updates: Any = None
        #: The attributes that building makes, which a copy makes again.
        self._built_names: frozenset[str] = frozenset()
        self._group = ProcessGroup()
        self._unfinished: Optional[Budget] = None
        #: Where ``num_timesteps`` stood when that budget began, if it is known.
        self._budget_start: Optional[int] = None
        self._resuming = self._loading = self._was_loaded = self._centres_wide_bounds = False
        self._normalization: Optional[dict[str, Any]] = None
        building.resolve_policy(self)
        settings.validate(self)
        if env is not None:
            self.env = env

    # What an algorithm supplies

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

    def build_state(self) -> TrainingState:
        """Make the policy, and return its weights as the group ``"weights"``. A subclass adds groups and slots."""
        if not hasattr(getattr(self.policy, "func", self.policy), "create") or not isinstance(self._policy_base, type):
            raise NotImplementedError(f"{self._name} has no policy_base, so it must define build_state or setup_model.")
        self._policy_object = self._make_policy()
        return TrainingState({WEIGHTS: self._policy_object.network.weights}, {})

    def build_layers(self) -> Mapping[str, keras.layers.Layer]:
        """Further Keras layers, already built, for the loss to call. They are trained and saved with the policy."""
        return {}

    def make_optimizers(self) -> Mapping[str, Optimizer]:
        """The optimizers, by the names under which their state is saved."""
        return {"adam": Optimizer()}

    def compute_update(self, state: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        """One update as a pure function: from the flat state and the inputs to the changed state and named outputs."""
        raise NotImplementedError(f"{self._name} must define compute_update(state, inputs).")

    def get_training_state(self, include_replay: bool) -> dict[str, Any]:
        """What training needs besides weights and hyperparameters, as plain data. A subclass adds its own entries."""
        return files.training_state(self)

    def set_training_state(self, state: Mapping[str, Any]) -> None:
        """Take up what :meth:`get_training_state` gave. It is empty for a Stable Baselines file."""
        if state:
            files.restore_training_state(self, state)

    # What an algorithm works with

    @property
    def training_state(self) -> TrainingState:
        """The groups of weights and the optimizers' slots."""
        if self._state is None and replaced(self, "setup_model"):
            raise RuntimeError(
                f"{self._name}.setup_model has not called the base class's, so the model has no networks. Call "
                "super().setup_model(). If it builds a TF1 graph of its own, assign that graph's session to self.sess."
            )
        if self._state is None:
            raise RuntimeError("The model was created with _init_setup_model=False. Call setup_model() first.")
        return self._state

    @property
    def policy_object(self) -> Any:
        """The instance of ``policy``."""
        return self._policy_object if self._policy_object is not None or self.training_state else None

    @property
    def descent(self) -> Descent:
        """Steps the optimizers inside an update."""
        return self._descent if self._descent is not None or self.training_state else None

    def run_update(self, inputs: Mapping[str, Any]) -> Arrays:
        """Call :meth:`compute_update`, compiled, and adopt the new state if it is finite. Return the outputs."""
        self._latest_rate = inputs.get("learning_rate")
        return self._compiled(self.compute_update)(self._descent.seeded(inputs, self.np_random))

    def _compiled(self, function: Callable[..., tuple[Tensors, Tensors]], whole: bool = True) -> Callable[..., Arrays]:
        return self._updates.compiled(self, function, whole)

    def _option(self, name: str) -> Any:
        return self._namesakes[name] if name in self._namesakes else getattr(self, name)

    def _numbers(self, *names: str) -> dict[str, float]:
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def _uses_xla(self) -> bool:
        """XLA cannot compile the exchange between processes."""
        return self._group.size == 1 and self._policy_object.act.suits_xla

    def _has_own_training(self) -> bool:
        return replaced_hooks(self, *self._GRAPH_HOOKS)

    def _design(self, *key: Hashable) -> Optional[Hashable]:
        return design_of(self, *key)

    # Building

    def setup_model(self) -> None:
        """Build the networks with fresh weights. The constructor does so unless ``_init_setup_model`` is False."""
        building.set_up(self)

    def _policy_table(self) -> Mapping[str, type]:
        return self.policy_aliases

    def _make_policy(self) -> Any:
        return make_policy(
            self.policy, self._input_space, self.action_space, self.n_envs, self.policy_kwargs, self.mask_actions
        )

    @property
    def _input_space(self) -> Any:
        space = retyped(self.observation_space, self.input_dtype)
        return wide_bounds.centred(space) if self._centres_wide_bounds else space

    @property
    def _name(self) -> str:
        return type(self).__name__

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
        if seed is not None and self._policy_object is not None:
            self._policy_object.generator.seed([seed, 1])

    # The environment

    @property
    def env(self) -> Optional[Any]:
        """What :meth:`get_env` returns. Assigning to it does what the library's :meth:`set_env` does."""
        return self._env

    @env.setter
    def env(self, env: Optional[Any]) -> None:
        if env is None:
            self._normalization = self._current_normalization()
            self._env = self._vec_env = None
        else:
            own_method(self, "set_env")(env)  # a subclass's own may assign to this attribute, or not be ready yet

    def get_env(self) -> Optional[Any]:
        """The training env, or None."""
        return self._env

    def get_vec_normalize_env(self) -> Optional[VecNormalize]:
        """The VecNormalize among the training env's wrappers, or None."""
        return unwrap_vec_normalize(self._vec_env)

    def set_env(self, env: Any) -> None:
        """Train on another env from now on, with any number of members. Weights and optimizer state stay."""
        model_env.attach(self, env)

    def restore_normalization(self, env: Any, folder: Optional[Any] = None) -> VecNormalize:
        """Wrap an env, with any number of members, in the VecNormalize that the model was trained with.

        :param folder: for a Stable Baselines model, whose file has no statistics: the folder with its ``obs_rms.pkl``
            or ``vecnormalize.pkl``, or the file that ``VecNormalize.save`` wrote.
        """
        state = self._current_normalization() if folder is None else read_normalization(folder)
        if state is None:
            raise ValueError(
                "The model has no VecNormalize statistics. If they are in files of their own, pass folder=."
            )
        return VecNormalize.from_state(state, as_vec_env(env))

    def _current_normalization(self) -> Optional[dict[str, Any]]:
        normalizer = trained_normalizer(self._vec_env)
        return self._normalization if normalizer is None else normalizer.get_state()

    def _as_batch(self, observation: Any, action_masks: Optional[Any] = None) -> tuple[np.ndarray, bool]:
        return model_env.as_batch(self, observation, action_masks)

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

    @episode_reward.setter
    def episode_reward(self, returns: Optional[Any]) -> None:
        self.episodes.returns[:] = 0 if returns is None else returns

    def add_writer(self, writer: MetricsWriter) -> Self:
        """Send the metrics of every later ``learn`` call to a writer. Saved models and copies have no writers."""
        if not isinstance(writer, MetricsWriter):
            raise TypeError(f"add_writer takes an instance of reporting.writers.MetricsWriter, not {writer!r}.")
        if writer not in self._writers:
            self._writers = (*self._writers, writer)
        return self

    def remove_writer(self, writer: MetricsWriter) -> None:
        """Undo :meth:`add_writer`. The writer is not closed."""
        self._writers = tuple(other for other in self._writers if other is not writer)

    def _plain_settings(self) -> dict[str, Any]:
        return {"algorithm": self._name, "n_envs": self.n_envs, **settings.readable_values(self)}

    def resume(self, **options: Any) -> Self:
        """Finish the ``learn`` call that was stopped, or during which the model was saved. Schedules carry on.

        The steps of a rollout that was cut short were never trained on. They are taken off ``num_timesteps``, which
        therefore ends where it would have without the stop.

        :param options: for ``learn``, such as ``callback``.
        """
        if self._unfinished is None:
            raise ValueError("The model's last learn call is complete. To train on, call learn with a new budget.")
        self._resuming = True
        if self._budget_start is not None:
            self.num_timesteps = self._budget_start + self._unfinished.done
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
        n_epochs = int(n_epochs)
        self._follow_layers()
        reports = self.verbose > 0 and launcher.writes(self.data_parallel)
        report_every = (val_interval or max(n_epochs // 10, 1)) if reports else None
        clone_behaviour(
            self.policy_object, dataset, self.np_random, n_epochs, learning_rate, adam_epsilon, report_every
        )
        self._sync_targets()
        self.training_state.flush()
        return self

    def freeze(self, *names: str) -> list[str]:
        """Keep weights as they are in all further training, also after ``load``. Return the names of those that match.

        :param names: each is the start of names in :meth:`get_parameters`, or a pattern such as ``"*/b:0"``.
        """
        found = self.descent.names(names)
        self._set_frozen([*self._descent.frozen, *found])
        return found

    def unfreeze(self, *names: str) -> list[str]:
        """Undo :meth:`freeze` for some names, or with none for all. Return the names of those that train again."""
        found = [name for name in self.descent.names(names or [""]) if name in self._descent.frozen]
        self._set_frozen([name for name in self._descent.frozen if name not in found])
        return found

    def _follow_layers(self) -> None:
        """Precedes each update, since a script may set a layer's ``trainable`` at any time."""
        if self.descent.users and self._descent.follow_layers():
            self._set_frozen(self._descent.frozen)

    def _set_frozen(self, names: list[str]) -> None:
        self._descent.frozen, self._updates = names, Updates(self)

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
        settings.validate(self)
        building.follow_optimizer(self)
        building.check_masking(self)

    def _planned_timesteps(self, total_timesteps: int) -> int:
        """How many timesteps a budget comes to."""
        return total_timesteps

    def _first_locals(self, planned: int) -> dict[str, Any]:
        """What a callback finds in ``locals`` from the start, besides the arguments of ``learn``."""
        return {}

    def _prepare(self, budget: Budget, arguments: Mapping[str, Any]) -> None:
        """Set up what one ``learn`` call needs, before its callback hears of the start."""
        return

    def _restart_counter(self) -> None:
        self.num_timesteps = 0

    def _training(
        self, total_timesteps: int, callback: Optional[Any], progress_bar: bool, **arguments: Any
    ) -> contextlib.AbstractContextManager[TrainingRun]:
        return training.training(self, total_timesteps, callback, progress_bar, **arguments)

    # Parameters

    def get_parameters(self) -> collections.OrderedDict[str, np.ndarray]:
        """A copy of the weights, under Stable Baselines' names and in its order."""
        return collections.OrderedDict(self.training_state.arrays())

    def get_parameter_list(self) -> list[tf.Variable]:
        """The weights as variables that follow the training. What is assigned to them reaches the model."""
        return [variable for group in self.training_state.weights.values() for variable in group.variables()]

    def load_parameters(self, load_path_or_dict: Any, exact_match: bool = True) -> None:
        """Replace weights, and nothing else. If any does not fit, none is replaced.

        :param load_path_or_dict: a model file, arrays by name, or a list in the order of :meth:`get_parameters`.
        :param exact_match: whether all of the model's parameters, and no others, must be there.
        """
        offered = load_path_or_dict
        if not isinstance(offered, (Mapping, list, tuple)):
            offered = weights_for(self, offered)
        self._assign_parameters(fit_parameters(offered, self._parameter_shapes(), exact_match))

    def _parameter_shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: shape for group in self.training_state.weights.values() for name, shape in group.shapes.items()}

    def _stored_parameters(self, stored: StoredModel) -> Mapping[str, np.ndarray]:
        if stored.is_legacy:
            return old_parameters(stored, self.training_state.weights.values())
        return stored.parameters(self._parameter_shapes())

    def _assign_parameters(self, arrays: Mapping[str, np.ndarray]) -> None:
        for group in self.training_state.weights.values():
            group.assign({name: array for name, array in arrays.items() if name in group.shapes})

    # Files and copies

    def save(self, save_path: Any, cloudpickle: bool = False, include_replay: bool = False) -> None:
        """Write the model with all that training needs to go on exactly. An earlier file is replaced only whole.

        :param save_path: a path, to which ``.zip`` is added if it has no extension, or a binary file.
        :param cloudpickle: makes that extension ``.pkl``, as old scripts expect. There is one format.
        :param include_replay: also store the replay buffer, if the algorithm has one.
        """
        algorithm, data = self._description()
        contents = {"data": data, "parameters": self.get_parameters(), "state": self.get_training_state(include_replay)}
        options = {
            "extension": ".pkl" if cloudpickle else ".zip",
            "no_schedules": settings.other_than_schedules(type(self)),
        }
        save_model(save_path, algorithm=algorithm, **contents, **options)

    def export(self, path: Any, format: Optional[str] = None, normalization: Optional[Mapping] = None) -> None:
        """Write ``predict(deterministic=True)`` as a function of raw observations that runs without this library.

        :param format: ``"saved_model"``, ``"onnx"`` or ``"litert"``. By default the path's extension decides.
        :param normalization: a VecNormalize's ``get_state()``, to use in place of the model's own statistics.
        """
        from baselines_tf2.core.export import export_model

        export_model(self, path, format, normalization)

    def _description(self) -> tuple[str, dict[str, Any]]:
        """The algorithm's name and the settings, for a file."""
        return self.ALGORITHM or self._name, {
            **persistence.settings_to_save(self),
            "policy_recipe": self.policy_object.recipe,
        }

    @classmethod
    def load(
        cls,
        load_path: Any,
        env: Optional[Any] = None,
        custom_objects: Optional[Mapping[str, Any]] = None,
        safe_mode: Optional[bool] = None,
        include_replay: bool = True,
        **kwargs: Any,
    ) -> Self:
        """Read a file of this library or of Stable Baselines.

        :param env: the env to train on, with any number of members. It is not needed for ``predict``.
        :param custom_objects: values to use in place of stored ones, and custom classes or functions by name.
        :param safe_mode: False lets the file run the code that it stores. By default it runs none.
        :param include_replay: False leaves a stored replay buffer unread. Only training needs it.
        :param kwargs: hyperparameters to change. ``seed`` starts fresh random streams.
        """
        safe_mode = persistence.default_safe_mode() if safe_mode is None else safe_mode
        if "policy" in kwargs:
            custom_objects = {**(custom_objects or {}), "policy": kwargs["policy"]}
        stored = open_model(load_path, custom_objects=custom_objects, safe_mode=safe_mode, with_replay=include_replay)
        return cls._from_stored(stored, env, kwargs)

    if not TYPE_CHECKING:  # editors understand only the plain class method
        load = persistence.constructor_method(load.__func__)

    @classmethod
    def _stored_settings(cls, stored: StoredModel, overrides: Mapping[str, Any]) -> dict[str, Any]:
        return persistence.stored_settings(cls, stored, overrides)

    @classmethod
    def _from_stored(cls, stored: StoredModel, env: Optional[Any], overrides: Mapping[str, Any]) -> Self:
        stored.require_algorithm(cls.ALGORITHM or cls.__name__, cls.ALGORITHM)
        return files.from_stored(cls, stored, env, overrides)

    def _detached(self) -> dict[str, Any]:
        """What a copy has in place of the attributes that tie this model to its env, its run and its graphs."""
        unbuilt = dict.fromkeys(("_env", "_vec_env", "_policy_object", "_state", "_layers", "_descent", "_updates"))
        fresh = {"_group": ProcessGroup(), "episodes": EpisodeTracker(self.n_envs), "is_learning": False}
        fresh |= {"_normalization": self._current_normalization(), "_built_names": frozenset(), "_writers": ()}
        return unbuilt | fresh

    def __getstate__(self) -> dict[str, Any]:
        """``copy.deepcopy`` and pickle give an independent model, which has no env until ``set_env``."""
        return copies.packed(self)

    def __setstate__(self, contents: Mapping[str, Any]) -> None:
        copies.unpack(self, contents)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

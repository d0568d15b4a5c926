"""The compiled rollout against the ordinary loop, on the same env and the same noise."""

import collections
import sys
import warnings

import gymnasium
import numpy as np
import pytest

import baselines_tf2
from baselines_tf2 import PPO2
from baselines_tf2.batched import TensorVecEnv, make_batched_env
from baselines_tf2.common import make_vec_env
from baselines_tf2.common.callbacks import BaseCallback, CheckpointCallback, EvalCallback, EveryNTimesteps, as_callback
from baselines_tf2.common.policies import MlpPolicy
from baselines_tf2.common.vec_env import VecCheckNan, VecFrameStack, VecNormalize, position
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.state import NonFiniteError
from baselines_tf2.experience.compiled_rollout.obstacles import obstacle
from baselines_tf2.experience.training_run import Budget, TrainingRun
from tests.batched.tasks import Drift

pytestmark = pytest.mark.filterwarnings("ignore:Rollouts are collected step by step")


class PlainDrift(Drift):
    jit_compile = False  # Much quicker to build.


class EachStep(BaseCallback):
    def _on_step(self):
        return True


class Scalars(list):
    def add_scalars(self, values, step):
        self.append((step, values["episode_reward"]))


def model_on(env, policy="MlpPolicy", **options):
    return PPO2(policy, env, **{"n_steps": 12, "nminibatches": 1, "noptepochs": 1, "seed": 0, **options})


def collect(model, callback=None, writer=None):
    """One rollout as learn takes it, but with no update after it."""
    run = TrainingRun(model, Budget(1), callback, writer)
    if callback is not None:
        callback.init_callback(model)
        callback.on_training_start(run.locals, {})
    model.runner.take_up()
    rollout = model.runner.collect(run)
    model.runner.stepper.put_down()
    return rollout


def assert_same(ours, theirs):
    assert ours.keys() == theirs.keys()
    for name in ours:
        assert np.asarray(ours[name]).dtype.kind == np.asarray(theirs[name]).dtype.kind, name
        np.testing.assert_allclose(np.float64(ours[name]), np.float64(theirs[name]), 1e-4, 2e-5, err_msg=name)


def everything(model, callback):
    """What a rollout returns, leaves behind, logs and shows to a callback."""
    events, before = Scalars(), position(model.env)
    rollout, wrapper, shown = collect(model, callback, events), model.get_vec_normalize_env(), callback.locals
    found = {f"{name} {array.dtype}": array for name, array in rollout.inputs().items()}
    names = ("obs", "dones", "rewards", "actions", "clipped_actions", "mb_values", "mb_neglogpacs", "mb_dones")
    found |= {f"locals {name}": shown[name] for name in names}
    found |= {f"{key} of {index}": x for index, info in enumerate(shown["infos"]) for key, x in info.items()}
    for name, episodes in (("ep_info_buf", model.ep_info_buf), ("ep_infos", shown["ep_infos"])):
        found[name] = [(episode["r"], episode["l"]) for episode in episodes]
    found["counts"] = model.num_timesteps, model.episodes.count, callback.n_calls, callback.num_timesteps
    found |= {"running": [model.episode_reward, model.episodes.lengths], "events": events}
    if wrapper is not None:
        found |= {f"{x} {name}": y for x in ("obs_rms", "ret_rms") for name, y in vars(getattr(wrapper, x)).items()}
        found |= {name: np.copy(getattr(wrapper, name)) for name in ("ret", "old_obs", "old_rews")}
    assert events and position(model.env) != before
    return found


def drifting(**normalization):
    return VecNormalize(make_batched_env(PlainDrift, 6), **normalization)


CASES = {
    "discrete": lambda: model_on(make_batched_env("CartPole-v1", 6, max_episode_steps=11), bootstrap_truncated=True),
    "recurrent and normalized": lambda: model_on(
        VecNormalize(make_batched_env(Drift, 6), clip_obs=1.5, clip_reward=1.0, gamma=0.9),
        "MlpLstmPolicy",
        policy_kwargs={"n_lstm": 4},
        bootstrap_truncated=True,
    ),
    "frozen statistics": lambda: model_on(drifting(training=False, clip_obs=0.4, clip_reward=2.0)),
    "statistics only": lambda: model_on(drifting(norm_obs=False, norm_reward=False)),
    "policy beyond NumPy": lambda: model_on(drifting(), policy_kwargs={"act_fun": tf.math.erf}),
}


@pytest.mark.parametrize("case", CASES)
def test_compiled_and_ordinary_rollouts_are_interchangeable(case):
    ours, theirs = CASES[case](), CASES[case]()

    for callback in (BaseCallback(), BaseCallback(), EachStep(), BaseCallback()):
        assert_same(everything(ours, callback), everything(theirs, EachStep()))


class Noting(BaseCallback):
    """Notes what it is shown at every fifth step, and stops at the 35th."""

    def __init__(self):
        super().__init__()
        self.notes = {}

    def steps_until_due(self):
        return 5 - self.n_calls % 5

    def _on_step(self):
        if self.n_calls % 5 == 0:
            shown = ("obs", "rewards", "actions", "dones", "values", "mb_rewards", "mb_dones")
            self.notes |= {f"{name} at {self.num_timesteps}": np.copy(self.locals[name]) for name in shown}
        return self.n_calls < 35


@pytest.mark.parametrize(
    "case", ["frozen statistics", pytest.param("recurrent and normalized", marks=pytest.mark.slow)]
)
def test_rollouts_pause_for_callbacks_that_are_due_and_come_out_the_same(case, monkeypatch):
    def outcome(*others):
        model, noting = CASES[case](), Noting()
        callback = as_callback([noting, *others])
        first, second, third = (collect(model, callback) for _ in range(3))
        assert third is None and model.num_timesteps == 35 * 6 and len(noting.notes) == 7 * 7
        return first.inputs(), second.inputs(), noting.notes, {"episodes": [x["r"] for x in model.ep_info_buf]}

    ordinary = outcome(EachStep())
    monkeypatch.setattr(TensorVecEnv, "_advance", None)

    for ours, theirs in zip(outcome(), ordinary, strict=True):
        assert_same(ours, theirs)


def test_the_built_in_callbacks_fire_at_their_steps_in_compiled_rollouts(monkeypatch, tmp_path):
    model, fired = model_on(make_batched_env(PlainDrift, 6)), []
    evaluation = EvalCallback(make_batched_env(PlainDrift, 1), n_eval_episodes=1, eval_freq=10, verbose=0)
    every = EveryNTimesteps(50, lambda *_: fired.append(model.num_timesteps))
    callback = as_callback([evaluation, CheckpointCallback(7, "saved"), every])
    monkeypatch.setattr(model.env, "_advance", None)

    collect(model, callback), collect(model, callback)

    assert (evaluation.evaluations_timesteps, fired) == ([60, 120], [54, 108])
    assert {path.name for path in (tmp_path / "saved").iterdir()} == {f"rl_model_{n}_steps.zip" for n in (42, 84, 126)}


def test_changed_settings_apply_from_the_next_rollout():
    ours, theirs = model_on(drifting()), model_on(drifting())
    changes = [
        lambda model: model.env.set_attr("pay", 3.0),
        lambda model: setattr(model.env, "training", False),
        lambda model: model.load_parameters({name: x + 0.1 for name, x in model.get_parameters().items()}),
    ]
    collect(ours), collect(theirs, EachStep())

    for change in changes:
        change(ours), change(theirs)
        assert_same(everything(ours, BaseCallback()), everything(theirs, EachStep()))


def test_two_learn_calls_equal_one_and_set_env_moves_between_kinds_of_env():
    model = model_on(VecNormalize(make_batched_env("CartPole-v1", 4)))
    first, slots, results = model.get_parameters(), dict(model.training_state.slots), []
    for budgets in ([4 * 48], [48, 3 * 48]):
        model.load_parameters(first)
        model.training_state.replace(slots)
        model.env.__init__(model.env.venv)
        model.set_random_seed(0)
        model.env.reset()
        for budget in budgets:
            model.learn(budget)
        results.append({**model.get_parameters(), "returns": model.episode_reward.copy()})

    np.testing.assert_equal(*results)
    assert not np.array_equal(results[0]["model/pi/w:0"], first["model/pi/w:0"])
    for env in (make_vec_env("CartPole-v1", 4), make_batched_env("CartPole-v1", 4)):
        with pytest.warns(UserWarning, match="no statistics to normalize with"):
            model.set_env(VecNormalize(env))
        assert model.learn(4 * 48).ep_info_buf and model.env.obs_rms.count == pytest.approx(4 * 48, abs=1e-3)


@pytest.mark.parametrize("name", ["A2C", "ACER", "ACKTR", "PPO1", "TRPO"])
def test_every_user_of_the_runner_collects_without_stepping_from_python(name, monkeypatch):
    task = make_batched_env("CartPole-v1").task
    task.jit_compile = False
    size = {"timesteps_per_actorbatch": 80} if name == "PPO1" else {"timesteps_per_batch": 80} if name == "TRPO" else {}
    model = getattr(baselines_tf2, name)("MlpPolicy", TensorVecEnv(task, 4, max_episode_steps=3), **size)
    monkeypatch.setattr(TensorVecEnv, "_advance", None)

    rollout = collect(model)

    assert rollout.rewards.size == model.num_timesteps == model.n_batch
    assert {(episode["r"], episode["l"]) for episode in model.ep_info_buf} == {(3.0, 3)}


@pytest.mark.parametrize("kind", ["observation", "reward"])
def test_a_non_finite_value_stops_training_as_in_the_ordinary_loop(kind):
    class Breaking(PlainDrift):
        def step(self, state, actions, seed):
            state = {**state, "age": state["age"] + 1}
            fault = tf.where((state["age"] == 3) & (tf.range(6) == 4), np.inf, 0.0)
            if kind == "observation":
                return {**state, "at": state["at"] + fault[:, None]}, 1.0, False
            return state, fault, False

    model = model_on(VecNormalize(make_batched_env(Breaking, 6)))

    with pytest.raises(NonFiniteError, match=f"at timestep 18, .*env 4 returned a non-finite {kind}"):
        model.learn(72)
    assert np.isfinite([*model.env.obs_rms.var, model.env.ret_rms.var]).all()


def test_who_needs_each_step():
    class Counting(TensorVecEnv):
        def step_wait(self):
            return super().step_wait()

    class Overriding(BaseCallback):
        def on_step(self):
            return True

    class Stepping(MlpPolicy):
        def step(self, *args, **kwargs):
            actions, *rest = super().step(*args, **kwargs)
            return -actions, *rest

    class Busy(CheckpointCallback):
        def _on_step(self):
            return super()._on_step()

    def watch(locals_, globals_):
        return True

    env, patched = make_batched_env(PlainDrift, 2), BaseCallback()
    policy, patched._on_step = model_on(env).act_model, lambda: True

    assert (
        obstacle(VecNormalize(env), policy, as_callback([None, [BaseCallback(), CheckpointCallback(1, ".")]])) is None
    )
    assert obstacle(VecNormalize(VecCheckNan(env)), policy, None) == "the wrapper VecCheckNan"
    assert obstacle(VecNormalize(VecNormalize(env)), policy, None) == "the wrapper VecNormalize"
    assert obstacle(type("Own", (VecNormalize,), {})(env), policy, None) == "the wrapper Own"
    assert obstacle(Counting(PlainDrift(), 2), policy, None) == "the env Counting"
    assert obstacle(env, model_on(env, Stepping).act_model, None) == "the code of the policy Stepping"
    callbacks = {"watch": watch, "Overriding": Overriding(), "BaseCallback": patched}
    for name, callback in {**callbacks, "Busy": [None, Busy(1, ".")]}.items():
        assert obstacle(env, policy, as_callback(callback)) == f"the callback {name}"


def test_the_ordinary_loop_is_announced_once_and_only_on_a_tensorflow_env():
    batched, ordinary = model_on(make_batched_env(PlainDrift, 2)), model_on(make_vec_env("CartPole-v1", 2))

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for model, callback in [(batched, EachStep()), (batched, EachStep()), (batched, None), (ordinary, EachStep())]:
            collect(model, callback)

    assert ["the callback EachStep needs each step" in str(warning.message) for warning in caught] == [True]


def lines_run(function):
    """How many lines of the library's Python a call runs."""
    events = collections.Counter()

    def trace(frame, event, _):
        events[event] += 1
        return trace if "baselines_tf2" in frame.f_code.co_filename else None

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        function()
    finally:
        sys.settrace(before)
    return events["line"]


@pytest.mark.parametrize(
    "make",
    [
        lambda count: VecNormalize(make_batched_env(PlainDrift, count)),
        lambda count: VecFrameStack(VecNormalize(make_batched_env(PlainDrift, count)), 2),
        lambda count: gymnasium.make_vec("CartPole-v1", count, "vector_entry_point", max_episode_steps=5),
    ],
    ids=["compiled", "ordinary", "gymnasium"],
)
def test_python_does_no_more_work_for_more_members(make):
    def work(count):
        model = model_on(make(count), bootstrap_truncated=True)
        model.ep_info_buf = collections.deque(maxlen=1)
        collect(model)
        lines = lines_run(lambda: collect(model, writer=Scalars()))
        assert model.episodes.count >= 4 * count
        return lines

    assert work(2048) < 1.1 * work(256)

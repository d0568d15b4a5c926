import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces

import baselines_tf2
from baselines_tf2 import ACER, PPO2
from baselines_tf2.bench import Monitor
from baselines_tf2.common.evaluation import evaluate_policy
from baselines_tf2.common.vec_env import VecNormalize
from baselines_tf2.engine.backend import tf
from tests.core.on_policy.toys import ALGORITHMS, STEPS, Corridor, corridors, same_weights, small_model

BATCH = 2 * STEPS
RECURRENT = [("PPO2", "MlpLstmPolicy"), ("ACER", "MlpLnLstmPolicy")]


@pytest.mark.parametrize(("algorithm", "policy"), [(name, "MlpPolicy") for name in ALGORITHMS] + RECURRENT)
def test_split_calls_and_a_saved_model_train_as_one_call(algorithm, policy):
    # Twelve batches take ACKTR past its cold start, and each env through two episodes.
    whole = small_model(algorithm, corridors(), policy).learn(12 * BATCH)
    env = corridors()
    split = small_model(algorithm, env, policy)
    initial = split.get_parameters()

    for _ in range(12):
        split.learn(BATCH, reset_num_timesteps=False)

    assert same_weights(split, whole) and not same_weights(split, initial)
    assert split.num_timesteps == 12 * BATCH
    assert env.get_attr("resets") == [3, 3]
    assert list(split.ep_info_buf) == [{"r": 7.0, "l": 18}] * 4

    split.save("split", include_replay=True)
    loaded = type(split).load("split", env=corridors())
    assert loaded.num_timesteps == split.num_timesteps and loaded.ep_info_buf == split.ep_info_buf
    split.set_env(corridors())
    for model in (split, loaded):
        model.learn(2 * BATCH, reset_num_timesteps=False)
    assert same_weights(split, loaded) and not same_weights(split, whole)


def train_on(model):
    model.set_env(corridors(action_space=model.action_space))
    return model.learn(2 * BATCH, reset_num_timesteps=False)


XLAS_LINES = ("WARNING: All log messages", "I0000") if tf.__version__.startswith("2.19") else ()


def test_resuming_is_exact_in_a_new_process():
    models = {name: small_model(name, corridors()) for name in ("PPO2", "ACKTR")}
    settings = {"learning_starts": 70, "batch_size": 4, "gradient_steps": 0.3, "policy_kwargs": {"layers": [4]}}
    models["SAC"] = baselines_tf2.SAC("MlpPolicy", corridors(action_space=spaces.Box(-1, 1, (1,))), **settings)
    for name, model in models.items():
        model.learn(11 * BATCH).save(name, include_replay=True)
    script = f"""
import sys; sys.path.insert(0, {str(Path(__file__).parents[3])!r})
import baselines_tf2
from tests.core.on_policy.test_continued_training import train_on
for name in {list(models)}:
    train_on(getattr(baselines_tf2, name).load(name)).save(name)
assert "mpi4py" not in sys.modules
"""

    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    printed = [x for x in process.stderr.splitlines() if not x.startswith(XLAS_LINES)]
    assert (process.returncode, printed) == (0, [])
    for name, model in models.items():
        resumed = type(model).load(name)
        assert not same_weights(model, resumed) and same_weights(train_on(model), resumed)


@pytest.mark.filterwarnings("ignore:ACER's replay buffer dropped")
@pytest.mark.parametrize(("algorithm", "policy"), [(name, "MlpPolicy") for name in ALGORITHMS] + RECURRENT[:1])
def test_set_env_takes_another_number_of_envs(algorithm, policy):
    model = small_model(algorithm, corridors(2), policy, **({"nminibatches": 1} if algorithm == "PPO2" else {}))
    model.learn(5 * BATCH)
    weights, slots = model.get_parameters(), dict(model.training_state.slots)
    env = corridors(3)

    model.set_env(env)

    # TRPO and PPO1 want 8 steps in all, which three envs round up to 9.
    steps = 3 if algorithm in ("TRPO", "PPO1") else STEPS
    assert (model.n_envs, model.n_batch) == (3, 3 * steps)
    assert same_weights(model, weights) and all(model.training_state.slots[name] is slots[name] for name in slots)
    assert not model.ep_info_buf
    model.learn(2 * model.n_batch, reset_num_timesteps=False)
    assert env.get_attr("steps") == [2 * steps] * 3
    assert model.num_timesteps == 5 * BATCH + 6 * steps and not same_weights(model, weights)

    model.save("three")
    assert type(model).load("three", env=Corridor()).n_batch == (BATCH if steps == 3 else STEPS)
    assert type(model).load("three").n_batch == 3 * steps


def test_a_batch_that_the_minibatches_do_not_divide_plays_but_does_not_train():
    model, env = small_model("PPO2", corridors(2), nminibatches=8), corridors(3)

    with pytest.warns(UserWarning, match="nminibatches=8 does not divide n_batch=12"):
        model.set_env(env)
    with pytest.raises(ValueError, match="1, 2, 3, 4, 6, 12"):
        model.learn(100)

    assert env.get_attr("resets") == [0] * 3
    assert model.predict(env.reset())[0].shape == (3,)


@pytest.mark.parametrize(
    ("algorithm", "budgets", "taken"), [("A2C", [3, 3, 20.0, 0], [8, 8, 16, 0]), ("ACER", [3, 3, 20], [8, 8, 24])]
)
def test_budgets_round_as_before_and_a_tiny_one_trains_one_batch(algorithm, budgets, taken):
    model = small_model(algorithm, corridors(), lr_schedule="linear")
    initial = model.get_parameters()

    with pytest.warns(UserWarning, match="less than one batch") as caught:
        assert [model.learn(budget).num_timesteps for budget in budgets[:1]] == taken[:1]
        assert not same_weights(model, initial)
        assert [model.learn(budget).num_timesteps for budget in budgets[1:]] == taken[1:]

    assert sum("one batch" in str(warning.message) for warning in caught) == 1


def test_the_env_is_reset_only_if_somebody_else_has_moved_it():
    env = Monitor(Corridor(), None)
    model = small_model("A2C", env)

    model.learn(20).learn(4)
    assert (env.unwrapped.resets, env.unwrapped.time, model.num_timesteps, len(model.ep_info_buf)) == (2, 6, 4, 1)

    evaluate_policy(model, env, n_eval_episodes=1)
    model.learn(20)
    assert [episode["l"] for episode in model.ep_info_buf] == [18, 18]


def test_resume_continues_the_schedules_of_the_call_that_saved():
    asked = []

    def rate(remaining):
        asked.append(remaining)
        return 1e-3

    def save_and_interrupt(locals_, _globals):
        if locals_["self"].num_timesteps == 2 * BATCH + 2:
            locals_["self"].learning_rate = 1e-3
            locals_["self"].save("checkpoint")
            raise KeyboardInterrupt

    model = small_model("PPO2", corridors(), learning_rate=rate)
    with pytest.raises(KeyboardInterrupt):
        model.learn(4 * BATCH, callback=save_and_interrupt)
    loaded = PPO2.load("checkpoint", env=corridors(), learning_rate=rate).resume()

    assert asked == [1.0, 0.75, 0.5, 0.25]
    assert same_weights(model.resume(), loaded)
    with pytest.raises(ValueError, match="complete"):
        loaded.resume()


def test_acer_deals_its_replay_out_to_the_new_envs():
    model = small_model("ACER", corridors(2)).learn(5 * BATCH)
    stored = model.replay_buffer.get_state()["observations"].reshape(10, -1)

    with pytest.warns(UserWarning, match="dropped its 1 oldest"):
        model.set_env(corridors(3))

    assert np.array_equal(model.replay_buffer.get_state()["observations"].reshape(9, -1), stored[1:])
    model.save("without")
    assert len(ACER.load("without").replay_buffer) == 0
    assert len(model.learn(0, reset_num_timesteps=False).replay_buffer) == 3
    assert len(model.learn(0).replay_buffer) == 0


def test_normalization_travels_in_the_file():
    env = VecNormalize(corridors(2), clip_obs=3.0)
    small_model("A2C", env).learn(BATCH).save("normalized")

    with pytest.warns(UserWarning, match="restore_normalization"):
        model = baselines_tf2.A2C.load("normalized", env=corridors(1))
    restored = model.restore_normalization(corridors(5))

    assert (restored.num_envs, restored.clip_obs) == (5, 3.0)
    assert np.array_equal(restored.obs_rms.mean, env.obs_rms.mean) and env.obs_rms.mean.any()
    env.save_running_average("folder")
    assert model.restore_normalization(Corridor(), "folder").obs_rms.count == env.obs_rms.count
    with pytest.raises(ValueError, match="no VecNormalize statistics"):
        small_model("A2C", Corridor()).restore_normalization(Corridor())


def test_a_fresh_normalizer_does_not_hide_the_stored_statistics():
    model = small_model("A2C", VecNormalize(corridors())).learn(BATCH)
    model.env = None
    model.save("normalized")

    with pytest.warns(UserWarning, match="restore_normalization"):
        loaded = baselines_tf2.A2C.load("normalized", env=VecNormalize(corridors()))

    assert round(loaded.restore_normalization(corridors()).obs_rms.count) == BATCH


def test_episodes_are_counted_after_moving_from_a_monitor_to_none():
    small_model("A2C", Monitor(Corridor(4), None)).learn(8).save("monitored")

    model = baselines_tf2.A2C.load("monitored", env=Corridor(2)).learn(4, reset_num_timesteps=False)

    assert [episode["l"] for episode in model.ep_info_buf] == [4, 4, 2, 2]


def test_a_callback_can_switch_the_env_and_stop_an_endless_run():
    first, second = corridors(1), corridors(2)
    model = small_model("PPO2", first)

    def switch(locals_, _globals):
        if model.num_timesteps == 2:
            model.set_env(second)
        return model.num_timesteps < STEPS + 2 * BATCH

    model.learn(float("inf"), switch)

    assert (first.get_attr("steps"), second.get_attr("steps")) == ([STEPS], [2 * STEPS] * 2)


def test_ppo1_resets_a_plain_env_unless_it_is_to_continue():
    env = Corridor(100)
    model = small_model("PPO1", env).learn(BATCH)

    assert [model.learn(BATCH, reset_num_timesteps=flag) and env.resets for flag in (False, True)] == [1, 2]

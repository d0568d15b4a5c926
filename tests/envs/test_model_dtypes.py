"""The types in which models take observations and give actions."""

import inspect
import itertools
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from baselines_tf2 import A2C, DQN, PPO2, SAC, TD3
from baselines_tf2.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize
from baselines_tf2.engine.backend import tf
from baselines_tf2.gail import ExpertDataset, generate_expert_traj
from baselines_tf2.migration.gym import spaces as old_spaces
from tests.core.on_policy.toys import same_weights, small_model
from tests.off_policy_tools import scramble, tiny

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
NARROW = {"dtype": np.int32} if "dtype" in inspect.signature(spaces.Discrete).parameters else {}  # not in gymnasium 1.2
INTEGERS = spaces.Box(0, 9, (2,), np.uint8)
FRACTIONS = np.array([[-0.9, 0.9], [0, 0], [1.5, -1.5]])


class Bits(gymnasium.Env):
    """Counts in binary, notes each action, and then spoils it."""

    def __init__(self, observation_space=INTEGERS, action_space=None):
        self.observation_space, self.action_space = observation_space, action_space or spaces.Discrete(2)
        self.count, self.actions = itertools.count(), []

    def reset(self, *, seed=None, options=None):
        return np.resize(divmod(next(self.count) % 4, 2), self.observation_space.shape), {}

    def step(self, action):
        self.actions.append(action.copy())
        if action.ndim:
            action[...] = 77
        return self.reset()[0], 1.0, len(self.actions) % 3 == 0, False, {}


def normalized(space=INTEGERS, **options):
    return VecNormalize(DummyVecEnv([lambda: Bits(space)]), **options)


def tells_fractions_apart(model):
    first, second = model.action_probability(np.resize(FRACTIONS[0], (2, *model.observation_space.shape)) * [[1], [0]])
    return not np.array_equal(first, second)


def test_integers_train_as_the_same_numbers_in_floats_do_and_the_file_remembers_it():
    whole, floats = (
        small_model("A2C", VecFrameStack(normalized(space), 2)).learn(8) for space in (INTEGERS, spaces.Box(0, 9, (2,)))
    )
    assert same_weights(whole, floats) and whole.observation_space.dtype == np.uint8
    whole.save("model")
    assert tells_fractions_apart(A2C.load("model"))
    assert tells_fractions_apart(A2C.load("model", VecFrameStack(whole.restore_normalization(Bits()), 2)))


def test_replay_keeps_bytes_and_the_update_gets_floats():
    model = tiny(DQN, normalized(), learning_starts=99).learn(8)
    assert model.replay_buffer.storage[0][0].dtype == np.uint8
    assert np.any(model.draw_batches(1)["observations"] % 1)


def test_without_normalized_observations_bytes_stay_bytes():
    assert small_model("A2C", normalized(norm_obs=False)).act_model.ob_dtype == np.uint8


def test_an_export_takes_the_envs_integers_and_keeps_their_fractions():
    env = VecNormalize(DummyVecEnv([lambda: Bits(action_space=spaces.Box(-9, 9, (1,)))]))
    env.obs_rms.update(np.array([[0, 1], [9, 6]]))
    model, raw = small_model("A2C", env), np.uint8([[3, 4], [5, 2]])
    scramble(model)
    model.export("agent", "saved_model")
    exported = tf.saved_model.load("agent").signatures["serving_default"](observation=raw)["action"]
    assert exported.numpy() == pytest.approx(model.predict(env.normalize_obs(raw), deterministic=True)[0], abs=1e-5)


@pytest.mark.parametrize("name", ["old_bits.zip", "old_integers.zip"])
def test_an_old_model_keeps_its_cast_through_another_save(name):
    A2C.load(Path(__file__).with_name("files") / name).save("again")
    with pytest.warns(UserWarning, match="-0.9 became 0"):
        probabilities = A2C.load("again").action_probability(FRACTIONS)
    assert probabilities[:, 0] == pytest.approx([0.661202, 0.661202, 0.079487], abs=1e-5)  # as from 2.10.2


@pytest.mark.parametrize("space", [spaces.Box(0, 9, (2,), np.int64), spaces.Discrete(2)], ids=str)
def test_a_cast_in_training_is_reported_once(space):
    model = tiny(DQN, Bits(space), learning_starts=99)
    model.set_env(normalized(space))
    with pytest.warns(UserWarning, match="destroys values") as caught:
        model.learn(6).predict(np.full(space.shape, 0.5))
    assert len(caught) == 1


def test_whole_floats_are_no_loss_but_a_wrapped_number_is():
    model = small_model("A2C", Bits())
    model.predict([1.0, 9.0])
    with pytest.warns(UserWarning, match="300 became 44"):
        model.predict([1, 300])


def test_weights_that_knew_the_cast_are_not_put_silently_into_a_model_without_it():
    small_model("A2C", Bits()).save("cast")
    with pytest.warns(UserWarning, match="will act differently"):
        small_model("A2C", normalized()).load_parameters("cast")


def test_normalized_images_are_recorded_as_numbers_and_pretraining_reports_a_cast():
    image = spaces.Box(0, 255, (2, 2, 1), np.uint8)
    recording = generate_expert_traj(lambda _: np.array([0]), "expert", normalized(image), n_episodes=3)
    assert recording["obs"].dtype.kind == "f"
    with pytest.warns(UserWarning, match="destroys values"):
        small_model("A2C", Bits(image)).pretrain(ExpertDataset("expert.npz", batch_size=3, verbose=0), n_epochs=1)


def play(algorithm, space):
    """The actions that training gave the env, and those of ``predict``."""
    env = Bits(action_space=space)
    if algorithm is PPO2:
        model = small_model("PPO2", env)
        model.runner.run()
    else:
        model = tiny(algorithm, env, learning_starts=99).learn(4)
    return [*env.actions, model.predict([0, 1])[0], *model.predict([[0, 1]], deterministic=False)[0]]


@pytest.mark.parametrize(
    ("algorithm", "space"),
    [
        (PPO2, spaces.MultiDiscrete([2, 3], np.int8, start=[-1, 5])),
        (PPO2, spaces.MultiBinary(2)),
        (PPO2, spaces.Box(-0.1, 0.1, (2,), np.float16)),
        (DQN, spaces.Discrete(3, **NARROW)),
        (TD3, spaces.Box(-0.1, 0.1, (2,), np.float64)),
    ],
    ids=str,
)
def test_actions_are_in_their_space_and_have_its_dtype(algorithm, space):
    actions = play(algorithm, space)
    assert len(actions) == 6 and all(space.contains(x) and x.dtype == space.dtype for x in actions)


@pytest.mark.parametrize("algorithm", [PPO2, SAC, TD3])
def test_the_old_box_of_float16_gets_actions_that_an_env_can_compute_with(algorithm):
    actions = play(algorithm, old_spaces.Box(0, 1, (2,), np.float16))
    assert all(x.dtype == np.float32 and 0 <= 100_000 * x[0] <= 100_000 for x in actions)


@pytest.mark.parametrize("algorithm", [PPO2, SAC])
def test_an_integer_box_of_actions_is_rounded_with_a_warning(algorithm):
    space = spaces.Box(-5, 5, (2,), np.int16)
    with pytest.warns(UserWarning, match="Box of int16") as caught:
        actions = play(algorithm, space)
    assert len(caught) == 1 and all(space.contains(x) and x.dtype == np.int16 for x in actions)

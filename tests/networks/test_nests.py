"""Dict and Tuple observations, through every algorithm and into files and exports."""

import gymnasium
import keras
import numpy as np
import onnxruntime
import pytest
import tensorflow as tf
from gymnasium import spaces
from gymnasium.wrappers import FlattenObservation

import baselines_tf2
from baselines_tf2 import A2C, DDPG, DQN, PPO2
from baselines_tf2.common.vec_env import DummyVecEnv, VecNormalize
from baselines_tf2.envs.nests import map_leaves
from baselines_tf2.networks.packing import Packing
from baselines_tf2.storage import read_model
from tests.cli.commands import run
from tests.core.models import OFF_POLICY, ON_POLICY, settings_for

VECTORS = spaces.Dict(
    arm=spaces.Tuple([spaces.Box(-4, 4, (2,)), spaces.Discrete(3, start=5)]),
    count=spaces.Box(0, 4, (1,), np.int64),
    flags=spaces.MultiBinary(2),
    gears=spaces.MultiDiscrete([2, 3]),
)
WITH_IMAGE = spaces.Dict({"camera": spaces.Box(0, 255, (6, 6, 1), np.uint8), **VECTORS.spaces})


class Parts(gymnasium.Env):
    """Shows the same five observations in each episode, which a time limit ends."""

    def __init__(self, space=VECTORS, continuous=False):
        self.observation_space = space
        self.action_space = spaces.Box(-1, 1, (1,)) if continuous else spaces.Discrete(3)
        space.seed(0)
        self.shown = [space.sample() for _ in range(5)]

    def reset(self, seed=None, options=None):
        self.time = 0
        return self.shown[0], {}

    def step(self, action):
        self.time += 1
        return self.shown[self.time], float(np.sum(action)) * self.time, False, self.time == 4, {}


def stacked(env):
    return map_leaves(lambda _, *leaves: np.array(leaves), env.observation_space, *env.shown)


@pytest.mark.parametrize("space", [VECTORS, WITH_IMAGE])
def test_rows_give_their_parts_back_as_arrays_and_as_tensors(space):
    packing, batch, masks = Packing(space, 2), stacked(Parts(space)), np.eye(5, 2, dtype=bool)

    rows = packing.pack(batch, masks)

    assert rows.nbytes == 5 * (4 * (8 + 2) if space is VECTORS else 36 + 4 * 8 + 2)
    np.testing.assert_equal(packing.unpack(rows), (batch, masks))
    np.testing.assert_equal(tf.nest.map_structure(np.array, packing.split(tf.constant(rows))), (batch, masks))


@pytest.mark.parametrize("name", ON_POLICY + OFF_POLICY)
def test_a_nest_of_vectors_trains_as_its_flat_form_does(name):
    algorithm, continuous = getattr(baselines_tf2, name), name in ("SAC", "TQC", "TD3", "DDPG")
    env, options = Parts(continuous=continuous), {**settings_for(name), "bootstrap_truncated": True}
    flat_env = FlattenObservation(Parts(continuous=continuous))
    flat = algorithm("MlpPolicy", flat_env, **options).learn(16)
    algorithm("MultiInputPolicy", env, **options).learn(16).save("model")

    model = algorithm.load("model")

    for key, array in flat.get_parameters().items():
        np.testing.assert_allclose(model.get_parameters()[key], array, atol=1e-5)
    expected = flat.predict([flat_env.observation(x) for x in env.shown], deterministic=True)[0]
    np.testing.assert_allclose(model.predict(stacked(env), deterministic=True)[0], expected, atol=1e-4)
    np.testing.assert_allclose(model.predict(env.shown[2], deterministic=True)[0], expected[2], atol=1e-4)
    assert getattr(model.policy_object, "actor", model.policy_object).act.in_numpy


def test_an_image_gets_a_cnn_and_a_recurrent_policy_exports_with_its_statistics():
    env = VecNormalize(DummyVecEnv([lambda: Parts(WITH_IMAGE)] * 2))
    model = A2C("MultiInputLstmPolicy", env, policy_kwargs={"n_lstm": 3, "layers": [4]}, learning_rate=0.1, seed=0)
    before = model.get_parameters()["model/cnn_2/c1/w:0"]
    model.learn(20).save("model")
    loaded, raw = A2C.load("model"), stacked(Parts(WITH_IMAGE))
    loaded.export("model.onnx")

    feed = {"observation_arm_0": raw["arm"][0], "observation_arm_1": np.int32(raw["arm"][1])}
    feed |= {"observation_camera": raw["camera"], "observation_count": raw["count"]}
    feed |= {"observation_flags": np.float32(raw["flags"]), "observation_gears": np.int32(raw["gears"])}
    feed |= {"state": np.zeros((5, 6), np.float32), "mask": np.zeros(5, np.float32)}
    actions, state = onnxruntime.InferenceSession("model.onnx").run(["action", "next_state"], feed)

    expected = loaded.predict(env.normalize_obs(raw), deterministic=True)
    np.testing.assert_allclose(state, expected[1], atol=1e-5)
    assert actions.tolist() == expected[0].tolist() and loaded.input_dtype == ["count"]
    assert not np.array_equal(loaded.get_parameters()["model/cnn_2/c1/w:0"], before)


def test_replay_keeps_raw_rows_and_the_loss_and_callbacks_see_the_parts():
    env, seen = VecNormalize(DummyVecEnv([lambda: Parts(WITH_IMAGE)]), norm_obs_keys=["arm/0"]), []
    model = DQN("MultiInputPolicy", env, **settings_for("DQN"))
    model.learn(8, lambda locals_, _: seen.append(locals_["new_obs"]["camera"]))

    packing, shown = model.policy_object.packing, stacked(Parts(WITH_IMAGE))
    stored = packing.unpack(np.array([step[3] for step in model.replay_buffer.storage[:4]]))[0]
    drawn = packing.unpack(model.draw_batches(1)["observations"][0])[0]

    np.testing.assert_equal(stored, tf.nest.map_structure(lambda x: x[1:], shown))
    np.testing.assert_equal(seen[:4], list(shown["camera"][1:]))
    possible = env.normalize_obs(shown)["arm"][0]
    assert all(np.isclose(possible, row, atol=1e-5).all(axis=1).any() for row in drawn["arm"][0])


def test_a_features_extractor_and_a_loss_get_the_nest():
    inputs = {"camera": keras.Input([6, 6, 1], name="camera"), "gears": keras.Input([5], name="gears")}
    extractor = keras.Model(inputs, [keras.layers.GlobalMaxPool2D()(inputs["camera"]), inputs["gears"] * 1])
    env, seen = Parts(spaces.Dict({name: WITH_IMAGE[name] for name in inputs})), []

    class Looking(A2C):
        def loss(self, outputs, batch, inputs):
            seen.append({name: tuple(x.shape) for name, x in batch.next_observations.items()})
            total, terms = super().loss(outputs, batch, inputs)
            return total, {**terms, "brightest": outputs.features[0, 0]}

    model = Looking("MultiInputPolicy", env, n_steps=4, policy_kwargs={"features_extractor": extractor})
    update, outputs = model.run_update, []
    model.run_update = lambda inputs: outputs.append(update(inputs)) or outputs[-1]
    model.learn(4)

    assert seen == [{"camera": (4, 6, 6, 1), "gears": (4, 2)}]
    assert outputs[0]["brightest"] == pytest.approx(env.shown[0]["camera"].max() / 255)


def test_what_cannot_work_is_named():
    with pytest.raises(NotImplementedError, match="part 'deep/note' is a Text.*FilterObservation"):
        PPO2("MultiInputPolicy", Parts(spaces.Dict(deep=spaces.Dict(note=spaces.Text(3)), x=spaces.Discrete(2))))
    with pytest.raises(ValueError, match="MultiInputPolicy for a Dict"):
        PPO2("CnnPolicy", Parts(WITH_IMAGE))
    with pytest.raises(ValueError, match="use a VecNormalize"):
        DDPG("MultiInputPolicy", Parts(continuous=True), normalize_observations=True)
    model, observation = PPO2("MultiInputPolicy", Parts()), Parts().shown[0]
    with pytest.raises(ValueError, match="has the parts arm/0, arm/1, count.*'flags'"):
        model.predict({name: x for name, x in observation.items() if name != "flags"})
    with pytest.raises(ValueError, match=r"count \(2,\).*takes.*count \(1,\)"):
        model.predict({**observation, "count": [1, 2]})
    with pytest.raises(ValueError, match="Write obs, info"):
        model.predict(Parts().reset())


def test_the_command_line_trains_and_plays_blackjack(capsys):
    run(capsys, "train --algo a2c --env Blackjack-v1 -n 20 -o run")
    assert read_model("run/model.zip").policy_name == "MultiInputPolicy"
    assert "A2C on Blackjack-v1" in run(capsys, "evaluate run -n 2")

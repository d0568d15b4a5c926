from pathlib import Path

import numpy as np
import pytest

from baselines_tf2 import SAC
from baselines_tf2.cli.environments import build_env
from baselines_tf2.cli.hyperparameters import keyword_arguments
from baselines_tf2.cli.settings import parse, read_settings
from baselines_tf2.common.vec_env import unwrap_vec_normalize
from baselines_tf2.engine.backend import tf

SECTIONS = """
atari:
  policy: CnnPolicy
Pendulum-v0: &pendulum
  n_timesteps: !!float 1e6
  learning_rate: 1e-3
  policy_kwargs: "dict(layers=[8, 8], act_fun=tf.nn.relu)"
MountainCarContinuous-v0:
  <<: *pendulum
  learning_rate: lin_3e-4
"""


def settings_in(text, env_id=None, encoding="utf-8"):
    Path("settings.yml").write_bytes(text.encode(encoding))
    return read_settings(Path("settings.yml"), env_id)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_section_is_found_also_under_a_retired_id(encoding):
    settings = parse(settings_in(SECTIONS.replace("\n", "\r\n"), "Pendulum-v1", encoding))
    network = {"layers": [8, 8], "act_fun": tf.nn.relu}
    assert settings == {"n_timesteps": 1e6, "learning_rate": 0.001, "policy_kwargs": network}


def test_atari_games_share_a_section_and_sections_may_merge():
    assert settings_in(SECTIONS, "PongNoFrameskip-v4") == {"policy": "CnnPolicy"}
    merged = settings_in(SECTIONS, "MountainCarContinuous-v0")
    assert (merged["n_timesteps"], merged["learning_rate"]) == (1e6, "lin_3e-4")


def test_the_zoos_ordered_dict_is_read_and_no_other_call():
    assert settings_in("!!python/object/apply:collections.OrderedDict\n- - [a, 1]\n  - [b, x]\n") == {"a": 1, "b": "x"}
    with pytest.raises(ValueError, match="not plain YAML"):
        settings_in("gamma: !!python/object/apply:os.mkdir [made]")
    for text in ("dict(a=__import__('os').mkdir('made'))", "tf.io.gfile.mkdir", "dict(a=[1, 2)"):
        with pytest.raises(ValueError, match="Cannot read"):
            parse(text)
    assert not Path("made").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SECTIONS, "no section for CartPole-v1. It has: atari, Pendulum-v0"),
        ("CartPole-v1:\n  n_envs: 2\ngamma: 0.9", "gamma outside the sections"),
        ("# nothing", "holds no settings"),
        ("CartPole-v1:\n\tgamma: 0.9", "line 2"),
    ],
)
def test_doubtful_files_are_refused(text, message):
    with pytest.raises(ValueError, match=message):
        settings_in(text, "CartPole-v1")


def test_a_repeated_key_warns():
    with pytest.warns(UserWarning, match="gamma twice"):
        assert settings_in("gamma: 0.9\ngamma: 0.8") == {"gamma": 0.8}


def arguments_for(algorithm, **settings):
    settings = {"algorithm": algorithm, "env": "Pendulum-v1", **settings}
    env = build_env(settings, None)
    return keyword_arguments(settings, env), env


def test_the_zoos_shorthands():
    noise = {"noise_type": "ornstein-uhlenbeck", "noise_std": "5e-1"}
    values, env = arguments_for("SAC", policy="CustomSACPolicy", learning_rate="lin_1e-3", **noise)
    model = SAC(env=env, **values)
    assert model.learning_rate(0.25) == 0.00025
    assert type(model.action_noise).__name__ == "OrnsteinUhlenbeckActionNoise"
    assert model.action_noise._sigma.tolist() == [0.5]
    assert model.get_parameters()["model/pi/fc1/kernel:0"].shape == (256, 256)
    values, _ = arguments_for("DDPG", noise_type="adaptive-param", noise_std=0.3)
    assert values["param_noise"].desired_action_stddev == 0.3
    assert arguments_for("PPO2", nminibatches=2, minibatch_size=64)[0] == {"nminibatches": 2}


def test_the_time_feature_is_normalized_and_then_stacked():
    wrapping = {"env_wrapper": "utils.wrappers.TimeFeatureWrapper", "frame_stack": 2}
    _, env = arguments_for("A2C", normalize="{'norm_reward': False}", **wrapping)
    normalizer = unwrap_vec_normalize(env)
    assert env.reset().shape == (1, 8)
    env.step(np.zeros((1, 1)))
    assert normalizer.get_original_obs()[0, 3] == pytest.approx(1 - 1 / 200)
    assert (normalizer.norm_obs, normalizer.norm_reward) == (True, False)


def test_atari_games_get_deepminds_frames():
    pytest.importorskip("ale_py")
    assert build_env({"algorithm": "DQN", "env": "PongNoFrameskip-v4"}, None).reset().shape == (1, 84, 84, 4)


def test_numbers_are_read_as_people_mean_them():
    assert parse(settings_in("seed: 010\nat: 1:30\ngamma: 1.000")) == {"seed": 10, "at": "1:30", "gamma": 1}
    assert arguments_for("SAC", gamma="1.000")[0] == {"gamma": 1}
    for name in ("n_envs", "buffer_size", "learning_starts"):
        with pytest.raises(ValueError, match="Write 50 or 50000"):
            arguments_for("SAC", **settings_in(f"{name}: 50.000"))
    with pytest.raises(ValueError, match="subprocesses must be true or false"):
        arguments_for("SAC", subprocesses="no")
    with pytest.warns(UserWarning, match="layers twice"):
        settings_in("Pendulum-v1:\n  policy_kwargs:\n    layers: [1]\n    layers: [2]", "Pendulum-v1")


def test_the_final_noise_is_ignored_as_in_the_zoo():
    with pytest.warns(UserWarning, match="noise_std_final has no effect"):
        values, _ = arguments_for("TD3", noise_type="normal", noise_std=0.4, noise_std_final=0.1)
    assert list(values) == ["action_noise"] and values["action_noise"]._sigma.tolist() == [0.4]

from pathlib import Path

import gymnasium
import pytest
import yaml

from baselines_tf2 import PPO2
from baselines_tf2.cli.environments import build_env
from baselines_tf2.cli.models import new_model
from baselines_tf2.cli.sb3_settings import is_written_for_sb3, translate
from baselines_tf2.common.bit_flipping_env import BitFlippingEnv
from tests.cli.commands import refusal, run

pytestmark = pytest.mark.filterwarnings("ignore:These are Stable Baselines3's settings")

PPO_FILE = """
default:
  n_timesteps: !!float 1e6
Pendulum-v1:
  n_timesteps: 32
  n_envs: 2
  n_steps: 16
  batch_size: 8
  gamma: 0.9
  gae_lambda: 0.8
  clip_range: lin_0.2
  vf_coef: 0.3
  normalize: "dict(norm_obs=True, norm_reward=False)"
  use_sde: True
  sde_sample_freq: 4
  env_wrapper: sb3_contrib.common.wrappers.TimeFeatureWrapper
  policy_kwargs: "dict(log_std_init=-2,
                       activation_fn=nn.ReLU,
                       net_arch=[3, 5])"
"""


def model_for(algorithm, env="Pendulum-v1", **given):
    settings = translate({"algorithm": algorithm, "env": env, **given})
    return new_model(settings, build_env(settings, None, ""))


def test_a_ppo_file_becomes_a_run_whose_config_is_not_translated_again(capsys, monkeypatch):
    monkeypatch.setattr(PPO2, "train_on", lambda *_: {})
    Path("ppo.yml").write_text(PPO_FILE)
    command = "train --algo ppo --env Pendulum-v1 --hyperparams ppo.yml --no-progress -o run"
    assert "use_sde: True has no counterpart" in refusal(capsys, command)
    run(capsys, f"{command} --set use_sde=false noptepochs=3")
    model = PPO2.load("run/model.zip")
    assert (model.minibatch_size, model.noptepochs, model.lam, model.cliprange(0.5)) == (8, 3, 0.8, 0.1)
    assert (model.vf_coef, model.ent_coef, model.cliprange_vf, model.bootstrap_truncated) == (0.6, 0, -1, True)
    weights = model.get_parameters()
    assert weights["model/pi_fc0/w:0"].shape == weights["model/vf_fc0/w:0"].shape == (4, 3)
    assert model.policy_kwargs["act_fun"] == "relu" and weights["model/pi/logstd:0"].item() == -2
    normalizer = model.restore_normalization(build_env(yaml.safe_load(Path("run/config.yml").read_text()), None).venv)
    assert (normalizer.gamma, normalizer.norm_reward) == (0.9, False)
    assert "is complete" in run(capsys, f"{command} --set use_sde=false noptepochs=3 --resume")
    run(capsys, "train --algo ppo --hyperparams run/config.yml -o again")
    assert Path("again/config.yml").read_text() == Path("run/config.yml").read_text()
    run(capsys, "train --algo ppo --env CartPole-v1 --conf-file ppo.yml -n 4 --set n_steps=4 -o other")
    assert PPO2.load("other/model.zip").learning_rate == 3e-4


def test_sb3s_defaults_apply_where_a_file_is_silent():
    dqn = model_for("dqn", "CartPole-v1", n_steps=3, target_update_interval=10, train_freq=[8, "step"])
    assert (dqn.n_step_returns, dqn.target_network_update_freq, dqn.train_freq, dqn.double_q) == (3, 10, 8, False)
    assert not any("state_value" in name for name in dqn.get_parameters())
    sac = model_for("sac")
    assert (sac.value_network, sac.batch_size, sac.policy_kwargs) == (False, 256, {"layers": [256, 256]})
    a2c = model_for("a2c", learning_rate="lin_1e-3")
    assert (a2c.learning_rate, a2c.lr_schedule, a2c.vf_coef, a2c.optimizer.rho) == (1e-3, "linear", 0.5, 0.99)
    trpo = model_for("trpo", n_envs=2, n_steps=16, target_kl=0.02)
    assert (trpo.timesteps_per_batch, trpo.max_kl, trpo.vf_stepsize) == (32, 0.02, 1e-3)


def test_hindsight_recurrence_and_atari_are_translated_with_what_differs():
    replay = {"replay_buffer_class": "HerReplayBuffer", "replay_buffer_kwargs": "dict(n_sampled_goal=2)"}
    with pytest.warns(UserWarning, match="HER relabels"):
        her = translate({"algorithm": "tqc", "policy": "MultiInputPolicy", **replay})
    assert her.items() >= {"algorithm": "HER", "model_class": "TQC", "n_sampled_goal": 2, "policy": "MlpPolicy"}.items()
    with pytest.warns(UserWarning, match="share one LSTM"):
        lstm = translate({"algorithm": "ppo_lstm", "policy_kwargs": "dict(lstm_hidden_size=8, net_arch=[4])"})
    assert lstm["policy_kwargs"] == {"n_lstm": 8, "net_arch": ["lstm", {"pi": [4], "vf": [4]}]}
    wrapper = ["stable_baselines3.common.atari_wrappers.AtariWrapper"]
    kwargs = "dict(optimizer_class=RMSpropTFLike, optimizer_kwargs=dict(eps=1e-4))"
    atari = translate(
        {"algorithm": "a2c", "env": "PongNoFrameskip-v4", "env_wrapper": wrapper, "policy_kwargs": kwargs}
    )
    assert "env_wrapper" not in atari and (atari["optimizer"], atari["epsilon"]) == (None, 1e-4)


@pytest.mark.parametrize(
    ("algorithm", "given", "message"),
    [
        ("a2c", {"gae_lambda": 0.9}, "gae_lambda: 0.9 has no counterpart.*--set gae_lambda=1"),
        ("td3", {"train_freq": [1, "episode"]}, "rounds follow a number of steps"),
        ("sac", {"policy_kwargs": "dict(n_critics=3)"}, "n_critics=3"),
        ("sac", {"policy_kwargs": "dict(net_arch=dict(pi=[4], qf=[8]))"}, "share their widths"),
        ("ppo", {"policy_kwargs": "dict(activation_fn=nn.LeakyReLU)"}, "nn.LeakyReLU"),
        ("ppo", {"policy_kwargs": "dict(net_arch=__import__('os').mkdir('made'))"}, "Cannot read"),
        ("ppo", {"vec_env_wrapper": "a.B"}, "vec_env_wrapper: a.B"),
        ("acer", {}, "has no ACER"),
    ],
)
def test_what_has_no_counterpart_is_refused_by_name(algorithm, given, message):
    with pytest.raises(ValueError, match=message):
        translate({"algorithm": algorithm, **given})
    assert not Path("made").exists()


class BoxedBits(BitFlippingEnv):
    def __init__(self):
        super().__init__(2, continuous=True)
        box = gymnasium.spaces.Box(0, 1, (2,))
        self.observation_space = gymnasium.spaces.Dict(dict.fromkeys(self.observation_space.spaces, box))


@pytest.mark.slow
def test_her_trains_on_a_goal_env_with_the_time_feature(monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("Bits-v0", BoxedBits, order_enforce=False, disable_env_checker=True)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    given = {"replay_buffer_class": "HerReplayBuffer"}
    wrapper = {"sb3_contrib.common.wrappers.TimeFeatureWrapper": {"max_steps": 4}}
    model = model_for("sac", "Bits-v0", **given, env_wrapper=wrapper, batch_size=4, learning_starts=8).learn(16)
    assert model.observation_space.shape == (3 + 2 + 2,) and model.n_updates > 0


def test_a_file_is_sb3s_by_its_names(capsys):
    assert is_written_for_sb3("sac", [{"gamma": 0.9}, {"policy_kwargs": "dict(net_arch=[4])"}])
    assert is_written_for_sb3("ppo2", [{"n_epochs": 3}]) and is_written_for_sb3("ppo", [{"gamma": 0.9}])
    assert not is_written_for_sb3("sac", [{"batch_size": 8, "target_update_interval": 2}])
    assert not is_written_for_sb3("ppo", [{"noptepochs": 3}])
    assert "write lam" in refusal(capsys, "train --algo ppo2 --env CartPole-v1 -n 8 --set gae_lambda=0.9")


def test_what_only_looks_like_sb3s_is_read_as_ours():
    assert not is_written_for_sb3("ppo", [{"gamma": 0.9}], has_base=True)
    assert not is_written_for_sb3("sac", [{"gamma": 0.9}, {"policy_kwargs": "dict(layers=widths())"}])
    assert not is_written_for_sb3("sac", [{"policy": "Registered", "policy_kwargs": "dict(net_arch=[4])"}])


def test_the_doubled_vf_coef_is_named():
    with pytest.warns(UserWarning, match="vf_coef is 0.6, for the same loss"):
        translate({"algorithm": "ppo", "env": "CartPole-v1", "vf_coef": 0.3})

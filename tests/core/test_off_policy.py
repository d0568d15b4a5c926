import csv

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation

from baselines_tf2 import DDPG, DQN, PPO2, SAC, TD3, logger
from baselines_tf2.common.noise import AdaptiveParamNoiseSpec, OrnsteinUhlenbeckActionNoise
from baselines_tf2.common.vec_env import VecFrameStack, VecNormalize
from baselines_tf2.engine.state import NonFiniteError
from tests.off_policy_tools import ALGORITHMS, Walk, assert_same_weights, record_updates, tiny, walks

SHARED_LOCALS = "self obs new_obs action done info episode_successes "
SOFT_LOCALS = "unscaled_action reward step episode_rewards n_updates current_lr infos_values"
LOCALS = {
    DQN: "env_action rew update_eps episode_rewards reset _",
    SAC: SOFT_LOCALS,
    TD3: SOFT_LOCALS,
    DDPG: "unscaled_action q_value reward step total_steps episodes episode_reward episode_step epoch_qs eval_qs",
}
SOFT_KEYS = "episodes,mean 100 episode reward,ep_rewmean,eplenmean,n_updates,current_lr,fps,total timesteps,qf1_loss"
KEYS = {
    DQN: "steps,episodes,mean 100 episode reward,% time spent exploring",
    SAC: f"{SOFT_KEYS},policy_loss,value_loss,entropy,ent_coef_loss,ent_coef",
    TD3: f"{SOFT_KEYS},qf2_loss,time_elapsed",
    DDPG: "rollout/return,rollout/Q_mean,rollout/actions_std,train/loss_actor,train/param_noise_distance,total/epochs,"
    "reference_Q_std,reference_perturbed_action_mean,param_noise_stddev,obs_rms_mean,ret_rms_std",
}


def stateful(algorithm, **options):
    """A model on two envs that has every kind of state, and one update for every third step."""
    noise = {"action_noise": OrnsteinUhlenbeckActionNoise(np.zeros(2), 1.0), "random_exploration": 0.2}
    statistics = {"normalize_observations": True, "normalize_returns": True, "enable_popart": True}
    options |= {
        DQN: {"prioritized_replay": True, "param_noise": True, "target_network_update_freq": 7},
        SAC: {**noise, "target_update_interval": 2, "learning_rate": lambda remaining: 0.01 * remaining},
        TD3: {**noise, "policy_delay": 3},
        DDPG: {**noise, **statistics, "param_noise": AdaptiveParamNoiseSpec()},
    }[algorithm]
    return tiny(algorithm, walks(algorithm, 3, 5), updates=1 / 3, buffer_size=16, **options)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_checkpoint_resumes_exactly_and_a_run_reports_the_old_names(algorithm, tmp_path):
    model, seen = stateful(algorithm, verbose=1, tensorboard_log="boards"), []

    def save_and_stop(locals_, _globals):
        seen.append(dict(locals_))
        if model.num_timesteps == 30:  # both episodes end here, so a fresh env is in the same state
            model.save("checkpoint", include_replay=True)
            model.predict(np.zeros((3, 3)), deterministic=False)
            return False

    with logger.ScopedConfigure(str(tmp_path), ["csv"]):
        model.learn(60, save_and_stop, log_interval=2)
    loaded = algorithm.load("checkpoint", walks(algorithm, 3, 5), verbose=0)
    model.resume(log_interval=None)
    loaded.resume()

    assert_same_weights(model, loaded)
    assert (loaded.num_timesteps, loaded.n_updates) == (60, 58 // 3)  # the first step fills no batch
    assert set((SHARED_LOCALS + LOCALS[algorithm]).split()) <= set(seen[0])
    *_, row = csv.DictReader((tmp_path / "progress.csv").read_text().splitlines())
    assert all(row[key] for key in KEYS[algorithm].split(",")) and float(row["success rate"]) == 1
    assert list(tmp_path.glob(f"boards/{algorithm.__name__}_1/events*"))


def test_split_calls_equal_one_and_a_round_is_one_call():
    whole, split = (tiny(TD3, every=4, updates=-1) for _ in range(2))
    calls = record_updates(whole)
    whole.learn(16)
    for budget in (3, 6, 7):
        split.learn(budget, reset_num_timesteps=False)

    assert_same_weights(whole, split)
    assert [len(rows["rewards"]) for rows, _ in calls] == [4] * 4
    assert len(split.ep_info_buf) == 3 and split.get_env().resets == 4


def test_the_ratio_follows_set_env_and_the_delay_counts_updates():
    model = tiny(TD3, every=2, updates=0.5, batch_size=1)
    calls = record_updates(model)
    model.learn(8)
    model.set_env(walks(TD3, 5, 5, 5))
    model.learn(12, reset_num_timesteps=False)

    # The first update follows timestep 2, so it has the number 1.
    assert [rows["moves_actor"].tolist() for rows, _ in calls] == [[0], [1], [0], [1], [0, 1, 0], [1, 0, 1]]
    assert model.n_updates == 10


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("bootstrap", [False, True])
def test_the_buffer_gets_raw_terminal_observations(algorithm, bootstrap):
    model = tiny(algorithm, VecNormalize(walks(algorithm, 2, 3)), updates=0, bootstrap_truncated=bootstrap).learn(6)

    before, actions, rewards, after, dones = map(np.array, zip(*model.replay_buffer.storage, strict=True))
    assert (4 * before[:, 0]).tolist() == [0, 0, 1, 1, 0, 2]
    assert (4 * after[:, 0]).tolist() == [1, 1, 2, 2, 1, 3]
    assert dones.tolist() == ([0] * 6 if bootstrap else [0, 0, 1, 0, 0, 1])
    played = actions if algorithm is DQN else 2 * actions.mean(axis=1) + 1
    np.testing.assert_allclose(rewards, played - 4 * after[:, 0], atol=1e-5)
    drawn = model.draw_batches(1)["observations"][0]
    assert all(np.isclose(model.get_env().normalize_obs(before), row).all(axis=1).any() for row in drawn)


def test_stacks_of_normalized_frames_are_stored_as_they_were_seen():
    model = tiny(SAC, VecFrameStack(VecNormalize(walks(SAC, 2)), 2), updates=0).learn(4)

    assert model.draw_batches(1)["next_observations"].shape == (1, 4, 6)


def test_a_second_learn_keeps_the_buffer_wraps_it_once_and_follows_a_new_size():
    class Wrapper:
        def __init__(self, buffer):
            self.buffer, self.add, self.can_sample = buffer, buffer.add, buffer.can_sample

    model = tiny(DQN, updates=0).learn(3, replay_wrapper=Wrapper).learn(4, replay_wrapper=Wrapper)
    assert len(model.replay_buffer.buffer) == 7
    model.buffer_size = 2
    model.learn(0)
    assert {4 * row[3][0] for row in model.replay_buffer.buffer.storage} == {3, 4}


def test_non_finite_values_stop_the_training_and_keep_the_weights():
    model = tiny(DQN, TransformObservation(Walk(True), lambda x: x * np.float32(np.inf if x[0] == 1.25 else 1), None))
    with pytest.raises(NonFiniteError, match="non-finite terminal observation"):
        model.learn(9)
    model.set_env(Walk(True))
    before = model.get_parameters()
    for _ in range(200):
        model.replay_buffer_add(np.zeros(3), 0, np.nan, np.zeros(3), False, {})
    with pytest.raises(NonFiniteError, match="timestep 1, .* loss"):
        model.learn(9)
    del before["deepq/eps:0"]
    np.testing.assert_equal({name: model.get_parameters()[name] for name in before}, dict(before))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_acting(algorithm):
    model, observations = tiny(algorithm, policy="LnMlpPolicy"), np.float32([[0, 1, 2], [3, -1, 0]])
    policy = model.policy_tf
    (output,) = policy.inference(lambda *inputs: [policy.deterministic_output(*inputs)])(observations)

    actions, _ = model.predict(observations)

    np.testing.assert_allclose(output.argmax(axis=1) if algorithm is DQN else output, actions, atol=1e-6)
    assert model.action_space.contains(model.predict(observations[0], deterministic=False)[0])
    assert policy.act.in_numpy


@pytest.mark.parametrize("algorithm", [DQN, SAC])
def test_a_cnn_trains_on_bytes(algorithm):
    space = spaces.Box(0, 255, (36, 36, 1), np.uint8)
    env = TransformObservation(Walk(algorithm is DQN), lambda x: np.full(space.shape, 40 + 99 * x[0], np.uint8), space)
    model = tiny(algorithm, env, policy="CnnPolicy")
    before = model.get_parameters()

    after = model.learn(4).get_parameters()

    kernels = [name for name in before if name.endswith("/c1/w:0") and "target" not in name]
    assert len(kernels) == (1 if algorithm is DQN else 2) and all((after[x] != before[x]).any() for x in kernels)
    assert model.replay_buffer.storage[0][0].dtype == np.uint8


@pytest.mark.parametrize(
    ("algorithm", "space", "options", "message"),
    [
        (SAC, spaces.Box(-np.inf, np.inf, (1,)), {}, "must be finite"),
        (TD3, spaces.Discrete(2), {}, "Box"),
        (DQN, spaces.Box(0, 1, (1,)), {}, "Discrete"),
        (SAC, None, {"ent_coef": "auto_0"}, "ent_coef must be"),
        (TD3, None, {"action_noise": 0.1}, "NormalActionNoise"),
        (DDPG, None, {"nb_train_steps": 2.0}, 'nb_train_steps .* "2x"'),
    ],
)
def test_bad_settings_are_refused_at_construction(algorithm, space, options, message):
    env = Walk()
    env.action_space = space or env.action_space
    with pytest.raises(ValueError, match=message):
        tiny(algorithm, env, **options)


@pytest.mark.parametrize("algorithm", [PPO2, SAC])
def test_an_mlp_policy_warns_that_it_ignores_an_extractor(algorithm):
    with pytest.warns(UserWarning, match="ignores cnn_extractor"):
        algorithm("MlpPolicy", Walk(), policy_kwargs={"cnn_extractor": lambda rows: rows})


def test_methods_that_a_callback_assigns_are_called_from_the_next_step_on():
    model, added, asked = tiny(DQN, walks(DQN, 5, 5), updates=0), [], []
    buffer = model.replay_buffer
    add, sample = buffer.add, buffer.sample

    def assign(*_):
        model.draw_batches(1)
        buffer.add = lambda *transition: added.append(add(*transition))
        buffer.sample = lambda size, **options: asked.append(size) or sample(size, **options)

    model.learn(6, assign)

    assert (len(buffer), len(added), asked) == (6, 4, [4, 4])

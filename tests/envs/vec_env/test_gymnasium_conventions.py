"""Gymnasium's own wrappers and render modes, inside and around our VecEnvs."""

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv
from gymnasium.wrappers import ClipReward, RecordEpisodeStatistics, RenderCollection, vector

from baselines_tf2.bench import Monitor
from baselines_tf2.common import make_vec_env
from baselines_tf2.common.vec_env import as_vec_env
from tests.toy_envs import NewCounter, counters


class Level(gymnasium.Wrapper):
    def reset(self, *, seed=None, options=None):
        self.level = 0 if options is None else options["level"]
        return self.env.reset(seed=seed)


@pytest.mark.parametrize("kind", [SyncVectorEnv, AsyncVectorEnv])
def test_a_finished_member_is_reset_without_options(kind):
    env = as_vec_env(kind([lambda: Level(NewCounter(1)), lambda: Level(NewCounter(3))]))
    env.reset()
    assert env.step([0, 0])[0].tolist() == [[2, 0], [1, 1]]
    env.close()


def test_a_reset_that_was_assigned_to_a_member_stays():
    inner, calls = SyncVectorEnv(counters(1, 3)), []
    real = inner.envs[0].reset
    inner.envs[0].reset = lambda **options: calls.append(1) or real(**options)
    env = as_vec_env(inner)
    env.reset(), env.step([0, 0]), env.step([0, 0])
    assert len(calls) == 3


def test_gymnasiums_episode_statistics_stand_beside_a_monitors():
    env = make_vec_env(lambda: NewCounter(1), wrapper_class=lambda x: RecordEpisodeStatistics(ClipReward(x, 0, 1)))
    env.reset()
    info = env.step([4])[3][0]
    assert (info["episode"]["r"], info["episode_statistics"]["r"]) == (5, 1) and list(env.envs[0].return_queue) == [1]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("monitored", [False, True])
def test_so_do_those_of_its_vector_wrapper(mode, monitored):
    pytest.importorskip("gymnasium", "1.3")  # its DictInfoToList used to fail on these statistics
    wrap = Monitor if monitored else gymnasium.Wrapper
    members = SyncVectorEnv([lambda n=n: wrap(NewCounter(n)) for n in (1, 3)], autoreset_mode=mode)
    recorder = vector.RecordEpisodeStatistics(members)
    env = as_vec_env(vector.DictInfoToList(recorder))
    env.reset()
    infos = env.step([4, 0])[3]
    assert infos[0]["episode"]["r"] == 5 and infos[0]["terminal_observation"].tolist() == [1, 1]
    assert list(recorder.return_queue) == [5] and "episode" not in infos[1]


def test_attributes_of_vector_wrappers_are_reached_but_not_their_machinery():
    scaler = vector.NormalizeReward(SyncVectorEnv([lambda: Monitor(NewCounter())] * 2), gamma=0.5)
    env = as_vec_env(vector.ClipReward(scaler, 0, 1))
    env.set_attr("update_running_mean", False)
    assert scaler.update_running_mean is False and env.get_attr("gamma") == [0.5, 0.5]
    assert env.get_attr("rewards") == [[], []] and env.get_attr("action_space", 0) == [NewCounter.action_space]
    with pytest.raises(ValueError, match="NormalizeReward cannot apply set_attr to only some"):
        env.set_attr("gamma", 0.9, indices=0)


def collecting():
    return RenderCollection(NewCounter(render_mode="rgb_array"))


@pytest.mark.parametrize("make", [lambda: make_vec_env(collecting, 2), lambda: SyncVectorEnv([collecting] * 2)])
def test_a_list_mode_gives_one_frame_and_keeps_its_list(make):
    env = as_vec_env(make())
    env.reset(), env.step([0, 0])
    assert env.render("rgb_array").shape == (10, 6, 3) and env.render("rgb_array", 0).shape == (5, 6, 3)
    assert [len(frames) for frames in env.env_method("render")] == [2, 2]


def test_an_env_that_makes_lists_itself_gives_its_last_frame():
    member = NewCounter(render_mode="rgb_array_list")
    member.render = lambda: [np.zeros((2, 2, 3)), np.ones((2, 2, 3))]
    assert as_vec_env(member).render("rgb_array").tolist() == np.ones((2, 2, 3)).tolist()

"""Workers that hold several members, and observations in shared memory."""

import gc
import os
import time
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from baselines_tf2.bench import Monitor
from baselines_tf2.common import make_vec_env
from baselines_tf2.common.vec_env import DummyVecEnv, SubprocVecEnv, subproc_vec_env
from baselines_tf2.envs.nests import by_path
from baselines_tf2.envs.vec_env.sharing import shares_process
from tests.envs.vec_env.test_subproc_vec_env import EXIT, RAISE, Faulty
from tests.toy_envs import OldCounter


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(subproc_vec_env, "usable_cores", lambda: 2)
    monkeypatch.setattr(subproc_vec_env, "_PATIENCE", 600)


def cartpole():
    return Monitor(gymnasium.make("CartPole-v1"))


def pids(env):
    return env.examine(lambda _: os.getpid())


class Global(gymnasium.Env):
    """Its simulator belongs to the process, as pybullet's default client does."""

    observation_space, action_space = spaces.Discrete(100), spaces.Discrete(2)
    steps = 0

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        Global.steps += 1
        return Global.steps, 0.0, False, False, {}


class Declared(OldCounter):
    shares_process = True


@pytest.mark.parametrize("start_method", ["fork", "forkserver", pytest.param("spawn", marks=pytest.mark.slow)])
def test_known_envs_share_a_worker_for_each_core_and_play_as_they_do_alone(start_method):
    options = {"vec_env_cls": SubprocVecEnv, "vec_env_kwargs": {"start_method": start_method}}
    env, alone = make_vec_env("CartPole-v1", 5, seed=3, **options), make_vec_env("CartPole-v1", 5, seed=3)
    assert len(env.processes) == len(set(pids(env))) == 2
    np.testing.assert_array_equal(env.reset(), alone.reset())
    actions = np.random.default_rng(0).integers(2, size=(60, 5))

    ours, expected = [env.step(x) for x in actions], [alone.step(x) for x in actions]

    for part in range(3):
        np.testing.assert_array_equal([step[part] for step in ours], [step[part] for step in expected])
    endings = [[x.get("terminal_observation") for step in run for x in step[3]] for run in (ours, expected)]
    np.testing.assert_equal(*endings)
    assert sum(step[2].sum() for step in ours) > 5
    env.close()


def test_an_unknown_env_gets_a_process_of_its_own():
    env = SubprocVecEnv([Global] * 5, "fork")
    env.reset()
    assert env.step([0] * 5)[0].tolist() == [1] * 5 and len(env.processes) == 5


def test_no_worker_holds_two_unknown_envs_among_known_ones():
    env = SubprocVecEnv([Declared, Declared, OldCounter, Declared, OldCounter, Declared, OldCounter], "fork")
    found = pids(env)
    assert len({found[2], found[4], found[6]}) == 3 and found[1] == found[3] == found[5]


@pytest.mark.parametrize(("n_workers", "expected"), [(1, 1), (3, 3), (4, 4), (9, 4)])
def test_the_number_of_workers_can_be_given(n_workers, expected):
    assert len(set(pids(SubprocVecEnv([OldCounter] * 4, "fork", n_workers=n_workers)))) == expected


@pytest.mark.parametrize("n_workers", [0, -1, 1.5, "2"])
def test_a_bad_number_of_workers_is_refused(n_workers):
    with pytest.raises(ValueError, match="n_workers is a number of processes"):
        SubprocVecEnv([OldCounter], "fork", n_workers=n_workers)


def test_users_code_in_any_layer_needs_a_declaration():
    class Mine(gymnasium.Wrapper):
        pass

    refusing = cartpole()
    refusing.shares_process = False
    assert shares_process(cartpole()) and shares_process(Monitor(Declared()))
    assert not shares_process(refusing) and not shares_process(Mine(Monitor(cartpole())))
    assert not shares_process(gymnasium.wrappers.TransformReward(cartpole(), lambda x: x + np.random.rand()))
    assert not shares_process(gymnasium.make("CartPole-v1", render_mode="human"))


def test_one_env_object_given_several_times_is_still_copied_for_each_member():
    one = Declared(10)
    env = SubprocVecEnv([lambda: one] * 4, "fork")
    env.reset()
    assert env.step([0] * 4)[0][:, 1].tolist() == [1] * 4
    with pytest.raises(ValueError, match="one and the same environment object"):
        SubprocVecEnv([lambda: one] * 4, "fork", n_workers=2)


def test_envs_that_wait_for_each_other_all_start(monkeypatch, tmp_path):
    monkeypatch.setattr(subproc_vec_env, "_PATIENCE", 0.05)

    def player():
        (tmp_path / f"{os.getpid()}.joined").touch()
        while len(list(tmp_path.glob("*.joined"))) < 3:
            time.sleep(0.01)
        return OldCounter()

    assert SubprocVecEnv([player] * 3, "fork").num_envs == 3


def test_members_of_one_worker_get_values_and_errors_of_their_own():
    env = SubprocVecEnv([Faulty] * 3, "fork", n_workers=1)
    env.reset()
    env.set_attr("notes", [])
    env.examine(lambda member: member.notes.append(1), [2])
    assert env.get_attr("notes", [2, 0]) == [[1], []]
    with pytest.raises(ZeroDivisionError) as caught:
        env.step([0, RAISE, 0])
    assert "environment 1" in caught.value.__notes__[0]
    assert env.step([0, 0, 0])[0][:, 1].tolist() == [2, 1, 2]
    with pytest.raises(EOFError, match="environment 0 and 1 and 2 exited with code 3"):
        env.step([0, 0, EXIT])


class Mixed(gymnasium.Env):
    """Its image fits the shared memory, its angle needs a cast, and its text has no fixed shape."""

    action_space = spaces.Discrete(9)
    parts = spaces.Tuple([spaces.Discrete(9), spaces.Box(0, 9, (2,))])
    observation_space = spaces.Dict(image=spaces.Box(0, 9, (64, 64), np.uint8), arm=parts, text=spaces.Text(9))

    def reset(self, *, seed=None, options=None):
        return self.step(1)[0], {}

    def step(self, action):
        arm = int(action), np.full(2, action, np.float32 if action % 2 else np.float64)
        return {"image": np.full((64, 64), action, np.uint8), "arm": arm, "text": "a" * action}, 0.0, False, False, {}


@pytest.mark.parametrize("has_memory", [True, False])
def test_what_has_a_fixed_shape_stays_out_of_the_pipe(monkeypatch, has_memory):
    if not has_memory:
        monkeypatch.delattr(os, "memfd_create", raising=False)
    env, alone = SubprocVecEnv([Mixed] * 3, "fork", n_workers=2), DummyVecEnv([Mixed] * 3)
    env.reset(), alone.reset()
    sizes, read = [], env._read
    monkeypatch.setattr(env, "_read", lambda number: sizes.append(len(reply := read(number))) or reply)

    first = by_path(env.observation_space, env.step([2, 3, 4])[0])
    env.step([5, 5, 5])

    for path, expected in by_path(env.observation_space, alone.step([2, 3, 4])[0]).items():
        np.testing.assert_array_equal(first[path], expected, strict=True)
    assert (max(sizes) < 64 * 64) == hasattr(os, "memfd_create")


@pytest.mark.skipif(not hasattr(os, "memfd_create"), reason="there is no shared memory")
def test_closing_frees_the_shared_memory():
    def held():
        files = [os.path.realpath(path) for path in Path("/proc/self/fd").iterdir()]
        return "".join([Path("/proc/self/maps").read_text(), *files]).count("memfd:observations")

    gc.collect()
    before = held()
    env = SubprocVecEnv([cartpole] * 3, "fork")
    env.reset()
    observations = env.step([0, 0, 0])[0]
    assert held() > before
    env.close()
    assert held() == before and np.isfinite(observations).all()

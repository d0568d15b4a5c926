import numpy as np
import pytest

from baselines_tf2.common.vec_env import as_vec_env

ale = pytest.importorskip("ale_py.vector_env")


def play(mode, **options):
    """Breakout, in which the first member serves and misses. Returns the steps, and its infos at its episodes' ends."""
    env = as_vec_env(ale.AtariVectorEnv("breakout", 2, use_fire_reset=False, autoreset_mode=mode, **options))
    env.seed(0)
    env.reset()
    steps = [env.step([1, 0]) for _ in range(80)]
    return steps, [infos[0] for _, _, dones, infos in steps if dones[0]]


def test_restarting_members_ourselves_gives_what_its_same_step_mode_does():
    with pytest.warns(UserWarning, match="lives left.*life_loss_info=True and autoreset_mode='SameStep'"):
        ours, our_ends = play("NextStep", episodic_life=True)
    theirs, their_ends = play("SameStep", episodic_life=True)

    for part in range(3):
        np.testing.assert_array_equal([step[part] for step in ours], [step[part] for step in theirs])
    np.testing.assert_array_equal(*[[x["terminal_observation"] for x in ends] for ends in (our_ends, their_ends)])
    assert len(our_ends) == 3


def test_the_game_goes_on_after_a_lost_life_in_same_step_mode():
    assert [info["lives"] for info in play("SameStep", life_loss_info=True)[1]] == [4, 3, 2]


def test_the_asynchronous_mode_is_refused():
    with pytest.raises(ValueError, match="leave out batch_size"):
        as_vec_env(ale.AtariVectorEnv("breakout", 2, batch_size=1)).reset()

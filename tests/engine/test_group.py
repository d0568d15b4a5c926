"""Two processes under a real launcher."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from baselines_tf2.common.vec_env import DummyVecEnv
from baselines_tf2.engine import group
from tests.core.on_policy.toys import Corridor, small_model

LAUNCHER = Path(sys.executable).with_name("mpirun")
SCRIPT = """
import sys
sys.path.insert(0, {root!r})
import numpy as np
from baselines_tf2.engine.launcher import rank
from tests.engine.test_group import critic_model
from tests.core.on_policy.toys import Corridor, small_model

if rank():
    small_model("TRPO", Corridor()).predict(np.zeros(2))  # alone, which must not wait for the other
models = {{name: small_model(name, Corridor(phase=rank()), seed=None, verbose=1 - rank()) for name in ("TRPO", "PPO1")}}
models["PPO2"] = critic_model(Corridor(3, phase=rank()), data_parallel=True)
stopping = dict(data_parallel=True, nminibatches=1, noptepochs=30, learning_rate=0.02, cliprange=9, target_kl=0.003)
models["early"] = small_model("PPO2", Corridor(3, phase=rank()), **stopping)  # the ranks' own divergences differ
for name, model in models.items():
    first = model.get_parameters()
    model.learn(8 if name in ("PPO2", "early") else 48)
    moved = any(not np.array_equal(x, first[key]) for key, x in model.get_parameters().items())
    extra = dict(steps=model.num_timesteps, moved=moved, episodes=len(model.ep_info_buf), draw=model.np_random.rand())
    np.savez(f"{{name}}_{{rank()}}", **model.get_parameters(), **extra)

models["PPO1"].learn(1000, lambda *_: rank() == 0)  # a callback in one process stops both
np.save(f"stopped_{{rank()}}", models["PPO1"].num_timesteps)
models["PPO1"].learn(10**9, lambda *_: 1 / (1 - rank()))
"""


def critic_model(env, **kwargs):
    """Each process normalizes its own advantages, so only the critic's step must equal that on the joined batch."""
    settings = {"nminibatches": 1, "noptepochs": 3, "max_grad_norm": None, "learning_rate": 0.01, "cliprange_vf": -1}
    return small_model("PPO2", env, policy_kwargs={"layers": [4]}, **settings, **kwargs)


@pytest.mark.skipif(not LAUNCHER.exists(), reason="needs the extra mpi")
def test_two_ranks_train_one_model_and_an_exception_ends_the_job():
    Path("train.py").write_text(SCRIPT.format(root=str(Path(__file__).parents[2])))

    job = subprocess.run(
        [LAUNCHER, "-np", "2", sys.executable, "train.py"], capture_output=True, text=True, timeout=300
    )

    assert job.returncode != 0 and "ZeroDivisionError" in job.stderr, job.stderr
    for name, steps, episodes in [("TRPO", 48, 2), ("PPO1", 48, 2), ("early", 8, 2), ("PPO2", 8, 2)]:
        first, second = (dict(np.load(f"{name}_{rank}.npz")) for rank in range(2))
        assert first.pop("draw") != second.pop("draw")
        assert all(np.array_equal(first[key], second[key]) for key in first)
        assert (first["steps"], first["moved"], first["episodes"]) == (steps, True, episodes)
    assert job.stdout.count("optimgain") == 3 and np.load("stopped_0.npy") == 16

    alone = critic_model(DummyVecEnv([lambda: Corridor(3, phase=0), lambda: Corridor(3, phase=1)]))
    start, joined = alone.get_parameters(), alone.learn(8).get_parameters()
    for name in (name for name in joined if "/vf" in name):
        assert first[name] == pytest.approx(joined[name], abs=1e-5) and first[name] != pytest.approx(
            start[name], abs=1e-3
        )


def test_a_launcher_without_mpi4py_is_explained(monkeypatch):
    monkeypatch.setattr(os, "environ", {**os.environ, "PMI_SIZE": "2", "PMI_RANK": "0"})
    monkeypatch.setitem(sys.modules, "mpi4py.MPI", None)
    group._mpi_group.cache_clear()
    model = small_model("TRPO", Corridor())

    with pytest.raises(ImportError, match="pip install mpi4py mpich"):
        model.learn(8)


ENDINGS = """
import sys
from baselines_tf2.engine import group, launcher

def leave():
    {leaving}

try:
    sys.exit(3)
except SystemExit as caught:
    assert caught.code == 3
if {early} and launcher.rank():
    leave()
peers = group.launched_group()
peers.gather(0)
if launcher.rank():
    leave()
{staying}
print("finished")
"""


@pytest.mark.slow
@pytest.mark.skipif(not LAUNCHER.exists(), reason="needs the extra mpi")
@pytest.mark.parametrize(
    ("early", "leaving", "staying", "message"),
    [
        (True, "sys.exit('no simulator')", "", "no simulator"),
        (False, "raise SystemExit", "peers.gather(1)", "Rank 1 has ended"),
        (False, "sys.exit(0)", "import time; time.sleep(1)", None),
        (False, "from mpi4py import MPI; MPI.Finalize(); sys.exit()", "", None),
    ],
)
def test_a_rank_that_exits_ends_the_job_unless_it_succeeded_and_is_not_needed(early, leaving, staying, message):
    Path("job.py").write_text(ENDINGS.format(early=early, leaving=leaving, staying=staying))

    job = subprocess.run([LAUNCHER, "-np", "2", sys.executable, "job.py"], capture_output=True, text=True, timeout=300)

    if message is None:
        assert (job.returncode, job.stdout) == (0, "finished\n"), job.stderr
    else:
        assert job.returncode != 0 and message in job.stderr and "finished" not in job.stdout

import copy
import json
import os
from pathlib import Path

import numpy as np
import pytest

from baselines_tf2 import DQN, HER, logger
from baselines_tf2.common.bit_flipping_env import BitFlippingEnv
from baselines_tf2.common.callbacks import EvalCallback, StopTrainingOnNoModelImprovement
from baselines_tf2.engine.backend import tf
from baselines_tf2.reporting import metrics
from baselines_tf2.reporting.metrics import successes_in
from baselines_tf2.reporting.tensorboard import TensorboardWriter, read_scalars
from baselines_tf2.reporting.writers import CSVWriter, MetricsWriter, MLflowWriter, RunInfo, WandbWriter
from tests.core.models import OFF_POLICY, ON_POLICY, small
from tests.reporting import trackers
from tests.toy_envs import NewCounter


class Recorder(MetricsWriter):
    def __init__(self):
        self.rows, self.runs, self.failures = [], [], []

    def start(self, run):
        self.runs.append(run)

    def write(self, values, step):
        self.rows.append((step, values))

    def end(self, failed):
        self.failures.append(failed)

    def series(self, key):
        return [(step, values[key]) for step, values in self.rows if key in values]


class EveryOtherSucceeds(NewCounter):
    """Episodes of 3 steps with a return of 3."""

    def step(self, action):
        observation, _, *ends, _ = super().step(action)
        return observation, 1.0, *ends, {"is_success": observation[0] % 2 == 0}


def idle(writer=None, **options):
    """A model that compiles no update, and reports every 6 steps."""
    model = DQN("MlpPolicy", EveryOtherSucceeds(), learning_starts=1000, policy_kwargs={"layers": [2]}, **options)
    model.metrics_interval = 6
    return model if writer is None else model.add_writer(writer)


@pytest.mark.parametrize(
    "name", [x if x in ("PPO2", "DQN") else pytest.param(x, marks=pytest.mark.slow) for x in (*ON_POLICY, *OFF_POLICY)]
)
def test_every_algorithm_reports_under_the_same_keys(name, capsys):
    model, recorder = small(name), Recorder()
    model.add_writer(recorder).learn(48)
    step, row = recorder.rows[-1]
    expected = {"rollout/ep_rew_mean", "rollout/ep_len_mean", "time/fps", "time/episodes", "time/time_elapsed"}
    if name in ON_POLICY:
        expected |= {"train/entropy", "train/value_loss", "train/explained_variance"}
    else:
        expected |= {"train/loss"} if name == "DQN" else {"train/critic_loss", "train/policy_loss"}
    assert expected <= row.keys() and step == model.num_timesteps
    assert name in ("TRPO", "DDPG") or row["train/learning_rate"] > 0
    assert row["rollout/ep_rew_mean"] == np.mean([episode["r"] for episode in model.ep_info_buf])
    assert recorder.runs[0].hyperparameters["gamma"] == model.gamma
    assert json.dumps(recorder.runs[0].hyperparameters) and not capsys.readouterr().out


@pytest.mark.parametrize("verbose", [0, 1])
def test_scores_successes_and_own_values_arrive_whatever_verbose_is(verbose):
    def own_values(locals_, _globals):
        step = locals_["self"].num_timesteps
        logger.logkv_mean("own/mean_step", step)
        logger.logkvs({"own/first": np.float32([7]), "own/text": "seven"} if step == 1 else {})

    recorder = Recorder()
    evaluation = EvalCallback(EveryOtherSucceeds(), eval_freq=10, n_eval_episodes=4, verbose=0)
    with logger.ScopedConfigure("log", ["csv"]):
        idle(recorder, verbose=verbose).learn(14, [own_values, evaluation], log_interval=1)
    # A row is written before the callbacks see its step.
    assert recorder.series("own/mean_step") == [(6, pytest.approx(3)), (12, pytest.approx(8.5)), (14, 13)]
    assert (recorder.series("own/first"), recorder.series("own/text")) == ([(6, 7)], [])
    assert recorder.series("rollout/success_rate") == [(6, 0.5), (12, 0.5), (14, 0.5)]
    scores = {"eval/mean_reward": 3, "eval/std_reward": 0, "eval/mean_ep_length": 3, "eval/success_rate": 0.5}
    assert (10, scores) in recorder.rows and not recorder.series("steps")
    old_keys = set(logger.read_csv("log/progress.csv"))
    assert {"steps", "own/text"} <= old_keys if verbose else not old_keys
    assert not any(key.startswith(("eval/", "time/")) for key in old_keys)


def test_without_a_writer_nothing_is_collected_and_copies_have_none():
    recorder, streams = Recorder(), []
    model = idle(recorder).add_writer(recorder)
    with pytest.raises(ZeroDivisionError):
        model.learn(3, lambda *_: 1 / 0)
    model.learn(3)
    twin = copy.deepcopy(model)
    twin.set_env(EveryOtherSucceeds())
    model.remove_writer(recorder)
    for each in (model, twin):
        each.learn(1, lambda *_: streams.append(metrics.current()))
    assert recorder.failures == [True, False] and streams == [None, None]
    with pytest.raises(TypeError, match="an instance of"):
        model.add_writer(Recorder)


def test_her_reports_its_successes():
    recorder = Recorder()
    model = HER("MlpPolicy", BitFlippingEnv(2, max_steps=2), DQN, seed=0)
    model.add_writer(recorder).learn(30)
    assert recorder.series("rollout/success_rate") == [(30, np.mean(model._collector.successes))]


def test_training_stops_once_evaluations_stall():
    stall = StopTrainingOnNoModelImprovement(2)
    model = idle().learn(99, EvalCallback(EveryOtherSucceeds(), eval_freq=2, callback_after_eval=stall, verbose=0))
    assert model.num_timesteps == 8  # the first score, two that may fail to beat it, and one more
    with pytest.raises(ValueError, match="callback_after_eval"):
        model.learn(1, EvalCallback(EveryOtherSucceeds(), StopTrainingOnNoModelImprovement(2)))


def test_a_csv_file_is_carried_on_taken_back_or_set_aside():
    def written(run, *rows):
        writer = CSVWriter("logs/progress.csv")
        writer.start(run)
        for step, values in rows:
            writer.write(values, step)
        return Path("logs/progress.csv").read_text().splitlines()

    header = "time/total_timesteps,a,'=b"
    assert written(RunInfo("", {}), (1, {"a": 0.5}), (2, {"=b": 1.5}), (3, {"a": 2.5}))[::3] == [header, "3,2.5,"]
    resumed = written(RunInfo("", {}, 2, continues=True, resumes=True), (3, {"a": 9.5}))
    assert resumed == [header, "1,0.5,", "2,,1.5", "3,9.5,"]
    assert written(RunInfo("", {}, 0, continues=True), (1, {"a": 0.5})) == [*resumed, "1,0.5,"]
    with pytest.warns(UserWarning, match="progress.1.csv"):
        assert written(RunInfo("", {})) == ["time/total_timesteps"]


@pytest.mark.parametrize("scheme", ["ram", "file"])
def test_tensorboard_gets_the_stream_at_a_url(scheme, tmp_path):
    url = f"ram://{tmp_path.name}" if scheme == "ram" else (tmp_path / "boards").as_uri()
    idle(tensorboard_log=url).learn(3).learn(6)
    (name,) = tf.io.gfile.listdir(f"{url}/DQN_2")
    assert {("episode_reward", 3, 3), ("rollout/ep_rew_mean", 6, 3)} <= set(read_scalars(f"{url}/DQN_2/{name}"))
    assert os.listdir() == ([] if scheme == "ram" else ["boards"])
    with pytest.raises(OSError, match="cannot write to nowhere://x"), TensorboardWriter(None, "nowhere://x", "run"):
        pass


def test_mlflow_keeps_one_run_over_several_calls(monkeypatch, tmp_path):
    mlflow = trackers.local_mlflow(monkeypatch, tmp_path)
    writer = MLflowWriter("counting", tags={"owner": "tests"})
    model = idle(writer, gamma=0.5).learn(6)
    assert writer.client.get_run(writer.run_id).info.status == "FINISHED"
    model.gamma = 0.25
    model.learn(6, lambda *_: logger.logkv("../% odd", 1), reset_num_timesteps=False)
    with pytest.raises(ZeroDivisionError):
        model.learn(1, lambda *_: 1 / 0)
    (run,) = writer.client.search_runs([writer.client.get_experiment_by_name("counting").experiment_id])
    history = writer.client.get_metric_history(writer.run_id, "rollout/ep_rew_mean")
    assert [(x.step, x.value) for x in history] == [(6, 3), (12, 3)] and run.data.metrics["_./_ odd"] == 1
    assert (run.data.params["gamma"], run.data.tags["owner"], run.info.status) == ("0.5", "tests", "FAILED")
    with mlflow.start_run() as own:
        idle(MLflowWriter()).learn(3)
        joined = writer.client.get_run(own.info.run_id)
    assert (joined.info.status, joined.data.metrics["time/episodes"]) == ("RUNNING", 1)


@pytest.mark.slow
def test_wandb_gets_the_timestep_as_its_axis(monkeypatch, tmp_path):
    wandb = trackers.offline_wandb(monkeypatch, tmp_path)
    try:
        with WandbWriter(project="counting") as writer:
            idle(writer, gamma=0.5).learn(12).learn(3)  # The second call counts from 0 again.
            summary = writer.run.summary
            assert (summary["time/total_timesteps"], summary["rollout/ep_rew_mean"], summary["_step"]) == (3, 3, 2)
            assert (writer.run.config["gamma"], writer.run.project, writer.run.name) == (0.5, "counting", "DQN")
        (record,) = tmp_path.glob("wandb/offline-run-*/*.wandb")
        assert b"rollout/success_rate" in record.read_bytes()
        with wandb.init() as own:
            with WandbWriter() as writer:
                idle(writer).learn(3)
            own.log({"still_open": 1})
            assert own.summary["time/episodes"] == 1
    finally:
        wandb.teardown()


def test_only_numbers_count_as_successes():
    assert successes_in([True, 0, None, "goal", {"a": 1}, np.array([1, 0]), []]) == [1, 0, 0.5]


def test_a_success_in_words_does_not_stop_training():
    class Wordy(NewCounter):
        def step(self, action):
            return *super().step(action)[:4], {"is_success": "yes"}

    recorder = Recorder()
    DQN("MlpPolicy", Wordy(), learning_starts=1000).add_writer(recorder).learn(12)

    assert "rollout/ep_rew_mean" in recorder.rows[-1][1] and "rollout/success_rate" not in recorder.rows[-1][1]

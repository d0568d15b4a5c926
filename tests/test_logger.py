import csv
import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from baselines_tf2 import logger


@pytest.fixture(autouse=True)
def fresh_logger(monkeypatch):
    for name in ("OPENAI_LOGDIR", "OPENAI_LOG_FORMAT", "OPENAI_LOG_FORMAT_MPI"):
        monkeypatch.delenv(name, raising=False)
    yield
    logger.reset()
    logger.getkvs().clear()


def dump(row):
    logger.logkvs(row)
    logger.dumpkvs()


def test_the_table_is_the_one_stable_baselines_printed():
    stream = io.StringIO()
    row = {"s": "x" * 30, "a": 1.23456789, "big": 123456789, "f32": np.float32(1.23456789), "k" * 24: None}
    logger.HumanOutputFormat(stream).writekvs(row)
    assert stream.getvalue().splitlines() == [
        "-----------------------------------------------------",
        "| a                       | 1.23                    |",
        "| big                     | 123456789               |",
        "| f32                     | 1.2345679               |",
        "| kkkkkkkkkkkkkkkkkkkk... | None                    |",
        "| s                       | xxxxxxxxxxxxxxxxxxxx... |",
        "-----------------------------------------------------",
    ]


def test_keys_that_are_cut_to_the_same_text_keep_their_rows(capsys):
    dump({"k" * 30 + "a": 1, "k" * 30 + "b": 2})
    assert capsys.readouterr().out.count("kkk...") == 2


@pytest.mark.parametrize(
    ("name", "file", "read"),
    [
        ("csv", "progress.csv", logger.read_csv),
        ("json", "progress.json", logger.read_json),
        ("tensorboard", "tb", logger.read_tb),
    ],
)
def test_rows_are_read_back_with_late_keys_empty(name, file, read):
    logger.configure(Path("new/logs"), [name])
    dump({"a": np.float32(0.5), "note": "some, text", "array": np.arange(3)})
    dump({"a": 2, "b": np.int64(7)})
    frame = read(Path("new/logs", file))
    np.testing.assert_array_equal(frame[["a", "b"]], [[0.5, np.nan], [2, 7]])


def test_csv_text_stays_text():
    texts = ["=1+1", "@SUM(A1)", "-2+3", 'a,"b"\nc', "# 1", "'=x"]
    logger.configure(".", "csv")
    for text in texts:
        dump({"=key": text, "number": -1.5})
    dump({"=key": "é", "late": 1})
    with open("progress.csv", newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))
    assert rows[:2] == [["'=key", "number", "late"], ["'=1+1", "-1.5", ""]]
    assert not any(row[0].startswith(tuple("=@-+")) for row in rows)
    assert list(logger.read_csv("progress.csv")["=key"]) == [*texts, "é"]


def test_mean_restarts_with_each_row():
    for value in (1, 2, 6):
        logger.logkv_mean("m", value)
    assert logger.getkvs()["m"] == pytest.approx(3)
    logger.dumpkvs()
    logger.logkv_mean("m", 10)
    assert logger.getkvs() == {"m": 10}


def test_verbose_zero_silences_and_is_undone_after_an_error(capsys):
    with pytest.raises(KeyError), logger.SetVerbosity(0):
        logger.error("hidden")
        dump({"a": 1})
        raise KeyError
    with logger.SetVerbosity(1):
        logger.debug("hidden")
        logger.info("shown", 1)
    assert capsys.readouterr().out == "shown 1\n"


def test_an_unknown_format_empties_no_file():
    Path("progress.csv").write_text("kept")
    with pytest.raises(ValueError, match="'cvs'.*csv"):
        logger.configure(".", ["csv", "cvs"])
    assert Path("progress.csv").read_text() == "kept"


def test_environment_variables_configure_a_scope(monkeypatch):
    monkeypatch.setenv("OPENAI_LOGDIR", "there")
    monkeypatch.setenv("OPENAI_LOG_FORMAT", "log, json")
    with logger.ScopedConfigure():
        assert logger.get_dir() == "there"
    assert logger.get_dir() is None
    assert sorted(os.listdir("there")) == ["log.txt", "progress.json"]


def test_profile_adds_up_in_the_row():
    double = logger.profile("work")(lambda x: 2 * x)
    logger.logkv("wait_work", 100.0)
    assert double(2) == 4
    assert logger.getkvs()["wait_work"] > 100


def test_other_ranks_stay_silent_and_nothing_imports_tensorflow():
    script = (
        "import sys\n"
        "from baselines_tf2 import logger, results_plotter\n"
        "from baselines_tf2.common import TensorboardWriter, callbacks, set_global_seeds\n"
        "set_global_seeds(0); logger.info('a'); logger.configure('logs'); logger.logkv('a', 1); logger.dumpkvs()\n"
        "assert TensorboardWriter(None, 'logs', 'run').__enter__() is None\n"
        "logger.configure('logs', ['stdout', 'csv'])\n"
        "assert 'tensorflow' not in sys.modules"
    )
    output = subprocess.check_output([sys.executable, "-c", script], env={**os.environ, "PMI_RANK": "1"})
    assert output == b""
    assert os.listdir("logs") == ["progress-rank001.csv"]

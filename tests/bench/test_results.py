import warnings
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from baselines_tf2.bench import Monitor, load_results, results, untouched
from baselines_tf2.bench.monitor import LoadMonitorResultsError
from tests.toy_envs import OldCounter

HEADER = '#{"t_start": 100.5, "env_id": "Toy-v0"}\n'
TABLE = "r,l,t\n-1.5,10,2.25\n3.0,20,14.5\n"
LATER = '#{"t_start": 110.5, "env_id": null}\nr,l,t\n7.0,30,1.0\n'


def load(text):
    folder = Path("run [1]")
    folder.mkdir()
    (folder / "0.monitor.csv").write_bytes(text.encode())
    (folder / "1.monitor.csv").write_text(LATER)
    return load_results(folder)


@pytest.mark.parametrize(
    "text",
    [
        HEADER + TABLE,
        "\ufeff" + (HEADER + TABLE).replace("\n", "\r\n"),
        HEADER + TABLE.replace("\n", "\r\r\n"),
        HEADER + TABLE.rstrip(),
        HEADER + TABLE + HEADER + "r,l,t\n",
        HEADER + TABLE + "5.0,1",
        HEADER + TABLE + "5.0,12,",
        HEADER + TABLE + "5.0,12,1",
        '"#{""t_start"": 100.5"," ""env_id"": ""Toy-v0""}",,\nr,l,t,\n-1.5,10,2.25,\n,,,\n3,20,14.5,\n',
        '"#{""t_start"": 100.5, ""env_id"": ""Toy-v0""}";;\nr;l;t\n-1,5;10;2,25\n3;20;14,5\n',
        "My best run\n\n" + HEADER + "T\tR\tL\n2.25\t-1.5\t10\n14.5\t3\t20\n",
    ],
)
def test_files_as_users_keep_them(text):
    episodes = load(text)
    assert episodes[["index", "r", "l", "t"]].values.tolist() == [[0, -1.5, 10, 2.25], [0, 7, 30, 11], [1, 3, 20, 14.5]]
    assert len(episodes.columns) == 4 and episodes["l"].dtype == int


@pytest.mark.parametrize("text", ["", '#{"t_st', HEADER, HEADER + "r,l", HEADER + "r,l,t\n"])
def test_files_with_no_episodes_yet(text):
    assert load(text)["r"].tolist() == [7]
    alone = load_results("run [1]/0.monitor.csv")
    assert alone.empty and list(alone.columns) == ["index", "r", "l", "t"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "r;l;t\n1;1.000;2\n", "line 3 has '1.000' in column l"),
        (HEADER + 'r,l,t\n"1,234",10,2.5\n', "line 3 has '1,234' in column r"),
        (HEADER + "r,l,t\n1,2\n1,2,3\n", "line 3 does not match"),
        (HEADER + "r,l,t\n#VALUE!,2,3\n", "line 3 has '#VALUE!' in column r"),
        (HEADER + "1,2,3\n", "no line names the columns"),
    ],
)
def test_doubtful_files_are_explained(text, message):
    with pytest.raises(LoadMonitorResultsError, match=f"0.monitor.csv: {message}"):
        load(text)


@pytest.mark.parametrize(
    "table", ['r,l,t\n"1,234.5","1,000",2.5\n', "r;l;t\n1.234,5;1.000;2,5\n", "r;l;t\n1 234,5;1 000;2,5\n"]
)
def test_thousands_separators_that_can_mean_nothing_else(table):
    assert load(HEADER + table).values.tolist()[0] == [0, 1234.5, 1000, 2.5]


def test_a_lost_start_time_warns():
    with pytest.warns(UserWarning, match="lost its #t_start"):
        assert load(TABLE)["t"].tolist() == [1, 2.25, 14.5]


def test_the_json_format_of_openai_baselines():
    Path("0.monitor.json").write_text('{"t_start": 1.0}\n{"r": 2.0, "l": 3, "t": 4.0}\n')
    assert load_results(".").values.tolist() == [[0, 2, 3, 4]]


def test_a_folder_with_no_files():
    with pytest.raises(LoadMonitorResultsError, match="no file named"):
        load_results("missing")


NUMBERS = st.one_of(st.floats(allow_nan=False).map(repr), st.integers(-9, 999).map(str))
ODD = st.sampled_from(
    ["", "nan", "inf", "True", "None", "left", "e5", "1E5", "1.000", "-0", "+1", "007", "1_0", "1,2", "r", "9" * 20]
)
KEYWORDS = st.sampled_from([NUMBERS, st.sampled_from(["True", "False"]), st.sampled_from(["left", "up/2"]), ODD])


@given(st.data())
def test_the_quick_reader_agrees_with_the_careful_one_or_steps_aside(data):
    columns = [NUMBERS, st.integers(0, 999).map(str), NUMBERS, data.draw(KEYWORDS)]
    rows = [list(row) for row in data.draw(st.lists(st.tuples(*columns), min_size=1, max_size=4))]
    if data.draw(st.booleans()):
        rows[-1][data.draw(st.integers(0, 3))] = data.draw(ODD)
    lines = [HEADER, "r,l,t,note\r\n", *(",".join(row) + "\r\n" for row in rows)]

    earlier = untouched.read_untouched("".join(lines[:-1]).encode(), None)
    quick = untouched.read_untouched("".join(lines).encode(), earlier)

    if quick is not None:
        with warnings.catch_warnings(action="error"):
            pd.testing.assert_frame_equal(quick.episodes, results._from_csv(lines, "file"), rtol=1e-14, atol=1e-300)


def test_a_second_call_parses_only_the_new_episodes_and_notices_an_edit(monkeypatch):
    parsed, parse = [], untouched._parse
    monkeypatch.setattr(untouched, "_parse", lambda rows, names: parsed.append(rows.count(b"\n")) or parse(rows, names))
    monkeypatch.setattr(results, "_from_csv", None)
    env = Monitor(OldCounter(1), "run")

    def play(episodes):
        for _ in range(episodes):
            env.reset()
            env.step(0)
        return load_results(".")

    first = play(3)
    first.loc[:, "r"] = -1.0
    assert play(2)["r"].tolist() == play(0)["r"].tolist() == [1] * 5 and parsed == [3, 2]
    file = Path("run.monitor.csv")
    file.write_bytes(file.read_bytes().replace(b"\n1.0,", b"\n7.0,", 1))
    assert load_results(".")["r"].tolist() == [7, 1, 1, 1, 1]

import contextlib
import io
import json
import pickle
import subprocess
import sys
import zipfile
from collections import deque

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st

from baselines_tf2.storage import read_model, read_statistics, write_model, write_statistics
from tests.storage.samples import FILES, members_of, zipped

SPACES = [
    spaces.Box(np.float32([-np.inf, 0]), np.float32([1, np.inf])),
    spaces.Box(0, 255, (3, 2, 1), np.uint8),
    spaces.Box(0, 1, ()),
    spaces.Discrete(3, start=-1),
    spaces.MultiDiscrete([2, 3]),
    spaces.MultiBinary(4),
    spaces.MultiBinary([2, 3]),
    spaces.Dict(z=spaces.Discrete(2), a=spaces.Tuple([spaces.Discrete(4)])),
]


def round_trip(data, state):
    buffer = io.BytesIO()
    write_model(buffer, algorithm="A2C", data=data, parameters={"w:0": np.float32(2)}, state=state)
    return read_model(buffer)


def test_a_version_1_file_stays_readable():
    file = read_model(FILES / "version1.zip")
    assert (file.algorithm, file.format_version, file.action_space) == ("PPO2", 1, spaces.Discrete(3))
    assert file.arrays[0].tolist() == [[0, 1, 2], [3, 4, 5]]
    assert file.parameter_shapes == {"model/pi/w:0": (2, 3)}
    assert file.state["num_timesteps"] == 128 and file.state["slots"][0].tolist() == [1, 1, 1]
    assert file.hyperparameters == {
        "gamma": "0.9",
        "learning_rate": "schedule: 0.001 at the start, 0.0005 halfway, 0 at the end",
        "max_grad_norm": "inf",
        "policy_kwargs": "{'net_arch': [3]}",
    }


def test_a_version_2_file_stays_readable():
    file = read_model(FILES / "version2.zip")
    assert (file.format_version, file.state["input_dtype"], file.arrays[0].tolist()) == (2, "float32", [[0, 1, 2]])
    assert file.state["normalization"]["subclass"] == "Clipping"
    assert (file.state["slots"]["adam"].tolist(), file.state["replay"]["columns"][0].tolist()) == ([1, 1], [0, 1, 2, 3])


def test_only_a_file_that_version_1_would_misread_is_of_version_2():
    states = [{"normalization": None}, {"input_dtype": "float32"}, {"normalization": {"subclass": "Mine"}}]
    assert [round_trip({}, state).format_version for state in states] == [1, 2, 2]


def test_what_is_read_without_the_replay_buffer_is_still_verified():
    content = (FILES / "version2.zip").read_bytes().replace(np.arange(4.0).tobytes(), bytes(32))
    assert "replay" not in read_model(io.BytesIO(content), with_replay=False).state
    with pytest.raises(ValueError, match="damaged.*state_arrays"):
        read_model(io.BytesIO(content))


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_spaces_round_trip(space):
    file = round_trip({"action_space": space}, {"space": space})
    assert file.action_space == space == file.state["space"]
    assert repr(file.action_space) == repr(space)


def test_state_keeps_types_and_values():
    state = {
        "generator": np.random.RandomState(1).get_state(),
        "episodes": deque([{"r": np.float32(0.1), "l": 3}], maxlen=100),
        "by_index": {0: -np.inf, (1, 2): 2**100, ":kind:": b"\x00"},
        "arrays": [np.ones(3, np.uint8), np.arange(6.0).reshape(2, 3).T, np.zeros((0, 2)), np.array(True)],
    }
    loaded = round_trip({}, state).state
    assert repr(loaded) == repr(state)
    np.testing.assert_equal(loaded["generator"], state["generator"])
    assert all(array.flags.writeable and array.flags.aligned for array in loaded["arrays"])


def test_a_file_compressed_again_still_loads():
    assert read_model(zipped(members_of("version1.zip"), zipfile.ZIP_DEFLATED)).state["slots"][0].sum() == 3


def test_statistics_round_trip_at_the_exact_path(tmp_path):
    write_statistics("new/stats", {"obs_rms": {"mean": np.arange(2.0), "count": 3.5}, "training": False})
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["stats"]
    assert repr(read_statistics("new/stats")) == repr(
        {"obs_rms": {"mean": np.arange(2.0), "count": 3.5}, "training": False}
    )


def test_models_and_statistics_are_told_apart():
    write_statistics("stats.pkl", {})
    for path in ("stats.pkl", FILES / "vecnormalize.pkl", FILES / "obs_rms.pkl"):
        with pytest.raises(ValueError, match="VecNormalize.load"):
            read_model(path)
    for name in ("version1.zip", "ppo2_tf1.zip", "ppo2_tf1.pkl"):
        with pytest.raises(ValueError, match="is a model"):
            read_statistics(FILES / name)


def changed(name, **members):
    return zipped({**members_of(name), **members}).getvalue()


def npz(array_bytes):
    return {"parameters": zipped({"w.npy": array_bytes}).getvalue(), "parameter_list": '["w"]'}


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


BAD_FILES = {
    "empty": b"",
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
    "HTML page": b"\n\n<!DOCTYPE html><html>",
    "neither a zip": b"hello",
    "Stable-Baselines3": zipped({"data": "{}", "policy.pth": ""}).getvalue(),
    "Keras model": zipped({"config.json": "{}", "model.weights.h5": ""}).getvalue(),
    "Unpack it": zipped({"run/model.zip": ""}).getvalue(),
    "without the folder": zipped({"m/data": "", "m/parameter_list": ""}).getvalue(),
    "pickle of a list": pickle.dumps([1]),
    "truncated": (FILES / "ppo2_tf1.zip").read_bytes()[:-200],
    "damaged or truncated": (FILES / "ppo2_tf1.pkl").read_bytes()[:-200],
    "starts with zeros": bytes(100),
    "treated it as text": (FILES / "ppo2_tf1.pkl").read_bytes().decode(errors="replace").encode(),
    "damaged.*'metadatX'": b"metadatX".join((FILES / "version1.zip").read_bytes().rsplit(b"metadata", 1)),
    "damaged.*'dXta'": b"dXta".join((FILES / "ppo2_tf1.zip").read_bytes().rsplit(b"data", 1)),
    "'metadata' is missing": (FILES / "version1.zip").read_bytes().replace(b"metadata", b"metadatX"),
    "'parameter_list' is missing": zipped({"data": "{}", "parameters": ""}).getvalue(),
    "'data' is not JSON": changed("ppo2_tf1.zip", data="{'gamma': 1}"),
    "'state' holds None, not a dict": changed("version1.zip", state="null"),
    "'parameters' is no whole .npz": changed("version1.zip", parameters=""),
    "no format version": changed("version1.zip", metadata="{}"),
    "names no algorithm": changed("version1.zip", metadata='{"format_version": 1}'),
    "version 4.*Upgrade": changed("version1.zip", metadata='{"format_version": 4}'),
    "only arrays of numbers": changed("version1.zip", **npz(npy(np.array([print], object)))),
    "declared shape": changed(
        "ppo2_tf1.zip", **npz(npy(np.zeros(1)).replace(b"(1,), }" + b" " * 12, b"(1000000000000,), }"))
    ),
    "nested deeper": changed("version1.zip", data='{"a":' + "[" * 100 + "]" * 100 + "}"),
    "nested deeper than": changed("ppo2_tf1.zip", data="[" * 100_000),
    "space is larger": changed("version1.zip", data='{"a": {":kind:": "space", "type": "Discrete", "n": 10000000000}}'),
    "layer of 1,000,000 units": changed("version1.zip", data='{"policy_kwargs": {"net_arch": [{"pi": [1000000]}]}}'),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_is_named_for_what_it_is(message, tmp_path):
    (tmp_path / "m.zip").write_bytes(BAD_FILES[message])
    with pytest.raises(ValueError, match=f"'m.zip' is .*{message}"):
        read_model("m")


def test_an_old_file_of_weights_alone_is_read():
    members = {name: content for name, content in members_of("ppo2_tf1.zip").items() if name != "data"}
    assert read_model(zipped(members)).parameter_shapes == read_model(FILES / "ppo2_tf1.zip").parameter_shapes
    assert read_model(io.BytesIO(pickle.dumps((None, {"w": np.ones(2)})))).parameter_shapes == {"w": (2,)}


def test_a_flipped_bit_is_noticed():
    content = (FILES / "version1.zip").read_bytes()
    with pytest.raises(ValueError, match="damaged"):
        read_model(io.BytesIO(content.replace(np.ones(3).tobytes(), np.full(3, 2.0).tobytes())))


CAPPED = """
import resource, sys
from baselines_tf2.storage import read_model
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**27, used + 2**27))
for path in sys.argv[1:]:
    try:
        print(read_model(path).policy_name)
    except ValueError as error:
        print(error)
print([name for name in ("tensorflow", "keras", "gym") if name in sys.modules])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_oversized_files_are_refused_under_a_memory_cap_and_without_tensorflow(tmp_path):
    with zipfile.ZipFile("bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("data", "w") as member:
            for _ in range(160):
                member.write(bytes(2**20))
        archive.writestr("parameters", "")
    block = np.zeros(2**17)
    (tmp_path / "repeats.pkl").write_bytes(pickle.dumps(({}, [block] * 1000), 4))
    (tmp_path / "length.pkl").write_bytes(b"\x80\x04\x8e" + (2**40).to_bytes(8, "little"))
    (tmp_path / "memo.pkl").write_bytes(b"\x80\x04Nr\xff\xff\xff\x7f.")
    for name, size in (("huge.pkl", 2**32), ("large.pkl", 2**28)):
        with open(name, "wb") as sparse:
            sparse.write(b"\x80\x04")
            sparse.truncate(size)
    paths = ["huge.pkl", "large.pkl", "bomb.zip", "repeats.pkl", "length.pkl", "memo.pkl", str(FILES / "ppo2_tf1.zip")]
    run = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True, check=True)
    expected = ["a pickle of 4,294,967,296 bytes", "does not fit in the memory"]
    expected += ["unpacks to", "repeats its arrays", "damaged", "not a Stable Baselines model", "MlpPolicy", "[]"]
    for line, part in zip(run.stdout.splitlines(), expected, strict=True):
        assert part in line


EDITS = st.lists(st.tuples(st.floats(0, 1, exclude_max=True), st.integers(0, 255)), min_size=1, max_size=4)
JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.fixed_dictionaries(
            {
                ":kind:": st.sampled_from(
                    ["Partial", "Reference", "array", "space", "dict", "Member", "Table", "Instance"]
                )
            },
            optional=dict.fromkeys(
                ["function", "args", "keywords", "module", "cls", "value", "attributes", "type"], inner
            ),
        )
    ),
    max_leaves=6,
)


def assert_read_or_refused(content):
    with contextlib.suppress(ValueError):
        file = read_model(io.BytesIO(content))
        assert all(isinstance(text, str) for text in (file.policy_name, *file.hyperparameters.values()))
        assert all(array.dtype.kind in "biuf" for array in file.arrays)


@pytest.mark.parametrize("name", ["ppo2_tf1.pkl", "ppo2_tf1.zip", "version1.zip"])
@settings(max_examples=100)
@given(edits=EDITS)
def test_changed_bytes_give_a_model_or_a_value_error(name, edits):
    content = bytearray((FILES / name).read_bytes())
    for place, byte in edits:
        content[int(place * len(content))] = byte
    assert_read_or_refused(bytes(content))


@given(value=JSON)
def test_any_json_gives_a_model_or_a_value_error(value):
    assert_read_or_refused(changed("version1.zip", data=json.dumps({"policy": value, "learning_rate": value})))

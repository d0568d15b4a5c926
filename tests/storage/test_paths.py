import errno
import io
import os
from pathlib import Path

import numpy as np
import pytest

from baselines_tf2.storage import read_model, write_model


def save(path, number=1, state=None):
    write_model(path, algorithm="A2C", data={"n": number}, parameters={"w": np.ones(2)}, state=state or {})


def files():
    return sorted(str(path) for path in Path().rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("path", "written"),
    [
        ("m", "m.zip"),
        ("m.pkl", "m.pkl"),
        ("new/v1.0/m", "new/v1.0/m.zip"),
        ("model_0.5", "model_0.5"),
        (Path("m"), "m"),
        ("~/m", "home/m.zip"),
    ],
)
def test_a_model_loads_from_the_path_it_was_saved_to(path, written, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    save(path)
    assert files() == [written]
    for spelling in (
        str(path),
        Path(path),
        written,
        written if written.endswith((".zip", ".pkl")) else f"{written}.zip",
    ):
        assert read_model(spelling).data == {"n": 1}


def test_a_folder_of_the_same_name_is_no_obstacle():
    os.mkdir("CartPole-v1")
    save(Path("CartPole-v1"))
    assert files() == ["CartPole-v1.zip"]
    assert read_model("CartPole-v1").algorithm == "A2C"


def test_mistaken_paths_say_what_to_do():
    save("logs/best")
    with pytest.raises(ValueError, match="is a folder.*best.zip"):
        read_model("logs")
    with pytest.raises(ValueError, match="Add a file name"):
        save("logs/")
    with pytest.raises(FileNotFoundError, match="could not be found") as missing:
        read_model("absent")
    assert isinstance(missing.value, ValueError)
    with pytest.raises(TypeError, match="text mode"):
        read_model(io.StringIO())
    with pytest.raises(TypeError, match="got NoneType"):
        save(None)


def test_a_newer_namesake_is_pointed_out():
    save(Path("m"), 1)
    os.utime("m", (0, 0))
    save("m", 2)
    with pytest.warns(UserWarning, match="'m.zip' is newer"):
        assert read_model("m").data == {"n": 1}


def test_open_files_stay_open():
    with open("m.bin", "w+b") as file:
        save(file)
        assert read_model(file).data == {"n": 1}
        assert not file.closed


def test_a_failed_save_leaves_the_earlier_file_and_nothing_else(monkeypatch):
    def full_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    save("m", 1)
    with pytest.raises(TypeError, match="not plain data"):
        save("m", 2, {"thing": object()})
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        save("m", 3)
    assert files() == ["m.zip"]
    assert read_model("m").data == {"n": 1}


def test_saving_again_keeps_a_link_and_the_permissions():
    save("real")
    os.chmod("real.zip", 0o600)
    os.symlink("real.zip", "latest.zip")
    save("latest", 2)
    assert read_model("real").data == {"n": 2}
    assert os.stat("real.zip").st_mode & 0o777 == 0o600

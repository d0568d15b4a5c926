import re
import runpy
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "random_search.py"


def test_the_example_improves_and_films_one_member(capsys):
    ffmpeg = pytest.importorskip("imageio_ffmpeg")
    pytest.importorskip("pygame")

    runpy.run_path(str(EXAMPLE))["search"](n_envs=256, generations=3, folder="videos", episodes=2)

    means = [int(mean) for mean in re.findall(r"mean return (-?\d+)", capsys.readouterr().out)]
    (video,) = Path("videos").iterdir()
    frames = ffmpeg.read_frames(str(video))
    assert len(means) == 3 and means[-1] > means[0] + 200
    assert next(frames)["size"] == (500, 500) and sum(1 for _ in frames) == 201

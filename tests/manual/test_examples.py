"""The manual's examples run as they are printed, but for shorter training."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from baselines_tf2 import PPO2, logger
from baselines_tf2.common import make_vec_env
from baselines_tf2.common.vec_env import VecNormalize
from baselines_tf2.core.base import BaseRLModel
from tests.cli.commands import run
from tests.envs.vec_env.test_action_masks import TAXI

ROOT = Path(__file__).resolve().parents[2]
PAGES = {str(path.relative_to(ROOT)): path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("docs/**/*.md"))}
PAGES["README.md"] = (ROOT / "README.md").read_text(encoding="utf-8")
LONGEST = 2048
RUN_APART = ("docs/migration.md", "docs/tutorial.md")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


def anchors(text):
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", text, re.M)}


@pytest.fixture
def budgets(monkeypatch):
    """Cuts every budget short, and lists the model of each ``learn`` call."""
    taken, training = [], BaseRLModel._training

    def short_training(self, total_timesteps, *args, **kwargs):
        taken.append(self)
        return training(self, min(total_timesteps, LONGEST), *args, **kwargs)

    monkeypatch.setattr(BaseRLModel, "_training", short_training)
    yield taken
    logger.reset()


@pytest.mark.parametrize("page", [x for x in PAGES if blocks(x, "python") and x not in RUN_APART])
def test_a_pages_python_runs_from_top_to_bottom(page, budgets):
    # What the pages take the reader to have.
    Path("docs").symlink_to(ROOT / "docs")
    PPO2.load("docs/examples/tf1_cartpole.zip").save("model")
    VecNormalize(make_vec_env("CartPole-v1")).save_running_average("statistics")
    namespace = {"__name__": "__main__"}

    for block in blocks(page, "python"):
        exec(compile(block.replace("Taxi-v4", TAXI), page, "exec"), namespace)

    assert len(budgets) == "".join(blocks(page, "python")).count(".learn(")
    assert all(model.num_timesteps for model in budgets)


def test_the_tutorials_agent_learns_to_park(capsys):
    """The whole budget takes only seconds."""
    names = {"__name__": "__main__"}

    exec("".join(blocks("docs/tutorial.md", "python")), names)

    assert names["untrained"] < 0 < names["trained"]
    assert "Parked: True" in capsys.readouterr().out
    assert names["actions"].numpy().tolist() == [0, 2]
    assert Path("parking/curve.png").stat().st_size


def test_the_notebook_lines_supply_the_old_names():
    script = blocks("docs/migration.md", "python")[0] + "import stable_baselines; print(stable_baselines.__version__)"

    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "2.10.2\n"


def test_the_command_lines_tour(capsys, budgets):
    for line in blocks("docs/command-line.md", "sh")[0].splitlines():
        run(capsys, line.removeprefix("baselines-tf2 "))

    assert all(Path(name).stat().st_size for name in ("curves.png", "cartpole.mp4", "cartpole.onnx"))


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", PAGES[page], flags=re.DOTALL)

    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists()
        assert not anchor or anchor in anchors(target.read_text(encoding="utf-8"))

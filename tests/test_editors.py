"""Editors and type checkers, which run no import hook, see what a program sees."""

import ast
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import baselines_tf2

ROOT = Path(baselines_tf2.__file__).parents[1]
STUBS = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted(ROOT.glob("baselines_tf2/**/*.pyi"))
}
MISTAKES = """
from baselines_tf2 import PPO2, SAC
from baselines_tf2.common import make_vec_env
reveal_type(SAC.load("model"))
reveal_type(PPO2("MlpPolicy", make_vec_env("CartPole-v1")).learn(1000))
PPO2("MlpPolicy", "CartPole-v1", lerning_rate=1)
"""


@pytest.mark.parametrize("name", STUBS)
def test_a_stub_says_what_the_module_gives(name):
    module = importlib.import_module(name)
    imports = [node for node in ast.parse(STUBS[name].read_text()).body if isinstance(node, ast.ImportFrom)]
    homes = {alias.name: importlib.import_module(node.module) for node in imports for alias in node.names}

    if "*" in homes:
        assert module is homes["*"]
    else:
        assert set(module.__all__) <= set(homes) <= set(dir(module))
        assert all(getattr(module, x) is getattr(home, x) for x, home in homes.items())


@pytest.mark.slow
def test_mypy_finds_the_manuals_imports_and_a_users_mistake():
    pytest.importorskip("mypy")
    pages = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("docs/**/*.md"))
    imports = sorted(set(re.findall(r"^from baselines_tf2\S* import [\w, ]+$", pages, re.MULTILINE)))
    Path("script.py").write_text("\n".join([*imports, MISTAKES]))
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "--no-site-packages", "script.py"]

    report = subprocess.run(command, env=os.environ | {"MYPYPATH": str(ROOT)}, capture_output=True, text=True).stdout

    assert re.findall(r'Revealed type is "[\w.]*?(\w+)"', report) == ["SAC", "PPO2"]
    assert report.count("error:") == 1 and "lerning_rate" in report, report

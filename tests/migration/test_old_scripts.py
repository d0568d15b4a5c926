"""Whole scripts that pass on Stable Baselines 2.10.2. Each ends with its own assertions."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = sorted(Path(__file__).with_name("scripts").glob("*.py"))
COMMAND = ["-m", "baselines_tf2"]


@pytest.mark.slow
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_a_script_runs_under_the_launcher_and_once_migrated(script):
    name = shutil.copy(script, "script.py")
    for words in ([*COMMAND, "run", name], [*COMMAND, "migrate", "--write", name], [name]):
        result = subprocess.run([sys.executable, *words], capture_output=True, text=True, timeout=300)
        assert result.returncode == 0, result.stderr
        assert "To do by hand" not in result.stdout

"""Scripts with TF1-style policies. Each passes on Stable Baselines 2.10.2, and checks what its model has learned."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = sorted(path for path in Path(__file__).parent.glob("[a-z]*.py") if not path.name.startswith("test_"))


@pytest.mark.slow
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_script_runs_unchanged(script):
    result = subprocess.run([sys.executable, "-m", "baselines_tf2", "run", script], capture_output=True, text=True)

    assert result.returncode == 0, result.stderr

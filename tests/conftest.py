from pathlib import Path

import pytest
from hypothesis import settings

from baselines_tf2.envs.env_api import set_env_maker
from tests.quick_cases import QUICK_CASES

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=50)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        quick = QUICK_CASES.get(item.originalname)
        if quick and not item.callspec.id.startswith(tuple(quick.split())):
            item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    set_env_maker(None)  # importing the old gym chose it for the whole process, and most tests expect gymnasium


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    """Run each test in its own folder, so that relative paths land there."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def shared():
    """The folder of reference material beside the checkout, which users do not have."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the reference folder ../shared is absent")
    return folder

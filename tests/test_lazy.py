import sys
from types import ModuleType

import pytest

from baselines_tf2._lazy import lazy_attributes


def test_a_dependency_that_fails_to_import_is_not_taken_for_a_missing_name(tmp_path, monkeypatch):
    (tmp_path / "broken_home.py").write_text("len.exported = True")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "lazy_package", ModuleType("lazy_package"))
    sys.modules["lazy_package"].__getattr__ = lazy_attributes("lazy_package", {"PPO2": "broken_home"})

    with pytest.raises(ImportError, match="PPO2 could not be imported: .*no attribute 'exported'"):
        from lazy_package import PPO2  # noqa: F401

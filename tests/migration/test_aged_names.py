"""What NumPy and the standard library have removed. The launcher patches a process, so one script tries it all."""

import json
import random
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml

from baselines_tf2.migration.remedies import remedy_for

SCRIPT = """
import base64, collections, configparser, inspect, sys, threading, time, unittest
from collections import Iterable
from fractions import gcd

import numpy as np
from numpy import *
from numpy.lib.function_base import average
from numpy.lib.npyio import save
from numpy.core.numeric import NaN
from numpy.core.fromnumeric import product

assert isinstance([], Iterable) and isinstance({}, collections.Mapping) and gcd(12, 18) == 6 and time.clock() > 0
assert inspect.getargspec(lambda a, b=1, **c: 0)._asdict() == dict(
    args=["a", "b"], varargs=None, keywords="c", defaults=(1,)
)
assert base64.decodestring(b"YQ==") == b"a" and threading.current_thread().isAlive()
assert issubclass(configparser.SafeConfigParser, configparser.ConfigParser)

assert Inf == np.inf and average([1, 3]) == 2 and save is np.save and np.lib.pad([1], 1).tolist() == [0, 1, 0]
assert np.cast["int8"](1.5) == 1 and np.alen(3) == 1 and np.msort([[2], [1]]).tolist() == [[1], [2]]
assert np.find_common_type([np.float32], [np.float64]) == np.float32 and np.issubsctype(np.ones(1), np.floating)
assert np.array([1, np.array([2.0])], np.float32).tolist() == [1, 2] and np.array([[1, 2], [3]]).shape == (2,)
try:
    np.array([[1, 2], [3]], dtype=float)
except ValueError:
    print("still refused")

sys.path[:] = []
import joblib
"""


def test_the_launcher_supplies_them_and_names_the_remedy_for_a_missing_package():
    Path("a.py").write_text(SCRIPT)
    command = [sys.executable, "-m", "baselines_tf2", "run", "a.py"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    *_, error, last = result.stderr.splitlines()
    assert (result.stdout, error) == ("still refused\n", "ModuleNotFoundError: No module named 'joblib'")
    assert '"legacy"' in last and last.endswith("pip install joblib") and result.returncode == 1


@pytest.mark.parametrize(
    ("mistake", "remedy"),
    [
        (lambda: np.asarray([[1], [1, 2]]), "dtype=object"),
        (lambda: np.uint8(1) + 300, "astype(int)"),
        (lambda: np.zeros(2).__setitem__(0, [1, 2]), "one element"),
        (lambda: np.ones(2).ptp(), "np.ptp(x)"),
        (lambda: np.vstack(map(np.ones, [1, 1])), "list()"),
        (lambda: np.histogram([1], normed=True), "density"),
        (lambda: open("a", "rU"), "mode U"),  # noqa: SIM115, UP015
        (lambda: json.loads("1", encoding="utf-8"), "json's encoding"),
        (lambda: np.npv, "numpy-financial"),
        (lambda: np.who, "migration_guide"),
        (lambda: random.sample({1}, 1), "list(population)"),
        (lambda: random.seed(np.int64(1)), "int(seed)"),
        (lambda: ElementTree.Element("a").getchildren(), "list(element)"),
        (lambda: yaml.load("a"), "safe_load"),
        (lambda: __import__("mujoco_py"), "mujoco package"),
    ],
)
def test_real_errors_are_recognized(mistake, remedy):
    with pytest.raises(Exception) as caught:
        mistake()
    assert remedy in remedy_for(caught.value)


def test_the_error_of_a_newer_numpy_is_recognized_and_ordinary_ones_are_not():
    assert "numpy<2.3" in remedy_for(TypeError("list indices must be integers or slices, not numpy.bool"))
    assert remedy_for(ZeroDivisionError("division by zero")) is None
    assert remedy_for(ModuleNotFoundError("No module named 'my_env'")) is None

"""Choose between TensorFlow's internals, on the releases that the tests were run on, and its public calls."""

import importlib
from typing import Any

from baselines_tf2.engine.backend import tf

#: Add a release when ``make versions`` passes on it.
TESTED_RELEASES = ("2.19", "2.20", "2.21", "2.22")
is_tested = ".".join(tf.__version__.split(".")[:2]) in TESTED_RELEASES

#: One of two modules with the same functions.
calls: Any = importlib.import_module(f"baselines_tf2.engine.{'internals' if is_tested else 'public_calls'}")
calls.prepare()

"""Import TensorFlow and Keras with the settings that they read only once. The user's own settings win."""

import contextlib
import gc
import os
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np

from baselines_tf2.engine.deferred import Deferred, unused_imports_deferred

_NOTICES = (
    b"oneDNN custom operations are on",
    b"before absl::InitializeLog()",
    b"when one has already been registered",  # this and the next are from TensorFlow 2.19
    b"computation placer already registered",
)


def _flush_stderr() -> None:
    if sys.stderr is not None:
        sys.stderr.flush()


@contextlib.contextmanager
def _without_notices() -> Iterator[None]:
    """Hold back standard error, and pass on all but the notices that TensorFlow prints before it reads a log level."""
    try:
        descriptor = os.dup(2)
    except OSError:  # it is closed
        yield
        return
    _flush_stderr()
    with open(descriptor, "wb") as stderr, tempfile.TemporaryFile() as held:
        os.dup2(held.fileno(), 2)
        try:
            yield
        finally:
            _flush_stderr()
            os.dup2(descriptor, 2)
            held.seek(0)
            stderr.writelines(line for line in held if not any(notice in line for notice in _NOTICES))


@contextlib.contextmanager
def _without_collections() -> Iterator[None]:
    """An import makes no garbage, but searching its objects for some takes a tenth of its time."""
    if not gc.isenabled() or gc.get_freeze_count():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # with the next line, this moves them to the oldest generation unsearched
        gc.unfreeze()
        gc.enable()


# TensorFlow logs a dozen lines at start-up, some at error level on a machine that merely has no GPU.
# Real failures are raised as exceptions whatever the level.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("KERAS_BACKEND", "tensorflow")
# Otherwise the first tensor takes all of a GPU's memory, and leaves none for a second process.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
# NumPy 2.4 and later report AVX-512 under the second name.
if {"AVX512F", "X86_V4"} & set(np.show_config(mode="dicts")["SIMD Extensions"].get("found", ())):
    # Convolutions are faster with oneDNN, which TensorFlow turns on by itself only for some processors.
    # With AVX2 alone it convolves a single image with a reference kernel, which is a hundred times slower.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")

with _without_notices(), _without_collections(), unused_imports_deferred():
    import keras
    import tensorflow as tf

if keras.backend.backend() != "tensorflow":
    raise ImportError(
        f"Keras is set to run on {keras.backend.backend()}, but baselines_tf2 needs it on TensorFlow. "
        "Set the environment variable KERAS_BACKEND=tensorflow before Keras is imported."
    )

tfp: Any = Deferred("tensorflow_probability")

__all__ = ["keras", "tf", "tfp"]

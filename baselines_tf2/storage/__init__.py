"""Model files as plain data. Nothing here imports TensorFlow, knows a model class or runs stored code."""

from baselines_tf2.storage.archive import FORMAT_VERSION
from baselines_tf2.storage.contents import ModelFile
from baselines_tf2.storage.models import read_model, write_model
from baselines_tf2.storage.statistics import read_statistics, write_statistics

__all__ = ["FORMAT_VERSION", "ModelFile", "read_model", "read_statistics", "write_model", "write_statistics"]

"""Recording episodes, and reading the records."""

from baselines_tf2.bench.monitor import Monitor, load_results

__all__ = ["Monitor", "load_results"]

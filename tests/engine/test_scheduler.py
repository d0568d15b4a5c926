"""XLA's threads are used only where they pay."""

import os

import pytest

from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import CompiledFunction
from baselines_tf2.engine.versions import calls


@pytest.mark.parametrize(("size", "in_turn"), [(85_000, True), (400_000, False)])
def test_only_a_wide_update_hands_its_operations_to_other_threads(size, in_turn, monkeypatch):
    seen, caller = [], calls.caller

    def noting(*args, **kwargs):
        run = caller(*args, **kwargs)
        return lambda arguments: seen.append(os.environ["XLA_FLAGS"]) or run(arguments)

    monkeypatch.setattr(calls, "caller", noting)
    CompiledFunction(lambda state, _: ({"x": state["x"] + 1}, {}), True)({"x": tf.zeros(size)}, {})

    assert ["concurrency_optimized_scheduler=false" in flags for flags in seen] == [in_turn]

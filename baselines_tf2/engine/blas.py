"""Keep NumPy's matrix products on one thread while a policy acts.

OpenBLAS shares a product of middling size among its threads, which gains nothing. They then spin for a tenth of a
second in wait for the next one, on the cores that the env's workers or the update need.
"""

import functools
from collections.abc import Callable
from typing import Any

from baselines_tf2.engine import forks

#: In multiplications. OpenBLAS keeps a smaller product on one thread by itself, and a larger one gains from more.
MIDDLING = range(2**18, 2**26)

_limiting = forks.safe_lock()


@functools.cache
def _libraries() -> list[Any]:
    import threadpoolctl  # its search of the loaded libraries is of no use to small networks

    return threadpoolctl.ThreadpoolController().select(internal_api="openblas").lib_controllers


def on_one_thread(function: Callable[..., Any], *args: Any) -> Any:
    """Call the function, and then give NumPy its threads back."""
    with _limiting:
        counts = [(library, library.get_num_threads()) for library in _libraries()]
        try:
            for library, _ in counts:
                library.set_num_threads(1)
            return function(*args)
        finally:
            for library, count in counts:
                library.set_num_threads(count)

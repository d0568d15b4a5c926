"""The conjugate gradient method in NumPy."""

from collections.abc import Callable
from typing import Any, Optional

import numpy as np


def conjugate_gradient(
    f_ax: Callable[[np.ndarray], np.ndarray],
    b_vec: np.ndarray,
    cg_iters: int = 10,
    callback: Optional[Callable[[np.ndarray], Any]] = None,
    verbose: bool = False,
    residual_tol: float = 1e-10,
) -> np.ndarray:
    """Approximately solve ``A x = b`` for a symmetric positive definite ``A`` (Hestenes and Stiefel 1952).

    :param f_ax: multiplies a vector by ``A``.
    :param callback: given the estimate before each iteration, and the final one.
    :param verbose: print the squared residual and the norm of each of those estimates.
    :param residual_tol: stop when an iteration leaves a squared residual below this.
    """
    residual = direction = np.array(b_vec, np.result_type(np.asarray(b_vec), np.float32))
    solution = np.zeros_like(residual)
    error = residual @ residual

    def report(iteration: int) -> None:
        if callback is not None:
            callback(solution)
        if verbose:
            print(f"{iteration:10d} {error:10.3g} {np.linalg.norm(solution):10.3g}")

    if verbose:
        print(f"{'iter':>10} residual norm {'soln norm':>10}")
    report(0)
    for iteration in range(1, cg_iters + 1):
        if error == 0:
            break
        product = f_ax(direction)
        step = error / (direction @ product)
        solution, residual = solution + step * direction, residual - step * product
        previous_error, error = error, residual @ residual
        direction = residual + error / previous_error * direction
        report(iteration)
        if error < residual_tol:
            break
    return solution

"""NumPy arrays from untrusted bytes: numbers only, and never larger than the bytes that are there."""

import math
import re
from collections.abc import Sequence
from typing import Any, Optional

import numpy as np

_NUMERIC = re.compile(r"[<>|=]?(b1|[iu][1248]|f[248])")
_NPY_HEADER = re.compile(rb"\{'descr': '([^']*)', 'fortran_order': (True|False), 'shape': \(([\d, ]*)\), \}\s*")


class Joined:
    """Bytes objects of one length that are stored as the rows of an array, which exists only while it is written."""

    dtype = np.dtype(np.uint8)

    def __init__(self, rows: Sequence[bytes]) -> None:
        self._rows, self.shape, self.nbytes = rows, (len(rows), len(rows[0])), len(rows) * len(rows[0])

    def __array__(self, dtype: Optional[np.dtype] = None, copy: Optional[bool] = None) -> np.ndarray:
        return np.frombuffer(b"".join(self._rows), self.dtype).reshape(self.shape)


def is_numeric(value: Any) -> bool:
    """Whether a value is a NumPy array or scalar of a type that files can hold."""
    return isinstance(value, (np.ndarray, np.generic)) and _NUMERIC.fullmatch(value.dtype.str) is not None


def numeric_dtype(code: str) -> np.dtype:
    """The dtype for a code such as ``<f4``."""
    if not _NUMERIC.fullmatch(code):
        raise ValueError(f"an array has the type {code[:20]!r}, and only arrays of numbers are read")
    return np.dtype(code)


def array_from(buffer: Any, code: str, shape: Sequence[int], fortran: bool = False) -> np.ndarray:
    """View a buffer as an array that fills it exactly."""
    dtype = numeric_dtype(code)
    valid = len(shape) <= 32 and all(isinstance(size, int) and 0 <= size < 2**63 for size in shape)
    if not valid or math.prod(shape) * dtype.itemsize != len(buffer):
        raise ValueError(f"an array's declared shape does not match its {len(buffer)} bytes")
    array = np.frombuffer(buffer, dtype).reshape(shape, order="F" if fortran else "C")
    return array.astype(dtype.newbyteorder("="), copy=False)


def parse_npy(content: bytes) -> np.ndarray:
    """Read the bytes of a ``.npy`` file."""
    start = 10 if content[6:7] == b"\x01" else 12
    end = start + int.from_bytes(content[8:start], "little")
    header = _NPY_HEADER.fullmatch(content[start:end])
    if not content.startswith(b"\x93NUMPY") or header is None:
        raise ValueError("a parameter is not a NumPy array of numbers")
    shape = [int(size) for size in header[3].replace(b",", b" ").split()]
    return array_from(bytearray(memoryview(content)[end:]), header[1].decode(), shape, header[2] == b"True")

"""The quick way to read a monitor file that is as Monitor wrote it. Any other is left to the careful reader."""

import io
import re
from typing import Any, NamedTuple, Optional

from baselines_tf2.reporting.tables.frames import is_word

_HEAD = re.compile(rb'#\{"t_start": (\d+(?:\.\d+)?)[ -~]*\r?\n(r,l,t(?:,\w+)*)\r?\n')
# No quotes, spaces or other separators, which may mean that a spreadsheet has been at work.
_PLAIN = bytes(byte for byte in range(128) if chr(byte).isalnum()) + b"_./+-,\r\n"


class Untouched(NamedTuple):
    """A file's contents, when its Monitor was made, and its episodes, which nobody may change."""

    contents: bytes
    start: float
    episodes: Any


def read_untouched(contents: bytes, earlier: Optional[Untouched]) -> Optional[Untouched]:
    """The episodes in a file's contents, or None if anything in them needs a closer look.

    :param earlier: what the file held before. If it has only grown since, only its new rows are parsed.
    """
    import pandas as pd  # Slow to import, and workers only write.

    head = _HEAD.match(contents)
    if head is None or not contents.endswith(b"\n"):
        return None
    names = head[2].decode().split(",")
    if earlier is not None and contents.startswith(earlier.contents):
        if len(contents) == len(earlier.contents):
            return earlier
        new = _parse(contents[len(earlier.contents) :], names)
        if new is not None and new.dtypes.equals(earlier.episodes.dtypes):
            return Untouched(contents, earlier.start, pd.concat([earlier.episodes, new], ignore_index=True))
    episodes = _parse(contents[head.end() :], names)
    return None if episodes is None else Untouched(contents, float(head[1]), episodes)


def _parse(rows: bytes, names: list[str]) -> Any:
    import pandas as pd

    if rows.translate(None, _PLAIN):
        return None
    try:
        frame = pd.read_csv(io.BytesIO(rows), header=None, na_filter=False, low_memory=False).set_axis(names, axis=1)
    except (ValueError, OverflowError):  # There is no row, or one does not match the names.
        return None
    kinds = [dtype.kind for dtype in frame.dtypes]
    if len(set(names)) < len(names) or "".join(kinds[:3]) not in ("fif", "iif", "fii", "iii") or frame["l"].min() < 0:
        return None
    texts = [name for name, kind in zip(names, kinds, strict=True) if kind not in "ifb"]
    if not all(isinstance(cell, str) and is_word(cell) for name in texts for cell in frame[name].unique()):
        return None
    return frame.astype({name: float for name in ("r", "t") if frame[name].dtype != float})

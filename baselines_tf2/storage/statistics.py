"""Files of normalisation statistics."""

from collections.abc import Mapping
from typing import Any

from baselines_tf2.storage.archive import Archive, write_archive
from baselines_tf2.storage.foreign import MODEL, ForeignFileError, identify_zip, opened
from baselines_tf2.storage.legacy.layouts import read_pickled_statistics
from baselines_tf2.storage.paths import PathOrFile


def write_statistics(path: PathOrFile, fields: Mapping[str, Any]) -> None:
    """Write numbers, arrays, nested dicts and spaces to exactly this path, atomically and without pickle."""
    write_archive(path, {"content": "statistics"}, {}, fields)


def read_statistics(path: PathOrFile) -> dict[str, Any]:
    """Read what ``write_statistics`` wrote, or an old pickle of statistics, running nothing that it holds.

    :return: the fields. For an old ``VecNormalize`` these are its attributes, with ``obs_rms`` and ``ret_rms`` as dicts
        of ``mean``, ``var`` and ``count``; for an old ``obs_rms.pkl`` or ``ret_rms.pkl``, one such dict.
    """
    with opened(path) as (file, is_zip):
        if not is_zip:
            return read_pickled_statistics(file.read())
        archive = Archive(file)
        if "parameter_list" in archive.names:
            raise ForeignFileError(MODEL)
        if archive.metadata() is None:
            raise ForeignFileError(identify_zip(archive.names))
        return archive.state()

"""The zip container: members, the format version, and the limit on unpacked size."""

import io
import json
import zipfile
from collections.abc import Mapping
from typing import IO, Any, Optional

import numpy as np

from baselines_tf2.storage.arrays import is_numeric, parse_npy
from baselines_tf2.storage.codec import Decoder, Encoder, parse_json
from baselines_tf2.storage.foreign import ForeignFileError
from baselines_tf2.storage.limits import UNPACKED_ALLOWANCE, UNPACKED_RATIO, LimitError
from baselines_tf2.storage.paths import PathOrFile, writing

FORMAT_VERSION = 1
_CHUNK = 2**22


class Archive:
    """An open zip file whose members are known to fit the limit.

    :param limit: the most bytes that it may unpack to; by default this follows from its size.
    """

    def __init__(self, file: IO[bytes], limit: Optional[int] = None) -> None:
        self.limit = UNPACKED_ALLOWANCE + UNPACKED_RATIO * file.seek(0, io.SEEK_END) if limit is None else limit
        self._zip = zipfile.ZipFile(file)
        members = self._zip.infolist()
        if members and members[0].header_offset:  # with its end gone, a model passes for the .npz file inside it
            raise ValueError("its table of contents is missing")
        size = sum(member.file_size for member in members)
        if size > self.limit:
            raise LimitError(f"it unpacks to {size:,} bytes, over the limit of {self.limit:,} for a file of its size")
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
            raise ForeignFileError("a zip archive with a compression other than deflate. Zip its members again")
        self.names = self._zip.namelist()

    def read(self, name: str) -> bytes:
        """The bytes of a member."""
        size = self._size(name)
        with self._zip.open(name) as member:
            # Asking for one byte more reaches the end, where the checksum is tested, and unpacks no more than that.
            return member.read(size + 1)

    def metadata(self) -> Optional[dict[str, Any]]:
        """What the file says about itself, or None for a file of Stable Baselines."""
        if "metadata" not in self.names or "config.json" in self.names:
            return None
        metadata = parse_json(self.read("metadata"))
        version = metadata["format_version"]
        if version not in range(1, FORMAT_VERSION + 1):
            raise ForeignFileError(
                f"in format version {version!r:.20}, and this release reads up to version {FORMAT_VERSION}. "
                "Upgrade baselines_tf2"
            )
        return metadata

    def parameters(self) -> dict[str, np.ndarray]:
        """The weights, in the order of ``parameter_list``."""
        return unpack_parameters(self.read("parameters"), parse_json(self.read("parameter_list")), self.limit)

    def state(self) -> dict[str, Any]:
        """The training state or the statistics."""
        arrays = np.empty(self._size("state_arrays"), np.uint8)
        with self._zip.open("state_arrays") as member:
            for start in range(0, len(arrays), _CHUNK):
                chunk = member.read(_CHUNK)
                if len(chunk) != min(_CHUNK, len(arrays) - start):
                    raise ValueError("the member 'state_arrays' is cut short")
                arrays[start : start + _CHUNK] = np.frombuffer(chunk, np.uint8)
        return dict(Decoder(arrays).decode(parse_json(self.read("state"))).items())

    def _size(self, name: str) -> int:
        if name not in self.names:
            raise ValueError(f"the member {name!r} is missing")
        return self._zip.getinfo(name).file_size


def pack_parameters(parameters: Mapping[str, Any]) -> bytes:
    """Named arrays as the bytes of an ``.npz`` file."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, value in parameters.items():
            array = np.asarray(value)
            if not is_numeric(array):
                raise TypeError(f"The parameter {name!r} is not an array of numbers.")
            with archive.open(f"{name}.npy", "w", force_zip64=array.nbytes > 2**30) as member:
                np.save(member, array)
    return buffer.getvalue()


def unpack_parameters(content: bytes, names: list[str], limit: Optional[int] = None) -> dict[str, np.ndarray]:
    """The named arrays of an ``.npz`` file."""
    archive = Archive(io.BytesIO(content), limit)
    if not all(isinstance(name, str) for name in names):
        raise ValueError("a parameter's name is not text")
    return {name: parse_npy(archive.read(f"{name}.npy")) for name in dict.fromkeys(names)}


def write_archive(
    target: PathOrFile, metadata: Mapping[str, Any], members: Mapping[str, bytes], state: Mapping[str, Any]
) -> None:
    """Write an archive atomically. The arrays of ``state`` are streamed, so a large one is not copied."""
    encoder = Encoder(inline=False)
    state_text = json.dumps(encoder.encode(dict(state)))
    with writing(target) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("metadata", json.dumps({"format_version": FORMAT_VERSION, **metadata}))
        for name, content in members.items():
            archive.writestr(name, content)
        archive.writestr("state", state_text)
        with archive.open("state_arrays", "w", force_zip64=True) as member:
            position = 0
            for offset, array in encoder.arrays:
                member.write(bytes(offset - position))
                member.write(memoryview(np.ascontiguousarray(array).reshape(-1).view(np.uint8)))
                position = offset + array.nbytes

"""The zip container: members, the format version, and the limit on unpacked size."""

import contextlib
import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from typing import IO, Any, Optional

import numpy as np

from baselines_tf2.storage.arrays import is_numeric, parse_npy
from baselines_tf2.storage.codec import Decoder, Encoder, parse_json
from baselines_tf2.storage.contents import SUBCLASS_KEY
from baselines_tf2.storage.foreign import ForeignFileError
from baselines_tf2.storage.limits import UNPACKED_ALLOWANCE, UNPACKED_RATIO, LimitError
from baselines_tf2.storage.paths import PathOrFile, writing

#: The latest version. A file gets the earliest whose readers understand all of it.
FORMAT_VERSION = 3
#: The entry of a training state that holds the replay buffer.
REPLAY = "replay"
_ENTRIES_OF_VERSION_3 = {"n_step_returns", "later_options"}
_CHUNK = 2**20
_ENCRYPTED = 1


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
        if any(member.flag_bits & _ENCRYPTED for member in members):
            raise ForeignFileError("a zip archive with a password. Unpack it, and zip its members again without one")
        for member in members:
            self._zip.open(member).close()  # compares the two copies of its name, which no checksum covers
        self.names = self._zip.namelist()

    def read(self, name: str) -> bytes:
        """The bytes of a member."""
        size = self._size(name)
        with self._zip.open(name) as member:
            # Asking for one byte more reaches the end, where the checksum is tested, and unpacks no more than that.
            return member.read(size + 1)

    def read_json(self, name: str, kind: type) -> Any:
        """The dict or list that a member holds."""
        try:
            value = parse_json(self.read(name))
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            raise ValueError(f"the member {name!r} is not JSON: {error}") from None
        if not isinstance(value, kind):
            raise ValueError(f"the member {name!r} holds {value!r:.40}, not a {kind.__name__}")
        return value

    def metadata(self) -> Optional[dict[str, Any]]:
        """What the file says about itself, or None for a file of Stable Baselines."""
        if not {"metadata", "state_arrays"} & set(self.names) or "config.json" in self.names:
            return None
        metadata = self.read_json("metadata", dict)
        version = metadata.get("format_version")
        if not isinstance(version, int) or version < 1:
            raise ValueError("its metadata gives no format version")
        if version > FORMAT_VERSION:
            raise ForeignFileError(
                f"in format version {version!r:.20}, and this release reads up to version {FORMAT_VERSION}. "
                "Upgrade baselines_tf2"
            )
        if metadata.get("content") != "statistics" and not isinstance(metadata.get("algorithm"), str):
            raise ValueError("its metadata names no algorithm")
        return metadata

    def parameters(self) -> dict[str, np.ndarray]:
        """The weights, in the order of ``parameter_list``."""
        content, names = self.read("parameters"), self.read_json("parameter_list", list)
        try:
            return unpack_parameters(content, names, self.limit)
        except zipfile.BadZipFile as error:
            raise ValueError(f"the member 'parameters' is no whole .npz file: {error}") from None

    def state(self, with_replay: bool = True) -> dict[str, Any]:
        """The training state or the statistics."""
        nodes = self.read_json("state", dict)
        if not with_replay:
            nodes.pop(REPLAY, None)
        size = self._size("state_arrays")
        with self._zip.open("state_arrays") as member:
            arrays = _ArrayStream(member, size)
            state = dict(Decoder(arrays.read).decode(nodes).items())
            arrays.verify()
        return state

    def _size(self, name: str) -> int:
        if name not in self.names:
            raise ValueError(f"the member {name!r} is missing")
        return self._zip.getinfo(name).file_size


class _ArrayStream:
    """Reads a member front to back. Each array gets memory of its own, so that a model can keep it without a copy."""

    def __init__(self, member: IO[bytes], size: int) -> None:
        self._member, self._size, self._position = member, size, 0

    def read(self, offset: int, size: int) -> np.ndarray:
        if not self._position <= offset <= offset + size <= self._size:
            raise ValueError("its arrays overlap, or the member 'state_arrays' is cut short")
        self._skip_to(offset)
        array = np.empty(size, np.uint8)
        for start in range(0, size, _CHUNK):
            array[start : start + _CHUNK] = np.frombuffer(self._next(size - start), np.uint8)
        return array

    def verify(self) -> None:
        """If anything was read, go on to the end, where the checksum is tested."""
        if self._position:
            self._skip_to(self._size)

    def _skip_to(self, offset: int) -> None:
        while self._position < offset:
            self._next(offset - self._position)

    def _next(self, most: int) -> bytes:
        chunk = self._member.read(min(most, _CHUNK))
        if len(chunk) != min(most, _CHUNK):
            raise ValueError("the member 'state_arrays' is cut short")
        self._position += len(chunk)
        return chunk


@contextlib.contextmanager
def _new_zip(file: IO[bytes]) -> Iterator[zipfile.ZipFile]:
    """An archive that is finished only on success: closing one half way can raise an error that hides a Ctrl-C."""
    archive = zipfile.ZipFile(file, "w")
    try:
        yield archive
        archive.close()
    finally:
        archive.fp = None


def pack_parameters(parameters: Mapping[str, Any]) -> bytes:
    """Named arrays as the bytes of an ``.npz`` file."""
    buffer = io.BytesIO()
    with _new_zip(buffer) as archive:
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


def _version_for(state: Mapping[str, Any]) -> int:
    """A reader of an earlier version would overlook these entries, and the model would act or train differently."""
    if state.keys() & _ENTRIES_OF_VERSION_3 or "frames" in (state.get(REPLAY) or ()):
        return 3
    statistics = state.get("normalization") or state
    normalizes_differently = "subclass" in statistics or "norm_obs_keys" in statistics
    acts_differently = "input_dtype" in state or state.get("zeroes_wide_bounds") or normalizes_differently
    flags_changed = any(group["changed"] for group in state.get("trainable", {}).values())
    has_new_options = state.keys() & {"frozen", "optimizer", "mask_actions"}
    trains_differently = has_new_options or flags_changed or state.get(SUBCLASS_KEY, {}).get("has_settings")
    return 2 if acts_differently or trains_differently else 1


def write_archive(
    target: PathOrFile, metadata: Mapping[str, Any], members: Mapping[str, bytes], state: Mapping[str, Any]
) -> None:
    """Write an archive atomically. The arrays of ``state`` are streamed, so a large one is not copied."""
    encoder = Encoder(inline=False)
    # A replay buffer has the member of arrays to itself, so that the rest can be read and verified without it.
    others = Encoder() if state.get(REPLAY) else encoder
    nodes = {key: (encoder if key == REPLAY else others).encode(value, depth=1) for key, value in state.items()}
    state_text = json.dumps(nodes)
    with writing(target) as file, _new_zip(file) as archive:
        archive.writestr("metadata", json.dumps({"format_version": _version_for(state), **metadata}))
        for name, content in members.items():
            archive.writestr(name, content)
        archive.writestr("state", state_text)
        with archive.open("state_arrays", "w", force_zip64=True) as member:
            position = 0
            for offset, array in encoder.arrays:
                member.write(bytes(offset - position))
                member.write(memoryview(np.ascontiguousarray(array).reshape(-1).view(np.uint8)))
                position = offset + array.nbytes

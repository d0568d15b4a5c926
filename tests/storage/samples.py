"""Sample files, and ways to make bad ones."""

import io
import zipfile
from pathlib import Path

FILES = Path(__file__).with_name("files")


def members_of(name):
    with zipfile.ZipFile(FILES / name) as archive:
        return {member: archive.read(member) for member in archive.namelist()}


def zipped(members, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer

"""Writing a file whole or not at all, and never over somebody else's."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from cove_core.errors import UsageError


def require_own(path: Path, is_own: Callable[[bytes], bool], kind: str) -> None:
    """Refuse a file that holds anything but an earlier output, which `kind` names."""
    if path.is_file() and (content := path.read_bytes()) and not is_own(content):
        raise UsageError(
            f"{path} is not {kind}, and would be overwritten. "
            "Choose another output, or pass --overwrite."
        )


def write_whole(path: Path, content: bytes) -> None:
    if path.exists() and not path.is_file():  # such as /dev/stdout
        path.write_bytes(content)
        return
    with replacing(path) as draft:
        draft.write(content)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A draft, which takes the place of `path` only if the block ends well."""
    path = path.resolve()
    path.parent.stat()  # so that an error names the folder, and not the draft
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

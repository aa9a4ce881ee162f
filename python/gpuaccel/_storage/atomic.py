"""Files that a reader sees whole or not at all."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from gpuaccel import _system


@contextlib.contextmanager
def replacing(path: Path, temporary: Path | None = None, sync: bool = True) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block ends well. `sync` outlasts a power cut."""
    temporary = temporary or path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        with temporary.open("wb") as file:
            yield file
            if sync:
                file.flush()
                os.fsync(file.fileno())
        _system.replace(temporary, path)
    except BaseException as error:
        if isinstance(error, OSError) and error.strerror and not error.filename:
            error.filename = str(path)  # a failed write does not say which file it was for
        with contextlib.suppress(OSError):
            temporary.unlink()
        raise


def read(path: Path) -> bytes:
    """All of a file that another thread or process may be replacing."""
    with _system.open_to_read(path) as file:
        return file.read()

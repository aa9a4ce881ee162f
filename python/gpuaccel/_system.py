"""Every operating-system call of the Python code that is not portable."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

_CGROUPS = Path("/sys/fs/cgroup")


def available_memory() -> int:
    """The bytes that this process could fill: free memory and swap, within its control groups."""
    return min([_free_memory(), *_control_group_limits()])


def _free_memory() -> int:
    try:
        fields = dict(line.split(":") for line in Path("/proc/meminfo").read_text().splitlines())
        return sum(int(fields[name].split()[0]) * 1024 for name in ("MemAvailable", "SwapFree"))
    except (OSError, KeyError, ValueError):
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def _control_group_limits() -> Iterator[int]:
    files = [_CGROUPS / "memory/memory.limit_in_bytes"]
    with contextlib.suppress(OSError):
        own = Path(Path("/proc/self/cgroup").read_text().strip().rpartition(":")[2].lstrip("/"))
        files += [_CGROUPS / group / "memory.max" for group in (own, *own.parents)]
    for file in files:
        with contextlib.suppress(OSError, ValueError):  # absent, or "max"
            yield int(file.read_text())


def try_lock(descriptor: int) -> bool:
    """Lock an open file until it is closed or the process ends, however it ends."""
    import fcntl

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def sync_folder(folder: Path) -> None:
    """Make the renames in `folder` survive a power cut, where the file system can."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        with contextlib.suppress(OSError):
            os.fsync(descriptor)
    finally:
        os.close(descriptor)

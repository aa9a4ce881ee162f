"""The operating-system calls on Linux, and on other systems like Unix."""

import contextlib
import math
import os
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    import subprocess

    import psutil

SESSIONS_END_WITH_US = False  # whether the system ends what `start_session` starts, if we die
LOCKED_BYTES = 0  # at the start of a lock file, which nobody can read or write while it is held
CELERY_POOL = "prefork"
UTF_8_OUTPUT: Mapping[str, str] = {}  # variables that make Python print UTF-8 into a file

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


def _control_groups() -> list[Path]:
    """This process's own, and those that contain it."""
    try:
        own = Path(Path("/proc/self/cgroup").read_text().strip().rpartition(":")[2].lstrip("/"))
    except OSError:
        return []
    return [_CGROUPS / group for group in (own, *own.parents)]


def _control_group_limits() -> Iterator[int]:
    files = [group / "memory.max" for group in _control_groups()]
    for file in (_CGROUPS / "memory/memory.limit_in_bytes", *files):
        with contextlib.suppress(OSError, ValueError):  # absent, or "max"
            yield int(file.read_text())


def cpus_within_quota(cpus: int) -> int:
    """`cpus`, or fewer in a container that sees them all but may use only some of their time."""
    for group in _control_groups():
        with contextlib.suppress(OSError, ValueError):  # absent, or "max"
            quota, period = map(int, (group / "cpu.max").read_text().split())
            cpus = min(cpus, math.ceil(quota / period))
    return cpus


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


def check_names(path: Path) -> None:
    """Refuse a path with a name that the system reserves. Here there are none."""


def hidden_cause(error: OSError) -> str | None:
    """What is wrong, where the system's own words for it would mislead."""
    return None


def make_folder(folder: Path) -> None:
    """Make a folder that a user has named, and any missing ones above it."""
    folder.mkdir(parents=True, exist_ok=True)


def open_to_read(file: Path) -> BinaryIO:
    """For a file that another thread or process may be replacing."""
    return file.open("rb")


def replace(source: Path, target: Path) -> None:
    source.replace(target)


def remove(file: Path) -> None:
    file.unlink(missing_ok=True)


def prepare_output() -> None:
    """Let standard output and error take any text. Here the locale sees to that."""


def command_line(words: Sequence[str]) -> str:
    """The words as a user would type them into this system's shell."""
    import shlex

    return shlex.join(words)


def start_session(
    command: Sequence[str], output: BinaryIO, folder: Path, environment: Mapping[str, str]
) -> "subprocess.Popen[bytes]":
    """Start a program out of the terminal's reach. Its session has the number of its process."""
    import subprocess

    return subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        cwd=folder,
        env=environment,
        start_new_session=True,
    )


def run_when_input_ends(
    command: Sequence[str], environment: Mapping[str, str], inherited: int
) -> "subprocess.Popen[bytes]":
    """Start a process that waits for its input to close, then runs `command` on the last line.

    If that line is empty it runs nothing. A shell does the waiting, as it costs far less time and
    memory than Python. It keeps the descriptor `inherited` open, and has a session of its own.
    """
    import subprocess

    script = (
        'last=; while read -r line; do last=$line; done; [ "$last" ] && printf %s "$last" | "$@"'
    )
    return subprocess.Popen(
        ["/bin/sh", "-c", script, "gpuaccel-watchdog", *command],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=environment,
        pass_fds=[inherited],
        start_new_session=True,
    )


def session_of(pid: int) -> int | None:
    try:
        return os.getsid(pid)
    except OSError:
        return None


def parent_of(process: "psutil.Process") -> int | None:
    return process.ppid()


def has_ended(process: "psutil.Process") -> bool:
    """A process shows as a zombie once its first thread ends; the others still hold its files."""
    import psutil

    return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1


def prints_to(pid: int, file: Path) -> bool:
    """Whether `file` is the standard output or standard error of a process."""
    for descriptor in (1, 2):
        with contextlib.suppress(OSError):
            if file.samefile(f"/proc/{pid}/fd/{descriptor}"):
                return True
    return False


def stop_signals() -> list[signal.Signals]:
    """The signals that ask this process to end, less those that it ignores, as under nohup."""
    asking = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
    return [number for number in asking if signal.getsignal(number) not in (signal.SIG_IGN, None)]


def describe_ending(exit_status: int) -> str:
    if exit_status < 0:
        return f"signal {-exit_status}, {signal.strsignal(-exit_status)}"
    return f"exit status {exit_status}"


def was_killed(exit_status: int) -> bool:
    """Whether SIGKILL ended a program, or the last one that a shell ran."""
    return exit_status in (-signal.SIGKILL, 128 + signal.SIGKILL)


@contextlib.contextmanager
def exit_statuses_kept() -> Iterator[None]:
    """While SIGCHLD is ignored, as a launcher may leave it, every child seems to exit with 0."""
    if signal.getsignal(signal.SIGCHLD) != signal.SIG_IGN:
        yield
        return
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    except ValueError:
        raise ValueError(
            "SIGCHLD is ignored, which hides exit statuses, and only the main thread can undo that"
        ) from None
    try:
        yield
    finally:
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)


def around_fork(before: Callable[[], object], after: Callable[[], object]) -> None:
    """`after` runs in both the parent and the child."""
    os.register_at_fork(before=before, after_in_parent=after, after_in_child=after)

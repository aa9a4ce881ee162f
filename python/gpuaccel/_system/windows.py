"""The operating-system calls on Windows. Here a program's "session" is its job object."""

import contextlib
import io
import os
import signal
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TypeVar

from gpuaccel._system import kernel32

assert sys.platform == "win32"  # for type checkers

if TYPE_CHECKING:
    import subprocess

    import psutil

SESSIONS_END_WITH_US = True
LOCKED_BYTES = 1
CELERY_POOL = "threads"  # Celery's pool of processes does not work without fork
UTF_8_OUTPUT: Mapping[str, str] = {"PYTHONIOENCODING": "utf-8:backslashreplace"}

_LONGEST_PATH = 259  # unless long paths have been turned on
_LONGEST_FOLDER = 247
_ACCESS_DENIED, _SHARING_VIOLATION, _NAME_TOO_LONG = 5, 32, 206
_NO_MEMORY_STATUSES = (0xC0000017, 0xC000012D)  # STATUS_NO_MEMORY, STATUS_COMMITMENT_LIMIT
_FIRST_ERROR_STATUS = 0xC0000000
_CREATE_SUSPENDED = 4
_RETRY_SECONDS = (
    0.002,
    0.005,
    0.011,
    0.023,
    0.047,
    0.097,
    0.19,
    0.29,
    0.37,
)
_PORTS = {kind + digit for kind in ("COM", "LPT") for digit in "123456789¹²³"}
_DEVICES = {"CON", "CONIN$", "CONOUT$", "PRN", "AUX", "NUL", *_PORTS}

_Result = TypeVar("_Result")

_jobs: dict[int, kernel32.Job] = {}  # by the number of their first process


def available_memory() -> int:
    return kernel32.memory_left_to_commit()


def cpus_within_quota(cpus: int) -> int:
    return cpus


def try_lock(descriptor: int) -> bool:
    """These locks show that a session has outlived its runner, which a job object prevents."""
    return True


def sync_folder(folder: Path) -> None:
    """Windows has no such call. NTFS keeps a journal of renames."""


def check_names(path: Path) -> None:
    for name in path.relative_to(path.anchor).parts:
        if name.partition(".")[0].rstrip().upper() in _DEVICES:
            raise OSError(0, f"Windows keeps the name {name} for a device", str(path))
        if forbidden := sorted(set(name) & set('<>:"|?*')):
            raise OSError(0, f"Windows allows no {forbidden[0]} in a name", str(path))
        if name.endswith(" "):
            raise OSError(0, "Windows allows no space at the end of a name", str(path))


def hidden_cause(error: OSError) -> str | None:
    """Windows reports a path that is too long as one that does not exist."""
    if not isinstance(error, FileNotFoundError):
        return None
    longest = _LONGEST_FOLDER if error.winerror == _NAME_TOO_LONG else _LONGEST_PATH
    paths = [Path(name) for name in (error.filename, error.filename2) if name]
    if (length := max((len(str(path.absolute())) for path in paths), default=0)) <= longest:
        return None
    return (
        f"the path has {length} characters, and Windows allows {longest}; "
        "use a shorter folder, or turn on LongPathsEnabled"
    )


def make_folder(folder: Path) -> None:
    check_names(folder)
    folder.mkdir(parents=True, exist_ok=True)


def open_to_read(file: Path) -> BinaryIO:
    """A file cannot be opened in the moment that it is being renamed."""
    return _retried(lambda: file.open("rb"))


def replace(source: Path, target: Path) -> None:
    _once_closed(lambda: source.replace(target), target if target.exists() else source)


def remove(file: Path) -> None:
    _once_closed(lambda: file.unlink(missing_ok=True), file)


def _retried(action: Callable[[], _Result]) -> _Result:
    for pause in _RETRY_SECONDS:
        with contextlib.suppress(PermissionError):
            return action()
        time.sleep(pause)
    return action()


def _once_closed(change: Callable[[], object], file: Path) -> None:
    """An open file cannot be replaced or removed. A virus scanner lets go within a moment."""
    try:
        _retried(change)
    except PermissionError as error:
        if error.winerror not in (_ACCESS_DENIED, _SHARING_VIOLATION) or not file.is_file():
            raise
        cause = (
            "it is open in another program, such as Excel; close it there and try again"
            if os.access(file, os.W_OK)
            else "it is read-only"
        )
        raise PermissionError(error.errno, cause, str(file)) from None


def prepare_output() -> None:
    """A console takes Unicode, but a pipe or file would get a code page that lacks most letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def command_line(words: Sequence[str]) -> str:
    """Double quotes are the kind that both cmd and PowerShell understand."""
    import subprocess

    def quoted(word: str) -> str:
        text = subprocess.list2cmdline([word])
        return f'"{text}"' if text == word and set(word) & set("&|<>^(),;'{}") else text

    return " ".join(map(quoted, words))


def start_session(
    command: Sequence[str], output: BinaryIO, folder: Path, environment: Mapping[str, str]
) -> "subprocess.Popen[bytes]":
    import shutil
    import subprocess

    import psutil

    # Left to itself, Windows would look beside our own python.exe first, and in our own folder.
    name = command[0] if Path(command[0]).name == command[0] else str(folder / command[0])
    program = shutil.which(name, path=environment.get("PATH")) or name
    job = kernel32.Job()
    process = subprocess.Popen(
        [program, *command[1:]],
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        cwd=folder,
        env=environment,
        # Suspended, so that it starts no child outside the job. A new group ignores Ctrl-C.
        creationflags=_CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP,
    )
    try:
        job.add(process.pid)
        psutil.Process(process.pid).resume()
    except BaseException:
        process.kill()
        process.wait()
        raise
    for pid, earlier in list(_jobs.items()):
        if earlier.is_empty():
            _jobs.pop(pid, None)
    _jobs[process.pid] = job
    return process


def session_of(pid: int) -> int | None:
    return next((first for first, job in list(_jobs.items()) if job.holds(pid)), None)


def parent_of(process: "psutil.Process") -> int | None:
    """Not used: an orphan keeps its parent's number, which may by now be a fold's."""
    return None


def has_ended(process: "psutil.Process") -> bool:
    """Windows lists only processes that are running."""
    return False


def prints_to(pid: int, file: Path) -> bool:
    """Not needed, as no process can leave its job."""
    return False


def stop_signals() -> list[signal.Signals]:
    asking = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
    return [number for number in asking if signal.getsignal(number) not in (signal.SIG_IGN, None)]


def describe_ending(exit_status: int) -> str:
    """A crash's code is known by its hexadecimal digits. Signals come from runs on Linux."""
    if exit_status >= _FIRST_ERROR_STATUS:
        return f"exit status 0x{exit_status:X}"
    return f"signal {-exit_status}" if exit_status < 0 else f"exit status {exit_status}"


def was_killed(exit_status: int) -> bool:
    return exit_status in _NO_MEMORY_STATUSES


def exit_statuses_kept() -> contextlib.AbstractContextManager[None]:
    return contextlib.nullcontext()


def around_fork(before: Callable[[], object], after: Callable[[], object]) -> None:
    """Windows has no fork."""

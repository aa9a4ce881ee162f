"""Real programs that tests talk to: Redis, servers and workers."""

import contextlib
import functools
import os
import shutil
import signal
import socket
import subprocess
import sys
import time

import pytest

from support import WINDOWS

PATIENCE_SECONDS = 90

# Options of `Popen` that keep a program's Ctrl-C from the tests.
OWN_TERMINAL = (
    {"creationflags": subprocess.CREATE_NO_WINDOW} if WINDOWS else {"start_new_session": True}
)

# Windows sends Ctrl-C only to the sender's own console.
_PRESS_IN_CONSOLE = """
import sys
from ctypes import windll
windll.kernel32.FreeConsole()
assert windll.kernel32.AttachConsole(int(sys.argv[1]))
windll.kernel32.SetConsoleCtrlHandler(None, True)
assert windll.kernel32.GenerateConsoleCtrlEvent(0, 0)
"""


def installed(program):
    """Its path. Without it a test skips, but in CI it fails."""
    path = shutil.which(program)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return path


def wait_for(condition, explain=lambda: ""):
    """The first true value of `condition`."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.02)
    return value


def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as unused:
        return unused.getsockname()[1]


def press_ctrl_c(process):
    """As the keyboard does it, to all in the terminal of a process that has `OWN_TERMINAL`."""
    if WINDOWS:
        subprocess.run([sys.executable, "-c", _PRESS_IN_CONSOLE, str(process.pid)], check=True)
    else:
        os.killpg(process.pid, signal.SIGINT)


@contextlib.contextmanager
def running(command, log, ready, **options):
    """The process, once its log holds `ready`. It ends with the block, and so do its children."""
    text = functools.partial(log.read_text, "utf-8", "replace")
    with log.open("w") as output:
        process = subprocess.Popen(
            command, stdout=output, stderr=subprocess.STDOUT, **OWN_TERMINAL, **options
        )
    try:
        wait_for(lambda: ready in text() or process.poll() is not None, text)
        assert ready in text()
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill() if WINDOWS else os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture(scope="module")
def redis_url(tmp_path_factory):
    if url := os.environ.get("GPUACCEL_TEST_REDIS"):  # for Wine, which cannot start one
        yield url
        return
    folder, port = tmp_path_factory.mktemp("redis"), str(unused_port())
    command = [installed("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with running(command, folder / "redis.log", "Ready to accept", cwd=folder):
        yield f"redis://127.0.0.1:{port}/0"

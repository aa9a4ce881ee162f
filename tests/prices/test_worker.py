"""The example app, on a real Redis and a real prefork worker."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time

import pytest

from support import ROOT

EXAMPLE = ROOT / "examples" / "prices"

# The parent uses the thread pool before it forks; `deviation` needs the pool again in a child.
BUSY_APP = """
import os, numpy, gpuaccel
from price_app import app
x = numpy.random.default_rng(0).normal(size=1_000_000)
in_parent = gpuaccel.std(x), os.getpid()

@app.task(name="deviation")
def deviation():
    threads = len(os.listdir("/proc/self/task"))
    same = gpuaccel.std(x) == in_parent[0]
    return same, os.getpid() != in_parent[1], len(os.listdir("/proc/self/task")) - threads
"""


@contextlib.contextmanager
def running(command, log, ready, **options):
    with log.open("w") as output:
        process = subprocess.Popen(
            command, stdout=output, stderr=subprocess.STDOUT, start_new_session=True, **options
        )
    try:
        deadline = time.monotonic() + 60
        while ready not in log.read_text():
            assert process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        yield
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture
def redis_url(tmp_path):
    if not shutil.which("redis-server"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("redis-server is not installed")
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = str(unused.getsockname()[1])
    command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with running(command, tmp_path / "redis.log", "Ready to accept", cwd=tmp_path):
        yield f"redis://127.0.0.1:{port}/0"


def test_a_prefork_worker_whose_parent_used_the_threads(redis_url, tmp_path):
    (tmp_path / "busy_app.py").write_text(BUSY_APP)
    paths = [EXAMPLE, tmp_path, *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(os.path.abspath(path) for path in paths),  # noqa: PTH100
        "BROKER_URL": redis_url,
        "GPUACCEL_NUM_THREADS": "3",
    }

    def send(*arguments):
        command = [sys.executable, *arguments]
        return json.loads(subprocess.check_output(command, env=environment, timeout=90))

    worker = [sys.executable, "-m", "celery", "-A", "busy_app", "worker", "--loglevel", "info"]
    worker += ["--pool", "prefork", "--concurrency", "2", "--without-mingle"]
    log = tmp_path / "worker.log"
    with running(worker, log, " ready.", env=environment):
        first, again = send(EXAMPLE / "price_app.py"), send(EXAMPLE / "price_app.py")
        code = (
            "import json, price_app as a; print(json.dumps(a.app.send_task('deviation').get(60)))"
        )
        assert send("-c", code) == [True, True, 2]
    assert first == again
    assert [(bar["shop_count"], bar["mean"]) for bar in first["bars"]] == [(2, 150_000)]
    assert [entry["index"] for entry in first["rejected"]] == [2]
    assert "GPU available: " in log.read_text()
    assert "mode: auto" in log.read_text()

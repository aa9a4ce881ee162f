"""The fold runner where job objects take the place of sessions and the watchdog."""

import signal
import subprocess
import sys
import threading

import psutil
import pytest

from gpuaccel import folds
from services import wait_for
from support import COMMAND

# It starts a child that has left by every means that Windows offers, and both then wait.
WITH_A_DETACHED_CHILD = """
import os, pathlib, subprocess, sys, time
flags = subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(90)"], creationflags=flags)
pathlib.Path("pids.part").write_text(f"{os.getpid()} {child.pid}")
os.rename("pids.part", "pids")
"""
WAITING = WITH_A_DETACHED_CHILD + "time.sleep(90)"


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(code, **options):
    options = {"folds": 1, "results": "runs", "quiet": True} | options
    return folds.run([sys.executable, "-c", code, "{fold}"], **options)


def pids_in(folder):
    wait_for((folder / "pids").exists)
    return list(map(int, (folder / "pids").read_text().split()))


def assert_all_end(pids):
    wait_for(lambda: not set(pids) & set(psutil.pids()))


def test_a_killed_runner_leaves_no_orphans(tmp_path):
    options = ["folds", "--folds", "1", "--results", "runs", "--"]
    with subprocess.Popen([*COMMAND, *options, sys.executable, "-c", WAITING]) as runner:
        try:
            pids = pids_in(tmp_path)
            assert set(pids) <= set(psutil.pids())
        finally:
            runner.kill()
    assert_all_end(pids)


def test_a_failed_fold_takes_its_children_with_it(tmp_path):
    assert run(WITH_A_DETACHED_CHILD + "sys.exit(1)").failed == [0]
    assert_all_end(pids_in(tmp_path))


def test_the_time_limit():
    assert run("import time; time.sleep(90)", time_limit=0.5).folds[0].timed_out


def test_ctrl_c_ends_the_folds(tmp_path):
    def press():
        pids_in(tmp_path)
        signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press).start()
    with pytest.raises(KeyboardInterrupt):
        run(WAITING)
    signal.signal(signal.SIGINT, previous)
    assert_all_end(pids_in(tmp_path))
    assert '"interrupted"' in (tmp_path / "runs/summary.json").read_text()


def test_a_program_that_does_not_exist():
    summary = folds.run(["no-such-program"], folds=1, results="runs", quiet=True)
    assert summary.folds[0].cause == "could not start"

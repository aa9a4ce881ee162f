"""Finding and ending a fold's processes, where every system does the same."""

import os
import subprocess
import sys

import pytest

from apps.folds.fold_support import is_alive, script
from gpuaccel import folds
from gpuaccel.apps.folds import processes
from services import OWN_TERMINAL, press_ctrl_c
from support import WINDOWS

WAITING = "note('family', os.getpid()); touch('up'); wait_for('finish')"


def test_ctrl_c_ends_the_folds_and_the_rerun_does_the_rest(lab):
    command = script(f"note('ran', fold)\nif fold: {WAITING}")
    runner = lab.start("--folds 3 --max-jobs 1", command, **OWN_TERMINAL)
    [pid] = lab.pids("family", 1)
    press_ctrl_c(runner)
    printed, said = runner.communicate()
    assert (runner.returncode, is_alive(pid)) == (130, False), said
    assert "Interrupted   1\nNot run       2\n" in printed
    (lab.root / "finish").touch()
    lab.invoke("--folds 3 --max-jobs 1", command)
    assert lab.lines("ran") == list("0112")


@pytest.mark.parametrize("limit", ["0", "soon", "1:30", "-5"])
def test_a_bad_time_limit_is_refused(lab, limit):
    result = lab.invoke(f"--folds 1 --time-limit={limit}", script(""), status=2)
    assert "limit: expected" in result.stderr


def test_a_success_no_longer_counts_once_its_fold_has_started_again(lab):
    text = "if exists('doomed'): os.remove('doomed'); os.kill(os.getppid(), 9)"
    lab.run(text, folds=1)
    (lab.root / "doomed").touch()
    assert abs(lab.start("--folds 1 --again 0", script(text)).wait()) == 9
    assert lab.run(text, folds=1).skipped == []


def test_an_error_in_the_runner_ends_the_folds(lab):
    (lab.results / "fold_2.log").mkdir(parents=True)
    text = f"if fold == 0: {WAITING}\nelse: wait_for('up')"
    result = lab.invoke("--folds 3 --max-jobs 2", script(text), status=1)
    assert f"fold_2.log: {'Permission denied' if WINDOWS else 'Is a directory'}" in result.stderr
    assert not is_alive(*lab.pids("family", 1))


def test_the_folds_of_another_folder_are_left_alone(lab):
    runner = lab.start("--folds 1", script(WAITING))
    [pid] = lab.pids("family", 1)
    assert folds.run(script("sys.exit(1)"), folds=1, results=lab.root / "other").failed == [0]
    assert is_alive(pid)
    (lab.root / "finish").touch()
    assert runner.wait() == 0


def test_memory_counts_the_descendants():
    program = "import os; held = b'x' * 2**26; print(os.getpid(), flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-Sc", program], **pipes) as child:
        pid = int(child.stdout.readline())
        sizes = processes.memory_by_process(os.getpid())
        child.communicate(b"\n")
    assert 2**26 < sizes[pid] < 2**27

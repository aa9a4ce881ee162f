"""Folds that are short programs, which start at once and wait on files that the test makes."""

import json
import signal
import subprocess
import sys
import textwrap
import time

import psutil
from click.testing import CliRunner

from gpuaccel import folds
from gpuaccel.apps.cli.folds import folds as folds_command

PATIENCE = 60

# `wait_for` gives up in the end, so that a test which fails leaves nothing running.
PRELUDE = f"""
import os, sys, time
from os.path import exists
fold = int(sys.argv[1])
def touch(name):
    open(name, "a").close()
def note(name, line):
    with open(name, "a") as file:
        print(line, file=file)
def wait_for(name):
    deadline = time.monotonic() + {PATIENCE}
    while not exists(name):
        assert time.monotonic() < deadline
        time.sleep(0.02)
"""

# A test may be started in the background, with SIGINT ignored.
RUNNER = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
if sys.platform != "win32":
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
from gpuaccel.apps.folds import processes
processes.GRACE_SECONDS = {grace}
from gpuaccel.apps.cli.folds import folds
folds()
"""


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return found


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def script(text):
    return [sys.executable, "-Sc", PRELUDE + textwrap.dedent(text), "{fold}"]


class Lab:
    """A working directory with a results folder."""

    def __init__(self, root):
        self.root, self.results = root, root / "results"
        self.script = script
        self._started = []

    def run(self, text, **keywords):
        return folds.run(self.script(text), results=self.results, quiet=True, **keywords)

    def invoke(self, options, command, status=0):
        result = CliRunner().invoke(
            folds_command, self._arguments(options, command), catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    def start(self, options, command, grace=PATIENCE, **keywords):
        program = [sys.executable, "-c", RUNNER.format(grace=grace)]
        keywords = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | keywords
        self._started.append(
            subprocess.Popen([*program, *self._arguments(options, command)], **keywords)
        )
        return self._started[-1]

    def _arguments(self, options, command):
        return ["--results", str(self.results), *options.split(), "--", *command]

    def lines(self, name):
        path = self.root / name
        return path.read_text().splitlines() if path.exists() else []

    def pids(self, name, count):
        wait_until(lambda: len(self.lines(name)) >= count)
        return list(map(int, self.lines(name)))

    def log(self, name):
        return (self.results / f"fold_{name}.log").read_text("utf-8")

    def summary(self):
        return json.loads((self.results / "summary.json").read_text())

    def close(self):
        (self.root / "finish").touch()
        for runner in self._started:
            with runner:
                runner.send_signal(signal.SIGTERM)

"""Code pages, and the command line."""

import locale
import subprocess
import sys
from pathlib import Path

from gpuaccel import _system
from services import OWN_TERMINAL
from support import COMMAND

# Runs its arguments in its own console, and prints that console's code page and screen.
WATCHED = """
import ctypes, msvcrt, os, subprocess, sys
console = os.open("CONOUT$", os.O_RDWR)
subprocess.run(sys.argv[1:], stdout=console, stderr=console, check=True)
screen, count = ctypes.create_unicode_buffer(4000), ctypes.c_ulong()
handle, kernel32 = ctypes.c_void_p(msvcrt.get_osfhandle(console)), ctypes.windll.kernel32
assert kernel32.ReadConsoleOutputCharacterW(handle, screen, 3999, 0, ctypes.byref(count))
sys.stdout.buffer.write(f"{kernel32.GetConsoleOutputCP()} {screen.value}".encode())
"""


def test_the_tests_run_in_a_legacy_code_page():
    assert (locale.getpreferredencoding(False)[:2], sys.flags.utf8_mode) == ("cp", 0)


def test_arguments_are_not_expanded(study, monkeypatch):
    monkeypatch.setenv("GROUP", "control")
    study.write("n2q1.csv", seed=1)
    for name in ("[n]2q1.csv", "%GROUP% $GROUP.csv"):
        study.write(name, seed=1)
        printed = subprocess.check_output([*COMMAND, "inspect", name], cwd=study.data)
        assert name in printed.decode()


def test_any_name_can_be_printed_to_a_pipe(study):
    study.write("control/视线.csv", 9)
    finished = subprocess.run([*COMMAND, "inspect", study.data], capture_output=True, check=True)
    assert "视线.csv" in finished.stdout.decode()


def test_a_suggested_command_is_quoted_for_cmd():
    words = ["sweep", str(Path("C:/my data")), "--eps", "0.1,0.2", "--m", "1:3"]
    assert _system.command_line(words) == r'sweep "C:\my data" --eps "0.1,0.2" --m 1:3'


def test_any_name_can_be_shown_in_a_console_with_a_legacy_code_page(study):
    study.write("control/взгляд.csv", 9)
    command = [sys.executable, "-c", WATCHED, *COMMAND, "inspect", study.data]
    code_page, screen = subprocess.check_output(command, **OWN_TERMINAL).decode().split(" ", 1)
    assert code_page != "65001"
    assert "control/взгляд.csv" in screen

"""What the end of a failed fold's log says."""

import os
import re
from pathlib import Path

from gpuaccel import _system

SHOWN_LINES = 15
_SEARCHED_LINES = 100  # launchers such as torchrun print a long report after the cause
_TAIL_BYTES = 2**16
_LONGEST_LINE = 1000

_OUT_OF_MEMORY = re.compile(
    r"out[ _]?of[ _]?memory|MemoryError|OOM when allocating|RESOURCE_?EXHAUSTED|ALLOC_FAILED"
    r"|cudaErrorMemoryAllocation|bad_alloc|can(?:not|'t) allocate (?:memory|vector)"
    r"|killed by signal: Killed|not enough memory|bad allocation|paging file is too small",
    re.IGNORECASE,
)
_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def last_lines(log: Path) -> list[str]:
    """Without colours, and with only the last state of a progress bar."""
    try:
        with log.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
            text = _TERMINAL_CODES.sub("", file.read().decode(errors="replace"))
    except FileNotFoundError:  # the fold may have emptied the folder
        return []
    lines = (line.rstrip().rpartition("\r")[2] for line in text.split("\n"))
    return [_shortened(line) for line in lines if line][-_SEARCHED_LINES:]


def _shortened(line: str) -> str:
    half = _LONGEST_LINE // 2
    return line if len(line) <= _LONGEST_LINE else f"{line[:half]} ... {line[-half:]}"


def ran_out_of_memory(exit_status: int, lines: list[str]) -> bool:
    """The kernel ends a process for its memory with SIGKILL, which leaves no word in the log."""
    return _system.was_killed(exit_status) or any(map(_OUT_OF_MEMORY.search, lines))

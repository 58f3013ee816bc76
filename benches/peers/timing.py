"""Timing two ways to do one job, in turns."""

import ctypes
import platform
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TURNS = 9
BUDGET_SECONDS = 12.0
"""A race gets fewer turns once it has taken this long, but three unless one turn did."""
SHORTEST_TURN = 0.02
"""Quicker calls are repeated within a turn."""
PAUSE = 0.15
"""OpenBLAS's threads spin for about 0.1 s after a call, and would slow whatever runs next."""
HAS_PEAK = platform.libc_ver()[0] == "glibc"


@dataclass(frozen=True)
class Command:
    """A job that is a whole process."""

    arguments: Sequence[str | Path]

    def __call__(self) -> None:
        subprocess.run(self.arguments, check=True, capture_output=True)


@dataclass(frozen=True)
class Race:
    """One job done two ways. `agree` says how close the results are, or raises."""

    peer_name: str
    ours: Callable[[], Any]
    peer: Callable[[], Any]
    agree: Callable[[Any, Any], str]


@dataclass
class Runner:
    """A job, with what its first call returned and the time that each turn took."""

    job: Callable[[], Any]
    result: Any
    peak_bytes: int | None
    seconds: list[float]

    @classmethod
    def start(cls, job: Callable[[], Any]) -> "Runner":
        """Makes the first call, which measures memory and warms up."""
        time.sleep(PAUSE)
        result, peak, seconds = _run_process(job) if isinstance(job, Command) else _call(job)
        return cls(job, result, peak, [seconds])

    def turn(self) -> None:
        time.sleep(PAUSE)
        start, calls = time.perf_counter(), 0
        while calls == 0 or time.perf_counter() - start < SHORTEST_TURN:
            self.job()
            calls += 1
        self.seconds.append((time.perf_counter() - start) / calls)

    @property
    def median(self) -> float:
        return statistics.median(self.seconds[1:] or self.seconds)


def in_turns(*jobs: Callable[[], Any]) -> list[Runner]:
    runners = [Runner.start(job) for job in jobs]
    quick = [runner for runner in runners if runner.median < BUDGET_SECONDS]
    start = time.perf_counter()
    for turn in range(TURNS):
        if turn >= 3 and time.perf_counter() - start > BUDGET_SECONDS:
            break
        for runner in quick:
            runner.turn()
    return runners


def _call(job: Callable[[], Any]) -> tuple[Any, int | None, float]:
    """The result, how far resident memory rose, and the time."""
    if HAS_PEAK:
        # Freed memory goes back to the system, and the high-water mark starts again.
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
    before, start = _high_water("self"), time.perf_counter()
    result = job()
    seconds = time.perf_counter() - start
    return result, _high_water("self") - before if HAS_PEAK else None, seconds


def _run_process(command: Command) -> tuple[None, int | None, float]:
    # A child's ru_maxrss starts at its parent's size, so its own mark is polled instead.
    peak, start = 0, time.perf_counter()
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command.arguments, stdout=quiet, stderr=quiet) as process:
        while process.poll() is None:
            peak = max(peak, _high_water(str(process.pid)))
            time.sleep(0.002)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command.arguments)
    return None, peak if HAS_PEAK else None, time.perf_counter() - start


def _high_water(process: str) -> int:
    lines = Path(f"/proc/{process}/status").read_text().splitlines() if HAS_PEAK else []
    return next((1024 * int(line.split()[1]) for line in lines if line.startswith("VmHWM")), 0)

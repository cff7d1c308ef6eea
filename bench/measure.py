"""Wall time and peak memory of whole commands."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Command = Sequence[str | Path]


def progress(message: str) -> None:
    print(f"... {message}", file=sys.stderr, flush=True)


@dataclass
class Timing:
    seconds: float
    processor: float  # user and system time

    @property
    def share_on_one_thread(self) -> float:
        """Of the time, if the command either kept all cores busy or just one."""
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        return min(1.0, (cores - self.processor / self.seconds) / max(1, cores - 1))


def floor_of(*places: Path) -> Command:
    return ["find", *places, "-type", "f", "-exec", "cat", "{}", "+"]


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timings(commands: Sequence[Command], rounds: int) -> list[Timing]:
    """The median run of each command, or the faster of two middle ones. They take turns."""
    runs: list[list[Timing]] = [[] for _ in commands]
    for _ in range(rounds):
        for own, command in zip(runs, commands, strict=True):
            start, used = time.perf_counter(), processor_seconds()
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
            own.append(Timing(time.perf_counter() - start, processor_seconds() - used))
    return [sorted(own, key=lambda run: run.seconds)[(rounds - 1) // 2] for own in runs]


def seconds(commands: Sequence[Command], rounds: int) -> list[float]:
    """The same, after one round that warms the page cache."""
    timings(commands, 1)
    return [timing.seconds for timing in timings(commands, rounds)]


def peak_megabytes(command: Command) -> float:
    """Through GNU time, as a child of this process would start out with our own peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        timed = ["/usr/bin/time", "-f", "%M", "-o", report.name, *command]
        subprocess.run(timed, stdout=subprocess.DEVNULL, check=True)
        return int(report.read()) * 1024 / 1e6


def answer(command: Command) -> Any:
    """The JSON on the command's last line of output."""
    done = subprocess.run(command, stdout=subprocess.PIPE, check=True, text=True)
    return json.loads(done.stdout.splitlines()[-1])

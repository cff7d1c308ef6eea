"""Waits for a server that a test has started."""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path


def wait_until_ready(
    name: str,
    process: subprocess.Popen[bytes],
    log: Path,
    seconds: float,
    ready: Callable[[], bool],
) -> None:
    """`ready` reads the server's own files, so no other process on its port is contacted."""
    deadline = time.monotonic() + seconds
    while process.poll() is None and time.monotonic() < deadline:
        if ready():
            return
        time.sleep(0.02)
    raise RuntimeError(f"{name} did not start:\n{log.read_text()[-4000:]}")

"""Finding and running the program."""

import json
import os
import shutil
import subprocess
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

Json = dict[str, Any]

_FORMAT_VERSION = 1
_EXIT_FINDING = 1


class LineageError(Exception):
    """There is no answer: the program is missing, or an argument or an input was refused."""


def _installed_programs() -> list[Path]:
    try:
        files = metadata.files("lineage-sql") or []
    except metadata.PackageNotFoundError:
        return []
    recorded = [Path(file.locate()) for file in files if file.name == "lineage"]
    # `pip install --target` moves the program after recording its place.
    return [Path(__file__).parents[1] / "bin" / "lineage", *recorded]


def program() -> Path:
    """The program that is run: $LINEAGE, else the one installed with this package, else PATH's."""
    if named := os.environ.get("LINEAGE"):
        return Path(named)
    for path in _installed_programs():
        if path.is_file():
            return path.resolve()
    if found := shutil.which("lineage"):
        return Path(found)
    raise LineageError("the lineage program is missing: install the wheel, or set LINEAGE to it")


def run(arguments: Sequence[str]) -> bytes:
    """The program's standard output. A finding, such as a broken model, is an answer."""
    path = program()
    try:
        done = subprocess.run([path, *arguments], stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        raise LineageError(f"cannot run {path}: {error.strerror}") from error
    if done.returncode not in (0, _EXIT_FINDING):
        message = done.stderr.decode(errors="replace").strip()
        raise LineageError(message or f"{path} ended with status {done.returncode}")
    return done.stdout


def run_json(arguments: Sequence[str]) -> Json:
    output = run(arguments)
    try:
        document = json.loads(output)
    except ValueError as error:
        raise LineageError(f"{program()} did not answer in JSON") from error
    if not isinstance(document, dict) or document.get("format_version") != _FORMAT_VERSION:
        raise LineageError(f"{program()} answers in a format that this package cannot read")
    return document

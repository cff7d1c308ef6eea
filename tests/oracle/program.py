"""Asks `lineage diff` about a change."""

import json
import os
import subprocess
from copy import copy
from dataclasses import dataclass
from pathlib import Path

from .project import Change, Project

ROOT = Path(__file__).resolve().parents[2]


class NoAnswerError(Exception):
    """The program crashed, hung or refused the projects."""


@dataclass(frozen=True)
class Claim:
    """What the program says of one model. The defaults are those of a model that is not listed."""

    rebuild: bool = False
    status: str = "resolved"
    rows_clean: bool = False
    columns: tuple[tuple[str, str], ...] = ()  # name and status
    reasons: tuple[str, ...] = ()


def default_program() -> Path:
    return Path(os.environ.get("LINEAGE", ROOT / "build" / "lineage")).resolve()


def default_shared() -> Path:
    return Path(os.environ.get("LINEAGE_SHARED", ROOT.parent / "shared")).resolve()


class Program:
    def __init__(self, path: Path, scratch: Path) -> None:
        self._path = path
        self._scratch = scratch
        self._environment = dict(os.environ)
        self._written: dict[Path, Project] = {}

    def without(self, rule: str) -> "Program":
        """The same program with one soundness rule disabled, if it was built to allow that."""
        weakened = copy(self)
        weakened._environment = os.environ | {"LINEAGE_DISABLE_RULE": rule}
        return weakened

    def diff(self, change: Change) -> dict[str, Claim]:
        old, new = self._scratch / "old", self._scratch / "new"
        for folder, project in ((old, change.old), (new, change.new)):
            if self._written.get(folder) is not project:
                project.write(folder)
                self._written[folder] = project
        return self.claims(old, new, ["--dialect", change.old.dialect], {})

    def claims(
        self, old: Path, new: Path, flags: list[str], environment: dict[str, str]
    ) -> dict[str, Claim]:
        command = [str(self._path), "diff", str(old), str(new), *flags]
        command += ["--format", "json", "--jobs", "1"]
        environment = self._environment | environment
        try:
            done = subprocess.run(command, capture_output=True, timeout=60, env=environment)
        except subprocess.TimeoutExpired as error:
            raise NoAnswerError("no answer within a minute") from error
        if done.returncode:
            raise NoAnswerError(f"exit status {done.returncode}: {done.stderr.decode()[:300]}")
        return {
            model["name"].lower(): Claim(
                rebuild=model["rebuild"],
                status=model["status"],
                rows_clean=model["rows"] == "clean",
                columns=tuple((column["name"], column["status"]) for column in model["columns"]),
                reasons=tuple(reason["message"] for reason in model["reasons"]),
            )
            for model in json.loads(done.stdout)["models"]
        }

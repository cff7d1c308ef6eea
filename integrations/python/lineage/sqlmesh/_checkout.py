"""A commit laid out in a folder of its own, for SQLMesh to load."""

import os
import subprocess
import sys
from collections.abc import Sequence
from functools import cached_property
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from typing import Any

from lineage._program import LineageError

# What runs leave behind.
LEFT_BY_RUNS = frozenset({".cache", "__pycache__", "logs"})
_SUBMODULE_MODE = "160000"


def _git(folder: Path, *arguments: str, **variables: str) -> str:
    command = ["git", "-C", str(folder), "-c", "core.fsmonitor=false", *arguments]
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, env=os.environ | variables
    )
    if done.returncode:
        raise LineageError(f"git failed: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout).removesuffix("\n")


class Repository:
    def __init__(self, inside: Path) -> None:
        """Raises LineageError if there is none around that folder."""
        self.top = Path(_git(inside, "rev-parse", "--show-toplevel")).resolve()

    def commit(self, revision: str) -> str:
        return _git(self.top, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def is_clean(self) -> bool:
        """Whether the working tree is HEAD and what git ignores."""
        changes = ["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"]
        # Git can be told to overlook a file's edits, and marks such a file with another letter.
        marks = {line[:1] for line in _git(self.top, "ls-files", "-v", "-z").split("\0")}
        return marks <= {"H", ""} and not _git(self.top, "--no-optional-locks", *changes)

    @cached_property
    def ignored(self) -> list[Path]:
        """The outermost files and folders that git ignores, from the top."""
        listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]
        paths = map(Path, filter(None, _git(self.top, *listing).split("\0")))
        return [path for path in paths if not LEFT_BY_RUNS.intersection(path.parts)]

    def lay_out(self, commit: str, folder: Path) -> None:
        """What git ignores, such as .env, serves every commit. `folder` must not exist."""
        _write_tree(self.top, commit, folder)
        for path in self.ignored:
            if (folder / path).parent.is_dir() and not os.path.lexists(folder / path):
                (folder / path).symlink_to(self.top / path)
        # A config may ask git for the branch.
        git_folder = _git(self.top, "rev-parse", "--absolute-git-dir")
        (folder / ".git").write_bytes(os.fsencode(f"gitdir: {git_folder}\n"))


def _write_tree(top: Path, commit: str, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    index = str(folder / ".git")  # no tree has that name
    _git(top, "-c", "core.splitIndex=false", "read-tree", commit, GIT_INDEX_FILE=index)
    _git(top, "checkout-index", "--all", f"--prefix={folder}/", GIT_INDEX_FILE=index)
    entries = _git(top, "ls-files", "-z", "--stage", GIT_INDEX_FILE=index).split("\0")
    Path(index).unlink()
    for entry in entries:
        if entry.startswith(_SUBMODULE_MODE):
            about, _, path = entry.partition("\t")
            if (top / path / ".git").exists():
                _write_tree(top / path, about.split()[1], folder / path)


class ImportsFromCheckout:
    """A package that is installed as editable leads into the working tree. This leads it on."""

    def __init__(self, repository: Repository, folder: Path) -> None:
        self.repository = repository
        self.folder = folder

    def install(self) -> None:
        sys.path[:] = [self._moved(path) or path for path in sys.path]
        sys.meta_path.insert(0, self)

    def _moved(self, text: str) -> str | None:
        path = Path(text).resolve()
        top = self.repository.top
        own = (Path(sys.prefix).resolve(), *(top / each for each in self.repository.ignored))
        if not path.is_relative_to(top) or any(
            path.is_relative_to(each) and each.is_relative_to(top) for each in own
        ):
            return None
        return str(self.folder / path.relative_to(top))

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: Any = None
    ) -> ModuleSpec | None:
        specs = (each.find_spec(name, path, target) for each in sys.meta_path if each is not self)
        spec = next(filter(None, specs), None)
        if spec and spec.origin and spec.has_location and (moved := self._moved(spec.origin)):
            if not Path(moved).exists():
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)
            return spec_from_file_location(name, moved)
        return spec

"""One side of `lineage diff --exact`. src/project/sqlmesh/exact.c starts this, and reads it.

Standard input has the program's own snapshot of the side. Standard output gets SQLMesh's and a NUL,
and standard error one message if there is none.
"""

import argparse
import contextlib
import hashlib
import json
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from lineage._program import Json, LineageError
from lineage.sqlmesh._checkout import LEFT_BY_RUNS, ImportsFromCheckout, Repository
from lineage.sqlmesh._environment import Environment, project_files
from lineage.sqlmesh._saving import write_atomically

# What differs from one shell or job to the next. It counts only if the project names it.
_FLEETING = re.compile(
    r"(_|(OLD)?PWD|SHLVL|LINES|COLUMNS|WINDOWID|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID"
    r"|LINEAGE_PYTHON|HOSTNAME|BASH_FUNC_.*|Image\w+"
    r"|(ACTIONS|CI|DBUS|GITHUB|GITLAB|INPUT|RUNNER|SSH|TERM|TMUX|VSCODE|XDG)\w*)"
)
# A larger file that git ignores is a database rather than a setting.
_LARGEST_SETTING = 1 << 20
_DATABASES = (".db", ".duckdb", ".wal", ".log", ".pyc")
_KEPT_SECONDS = 14 * 24 * 3600


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser()
    parser.add_argument("--root", action="append", type=lambda path: Path(path).resolve())
    parser.add_argument("--revision")
    parser.add_argument("--gateway")
    parser.add_argument("--var", action="append", default=[])
    parser.add_argument("--snapshot-size", type=int)
    return parser


def _local_files(repository: Repository, roots: list[Path]) -> Iterator[Path]:
    """What SQLMesh may read beside the commit."""
    home = Path(os.environ.get("SQLMESH_HOME") or Path.home() / ".sqlmesh")
    yield from (path for path in home.glob("*.y*ml") if path.stem in ("config", "sqlmesh"))
    for path in (repository.top / each for each in repository.ignored):
        if path.is_file():
            yield path
        elif path.name[0] != "." and any(path.is_relative_to(root) for root in roots):
            below = project_files(path)
            yield from (f for f in below if not LEFT_BY_RUNS & set(f.relative_to(path).parts))


def _cache_file(
    repository: Repository, commit: str, given: Any, environment: Environment, static: bytes
) -> Path:
    variables = os.environ.items()
    packages = (path.name for each in sys.path for path in Path(each).glob("*.dist-info"))
    settings = (
        (str(path), hashlib.sha256(path.read_bytes()).digest())
        for path in _local_files(repository, given.root)
        if path.suffix not in _DATABASES and path.stat().st_size <= _LARGEST_SETTING
    )
    key = (
        *(commit, given.root, given.gateway, given.var, static, sys.executable, sys.version),
        hashlib.sha256(Path(sys.path[0]).read_bytes()).digest(),  # this package
        sorted(v for v in variables if environment.is_named(v[0]) or not _FLEETING.fullmatch(v[0])),
        sorted(
            {name for name in environment.hidden_values().values() if environment.is_named(name)}
        ),
        sorted(packages),
        sorted(settings),
    )
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "lineage", "sqlmesh")
    return folder / f"{commit}-{hashlib.sha256(ascii(key).encode()).hexdigest()[:32]}.json"


def _keep(path: Path, text: str) -> None:
    with contextlib.suppress(OSError):  # a cache may be full, or closed to us
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, text)
        for other in path.parent.glob("*.json"):
            if time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                other.unlink()


def _render(given: Any, environment: Environment, static: Json, repository: Any) -> str:
    from lineage.sqlmesh._code import MOVED_FOLDERS, moved_back
    from lineage.sqlmesh._project import render_project

    sys.dont_write_bytecode = True
    with tempfile.TemporaryDirectory(prefix="lineage-") as temporary:
        roots = given.root
        if given.revision:
            folder = Path(temporary).resolve() / repository.top.name
            repository.lay_out(repository.commit(given.revision), folder)
            ImportsFromCheckout(repository, folder).install()
            MOVED_FOLDERS[str(folder)] = str(repository.top)
            roots = [folder / root.relative_to(repository.top) for root in roots]
        # A root that the commit lacks has no models yet.
        roots = [root for root in roots if root.is_dir()]
        os.chdir(roots[0])
        try:
            document = render_project(
                roots, environment, static, given.gateway, variables=given.var
            )
        except Exception as error:
            raise LineageError(moved_back(str(error) or repr(error))) from error
    return json.dumps(document, separators=(",", ":"))


def _snapshot(given: Any, environment: Environment, static: bytes) -> str:
    if not find_spec("sqlmesh"):
        raise LineageError(f"{sys.executable} has no SQLMesh")
    repository = cached = None
    with contextlib.nullcontext() if given.revision else contextlib.suppress(LineageError, OSError):
        repository = Repository(given.root[0])
        is_within = all(root.is_relative_to(repository.top) for root in given.root)
        if is_within and (given.revision or repository.is_clean()):
            commit = repository.commit(given.revision or "HEAD")
            cached = _cache_file(repository, commit, given, environment, static)
        elif given.revision:
            raise LineageError("its roots are not in one repository")
    with contextlib.suppress(OSError):
        if cached:
            return cached.read_text(encoding="utf-8")
    text = _render(given, environment, json.loads(static or "{}"), repository)
    if cached:
        _keep(cached, text)
    return text


def main() -> int:
    given = _parser().parse_args()
    static = sys.stdin.buffer.read(given.snapshot_size)
    # SQLMesh and the project's code may print anything, and ask for anything.
    output, errors = (os.fdopen(os.dup(n), "w", encoding="utf-8", errors="replace") for n in (1, 2))
    for number in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), number)
    environment = Environment(given.root)
    with output, errors:
        try:
            output.write(_snapshot(given, environment, static) + "\0")
        except (Exception, SystemExit) as error:  # the project's code may raise anything
            errors.write(environment.redactor().in_message(str(error)))
            return 1
    return 0

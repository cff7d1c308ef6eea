"""What the tests of whole scripts share. See docs/internals/oracle.md."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from random import Random

from .data import Dataset
from .engines import Engine
from .project import Change, Definition, Project
from .suites import open_suite

SCALE = int(os.environ.get("ORACLE_SCALE", "1"))


def seeded(dialect: str) -> Random:
    return Random(f"{dialect} {os.environ.get('ORACLE_SEED', '0')}")


@contextmanager
def open_engine(dialect: str, setup: str) -> Iterator[Engine]:
    with open_suite(dialect) as suite:
        yield suite.laboratory.warehouse(0, Dataset((), (setup,))).engine


def shown(old: Sequence[str], new: Sequence[str]) -> str:
    return f"{'; '.join(old)}\n-- becomes\n{'; '.join(new)}\n"


def script_changes(dialect: str, old: Sequence[str], new: Sequence[str]) -> list[Change]:
    """With each side as one file of these statements, and as a file for each."""

    def together(statements: Sequence[str]) -> Project:
        return Project(dialect, (), (Definition("script", ";\n".join(statements)),))

    def apart(statements: Sequence[str]) -> Project:
        files = (Definition(f"{place:02}", text) for place, text in enumerate(statements))
        return Project(dialect, (), tuple(files))

    return [Change(project(old), project(new)) for project in (together, apart)]

"""Plain SQL projects and changes to them, as text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

_KIND = re.compile(r"\b(TABLE|VIEW|MACRO|FUNCTION)\b", re.IGNORECASE)
_DRAWS = frozenset({"random", "uuid", "gen_random_uuid", "sample", "tablesample"})


@dataclass(frozen=True)
class Definition:
    """The statements that make one model, function or source."""

    name: str
    sql: str
    load: str = ""  # fills a source; no part of the project

    @cached_property
    def kind(self) -> str:
        """TABLE, VIEW, MACRO or FUNCTION."""
        found = _KIND.search(self.sql)
        return found[1].upper() if found else "TABLE"

    @property
    def query(self) -> str:
        """Of a CREATE ... AS."""
        return self.sql.partition(" AS ")[2]

    @property
    def has_rows(self) -> bool:
        return self.kind in ("TABLE", "VIEW")

    @property
    def is_model(self) -> bool:
        return self.has_rows and not self.load

    @cached_property
    def order(self) -> str:
        """The text from its outermost ORDER BY on, if it has one."""
        outermost, count = self.sql, 1
        while count:
            outermost, count = re.subn(r"\([^()]*\)", "", outermost)
        return " ".join(outermost.upper().split()).partition(" ORDER BY ")[2]

    @cached_property
    def words(self) -> frozenset[str]:
        """Every other name in the text, which includes all that it reads."""
        return frozenset(re.findall(r"\w+", self.sql.lower())) - {self.name}


@dataclass(frozen=True)
class Project:
    dialect: str
    declarations: tuple[str, ...]  # CREATE TABLE for those sources whose columns are declared
    definitions: tuple[Definition, ...]  # parents first

    @cached_property
    def by_name(self) -> dict[str, Definition]:
        return {definition.name: definition for definition in self.definitions}

    def below(self, names: Iterable[str]) -> set[str]:
        """`names` and all their descendants."""
        found = set(names)
        for definition in self.definitions:
            if definition.words & found:
                found.add(definition.name)
        return found

    def above(self, names: Iterable[str]) -> "Project":
        """Only `names` and all their ancestors."""
        found = set(names)
        for definition in reversed(self.definitions):
            if definition.name in found:
                found |= definition.words
        return replace(self, definitions=tuple(d for d in self.definitions if d.name in found))

    @cached_property
    def drawing(self) -> set[str]:
        """The definitions that draw random values whenever they are evaluated."""
        found: set[str] = set()
        causes = set(_DRAWS)
        for definition in self.definitions:
            if definition.words & causes:
                found.add(definition.name)
                if definition.kind != "TABLE":
                    causes.add(definition.name)
        return found

    def files(self) -> dict[str, str]:
        files = {
            f"{definition.name}.sql": f"{definition.sql};\n" for definition in self.definitions
        }
        if self.declarations:
            files["sources.sql"] = "".join(f"{statement};\n" for statement in self.declarations)
        return files

    def write(self, folder: Path) -> None:
        """Leaves `folder` with this project's files and no other SQL."""
        folder.mkdir(parents=True, exist_ok=True)
        for stale in folder.glob("*.sql"):
            stale.unlink()
        for name, text in self.files().items():
            (folder / name).write_text(text)


@dataclass(frozen=True)
class Change:
    old: Project
    new: Project
    edits: tuple[str, ...] = ()  # what was done, by name
    harmless: bool = False  # every edit was meant to keep the results of existing readers

    @cached_property
    def edited(self) -> set[str]:
        """The definitions that were added, removed or rewritten."""
        differing = set(self.old.definitions) ^ set(self.new.definitions)
        return {definition.name for definition in differing}

    @cached_property
    def affected(self) -> set[str]:
        """What a tool that sees only tables would rebuild."""
        return self.new.below(self.edited)

    def __str__(self) -> str:
        declared = len(self.old.declarations)
        lines = [f"-- {self.old.dialect}, {declared} sources declared: {', '.join(self.edits)}"]
        lines += [f"{definition.sql};" for definition in self.old.definitions]
        lines.append("-- becomes")
        lines += [f"{each.sql};" for each in self.new.definitions if each.name in self.edited]
        lines += [f"-- {name} is removed" for name in sorted(self.edited - set(self.new.by_name))]
        return "\n".join(lines)

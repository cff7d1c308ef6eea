"""Writes both sides of a change as dbt source, so that an edit often lands outside its model."""

import csv
import io
import re
from collections.abc import Mapping
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import count
from random import Random
from typing import NamedTuple

from .. import tokens
from ..engines import Table
from ..project import Change, Definition, Project
from .disguises import PACKAGE, Side, disguises

SEED = "users"
_QUERY = re.compile(r"CREATE (?:TABLE|VIEW) \w+ AS ([^;]*)", re.IGNORECASE)
_BEFORE_TABLE = frozenset({"FROM", "JOIN", ",", "PIVOT", "UNPIVOT"})
_LEXEMES = {"number": r"\d+", "word": r"[A-Za-z_]\w*", "string": r"'[^'\\{]*'"}


class Both(NamedTuple):
    old: str
    new: str


def within_dbt(change: Change) -> Change:
    """Without what is more than one query or draws random values, and all below that."""
    unfit: set[str] = set()
    for side in (change.old, change.new):
        unfit |= side.drawing | {d.name for d in side.definitions if not _QUERY.fullmatch(d.sql)}
    unfit = change.old.below(change.new.below(change.old.below(unfit)))
    old, new = (
        Project("duckdb", (), tuple(d for d in side.definitions if d.name not in unfit))
        for side in (change.old, change.new)
    )
    return replace(change, old=old, new=new)


class Writer:
    """One change, in a folder of its own and with that folder's name before all of its names.

    `change` keeps a plain definition for each model, which is marked where only dbt sees an edit.
    """

    def __init__(self, folder: str, change: Change, tables: Mapping[str, Table], rng: Random):
        """`tables` holds the old models as plain SQL builds them, and the rows for a seed."""
        self.folder, self.change, self.sides = folder, change, (Side(), Side())
        self.used: list[str] = []
        self.accumulates = False
        self._tables, self._rng, self._numbers = tables, rng, count(1)
        self._home = rng.choice(("shop", "shop", "shop", "kit"))
        self._root = PACKAGE if self._home == "kit" else ""
        self._stays = [name for name in change.old.by_name if name in change.new.by_name]
        # Without an edit to its SQL, it gets some that only dbt can make.
        self._edit_rate = 0.03 if change.edited else 0.3
        self._seeded = rng.random() < 0.25 and any(SEED in d.words for d in change.old.definitions)
        self._built: list[str] = []
        for name in dict.fromkeys([*change.old.by_name, *change.new.by_name]):
            self._add_model(name)
        if self._seeded:
            self._add_seed()
        for parent in rng.sample(self._built, min(len(self._built), rng.choice((0, 1, 1, 2)))):
            self._add_reader(parent)

    def _note_edit(self, name: str, edit: str) -> None:
        definitions = tuple(
            replace(each, sql=f"{each.sql} /* edited */") if each.name == name else each
            for each in self.change.new.definitions
        )
        new = replace(self.change.new, definitions=definitions)
        self.change = Change(self.change.old, new, (*self.change.edits, edit))

    def _define(self, name: str, table: str, first: bool) -> None:
        own = (Definition(name, f"CREATE TABLE {name} AS FROM {table}"),)
        old, new = (
            replace(side, definitions=own + side.definitions if first else side.definitions + own)
            for side in (self.change.old, self.change.new)
        )
        self.change = replace(self.change, old=old, new=new)

    def _disguise(self, kinds: str, model: str, text: Both, **holes: str) -> Both:
        disguise = self._rng.choice([each for each in disguises() if each.kind in kinds.split()])
        self.used.append(disguise.name)
        holes |= text._asdict() | {"home": self._home, "folder": self.folder}
        holes |= {
            "model": f"{self.folder}_{model}",
            "name": f"{self.folder}_x{next(self._numbers)}",
        }
        edited = self._rng.random() < self._edit_rate
        if "int" not in holes:
            edited = edited or text.old != text.new
        elif edited:
            self._note_edit(model, disguise.name)
        return Both(
            disguise.put_on(self.sides[0], False, holes | {"text": text.old}),
            disguise.put_on(self.sides[1], edited, holes | {"text": text.new}),
        )

    def _tokens(self, project: Project, name: str) -> list[str]:
        """Those of its query, with a ref or a source for each table."""
        found = _QUERY.fullmatch(project.by_name[name].sql) if name in project.by_name else None
        words = re.sub(
            r"\braw \. ", "raw.", " ".join(["", *tokens.split(found[1] if found else "")])
        )
        own = re.findall(r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|\S+""", words)
        parents = list(project.by_name)[: list(project.by_name).index(name)] if found else []
        written = []
        for before, token, after in zip(["", *own], own, [*own[1:], ""], strict=False):
            table = token.removeprefix("raw.")
            if before.upper() not in _BEFORE_TABLE or after in (".", "("):
                written.append(token)
            elif token in parents or (table == SEED and table != token and self._seeded):
                written.append(f"{{{{ ref('{self.folder}_{table}') }}}}")
                aliased = after.upper() == "AS" or (after.islower() and f" {after} . " in words)
                written += ["AS", table] if f" {table} . " in words and not aliased else []
            elif token in ("raw.users", "raw.orders", "raw.events"):
                written.append(f"{{{{ source('raw', '{table}') }}}}")
            else:
                written.append(token)
        return written

    def _query(self, name: str) -> Both:
        old, new = self._tokens(self.change.old, name), self._tokens(self.change.new, name)
        pieces: list[Both] = []
        for tag, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            if tag == "equal":
                pieces += [Both(token, token) for token in old[a:b]]
            else:
                pieces.append(Both(tokens.join(old[a:b]), tokens.join(new[c:d])))
        for _ in range(self._rng.choice((0, 1, 1, 2, 3)) + (old != new) if old and new else 0):
            self._hide(name, pieces)
        return _joined(pieces)

    def _hide(self, name: str, pieces: list[Both]) -> None:
        """Puts a disguise on one token or on a run of them, most likely where the sides differ."""
        rng = self._rng
        weights = [1 if each.old == each.new else 3 * len(pieces) for each in pieces]
        (place,) = rng.choices(range(len(pieces)), weights)
        piece = pieces[place]
        for kind, pattern in _LEXEMES.items():
            if all(re.fullmatch(pattern, side) for side in piece) and rng.random() < (
                0.1 if kind == "word" else 0.7
            ):
                quote = "'" * (kind == "string")
                bare = Both(*(side.strip("'") for side in piece))
                pieces[place] = Both(*(quote + s + quote for s in self._disguise(kind, name, bare)))
                return
        run = slice(max(place - rng.randrange(4), 0), place + rng.choice((1, 2, 4, 12)))
        text = _joined(pieces[run])
        if any(
            side.endswith("{") for side in text
        ):  # with the tag behind it, it would open another
            return
        # Some disguises have both texts on both sides, and dbt refuses a ref to what is not there.
        if set(re.findall(rf"ref\('{self.folder}_(m\d+)", text.old + text.new)) <= {*self._stays}:
            plain = not re.search(r"\{[{%#]", text.old + text.new)
            pieces[run] = [self._disguise("sql text" if plain else "sql", name, text)]

    def _number_column(self, name: str) -> str:
        table = self._tables.get(name, Table((), (), (), ()))
        columns = zip(table.names, table.types, strict=True)
        return self._rng.choice(
            [n for n, t in columns if t.endswith(("integer", "bigint")) and n.isidentifier()]
            or [""]
        )

    def _add_model(self, name: str) -> None:
        rng, projects = self._rng, (self.change.old, self.change.new)
        query, column = self._query(name), self._number_column(name)
        kinds = [p.by_name.get(name, Definition(name, "")).kind.lower() for p in projects]
        if kinds[0] == kinds[1] and rng.random() < 0.3:
            kinds = [rng.choice(("ephemeral", "incremental" if column else "table"))] * 2
        if name in self._stays and rng.random() < self._edit_rate / 3:
            kinds[1] = rng.choice(("table", "view", "ephemeral", "incremental"))
            self._note_edit(name, "another materialization")
        self.accumulates |= "incremental" in kinds
        if column and "incremental" in kinds:
            query = self._disguise("incremental", name, query, int=column)
        if column and {*kinds} <= {"table", "incremental"} and rng.random() < 0.25:
            query = self._disguise("setting", name, query, int=column)
        if column and name in self._stays and "ephemeral" not in kinds:
            self._built.append(name)
        self._write(name, _joined([self._disguise("kind", name, Both(*kinds)), query]))

    def _write(self, name: str, text: Both) -> None:
        folder, model = f"{self._root}models/{self.folder}", f"{self.folder}_{name}"
        projects = (self.change.old, self.change.new)
        for side, project, own in zip(self.sides, projects, text, strict=True):
            entry = side.files.pop("properties", None)
            if name in project.by_name:
                side.add(f"{folder}/{model}.sql", f"{own}\n")
                if entry:
                    side.add(f"{folder}/models.yml", {"models": [{"name": model} | entry]})

    def _add_reader(self, parent: str) -> None:
        name, ref = f"{parent}_reader", f"ref('{self.folder}_{parent}')"
        self._define(name, parent, first=False)
        text = Both(f"{{{{ {ref} }}}}", f"{{{{ {ref} }}}}")
        column = self._number_column(parent)
        self._write(name, self._disguise("reader", name, text, int=column, ref=ref))

    def _add_seed(self) -> None:
        rng, table = self._rng, self._tables[SEED]
        self._define(SEED, f"raw.{SEED}", first=True)
        self.used.append("seed")
        rows = [list(row) for row in table.rows]
        types = dict(zip(table.names, table.types, strict=True))
        for side in self.sides:
            text = io.StringIO()
            csv.writer(text, lineterminator="\n").writerows([table.names, *rows])
            entry = {"name": f"{self.folder}_{SEED}", "config": {"column_types": dict(types)}}
            side.add(f"{self._root}seeds/{self.folder}/{entry['name']}.csv", text.getvalue())
            side.add(f"{self._root}seeds/{self.folder}/seeds.yml", {"seeds": [entry]})
            if side is self.sides[0] and rng.random() < 2 * self._edit_rate + 0.1:
                edit = rng.choice(("a cell", "a row", "a type"))
                self._note_edit(SEED, f"{edit} of a seed")
                if edit == "a cell":
                    rng.choice(rows)[rng.randrange(5)] = 3
                elif edit == "a row":
                    rows.pop(rng.randrange(len(rows)))
                else:
                    types[rng.choice(table.names[:3])] = "bigint"


def _joined(pieces: list[Both]) -> Both:
    return Both(*(tokens.join([t for t in side if t]) for side in zip(*pieces, strict=True)))

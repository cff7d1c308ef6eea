"""The sources of generated projects, and random rows for them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, timedelta
from random import Random

_SOURCES = {
    "raw.users": "id int, age int, score int, name text, kind text, flag bool, born date",
    "raw.orders": "id int, user_id int, amount int, qty int, status text, tags list",
    "raw.events": "id int, user_id int, score int, kind text, info struct",
}
SQL_TYPES = {
    "int": "INT",
    "text": "TEXT",
    "bool": "BOOLEAN",
    "date": "DATE",
    "list": "INT[]",
    "struct": "STRUCT(a INT, b TEXT)",
}
# These dialects run only the twins, which read no other type.
_ONLY_INTEGERS = {"clickhouse": "Nullable(Int32)", "trino": "INT"}
_WORDS = ("a", "A", "b", "B", "ab", "Ab", "paid", "open", " c ", "", "7", "10")
_PIECES = ("a", "A", "b", "B", "z", "7", "0", " ", ",", "-", "_", "%", "paid", "open")

# Functions that the engine has and the project does not define, so their kind is unknown.
_OUTSIDE_FUNCTIONS = {
    "duckdb": (
        "CREATE MACRO raw.outside_twice(x) AS x * 2",
        "CREATE MACRO raw.outside_total(x) AS sum(x)",
        "CREATE MACRO raw.outside_spread(x) AS unnest([x, x + 1])",
    ),
    "clickhouse": (),
    "trino": (),
    "postgres": (
        "CREATE FUNCTION raw.outside_twice(x numeric) RETURNS int LANGUAGE sql RETURN x * 2",
        "CREATE AGGREGATE raw.outside_total(numeric) (SFUNC = numeric_add, STYPE = numeric)",
        "CREATE FUNCTION raw.outside_spread(x numeric) RETURNS SETOF int LANGUAGE sql"
        " AS 'VALUES (x), (x + 1)'",
    ),
}


@dataclass(frozen=True)
class SourceTable:
    name: str
    columns: str  # as in CREATE TABLE
    rows: tuple[str, ...]  # each as in VALUES

    @property
    def declaration(self) -> str:
        return f"CREATE TABLE {self.name} ({self.columns})"


@dataclass(frozen=True)
class Dataset:
    """Everything in the schema `raw`."""

    tables: tuple[SourceTable, ...]
    functions: tuple[str, ...] = ()

    def script(self) -> str:
        statements = [table.declaration for table in self.tables] + list(self.functions)
        for table in self.tables:
            if table.rows:
                statements.append(f"INSERT INTO {table.name} VALUES ({'), ('.join(table.rows)})")
        return ";\n".join(statements)

    def shuffled(self, rng: Random) -> "Dataset":
        """The same rows in another order."""
        tables = (replace(t, rows=tuple(rng.sample(t.rows, len(t.rows)))) for t in self.tables)
        return replace(self, tables=tuple(tables))


@dataclass(frozen=True)
class Shape:
    rows: int
    nulls: float  # the share of values that are null
    numbers: range
    empty: float = 0  # the chance that a table has no rows


USUAL = Shape(rows=20, nulls=0.08, numbers=range(9))
SPARSE = Shape(rows=7, nulls=0.25, numbers=range(-1, 5), empty=0.2)


def _sql_type(dialect: str, kind: str) -> str:
    """Empty if there is none to use. PostgreSQL has no unnamed struct type."""
    if dialect in _ONLY_INTEGERS:
        return _ONLY_INTEGERS[dialect] if kind == "int" else ""
    return SQL_TYPES[kind] if kind != "struct" or dialect == "duckdb" else ""


def source_columns(dialect: str) -> dict[str, list[tuple[str, str]]]:
    """The name and the kind of each column, by table."""
    tables = {}
    for table, columns in _SOURCES.items():
        pairs = [(column.split()[0], column.split()[1]) for column in columns.split(", ")]
        tables[table] = [pair for pair in pairs if _sql_type(dialect, pair[1])]
    return tables


def _literal(kind: str, shape: Shape, rng: Random) -> str:
    if rng.random() < shape.nulls:
        return "NULL"
    number, word = rng.choice(shape.numbers), rng.choice(_WORDS)
    if kind == "list":
        return f"ARRAY{rng.choices(shape.numbers, k=rng.randrange(4))}::INT[]"
    return {
        "int": str(number),
        "text": f"'{word}'",
        "bool": str(number % 2 == 0),
        "date": f"'{2020 + number % 3}-0{number % 4 + 1}-1{number % 7}'",
        "struct": f"{{a: {number}, b: '{word}'}}",
    }[kind]


def _dataset(dialect: str, rows_of: Callable[[list[str]], list[str]]) -> Dataset:
    """`rows_of` fills a table whose columns are of the given kinds."""
    tables = []
    for name, columns in source_columns(dialect).items():
        declared = ", ".join(f"{column} {_sql_type(dialect, kind)}" for column, kind in columns)
        tables.append(SourceTable(name, declared, tuple(rows_of([kind for _, kind in columns]))))
    return Dataset(tuple(tables), _OUTSIDE_FUNCTIONS[dialect])


def random_dataset(dialect: str, shape: Shape, rng: Random) -> Dataset:
    """Rows with nulls and duplicates."""

    def rows_of(kinds: list[str]) -> list[str]:
        count = 0 if rng.random() < shape.empty else shape.rows
        rows = [", ".join(_literal(kind, shape, rng) for kind in kinds) for _ in range(count)]
        return rows + rows[:2]

    return _dataset(dialect, rows_of)


class _Spread:
    """How the values of a column are distributed."""

    def __init__(self, rng: Random, narrow: bool) -> None:
        self._rng = rng
        low = rng.randint(-6, 8) if narrow else rng.choice((-5, -1, 0, 0, 1))
        self._numbers = range(low, low + rng.choice((1, 2, 4, 200) if narrow else (4, 7, 10, 30)))
        self._nulls = rng.choice((0, 0.1, 0.5, 0.9) if narrow else (0, 0.05, 0.2))
        made_up = ["".join(rng.choices(_PIECES, k=rng.randint(1, 3))) for _ in range(12)]
        self._words = rng.sample([*_WORDS, *made_up], rng.choice((2, 4) if narrow else (8, 24)))
        self._days = rng.choice((1, 20, 400))

    def literal(self, kind: str) -> str:
        rng = self._rng
        if rng.random() < self._nulls:
            return "NULL"
        if kind == "list":
            return (
                f"ARRAY[{', '.join(self.literal('int') for _ in range(rng.randrange(5)))}]::INT[]"
            )
        if kind == "struct":
            return f"{{a: {self.literal('int')}::INT, b: {self.literal('text')}::TEXT}}"
        if kind == "text":
            return f"'{rng.choice(self._words)}'"
        number = rng.choice(self._numbers)
        if kind == "date":
            return f"'{date(2021, 2, 12) + timedelta((number - 2) * self._days)}'"
        return str(number % 2 == 0 if kind == "bool" else number)


def varied_dataset(dialect: str, rng: Random) -> Dataset:
    """Each table has a size of its own. Some columns are skewed, and nulls are also nested."""
    usual = _Spread(rng, narrow=False)
    skewed = rng.choice((0, 0.15, 0.4))
    sizes = rng.choice(((0, 1, 2, 4, 8, 20), (6, 12, 20), (12, 25, 60)))

    def rows_of(kinds: list[str]) -> list[str]:
        spreads = [_Spread(rng, narrow=True) if rng.random() < skewed else usual for _ in kinds]
        rows = [
            ", ".join(spread.literal(kind) for spread, kind in zip(spreads, kinds, strict=True))
            for _ in range(rng.choice(sizes))
        ]
        return rows + rows[: rng.choice((0, 2, 2, 20))]

    return _dataset(dialect, rows_of)

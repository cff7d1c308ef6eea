"""Keeps docs/internals/architecture.md true, from what each C file includes, defines and names."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder may use those before it. Those in one string may use one another.
ORDER = (
    "src/base",
    "src/files",
    "src/sql grammar",
    "src/template grammar/jinja",
    "src/project",
    "src/lineage/tree",
    "src/lineage/facts",
    "src/lineage/bind",
    "src/lineage/fingerprint",
    "src/lineage/rules",
    "src/lineage/model src/lineage",
    "src/diff",
    "src/explain",
    "src/init",
    "src/backtest",
    "src/plan",
    "src/report",
    "src/api",
    "src/cli",
)
# The data that all of src/lineage works on.
SHARED = tuple(f"src/lineage/{name}.h" for name in ("resolved", "unit", "switches", "mentions"))
# Files may call one another in a circle only within one of these.
DESCENTS = (
    r"grammar/\w+",
    r"src/template/\w+|grammar/jinja/\w+",
    r"src/template/python/\w+",
    r"src/project/sqlmesh/(builtins|expand|\w+_macros|sqlglot\w*|templates|variables)",
    # A variable or a setting is a template too.
    r"src/project/dbt/(context|graph|layers|macros|reach|relations|variables|warehouse)",
    # The body of a routine or a flow is a script too.
    r"src/project/plain/(script|routines|flows)",
    r"src/lineage/facts/(types|results)",
    r"src/lineage/bind/\w+",
    r"src/lineage/fingerprint/\w+",
)
# These folders leave parsing and resolving to those above them.
FOLLOWERS = ("src/plan", "src/report")
ANALYSIS = r"sql_parse\w*|syntax_add|analysis_\w+|diff_run|graph_\w+|unit_\w+"

_NO_CODE = re.compile(r"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""")
_DEFINITION = re.compile(r"^(static )?\w[\w *]*?\b(\w+)(?:\([^;{]*\) \{|(?:\[\w*\])? = )", re.M)
_VARIABLE = re.compile(r"\w \**(\w+)(?: = |[;,)])")

Uses = dict[str, dict[str, str]]  # by file: the names that it takes from others, and from which


def layer_of(path: str) -> int:
    folders = {folder: place for place, line in enumerate(ORDER) for folder in line.split()}
    return next((folders[str(up)] for up in Path(path).parents if str(up) in folders), -1)


def find_uses(texts: dict[str, str]) -> Uses:
    code = {path: _NO_CODE.sub("", text) for path, text in texts.items() if path.endswith(".c")}
    defined = {path: _DEFINITION.findall(text) for path, text in code.items()}
    homes = {name: path for path in code for static, name in defined[path] if not static}
    uses = {}
    for path, text in code.items():
        names = set(re.findall(r"(?<![.\w])(?<!->)[a-z]+(?:_\w+|(?=\())", text))
        names -= {name for _, name in defined[path]} | set(_VARIABLE.findall(text))
        uses[path] = {name: homes[name] for name in sorted(names) if name in homes}
    return uses


def find_circles(uses: Uses) -> set[frozenset[str]]:
    reached = {}
    for start in uses:
        found: set[str] = set()
        waiting = {start}
        while waiting:
            waiting |= set(uses[waiting.pop()].values()) - found
            found |= waiting
        reached[start] = found
    circles = {frozenset(far for far in reached[path] if path in reached[far]) for path in uses}
    return circles - {frozenset()}


def faults(texts: dict[str, str]) -> Iterator[str]:
    uses = find_uses(texts)
    for path, text in texts.items():
        if layer_of(path) < 0:
            yield f"{path} is in no folder of the architecture"
        for name in re.findall(r'#include "(.*)"', text):
            header = name if name in texts else f"src/{name}"
            shared = header in SHARED and path.startswith("src/lineage/")
            if layer_of(header) > layer_of(path) and not shared:
                yield f"{path} includes {header}, which is below it"
        barred = str(Path(path).parent) in FOLLOWERS
        for name, home in uses.get(path, {}).items():
            below = layer_of(home) > layer_of(path) and not path.startswith("src/lineage/")
            if below or (barred and re.fullmatch(ANALYSIS, name)):
                yield f"{path} calls {name} of {home}"
    for circle in sorted(map(sorted, find_circles(uses))):
        stems = [path.removesuffix(".c") for path in circle]
        if not any(all(re.fullmatch(rule, stem) for stem in stems) for rule in DESCENTS):
            yield f"these call one another in a circle: {' '.join(circle)}"


def read_sources(root: Path) -> dict[str, str]:
    files = (file for folder in ("src", "grammar") for file in (root / folder).rglob("*.[ch]"))
    return {str(file.relative_to(root)): file.read_text() for file in sorted(files)}


if __name__ == "__main__":
    sys.exit("\n".join(faults(read_sources(Path(__file__).resolve().parents[1]))) or None)

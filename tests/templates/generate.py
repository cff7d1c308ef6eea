"""Writes random templates by the rules of grammar.txt."""

import random
import re
from pathlib import Path

# It sets the variables and macros that the rules use. `t` is a string that may be unknown.
PRELUDE = (
    "{% set s, n, l, d, t = 'Ab c', 5, [2, 1], {'a': 1, 'b': 'x'}, text('t') %}"
    "{% set r = [{'a': 2, 'b': 'x'}, {'a': 1, 'b': 'Y', 'c': 1}, {'a': 3, 'b': 'X'}] %}"
    "{% set ns = namespace(count=0) %}"
    "{% macro m(a, b='-') %}<{{ a }}{{ b }}>{% endmacro %}"
    "{% macro v(a) %}{{ varargs }}{{ kwargs }}{% endmacro %}"
    "{% macro c(a) %}({{ caller(a) }}){% endmacro %}"
)


def read_rules() -> dict[str, list[str]]:
    rules: dict[str, list[str]] = {}
    for line in Path(__file__).with_name("grammar.txt").read_text().splitlines():
        if heading := re.fullmatch(r"\[(\w+)]", line):
            ways = rules.setdefault(heading[1], [])
        elif line and rules:
            ways.append(line)
    return rules


RULES = read_rules()


def write(chance: random.Random, kind: str, depth: int) -> str:
    ways = RULES[kind]
    short = [way for way in ways if way.startswith(".")] or ways[:1]
    way = chance.choice(ways if depth > 0 else short)
    if way.startswith("."):
        return way[1:]
    return re.sub(r"<([a-z]+)>", lambda inner: expand(chance, inner, depth), way)


def expand(chance: random.Random, inner: re.Match[str], depth: int) -> str:
    if inner[1] not in RULES:
        return inner[0]
    return write(chance, inner[1], depth - chance.choice((0, 1, 1, 2)))


def template(chance: random.Random) -> str:
    body = write(chance, "block", chance.randint(2, 5))
    return PRELUDE + body.replace("¶", chance.choice(("\n", "\n", "\r\n", "\r"))) + "."

"""Makes manifests as `dbt compile` would, with Jinja itself but without dbt's start-up time."""

import hashlib
import json
import re
import uuid

import jinja2


def model(raw, materialized="table", **config):
    return {"type": "model", "raw": raw, "config": {"materialized": materialized} | config}


def incremental(raw, **config):
    return model(raw, "incremental", **config)


def snapshot(raw, **config):
    return model(raw, "snapshot", **config) | {"type": "snapshot"}


def seed(csv, checksum="sha256", **config):
    digest = hashlib.sha256(csv.encode()).hexdigest() if checksum == "sha256" else "seeds/big.csv"
    fields = {"checksum": {"name": checksum, "checksum": digest}}
    return model("", "seed", **config) | {"type": "seed", "fields": fields}


def with_fields(node, **fields):
    """The node with those fields of its manifest entry replaced."""
    return node | {"fields": node.get("fields", {}) | fields}


class Compiler:
    """`nodes` go by their file's path without its ending. `events` is the source `raw.events`."""

    def __init__(self, nodes, *, schema="prod", built=False, macros=None, variables=None, **more):
        self.paths = {path.split("/")[-1]: path for path in nodes}
        self.nodes = {name: nodes[path] for name, path in self.paths.items()}
        self.schema, self.built = schema, built
        self.macros, self.variables = macros or {}, variables or {}
        self.deferred = more.pop("deferred", ())
        self.source = {"schema": "raw", "identifier": "events"} | more.pop("source", {})
        self.sections = more

    def id(self, name):
        return f"{self.nodes[name]['type']}.shop.{name}"

    def is_ephemeral(self, name):
        return self.nodes[name]["config"]["materialized"] == "ephemeral"

    def alias(self, name):
        return self.nodes[name]["config"].get("alias", name)

    def relation(self, name, schema):
        return f'"db"."{schema}"."{self.alias(name)}"'

    def source_relation(self):
        return '"db"."{schema}"."{identifier}"'.format(**self.source)

    def ref(self, name):
        if self.is_ephemeral(name):
            return f"__dbt__cte__{name}"
        return self.relation(name, "prod" if name in self.deferred else self.schema)

    def refs(self, name):
        node = self.nodes[name]
        return re.findall(r"ref\('([\w.]+)'\)", node["raw"] + json.dumps(node["config"]))

    def render(self, name):
        return jinja2.Template("".join(self.macros.values()) + self.nodes[name]["raw"]).render(
            env_var=lambda _, default: default,
            ref=self.ref,
            source=lambda *_: self.source_relation(),
            this=self.relation(name, self.schema),
            is_incremental=lambda: self.built,
            var=self.variables.get,
            config=lambda **_: "",
            target={"schema": self.schema},
            adapter={"get_columns_in_relation": lambda _: self.variables.get("columns", [])},
        )

    def ctes(self, name):
        found = {}
        for parent in filter(self.is_ephemeral, self.refs(name)):
            found |= self.ctes(parent)
            found[self.id(parent)] = f" __dbt__cte__{parent} as (\n{self.render(parent)}\n)"
        return found

    def compiled(self, name):
        sql, ctes = self.render(name), ", ".join(self.ctes(name).values())
        if not ctes:
            return sql
        return f"with{ctes}, {sql[4:]}" if sql.startswith("with") else f"with{ctes} {sql}"

    def entry(self, name):
        node = self.nodes[name]
        parents = [self.id(parent) for parent in self.refs(name)]
        parents += ["source.shop.raw.events"] * ("source(" in node["raw"])
        is_seed = node["type"] == "seed"
        fields = node.get("fields", {})
        return {
            "name": name,
            "resource_type": node["type"],
            "package_name": "shop",
            "fqn": ["shop", *self.paths[name].split("/")],
            "original_file_path": f"seeds/{name}.csv"
            if is_seed
            else f"models/{self.paths[name]}.sql",
            "database": "db",
            "schema": self.schema,
            "alias": self.alias(name),
            "relation_name": None if self.is_ephemeral(name) else self.relation(name, self.schema),
            "config": node["config"],
            "raw_code": node["raw"],
            "compiled_code": None if is_seed or "compiled_code" in fields else self.compiled(name),
            "extra_ctes": [{"id": id_, "sql": sql} for id_, sql in self.ctes(name).items()],
            "depends_on": {"nodes": parents},
        } | fields

    def manifest(self):
        source = {"name": "events", "database": "db", "relation_name": self.source_relation()}
        sections = dict(self.sections)
        return {
            "metadata": {
                "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
                "adapter_type": "duckdb",
                "project_name": "shop",
                "invocation_id": str(uuid.uuid4()),
                "generated_at": "2025-06-01T00:00:00Z",
            },
            "nodes": {self.id(name): self.entry(name) for name in self.nodes}
            | sections.pop("other_nodes", {}),
            "sources": {"source.shop.raw.events": source | self.source},
            "macros": {
                f"macro.shop.{name}": {"macro_sql": sql} for name, sql in self.macros.items()
            },
        } | sections


def project(nodes, *, files=None, catalog=None, catalog_day="2025-06-02", **options):
    """The files of a compiled project. `catalog` gives column names by unique id.

    With `files` it is a whole project folder, and otherwise only the artifacts.
    """
    artifacts = {"manifest.json": Compiler(nodes, **options).manifest()}
    if catalog:
        artifacts["catalog.json"] = {
            "metadata": {"generated_at": f"{catalog_day}T00:00:00Z"},
            "sources": {
                id_: {"columns": {n: {"index": i, "type": "INT"} for i, n in enumerate(names)}}
                for id_, names in catalog.items()
            },
        }
    folder = "" if files is None else "target/"
    written = {folder + path: json.dumps(content) for path, content in artifacts.items()}
    return written if files is None else {"dbt_project.yml": "name: shop\n"} | files | written


def ci(nodes, **options):
    return project(nodes, schema="ci", **options)


# A small project, and edits of it.
EVENTS = "{{ source('raw', 'events') }}"
SOURCE = "source.shop.raw.events"
BASE = {"a": model(f"select id, t, x, y from {EVENTS}")}
X_CHANGED = {"a": model(f"select id, t, x + 1 as x, y from {EVENTS}")}
WIDENED = {"a": model(f"select id, t, x, y, z from {EVENTS}")}
READ_ID = "select id from {{ ref('a') }}"

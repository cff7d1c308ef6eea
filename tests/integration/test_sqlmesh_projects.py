"""SQLMesh projects as users have them: public ones, several roots, secrets, and bad input."""

import shutil

import pytest

CONFIG = "model_defaults: {dialect: duckdb}\n"
NEEDS_CODE = {"jinja", "python-macro", "unknown-macro"}


def rebuilt(lineage, *arguments):
    return sorted(name for name, m in lineage.models("diff", *arguments).items() if m["rebuild"])


@pytest.fixture(scope="module")
def public_projects(shared):
    """Each folder, with the dialect that its config would give if it had one."""
    folders = sorted((shared / "corpus" / "sqlmesh").iterdir())
    return [(each, ["--dialect", "postgres"] if each.name == "jaffle" else []) for each in folders]


def test_public_models_resolve(lineage, public_projects):
    statuses = {}
    for folder, options in public_projects:
        report = lineage.json("check", folder, *options, status=None)
        excused = {each["model"] for each in report["diagnostics"] if each["code"] in NEEDS_CODE}
        for model in report["models"]:
            if model["language"] == "sql" and model["name"] not in excused:
                statuses[folder.name, model["name"]] = model["status"]
    unresolved = [name for name, status in statuses.items() if status != "resolved"]
    assert len(statuses) > 150
    assert len(unresolved) <= 0.03 * len(statuses), unresolved


def test_a_copy_changes_nothing(lineage, public_projects, tmp_path):
    for folder, options in public_projects:
        copy = shutil.copytree(folder, tmp_path / folder.name)
        assert lineage.models("diff", folder, copy, *options) == {}, folder.name


def test_roots_form_one_graph(lineage, write_project):
    upstream = write_project(
        {
            "config.yaml": CONFIG + "variables: {n: 1}",
            "models/p.sql": "MODEL (name s.p); SELECT @n AS id",
        },
        "upstream",
    )
    downstream = write_project(
        {
            "config.yaml": CONFIG + "variables: {n: 2}",
            "external_models.yaml": "- {name: s.p, columns: {id: int}}",
            "models/c.sql": "MODEL (name s.c); SELECT id + @n AS id FROM s.p",
        },
        "downstream",
    )
    report = lineage.json("explain", "s.c", "-p", upstream, "-p", downstream)
    assert [edge["model"] for edge in report["columns"][0]["inputs"]] == ["s.p"]
    assert sorted(lineage.models("check", "-p", upstream, "-p", downstream)) == ["s.c", "s.p"]


def test_plain_sql_becomes_sqlmesh(lineage, write_project):
    same = {"models/s/b.sql": "SELECT 1 AS id"}
    config = {"config.yaml": CONFIG + "model_naming: {infer_names: true}"}
    plain, sqlmesh = write_project(same, "plain"), write_project(same | config, "sqlmesh")
    assert rebuilt(lineage, plain, sqlmesh) == ["s.b"]
    assert rebuilt(lineage, sqlmesh, plain) == ["b"]


@pytest.mark.parametrize(
    "config",
    [
        {
            "config.yaml": CONFIG
            + "gateways: {g: {connection: {type: postgres, password: hunter2, database: d}}}\n"
            + "before_all: [\"CREATE SECRET (TYPE s3, SECRET '{{ env_var('KEY') }}')\"]\n"
            + "variables: {api_token: hunter2}",
            ".env": "KEY=hunter2",
        },
        {"config.yaml": CONFIG + "gateways: {g: {connection: {password: hunter2: ]}}}"},
        {"config.py": "from sqlmesh import Config\nconfig = Config(password='hunter2')"},
    ],
)
def test_secrets_stay_out(lineage, write_project, tmp_path, config):
    code = "from config import config\n@model('s.p', columns={'a': 'int'})\n"
    code += "def execute(context): return config, context.var('api_token'), environ['KEY']"
    folder = write_project(config | {"models/p.py": code})
    done = [
        lineage("check", folder, status=None),
        lineage("snapshot", folder, "-o", tmp_path / "s"),
    ]
    output = "".join(each.stdout + each.stderr for each in done) + (tmp_path / "s").read_text()
    assert "s.p" in output
    assert "hunter2" not in output


@pytest.mark.parametrize(
    "csv",
    [
        b"id,name\r\n1,Zo\xc3\xab\r\n",
        b"\xef\xbb\xbfid,name\n1,Zo\xc3\xab",
        b'\n"id","name"\r\r"1","Zo\xc3\xab",\r',
        "id,name\n1,Zoë\n".encode("utf-16"),
    ],
)
def test_a_seed_saved_another_way(lineage, write_project, csv):
    files = {"config.yaml": CONFIG, "models/a.sql": "MODEL (name s.a, kind SEED (path 'a.csv'));"}
    old = write_project(files | {"models/a.csv": "id,name\n1,Zoë\n"}, "old")
    assert rebuilt(lineage, old, write_project(files | {"models/a.csv": csv}, "new")) == []


DIALECTS = "duckdb postgres snowflake bigquery databricks redshift trino mysql tsql clickhouse"
PORTABLE = {
    "star": ("SELECT @STAR(s.p, exclude := (v), prefix := 'p_') FROM s.p", ["p_id"]),
    "union": ("@UNION('all', s.p, s.p)", ["id", "v"]),
    "first": ("@DEDUPLICATE(s.p, (id, v), ('v desc', 'id'))", ["id", "v"]),
    "spine": ("@DATE_SPINE('day', '2024-01-01', '2024-02-01')", ["date_day"]),
    "scalars": (
        "SELECT @GENERATE_SURROGATE_KEY(id) AS a, @SAFE_DIV(id, v) AS b, @SAFE_ADD(id, v) AS c,"
        " @HAVERSINE_DISTANCE(id, v, 1, 2) AS d, @'at_@{execution_ds}' AS e FROM s.p",
        ["a", "b", "c", "d", "e"],
    ),
    "lists": ("SELECT @EACH((id, v), c -> MAX(c) AS top_@c) FROM s.p", ["top_id", "top_v"]),
    "literal": ("SELECT DATE @execution_ds AS d", ["d"]),
    "cast": ("SELECT id::INT FROM s.p", ["id"]),
    "reserved": (
        "SELECT group, end::INT AS order FROM (SELECT id AS group, v AS end,, 1 AS n FROM s.p) AS t"
        " WHERE !(n = 1) ORDER BY n DESC, group",
        ["group", "order"],
    ),
    "slips": (
        "WITH a AS (SELECT id, v, FROM s.p), WITH b AS (SELECT id FROM a WHERE v == 1)\n"
        "----it's a comment\nSELECT id FROM b GROUP BY id,",
        ["id"],
    ),
}


@pytest.mark.parametrize("dialect", DIALECTS.split())
def test_what_sqlmesh_translates_resolves_in_every_dialect(lineage, write_project, dialect):
    files = {
        "config.yaml": f"model_defaults: {{dialect: {dialect}}}",
        "models/p.sql": "MODEL (name s.p); SELECT id, v FROM raw.t",
    }
    cases = {name: case for name, case in PORTABLE.items() if (name, dialect) != ("star", "tsql")}
    for name, (sql, _) in cases.items():
        files[f"models/{name}.sql"] = f"MODEL (name m.{name}_); {sql}"
    report = lineage.json("check", write_project(files), status=None)
    assert [(each["model"], each["message"]) for each in report["diagnostics"]] == []
    found = {each["name"]: list(map(str.lower, each["columns"])) for each in report["models"]}
    assert found == {"s.p": ["id", "v"]} | {f"m.{name}_": c for name, (_, c) in cases.items()}


BOMBS = {
    "nesting": "SELECT " + "@IF(TRUE, " * 20_000 + "1" + ")" * 20_000,
    "open calls": "SELECT " + "@f(" * 100_000,
    "loops": "@DEF(l, [1, 2, 3, 4, 5, 6, 7, 8]); SELECT " + "@EACH(@l, x -> " * 12 + "x" + ")" * 12,
    "strings": "@DEF(a, 'x');" + "@DEF(a, @'@a@a');" * 80 + "SELECT @a",
    "own text": "@DEF(a, '@SQL(@@a)'); SELECT @SQL(@a)",
    "branches": "SELECT " + ", ".join(f"@IF(@execution_hour > {n}, 1, 0)" for n in range(500)),
}


@pytest.mark.parametrize("name", BOMBS)
def test_expansion_is_bounded_and_stays_local(lineage, write_project, name):
    files = {
        "config.yaml": CONFIG,
        "models/a.sql": f"MODEL (name s.a); {BOMBS[name]}",
        "models/b.sql": "MODEL (name s.b); SELECT 1 AS id",
    }
    models = lineage.models("check", write_project(files), status=None)
    assert (models["s.a"]["status"], models["s.b"]["status"]) == ("opaque", "resolved")


@pytest.mark.parametrize("sample", ["config.template.yaml", "config.yaml.example"])
def test_a_sample_names_the_dialect_of_a_config_that_is_kept_out(lineage, write_project, sample):
    files = {
        sample: "default_connection: {password: <yours>}\nmodel_defaults:\n  dialect: mysql",
        "models/a.sql": "MODEL (name s.a); SELECT `id` FROM raw.t # MySQL",
    }
    assert lineage.models("check", write_project(files))["s.a"]["columns"] == ["id"]

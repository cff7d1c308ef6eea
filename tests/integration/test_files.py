"""Files as people save them, files that cannot be read, and what a path is taken for."""

import os

import pytest

USERS = "-- café\nSELECT id,\n  {} AS email -- the address\nFROM raw.users;\n"
READERS = {"mail.sql": "SELECT email FROM users", "ids.sql": "SELECT id FROM users"}

SAVED = {
    "byte-order mark": lambda sql: sql.encode("utf-8-sig"),
    "UTF-16": lambda sql: sql.encode("utf-16"),
    "UTF-16, big-endian": lambda sql: ("\ufeff" + sql).encode("utf-16-be"),
    "Windows-1252": lambda sql: sql.encode("cp1252"),
    "CRLF": lambda sql: sql.replace("\n", "\r\n").encode(),
    "CR": lambda sql: sql.replace("\n", "\r").encode(),
    "no-break spaces": lambda sql: sql.replace(" ", "\xa0").encode(),
    "no-break spaces in Windows-1252": lambda sql: sql.replace(" ", "\xa0").encode("cp1252"),
    "stray semicolons": lambda sql: f";\n{sql};;\n ;".encode(),
    "no final newline": lambda sql: sql.rstrip(";\n").encode(),
}


def rebuilt(lineage, *arguments):
    return {name for name, model in lineage.models("diff", *arguments).items() if model["rebuild"]}


def test_a_string_that_was_saved_in_another_encoding_is_named_as_the_cause(lineage, write_project):
    old, new = (
        write_project({"m.sql": "SELECT 'café' AS a".encode(encoding)}, encoding)
        for encoding in ("utf-8", "cp1252")
    )
    [reason] = lineage.models("diff", old, new)["m"]["reasons"]
    assert reason["message"].endswith("(it has a byte that is not UTF-8)")


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms_give_the_same_answer(lineage, write_project, form):
    def project(name, email, save):
        return write_project({"users.sql": save(USERS.format(email)), **READERS}, name)

    clean = project("clean", "email", str.encode)
    assert rebuilt(lineage, clean, project("same", "email", SAVED[form])) == set()
    edited = project("edited", "lower(email)", SAVED[form])
    assert rebuilt(lineage, clean, edited) == {"users", "mail"}


def test_paths_with_capitals_spaces_and_accents(lineage, write_project):
    old = write_project({"users.sql": USERS.format("email"), **READERS}, "old")
    new = write_project({"données brutes/users.SQL": USERS.format("1"), **READERS}, "né w")
    assert rebuilt(lineage, old, new) == {"users", "mail"}


@pytest.mark.parametrize("other", [b"\xe8", "é".encode(), "\ufffd".encode(), b"\0"])
def test_different_bytes_in_a_literal_are_a_change(lineage, write_project, other):
    old = write_project({"t.sql": b"SELECT 'caf\xe9' AS a"}, "old")
    new = write_project({"t.sql": b"SELECT 'caf%s' AS a" % other}, "new")
    assert rebuilt(lineage, old, new) == {"t"}


def test_a_script_stores_no_text_of_unknown_encoding(lineage, write_project):
    old = write_project({"t.sql": "SELECT 'tea' AS a"}, "old")
    comment = write_project({"t.sql": b"SELECT /* caf\xe9 */ 'coffee' AS a"}, "comment")
    assert "coffee" in lineage("plan", old, comment, "--format=sql").stdout
    literal = write_project({"t.sql": b"SELECT 'caf\xe9' AS a"}, "literal")
    assert "is not UTF-8" in lineage("plan", old, literal, "--format=sql", status=1).stderr


def test_a_nul_byte_is_named(lineage, write_project):
    done = lineage("check", write_project({"t.sql": b"SELECT 1 AS a -- \0\n, 2 AS b"}), status=None)
    assert "NUL byte" in done.stdout + done.stderr


def make_huge(path):
    with path.open("wb") as file:
        file.truncate(300 << 20)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.symlink_to("nowhere"), "symbolic link to nothing"),
        (lambda path: path.symlink_to(path.name), "form a loop"),
        (lambda path: path.symlink_to("."), "form a loop"),
        (os.mkfifo, "not a regular file"),
        (lambda path: path.write_text("SELECT 1", "utf-16-le"), "save it as UTF-8"),
        (lambda path: path.write_text("SELECT 1", "utf-32"), "save it as UTF-8"),
        (lambda path: path.write_bytes("SELECT 1".encode("utf-16")[:-1]), "save it as UTF-8"),
        (make_huge, "larger than the limit of 256 MiB"),
    ],
)
def test_an_unreadable_file_is_neither_deleted_nor_unchanged(lineage, write_project, make, cause):
    old = write_project({"users.sql": USERS.format("email"), **READERS}, "old")
    new = write_project(READERS, "new")
    make(new / "users.sql")
    for pair in (old, new), (new, old), (new, new):
        error = lineage("diff", *pair, status=2).stderr
        assert "users.sql" in error
        assert cause in error


def test_links_are_followed_and_installed_packages_are_not(lineage, write_project):
    shared = write_project({"lib/a.sql": "SELECT 1", "b.sql": "SELECT 2"}, "shared")
    junk = [".venv/x.sql", "env/pyvenv.cfg", "env/lib/y.sql", "node_modules/z.sql", "._b.sql"]
    project = write_project(dict.fromkeys(junk, "SELECT 3"))
    (project / "lib").symlink_to(shared / "lib")
    (project / "b.sql").symlink_to(shared / "b.sql")
    assert set(lineage.models("check", project)) == {"a", "b"}


def test_a_pipe_can_be_a_project(lineage, write_project):
    new = write_project({"new.sql": "CREATE TABLE t AS SELECT 2 AS a"}) / "new.sql"
    models = lineage.models("diff", "/dev/stdin", new, input="CREATE TABLE t AS SELECT 1 AS a")
    assert models["t"]["change"] == "direct"


@pytest.mark.parametrize(
    ("files", "path", "message"),
    [
        ({"notes.txt": ""}, ".", "holds no project"),
        ({}, "absent", "No such file"),
        ({"x.json": "{}"}, "x.json", "neither a dbt manifest nor a lineage snapshot"),
        ({"dbt_project.yml": "name: x", "models/a.sql": "SELECT 1"}, ".", "`dialect: snowflake`"),
        ({"sub/dbt_project.yml": "name: x", "a.sql": "SELECT 1"}, ".", "holds a dbt project"),
        ({"a.sql": "MODEL (name s.a); SELECT 1"}, "a.sql", "is a SQLMesh model"),
        ({"a.sql": "SELECT 1", "lineage.yaml": "dialekt: mysql"}, ".", "did you mean dialect?"),
    ],
)
def test_what_is_no_project_is_refused(lineage, write_project, files, path, message):
    assert message in lineage("check", write_project(files) / path, status=2).stderr


def test_settings_choose_the_dialect_and_the_files(lineage, write_project):
    project = write_project(
        {
            "lineage.yaml": "version: 1\ndialect: tsql\nignore: [scratch/]",
            "a.sql": "SELECT TOP 1 [x y] FROM raw.t",
            "scratch/a.sql": "SELECT 1",
        }
    )
    (project / "scratch" / "loop").symlink_to(".")
    for path in project, project / "a.sql":
        assert lineage.models("check", path)["a"]["columns"] == ["x y"]


def test_adding_settings_changes_nothing(lineage, write_project):
    files = {"a.sql": "SELECT clean(x) AS x FROM raw.t"}
    settings = {"lineage.yaml": "dialect: postgres\nfunctions: {clean: scalar}"}
    old, new = write_project(files, "old"), write_project(files | settings, "new")
    assert lineage.models("diff", old, new) == {}


def test_a_function_declared_scalar_leaves_the_rows_alone(lineage, write_project):
    def diff(settings):
        files = {"lineage.yaml": f"dialect: postgres\n{settings}", "ids.sql": "SELECT id FROM a"}
        old = write_project(files | {"a.sql": "SELECT id, clean(x) AS x FROM raw.t"}, "old")
        new = write_project(files | {"a.sql": "SELECT id, clean(y) AS x FROM raw.t"}, "new")
        return rebuilt(lineage, old, new)

    assert diff("functions: {clean: table}") == {"a", "ids"}
    assert diff("functions: {clean: scalar}") == {"a"}


def test_the_default_schema_joins_qualified_names_to_models(lineage, write_project):
    files = {"lineage.yaml": "default_schema: core", "r.sql": "SELECT a FROM core.t"}
    old = write_project(files | {"t.sql": "SELECT 1 AS a"}, "old")
    new = write_project(files | {"t.sql": "SELECT 2 AS a"}, "new")
    assert rebuilt(lineage, old, new) == {"t", "r"}

"""Warehouses to run scripts on, for the tests of `lineage plan` and `lineage adopt`."""

import subprocess
from contextlib import closing, suppress

import pytest
from oracle.engines import BuildError, DuckDB, Postgres
from oracle.postgres import Server, running_postgres

# All that hangs on the relations of the schema s, by the engine's own account. It is written apart
# from the scripts' routines, which it judges.
PARTS = {
    "postgres": """
    WITH c AS (SELECT * FROM pg_class WHERE relnamespace = to_regnamespace('s')),
    a AS (SELECT * FROM c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped)
    SELECT relname, concat_ws(' ', 'is', relkind, relowner::regrole, reloptions, relreplident,
        relrowsecurity, relforcerowsecurity, relispopulated, obj_description(oid, 'pg_class'))
    FROM c WHERE relkind <> 'i'
    UNION ALL SELECT relname, 'grant ' || g FROM c, unnest(coalesce(relacl,
        acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner))) g
    WHERE relkind <> 'i'
    UNION ALL SELECT relname, concat_ws(' ', 'grant', attname, g) FROM a, unnest(attacl) g
    UNION ALL SELECT relname, 'not null ' || attname FROM a WHERE attnotnull
    UNION ALL SELECT relname, 'identity ' || attname FROM a WHERE attidentity <> ''
    UNION ALL SELECT relname, concat_ws(' ', 'comment', attname, d)
    FROM a, col_description(attrelid, attnum) d WHERE d IS NOT NULL
    UNION ALL SELECT relname, concat_ws(' ', 'default', attname, pg_get_expr(adbin, adrelid))
    FROM a JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    UNION ALL SELECT tablename, indexdef FROM pg_indexes WHERE schemaname = 's'
    UNION ALL SELECT relname, concat_ws(' ', conname, pg_get_constraintdef(k.oid))
    FROM c JOIN pg_constraint k ON conrelid = c.oid
    UNION ALL SELECT relname, concat_ws(' ', pg_get_triggerdef(t.oid), tgenabled)
    FROM c JOIN pg_trigger t ON tgrelid = c.oid AND NOT tgisinternal
    UNION ALL SELECT tablename, p::text FROM pg_policies p WHERE schemaname = 's'
    UNION ALL SELECT tablename, definition FROM pg_rules WHERE schemaname = 's'
    UNION ALL SELECT tablename, p::text FROM pg_publication_tables p WHERE schemaname = 's'
    UNION ALL SELECT relname, pg_get_statisticsobjdef(x.oid)
    FROM c JOIN pg_statistic_ext x ON stxrelid = c.oid""",
    "duckdb": """
    SELECT table_name, sql FROM duckdb_indexes() WHERE schema_name = 's'
    UNION ALL SELECT table_name, constraint_text || constraint_column_names::text
    FROM duckdb_constraints() WHERE schema_name = 's'
    UNION ALL SELECT table_name, concat_ws(' ', column_name, column_default, comment)
    FROM duckdb_columns() WHERE schema_name = 's' AND coalesce(column_default, comment) IS NOT NULL
    UNION ALL SELECT table_name, comment FROM duckdb_tables()
    WHERE schema_name = 's' AND comment IS NOT NULL""",
}
ROLES = "analysts", "interns", "keeper", "lead"
EMPTYING = f"""DO $$ DECLARE statement text; BEGIN
    FOR statement IN
        SELECT format('DROP PUBLICATION %I', pubname) FROM pg_publication UNION ALL
        SELECT format('DROP SCHEMA %I CASCADE', nspname) FROM pg_namespace
        WHERE nspname !~ '^pg_|information_schema'
    LOOP EXECUTE statement; END LOOP;
END $$; CREATE SCHEMA public; DROP OWNED BY {", ".join(ROLES)}"""


class Site:
    """One engine, and the program with that dialect."""

    class RefusedError(Exception):
        """The program wrote no script."""

    def __init__(self, engine, lineage, write_project):
        self.engine = engine
        self.dialect = engine.dialect
        self.lineage = lineage
        self._write_project = write_project
        self._projects = 0

    def run(self, sql):
        """Stops at the first error, and then leaves as a client would."""
        try:
            self.engine.run(f"{sql}\n;SELECT 1")  # a script may be all comments
        except BuildError:
            with suppress(BuildError):
                self.engine.run("ROLLBACK")
            raise

    def rows(self, table):
        return sorted(self.engine.read(table).rows, key=repr)

    def names(self, schema):
        tables = f"information_schema.tables WHERE table_schema = '{schema}'"
        return {name for (name,) in self.rows(f"(SELECT table_name::text FROM {tables}) AS t")}

    def parts(self):
        """Pairs of a relation of the schema s and one thing that hangs on it."""
        return set(self.rows(f"(SELECT a::text, b FROM ({PARTS[self.dialect]}) AS p (a, b)) AS q"))

    def reads(self, role, table, columns="*"):
        """What the role gets from the table, or None if it may not ask."""
        self.run(f"SET ROLE {role}")
        try:
            return self.rows(f"(SELECT {columns} FROM {table}) AS q")
        except BuildError as error:
            assert "permission denied" in str(error)
            return None
        finally:
            self.run("RESET ROLE")

    def project(self, files):
        self._projects += 1
        return self._write_project(files, f"project{self._projects}")

    def plain(self, sql):
        return self.project({"models.sql": sql})

    def sqlmesh(self, *models, files=None):
        files = {f"models/m{place}.sql": text for place, text in enumerate(models)} | (files or {})
        return self.project(
            files | {"config.yaml": f"model_defaults:\n  dialect: {self.dialect}\n"}
        )

    def script(self, *arguments, form="sql"):
        return self.output("plan", *arguments, "--dialect", self.dialect, "--format", form)

    def output(self, *arguments):
        """With its line ends as they are, or RefusedError."""
        done = subprocess.run([self.lineage.path, *map(str, arguments)], capture_output=True)
        if done.returncode == 1:
            raise self.RefusedError(done.stderr.decode())
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    def roll_out(self, *arguments):
        self.run(self.script(*arguments))

    def deploy(self, project, *arguments):
        """Builds a SQLMesh project from nothing."""
        self.roll_out(
            self.sqlmesh("MODEL (name s.none, kind EMBEDDED); SELECT 1 AS x"), project, *arguments
        )


class OneDatabase(Server):
    """Emptying a database is quicker than making one."""

    def new_database(self):
        with self.connect() as connection:
            connection.execute(EMPTYING)
        return "postgres"


@pytest.fixture(scope="session")
def server():
    with running_postgres() as running:
        with running.connect() as connection:
            connection.execute("".join(f"CREATE ROLE {role};" for role in ROLES))
        yield OneDatabase(running.port, running.password)


@pytest.fixture
def postgres(server, lineage, write_project):
    with closing(Postgres(server)) as engine:
        yield Site(engine, lineage, write_project)
        engine.run("ROLLBACK; RESET ROLE; DISCARD TEMP")


@pytest.fixture
def duck(lineage, write_project):
    with closing(DuckDB()) as engine:
        yield Site(engine, lineage, write_project)


@pytest.fixture(params=["duck", "postgres"])
def site(request):
    return request.getfixturevalue(request.param)

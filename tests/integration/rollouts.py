"""Warehouses to run scripts on, for the tests of `lineage plan` and `lineage adopt`."""

import subprocess
from contextlib import closing, suppress

import pytest
from oracle.engines import BuildError, DuckDB, Postgres
from oracle.postgres import running_postgres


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


@pytest.fixture(scope="module")
def server():
    with running_postgres() as running:
        yield running


@pytest.fixture
def postgres(server, lineage, write_project):
    with closing(Postgres(server)) as engine:
        yield Site(engine, lineage, write_project)


@pytest.fixture
def duck(lineage, write_project):
    with closing(DuckDB()) as engine:
        yield Site(engine, lineage, write_project)


@pytest.fixture(params=["duck", "postgres"])
def site(request):
    return request.getfixturevalue(request.param)

"""A throwaway MySQL server, which listens on a socket in its own folder and on no port.

It needs `pymysql`, and `mysqld` on the PATH or in $MYSQL_HOME/bin.
"""

import importlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .engines import SECONDS_A_STATEMENT, BuildError, Engine, Row, select_all
from .servers import wait_until_ready

START_SECONDS = 120
OPTIONS = (
    "--no-defaults",
    "--user=root",  # which counts only if root starts it
    "--skip-networking",
    "--skip-log-bin",
    "--loose-mysqlx=OFF",
    "--performance-schema=OFF",
    "--innodb-flush-method=nosync",
    "--innodb-flush-log-at-trx-commit=0",
    "--innodb-doublewrite=OFF",
    "--innodb-file-per-table=OFF",
    "--innodb-log-writer-threads=OFF",
    f"--max-execution-time={1000 * SECONDS_A_STATEMENT}",
)
_NAME_ERRORS = (1051, 1052, 1054, 1109, 1146)  # unknown or ambiguous tables and columns


def find_server() -> str | None:
    home = os.environ.get("MYSQL_HOME")
    return shutil.which("mysqld", path=f"{home}/bin" if home else None)


def _wait_until_ready(process: subprocess.Popen[bytes], log: Path) -> None:
    wait_until_ready(
        "MySQL", process, log, START_SECONDS, lambda: b"ready for connections" in log.read_bytes()
    )


@contextmanager
def running_mysql() -> Iterator[Path]:
    """Starts an empty server and gives its socket. On leaving, stops it and deletes its files."""
    server = find_server()
    if not server:
        raise RuntimeError("MySQL is missing. Set MYSQL_HOME to the folder with bin/mysqld")
    with tempfile.TemporaryDirectory(prefix="lineage-mysql-") as name:
        folder = Path(name)
        serve = [server, *OPTIONS, f"--datadir={folder}/data", f"--socket={folder}/socket"]
        subprocess.run([*serve, "--initialize-insecure"], check=True, capture_output=True)
        with (folder / "log").open("wb") as log:
            process = subprocess.Popen(serve, stdout=log, stderr=log)
        try:
            _wait_until_ready(process, folder / "log")
            yield folder / "socket"
        finally:
            process.kill()
            process.wait()


class MySQL(Engine):
    dialect = "mysql"

    def __init__(self, socket: Path) -> None:
        self._client = importlib.import_module("pymysql")
        self._connection = self._client.connect(
            unix_socket=str(socket), user="root", autocommit=True, ssl_disabled=True
        )

    def _execute(self, sql: str) -> list[Row]:
        try:
            with self._connection.cursor() as cursor:
                cursor.execute(sql)
                return list(cursor.fetchall())
        except self._client.Error as error:
            if not self._connection.open:
                raise
            raise BuildError(str(error), error.args[0] in _NAME_ERRORS) from error

    def run(self, sql: str) -> None:
        for statement in filter(str.strip, sql.split(";")):
            self._execute(statement)

    def _select(self, table: str) -> tuple[list[tuple[str, str]], list[Row]]:
        columns = [(row[0], row[1]) for row in self._execute(f"SHOW COLUMNS FROM {table}")]
        return columns, self._execute(select_all(table))

    def fold(self, name: str) -> str:
        return name.lower()

    def clear(self, *schemas: str) -> None:
        self.run(";".join(f"DROP SCHEMA IF EXISTS {s}; CREATE SCHEMA {s}" for s in schemas))

    def use(self, *schemas: str) -> None:
        """It has no search path, so only the first counts."""
        self.run(f"USE {schemas[0]}")

    def close(self) -> None:
        self._connection.close()

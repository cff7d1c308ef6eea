"""A throwaway Trino server on the loopback interface.

$TRINO_HOME names the installation: the folder with `lib` and `plugin`. Java is taken from
$JAVA_HOME, or else from the PATH.
"""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .engines import HOST, JAVA_OPTIONS, BuildError, Engine, Row, select_all
from .postgres import free_port
from .servers import wait_until_ready

START_SECONDS = 180
_NAME_ERRORS = ("COLUMN_NOT_FOUND", "TABLE_NOT_FOUND", "AMBIGUOUS_NAME")
SETTINGS = {
    "node.environment": "oracle",
    "node.bind-ip": HOST,
    "node.internal-address": HOST,
    "http-server.log.enabled": "false",
    "web-ui.enabled": "false",
    # The tables are tiny, so spreading the work would only cost time.
    "task.concurrency": "1",
    "task.info.max-age": "5s",  # it walks over all that it keeps, several times a second
    "failure-detector.enabled": "false",
    "redistribute-writes": "false",
    "scale-writers": "false",
    "enable-dynamic-filtering": "false",
    "query.max-history": "10",
    "query.min-expire-age": "10s",
    "query.max-run-time": f"{START_SECONDS}s",  # the first queries are slow
}


def _find_installation() -> Path:
    home = Path(os.environ.get("TRINO_HOME", ""))
    if not (home / "plugin" / "memory").is_dir():
        raise RuntimeError("Trino is missing. Set TRINO_HOME to the folder with lib and plugin")
    return home.resolve()


def _configure(folder: Path, home: Path, port: int) -> None:
    """The memory connector is the only plugin, so the server has nothing to connect to."""
    (folder / "plugin").mkdir()
    (folder / "plugin" / "memory").symlink_to(home / "plugin" / "memory")
    (folder / "etc" / "catalog").mkdir(parents=True)
    (folder / "etc" / "catalog" / "memory.properties").write_text("connector.name=memory\n")
    own = {"http-server.http.port": str(port), "discovery.uri": f"http://{HOST}:{port}"}
    lines = (f"{setting}={value}\n" for setting, value in (SETTINGS | own).items())
    (folder / "etc" / "config.properties").write_text("".join(lines))


def _wait_until_ready(process: subprocess.Popen[bytes], log: Path) -> None:
    wait_until_ready(
        "Trino", process, log, START_SECONDS, lambda: b"SERVER STARTED" in log.read_bytes()
    )


@contextmanager
def running_trino() -> Iterator[int]:
    """Starts an empty server and gives its port. On leaving, stops it and deletes its files."""
    home = _find_installation()
    java_home = os.environ.get("JAVA_HOME")
    serve = [str(Path(java_home, "bin", "java")) if java_home else "java", "-Xmx3g", *JAVA_OPTIONS]
    serve += ["-cp", str(home / "lib" / "*"), "-Dconfig=etc/config.properties"]
    serve += ["io.trino.server.TrinoServer"]
    with tempfile.TemporaryDirectory(prefix="lineage-trino-") as name:
        folder, port = Path(name), free_port()
        _configure(folder, home, port)
        with (folder / "log").open("wb") as log:
            process = subprocess.Popen(serve, stdout=log, stderr=log, cwd=folder)
        try:
            _wait_until_ready(process, folder / "log")
            yield port
        finally:
            process.kill()
            process.wait()


class Trino(Engine):
    """All engines on one server share its schemas."""

    dialect = "trino"

    def __init__(self, port: int) -> None:
        self._port = port
        self._headers = {
            "X-Trino-User": "oracle",
            "X-Trino-Catalog": "memory",
            # Without this, a timestamp's type is reported without its precision.
            "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME",
        }

    def _pages(self, sql: str) -> Iterator[dict[str, Any]]:
        """Each page of an answer names the next one, until the statement is done."""
        with closing(HTTPConnection(HOST, self._port, timeout=START_SECONDS)) as connection:
            connection.request("POST", "/v1/statement", sql.encode(), self._headers)
            while True:
                response = connection.getresponse()
                if response.status != HTTPStatus.OK:
                    raise RuntimeError(f"Trino answered {response.status}: {response.read()!r}")
                page = json.load(response)
                yield page
                if "nextUri" not in page:
                    return
                connection.request("GET", urlsplit(page["nextUri"]).path, headers=self._headers)

    def _answer(self, sql: str) -> list[dict[str, Any]]:
        """For a few seconds after it starts, the server may not yet count itself as a worker."""
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            pages = list(self._pages(sql))
            if pages[-1].get("error", {}).get("errorName") != "NO_NODES_AVAILABLE":
                return pages
            time.sleep(0.2)
        raise RuntimeError("Trino has no node to run queries on")

    def run(self, sql: str) -> None:
        for statement in filter(str.strip, sql.split(";")):
            self._execute(statement)

    def _select(self, table: str) -> tuple[list[tuple[str, str]], list[Row]]:
        return self._execute(select_all(table))

    def _execute(self, sql: str) -> tuple[list[tuple[str, str]], list[Row]]:
        pages = self._answer(sql)
        if error := pages[-1].get("error"):
            raise BuildError(error["message"], error["errorName"] in _NAME_ERRORS)
        columns = [(each["name"], each["type"]) for each in pages[-1].get("columns", [])]
        return columns, [tuple(row) for page in pages for row in page.get("data", [])]

    def fold(self, name: str) -> str:
        return name.lower()

    def use(self, *schemas: str) -> None:
        """It has no search path, so only the first counts."""
        self._headers["X-Trino-Schema"] = schemas[0]

    def close(self) -> None:
        """No connection outlasts its statement."""

"""A throwaway PostgreSQL server on the loopback interface, for any test that needs one.

with running_postgres() as server, server.connect() as connection:
    connection.execute("SELECT 1")
"""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg

from .servers import wait_until_ready

START_SECONDS = 60
SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "fsync": "off",
    "synchronous_commit": "off",
    "full_page_writes": "off",
    "jit": "off",
    "max_parallel_workers_per_gather": "0",
    "log_min_messages": "fatal",
    "timezone": "UTC",
}


@dataclass(frozen=True)
class Server:
    port: int
    password: str
    host: str = "127.0.0.1"
    user: str = "postgres"

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://{self.user}:{self.password}@{self.host}:{self.port}/{database}"

    def connect(self, database: str = "postgres") -> psycopg.Connection[tuple[Any, ...]]:
        """A connection in autocommit mode."""
        return psycopg.connect(self.url(database), autocommit=True, prepare_threshold=None)

    def new_database(self) -> str:
        """Creates an empty database and returns its name."""
        name = f"test_{secrets.token_hex(6)}"
        with self.connect() as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return name


def find_programs() -> Path:
    """The folder of initdb and postgres. Debian keeps it off the PATH."""
    packaged = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest = max(packaged, key=lambda path: float(path.parts[-3]), default=None)
    initdb = newest or shutil.which("initdb")
    if not initdb:
        raise RuntimeError("PostgreSQL is missing. On Debian or Ubuntu: apt-get install postgresql")
    return Path(initdb).resolve().parent


def _process_options(folder: Path) -> dict[str, Any]:
    """PostgreSQL refuses to run as root, so root hands the folder and the processes to nobody."""
    if os.geteuid() != 0:
        return {"cwd": folder}
    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    return {"cwd": folder, "user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _wait_until_ready(process: subprocess.Popen[bytes], folder: Path) -> None:
    status = folder / "data" / "postmaster.pid"
    wait_until_ready(
        "PostgreSQL",
        process,
        folder / "log",
        START_SECONDS,
        lambda: status.exists() and status.read_text().split()[-1:] == ["ready"],
    )


@contextmanager
def running_postgres() -> Iterator[Server]:
    """Starts a server with an empty cluster. On leaving, stops it and deletes its files."""
    programs = find_programs()
    password = secrets.token_hex(16)
    with tempfile.TemporaryDirectory(prefix="lineage-postgres-") as name:
        folder = Path(name)
        options = _process_options(folder)
        (folder / "password").write_text(password)
        (folder / "password").chmod(0o644)
        create = [str(programs / "initdb"), "--pgdata=data", "--username=postgres", "--no-sync"]
        create += ["--auth=scram-sha-256", "--pwfile=password", "--encoding=UTF8", "--locale=C"]
        subprocess.run(create, check=True, stdout=subprocess.DEVNULL, **options)
        server = Server(free_port(), password)
        serve = [str(programs / "postgres"), "-D", "data", "-p", str(server.port)]
        serve += [f"--{setting}={value}" for setting, value in SETTINGS.items()]
        with (folder / "log").open("wb") as log:
            process = subprocess.Popen(serve, stdout=log, stderr=log, **options)
        try:
            _wait_until_ready(process, folder)
            yield server
        finally:
            process.send_signal(signal.SIGQUIT)
            process.wait()

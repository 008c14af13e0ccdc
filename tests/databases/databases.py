"""Real databases, each with a client that is not ours."""

from __future__ import annotations

import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psycopg
import pymysql

PASSWORD = "a-dummy:password"


def eventually(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)


class PostgresServer:
    """On a port that is not the usual one, with styles and a zone that must not change what is read."""

    port = 5544

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.bin = max(Path("/usr/lib/postgresql").glob("*/bin"))
        shutil.chown(folder, "postgres")
        self.run(f"{self.bin}/initdb -D data --no-sync -E UTF8 --locale=C --auth-local=trust --auth-host=scram-sha-256")
        options = f"-p {self.port} -k {folder} -c fsync=off -c timezone=Europe/Berlin -c datestyle=German"
        self.run(f"{self.bin}/pg_ctl -D data -l log -w start -o '-c listen_addresses=127.0.0.1 {options}'")
        self.admin = self.connect("postgres", "postgres")
        self.admin.execute(f"create role app login password '{PASSWORD}'")

    def run(self, script: str) -> None:
        """The server refuses to run as root."""
        subprocess.run(["sh", "-ec", script], cwd=self.folder, user="postgres", check=True, capture_output=True)

    def connect(self, user: str, database: str) -> Any:
        return psycopg.connect(host=str(self.folder), port=self.port, user=user, dbname=database, autocommit=True)

    def configure(self, **settings: str) -> None:
        for name, value in settings.items():
            self.admin.execute(f"alter system set {name} = '{value}'")
        self.run(f"{self.bin}/pg_ctl -D data -m fast -l log -w restart")
        self.admin = self.connect("postgres", "postgres")


class MysqlServer:
    """In the laxest mode, in which it cuts and rounds whatever does not fit."""

    port = 3344

    def __init__(self, folder: Path) -> None:
        shutil.chown(folder, "mysql")
        self.socket = folder / "socket"
        common = ["--no-defaults", f"--datadir={folder}/data", "--user=mysql", "--innodb-log-file-size=8M"]
        subprocess.run(["mariadb-install-db", *common, "--skip-test-db"], check=True, capture_output=True)
        options = [f"--socket={self.socket}", f"--port={self.port}", "--bind-address=127.0.0.1", "--skip-name-resolve"]
        options += [
            "--sql-mode=",
            "--innodb-lock-wait-timeout=2",
            "--innodb-flush-log-at-trx-commit=0",
            "--debug-no-sync",
        ]
        self.process = subprocess.Popen(["mariadbd", *common, *options], stderr=subprocess.DEVNULL)
        eventually(self.socket.exists, "MariaDB")
        self.admin = self.connect(None).cursor()
        self.admin.execute(f"create user app identified by '{PASSWORD}'")

    def connect(self, database: str | None) -> Any:
        mode = "ANSI_QUOTES"
        return pymysql.connect(
            unix_socket=str(self.socket), user="root", database=database, autocommit=True, sql_mode=mode
        )


class Database:
    """An empty database. Its client takes names in double quotes."""

    def __init__(self, kind: str, url: str, port: int, connect: Callable[[], Any]) -> None:
        self.kind, self.url, self.port, self.connect = kind, url, port, connect
        self.connection = connect()

    def run(self, *statements: str) -> list[tuple[Any, ...]]:
        """The rows of the last statement."""
        cursor = self.connection.cursor()
        for statement in statements:
            cursor.execute(statement)
        return [tuple(row) for row in cursor.fetchall()] if cursor.description else []

    def tables(self) -> list[str]:
        """All but sheetwave's own."""
        sql = {
            "sqlite": "select name from sqlite_schema where type = 'table'",
            "postgres": "select tablename from pg_tables where schemaname = 'public'",
            "mysql": "show tables",
        }
        return sorted(name for (name,) in self.run(sql[self.kind]) if not name.startswith("sheetwave_"))

"""Real databases, each with a client that is not ours."""

from __future__ import annotations

import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psycopg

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

"""Starts each server once, when the first test needs it."""

from __future__ import annotations

import itertools
import socket
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest
from databases import Database, MysqlServer, PostgresServer
from folder import Folder

assert [name for _, name in socket.if_nameindex()] == ["lo"], "run these tests through .ci/checks/databases.sh"


@pytest.fixture(scope="session")
def postgres_server() -> Iterator[PostgresServer]:
    with tempfile.TemporaryDirectory() as folder:
        server = PostgresServer(Path(folder))
        yield server
        server.run(f"{server.bin}/pg_ctl -D data -m immediate stop")


@pytest.fixture(scope="session")
def mysql_server() -> Iterator[MysqlServer]:
    with tempfile.TemporaryDirectory() as folder:
        server = MysqlServer(Path(folder))
        yield server
        server.process.kill()
        server.process.wait()


NAMES = (f"shop{number}" for number in itertools.count())


@pytest.fixture(params=["sqlite", "postgres", "mysql"])
def database(request: pytest.FixtureRequest, folder: Folder) -> Database:
    kind, name = request.param, next(NAMES)
    if kind == "sqlite":
        return Database(
            kind, "sqlite://shop.db", 0, lambda: sqlite3.connect(folder.path / "shop.db", isolation_level=None)
        )
    server = request.getfixturevalue(f"{kind}_server")
    url = f"{kind}://app@127.0.0.1:{server.port}/{name}"
    folder.env |= {"PGPASSWORD": folder.env["DB_PASSWORD"], "MYSQL_PWD": folder.env["DB_PASSWORD"]}
    if kind == "postgres":
        server.admin.execute(f"create database {name} owner app")
        return Database(kind, url, server.port, lambda: server.connect("app", name))
    server.admin.execute(f"create database {name} character set utf8mb4")
    server.admin.execute(f"grant all on {name}.* to app")
    return Database(kind, url, server.port, lambda: server.connect(name))


@pytest.fixture
def folder() -> Iterator[Folder]:
    # Not under pytest's own folder, which other users cannot enter.
    with tempfile.TemporaryDirectory() as path:
        yield Folder(Path(path))

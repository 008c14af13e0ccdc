"""Starts each server once, when the first test needs it."""

from __future__ import annotations

import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest
from databases import PostgresServer
from folder import Folder

assert [name for _, name in socket.if_nameindex()] == ["lo"], "run these tests through .ci/checks/databases.sh"


@pytest.fixture(scope="session")
def postgres_server() -> Iterator[PostgresServer]:
    with tempfile.TemporaryDirectory() as folder:
        server = PostgresServer(Path(folder))
        yield server
        server.run(f"{server.bin}/pg_ctl -D data -m immediate stop")


@pytest.fixture
def folder() -> Iterator[Folder]:
    # Not under pytest's own folder, which other users cannot enter.
    with tempfile.TemporaryDirectory() as path:
        yield Folder(Path(path))

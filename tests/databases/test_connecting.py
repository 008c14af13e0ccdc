"""Connections behave as those of the databases' own shells do."""

from __future__ import annotations

import shutil
import sqlite3
from contextlib import closing

import pytest
from databases import PASSWORD, PostgresServer
from folder import Folder

URL = f"postgres://app@localhost:{PostgresServer.port}/postgres"
ENCRYPTED = "select ssl from pg_stat_ssl where pid = pg_backend_pid()"

# The three kinds of certificate that PostgreSQL's manual describes. Each leaves server.crt and root.crt.
NEW_KEY = "-new -nodes -newkey rsa:2048"
AUTHORITY = "-days 2 -extfile /etc/ssl/openssl.cnf -extensions v3_ca"
ROOT = f"""openssl req {NEW_KEY} -out root.csr -keyout root.key -subj /CN=root
    openssl x509 -req -in root.csr {AUTHORITY} -signkey root.key -out root.crt
    openssl req {NEW_KEY} -out server.csr -keyout server.key -subj /CN=localhost"""
CERTIFICATES = {
    "self-signed": f"""openssl req -x509 {NEW_KEY} -days 2 -text -out server.crt -keyout server.key -subj /CN=localhost
        cp server.crt root.crt""",
    "version 1": f"""{ROOT}
        openssl x509 -req -in server.csr -days 2 -CA root.crt -CAkey root.key -CAcreateserial -out server.crt""",
    "chain": f"""{ROOT}
        openssl req {NEW_KEY} -out middle.csr -keyout middle.key -subj /CN=middle
        openssl x509 -req -in middle.csr {AUTHORITY} -CA root.crt -CAkey root.key -CAcreateserial -out middle.crt
        openssl x509 -req -in server.csr -days 2 -CA middle.crt -CAkey middle.key -CAcreateserial -out server.crt
        cat middle.crt >>server.crt""",
}


@pytest.mark.parametrize(
    ("kind", "protocol"), [("self-signed", "TLSv1.3"), ("version 1", "TLSv1.3"), ("chain", "TLSv1.2")]
)
def test_the_manuals_certificates(folder: Folder, postgres_server: PostgresServer, kind: str, protocol: str) -> None:
    server = postgres_server
    server.run(f"{CERTIFICATES[kind]}\ncp server.crt server.key data")
    # An authority of the same name, with another key.
    server.run(f"openssl req -x509 {NEW_KEY} -days 2 -out other.crt -keyout other.key -subj /CN=root")
    server.configure(ssl="on", ssl_max_protocol_version=protocol)
    by_address = URL.replace("localhost", "127.0.0.1")
    root, other = (f"sslrootcert={server.folder}/{name}.crt" for name in ("root", "other"))
    for url in [
        URL,
        f"{URL}?sslmode=require",
        f"{URL}?sslmode=verify-full&{root}",
        f"{by_address}?sslmode=verify-ca&{root}",
    ]:
        assert folder.query(url, ENCRYPTED, PGPASSWORD=PASSWORD).lower() == "true", url
    for url in [
        f"{by_address}?sslmode=verify-full&{root}",
        f"{URL}?sslmode=require&{other}",
        f"{URL}?sslmode=verify-full",
    ]:
        assert "certificate" in folder.query(url, ENCRYPTED, code=1, PGPASSWORD=PASSWORD), url
    server.configure(ssl="off")


@pytest.mark.usefixtures("postgres_server")
def test_a_param_can_be_used_twice(folder: Folder) -> None:
    days = "generate_series(timestamp '2024-01-30', '2024-02-03', '1 day') d"
    grouped = f"select date_trunc(:unit, d)::date, count(*) from {days} group by date_trunc(:unit, d) order by 1"
    rows = folder.query(URL, grouped, "--set=params.unit=month", PGPASSWORD=PASSWORD)
    assert rows.split() == ["2024-01-01,2", "2024-02-01,3"]
    two_types = f"select count(*) from {days} where to_char(d, 'YYYY') = :year and extract(year from d) = :year"
    assert folder.query(URL, two_types, "--set=params.year=2024", PGPASSWORD=PASSWORD) == "5"


def test_psqls_variables_and_files_are_honoured(folder: Folder, postgres_server: PostgresServer) -> None:
    port, escaped = str(postgres_server.port), PASSWORD.replace(":", "\\:")
    folder.write(".pgpass", f"# a note\nlocalhost:5432:*:app:wrong\nlocalhost:{port}:*:app:{escaped}\n")
    (folder.path / ".pgpass").chmod(0o600)
    sql = "select current_user, (timestamptz '2024-01-31 20:00Z')::date, current_setting('work_mem')"
    env = {"PGPORT": port, "PGUSER": "app", "PGTZ": "Asia/Tokyo", "PGOPTIONS": "-c work_mem=7MB"}
    assert folder.query("postgres://localhost/postgres", sql, **env) == "app,2024-02-01,7MB"
    assert folder.query("postgres://", sql, PGHOST="localhost", PGDATABASE="postgres", **env) == "app,2024-02-01,7MB"
    assert folder.query(URL, "select current_user", PGUSER="nobody", PGPORT="1") == "app"
    folder.write(".pg_service.conf", f"[shop]\nhost=localhost\nport={port}\nuser=app\ndbname=postgres\n")
    assert folder.query("postgres://?service=shop", "select current_user") == "app"
    (folder.path / ".pgpass").chmod(0o644)
    assert "password" in folder.query(URL, "select 1", code=1)


@pytest.mark.parametrize("mode", [0o777, 0o555])
def test_another_user_leaves_nothing_beside_an_idle_sqlite_file(folder: Folder, mode: int) -> None:
    data = folder.path / "data"
    data.mkdir()
    with closing(sqlite3.connect(data / "shop.db")) as owner:
        owner.executescript("pragma journal_mode = wal; create table t as select 7 as n")
        # A copy that was taken while the table was only in the log.
        for end in ["", "-wal"]:
            shutil.copy(data / f"shop.db{end}", data / f"copy.db{end}")
    data.chmod(mode)
    folder.path.chmod(0o777)
    folder.user = "nobody"
    for name in ["shop", "copy"]:
        assert folder.query(f"sqlite://data/{name}.db", "select * from t") == "7"
    assert sorted(file.name for file in data.iterdir()) == ["copy.db", "copy.db-wal", "shop.db"]

"""However a load is cut short, the tables are as they were, or whole up to a wave; a rerun completes them once."""

from __future__ import annotations

import random
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import pytest
from databases import Database, eventually
from folder import Folder

# Three tests on three databases each cut so many runs short.
POINTS, ROWS, WAVE = 23, 60, 20


class Relay:
    """Passes connections on to a server, until their clients have sent `limit` packets in all."""

    def __init__(self, port: int) -> None:
        self.listener, self.port = socket.create_server(("127.0.0.1", 0)), port
        self.packets, self.limit = 0, -1
        self.at_limit: Callable[[], object] = lambda: None
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self) -> None:
        while True:
            client, server = self.listener.accept()[0], socket.create_connection(("127.0.0.1", self.port))
            for ends in [(client, server, True), (server, client, False)]:
                ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self.copy, args=ends, daemon=True).start()

    def copy(self, source: socket.socket, target: socket.socket, is_counted: bool) -> None:
        with suppress(OSError):
            while packet := source.recv(1 << 16):
                target.sendall(packet)
                self.packets += is_counted
                if is_counted and self.packets == self.limit:
                    self.at_limit()
                    break
        for end in (source, target):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


class Cutter:
    """Cuts runs short: a server's at a packet, by a kill or a lost connection, and SQLite's by a kill after a while."""

    def __init__(self, folder: Folder, database: Database) -> None:
        self.folder, self.rng = folder, random.Random(3)
        self.relay = Relay(database.port) if database.port else None
        own_port = self.relay.listener.getsockname()[1] if self.relay else 0
        self.url = database.url.replace(f":{database.port}/", f":{own_port}/")

    def measure(self) -> None:
        started = time.monotonic()
        self.folder.run("run", "job.toml")
        self.seconds, self.packets = time.monotonic() - started, self.relay.packets if self.relay else 0

    def cut(self) -> None:
        process = self.folder.start("run", "job.toml")
        if self.relay:
            self.relay.at_limit = self.rng.choice([process.kill, lambda: None])
            self.relay.limit = self.relay.packets + self.rng.randint(self.packets // 3, self.packets)
        else:
            time.sleep(self.rng.uniform(0.3, 1) * self.seconds)
            process.kill()
        _, said = process.communicate()
        assert process.returncode in (0, 1, -signal.SIGKILL), said
        if self.relay:
            self.relay.limit = -1


def counts(database: Database) -> tuple[int, int]:
    """The rows of the two tables at one moment, once the server has done with the connection that was cut."""
    others = {
        "sqlite": "select 0",
        "postgres": "select count(*) from pg_stat_activity where application_name = 'sheetwave'",
        "mysql": "select count(*) from information_schema.processlist where user = 'app'",
    }
    eventually(lambda: database.run(others[database.kind]) == [(0,)], "the server")
    new = database.run("select count(*) from new")[0][0] if "new" in database.tables() else -1
    return database.run("select count(*) from old")[0][0], new


@pytest.mark.parametrize("publish", ["all", "each"])
def test_a_cut_load_is_whole_or_absent_and_resumes(folder: Folder, database: Database, publish: str) -> None:
    for name in ("old", "new"):
        folder.write(f"{name}.csv", "n\n" + "".join(f"{n}\n" for n in range(ROWS)))
    cutter = Cutter(folder, database)
    links = [f"source = '{name}.csv'; waves = {{ count = {WAVE} }}" for name in ("old", "new")]
    folder.job(cutter.url, f"if_exists = 'append'; publish = '{publish}'", *links)
    database.run("create table old (n integer)")
    cutter.measure()
    seen = set()
    for _ in range(POINTS):
        database.run("delete from old", "drop table new", "drop table sheetwave_progress")
        cutter.cut()
        seen.add(counts(database))
        folder.run("run", "job.toml", "--resume")
        assert counts(database) == (ROWS, ROWS)
    whole = range(WAVE, ROWS + 1, WAVE) if publish == "each" else [ROWS]
    assert (0, -1) in seen and seen <= {(0, -1), *((rows, rows) for rows in whole)}


def waiting_run(folder: Folder, database: Database) -> subprocess.Popen[str]:
    """Starts a merge into a row that another connection has changed and not committed."""
    database.run("create table t (k integer primary key, n integer)", "insert into t values (1, 1)")
    database.run("begin", "update t set n = 2")
    folder.write("t.csv", "k,n\n2,9\n1,9\n")
    folder.job(database.url, "if_exists = 'merge'", "source = 't.csv'; merge_on = 'k'")
    return folder.start("run", "job.toml", PGOPTIONS="-c lock_timeout=2s")


@pytest.mark.parametrize("database", ["postgres", "mysql"], indirect=True)
def test_a_lock_wait_ends_with_nothing_changed(folder: Folder, database: Database) -> None:
    assert "is locked" in folder.finish(waiting_run(folder, database), code=1)
    assert database.run("commit", "select * from t") == [(1, 2)]


def test_a_lock_wait_can_be_cancelled(folder: Folder, database: Database) -> None:
    process = waiting_run(folder, database)
    time.sleep(1)
    process.send_signal(signal.SIGINT)
    folder.finish(process, code=130)
    assert database.run("commit", "select * from t") == [(1, 2)]


def fill_inbox(folder: Folder, first: int) -> None:
    for number in range(first, first + 3):
        folder.write(f"inbox/{number}.csv", "n\n" + "".join(f"{number * 100 + n}\n" for n in range(WAVE)))


INBOX = "source = 'inbox/*.csv'; table = 'old'; once = true; archive = 'inbox/done'"


def test_each_file_of_an_inbox_is_loaded_once_wherever_the_run_is_cut(folder: Folder, database: Database) -> None:
    cutter = Cutter(folder, database)
    folder.job(cutter.url, "if_exists = 'append'", INBOX)
    fill_inbox(folder, 0)
    cutter.measure()
    for files in range(6, 3 * POINTS + 6, 3):
        fill_inbox(folder, files - 3)
        cutter.cut()
        assert counts(database)[0] in ((files - 3) * WAVE, files * WAVE)
        folder.run("run", "job.toml")
        assert database.run("select count(*), count(distinct n) from old") == [(files * WAVE, files * WAVE)]
        assert database.run("select count(*) from sheetwave_loads") == [(files,)]
        assert len(list((folder.path / "inbox/done").glob("*.csv"))) == files


def test_runs_that_start_together_load_a_file_once(folder: Folder, database: Database) -> None:
    folder.job(database.url, "if_exists = 'merge'", f"{INBOX}; merge_on = 'n'")
    fill_inbox(folder, 0)
    runs = [folder.start("run", "job.toml") for _ in range(3)]
    assert 0 in [run.wait() for run in runs]
    folder.write("inbox/again.csv", (folder.path / "inbox/done/0.csv").read_text())
    folder.run("run", "job.toml")
    assert database.run("select count(*) from old") == [(3 * WAVE,)]
    assert database.run("select count(*) from sheetwave_loads") == [(3,)]

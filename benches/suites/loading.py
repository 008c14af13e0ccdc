"""A workbook of orders into each database, beside polars, and beside the database's own import of a ready CSV."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import mariadb
import postgres
from harness import Bench, Command, Timing, seconds
from inputs import COLUMNS, orders

ROWS = int(os.environ.get("BENCH_LOAD_ROWS", "1000000"))
CREATE = f"create table orders ({COLUMNS.replace('timestamp', 'datetime')})"
POLARS = "import polars, sys; polars.read_excel(sys.argv[1]).write_database('orders', sys.argv[2], engine='adbc')"
NEW, EXISTING, OWN = "sheetwave, new table", "sheetwave, existing table", "own import, from CSV"


def run(bench: Bench) -> None:
    table = orders(bench, ROWS)
    book = min(orders(bench, ROWS, "books").glob("*.xlsx"))
    results: dict[str, dict[str, Timing]] = {}

    def race(name: str, url: str, shell: Command, create: str, peers: dict[str, Command]) -> None:
        """Each command starts with no table, or with the empty one that `create` makes."""
        load = bench.sheetwave("convert", book, url, "--set", "link.table=orders", "--set", "link.name=orders")
        results[name] = {}
        for label, command in {NEW: load, EXISTING: [*load, "--append"], **peers}.items():

            def reset(_: str = "", is_made: bool = label in (EXISTING, OWN)) -> None:
                sql = f"drop table if exists orders; {create if is_made else ''}"
                subprocess.run([*shell, sql], check=True, capture_output=True)

            reset()
            results[name] |= bench.race({label: command}, after=reset)

    with postgres.server() as url:
        if url:
            psql = [*postgres.psql(url), "-c"]
            peers: dict[str, Command] = {
                OWN: [*psql, f"\\copy orders from '{table}' csv header"],
                "polars and ADBC": [sys.executable, "-c", POLARS, book, url],
            }
            race("PostgreSQL", url, psql, CREATE.replace("datetime", "timestamp"), peers)
    if shutil.which("sqlite3"):
        file: Path = bench.cache / "loaded.db"
        own: Command = ["sqlite3", file, f".import --csv --skip 1 '{table}' orders"]
        race("SQLite", f"sqlite://{file}", ["sqlite3", file], CREATE, {OWN: own})
    with mariadb.server() as socket:
        if socket:
            sql = f"load data local infile '{table}' into table orders fields terminated by ','"
            sql += " optionally enclosed by '\"' ignore 1 lines"
            shell = mariadb.client(socket)
            race("MariaDB", f"mysql://bench@localhost/bench?socket={socket}", shell, CREATE, {OWN: [*shell, sql]})
    report(bench, results)


def report(bench: Bench, results: dict[str, dict[str, Timing]]) -> None:
    lines = [
        [name, label, seconds(time.wall), f"{time.wall / times[OWN].wall:.2f}", f"{time.memory:.0f} MiB"]
        for name, times in results.items()
        for label, time in times.items()
    ]
    bench.report(f"{ROWS:,} rows into a database", ["Database", "Loader", "Time", "Of own import", "Memory"], lines)
    for name, times in results.items():
        for label in (NEW, EXISTING):
            bench.goal(times[label].memory < 150, f"{name}, {label}, in under 150 MiB")
            if name == "PostgreSQL":
                bench.goal(times[label].wall <= 1.5 * times[OWN].wall, f"{label}, within 1.5x of psql")
                bench.goal(2 * times[label].wall <= times["polars and ADBC"].wall, f"{label}, 2x polars")

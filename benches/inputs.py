"""The table of orders, at any size and in every form that is read."""

import csv
import gzip
import itertools
import json
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from harness import TABLE_ROWS, Bench

COLUMNS = (
    "order_id bigint, ordered_at timestamp, ship_date date, region text, customer text, sku text,"
    " quantity integer, price double precision, paid boolean, note text"
)
QUERY = "select * from orders"

# DuckDB writes the typed files, so that they are not of the product's own making.
COPY = "import duckdb, sys; duckdb.sql(f\"copy (from '{sys.argv[2]}') to '{sys.argv[3]}' ({sys.argv[1]})\")"


def orders(bench: Bench, rows: int, form: str = "csv") -> Path:
    """`form` ends the file's name. `books` is a folder of workbooks, each with a full sheet."""
    if form == "csv" and rows <= TABLE_ROWS["orders"]:
        return bench.table("orders", rows)
    if form == "csv":
        return bench.cached(f"orders-{rows}.csv", partial(repeated, bench.table("orders"), rows))
    makers: dict[str, Callable[[Path, Path], None]] = {
        "csv.gz": to_gzip,
        "de.csv": to_german,
        "fixed.txt": to_fixed,
        "totals.csv": to_subtotalled,
        "json": partial(by_duckdb, "format json, array true"),
        "jsonl": partial(by_duckdb, "format json"),
        "parquet": partial(by_duckdb, "format parquet"),
        "arrays.jsonl": to_arrays,
        "db": to_sqlite,
        "books": partial(to_books, bench),
    }
    return bench.cached(f"orders-{rows}.{form}", partial(makers[form], orders(bench, rows)))


def repeated(table: Path, rows: int, target: Path) -> None:
    """The orders several times over, each with an id of its own."""
    header, *lines = table.read_bytes().splitlines(keepends=True)
    with target.open("wb") as out:
        out.write(header)
        numbered = zip(range(1, rows + 1), itertools.cycle(lines))
        out.writelines(b"%d%s" % (number, line[line.index(b",") :]) for number, line in numbered)


def by_duckdb(options: str, table: Path, target: Path) -> None:
    subprocess.run([sys.executable, "-c", COPY, options, table, target], check=True, stdout=subprocess.DEVNULL)


def to_books(bench: Bench, table: Path, target: Path) -> None:
    subprocess.run(bench.sheetwave("convert", "--quiet", table, f"{target}/"), env=bench.environment, check=True)


def to_arrays(table: Path, target: Path) -> None:
    """Ten orders to a record, for `array_field`."""
    with table.open(newline="") as source, target.open("w") as out:
        rows = csv.reader(source)
        names = next(rows)
        while ten := [{"fieldNames": names, "fieldValues": row} for row in itertools.islice(rows, 10)]:
            out.write(json.dumps({"lines": ten}) + "\n")


def to_gzip(table: Path, target: Path) -> None:
    with table.open("rb") as source, gzip.open(target, "wb", compresslevel=4) as out:
        shutil.copyfileobj(source, out)


def to_german(table: Path, target: Path) -> None:
    """As a German Excel saves it: every date, price and boolean has to be respelt."""

    def day(iso: str) -> str:
        return f"{iso[8:10]}.{iso[5:7]}.{iso[:4]}{iso[10:]}"

    with table.open(newline="") as source, target.open("w", newline="", encoding="utf-8-sig") as out:
        rows, writer = csv.reader(source), csv.writer(out, delimiter=";")
        writer.writerow(next(rows))
        for number, ordered, shipped, *middle, price, paid, note in rows:
            truth = "WAHR" if paid == "true" else "FALSCH"
            writer.writerow([number, day(ordered), day(shipped), *middle, price.replace(".", ","), truth, note])


def to_fixed(table: Path, target: Path) -> None:
    """Lined up with spaces, so that the columns have to be detected."""
    widths = (10, 21, 12, 15, 28, 11, 10, 8, 7, 0)
    with table.open(newline="") as source, target.open("w") as out:
        for row in csv.reader(source):
            out.write("".join(value.ljust(width) for value, width in zip(row, widths, strict=True)) + "\n")


def to_subtotalled(table: Path, target: Path) -> None:
    """With the quantity summed after every hundred orders, so that every row has to be added up."""
    with table.open(newline="") as source, target.open("w", newline="") as out:
        rows, writer = csv.reader(source), csv.writer(out)
        writer.writerow(next(rows))
        while hundred := list(itertools.islice(rows, 100)):
            writer.writerows([*hundred, ["Subtotal", *[""] * 5, sum(int(row[6]) for row in hundred), "", "", ""]])


def to_sqlite(table: Path, target: Path) -> None:
    with table.open(newline="") as source, closing(sqlite3.connect(target)) as database, database:
        rows = csv.reader(source)
        database.execute(f"create table orders ({COLUMNS})")
        insert = f"insert into orders values ({', '.join('?' for _ in next(rows))})"
        database.executemany(insert, ([*row[:8], row[8] == "true", row[9] or None] for row in rows))

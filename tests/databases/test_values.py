"""Seeded values of every kind arrive unchanged, or are refused with their source cell."""

from __future__ import annotations

import csv
import json
import random
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import openpyxl
from databases import Database
from folder import Folder

ROWS = 150


def samples(rng: random.Random) -> dict[str, list[Any]]:
    """Values of each declared type. Their digits and lengths vary, so that some fit a narrow column and some do not."""

    def digits(most: int) -> int:
        return rng.randrange(10 ** rng.randint(0, most)) * rng.choice([1, -1])

    def moment() -> datetime:
        start = datetime(2024, 1, 1) + timedelta(days=rng.randint(-200_000, 200_000))
        return start + rng.choice([0, 1]) * timedelta(seconds=rng.randrange(86_400), microseconds=abs(digits(6)))

    makers = {
        "integer": lambda: digits(18),
        "number": lambda: rng.choice([rng.random() * 10 ** rng.randint(-40, 40), digits(4) / 4]),
        "decimal": lambda: Decimal(digits(24)).scaleb(-rng.randint(0, 4)),
        "boolean": lambda: rng.random() < 0.5,
        "date": lambda: moment().date(),
        "datetime": moment,
        "time": lambda: moment().time(),
        "duration": lambda: timedelta(seconds=digits(6)),
        "text": lambda: "".join(rng.choices("a07 é€字😀\\'\"\t", k=rng.randint(0, 6))) + rng.choice("x1"),
    }
    return {kind: [make() for _ in range(ROWS)] for kind, make in makers.items()}


def spelt(value: Any) -> str:
    if isinstance(value, timedelta):
        seconds = abs(int(value.total_seconds()))
        return f"{'-' * (value.days < 0)}{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


def meant(stored: Any, like: Any) -> Any:
    """What a client got from the database, as the type that was sent."""
    if isinstance(like, str) or stored is None:
        return stored
    if isinstance(like, bool):
        return {0: False, 1: True}.get(stored)
    if isinstance(like, int | float | Decimal):
        return float(stored) if isinstance(like, float) else Decimal(str(stored))
    if isinstance(like, date):
        moment = datetime.fromisoformat(str(stored))
        return moment if isinstance(like, datetime) or moment.time() != time() else moment.date()
    if isinstance(stored, str | time):
        hours, minutes, seconds = str(stored).lstrip("-").split(":")
        length = timedelta(hours=int(hours), minutes=int(minutes), seconds=float(seconds))
        stored = -length if str(stored).startswith("-") else length
    return (datetime.min + stored).time() if isinstance(like, time) else stored


def write_source(folder: Folder, columns: dict[str, tuple[str, list[Any]]]) -> str:
    """Writes t.csv, with an id before the columns. Returns the link's keys."""
    with (folder.path / "t.csv").open("w", newline="") as file:
        rows = zip(range(ROWS), *(map(spelt, values) for _, values in columns.values()), strict=True)
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows([["id", *columns], *rows])
    declared = ", ".join(f"{{ name = '{name}', type = '{kind}' }}" for name, (kind, _) in columns.items())
    return f"source = 't.csv'; decimal = '.'; columns = ['id', {declared}]"


def test_a_new_table_holds_every_value(folder: Folder, database: Database) -> None:
    values = samples(random.Random(1))
    link = write_source(folder, {f"a_{kind}": (kind, column) for kind, column in values.items()})
    folder.job(database.url, "", link)
    folder.run("run", "job.toml")
    _, *stored = zip(*database.run("select * from t order by id"), strict=True)
    for got, (kind, sent) in zip(stored, values.items(), strict=True):
        assert [meant(*pair) for pair in zip(got, sent, strict=True)] == sent, kind
    # Read back as a source, the table gives what the file gives.
    folder.job("from-file.jsonl", "", link)
    folder.write("job.toml", (folder.path / "job.toml").read_text().replace("password_env", "#"))
    folder.run("run", "job.toml")
    folder.run("convert", database.url, "from-table.jsonl", "--query", "select * from t order by id")
    lines = [(folder.path / f"from-{name}.jsonl").read_text().splitlines() for name in ("file", "table")]
    for in_file, in_table in zip(*lines, strict=True):
        first, second = (json.loads(line, parse_float=Decimal) for line in (in_file, in_table))
        for name in ["a_integer", "a_number", "a_boolean", "a_date", "a_text"]:
            assert first[name] == second[name], name
        for name, parse in [("a_datetime", datetime.fromisoformat), ("a_time", time.fromisoformat)]:
            assert parse(first[name]) == parse(second[name]), name
        assert Decimal(first["a_decimal"]) == Decimal(second["a_decimal"])


NARROW = {
    "integer": ["smallint", "integer", "numeric(6,2)", "double precision", "varchar(5)"],
    "number": ["integer", "numeric(12,3)", "float4"],
    "decimal": ["bigint", "numeric(10,2)", "double precision"],
    "date": ["date"],
    "datetime": ["date", "timestamp(0)", "timestamp(3)"],
    "time": ["time(0)"],
    "text": ["varchar(3)", "integer"],
}
FOR_MYSQL = {"text": ["varchar(9) character set latin1", "text character set utf8mb3"], "integer": ["tinyint unsigned"]}


def test_a_narrow_column_gets_a_value_unchanged_or_refuses_its_cell(folder: Folder, database: Database) -> None:
    values, outcomes = samples(random.Random(2)), set()
    for kind, types in NARROW.items():
        for sql_type in types + (FOR_MYSQL.get(kind, []) if database.kind == "mysql" else []):
            spelling = sql_type.replace("timestamp", "datetime") if database.kind == "mysql" else sql_type
            database.run("drop table if exists t", f"create table t (id integer, v {spelling})")
            link = write_source(folder, {"v": (kind, values[kind])})
            folder.job(database.url, "if_exists = 'replace'", f"{link}; on_error = 'reject'")
            process = folder.start("run", "job.toml")
            _, said = process.communicate()
            assert process.returncode in (0, 3), (kind, sql_type, said)
            rejects = folder.path / "job-rejects.csv"
            refused = list(csv.DictReader(rejects.open(encoding="utf-8-sig"))) if rejects.exists() else []
            assert all(reject["column"] == "v" for reject in refused)
            stored = dict(database.run("select id, v from t"))
            assert sorted([*stored, *(int(reject["row"]) - 2 for reject in refused)]) == list(range(ROWS))
            for row, got in stored.items():
                sent = values[kind][row]
                assert meant(got, sent) == sent or str(got) == sent, (kind, sql_type)
            outcomes |= {(bool(stored), bool(refused))}
    assert (True, True) in outcomes


def test_a_late_value_widens_a_new_column(folder: Folder, database: Database) -> None:
    book = openpyxl.Workbook()
    for row in [["code", "amount"], *([n, n] for n in range(3000)), ["007", 2.5]]:
        book.active.append(row)
    book.save(folder.path / "book.xlsx")
    folder.run("convert", "book.xlsx", database.url)
    assert database.run("select code from book where amount in (2.5, 7) order by amount") == [("007",), ("7",)]

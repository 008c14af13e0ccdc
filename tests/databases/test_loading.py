"""What each `if_exists` does to a table, and that the plan says so beforehand."""

from __future__ import annotations

import json

import pytest
from databases import Database
from folder import Folder

STOCK = "create table stock (sku varchar(8) primary key, qty integer not null, note varchar(20) default 'none')"
ROWS = "select sku, qty, note from stock order by sku"


def stocked(folder: Folder, database: Database) -> None:
    database.run(STOCK, "insert into stock values ('a', 1, 'kept'), ('b', 2, 'old')")
    folder.write("stock.csv", "QTY,Sku\n5,a\n7,c\n")


@pytest.mark.parametrize(
    ("if_exists", "counts", "after"),
    [
        ("replace", (2, 0, 2), [("a", 5, "none"), ("c", 7, "none")]),
        ("merge", (1, 1, 0), [("a", 5, "kept"), ("b", 2, "old"), ("c", 7, "none")]),
    ],
)
def test_the_plan_is_the_run(
    folder: Folder, database: Database, if_exists: str, counts: tuple[int, ...], after: list[object]
) -> None:
    stocked(folder, database)
    database.run("create view low as select sku from stock where qty < 6")
    before = database.run(ROWS)
    keys = "merge_on = 'sku'" if if_exists == "merge" else ""
    folder.job(database.url, f"if_exists = '{if_exists}'", f"source = 'stock.csv'; {keys}")
    [planned] = folder.plan()["tables"]
    assert (planned["inserted"], planned["updated"], planned["deleted"]) == counts
    assert [(it["name"], it.get("from")) for it in planned["columns"]] == [
        ("qty", "QTY"),
        ("sku", "Sku"),
        ("note", None),
    ]
    assert database.run(ROWS) == before
    done = json.loads(folder.run("run", "job.toml", "--json").splitlines()[-1])
    assert done["tables"] == [planned]
    assert database.run(ROWS) == after
    assert ("a",) in database.run("select * from low")


def test_fail_append_and_an_empty_replace(folder: Folder, database: Database) -> None:
    folder.write("a.csv", "n\n1\n2\n")
    folder.write("b.csv", "word\nx\n")
    folder.run("convert", "a.csv", "b.csv", database.url, "--dry-run")
    assert database.tables() == []
    folder.run("convert", "a.csv", "b.csv", database.url)
    assert database.tables() == ["a", "b"]
    assert "already exists" in folder.run("convert", "a.csv", database.url, code=1)
    folder.run("convert", "a.csv", database.url, "--append")
    folder.write("a.csv", "n\n")
    assert "allow_empty" in folder.run("convert", "a.csv", database.url, "--replace", code=1)
    assert database.run("select count(*), sum(n) from a") == [(4, 6)]
    folder.run("convert", "a.csv", database.url, "--replace", "--set=output.allow_empty=true")
    assert database.run("select * from a") == []


def test_bad_keys_and_values_are_rejected_with_their_cells(folder: Folder, database: Database) -> None:
    stocked(folder, database)
    folder.write("stock.csv", "sku,qty\na,5\na,6\n,7\nd,1.5\ne,\nf,9\n")
    folder.job(database.url, "if_exists = 'merge'", "source = 'stock.csv'; merge_on = 'sku'")
    assert "stock.csv, row 3, column sku" in folder.run("run", "job.toml", code=1)
    folder.run("run", "job.toml", "--set=link.on_error=reject", code=3)
    rejects = (folder.path / "job-rejects.csv").read_text()
    assert [word in rejects for word in ["repeated", "key is empty", "would round", "is not null"]] == [True] * 4
    assert database.run(ROWS) == [("a", 5, "kept"), ("b", 2, "old"), ("f", 9, "none")]


def test_a_violated_constraint_undoes_every_link(folder: Folder, database: Database) -> None:
    stocked(folder, database)
    folder.write("new.csv", "n\n1\n")
    folder.write("stock.csv", "sku,qty\nc,1\nd,2\nb,3\ne,4\n")
    folder.job(database.url, "if_exists = 'append'", "source = 'new.csv'", "source = 'stock.csv'")
    assert "stock.csv, row 4" in folder.run("run", "job.toml", code=1)
    assert (database.tables(), len(database.run(ROWS))) == (["stock"], 2)


def test_columns_that_do_not_go_together_stop_the_run(folder: Folder, database: Database) -> None:
    stocked(folder, database)
    for text, words in [("sku,qty,nose\nc,1,x\n", "did you mean note"), ("sku\nc\n", 'needs a value in "qty"')]:
        folder.write("stock.csv", text)
        assert words in folder.run("convert", "stock.csv", database.url, "--append", code=1)
    database.run("create table items (sku varchar(8), foreign key (sku) references stock (sku) on delete cascade)")
    folder.write("stock.csv", "sku,qty\na,1\n")
    assert "those of items" in folder.run("convert", "stock.csv", database.url, "--replace", code=1)


def test_names_and_values_that_look_like_sql_stay_text(folder: Folder, database: Database) -> None:
    database.run("create table kept (n integer)")
    table, names = 'x`"); drop table kept;--', ["a`\"'b", ":c ? $1", "select", "d\\"]
    values = ["'); drop table kept; --", "\\N", "\\.", "a\tb\r\nc\\"]
    folder.write("in.jsonl", json.dumps(dict(zip(names, values, strict=True))))
    for _ in range(2):
        keys = [f"--set=link.table={table}", "--set=output.if_exists=merge", "--set=link.merge_on=select"]
        folder.run("convert", "in.jsonl", database.url, *keys)
    assert database.tables() == ["kept", table]
    cursor = database.connection.cursor()
    cursor.execute('select * from "{}"'.format(table.replace('"', '""')))
    assert ([column[0] for column in cursor.description], list(cursor.fetchall())) == (names, [tuple(values)])


def test_each_wave_is_a_transaction_and_a_run_resumes(folder: Folder, database: Database) -> None:
    database.run("create table t (n integer check (n < 10))")
    folder.write("t.csv", "n\n1\n2\n3\n4\n5\n66\n7\n")
    folder.job(
        database.url,
        "if_exists = 'append'; publish = 'each'",
        "source = 't.csv'; waves = { count = 2 }",
    )
    assert "2 waves" in folder.run("run", "job.toml", code=1)
    assert database.run("select count(*) from t") == [(4,)]
    folder.write("t.csv", "n\n1\n2\n0\n4\n5\n6\n7\n")
    assert "had other rows" in folder.run("run", "job.toml", "--resume", code=1)
    folder.write("t.csv", "n\n1\n2\n3\n4\n5\n6\n7\n")
    for _ in range(2):
        folder.run("run", "job.toml", "--resume")
        assert database.run("select n from t order by n") == [(n,) for n in range(1, 8)]


@pytest.mark.parametrize("database", ["mysql"], indirect=True)
def test_mysqls_own_pitfalls(folder: Folder, database: Database) -> None:
    database.run("create table old (n integer) engine = MyISAM", "create table t (id int auto_increment key, day date)")
    folder.write("old.csv", "n\n1\n")
    assert "cannot be undone" in folder.run("convert", "old.csv", database.url, "--append", code=1)
    folder.write("t.csv", "id,day\n0,2024-01-31\n7,0000-00-00\n")
    assert "row 3, column day" in folder.run("convert", "t.csv", database.url, "--append", code=1)
    folder.run("convert", "t.csv", database.url, "--append", "--limit=1")
    database.run("insert into t values (7, '0000-00-00')")
    sql = "select id, day, ':no' from t where id < :most or id = :most # :none"
    assert folder.query(database.url, sql, "--set=params.most=7").split() == ["0,2024-01-31,:no", "7,0000-00-00,:no"]
    for sql in ["delete from t returning id", "select 1; delete from t", "drop table t"]:
        process = folder.start("inspect", database.url, "--query", sql)
        assert process.wait() in (1, 2)
    assert database.run("select count(*) from t") == [(2,)]

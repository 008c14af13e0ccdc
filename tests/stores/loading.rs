//! SQLite as an output. `tests/databases` has the servers, and the faults.

use rusqlite::Connection;
use rusqlite::types::Value;

use crate::common::Sandbox;

/// The rows, with `|` between values and ` / ` between rows.
fn select(sandbox: &Sandbox, sql: &str) -> String {
    let connection = Connection::open(sandbox.path("shop.db")).unwrap();
    let mut statement = connection.prepare(sql).unwrap();
    let width = statement.column_count();
    let show = |value| match value {
        Value::Text(text) => format!("'{text}'"),
        Value::Integer(number) => number.to_string(),
        Value::Real(number) => format!("{number:?}"),
        other => format!("{other:?}"),
    };
    let rows = statement
        .query_map([], |row| Ok((0..width).map(|at| show(row.get_unwrap(at))).collect::<Vec<_>>().join("|")));
    rows.unwrap().map(Result::unwrap).collect::<Vec<_>>().join(" / ")
}

const STOCK: &str = "sku,price,day\n007,1.50,2024-01-31\n008,2,\n";

#[test]
fn a_plan_or_a_failed_run_makes_no_file_and_a_run_makes_typed_tables() {
    let sandbox = Sandbox::with(&[("stock.csv", STOCK), ("bad.csv", "a,b\n1,2\n1,2,3\n")]);
    let plan = sandbox.run(&["convert", "stock.csv", "sqlite://shop.db", "--dry-run"]).ok();
    assert!(plan.stdout.contains("a new table, 2 inserted"), "{}", plan.stdout);
    sandbox.run(&["convert", "stock.csv", "bad.csv", "sqlite://shop.db"]).exits(1, &["bad.csv"]);
    assert_eq!(sandbox.files(""), ["bad.csv", "stock.csv"]);
    sandbox.run(&["convert", "stock.csv", "sqlite://shop.db"]).ok();
    assert_eq!(select(&sandbox, "select * from stock"), "'007'|1.5|'2024-01-31' / '008'|2.0|Null");
    sandbox.run(&["convert", "stock.csv", "sqlite://shop.db"]).exits(1, &["already exists"]);
}

#[test]
fn a_merge_updates_by_key_and_may_read_its_own_database() {
    let sandbox = Sandbox::with(&[("stock.csv", STOCK)]);
    sandbox.run(&["convert", "stock.csv", "sqlite://shop.db"]).ok();
    let job = "output = { path = 'sqlite://shop.db', if_exists = 'merge' }\n[[link]]\nsource = 'sqlite://shop.db'\n\
        query = \"select sku, price * 2 as price from stock where sku = '007' union select '009', 9\"\n\
        table = 'stock'\nmerge_on = 'sku'";
    sandbox.write("job.toml", job);
    let planned = sandbox.run(&["plan", "job.toml", "--json"]).ok().json()["tables"].take();
    assert_eq!([&planned[0]["updated"], &planned[0]["inserted"]], [1, 1]);
    assert_eq!(sandbox.run(&["run", "job.toml", "--json"]).ok().json()["tables"], planned);
    assert_eq!(
        select(&sandbox, "select * from stock"),
        "'007'|3.0|'2024-01-31' / '008'|2.0|Null / '009'|9.0|Null"
    );
}

#[test]
fn a_value_that_would_change_names_its_cell() {
    let sandbox = Sandbox::with(&[("stock.csv", STOCK)]);
    select(&sandbox, "create table stock (sku integer, price real, day date)");
    sandbox
        .run(&["convert", "stock.csv", "sqlite://shop.db", "--append"])
        .exits(1, &["row 2, column sku", "007"]);
    assert_eq!(select(&sandbox, "select count(*) from stock"), "0");
}

#[test]
fn keys_that_do_not_suit_the_output_are_refused() {
    let sandbox = Sandbox::with(&[("stock.csv", STOCK)]);
    for (output, keys, words) in [
        ("sqlite://shop.db", &["output.if_exists=merge"][..], "a merge needs"),
        ("sqlite://shop.db", &["link.merge_on=sku"], "does not merge"),
        ("sqlite://shop.db", &["output.if_exists=replace", "output.publish=each"], "wave by wave"),
        ("sqlite://shop.db", &["output.partition_by=sku"], "is for files"),
        ("sqlite://shop.db", &["link.sheet_field=sku"], "is for files"),
        ("out.csv", &["output.if_exists=merge", "link.merge_on=sku"], "only a database"),
        ("mysql://app:hunter2@127.0.0.1:1/shop", &[], "cannot hold a password"),
    ] {
        let mut words_of_call = vec!["convert", "stock.csv", output];
        words_of_call.extend(keys.iter().flat_map(|key| ["--set", key]));
        assert!(!sandbox.run(&words_of_call).exits(2, &[words]).stderr.contains("hunter2"));
    }
}

//! Bursts, lookups, work areas, resuming, run records, `verify` and `monitor`.

#[path = "../common/mod.rs"]
mod common;
mod fetching;
mod records;
mod resuming;
mod screen;
mod watching;
mod work_areas;

use std::collections::BTreeMap;

use common::Sandbox;
use serde_json::Value;

/// `id,item` and this many records.
fn table(records: u32) -> String {
    (1..=records).fold("id,item\n".to_owned(), |table, id| format!("{table}{id},item {id}\n"))
}

/// A sandbox with `job.toml`, whose `[output]` and `[[link]]` hold these lines, and `a.csv`.
fn sandbox(output: &str, link: &str, records: u32) -> Sandbox {
    Sandbox::with(&[
        ("job.toml", &format!("[output]\n{output}\n[[link]]\n{link}\n")),
        ("a.csv", &table(records)),
    ])
}

/// `a.db`, whose table `t` has this many records.
fn database(sandbox: &Sandbox, records: u32) {
    let sql = format!(
        "drop table if exists t; create table t as
         with recursive n(id) as (select 1 union all select id + 1 from n where id < {records}) select id from n"
    );
    rusqlite::Connection::open(sandbox.path("a.db")).unwrap().execute_batch(&sql).unwrap();
}

/// Everything under `out`, hidden files too, but for the receipts of appending.
fn outputs(sandbox: &Sandbox) -> BTreeMap<String, Vec<u8>> {
    sandbox
        .files("out")
        .into_iter()
        .filter(|name| !name.ends_with("-receipts"))
        .map(|name| (name.clone(), sandbox.bytes(&format!("out/{name}"))))
        .collect()
}

/// One field of each item of a list.
fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

//! Untidy files and databases in the designer.

use crate::common::Sandbox;
use crate::{Checks, open};

#[test]
fn a_database_offers_its_tables_and_runs_a_query_on_enter() {
    let sandbox = Sandbox::default();
    let sql = "create table depots (town); insert into depots values ('Lyon'), ('Porto');
        create view \"order\" as select 'Rice' as product";
    rusqlite::Connection::open(sandbox.path("shop.db")).unwrap().execute_batch(sql).unwrap();
    let mut designer = open(&sandbox, &["shop.db"]);
    designer.size = (110, 30);
    designer.shows(&["Which table?", "depots", "view"]);
    designer.press("enter").holds(&["sqlite://shop.db", "select * from"]).shows(&["Lyon", "2 rows"]);
    designer.press("enter").write(" limit 1").shows(&["Porto", "2 rows"]);
    designer.press("enter").shows(&["1 row "]);
    designer.press("down enter").enter("order").shows(&["Rice"]);
}

#[test]
fn a_database_that_cannot_be_listed_says_why_and_takes_a_typed_query() {
    let sandbox = Sandbox::with(&[("shop.db", "town\nLyon\n")]);
    open(&sandbox, &["shop.db"]).shows(&["not a database"]).enter("select 1").holds(&["select 1"]);
}

#[test]
fn what_was_detected_is_shown() {
    let sandbox = Sandbox::with(&[("a.csv", "Prices\n\nday;price\n31.01.2024;1,50\n")]);
    open(&sandbox, &["a.csv"])
        .press("1 down down down down down")
        .shows(&["semicolon (detected)", "2 (detected)"]);
}

#[test]
fn a_ragged_row_can_be_looked_at() {
    let job = "output.path = 'out.xlsx'\n[[link]]\nsource = 'a.csv'\non_error = 'reject'\n";
    let sandbox = Sandbox::with(&[("job.toml", job), ("a.csv", "a,b\nw,1\nragged,2,3\nz,4\n")]);
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.press("p enter").shows(&["[2 Data]", "the row has 3 fields"]).press("y");
    assert_eq!(designer.clipboard, "ragged");
}

#[test]
fn a_long_query_is_shown_whole_and_its_param_is_asked_for() {
    let job = "params.db = 'sqlite://shop.db'\noutput.path = 'out.xlsx'\n\
        [[link]]\nsource = '{db}'\nquery = 'select'\n";
    let sandbox = Sandbox::with(&[("job.toml", job)]);
    let sql = "create table depots (town); insert into depots values ('Lyon'), ('Porto')";
    rusqlite::Connection::open(sandbox.path("shop.db")).unwrap().execute_batch(sql).unwrap();
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.find("link.query").press("enter");
    designer.paste(" town, '12:30' as opens, length(town) as letters from depots where town = :town");
    designer.shows(&["select town,", "= :town"]).press("enter").shows(&["select town,", "= :town"]);
    designer.press("down enter").enter("Porto").holds(&["town = \"Porto\""]).shows(&["1 row "]);
    assert!(!designer.press("esc down down down down").screen().contains("Separator"));
}

//! A database as the output.

use crate::common::Sandbox;
use crate::{Checks, open};

const JOB: &str = "[output]\npath = 'sqlite://shop.db'\nif_exists = 'merge'\n\n\
    [[link]]\nsource = 'counts.csv'\nmerge_on = 'sku'\n";

#[test]
fn a_table_is_picked_from_the_list_and_the_plan_shows_what_feeds_it() {
    let sandbox = Sandbox::with(&[("job.toml", JOB), ("counts.csv", "SKU,Qty\na,5\nc,7\nd,8\n")]);
    let sql = "create table depots (town); create table stock (sku text, qty integer, note text);
        insert into stock values ('a', 1, 'kept')";
    rusqlite::Connection::open(sandbox.path("shop.db")).unwrap().execute_batch(sql).unwrap();
    let before = sandbox.bytes("shop.db");
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.size = (110, 30);
    designer.find("link.table").shows(&["Load into table", "a new table, 3 inserted"]);
    designer.press("enter").shows(&["Load into which table?", "depots", "stock"]);
    designer.press("enter").holds(&["table = \"depots\""]).shows(&["the table has no such column"]);
    designer.press("enter").enter("stock").press("3");
    designer.shows(&["1 updated, 2 inserted", "Qty → qty", "merge key", "keeps its value"]);
    assert_eq!(sandbox.bytes("shop.db"), before);
    designer.press("r").shows(&["Loads 3 rows into 1 table"]).press("enter").shows(&["Loaded 3 rows"]);
    assert_ne!(sandbox.bytes("shop.db"), before);
}

#[test]
fn nothing_connects_while_a_url_is_typed() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let job = "output.path = 'out.xlsx'\n[[link]]\nsource = 'a.csv'\n";
    let sandbox = Sandbox::with(&[("job.toml", job), ("a.csv", "n\n1\n")]);
    let mut designer = open(&sandbox, &["job.toml"]);
    let url = format!("postgres://app@{}/shop", server.local_addr().unwrap());
    designer.find("output.path").press("enter").paste(&url).write("2").shows(&["/shop2"]);
    assert!(server.accept().is_err());
}

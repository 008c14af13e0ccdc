//! SQLite files.

use sheetwave::diagnostic::Result;

use crate::common::Sandbox;
use crate::table::{Table, request};

pub fn shop() -> Sandbox {
    let sandbox = Sandbox::default();
    let sql = r#"create table orders (id integer, code text, price real, paid boolean, day date, at datetime, data blob);
        insert into orders values (9223372036854775807, '007', 0.1 + 0.2, 1, '2024-01-31', '2024-01-31 08:30:00', x'00ff'),
            (2, 'x'' or 1 --', 2.0, 0, 'soon', null, null);
        create view "big ""ones""" as select id from orders where id > 2;"#;
    rusqlite::Connection::open(sandbox.path("shop.db")).unwrap().execute_batch(sql).unwrap();
    sandbox
}

fn query(sandbox: &Sandbox, sql: &str) -> Result<Table> {
    Table::of(
        sandbox,
        &format!(
            "source = 'sqlite://shop.db'\nquery = '''{sql}'''\n[params]\ncode = \"x' or 1 --\"\nleast = 2"
        ),
    )
}

#[test]
fn values_keep_their_types() {
    let table = query(&shop(), "select * from orders;").unwrap();
    assert_eq!(
        table.lines[1],
        "9223372036854775807|'007'|0.30000000000000004|true|2024-01-31|2024-01-31T08:30:00|'0x00ff'"
    );
    assert_eq!((table.lines[2].as_str(), table.remarks), ("2|'x' or 1 --'|2|false|'soon'||", 1));
}

#[test]
fn params_are_bound_and_never_pasted() {
    assert_eq!(
        query(&shop(), "select id, id from orders where code = :code and id >= :least").unwrap().text(),
        "id|id_2 / 2|2"
    );
}

#[test]
fn a_query_that_writes_is_refused_and_the_folder_is_as_it_was() {
    let sandbox = shop();
    let before = sandbox.bytes("shop.db");
    let (copy, other) = (sandbox.path("copy.db"), sandbox.path("other.db"));
    let (vacuum, attach) =
        (format!("vacuum into '{}' ", copy.display()), format!("attach '{}' as other", other.display()));
    for sql in ["delete from orders returning id", "select 1; drop table orders", &vacuum, &attach] {
        assert!(query(&sandbox, sql).unwrap_err().message.contains("only reads"), "{sql}");
    }
    assert_eq!((sandbox.files(""), sandbox.bytes("shop.db")), (vec!["shop.db".to_owned()], before));
}

#[test]
fn mistakes_are_named() {
    let sandbox = shop();
    for (sql, words) in [
        ("select * from order_lines", "the query failed: no such table: order_lines"),
        ("select \"prise\" from orders", "the query failed: no such column"),
        ("select :month", ":month, which is not in [params]"),
        ("select ?", "without a name"),
    ] {
        let message = query(&sandbox, sql).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    assert!(
        Table::of(&sandbox, "source = 'shop.db'")
            .unwrap_err()
            .hint
            .as_ref()
            .unwrap()
            .contains("sqlite://shop.db")
    );
    sandbox.write("shop.db", "id,name\n1,a\n");
    assert!(query(&sandbox, "select * from orders").unwrap_err().message.contains("not a database"));
    let empty = Sandbox::default();
    assert!(
        query(&empty, "select 1").unwrap_err().message.contains("cannot read shop.db")
            && empty.files("").is_empty()
    );
}

#[test]
fn tables_are_listed_as_queries_spell_them() {
    let sandbox = shop();
    let tables =
        sheetwave::source::tables(&request(&sandbox, "source = 'sqlite://shop.db'\nquery = 'select 1'"))
            .unwrap();
    assert!(tables.iter().map(|table| table.kind.as_str()).eq(["view", "table"]));
    assert_eq!(query(&sandbox, &format!("select * from {}", tables[0].name)).unwrap().lines.len(), 2);
}

#[test]
fn an_endless_query_can_be_cancelled() {
    let sandbox = shop();
    let sql = "with recursive n(i) as (select 1 union all select i + 1 from n) select max(i) from n";
    let request = request(&sandbox, &format!("source = 'sqlite://shop.db'\nquery = '{sql}'"));
    let cancel = request.cancel.clone();
    let opening = std::thread::spawn(move || sheetwave::source::open(&request).err());
    cancel.cancel();
    assert_eq!(opening.join().unwrap().unwrap().cause, sheetwave::diagnostic::Cause::Cancelled);
}

#[test]
fn mathematical_functions_and_old_views_work() {
    let sandbox = shop();
    let sql = r#"create view labels as select id, "open" as state from orders where floor(price) = 2"#;
    rusqlite::Connection::open(sandbox.path("shop.db")).unwrap().execute_batch(sql).unwrap();
    let sql =
        r#"select "state", sqrt(6.25), floor(-1.5), ceil(9007199254740993), log(2, 8), ln(0) from labels"#;
    assert_eq!(query(&sandbox, sql).unwrap().lines[1], "'open'|2.5|-2|9007199254740993|3|");
    assert!(query(&sandbox, r#"select "stat" from labels"#).unwrap_err().message.contains("no such column"));
}

#[test]
fn an_idle_database_in_wal_mode_is_left_as_it_was() {
    let sandbox = shop();
    let sql = "pragma journal_mode = wal";
    rusqlite::Connection::open(sandbox.path("shop.db")).unwrap().execute_batch(sql).unwrap();
    let before = sandbox.bytes("shop.db");
    let endless = "with recursive n(i) as (select id from orders union all select 1 from n) select i from n";
    sandbox.run(&["convert", "sqlite://shop.db", "-", "--to=csv", "--limit=1", "--query", endless]).ok();
    assert_eq!((sandbox.files(""), sandbox.bytes("shop.db")), (vec!["shop.db".to_owned()], before));
}

#[test]
fn a_password_in_the_wrong_place_is_never_shown_or_stored() {
    for link in [
        "source = 'host=h password=hunter2'",
        "source = 'host=h password = hunter2 dbname=shop'\nquery = 'select 1'",
        "source = 'Server=h;Pwd=hunter2'",
        "source = '{dsn}'\n[params]\ndsn = 'jdbc:sqlserver://h;password=hunter2'",
        "source = 'postgres://app@127.0.0.1:1/shop'\nquery = 'select 1'\npassword_env = 'hunter2'",
        "source = 'a.csv'\nsecurity = { mode = 'external', token_env = 'HUNTER2' }",
    ] {
        let sandbox = Sandbox::with(&[("job.toml", &format!("output.path = 'o.xlsx'\n[[link]]\n{link}"))]);
        let outcome = sandbox.run(&["run", "job.toml", "--json"]).exits(2, &["variable"]);
        let mut seen = outcome.stdout + &outcome.stderr;
        for file in sandbox.files("../state") {
            seen += &String::from_utf8_lossy(&sandbox.bytes(&format!("../state/{file}")));
        }
        assert!(!seen.to_lowercase().contains("hunter2"), "{seen}");
    }
}

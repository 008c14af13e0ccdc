//! SQLite files.

use std::path::Path;

use rusqlite::config::DbConfig;
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, Statement};

use super::feed::{Feed, Outlet};
use super::{param, writes};
use crate::diagnostic::{Error, Result};
use crate::job::{Resolved, Scalar};
use crate::source::Request;
use crate::source::building::{Building, binary, boolean, float, integer};
use crate::table::Kind;
use crate::typing::{read_iso, read_time};

/// Every name is quoted, because any word may be a keyword.
pub const TABLES: &str = r#"select '"' || replace(name, '"', '""') || '"', type from sqlite_schema
    where type in ('table', 'view') and name not like 'sqlite\_%' escape '\' order by name collate nocase"#;

pub fn open(path: &str, query: &str, request: &Request) -> Result<Feed> {
    let file = request.job.folder().join(path);
    // SQLite says only that it is "unable to open" a file.
    std::fs::File::open(&file).map_err(|error| Error::io("read", path, &error).key("source"))?;
    let (query, request) = (query.to_owned(), request.clone());
    Feed::open(path.to_owned(), &request.cancel.clone(), move |outlet| read(&file, &query, &request, outlet))
}

fn read(file: &Path, query: &str, request: &Request, outlet: &mut Outlet) -> Result<()> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(file, flags).map_err(failed)?;
    // Otherwise a misspelt "column" is taken for a string, and every row gets that text.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false).map_err(failed)?;
    let mut statement = connection.prepare(query).map_err(failed)?;
    if !statement.readonly() || statement.column_count() == 0 {
        return Err(writes());
    }
    bind(&mut statement, &request.job)?;
    let kinds: Vec<Kind> =
        statement.columns().map(|column| declared(column.decl_type().unwrap_or_default())).collect();
    let interrupt = connection.get_interrupt_handle();
    outlet.start(statement.column_names().zip(kinds.iter().copied()), move || interrupt.interrupt())?;
    let fetch = &request.link().fetch;
    let burst = fetch.burst().or(request.glance.then_some(100));
    let mut rows = statement.raw_query();
    while let Some(row) = rows.next().map_err(failed)? {
        for (column, &kind) in kinds.iter().enumerate() {
            push(column, row.get_ref(column).map_err(failed)?, kind, &mut outlet.building);
        }
        let count = outlet.end_row()?;
        if burst.is_some_and(|unit| count.is_multiple_of(unit)) {
            outlet.flush()?;
        }
    }
    Ok(())
}

fn bind(statement: &mut Statement, job: &Resolved) -> Result<()> {
    for index in 1..=statement.parameter_count() {
        let name = statement.parameter_name(index).and_then(|name| name.strip_prefix([':', '@', '$']));
        let unnamed = || {
            Error::invalid("the query has a parameter without a name")
                .key("query")
                .hint("write :name, and give it a value in [params]")
        };
        let value = match param(job, name.ok_or_else(unnamed)?)? {
            Scalar::Text(text) => Value::Text(text.clone()),
            Scalar::Integer(number) => Value::Integer(*number),
            Scalar::Number(number) => Value::Real(*number),
            Scalar::Boolean(truth) => Value::Integer((*truth).into()),
        };
        statement.raw_bind_parameter(index, value).map_err(failed)?;
    }
    Ok(())
}

/// The types that SQLite lacks, and that a table declares for values it stores as text or integers.
fn declared(name: &str) -> Kind {
    match name.split(['(', ' ']).next().unwrap_or_default().to_ascii_lowercase().as_str() {
        "bool" | "boolean" => Kind::Boolean,
        "date" => Kind::Date,
        "datetime" | "timestamp" | "timestamptz" => Kind::DateTime,
        "time" => Kind::Time,
        "json" => Kind::Json,
        _ => Kind::Empty,
    }
}

#[inline]
fn push(column: usize, value: ValueRef, declared: Kind, building: &mut Building) {
    match value {
        ValueRef::Null => building.batch.rows.push_empty(),
        ValueRef::Integer(truth @ (0 | 1)) if declared == Kind::Boolean => {
            building.push(column, |out| boolean(out, truth == 1))
        }
        ValueRef::Integer(number) => building.push(column, |out| integer(out, number)),
        ValueRef::Real(number) => building.push(column, |out| float(out, number)),
        ValueRef::Blob(bytes) => building.push(column, |out| binary(out, bytes)),
        ValueRef::Text(bytes)
            if declared != Kind::Empty
                && let Ok(text) = std::str::from_utf8(bytes) =>
        {
            building.push(column, |out| {
                let kind = match declared {
                    Kind::Date | Kind::DateTime => read_iso(text, out),
                    Kind::Time => read_time(text, out).map(|()| Kind::Time),
                    Kind::Json => crate::source::json::spell(text, out),
                    _ => None,
                };
                kind.or_else(|| {
                    text.clone_into(out);
                    Some(Kind::Text)
                })
            });
        }
        ValueRef::Text(bytes) => building.push_text(column, bytes),
    }
}

fn failed(error: rusqlite::Error) -> Error {
    match (&error, error.sqlite_error_code()) {
        (rusqlite::Error::MultipleStatement, _) => writes(),
        (
            rusqlite::Error::SqlInputError { msg, .. } | rusqlite::Error::SqliteFailure(_, Some(msg)),
            None | Some(ErrorCode::Unknown),
        ) => Error::failed(format!("the query failed: {msg}")).key("query"),
        (_, Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked)) => {
            Error::failed("the database is locked")
                .hint("run again when the program that is writing to it has finished")
        }
        _ => Error::failed(format!("cannot read the database: {error}")).key("source"),
    }
}

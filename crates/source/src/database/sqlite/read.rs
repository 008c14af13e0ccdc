//! Runs a user's query.

use rusqlite::types::{self, ValueRef};
use rusqlite::{Connection, ErrorCode, Statement};

use super::parse_type;
use crate::database::sql::{Syntax, Token, tokens};
use crate::database::{Query, Receiver, SqlType, Value, query_failed, unnamed_parameter, writes};
use crate::diagnostic::{Error, Result};
use crate::job::Scalar;
use crate::table::Kind;
use crate::typing::{read_duration, read_iso, read_time};

pub fn read(connection: &Connection, query: &Query, receiver: &mut dyn Receiver) -> Result<()> {
    connection.prepare(&with_strict_names(&query.sql)).map_err(failed)?;
    let mut statement = connection.prepare(&query.sql).map_err(failed)?;
    if !statement.readonly() || statement.column_count() == 0 {
        return Err(writes());
    }
    bind(&mut statement, query)?;
    let kinds: Vec<Kind> =
        statement.columns().map(|column| declared(column.decl_type().unwrap_or_default())).collect();
    receiver.start(statement.column_names().map(str::to_owned).zip(kinds.iter().copied()).collect())?;
    let mut rows = statement.raw_query();
    let mut scratch = String::new();
    while let Some(row) = rows.next().map_err(failed)? {
        for (column, &kind) in kinds.iter().enumerate() {
            receiver.value(column, value(row.get_ref(column).map_err(failed)?, kind, &mut scratch));
        }
        receiver.end_row()?;
    }
    Ok(())
}

/// SQLite takes a misspelt "column" for a string, and every row gets that text. Stored views rely on
/// this, so it stays on, and the query is tried first with its names in backticks, which are never strings.
fn with_strict_names(query: &str) -> String {
    let mut sql = String::new();
    for token in tokens(query, Syntax::Sqlite) {
        match token {
            Token::Param(name) => sql += &format!(":{name}"),
            Token::Other(text) => match text.strip_prefix('"').and_then(|name| name.strip_suffix('"')) {
                Some(name) => sql += &format!("`{}`", name.replace("\"\"", "\"").replace('`', "``")),
                None => sql += text,
            },
        }
    }
    sql
}

fn bind(statement: &mut Statement, query: &Query) -> Result<()> {
    for index in 1..=statement.parameter_count() {
        let name = statement.parameter_name(index).and_then(|name| name.strip_prefix([':', '@', '$']));
        let value = match query.param(name.ok_or_else(unnamed_parameter)?)? {
            Scalar::Text(text) => types::Value::Text(text.clone()),
            Scalar::Integer(number) => types::Value::Integer(*number),
            Scalar::Number(number) => types::Value::Real(*number),
            Scalar::Boolean(truth) => types::Value::Integer((*truth).into()),
        };
        statement.raw_bind_parameter(index, value).map_err(failed)?;
    }
    Ok(())
}

/// The kinds that SQLite lacks, and that a table declares for values it stores as text or integers.
fn declared(name: &str) -> Kind {
    match parse_type(name) {
        SqlType::Boolean => Kind::Boolean,
        SqlType::Date => Kind::Date,
        SqlType::DateTime { .. } => Kind::DateTime,
        SqlType::Time { .. } => Kind::Time,
        SqlType::Duration { .. } => Kind::Duration,
        SqlType::Json => Kind::Json,
        _ => Kind::Empty,
    }
}

#[inline]
fn value<'a>(stored: ValueRef<'a>, declared: Kind, scratch: &'a mut String) -> Value<'a> {
    match stored {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(truth @ (0 | 1)) if declared == Kind::Boolean => Value::boolean(truth == 1),
        ValueRef::Integer(number) => Value::Integer(number),
        ValueRef::Real(number) => Value::Real(number),
        ValueRef::Blob(bytes) => Value::Binary(bytes),
        ValueRef::Text(bytes)
            if declared != Kind::Empty
                && let Ok(text) = std::str::from_utf8(bytes) =>
        {
            scratch.clear();
            let kind = match declared {
                Kind::Date | Kind::DateTime => read_iso(text, scratch),
                Kind::Time => read_time(text, scratch).map(|()| declared),
                Kind::Duration => read_duration(text, scratch).map(|()| declared),
                Kind::Json => return Value::Json(text),
                _ => None,
            };
            kind.map_or(Value::Text(bytes), |kind| Value::Typed(kind, scratch))
        }
        ValueRef::Text(bytes) => Value::Text(bytes),
    }
}

fn failed(error: rusqlite::Error) -> Error {
    match (&error, error.sqlite_error_code()) {
        (rusqlite::Error::MultipleStatement, _) => writes(),
        (
            rusqlite::Error::SqlInputError { msg, .. } | rusqlite::Error::SqliteFailure(_, Some(msg)),
            None | Some(ErrorCode::Unknown),
        ) => query_failed(msg),
        _ => super::failed(error),
    }
}

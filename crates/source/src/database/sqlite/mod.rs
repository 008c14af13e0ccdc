//! SQLite files.

mod file;
mod math;
mod read;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use self::file::Unlocked;
use super::column::{TextLimits, Zones};
use super::{
    Access, Address, DatabaseTable, Dialect, Driver, InsertError, Interrupt, LOCK_WAIT_SECONDS, Merge, Query,
    Receiver, SqlType, TableColumn, from_hex, locked, refused,
};
use crate::diagnostic::{Error, Result};
use crate::parallel::Cancel;
use crate::table::{Kind, Rows};

pub static DIALECT: Dialect = Dialect {
    quote: '"',
    longest_name: usize::MAX,
    most_columns: 2000,
    new_types: &["boolean", "integer", "real", "numeric", "date", "datetime", "time", "duration", "json"],
    text_type: |_| "text".to_owned(),
    parse_type,
    merge: |merge @ Merge { table, stage, columns, same_key, .. }| {
        [
            format!(
                "update or abort {table} as t set {} from {stage} as s where {same_key}",
                merge.assignments("")
            ),
            format!(
                "delete from {stage} where _rowid_ in (select s._rowid_ from {stage} as s join {table} as t on {same_key})"
            ),
            format!("insert or abort into {table} ({columns}) select {columns} from {stage}"),
        ]
    },
};

/// SQLite stores any value in any column, but converts it by the column's affinity, which follows
/// from words in its declared type. The types that it lacks are stored as text or integers.
fn parse_type(declared: &str) -> SqlType {
    let declared = declared.to_ascii_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| declared.contains(word));
    match declared.split(['(', ' ']).next().unwrap_or_default() {
        "" | "any" => SqlType::Any { converts_text: !declared.is_empty() },
        "bool" | "boolean" => SqlType::Boolean,
        "date" => SqlType::Date,
        "datetime" | "timestamp" | "timestamptz" => SqlType::DateTime { step: 1, zones: Zones::Kept },
        "time" => SqlType::Time { step: 1 },
        "duration" => SqlType::Duration { step: 1, most_hours: i64::MAX },
        "json" => SqlType::Json,
        "numeric" | "decimal" => SqlType::IntegerOrFloat,
        _ if has(&["int"]) => SqlType::integer(64, true),
        _ if has(&["char", "clob", "text"]) => SqlType::Text(TextLimits::default()),
        _ if has(&["blob"]) => SqlType::Binary { least: 0, most: usize::MAX },
        _ if has(&["real", "floa", "doub"]) => SqlType::Float { is_single: false, rounded_to: None },
        _ => SqlType::Any { converts_text: true },
    }
}

pub struct Sqlite {
    connection: Connection,
    unlocked: Option<Unlocked>,
    /// SQLite's own interrupt does not end a wait for a lock.
    interrupted: Cancel,
    /// Declared last, so that it is dropped when the connection is closed.
    _new_file: Option<NewFile>,
}

/// A file that opening has made. It goes again if nothing is committed to it.
struct NewFile(PathBuf);

impl Drop for NewFile {
    fn drop(&mut self) {
        if self.0.metadata().is_ok_and(|file| file.len() == 0) {
            let _ = std::fs::remove_file(&self.0);
        }
    }
}

impl Sqlite {
    pub fn open(address: &Address, access: Access) -> Result<Sqlite> {
        let path = address.file();
        let mut new_file = None;
        let (connection, unlocked) = if access == Access::Look && !path.exists() {
            (Connection::open_in_memory().map_err(failed)?, None)
        } else if access != Access::Write {
            // SQLite says only that it is "unable to open" a file.
            let metadata = path.metadata().map_err(|error| Error::io("read", address.label(), &error))?;
            file::open_to_read(&path, metadata).map_err(failed)?
        } else {
            if !path.exists() {
                let made = std::fs::create_dir_all(path.parent().unwrap_or(&path));
                made.map_err(|error| Error::io("write", address.label(), &error))?;
                new_file = Some(NewFile(path.clone()));
            }
            let flags = OpenFlags::default().difference(OpenFlags::SQLITE_OPEN_URI);
            (Connection::open_with_flags(&path, flags).map_err(failed)?, None)
        };
        math::add_functions(&connection).map_err(failed)?;
        Ok(Sqlite { connection, unlocked, interrupted: Cancel::default(), _new_file: new_file })
    }

    /// Runs `begin` or `commit`, which wait for other programs' locks.
    fn wait_for(&mut self, sql: &str) -> Result<()> {
        let deadline = Instant::now() + Duration::from_secs(LOCK_WAIT_SECONDS);
        self.connection.busy_timeout(Duration::from_millis(100)).map_err(failed)?;
        loop {
            match self.connection.execute_batch(sql) {
                Err(error) if is_busy(&error) && Instant::now() < deadline => self.interrupted.check()?,
                outcome => {
                    // A cache that cannot be spilled past a reader grows, where it would wait for each page.
                    self.connection.busy_timeout(Duration::ZERO).map_err(failed)?;
                    return outcome.map_err(failed);
                }
            }
        }
    }
}

impl Driver for Sqlite {
    fn interrupt(&self) -> Interrupt {
        let (handle, interrupted) = (self.connection.get_interrupt_handle(), self.interrupted.clone());
        Arc::new(move || {
            interrupted.cancel();
            handle.interrupt();
        })
    }

    fn read(&mut self, query: &Query, receiver: &mut dyn Receiver) -> Result<()> {
        let outcome = read::read(&self.connection, query, receiver);
        // A file that changed under the query is the cause of whatever else went wrong.
        self.unlocked.as_ref().map_or(Ok(()), Unlocked::check_unchanged).and(outcome)
    }

    fn select(&mut self, sql: &str, value: Option<&str>) -> Result<Vec<Vec<String>>> {
        let mut statement = self.connection.prepare(sql).map_err(failed)?;
        let width = statement.column_count();
        let rows = statement.query_map(rusqlite::params_from_iter(value), |row| {
            (0..width).map(|column| Ok(row.get::<_, Option<String>>(column)?.unwrap_or_default())).collect()
        });
        rows.and_then(Iterator::collect).map_err(failed)
    }

    fn execute(&mut self, sql: &str) -> Result<u64> {
        self.connection.execute(sql, []).map(|rows| rows as u64).map_err(failed)
    }

    fn tables(&mut self) -> Result<Vec<DatabaseTable>> {
        let sql = r"select name, type from sqlite_schema
            where type in ('table', 'view') and name not like 'sqlite\_%' escape '\' order by name collate nocase";
        Ok(self.select(sql, None)?.iter().map(|row| DatabaseTable::unqualified(row, &DIALECT)).collect())
    }

    fn columns(&mut self, table: &DatabaseTable) -> Result<Vec<TableColumn>> {
        let sql = r#"select name, type, iif("notnull", 'y', ''),
            iif(dflt_value is not null or pk and lower(type) = 'integer', 'y', ''), iif(hidden, 'y', '')
            from pragma_table_xinfo($1)"#;
        let rows = self.select(sql, Some(&table.plain_name))?;
        let column = |row: &Vec<String>| TableColumn {
            is_required: row[2] == "y",
            has_default: row[3] == "y",
            is_generated: row[4] == "y",
            ..DIALECT.column(&row[0], &row[1])
        };
        Ok(rows.iter().map(column).collect())
    }

    fn cascades_to(&mut self, table: &DatabaseTable) -> Result<Option<String>> {
        let sql = r#"select s.name from sqlite_schema s, pragma_foreign_key_list(s.name) k
            where s.type = 'table' and k."table" = $1 collate nocase and s.name <> $1
            and k.on_delete in ('CASCADE', 'SET NULL', 'SET DEFAULT')"#;
        Ok(self.select(sql, Some(&table.plain_name))?.into_iter().flatten().next())
    }

    fn begin(&mut self) -> Result<()> {
        self.wait_for("begin immediate")?;
        // So that a table can be replaced while others refer to its rows.
        self.execute("pragma defer_foreign_keys = true").map(drop)
    }

    /// A transaction locks the whole file.
    fn lock(&mut self, _: &str) -> Result<()> {
        Ok(())
    }

    fn create_stage(&mut self, stage: &str, table: &str, columns: &[TableColumn], _: &[usize]) -> Result<()> {
        let names = DIALECT.list(columns);
        self.execute(&format!("create temporary table {stage} as select {names} from {table} limit 0"))
            .map(drop)
    }

    fn insert(&mut self, table: &str, columns: &[TableColumn], rows: &Rows) -> Result<(), InsertError> {
        // `or abort` overrides a table's own rule to ignore or replace rows that conflict.
        let marks = vec!["?"; columns.len()].join(", ");
        let sql = format!("insert or abort into {table} ({}) values ({marks})", DIALECT.list(columns));
        let mut statement = self.connection.prepare(&sql).map_err(failed)?;
        for (index, row) in rows.iter().enumerate() {
            for (position, (cell, column)) in row.zip(columns).enumerate() {
                let bytes;
                let value = match cell.kind {
                    Kind::Empty => ValueRef::Null,
                    Kind::Integer if let Ok(number) = cell.text.parse() => ValueRef::Integer(number),
                    Kind::Number if let Ok(number) = cell.text.parse() => ValueRef::Real(number),
                    _ if matches!(column.sql_type, SqlType::Binary { .. }) => {
                        bytes = from_hex(cell.text).unwrap_or_default();
                        ValueRef::Blob(&bytes)
                    }
                    _ => ValueRef::Text(cell.text.as_bytes()),
                };
                statement.raw_bind_parameter(position + 1, value).map_err(failed)?;
            }
            if let Err(error) = statement.raw_execute() {
                let is_rows_fault = error.sqlite_error_code() == Some(ErrorCode::ConstraintViolation);
                return Err(InsertError {
                    error: failed(error),
                    row: is_rows_fault.then_some(index),
                    column: None,
                });
            }
        }
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        self.wait_for("commit")
    }
}

fn is_busy(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked))
}

fn failed(error: rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        _ if is_busy(&error) => locked(),
        Some(ErrorCode::ConstraintViolation) => refused(&error.to_string()),
        _ => Error::failed(format!("cannot use the database: {error}")),
    }
}

//! PostgreSQL. Queries run as cursors, and rows are loaded by `COPY`. Values travel as text both ways.

mod connect;
mod params;
mod read;
mod settings;
mod tls;

use std::io::Write;
use std::sync::Arc;

use postgres::Client;
use postgres::error::{Severity, SqlState};
use postgres::types::ToSql;
use tokio_postgres_rustls::MakeRustlsConnect;

use self::connect::Server;
use self::params::Untyped;
use super::column::{Characters, TextLimits, Zones};
use super::{
    Address, DatabaseTable, Dialect, Driver, InsertError, Interrupt, LOCK_WAIT_SECONDS, Merge, Query,
    Receiver, SqlType, TableColumn, briefly, locked, lost, refused, type_sizes,
};
use crate::diagnostic::{Error, Result};
use crate::table::{Kind, Rows, temporal};

pub static DIALECT: Dialect = Dialect {
    quote: '"',
    longest_name: 63,
    most_columns: 1600,
    new_types: &[
        "boolean",
        "bigint",
        "numeric",
        "date",
        "timestamp without time zone",
        "timestamp with time zone",
        "time without time zone",
        "interval",
        "json",
    ],
    text_type: |_| "text".to_owned(),
    parse_type,
    merge: |merge @ Merge { table, stage, columns, same_key, .. }| {
        [
            format!("update {table} as t set {} from {stage} as s where {same_key}", merge.assignments("")),
            format!("delete from {stage} as s using {table} as t where {same_key}"),
            format!("insert into {table} ({columns}) overriding system value select {columns} from {stage}"),
        ]
    },
};

/// Reads what `format_type` gives.
fn parse_type(spelling: &str) -> SqlType {
    let sizes = type_sizes(spelling);
    let step = SqlType::step(sizes.first().copied().unwrap_or(6));
    let name: String = spelling.chars().filter(|&c| c.is_alphabetic() || " []".contains(c)).collect();
    let text = |drops_spaces| {
        let most_characters = sizes.first().map(|&size| size as usize);
        SqlType::Text(TextLimits {
            most_characters,
            drops_spaces,
            most_bytes: None,
            characters: Characters::AllButNul,
        })
    };
    match (name.as_str(), sizes.as_slice()) {
        _ if name.ends_with(']') => SqlType::Other,
        ("boolean", _) => SqlType::Boolean,
        ("smallint", _) => SqlType::integer(16, true),
        ("integer", _) => SqlType::integer(32, true),
        ("bigint", _) => SqlType::integer(64, true),
        ("numeric", &[precision, scale]) => SqlType::Decimal { precision, scale },
        ("numeric", _) => SqlType::Decimal { precision: 131_072 + 16_383, scale: 16_383 },
        ("money", _) => SqlType::Decimal { precision: 18, scale: 2 },
        ("real" | "double precision", _) => SqlType::Float { is_single: name == "real", rounded_to: None },
        ("text" | "character varying" | "citext", _) => text(false),
        ("character" | "bpchar", _) => text(true),
        ("name", _) => SqlType::Text(TextLimits { most_bytes: Some(63), ..TextLimits::default() }),
        ("char", _) => SqlType::Text(TextLimits { most_bytes: Some(1), ..TextLimits::default() }),
        ("date", _) => SqlType::Date,
        ("timestamp without time zone", _) => SqlType::DateTime { step, zones: Zones::Dropped },
        ("timestamp with time zone", _) => SqlType::DateTime { step, zones: Zones::Converted(None) },
        ("time without time zone", _) => SqlType::Time { step },
        ("json" | "jsonb", _) => SqlType::Json,
        ("uuid", _) => SqlType::Uuid,
        ("bytea", _) => SqlType::Binary { least: 0, most: usize::MAX },
        _ if name.starts_with("interval") => {
            // `interval day to minute` cuts off the seconds.
            let step = match name.rsplit(' ').next() {
                Some("interval" | "second") => step,
                Some("minute") => 60 * temporal::SECOND,
                Some("hour") => 3600 * temporal::SECOND,
                _ => i64::MAX,
            };
            SqlType::Duration { step, most_hours: i32::MAX.into() }
        }
        _ => SqlType::Other,
    }
}

/// Each column with the type under its domains, and an enum's labels.
const COLUMNS: &str = "with recursive typed(attnum, type, modifier, required, defaulted) as (
        select attnum, atttypid, atttypmod, attnotnull, atthasdef or attidentity <> '' from pg_attribute
        where attrelid = $1::text::regclass and attnum > 0 and not attisdropped
        union all
        select attnum, typbasetype, typtypmod, required or typnotnull, defaulted or typdefault is not null
        from typed join pg_type on oid = type where typtype = 'd')
    select attname::text, format_type(type, modifier), required::text, defaulted::text, (attgenerated <> '')::text,
        (select json_agg(enumlabel)::text from pg_enum where enumtypid = type), current_setting('timezone')
    from typed join pg_type t on t.oid = type and typtype <> 'd'
    join pg_attribute a on attrelid = $1::text::regclass and a.attnum = typed.attnum order by a.attnum";

pub struct Postgres {
    client: Client,
    tls: MakeRustlsConnect,
}

impl Postgres {
    pub fn connect(address: &Address) -> Result<Postgres> {
        let server = Server::new(address.rest(), address.password()?, &address.folder)?;
        Ok(Postgres { client: server.connect()?, tls: server.tls })
    }
}

impl Driver for Postgres {
    fn interrupt(&self) -> Interrupt {
        let (token, tls) = (self.client.cancel_token(), self.tls.clone());
        // The server goes on with a statement whose client has left.
        Arc::new(move || {
            let (token, tls) = (token.clone(), tls.clone());
            briefly(move || drop(token.cancel_query(tls)));
        })
    }

    fn read(&mut self, query: &Query, receiver: &mut dyn Receiver) -> Result<()> {
        read::read(&mut self.client, query, receiver)
    }

    fn select(&mut self, sql: &str, value: Option<&str>) -> Result<Vec<Vec<String>>> {
        let value = value.map(|value| Untyped(value.to_owned()));
        let values: Vec<&(dyn ToSql + Sync)> = value.iter().map(|value| value as _).collect();
        let mut rows = Vec::new();
        for row in self.client.query(sql, &values).map_err(failed)? {
            let texts = (0..row.len())
                .map(|column| Ok(row.try_get::<_, Option<String>>(column)?.unwrap_or_default()));
            rows.push(texts.collect::<Result<_, _>>().map_err(failed)?);
        }
        Ok(rows)
    }

    fn execute(&mut self, sql: &str) -> Result<u64> {
        self.client.execute(sql, &[]).map_err(failed)
    }

    fn tables(&mut self) -> Result<Vec<DatabaseTable>> {
        let sql = "select c.oid::regclass::text,
            case when pg_table_is_visible(c.oid) then '' else nspname || '.' end || relname, nspname || '.' || relname,
            case when relkind in ('v', 'm') then 'view' else 'table' end
            from pg_class c join pg_namespace n on n.oid = relnamespace
            where relkind in ('r', 'p', 'f', 'v', 'm') and not relispartition
            and has_table_privilege(c.oid, 'select, insert')
            and nspname <> 'information_schema' and nspname !~ '^pg_' order by 1";
        let rows = self.select(sql, None)?.into_iter().filter_map(|row| row.try_into().ok());
        let table = |[name, plain_name, full_name, kind]: [String; 4]| DatabaseTable {
            name,
            plain_name,
            full_name,
            kind,
        };
        Ok(rows.map(table).collect())
    }

    fn columns(&mut self, table: &DatabaseTable) -> Result<Vec<TableColumn>> {
        let mut columns = Vec::new();
        for row in self.select(COLUMNS, Some(&table.name))? {
            let mut column = TableColumn {
                is_required: row[2] == "true",
                has_default: row[3] == "true",
                is_generated: row[4] == "true",
                ignores_case: row[1] == "citext",
                ..DIALECT.column(&row[0], &row[1])
            };
            if let Ok(labels) = serde_json::from_str(&row[5]) {
                column.sql_type = SqlType::Choice(labels);
            }
            if let SqlType::DateTime { zones: Zones::Converted(zone), .. } = &mut column.sql_type {
                *zone = jiff::tz::TimeZone::get(&row[6]).ok();
            }
            columns.push(column);
        }
        Ok(columns)
    }

    fn cascades_to(&mut self, table: &DatabaseTable) -> Result<Option<String>> {
        let sql = "select conrelid::regclass::text from pg_constraint
            where confrelid = $1::text::regclass and conrelid <> confrelid and confdeltype in ('c', 'n', 'd')";
        Ok(self.select(sql, Some(&table.name))?.into_iter().flatten().next())
    }

    fn split_schema<'a>(&mut self, name: &'a str) -> Result<(Option<&'a str>, &'a str)> {
        let Some((schema, rest)) = name.split_once('.') else { return Ok((None, name)) };
        let found = self.select("select '' from pg_namespace where nspname = $1::text", Some(schema))?;
        Ok(if found.is_empty() { (None, name) } else { (Some(schema), rest) })
    }

    fn begin(&mut self) -> Result<()> {
        // Under a stricter level, the load would not see what the one that it waited for has committed.
        let sql = format!(
            "begin isolation level read committed; set local intervalstyle = postgres; set constraints all deferred;
            select set_config('lock_timeout', '{LOCK_WAIT_SECONDS}s', true) where current_setting('lock_timeout') = '0'"
        );
        self.client.batch_execute(&sql).map_err(failed)
    }

    fn lock(&mut self, name: &str) -> Result<()> {
        self.select("select pg_advisory_xact_lock(hashtext('sheetwave'), hashtext($1))::text", Some(name))
            .map(drop)
    }

    fn create_stage(&mut self, stage: &str, table: &str, columns: &[TableColumn], _: &[usize]) -> Result<()> {
        let names = DIALECT.list(columns);
        self.execute(&format!("create temporary table {stage} as select {names} from {table} limit 0"))
            .map(drop)
    }

    fn insert(&mut self, table: &str, columns: &[TableColumn], rows: &Rows) -> Result<(), InsertError> {
        const PIECE: usize = 64 << 10;
        let sql = format!("copy {table} ({}) from stdin", DIALECT.list(columns));
        let mut writer = self.client.copy_in(&sql).map_err(failed)?;
        let mut lines = Vec::with_capacity(2 * PIECE);
        for (index, row) in rows.iter().enumerate() {
            for (cell, column) in row.zip(columns) {
                match cell.kind {
                    Kind::Empty => lines.extend_from_slice(br"\N"),
                    Kind::Text if matches!(column.sql_type, SqlType::Binary { .. }) => {
                        push_escaped(&mut lines, &cell.text.replacen('0', "\\", 1));
                    }
                    Kind::Text => push_escaped(&mut lines, cell.text),
                    _ => lines.extend_from_slice(cell.text.as_bytes()),
                }
                lines.push(b'\t');
            }
            lines.pop();
            lines.push(b'\n');
            if lines.len() >= PIECE || index + 1 == rows.len() {
                // If this fails, finishing says why.
                if writer.write_all(&lines).is_err() {
                    break;
                }
                lines.clear();
            }
        }
        match writer.finish() {
            Ok(_) if lines.is_empty() => Ok(()),
            Ok(_) => Err(lost("rows could not be sent").into()),
            Err(error) => Err(copy_failed(error, columns)),
        }
    }
}

#[inline]
fn push_escaped(lines: &mut Vec<u8>, text: &str) {
    if !text.bytes().fold(false, |found, byte| found | (byte == b'\\') | (byte < b' ')) {
        return lines.extend_from_slice(text.as_bytes());
    }
    for byte in text.bytes() {
        match byte {
            b'\\' => lines.extend_from_slice(br"\\"),
            b'\t' => lines.extend_from_slice(br"\t"),
            b'\n' => lines.extend_from_slice(br"\n"),
            b'\r' => lines.extend_from_slice(br"\r"),
            _ => lines.push(byte),
        }
    }
}

/// The server says where it was only in words: `COPY orders, line 7, column day: "soon"`.
fn copy_failed(error: postgres::Error, columns: &[TableColumn]) -> InsertError {
    let context = error.as_db_error().and_then(|said| said.where_()).unwrap_or_default();
    let after =
        context.split_once("COPY ").and_then(|(_, rest)| rest.split_once(", line ")).map_or("", |it| it.1);
    let (line, rest) = after.split_at(after.bytes().take_while(u8::is_ascii_digit).count());
    let column = columns.iter().find(|column| rest.starts_with(&format!(", column {}:", column.name)));
    InsertError {
        row: line.parse::<usize>().ok().and_then(|line| line.checked_sub(1)),
        column: column.map(|column| column.name.clone()),
        error: failed(error),
    }
}

/// What the server said, or else the error with its causes.
fn reasons(error: &postgres::Error) -> String {
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    let all = || causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
    error.as_db_error().map_or_else(all, |said| said.message().to_owned())
}

/// What the server said of a statement that failed, if the connection lives on.
fn statement_error(error: &postgres::Error) -> Option<&postgres::error::DbError> {
    error.as_db_error().filter(|said| said.parsed_severity() == Some(Severity::Error))
}

fn failed(error: postgres::Error) -> Error {
    match statement_error(&error) {
        None => lost(&reasons(&error)),
        Some(said) if *said.code() == SqlState::LOCK_NOT_AVAILABLE => locked(),
        Some(said) => match said.detail() {
            Some(detail) => refused(&format!("{}: {}", said.message(), detail.trim_end_matches('.'))),
            None => refused(said.message()),
        },
    }
}

//! Runs a user's query, through a cursor in a read-only transaction.
//!
//! Rows are fetched as text. That is close to the canonical spelling for the types that a sheet
//! has, and it is the only form that every other type, an extension's too, can be read in.

use postgres::error::SqlState;
use postgres::types::{ToSql, Type};
use postgres::{Client, SimpleQueryMessage, Transaction};

use super::params::{self, Numbering, Untyped};
use super::statement_error;
use crate::database::{Query, Receiver, Value, query_failed, unnamed_parameter, writes};
use crate::diagnostic::{Error, Result};
use crate::table::{Kind, temporal};
use crate::typing::{read_duration, read_iso, read_time};

/// The spellings that values are read in. The plan is for all the rows, not a cursor's first tenth.
const SETTINGS: &str = "set local datestyle = iso; set local intervalstyle = postgres; set local extra_float_digits = 3;
    set local bytea_output = hex; set local standard_conforming_strings = on; set local cursor_tuple_fraction = 1";

/// Without `fetch.unit`, the first request is for this many rows, and later ones for about this
/// many bytes.
const FIRST_FETCH: u64 = 200;
const FETCH_BYTES: u64 = 1 << 20;

pub fn read(client: &mut Client, query: &Query, receiver: &mut dyn Receiver) -> Result<()> {
    let mut transaction = client.build_transaction().read_only(true).start().map_err(failed)?;
    transaction.batch_execute(SETTINGS).map_err(failed)?;
    let by_use = params::number(&query.sql, Numbering::ByUse);
    // The savepoint keeps a failure from ending the transaction.
    let is_accepted = transaction.transaction().map_err(failed)?.prepare(&by_use.0).is_ok();
    let (sql, names) = if is_accepted { by_use } else { params::number(&query.sql, Numbering::ByName) };
    let values = names.into_iter().map(|name| Ok(Untyped(query.param(name)?.to_string())));
    let values: Vec<Untyped> = values.collect::<Result<_>>()?;

    let statement = transaction.prepare(&sql).map_err(failed)?;
    let kinds: Vec<Kind> = statement.columns().iter().map(|column| kind(column.type_())).collect();
    if kinds.is_empty() {
        return Err(writes());
    } else if statement.params().len() != values.len() {
        return Err(unnamed_parameter());
    }
    let names = statement.columns().iter().map(|column| column.name().to_owned());
    receiver.start(names.zip(kinds.iter().copied()).collect())?;
    let values: Vec<&(dyn ToSql + Sync)> = values.iter().map(|value| value as _).collect();
    // The query has been parsed already, so a syntax error here means that it is not a select.
    transaction.execute(&format!("declare sheetwave no scroll cursor for {sql}"), &values).map_err(
        |error| match error.code() {
            Some(&SqlState::SYNTAX_ERROR | &SqlState::FEATURE_NOT_SUPPORTED) => writes(),
            _ => failed(error),
        },
    )?;
    fetch_all(&mut transaction, &kinds, query.unit, receiver)
}

fn fetch_all(
    transaction: &mut Transaction,
    kinds: &[Kind],
    unit: Option<u64>,
    receiver: &mut dyn Receiver,
) -> Result<()> {
    let mut wanted = unit.unwrap_or(FIRST_FETCH).clamp(1, i32::MAX as u64);
    let mut scratch = String::new();
    loop {
        let (mut rows, mut bytes) = (0, 1);
        for message in transaction.simple_query(&format!("fetch {wanted} from sheetwave")).map_err(failed)? {
            let SimpleQueryMessage::Row(row) = message else { continue };
            for (column, &kind) in kinds.iter().enumerate() {
                let text = row.try_get(column).map_err(failed)?;
                bytes += text.map_or(0, str::len) as u64 + 4;
                receiver.value(column, text.map_or(Value::Null, |text| value(text, kind, &mut scratch)));
            }
            receiver.end_row()?;
            rows += 1;
        }
        if rows < wanted {
            return Ok(());
        }
        receiver.flush()?;
        if unit.is_none() {
            wanted = (rows * FETCH_BYTES / bytes).clamp(1, rows * 8);
        }
    }
}

/// The server gives a domain's column the type under it. `Empty` stands for binary data.
fn kind(of: &Type) -> Kind {
    match *of {
        Type::BOOL => Kind::Boolean,
        Type::INT2 | Type::INT4 | Type::INT8 | Type::OID => Kind::Integer,
        Type::FLOAT4 | Type::FLOAT8 => Kind::Number,
        Type::NUMERIC => Kind::Decimal,
        Type::DATE => Kind::Date,
        Type::TIMESTAMP | Type::TIMESTAMPTZ => Kind::DateTime,
        Type::TIME => Kind::Time,
        Type::INTERVAL => Kind::Duration,
        Type::JSON | Type::JSONB => Kind::Json,
        Type::BYTEA => Kind::Empty,
        _ => Kind::Text,
    }
}

#[inline]
fn value<'a>(text: &'a str, kind: Kind, scratch: &'a mut String) -> Value<'a> {
    scratch.clear();
    let spelt = match kind {
        Kind::Text => return Value::Typed(kind, text),
        // NaN and the infinities do not end in a digit.
        _ if kind.is_numeric() && text.ends_with(|c: char| c.is_ascii_digit()) => {
            return Value::Typed(kind, text);
        }
        Kind::Boolean => return Value::boolean(text == "t"),
        Kind::Json => return Value::Json(text),
        Kind::Empty => {
            scratch.push_str(&text.replacen('\\', "0", 1));
            return Value::Untypable(scratch);
        }
        Kind::Date | Kind::DateTime => read_iso(text, scratch),
        Kind::Time => read_time(text, scratch).map(|()| kind),
        Kind::Duration => interval(text, scratch).map(|()| kind),
        _ => None,
    };
    spelt.map_or(Value::Untypable(text), |kind| Value::Typed(kind, scratch))
}

/// Reads `2 days 03:00:00`. Months and years have no fixed length, so they are not durations.
fn interval(text: &str, out: &mut String) -> Option<()> {
    let (days, clock) = match text.split_once(" day") {
        Some((days, rest)) => (days.parse::<i64>().ok()?, rest.trim_start_matches(['s', ' ', '+'])),
        None => (0, text),
    };
    read_duration(if clock.is_empty() { "0:00" } else { clock }, out)?;
    let nanos = temporal::duration(out)? + i128::from(days) * i128::from(temporal::DAY);
    out.clear();
    temporal::push_duration(out, nanos);
    Some(())
}

fn failed(error: postgres::Error) -> Error {
    match statement_error(&error) {
        Some(said) => said.hint().into_iter().fold(query_failed(said.message()), Error::hint),
        None => super::failed(error),
    }
}

//! Runs a user's query as a prepared statement, whose rows the server streams.

use mysql::consts::ColumnType;
use mysql::prelude::Queryable;
use mysql::{Column, Conn, Value as Sent};

use crate::database::sql::{Syntax, with_placeholders};
use crate::database::{Query, Receiver, Value, query_failed, unnamed_parameter, writes};
use crate::diagnostic::{Error, Result};
use crate::job::Scalar;
use crate::table::{Kind, temporal};
use crate::typing::{push_float, read_iso};

/// The number of the character set that marks bytes.
const BINARY: u16 = 63;
const READ_ONLY_TRANSACTION: u16 = 1792;

pub fn read(connection: &mut Conn, query: &Query, receiver: &mut dyn Receiver) -> Result<()> {
    let mut names = Vec::new();
    let sql = with_placeholders(&query.sql, Syntax::Mysql, |name| {
        names.push(name);
        "?".to_owned()
    });
    let mut values = Vec::new();
    for name in names {
        values.push(match query.param(name)? {
            Scalar::Text(text) => Sent::from(text),
            Scalar::Integer(number) => Sent::from(number),
            Scalar::Number(number) => Sent::from(number),
            Scalar::Boolean(truth) => Sent::from(truth),
        });
    }
    let statement = connection.prep(sql).map_err(failed)?;
    if statement.num_columns() == 0 {
        return Err(writes());
    } else if usize::from(statement.num_params()) != values.len() {
        return Err(unnamed_parameter());
    }
    // A param's type is known only once the statement runs.
    let result = connection.exec_iter(statement, values).map_err(failed)?;
    let columns = result.columns().as_ref().to_vec();
    let kinds: Vec<Kind> = columns.iter().map(kind).collect();
    let names = columns.iter().map(|column| column.name_str().into_owned());
    receiver.start(names.zip(kinds.iter().copied()).collect())?;
    let mut scratch = String::new();
    for row in result {
        for (column, sent) in row.map_err(failed)?.unwrap().iter().enumerate() {
            scratch.clear();
            receiver.value(column, value(sent, kinds[column], &columns[column], &mut scratch));
        }
        receiver.end_row()?;
    }
    Ok(())
}

/// `Empty` stands for binary data, and for `time`, which is a time of day or a duration.
fn kind(column: &Column) -> Kind {
    use ColumnType::*;
    match column.column_type() {
        MYSQL_TYPE_TINY if column.column_length() == 1 => Kind::Boolean,
        MYSQL_TYPE_TINY | MYSQL_TYPE_SHORT | MYSQL_TYPE_INT24 | MYSQL_TYPE_LONG | MYSQL_TYPE_LONGLONG => {
            Kind::Integer
        }
        MYSQL_TYPE_YEAR | MYSQL_TYPE_BIT => Kind::Integer,
        MYSQL_TYPE_FLOAT | MYSQL_TYPE_DOUBLE => Kind::Number,
        MYSQL_TYPE_DECIMAL | MYSQL_TYPE_NEWDECIMAL => Kind::Decimal,
        MYSQL_TYPE_DATE | MYSQL_TYPE_NEWDATE => Kind::Date,
        MYSQL_TYPE_DATETIME | MYSQL_TYPE_TIMESTAMP => Kind::DateTime,
        MYSQL_TYPE_JSON => Kind::Json,
        _ if column.character_set() == BINARY => Kind::Empty,
        _ => Kind::Text,
    }
}

#[inline]
fn value<'a>(sent: &'a Sent, kind: Kind, column: &Column, scratch: &'a mut String) -> Value<'a> {
    match *sent {
        Sent::NULL => Value::Null,
        Sent::Int(truth @ (0 | 1)) if kind == Kind::Boolean => Value::boolean(truth == 1),
        Sent::Int(number) => Value::Integer(number),
        Sent::UInt(number) => unsigned(number, scratch),
        Sent::Double(number) => Value::Real(number),
        Sent::Float(number) => {
            push_float(scratch, number);
            Value::Typed(Kind::Number, scratch)
        }
        Sent::Date(year, month, day, hour, minute, second, micros) => {
            let mut text = format!("{year:04}-{month:02}-{day:02}");
            if kind != Kind::Date {
                text.push('T');
                temporal::push_clock(&mut text, nanos(hour.into(), minute, second, micros));
            }
            // Lax modes let in dates such as 0000-00-00 and 2024-02-31.
            if let Some(kind) = read_iso(&text, scratch) {
                return Value::Typed(kind, scratch);
            }
            *scratch = text.replace('T', " ");
            Value::Untypable(scratch)
        }
        Sent::Time(false, 0, hour, minute, second, micros) => {
            temporal::push_clock(scratch, nanos(hour.into(), minute, second, micros));
            Value::Typed(Kind::Time, scratch)
        }
        Sent::Time(is_negative, days, hour, minute, second, micros) => {
            let length = i128::from(nanos(i64::from(days) * 24 + i64::from(hour), minute, second, micros));
            temporal::push_duration(scratch, if is_negative { -length } else { length });
            Value::Typed(Kind::Duration, scratch)
        }
        Sent::Bytes(ref bytes) if column.column_type() == ColumnType::MYSQL_TYPE_BIT => {
            unsigned(bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)), scratch)
        }
        Sent::Bytes(ref bytes) => match (kind, std::str::from_utf8(bytes)) {
            (Kind::Empty, _) => Value::Binary(bytes),
            (Kind::Json, Ok(text)) => Value::Json(text),
            (Kind::Decimal, Ok(text)) => {
                // `zerofill` pads it.
                let zeros = text.as_bytes().windows(2).take_while(|pair| pair[0] == b'0' && pair[1] != b'.');
                Value::Typed(kind, &text[zeros.count()..])
            }
            _ => Value::Text(bytes),
        },
    }
}

fn unsigned(number: u64, scratch: &mut String) -> Value<'_> {
    scratch.push_str(itoa::Buffer::new().format(number));
    Value::Typed(Kind::Integer, scratch)
}

fn nanos(hours: i64, minute: u8, second: u8, micros: u32) -> i64 {
    (hours * 3600 + i64::from(minute) * 60 + i64::from(second)) * temporal::SECOND + i64::from(micros) * 1000
}

fn failed(error: mysql::Error) -> Error {
    match &error {
        mysql::Error::MySqlError(said) if said.code == READ_ONLY_TRANSACTION => writes(),
        mysql::Error::MySqlError(said) if !super::is_lost(said) => query_failed(&said.message),
        _ => super::failed(error),
    }
}

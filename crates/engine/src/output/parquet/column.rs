//! One column's values, gathered from rows as the numbers or texts that Parquet stores.

use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::errors::Result;
use parquet::schema::types::{ColumnDescPtr, Type};

use super::chunk::{self, Chunk};
use super::encoding::Double;
use super::profile::Storage;
use crate::table::temporal::{self, DAY, SECOND};
use crate::table::{Cell, Kind};

/// A column's entry in the schema.
pub fn describe(name: &str, storage: Storage) -> Result<Type> {
    let unit = |nanos| if nanos { TimeUnit::NANOS } else { TimeUnit::MICROS };
    let (physical, logical) = match storage {
        Storage::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        Storage::Json => (Physical::BYTE_ARRAY, Some(LogicalType::Json)),
        Storage::Boolean => (Physical::BOOLEAN, None),
        Storage::Integer => (Physical::INT64, None),
        Storage::Double => (Physical::DOUBLE, None),
        Storage::Decimal { digits, scale } => {
            let physical = if digits <= 18 { Physical::INT64 } else { Physical::FIXED_LEN_BYTE_ARRAY };
            (physical, Some(LogicalType::decimal(scale as i32, digits as i32)))
        }
        Storage::Date => (Physical::INT32, Some(LogicalType::Date)),
        Storage::Time { nanos } => (Physical::INT64, Some(LogicalType::time(false, unit(nanos)))),
        Storage::Timestamp { nanos, utc } => {
            (Physical::INT64, Some(LogicalType::timestamp(utc, unit(nanos))))
        }
    };
    let mut field = Type::primitive_type_builder(name, physical).with_logical_type(logical);
    if let Storage::Decimal { digits, scale } = storage {
        field = field.with_precision(digits as i32).with_scale(scale as i32);
    }
    if physical == Physical::FIXED_LEN_BYTE_ARRAY {
        field = field.with_length(size_of::<i128>() as i32);
    }
    field.with_repetition(Repetition::OPTIONAL).build()
}

/// A column of one row group.
pub struct Gathered {
    storage: Storage,
    is_filled: Vec<bool>,
    values: Values,
}

/// The values of the rows that have one, in their physical type.
enum Values {
    /// The texts end to end, and where each ends.
    Texts(String, Vec<usize>),
    Booleans(Vec<bool>),
    Days(Vec<i32>),
    Integers(Vec<i64>),
    WideDecimals(Vec<i128>),
    Doubles(Vec<Double>),
}

impl Gathered {
    pub fn new(storage: Storage) -> Self {
        let values = match storage {
            Storage::Text | Storage::Json => Values::Texts(String::new(), Vec::new()),
            Storage::Boolean => Values::Booleans(Vec::new()),
            Storage::Date => Values::Days(Vec::new()),
            Storage::Double => Values::Doubles(Vec::new()),
            Storage::Decimal { digits: 19.., .. } => Values::WideDecimals(Vec::new()),
            _ => Values::Integers(Vec::new()),
        };
        Gathered { storage, is_filled: Vec::new(), values }
    }

    /// Adds a cell; `None` if the column's storage does not hold it.
    #[inline(always)]
    pub fn push(&mut self, cell: Cell) -> Option<()> {
        self.is_filled.push(cell.kind != Kind::Empty);
        match &mut self.values {
            _ if cell.kind == Kind::Empty => {}
            Values::Texts(texts, ends) => {
                texts.push_str(cell.text);
                ends.push(texts.len());
            }
            Values::Booleans(values) => values.push(cell.text == "true"),
            Values::Days(values) => values.push(temporal::days(cell.text)?.try_into().ok()?),
            Values::Integers(values) => values.push(integer(cell, self.storage)?),
            Values::WideDecimals(values) => values.push(unscaled(cell.text, self.storage)?),
            Values::Doubles(values) => values.push(Double(cell.text.parse::<f64>().ok()?.to_bits())),
        }
        Some(())
    }

    /// Makes room for `times` as many values as it has. Growing by steps would touch twice the memory.
    pub fn reserve(&mut self, times: usize) {
        let rows = self.is_filled.len() * times;
        self.is_filled.reserve(rows);
        match &mut self.values {
            Values::Texts(texts, ends) => {
                texts.reserve(texts.len() * times);
                ends.reserve(rows);
            }
            Values::Booleans(values) => values.reserve(rows),
            Values::Days(values) => values.reserve(rows),
            Values::Integers(values) => values.reserve(rows),
            Values::WideDecimals(values) => values.reserve(rows),
            Values::Doubles(values) => values.reserve(rows),
        }
    }

    pub fn encode(self, column: ColumnDescPtr) -> Result<Chunk> {
        match &self.values {
            Values::Texts(texts, ends) => {
                let (mut values, mut start) = (Vec::with_capacity(ends.len()), 0);
                for &end in ends {
                    values.push(&texts.as_bytes()[start..end]);
                    start = end;
                }
                chunk::encode(column, &self.is_filled, &values)
            }
            Values::Booleans(values) => chunk::encode(column, &self.is_filled, values),
            Values::Days(values) => chunk::encode(column, &self.is_filled, values),
            Values::Integers(values) => chunk::encode(column, &self.is_filled, values),
            Values::WideDecimals(values) => chunk::encode(column, &self.is_filled, values),
            Values::Doubles(values) => chunk::encode(column, &self.is_filled, values),
        }
    }
}

/// The 64 bits that stand for a value.
#[inline(always)]
fn integer(Cell { kind, text, .. }: Cell, storage: Storage) -> Option<i64> {
    match storage {
        Storage::Decimal { .. } => unscaled(text, storage)?.try_into().ok(),
        Storage::Time { nanos: true } => Some(temporal::clock(text)?.0),
        Storage::Time { nanos: false } => Some(temporal::clock(text)?.0 / 1000),
        Storage::Timestamp { nanos, .. } => {
            let (days, clock, zone) =
                if kind == Kind::Date { (temporal::days(text)?, 0, "") } else { temporal::datetime(text)? };
            let clock = clock - offset(zone)?;
            let (day, clock) = if nanos { (DAY, clock) } else { (DAY / 1000, clock / 1000) };
            days.checked_mul(day)?.checked_add(clock)
        }
        _ => text.parse().ok(),
    }
}

/// A decimal's digits, with as many after the point as its column has.
fn unscaled(text: &str, storage: Storage) -> Option<i128> {
    let Storage::Decimal { scale, .. } = storage else { return None };
    let decimals = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let mut digits = text.bytes().filter(u8::is_ascii_digit).map(|digit| i128::from(digit - b'0'));
    let value = digits.try_fold(0_i128, |sum, digit| sum.checked_mul(10)?.checked_add(digit))?;
    let value = value.checked_mul(10_i128.pow(scale.checked_sub(decimals)? as u32))?;
    Some(if text.starts_with('-') { -value } else { value })
}

/// How many nanoseconds a canonical zone is ahead of UTC.
fn offset(zone: &str) -> Option<i64> {
    let Some((hours, minutes)) = zone.get(1..).and_then(|digits| digits.split_once(':')) else {
        return Some(0);
    };
    let nanos = (hours.parse::<i64>().ok()? * 60 + minutes.parse::<i64>().ok()?) * 60 * SECOND;
    Some(if zone.starts_with('-') { -nanos } else { nanos })
}

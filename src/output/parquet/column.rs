//! One column's values, gathered from rows and handed to Parquet's column writer.

use bytes::Bytes;
use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::errors::Result;
use parquet::schema::types::Type;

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

/// Values that wait to be written. A column uses the lists that its storage needs.
#[derive(Default)]
pub struct Gathered {
    /// 1 for each row that has a value, 0 for the others.
    levels: Vec<i16>,
    integers: Vec<i128>,
    doubles: Vec<f64>,
    text: String,
    ends: Vec<usize>,
}

impl Gathered {
    /// Adds a cell; `None` if `storage` does not hold it.
    #[inline]
    pub fn push(&mut self, cell: Cell, storage: Storage) -> Option<()> {
        self.levels.push(i16::from(cell.kind != Kind::Empty));
        match storage {
            _ if cell.kind == Kind::Empty => {}
            Storage::Text | Storage::Json => {
                self.text.push_str(cell.text);
                self.ends.push(self.text.len());
            }
            Storage::Double => self.doubles.push(cell.text.parse().ok()?),
            _ => self.integers.push(integer(cell, storage)?),
        }
        Some(())
    }

    pub fn write(self, writer: &mut ColumnWriter) -> Result<usize> {
        fn all<T>(integers: &[i128], cast: impl Fn(i128) -> T) -> Vec<T> {
            integers.iter().map(|&integer| cast(integer)).collect()
        }
        let (levels, integers) = (Some(self.levels.as_slice()), &self.integers);
        match writer {
            ColumnWriter::BoolColumnWriter(writer) => {
                writer.write_batch(&all(integers, |n| n != 0), levels, None)
            }
            ColumnWriter::Int32ColumnWriter(writer) => {
                writer.write_batch(&all(integers, |n| n as i32), levels, None)
            }
            ColumnWriter::Int64ColumnWriter(writer) => {
                writer.write_batch(&all(integers, |n| n as i64), levels, None)
            }
            ColumnWriter::DoubleColumnWriter(writer) => writer.write_batch(&self.doubles, levels, None),
            ColumnWriter::FixedLenByteArrayColumnWriter(writer) => {
                writer.write_batch(&all(integers, |n| n.to_be_bytes().to_vec().into()), levels, None)
            }
            ColumnWriter::ByteArrayColumnWriter(writer) => {
                let (text, starts) = (Bytes::from(self.text), std::iter::once(&0).chain(&self.ends));
                let values: Vec<ByteArray> =
                    starts.zip(&self.ends).map(|(&start, &end)| text.slice(start..end).into()).collect();
                writer.write_batch(&values, levels, None)
            }
            ColumnWriter::Int96ColumnWriter(_) | ColumnWriter::FloatColumnWriter(_) => {
                unreachable!("no storage has this type")
            }
        }
    }
}

/// The whole number that stands for a value.
#[inline]
fn integer(Cell { kind, text, .. }: Cell, storage: Storage) -> Option<i128> {
    let in_unit = |value: i128, nanos| if nanos { value } else { value / 1000 };
    match storage {
        Storage::Boolean => Some((text == "true").into()),
        Storage::Decimal { scale, .. } => {
            let decimals = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
            let mut digits = text.bytes().filter(u8::is_ascii_digit).map(|digit| i128::from(digit - b'0'));
            let value = digits.try_fold(0_i128, |sum, digit| sum.checked_mul(10)?.checked_add(digit))?;
            let value = value.checked_mul(10_i128.pow(scale.checked_sub(decimals)? as u32))?;
            Some(if text.starts_with('-') { -value } else { value })
        }
        Storage::Date => temporal::days(text).map(i128::from),
        Storage::Time { nanos } => Some(in_unit(temporal::clock(text)?.0.into(), nanos)),
        Storage::Timestamp { nanos, .. } => {
            let (days, clock, zone) =
                if kind == Kind::Date { (temporal::days(text)?, 0, "") } else { temporal::datetime(text)? };
            Some(in_unit(i128::from(days) * i128::from(DAY) + i128::from(clock - offset(zone)?), nanos))
        }
        _ => text.parse::<i64>().ok().map(i128::from),
    }
}

/// How many nanoseconds a canonical zone is ahead of UTC.
fn offset(zone: &str) -> Option<i64> {
    let Some((hours, minutes)) = zone.get(1..).and_then(|digits| digits.split_once(':')) else {
        return Some(0);
    };
    let nanos = (hours.parse::<i64>().ok()? * 60 + minutes.parse::<i64>().ok()?) * 60 * SECOND;
    Some(if zone.starts_with('-') { -nanos } else { nanos })
}

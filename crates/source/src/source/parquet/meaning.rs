//! What a stored column's numbers or bytes stand for, and their canonical spelling.

use std::fmt::Write;

use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::schema::types::ColumnDescriptor;

use crate::source::building::{Spelt, binary, float, integer, untypable};
use crate::source::json;
use crate::table::Kind;
use crate::table::temporal::{self, DAY};

/// What stored numbers or bytes stand for. A unit is in nanoseconds.
#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Plain,
    Unsigned,
    Decimal { scale: usize },
    Date,
    Time { unit: i64 },
    Timestamp { unit: i64, utc: bool },
    Text,
    Json,
    Uuid,
    Half,
}

impl Meaning {
    pub fn of(column: &ColumnDescriptor) -> Self {
        let nanos = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1_000,
            TimeUnit::NANOS => 1,
        };
        use ConvertedType as Old;
        // Where a file has a logical type, the library fills in the older converted type too.
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Time(time)), _) => Meaning::Time { unit: nanos(&time.unit) },
            (Some(LogicalType::Timestamp(stamp)), _) => {
                Meaning::Timestamp { unit: nanos(&stamp.unit), utc: stamp.is_adjusted_to_u_t_c }
            }
            (Some(LogicalType::Uuid), _) => Meaning::Uuid,
            (Some(LogicalType::Float16), _) => Meaning::Half,
            (_, Old::TIME_MILLIS) => Meaning::Time { unit: 1_000_000 },
            (_, Old::TIME_MICROS) => Meaning::Time { unit: 1_000 },
            (_, Old::TIMESTAMP_MILLIS) => Meaning::Timestamp { unit: 1_000_000, utc: true },
            (_, Old::TIMESTAMP_MICROS) => Meaning::Timestamp { unit: 1_000, utc: true },
            (_, Old::UINT_8 | Old::UINT_16 | Old::UINT_32 | Old::UINT_64) => Meaning::Unsigned,
            (_, Old::DECIMAL) => Meaning::Decimal { scale: column.type_scale().clamp(0, 1000) as usize },
            (_, Old::DATE) => Meaning::Date,
            (_, Old::JSON) => Meaning::Json,
            // Impala and Hive leave the annotation off their strings.
            (None, Old::NONE) if column.physical_type() == Physical::BYTE_ARRAY => Meaning::Text,
            (_, Old::UTF8 | Old::ENUM) => Meaning::Text,
            _ => Meaning::Plain,
        }
    }

    pub fn kind(self, physical: Physical) -> Kind {
        match (self, physical) {
            (Meaning::Decimal { .. }, _) => Kind::Decimal,
            (Meaning::Date, _) => Kind::Date,
            (Meaning::Time { .. }, _) => Kind::Time,
            (Meaning::Timestamp { .. }, _) | (_, Physical::INT96) => Kind::DateTime,
            (Meaning::Json, _) => Kind::Json,
            (Meaning::Half, _) | (_, Physical::FLOAT | Physical::DOUBLE) => Kind::Number,
            (_, Physical::INT32 | Physical::INT64) => Kind::Integer,
            (_, Physical::BOOLEAN) => Kind::Boolean,
            _ => Kind::Text,
        }
    }

    #[inline]
    pub fn number(self, value: i64, out: &mut String) -> Spelt {
        match self {
            Meaning::Decimal { scale } => {
                decimal(out, value < 0, itoa::Buffer::new().format(value.unsigned_abs()), scale)
            }
            Meaning::Date => match temporal::push_date(out, value) {
                Some(()) => Some(Kind::Date),
                None => untypable(out, format_args!("{value} days after 1970-01-01")),
            },
            Meaning::Time { unit } if (0..DAY / unit).contains(&value) => {
                temporal::push_clock(out, value * unit);
                Some(Kind::Time)
            }
            Meaning::Time { unit } => {
                temporal::push_duration(out, i128::from(value) * i128::from(unit));
                Some(Kind::Duration)
            }
            Meaning::Timestamp { unit, utc } => {
                timestamp(out, value.div_euclid(DAY / unit), value.rem_euclid(DAY / unit) * unit, utc)
            }
            _ => integer(out, value),
        }
    }

    pub fn bytes(self, bytes: &[u8], out: &mut String) -> Spelt {
        match (self, bytes) {
            (Meaning::Text | Meaning::Json, _) if let Ok(text) = std::str::from_utf8(bytes) => {
                if self == Meaning::Json {
                    return json::spell(text, out);
                }
                out.push_str(text);
                Some(Kind::Text)
            }
            (Meaning::Decimal { scale }, [first, ..]) if bytes.len() <= 512 => {
                decimal(out, *first >= 0x80, &magnitude(bytes), scale)
            }
            (Meaning::Half, &[low, high]) => float(out, half(u16::from_le_bytes([low, high]))),
            (Meaning::Uuid, _) => {
                for (index, byte) in bytes.iter().enumerate() {
                    let _ =
                        write!(out, "{}{byte:02x}", if matches!(index, 4 | 6 | 8 | 10) { "-" } else { "" });
                }
                Some(Kind::Text)
            }
            _ => binary(out, bytes),
        }
    }
}

pub fn timestamp(out: &mut String, days: i64, nanos: i64, utc: bool) -> Spelt {
    if temporal::push_datetime(out, days, nanos).is_none() {
        return untypable(out, format_args!("{days} days and {nanos} ns after 1970-01-01"));
    }
    out.extend(utc.then_some('Z'));
    Some(Kind::DateTime)
}

fn decimal(out: &mut String, negative: bool, digits: &str, scale: usize) -> Spelt {
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    out.extend([
        if negative { "-" } else { "" },
        if whole.is_empty() { "0" } else { whole },
        if scale > 0 { "." } else { "" },
    ]);
    out.extend(std::iter::repeat_n('0', scale - fraction.len()));
    out.push_str(fraction);
    Some(Kind::Decimal)
}

/// The digits of a big-endian two's complement number of any length, without its sign.
fn magnitude(bytes: &[u8]) -> String {
    const BASE: u64 = 1_000_000_000_000_000;
    let negative = bytes[0] >= 0x80;
    let mut limbs = vec![0];
    let mut multiply_and_add = |factor: u64, mut carry: u64| {
        for limb in &mut limbs {
            (carry, *limb) = ((*limb * factor + carry) / BASE, (*limb * factor + carry) % BASE);
        }
        limbs.extend((carry > 0).then_some(carry));
    };
    bytes.iter().for_each(|&byte| multiply_and_add(256, u64::from(if negative { !byte } else { byte })));
    multiply_and_add(1, negative.into());
    let mut digits = limbs.pop().unwrap_or(0).to_string();
    limbs.iter().rev().for_each(|limb| _ = write!(digits, "{limb:015}"));
    digits
}

fn half(bits: u16) -> f32 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 0x1F), f32::from(bits & 0x3FF));
    let size = match exponent {
        0 => fraction * 2_f32.powi(-24),
        31 if fraction == 0.0 => f32::INFINITY,
        31 => f32::NAN,
        _ => (1024.0 + fraction) * 2_f32.powi(exponent - 25),
    };
    if bits >> 15 == 1 { -size } else { size }
}

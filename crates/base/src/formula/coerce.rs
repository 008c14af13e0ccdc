//! How a value serves where another type is wanted.
//!
//! A *quantity* is a value that arithmetic takes: a number, a date, a datetime, a time or a
//! duration. Where a plain number is wanted, the last four count days, as in Excel.

use super::problem::{Failure, Outcome};
use crate::table::temporal::{DAY, EXCEL_UNIX_EPOCH};
use crate::table::{Cell, Decimal, Kind, Moment, Number, Rounding, Value};
use crate::text::quoted;
use crate::typing::{self, Spelling};

/// The days from 1970 of 0000-01-01 and of 9999-12-31.
const CALENDAR: std::ops::RangeInclusive<i64> = -719_528..=2_932_896;
/// The serial of 1 March 1900. Earlier ones are one less, for the 29 February that Excel counts.
const FIRST_TRUE_SERIAL: i64 = 61;
const MILLISECOND: i64 = 1_000_000;

/// A value for a message.
pub(super) fn described(value: Value) -> String {
    match value {
        Value::Empty => "an empty cell".to_owned(),
        _ => quoted(&to_text(value)),
    }
}

pub(super) fn to_text(value: Value) -> String {
    let mut text = String::new();
    write_text(value, &mut text);
    text
}

/// Appends a value as text.
pub(super) fn write_text(value: Value, out: &mut String) {
    match value {
        Value::Boolean(value) => out.push_str(if value { "TRUE" } else { "FALSE" }),
        _ => value.write_plain(out),
    }
}

/// The quantity that text spells, if it spells one; a failure if it spells several.
/// `20240131` is a date only where one is wanted.
pub(super) fn read(text: &str, wants_date: bool, spelling: Spelling) -> Outcome<Option<Value<'static>>> {
    let text = text.trim();
    if !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return Ok(None);
    }
    let mut families = [Kind::Number, Kind::Date, Kind::Time, Kind::Duration];
    if wants_date {
        families.swap(0, 1);
    }
    let mut canonical = String::new();
    for family in families {
        let mut found = typing::read_as(text, family, &spelling, &mut canonical);
        if matches!(found, Err(Some(_))) {
            // Text that has one reading anywhere need not be spelt as the rest of its file is.
            found = typing::read_as(text, family, &Spelling::default(), &mut canonical);
        }
        let kind = match found {
            Ok(Kind::Number) if !canonical.contains(['e', 'E']) && !typing::fits_a_float(&canonical) => {
                Kind::Decimal
            }
            Ok(kind) => kind,
            Err(Some(why)) => return Err(Failure::value(format!("{} {why}", quoted(text)))),
            Err(None) => continue,
        };
        return match detached(Value::of(Cell::new(kind, &canonical))) {
            Some(value) => Ok(Some(value)),
            None => Err(Failure::number(format!("{} is too large to calculate with", quoted(text)))),
        };
    }
    Ok(None)
}

/// The same value, if it borrows nothing.
#[inline]
pub(super) fn detached(value: Value) -> Option<Value<'static>> {
    Some(match value {
        Value::Empty => Value::Empty,
        Value::Number(number) => Value::Number(number),
        Value::Boolean(value) => Value::Boolean(value),
        Value::Date(days) => Value::Date(days),
        Value::DateTime(moment) => Value::DateTime(moment),
        Value::Time(nanos) => Value::Time(nanos),
        Value::Duration(nanos) => Value::Duration(nanos),
        Value::Text(_) | Value::Error(_) | Value::Json(_) => return None,
    })
}

pub(super) fn read_boolean(text: &str) -> Option<bool> {
    let text = text.trim();
    let is_true = text.eq_ignore_ascii_case("true");
    (is_true || text.eq_ignore_ascii_case("false")).then_some(is_true)
}

/// A value as a quantity: an empty cell is 0, and `TRUE` is 1.
#[inline]
pub(super) fn quantity(value: Value, spelling: Spelling) -> Outcome<Value<'static>> {
    match value {
        Value::Number(number) => Ok(Value::Number(number)),
        Value::Empty => Ok(0.into()),
        Value::Boolean(value) => Ok(i64::from(value).into()),
        Value::Text(text) => read(text, false, spelling)?.ok_or_else(|| misfit(value, "a number")),
        _ => detached(value).ok_or_else(|| misfit(value, "a number")),
    }
}

pub(super) fn misfit(value: Value, wanted: &str) -> Failure {
    Failure::value(format!("{} is not {wanted}", described(value)))
}

/// A value as a condition: any number but 0 is true.
#[inline]
pub(super) fn condition(value: Value) -> Outcome<bool> {
    match value {
        Value::Boolean(value) => Ok(value),
        Value::Empty | Value::Text("") => Ok(false),
        Value::Text(text) => read_boolean(text).ok_or_else(|| misfit(value, "TRUE or FALSE")),
        _ => Ok(serial(value).sign() != 0),
    }
}

/// A quantity as the number that Excel has for it.
#[inline]
pub(super) fn serial(quantity: Value) -> Number {
    let of_day = |days: i64| days + EXCEL_UNIX_EPOCH - i64::from(days + EXCEL_UNIX_EPOCH < FIRST_TRUE_SERIAL);
    match quantity {
        Value::Number(number) => number,
        Value::Date(days) => of_day(days).into(),
        Value::DateTime(moment) => days_in(Moment { days: of_day(moment.days), ..moment }.clock_nanos()),
        Value::Time(nanos) | Value::Duration(nanos) => days_in(nanos.into()),
        _ => Number::ZERO,
    }
}

/// A length of time in days: exact if it is whole.
pub(super) fn days_in(nanos: i128) -> Number {
    let (days, rest) = ((nanos / i128::from(DAY)) as i64, (nanos % i128::from(DAY)) as i64);
    if rest == 0 { days.into() } else { Number::Double(days as f64 + rest as f64 / DAY as f64) }
}

/// A quantity in nanoseconds, from 1970 if it is a date. A number of days is taken to the
/// millisecond, which is all that Excel shows of it.
pub(super) fn nanos(quantity: Value) -> Outcome<i128> {
    match quantity {
        Value::Date(days) => Ok(i128::from(days) * i128::from(DAY)),
        Value::DateTime(moment) => Ok(moment.clock_nanos()),
        Value::Time(nanos) | Value::Duration(nanos) => Ok(nanos.into()),
        _ => {
            let milliseconds = match serial(quantity) {
                Number::Exact(days) if days.scale() == 0 => {
                    days.checked_mul(Decimal::from(DAY / MILLISECOND))
                }
                days => {
                    Number::double(days.to_f64() * (DAY / MILLISECOND) as f64).and_then(Number::to_decimal)
                }
            };
            let whole =
                milliseconds.and_then(|it| i64::try_from(it.round(0, Rounding::Nearest)?.units()).ok());
            Ok(i128::from(whole.ok_or_else(outside_the_calendar)?) * i128::from(MILLISECOND))
        }
    }
}

pub(super) fn outside_the_calendar() -> Failure {
    Failure::number("the date is outside the years 0 to 9999")
}

/// The date `days` after 1970-01-01.
pub(super) fn date(days: i64) -> Outcome<Value<'static>> {
    if CALENDAR.contains(&days) { Ok(Value::Date(days)) } else { Err(outside_the_calendar()) }
}

/// The moment `nanos` after 1970 began.
pub(super) fn moment_at(nanos: i128) -> Outcome<Moment> {
    let days = i64::try_from(nanos.div_euclid(DAY.into())).map_err(|_| outside_the_calendar())?;
    date(days)?;
    Ok(Moment { days, nanos: nanos.rem_euclid(DAY.into()) as i64, offset: None })
}

pub(super) fn duration(nanos: i128) -> Outcome<Value<'static>> {
    nanos.try_into().map(Value::Duration).map_err(|_| Failure::number("a duration has at most 292 years"))
}

/// A value as a date with its time. A number is one of Excel's serials.
#[inline]
pub(super) fn moment(value: Value, spelling: Spelling) -> Outcome<Moment> {
    match value {
        Value::Date(days) => Ok(Moment { days, nanos: 0, offset: None }),
        Value::DateTime(moment) => Ok(moment),
        Value::Text(text) => match read(text, true, spelling)? {
            Some(value) => moment(value, spelling),
            None => Err(misfit(value, "a date")),
        },
        _ => {
            let day = i128::from(DAY);
            let serial = nanos(quantity(value, spelling)?)?;
            if serial < 0 {
                return Err(Failure::number(format!("{} is not a date", described(value))));
            }
            let epoch = EXCEL_UNIX_EPOCH - i64::from(serial < i128::from(FIRST_TRUE_SERIAL) * day);
            moment_at(serial - i128::from(epoch) * day)
        }
    }
}

pub(super) fn is_quantity(value: Value) -> bool {
    matches!(
        value,
        Value::Number(_) | Value::Date(_) | Value::DateTime(_) | Value::Time(_) | Value::Duration(_)
    )
}

/// Whether it is an empty cell, or text with nothing but spaces.
#[inline]
pub(super) fn is_blank(value: Value) -> bool {
    match value {
        Value::Empty => true,
        Value::Text(text) => text.trim_start().is_empty(),
        _ => false,
    }
}

//! The typed view of a cell: what steps compare and calculate with.
//!
//! A [`Value`] is parsed only where a step reads its cell, and borrows any text from that cell.

use std::fmt::Write;

use super::{Cell, Kind, Number, temporal};

/// What a cell holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// No value.
    Empty,
    /// Text, or an exact number of over 38 digits, which can only be passed on.
    Text(&'a str),
    /// A number of any kind.
    Number(Number),
    /// True or false.
    Boolean(bool),
    /// Days from 1970-01-01, within the years 0 to 9999.
    Date(i64),
    /// A date with a time of day.
    DateTime(Moment),
    /// Nanoseconds from midnight.
    Time(i64),
    /// Nanoseconds; up to 292 years.
    Duration(i64),
    /// An Excel error such as `#N/A`.
    Error(&'a str),
    /// A JSON array or object.
    Json(&'a str),
}

/// A date and a time as a clock showed them, and that clock's zone if it is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    /// Days from 1970-01-01, within the years 0 to 9999.
    pub days: i64,
    /// Nanoseconds from midnight.
    pub nanos: i64,
    /// Minutes ahead of UTC.
    pub offset: Option<i16>,
}

impl Moment {
    fn parse(text: &str) -> Option<Moment> {
        let (days, nanos, zone) = temporal::datetime(text)?;
        let offset = match zone {
            "" => None,
            "Z" => Some(0),
            _ => {
                let minutes =
                    zone.get(1..3)?.parse::<i16>().ok()? * 60 + zone.get(4..)?.parse::<i16>().ok()?;
                Some(if zone.starts_with('-') { -minutes } else { minutes })
            }
        };
        Some(Moment { days, nanos, offset })
    }

    /// Nanoseconds from 1970 on its own clock.
    #[inline]
    pub fn clock_nanos(self) -> i128 {
        i128::from(self.days) * i128::from(temporal::DAY) + i128::from(self.nanos)
    }

    /// Nanoseconds from 1970 in UTC; on its own clock if it has no zone.
    #[inline]
    pub fn instant(self) -> i128 {
        self.clock_nanos() - i128::from(self.offset.unwrap_or(0)) * i128::from(60 * temporal::SECOND)
    }

    fn write(self, out: &mut String) {
        temporal::push_datetime(out, self.days, self.nanos);
        match self.offset {
            None => {}
            Some(0) => out.push('Z'),
            Some(minutes) => {
                let sign = if minutes < 0 { '-' } else { '+' };
                let _ = write!(out, "{sign}{:02}:{:02}", minutes.abs() / 60, minutes.abs() % 60);
            }
        }
    }
}

impl<'a> Value<'a> {
    /// The value of a cell. One that no variant holds exactly is its text.
    #[inline(always)]
    pub fn of(cell: Cell<'a>) -> Value<'a> {
        let text = cell.text;
        let value = match cell.kind {
            Kind::Empty => return Value::Empty,
            Kind::Text => return Value::Text(text),
            Kind::Boolean => return Value::Boolean(text == "true"),
            Kind::Error => return Value::Error(text),
            Kind::Json => return Value::Json(text),
            Kind::Integer | Kind::Number | Kind::Decimal => match Number::of(cell) {
                Some(number) => return Value::Number(number),
                None => None,
            },
            Kind::Date => temporal::days(text).map(Value::Date),
            Kind::DateTime => Moment::parse(text).map(Value::DateTime),
            Kind::Time => temporal::clock(text).map(|(nanos, _)| Value::Time(nanos)),
            Kind::Duration => {
                temporal::duration(text).and_then(|nanos| nanos.try_into().ok()).map(Value::Duration)
            }
        };
        value.unwrap_or(Value::Text(text))
    }

    /// As a cell for [`Rows::push_cell`](super::Rows::push_cell). Its text may replace what is in `scratch`.
    #[inline]
    pub fn cell(self, scratch: &'a mut String) -> Cell<'a> {
        let kind = match self {
            Value::Empty => return Cell::EMPTY,
            Value::Text(text) => return Cell::new(Kind::Text, text),
            Value::Boolean(value) => return Cell::new(Kind::Boolean, if value { "true" } else { "false" }),
            Value::Error(text) => return Cell::new(Kind::Error, text),
            Value::Json(text) => return Cell::new(Kind::Json, text),
            Value::Number(number) => return number.cell(scratch),
            Value::Date(_) => Kind::Date,
            Value::DateTime(_) => Kind::DateTime,
            Value::Time(_) => Kind::Time,
            Value::Duration(_) => Kind::Duration,
        };
        scratch.clear();
        self.write_plain(scratch);
        Cell::new(kind, scratch)
    }

    /// Appends its canonical spelling, without zeros at the end of a fraction: `1.50` gives `1.5`.
    pub fn write_plain(self, out: &mut String) {
        match self {
            Value::Empty => {}
            Value::Text(text) | Value::Error(text) | Value::Json(text) => out.push_str(text),
            Value::Number(number) => number.write_plain(out),
            Value::Boolean(value) => out.push_str(if value { "true" } else { "false" }),
            Value::Date(days) => drop(temporal::push_date(out, days)),
            Value::DateTime(moment) => moment.write(out),
            Value::Time(nanos) => temporal::push_clock(out, nanos),
            Value::Duration(nanos) => temporal::push_duration(out, nanos.into()),
        }
    }
}

impl From<i64> for Value<'_> {
    #[inline]
    fn from(whole: i64) -> Self {
        Value::Number(whole.into())
    }
}

impl Kind {
    /// The type of a column that has values of both types; `None` if only text holds them all.
    /// An error is no evidence, since it can stand among values of any type.
    #[inline]
    pub fn widen(self, other: Kind) -> Option<Kind> {
        use Kind::*;
        match (self, other) {
            (kind, Empty | Error) | (Empty | Error, kind) => Some(kind),
            _ if self == other => Some(self),
            (Integer, Number) | (Number, Integer) => Some(Number),
            _ if self.is_numeric() && other.is_numeric() => Some(Decimal),
            (Date, DateTime) | (DateTime, Date) => Some(DateTime),
            (Time, Duration) | (Duration, Time) => Some(Duration),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_cell_comes_back_from_its_value() {
        for (kind, text) in [
            (Kind::Empty, ""),
            (Kind::Text, " a "),
            (Kind::Integer, "-12345678901234567890"),
            (Kind::Number, "1.50"),
            (Kind::Decimal, "1234567890123456.78"),
            (Kind::Boolean, "false"),
            (Kind::Date, "0001-01-31"),
            (Kind::DateTime, "2024-01-31T08:30:00.25"),
            (Kind::DateTime, "2024-01-31T08:30:00Z"),
            (Kind::DateTime, "2024-01-31T08:30:00-03:30"),
            (Kind::Time, "23:59:59"),
            (Kind::Duration, "-PT36H1M2.5S"),
            (Kind::Error, "#N/A"),
            (Kind::Json, "[1]"),
        ] {
            let cell = Cell::new(kind, text);
            assert_eq!(Value::of(cell).cell(&mut String::new()), cell);
        }
    }

    #[test]
    fn what_no_variant_holds_keeps_its_text() {
        let long = "9".repeat(39);
        assert_eq!(Value::of(Cell::new(Kind::Integer, &long)), Value::Text(&long));
    }

    #[test]
    fn a_zone_gives_the_instant() {
        let instant = |text| Moment::parse(text).unwrap().instant();
        assert_eq!(instant("2024-01-31T00:30:00+01:00"), instant("2024-01-30T23:30:00Z"));
    }
}

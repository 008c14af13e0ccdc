//! What Excel cannot hold as it is. The plan counts such values and the writer keeps them as text,
//! by this one rule.

use crate::diagnostic::Code;
use crate::table::{Cell, EXCEL_CELL_UNITS, Kind, temporal};

/// The significant digits that Excel keeps.
pub const DIGITS: usize = 15;

/// How a value goes beyond Excel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ExceededLimit {
    /// More text than a cell holds, so it is refused.
    Length,
    /// A number with more digits, or a smaller magnitude, than Excel keeps.
    Digits,
    /// A date before 1900.
    Early,
    /// A later date before 1904, in a workbook that counts from there.
    Before1904,
    /// A datetime with a zone offset.
    Zone,
    /// A time finer than a serial number holds.
    Nanoseconds,
    /// A time that a serial number holds but Excel does not show in full.
    Microseconds,
    /// A duration below zero, which Excel shows as `####`.
    Negative,
}

impl ExceededLimit {
    /// Whether the value is written as text.
    pub fn needs_text(self) -> bool {
        self != ExceededLimit::Microseconds
    }

    /// A fixed word for scripts, and what to say after the value.
    pub fn describe(self) -> (Code, &'static str) {
        match self {
            ExceededLimit::Length => {
                (Code::TooLong, "is longer than the 32,767 characters that an Excel cell holds")
            }
            ExceededLimit::Digits => (Code::Digits, "has more digits than Excel keeps; written as text"),
            ExceededLimit::Early => {
                (Code::EarlyDate, "is before 1900, where Excel's dates start; written as text")
            }
            ExceededLimit::Before1904 => {
                (Code::Before1904, "is before 1904, where this workbook's dates start; written as text")
            }
            ExceededLimit::Zone => {
                (Code::TimeZone, "has a time zone, which Excel cannot hold; written as text")
            }
            ExceededLimit::Nanoseconds => (Code::Nanoseconds, "is finer than Excel's times; written as text"),
            ExceededLimit::Microseconds => {
                (Code::Microseconds, "is stored in full, but Excel shows only milliseconds")
            }
            ExceededLimit::Negative => {
                (Code::NegativeDuration, "is a negative duration, which Excel cannot show; written as text")
            }
        }
    }
}

/// How `cell` goes beyond Excel, if it does.
#[inline(always)]
pub fn excess(cell: &Cell) -> Option<ExceededLimit> {
    let text = cell.text;
    let is_ordinary = match cell.kind {
        Kind::Integer | Kind::Decimal => text.len() <= DIGITS,
        Kind::Number => !matches!(text.as_bytes(), [.., b'-', b'3', _, _]),
        Kind::Date | Kind::DateTime => {
            text.len() <= 19 && matches!(text.as_bytes(), [b'2'..=b'9', ..] | [b'1', b'9', ..])
        }
        Kind::Time => text.len() <= 12,
        Kind::Duration => false,
        _ => text.len() <= EXCEL_CELL_UNITS,
    };
    if is_ordinary { None } else { examine(cell.kind, text) }
}

/// How `cell` goes beyond a workbook that may count its days from 1904. That is asked only of a
/// date that it matters to.
#[inline(always)]
pub fn excess_in(cell: &Cell, is_1904: impl FnOnce() -> bool) -> Option<ExceededLimit> {
    let is_early = matches!(cell.kind, Kind::Date | Kind::DateTime)
        && matches!(cell.text.as_bytes(), [b'1', b'9', b'0', b'0'..=b'3', ..]);
    if is_early && is_1904() { Some(ExceededLimit::Before1904) } else { excess(cell) }
}

fn examine(kind: Kind, text: &str) -> Option<ExceededLimit> {
    // Past day 2^16, in 2079, an f64 no longer tells one microsecond from the next.
    let fineness = |nanos: i64, is_near: bool| match nanos {
        _ if nanos % 1_000_000 == 0 => None,
        _ if nanos % 1000 == 0 && is_near => Some(ExceededLimit::Microseconds),
        _ => Some(ExceededLimit::Nanoseconds),
    };
    match kind {
        _ if text.encode_utf16().nth(EXCEL_CELL_UNITS).is_some() => Some(ExceededLimit::Length),
        Kind::Integer => (text.trim_start_matches('-').len() > DIGITS).then_some(ExceededLimit::Digits),
        Kind::Decimal => (!decimal_survives(text)).then_some(ExceededLimit::Digits),
        Kind::Number => text.parse::<f64>().is_ok_and(f64::is_subnormal).then_some(ExceededLimit::Digits),
        Kind::Date | Kind::DateTime if text < "1900" => Some(ExceededLimit::Early),
        Kind::DateTime => match temporal::datetime(text)? {
            (days, nanos, "") => fineness(nanos, days + temporal::EXCEL_UNIX_EPOCH < 1 << 16),
            _ => Some(ExceededLimit::Zone),
        },
        Kind::Time => fineness(temporal::clock(text)?.0, true),
        Kind::Duration if text.starts_with('-') => Some(ExceededLimit::Negative),
        Kind::Duration => {
            let nanos = temporal::duration(text)?;
            fineness((nanos % i128::from(temporal::SECOND)) as i64, nanos < i128::from(temporal::DAY) << 16)
        }
        _ => None,
    }
}

fn decimal_survives(text: &str) -> bool {
    let trimmed = if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text };
    let whole = trimmed.trim_start_matches('-').split('.').next().unwrap_or_default();
    whole.len() <= DIGITS
        && trimmed.parse::<f64>().is_ok_and(|number| !number.is_subnormal() && number.to_string() == trimmed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_excel_would_damage_is_excess() {
        let (full, over) = ("😀".repeat(16_383) + "a", "😀".repeat(16_384));
        for (kind, text, expected) in [
            (Kind::Integer, "-999999999999999", None),
            (Kind::Integer, "4000000000000001", Some(ExceededLimit::Digits)),
            (Kind::Decimal, "12.5000000000000000", None),
            (Kind::Decimal, "12.33333333333333333", Some(ExceededLimit::Digits)),
            (Kind::Number, "0.30000000000000004", None),
            (Kind::Number, "5e-324", Some(ExceededLimit::Digits)),
            (Kind::Number, "-300", None),
            (Kind::Date, "1900-01-01", None),
            (Kind::Date, "1899-12-31", Some(ExceededLimit::Early)),
            (Kind::DateTime, "2024-10-27T02:30:00Z", Some(ExceededLimit::Zone)),
            (Kind::DateTime, "2024-10-27T02:30:00.125", None),
            (Kind::DateTime, "2024-10-27T02:30:00.000001", Some(ExceededLimit::Microseconds)),
            (Kind::DateTime, "9999-12-31T23:59:59.999999", Some(ExceededLimit::Nanoseconds)),
            (Kind::Duration, "-PT1H0M0S", Some(ExceededLimit::Negative)),
            (Kind::Text, &full, None),
            (Kind::Text, &over, Some(ExceededLimit::Length)),
        ] {
            assert_eq!(excess(&Cell::new(kind, text)), expected, "{text:.30}");
        }
    }
}

//! Stored numbers, dates and times in their canonical spellings.

use crate::table::number_format::Shown;
use crate::table::temporal::{self, EXCEL_UNIX_EPOCH, START_OF_1904};
use crate::table::{Cell, Kind};

const DAY_MILLIS: i64 = 86_400_000;
const MILLI: i64 = 1_000_000;

/// Spells a number that is shown as a date, a time or a duration. Gives `None` for one that is no
/// real date: negative, 29 February 1900, or after 9999.
pub fn push_serial(serial: f64, shown: Shown, from_1904: bool, out: &mut String) -> Option<Kind> {
    if serial.is_nan() || serial.abs() > 1e8 {
        return None;
    }
    // Excel shows nothing finer than a millisecond; below that is rounding noise.
    let millis = (serial * DAY_MILLIS as f64).round() as i64;
    if shown == Shown::Elapsed {
        return push_elapsed(millis, out);
    }
    let day = match millis / DAY_MILLIS {
        _ if serial < 0.0 => return None,
        0 => return push_time(millis, out),
        day if from_1904 => day + START_OF_1904,
        day @ 1..60 => day + 1,
        60 => return None,
        day => day,
    };
    push_moment(day - EXCEL_UNIX_EPOCH, millis % DAY_MILLIS, shown, out)
}

/// The number that a value is stored as, with dates counted from 1900.
pub fn serial(cell: Cell) -> Option<f64> {
    let (days, nanos): (_, i128) = match cell.kind {
        Kind::Date => (Some(temporal::days(cell.text)?), 0),
        Kind::DateTime => temporal::datetime(cell.text).map(|(days, nanos, _)| (Some(days), nanos.into()))?,
        Kind::Time => (None, temporal::clock(cell.text)?.0.into()),
        Kind::Duration => (None, temporal::duration(cell.text)?),
        kind => return cell.text.parse().ok().filter(|_| kind.is_numeric()),
    };
    let day = days.map_or(0, |days| days + EXCEL_UNIX_EPOCH);
    Some((day - i64::from((1..=60).contains(&day))) as f64 + nanos as f64 / temporal::DAY as f64)
}

fn push_moment(days: i64, millis: i64, shown: Shown, out: &mut String) -> Option<Kind> {
    if millis == 0 && shown != Shown::Clock {
        temporal::push_date(out, days).map(|()| Kind::Date)
    } else {
        temporal::push_datetime(out, days, millis * MILLI).map(|()| Kind::DateTime)
    }
}

fn push_time(millis: i64, out: &mut String) -> Option<Kind> {
    if !(0..DAY_MILLIS).contains(&millis) {
        return push_elapsed(millis, out);
    }
    temporal::push_clock(out, millis * MILLI);
    Some(Kind::Time)
}

fn push_elapsed(millis: i64, out: &mut String) -> Option<Kind> {
    temporal::push_duration(out, i128::from(millis) * i128::from(MILLI));
    Some(Kind::Duration)
}

/// A date, a time or a duration in ISO 8601, as strict `.xlsx` and `.ods` store them.
pub fn from_iso<'a>(text: &str, shown: Shown, scratch: &'a mut String) -> Option<Cell<'a>> {
    scratch.clear();
    let text = text.trim();
    let clock_at = text.find(':').unwrap_or(text.len().saturating_sub(1));
    let zone_at = text.get(clock_at..)?.find(['Z', '+', '-']).map_or(text.len(), |at| clock_at + at);
    let (text, zone) = text.split_at(zone_at);
    let kind = if text.contains('P') {
        let days_are_24_hours = jiff::SpanRelativeTo::days_are_24_hours();
        let length = text.parse::<jiff::Span>().ok()?.to_duration(days_are_24_hours).ok()?;
        let millis = (length.as_secs_f64() * 1e3).round() as i64;
        if shown == Shown::Elapsed { push_elapsed(millis, scratch) } else { push_time(millis, scratch) }
    } else {
        let (date, clock) =
            text.split_once('T').unwrap_or(if text.contains(':') { ("", text) } else { (text, "") });
        let mut units = clock.split_terminator(':').zip([3.6e6, 6e4, 1e3]);
        let millis = units.try_fold(0.0, |sum, (part, unit)| Some(sum + part.parse::<f64>().ok()? * unit))?;
        let millis = Some(millis.round() as i64).filter(|millis| (0..=DAY_MILLIS).contains(millis))?;
        let days = match date {
            "" => None,
            // Day zero, as writers variously spell it.
            "1899-12-30" | "1899-12-31" if shown != Shown::Number => None,
            date => Some(temporal::days(&date.parse::<jiff::civil::Date>().ok()?.to_string())?),
        };
        match (days, shown) {
            (None, Shown::Elapsed) => push_elapsed(millis, scratch),
            (None, _) => push_time(millis, scratch),
            (Some(days), Shown::Elapsed) => {
                let serial = days + EXCEL_UNIX_EPOCH;
                push_elapsed((serial - i64::from(serial <= 60)) * DAY_MILLIS + millis, scratch)
            }
            (Some(days), _) => push_moment(days + millis / DAY_MILLIS, millis % DAY_MILLIS, shown, scratch),
        }
    };
    if kind == Some(Kind::DateTime) && !zone.is_empty() {
        scratch.push_str(zone);
        scratch.parse::<jiff::Timestamp>().ok().filter(|_| matches!(zone.len(), 1 | 6))?;
    }
    kind.map(|kind| Cell::new(kind, scratch))
}

/// A number that is stored as text. A whole or short one is copied; the 17 digits that Excel
/// writes for others come down to the fewest that mean the same.
pub fn from_text<'a>(text: &'a str, scratch: &'a mut String) -> Option<Cell<'a>> {
    match canonical_kind(text) {
        Some(kind) => Some(Cell::new(kind, text)),
        None => {
            Some(from_float(text.trim().parse().ok().filter(|number: &f64| number.is_finite())?, scratch))
        }
    }
}

/// The type of a stored number that is in its canonical spelling already.
#[inline(always)]
pub fn canonical_kind(text: &str) -> Option<Kind> {
    let digits = &text.as_bytes()[usize::from(text.as_bytes().first() == Some(&b'-'))..];
    let whole = digits.iter().take_while(|byte| byte.is_ascii_digit()).count();
    match &digits[whole..] {
        _ if whole == 0 || whole > 1 && digits[0] == b'0' => None,
        [] if !matches!(text.as_bytes(), b"-0") => Some(Kind::Integer),
        [b'.', fraction @ .., b'1'..=b'9']
            if digits.len() <= 16 && fraction.iter().all(u8::is_ascii_digit) =>
        {
            Some(Kind::Number)
        }
        _ => None,
    }
}

/// A number in its shortest spelling.
#[inline(always)]
pub fn from_float(number: f64, scratch: &mut String) -> Cell<'_> {
    scratch.clear();
    if !number.is_finite() {
        Cell::new(Kind::Error, "#NUM!")
    } else if number.abs() < 1e15 && number as i64 as f64 == number {
        scratch.push_str(itoa::Buffer::new().format(number as i64));
        Cell::new(Kind::Integer, scratch)
    } else {
        scratch.push_str(zmij::Buffer::new().format_finite(number).trim_end_matches(".0"));
        Cell::new(Kind::Number, scratch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_numbers_get_their_shortest_spelling() {
        for (stored, kind, text) in [
            ("772.72000000000003", Kind::Number, "772.72"),
            ("0.30000000000000004", Kind::Number, "0.30000000000000004"),
            ("5.0", Kind::Integer, "5"),
            ("-0", Kind::Integer, "0"),
            ("1.5E-2", Kind::Number, "0.015"),
            (" .5", Kind::Number, "0.5"),
            ("9223372036854775807", Kind::Integer, "9223372036854775807"),
        ] {
            assert_eq!(from_text(stored, &mut String::new()), Some(Cell::new(kind, text)));
        }
        assert_eq!(from_text("NaN", &mut String::new()), None);
    }

    #[test]
    fn iso_text_gives_the_same_as_serials() {
        for (stored, shown, text) in [
            ("2024-01-31T00:00:00Z", Shown::Date, "2024-01-31"),
            ("2024-01-31T08:29:59.99999999999979", Shown::Clock, "2024-01-31T08:30:00"),
            ("2024-01-31T08:30:00Z", Shown::Clock, "2024-01-31T08:30:00Z"),
            ("2024-01-31T08:30:00-05:00", Shown::Date, "2024-01-31T08:30:00-05:00"),
            ("1899-12-30T08:30:00", Shown::Clock, "08:30:00"),
            ("1900-01-01T12:00:00", Shown::Elapsed, "PT36H0M0S"),
            ("PT08H30M00S", Shown::Number, "08:30:00"),
            ("PT36H00M00S", Shown::Number, "PT36H0M0S"),
        ] {
            assert_eq!(from_iso(stored, shown, &mut String::new()).unwrap().text, text);
        }
    }
}

//! Between the canonical text of dates, times and durations and the numbers that formats store.

use std::fmt::Write;

use jiff::civil::Date;

/// Nanoseconds in a second.
pub const SECOND: i64 = 1_000_000_000;
/// Nanoseconds in a day.
pub const DAY: i64 = 86_400 * SECOND;

/// Excel's serial for 1970-01-01. Before March 1900 serials are one less, because Excel counts a
/// 29 February that never was.
pub const EXCEL_UNIX_EPOCH: i64 = 25_569;

/// The serial of 1904-01-01, which is day 0 of a workbook that counts from there.
pub const START_OF_1904: i64 = 1462;

#[inline]
fn number(digits: &[u8]) -> i64 {
    digits.iter().fold(0, |sum, digit| sum * 10 + i64::from(digit & 0x0F))
}

/// Days from 1970-01-01 to the canonical date that `text` starts with.
#[inline]
pub fn days(text: &str) -> Option<i64> {
    let bytes: &[u8; 10] = text.as_bytes().first_chunk()?;
    let (year, month, day) = (number(&bytes[..4]), number(&bytes[5..7]), number(&bytes[8..]));
    // Years that start in March have the leap day last. The extra 400 keeps year 0 positive.
    let (year, month) = if month > 2 { (year + 400, month - 3) } else { (year + 399, month + 9) };
    Some(year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 865_566)
}

/// Nanoseconds from midnight to the canonical time that `text` starts with, and what follows it.
#[inline(always)]
pub fn clock(text: &str) -> Option<(i64, &str)> {
    let bytes: &[u8; 8] = text.as_bytes().first_chunk()?;
    let seconds = number(&bytes[..2]) * 3600 + number(&bytes[3..5]) * 60 + number(&bytes[6..]);
    let (nanos, rest) = fraction(text.get(8..)?);
    Some((seconds * SECOND + nanos, rest))
}

/// A canonical datetime as days from 1970, nanoseconds from midnight, and its zone (or `""`).
#[inline(always)]
pub fn datetime(text: &str) -> Option<(i64, i64, &str)> {
    let (nanos, zone) = clock(text.get(11..)?)?;
    Some((days(text)?, nanos, zone))
}

/// The nanoseconds in a canonical duration.
pub fn duration(text: &str) -> Option<i128> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (hours, rest) = text.strip_prefix("PT")?.split_once('H')?;
    let (minutes, rest) = rest.split_once('M')?;
    let (seconds, rest) = rest.split_at(rest.find(['.', 'S'])?);
    let whole = |part: &str| part.parse::<i64>().ok().map(i128::from);
    let seconds = whole(hours)? * 3600 + whole(minutes)? * 60 + whole(seconds)?;
    Some(sign * (seconds * i128::from(SECOND) + i128::from(fraction(rest).0)))
}

#[inline]
fn fraction(text: &str) -> (i64, &str) {
    let Some(text) = text.strip_prefix('.') else { return (0, text) };
    let length = text.bytes().take_while(u8::is_ascii_digit).count();
    let kept = length.min(9);
    (number(&text.as_bytes()[..kept]) * 10_i64.pow(9 - kept as u32), &text[length..])
}

#[inline]
fn push_pair(out: &mut String, value: i64) {
    out.push(char::from(b'0' + (value.unsigned_abs() / 10 % 10) as u8));
    out.push(char::from(b'0' + (value.unsigned_abs() % 10) as u8));
}

/// Appends the date `days` after 1970-01-01, or gives `None` outside the years 0 to 9999.
pub fn push_date(out: &mut String, days: i64) -> Option<()> {
    let span = jiff::SignedDuration::from_secs(days.checked_mul(86_400)?);
    let date = Date::constant(1970, 1, 1).checked_add(span).ok().filter(|date| date.year() >= 0)?;
    push_pair(out, i64::from(date.year()) / 100);
    push_pair(out, i64::from(date.year()));
    out.push('-');
    push_pair(out, i64::from(date.month()));
    out.push('-');
    push_pair(out, i64::from(date.day()));
    Some(())
}

/// Appends the time of day `nanos` after midnight.
pub fn push_clock(out: &mut String, nanos: i64) {
    let seconds = nanos / SECOND;
    push_pair(out, seconds / 3600);
    out.push(':');
    push_pair(out, seconds / 60 % 60);
    out.push(':');
    push_pair(out, seconds % 60);
    push_fraction(out, nanos % SECOND);
}

/// Appends a datetime without a zone, or gives `None` outside the years 0 to 9999.
pub fn push_datetime(out: &mut String, days: i64, nanos: i64) -> Option<()> {
    push_date(out, days)?;
    out.push('T');
    push_clock(out, nanos);
    Some(())
}

/// Appends a duration of `nanos`.
pub fn push_duration(out: &mut String, nanos: i128) {
    let sign = if nanos < 0 { "-" } else { "" };
    let (seconds, rest) = (nanos.unsigned_abs() / SECOND as u128, nanos.unsigned_abs() % SECOND as u128);
    let _ = write!(out, "{sign}PT{}H{}M{}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    push_fraction(out, rest as i64);
    out.push('S');
}

fn push_fraction(out: &mut String, nanos: i64) {
    if nanos != 0 {
        let _ = write!(out, ".{nanos:09}");
        out.truncate(out.trim_end_matches('0').len());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_survive_printing_and_parsing() {
        for day in (-719_528..=2_932_896).step_by(97) {
            let mut text = String::new();
            push_date(&mut text, day).unwrap();
            assert_eq!(days(&text), Some(day), "{text}");
        }
        assert_eq!(days("2024-02-29"), Some(19_782));
        assert_eq!(push_date(&mut String::new(), 2_932_897), None);
    }

    #[test]
    fn times_and_durations_keep_their_fractions() {
        assert_eq!(datetime("1970-01-02T00:00:01.25+02:00"), Some((1, 1_250_000_000, "+02:00")));
        let mut text = String::new();
        push_duration(&mut text, -129_662_500_000_000);
        assert_eq!(text, "-PT36H1M2.5S");
        assert_eq!(duration(&text), Some(-129_662_500_000_000));
    }
}

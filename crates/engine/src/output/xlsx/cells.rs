//! One cell's XML.

use super::escapes::push_text;
use crate::output::excel::{self, ExceededLimit};
use crate::table::temporal::{self, DAY, EXCEL_UNIX_EPOCH};
use crate::table::{Cell, Kind};

/// The errors that a cell may hold in the file format. Newer ones are written as text.
const ERRORS: [&str; 7] = ["#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A"];
/// The serial of 1 March 1900, from where Excel's days agree with the calendar's.
const FIRST_TRUE_SERIAL: i64 = 61;

/// A few bytes, padded so that appending them is one move and no call.
#[derive(Clone, Copy)]
pub struct Short {
    bytes: [u8; 16],
    length: usize,
}

impl Short {
    /// `parts` together have 16 bytes at most.
    pub fn new(parts: &[&str]) -> Self {
        let mut short = Short { bytes: [0; 16], length: 0 };
        for part in parts {
            short.bytes[short.length..][..part.len()].copy_from_slice(part.as_bytes());
            short.length += part.len();
        }
        short
    }

    #[inline(always)]
    pub fn push_to(&self, out: &mut Vec<u8>) {
        let end = out.len() + self.length;
        out.extend_from_slice(&self.bytes);
        out.truncate(end);
    }
}

/// Whether a value is stored as a number, to be shown through a number format.
#[inline(always)]
pub fn is_number(cell: &Cell) -> bool {
    let is_other = matches!(cell.kind, Kind::Empty | Kind::Text | Kind::Boolean | Kind::Error | Kind::Json);
    !is_other && !excel::excess(cell).is_some_and(ExceededLimit::needs_text)
}

/// Ends a `<c …` with a value for which [`is_number`] holds. `shift` is the days by which the
/// workbook's dates start after 1900's.
#[inline(always)]
pub fn push_number(out: &mut Vec<u8>, cell: &Cell, shift: i64) {
    out.extend_from_slice(b"><v>");
    if cell.kind.is_numeric() {
        out.extend_from_slice(cell.text.as_bytes());
    } else {
        push_serial(out, cell, shift);
    }
    out.extend_from_slice(b"</v></c>");
}

/// Appends a whole cell from the three parts of its tag, which have 32 bytes at most, and a number of
/// 12 bytes at most. It takes room once, and fills that without a call.
#[inline(always)]
pub fn push_short_number(out: &mut Vec<u8>, tag: [&Short; 3], number: &[u8]) {
    let (start, length) = (out.len(), number.len());
    out.extend_from_slice(&[0; 64]);
    let room = &mut out[start..][..64];
    let mut at = 0;
    for part in tag {
        room[at..][..16].copy_from_slice(&part.bytes);
        at += part.length;
    }
    room[at..][..4].copy_from_slice(b"><v>");
    let value = &mut room[at + 4..][..length + 8];
    if length < 4 {
        [0, length / 2, length - 1].into_iter().for_each(|at| value[at] = number[at]);
    } else {
        for at in [0, length / 8 * 4, length - 4] {
            value[at..][..4].copy_from_slice(&number[at..][..4]);
        }
    }
    value[length..].copy_from_slice(b"</v></c>");
    out.truncate(start + at + length + 12);
}

/// Whether a value is stored as an error.
#[inline]
pub fn is_error(cell: &Cell) -> bool {
    cell.kind == Kind::Error && ERRORS.contains(&cell.text)
}

/// What Excel reads from a value for which [`is_number`] holds.
pub fn stored_number(cell: &Cell) -> f64 {
    if cell.kind.is_numeric() {
        return cell.text.parse().unwrap_or_default();
    }
    let mut serial = Vec::new();
    push_serial(&mut serial, cell, 0);
    String::from_utf8_lossy(&serial).parse().unwrap_or_default()
}

/// Ends a `<c …` with a formula and its result.
pub fn push_formula(out: &mut Vec<u8>, formula: &str, result: &Cell) {
    out.extend_from_slice(match result.kind {
        _ if is_number(result) => b"><f>",
        _ if is_error(result) => b" t=\"e\"><f>",
        Kind::Boolean => b" t=\"b\"><f>",
        _ => b" t=\"str\"><f>",
    });
    push_text(out, formula.as_bytes());
    out.extend_from_slice(b"</f><v>");
    match result.kind {
        Kind::Boolean => out.push(if result.text == "true" { b'1' } else { b'0' }),
        kind if !kind.is_numeric() && is_number(result) => push_serial(out, result, 0),
        _ => push_text(out, result.text.as_bytes()),
    }
    out.extend_from_slice(b"</v></c>");
}

/// Appends the serial of a date, a time or a duration.
pub fn push_serial(out: &mut Vec<u8>, cell: &Cell, shift: i64) {
    let serial =
        |days: i64| days + EXCEL_UNIX_EPOCH - i64::from(days + EXCEL_UNIX_EPOCH < FIRST_TRUE_SERIAL) - shift;
    let (days, nanos) = match cell.kind {
        Kind::Date => temporal::days(cell.text).map(|days| (serial(days), 0)),
        Kind::DateTime => temporal::datetime(cell.text).map(|(days, nanos, _)| (serial(days), nanos)),
        Kind::Time => temporal::clock(cell.text).map(|(nanos, _)| (0, nanos)),
        _ => temporal::duration(cell.text)
            .map(|nanos| ((nanos / i128::from(DAY)) as i64, (nanos % i128::from(DAY)) as i64)),
    }
    .unwrap_or_default();
    if nanos == 0 {
        out.extend_from_slice(itoa::Buffer::new().format(days).as_bytes());
    } else {
        out.extend_from_slice(
            zmij::Buffer::new().format_finite(days as f64 + nanos as f64 / DAY as f64).as_bytes(),
        );
    }
}

/// Ends a `<c …` with a value that is neither empty nor a number.
#[inline(always)]
pub fn push_other(out: &mut Vec<u8>, cell: &Cell) {
    match cell.kind {
        Kind::Boolean if cell.text.len() == "true".len() => out.extend_from_slice(b" t=\"b\"><v>1</v></c>"),
        Kind::Boolean => out.extend_from_slice(b" t=\"b\"><v>0</v></c>"),
        Kind::Error if is_error(cell) => out.extend([" t=\"e\"><v>", cell.text, "</v></c>"].concat().bytes()),
        _ => {
            let text = cell.text.as_bytes();
            let is_space = |byte: Option<&u8>| byte.is_some_and(|&byte| byte <= b' ');
            if is_space(text.first()) || is_space(text.last()) {
                out.extend_from_slice(b" t=\"inlineStr\"><is><t xml:space=\"preserve\">");
            } else {
                out.extend_from_slice(b" t=\"inlineStr\"><is><t>");
            }
            push_text(out, text);
            out.extend_from_slice(b"</t></is></c>");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_number_of_any_length_fits_the_longest_tag() {
        let tag = ["<c r=\"XFD", "1048576\"", " s=\"65490\""];
        let parts = tag.map(|part| Short::new(&[part]));
        for length in 1..=12 {
            let (number, mut out) = (&"1234567890.5"[..length], b"<row>".to_vec());
            push_short_number(&mut out, parts.each_ref(), number.as_bytes());
            assert_eq!(String::from_utf8(out).unwrap(), format!("<row>{}><v>{number}</v></c>", tag.concat()));
        }
    }

    #[test]
    fn serials_allow_for_the_day_that_never_was() {
        for (kind, text, serial) in [
            (Kind::Date, "1900-01-01", "1"),
            (Kind::Date, "1900-02-28", "59"),
            (Kind::Date, "1900-03-01", "61"),
            (Kind::DateTime, "2024-01-31T18:00:00", "45322.75"),
            (Kind::Time, "06:00:00", "0.25"),
            (Kind::Duration, "PT36H0M0S", "1.5"),
        ] {
            let mut out = Vec::new();
            push_serial(&mut out, &Cell::new(kind, text), 0);
            assert_eq!(out, serial.as_bytes());
        }
    }
}

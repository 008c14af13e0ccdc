//! One cell's XML.

use crate::output::excel::{self, ExceededLimit};
use crate::table::temporal::{self, DAY, EXCEL_UNIX_EPOCH};
use crate::table::{Cell, Kind, starts_excel_escape};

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

/// Whether a byte can start something that needs an escape. 0xEF starts U+FFFE and U+FFFF.
#[inline(always)]
fn may_need_escape(byte: u8) -> bool {
    (byte < b' ') | (byte == b'<') | (byte == b'>') | (byte == b'&') | (byte == b'_') | (byte == 0xEF)
}

/// Appends UTF-8 text as the content of an element.
#[inline]
pub fn push_text(out: &mut Vec<u8>, text: &[u8]) {
    const STRIDE: usize = 16;
    let (mut copied, mut at) = (0, 0);
    while at < text.len() {
        // The last stride overlaps the one before, so that it too is checked all at once.
        let stride = text[at..].first_chunk::<STRIDE>().or(text.last_chunk());
        let end = text.len().min(at + STRIDE);
        if stride
            .is_some_and(|stride| !stride.iter().fold(false, |found, &byte| found | may_need_escape(byte)))
        {
            at = end;
            continue;
        }
        while at < end {
            if may_need_escape(text[at]) {
                out.extend_from_slice(&text[copied..at]);
                copied = at + push_escape(out, &text[at..]);
            }
            at = copied.max(at + 1);
        }
    }
    out.extend_from_slice(&text[copied..]);
}

/// Appends what `rest` starts with, escaped if need be, and says how many bytes that was.
fn push_escape(out: &mut Vec<u8>, rest: &[u8]) -> usize {
    let mut coded = |code: u16, length: usize| {
        out.extend(format!("_x{code:04X}_").bytes());
        length
    };
    let entity: &[u8] = match *rest {
        [b'<', ..] => b"&lt;",
        [b'>', ..] => b"&gt;",
        [b'&', ..] => b"&amp;",
        [b'\r', ..] => b"&#13;",
        [control @ ..b' ', ..] if control != b'\n' && control != b'\t' => return coded(control.into(), 1),
        [0xEF, 0xBF, last @ (0xBE | 0xBF), ..] => return coded(0xFFFE | u16::from(last & 1), 3),
        // Whatever follows the digits: an escaped character would supply the closing underscore.
        _ if starts_excel_escape(rest) => {
            return coded(b'_'.into(), 1);
        }
        _ => &rest[..1],
    };
    out.extend_from_slice(entity);
    1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_escaped_wherever_it_falls() {
        let (text, escaped) = (
            "<a_b&\x1A_x000D_\r\n\u{FFFF}\u{FFFD}é",
            "&lt;a_b&amp;_x001A__x005F_x000D_&#13;\n_xFFFF_\u{FFFD}é",
        );
        for length in 0..40 {
            let (padding, mut out) = ("z".repeat(length), Vec::new());
            push_text(&mut out, format!("{padding}{text}{padding}").as_bytes());
            assert_eq!(String::from_utf8(out).unwrap(), format!("{padding}{escaped}{padding}"));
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

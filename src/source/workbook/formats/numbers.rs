//! What a stored number is: its format makes it a date, a time or a duration, or leaves it a number.

use std::collections::HashMap;

use crate::table::number_format::{self, Shown};
use crate::table::temporal::{self, EXCEL_UNIX_EPOCH, START_OF_1904};
use crate::table::{Cell, Kind};

const DAY_MILLIS: i64 = 86_400_000;
const MILLI: i64 = 1_000_000;

/// The number formats of a workbook's styles.
#[derive(Debug, Default)]
pub struct Styles {
    /// Each style's format.
    formats: Vec<(u16, Shown)>,
    codes: HashMap<u16, String>,
    /// The currency or other unit of those that have one.
    units: HashMap<u16, String>,
    from_1904: bool,
}

impl Styles {
    /// `formats` has each style's format number, and `codes` the formats that the workbook defines.
    pub fn new(formats: &[u16], codes: HashMap<u16, String>, from_1904: bool) -> Self {
        let defined: HashMap<u16, Shown> = codes.iter().map(|(&id, code)| (id, Shown::by(code))).collect();
        let shown = |id| defined.get(&id).copied().unwrap_or_else(|| Shown::by_built_in(id.into()));
        let of_numbers = codes.iter().filter(|(id, _)| defined[id] == Shown::Number);
        let units = of_numbers.filter_map(|(&id, code)| Some((id, number_format::unit(code)?))).collect();
        Styles { formats: formats.iter().map(|&id| (id, shown(id))).collect(), codes, units, from_1904 }
    }

    #[inline]
    pub fn shown(&self, style: u16) -> Shown {
        self.formats.get(usize::from(style)).map_or(Shown::Number, |&(_, shown)| shown)
    }

    /// The currency or other unit that a style shows numbers in.
    pub fn unit(&self, style: u16) -> Option<&str> {
        self.units.get(&self.formats.get(usize::from(style))?.0).map(String::as_str)
    }

    /// Whether the workbook has any unit but this one.
    pub fn has_other_unit(&self, unit: &str) -> bool {
        self.units.values().any(|other| other != unit)
    }

    /// The format of a style that shows plain numbers, unless it is General, Text or none of Excel's.
    pub fn number_format(&self, style: u16) -> Option<&str> {
        let &(id, Shown::Number) = self.formats.get(usize::from(style))? else { return None };
        let code = self.codes.get(&id).map(String::as_str).or(match id {
            1 => Some("0"),
            2 => Some("0.00"),
            3 => Some("#,##0"),
            4 => Some("#,##0.00"),
            9 => Some("0%"),
            10 => Some("0.00%"),
            11 => Some("0.00E+00"),
            _ => None,
        })?;
        (code.contains(['0', '#']) && number_format::for_a_file(code).is_ok()).then_some(code)
    }

    /// A stored number as its style shows it.
    #[inline]
    pub fn cell<'a>(&self, number: f64, style: u16, scratch: &'a mut String) -> Cell<'a> {
        scratch.clear();
        match self.push_serial(number, self.shown(style), scratch) {
            Some(kind) => Cell::new(kind, scratch),
            None => from_float(number, scratch),
        }
    }

    /// Gives `None` for a serial that is no real date: negative, 29 February 1900, or after 9999.
    fn push_serial(&self, serial: f64, shown: Shown, out: &mut String) -> Option<Kind> {
        if shown == Shown::Number || serial.is_nan() || serial.abs() > 1e8 {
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
            day if self.from_1904 => day + START_OF_1904,
            day @ 1..60 => day + 1,
            60 => return None,
            day => day,
        };
        push_moment(day - EXCEL_UNIX_EPOCH, millis % DAY_MILLIS, shown, out)
    }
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
    let text = text.trim().trim_end_matches('Z');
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
    kind.map(|kind| Cell::new(kind, scratch))
}

/// A number that is stored as text. A whole or short one is copied; the 17 digits that Excel
/// writes for others come down to the fewest that mean the same.
#[inline]
pub fn from_text<'a>(text: &'a str, scratch: &'a mut String) -> Option<Cell<'a>> {
    let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
    let whole = digits.iter().take_while(|byte| byte.is_ascii_digit()).count();
    if whole == 1 || (whole > 1 && digits[0] != b'0') {
        match &digits[whole..] {
            [] if text != "-0" => return Some(Cell::new(Kind::Integer, text)),
            [b'.', fraction @ .., b'1'..=b'9']
                if digits.len() <= 16 && fraction.iter().all(u8::is_ascii_digit) =>
            {
                return Some(Cell::new(Kind::Number, text));
            }
            _ => {}
        }
    }
    Some(from_float(text.trim().parse().ok().filter(|number: &f64| number.is_finite())?, scratch))
}

/// A number in its shortest spelling.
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

    fn shown(number: f64, code: &str, from_1904: bool) -> String {
        let styles = Styles::new(&[164], HashMap::from([(164, code.to_owned())]), from_1904);
        styles.cell(number, 0, &mut String::new()).text.to_owned()
    }

    #[test]
    fn serials_follow_their_format() {
        for (number, code, text) in [
            (45322.0, "[$-409]d\\-mmm\\-yy;@", "2024-01-31"),
            (45322.0, "yyyy-mm-dd hh:mm", "2024-01-31T00:00:00"),
            (45322.999999999, "dd/mm/yyyy", "2024-02-01"),
            (0.354166666666667, "dd/mm/yyyy", "08:30:00"),
            (1.5, "[h]:mm", "PT36H0M0S"),
            (59.0, "d/m/yy", "1900-02-28"),
            (60.0, "d/m/yy", "60"),
            (-1.0, "d/m/yy", "-1"),
            (3e6, "d/m/yy", "3000000"),
            (2.5, "0.0 \"days\"", "2.5"),
            (2.5, "[Red]0.0 m", "2.5"),
            (2.0, "General", "2"),
        ] {
            assert_eq!(shown(number, code, false), text, "{code}");
        }
        assert_eq!(shown(60.0, "d/m/yy", true), "1904-03-01");
    }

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
            ("1899-12-30T08:30:00", Shown::Clock, "08:30:00"),
            ("1900-01-01T12:00:00", Shown::Elapsed, "PT36H0M0S"),
            ("PT08H30M00S", Shown::Number, "08:30:00"),
            ("PT36H00M00S", Shown::Number, "PT36H0M0S"),
        ] {
            assert_eq!(from_iso(stored, shown, &mut String::new()).unwrap().text, text);
        }
    }
}

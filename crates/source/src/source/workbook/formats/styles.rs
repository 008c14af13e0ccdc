//! What a cell's style makes of its stored number: a date, a time, a duration, a code, or a number.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::looks::Look;
use super::numbers::{from_float, from_text, push_serial, serial};
use crate::table::number_format::{self, Shown};
use crate::table::{Cell, Kind};

/// Under a format that shows only a time, these many days are a length of time, unless their column
/// holds dates. The first is what rounds to 24 hours, and the last would be a day in 1927.
const LENGTHS_OF_TIME: std::ops::Range<f64> = 0.999_999_994..10_000.0;

/// What a cell from [`Styles::cell`] is read as by default: a code's text, a length of time, or itself.
#[inline]
pub fn as_meant(cell: Cell) -> Cell {
    match cell.spelt {
        None => cell,
        Some(code) if cell.kind == Kind::Integer => Cell::new(Kind::Text, code),
        Some(length) => Cell::new(Kind::Duration, length),
    }
}

/// The styles of a workbook's cells.
#[derive(Default)]
pub struct Styles {
    /// For each style, its place in `formats`.
    format_of: Vec<u16>,
    formats: Vec<Format>,
    /// For each style, what else it shows; none unless the link takes that.
    looks: Vec<Look>,
    from_1904: bool,
    /// For each style, whether its font is bold, where the format says.
    bold: Vec<bool>,
}

/// A number format.
struct Format {
    code: String,
    /// Whether its code goes on into an output workbook. Most built-in ones differ by country.
    is_portable: bool,
    shown: Shown,
    shows_only_a_time: bool,
    pads_with_zeros: bool,
    /// The currency or other unit that it puts beside a number.
    unit: Option<String>,
    parsed: OnceLock<Option<ssfmt::NumberFormat>>,
}

impl Format {
    fn new(code: String) -> Format {
        let shown = Shown::by(&code);
        let pads_with_zeros = shown == Shown::Number && number_format::pads_with_zeros(&code);
        let is_amount = shown == Shown::Number && !pads_with_zeros;
        Format {
            is_portable: is_amount && code.contains(['0', '#']) && number_format::for_a_file(&code).is_ok(),
            shown,
            shows_only_a_time: number_format::shows_only_a_time(&code),
            pads_with_zeros,
            unit: if is_amount { number_format::unit(&code) } else { None },
            parsed: OnceLock::new(),
            code,
        }
    }

    fn built_in(id: u16) -> Format {
        let shown = Shown::by_built_in(id.into());
        let stand_in = match shown {
            Shown::Number => "General",
            Shown::Date => "yyyy-mm-dd",
            Shown::Clock => "h:mm:ss",
            Shown::Elapsed => "[h]:mm:ss",
        };
        let format = Format::new(ssfmt::format_code_from_id(id.into()).unwrap_or(stand_in).to_owned());
        Format { is_portable: matches!(id, 1..=4 | 9..=11), shown, unit: None, ..format }
    }

    /// What Excel shows for a number, in US English.
    fn show(&self, number: f64) -> Option<String> {
        let parsed = self.parsed.get_or_init(|| ssfmt::NumberFormat::parse(&self.code).ok()).as_ref()?;
        parsed.try_format(number, &ssfmt::FormatOptions::default()).ok()
    }
}

impl Styles {
    /// `ids` has each style's format number, and `codes` the formats that the workbook defines.
    pub fn new(ids: &[u16], mut codes: HashMap<u16, String>, from_1904: bool) -> Self {
        let mut styles = Styles { from_1904, ..Styles::default() };
        let mut places = HashMap::new();
        for &id in ids {
            let place = places.entry(id).or_insert_with(|| {
                styles.formats.push(codes.remove(&id).map_or_else(|| Format::built_in(id), Format::new));
                (styles.formats.len() - 1) as u16
            });
            styles.format_of.push(*place);
        }
        styles
    }

    /// For a workbook that gives each style its own format code.
    pub fn of_codes(codes: Vec<String>, from_1904: bool) -> Self {
        let codes: HashMap<u16, String> = (0..=u16::MAX).zip(codes).collect();
        Styles::new(&Vec::from_iter((0..=u16::MAX).take(codes.len())), codes, from_1904)
    }

    pub fn with_looks(self, looks: Vec<Look>) -> Self {
        Styles { looks, ..self }
    }

    #[inline]
    fn format(&self, style: u16) -> Option<&Format> {
        self.formats.get(usize::from(*self.format_of.get(usize::from(style))?))
    }

    #[inline]
    pub fn shown(&self, style: u16) -> Shown {
        self.format(style).map_or(Shown::Number, |format| format.shown)
    }

    #[inline]
    pub fn look(&self, style: u16) -> Look {
        self.looks.get(usize::from(style)).copied().unwrap_or_default()
    }

    /// Whether fills and indents were read.
    pub fn has_looks(&self) -> bool {
        !self.looks.is_empty()
    }

    /// Adds which styles are bold.
    pub fn with_bold(self, bold: Vec<bool>) -> Self {
        Styles { bold, ..self }
    }

    /// Whether a style's font is bold.
    pub fn is_bold(&self, style: u16) -> bool {
        self.bold.get(usize::from(style)) == Some(&true)
    }

    /// The currency or other unit that a style shows numbers in.
    pub fn unit(&self, style: u16) -> Option<&str> {
        self.format(style)?.unit.as_deref()
    }

    /// Whether the workbook has any unit but this one.
    pub fn has_other_unit(&self, unit: &str) -> bool {
        self.formats.iter().filter_map(|format| format.unit.as_deref()).any(|other| other != unit)
    }

    /// The format of a style that shows plain numbers, unless it is General, Text or none of Excel's.
    pub fn number_format(&self, style: u16) -> Option<&str> {
        self.format(style).filter(|format| format.is_portable).map(|format| format.code.as_str())
    }

    /// A stored number as its style shows it. A code is the number, spelt as it is shown, and a
    /// length of time under a time's format is its moment, spelt as a duration.
    #[inline(always)]
    pub fn cell<'a>(&self, number: f64, style: u16, scratch: &'a mut String) -> Cell<'a> {
        let Some(format) = self.format(style) else { return from_float(number, scratch) };
        scratch.clear();
        if format.shown != Shown::Number {
            let kind = push_serial(number, format.shown, self.from_1904, scratch);
            let stored = scratch.len();
            if format.shows_only_a_time && kind != Some(Kind::Duration) && LENGTHS_OF_TIME.contains(&number) {
                push_serial(number, Shown::Elapsed, self.from_1904, scratch);
                let (moment, length) = scratch.split_at(stored);
                return match kind {
                    Some(kind) => Cell { kind, text: moment, spelt: Some(length) },
                    None => Cell::new(Kind::Duration, &scratch[stored..]),
                };
            }
            if let Some(kind) = kind {
                return Cell::new(kind, scratch);
            }
        } else if format.pads_with_zeros
            && (0.0..1e15).contains(&number)
            && number.fract() == 0.0
            && let Some(code) = format.show(number).filter(|code| code.contains(|c: char| c.is_ascii_digit()))
        {
            let digits = from_float(number, scratch).text.len();
            scratch.push_str(code.trim());
            return Cell { kind: Kind::Integer, text: &scratch[..digits], spelt: Some(&scratch[digits..]) };
        }
        from_float(number, scratch)
    }

    /// Whether a number in a style is neither a date nor a code.
    #[inline(always)]
    pub fn is_plain_number(&self, style: u16) -> bool {
        self.format(style).is_none_or(|format| format.shown == Shown::Number && !format.pads_with_zeros)
    }

    /// As [`Styles::cell`], for a number that is stored as text; `None` if the text is no number.
    #[inline]
    pub fn cell_of_text<'a>(&self, text: &'a str, style: u16, scratch: &'a mut String) -> Option<Cell<'a>> {
        if self.is_plain_number(style) {
            return from_text(text, scratch);
        }
        Some(self.cell(text.trim().parse().ok()?, style, scratch))
    }

    /// What Excel shows for a value in a style, however narrow its column is.
    pub fn text(&self, cell: Cell, style: u16) -> String {
        let shown = serial(cell).and_then(|number| match self.format(style) {
            Some(format) => format.show(number),
            None => Format::built_in(0).show(number),
        });
        match shown {
            Some(shown) => shown.trim().to_owned(),
            None if cell.kind == Kind::Boolean => cell.text.to_uppercase(),
            None => cell.text.to_owned(),
        }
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
}

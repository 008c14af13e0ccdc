//! Number formats: which one each value gets, so that it shows as it was given.

use indexmap::IndexSet;

use crate::diagnostic::{Error, Result};
use crate::output::Table;
use crate::output::excel::DIGITS;
use crate::table::{Cell, Kind, number_format};
use crate::text::quoted;

/// A style's index. 0 is General, and those of [`Styles::codes`] start at [`FIRST_CODE`].
pub type Style = u16;

pub const GENERAL: Style = 0;
pub const HEADER_COLOUR: u32 = 0xE8EEF4;
pub const FIRST_CODE: Style = 2;
const DATE: Style = FIRST_CODE;
/// Each of these three is followed by its twin with milliseconds.
const DATETIME: Style = DATE + 1;
const TIME: Style = DATETIME + 2;
const DURATION: Style = TIME + 2;
/// No decimals; one more for each decimal.
const FIXED: Style = DURATION + 2;

/// General shows no more characters than this: it rounds, or goes over to an exponent.
const GENERAL_CHARACTERS: usize = 11;
/// Excel takes between 200 and 250 number formats in a workbook, by its language.
const MAX_CODES: usize = 200;

/// The number formats of a workbook.
pub struct Styles(IndexSet<String>);

impl Default for Styles {
    fn default() -> Self {
        let clocks = ["yyyy\\-mm\\-dd\\ hh:mm:ss", "hh:mm:ss", "[h]:mm:ss"];
        let clocks = clocks.into_iter().flat_map(|code| [code.to_owned(), format!("{code}.000")]);
        let fixed = (0..=DIGITS).map(|decimals| format!("{:.decimals$}", 0.0));
        Styles(["yyyy\\-mm\\-dd".to_owned()].into_iter().chain(clocks).chain(fixed).collect())
    }
}

impl Styles {
    /// The number formats, in the order of their styles from [`FIRST_CODE`].
    pub fn codes(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// The styles of a table's columns, whose formats it adds to the workbook's.
    pub fn of_table(&mut self, table: &Table) -> Result<Vec<ColumnStyle>> {
        let mut styles = vec![ColumnStyle::default(); table.columns.len()];
        for (style, column) in styles.iter_mut().zip(&table.columns) {
            let Some(code) = column.format.as_deref().filter(|code| !code.eq_ignore_ascii_case("general"))
            else {
                continue;
            };
            let invalid = |why: &str| {
                Error::invalid(format!("the format {} of column {} {why}", quoted(code), column.name))
            };
            let stored = number_format::for_a_file(code).map_err(|why| invalid(why).key("columns"))?;
            let index = self.0.insert_full(stored).0;
            if index >= MAX_CODES {
                let own = MAX_CODES - Styles::default().0.len();
                let why =
                    format!("is one too many: of the 200 formats in a workbook, columns can have {own}");
                return Err(invalid(&why).key("columns"));
            }
            *(if number_format::is_for_dates(code) { &mut style.dates } else { &mut style.numbers }) =
                Some(FIRST_CODE + index as Style);
        }
        let mut seen: Vec<Option<usize>> = vec![None; styles.len()];
        for (column, cell) in
            table.sample.iter().flat_map(Iterator::enumerate).filter(|(_, cell)| cell.kind.is_numeric())
        {
            let places = decimals(cell.text).unwrap_or(0);
            seen[column] =
                Some(seen[column].map_or(places, |before| if before == places { places } else { 0 }));
        }
        styles.iter_mut().zip(seen).for_each(|(style, seen)| style.decimals = seen.unwrap_or(0));
        Ok(styles)
    }
}

/// The digits after a number's point; `None` if it has an exponent.
#[inline]
pub fn decimals(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let digits = bytes.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    match bytes[..bytes.len() - digits] {
        [] | [b'-'] => Some(0),
        [.., b'.'] => Some(digits),
        _ => None,
    }
}

/// What decides the styles of a column's cells.
#[derive(Clone, Copy, Default)]
pub struct ColumnStyle {
    /// The style that its format gives numbers.
    numbers: Option<Style>,
    /// The style that its format gives dates and times.
    dates: Option<Style>,
    /// The decimals that all of its first numbers have, or 0.
    decimals: usize,
}

impl ColumnStyle {
    /// Whether its format says how numbers are shown.
    #[inline]
    pub fn has_number_format(&self) -> bool {
        self.numbers.is_some()
    }

    /// The style of a value that is written as a number or a date.
    #[inline]
    pub fn of(&self, cell: &Cell) -> Style {
        let clock =
            |style: Style, has_fraction: bool| self.dates.unwrap_or(style + Style::from(has_fraction));
        match cell.kind {
            Kind::Date => self.dates.unwrap_or(DATE),
            Kind::DateTime => clock(DATETIME, cell.text.len() > 19),
            Kind::Time => clock(TIME, cell.text.len() > 8),
            Kind::Duration => clock(DURATION, cell.text.contains('.')),
            _ => self.numbers.unwrap_or_else(|| self.of_number(cell)),
        }
    }

    /// The style of every value for which [`ColumnStyle::is_usual`] holds. A column with a number format has none.
    pub fn of_usual(&self) -> Option<Style> {
        let example = format!("{:.*}", self.decimals.min(GENERAL_CHARACTERS), 1.0);
        self.numbers.is_none().then(|| self.of(&Cell::new(Kind::Decimal, &example)))
    }

    /// Whether a value is a short number with as many decimals as the column's first ones.
    #[inline(always)]
    pub fn is_usual(&self, cell: &Cell) -> bool {
        let text = cell.text.as_bytes();
        if !cell.kind.is_numeric() || text.len() > GENERAL_CHARACTERS || text.len() <= self.decimals {
            return false;
        }
        if self.decimals == 0 {
            return cell.kind == Kind::Integer;
        }
        let (start, fraction) = text.split_at(text.len() - self.decimals);
        start.ends_with(b".") && fraction.iter().all(u8::is_ascii_digit)
    }

    /// The style of an empty cell in a column of this kind.
    pub fn of_empty(&self, kind: Kind) -> Style {
        match kind {
            Kind::Date | Kind::DateTime | Kind::Time | Kind::Duration => self.of(&Cell::new(kind, "")),
            _ => self.numbers.or(self.dates).unwrap_or(GENERAL),
        }
    }

    #[inline]
    fn of_number(&self, Cell { kind, text, .. }: &Cell) -> Style {
        let is_long = text.len() > GENERAL_CHARACTERS;
        match if *kind == Kind::Integer { Some(0) } else { decimals(text) } {
            Some(places) if places > DIGITS => GENERAL,
            Some(places) if is_long || places > 0 && (places == self.decimals || text.ends_with('0')) => {
                FIXED + places as Style
            }
            _ => GENERAL,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_show_the_decimals_they_had() {
        let styles = Styles::default();
        let code = |kind, text| {
            let style = ColumnStyle { decimals: 2, ..ColumnStyle::default() }.of(&Cell::new(kind, text));
            style.checked_sub(FIRST_CODE).map_or("General", |index| styles.0[usize::from(index)].as_str())
        };
        let numbers =
            ["1.25", "1.5", "1.500", "10", "1e-10", "0.123456789012"].map(|text| code(Kind::Number, text));
        assert_eq!(numbers, ["0.00", "General", "0.000", "General", "General", "0.000000000000"]);
        assert_eq!(code(Kind::Integer, "123456789012"), "0");
        assert_eq!(code(Kind::Duration, "PT1H0M0.5S"), "[h]:mm:ss.000");
    }

    #[test]
    fn a_usual_number_is_written_as_any_other_would_be() {
        let mut cells = vec![Cell::new(Kind::Text, "1.50"), Cell::new(Kind::Time, "08:30:00.25")];
        cells.extend(["7", "-300", "12345678901", "123456789012"].map(|text| Cell::new(Kind::Integer, text)));
        cells.extend(["7", "0.50", "123456789.25"].map(|text| Cell::new(Kind::Decimal, text)));
        let numbers = ["1.5", "-1.25", "1.125", "1.5e7", "1.5e-7", "1e10", "4.9e-324"];
        cells.extend(numbers.map(|text| Cell::new(Kind::Number, text)));
        let mut usual = Vec::new();
        for decimals in (0..20).chain([100_000]) {
            let style = ColumnStyle { decimals, ..ColumnStyle::default() };
            let usual_style = style.of_usual();
            for cell in cells.iter().filter(|cell| style.is_usual(cell)) {
                assert!(super::super::cells::is_number(cell));
                assert_eq!(usual_style, Some(style.of(cell)));
                assert_eq!(super::super::widths::of_value(cell, false), cell.text.len());
                usual.push(cell.text);
            }
        }
        assert_eq!(usual, ["7", "-300", "12345678901", "1.5", "0.50", "-1.25", "1.125"]);
    }
}

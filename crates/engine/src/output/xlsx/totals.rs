//! Rows of `SUBTOTAL` formulas, with the results that Excel would find.

use std::sync::Arc;

use super::cells::{self, Short};
use super::styles::{ColumnStyle, GENERAL, Style};
use super::widths;
use crate::job::Total;
use crate::table::{Cell, Decimal, Kind, Rows, column_letters};

/// What a sheet's totals and chart need to know of its records.
#[derive(Default)]
pub struct Figures {
    /// For each column, its total; empty before the first record, and on a sheet without totals.
    pub totals: Vec<Option<Accumulator>>,
    /// The charted columns of its first records.
    pub points: Rows,
}

impl Figures {
    /// Takes those of later records.
    pub fn merge(&mut self, later: Figures) {
        self.points.extend(&later.points, 0..later.points.len());
        self.add_totals(later.totals);
    }

    /// Takes the totals of later records.
    pub fn add_totals(&mut self, later: Vec<Option<Accumulator>>) {
        if self.totals.is_empty() {
            self.totals = later;
            return;
        }
        for (total, later) in self.totals.iter_mut().flatten().zip(later.iter().flatten()) {
            total.merge(later);
        }
    }
}

/// Gathers what one total needs. As in Excel, only a count sees text, and an error spoils the others.
#[derive(Clone, Debug)]
pub struct Accumulator {
    function: Total,
    count: u64,
    /// The sum of the numbers that are exact decimals, and that of the rest.
    exact: Decimal,
    inexact: f64,
    /// The lowest or the highest value, with its text if it is a plain number.
    extreme: Option<(f64, String)>,
    /// The type of its last date, time or duration.
    temporal: Option<Kind>,
    error: Option<String>,
}

impl Accumulator {
    /// One that has seen nothing.
    pub fn new(function: Total) -> Self {
        let exact = Decimal::ZERO;
        Accumulator { function, count: 0, exact, inexact: 0.0, extreme: None, temporal: None, error: None }
    }

    /// Takes a record's value. A cell that `has_formula` is filled, whatever its result.
    #[inline]
    pub fn add(&mut self, cell: &Cell, has_formula: bool) {
        if self.function == Total::Count {
            self.count += u64::from(cell.kind != Kind::Empty || has_formula);
        } else if !cells::is_number(cell) {
            if self.error.is_none() && cells::is_error(cell) {
                self.error = Some(cell.text.to_owned());
            }
        } else if matches!(self.function, Total::Min | Total::Max) {
            self.count += 1;
            let number = self.number(cell);
            self.compare(number, cell.text);
        } else {
            self.count += 1;
            let exact = if cell.kind.is_numeric() { Decimal::parse(cell.text) } else { None };
            match exact.and_then(|exact| self.exact.checked_add(exact)) {
                Some(sum) => self.exact = sum,
                None => self.inexact += self.number(cell),
            }
        }
    }

    fn number(&mut self, cell: &Cell) -> f64 {
        if !cell.kind.is_numeric() {
            self.temporal = Some(cell.kind);
        }
        cells::stored_number(cell)
    }

    fn compare(&mut self, number: f64, text: &str) {
        let beats = |old: f64| if self.function == Total::Min { number < old } else { number > old };
        if self.extreme.as_ref().is_none_or(|(old, _)| beats(*old)) {
            self.extreme = Some((number, text.to_owned()));
        }
    }

    /// Takes what another has gathered from later records.
    pub fn merge(&mut self, later: &Accumulator) {
        self.count += later.count;
        self.inexact += later.inexact;
        match self.exact.checked_add(later.exact) {
            Some(sum) => self.exact = sum,
            None => self.inexact += later.exact.to_f64(),
        }
        if let Some((number, text)) = &later.extreme {
            self.compare(*number, text);
        }
        self.temporal = later.temporal.or(self.temporal);
        self.error = self.error.take().or(later.error.clone());
    }

    /// The total, as the type and the text of a cell. Dates and times are serial numbers.
    pub fn result(&self) -> (Kind, String) {
        if let Some(error) = &self.error {
            return (Kind::Error, error.clone());
        }
        let number = match (self.function, &self.extreme) {
            (Total::Count, _) => return (Kind::Integer, self.count.to_string()),
            (Total::Average, _) if self.count == 0 => return (Kind::Text, String::new()),
            (Total::Sum, _) if self.inexact == 0.0 => {
                let mut text = String::new();
                self.exact.write(&mut text);
                return (Kind::Decimal, text);
            }
            (_, Some((_, text))) if self.temporal.is_none() => return (Kind::Number, text.clone()),
            (Total::Min | Total::Max, extreme) => extreme.as_ref().map_or(0.0, |(number, _)| *number),
            (Total::Sum, _) => self.exact.to_f64() + self.inexact,
            (Total::Average, _) => (self.exact.to_f64() + self.inexact) / self.count as f64,
        };
        if number.is_finite() {
            (Kind::Number, number.to_string())
        } else {
            (Kind::Error, "#NUM!".to_owned())
        }
    }

    /// A value that is shown as the total should be: as the column's are, and an average with two decimals or more.
    pub fn likeness(&self) -> (Kind, String) {
        match (self.temporal, self.function, self.result()) {
            (Some(Kind::Time), Total::Sum, _) | (Some(Kind::Duration), ..) => {
                (Kind::Duration, "PT100H0M0S".into())
            }
            (Some(Kind::Time), ..) => (Kind::Time, "00:00:00".into()),
            (Some(Kind::Date), ..) => (Kind::Date, "2000-01-01".into()),
            (Some(kind), ..) => (kind, "2000-01-01T00:00:00".into()),
            (None, Total::Average, (Kind::Number, text)) => {
                let whole = text.split('.').next().unwrap_or_default();
                (Kind::Number, format!("{whole}.{}", "0".repeat(self.exact.scale().clamp(2, 6) as usize)))
            }
            (None, _, result) => result,
        }
    }

    /// The formula of the total over `range`. In an Excel table, hidden rows are left out as well as filtered ones.
    pub fn formula(&self, range: &str, in_table: bool) -> String {
        let subtotal =
            |number: u32| format!("SUBTOTAL({},{range})", if in_table { number + 100 } else { number });
        match self.plain_function() {
            Some(Total::Average) => subtotal(1),
            Some(Total::Count) => subtotal(3),
            Some(Total::Max) => subtotal(4),
            Some(Total::Min) => subtotal(5),
            Some(Total::Sum) => subtotal(9),
            None => format!("IF({}=0,\"\",{})", subtotal(2), subtotal(1)),
        }
    }

    /// Its function, unless that is the average of no numbers, which would show as `#DIV/0!`.
    pub fn plain_function(&self) -> Option<Total> {
        let is_undefined = self.function == Total::Average && self.count == 0 && self.error.is_none();
        (!is_undefined).then_some(self.function)
    }
}

/// Writes a link's rows of totals.
pub struct TotalsRow {
    /// For each column, its number formats and the attribute for a label in it.
    pub columns: Vec<(ColumnStyle, Short)>,
    /// The attribute for each number format.
    pub attributes: Arc<[Short]>,
}

/// One row of totals.
pub struct Totals<'a> {
    /// Its number, from 1, and its outline level.
    pub number: u32,
    pub level: u8,
    /// The column that has its label, and that label.
    pub label: Option<(usize, &'a str)>,
    /// For each column, its total if it has one.
    pub totals: &'a [Option<Accumulator>],
}

impl TotalsRow {
    /// Appends a row, and raises `widest` to what its figures need. `formula` is given each column and its total.
    pub fn push(
        &self,
        xml: &mut Vec<u8>,
        widest: &mut [u8],
        row: Totals,
        formula: impl Fn(usize, &Accumulator) -> String,
    ) {
        super::rows::push_row_start(xml, row.number.into(), row.level);
        for (index, ((style, text_attribute), total)) in self.columns.iter().zip(row.totals).enumerate() {
            xml.extend(format!("<c r=\"{}{}\"", column_letters(index as u32), row.number).bytes());
            let Some(total) = total else {
                text_attribute.push_to(xml);
                match row.label {
                    Some((column, label)) if column == index => {
                        cells::push_other(xml, &Cell::new(Kind::Text, label))
                    }
                    _ => xml.extend_from_slice(b"/>"),
                }
                continue;
            };
            let (kind, text) = total.likeness();
            let likeness = Cell::new(kind, &text);
            let is_formatted = total.function != Total::Count && !matches!(kind, Kind::Text | Kind::Error);
            let characters = widths::of_value(&likeness, style.has_number_format());
            let style: Style = if is_formatted { style.of(&likeness) } else { GENERAL };
            self.attributes[usize::from(style)].push_to(xml);
            widest[index] = widest[index].max(characters as u8 + 1);
            let (kind, text) = total.result();
            // A sum is a number, though it may have more digits than Excel keeps.
            let kind = if kind == Kind::Decimal { Kind::Number } else { kind };
            cells::push_formula(xml, &formula(index, total), &Cell::new(kind, &text));
        }
        xml.extend_from_slice(b"</row>");
    }
}

/// The range of one column from row `first` to row `last`, which count from 1.
pub fn range(column: usize, first: u32, last: u32) -> String {
    let letters = column_letters(column as u32);
    format!("{letters}{first}:{letters}{last}")
}

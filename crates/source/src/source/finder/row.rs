//! A filled row, as the finder sees it.

use super::words;
use crate::job::DecimalMark;
use crate::source::labels::says;
use crate::table::{self, Kind};
use crate::text::quoted;
use crate::typing::{figure, is_typed};

/// What a cell holds, as far as layout goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Text,
    Number(f64),
    /// A date or a time.
    Date,
    Boolean,
    /// A placeholder such as `n/a`, or an error: it fits any column.
    Missing,
}

/// A filled cell.
#[derive(Clone, Debug)]
pub struct Cell {
    pub column: u32,
    /// Its text, trimmed.
    pub text: String,
    pub class: Class,
    pub is_bold: bool,
    /// Whether it is a formula that aggregates the neighbouring rows of its own column.
    pub aggregates: bool,
}

impl Cell {
    /// A cell of text, which may spell a value. `mark` is the likelier decimal mark.
    pub fn of_text(column: u32, text: &str, mark: DecimalMark) -> Cell {
        let text = text.trim().trim_start_matches(['\u{FEFF}', '\u{C}']);
        // Markdown puts bold type between stars.
        let starred = text.strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
        let value = starred.unwrap_or(text);
        let starts_with_a_digit = text.starts_with(|first: char| first.is_ascii_digit());
        let class = if !starts_with_a_digit && words::is_missing(text) {
            Class::Missing
        } else if text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false") {
            Class::Boolean
        } else if text.len() > 64 || !text.contains(char::is_numeric) {
            Class::Text
        } else if let Some(number) = figure(value, mark) {
            Class::Number(number)
        } else if is_typed(text) {
            Class::Date
        } else {
            Class::Text
        };
        Cell { column, text: text.to_owned(), class, is_bold: starred.is_some(), aggregates: false }
    }

    /// A cell that comes with its type.
    pub fn of_value(column: u32, value: table::Cell) -> Cell {
        let class = match value.kind {
            Kind::Text | Kind::Json => return Cell::of_text(column, value.text, DecimalMark::Point),
            Kind::Integer | Kind::Number | Kind::Decimal => Class::Number(value.text.parse().unwrap_or(0.0)),
            Kind::Date | Kind::DateTime | Kind::Time | Kind::Duration => Class::Date,
            Kind::Boolean => Class::Boolean,
            Kind::Empty | Kind::Error => Class::Missing,
        };
        Cell { column, text: value.text.to_owned(), class, is_bold: false, aggregates: false }
    }

    pub fn is_text(&self) -> bool {
        self.class == Class::Text
    }

    /// Whether it is a number, a date or a boolean.
    pub fn is_value(&self) -> bool {
        !matches!(self.class, Class::Text | Class::Missing)
    }

    pub fn number(&self) -> Option<f64> {
        if let Class::Number(number) = self.class { Some(number) } else { None }
    }

    pub fn is_year(&self) -> bool {
        self.text.len() == 4 && self.text.parse().is_ok_and(|year: u32| (1800..2200).contains(&year))
    }

    /// Whether it is a year or a date, which may name a column as well as fill one.
    pub fn is_period(&self) -> bool {
        self.class == Class::Date || self.is_year()
    }

    fn is_caption(&self) -> bool {
        self.text.ends_with([':', '：'])
    }
}

/// A row with at least one filled cell.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// Its number on the sheet, or the line that it starts on, from 1.
    pub number: u64,
    /// The line that it ends on.
    pub last: u64,
    /// How many blank rows lie above it. The finder sets this.
    pub gap: u64,
    /// Its filled cells, left to right.
    pub cells: Vec<Cell>,
    /// Whether it is a line of text with no delimiter.
    pub is_undelimited: bool,
    /// Whether it is a line that runs across columns of fixed width.
    pub overruns: bool,
}

impl Row {
    pub fn count(&self) -> usize {
        self.cells.len()
    }

    pub fn first(&self) -> &Cell {
        &self.cells[0]
    }

    pub fn cell(&self, column: u32) -> Option<&Cell> {
        let index = self.cells.binary_search_by_key(&column, |cell| cell.column).ok()?;
        Some(&self.cells[index])
    }

    pub fn columns(&self) -> impl Iterator<Item = u32> {
        self.cells.iter().map(|cell| cell.column)
    }

    /// Whether most of its cells are bold.
    pub fn is_bold(&self) -> bool {
        self.cells.iter().filter(|cell| cell.is_bold).count() * 2 > self.count()
    }

    pub fn aggregates(&self) -> bool {
        self.cells.iter().any(|cell| cell.aggregates)
    }

    /// Whether one of its cells says just this.
    pub fn holds(&self, text: &str) -> bool {
        self.cells.iter().any(|cell| says(&cell.text, text))
    }

    /// Whether it has a value that could not name a column.
    pub fn has_figures(&self) -> bool {
        self.cells.iter().any(|cell| cell.is_value() && !cell.is_period())
    }

    /// Whether it could be the names of several columns.
    pub fn could_be_names(&self) -> bool {
        self.count() > 1 && !self.has_figures() && !self.is_captions() && !self.is_comment()
    }

    /// Whether it is captions, each with its value beside it: `Branch: | North`.
    pub fn is_captions(&self) -> bool {
        let is_pair = |pair: &[Cell]| pair[0].is_caption() && !pair.get(1).is_some_and(Cell::is_caption);
        self.count() > 1 && self.cells.chunks(2).all(is_pair)
    }

    pub fn is_comment(&self) -> bool {
        let first = self.first();
        first.is_text() && words::is_comment(&first.text) && (first.text != "#" || self.count() == 1)
    }

    /// Whether it is a line drawn with dashes or the like.
    pub fn is_rule(&self) -> bool {
        self.first().text.starts_with(words::is_rule_mark) && words::is_rule(&self.text())
    }

    /// Whether it counts the columns: `1, 2, 3`, or `(1), (2), (3)`.
    pub fn counts_columns(&self) -> bool {
        let is_count = |(count, cell): (u32, &Cell)| words::without_brackets(&cell.text).parse() == Ok(count);
        self.count() > 2 && (1..).zip(&self.cells).all(is_count)
    }

    /// Whether two of its cells say the same.
    pub fn has_duplicates(&self) -> bool {
        let mut seen = std::collections::HashSet::new();
        self.cells.iter().any(|cell| !seen.insert(&cell.text))
    }

    /// Whether it has the same texts as another row, in the same columns.
    pub fn repeats(&self, other: &Row) -> bool {
        are_same(&self.cells, &other.cells)
    }

    /// Whether it repeats another row, or the part of one that is left of a blank column. A new
    /// page repeats the header, but not the table that was beside it.
    pub fn repeats_left_of(&self, other: &Row) -> bool {
        let end = self.cells[self.count() - 1].column + 1;
        let left = other.cells.partition_point(|cell| cell.column <= end);
        let is_whole = left == other.count();
        (is_whole || left > 1) && are_same(&self.cells, &other.cells[..left])
    }

    /// Whether it repeats one of the rows at the top of a table, as a new page does. A record
    /// that happens to be there twice is no such repeat.
    pub fn is_among(&self, top: &[Row]) -> bool {
        (!self.has_figures() || self.is_captions()) && top.iter().rev().take(20).any(|row| self.repeats(row))
    }

    /// Its cells' texts, with `between` between them.
    pub fn joined(&self, between: &str) -> String {
        let texts: Vec<&str> = self.cells.iter().map(|cell| cell.text.as_str()).collect();
        texts.join(between)
    }

    pub fn text(&self) -> String {
        self.joined(" ")
    }

    /// Its start, for a message.
    pub fn quoted(&self) -> String {
        quoted(&self.joined(", "))
    }

    /// Its cells, for showing a reading's first rows.
    pub fn shown(&self) -> String {
        self.joined(" │ ")
    }
}

fn are_same(these: &[Cell], those: &[Cell]) -> bool {
    let is_same = |(a, b): (&Cell, &Cell)| a.column == b.column && a.text.eq_ignore_ascii_case(&b.text);
    these.len() == those.len() && these.iter().zip(those).all(is_same)
}

//! What a column holds: its values with their counts, and the range, sum and spread of its numbers or dates.

use std::ops::ControlFlow;

use indexmap::IndexMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::Table;
use crate::diagnostic::Result;
use crate::engine::{self, Scope};
use crate::job::Job;
use crate::parallel::Cancel;
use crate::table::{Cell, Column, Kind, Number, Value};

/// The most different values that are counted one by one, and the longest of them, in bytes.
const MOST_VALUES: usize = 10_000;
const LONGEST_VALUE: usize = 200;
/// The most points that a histogram is drawn from.
const MOST_POINTS: usize = 8192;

/// The profile of one column.
#[derive(Clone, Default)]
pub struct Profile {
    pub column: Column,
    pub rows: u64,
    pub empty: u64,
    /// Each different value's text, type and rows, the most frequent first.
    pub values: IndexMap<String, (Kind, u64)>,
    /// The rows whose values are too many or too long to be among `values`.
    pub unlisted: u64,
    /// The exact sum of its numbers; `None` if there are none, or it has too many digits.
    pub sum: Option<Number>,
    /// Its least and its greatest number or date, each with its text.
    pub range: Option<[(f64, String); 2]>,
    /// Groups of texts that differ only in case, accents, spaces or punctuation, as indices of `values`.
    pub look_alikes: Vec<Vec<usize>>,
    /// Whether it is of all the rows there are.
    pub is_whole: bool,
    /// Every so many of its numbers or dates: one in `1 << thinnings`.
    points: Vec<f64>,
    thinnings: u32,
    measured: u64,
}

impl Profile {
    /// The profile of the rows that a table holds.
    pub fn of(table: &Table, column: usize) -> Profile {
        let mut profile = Profile { column: table.columns()[column].clone(), ..Profile::default() };
        let mut scratch = String::new();
        for row in table.rows() {
            profile.add(row.cell(column), &mut scratch);
        }
        profile.finished(table.complete && table.start() == 0)
    }

    /// The profile of all rows, which it reads.
    pub fn read(job: &Job, scope: Scope, column: usize, cancel: &Cancel) -> Result<Profile> {
        let mut profile = Profile::default();
        let mut scratch = String::new();
        engine::browse(job, scope, cancel, &mut |page| {
            profile.column = page.columns.get(column).cloned().unwrap_or_default();
            for row in page.rows.iter() {
                profile.add(row.cell(column), &mut scratch);
            }
            ControlFlow::Continue(())
        })?;
        Ok(profile.finished(true))
    }

    fn add(&mut self, cell: Cell, scratch: &mut String) {
        self.rows += 1;
        if cell.text.is_empty() {
            self.empty += 1;
            return;
        }
        let mut text = cell.text;
        match Value::of(cell) {
            Value::Number(number) if self.column.kind.is_numeric() => {
                let before = if self.measured == 0 { Some(Number::ZERO) } else { self.sum };
                self.sum = before.and_then(|sum| sum.checked_add(number));
                self.measure(number.to_f64(), text);
                // 1.5 and 1.50 are one value.
                scratch.clear();
                number.write_plain(scratch);
                text = scratch;
            }
            Value::Date(days) if self.has_dates() => self.measure(days as f64, text),
            Value::DateTime(moment) if self.has_dates() => self.measure(moment.days as f64, &text[..10]),
            _ => {}
        }
        if let Some((_, count)) = self.values.get_mut(text) {
            *count += 1;
        } else if self.values.len() < MOST_VALUES && text.len() <= LONGEST_VALUE {
            self.values.insert(text.to_owned(), (cell.kind, 1));
        } else {
            self.unlisted += 1;
        }
    }

    fn measure(&mut self, point: f64, text: &str) {
        let [least, greatest] =
            self.range.get_or_insert_with(|| [(point, text.to_owned()), (point, text.to_owned())]);
        if point < least.0 {
            *least = (point, text.to_owned());
        } else if point > greatest.0 {
            *greatest = (point, text.to_owned());
        }
        if self.measured.is_multiple_of(1 << self.thinnings) {
            self.points.push(point);
        }
        self.measured += 1;
        if self.points.len() == MOST_POINTS {
            self.points = self.points.iter().copied().step_by(2).collect();
            self.thinnings += 1;
        }
    }

    fn finished(mut self, is_whole: bool) -> Profile {
        self.is_whole = is_whole;
        self.values.sort_by(|_, (_, a), _, (_, b)| b.cmp(a));
        let mut groups: IndexMap<String, Vec<usize>> = IndexMap::new();
        for (index, (text, (kind, _))) in self.values.iter().enumerate() {
            if *kind == Kind::Text {
                groups.entry(likeness(text)).or_default().push(index);
            }
        }
        let alike = groups.into_iter().filter(|(likeness, group)| !likeness.is_empty() && group.len() > 1);
        self.look_alikes = alike.map(|(_, group)| group).collect();
        self
    }

    pub fn has_dates(&self) -> bool {
        matches!(self.column.kind, Kind::Date | Kind::DateTime)
    }

    /// A value by its index, and its rows.
    pub fn value(&self, index: usize) -> (Cell<'_>, u64) {
        let (text, &(kind, count)) = self.values.get_index(index).expect("an index of a value");
        (Cell::new(kind, text), count)
    }

    /// The mean of its numbers.
    pub fn mean(&self) -> Option<f64> {
        Some(self.sum?.to_f64() / self.measured as f64)
    }

    /// How its numbers or dates spread over so many equal parts of their range.
    pub fn histogram(&self, parts: usize) -> Vec<u64> {
        let mut counts = vec![0; parts];
        if let Some([(least, _), (greatest, _)]) = self.range
            && parts > 0
        {
            for point in &self.points {
                let part = ((point - least) / (greatest - least) * parts as f64) as usize;
                counts[part.min(parts - 1)] += 1;
            }
        }
        counts
    }
}

/// What look-alikes share. Among digits punctuation counts: `1.5` is not `15`.
fn likeness(text: &str) -> String {
    let has_digits = text.contains(|letter: char| letter.is_ascii_digit());
    let counts = |letter: &char| match has_digits {
        true => !letter.is_whitespace(),
        false => letter.is_alphanumeric() || "+#".contains(*letter),
    };
    text.nfkd()
        .filter(|&letter| !is_combining_mark(letter))
        .filter(counts)
        .flat_map(char::to_lowercase)
        .collect()
}

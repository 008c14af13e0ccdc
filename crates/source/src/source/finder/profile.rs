//! What some records have in common, column by column, and how another row compares with that.

use std::collections::{BTreeMap, HashSet};

use super::row::{Cell, Class, Row};
use super::words;

#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub columns: BTreeMap<u32, Column>,
    /// How many records it comes from.
    pub records: usize,
    /// How many cells a record usually has.
    pub usual_count: usize,
    /// The columns in which record after record aggregates the rows above.
    pub running_formulas: Vec<u32>,
    /// Whether most records are bold.
    pub is_bold: bool,
}

/// What one column holds.
#[derive(Clone, Debug, Default)]
pub struct Column {
    pub filled: usize,
    pub texts: usize,
    pub numbers: usize,
    pub years: usize,
    pub dates: usize,
    pub booleans: usize,
    /// The bytes in its longest cell.
    pub longest: usize,
    /// Whether some value starts with a letter, as `May 5, 2024` does.
    pub has_spelt_values: bool,
    has_fractions: bool,
    /// Its last number, and how many were less than the one before.
    last_number: Option<f64>,
    falls: usize,
    /// Its texts.
    pub words: HashSet<String>,
}

impl Column {
    pub fn values(&self) -> usize {
        self.numbers + self.dates + self.booleans
    }

    /// Whether it holds values, and few texts.
    pub fn is_typed(&self) -> bool {
        self.values() > 0 && self.values() >= 3 * self.texts
    }

    /// Whether a cell is a text that this column of values has no place for.
    pub fn is_foreign(&self, cell: &Cell) -> bool {
        cell.is_text() && self.is_typed() && !self.words.contains(&cell.text)
    }

    /// Whether a cell is a value of the class that most of this column's are.
    pub fn is_matched_by(&self, cell: &Cell) -> bool {
        let alike = match cell.class {
            Class::Number(_) => self.numbers,
            Class::Date => self.dates,
            Class::Boolean => self.booleans,
            Class::Text | Class::Missing => 0,
        };
        alike * 2 > self.values() + self.texts
    }

    /// Whether a cell is a year or a date, over values that are none.
    fn is_named_by_period(&self, cell: &Cell) -> bool {
        let alike = if cell.is_year() { self.years } else { self.dates };
        cell.is_period() && self.is_typed() && alike == 0
    }
}

/// How a row compares with the records under it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Contrast {
    /// Its cells that read as names: texts and periods over other values.
    pub names: usize,
    /// Its values that are like those under them.
    pub values: usize,
}

impl Contrast {
    pub fn is_header(&self) -> bool {
        self.names > 0 && self.values == 0
    }
}

impl Profile {
    /// Rows that are plainly no records are passed over, unless there are no others.
    pub fn of<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Profile {
        let mut rows: Vec<&Row> = rows.into_iter().collect();
        let mut profile = Profile { running_formulas: running_formulas(&rows), ..Profile::default() };
        let left = rows.iter().map(|row| row.first().column).min().unwrap_or(0);
        let is_unlabelled = |row: &Row| row.first().column > left && !row.cells.iter().any(Cell::is_text);
        let unlabelled = rows.iter().filter(|row| is_unlabelled(row)).count();
        let are_labelled = unlabelled * 3 <= rows.len();
        // Where a label is only on the first row of its group, most records may be a lone figure.
        let are_mostly_unlabelled = unlabelled * 2 > rows.len();
        let is_filled = |row: &Row| row.count() > 1 || are_mostly_unlabelled && is_unlabelled(row);
        let is_total = |row: &Row| {
            is_labelled_total(row)
                || row.aggregates() && profile.running_formulas.is_empty()
                || are_labelled && is_unlabelled(row)
        };
        let is_typical = |row: &&Row| is_filled(row) && !row.is_comment() && !is_total(row);
        if rows.iter().copied().filter(is_typical).count() * 4 >= rows.len() {
            rows.retain(is_typical);
        }
        profile.records = rows.len();
        for cell in rows.iter().flat_map(|row| &row.cells) {
            profile.add(cell);
        }
        let mut counts: Vec<usize> = rows.iter().map(|row| row.count()).collect();
        counts.sort_unstable();
        profile.usual_count = counts.get(counts.len() / 2).copied().unwrap_or(0);
        profile.is_bold = rows.iter().filter(|row| row.is_bold()).count() * 2 > rows.len();
        profile
    }

    fn add(&mut self, cell: &Cell) {
        let column = self.columns.entry(cell.column).or_default();
        column.filled += 1;
        column.longest = column.longest.max(cell.text.len());
        column.years += usize::from(cell.is_year());
        column.has_spelt_values |= cell.is_value() && cell.text.starts_with(char::is_alphabetic);
        match cell.class {
            Class::Number(number) => {
                column.numbers += 1;
                column.has_fractions |= number.fract() != 0.0;
                column.falls += usize::from(column.last_number.replace(number) > Some(number));
            }
            Class::Date => column.dates += 1,
            Class::Boolean => column.booleans += 1,
            Class::Missing => {}
            Class::Text => {
                column.texts += 1;
                // Only the odd texts of a column of values are ever looked up.
                if column.words.len() < 8 {
                    column.words.insert(cell.text.clone());
                }
            }
        }
    }

    pub fn contrast(&self, row: &Row) -> Contrast {
        let mut contrast = Contrast::default();
        for (cell, column) in self.beside(row) {
            if column.is_foreign(cell) || column.is_named_by_period(cell) {
                contrast.names += 1;
            } else if column.is_matched_by(cell) {
                contrast.values += 1;
            }
        }
        contrast
    }

    /// Each of a row's cells with its column, where the records fill that.
    pub fn beside<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = (&'a Cell, &'a Column)> {
        row.cells.iter().filter_map(|cell| Some((cell, self.columns.get(&cell.column)?)))
    }

    pub fn typed_columns(&self) -> usize {
        self.columns.values().filter(|column| column.is_typed()).count()
    }

    /// The columns after the first that many records fill, none of them with a number or a placeholder.
    pub fn columns_without_numbers(&self) -> Vec<u32> {
        let has_none = |column: &Column| {
            column.filled >= 20 && column.texts + column.dates + column.booleans == column.filled
        };
        self.columns.iter().skip(1).filter(|(_, column)| has_none(column)).map(|(&index, _)| index).collect()
    }

    /// Whether nearly every record fills a column.
    pub fn is_always_filled(&self, column: &Column) -> bool {
        column.filled * 4 >= self.records * 3
    }

    /// The first column, if it is one that nearly every record fills.
    pub fn key(&self) -> Option<(u32, &Column)> {
        let (&index, column) = self.columns.first_key_value()?;
        self.is_always_filled(column).then_some((index, column))
    }

    /// The key's column, if it labels the records, so that a row without it may be their total. Fractions that
    /// go up and down are measures, unlike a numbering such as 1.1, 1.2.
    pub fn label_column(&self) -> Option<u32> {
        let (index, column) = self.key()?;
        let holds_measures = column.has_fractions && column.falls * 3 > column.filled;
        (!holds_measures).then_some(index)
    }

    /// Whether a row starts with words, where the records start with a number or a date.
    pub fn has_foreign_key(&self, row: &Row) -> bool {
        self.key().is_some_and(|(key, column)| row.cell(key).is_some_and(|cell| column.is_foreign(cell)))
    }
}

/// Some records without the footnotes, signatures or closing figures that follow a blank row or a
/// total under them. In a short table, those would hide what its columns hold.
pub fn without_tail(rows: &[Row]) -> &[Row] {
    let is_break = |row: &Row| row.gap > 0 || is_labelled_total(row);
    let Some(first_break) = (2..rows.len()).find(|&index| is_break(&rows[index])) else { return rows };
    let profile = Profile::of(&rows[..first_break]);
    let is_unlike = |row: &Row| {
        let contrast = profile.contrast(row);
        let lacks_key = profile.key().is_some_and(|(key, _)| row.cell(key).is_none());
        row.count() == 1
            || is_labelled_total(row)
            || profile.has_foreign_key(row)
            || contrast.names > 0 && (contrast.values == 0 || lacks_key)
    };
    let after_records = rows.iter().rposition(|row| !is_unlike(row)).map_or(0, |last| last + 1);
    let end = (after_records.max(first_break)..rows.len()).find(|&index| is_break(&rows[index]));
    let end = end.unwrap_or(rows.len());
    // More of them than there are records may as well be the records.
    if rows[end..].iter().filter(|row| row.count() >= profile.usual_count).count() > end {
        return rows;
    }
    &rows[..end]
}

fn running_formulas(rows: &[&Row]) -> Vec<u32> {
    let Some(middle) = rows.get(rows.len() / 2) else { return Vec::new() };
    let is_running = |&column: &u32| {
        let aggregates = |row: &&Row| row.cell(column).is_some_and(|cell| cell.aggregates);
        let longest = rows.split(|row| !aggregates(row)).map(<[_]>::len).max().unwrap_or(0);
        longest > 2 && longest * 2 > rows.len()
    };
    middle.cells.iter().filter(|cell| cell.aggregates).map(|cell| cell.column).filter(is_running).collect()
}

fn is_labelled_total(row: &Row) -> bool {
    let text = &row.first().text;
    words::may_be_total(text) && words::total_label(text) > Some(words::TotalLabel::Vague)
}

/// Whether the first of some rows reads as names over the values in the next few.
pub fn heads_values(rows: &[Row]) -> bool {
    let Some((names, below)) = rows.split_first() else { return false };
    let records = below.iter().skip_while(|row| !row.cells.iter().any(Cell::is_value)).take(10);
    let mut is_first = true;
    let together = records.take_while(|row| std::mem::take(&mut is_first) || row.gap == 0);
    let starts_soon = below.iter().take(3).any(|row| row.cells.iter().any(Cell::is_value));
    starts_soon && Profile::of(together).contrast(names).is_header()
}

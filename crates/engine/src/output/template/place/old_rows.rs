//! The rows that are under a header already: where the records end, and where the footer starts.
//!
//! From the top there are records, then perhaps the blank lines of a form, then perhaps a gap. The next
//! filled row starts the footer: totals, notes, another table.

use std::collections::VecDeque;
use std::ops::{ControlFlow, RangeInclusive};

use super::header::HeaderMatch;
use super::pattern;
use crate::diagnostic::Result;
use crate::ooxml::Package;
use crate::ooxml::formula::{self, Reference, Token};
use crate::ooxml::rows::{Cell, Row, SavedRow, SharedFormulas, each_row};
use crate::range::Area;

/// The sample has the first rows and the last, up to this many in all.
const SAMPLE_ROWS: usize = 1000;
const FIRST_ROWS: usize = 50;
/// How many rows of a footer are looked at. More records than this under a total make it a subtotal.
const FOOTER_ROWS: usize = 30;
/// The functions that make a total of cells which they do not name one by one.
const TOTALLING: [&str; 9] =
    ["SUM", "SUBTOTAL", "AGGREGATE", "AVERAGE", "SUMPRODUCT", "COUNT", "COUNTA", "MIN", "MAX"];

/// What was found from the first data row down.
#[derive(Default)]
pub struct OldRows {
    /// How many rows there are up to the last record.
    pub records: u32,
    /// How many there are with those after it that have just formulas, or that are in its table.
    pub filled: u32,
    /// How many there are with the blank lines of a form too.
    pub lines: u32,
    /// The first data row, filled or not.
    pub first: SavedRow,
    /// Some of the filled rows, in order.
    pub sample: VecDeque<SavedRow>,
    /// The first filled row under them.
    pub footer: Option<u32>,
    /// The subtotals and captions among the records.
    pub others: Vec<u32>,
    /// Whether the last record has few values, so that it may be a note.
    pub is_last_doubtful: bool,
    /// Whether a cell above or beside the rows has a formula.
    pub has_formulas_around: bool,
    pub formulas: SharedFormulas,
}

/// What is known beforehand of where rows that are not a table's end.
pub struct Bounds {
    /// Blank rows before this one do not end them.
    pub unbroken: u32,
    /// Something else starts in this row.
    pub limit: u32,
    /// Whether all that is there counts as rows, but for totals at the very end.
    pub takes_all: bool,
    pub appends: bool,
    /// The merged cells in the rows' columns.
    pub merged: Vec<Area>,
}

struct RowSurvey<'a> {
    layout: &'a HeaderMatch<'a>,
    span: RangeInclusive<u32>,
    bounds: Bounds,
    old: OldRows,
    /// The last row of totals, and the rows under it that look like records.
    totals: Option<u32>,
    resumed: Vec<SavedRow>,
    /// How many rows have been seen since it was clear that no more records come.
    past_the_end: usize,
}

impl OldRows {
    pub fn find(package: &Package, part: &str, layout: &HeaderMatch, bounds: Bounds) -> Result<OldRows> {
        let mut old = OldRows::default();
        if let Some(table) = layout.table {
            let (first, count) = table.data_rows();
            (old.filled, old.lines) = (count, count);
            old.footer = table.has_totals.then_some(first + count);
        }
        let (span, resumed) = (layout.span(), Vec::new());
        let mut survey = RowSurvey { layout, span, bounds, old, totals: None, resumed, past_the_end: 0 };
        each_row(package, part, |row| {
            survey.see(row);
            Ok(if survey.past_the_end > FOOTER_ROWS {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            })
        })?;
        if layout.table.is_none() && !survey.bounds.takes_all {
            survey.give_back_notes();
        }
        survey.pass_merged_cells();
        Ok(survey.old)
    }
}

impl RowSurvey<'_> {
    fn cells<'r>(&self, row: &Row<'r>) -> impl Iterator<Item = Cell<'r>> + use<'r> {
        // Cells may be stored out of order.
        let span = self.span.clone();
        row.cells().filter(move |cell| span.contains(&cell.at.column))
    }

    fn cell<'r>(&self, row: &Row<'r>, column: u32) -> Option<Cell<'r>> {
        self.cells(row).find(|cell| cell.at.column == column)
    }

    /// Whether the link has a column for a cell.
    fn is_links(&self, cell: &Cell) -> bool {
        self.layout.columns[(cell.at.column - self.span.start()) as usize].1.is_some()
    }

    /// The values in the link's columns that are no formula's.
    fn typed<'r>(&self, row: &Row<'r>) -> Vec<Cell<'r>> {
        self.cells(row).filter(|cell| self.is_links(cell) && cell.is_filled() && !cell.has_formula).collect()
    }

    fn last(&self) -> Row<'_> {
        self.old.sample.back().map(SavedRow::row).unwrap_or_default()
    }

    fn see(&mut self, row: &Row) {
        self.old.formulas.note(row);
        let depth = row.number.checked_sub(self.layout.first.row);
        if !self.old.has_formulas_around && row.has_formula() {
            let is_around = |cell: &Cell| depth.is_none() || !self.span.contains(&cell.at.column);
            self.old.has_formulas_around = row.cells().filter(is_around).any(|cell| cell.has_formula);
        }
        let Some(depth) = depth else { return };
        if depth == 0 {
            self.old.first.save(row);
        }
        let is_next = depth == self.old.lines && self.old.footer.is_none() && self.layout.table.is_none();
        if !self.cells(row).any(|cell| cell.is_filled()) {
            self.old.lines += u32::from(is_next && self.is_ruled(row));
        } else if self.layout.table.is_some() && depth < self.old.lines {
            self.take(row, self.is_filled_down(row));
        } else if self.layout.table.is_some() {
            self.end_at(row);
        } else {
            self.see_filled(row, depth, is_next);
        }
    }

    fn see_filled(&mut self, row: &Row, depth: u32, is_next: bool) {
        let is_in_reach = self.bounds.takes_all || row.number < self.bounds.limit;
        if self.past_the_end > 0 || self.layout.needs_header || !is_in_reach {
            self.add_summed_lines(row);
            self.end_at(row);
        } else if self.is_totals(row) {
            self.see_totals(row);
        } else if is_next && self.is_filled_down(row) {
            self.take(row, true);
        } else if self.bounds.takes_all {
            self.resume();
            self.take(row, false);
        } else if self.totals.is_none() && (depth == self.old.filled || row.number < self.bounds.unbroken) {
            self.take(row, false);
        } else if !self.looks_like_a_record(row, depth) {
            self.end_at(row);
        } else if self.totals.is_none() {
            self.take(row, false);
        } else {
            self.resumed.push(SavedRow::of(row));
            if self.resumed.len() > FOOTER_ROWS {
                self.resume();
            }
        }
    }

    fn end_at(&mut self, row: &Row) {
        self.old.footer.get_or_insert(row.number);
        self.past_the_end += 1;
    }

    /// Takes a row as one of the old ones. A blank line has no record.
    fn take(&mut self, row: &Row, is_blank_line: bool) {
        let (old, count) = (&mut self.old, row.number - self.layout.first.row + 1);
        old.filled = old.filled.max(count);
        old.lines = old.lines.max(count);
        if !is_blank_line {
            old.records = count;
        }
        let reused = (old.sample.len() == SAMPLE_ROWS).then(|| old.sample.remove(FIRST_ROWS));
        let mut saved = reused.flatten().unwrap_or_default();
        saved.save(row);
        old.sample.push_back(saved);
    }

    /// The totals that have been met were subtotals, since the records go on.
    fn resume(&mut self) {
        self.old.others.extend(self.old.footer.take());
        self.totals = None;
        for row in std::mem::take(&mut self.resumed) {
            self.take(&row.row(), false);
        }
    }

    /// What looks like records under a total is a footer's tax or discount, unless it has a total of its own.
    fn see_totals(&mut self, row: &Row) {
        let first = self.layout.first.row;
        let ranges = self.summed_rows(row);
        let resumed_at = self.resumed.first().map(|resumed| resumed.row().number);
        let sums_resumed = |range: &&RangeInclusive<u32>| {
            resumed_at.is_some_and(|at| range.contains(&at)) && range.start() < range.end()
        };
        let is_group = ranges.iter().filter(sums_resumed).any(|range| Some(*range.start()) > self.totals);
        if is_group || ranges.iter().filter(sums_resumed).any(|range| *range.start() <= first) {
            self.resume();
        }
        if is_group {
            let (old, count) = (&mut self.old, row.number - first + 1);
            (old.records, old.filled, old.lines) = (count, count, count);
            old.others.push(row.number);
        } else {
            self.old.footer.get_or_insert(row.number);
            self.add_summed_lines(row);
        }
        self.totals = Some(row.number);
    }

    /// Blank rows that a footer sums up with the records are lines, ruled or not.
    fn add_summed_lines(&mut self, row: &Row) {
        let (first, footer) = (self.layout.first.row, self.old.footer.unwrap_or(row.number));
        for range in self.summed_rows(row) {
            if *range.start() <= first && (first..footer).contains(range.end()) {
                self.old.lines = self.old.lines.max(range.end() - first + 1);
            }
        }
    }

    /// The rows of the ranges over the block's columns that a row's formulas read.
    fn summed_rows(&self, row: &Row) -> Vec<RangeInclusive<u32>> {
        let formulas: Vec<_> = row.cells().filter_map(|cell| self.old.formulas.of(&cell)).collect();
        let ranges = formulas.iter().flat_map(|formula| formula::references(&formula.text));
        let ranges = ranges.filter(|range| range.to.is_some() && self.is_in_block(range));
        ranges.filter_map(|range| range.rows()).map(|(top, bottom)| top.index..=bottom.index).collect()
    }

    fn is_in_block(&self, reference: &Reference) -> bool {
        reference.sheet.is_none() && reference.has_any_of(&self.span)
    }

    /// Whether a blank row has the formats of the rows above, as the lines of a form do.
    fn is_ruled(&self, row: &Row) -> bool {
        let above: Vec<Row> =
            self.old.sample.iter().take(2).chain([&self.old.first]).map(SavedRow::row).collect();
        let is_as_above = |cell: &Cell| {
            above.iter().any(|row| self.cell(row, cell.at.column).is_some_and(|it| it.style == cell.style))
        };
        let styled = self.cells(&self.old.first.row()).filter(|cell| cell.style != 0).count();
        2 * self.cells(row).filter(|cell| cell.style != 0).filter(is_as_above).count() > styled
    }

    /// Whether a row has only formulas that were filled down ahead of the records.
    fn is_filled_down(&self, row: &Row) -> bool {
        self.cells(row).filter(Cell::is_filled).all(|cell| {
            let has_one = |row: &Row| self.cell(row, cell.at.column).is_some_and(|above| above.has_formula);
            !self.is_links(&cell)
                && cell.has_formula
                && (has_one(&self.old.first.row()) || has_one(&self.last()))
        })
    }

    /// Whether a formula of the row sums up the rows above, and is not one more of their own formulas.
    fn is_totals(&self, row: &Row) -> bool {
        if !row.has_formula() {
            return false;
        }
        let (last, first) = (self.last(), self.layout.first.row);
        let (typed, typed_above) = (self.typed(row), self.typed(&last));
        let has_numbers = |cells: &[Cell]| cells.iter().any(|cell| !cell.is_text());
        let has_few_values =
            2 * typed.len() <= typed_above.len().max(2) || has_numbers(&typed_above) && !has_numbers(&typed);
        let has_fewer_values = has_few_values && (typed.len() < typed_above.len() || typed_above.is_empty());
        let sums_up = |cell: Cell| {
            let Some(formula) = self.old.formulas.of(&cell) else { return false };
            let above = self.cell(&last, cell.at.column).and_then(|above| self.old.formulas.of(&above));
            if above.is_some_and(|above| {
                pattern::are_alike((&above.text, last.number), (&formula.text, row.number))
            }) {
                return false;
            }
            let (mut reads_own_row, mut reads_above, mut sums_own_column) = (false, false, false);
            let (mut is_totalling, mut reads_elsewhere) = (false, formula.text.contains("INDIRECT("));
            for token in formula::tokens(&formula.text) {
                match token {
                    Token::Cells(cells, _) if self.is_in_block(&cells) => match cells.rows() {
                        Some((top, bottom))
                            if top.is_fixed != bottom.is_fixed && bottom.index == row.number =>
                        {
                            return false;
                        }
                        Some((top, bottom)) => {
                            let is_above = top.index < row.number && bottom.index >= first;
                            let is_own_range =
                                cells.to.is_some() && cells.columns().contains(&cell.at.column);
                            reads_own_row |= bottom.index == row.number;
                            reads_above |= is_above;
                            sums_own_column |= is_above && is_own_range && top.index <= first;
                        }
                        None => reads_elsewhere = true,
                    },
                    Token::Function(name) => is_totalling |= TOTALLING.contains(&name),
                    Token::Sheet(..) => {}
                    _ => reads_elsewhere = true,
                }
            }
            let is_in_place_of_a_value = self.is_links(&cell);
            let reads_rows = reads_above || is_totalling && reads_elsewhere && is_in_place_of_a_value;
            let is_sum_of_column = sums_own_column && !reads_own_row;
            is_sum_of_column || has_fewer_values && reads_rows && (is_in_place_of_a_value || !reads_own_row)
        };
        let has_fewer_or_a_range = has_fewer_values || row.element.inner.contains(':');
        has_fewer_or_a_range && self.cells(row).any(sums_up)
    }

    /// Whether a row is mostly filled, with the formats and the kinds of value of the last record.
    fn looks_like_a_record(&self, row: &Row, depth: u32) -> bool {
        let look = |cell: Cell| (cell.at.column, cell.style, cell.has_formula || cell.is_text());
        let before: Vec<_> = self.cells(&self.last()).filter(Cell::is_filled).map(look).collect();
        let now: Vec<_> = self.cells(row).filter(Cell::is_filled).map(look).collect();
        let differs = |look: &(u32, u32, bool)| before.iter().any(|other| other.0 == look.0 && other != look);
        let is_mostly_filled = now.len() >= 2 && 2 * now.len() > self.layout.columns.len();
        is_mostly_filled && (depth == 1 || !before.is_empty()) && !now.iter().any(differs)
    }

    /// The last rows belong to the footer if they have few values, and are unlike the full records too.
    fn give_back_notes(&mut self) {
        let sample = self.old.sample.clone();
        let rows: Vec<Row> = sample.iter().map(SavedRow::row).collect();
        let counts: Vec<usize> = rows.iter().map(|row| self.typed(row).len()).collect();
        let most = counts.iter().copied().max().unwrap_or(0);
        let is_sparse = |count: usize| 2 * count <= most;
        let full: Vec<&Row> =
            rows.iter().zip(&counts).filter(|(_, n)| !is_sparse(**n)).map(|it| it.0).collect();
        let mut kept = rows.len();
        while kept > 1 && is_sparse(counts[kept - 1]) && !self.is_filled_down(&rows[kept - 1]) {
            if !self.is_unlike(&rows[kept - 1], &full) {
                self.old.is_last_doubtful = true;
                break;
            }
            kept -= 1;
        }
        let Some(note) = rows.get(kept) else { return };
        self.old.footer = Some(note.number);
        (self.old.records, self.old.filled, self.old.lines) = (0, 0, 0);
        self.old.sample.clear();
        for row in &rows[..kept] {
            self.take(row, self.is_filled_down(row));
        }
    }

    /// Whether a row is merged, formatted or typed as no record is, or lacks the formulas that all have.
    fn is_unlike(&self, row: &Row, records: &[&Row]) -> bool {
        let is_merged_in = |number: u32| self.bounds.merged.iter().any(|area| area.first.row == number);
        let is_merged = is_merged_in(row.number) && !is_merged_in(self.layout.first.row);
        let is_odd = |cell: Cell| {
            let in_records = records.iter().filter_map(|record| self.cell(record, cell.at.column));
            let mut in_records = in_records.filter(Cell::is_filled).peekable();
            in_records.peek().is_some()
                && in_records.all(|other| other.style != cell.style || cell.is_text() && !other.is_text())
        };
        let has_formula = |row: &Row| self.cells(row).any(|cell| cell.has_formula);
        // People add records to a list by hand, and leave its formulas out.
        let lacks_formulas = row.number >= self.bounds.unbroken
            && !has_formula(row)
            && !records.is_empty()
            && records.iter().all(|record| has_formula(record));
        is_merged || lacks_formulas || self.cells(row).filter(Cell::is_filled).any(is_odd)
    }

    /// Appended rows start below the merged cells of the last record.
    fn pass_merged_cells(&mut self) {
        let (first, bounds, old) = (self.layout.first.row, &self.bounds, &mut self.old);
        let end = first + old.records;
        let held =
            bounds.merged.iter().filter(|area| bounds.takes_all || (first..end).contains(&area.first.row));
        let merged_end = held.map(|area| area.last.row + 1).fold(end, u32::max);
        let is_clear = bounds.takes_all || old.footer.is_none_or(|footer| footer >= merged_end);
        if bounds.appends && merged_end > end && self.layout.table.is_none() && is_clear {
            old.records = merged_end - first;
            old.filled = old.filled.max(old.records);
            old.lines = old.lines.max(old.records);
            old.footer = old.footer.filter(|&footer| footer >= merged_end);
        }
    }
}

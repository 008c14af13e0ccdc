//! The rows that are under a header already: where they end, and what lies below them.

use std::ops::{ControlFlow, RangeInclusive};

use super::formula::{self, Token};
use super::header::Layout;
use super::scan::{self, Cell, Formulas, Row, SavedRow, unescaped};
use crate::diagnostic::Result;
use crate::ooxml::Package;
use crate::range::{Area, CellRef};

/// What was found from the first data row down.
#[derive(Default)]
pub struct OldRows {
    /// How many there are.
    pub count: u32,
    /// How many of them there are up to the last with a record; the rest wait for one.
    pub records: u32,
    pub first: SavedRow,
    pub last: SavedRow,
    /// The totals directly under them.
    pub totals: Option<SavedRow>,
    /// The first filled cell below all that.
    pub obstacle: Option<CellRef>,
    /// Whether the row after them is formatted too, as on a printed form.
    pub is_ruled: bool,
    pub formulas: Formulas,
}

/// What is known beforehand of where rows that are not a table's end.
pub struct Bounds {
    /// Blank rows before this one do not end them.
    pub unbroken: u32,
    /// Something else starts in this row.
    pub limit: u32,
    /// Whether all that is there counts as rows, but for totals at the very end.
    pub takes_all: bool,
    /// The merged cells that appended rows must not start inside.
    pub merged: Vec<Area>,
}

struct Survey<'a> {
    layout: &'a Layout<'a>,
    span: RangeInclusive<u32>,
    bounds: Bounds,
    old: OldRows,
}

impl OldRows {
    pub fn find(package: &Package, part: &str, layout: &Layout, bounds: Bounds) -> Result<OldRows> {
        let mut old = OldRows::default();
        if let Some(table) = layout.table {
            (old.count, old.totals) = (table.data_rows().1, table.has_totals.then(SavedRow::default));
        }
        let mut survey = Survey { layout, span: layout.span(), bounds, old };
        scan::each_row(package, part, |row| {
            survey.see(row);
            Ok(if survey.old.obstacle.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        survey.pass_merged_cells();
        Ok(survey.old)
    }
}

impl Survey<'_> {
    fn cells<'r>(&self, row: &Row<'r>) -> impl Iterator<Item = Cell<'r>> + use<'r> {
        let (left, right) = (*self.span.start(), *self.span.end());
        row.cells()
            .skip_while(move |cell| cell.at.column < left)
            .take_while(move |cell| cell.at.column <= right)
    }

    fn see(&mut self, row: &Row) {
        self.old.formulas.note(row);
        let Some(depth) = row.number.checked_sub(self.layout.first.row) else { return };
        if depth == 0 {
            self.old.first.save(row);
        }
        let is_next = depth == self.old.count;
        if let Some(totals) = self.old.totals.as_mut().filter(|_| is_next && self.layout.table.is_some()) {
            return totals.save(row);
        }
        let Some(filled) = self.cells(row).find(Cell::is_filled) else {
            self.old.is_ruled |= is_next && self.cells(row).any(|cell| cell.style() != 0);
            return;
        };
        let is_in_reach = self.bounds.takes_all || row.number < self.bounds.limit;
        let is_free = self.layout.table.is_none() && !self.layout.needs_header && is_in_reach;
        let is_totals = is_free && self.is_totals(row);
        if is_totals && self.old.totals.is_none() && depth == self.old.count.max(1) {
            self.old.totals.insert(SavedRow::default()).save(row);
        } else if is_free && (self.bounds.takes_all || !is_totals && self.goes_on(row, depth)) {
            (self.old.count, self.old.totals, self.old.is_ruled) = (depth + 1, None, false);
            self.take(row, depth, is_next);
        } else if depth < self.old.count {
            self.take(row, depth, true);
        } else {
            self.old.obstacle = Some(filled.at);
        }
    }

    /// The last record reaches as far down as its merged cells do.
    fn pass_merged_cells(&mut self) {
        let (first, old) = (self.layout.first.row, &mut self.old);
        let end = first + old.records;
        let held = self
            .bounds
            .merged
            .iter()
            .filter(|area| self.bounds.takes_all || (first..end).contains(&area.first.row));
        let end = held.map(|area| area.last.row + 1).fold(end, u32::max);
        if end > first + old.records
            && self.layout.table.is_none()
            && (old.totals.is_none() || self.bounds.takes_all)
        {
            (old.records, old.count, old.totals) = (end - first, old.count.max(end - first), None);
        }
    }

    fn take(&mut self, row: &Row, depth: u32, is_next: bool) {
        // Formulas that were filled down ahead of the records are no record.
        let is_filled_down = |cell: Cell| {
            let (_, source) = self.layout.columns.get((cell.at.column - self.span.start()) as usize)?;
            let above = || self.cells(&self.old.first.row()).find(|above| above.at.column == cell.at.column);
            Some(source.is_none() && cell.has_formula() && above()?.has_formula())
        };
        if !is_next || !self.cells(row).filter(Cell::is_filled).all(|cell| is_filled_down(cell) == Some(true))
        {
            self.old.records = depth + 1;
        }
        self.old.last.save(row);
    }

    /// Whether a cell of the row sums up its own column, from the first row. A running total does
    /// too, but has a `$` at one end only.
    fn is_totals(&self, row: &Row) -> bool {
        let sums_up = |cell: Cell| {
            let text = cell.element.child("f").map_or("", |formula| formula.inner);
            let covers = |token: &Token| {
                let Token::Cells(range, _) = token else { return false };
                let is_own =
                    range.sheet.is_none() && range.to.is_some() && range.columns().contains(&cell.at.column);
                range.rows().filter(|_| is_own).is_some_and(|(top, bottom)| {
                    let first = self.layout.first.row;
                    let is_running = top.is_fixed != bottom.is_fixed;
                    top.index <= first && (first..row.number).contains(&bottom.index) && !is_running
                })
            };
            text.contains(':') && formula::tokens(&unescaped(text)).iter().any(covers)
        };
        row.has_formula() && self.cells(row).any(sums_up)
    }

    /// Whether a filled row is one more of the old rows. After a blank row or a subtotal it must
    /// look like them: mostly filled, with the same formats and the same kinds of value.
    fn goes_on(&self, row: &Row, depth: u32) -> bool {
        if self.old.totals.is_none() && (depth == self.old.count || row.number < self.bounds.unbroken) {
            return true;
        }
        let look = |cell: &Cell| (cell.at.column, cell.style(), cell.has_formula() || cell.is_text());
        let before: Vec<_> =
            self.cells(&self.old.last.row()).filter(Cell::is_filled).map(|cell| look(&cell)).collect();
        let now: Vec<_> = self.cells(row).filter(Cell::is_filled).map(|cell| look(&cell)).collect();
        let differs = |look: &(u32, u32, bool)| before.iter().any(|other| other.0 == look.0 && other != look);
        let is_mostly_filled = now.len() >= 2 && 2 * now.len() > self.layout.columns.len();
        is_mostly_filled && (depth == 1 || !before.is_empty()) && !now.iter().any(differs)
    }
}

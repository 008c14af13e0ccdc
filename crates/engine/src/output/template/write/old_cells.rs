//! Rewrites the rows of a sheet that is filled, or that depends on one that is.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::ControlFlow;

use super::merge::{Cells, Merger, RowStream, row_xml};
use crate::diagnostic::Result;
use crate::ooxml::Package;
use crate::ooxml::formula::{self, Token};
use crate::ooxml::rows::{Cell, Row, SharedFormulas, each_row};
use crate::output::template::book::stale::Stale;
use crate::output::template::place::fill::{Fill, SheetFills};
use crate::output::template::place::resize::{Resizer, Sense, shifted};
use crate::range::{Area, CellRef};
use crate::table::{EXCEL_ROWS, Rows};

/// The new rows of a block: its header, its records and any blank ones.
pub fn new_rows(fill: &mut Fill, resizer: &Resizer) -> Vec<RowStream> {
    let (block, written) = (&fill.block, fill.written());
    let sense = Sense::Carried(block.start());
    let changes = |(text, _): &(String, CellRef)| resizer.text(text, &block.sheet, sense) != *text;
    let is_rewritten = fill.offset != 0 || block.model.formulas.iter().any(changes);
    let mut streams = vec![RowStream::of_pieces(written.start, std::mem::take(&mut fill.pieces))];
    streams.extend(block.header.iter().map(|xml| RowStream::of_xml(block.first - 1, xml.clone())));
    let mut blank = Rows::default();
    for _ in written.start + fill.records..written.end {
        blank.push_row([crate::table::Cell::EMPTY]);
    }
    let mut xml = Vec::new();
    block.encoder.push_rows(&mut xml, &mut vec![0; block.encoder.marks()], fill.records.into(), &blank);
    streams.push(RowStream::of_xml(written.start + fill.records, String::from_utf8_lossy(&xml).into_owned()));
    match is_rewritten {
        true => streams.into_iter().map(|stream| stream.rewritten(fill.offset, sense)).collect(),
        false => streams,
    }
}

/// Decides what becomes of each old cell.
pub struct OldCells<'a> {
    sheet: SheetFills<'a>,
    stale: &'a Stale,
    /// For each fill, whether the formulas of its rows read nothing that new rows change.
    settled: Vec<bool>,
    /// Cells that hold results without a formula: those of pivots, and of the arrays met so far.
    results: Vec<Area>,
    /// Whether any formula was met.
    pub has_formulas: bool,
}

impl<'a> OldCells<'a> {
    pub fn new(sheet: SheetFills<'a>, stale: &'a Stale, results: Vec<Area>) -> Self {
        let mut cells = OldCells { sheet, stale, settled: Vec::new(), results, has_formulas: false };
        let is_settled = |fill: &Fill| {
            fill.block.model.formulas.iter().all(|(text, at)| cells.looks_back(text, *at, fill))
        };
        cells.settled = sheet.fills.iter().map(is_settled).collect();
        cells
    }

    /// Writes the old rows of a part, and the new rows among them.
    pub fn merge_into(&mut self, merger: &mut Merger, package: &Package, part: &str) -> Result<()> {
        if self.sheet.changes.moves_any() {
            merger.streams.insert(0, self.moved_rows());
        }
        let mut formulas = SharedFormulas::default();
        each_row(package, part, |row| {
            formulas.note(row);
            self.write(row, &formulas, merger).map(ControlFlow::Continue)
        })
    }

    /// The cells that move, in their new places. They are all under the topmost block that changes its length.
    fn moved_rows(&mut self) -> RowStream {
        let SheetFills { fills, changes, .. } = self.sheet;
        let moving =
            fills.iter().filter(|fill| fill.block.around.band.is_some() && fill.change().growth() != 0);
        let Some(top) = moving.min_by_key(|fill| fill.block.end()) else { return RowStream::default() };
        let mut moved: BTreeMap<i64, (String, Cells)> = BTreeMap::new();
        for saved in top.block.around.rows.iter().flatten() {
            let row = saved.row();
            let to = |offset: i64| i64::from(row.number) + offset;
            let (offset, is_cleared) = (self.sheet.row_offset(row.number), self.is_cleared(&row));
            if offset != 0 && !is_cleared {
                moved.entry(to(offset)).or_default().0 = row.element.attributes_but(&["r", "spans"]);
            }
            for cell in row.cells() {
                let offset = changes.offset(cell.at);
                if offset != 0
                    && let Some(xml) = self.fate(&cell, offset, &top.block.around.shared_formulas)
                {
                    moved.entry(to(offset)).or_default().1.insert(cell.at.column, xml);
                }
            }
        }
        // Only formats can be pushed off the sheet: the plan has checked the rest.
        let rows = moved.range(0..i64::from(EXCEL_ROWS));
        RowStream::with_gaps(
            rows.map(|(&row, (attributes, cells))| row_xml(row as u32, attributes, cells)).collect(),
        )
    }

    fn is_cleared(&self, row: &Row) -> bool {
        self.sheet.fills.iter().any(|fill| fill.clears(row.number))
    }

    /// Writes what stays of a row where it is.
    fn write(&mut self, row: &Row, formulas: &SharedFormulas, merger: &mut Merger) -> Result<()> {
        let changes = self.sheet.changes;
        self.results.retain(|area| area.last.row >= row.number);
        let is_cleared = self.is_cleared(row);
        let is_moved = changes.moves_any() && self.sheet.row_offset(row.number) != 0;
        let is_under_a_footer =
            changes.moves_any() && self.sheet.fills.iter().any(|fill| row.number >= fill.block.end());
        let has_results = self.results.iter().any(|area| area.first.row <= row.number);
        let is_plain =
            row.is_numbered && !is_cleared && !is_under_a_footer && !has_results && !row.has_formula();
        if is_plain && !merger.advance_to(row.number)? {
            return merger.copy(row);
        }
        let staying = row.cells().filter(|cell| !is_under_a_footer || changes.offset(cell.at) == 0);
        let cells: Cells =
            staying.filter_map(|cell| Some((cell.at.column, self.fate(&cell, 0, formulas)?))).collect();
        if (is_cleared || is_moved) && cells.is_empty() {
            return Ok(());
        }
        // A filter may have hidden the row for the values that it had.
        let dropped: &[&str] = if is_cleared { &["r", "spans", "hidden"] } else { &["r", "spans"] };
        merger.advance_to(row.number)?;
        merger.merge(row.number, (!is_moved).then(|| row.element.attributes_but(dropped)), cells)
    }

    /// What an old cell that moves down by `offset` becomes; `None` if it goes.
    fn fate<'c>(&mut self, cell: &Cell<'c>, offset: i64, formulas: &SharedFormulas) -> Option<Cow<'c, str>> {
        let SheetFills { name, fills, resizer, changes } = self.sheet;
        let to = CellRef::new(shifted(cell.at.row, offset), cell.at.column);
        let formula = formulas.of(cell);
        let is_result = self.results.iter().any(|area| area.contains(cell.at));
        self.has_formulas |= formula.is_some();
        self.results.extend(formula.as_ref().and_then(|formula| formula.results));
        if let Some(fill) = fills.iter().find(|fill| fill.clears_cell(cell.at)) {
            return (fill.block.is_ruled && !fill.written().contains(&cell.at.row))
                .then(|| cell.emptied(to).into());
        }
        let Some(mut formula) = formula else {
            return Some(match is_result {
                true => cell.emptied(to).into(),
                false if cell.is_named && offset == 0 => cell.element.xml.into(),
                false => cell.rewritten(to, None, true).into(),
            });
        };
        formula.results = formula.results.map(|results| changes.area(results));
        // The next run that appends must find the header again.
        let mut keeps_result = fills.iter().any(|fill| fill.block.is_heading(cell.at));
        let is_among_rows = |fill: &Fill| fill.block.lines > 0 && fill.block.old_area().contains(cell.at);
        if let Some(own) = fills.iter().position(is_among_rows) {
            let block = &fills[own].block;
            let pinned = block.pinned(&formula.text, cell.at);
            let resized = resizer.text(&pinned, name, Sense::Carried(block.start()));
            if resized != pinned {
                formula.text = resized;
            } else if self.settled[own] && formula.results.is_none() && cell.at.row < block.first + block.kept
            {
                keeps_result = self.looks_back(&pinned, cell.at, &fills[own]);
            }
        } else {
            let tables = fills.iter().filter_map(|fill| fill.block.table.as_ref());
            if let Some(table) = { tables }.find(|table| table.area.contains(cell.at)) {
                formula.text = formula::qualified(&formula.text, &table.name);
            }
            formula.text = resizer.text(&formula.text, name, Sense::Formula);
        }
        Some(cell.rewritten(to, Some(&formula), keeps_result).into())
    }

    /// Whether a formula reads only its own block, no further down than its own row, and what does
    /// not change. Appending leaves its result right.
    fn looks_back(&self, text: &str, at: CellRef, fill: &Fill) -> bool {
        let (block, columns) = (&fill.block, &fill.block.columns);
        formula::tokens(text).iter().all(|token| match token {
            Token::Cells(cells, _) if cells.sheet.is_none() => {
                let is_inside =
                    columns.contains(cells.columns().start()) && columns.contains(cells.columns().end());
                let is_above = |(top, bottom): (formula::Line, formula::Line)| {
                    let is_growing = bottom.is_fixed && cells.to.is_some();
                    top.index + 1 >= block.first && bottom.index <= at.row && !is_growing
                };
                is_inside && cells.rows().is_some_and(is_above)
            }
            Token::Table("", brackets) => brackets.contains(formula::THIS_ROW),
            other => other.word().is_none_or(|word| !self.stale.has(&word)),
        })
    }
}

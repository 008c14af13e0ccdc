//! Rewrites the rows of a sheet that is filled, or that depends on one that is.

use std::borrow::Cow;
use std::ops::ControlFlow;

use super::fill::Fill;
use super::formula::{self, Token};
use super::merge::{Cells, Feed, Merger};
use super::resize::{Resizer, Sense};
use super::scan::{self, Cell, Formula, Formulas, Row};
use super::stale::Stale;
use crate::diagnostic::Result;
use crate::ooxml::Package;
use crate::range::{Area, CellRef};
use crate::table::Rows;

/// The new rows of a block: its header, its records and its totals.
pub fn feeds(fill: &mut Fill, resizer: &Resizer) -> Vec<Feed> {
    let (block, written) = (&fill.block, fill.written());
    let mut feeds: Vec<Feed> =
        block.header.iter().map(|xml| Feed::of_xml(block.first - 1, xml.clone())).collect();
    feeds.extend(totals(fill, resizer));
    if fill.records == 0 && !written.is_empty() {
        let (mut blank, mut xml) = (Rows::default(), Vec::new());
        blank.push_row([crate::table::Cell::EMPTY]);
        block.encoder.push_rows(&mut xml, &mut vec![0; block.encoder.columns.len()], 0, &blank);
        feeds.push(Feed::of_xml(written.start, String::from_utf8_lossy(&xml).into_owned()).resized(true));
    }
    let changes = |(text, _): &(String, CellRef)| resizer.text(text, &block.sheet, Sense::Repeated) != *text;
    let needs_resizing = block.formulas.iter().any(changes);
    feeds.push(Feed::of_pieces(written.start, std::mem::take(&mut fill.pieces)).resized(needs_resizing));
    feeds
}

fn totals(fill: &Fill, resizer: &Resizer) -> Option<Feed> {
    let (saved, formulas) = fill.block.totals.as_ref()?;
    let (row, number) = (saved.row(), fill.last() + 1);
    let mut xml = format!("<row r=\"{}\"{}>", number + 1, row.element.attributes_but(&["r", "spans"]));
    for (cell, formula) in
        row.cells().zip(formulas).filter(|(cell, _)| fill.block.columns.contains(&cell.at.column))
    {
        let at = CellRef::new(number, cell.at.column);
        let formula = formula.clone().map(|formula| Formula {
            text: resizer.text(&formula.text, &fill.block.sheet, Sense::Formula),
            results: formula.results.map(|_| at.into()),
            ..formula
        });
        xml += &cell.rewritten(at, formula.as_ref(), formula.is_none());
    }
    Some(Feed::of_xml(number, xml + "</row>"))
}

/// Decides what becomes of each old cell.
pub struct OldCells<'a> {
    sheet: &'a str,
    fills: &'a [Fill],
    resizer: &'a Resizer,
    stale: &'a Stale,
    /// For each fill, whether the formulas of its rows read nothing that new rows change.
    settled: Vec<bool>,
    /// Cells that hold results without a formula: those of pivots, and of the arrays met so far.
    results: Vec<Area>,
    formulas: Formulas,
    /// Whether any formula was met.
    pub has_formulas: bool,
}

impl<'a> OldCells<'a> {
    pub fn new(
        sheet: &'a str,
        fills: &'a [Fill],
        resizer: &'a Resizer,
        stale: &'a Stale,
        results: Vec<Area>,
    ) -> Self {
        let formulas = Formulas::default();
        let mut cells = OldCells {
            sheet,
            fills,
            resizer,
            stale,
            settled: Vec::new(),
            results,
            formulas,
            has_formulas: false,
        };
        let is_settled =
            |fill: &Fill| fill.block.formulas.iter().all(|(text, at)| cells.looks_back(text, *at, fill));
        cells.settled = fills.iter().map(is_settled).collect();
        cells
    }

    /// Writes the old rows of a part, and the new rows among them.
    pub fn merge_into(&mut self, merger: &mut Merger, package: &Package, part: &str) -> Result<()> {
        scan::each_row(package, part, |row| self.write(row, merger).map(ControlFlow::Continue))
    }

    fn write(&mut self, row: &Row, merger: &mut Merger) -> Result<()> {
        self.results.retain(|area| area.last.row >= row.number);
        let is_cleared = self.fills.iter().any(|fill| fill.clears(row.number));
        let has_results = self.results.iter().any(|area| area.first.row <= row.number);
        if row.is_numbered
            && !is_cleared
            && !has_results
            && !row.has_formula()
            && !merger.advance_to(row.number)?
        {
            return merger.copy(row);
        }
        let cells: Cells = row.cells().filter_map(|cell| Some((cell.at.column, self.fate(&cell)?))).collect();
        if is_cleared && cells.is_empty() {
            return Ok(());
        }
        // A filter may have hidden the row for the values that it had.
        let dropped: &[&str] = if is_cleared { &["r", "spans", "hidden"] } else { &["r", "spans"] };
        merger.advance_to(row.number)?;
        merger.merge(row.number, Some(row.element.attributes_but(dropped)), cells)
    }

    /// What an old cell becomes; `None` if it goes.
    fn fate<'c>(&mut self, cell: &Cell<'c>) -> Option<Cow<'c, str>> {
        let formula = self.formulas.of(cell);
        let is_result = self.results.iter().any(|area| area.contains(cell.at));
        self.has_formulas |= formula.is_some();
        self.results.extend(formula.as_ref().and_then(|formula| formula.results));
        if let Some(fill) = self.fills.iter().find(|fill| fill.clears_cell(cell.at)) {
            return (fill.block.is_ruled && !fill.area().contains(cell.at)).then(|| cell.emptied().into());
        }
        let Some(mut formula) = formula else {
            return Some(match is_result {
                true => cell.emptied().into(),
                false if cell.is_named => cell.element.xml.into(),
                false => cell.rewritten(cell.at, None, true).into(),
            });
        };
        let is_among_rows = |fill: &Fill| {
            let block = &fill.block;
            block.columns.contains(&cell.at.column) && (block.first..=block.old_last()).contains(&cell.at.row)
        };
        let own = self.fills.iter().position(is_among_rows);
        let text = self.resizer.text(
            &formula.text,
            self.sheet,
            if own.is_some() { Sense::Repeated } else { Sense::Formula },
        );
        let is_settled =
            own.is_some_and(|at| self.settled[at] && self.looks_back(&text, cell.at, &self.fills[at]));
        // The next run that appends must find the header again.
        let is_heading = || self.fills.iter().any(|fill| fill.block.is_heading(cell.at));
        let keeps_result = is_settled && formula.results.is_none() || is_heading();
        formula.text = text;
        Some(cell.rewritten(cell.at, Some(&formula), keeps_result).into())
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
            Token::OwnTable(_) => false,
            other => other.word().is_none_or(|word| !self.stale.has(&word)),
        })
    }
}

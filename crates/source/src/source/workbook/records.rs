//! One table's rows, packed into batches.

use std::sync::Arc;

use super::cursor::Cursor;
use super::formats::{Line, UNREADABLE_FORMULA};
use super::layout::TableLayout;
use super::takes::Supplies;
use super::walk::Walk;
use crate::diagnostic::{Code, Result, Warning};
use crate::range::CellRef;
use crate::source::finder::Body;
use crate::source::{CellWarning, Fault, Origin, SourceBatch};
use crate::table::{Cell, Column, Kind, Rows};
use crate::text::quoted;

const BATCH_BYTES: usize = 256 << 10;

/// A table that is being read.
pub struct Records {
    pub cursor: Cursor,
    pub supplies: Supplies,
    /// The columns that give the numbers of their codes.
    pub stored: Vec<usize>,
    offsets: Vec<u32>,
    mixes_units: Vec<bool>,
    /// For each column, whether it holds dates, among which no number is a length of time.
    has_dates: Vec<bool>,
    block: Option<Walk>,
    later_blocks: std::vec::IntoIter<Walk>,
    origin: Arc<Origin>,
    warnings: Vec<Warning>,
    is_glance: bool,
}

impl Records {
    pub fn new(
        layout: TableLayout,
        cursor: Cursor,
        mut supplies: Supplies,
        origin: Origin,
        is_glance: bool,
    ) -> Self {
        let warnings = layout.warnings.into_iter().chain(supplies.warnings.drain(..)).collect();
        let (offsets, later_blocks) = (layout.offsets, layout.blocks.into_iter());
        let has_dates = |column: &Column| matches!(column.kind, Kind::Date | Kind::DateTime);
        Records {
            has_dates: layout.columns.iter().map(has_dates).collect(),
            cursor,
            supplies,
            stored: Vec::new(),
            offsets,
            mixes_units: layout.mixes_units,
            block: None,
            later_blocks,
            origin: Arc::new(origin),
            warnings,
            is_glance,
        }
    }

    pub fn is_done(&self) -> bool {
        self.block.is_none() && self.later_blocks.len() == 0
    }

    /// The next rows, which may be none.
    pub fn next_batch(&mut self) -> Result<SourceBatch> {
        let rows = Rows::with_capacity(BATCH_BYTES + BATCH_BYTES / 16);
        let mut batch = SourceBatch { rows, origin: Arc::clone(&self.origin), ..SourceBatch::default() };
        if self.block.is_none() {
            self.block = self.later_blocks.next();
            self.block.as_ref().map_or(Ok(()), |block| self.cursor.seek(block.next))?;
        }
        if let Some(mut block) = self.block.take() {
            let has_more = self.fill(&mut batch, &mut block)?;
            if has_more {
                self.block = Some(block);
            } else {
                self.warnings.extend(ending(&block));
            }
        }
        batch.warnings = self.warnings.drain(..).map(|warning| self.origin.locate(warning)).collect();
        Ok(batch)
    }

    /// Adds rows until the batch is full, and says whether the block may have more.
    fn fill(&mut self, batch: &mut SourceBatch, block: &mut Walk) -> Result<bool> {
        let left = block.area.first.column;
        let letters: Vec<u32> = self.offsets.iter().map(|offset| left + offset).collect();
        let is_plain = self.supplies.supplies.is_empty()
            && !self.mixes_units.contains(&true)
            && letters.last().is_some_and(|&last| last <= block.area.last.column);
        // Rows that are all empty weigh a byte a cell, so they are counted too.
        while batch.rows.weight() + 8 * batch.rows.len() < BATCH_BYTES {
            let Some(row) = block.step(&mut self.cursor)? else { return Ok(false) };
            let line = self.cursor.line().filter(|line| line.row == row);
            let plain_line =
                line.filter(|line| is_plain && !line.remarkable && self.cursor.merged().is_empty());
            if !plain_line.is_some_and(|line| line.copy_to(&mut batch.rows, &letters)) {
                self.push_values(batch, row, line, &letters, block);
                self.push_metadata(batch, row, left);
                batch.rows.end_row();
            }
            batch.numbers.push(u64::from(row) + 1);
        }
        Ok(true)
    }

    #[inline]
    fn push_values(
        &self,
        batch: &mut SourceBatch,
        row: u32,
        line: Option<Line>,
        letters: &[u32],
        block: &Walk,
    ) {
        let mut slot = 0;
        let fill_up_to = |batch: &mut SourceBatch, slot: &mut usize, end: u32| {
            while let Some(&letter) = letters.get(*slot).filter(|&&letter| letter < end) {
                let is_inside = letter <= block.area.last.column;
                batch.rows.push_cell(if is_inside {
                    self.cursor.merged_value(CellRef::new(row, letter))
                } else {
                    Cell::EMPTY
                });
                *slot += 1;
            }
        };
        for (column, cell) in
            line.iter().flat_map(Line::cells).take_while(|&(column, _)| column <= block.area.last.column)
        {
            fill_up_to(batch, &mut slot, column);
            if letters.get(slot) == Some(&column) {
                let remarkable = line.filter(|line| line.remarkable);
                let concern = remarkable.and_then(|line| line.concern(column, cell));
                let is_stored =
                    || self.stored.contains(&slot) || self.has_dates[slot] && cell.kind == Kind::Duration;
                let number = remarkable.filter(|_| is_stored()).and_then(|line| line.stored(column));
                let cell = number.unwrap_or(cell);
                let row = batch.rows.len();
                batch.remarks.extend(concern.map(|concern| CellWarning { row, column: slot, concern }));
                match line.filter(|_| self.mixes_units[slot] && cell.kind.is_numeric()) {
                    Some(line) => self.push_with_unit(&mut batch.rows, cell, line.style(column)),
                    None => batch.rows.push_cell(cell),
                }
                slot += 1;
            } else if block.area.is_open_right() && block.wants(column, &self.cursor) && !self.is_glance {
                batch.faults.push(stray(batch.rows.len(), CellRef::new(row, column), cell));
            }
        }
        fill_up_to(batch, &mut slot, u32::MAX);
    }

    /// Adds a number whose own spelling, for a column that is declared as text, has its unit.
    #[cold]
    fn push_with_unit(&self, rows: &mut Rows, cell: Cell, style: u16) {
        let spelt = self.cursor.styles().unit(style).map(|unit| format!("{} {unit}", cell.text));
        rows.push_cell(Cell { spelt: spelt.as_deref(), ..cell });
    }

    fn push_metadata(&self, batch: &mut SourceBatch, row: u32, left: u32) {
        let mut scratch = String::new();
        for index in 0..self.supplies.supplies.len() {
            let cell = self.supplies.cell(index, row, left, &self.cursor, &mut scratch);
            if cell.text == UNREADABLE_FORMULA {
                batch.faults.push(Fault {
                    row: Some(batch.rows.len()),
                    column: Some(self.offsets.len() + index),
                    reason: "its formula cannot be turned into text".to_owned(),
                    hint: Some("save the workbook as .xlsx".to_owned()),
                    ..Fault::default()
                });
            }
            batch.rows.push_cell(cell);
        }
    }
}

/// A value that would be lost, because its column was empty as far as the sample looked.
fn stray(row: usize, at: CellRef, cell: Cell) -> Fault {
    Fault {
        row: Some(row),
        column: None,
        value: cell.text.to_owned(),
        reason: format!("{at} holds {}, in a column that has no header", quoted(cell.text)),
        hint: Some("set range to the columns that you want, such as A:H".to_owned()),
    }
}

/// What users should hear once a block has ended.
fn ending(block: &Walk) -> Vec<Warning> {
    let mut warnings = block.body.as_ref().map(Body::warnings).unwrap_or_default();
    if let (None, Some(text)) = (block.stopped, &block.stop_at)
        && block.area.is_open_below()
    {
        let message = format!("no cell says {}, so the table was read to its end", quoted(text));
        warnings.push(Warning::new(Code::NoStop, message).settled_by("stop_at", &[]));
    }
    warnings
}

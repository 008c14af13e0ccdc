//! A block with the rows that one file puts in it, and what that comes to.

use std::ops::Range;
use std::sync::Arc;

use super::block::Block;
use super::resize::Change;
use crate::diagnostic::{Code, Error, Result, Warning};
use crate::output::Piece;
use crate::range::{Area, CellRef};
use crate::table::EXCEL_ROWS;
use crate::text::{counted, grouped};

pub struct Fill {
    pub block: Arc<Block>,
    pub link: usize,
    pub records: u32,
    pub pieces: Vec<Piece>,
    /// As [`Encoded::widest`](crate::output::Encoded::widest).
    pub widest: Vec<u8>,
}

impl Fill {
    /// The rows that are written. A block that is emptied keeps one, for its formats and formulas.
    pub fn written(&self) -> Range<u32> {
        let first = self.block.first + self.block.kept;
        first..first + self.records.max(u32::from(self.block.old > 0 && !self.block.appends))
    }

    pub fn last(&self) -> u32 {
        let least = if self.block.appends { self.block.old_last() } else { self.block.first };
        self.written().end.saturating_sub(1).max(least)
    }

    /// The old cells of these rows go.
    pub fn clears(&self, row: u32) -> bool {
        let block = &self.block;
        let is_totals = block.totals.is_some() && [block.old_last() + 1, self.last() + 1].contains(&row);
        block.replaces(row) || is_totals || self.written().contains(&row)
    }

    pub fn clears_cell(&self, cell: CellRef) -> bool {
        self.block.columns.contains(&cell.column) && self.clears(cell.row)
    }

    /// From its header to its totals.
    pub fn area(&self) -> Area {
        let (block, columns) = (&self.block, &self.block.columns);
        let first = CellRef::new(block.first - u32::from(block.header.is_some()), *columns.start());
        Area::between(first, CellRef::new(self.last() + u32::from(block.totals.is_some()), *columns.end()))
    }

    pub fn change(&self) -> Change {
        let block = &self.block;
        let (first, old_last, has_totals) = (block.first, block.old_last(), block.totals.is_some());
        Change { columns: block.columns.clone(), first, old_last, new_last: self.last(), has_totals }
    }

    /// How many of the added styles the file needs for this.
    pub fn styles_needed(&self) -> usize {
        let is_used =
            self.block.adds_styles.iter().zip(&self.widest).any(|(&adds, &widest)| adds && widest > 0);
        if is_used || self.block.header.is_some() { self.block.styles_mark } else { 0 }
    }

    /// Refuses rows that would run over something, and warns of what would hide them.
    pub fn check(&self) -> Result<Option<Warning>> {
        let (block, bottom) = (&self.block, self.area().last.row);
        let rows = counted(self.records.into(), "row");
        if bottom >= EXCEL_ROWS {
            return Err(Error::failed(format!("{rows} would go past Excel's last row")));
        }
        if let Some(obstacle) = block.obstacle.filter(|obstacle| self.records > 0 && obstacle.row <= bottom) {
            let fit = obstacle.row.saturating_sub(block.first + u32::from(block.totals.is_some()));
            let or_fewer = format!(", or set output.max_records = {fit}, which is as many as fit");
            let or_fewer = if fit > 0 { or_fewer } else { String::new() };
            return Err(Error::failed(format!("{rows} would run over what is in {obstacle}"))
                .hint(format!("move that beside or above the rows, or to another sheet{or_fewer}")));
        }
        Ok(block.covered.filter(|&row| row <= bottom).map(|row| {
            let message =
                format!("a chart or a picture hides the rows from {} on", grouped(u64::from(row) + 1));
            Warning::new(Code::TemplateCovered, message)
        }))
    }
}

/// Where a note or a link on a cell is once the fills are in; `None` if it goes.
pub fn destination(fills: &[Fill], at: CellRef) -> Option<CellRef> {
    for fill in fills.iter().filter(|fill| fill.block.columns.contains(&at.column)) {
        if fill.block.replaces(at.row) {
            return None;
        } else if fill.block.totals.is_some() && at.row == fill.block.old_last() + 1 {
            return Some(CellRef::new(fill.last() + 1, at.column));
        }
    }
    // A cell has only one, so that of the totals takes the place of any other.
    let is_new_totals = |fill: &Fill| {
        fill.block.totals.is_some() && at.row == fill.last() + 1 && fill.block.columns.contains(&at.column)
    };
    Some(at).filter(|_| !fills.iter().any(is_new_totals))
}

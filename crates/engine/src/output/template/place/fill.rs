//! A block with the rows that one file puts in it, and what that comes to.
//!
//! Rows are counted as in the workbook that is read. Only the areas have the [`Fill::offset`] added.

use std::ops::Range;
use std::sync::Arc;

use super::block::Block;
use super::resize::{Change, Resizer, SheetChanges, shifted};
use crate::output::Piece;
use crate::range::{Area, CellRef};

pub struct Fill {
    pub block: Arc<Block>,
    pub link: usize,
    /// The name of its sheet, if that is a copy of the block's.
    pub copy: Option<String>,
    /// Whether it empties a model sheet that is hidden, for later runs to copy.
    pub keeps_model: bool,
    pub records: u32,
    /// How many rows down the blocks above it move it.
    pub offset: i64,
    pub pieces: Vec<Piece>,
    /// As [`Encoded::widest`](crate::output::Encoded::widest).
    pub widest: Vec<u8>,
}

impl Fill {
    /// One with no pieces yet.
    pub fn new(block: Arc<Block>, link: usize, records: u32) -> Fill {
        let (pieces, widest) = Default::default();
        Fill { block, link, copy: None, keeps_model: false, records, offset: 0, pieces, widest }
    }

    /// The name of its sheet.
    pub fn sheet(&self) -> &str {
        self.copy.as_ref().unwrap_or(&self.block.sheet)
    }

    /// How many rows are there afterwards at least. A model that is kept has to show all its formulas: those of
    /// the first rows, which may have their own, and one more.
    fn least_rows(&self) -> u32 {
        if self.keeps_model { self.block.model.leading + 1 } else { self.records }
    }

    /// The rows that are written: the records, then blank ones that carry formats and formulas on.
    pub fn written(&self) -> Range<u32> {
        let first = self.block.first + self.block.kept;
        first..first + self.least_rows().max(self.block.least_written)
    }

    /// How many rows the block has afterwards, with its blank lines.
    fn lines(&self) -> u32 {
        let block = &self.block;
        let least = if block.keeps_lines { block.lines } else { block.lines.min(1) };
        let beside = block.around.lowest_beside.filter(|_| block.table.is_none());
        least.max(self.written().end - block.first).max(beside.map_or(0, |cell| cell.row + 1 - block.first))
    }

    /// The old cells of these rows go. A footer is never written over, but moves.
    pub fn clears(&self, row: u32) -> bool {
        let block = &self.block;
        let is_footer = block.around.band.is_some() && row >= block.end();
        block.replaces(row) || self.written().contains(&row) && !is_footer
    }

    pub fn clears_cell(&self, cell: CellRef) -> bool {
        self.block.columns.contains(&cell.column) && self.clears(cell.row)
    }

    /// Whether an area is its own table, or merged cells that go with the old rows.
    pub fn rewrites(&self, area: Area) -> bool {
        let block = &self.block;
        let is_own_table = block.table.as_ref().is_some_and(|table| table.area == area);
        let is_table = block.tables.contains(&area);
        let is_in_columns =
            area.first.column <= *block.columns.end() && area.last.column >= *block.columns.start();
        is_own_table || !is_table && is_in_columns && area.rows().any(|row| self.clears(row))
    }

    fn moved(&self, rows: Range<u32>, right: u32) -> Area {
        let last = rows.end.saturating_sub(1).max(rows.start);
        let first = CellRef::new(shifted(rows.start, self.offset), *self.block.columns.start());
        Area::between(first, CellRef::new(shifted(last, self.offset), right))
    }

    /// Where it is afterwards, from the header that it writes to its last line.
    pub fn area(&self) -> Area {
        let block = &self.block;
        self.moved(
            block.first - u32::from(block.header.is_some())..block.first + self.lines(),
            *block.columns.end(),
        )
    }

    /// Where the rows that are written are afterwards, with their merged cells.
    pub fn written_area(&self) -> Option<Area> {
        let written = self.written();
        (!written.is_empty()).then(|| self.moved(written, self.block.right_edge()))
    }

    /// Whether the rows that it replaces are in an area of the new workbook.
    pub fn replaces_any_of(&self, area: &Area) -> bool {
        !self.block.appends && area.overlaps(&self.area())
    }

    pub fn change(&self) -> Change {
        let block = &self.block;
        Change {
            columns: block.columns.clone(),
            first: block.first,
            records: (block.records, block.kept + self.least_rows()),
            lines: (block.lines, self.lines()),
            band: block.around.band.clone(),
            last_is_followed: block.last_is_followed.clone(),
        }
    }

    /// The number formats that its values got in place of their cells' own.
    pub fn codes_used(&self) -> impl Iterator<Item = &str> {
        let flags = self.widest.iter().skip(self.block.sources.len());
        self.block.model.codes.iter().zip(flags).filter(|(_, flag)| **flag > 0).map(|(code, _)| code.as_str())
    }

    /// How many of the added styles the file needs for this.
    pub fn styles_needed(&self) -> usize {
        let is_used =
            self.block.model.adds_styles.iter().zip(&self.widest).any(|(&adds, &widest)| adds && widest > 0);
        if is_used || self.block.header.is_some() { self.block.styles_mark } else { 0 }
    }
}

/// Works out how the fills of a file move each other and all else.
pub fn arrange(fills: &mut [Fill]) -> Resizer {
    let resizer = Resizer::new(fills.iter().map(|fill| (fill.sheet(), fill.change())));
    for fill in fills {
        fill.offset = resizer.on(fill.sheet()).offset_of_block(fill.block.start());
    }
    resizer
}

/// The fills of one sheet, and how they move its cells.
#[derive(Clone, Copy)]
pub struct SheetFills<'a> {
    pub name: &'a str,
    pub fills: &'a [Fill],
    pub changes: &'a SheetChanges,
    pub resizer: &'a Resizer,
}

impl<'a> SheetFills<'a> {
    pub fn new(name: &'a str, fills: &'a [Fill], resizer: &'a Resizer) -> Self {
        SheetFills { name, fills, changes: resizer.on(name), resizer }
    }

    /// Where a note or a link on a cell is once the fills are in; `None` if it goes.
    pub fn destination(&self, at: CellRef) -> Option<CellRef> {
        let is_replaced = |fill: &Fill| fill.block.replaces_cell(at);
        (!self.fills.iter().any(is_replaced)).then(|| self.changes.cell(at))
    }

    /// How many rows down a row's height and its page break move: as its cells under a block do.
    pub fn row_offset(&self, row: u32) -> i64 {
        let under = self.fills.iter().map(|fill| CellRef::new(row, *fill.block.columns.start()));
        under.map(|cell| self.changes.offset(cell)).max_by_key(|offset| offset.abs()).unwrap_or(0)
    }
}

//! A sheet's rows, as the table finder sees them.

use super::cursor::Cursor;
use super::walk::Wanted;
use crate::diagnostic::Result;
use crate::range::Area;
use crate::source::finder::{Cell, Grid, Row};

/// The cells that a walk reads, around the place of a cursor, which stays where it is.
pub struct SheetGrid<'a> {
    pub cursor: &'a mut Cursor,
    pub area: Area,
    pub wanted: &'a Wanted,
}

impl Grid for SheetGrid<'_> {
    fn cells_after(&mut self, mut number: u64, is_wanted: &dyn Fn(u32) -> bool) -> Result<Option<Row>> {
        while let Ok(from) = u32::try_from(number) {
            self.cursor.read_to(from)?;
            let cursor = &*self.cursor;
            let Some(line) = cursor.line_from(from).filter(|line| line.row <= self.area.last.row) else {
                break;
            };
            number = u64::from(line.row) + 1;
            let mut cells = Vec::new();
            for ((column, value), style) in line.cells().zip(line.styles()) {
                let is_spaces = !value.text.is_empty() && value.text.trim().is_empty();
                if is_wanted(column)
                    && self.area.columns().contains(&column)
                    && self.wanted.has_column(column, cursor)
                    && !is_spaces
                {
                    let (is_bold, aggregates) = (cursor.styles().is_bold(style), line.aggregates_in(column));
                    cells.push(Cell { is_bold, aggregates, ..Cell::of_value(column, value) });
                }
            }
            if !cells.is_empty() && self.wanted.has_row(line.row, cursor) {
                return Ok(Some(Row { number, last: number, cells, ..Row::default() }));
            }
        }
        Ok(None)
    }

    fn has_forgotten(&self, number: u64) -> bool {
        u64::from(self.cursor.first_at_hand()) > number
    }

    fn merges(&mut self) -> Result<Vec<Area>> {
        self.cursor.all_merges()
    }
}

//! One sheet of an `.ods` file, where a row or a cell may stand for many like it.

use std::collections::HashMap;

use super::super::Hyperlink;
use super::super::loaded::{Loaded, Room};
use super::row::{Filled, Row};
use super::styles::StyleNumbers;
use crate::diagnostic::Result;
use crate::ooxml::Element;
use crate::range::{Area, CellRef};
use crate::table::Cell;

/// Empty cells that are repeated more often than this fill the rest of the sheet, and their look is not kept.
const MOST_BLANK_REPEATS: u32 = 100;

/// A sheet in memory.
#[derive(Default)]
pub struct Worksheet {
    pub loaded: Loaded,
    pub page_style: String,
    /// What each cell shows, if that is wanted.
    pub shown: HashMap<CellRef, String>,
    /// The style of cells that name none, for each run of columns, after the run's last column.
    column_styles: Vec<(u32, String)>,
    /// The first row and the first column that have not been described.
    next: CellRef,
}

impl Worksheet {
    pub fn new(page_style: String) -> Self {
        Worksheet { page_style, ..Worksheet::default() }
    }

    pub fn add_columns(&mut self, element: &Element) {
        let first = self.next.column;
        self.next.column =
            first.saturating_add(element.number("number-columns-repeated").unwrap_or(1).max(1));
        if Area::SHEET.columns().contains(&first) {
            self.column_styles.push((self.next.column - 1, element.string("default-cell-style-name")));
        }
        if element.attribute("visibility").is_some_and(|visibility| visibility != "visible") {
            self.loaded.outline.hidden_columns.insert(first..=self.next.column - 1);
        }
    }

    /// Adds a row and its repeats, whose weight comes out of `room` before they are spelt out.
    pub fn add_rows(&mut self, row: &Row, room: &mut Room, styles: &mut StyleNumbers) -> Result<()> {
        let rows = self.next.row..self.next.row.saturating_add(row.repeats);
        self.next.row = rows.end;
        if row.is_hidden {
            self.loaded.piece.hidden.insert(rows.start..=rows.end - 1);
        }
        row.cells.iter().for_each(|cell| self.add_extras(cell, rows.start, rows.end - 1));
        let filled = || row.cells.iter().filter(|cell| weight(cell, row) > 0);
        let weight = filled().fold(0_usize, |sum, cell| sum.saturating_add(weight(cell, row)));
        room.take(weight.saturating_mul(rows.len()))?;
        for row in rows.take_while(|_| weight > 0) {
            for cell in filled() {
                for step in 0..cell.count {
                    self.add_cell(CellRef::new(row, cell.column.saturating_add(step)), cell, styles)?;
                }
            }
            if self.loaded.piece.is_full() {
                self.loaded.end_piece()?;
            }
        }
        Ok(())
    }

    /// Notes a cell's merge and its hyperlink, in a row that is repeated from `top` to `bottom`.
    fn add_extras(&mut self, cell: &Filled, top: u32, bottom: u32) {
        let Some(rare) = &cell.rare else { return };
        let first = CellRef::new(top, cell.column);
        let last = CellRef::new(top.saturating_add(rare.reach.0), cell.column.saturating_add(rare.reach.1));
        self.loaded.extras.merges.extend((last != first).then_some(Area { first, last }));
        if let Some(link) = rare.link.clone() {
            let last = CellRef::new(bottom, cell.column.saturating_add(cell.count - 1));
            self.loaded.extras.links.push(Hyperlink { area: Area { first, last }, ..link });
        }
    }

    fn add_cell(&mut self, at: CellRef, cell: &Filled, styles: &mut StyleNumbers) -> Result<()> {
        let piece = &mut self.loaded.piece;
        let Some(rare) = &cell.rare else {
            return cell.value.as_ref().map_or(Ok(()), |value| piece.push(at, 0, value.cell()));
        };
        piece.formulas.extend((!rare.formula.is_empty()).then(|| (at, rare.formula.clone())));
        self.loaded.comments.extend(rare.comment.clone().map(|comment| (at, comment)));
        self.shown.extend(rare.shown.clone().filter(|_| !rare.is_code).map(|shown| (at, shown)));
        let run = self.column_styles.partition_point(|&(last, _)| last < at.column);
        let of_column = self.column_styles.get(run).filter(|_| rare.style.is_empty());
        let style =
            styles.number(&rare.currency, styles.look(of_column.map_or(&rare.style, |(_, name)| name)));
        match &cell.value {
            Some(value) => piece.push(
                at,
                style,
                Cell { spelt: rare.shown.as_deref().filter(|_| rare.is_code), ..value.cell() },
            )?,
            None if style != 0 => piece.blanks.push((at, style)),
            None => {}
        }
        Ok(())
    }
}

/// About the memory that a cell and its repeats across take.
fn weight(cell: &Filled, row: &Row) -> usize {
    let value = cell.value.as_ref().map_or(0, |value| value.text.len() + 8);
    let rare = cell.rare.as_ref().map_or(0, |rare| {
        let formula = if rare.formula.is_empty() { 0 } else { rare.formula.len() + 64 };
        let comment =
            rare.comment.as_ref().map_or(0, |comment| comment.text.len() + comment.author.len() + 128);
        let shown = rare.shown.as_ref().map_or(0, |shown| shown.len() + 32);
        let blank =
            if cell.value.is_none() && cell.count.max(row.repeats) <= MOST_BLANK_REPEATS { 12 } else { 0 };
        formula + comment + shown + blank
    });
    (value + rare).saturating_mul(cell.count as usize)
}

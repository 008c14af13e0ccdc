//! One sheet of an `.ods` file, where a row or a cell may stand for many like it.

use std::sync::Arc;

use indexmap::IndexSet;

use super::super::{Cells, Comments, Extras, Hyperlink, Outline, Piece, Styles};
use super::row::{Filled, Row};
use crate::diagnostic::{Error, Result};
use crate::ooxml::Element;
use crate::range::{Area, CellRef};

/// A sheet in memory.
#[derive(Default)]
pub struct Loaded {
    pub extras: Extras,
    pub comments: Comments,
    pub page_style: String,
    outline: Outline,
    pieces: Arc<Vec<Piece>>,
    piece: Piece,
    /// The first row and the first column that have not been described.
    next: CellRef,
}

/// The currencies that cells name. Each stands for a style, from 1.
#[derive(Default)]
pub struct Currencies(IndexSet<String>);

impl Currencies {
    fn style(&mut self, cell: &Filled) -> u16 {
        let name = cell.rare.as_ref().map(|rare| &rare.currency).filter(|name| !name.is_empty());
        name.and_then(|name| u16::try_from(self.0.insert_full(name.clone()).0 + 1).ok()).unwrap_or(0)
    }

    pub fn styles(&self) -> Styles {
        let codes = self.0.iter().map(|name| format!("#,##0.00## \"{name}\""));
        let codes: Vec<(u16, String)> = (1..=u16::MAX).zip(codes).collect();
        let formats: Vec<u16> = (0..=codes.len() as u16).collect();
        Styles::new(&formats, codes.into_iter().collect(), false)
    }
}

impl Loaded {
    pub fn new(page_style: String) -> Self {
        Loaded { page_style, ..Loaded::default() }
    }

    pub fn cells(&self) -> Cells {
        let pieces = Arc::clone(&self.pieces);
        let copies = (0..pieces.len()).map(move |index| {
            let mut piece = pieces[index].clone();
            piece.progress = (index + 1) as f64 / pieces.len() as f64;
            Ok(piece)
        });
        Cells { outline: self.outline.clone(), pieces: Box::new(copies) }
    }

    pub fn add_columns(&mut self, element: &Element) {
        let first = self.next.column;
        self.next.column =
            first.saturating_add(element.number("number-columns-repeated").unwrap_or(1).max(1));
        if element.attribute("visibility").is_some_and(|visibility| visibility != "visible") {
            self.outline.hidden_columns.insert(first..=self.next.column - 1);
        }
    }

    /// Adds a row and its repeats, whose weight comes out of `room` before they are spelt out.
    pub fn add_rows(&mut self, row: &Row, room: &mut usize, currencies: &mut Currencies) -> Result<()> {
        let rows = self.next.row..self.next.row.saturating_add(row.repeats);
        self.next.row = rows.end;
        if row.is_hidden {
            self.piece.hidden.insert(rows.start..=rows.end - 1);
        }
        row.cells.iter().for_each(|cell| self.add_extras(cell, rows.start, rows.end - 1));
        let filled = || row.cells.iter().filter(|cell| weight(cell) > 0);
        let weight =
            filled().fold(0_usize, |sum, cell| sum.saturating_add(weight(cell))).saturating_mul(rows.len());
        *room = room.checked_sub(weight).ok_or_else(|| {
            Error::failed("its cells are past the limit of 512 MiB for an .ods file").hint("save it as .xlsx")
        })?;
        for row in rows.take_while(|_| weight > 0) {
            for cell in filled() {
                let style = currencies.style(cell);
                (0..cell.count).try_for_each(|step| {
                    self.add_cell(CellRef::new(row, cell.column.saturating_add(step)), style, cell)
                })?;
            }
            if self.piece.is_full() {
                self.end_piece()?;
            }
        }
        Ok(())
    }

    pub fn end_piece(&mut self) -> Result<()> {
        Arc::make_mut(&mut self.pieces).push(std::mem::take(&mut self.piece).finish()?);
        Ok(())
    }

    /// Notes a cell's merge and its hyperlink, in a row that is repeated from `top` to `bottom`.
    fn add_extras(&mut self, cell: &Filled, top: u32, bottom: u32) {
        let Some(rare) = &cell.rare else { return };
        let first = CellRef::new(top, cell.column);
        let last = CellRef::new(top.saturating_add(rare.reach.0), cell.column.saturating_add(rare.reach.1));
        self.extras.merges.extend((last != first).then_some(Area { first, last }));
        if let Some(link) = rare.link.clone() {
            let last = CellRef::new(bottom, cell.column.saturating_add(cell.count - 1));
            self.extras.links.push(Hyperlink { area: Area { first, last }, ..link });
        }
    }

    fn add_cell(&mut self, at: CellRef, style: u16, cell: &Filled) -> Result<()> {
        if let Some(rare) = &cell.rare {
            self.piece.formulas.extend((!rare.formula.is_empty()).then(|| (at, rare.formula.clone())));
            self.comments.extend(rare.comment.clone().map(|comment| (at, comment)));
        }
        cell.value.as_ref().map_or(Ok(()), |value| self.piece.push(at, style, value.cell()))
    }
}

/// About the memory that a cell and its repeats across take.
fn weight(cell: &Filled) -> usize {
    let value = cell.value.as_ref().map_or(0, |value| value.text.len() + 8);
    let rare = cell.rare.as_ref().map_or(0, |rare| {
        let formula = if rare.formula.is_empty() { 0 } else { rare.formula.len() + 64 };
        formula + rare.comment.as_ref().map_or(0, |comment| comment.text.len() + comment.author.len() + 128)
    });
    (value + rare).saturating_mul(cell.count as usize)
}

//! The cells of an `.xlsb` sheet, as a stream.

use std::sync::Arc;

use super::super::binary::{Fields, error_cell};
use super::super::formula::{Formulas, Scope};
use super::super::strings::Strings;
use super::super::styles::Styles;
use super::super::{Cells, Outline, Piece, boolean};
use super::Xlsb;
use super::records::Records;
use crate::diagnostic::Result;
use crate::ooxml::damaged;
use crate::range::CellRef;
use crate::source::CellWarningKind;
use crate::table::{Cell, Kind};

struct Pieces {
    records: Records,
    styles: Arc<Styles>,
    strings: Arc<Strings>,
    /// The piece being filled, until the sheet ends.
    piece: Option<Piece>,
    next_cell: CellRef,
    formulas: Option<Formulas>,
    is_uncalculated: bool,
}

/// With a `scope`, formulas are read too.
pub fn read(book: &Xlsb, sheet: usize, scope: Option<Scope>) -> Result<Cells> {
    let mut records = Records::open(&book.office.package, book.office.sheet_part(sheet)?)?;
    let mut outline = Outline { size: records.size, ..Outline::default() };
    let mut piece = None;
    while let Some((id, mut fields)) = records.next()? {
        match id {
            // BrtWsDim
            148 => outline.dimension = Some(fields.area(Fields::u32)?),
            // BrtColInfo
            60 => {
                let columns = fields.u32()?..=fields.u32()?;
                if fields.skip(8)?.u8()? & 0x01 != 0 {
                    outline.hidden_columns.insert(columns);
                }
            }
            // BrtBeginSheetData
            145 => {
                piece = Some(Piece::default());
                break;
            }
            _ => {}
        }
    }
    let (styles, strings) = (Arc::clone(&book.styles), Arc::clone(&book.strings));
    let formulas = scope.map(|scope| Formulas::new(Arc::new(scope)));
    let mut pieces = Pieces {
        formulas,
        records,
        styles,
        strings,
        piece,
        next_cell: CellRef::default(),
        is_uncalculated: book.is_uncalculated,
    };
    Ok(Cells { outline, pieces: Box::new(std::iter::from_fn(move || pieces.next().transpose())) })
}

impl Pieces {
    fn next(&mut self) -> Result<Option<Piece>> {
        let Some(mut piece) = self.piece.take() else { return Ok(None) };
        let (mut strings, mut scratch) = (self.strings.lookup(), String::new());
        while self.piece.is_none() {
            let (id, mut fields) = self.records.next()?.ok_or_else(|| damaged("the sheet ends too soon"))?;
            // The short forms of cells have no column: each follows the cell before.
            let (id, column) = match id {
                // BrtRowHdr
                0 => {
                    let row = fields.u32()?;
                    if fields.skip(7)?.u8()? & 0x10 != 0 {
                        piece.hidden.insert(row..=row);
                    }
                    self.next_cell = CellRef::new(row, 0);
                    self.piece = (piece.is_full() && piece.len() > 0).then(Piece::default);
                    continue;
                }
                1..=11 | 62 => (id, fields.u32()?),
                12..=18 => (id - 11, self.next_cell.column),
                // BrtArrFmla, BrtShrFmla
                426 | 427 => {
                    let tokens = fields.skip(16 + usize::from(id == 426))?;
                    self.formulas
                        .as_mut()
                        .map_or(Ok(()), |formulas| formulas.add_group(id == 426, tokens))?;
                    continue;
                }
                // BrtEndSheetData
                146 => {
                    // The part's checksum is checked at its end.
                    while self.records.next()?.is_some() {}
                    break;
                }
                _ => continue,
            };
            let (at, style) = (CellRef::new(self.next_cell.row, column), fields.u32()? as u16);
            self.next_cell.column = column.saturating_add(1);
            // Blank, then RK, error, boolean, double, string and shared string; formulas from 8.
            let cell = match id {
                1 => {
                    piece.push_blank(at, style, &self.styles);
                    continue;
                }
                2 => self.styles.cell(fields.rk()?, style, &mut scratch),
                3 | 11 => error_cell(fields.u8()?),
                4 | 10 => boolean(fields.u8()? != 0),
                5 | 9 => self.styles.cell(fields.f64()?, style, &mut scratch),
                7 => Cell::new(Kind::Text, strings.get(fields.u32()? as usize)?),
                _ => {
                    scratch = fields.skip(usize::from(id == 62))?.wide_string()?;
                    Cell::new(Kind::Text, &scratch)
                }
            };
            piece.push(at, style, cell)?;
            if self.is_uncalculated && (8..=11).contains(&id) && !cell.text.is_empty() {
                piece.remark(at, CellWarningKind::Uncalculated);
            }
            if let (8..=11, Some(formulas)) = (id, &mut self.formulas) {
                formulas.add_cell(at, fields.skip(2)?)?;
            }
        }
        piece.formulas.extend(self.formulas.iter_mut().flat_map(|formulas| formulas.found.drain(..)));
        piece.progress = self.records.progress();
        piece.finish().map(Some)
    }
}

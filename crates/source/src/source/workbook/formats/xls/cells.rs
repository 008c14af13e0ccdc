//! The cells of an `.xls` sheet.

use std::collections::HashSet;
use std::iter::Peekable;
use std::sync::Arc;

use super::super::aggregate::is_aggregate;
use super::super::binary::{Fields, error_cell};
use super::super::formula::{Dialect, Formulas};
use super::super::styles::Styles;
use super::super::{Cells, Outline, Piece, Spans, boolean};
use super::Xls;
use super::records::Record;
use crate::diagnostic::Result;
use crate::ooxml::damaged;
use crate::range::CellRef;
use crate::source::CellWarningKind;
use crate::table::{Cell, Kind};

enum Stored {
    Number(f64),
    Shared(u32),
    Text(Box<str>),
    Boolean(bool),
    Error(u8),
    Blank,
}

/// A sheet's cells, which the format allows in any order.
struct Gathered {
    cells: Vec<(CellRef, u16, Stored)>,
    hidden_rows: Spans,
    outline: Outline,
    /// The formula whose text result is the next `String` record.
    awaited: Option<(CellRef, u16)>,
    formulas: Formulas,
    /// Whether the link takes formulas, so that a damaged one is an error.
    wants_formulas: bool,
    keeps_blanks: bool,
    /// The formulas of a sheet that says that it needs calculating.
    uncalculated: Option<HashSet<CellRef>>,
}

pub fn read(book: &Xls, sheet: usize, wants_formulas: bool) -> Result<Cells> {
    let scope = Arc::clone(&book.scope);
    let mut gathered = Gathered {
        cells: Vec::new(),
        hidden_rows: Spans::default(),
        outline: Outline::default(),
        awaited: None,
        formulas: if wants_formulas { Formulas::new(scope) } else { Formulas::of_totals(scope) },
        wants_formulas,
        keeps_blanks: book.styles.has_looks(),
        uncalculated: None,
    };
    book.records(sheet).try_for_each(|record| gathered.add(record?, book.scope.dialect))?;
    gathered.cells.sort_by_key(|&(at, ..)| at);
    let formulas = gathered.formulas.found;
    let aggregates = formulas.iter().filter(|(at, formula)| is_aggregate(formula, *at)).map(|&(at, _)| at);
    let mut pieces = Pieces {
        aggregates: aggregates.collect(),
        total: gathered.cells.len(),
        cells: gathered.cells.into_iter().peekable(),
        first: Some(Piece::with_marks(
            gathered.hidden_rows,
            if wants_formulas { formulas } else { Vec::new() },
        )),
        uncalculated: gathered.uncalculated.unwrap_or_default(),
        styles: Arc::clone(&book.styles),
        strings: Arc::clone(&book.strings),
    };
    Ok(Cells {
        outline: gathered.outline,
        pieces: Box::new(std::iter::from_fn(move || pieces.next().transpose())),
    })
}

fn place(fields: &mut Fields) -> Result<CellRef> {
    Ok(CellRef::new(fields.u16()?.into(), fields.u16()?.into()))
}

impl Gathered {
    fn add(&mut self, mut record: Record, dialect: Dialect) -> Result<()> {
        let fields = &mut record.fields;
        match record.id {
            // Row
            0x0208 => {
                let row = u32::from(fields.u16()?);
                if fields.skip(10)?.u8()? & 0x20 != 0 {
                    self.hidden_rows.insert(row..=row);
                }
            }
            // ColInfo
            0x007D => {
                let columns = fields.u16()?.into()..=fields.u16()?.into();
                if fields.skip(4)?.u8()? & 0x01 != 0 {
                    self.outline.hidden_columns.insert(columns);
                }
            }
            // MulRk
            0x00BD => {
                let mut at = place(fields)?;
                while fields.0.len() >= 6 {
                    self.cells.push((at, fields.u16()?, Stored::Number(fields.rk()?)));
                    at.column += 1;
                }
            }
            // Blank, and MulBlank, which ends in its last column
            0x0201 | 0x00BE if self.keeps_blanks => {
                let mut at = place(fields)?;
                while fields.0.len() >= if record.id == 0x0201 { 2 } else { 4 } {
                    self.cells.push((at, fields.u16()?, Stored::Blank));
                    at.column += 1;
                }
            }
            // Uncalced
            0x005E => self.uncalculated = Some(HashSet::new()),
            // String
            0x0207 => {
                let result = Stored::Text(record.string(dialect)?.into());
                self.cells.extend(self.awaited.take().map(|(at, style)| (at, style, result)));
            }
            // ShrFmla, Array
            0x04BC | 0x0221 => {
                let is_array = record.id == 0x0221;
                let added = self.formulas.add_group(is_array, fields.skip(if is_array { 12 } else { 8 })?);
                if self.wants_formulas {
                    added?;
                }
            }
            0x0203 | 0x027E | 0x00FD | 0x0204 | 0x00D6 | 0x0205 | 0x0006 => self.add_cell(record, dialect)?,
            _ => {}
        }
        Ok(())
    }

    fn add_cell(&mut self, mut record: Record, dialect: Dialect) -> Result<()> {
        let fields = &mut record.fields;
        let (at, style) = (place(fields)?, fields.u16()?);
        if record.id == 0x0006 {
            let added = Fields(fields.0).skip(14).and_then(|tokens| self.formulas.add_cell(at, tokens));
            if self.wants_formulas {
                added?;
            }
        }
        if let (0x0006, Some(uncalculated)) = (record.id, &mut self.uncalculated) {
            uncalculated.insert(at);
        }
        let stored = match record.id {
            // Number, RK, LabelSst, BoolErr
            0x0203 => Stored::Number(fields.f64()?),
            0x027E => Stored::Number(fields.rk()?),
            0x00FD => Stored::Shared(fields.u32()?),
            0x0205 => match fields.array()? {
                [value, 0] => Stored::Boolean(value != 0),
                [code, _] => Stored::Error(code),
            },
            // Formula
            0x0006 => match fields.array()? {
                [1, _, value, _, _, _, 0xFF, 0xFF] => Stored::Boolean(value != 0),
                [2, _, code, _, _, _, 0xFF, 0xFF] => Stored::Error(code),
                [.., 0xFF, 0xFF] => {
                    self.awaited = Some((at, style));
                    return Ok(());
                }
                bytes => Stored::Number(f64::from_le_bytes(bytes)),
            },
            // Label, RString
            _ => Stored::Text(record.string(dialect)?.into()),
        };
        self.cells.push((at, style, stored));
        Ok(())
    }
}

/// Spells cells out a piece at a time, since many may share one long string.
struct Pieces {
    cells: Peekable<std::vec::IntoIter<(CellRef, u16, Stored)>>,
    total: usize,
    first: Option<Piece>,
    uncalculated: HashSet<CellRef>,
    /// The formulas that aggregate the neighbouring rows of their own column.
    aggregates: HashSet<CellRef>,
    styles: Arc<Styles>,
    strings: Arc<[String]>,
}

impl Pieces {
    fn next(&mut self) -> Result<Option<Piece>> {
        let Some(mut piece) = self.first.take().or_else(|| self.cells.peek().map(|_| Piece::default()))
        else {
            return Ok(None);
        };
        let (mut row, mut scratch) = (None, String::new());
        while let Some((at, style, stored)) =
            self.cells.next_if(|(at, ..)| row.is_none_or(|row| row == at.row) || !piece.is_full())
        {
            let cell = match &stored {
                Stored::Number(number) => self.styles.cell(*number, style, &mut scratch),
                Stored::Shared(index) => {
                    let missing = || damaged(format!("{at} needs shared string {index}, which is not there"));
                    Cell::new(Kind::Text, self.strings.get(*index as usize).ok_or_else(missing)?)
                }
                Stored::Text(text) => Cell::new(Kind::Text, text),
                Stored::Boolean(value) => boolean(*value),
                Stored::Error(code) => error_cell(*code),
                Stored::Blank => {
                    piece.push_blank(at, style, &self.styles);
                    continue;
                }
            };
            piece.push(at, style, cell)?;
            if self.aggregates.contains(&at) && !cell.text.is_empty() {
                piece.mark_aggregate(at);
            }
            if self.uncalculated.contains(&at) && !cell.text.is_empty() {
                piece.remark(at, CellWarningKind::Uncalculated);
            }
            row = Some(at.row);
        }
        piece.progress = 1.0 - self.cells.len() as f64 / self.total.max(1) as f64;
        piece.finish().map(Some)
    }
}

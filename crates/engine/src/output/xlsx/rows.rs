//! The `<row>` elements of a new sheet.

use std::cell::RefCell;
use std::sync::Arc;

use super::archive::Deflated;
use super::cells::{self, Short};
use super::chart::MAX_CACHED_RECORDS;
use super::styles::ColumnStyle;
use super::totals::{Accumulator, Figures};
use super::widths;
use crate::diagnostic::{Error, Result};
use crate::job::Total;
use crate::output::excel::{self, ExceededLimit};
use crate::output::{Encoded, Encoder};
use crate::range::CellRef;
use crate::table::{Cell, Column, FormulaPiece, Kind, Row, Rows, SheetLayout, column_letters, name_key};
use crate::text::quoted;

/// How the cells of one column are written.
pub struct ColumnCells {
    /// Its `<c r="A`.
    pub start: Short,
    pub style: ColumnStyle,
    /// The attribute for each style of number, and that for any other value.
    pub numbers: Arc<[Short]>,
    pub text: Short,
    /// The attribute of its usual numbers, unless it has a format or a formula.
    pub usual: Option<Short>,
    /// The attribute of its empty cells, if they are written.
    pub empty: Option<Short>,
    /// Its live formula, in the pieces that the row's number joins.
    pub formula: Option<Vec<String>>,
    pub total: Option<Total>,
}

impl ColumnCells {
    /// Appends any cell of the `row` with this number, which is given as text too.
    #[inline(always)]
    fn push(&self, xml: &mut Vec<u8>, widest: &mut u8, row: (u64, &Short), cell: &Cell) {
        let is_number = cells::is_number(cell);
        let attribute = match cell.kind {
            _ if is_number => {
                *widest = (widths::of_value(cell, self.style.has_number_format()) as u8).max(*widest);
                &self.numbers[usize::from(self.style.of(cell))]
            }
            Kind::Empty if self.formula.is_none() => match &self.empty {
                Some(attribute) => attribute,
                None => return,
            },
            _ => &self.text,
        };
        self.start.push_to(xml);
        row.1.push_to(xml);
        attribute.push_to(xml);
        match (&self.formula, cell.kind) {
            (Some(pieces), _) => {
                cells::push_formula(xml, &pieces.join(itoa::Buffer::new().format(row.0)), cell)
            }
            _ if is_number => cells::push_number(xml, cell, 0),
            (_, Kind::Empty) => xml.extend_from_slice(b"/>"),
            _ => cells::push_other(xml, cell),
        }
    }
}

/// Encodes the rows of one link.
pub struct RowEncoder {
    columns: Vec<ColumnCells>,
    layout: SheetLayout,
    /// The columns that a chart draws.
    charted: Vec<usize>,
}

/// The start of a cell in a column, up to its row's number.
pub fn cell_start(column: usize) -> Short {
    Short::new(&["<c r=\"", &column_letters(column as u32)])
}

/// A style as an attribute; nothing for General.
pub fn style_attribute(style: u32) -> Short {
    if style == 0 { Short::new(&[]) } else { Short::new(&[" s=\"", &style.to_string(), "\""]) }
}

/// Deflates the XML that `write` makes, in a buffer that the thread keeps.
pub fn deflated(widest: usize, write: impl FnOnce(&mut Vec<u8>, &mut [u8])) -> Encoded {
    thread_local!(static XML: RefCell<Vec<u8>> = RefCell::default());
    let mut widest = vec![0; widest];
    XML.with_borrow_mut(|xml| {
        xml.clear();
        write(xml, &mut widest);
        let Deflated { bytes, crc, size } = Deflated::new(xml);
        Encoded { bytes, crc, size, widest, figures: Figures::default() }
    })
}

/// Appends `<row …>` for the row with this number, from 1, and this outline level.
#[inline(always)]
pub fn push_row_start(xml: &mut Vec<u8>, number: u64, level: u8) -> Short {
    let number = Short::new(&[itoa::Buffer::new().format(number), "\""]);
    xml.extend_from_slice(b"<row r=\"");
    number.push_to(xml);
    if level > 0 {
        xml.extend(format!(" outlineLevel=\"{level}\"").bytes());
    }
    xml.push(b'>');
    number
}

/// The live formula of a column, if it has one, as [`ColumnCells::formula`] takes it.
pub fn formula_pieces(columns: &[Column], index: usize) -> Result<Option<Vec<String>>> {
    let Some(formula) = &columns[index].formula else { return Ok(None) };
    let (mut pieces, mut last) = (Vec::new(), String::new());
    for piece in &formula.0 {
        match piece {
            FormulaPiece::Text(text) => last += text,
            FormulaPiece::Column(name) => {
                let Some(column) = columns.iter().position(|column| name_key(&column.name) == name_key(name))
                else {
                    let message = format!(
                        "the live formula of {} reads {name}, which is not on the sheet",
                        columns[index].name
                    );
                    return Err(Error::invalid(message)
                        .hint("keep that column in the rows, or remove live")
                        .key("steps"));
                };
                last += &column_letters(column as u32);
                pieces.push(std::mem::take(&mut last));
            }
        }
    }
    pieces.push(last);
    Ok(Some(pieces))
}

impl RowEncoder {
    pub fn new(columns: Vec<ColumnCells>, layout: SheetLayout, charted: Vec<usize>) -> Self {
        RowEncoder { columns, layout, charted }
    }

    /// The number, from 1, of the row that has a sheet's first record.
    pub fn first_number(&self) -> u64 {
        u64::from(self.layout.first_row()) + 1
    }

    /// For each column, what gathers its total.
    pub fn accumulators(&self) -> Vec<Option<Accumulator>> {
        self.columns.iter().map(|column| column.total.map(Accumulator::new)).collect()
    }

    /// Appends a record as the row with this number and outline level, and adds it to `widest` and `totals`.
    #[inline(always)]
    pub fn push_row(
        &self,
        xml: &mut Vec<u8>,
        widest: &mut [u8],
        totals: &mut [Option<Accumulator>],
        number: u64,
        level: u8,
        row: Row,
    ) {
        let quoted_number = push_row_start(xml, number, level);
        for (((cell, column), widest), total) in row.zip(&self.columns).zip(widest).zip(totals) {
            if let Some(total) = total {
                total.add(&cell, column.formula.is_some());
            }
            match &column.usual {
                // Most numbers are like their column's first ones, and need no closer look.
                Some(attribute) if column.style.is_usual(&cell) => {
                    *widest = (cell.text.len() as u8).max(*widest);
                    cells::push_short_number(
                        xml,
                        [&column.start, &quoted_number, attribute],
                        cell.text.as_bytes(),
                    );
                }
                _ => column.push(xml, widest, (number, &quoted_number), &cell),
            }
        }
        xml.extend_from_slice(b"</row>");
    }
}

impl Encoder for RowEncoder {
    fn encode(&self, before: u64, rows: &Rows) -> Result<Encoded> {
        let mut totals = self.accumulators();
        let mut encoded = deflated(self.columns.len(), |xml, widest| {
            for (row, number) in rows.iter().zip(self.first_number() + before..) {
                self.push_row(xml, widest, &mut totals, number, 0, row);
            }
        });
        if self.layout.has_totals {
            encoded.figures.totals = totals;
        }
        if !self.charted.is_empty() && before + rows.len() as u64 <= MAX_CACHED_RECORDS {
            for row in rows.iter() {
                encoded.figures.points.push_row(self.charted.iter().map(|&column| row.cell(column)));
            }
        }
        Ok(encoded)
    }
}

/// The row of column names that starts at `at`; nothing if there are no columns.
pub fn header(columns: &[Column], at: CellRef, style: u32) -> Result<Vec<u8>> {
    styled_header(columns, at, &vec![style; columns.len()])
}

/// The same, with a style for each column.
pub fn styled_header(columns: &[Column], at: CellRef, styles: &[u32]) -> Result<Vec<u8>> {
    let mut xml = Vec::new();
    for ((index, column), style) in (at.column..).zip(columns).zip(styles) {
        let name = Cell::new(Kind::Text, &column.name);
        if excel::excess(&name).is_some() {
            let error = Error::failed(format!(
                "the name {} {}",
                quoted(name.text),
                ExceededLimit::Length.describe().1
            ));
            return Err(error.key("columns").hint("rename that column with `columns`"));
        }
        xml.extend(format!("<c r=\"{}\" s=\"{style}\"", CellRef::new(at.row, index)).bytes());
        cells::push_other(&mut xml, &name);
    }
    Ok(if xml.is_empty() {
        xml
    } else {
        [format!("<row r=\"{}\">", at.row + 1).as_bytes(), &xml, b"</row>"].concat()
    })
}

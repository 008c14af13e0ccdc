//! The `<row>` elements of a new sheet.

use std::cell::RefCell;

use super::archive::Deflated;
use super::cells::{self, Short};
use super::styles::ColumnStyle;
use super::widths;
use crate::diagnostic::{Error, Result};
use crate::output::excel::{self, Excess};
use crate::output::{Encoded, Encoder};
use crate::range::CellRef;
use crate::table::{Cell, Column, Kind, Rows, SheetLayout, column_letters};
use crate::text::quoted;

/// Encodes the rows of one link.
pub struct RowEncoder {
    /// Each column's `<c r="A`, and its style.
    columns: Vec<(Short, ColumnStyle)>,
    /// Each style's attribute.
    attributes: Vec<Short>,
    first_row: u64,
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
        Encoded { bytes, crc, size, widest }
    })
}

impl RowEncoder {
    pub fn new(styles: Vec<ColumnStyle>, layout: SheetLayout) -> Self {
        RowEncoder {
            columns: styles
                .into_iter()
                .enumerate()
                .map(|(column, style)| (cell_start(column), style))
                .collect(),
            attributes: (0..=u32::from(u8::MAX)).map(style_attribute).collect(),
            first_row: u64::from(layout.first_row()) + 1,
        }
    }

    fn push_rows(&self, xml: &mut Vec<u8>, widest: &mut [u8], before: u64, rows: &Rows) {
        for (row, number) in rows.iter().zip(self.first_row + before..) {
            let number = Short::new(&[itoa::Buffer::new().format(number), "\""]);
            xml.extend_from_slice(b"<row r=\"");
            number.push_to(xml);
            xml.push(b'>');
            for ((cell, (start, style)), widest) in row.zip(&self.columns).zip(&mut *widest) {
                if cell.kind == Kind::Empty {
                    continue;
                }
                start.push_to(xml);
                number.push_to(xml);
                if cells::is_number(&cell) {
                    self.attributes[usize::from(style.of(&cell))].push_to(xml);
                    cells::push_number(xml, &cell, 0);
                    *widest = (widths::of_value(&cell) as u8).max(*widest);
                } else {
                    cells::push_other(xml, &cell);
                }
            }
            xml.extend_from_slice(b"</row>");
        }
    }
}

impl Encoder for RowEncoder {
    fn encode(&self, before: u64, rows: &Rows) -> Result<Encoded> {
        Ok(deflated(self.columns.len(), |xml, widest| self.push_rows(xml, widest, before, rows)))
    }
}

/// The row of column names that starts at `at`; nothing if there are no columns.
pub fn header(columns: &[Column], at: CellRef, style: u32) -> Result<Vec<u8>> {
    let mut xml = Vec::new();
    for (index, column) in (at.column..).zip(columns) {
        let name = Cell::new(Kind::Text, &column.name);
        if excel::excess(&name).is_some() {
            let error =
                Error::failed(format!("the name {} {}", quoted(name.text), Excess::Length.describe().1));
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

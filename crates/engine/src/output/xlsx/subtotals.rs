//! The body of a sheet that has a row of subtotals after each run of one value.

use super::archive::Deflated;
use super::rows::RowEncoder;
use super::totals::{self, Accumulator, Totals, TotalsRow};
use crate::diagnostic::Result;
use crate::output::{Filled, Piece};
use crate::route::naming::BLANK;
use crate::spill::Spool;
use crate::table::{Cell, Value};

/// What follows the value in the label of its subtotals.
pub const LABEL_END: &str = " Total";
/// The most bytes of a value that its label has.
const LABEL_BYTES: usize = 255;
/// The outline levels of subtotals and of records.
const SUBTOTAL_LEVEL: u8 = 1;
const RECORD_LEVEL: u8 = 2;
/// Past this many bytes, the encoded rows of a sheet wait in a temporary file.
const IN_MEMORY: usize = 1 << 20;

/// Neighbouring records with one value.
struct Run {
    key: String,
    /// The number of its first row, from 1.
    first: u32,
    totals: Vec<Option<Accumulator>>,
}

struct Body<'a> {
    column: usize,
    encoder: &'a RowEncoder,
    totals_row: &'a TotalsRow,
    /// The number of the next row, from 1.
    next: u32,
    run: Option<Run>,
    xml: Vec<u8>,
}

/// Replaces a sheet's packed pieces by encoded ones, with subtotals by `column`, and gives the rows that they make.
pub fn encode(
    sheet: &mut Filled,
    column: usize,
    encoder: &RowEncoder,
    totals_row: &TotalsRow,
) -> Result<u32> {
    let first = encoder.first_number() as u32;
    let mut body = Body { column, encoder, totals_row, next: first, run: None, xml: Vec::new() };
    let spool = Spool::new(IN_MEMORY);
    let mut packed = std::mem::take(&mut sheet.pieces).into_iter().peekable();
    let mut key = String::new();
    while let Some(piece) = packed.next() {
        for row in piece.bytes.rows()?.iter() {
            write_key(row.cell(column), &mut key);
            if body.run.as_ref().is_some_and(|run| run.key != key) {
                body.end_run(sheet);
            }
            let run = body.run.get_or_insert_with(|| Run {
                key: key.clone(),
                first: body.next,
                totals: body.encoder.accumulators(),
            });
            encoder.push_row(
                &mut body.xml,
                &mut sheet.widest,
                &mut run.totals,
                body.next.into(),
                RECORD_LEVEL,
                row,
            );
            body.next += 1;
        }
        if packed.peek().is_none() {
            body.end_run(sheet);
        }
        let Deflated { bytes, crc, size } = Deflated::new(&body.xml);
        sheet.pieces.push(Piece { bytes: spool.put(&bytes)?, crc, size, records: piece.records });
        body.xml.clear();
    }
    Ok(body.next - first)
}

/// Replaces `key` by what tells the run of `cell` from others.
pub fn write_key(cell: Cell, key: &mut String) {
    key.clear();
    match Value::of(cell) {
        Value::Text(text) => key.push_str(text.trim()),
        value => value.write_plain(key),
    }
}

/// What names the subtotals of the run with this key.
pub fn label(key: &str) -> String {
    let value = if key.is_empty() { BLANK } else { &key[..key.floor_char_boundary(LABEL_BYTES)] };
    format!("{value}{LABEL_END}")
}

impl Body<'_> {
    fn end_run(&mut self, sheet: &mut Filled) {
        let Some(run) = self.run.take() else { return };
        let label = label(&run.key);
        let label = Some((self.column, label.as_str()));
        let row = Totals { number: self.next, level: SUBTOTAL_LEVEL, label, totals: &run.totals };
        let last = self.next - 1;
        self.totals_row.push(&mut self.xml, &mut sheet.widest, row, |column, total| {
            total.formula(&totals::range(column, run.first, last), false)
        });
        self.next += 1;
        sheet.figures.add_totals(run.totals);
    }
}

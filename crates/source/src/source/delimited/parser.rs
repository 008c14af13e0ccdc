//! Turns a piece of a delimited file into typed rows.

use std::sync::Arc;

use super::dialect::Split;
use super::layout::TextLayout;
use super::records::{Record, Records, reach};
use super::window::{Page, Start};
use crate::diagnostic::{Code, Place, Result, Warning};
use crate::source::finder::Watch;
use crate::source::input::Piece;
use crate::source::{CellWarning, CellWarningKind, Fault, Origin, SourceBatch};
use crate::table::Rows;
use crate::text::{counted, quoted};
use crate::typing::{Reader, Reading, Witness};

/// All that is needed to parse any piece of one file.
pub struct Parser {
    pub layout: Arc<TextLayout>,
    pub watch: Watch,
    pub origin: Arc<Origin>,
    pub readers: Vec<Reader>,
    /// For each column, whether its values are wanted.
    pub is_read: Vec<bool>,
    /// For each column, whether a value that goes against the file's spelling is an error.
    pub heeded: Vec<bool>,
    pub keeps_blank_rows: bool,
}

/// A parsed piece.
#[derive(Default)]
pub struct Parsed {
    pub batch: SourceBatch,
    /// The first value with each habit that the file was not known to have.
    pub witnesses: Vec<Witness>,
    pub short_rows: ShortRows,
    /// Whether the table ends here.
    pub last: bool,
}

/// The rows that have fewer fields than the table: the line of the first, and how many there are.
#[derive(Clone, Copy, Default)]
pub struct ShortRows(Option<(u64, u64)>);

impl ShortRows {
    /// Adds those of later records.
    pub fn add(&mut self, later: ShortRows) {
        if let Some((line, count)) = later.0 {
            self.0.get_or_insert((line, 0)).1 += count;
        }
    }

    pub fn warning(&self) -> Option<Warning> {
        let (line, count) = self.0?;
        let message = "the row has fewer fields than the table; the rest are empty";
        Some(Warning { count, ..Warning::new(Code::ShortRow, message).at(Place::default().row(line)) })
    }
}

/// The lines of a piece that are no records.
#[derive(Default, PartialEq)]
pub struct Omitted {
    /// In order.
    pub lines: Vec<u64>,
    /// The line that another table starts on.
    pub end: Option<u64>,
}

impl Parser {
    /// Parses a piece as if all its rows were records, which they nearly always are, and notes
    /// those that the finder should weigh.
    pub fn page(&self, piece: Piece) -> Page {
        let mut starts = Vec::with_capacity(piece.text.len() / 64);
        let parsed = self.parse(&piece, &Omitted::default(), &mut starts);
        Page::parsed(piece, starts, parsed)
    }

    pub fn parse(&self, piece: &Piece, omitted: &Omitted, starts: &mut Vec<Start>) -> Result<Parsed> {
        let rows = Rows::with_capacity(piece.text.len() + piece.text.len() / 2);
        let batch = SourceBatch {
            rows,
            origin: Arc::clone(&self.origin),
            consumed: piece.consumed,
            ..SourceBatch::default()
        };
        let mut parsed = Parsed { batch, last: piece.last, ..Parsed::default() };
        let mut records = Records::new(&piece.text, piece.line, self.layout.dialect());
        let mut scratch = [String::new(), String::new()];
        let (mut after, mut left_out) = (piece.line - 1, omitted.lines.iter().peekable());
        while let Some(record) = records.read().map_err(|unclosed| unclosed.error(&self.origin.label))? {
            let record = self.layout.own(&record);
            if self.layout.stops_at(&record) || omitted.end == Some(record.line) {
                parsed.last = true;
                break;
            }
            let is_blank = record.fields.iter().all(|field| field.is_blank());
            if !is_blank {
                starts.push(Start::of(&record, self.layout.suspects(&self.watch, after, &record)));
                after = record.last_line;
            }
            // In a file of one column, `""` is how writers tell an empty value from a blank line.
            let is_kept =
                !is_blank || self.keeps_blank_rows || self.readers.len() == 1 && record.raw.starts_with('"');
            if !is_kept || left_out.next_if_eq(&&record.line).is_some() {
                continue;
            }
            if self.layout.is_joined_by_quotes(&record) {
                note_joined(&record, &mut parsed);
            } else if record.fields.len() != self.readers.len() && !is_blank {
                self.note_ragged(&record, &mut parsed);
            }
            self.push(&record, &mut parsed, &mut scratch);
        }
        Ok(parsed)
    }

    #[inline]
    fn push(&self, record: &Record, parsed: &mut Parsed, [unescaped, respelt]: &mut [String; 2]) {
        for (column, (field, reader)) in record.fields.iter().zip(&self.readers).enumerate() {
            if !self.is_read[column] || field.raw.is_empty() {
                parsed.batch.rows.push_empty();
                continue;
            }
            let reading =
                reader.push(field.text(self.layout.dialect(), unescaped), &mut parsed.batch.rows, respelt);
            if reading.misfit || reading.news.is_some() {
                self.note(reading, record, column, parsed);
            }
        }
        (record.fields.len()..self.readers.len()).for_each(|_| parsed.batch.rows.push_empty());
        parsed.batch.rows.end_row();
        parsed.batch.numbers.push(record.line);
    }

    #[cold]
    fn note(&self, reading: Reading, record: &Record, column: usize, parsed: &mut Parsed) {
        if reading.misfit {
            let concern = CellWarningKind::Misfit(self.readers[column].kind());
            parsed.batch.remarks.push(CellWarning { row: parsed.batch.rows.len(), column, concern });
        }
        let is_new =
            |habit: &_| self.heeded[column] && parsed.witnesses.iter().all(|known| known.habit != *habit);
        if let Some(habit) = reading.news.filter(is_new) {
            let value = record.fields[column].raw.trim().to_owned();
            parsed.witnesses.push(Witness { habit, line: record.line, column, value });
        }
    }

    #[cold]
    fn note_ragged(&self, record: &Record, parsed: &mut Parsed) {
        let width = self.readers.len();
        let mut fields = reach(record.fields);
        if fields <= width && self.layout.usual.is_exceeded_by(record) {
            fields = record.fields.len();
        }
        let is_fixed = matches!(self.layout.dialect().split, Split::Fixed(_));
        let (reason, hint) = if is_fixed && (fields > width || record.fields.len() == 1) {
            (
                "the line does not fit the columns".to_owned(),
                "correct it, or set widths to those of the columns",
            )
        } else if fields > width {
            let reason = format!(
                "the row has {} but the table has {}",
                counted(fields as u64, "field"),
                counted(width as u64, "column")
            );
            (
                reason,
                "put quotes around a value that holds the delimiter, or name the extra column in the header",
            )
        } else if let Some(rival) = self.layout.rival_delimiter(record, width) {
            let used = self.layout.dialect().split.delimiter().unwrap_or_default();
            let reason =
                format!("the row's delimiter is {} but the file's is {}", quoted(rival), quoted(&used));
            (reason, "a file has one delimiter: correct the row, or split the file there")
        } else {
            if record.fields.len() < width {
                parsed.short_rows.add(ShortRows(Some((record.line, 1))));
            }
            return;
        };
        parsed.fault(record, reason, hint);
    }
}

#[cold]
fn note_joined(record: &Record, parsed: &mut Parsed) {
    let reason = format!(
        "a quote on line {} and one on line {} make one value of what looks like several",
        record.line, record.last_line
    );
    let hint = "set quote = \"\" if quotes are part of the values, or quote = '\"' if this is one value";
    parsed.fault(record, reason, hint);
}

impl Parsed {
    /// Marks the record that is about to be added as one that cannot be written.
    fn fault(&mut self, record: &Record, reason: String, hint: &str) {
        let (row, value) = (Some(self.batch.rows.len()), record.raw.to_owned());
        self.batch.faults.push(Fault { row, column: None, value, reason, hint: Some(hint.to_owned()) });
    }
}

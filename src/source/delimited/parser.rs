//! Turns a piece of a delimited file into typed rows.

use std::sync::Arc;

use super::layout::Layout;
use super::records::{Record, Records, reach};
use crate::diagnostic::{Code, Place, Result, Warning};
use crate::source::input::Piece;
use crate::source::{Batch, Concern, Fault, Origin, Remark};
use crate::table::Rows;
use crate::text::{counted, quoted};
use crate::typing::{Reader, Reading, Witness};

/// All that is needed to parse any piece of one file.
pub struct Parser {
    pub layout: Arc<Layout>,
    pub origin: Arc<Origin>,
    pub readers: Vec<Reader>,
    /// For each column, whether a value that goes against the file's spelling is an error.
    pub heeded: Vec<bool>,
    pub keeps_blank_rows: bool,
}

/// A parsed piece.
#[derive(Default)]
pub struct Parsed {
    pub batch: Batch,
    /// The first value with each habit that the file was not known to have.
    pub witnesses: Vec<Witness>,
    pub oddities: Oddities,
    /// Whether the table ends here.
    pub last: bool,
}

/// A warning's code and message.
type Oddity = (Code, &'static str);

const SHORT_ROW: Oddity = (Code::ShortRow, "the row has fewer fields than the table; the rest are empty");
const REPEATED_HEADER: Oddity = (Code::RepeatedHeader, "the row repeats the header, and is left out");

/// What was odd about some records: each kind, with its first line and its count.
#[derive(Default)]
pub struct Oddities(Vec<(Oddity, u64, u64)>);

impl Oddities {
    fn count(&mut self, oddity: Oddity, line: u64, count: u64) {
        match self.0.iter_mut().find(|(known, ..)| *known == oddity) {
            Some((.., total)) => *total += count,
            None => self.0.push((oddity, line, count)),
        }
    }

    /// Adds those of later records.
    pub fn add(&mut self, later: Oddities) {
        later.0.into_iter().for_each(|(oddity, line, count)| self.count(oddity, line, count));
    }

    pub fn warnings(&self, file: Place) -> impl Iterator<Item = Warning> {
        self.0.iter().map(move |((code, message), line, count)| Warning {
            count: *count,
            ..Warning::new(code.clone(), *message).at(file.clone().row(*line))
        })
    }
}

impl Parser {
    pub fn parse(&self, piece: Piece) -> Result<Parsed> {
        let rows = Rows::with_capacity(piece.text.len() + piece.text.len() / 2);
        let batch =
            Batch { rows, origin: Arc::clone(&self.origin), consumed: piece.consumed, ..Batch::default() };
        let mut parsed = Parsed { batch, last: piece.last, ..Parsed::default() };
        let mut records = Records::new(&piece.text, piece.line, self.layout.dialect);
        let mut scratch = [String::new(), String::new()];
        while let Some(record) = records.read().map_err(|unclosed| unclosed.error(&self.origin.label))? {
            if self.layout.stops_at(&record) {
                parsed.last = true;
                break;
            }
            // In a file of one column, `""` is how writers tell an empty value from a blank line.
            let is_blank = record.fields.iter().all(|field| field.is_blank())
                && !(self.readers.len() == 1 && record.raw.starts_with('"'));
            if self.layout.is_repeated_by(&record) {
                parsed.oddities.count(REPEATED_HEADER, record.line, 1);
                continue;
            }
            if is_blank && !self.keeps_blank_rows {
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
            if field.raw.is_empty() {
                parsed.batch.rows.push_empty();
                continue;
            }
            let reading = reader.push(field.text(unescaped), &mut parsed.batch.rows, respelt);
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
            let concern = Concern::Misfit(self.readers[column].kind());
            parsed.batch.remarks.push(Remark { row: parsed.batch.rows.len(), column, concern });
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
        let (reason, hint) = if fields > width {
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
            let used = char::from(self.layout.dialect.stop()).to_string();
            let reason = format!(
                "the row's delimiter is {} but the file's is {}",
                quoted(&rival.to_string()),
                quoted(&used)
            );
            (reason, "a file has one delimiter: correct the row, or split the file there")
        } else {
            if record.fields.len() < width {
                parsed.oddities.count(SHORT_ROW, record.line, 1);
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

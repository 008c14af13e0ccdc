//! CSV, TSV and JSON Lines, which carry every value exactly.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::Arc;

use super::{Encoded, Encoder, Filled, Shell, Table, write_failed};
use crate::diagnostic::{Error, Place, Result};
use crate::job::{OutputFormat, Resolved};
use crate::route::placement::Room;
use crate::store::Entry;
use crate::table::{Cell, Column, Kind, Rows, name_key};
use crate::text::{listed, quoted};

/// Writes rows as delimited text.
#[derive(Clone)]
pub struct Delimited {
    delimiter: u8,
    line_end: &'static [u8],
    /// For each column of a file that is appended to, the rows' column for it.
    order: Option<Vec<Option<usize>>>,
}

impl Delimited {
    /// Comma-separated, with Unix line ends.
    pub const CSV: Delimited = Delimited { delimiter: b',', line_end: b"\n", order: None };

    /// Appends one line.
    #[inline]
    pub fn push_line<'a>(&self, out: &mut Vec<u8>, cells: impl IntoIterator<Item = Cell<'a>>) {
        let start = out.len();
        for cell in cells {
            let text = cell.text.as_bytes();
            // Quotes tell an empty string from no value.
            if matches!(cell.kind, Kind::Text | Kind::Json) && (text.is_empty() || self.needs_quotes(text)) {
                push_quoted(out, text);
            } else {
                out.extend_from_slice(text);
            }
            out.push(self.delimiter);
        }
        out.pop();
        // Readers skip a blank line.
        if out.len() == start {
            out.extend_from_slice(b"\"\"");
        }
        out.extend_from_slice(self.line_end);
    }

    #[inline]
    fn needs_quotes(&self, text: &[u8]) -> bool {
        let is_special =
            |byte: u8| (byte == self.delimiter) | (byte == b'"') | (byte == b'\n') | (byte == b'\r');
        text.iter().fold(false, |found, &byte| found | is_special(byte))
    }
}

fn push_quoted(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'"');
    let mut from = 0;
    for quote in memchr::memchr_iter(b'"', text) {
        out.extend_from_slice(&text[from..=quote]);
        from = quote;
    }
    out.extend_from_slice(&text[from..]);
    out.push(b'"');
}

impl Encoder for Delimited {
    fn encode(&self, _before: u64, rows: &Rows) -> Result<Encoded> {
        let mut bytes = Vec::with_capacity(rows.weight());
        for row in rows.iter() {
            match &self.order {
                None => self.push_line(&mut bytes, row),
                Some(order) => {
                    let cells: Vec<Cell> = row.collect();
                    self.push_line(
                        &mut bytes,
                        order.iter().map(|column| column.map_or(Cell::EMPTY, |at| cells[at])),
                    );
                }
            }
        }
        Ok(Encoded { bytes, ..Encoded::default() })
    }
}

/// Each column's key, with the punctuation around it.
struct JsonLines(Vec<String>);

impl JsonLines {
    fn new(columns: &[Column]) -> Self {
        let key = |(index, column): (usize, &Column)| {
            format!("{}{}:", if index == 0 { "" } else { "," }, serde_json::Value::from(column.name.as_str()))
        };
        JsonLines(columns.iter().enumerate().map(key).collect())
    }
}

impl Encoder for JsonLines {
    fn encode(&self, _before: u64, rows: &Rows) -> Result<Encoded> {
        let mut bytes = Vec::with_capacity(2 * rows.weight());
        for row in rows.iter() {
            bytes.push(b'{');
            for (key, cell) in self.0.iter().zip(row) {
                bytes.extend_from_slice(key.as_bytes());
                match cell.kind {
                    Kind::Empty => bytes.extend_from_slice(b"null"),
                    Kind::Integer | Kind::Number | Kind::Decimal | Kind::Boolean | Kind::Json => {
                        bytes.extend_from_slice(cell.text.as_bytes());
                    }
                    _ => serde_json::to_writer(&mut bytes, cell.text).map_err(Error::failed)?,
                }
            }
            bytes.extend_from_slice(b"}\n");
        }
        Ok(Encoded { bytes, ..Encoded::default() })
    }
}

/// A text file: its header, or all of the file that is appended to.
pub(super) struct TextShell {
    encoder: Arc<dyn Encoder>,
    existing: Option<Entry>,
    records: u64,
    /// What comes before the rows, after any existing file.
    lead: Vec<u8>,
}

impl TextShell {
    pub fn new(job: &Resolved, tables: &[Table], existing: Option<Entry>) -> Result<Self> {
        let format = job.format;
        let written = job.links.iter().zip(tables).find(|(link, _)| link.is_written());
        let columns = written.map_or(&[][..], |(_, table)| &table.columns);
        let has_header = job.output.has_header() && format != OutputFormat::Jsonl;
        let mut delimited =
            Delimited { delimiter: if format == OutputFormat::Tsv { b'\t' } else { b',' }, ..Delimited::CSV };
        let (mut lead, mut records) = (Vec::new(), 0);
        let existing = existing.filter(|entry| entry.size > 0);
        if let Some(entry) = &existing {
            let lines = Lines::count(entry)?;
            delimited.line_end = if lines.crlf { b"\r\n" } else { b"\n" };
            lead.extend(if lines.ended { &[] } else { delimited.line_end });
            records = lines.count;
            if format != OutputFormat::Jsonl {
                records = delimited.follow(entry, has_header, columns)?;
            }
        } else if has_header && !columns.is_empty() {
            delimited.push_line(&mut lead, columns.iter().map(|column| Cell::new(Kind::Text, &column.name)));
        }
        let encoder: Arc<dyn Encoder> = if format == OutputFormat::Jsonl {
            Arc::new(JsonLines::new(columns))
        } else {
            Arc::new(delimited)
        };
        Ok(TextShell { encoder, existing, records, lead })
    }
}

/// The lines of a file that is appended to.
#[derive(Default)]
struct Lines {
    count: u64,
    crlf: bool,
    ended: bool,
}

impl Lines {
    /// Refuses a file that new rows would give a second encoding.
    fn count(entry: &Entry) -> Result<Lines> {
        let (mut file, mut lines, mut line) = (BufReader::new(entry.open()?), Lines::default(), Vec::new());
        while file.read_until(b'\n', &mut line).map_err(|error| Error::io("read", &entry.label, &error))? > 0
        {
            if simdutf8::basic::from_utf8(&line).is_err() {
                let error = Error::failed("rows are appended in UTF-8, and this file is in another encoding");
                return Err(error.at(Place::file(&entry.label)).hint("save it as UTF-8"));
            }
            lines.crlf |= lines.count == 0 && line.ends_with(b"\r\n");
            lines.count += u64::from(!line.trim_ascii().is_empty());
            lines.ended = line.ends_with(b"\n");
            line.clear();
        }
        Ok(lines)
    }
}

impl Delimited {
    /// Takes on the column order of a file that is appended to, and counts its records.
    fn follow(&mut self, entry: &Entry, has_header: bool, columns: &[Column]) -> Result<u64> {
        let unreadable = |error: csv::Error| Error::failed(error).at(Place::file(&entry.label));
        /// A line after the file's own, which is a record only if appended ones would be.
        const PROBE: &[u8] = b"\n-";
        let mut builder = csv::ReaderBuilder::new();
        let mut reader = builder
            .delimiter(self.delimiter)
            .has_headers(has_header)
            .flexible(true)
            .from_reader(entry.open()?.chain(PROBE));
        let header: Vec<String> = reader.headers().map_err(unreadable)?.iter().map(name_key).collect();
        if let ([line], [_, _, ..]) = (header.as_slice(), columns)
            && let Some(other) = line.matches([';', '\t', '|', ',']).next()
        {
            let [ours, theirs] = [&char::from(self.delimiter).to_string(), other].map(quoted);
            return Err(Error::failed(format!(
                "rows are appended with {ours} between fields, and this file has {theirs}"
            ))
            .at(Place::file(&entry.label))
            .hint("convert it to a new file, and append to that"));
        }
        if has_header {
            if let Some(column) = columns.iter().find(|column| !header.contains(&name_key(&column.name))) {
                return Err(Error::failed(format!("there is no column {} to append to", column.name))
                    .at(Place::file(&entry.label))
                    .key("columns")
                    .hint(format!(
                        "leave it out with `columns`, or add it to the file, which has: {}",
                        listed(&header)
                    )));
            }
            let position = |name: &String| columns.iter().position(|column| name_key(&column.name) == *name);
            self.order = Some(header.iter().map(position).collect());
        }
        let (count, last) = reader
            .byte_records()
            .try_fold((0, None), |(count, _), record| record.map(|record| (count + 1, Some(record))))
            .map_err(unreadable)?;
        if last.is_some_and(|last| last.iter().eq([&PROBE[1..]])) {
            return Ok(count - 1);
        }
        Err(Error::failed("the file ends inside a quote, which would take in the appended rows")
            .at(Place::file(&entry.label))
            .hint("close the quote at the end of its field"))
    }
}

impl Shell for TextShell {
    fn room(&self, _link: usize, _sheet: &str) -> Result<Room> {
        Ok(Room { existing: self.records, capacity: u64::MAX })
    }

    fn encoder(&self, _link: usize, _sheet: &str) -> Result<Arc<dyn Encoder>> {
        Ok(Arc::clone(&self.encoder))
    }

    fn streams(&self) -> bool {
        true
    }

    fn begin(&self, out: &mut dyn Write) -> io::Result<()> {
        if let Some(entry) = &self.existing {
            io::copy(&mut entry.open().map_err(io::Error::other)?, out)?;
        }
        out.write_all(&self.lead)
    }

    fn finish(&self, sheets: Vec<Filled>, out: &mut (dyn Write + Send)) -> Result<()> {
        let mut pieces = sheets.into_iter().flat_map(|sheet| sheet.pieces);
        pieces.try_for_each(|piece| out.write_all(&piece.bytes.bytes()?).map_err(write_failed))
    }
}

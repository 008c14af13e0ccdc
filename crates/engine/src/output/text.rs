//! CSV, TSV and JSON Lines, which carry every value exactly unless they are for Excel.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{Encoded, Encoder, Filled, Shell, Table, write_failed};
use crate::diagnostic::{Error, Place, Result};
use crate::job::{OutputFormat, Resolved, TextFormat};
use crate::route::placement::Room;
use crate::store::Entry;
use crate::table::{Cell, Column, Kind, Rows, name_key};
use crate::text::{listed, quoted};

/// Writes rows as delimited text.
#[derive(Clone)]
pub struct Delimited {
    format: TextFormat,
    line_end: &'static str,
    /// Whether cells are written just as they are, and only text can need quotes.
    is_verbatim: bool,
    /// For each column of a file that is appended to, the rows' column for it.
    order: Option<Vec<Option<usize>>>,
}

/// Whether a spreadsheet that opens a CSV file could take this text for a formula.
#[inline]
pub fn looks_like_a_formula(text: &str) -> bool {
    match text.as_bytes() {
        [] | [b'A'..=b'z' | b'0'..=b'9', ..] | [b'-' | b'+'] => false,
        _ => text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']),
    }
}

/// The first character of `text` that a file in `format` cannot hold.
pub fn unencodable(text: &str, format: &TextFormat) -> Option<char> {
    // Some encodings write a look-alike in place of a character, such as \ for ¥.
    let survives =
        |text: &str| format.encoding.decode_without_bom_handling(&format.encoding.encode(text).0).0 == text;
    if text.is_ascii()
        || format.is_unicode()
        || text.chars().all(|c| c <= format.last_character) && survives(text)
    {
        return None;
    }
    text.chars().find(|&c| c > format.last_character || !survives(c.encode_utf8(&mut [0; 4])))
}

/// The text of a file that is written in `format`, as UTF-8.
pub fn decoded(file: impl Read, format: &TextFormat) -> impl Read {
    let encoding = Some(format.encoding).filter(|&encoding| encoding != UTF_8);
    DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .bom_sniffing(encoding.is_some())
        .utf8_passthru(true)
        .strip_bom(true)
        .build(file)
}

impl Delimited {
    /// Comma-separated, with Unix line ends, and with no text that a spreadsheet would run.
    pub const INERT_CSV: Delimited = Delimited {
        format: TextFormat { is_for_excel: true, ..TextFormat::CSV },
        line_end: "\n",
        is_verbatim: false,
        order: None,
    };

    fn new(format: TextFormat) -> Self {
        let is_verbatim =
            !format.is_for_excel && !format.decimal_comma && b",;|\t".contains(&format.delimiter);
        Delimited {
            format,
            line_end: if format.is_for_excel { "\r\n" } else { "\n" },
            is_verbatim,
            order: None,
        }
    }

    /// Appends one line, in UTF-8.
    #[inline]
    pub fn push_line<'a>(&self, out: &mut Vec<u8>, cells: impl IntoIterator<Item = Cell<'a>>) {
        let start = out.len();
        for cell in cells {
            let is_text = matches!(cell.kind, Kind::Text | Kind::Json);
            if self.is_verbatim {
                self.push_field(out, cell.text.as_bytes(), is_text);
            } else {
                let text = self.respelt(cell);
                self.push_field(out, text.as_bytes(), is_text || !text.is_empty());
            }
            out.push(self.format.delimiter);
        }
        out.pop();
        // Readers skip a blank line.
        if out.len() == start {
            out.extend_from_slice(b"\"\"");
        }
        out.extend_from_slice(self.line_end.as_bytes());
    }

    fn respelt<'a>(&self, cell: Cell<'a>) -> Cow<'a, str> {
        match cell.kind {
            Kind::Number | Kind::Decimal if self.format.decimal_comma => cell.text.replace('.', ",").into(),
            Kind::Text if self.format.is_for_excel && looks_like_a_formula(cell.text) => {
                format!("'{}", cell.text).into()
            }
            _ => cell.text.into(),
        }
    }

    #[inline]
    fn push_field(&self, out: &mut Vec<u8>, text: &[u8], may_need_quotes: bool) {
        let is_special =
            |byte: u8| (byte == self.format.delimiter) | (byte == b'"') | (byte == b'\n') | (byte == b'\r');
        // Quotes also tell an empty string from no value.
        if may_need_quotes
            && (text.is_empty() || text.iter().fold(false, |found, &byte| found | is_special(byte)))
        {
            push_quoted(out, text);
        } else {
            out.extend_from_slice(text);
        }
    }

    /// UTF-8 text in the file's encoding, which the output's limits have found to hold it.
    fn transcoded(&self, utf8: Vec<u8>) -> Vec<u8> {
        if self.format.encoding == UTF_8 {
            return utf8;
        }
        let text = String::from_utf8_lossy(&utf8);
        if !self.format.is_utf16() {
            return self.format.encoding.encode(&text).0.into_owned();
        }
        let to_bytes = if self.format.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        text.encode_utf16().flat_map(to_bytes).collect()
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
        Ok(Encoded { bytes: self.transcoded(bytes), ..Encoded::default() })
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
        let text = job.output.text_format(format)?;
        let mut delimited = Delimited::new(text);
        let (mut lead, mut records) = (Vec::new(), 0);
        let existing = existing.filter(|entry| entry.size > 0);
        if let Some(entry) = &existing {
            let lines = Lines::count(entry, &text)?;
            delimited.line_end = if lines.crlf { "\r\n" } else { "\n" };
            if !lines.ended {
                lead.extend(delimited.line_end.bytes());
            }
            records = lines.count;
            if format != OutputFormat::Jsonl {
                records = delimited.follow(entry, has_header, columns)?;
            }
        } else {
            if text.has_bom {
                lead.extend("\u{FEFF}".bytes());
            }
            if has_header && !columns.is_empty() {
                delimited
                    .push_line(&mut lead, columns.iter().map(|column| Cell::new(Kind::Text, &column.name)));
            }
        }
        let lead = delimited.transcoded(lead);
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
    fn count(entry: &Entry, format: &TextFormat) -> Result<Lines> {
        let unreadable = |error| Error::io("read", &entry.label, &error);
        let other_encoding = || {
            let name = format.encoding.name();
            let error =
                Error::failed(format!("rows are appended in {name}, and this file is in another encoding"));
            error.at(Place::file(&entry.label)).hint(format!("save it as {name}, or set output.encoding"))
        };
        // Any bytes are text in most older encodings, so there only a byte-order mark or UTF-8 gives a file away.
        let mut start = Vec::new();
        entry.open()?.take(1 << 20).read_to_end(&mut start).map_err(unreadable)?;
        let is_utf8 =
            !start.is_ascii() && str::from_utf8(&start).err().is_none_or(|error| error.error_len().is_none());
        let evident = Encoding::for_bom(&start).map(|(encoding, _)| encoding).or(is_utf8.then_some(UTF_8));
        if evident.map_or(format.is_utf16(), |evident| evident != format.encoding) {
            return Err(other_encoding());
        }
        let (mut file, mut lines, mut line) =
            (BufReader::new(decoded(entry.open()?, format)), Lines::default(), Vec::new());
        while file.read_until(b'\n', &mut line).map_err(unreadable)? > 0 {
            if simdutf8::basic::from_utf8(&line).is_err() {
                return Err(other_encoding());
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
            .delimiter(self.format.delimiter)
            .has_headers(has_header)
            .flexible(true)
            .from_reader(decoded(entry.open()?, &self.format).chain(PROBE));
        let header: Vec<String> = reader.headers().map_err(unreadable)?.iter().map(name_key).collect();
        if let ([line], [_, _, ..]) = (header.as_slice(), columns)
            && let Some(other) = line.matches([';', '\t', '|', ',']).next()
        {
            let [ours, theirs] = [&char::from(self.format.delimiter).to_string(), other].map(quoted);
            return Err(Error::failed(format!(
                "rows are appended with {ours} between fields, and this file has {theirs}"
            ))
            .at(Place::file(&entry.label))
            .hint("set output.delimiter to that"));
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

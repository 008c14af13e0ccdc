//! Where a delimited file's table is and what its columns are called.

use super::damage::Usual;
use super::records::{Dialect, Record, Records, reach};
use super::sniff::{DELIMITERS, Head, Line, Start};
use crate::diagnostic::{Code, Error, Place, Result, Warning};
use crate::job::{Reading, SourceFormat};
use crate::source::input::Text;
use crate::source::labels::{doubtful_header, says};
use crate::source::names::check_width;
use crate::text::{counted, quoted};

/// The delimiter and the header are found in this many lines, or bytes if that is less.
const HEAD_LINES: u64 = 200;
const HEAD_BYTES: usize = 4 << 20;

pub struct Layout {
    pub dialect: Dialect,
    pub usual: Usual,
    /// Whether the job says which quote the file has, so that none is doubted.
    trusts_quotes: bool,
    /// The header's text for each field, which may be empty.
    pub header: Vec<String>,
    /// The header's line, if it has several names: a record that equals it is no record.
    header_line: Option<String>,
    /// How many lines come before the header.
    pub skipped: u64,
    /// The line after the header.
    pub first_line: u64,
    /// The text of the row that the table ends before.
    stop_at: Option<String>,
    pub warnings: Vec<Warning>,
}

impl Layout {
    /// Looks at the start of `text`, and leaves it at the first record. `burst` limits how many
    /// records it waits for.
    pub fn find(text: &mut Text, link: &Reading, format: SourceFormat, burst: Option<u64>) -> Result<Layout> {
        text.skip_to(link.skip_rows.unwrap_or(0).saturating_add(1))?;
        let announced = announced_delimiter(text)?;
        let delimiter = link.delimiter.as_deref().map(parse_delimiter).transpose()?.or(announced);
        let delimiter = delimiter.or((format == SourceFormat::Tsv).then_some(b'\t'));
        let header_rows = link.header_rows() as usize;
        let wanted = burst.map_or(HEAD_LINES, |rows| rows.saturating_add(header_rows as u64).min(HEAD_LINES));
        let start = match &link.header_has {
            Some(name) => Start::Holding(name),
            None if link.skip_rows.is_some() || header_rows != 1 => Start::First,
            None => Start::PastTitles,
        };
        let quote = link.quote.as_deref().map_or(Ok(Some(b'"')), parse_quote)?;
        let (head, length) = read_head(text, wanted, delimiter, quote, start)?;
        let place = text.place(0);
        check_head(&head, &text.buffer()[..length], link, &place)?;

        let (header, body) = head.table().split_at(header_rows.min(head.table().len()));
        let width = if header_rows == 0 { body } else { header }
            .iter()
            .map(|line| line.fields.len())
            .max()
            .unwrap_or(0);
        check_width(width).map_err(|error| error.at(place.clone()))?;
        let table_line = head.table().first().map_or(text.line(), |line| line.span.start);
        let records: Vec<&[String]> = body.iter().map(|line| line.fields.as_slice()).collect();
        let layout = Layout {
            dialect: head.dialect,
            usual: Usual::of(width, &records),
            trusts_quotes: link.quote.is_some(),
            header: (0..width).map(|column| joined(header, column)).collect(),
            header_line: header
                .first()
                .filter(|line| line.reach > 1 && !line.is_like_a_record())
                .map(|line| line.raw.clone()),
            skipped: table_line - 1,
            first_line: header.last().map_or(table_line, |line| line.span.end),
            stop_at: link.stop_at.clone(),
            warnings: doubts(&head, start, link, &place),
        };
        text.skip_to(layout.first_line)?;
        Ok(layout)
    }

    /// Whether the table ends before this record.
    #[inline]
    pub fn stops_at(&self, record: &Record) -> bool {
        let holds = |text: &String| record.fields.iter().any(|field| says(field.raw, text));
        self.stop_at.as_ref().is_some_and(holds)
    }

    /// Whether this is the header again, as in files that were put end to end.
    #[inline]
    pub fn is_repeated_by(&self, record: &Record) -> bool {
        self.header_line.as_deref() == Some(record.raw.strip_prefix('\u{FEFF}').unwrap_or(record.raw))
    }

    /// Whether stray quotes have made one record of several.
    #[inline]
    pub fn is_joined_by_quotes(&self, record: &Record) -> bool {
        self.usual.is_joined_by_quotes(record, &self.dialect) && !self.trusts_quotes
    }

    /// Another delimiter that makes a whole record of what this one leaves in one field.
    pub fn rival_delimiter(&self, record: &Record, width: usize) -> Option<char> {
        let splits = |&delimiter: &u8| {
            let mut records =
                Records::new(record.raw, 1, Dialect { delimiter: Some(delimiter), ..self.dialect });
            matches!(records.read(), Ok(Some(other)) if other.fields.len() == width && reach(other.fields) > 1)
        };
        let rivals = DELIMITERS
            .into_iter()
            .filter(|&rival| Some(rival) != self.dialect.delimiter && record.fields.len() == 1);
        rivals.into_iter().find(splits).map(char::from)
    }
}

/// Reads `wanted` lines, and more if they hold no record.
fn read_head(
    text: &mut Text,
    mut wanted: u64,
    delimiter: Option<u8>,
    quote: Option<u8>,
    start: Start,
) -> Result<(Head, usize)> {
    loop {
        let length = text.measure_lines(wanted, HEAD_BYTES)?;
        let lines = &text.buffer()[..length];
        let head = match delimiter {
            Some(_) => Head::new(lines, text.line(), delimiter, quote, start),
            None => Head::detect(lines, text.line(), quote, start),
        };
        let is_all = text.has_ended() && length == text.buffer().len();
        if !is_all && length + 4 > HEAD_BYTES && head.table().len() == 1 && !lines.contains(['\n', '\r']) {
            return Err(Error::failed(format!(
                "the first line is longer than the limit of {} MiB",
                HEAD_BYTES >> 20
            ))
            .at(text.place(0)));
        }
        if !head.table().is_empty() || is_all || length + 4 > HEAD_BYTES {
            return Ok((head, length));
        }
        wanted = wanted.saturating_mul(2);
    }
}

fn check_head(head: &Head, lines: &str, link: &Reading, place: &Place) -> Result<()> {
    if head.lines.first().is_some_and(|line| line.fields.iter().any(|field| field.contains('\0'))) {
        return Err(Error::failed("the first line has zero bytes, so this is not UTF-8 text")
            .at(place.clone())
            .hint("set encoding if it is text, such as \"utf-16le\", or format if it is not"));
    }
    if !head.table().is_empty() {
        return Ok(());
    }
    let mut records = Records::new(lines, place.row.unwrap_or(1), head.dialect);
    while records
        .read()
        .map_err(|unclosed| unclosed.error(place.file.as_deref().unwrap_or_default()))?
        .is_some()
    {}
    match &link.header_has {
        Some(name) => Err(Error::failed(format!("no line holds {}", quoted(name)))
            .at(Place { row: None, ..place.clone() })
            .key("header_has")),
        None => Ok(()),
    }
}

/// Takes the line `sep=;` that Excel reads and some exports write.
fn announced_delimiter(text: &mut Text) -> Result<Option<u8>> {
    let length = text.measure_lines(1, 16)?;
    let line = text.buffer()[..length].trim_end_matches(['\r', '\n']).trim_matches('"');
    let Some(&[delimiter]) = line.strip_prefix("sep=").map(str::as_bytes) else { return Ok(None) };
    text.take(length);
    Ok(Some(delimiter))
}

fn parse_delimiter(text: &str) -> Result<u8> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !matches!(byte, b'"' | b'\n' | b'\r') => Ok(byte),
        _ => Err(Error::invalid(format!("{} cannot be a delimiter", quoted(text)))
            .key("delimiter")
            .hint("use \"tab\" or one ASCII character other than a quote or a line end")),
    }
}

fn parse_quote(text: &str) -> Result<Option<u8>> {
    match text.as_bytes() {
        [] => Ok(None),
        &[byte] if byte.is_ascii_punctuation() => Ok(Some(byte)),
        _ => Err(Error::invalid(format!("{} cannot be a quote", quoted(text)))
            .key("quote")
            .hint("use one ASCII punctuation mark, or \"\" for none")),
    }
}

fn joined(header: &[Line], column: usize) -> String {
    let parts = header.iter().filter_map(|line| line.fields.get(column)).map(|part| part.trim());
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}

/// What was assumed, where a wrong guess would misread the file.
fn doubts(head: &Head, start: Start, link: &Reading, place: &Place) -> Vec<Warning> {
    let Some(header) = head.table().first() else { return Vec::new() };
    let mut warnings = Vec::new();
    if let Some(rival) = head.rival {
        let [used, rival] = [head.dialect.stop(), rival].map(|byte| char::from(byte).to_string());
        let message = format!(
            "the delimiter is taken to be {} but could be {}; set delimiter",
            quoted(&used),
            quoted(&rival)
        );
        let warning = Warning::new(Code::Ambiguous, message).at(place.clone().row(header.span.start));
        warnings.push(warning.settled_by("delimiter", &[&used, &rival]));
    }
    if let (Start::PastTitles, [title, ..]) = (start, &head.lines[..head.start]) {
        let message = format!(
            "left out {} above the header on line {}; set skip_rows if that is wrong",
            counted(head.start as u64, "title line"),
            header.span.start
        );
        let choices = [(header.span.start - 1).to_string(), "0".to_owned()];
        let warning = Warning::new(Code::Title, message).at(place.clone().row(title.span.start));
        warnings.push(warning.settled_by("skip_rows", &[&choices[0], &choices[1]]));
    }
    if link.header.is_none() && header.is_like_a_record() {
        warnings.push(doubtful_header().at(place.clone().row(header.span.start)));
    }
    warnings
}

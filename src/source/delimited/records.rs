//! Splits text into records and fields.

use crate::diagnostic::{Error, Place};
use crate::source::input::line_ends;

/// How fields are set apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dialect {
    /// An ASCII character; `None` in a file of one column.
    pub delimiter: Option<u8>,
    /// Whether fields have spaces around them that are not part of the value: `a, b, c`.
    pub padded: bool,
    /// The ASCII character around a field that holds delimiters or line ends, if there is one.
    pub quote: Option<u8>,
}

impl Dialect {
    /// The byte that ends a field, other than the end of the line.
    #[inline]
    pub fn stop(&self) -> u8 {
        self.delimiter.unwrap_or(b'\n')
    }

    /// Whether a byte may stand between a quote and the edge of its field.
    #[inline]
    pub fn is_padding(&self, byte: u8) -> bool {
        byte == b' ' && self.delimiter != Some(b' ')
    }
}

/// One field, without its outer quotes.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    pub raw: &'a str,
    /// The quote that is doubled in `raw`, if one is.
    doubled: Option<u8>,
}

impl<'a> Field<'a> {
    /// Its value.
    #[inline]
    pub fn text(&self, scratch: &'a mut String) -> &'a str {
        let Some(doubled) = self.doubled else { return self.raw };
        scratch.clear();
        let mut from = 0;
        for quote in memchr::memchr_iter(doubled, self.raw.as_bytes()).step_by(2) {
            scratch.push_str(&self.raw[from..=quote]);
            from = quote + 2;
        }
        scratch.push_str(&self.raw[from..]);
        scratch
    }

    pub fn is_escaped(&self) -> bool {
        self.doubled.is_some()
    }

    #[inline]
    pub fn is_blank(&self) -> bool {
        self.raw.trim_start().is_empty()
    }
}

/// The place of the last field that is not blank, from 1; 0 if there is none.
pub fn reach(fields: &[Field]) -> usize {
    fields.iter().rposition(|field| !field.is_blank()).map_or(0, |last| last + 1)
}

/// A quote that opens a field and is not closed at the end of one.
#[derive(Clone, Copy, Debug)]
pub struct Unclosed {
    pub line: u64,
}

impl Unclosed {
    pub fn error(self, file: &str) -> Error {
        Error::failed(format!("the quote that opens on line {} is not closed", self.line))
            .at(Place::file(file).row(self.line))
            .hint(
                "close it at the end of its field, and write a quote inside a quoted field twice; \
                 or set quote = \"\" if quotes are part of the values",
            )
    }
}

/// One record.
pub struct Record<'a, 'f> {
    /// The line that it starts on.
    pub line: u64,
    pub last_line: u64,
    /// Its text, without the line end.
    pub raw: &'a str,
    pub fields: &'f [Field<'a>],
}

/// The records in a text that ends where a record does.
pub struct Records<'a> {
    text: &'a str,
    at: usize,
    dialect: Dialect,
    fields: Vec<Field<'a>>,
    /// The line that the next record starts on.
    pub line: u64,
    /// How many fields had text after their closing quote, and were taken as they stood.
    pub strays: usize,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, line: u64, dialect: Dialect) -> Self {
        Records { text, at: 0, dialect, fields: Vec::new(), line, strays: 0 }
    }

    #[inline]
    pub fn read(&mut self) -> Result<Option<Record<'a, '_>>, Unclosed> {
        let (bytes, start, line, stop) = (self.text.as_bytes(), self.at, self.line, self.dialect.stop());
        if start >= bytes.len() {
            return Ok(None);
        }
        self.fields.clear();
        let quote = self.dialect.quote.unwrap_or(b' ');
        let mut at = start;
        let end = loop {
            let end =
                if bytes.get(at).is_some_and(|&byte| byte == quote || byte == b' ') || self.dialect.padded {
                    self.dressed_field(at)?
                } else {
                    let end = field_end(bytes, at, stop);
                    self.fields.push(Field { raw: &self.text[at..end], doubled: None });
                    end
                };
            at = end + 1;
            if matches!(bytes.get(end), None | Some(b'\n' | b'\r')) {
                break end;
            }
        };
        self.at = at + usize::from(bytes[end..].starts_with(b"\r\n"));
        self.line += 1;
        Ok(Some(Record { line, last_line: self.line - 1, raw: &self.text[start..end], fields: &self.fields }))
    }

    /// Takes a field that may have quotes or spaces around it, and gives its end.
    fn dressed_field(&mut self, start: usize) -> Result<usize, Unclosed> {
        let (bytes, dialect) = (self.text.as_bytes(), self.dialect);
        let past_padding =
            |at: usize| at + bytes[at..].iter().take_while(|&&byte| dialect.is_padding(byte)).count();
        let mut at = past_padding(start);
        if let Some(quote) = dialect.quote.filter(|quote| bytes.get(at) == Some(quote)) {
            let (open, unclosed) = (at + 1, Unclosed { line: self.line });
            let (close, escaped) = closing_quote(bytes, open, quote).ok_or(unclosed)?;
            let raw = &self.text[open..close];
            at = past_padding(close + 1);
            if bytes.get(at).is_none_or(|&byte| matches!(byte, b'\n' | b'\r') || byte == dialect.stop()) {
                if memchr::memchr2(b'\n', b'\r', raw.as_bytes()).is_some() {
                    self.line += line_ends(raw);
                }
                self.fields.push(Field { raw, doubled: escaped.then_some(quote) });
                return Ok(at);
            }
            // `"Hi" she said` is a value. But a quote that ran over other fields was left open,
            // and has found the opening quote of a later one.
            if field_end(bytes, open, dialect.stop()) < close {
                return Err(unclosed);
            }
            self.strays += 1;
        }
        let end = field_end(bytes, at, dialect.stop());
        let raw = &self.text[start..end];
        self.fields
            .push(Field { raw: if dialect.padded { raw.trim_matches(' ') } else { raw }, doubled: None });
        Ok(end)
    }
}

/// The first quote from `at` that is not doubled, and whether any before it were.
#[inline]
pub fn closing_quote(bytes: &[u8], mut at: usize, quote: u8) -> Option<(usize, bool)> {
    let mut escaped = false;
    loop {
        at += memchr::memchr(quote, &bytes[at..])?;
        if bytes.get(at + 1) != Some(&quote) {
            return Some((at, escaped));
        }
        (at, escaped) = (at + 2, true);
    }
}

/// The first delimiter or line end from `at`. Most fields are too short to repay a call to
/// `memchr`, so their bytes are compared eight at a time in a word.
#[inline(always)]
fn field_end(bytes: &[u8], mut at: usize, stop: u8) -> usize {
    const ONES: u64 = u64::MAX / 255;
    for _ in 0..4 {
        let Some(word) = bytes[at..].first_chunk().copied().map(u64::from_le_bytes) else { break };
        let find = |byte: u8| {
            let differences = word ^ (ONES * u64::from(byte));
            differences.wrapping_sub(ONES) & !differences
        };
        let found = (find(stop) | find(b'\n') | find(b'\r')) & (ONES << 7);
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    memchr::memchr3(stop, b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |end| at + end)
}

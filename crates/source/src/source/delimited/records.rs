//! Splits text into records and fields.

use super::dialect::{Dialect, Split, is_escaped};
use super::fixed::Columns;
use crate::diagnostic::{Error, Place};
use crate::source::input::{Block, line_ends};

/// One field, without its outer quotes.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    pub raw: &'a str,
    is_quoted: bool,
    /// Whether `raw` has doubled quotes or escapes.
    is_escaped: bool,
}

impl<'a> Field<'a> {
    #[inline]
    fn plain(raw: &'a str) -> Self {
        Field { raw, is_quoted: false, is_escaped: false }
    }

    /// Its value.
    #[inline(always)]
    pub fn text(&self, dialect: &Dialect, scratch: &'a mut String) -> &'a str {
        if self.is_escaped { self.unescaped(dialect, scratch) } else { self.raw }
    }

    fn unescaped(&self, dialect: &Dialect, scratch: &'a mut String) -> &'a str {
        let (quote, escape) = (dialect.quote.filter(|_| self.is_quoted), dialect.escape);
        let marks = [quote.or(escape), escape.or(quote)].map(|mark| mark.unwrap_or_default());
        let bytes = self.raw.as_bytes();
        let (mut kept, mut at) = (0, 0);
        scratch.clear();
        while let Some(mark) = memchr::memchr2(marks[0], marks[1], &bytes[at..]).map(|found| at + found) {
            at = mark + 1;
            // Before anything else an escape is itself, as in `C:\data` and `\N`.
            let is_special = |&next: &u8| {
                [dialect.quote, escape].contains(&Some(next))
                    || [dialect.stop(), b'\n', b'\r'].contains(&next)
            };
            if bytes.get(at).is_some_and(is_special) {
                scratch.push_str(&self.raw[kept..mark]);
                kept = at;
                at += 1;
            }
        }
        scratch.push_str(&self.raw[kept..]);
        scratch
    }

    pub fn is_quoted(&self) -> bool {
        self.is_quoted
    }

    pub fn is_escaped(&self) -> bool {
        self.is_escaped
    }

    #[inline]
    pub fn is_blank(&self) -> bool {
        match self.raw.as_bytes().first() {
            Some(b'!'..=b'~') => false,
            _ => self.raw.trim_start().is_empty(),
        }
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
    /// Whether a quote after a backslash is the likely cause.
    has_backslash: bool,
}

impl Unclosed {
    pub fn error(self, file: &str) -> Error {
        let hint = match self.has_backslash {
            true => "set escape = '\\' if a backslash makes the quote after it part of the value",
            false => {
                "close it at the end of its field, and write a quote inside a quoted field twice; \
                 or set quote = \"\" if quotes are part of the values"
            }
        };
        Error::failed(format!("the quote that opens on line {} is not closed", self.line))
            .at(Place::file(file).row(self.line))
            .hint(hint)
    }
}

/// One record.
#[derive(Clone, Copy)]
pub struct Record<'a, 'f> {
    /// The lines that it starts and ends on.
    pub line: u64,
    pub last_line: u64,
    /// Where it starts in the text.
    pub offset: usize,
    /// Its text, without the line end.
    pub raw: &'a str,
    pub fields: &'f [Field<'a>],
}

/// The records in a text that ends where a record does.
pub struct Records<'a> {
    text: &'a str,
    dialect: &'a Dialect,
    stop: u8,
    /// Whether a field that starts with neither a quote nor a space simply ends at `stop`.
    is_simple: bool,
    stops: Stops,
    fields: Vec<Field<'a>>,
    /// Where the next record starts, and on which line.
    pub at: usize,
    pub line: u64,
    /// How many fields had text after their closing quote, and were taken as they stood.
    pub strays: usize,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, line: u64, dialect: &'a Dialect) -> Self {
        let is_simple = matches!(dialect.split, Split::None | Split::Byte(_))
            && !dialect.padded
            && !dialect.bordered
            && dialect.escape.is_none();
        Records {
            text,
            dialect,
            stop: dialect.stop(),
            is_simple,
            stops: Stops::default(),
            fields: Vec::new(),
            at: 0,
            line,
            strays: 0,
        }
    }

    #[inline(always)]
    pub fn read(&mut self) -> Result<Option<Record<'a, '_>>, Unclosed> {
        let (bytes, start, line) = (self.text.as_bytes(), self.at, self.line);
        if start >= bytes.len() {
            return Ok(None);
        }
        self.fields.clear();
        let end = match &self.dialect.split {
            _ if self.is_simple => self.simple_fields(start)?,
            Split::Fixed(columns) => self.fixed_fields(start, columns),
            _ => self.any_fields(start)?,
        };
        self.at = end + 1 + usize::from(bytes[end..].starts_with(b"\r\n"));
        self.line += 1;
        let (raw, fields) = (&self.text[start..end], &self.fields);
        Ok(Some(Record { line, last_line: self.line - 1, offset: start, raw, fields }))
    }

    /// Takes a record's fields, and gives its end.
    #[inline(always)]
    fn simple_fields(&mut self, mut at: usize) -> Result<usize, Unclosed> {
        let (text, stop, quote) = (self.text, self.stop, self.dialect.quote.unwrap_or(b' '));
        let (bytes, mut stops) = (text.as_bytes(), self.stops);
        loop {
            let end = if bytes.get(at).is_some_and(|&byte| byte == quote || byte == b' ') {
                self.dressed_field(at)?
            } else {
                let end = stops.field_end(bytes, at, stop);
                self.fields.push(Field::plain(&text[at..end]));
                end
            };
            if is_line_end(bytes, end) {
                self.stops = stops;
                return Ok(end);
            }
            at = end + 1;
        }
    }

    fn any_fields(&mut self, mut at: usize) -> Result<usize, Unclosed> {
        let (bytes, dialect) = (self.text.as_bytes(), self.dialect);
        if dialect.bordered || dialect.split == Split::Spaces {
            at = self.past_padding(at);
            at += dialect.delimiter_at(&bytes[at..]);
        }
        loop {
            let end = self.dressed_field(at)?;
            if is_line_end(bytes, end) {
                return Ok(end);
            }
            at = end + dialect.delimiter_at(&bytes[end..]);
            if dialect.split == Split::Spaces && is_line_end(bytes, at) {
                return Ok(at);
            }
        }
    }

    /// A line that does not fit the columns is one field.
    fn fixed_fields(&mut self, start: usize, columns: &Columns) -> usize {
        let rest = &self.text.as_bytes()[start..];
        let end = start + memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        let line = &self.text[start..end];
        if !columns.split(line, |raw| self.fields.push(Field::plain(raw))) {
            self.fields.clear();
            self.fields.push(Field::plain(line.trim()));
        }
        end
    }

    #[inline]
    fn past_padding(&self, at: usize) -> usize {
        let padding =
            self.text.as_bytes()[at..].iter().take_while(|&&byte| byte == b' ' && self.stop != b' ');
        at + padding.count()
    }

    /// The first delimiter or line end from `at` that is not escaped.
    #[inline]
    fn end_from(&mut self, start: usize) -> usize {
        let bytes = self.text.as_bytes();
        let mut at = start;
        loop {
            at = self.stops.field_end(bytes, at, self.stop);
            if self.is_simple || at == bytes.len() {
                return at;
            }
            if is_escaped(&bytes[start..at], self.dialect.escape) {
                at += 1 + usize::from(bytes[at..].starts_with(b"\r\n"));
            } else if is_line_end(bytes, at) || self.dialect.delimiter_at(&bytes[at..]) > 0 {
                return at;
            } else {
                at += 1;
            }
        }
    }

    /// Takes a field that may have quotes or spaces around it, and gives its end.
    fn dressed_field(&mut self, start: usize) -> Result<usize, Unclosed> {
        let (bytes, dialect) = (self.text.as_bytes(), self.dialect);
        let mut at = self.past_padding(start);
        if let Some(quote) = dialect.quote.filter(|quote| bytes.get(at) == Some(quote)) {
            let (open, line) = (at + 1, self.line);
            let unclosed = || {
                let first_line =
                    bytes[open..].split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
                let has_backslash =
                    dialect.escape.is_none() && first_line.windows(2).any(|pair| pair == [b'\\', quote]);
                Unclosed { line, has_backslash }
            };
            let (close, is_escaped) =
                closing_quote(bytes, open, quote, dialect.escape).map_err(|_| unclosed())?;
            let raw = &self.text[open..close];
            at = self.past_padding(close + 1);
            if is_line_end(bytes, at) || dialect.delimiter_at(&bytes[at..]) > 0 {
                if memchr::memchr2(b'\n', b'\r', raw.as_bytes()).is_some() {
                    self.line += line_ends(raw);
                }
                self.fields.push(Field { raw, is_quoted: true, is_escaped });
                return Ok(at);
            }
            // `"Hi" she said` is a value. But a quote that ran over other fields was left open,
            // and has found the opening quote of a later one.
            if self.end_from(open) < close || dialect.escape.is_none() && raw.ends_with('\\') {
                return Err(unclosed());
            }
            self.strays += 1;
        }
        let end = self.end_from(at);
        let raw = &self.text[start..end];
        let is_escaped = dialect.escape.is_some_and(|escape| raw.as_bytes().contains(&escape));
        if is_escaped {
            self.line += line_ends(raw);
        }
        let raw = if dialect.padded { raw.trim_matches(' ') } else { raw };
        self.fields.push(Field { raw, is_quoted: false, is_escaped });
        Ok(end)
    }
}

#[inline(always)]
fn is_line_end(bytes: &[u8], at: usize) -> bool {
    matches!(bytes.get(at), None | Some(b'\n' | b'\r'))
}

/// The first quote from `at` that is neither doubled nor escaped, and whether anything before it
/// was. If there is none, it gives the place to search on from once there is more text.
#[inline]
pub fn closing_quote(
    bytes: &[u8],
    mut at: usize,
    quote: u8,
    escape: Option<u8>,
) -> Result<(usize, bool), usize> {
    let mut is_escaped = false;
    loop {
        let found = match escape {
            None => memchr::memchr(quote, &bytes[at..]),
            Some(escape) => memchr::memchr2(quote, escape, &bytes[at..]),
        };
        at += found.ok_or(bytes.len())?;
        if bytes[at] == quote && bytes.get(at + 1) != Some(&quote) {
            return Ok((at, is_escaped));
        }
        if at + 1 == bytes.len() {
            return Err(at);
        }
        at += 2;
        is_escaped = true;
    }
}

/// The delimiters and line ends in one block of a text. Most fields are too short to repay a search of their own.
#[derive(Clone, Copy, Default)]
struct Stops {
    /// Where the block ends; 0 before the first.
    end: usize,
    bits: u64,
}

impl Stops {
    /// The first delimiter or line end from `at`.
    #[inline(always)]
    fn field_end(&mut self, bytes: &[u8], mut at: usize, stop: u8) -> usize {
        loop {
            if (1..=Block::BYTES).contains(&self.end.wrapping_sub(at)) {
                let ahead = self.bits >> (at + Block::BYTES - self.end);
                if ahead != 0 {
                    return at + ahead.trailing_zeros() as usize;
                }
                at = self.end;
            }
            if at >= bytes.len() {
                return bytes.len();
            }
            self.end = at + Block::BYTES;
            self.bits = Block::of(&bytes[at..]).find(&[stop, b'\n', b'\r']);
            // The zeros after a text's end are no delimiters.
            self.bits &= u64::MAX >> self.end.saturating_sub(bytes.len());
        }
    }
}

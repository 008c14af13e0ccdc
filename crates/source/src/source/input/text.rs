//! Bytes as text: unzipped if they are gzip, decoded, and counted in lines.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use encoding_rs::{Decoder, DecoderResult};

use crate::diagnostic::{Error, Place, Result};
use crate::parallel::Cancel;
use crate::source::encoding::{Encoding, declared};
use crate::source::open::SNIFFED;

/// The bytes asked for at a time, which is about the size of a piece.
const READ: usize = 192 << 10;

/// How files start that are often saved under another name, what they are, and what to do.
const NOT_TEXT: [(&[u8], &str, &str); 3] = [
    (
        b"PK\x03\x04",
        "a workbook or a zip file",
        "set format = \"xlsx\" for a workbook; unpack a zip file first",
    ),
    (b"\xD0\xCF\x11\xE0", "a workbook or another Office file", "set format = \"xls\""),
    (b"PAR1\x15", "a Parquet file", "set format = \"parquet\""),
];

/// Text that is read into a buffer at the back and taken off at the front.
pub struct Text {
    bytes: Box<dyn BufRead + Send>,
    encoding: Encoding,
    /// What a character that lies across two reads needs. DOS has no such characters.
    decoder: Option<Decoder>,
    stored_bytes: Arc<AtomicU64>,
    buffer: String,
    line: u64,
    ended: bool,
    label: String,
    cancel: Cancel,
}

struct Counted(Box<dyn Read + Send>, Arc<AtomicU64>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&length| _ = self.1.fetch_add(length as u64, Ordering::Relaxed))
    }
}

/// A text as a stream.
pub struct Utf8 {
    text: Text,
    unread: io::Cursor<String>,
}

impl Read for Utf8 {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.unread.fill_buf()?.is_empty() && !self.text.ended {
            self.text.fill().map_err(io::Error::other)?;
            self.unread = io::Cursor::new(self.text.take(self.text.settled().len()));
        }
        self.unread.read(buffer)
    }
}

/// How many lines end in `text`, with LF, CRLF or CR.
pub fn line_ends(text: &str) -> u64 {
    let bytes = text.as_bytes();
    let lone_returns = memchr::memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'));
    (memchr::memchr_iter(b'\n', bytes).count() + lone_returns.count()) as u64
}

impl Text {
    pub fn new(
        bytes: Box<dyn Read + Send>,
        label: String,
        encoding: Option<&str>,
        cancel: Cancel,
    ) -> Result<Self> {
        let named = encoding.map_or(Ok(Encoding::UTF_8), Encoding::named)?;
        let stored_bytes = Arc::default();
        let mut stored = BufReader::with_capacity(READ, Counted(bytes, Arc::clone(&stored_bytes)));
        let start = stored.fill_buf().map_err(|error| Error::io("read", &label, &error))?;
        if let Some((_, what, hint)) = NOT_TEXT.iter().find(|(magic, ..)| start.starts_with(magic)) {
            let error = Error::failed(format!("this is not text: it is {what}"));
            return Err(error.at(Place::file(&label)).key("format").hint(*hint));
        }
        let encoding =
            encoding_rs::Encoding::for_bom(start).map_or(named, |(marked, _)| Encoding::Web(marked));
        let is_gzip = start.starts_with(b"\x1F\x8B");
        let bytes: Box<dyn BufRead + Send> = if is_gzip {
            Box::new(BufReader::with_capacity(READ, flate2::bufread::MultiGzDecoder::new(stored)))
        } else {
            Box::new(stored)
        };
        let decoder = match encoding {
            Encoding::Web(encoding) => Some(encoding.new_decoder()),
            Encoding::Dos(_) => None,
        };
        Ok(Text {
            bytes,
            encoding,
            decoder,
            stored_bytes,
            buffer: String::new(),
            line: 1,
            ended: false,
            label,
            cancel,
        })
    }

    /// The same for HTML or XML, which may declare its own encoding.
    pub fn of_markup(
        mut bytes: Box<dyn Read + Send>,
        label: String,
        encoding: Option<&str>,
        cancel: Cancel,
    ) -> Result<Self> {
        let mut start = Vec::new();
        (&mut bytes)
            .take(SNIFFED)
            .read_to_end(&mut start)
            .map_err(|error| Error::io("read", &label, &error))?;
        let declared = declared(&start);
        Text::new(Box::new(io::Cursor::new(start).chain(bytes)), label, encoding.or(declared), cancel)
    }

    /// All of it as UTF-8.
    pub fn into_reader(self) -> Utf8 {
        Utf8 { text: self, unread: io::Cursor::default() }
    }

    /// The text that `rewrite` makes of this one. Progress still counts the stored bytes.
    pub fn rewritten<R: Read + Send + 'static>(self, rewrite: impl FnOnce(Utf8) -> R) -> Result<Text> {
        let (label, cancel, stored_bytes) =
            (self.label.clone(), self.cancel.clone(), Arc::clone(&self.stored_bytes));
        Ok(Text { stored_bytes, ..Text::new(Box::new(rewrite(self.into_reader())), label, None, cancel)? })
    }

    /// What has been read and not taken.
    pub fn buffer(&self) -> &str {
        &self.buffer
    }

    /// The buffer, less a last CR that an LF may yet follow.
    pub fn settled(&self) -> &str {
        self.buffer.strip_suffix('\r').filter(|_| !self.ended).unwrap_or(&self.buffer)
    }

    /// Whether the buffer holds all that is left.
    pub fn has_ended(&self) -> bool {
        self.ended
    }

    /// The line that the buffer starts on, from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The place of a byte in the buffer.
    pub fn place(&self, at: usize) -> Place {
        Place::file(&self.label).row(self.line + line_ends(&self.buffer[..at]))
    }

    /// The bytes of the stored file that were read since the last call.
    pub fn consumed(&self) -> u64 {
        self.stored_bytes.swap(0, Ordering::Relaxed)
    }

    /// Reads some more, or finds the end.
    pub fn fill(&mut self) -> Result<()> {
        if self.ended {
            return Ok(());
        }
        self.cancel.check()?;
        let mut bytes = self.bytes.fill_buf().map_err(|error| Error::io("read", &self.label, &error))?;
        let length = bytes.len();
        self.ended = length == 0;
        loop {
            let Some(decoder) = &mut self.decoder else {
                let Some(text) = self.encoding.decode(bytes) else { return Err(self.undecodable()) };
                self.buffer.push_str(&text);
                break;
            };
            self.buffer.reserve(bytes.len() + 16);
            let (result, read) =
                decoder.decode_to_string_without_replacement(bytes, &mut self.buffer, self.ended);
            bytes = &bytes[read..];
            match result {
                DecoderResult::InputEmpty => break,
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(..) => return Err(self.undecodable()),
            }
        }
        self.bytes.consume(length);
        Ok(())
    }

    fn undecodable(&self) -> Error {
        let place = self.place(self.buffer.len());
        let message = format!("line {} is not valid {}", place.row.unwrap_or(1), self.encoding.name());
        Error::failed(message)
            .at(Place { row: None, ..place })
            .key("encoding")
            .hint("set encoding to the file's own, such as \"windows-1252\", or save the file as UTF-8")
    }

    /// Takes the first `length` bytes off the buffer.
    pub fn take(&mut self, length: usize) -> String {
        let rest = self.buffer.split_off(length);
        self.line += line_ends(&self.buffer);
        std::mem::replace(&mut self.buffer, rest)
    }

    /// Reads until the buffer has `lines` lines, and gives their length. It gives less at the
    /// end, and `most` bytes at most.
    pub fn measure_lines(&mut self, lines: u64, most: usize) -> Result<usize> {
        let (mut at, mut found) = (0, 0);
        while found < lines && at < most {
            let text = self.settled();
            if let Some(end) = memchr::memchr2(b'\n', b'\r', &text.as_bytes()[at..]) {
                at += end + if text[at + end..].starts_with("\r\n") { 2 } else { 1 };
                found += 1;
            } else {
                at = text.len();
                if self.ended {
                    break;
                }
                self.fill()?;
            }
        }
        Ok(self.buffer.floor_char_boundary(at.min(most)))
    }

    /// Drops everything before a line.
    pub fn skip_to(&mut self, line: u64) -> Result<()> {
        while self.line < line && !(self.ended && self.buffer.is_empty()) {
            let mut length = self.measure_lines(line - self.line, READ)?;
            if self.buffer[..length].ends_with('\r') && self.buffer[length..].starts_with('\n') {
                length += 1;
            }
            self.take(length);
        }
        Ok(())
    }
}

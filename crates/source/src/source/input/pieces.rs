//! Cuts text into pieces that end where records do, so that each can be parsed on its own.

use super::{Cut, Text};
use crate::diagnostic::{Error, Result};

/// The most bytes in one record.
const RECORD_LIMIT: usize = 32 << 20;

/// The least bytes in a piece, unless rows are wanted as they come.
const PIECE: usize = 128 << 10;

/// Some whole records.
pub struct Piece {
    pub text: String,
    /// The line that it starts on.
    pub line: u64,
    /// The bytes of the stored file that it stands for.
    pub consumed: u64,
    pub first: bool,
    pub last: bool,
}

/// A search for the ends of a format's records, which goes on as the buffer grows.
pub trait Boundaries {
    /// Searches what is new in `buffer`, and gives the end of the last whole record, or 0.
    fn advance(&mut self, buffer: &[u8]) -> usize;

    /// Takes note that `length` bytes have left the front of the buffer.
    fn shift(&mut self, length: usize);

    /// The likely reason why a record does not end.
    fn advice(&self, text: &Text) -> String;
}

pub struct Pieces<B> {
    text: Text,
    boundaries: B,
    least: usize,
    first: bool,
}

impl<B> Pieces<B> {
    /// With `eager`, a piece is whatever whole records have come.
    pub fn new(text: Text, boundaries: B, eager: bool) -> Self {
        Pieces { text, boundaries, least: if eager { 1 } else { PIECE }, first: true }
    }
}

impl<B: Boundaries> Cut for Pieces<B> {
    type Piece = Piece;

    fn cut(&mut self) -> Result<(Piece, bool)> {
        let length = loop {
            if self.text.has_ended() {
                break self.text.buffer().len();
            }
            let end = self.boundaries.advance(self.text.settled().as_bytes());
            if end >= self.least {
                self.boundaries.shift(end);
                break end;
            }
            if self.text.buffer().len() - end > RECORD_LIMIT {
                let message = format!("the record is longer than the limit of {} MiB", RECORD_LIMIT >> 20);
                return Err(Error::failed(message)
                    .at(self.text.place(end))
                    .hint(self.boundaries.advice(&self.text)));
            }
            self.text.fill()?;
        };
        let (line, first, last) = (self.text.line(), std::mem::take(&mut self.first), self.text.has_ended());
        Ok((Piece { text: self.text.take(length), line, consumed: self.text.consumed(), first, last }, last))
    }
}

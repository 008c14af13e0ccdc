//! Finds where records end without splitting them into fields.

use super::records::{Dialect, closing_quote};
use crate::source::input::{Boundaries, Text};

/// A search that goes from quote to quote, by the rules that `Records` reads them with.
pub struct RecordEnds {
    dialect: Dialect,
    at: usize,
    open_quote: Option<usize>,
    end: usize,
}

impl RecordEnds {
    pub fn new(dialect: Dialect) -> Self {
        RecordEnds { dialect, at: 0, open_quote: None, end: 0 }
    }

    fn starts_field(&self, before: &[u8]) -> bool {
        let previous = before.iter().rfind(|&&byte| !self.dialect.is_padding(byte));
        previous.is_none_or(|&byte| matches!(byte, b'\n' | b'\r') || byte == self.dialect.stop())
    }
}

impl Boundaries for RecordEnds {
    fn advance(&mut self, bytes: &[u8]) -> usize {
        while self.at < bytes.len() {
            if let Some(open) = self.open_quote {
                let close =
                    closing_quote(bytes, self.at, bytes[open]).map_or(bytes.len(), |(close, _)| close);
                // A quote in the last place may be the first of a pair.
                if close + 1 >= bytes.len() {
                    self.at = close;
                    break;
                }
                self.at = close + 1;
            }
            let next = self.dialect.quote.and_then(|quote| memchr::memchr(quote, &bytes[self.at..]));
            let quote = next.map_or(bytes.len(), |quote| self.at + quote);
            if let Some(end) = memchr::memrchr2(b'\n', b'\r', &bytes[self.at..quote]) {
                self.end = self.at + end + 1;
            }
            self.at = bytes.len().min(quote + 1);
            self.open_quote = (quote < bytes.len() && self.starts_field(&bytes[..quote])).then_some(quote);
        }
        self.end
    }

    fn shift(&mut self, length: usize) {
        (self.at, self.open_quote, self.end) = (self.at - length, self.open_quote.map(|at| at - length), 0);
    }

    fn advice(&self, text: &Text) -> String {
        match self.open_quote.and_then(|at| text.place(at).row) {
            Some(line) => format!("the quote that opens on line {line} is not closed"),
            None => "check that this is delimited text, and set format if it is not".to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::records::Records;
    use super::*;
    use crate::source::input::{Cut, Pieces};

    type Parsed = Vec<Result<(u64, Vec<String>), u64>>;

    const DIALECT: Dialect = Dialect { delimiter: Some(b','), padded: false, quote: Some(b'"') };

    fn parse(text: &str, line: u64, parsed: &mut Parsed) {
        let mut records = Records::new(text, line, DIALECT);
        while !matches!(parsed.last(), Some(Err(_))) {
            match records.read() {
                Ok(None) => break,
                Ok(Some(record)) => {
                    let fields = record.fields.iter().map(|field| field.text(&mut String::new()).to_owned());
                    parsed.push(Ok((record.line, fields.collect())));
                }
                Err(unclosed) => parsed.push(Err(unclosed.line)),
            }
        }
    }

    /// Hands over a few bytes at a time, as a slow pipe does.
    struct Trickle(std::io::Cursor<String>, usize);

    impl std::io::Read for Trickle {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            self.0.read(&mut buffer[..self.1])
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            cases: 1500,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn records_do_not_depend_on_where_the_text_is_cut(text in "(a|é| |,|,|\"|\"\"|\n|\r\n|\r|\"a\n\"){0,30}", step in 1..9_usize) {
            let (mut whole, mut cut) = (Parsed::new(), Parsed::new());
            parse(&text, 1, &mut whole);
            let bytes = Box::new(Trickle(std::io::Cursor::new(text), step));
            let text = Text::new(bytes, String::new(), None, Default::default()).unwrap();
            let mut pieces = Pieces::new(text, RecordEnds::new(DIALECT), true);
            loop {
                let (piece, _) = pieces.cut().unwrap();
                parse(&piece.text, piece.line, &mut cut);
                if piece.last {
                    break;
                }
            }
            assert_eq!(cut, whole);
        }
    }
}

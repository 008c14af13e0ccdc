//! Finds where records end without splitting them into fields.

use super::dialect::{Dialect, is_escaped};
use super::records::closing_quote;
use crate::source::input::{Boundaries, Text};

/// A search that goes from quote to quote, by the rules that `Records` reads them with.
pub struct RecordEnds {
    dialect: Dialect,
    at: usize,
    open_quote: Option<usize>,
    end: usize,
}

impl RecordEnds {
    pub fn new(dialect: &Dialect) -> Self {
        RecordEnds { dialect: dialect.clone(), at: 0, open_quote: None, end: 0 }
    }

    /// The end of the last line that ends between two places, other than by an escaped line end.
    fn last_line_end(&self, bytes: &[u8], from: usize, mut to: usize) -> Option<usize> {
        loop {
            to = from + memchr::memrchr2(b'\n', b'\r', &bytes[from..to])?;
            let start = to - usize::from(bytes[..=to].ends_with(b"\r\n"));
            if !is_escaped(&bytes[..start], self.dialect.escape) {
                return Some(to + 1);
            }
        }
    }
}

impl Boundaries for RecordEnds {
    fn advance(&mut self, bytes: &[u8]) -> usize {
        while self.at < bytes.len() {
            if let Some(open) = self.open_quote {
                let close = closing_quote(bytes, self.at, bytes[open], self.dialect.escape);
                match close {
                    Ok((close, _)) if close + 1 < bytes.len() => self.at = close + 1,
                    // A quote in the last place may be the first of a pair.
                    Ok((at, _)) | Err(at) => {
                        self.at = at;
                        break;
                    }
                }
            }
            let next = self.dialect.quote.and_then(|quote| memchr::memchr(quote, &bytes[self.at..]));
            let quote = next.map_or(bytes.len(), |quote| self.at + quote);
            self.end = self.last_line_end(bytes, self.at, quote).unwrap_or(self.end);
            self.at = bytes.len().min(quote + 1);
            self.open_quote =
                (quote < bytes.len() && self.dialect.starts_field(&bytes[..quote])).then_some(quote);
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
    use super::super::dialect::Split;
    use super::super::records::Records;
    use super::*;
    use crate::source::input::{Cut, Pieces};

    type Parsed = Vec<Result<(u64, Vec<String>), u64>>;

    fn parse(text: &str, line: u64, dialect: &Dialect, parsed: &mut Parsed) {
        let mut records = Records::new(text, line, dialect);
        while !matches!(parsed.last(), Some(Err(_))) {
            match records.read() {
                Ok(None) => break,
                Ok(Some(record)) => {
                    let fields =
                        record.fields.iter().map(|field| field.text(dialect, &mut String::new()).to_owned());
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
        fn records_do_not_depend_on_where_the_text_is_cut(
            text in "(a|é| |,|,|~,|\\\\|\"|\"\"|\n|\r\n|\r|\"a\n\"){0,30}",
            step in 1..9_usize,
            delimiter in ",|~,",
            escape in proptest::option::of(proptest::strategy::Just(b'\\')),
        ) {
            let dialect = &Dialect { split: Split::by(&delimiter), quote: Some(b'"'), escape, ..Dialect::default() };
            let (mut whole, mut cut) = (Parsed::new(), Parsed::new());
            parse(&text, 1, dialect, &mut whole);
            let bytes = Box::new(Trickle(std::io::Cursor::new(text), step));
            let text = Text::new(bytes, String::new(), None, Default::default()).unwrap();
            let mut pieces = Pieces::new(text, RecordEnds::new(dialect), true);
            loop {
                let (piece, _) = pieces.cut().unwrap();
                parse(&piece.text, piece.line, dialect, &mut cut);
                if piece.last {
                    break;
                }
            }
            assert_eq!(cut, whole);
        }
    }
}

//! How a JSON text is divided into records: by lines, as an array, or as objects one after another.

use std::cell::OnceCell;

use super::layout::JsonLayout;
use super::scanner::{Flaw, Key, Scanner, Value};
use crate::diagnostic::{Error, Place, Result};
use crate::source::input::{Boundaries, Piece, Text, line_ends};
use crate::text::quoted;

/// The most text that may come before the records, and that is searched for them.
pub const LOOKED_AT: usize = 8 << 20;

/// What lies around and between records.
#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    /// One record a line. A bad line does not harm the others.
    Lines,
    /// An array that is the whole text.
    Array,
    /// An array inside an object, whose rest is not read.
    InnerArray,
    /// Objects with white space between them.
    Objects,
    /// An object that has each record under a key.
    Keyed,
}

/// What one record is.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Object,
    /// Values, in the order of the columns.
    Array,
    /// A key and an object. The key is a column, whose name is given as a JSON string.
    Keyed(&'static str),
}

impl Shape {
    /// Takes a record. `likely` is for [`Scanner::object`].
    #[inline]
    fn read<'a>(
        self,
        scanner: &mut Scanner<'a>,
        likely: &[String],
        members: &mut Vec<(Key<'a>, Value<'a>)>,
    ) -> Result<(), Flaw> {
        members.clear();
        match self {
            Shape::Object => {}
            Shape::Array => return read_array(scanner, members),
            Shape::Keyed(column) => {
                members.push((Key::Other(Scanner::new(column).key()?), scanner.key()?));
                if !scanner.eat(b':') {
                    return Err(scanner.expected("a colon"));
                }
            }
        }
        scanner.object(likely, members)
    }
}

fn read_array<'a>(scanner: &mut Scanner<'a>, members: &mut Vec<(Key<'a>, Value<'a>)>) -> Result<(), Flaw> {
    if !scanner.eat(b'[') {
        return Err(scanner.expected("an array"));
    }
    while !scanner.eat(b']') {
        members.push((Key::Likely, scanner.value()?));
        if !scanner.eat(b',') && scanner.peek() != Some(b']') {
            return Err(scanner.expected("a comma or ]"));
        }
    }
    Ok(())
}

/// One record, or what is wrong with it.
pub struct Record<'a, 'm> {
    pub line: u64,
    pub raw: &'a str,
    pub members: Result<&'m [(Key<'a>, Value<'a>)], Flaw>,
}

impl JsonLayout {
    /// Takes what comes before the first record of a text that is at its start.
    pub fn enter(&self, text: &mut Text) -> Result<()> {
        enter_path(text, &self.path)?;
        if !matches!(self.framing, Framing::Lines | Framing::Objects) && next_byte(text)?.is_some() {
            text.take(1);
        }
        Ok(())
    }

    /// Visits a piece's records, and says whether they are the last. `likely` is for
    /// [`Scanner::object`], and may be set on the way.
    pub fn walk<'a>(
        &self,
        piece: &'a Piece,
        file: &str,
        likely: &OnceCell<Vec<String>>,
        mut visit: impl FnMut(Record<'a, '_>),
    ) -> Result<bool> {
        let JsonLayout { framing, shape, .. } = *self;
        let likely = || likely.get().map_or(&[][..], Vec::as_slice);
        let mut is_header = self.has_header && piece.first;
        let mut members = Vec::new();
        if framing == Framing::Lines {
            for (line, raw) in (piece.line..).zip(lines(&piece.text)) {
                if raw.trim_start().is_empty() || std::mem::take(&mut is_header) {
                    continue;
                }
                let mut scanner = Scanner::new(raw);
                let mut found = shape.read(&mut scanner, likely(), &mut members);
                if found.is_ok() && scanner.peek().is_some() {
                    found = Err(scanner.expected("the end of the line"));
                }
                visit(Record { line, raw, members: found.map(|()| members.as_slice()) });
            }
            return Ok(piece.last);
        }
        let (mut scanner, mut first) = (Scanner::new(&piece.text), piece.first);
        let mut walk = || {
            while framing.has_another(&mut scanner, std::mem::take(&mut first))? {
                let start = scanner.at;
                shape.read(&mut scanner, likely(), &mut members)?;
                if !std::mem::take(&mut is_header) {
                    visit(Record { line: 0, raw: &piece.text[start..scanner.at], members: Ok(&members) });
                }
            }
            let closed = framing != Framing::Objects && scanner.eat(framing.closer());
            match framing {
                Framing::Array if closed && scanner.peek().is_some() => {
                    Err(scanner.expected("nothing after the array"))
                }
                Framing::Array | Framing::InnerArray | Framing::Keyed if piece.last && !closed => {
                    Err(framing.expected_more(&mut scanner))
                }
                _ => Ok(closed || piece.last),
            }
        };
        walk().map_err(|flaw| {
            let line = piece.line + line_ends(&piece.text[..scanner.at]);
            Error::failed(format!("line {line} is not valid JSON: {flaw}")).at(Place::file(file))
        })
    }
}

impl Framing {
    fn closer(self) -> u8 {
        if self == Framing::Keyed { b'}' } else { b']' }
    }

    fn expected_more(self, scanner: &mut Scanner) -> Flaw {
        scanner.expected(&format!("a comma or {}", char::from(self.closer())))
    }

    fn has_another(self, scanner: &mut Scanner, first: bool) -> Result<bool, Flaw> {
        if self == Framing::Objects {
            return Ok(scanner.peek().is_some());
        }
        let follows = first || scanner.eat(b',');
        match scanner.peek() {
            None => Ok(false),
            Some(byte) if byte == self.closer() => Ok(false),
            Some(_) if follows => Ok(true),
            Some(_) => Err(self.expected_more(scanner)),
        }
    }
}

/// Lines that end with LF, CRLF or CR.
fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (line, rest) =
            text.split_at(memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len()));
        let more = !text.is_empty();
        text = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or_default();
        more.then_some(line)
    })
}

/// Drops white space, and gives the byte after it.
pub fn next_byte(text: &mut Text) -> Result<Option<u8>> {
    loop {
        let mut scanner = Scanner::new(text.settled());
        let (byte, blank) = (scanner.peek(), scanner.at);
        text.take(blank);
        if byte.is_some() || text.has_ended() {
            return Ok(byte);
        }
        text.fill()?;
    }
}

/// Drops the text before the value that some keys lead to.
pub fn enter_path(text: &mut Text, keys: &[String]) -> Result<()> {
    keys.iter().try_for_each(|key| enter_member(text, key))
}

/// Drops an object's text up to the value of one of its keys.
fn enter_member(text: &mut Text, wanted: &str) -> Result<()> {
    loop {
        let (mut scanner, mut keys) = (Scanner::new(text.buffer()), Vec::new());
        let mut more = scanner.eat(b'{');
        while more
            && let Ok(key) = scanner.key().and_then(|key| super::keys::name(&key))
            && scanner.eat(b':')
        {
            if key == wanted {
                let length = scanner.at;
                text.take(length);
                return Ok(());
            }
            keys.push(key);
            more = scanner.value().is_ok() && scanner.eat(b',');
        }
        if text.has_ended() || text.buffer().len() > LOOKED_AT {
            let scope = if text.has_ended() {
                String::new()
            } else {
                format!(" in the first {} MiB", LOOKED_AT >> 20)
            };
            let error = Error::failed(format!("there is no key {}{scope}", quoted(wanted))).at(text.place(0));
            return Err(error.key("range").hint(crate::text::did_you_mean(wanted, &keys)));
        }
        text.fill()?;
    }
}

/// Refuses a text of several objects, such as pages of results, since only the first one's inner
/// array would be read.
pub fn check_one_object(mut text: Text) -> Result<()> {
    let mut ends = RecordEnds::new(Framing::Objects, Shape::Object);
    while ends.count < 2 && !text.has_ended() {
        text.fill()?;
        let length = text.settled().len();
        ends.advance(text.take(length).as_bytes());
        ends.shift(length);
    }
    if ends.count < 2 {
        return Ok(());
    }
    Err(Error::failed("the text has several objects, and range reads an array in only one")
        .at(Place { row: None, ..text.place(0) })
        .key("range")
        .hint("put each object in a file of its own, and read those with a wildcard"))
}

/// A search for the ends of records: line ends, or else closing braces or brackets at the top.
pub struct RecordEnds {
    by_lines: bool,
    /// What opens and what closes a record.
    brackets: [u8; 2],
    at: usize,
    depth: usize,
    in_string: bool,
    end: usize,
    /// How many objects have ended.
    count: u64,
}

impl RecordEnds {
    pub fn new(framing: Framing, shape: Shape) -> Self {
        RecordEnds {
            by_lines: framing == Framing::Lines,
            brackets: if shape == Shape::Array { *b"[]" } else { *b"{}" },
            at: 0,
            depth: 0,
            in_string: false,
            end: 0,
            count: 0,
        }
    }
}

impl Boundaries for RecordEnds {
    fn advance(&mut self, bytes: &[u8]) -> usize {
        while let Some(rest) = bytes.get(self.at..).filter(|rest| !rest.is_empty()) {
            if self.by_lines {
                self.end = memchr::memrchr2(b'\n', b'\r', rest).map_or(self.end, |end| self.at + end + 1);
                self.at = bytes.len();
                break;
            }
            // Between braces and escapes, only the number of quotes matters.
            let [open, close] = self.brackets;
            let (plain, rest) =
                rest.split_at(memchr::memchr3(open, close, b'\\', rest).unwrap_or(rest.len()));
            self.in_string ^= memchr::memchr_iter(b'"', plain).count() % 2 == 1;
            self.at += plain.len() + rest.len().min(1);
            match rest.first() {
                Some(b'\\') => self.at += 1,
                Some(&byte) if byte == open && !self.in_string => self.depth += 1,
                Some(&byte) if byte == close && !self.in_string => {
                    self.depth = self.depth.saturating_sub(1);
                    if self.depth == 0 {
                        (self.end, self.count) = (self.at, self.count + 1);
                    }
                }
                _ => {}
            }
        }
        self.end
    }

    fn shift(&mut self, length: usize) {
        (self.at, self.end) = (self.at - length, 0);
    }

    fn advice(&self, _: &Text) -> String {
        "if the records are in an array inside this object, set range to that array's key".to_owned()
    }
}

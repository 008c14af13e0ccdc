//! Splits a JSON object into its keys and values without building anything.
//!
//! Every record is gone through twice, so the flat, common case is done here on the bytes.
//! Escapes and nested values are left to `serde_json`.

use crate::source::building::Spelt;
use crate::source::input::{Block, find_near};
use crate::table::{Kind, Rows};
use crate::typing::fits_a_float;

/// How deep arrays and objects may be nested in a value.
pub const DEEPEST: usize = 100;

/// What is wrong with some JSON.
pub type Flaw = String;

/// A value as the text has it.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    /// `Empty` for null, and `Error` for a number such as NaN that JSON does not allow.
    pub kind: Kind,
    /// With its quotes, if it is a string.
    pub raw: &'a str,
    /// Whether a string has escapes, or a number an exponent.
    escaped: bool,
}

impl<'a> Value<'a> {
    /// JSON's null.
    pub const NULL: Value<'static> = Value { kind: Kind::Empty, raw: "null", escaped: false };

    /// Its text, if that is canonical as it stands.
    #[inline]
    pub fn plain(&self) -> Option<&'a str> {
        match self.kind {
            Kind::Text if !self.escaped => Some(&self.raw[1..self.raw.len() - 1]),
            Kind::Integer | Kind::Boolean => Some(self.raw),
            Kind::Number if self.raw.len() <= 16 && !self.escaped => Some(self.raw),
            _ => None,
        }
    }

    /// Adds it to the row being built.
    #[inline(always)]
    pub fn push_to(&self, rows: &mut Rows) {
        match self.plain() {
            Some(text) => rows.push(self.kind, text),
            None => super::push_spelt(rows, self.raw),
        }
    }

    /// Writes its canonical text.
    pub fn spell(&self, out: &mut String) -> Result<Spelt, Flaw> {
        let flaw = |error: serde_json::Error| {
            error.to_string().split(" at line").next().unwrap_or_default().to_owned()
        };
        match self.kind {
            Kind::Empty => {}
            Kind::Text => out.push_str(&serde_json::from_str::<String>(self.raw).map_err(flaw)?),
            Kind::Json => {
                serde_json::from_str::<serde::de::IgnoredAny>(self.raw).map_err(flaw)?;
                Scanner::new(self.raw).nested(Some(out))?;
            }
            _ => out.push_str(self.raw),
        }
        Ok(match self.kind {
            Kind::Error => None,
            Kind::Number if !fits_a_float(self.raw) => (!self.escaped).then_some(Kind::Decimal),
            kind => Some(kind),
        })
    }
}

/// For the bits of a block's quotes, those of the bytes from each opening quote up to its closing one.
#[inline(always)]
fn between(quotes: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].into_iter().fold(quotes, |bits, shift| bits ^ bits << shift)
}

pub struct Scanner<'a> {
    text: &'a str,
    pub at: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Scanner { text, at: 0 }
    }

    /// The next byte that is not white space.
    #[inline(always)]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    /// Takes a byte if it is next.
    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    #[cold]
    pub fn expected(&mut self, what: &str) -> Flaw {
        self.peek();
        match self.text[self.at..].lines().next() {
            Some(found) => format!("expected {what} but found {}", crate::text::quoted(found)),
            None => format!("expected {what} but the text ends"),
        }
    }

    /// Takes an object, and adds its keys and values to `members`. `likely` has the keys, with
    /// their quotes, in the order that they are likely to come in.
    #[inline]
    pub fn object(&mut self, likely: &[String], members: &mut Vec<(Key<'a>, Value<'a>)>) -> Result<(), Flaw> {
        if !self.eat(b'{') {
            return Err(self.expected("an object"));
        }
        while !self.eat(b'}') {
            let key = match likely.get(members.len()) {
                Some(key) if self.text.as_bytes()[self.at..].starts_with(key.as_bytes()) => {
                    self.at += key.len();
                    Key::Likely
                }
                _ => Key::Other(self.key()?),
            };
            if !self.eat(b':') {
                return Err(self.expected("a colon"));
            }
            members.push((key, self.value()?));
            if !self.eat(b',') && self.peek() != Some(b'}') {
                return Err(self.expected("a comma or }"));
            }
        }
        Ok(())
    }

    pub fn key(&mut self) -> Result<Value<'a>, Flaw> {
        if self.peek() == Some(b'"') { self.value() } else { Err(self.expected("a key in double quotes")) }
    }

    #[inline(always)]
    pub fn value(&mut self) -> Result<Value<'a>, Flaw> {
        let (first, start) = (self.peek(), self.at);
        let (kind, escaped) = match first {
            Some(b'"') => (Kind::Text, self.string()?),
            Some(b'{' | b'[') => self.nested(None).map(|()| (Kind::Json, false))?,
            _ => self.number().or_else(|| self.word(start)).ok_or_else(|| self.expected("a value"))?,
        };
        Ok(Value { kind, raw: &self.text[start..self.at], escaped })
    }

    /// Takes a string, and says whether it has escapes.
    #[inline(always)]
    fn string(&mut self) -> Result<bool, Flaw> {
        let (bytes, mut at, mut escaped) = (self.text.as_bytes(), self.at + 1, false);
        while let Some(found) = bytes.get(at..).and_then(|rest| find_near(rest, b"\"\\")) {
            if bytes[at + found] == b'"' {
                self.at = at + found + 1;
                return Ok(escaped);
            }
            (at, escaped) = (at + found + 2, true);
        }
        Err("a string is not closed".to_owned())
    }

    /// Takes a number, and says whether it has an exponent.
    #[inline(always)]
    fn number(&mut self) -> Option<(Kind, bool)> {
        let bytes = self.text.as_bytes();
        let digits = |at: usize| {
            Some(at + bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count())
                .filter(|&end| end > at)
        };
        let start = self.at + usize::from(bytes.get(self.at) == Some(&b'-'));
        let whole = digits(start).filter(|&end| bytes[start] != b'0' || end == start + 1)?;
        let fraction = if bytes.get(whole) == Some(&b'.') { digits(whole + 1)? } else { whole };
        self.at = match bytes[fraction..] {
            [b'e' | b'E', b'+' | b'-', ..] => digits(fraction + 2)?,
            [b'e' | b'E', ..] => digits(fraction + 1)?,
            _ => fraction,
        };
        Some((if self.at == whole { Kind::Integer } else { Kind::Number }, self.at > fraction))
    }

    #[inline]
    fn word(&mut self, start: usize) -> Option<(Kind, bool)> {
        // Python writes the last three.
        let (kind, length) = match self.text.as_bytes()[start..] {
            [b'n', b'u', b'l', b'l', ..] => (Kind::Empty, 4),
            [b't', b'r', b'u', b'e', ..] => (Kind::Boolean, 4),
            [b'f', b'a', b'l', b's', b'e', ..] => (Kind::Boolean, 5),
            _ => (
                Kind::Error,
                ["NaN", "Infinity", "-Infinity"]
                    .iter()
                    .find(|word| self.text[start..].starts_with(**word))?
                    .len(),
            ),
        };
        self.at = start + length;
        Some((kind, false))
    }

    /// Takes an array, and gives its values.
    pub fn array(&mut self) -> Result<Vec<Value<'a>>, Flaw> {
        if !self.eat(b'[') {
            return Err(self.expected("an array"));
        }
        let mut values = Vec::with_capacity(16);
        while !self.eat(b']') {
            if !values.is_empty() && !self.eat(b',') {
                return Err(self.expected("a comma or ]"));
            }
            values.push(self.value()?);
        }
        Ok(values)
    }

    /// Takes an array or an object. `compact` gets its text without the white space.
    fn nested(&mut self, mut compact: Option<&mut String>) -> Result<(), Flaw> {
        let (bytes, mut depth, mut kept, mut at) = (self.text.as_bytes(), 0, self.at, self.at);
        let mut in_string = false;
        'blocks: while at < bytes.len() {
            let block = Block::of(&bytes[at..]);
            let mut in_strings = between(block.find(b"\""));
            if in_string {
                in_strings = !in_strings;
            }
            let mut marks = block.find(b"{}[]\\");
            if compact.is_some() {
                marks |= block.find(b" \n\r\t") & !in_strings;
            }
            while marks != 0 {
                let offset = marks.trailing_zeros();
                marks &= marks - 1;
                let end = at + offset as usize + 1;
                match (bytes[end - 1], in_strings >> offset & 1 == 1) {
                    // An escaped quote would upset the rest of the block, so a new one starts after the escape.
                    (b'\\', true) => {
                        at = end + 1;
                        in_string = true;
                        continue 'blocks;
                    }
                    (b' ' | b'\n' | b'\r' | b'\t', false) => {
                        if let Some(compact) = &mut compact {
                            compact.push_str(&self.text[kept..end - 1]);
                        }
                        kept = end;
                    }
                    (b'{' | b'[', false) if depth == DEEPEST => {
                        return Err(format!("it is nested deeper than the limit of {DEEPEST}"));
                    }
                    (b'{' | b'[', false) => depth += 1,
                    (b'}' | b']', false) if depth == 1 => {
                        self.at = end;
                        if let Some(compact) = compact {
                            compact.push_str(&self.text[kept..end]);
                        }
                        return Ok(());
                    }
                    (b'}' | b']', false) => depth -= 1,
                    _ => {}
                }
            }
            at += Block::BYTES;
            in_string = in_strings >> 63 == 1;
        }
        self.at = bytes.len();
        Err(format!("{} is not closed", if in_string { "a string" } else { "an array or an object" }))
    }
}

/// A member's key.
#[derive(Clone, Copy)]
pub enum Key<'a> {
    /// The one that was likely in its place.
    Likely,
    Other(Value<'a>),
}

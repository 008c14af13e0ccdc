//! Splits a JSON object into its keys and values without building anything.
//!
//! Every record is gone through twice, so the flat, common case is done here on the bytes.
//! Escapes and nested values are left to `serde_json`.

use crate::source::building::Spelt;
use crate::table::Kind;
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
                Scanner::new(self.raw).nested(|part| out.push_str(part))?;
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

/// For each byte, 1 if it matters between strings, and 2 if it does inside one.
const MATTERS: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < table.len() {
        table[byte] = match byte as u8 {
            b'{' | b'[' | b'}' | b']' | b' ' | b'\n' | b'\r' | b'\t' => 1,
            b'\\' => 2,
            _ => 0,
        };
        byte += 1;
    }
    table
};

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
            Some(b'{' | b'[') => self.nested(|_| {}).map(|()| (Kind::Json, false))?,
            _ => self.number().or_else(|| self.word(start)).ok_or_else(|| self.expected("a value"))?,
        };
        Ok(Value { kind, raw: &self.text[start..self.at], escaped })
    }

    /// Takes a string, and says whether it has escapes.
    #[inline(always)]
    fn string(&mut self) -> Result<bool, Flaw> {
        let (bytes, mut at, mut escaped) = (self.text.as_bytes(), self.at + 1, false);
        while let Some(found) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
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

    /// Takes an array or an object, and hands over its text without the white space.
    fn nested(&mut self, mut keep: impl FnMut(&'a str)) -> Result<(), Flaw> {
        let (bytes, mut depth, mut kept, mut at) = (self.text.as_bytes(), 0, self.at, self.at);
        let mut in_string = false;
        while let Some(&byte) = bytes.get(at) {
            // Strings are many and short, so their ends are followed without a branch.
            (at, in_string) = (at + 1, in_string ^ (byte == b'"'));
            if MATTERS[usize::from(byte)] & (1 + u8::from(in_string)) == 0 {
                continue;
            }
            match byte {
                b'\\' => at += 1,
                b' ' | b'\n' | b'\r' | b'\t' => keep(&self.text[std::mem::replace(&mut kept, at)..at - 1]),
                b'{' | b'[' if depth == DEEPEST => {
                    return Err(format!("it is nested deeper than the limit of {DEEPEST}"));
                }
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth == 1 => {
                    self.at = at;
                    keep(&self.text[kept..at]);
                    return Ok(());
                }
                b'}' | b']' => depth -= 1,
                _ => {}
            }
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

//! How the fields of a text are set apart, and the job keys that say so.

use super::fixed::Columns;
use crate::diagnostic::{Error, Result};
use crate::text::quoted;

/// What ends a field, other than the end of its line.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Split {
    /// Nothing: the file has one column.
    #[default]
    None,
    /// An ASCII character.
    Byte(u8),
    /// Any other delimiter.
    Text(String),
    /// One space or several.
    Spaces,
    /// Its place on the line.
    Fixed(Columns),
}

impl Split {
    pub fn by(delimiter: &str) -> Split {
        match delimiter.as_bytes() {
            &[byte] => Split::Byte(byte),
            _ => Split::Text(delimiter.to_owned()),
        }
    }

    /// Reads the key `delimiter`.
    pub fn parse(text: &str) -> Result<Split> {
        match text {
            "tab" | "\\t" => Ok(Split::Byte(b'\t')),
            "spaces" => Ok(Split::Spaces),
            // A word such as "comma" is likelier a slip than a delimiter.
            _ if text.is_empty()
                || text.contains(['"', '\n', '\r'])
                || text.len() > 1 && text.bytes().all(|byte| byte.is_ascii_alphabetic()) =>
            {
                Err(Error::invalid(format!("{} cannot be a delimiter", quoted(text))).key("delimiter").hint(
                    "use \"tab\", \"spaces\", or the characters themselves, without a quote or a line end",
                ))
            }
            _ => Ok(Split::by(text)),
        }
    }

    /// The value of `delimiter` that stands for it.
    pub fn delimiter(&self) -> Option<String> {
        match self {
            Split::Byte(byte) => Some(char::from(*byte).to_string()),
            Split::Text(text) => Some(text.clone()),
            Split::Spaces => Some("spaces".to_owned()),
            Split::None | Split::Fixed(_) => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dialect {
    pub split: Split,
    /// The ASCII character around a field that holds delimiters or line ends.
    pub quote: Option<u8>,
    /// The ASCII character that makes the next quote, delimiter or line end part of the value.
    pub escape: Option<u8>,
    /// Whether fields have spaces around them that are not part of the value: `a, b, c`.
    pub padded: bool,
    /// Whether lines start with a delimiter that is only a border: `| a | b |`.
    pub bordered: bool,
}

impl Dialect {
    /// The first byte of the delimiter; a line end if there is none.
    #[inline]
    pub fn stop(&self) -> u8 {
        match &self.split {
            Split::Byte(byte) => *byte,
            Split::Text(text) => text.as_bytes()[0],
            Split::Spaces => b' ',
            Split::None | Split::Fixed(_) => b'\n',
        }
    }

    /// Whether a byte may stand between a quote and the edge of its field.
    #[inline]
    pub fn is_padding(&self, byte: u8) -> bool {
        byte == b' ' && self.stop() != b' '
    }

    /// The length of the delimiter that `bytes` start with; 0 if they start with none.
    #[inline]
    pub fn delimiter_at(&self, bytes: &[u8]) -> usize {
        match &self.split {
            Split::Byte(byte) => usize::from(bytes.first() == Some(byte)),
            Split::Text(text) if bytes.starts_with(text.as_bytes()) => text.len(),
            Split::Spaces => bytes.iter().take_while(|&&byte| byte == b' ').count(),
            _ => 0,
        }
    }

    /// Whether a field starts after these bytes.
    pub fn starts_field(&self, before: &[u8]) -> bool {
        let length = before.iter().rposition(|&byte| !self.is_padding(byte)).map_or(0, |last| last + 1);
        let Some(&last) = before[..length].last() else { return true };
        let separator = match &self.split {
            _ if before[..length].ends_with(b"\r\n") => b"\r\n".as_slice(),
            _ if matches!(last, b'\n' | b'\r') => &[last],
            Split::Text(text) => text.trim_end_matches(' ').as_bytes(),
            _ => &[self.stop()],
        };
        let field = before[..length].strip_suffix(separator);
        field.is_some_and(|field| self.escape.is_none() || !is_escaped(field, self.escape))
    }

    /// The job keys that say what is unusual about it.
    pub fn keys(&self) -> Vec<(&'static str, String)> {
        let spelt = |byte: Option<u8>| byte.map(char::from).map(String::from).unwrap_or_default();
        let mut keys = Vec::from_iter(self.split.delimiter().map(|delimiter| ("delimiter", delimiter)));
        if let Split::Fixed(columns) = &self.split {
            keys.extend([("format", "fixed".to_owned()), ("widths", format!("{:?}", columns.widths()))]);
        } else if self.quote != Some(b'"') {
            keys.push(("quote", spelt(self.quote)));
        }
        if self.escape.is_some() {
            keys.push(("escape", spelt(self.escape)));
        }
        keys
    }
}

/// Whether the byte after `before` is escaped.
pub fn is_escaped(before: &[u8], escape: Option<u8>) -> bool {
    before.iter().rev().take_while(|&&byte| Some(byte) == escape).count() % 2 == 1
}

/// Reads the key `quote` or `escape`.
pub fn parse_mark(key: &str, text: &str) -> Result<Option<u8>> {
    match text.as_bytes() {
        [] => Ok(None),
        &[byte] if byte.is_ascii_punctuation() => Ok(Some(byte)),
        _ => Err(Error::invalid(format!("{} cannot be the {key}", quoted(text)))
            .key(key)
            .hint("use one ASCII punctuation mark, or \"\" for none")),
    }
}

/// Reads the key `widths`. An entry may have several, with commas between them.
pub fn parse_widths(entries: &[String]) -> Result<Vec<u32>> {
    let parse = |text: &str| {
        text.trim().parse().ok().filter(|&width| width > 0).ok_or_else(|| {
            Error::invalid(format!("{} is not a width", quoted(text)))
                .key("widths")
                .hint("give the characters in each column, as in widths = [6, 12, 5]")
        })
    };
    entries.iter().flat_map(|entry| entry.split(',')).map(parse).collect()
}

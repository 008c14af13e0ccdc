//! A cell and a shared string as they are stored, from any spelling of their XML.

use std::borrow::Cow;

use super::{Element, Xml, damaged, section_length, shortcut, unescape_excel};
use crate::diagnostic::Result;
use crate::range::CellRef;
use crate::text::quoted;

/// How a cell's value is stored.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stored {
    #[default]
    Number,
    Shared,
    Text,
    Boolean,
    Error,
    Iso,
}

impl Stored {
    #[inline]
    pub fn from_attribute(t: &[u8]) -> Self {
        match t {
            b"s" => Stored::Shared,
            b"n" | b"" => Stored::Number,
            b"b" => Stored::Boolean,
            b"e" => Stored::Error,
            b"d" => Stored::Iso,
            _ => Stored::Text,
        }
    }
}

/// A `<c>` element.
#[derive(Default)]
pub struct StoredCell<'a> {
    pub at: Option<CellRef>,
    pub style: u16,
    pub stored: Stored,
    pub value: Option<Cow<'a, str>>,
    pub has_formula: bool,
}

impl<'a> StoredCell<'a> {
    /// The cell that `xml` starts with.
    pub fn read(xml: &'a str) -> Result<Self> {
        match shortcut::cell(xml) {
            Some((cell, _)) => Ok(cell),
            None => StoredCell::of(&Xml::new("the sheet", xml.as_bytes()).document()?),
        }
    }

    /// The cell that a parser has read.
    pub fn of(element: &Element) -> Result<Self> {
        let reference = |text: Cow<str>| {
            CellRef::parse(&text).ok_or_else(|| damaged(format!("{} is not a cell", quoted(&text))))
        };
        let mut cell = StoredCell {
            at: element.attribute("r").map(reference).transpose()?,
            style: element.number("s").unwrap_or(0),
            stored: Stored::from_attribute(element.string("t").as_bytes()),
            value: element.child("v").map(|value| unescape_excel(&value.text()).into_owned().into()),
            has_formula: element.child("f").is_some(),
        };
        if let Some(inline) = element.child("is") {
            cell.stored = Stored::Text;
            cell.value = Some(inline.rich_text().into());
        }
        Ok(cell)
    }
}

/// Shows the text of each shared string in a chunk of `part` to `visit`.
#[inline]
pub fn each_string(mut rest: &str, part: &str, mut visit: impl FnMut(&str)) -> Result<()> {
    while let Some(tag) = next_start_tag(rest) {
        let length = if let Some((text, length)) = shortcut::string(tag) {
            visit(&text);
            length
        } else {
            let mut parser = Xml::new(part, tag.as_bytes());
            let Some(element) = parser.start()? else { break };
            let element = parser.fill(element)?;
            if element.name() == "si" {
                visit(&element.rich_text());
            }
            parser.position()
        };
        rest = &tag[length..];
    }
    Ok(())
}

/// `xml` from its next start tag on.
#[inline(always)]
pub fn next_start_tag(mut xml: &str) -> Option<&str> {
    loop {
        let skip = match xml.as_bytes() {
            [b'<', b'/', b'r', b'o', b'w', b'>', ..] => 6,
            bytes @ [b'<', b'/' | b'!' | b'?', ..] => section_length(bytes)?,
            [b'<', ..] => return Some(xml),
            bytes => memchr::memchr(b'<', bytes)?,
        };
        xml = &xml[skip..];
    }
}

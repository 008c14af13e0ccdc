//! A shortcut for the few spellings of a row, a cell and a string that nearly every writer uses.
//!
//! It is several times faster than an XML parser. Each function gives `None` for anything else,
//! which then goes to the parser.

use std::borrow::Cow;

use wide::u8x16;

use super::{Stored, StoredCell, unescape_excel};
use crate::range::CellRef;

/// A place in a chunk of XML.
struct Plain<'a> {
    xml: &'a str,
    rest: &'a [u8],
}

/// The `<row>` tag at the start of `xml`: its number, whether it is hidden, and its length.
#[inline]
pub fn row(xml: &str) -> Option<(Option<u32>, bool, usize)> {
    let mut plain = Plain::after(xml, b"<row")?;
    let (mut number, mut hidden) = (None, false);
    while !plain.eat(b">") && !plain.eat(b"/>") {
        if plain.eat(b" r=\"") {
            number = Some(plain.digits()?);
            plain.expect(b"\"")?;
        } else if let (b"hidden", value) = plain.attribute()? {
            hidden = matches!(value, b"1" | b"true");
        }
    }
    Some((number, hidden, plain.at()))
}

/// The cell at the start of `xml`, and its length. Its formula's text is skipped.
#[inline(always)]
pub fn cell(xml: &str) -> Option<(StoredCell<'_>, usize)> {
    let mut plain = Plain::after(xml, b"<c")?;
    let mut cell = StoredCell::default();
    while !plain.eat(b">") {
        if plain.eat(b" r=\"") {
            cell.at = Some(plain.reference()?);
            plain.expect(b"\"")?;
        } else if plain.eat(b" s=\"") {
            cell.style = plain.digits()?.try_into().ok()?;
            plain.expect(b"\"")?;
        } else if plain.eat(b" t=\"") {
            cell.stored = Stored::from_attribute(plain.until(b'"')?);
        } else {
            return (plain.eat(b"/>") || plain.eat(b" />")).then(|| (cell, plain.at()));
        }
    }
    if plain.eat(b"<f") {
        cell.has_formula = true;
        if !plain.until(b'>')?.ends_with(b"/") {
            plain.until(b'<')?;
            plain.expect(b"/f>")?;
        }
    }
    if plain.eat(b"<v>") {
        cell.value = Some(if cell.stored == Stored::Text { plain.text()? } else { plain.token()? });
        plain.expect(b"</v>")?;
    } else if plain.eat(b"<is>") {
        (cell.stored, cell.value) = (Stored::Text, Some(plain.only_run()?));
        plain.expect(b"</is>")?;
    }
    plain.eat(b"</c>").then(|| (cell, plain.at()))
}

/// The shared string at the start of `xml`, and its length.
#[inline]
pub fn string(xml: &str) -> Option<(Cow<'_, str>, usize)> {
    let mut plain = Plain::after(xml, b"<si>")?;
    let text = plain.only_run()?;
    plain.eat(b"</si>").then(|| (text, plain.at()))
}

/// The shared strings that a chunk's plainly spelt cells name.
pub fn shared_indices(xml: &str) -> impl Iterator<Item = usize> {
    const BEFORE: &[u8] = b"\"s\"><v>";
    let index = move |at| Plain { xml, rest: &xml.as_bytes()[at + BEFORE.len()..] }.digits();
    memchr::memmem::find_iter(xml.as_bytes(), BEFORE).filter_map(index).map(|index| index as usize)
}

/// The place of the first `<` or `&` in a few bytes. A call to `memchr` would take longer than the search.
#[inline(always)]
fn end_of_short_token(bytes: &[u8; 16]) -> Option<usize> {
    let bytes = u8x16::from_array(*bytes);
    let found = (bytes.simd_eq(u8x16::splat(b'<')) | bytes.simd_eq(u8x16::splat(b'&'))).to_bitmask();
    (found != 0).then(|| found.trailing_zeros() as usize)
}

impl<'a> Plain<'a> {
    #[inline(always)]
    fn after<const N: usize>(xml: &'a str, start: &[u8; N]) -> Option<Self> {
        let mut plain = Plain { xml, rest: xml.as_bytes() };
        plain.eat(start).then_some(plain)
    }

    #[inline(always)]
    fn at(&self) -> usize {
        self.xml.len() - self.rest.len()
    }

    #[inline(always)]
    fn eat<const N: usize>(&mut self, wanted: &[u8; N]) -> bool {
        self.expect(wanted).is_some()
    }

    #[inline(always)]
    fn expect<const N: usize>(&mut self, wanted: &[u8; N]) -> Option<()> {
        self.rest = self.rest.split_first_chunk().filter(|(found, _)| *found == wanted)?.1;
        Some(())
    }

    /// What comes before `end`, which is taken too.
    #[inline(always)]
    fn until(&mut self, end: u8) -> Option<&'a [u8]> {
        let (before, rest) = self.rest.split_at(self.rest.iter().position(|&byte| byte == end)?);
        self.rest = &rest[1..];
        Some(before)
    }

    #[inline(always)]
    fn attribute(&mut self) -> Option<(&'a [u8], &'a [u8])> {
        self.expect(b" ")?;
        let name = self
            .until(b'=')
            .filter(|name| name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b':'))?;
        self.expect(b"\"")?;
        Some((name, self.until(b'"')?))
    }

    #[inline(always)]
    fn digits(&mut self) -> Option<u32> {
        let (before, mut number) = (self.rest.len(), 0_u32);
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest {
            (number, self.rest) = (number.wrapping_mul(10).wrapping_add(u32::from(digit - b'0')), rest);
        }
        (1..=9).contains(&(before - self.rest.len())).then_some(number)
    }

    #[inline(always)]
    fn reference(&mut self) -> Option<CellRef> {
        let mut column = 0;
        while let ([letter @ b'A'..=b'Z', rest @ ..], ..=0xFFFF) = (self.rest, column) {
            (column, self.rest) = (column * 26 + u32::from(letter - b'@'), rest);
        }
        Some(CellRef::new(self.digits()?.checked_sub(1)?, column.checked_sub(1)?))
    }

    #[inline(always)]
    fn take(&mut self, length: usize) -> Option<&'a str> {
        let at = self.at();
        self.rest = self.rest.get(length..)?;
        self.xml.get(at..at + length)
    }

    /// A short value with no entities, such as a number.
    #[inline(always)]
    fn token(&mut self) -> Option<Cow<'a, str>> {
        let length = self
            .rest
            .first_chunk()
            .and_then(end_of_short_token)
            .or_else(|| memchr::memchr2(b'<', b'&', self.rest));
        self.take(length?).map(Cow::Borrowed)
    }

    /// Text with its escapes undone. A carriage return is left to the parser, which normalizes it.
    #[inline(always)]
    fn text(&mut self) -> Option<Cow<'a, str>> {
        let length = memchr::memchr2(b'<', b'\r', self.rest)?;
        let text = self.take(length)?;
        if memchr::memchr2(b'&', b'_', text.as_bytes()).is_none() {
            return Some(Cow::Borrowed(text));
        }
        Some(Cow::Owned(unescape_excel(&quick_xml::escape::unescape(text).ok()?).into_owned()))
    }

    #[inline(always)]
    fn only_run(&mut self) -> Option<Cow<'a, str>> {
        self.expect(b"<t>").or_else(|| self.expect(b"<t xml:space=\"preserve\">"))?;
        let text = self.text()?;
        self.eat(b"</t>").then_some(text)
    }
}

//! XML read as a stream of start tags, any of which can be read on into a small tree.
//!
//! Names are local: writers choose their own prefixes, and strict files their own namespaces.

use std::borrow::Cow;
use std::io::{BufRead, Take};

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::attributes::Attribute;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::{damaged, unreadable};
use crate::diagnostic::{Error, Result};

const MAX_DEPTH: usize = 100;
/// The most XML that one tag, or one element that is read whole, may take.
const MAX_ELEMENT: u64 = 32 << 20;
const MAX_NODES: usize = 500_000;

/// A reader of XML.
pub struct Xml<R> {
    part: String,
    reader: Reader<Take<R>>,
    buffer: Vec<u8>,
    /// The names of the elements that are open, outermost first.
    open: Vec<String>,
}

/// An element. It has no children until [`Xml::fill`] reads them.
#[derive(Clone, Debug)]
pub struct Element {
    tag: BytesStart<'static>,
    /// Its text and its elements, in order.
    pub nodes: Vec<Node>,
}

/// Something inside an element.
#[derive(Clone, Debug)]
pub enum Node {
    /// Text, with its entities resolved.
    Text(String),
    /// An element.
    Element(Element),
}

enum Token {
    Open(Element),
    Text(String),
    Close,
    End,
}

impl<R: BufRead> Xml<R> {
    /// Reads `source`; `part` is its name in errors.
    pub fn new(part: &str, source: R) -> Self {
        let mut reader = Reader::from_reader(source.take(MAX_ELEMENT));
        reader.config_mut().expand_empty_elements = true;
        Xml { part: part.to_owned(), reader, buffer: Vec::new(), open: Vec::new() }
    }

    /// The next start tag, at any depth.
    pub fn start(&mut self) -> Result<Option<Element>> {
        loop {
            self.reader.get_mut().set_limit(MAX_ELEMENT);
            match self.token()? {
                Token::Open(element) => return Ok(Some(element)),
                Token::End => return Ok(None),
                Token::Text(_) | Token::Close => {}
            }
        }
    }

    /// The names of the elements around the start tag just read, outermost first.
    pub fn ancestors(&self) -> &[String] {
        self.open.split_last().map_or(&[], |(_, ancestors)| ancestors)
    }

    /// The name of the element around the start tag just read.
    pub fn parent(&self) -> &str {
        self.ancestors().last().map_or("", String::as_str)
    }

    /// Reads the rest of the element whose start tag was just read.
    pub fn fill(&mut self, mut element: Element) -> Result<Element> {
        let mut around = Vec::new();
        for _ in 0..MAX_NODES {
            match self.token()? {
                Token::Open(child) => around.push(std::mem::replace(&mut element, child)),
                Token::Text(text) => match element.nodes.last_mut() {
                    Some(Node::Text(before)) => before.push_str(&text),
                    _ => element.nodes.push(Node::Text(text)),
                },
                Token::Close | Token::End => {
                    let Some(parent) = around.pop() else { return Ok(element) };
                    let child = std::mem::replace(&mut element, parent);
                    element.nodes.push(Node::Element(child));
                }
            }
        }
        Err(self.too_large())
    }

    /// The next element with one of these names, whole.
    pub fn find(&mut self, names: &[&str]) -> Result<Option<Element>> {
        while let Some(element) = self.start()? {
            if names.contains(&element.name()) {
                return self.fill(element).map(Some);
            }
        }
        Ok(None)
    }

    /// How many bytes have been read.
    pub fn position(&self) -> usize {
        self.reader.buffer_position() as usize
    }

    /// What it reads from.
    pub fn source(&mut self) -> &mut R {
        self.reader.get_mut().get_mut()
    }

    fn token(&mut self) -> Result<Token> {
        self.buffer.clear();
        let token = self.reader.read_event_into(&mut self.buffer).map(|event| match event {
            Event::Start(tag) => Token::Open(Element { tag: tag.into_owned(), nodes: Vec::new() }),
            Event::End(_) => Token::Close,
            Event::Text(text) => Token::Text(text.xml10_content().into_owned()),
            Event::CData(text) => Token::Text(text.xml10_content().into_owned()),
            Event::GeneralRef(entity) => Token::Text(resolve(&entity)),
            Event::Eof => Token::End,
            _ => Token::Text(String::new()),
        });
        if self.reader.get_mut().limit() == 0 {
            return Err(self.too_large());
        }
        let token = token.map_err(|error| match error {
            quick_xml::Error::Io(error) => unreadable(&self.part, &error),
            error => damaged(format!("{}: {error}", self.part)),
        })?;
        match &token {
            Token::Open(_) if self.open.len() == MAX_DEPTH => {
                return Err(Error::failed(format!(
                    "{} is past the XML nesting limit of {MAX_DEPTH} levels",
                    self.part
                )));
            }
            Token::Open(element) => self.open.push(element.name().to_owned()),
            Token::Close => drop(self.open.pop()),
            Token::End if !self.open.is_empty() => {
                return Err(damaged(format!("{} ends too soon", self.part)));
            }
            _ => {}
        }
        Ok(token)
    }

    fn too_large(&self) -> Error {
        Error::failed(format!(
            "{} is past the limit of 32 MiB or 500,000 nodes for one XML element",
            self.part
        ))
    }
}

/// Entities that a document declares for itself are never expanded.
fn resolve(entity: &BytesRef) -> String {
    match entity.resolve_char_ref() {
        Ok(Some(character)) => character.to_string(),
        _ => resolve_xml_entity(entity).map_or_else(|| format!("&{};", &**entity), str::to_owned),
    }
}

/// A tag's attributes, by their names without prefixes.
pub fn attributes<'a>(tag: &'a BytesStart) -> impl Iterator<Item = (&'a str, Cow<'a, str>)> {
    let mut attributes = tag.attributes();
    attributes.with_checks(false);
    attributes.map_while(Result::ok).map(|found| (found.key.local_name().into_inner(), normalized(found)))
}

fn normalized(attribute: Attribute<'_>) -> Cow<'_, str> {
    attribute.normalized_value(XmlVersion::Implicit1_0).unwrap_or(attribute.value)
}

impl Element {
    /// Its start tag.
    pub fn tag(&self) -> &BytesStart<'static> {
        &self.tag
    }

    /// Its name, without a prefix.
    pub fn name(&self) -> &str {
        self.tag.local_name().into_inner()
    }

    /// The first attribute with this name, whatever its prefix unless `name` has one.
    pub fn attribute(&self, name: &str) -> Option<Cow<'_, str>> {
        let mut attributes = self.tag.attributes();
        let mut attributes = attributes.with_checks(false).map_while(Result::ok);
        let found =
            attributes.find(|found| found.key.0 == name || found.key.local_name().into_inner() == name)?;
        Some(normalized(found))
    }

    /// An attribute's value, or the empty string.
    pub fn string(&self, name: &str) -> String {
        self.attribute(name).unwrap_or_default().into_owned()
    }

    /// An attribute that holds a number.
    pub fn number<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.attribute(name)?.trim().parse().ok()
    }

    /// Whether an attribute is there and true.
    pub fn flag(&self, name: &str) -> bool {
        self.attribute(name).is_some_and(|value| matches!(value.trim(), "1" | "true"))
    }

    /// The elements directly inside.
    pub fn children(&self) -> impl Iterator<Item = &Element> {
        self.nodes.iter().filter_map(|node| match node {
            Node::Element(element) => Some(element),
            Node::Text(_) => None,
        })
    }

    /// The first element directly inside with this name.
    pub fn child(&self, name: &str) -> Option<&Element> {
        self.children().find(|child| child.name() == name)
    }

    /// All the text inside.
    pub fn text(&self) -> String {
        let texts = self.nodes.iter().map(|node| match node {
            Node::Text(text) => Cow::Borrowed(text.as_str()),
            Node::Element(element) => Cow::Owned(element.text()),
        });
        texts.collect()
    }

    /// The text of a shared string, an inline string or a comment: its runs, without phonetic guides.
    pub fn rich_text(&self) -> String {
        let runs = self.children().filter_map(|child| match child.name() {
            "t" => Some(child),
            "r" => child.child("t"),
            _ => None,
        });
        runs.map(|run| unescape_excel(&run.text()).into_owned()).collect()
    }
}

/// Undoes the `_x000D_` escapes in which Excel keeps the UTF-16 units that XML cannot hold.
pub fn unescape_excel(text: &str) -> Cow<'_, str> {
    fn escaped_unit(text: &str) -> Option<u16> {
        let digits = text.get(..7)?.strip_prefix("_x")?.strip_suffix('_')?;
        u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
    }
    if !text.contains("_x") {
        return Cow::Borrowed(text);
    }
    let mut units = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some(character) = rest.chars().next() {
        if let Some(unit) = escaped_unit(rest) {
            units.push(unit);
            rest = &rest[7..];
        } else {
            units.extend(&*character.encode_utf16(&mut [0; 2]));
            rest = &rest[character.len_utf8()..];
        }
    }
    Cow::Owned(String::from_utf16_lossy(&units))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(name: &str, xml: &str) -> Result<Option<Element>> {
        Xml::new("part.xml", xml.as_bytes()).find(&[name])
    }

    #[test]
    fn rich_text_joins_runs_and_drops_phonetics() {
        let xml = "<x:si><x:r><x:t>a&amp;&#233;</x:t></x:r><x:r><x:t><![CDATA[<b>]]>_x000D__x005F_x000D_</x:t></x:r>\
                   <x:rPh><x:t>no</x:t></x:rPh></x:si>";
        assert_eq!(first("si", xml).unwrap().unwrap().rich_text(), "a&é<b>\r_x000D_");
    }

    #[test]
    fn deep_and_unfinished_xml_is_refused() {
        assert!(first("a", &"<a>".repeat(200)).unwrap_err().message.contains("nesting limit"));
        assert!(first("b", "<a><c/>").unwrap_err().message.contains("ends too soon"));
    }
}

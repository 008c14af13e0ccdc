//! XML read as a stream of start tags, any of which can be read on into a small tree.

use std::io::{BufRead, Take};

use quick_xml::Reader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, Event};

use super::{Element, Node, damaged, prefixed, unreadable};
use crate::diagnostic::{Error, Result};

const MAX_DEPTH: usize = 100;
/// The most XML that one tag, or one element that is read whole, may take.
const MAX_ELEMENT: u64 = 32 << 20;
const MAX_NODES: usize = 500_000;
/// The most XML of a part that is edited.
const MAX_DOCUMENT: u64 = 64 << 20;

/// A reader of XML.
pub struct Xml<R> {
    part: String,
    reader: Reader<Take<R>>,
    buffer: Vec<u8>,
    /// The names of the elements that are open, outermost first.
    open: Vec<String>,
    /// Whether the part is read whole, under [`MAX_DOCUMENT`].
    is_document: bool,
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
        Xml { part: part.to_owned(), reader, buffer: Vec::new(), open: Vec::new(), is_document: false }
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
        for _ in 0..if self.is_document { usize::MAX } else { MAX_NODES } {
            match self.token()? {
                Token::Open(child) => around.push(std::mem::replace(&mut element, child)),
                Token::Text(text) if text.is_empty() => {}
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

    /// The outermost element, whole.
    pub fn document(mut self) -> Result<Element> {
        let root = self.start()?.ok_or_else(|| damaged(format!("{} ends too soon", self.part)))?;
        self.is_document = true;
        self.reader.get_mut().set_limit(MAX_DOCUMENT);
        self.fill(root)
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
            Event::Start(tag) => Token::Open(tag.into()),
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
        let limit = match self.is_document {
            true => "64 MiB for a part that is edited",
            false => "32 MiB or 500,000 nodes for one XML element",
        };
        Error::failed(format!("{} is past the limit of {limit}", self.part))
    }
}

impl Element {
    /// XML without prefixes, read into the namespace of this element.
    pub fn fragment(&self, xml: &str) -> Result<Element> {
        Xml::new(self.name(), prefixed(xml, self.prefix()).as_bytes()).document()
    }
}

/// Entities that a document declares for itself are never expanded.
fn resolve(entity: &BytesRef) -> String {
    match entity.resolve_char_ref() {
        Ok(Some(character)) => character.to_string(),
        _ => resolve_xml_entity(entity).map_or_else(|| format!("&{};", &**entity), str::to_owned),
    }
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
    fn an_edit_keeps_the_rest() {
        let xml = "<x:a xmlns:x='u' k='\"&#10;'><x:b>1&lt;<![CDATA[&]]></x:b><!--no--><x:d/></x:a>";
        let mut tree = Xml::new("part", xml.as_bytes()).document().unwrap();
        assert_eq!(tree.child("b").unwrap().text(), "1<&");
        tree.ensure("c", &["b"]).set("v", "<");
        tree.set("n", 1);
        let edited =
            "<x:a xmlns:x=\"u\" k=\"&quot;&#10;\" n=\"1\"><x:b>1&lt;&amp;</x:b><x:c v=\"&lt;\"/><x:d/></x:a>";
        assert_eq!(tree.document().lines().nth(1), Some(edited));
    }

    #[test]
    fn deep_and_unfinished_xml_is_refused() {
        assert!(first("a", &"<a>".repeat(200)).unwrap_err().message.contains("nesting limit"));
        assert!(first("b", "<a><c/>").unwrap_err().message.contains("ends too soon"));
    }
}

//! Cuts a long XML list, of rows or of strings, into chunks of whole items without parsing it.

use std::io::{BufReader, Cursor, Read};

use memchr::memmem;

use super::{Element, Package, Xml, damaged, unreadable};
use crate::diagnostic::{Error, Result};

/// Chunks start small, for callers that want only the first rows.
const FIRST_CHUNK: usize = 16 << 10;
const CHUNK: usize = 256 << 10;
const MAX_ITEM: usize = 64 << 20;

/// The items of a list, a chunk at a time.
pub struct Chunks {
    pub(super) part: String,
    reader: Box<dyn Read + Send>,
    size: u64,
    read: u64,
    /// Up to and including the list's start tag.
    head: Vec<u8>,
    /// Read, and not yet handed over.
    buffer: Vec<u8>,
    step: usize,
    prefix: String,
    item_start: String,
    list_end: String,
    ended: bool,
}

impl Chunks {
    /// Reads a part up to the element `list`, whose children are each called `item`.
    pub fn open(package: &Package, part: &str, list: &str, item: &str) -> Result<Self> {
        let size = package.part(part).map_or(0, |part| part.size);
        Ok(Chunks { size, ..Chunks::new(package.read_text(part)?, part, list, item)? })
    }

    /// The same for the XML that `reader` gives.
    pub fn new(reader: Box<dyn Read + Send>, part: &str, list: &str, item: &str) -> Result<Self> {
        let mut chunks = Chunks {
            part: part.to_owned(),
            reader,
            size: 0,
            read: 0,
            head: Vec::new(),
            buffer: Vec::new(),
            step: FIRST_CHUNK,
            prefix: String::new(),
            item_start: String::new(),
            list_end: String::new(),
            ended: false,
        };
        let (prefix, end) = loop {
            if !chunks.read_more()? {
                // A sheet with no cells may have no list at all.
                chunks.ended = true;
                break (String::new(), chunks.buffer.len());
            }
            if let Some(found) = start_tag(&chunks.buffer, list) {
                break found;
            }
        };
        chunks.head = chunks.buffer.drain(..end).collect();
        chunks.ended |= chunks.head.ends_with(b"/>");
        Ok(Chunks {
            item_start: format!("<{prefix}{item}"),
            list_end: format!("</{prefix}{list}"),
            prefix,
            ..chunks
        })
    }

    /// The XML before the first item.
    pub fn head(&self) -> &[u8] {
        &self.head
    }

    /// The prefix of the list and its items, such as `x:`, or the empty string.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// The part's size.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// How much of the part has been read, from 0 to 1.
    pub fn progress(&self) -> f64 {
        (self.read as f64 / self.size.max(1) as f64).min(1.0)
    }

    /// Some whole items, or `None` after the last.
    pub fn next_chunk(&mut self) -> Result<Option<Vec<u8>>> {
        while !self.ended {
            let buffer = &self.buffer;
            let is_tag =
                |name: &str, at: usize| ends_name(buffer.get(at + name.len())) && is_markup(buffer, at);
            let end = memmem::find_iter(buffer, &self.list_end).find(|&at| is_tag(&self.list_end, at));
            let last_item =
                || memmem::rfind_iter(buffer, &self.item_start).find(|&at| is_tag(&self.item_start, at));
            if let Some(cut) = end.or_else(|| last_item().filter(|&at| at > 0)) {
                self.ended = end.is_some();
                let rest = self.buffer.split_off(cut);
                return Ok(Some(std::mem::replace(&mut self.buffer, rest)));
            }
            if !self.read_more()? {
                return Err(damaged(format!("{} ends too soon", self.part)));
            }
        }
        Ok(None)
    }

    /// Reads to the end, where the part's checksum is checked.
    pub fn verify(&mut self) -> Result<()> {
        std::io::copy(&mut self.reader, &mut std::io::sink())
            .map(drop)
            .map_err(|error| unreadable(&self.part, &error))
    }

    /// The part as it would be if the list were empty.
    pub fn without_items(mut self) -> Result<impl Read> {
        while self.next_chunk()?.is_some() {}
        Ok(Cursor::new(self.head).chain(Cursor::new(self.buffer)).chain(self.reader))
    }

    /// The part without its items, whole.
    pub fn frame(self) -> Result<Element> {
        let part = self.part.clone();
        Xml::new(&part, BufReader::new(self.without_items()?)).document()
    }

    fn read_more(&mut self) -> Result<bool> {
        if self.buffer.len() >= MAX_ITEM {
            return Err(Error::failed(format!(
                "{} is past the limit of 64 MiB for one row or string",
                self.part
            )));
        }
        let wanted = self.step.max(self.buffer.len()).min(MAX_ITEM - self.buffer.len());
        self.step = (self.step * 2).min(CHUNK);
        self.buffer.reserve_exact(wanted);
        let count = (&mut self.reader).take(wanted as u64).read_to_end(&mut self.buffer);
        let count = count.map_err(|error| unreadable(&self.part, &error))?;
        self.read += count as u64;
        Ok(count > 0)
    }
}

fn ends_name(byte: Option<&u8>) -> bool {
    byte.is_some_and(|byte| b" >/\t\r\n".contains(byte))
}

/// The prefix of the first start tag with this local name, and where the tag ends.
fn start_tag(xml: &[u8], name: &str) -> Option<(String, usize)> {
    memmem::find_iter(xml, name).find_map(|at| {
        let open = memchr::memrchr(b'<', &xml[..at])?;
        let prefix = &xml[open + 1..at];
        let is_prefix =
            prefix.is_empty() || (prefix.ends_with(b":") && !prefix.iter().any(|byte| ends_name(Some(byte))));
        let is_tag = is_prefix && ends_name(xml.get(at + name.len())) && is_markup(xml, open);
        let length = memchr::memchr(b'>', &xml[at..]).filter(|_| is_tag)?;
        Some((String::from_utf8_lossy(prefix).into_owned(), at + length + 1))
    })
}

/// Whether the `<` at `at` is outside every comment and CDATA section.
fn is_markup(xml: &[u8], at: usize) -> bool {
    let mut from = 0;
    while let Some(found) = memmem::find(&xml[from..at], b"<!") {
        match section_length(&xml[from + found..at]) {
            Some(length) => from += found + length,
            None => return false,
        }
    }
    true
}

/// The length of the comment, CDATA section, instruction or end tag that `xml` starts with.
pub fn section_length(xml: &[u8]) -> Option<usize> {
    let end = match xml.get(1..3)? {
        b"!-" => "-->",
        b"![" => "]]>",
        _ => ">",
    };
    Some(memmem::find(xml, end.as_bytes())? + end.len())
}

//! The zip package inside `.xlsx`, `.xlsb` and `.ods` files.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::sync::{Arc, Mutex, PoisonError};

use rawzip::{CompressionMethod, RangeReader, ReaderAt, ZipArchive, ZipArchiveEntryWayfinder, ZipLocator};

use super::{Element, Xml, damaged, unreadable};
use crate::diagnostic::{Error, Result};
use crate::text::file_size;

/// How many times its packed size a part may be. Real sheets stay under 100; deflate stops at 1,032.
const MAX_EXPANSION: u64 = 500;
/// Parts up to this size may expand as they like.
const HARMLESS_SIZE: u64 = 16 << 20;
const MAX_PARTS: usize = 200_000;
/// So many parts of up to this size are kept as text, since each copy of a template reads them again.
const PARTS_KEPT: usize = 64;
const KEPT_SIZE: u64 = 32 << 10;

type Bytes = Arc<dyn ReaderAt + Send + Sync>;

/// An open package. Clones share it, and any number of parts can be read at once.
#[derive(Clone)]
pub struct Package(Arc<Directory>);

struct Directory {
    archive: ZipArchive<Bytes>,
    parts: Vec<Part>,
    by_key: HashMap<String, usize>,
    kept: Mutex<HashMap<String, Arc<[u8]>>>,
}

/// What the zip's directory says of a part.
#[derive(Clone, Debug)]
pub struct Part {
    /// Its path in the zip, as stored.
    pub name: String,
    /// Its size.
    pub size: u64,
    /// Its size in the zip.
    pub packed_size: u64,
    /// The CRC-32 of its content.
    pub crc: u32,
    /// How it is packed.
    pub method: CompressionMethod,
    wayfinder: ZipArchiveEntryWayfinder,
}

/// Part names match whatever their case, their slashes and their percent escapes.
fn key(name: &str) -> String {
    let name = percent_encoding::percent_decode_str(name).decode_utf8_lossy();
    name.replace('\\', "/").trim_start_matches('/').to_ascii_lowercase()
}

impl Package {
    /// Opens a file.
    pub fn open(file: File) -> Result<Package> {
        let size = file.metadata().map_err(|error| Error::io("read", "the workbook", &error))?.len();
        Package::locate(Arc::new(rawzip::FileReader::from(file)), size)
    }

    /// Opens a package that is in memory.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Package> {
        let size = bytes.len() as u64;
        Package::locate(Arc::new(bytes), size)
    }

    fn locate(bytes: Bytes, size: u64) -> Result<Package> {
        let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
        let archive = ZipLocator::new()
            .locate_in_reader(bytes, &mut buffer, size)
            .map_err(|_| damaged("its zip directory is missing"))?;
        let mut parts = Vec::new();
        let mut entries = archive.entries(&mut buffer);
        while let Some(header) = entries.next_entry().map_err(damaged)? {
            if parts.len() == MAX_PARTS {
                return Err(Error::failed("the workbook is past the limit of 200,000 parts"));
            }
            parts.push(Part {
                name: String::from_utf8_lossy(header.file_path().as_ref()).into_owned(),
                size: header.uncompressed_size_hint(),
                packed_size: header.compressed_size_hint().min(size),
                crc: header.crc32(),
                method: header.compression_method(),
                wayfinder: header.wayfinder(),
            });
        }
        let by_key = parts.iter().enumerate().map(|(index, part)| (key(&part.name), index)).collect();
        Ok(Package(Arc::new(Directory { archive, parts, by_key, kept: Mutex::default() })))
    }

    /// Every part, in the zip's order.
    pub fn parts(&self) -> &[Part] {
        &self.0.parts
    }

    /// The part with this name.
    pub fn part(&self, name: &str) -> Option<&Part> {
        self.0.by_key.get(&key(name)).map(|&index| &self.0.parts[index])
    }

    /// A part's bytes as they are packed.
    pub fn packed(&self, part: &Part) -> Result<impl Read + Send + use<>> {
        let entry = self.0.archive.get_entry(part.wayfinder);
        let (start, end) =
            entry.map_err(|error| damaged(format!("{}: {error}", part.name)))?.compressed_data_range();
        Ok(RangeReader::new(Arc::clone(self.0.archive.get_ref()), start..end))
    }

    /// A part's content, as a stream that fails if its size or its CRC is wrong.
    pub fn read(&self, name: &str) -> Result<Box<dyn Read + Send>> {
        let part = self.part(name).ok_or_else(|| damaged(format!("{name} is missing")))?;
        if part.size > HARMLESS_SIZE && part.size / MAX_EXPANSION > part.packed_size {
            let (packed, size) = (file_size(part.packed_size), file_size(part.size));
            let message = format!(
                "{name} expands from {packed} to {size}, past the expansion limit of {MAX_EXPANSION} times"
            );
            return Err(
                Error::failed(message).hint("if you trust the file, open it in Excel and save a copy")
            );
        }
        let packed =
            BufReader::with_capacity(part.packed_size.clamp(1, 64 << 10) as usize, self.packed(part)?);
        let content: Box<dyn Read + Send> = match part.method {
            CompressionMethod::STORE => Box::new(packed),
            CompressionMethod::DEFLATE => {
                Box::new(sirocco::inflate::Reader::new(sirocco::Format::Deflate, packed))
            }
            other => {
                return Err(damaged(format!("{name} is packed with {other}, which workbooks do not use")));
            }
        };
        Ok(Box::new(Checked { content, left: part.size, crc: part.crc, hasher: crc32fast::Hasher::new() }))
    }

    /// An XML part's content as UTF-8, which it is unless a byte-order mark says UTF-16.
    pub fn read_text(&self, name: &str) -> Result<Box<dyn Read + Send>> {
        let kept = || self.0.kept.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(text) = kept().get(name) {
            return Ok(Box::new(Cursor::new(Arc::clone(text))));
        }
        let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
        let mut reader = decoder.utf8_passthru(true).strip_bom(true).build(self.read(name)?);
        if self.part(name).is_none_or(|part| part.size > KEPT_SIZE) || kept().len() >= PARTS_KEPT {
            return Ok(Box::new(reader));
        }
        let mut text = Vec::new();
        reader.read_to_end(&mut text).map_err(|error| unreadable(name, &error))?;
        kept().insert(name.to_owned(), text.as_slice().into());
        Ok(Box::new(Cursor::new(text)))
    }

    /// An XML part, whole.
    pub fn document(&self, name: &str) -> Result<Element> {
        self.xml(name)?.document()
    }

    /// An XML part, element by element.
    pub fn xml(&self, name: &str) -> Result<Xml<BufReader<Box<dyn Read + Send>>>> {
        Ok(Xml::new(name, BufReader::new(self.read_text(name)?)))
    }
}

/// Holds a part to what the directory says of it, so that the expansion limit cannot be dodged.
struct Checked {
    content: Box<dyn Read + Send>,
    left: u64,
    crc: u32,
    hasher: crc32fast::Hasher,
}

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.content.read(buffer)?;
        let left = self.left.checked_sub(count as u64);
        self.left = left.ok_or_else(|| io::Error::other("it expands past its stated size"))?;
        self.hasher.update(&buffer[..count]);
        let ended = self.left == 0 || (count == 0 && !buffer.is_empty());
        if ended && self.hasher.clone().finalize() != self.crc {
            return Err(io::Error::other("its checksum is wrong"));
        }
        Ok(count)
    }
}

//! The zip file, written from parts that are deflated already.

use std::cell::{Cell, RefCell};
use std::io::{self, Read, Write};
use std::rc::Rc;

use rawzip::time::UtcDateTime;
use rawzip::{CompressionMethod, DataDescriptorOutput, ZipArchiveWriter};
use sirocco::deflate::{Encoder, Flush, Level, compress_bound};

use crate::diagnostic::{Error, Result};
use crate::ooxml::{Package, Part, damaged, unreadable};
use crate::output::{Piece, write_failed};
use crate::spill::Stored;

/// An empty last block, which ends a stream of flushed segments.
const END_OF_STREAM: [u8; 2] = [0x03, 0x00];
/// Where a local header says which version of the format it needs, and the version for ZIP64.
const VERSION_OFFSET: u64 = 4;
const ZIP64_VERSION: u8 = 45;

/// Bytes deflated so that others can follow them in one stream.
pub struct Deflated {
    pub bytes: Vec<u8>,
    pub crc: u32,
    pub size: u64,
}

impl Deflated {
    pub fn new(plain: &[u8]) -> Self {
        thread_local! {
            static DEFLATER: RefCell<(Encoder, Vec<u8>)> =
                RefCell::new((Encoder::new(sirocco::Format::Deflate, Level::FASTEST), Vec::new()));
        }
        let bytes = DEFLATER.with_borrow_mut(|(encoder, room)| {
            room.resize(room.len().max(compress_bound(sirocco::Format::Deflate, plain.len()) + 64), 0);
            encoder.reset();
            let progress = encoder.compress(plain, room, Flush::Sync);
            assert!(!progress.full, "deflate went past its own bound");
            progress.output.to_vec()
        });
        Deflated { bytes, crc: crc32fast::hash(plain), size: plain.len() as u64 }
    }
}

/// What a piece holds.
pub fn inflated(piece: &Piece) -> Result<Vec<u8>> {
    let stream = [&piece.bytes.bytes()?, END_OF_STREAM.as_slice()].concat();
    sirocco::decompress(sirocco::Format::Deflate, &stream, piece.size as usize).map_err(|_| Stored::damaged())
}

/// A stretch of a part.
pub enum Segment<'a> {
    Ready(&'a Deflated),
    Rows(Piece),
}

impl Segment<'_> {
    /// Its CRC and size before deflating, and its size after.
    fn measures(&self) -> (u32, u64, usize) {
        match self {
            Segment::Ready(deflated) => (deflated.crc, deflated.size, deflated.bytes.len()),
            Segment::Rows(piece) => (piece.crc, piece.size, piece.bytes.size()),
        }
    }
}

/// Passes bytes on, but can raise the version in a local header: `rawzip` learns that a part needs
/// ZIP64 only after it has written that header, and Excel offers a repair unless it says 4.5.
struct Versioned<W> {
    out: W,
    written: u64,
    raise_at: Rc<Cell<Option<u64>>>,
}

impl<W: Write> Write for Versioned<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = match self.raise_at.get().and_then(|at| at.checked_sub(self.written)) {
            Some(0) if !bytes.is_empty() => self.out.write(&[ZIP64_VERSION])?,
            Some(before) => self.out.write(&bytes[..bytes.len().min(before as usize)])?,
            None => self.out.write(bytes)?,
        };
        self.written += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// A zip file being written. It has no clock in it, so its bytes depend on its parts alone.
pub struct Archive<W: Write> {
    zip: ZipArchiveWriter<Versioned<io::BufWriter<W>>>,
    raise_at: Rc<Cell<Option<u64>>>,
}

fn zip_failed(error: rawzip::Error) -> Error {
    match error.kind() {
        rawzip::ErrorKind::IO(error) => Error::io("write", "the file", error),
        _ => Error::failed(error),
    }
}

impl<W: Write> Archive<W> {
    pub fn new(out: W) -> Self {
        let raise_at = Rc::default();
        let out = io::BufWriter::with_capacity(32 << 10, out);
        Archive {
            zip: ZipArchiveWriter::new(Versioned { out, written: 0, raise_at: Rc::clone(&raise_at) }),
            raise_at,
        }
    }

    /// Adds a part made of segments.
    pub fn add<'a>(&mut self, name: &str, segments: impl IntoIterator<Item = Segment<'a>>) -> Result<()> {
        let segments: Vec<Segment> = segments.into_iter().collect();
        let (mut crc, mut size, mut deflated_size) =
            (crc32fast::Hasher::new(), 0, END_OF_STREAM.len() as u64);
        for (its_crc, its_size, its_deflated_size) in segments.iter().map(Segment::measures) {
            crc.combine(&crc32fast::Hasher::new_with_initial_len(its_crc, its_size));
            size += its_size;
            deflated_size += its_deflated_size as u64;
        }
        self.add_packed(name, CompressionMethod::DEFLATE, crc.finalize(), size, deflated_size, |out| {
            for segment in segments {
                match segment {
                    Segment::Ready(deflated) => out.write_all(&deflated.bytes),
                    Segment::Rows(piece) => out.write_all(&piece.bytes.bytes()?),
                }
                .map_err(write_failed)?;
            }
            out.write_all(&END_OF_STREAM).map_err(write_failed)
        })
    }

    /// Adds a part of another zip file, as it is deflated there, under `name`.
    pub fn copy(&mut self, package: &Package, part: &Part, name: &str) -> Result<()> {
        if part.method == CompressionMethod::STORE {
            return self.deflate(package, part, name);
        }
        self.add_packed(name, part.method, part.crc, part.size, part.packed_size, |out| {
            let copied = io::copy(&mut package.packed(part)?, out).map_err(write_failed)?;
            if copied == part.packed_size {
                Ok(())
            } else {
                Err(damaged(format!("{} ends too soon", part.name)))
            }
        })
    }

    /// Sizes follow their part here, so a reader of a stream could not find the end of a stored one.
    fn deflate(&mut self, package: &Package, part: &Part, name: &str) -> Result<()> {
        let mut content = package.read(&part.name)?;
        self.add_packed(name, CompressionMethod::DEFLATE, part.crc, part.size, part.size, |out| {
            let mut chunk = Vec::new();
            loop {
                chunk.clear();
                let read = (&mut content).take(1 << 20).read_to_end(&mut chunk);
                if read.map_err(|error| unreadable(&part.name, &error))? == 0 {
                    return out.write_all(&END_OF_STREAM).map_err(write_failed);
                }
                out.write_all(&Deflated::new(&chunk).bytes).map_err(write_failed)?;
            }
        })
    }

    /// Adds a part whose packed bytes `write` writes.
    fn add_packed(
        &mut self,
        name: &str,
        method: CompressionMethod,
        crc: u32,
        size: u64,
        deflated_size: u64,
        write: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let needs_zip64 = size.max(deflated_size) >= u64::from(u32::MAX);
        self.raise_at.set(needs_zip64.then(|| self.zip.stream_offset() + VERSION_OFFSET));
        let mut file = self.zip.new_file(name).compression_method(method);
        if let Some(start_of_zip_time) = UtcDateTime::from_components(1980, 1, 1, 0, 0, 0, 0) {
            file = file.last_modified(start_of_zip_time);
        }
        let (mut entry, _) = file.start().map_err(zip_failed)?;
        write(&mut entry)?;
        entry.finish(DataDescriptorOutput::new(crc, size)).map(drop).map_err(zip_failed)
    }

    pub fn finish(self) -> Result<()> {
        self.zip.finish().map_err(zip_failed)?.flush().map_err(write_failed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_part_past_4_gib_asks_for_zip64() {
        for (size, version) in [(u64::from(u32::MAX) - 1, 20), (u64::from(u32::MAX), 45)] {
            let mut zip = Vec::new();
            let mut archive = Archive::new(&mut zip);
            archive.add_packed("part", CompressionMethod::DEFLATE, 0, size, 0, |_| Ok(())).unwrap();
            archive.finish().unwrap();
            assert_eq!(zip[..6], [b'P', b'K', 3, 4, version, 0]);
        }
    }
}

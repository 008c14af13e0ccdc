//! A stream of bytes cut into checksummed pages.
//!
//! It opens with a mark, the version and a random seed. A page is its length, a checksum and its
//! bytes; the checksum covers the seed and the page's number, so a page from elsewhere is damage
//! too. An empty page ends the stream.

use std::io::{self, BufWriter, ErrorKind, Read, Write};

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The last byte is the version of the whole stored form, records included.
const MARK: [u8; 8] = *b"swarea\0\x02";
const MAX_PAGE: usize = 16 << 20;
/// More than this is never held, whatever `page_count` says.
const MAX_HELD: u64 = 256 << 20;

pub fn damaged() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "it is damaged")
}

/// The bytes that `count` pages of `size` take.
pub fn held(size: usize, count: u64) -> usize {
    (size as u64).saturating_mul(count).min(MAX_HELD) as usize
}

pub struct PageWriter<W: Write> {
    out: BufWriter<W>,
    page: Vec<u8>,
    size: usize,
    seed: u64,
}

impl<W: Write> PageWriter<W> {
    /// Holds up to `count` pages before it writes them out.
    pub fn new(out: W, size: usize, count: u64, seed: u64) -> io::Result<Self> {
        let mut out = BufWriter::with_capacity(held(size, count), out);
        out.write_all(&[MARK, seed.to_le_bytes()].concat())?;
        Ok(PageWriter { out, page: Vec::with_capacity(size), size, seed })
    }

    fn turn(&mut self) -> io::Result<()> {
        self.seed = self.seed.wrapping_add(1);
        self.out.write_all(&(self.page.len() as u32).to_le_bytes())?;
        self.out.write_all(&xxh3_64_with_seed(&self.page, self.seed).to_le_bytes())?;
        self.out.write_all(&self.page)?;
        self.page.clear();
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<W> {
        if !self.page.is_empty() {
            self.turn()?;
        }
        self.turn()?;
        self.out.into_inner().map_err(|error| error.into_error())
    }
}

impl<W: Write> Write for PageWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(self.size - self.page.len());
        self.page.extend(&bytes[..taken]);
        if self.page.len() == self.size {
            self.turn()?;
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Gives only bytes whose page has been checked, and ends only at the empty page.
pub struct PageReader<R> {
    input: R,
    page: io::Cursor<Vec<u8>>,
    seed: u64,
    ended: bool,
}

impl<R: Read> PageReader<R> {
    pub fn new(mut input: R) -> io::Result<Self> {
        if array(&mut input)? != MARK {
            return Err(damaged());
        }
        let seed = u64::from_le_bytes(array(&mut input)?);
        Ok(PageReader { input, page: io::Cursor::default(), seed, ended: false })
    }

    fn turn(&mut self) -> io::Result<()> {
        let length = u32::from_le_bytes(array(&mut self.input)?) as usize;
        let checksum = u64::from_le_bytes(array(&mut self.input)?);
        if length > MAX_PAGE {
            return Err(damaged());
        }
        let mut page = std::mem::take(&mut self.page).into_inner();
        page.resize(length, 0);
        self.input.read_exact(&mut page)?;
        self.seed = self.seed.wrapping_add(1);
        if xxh3_64_with_seed(&page, self.seed) != checksum {
            return Err(damaged());
        }
        (self.page, self.ended) = (io::Cursor::new(page), length == 0);
        Ok(())
    }
}

impl<R: Read> Read for PageReader<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if !self.ended && self.page.position() == self.page.get_ref().len() as u64 {
            self.turn()?;
        }
        self.page.read(out)
    }
}

pub fn array<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(stored: &[u8]) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        PageReader::new(stored)?.read_to_end(&mut bytes).map(|_| bytes)
    }

    #[test]
    fn every_flipped_bit_cut_and_swapped_page_is_noticed() {
        let content: Vec<u8> = (0..100).collect();
        let mut writer = PageWriter::new(Vec::new(), 32, 2, 7).unwrap();
        writer.write_all(&content).unwrap();
        let stored = writer.finish().unwrap();
        assert_eq!(read(&stored).unwrap(), content);
        for at in 0..stored.len() {
            let mut flipped = stored.clone();
            flipped[at] ^= 1;
            assert!(read(&flipped).is_err() && read(&stored[..at]).is_err(), "byte {at}");
        }
        let mut swapped = stored.clone();
        swapped[16..16 + 88].rotate_left(44);
        assert!(read(&swapped).is_err());
    }
}

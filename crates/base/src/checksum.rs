//! The size and hash of a file's content.

use std::io::{self, BufReader, Read, Write};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

/// The content of a finished file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Written {
    /// Its size.
    pub bytes: u64,
    /// Its XXH3-128 hash, in hexadecimal.
    pub hash: String,
}

impl Written {
    /// Reads `content` to its end.
    pub fn of(content: impl Read) -> io::Result<Written> {
        let mut hashing = HashingWriter::default();
        io::copy(&mut BufReader::with_capacity(1 << 17, content), &mut hashing)?;
        Ok(hashing.written())
    }
}

/// Counts and hashes what is written to it.
#[derive(Default)]
pub struct HashingWriter {
    bytes: u64,
    hash: Xxh3Default,
}

impl HashingWriter {
    pub fn written(&self) -> Written {
        Written { bytes: self.bytes, hash: format!("{:032x}", self.hash.digest128()) }
    }
}

impl Write for HashingWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes += bytes.len() as u64;
        self.hash.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

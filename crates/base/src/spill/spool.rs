//! Bytes that wait for later: in memory up to a budget, then in a temporary file that they share.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use crate::diagnostic::{Error, Result};
use crate::table::{Batch, Rows};

/// A file's space comes back only when all of it is dropped, so a new one starts at this size.
const FILE_BYTES: u64 = 1 << 30;

/// Where bytes wait. Clones share the budget and the file.
#[derive(Clone)]
pub struct Spool(Arc<Shared>);

struct Shared {
    memory_left: AtomicUsize,
    file: Mutex<Weak<Mutex<File>>>,
}

/// Bytes in a [`Spool`]. Dropping them frees their space.
pub struct Stored(Place);

enum Place {
    Memory(Box<[u8]>, Spool),
    File { file: Arc<Mutex<File>>, offset: u64, length: usize },
}

fn failed(verb: &str, error: io::Error) -> Error {
    Error::io(verb, format!("a temporary file in {}", std::env::temp_dir().display()), &error)
}

impl Spool {
    /// A spool that keeps at most `budget` bytes in memory.
    pub fn new(budget: usize) -> Self {
        Spool(Arc::new(Shared { memory_left: budget.into(), file: Mutex::default() }))
    }

    /// Keeps `bytes`.
    pub fn put(&self, bytes: &[u8]) -> Result<Stored> {
        let claim = |left: usize| left.checked_sub(bytes.len());
        if self.0.memory_left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, claim).is_ok() {
            return Ok(Stored(Place::Memory(bytes.into(), self.clone())));
        }
        self.append(bytes).map_err(|error| failed("write", error))
    }

    /// Keeps `rows`.
    pub fn put_rows(&self, rows: &Rows) -> Result<Stored> {
        let mut bytes = Vec::new();
        rows.write_to(&mut bytes);
        self.put(&bytes)
    }

    /// Keeps a batch.
    pub fn put_batch(&self, batch: &Batch) -> Result<Stored> {
        let mut bytes = Vec::with_capacity(batch.rows.weight() + 12 * batch.len() + 4);
        batch.write_to(&mut bytes);
        self.put(&bytes)
    }

    fn append(&self, bytes: &[u8]) -> io::Result<Stored> {
        let mut current = self.0.file.lock().unwrap_or_else(PoisonError::into_inner);
        let file = match current.upgrade() {
            Some(file) => file,
            None => Arc::new(Mutex::new(tempfile::tempfile()?)),
        };
        let mut handle = file.lock().unwrap_or_else(PoisonError::into_inner);
        let offset = handle.seek(SeekFrom::End(0))?;
        handle.write_all(bytes)?;
        drop(handle);
        *current = if offset < FILE_BYTES { Arc::downgrade(&file) } else { Weak::new() };
        Ok(Stored(Place::File { file, offset, length: bytes.len() }))
    }
}

impl Stored {
    /// How many bytes there are.
    pub fn size(&self) -> usize {
        match &self.0 {
            Place::Memory(bytes, _) => bytes.len(),
            Place::File { length, .. } => *length,
        }
    }

    /// The bytes.
    pub fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        self.slice(0..self.size())
    }

    /// Some of the bytes.
    pub fn slice(&self, range: Range<usize>) -> Result<Cow<'_, [u8]>> {
        match &self.0 {
            Place::Memory(bytes, _) => Ok(Cow::Borrowed(&bytes[range])),
            Place::File { file, offset, .. } => {
                let mut handle = file.lock().unwrap_or_else(PoisonError::into_inner);
                let mut bytes = vec![0; range.len()];
                let sought = handle.seek(SeekFrom::Start(offset + range.start as u64));
                sought.and_then(|_| handle.read_exact(&mut bytes)).map_err(|error| failed("read", error))?;
                Ok(Cow::Owned(bytes))
            }
        }
    }

    /// The rows that [`Spool::put_rows`] was given.
    pub fn rows(&self) -> Result<Rows> {
        Rows::read_from(&mut &*self.bytes()?).ok_or_else(Stored::damaged)
    }

    /// The batch that [`Spool::put_batch`] was given.
    pub fn batch(&self) -> Result<Batch> {
        Batch::read_from(&mut &*self.bytes()?).ok_or_else(Stored::damaged)
    }

    /// The error for bytes that did not come back as they were put.
    pub fn damaged() -> Error {
        failed("read", io::ErrorKind::InvalidData.into())
    }
}

impl Drop for Stored {
    fn drop(&mut self) {
        if let Place::Memory(bytes, spool) = &self.0 {
            spool.0.memory_left.fetch_add(bytes.len(), Ordering::Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_past_the_budget_go_to_the_file_and_come_back() {
        let spool = Spool::new(4);
        let stored = ["abc", "defg", "hi"].map(|text| spool.put(text.as_bytes()).unwrap());
        assert_eq!(stored.each_ref().map(|bytes| matches!(bytes.0, Place::Memory(..))), [true, false, false]);
        assert_eq!(stored.each_ref().map(|bytes| bytes.bytes().unwrap()).concat(), b"abcdefghi");
        drop(stored);
        assert!(matches!(spool.put(b"four").unwrap().0, Place::Memory(..)));
    }
}

//! A file that was found in a store, and whether it is still the same.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::backend::{Sort, Stat};
use super::location::Location;
use crate::checksum::{HashingWriter, Written};
use crate::diagnostic::{Error, Result};

/// A file that exists, as it was when it was found.
#[derive(Clone)]
pub struct Entry {
    /// Its path as users spell it.
    pub label: String,
    /// The last part of its path.
    pub name: String,
    /// Its absolute path or its URL.
    pub path: String,
    /// Its size in bytes.
    pub size: u64,
    /// When it was last changed.
    pub modified: Option<jiff::Timestamp>,
    pub(super) location: Location,
    pub(super) stat: Stat,
    usage: Arc<Usage>,
}

/// What the clones of an entry have done with its file.
#[derive(Default)]
struct Usage {
    /// Its content, when it was first read to its end.
    content: OnceLock<Written>,
    /// How many readers may still be taking bytes from it.
    readers: AtomicUsize,
    /// Whether a reader has ended since it was last checked.
    unchecked: AtomicBool,
}

impl Entry {
    pub(super) fn new(location: Location, stat: Stat) -> Entry {
        Entry {
            label: location.label.clone(),
            name: location.name().to_owned(),
            path: location.address(),
            size: stat.size,
            modified: stat.modified,
            location,
            stat,
            usage: Arc::default(),
        }
    }

    /// Whether it can be read only once, as a named pipe or a device can.
    pub fn is_stream(&self) -> bool {
        self.stat.sort == Sort::Special
    }

    /// Text that changes whenever the content does. A stream never has the same one twice.
    pub fn fingerprint(&self) -> String {
        let version = || self.stat.version.clone().or_else(|| Some(self.content().ok()?.hash));
        let known = if self.is_stream() { None } else { version() };
        known.unwrap_or_else(|| format!("unknown at {}", jiff::Timestamp::now()))
    }

    /// Its size and hash. It is read to its end for them, once.
    pub fn content(&self) -> Result<Written> {
        if let Some(known) = self.usage.content.get() {
            return Ok(known.clone());
        }
        let content = self.location.attempt("read", |store, path| Written::of(store.read(path)?))?;
        Ok(self.usage.content.get_or_init(|| content).clone())
    }

    /// Its hash, if it has been read to its end.
    pub fn known_hash(&self) -> Option<String> {
        self.usage.content.get().map(|content| content.hash.clone())
    }

    /// Whether it is on another machine.
    pub fn is_remote(&self) -> bool {
        self.path.contains("://")
    }

    /// Text that is the same on every machine that sees this content.
    pub(super) fn portable_fingerprint(&self) -> Result<String> {
        if self.is_remote() { Ok(self.fingerprint()) } else { Ok(self.content()?.hash) }
    }

    /// Opens it for reading from its start. Local files are not buffered.
    pub fn open(&self) -> Result<Box<dyn Read + Send>> {
        let in_use = self.start_reading()?;
        let bytes = self.location.attempt("read", |store, path| store.read(path))?;
        let hashing = (self.usage.content.get().is_none() && !self.is_stream()).then(HashingWriter::default);
        Ok(Box::new(Reader { bytes, hashing, left: self.size, in_use }))
    }

    /// Opens it as a local file, to seek in. A remote one is downloaded first.
    pub fn file(&self) -> Result<File> {
        let _download = self.start_reading()?;
        if !self.is_remote() {
            // Nothing tells when the caller has done with the file.
            self.usage.readers.fetch_add(1, Ordering::SeqCst);
        }
        self.location.attempt("read", |store, path| {
            let mut file = store.file(path)?;
            // Hashing the copy spares a second download.
            if self.is_remote() && self.usage.content.get().is_none() {
                let _ = self.usage.content.set(Written::of(&file)?);
                file.rewind()?;
            }
            Ok(file)
        })
    }

    fn start_reading(&self) -> Result<InUse> {
        if self.is_told_by_content() {
            self.content()?;
        }
        self.usage.readers.fetch_add(1, Ordering::SeqCst);
        Ok(InUse(Arc::clone(&self.usage)))
    }

    /// Whether only its hash shows every change.
    fn is_told_by_content(&self) -> bool {
        self.stat.version.is_none() && !self.is_stream()
    }

    /// Whether its store says of it what it said when it was found.
    pub fn looks_unchanged(&self) -> Result<bool> {
        let is_same = |now: Stat| match self.stat.version {
            Some(_) => now.version == self.stat.version,
            None => now.size == self.size && now.modified == self.modified,
        };
        Ok(self.is_stream() || self.location.stat()?.is_some_and(is_same))
    }

    pub(super) fn is_unchanged(&self) -> Result<bool> {
        match self.usage.content.get() {
            Some(content) if self.is_told_by_content() => {
                Ok(self.looks_unchanged()? && self.location.holds(content)?)
            }
            _ => self.looks_unchanged(),
        }
    }
}

/// Fails unless each of these sources is as it was when it was found.
pub fn check_unchanged(sources: &[Entry]) -> Result<()> {
    check(&Vec::from_iter(sources), Entry::is_unchanged)
}

/// A quick [`check_unchanged`] of the sources that have been read since the last call.
pub(super) fn check_lately_read(sources: &[Entry]) -> Result<()> {
    let is_due = |source: &&Entry| {
        let Usage { readers, unchecked, .. } = &*source.usage;
        readers.load(Ordering::SeqCst) > 0 || unchecked.swap(false, Ordering::SeqCst)
    };
    check(&Vec::from_iter(sources.iter().filter(is_due)), Entry::looks_unchanged)
}

fn check(sources: &[&Entry], is_unchanged: fn(&Entry) -> Result<bool>) -> Result<()> {
    let Some(widest) = sources.iter().max_by_key(|source| source.location.store.width()) else {
        return Ok(());
    };
    widest.location.each(sources, |source| {
        if is_unchanged(source)? {
            return Ok(());
        }
        Err(Error::failed(format!("{} changed while it was read", source.label))
            .hint("wait until the program that writes it has finished, then run again"))
    })?;
    Ok(())
}

/// Counts as one of a file's readers until it is dropped.
struct InUse(Arc<Usage>);

impl Drop for InUse {
    fn drop(&mut self) {
        self.0.unchecked.store(true, Ordering::SeqCst);
        self.0.readers.fetch_sub(1, Ordering::SeqCst);
    }
}

/// Reads a file, and hashes it on the way.
struct Reader {
    bytes: Box<dyn Read + Send>,
    /// `None` if no hash is wanted.
    hashing: Option<HashingWriter>,
    /// The bytes that are still to come.
    left: u64,
    in_use: InUse,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        if let Some(hashing) = &mut self.hashing {
            hashing.write_all(&buffer[..count])?;
            self.left = self.left.saturating_sub(count as u64);
            if self.left == 0 {
                let _ = self.in_use.0.content.set(hashing.written());
                self.hashing = None;
            }
        }
        Ok(count)
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Entry").field(&self.label).finish()
    }
}

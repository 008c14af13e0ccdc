//! Where a link's work area is kept: in the state folder, or in this process's memory.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Cursor, Read, Seek, Write};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use tempfile::NamedTempFile;

use super::pages;
use crate::job::digest;
use crate::job::{Resolved, WorkspaceLocation};
use crate::store;

const FOLDER: &str = "work-areas";
/// An area that has not been used for this long is removed.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
/// Beyond this many bytes in all, the areas that were used longest ago are removed.
const KEPT_BYTES: u64 = 20 << 30;

fn memory() -> MutexGuard<'static, BTreeMap<PathBuf, Bytes>> {
    static AREAS: Mutex<BTreeMap<PathBuf, Bytes>> = Mutex::new(BTreeMap::new());
    AREAS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The place of one link's work area.
pub struct Shelf {
    path: PathBuf,
    in_memory: bool,
    held: usize,
}

/// A saved area, opened.
pub trait Stored: Read + Seek + Send {}

impl<T: Read + Seek + Send> Stored for T {}

/// An area being written, which no one else sees.
pub enum Draft {
    File(NamedTempFile),
    Memory(Vec<u8>),
}

impl Shelf {
    pub fn of(job: &Resolved, index: usize) -> Shelf {
        let name = digest(&(job.state_key(), job.links[index].name.clone()));
        let workspace = &job.workspace;
        Shelf {
            path: store::state_folder().join(FOLDER).join(name).with_extension("area"),
            in_memory: workspace.location == WorkspaceLocation::Memory,
            held: pages::held(workspace.page_bytes().unwrap_or_default(), workspace.pages_held()),
        }
    }

    /// The saved area and its size.
    pub fn open(&self) -> Option<(Box<dyn Stored>, u64)> {
        if self.in_memory {
            let bytes = memory().get(&self.path)?.clone();
            let size = bytes.len() as u64;
            return Some((Box::new(Cursor::new(bytes)), size));
        }
        let file = File::open(&self.path).ok()?;
        let size = file.metadata().ok()?.len();
        Some((Box::new(BufReader::with_capacity(self.held, file)), size))
    }

    /// Notes that the area is in use, for pruning.
    pub fn touch(&self) {
        let _ = File::options()
            .write(true)
            .open(&self.path)
            .and_then(|file| file.set_modified(SystemTime::now()));
    }

    pub fn draft(&self) -> io::Result<Draft> {
        if self.in_memory {
            return Ok(Draft::Memory(Vec::new()));
        }
        let folder = store::private_folder(FOLDER).map_err(io::Error::other)?;
        prune();
        let file = tempfile::Builder::new().suffix(".draft").tempfile_in(folder)?;
        // The lock tells pruning that the draft's process lives. Some file systems have no locks.
        let _ = file.as_file().lock();
        Ok(Draft::File(file))
    }

    /// Nothing is synced: an area that a power cut tore fails its checksums and is rebuilt.
    pub fn keep(&self, draft: Draft) -> io::Result<()> {
        match draft {
            Draft::File(file) => drop(file.persist(&self.path)?),
            Draft::Memory(bytes) => drop(memory().insert(self.path.clone(), bytes.into())),
        }
        Ok(())
    }

    pub fn clear(&self) {
        if self.in_memory {
            memory().remove(&self.path);
        } else {
            let _ = fs::remove_file(&self.path);
        }
    }

    /// Notes which reading a run has started on, until [`release`](Self::release).
    pub fn hold(&self, reading: u64) {
        let _ = store::private_folder(FOLDER)
            .map(|_| fs::write(self.path.with_extension("held"), reading.to_string()));
    }

    /// The reading that an unfinished run started on.
    pub fn holder(&self) -> Option<u64> {
        fs::read_to_string(self.path.with_extension("held")).ok()?.parse().ok()
    }

    pub fn release(&self) {
        let _ = fs::remove_file(self.path.with_extension("held"));
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Draft::File(file) => file.as_file().write(bytes),
            Draft::Memory(memory) => memory.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Removes the drafts of dead processes, and areas that are old or beyond the limit on size.
pub fn prune() {
    let entries = fs::read_dir(store::state_folder().join(FOLDER)).into_iter().flatten().flatten();
    let facts = |entry: fs::DirEntry| {
        let metadata = entry.metadata().ok()?;
        Some((metadata.modified().ok()?.elapsed().unwrap_or_default(), metadata.len(), entry.path()))
    };
    let mut files: Vec<_> = entries.filter_map(facts).collect();
    files.sort();
    let mut newer = 0;
    for (unused, size, path) in files {
        let spent = match path.extension().and_then(|extension| extension.to_str()) {
            // An empty draft may be one that is about to be locked.
            Some("draft") => {
                (size > 0 || unused.as_secs() > 0)
                    && File::open(&path).is_ok_and(|file| file.try_lock().is_ok())
            }
            _ => newer > KEPT_BYTES,
        };
        if spent || unused > KEPT_FOR {
            let _ = fs::remove_file(path);
        } else {
            newer += size;
        }
    }
}

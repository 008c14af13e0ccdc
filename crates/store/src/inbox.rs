//! What an inbox needs of its store: telling deliveries apart, seeing unfinished files, and moving files away.

use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::backend::Target;
use super::entry::Entry;
use super::location::{Location, failure};
use super::{STAGING_PREFIX, digest, is_remote, json, system};
use crate::diagnostic::{Error, Result};
use crate::job::Security;

impl Entry {
    /// A digest that tells this delivery of a file from a later one with the same name and content.
    pub fn arrival(&self) -> Result<String> {
        let version = match &self.stat.version {
            Some(version) => version.clone(),
            None => self.content()?.hash,
        };
        Ok(digest(&json(&(&self.name, self.modified, version))))
    }

    /// Text that changes when its store says that it has. It takes no reading.
    pub fn rough_fingerprint(&self) -> String {
        json(&(self.size, self.modified, &self.stat.version))
    }

    /// How much longer it must stay as it is to have been still for `settle`. An object is whole from the start.
    pub fn unsettled_for(&self, settle: Duration) -> Duration {
        let Some(modified) = self.modified.filter(|_| self.location.store.has_folders()) else {
            return Duration::ZERO;
        };
        // A time in the future is another machine's.
        let age = jiff::Timestamp::now().duration_since(modified).try_into().unwrap_or_default();
        settle.saturating_sub(age)
    }
}

/// Those of these files that a program on this machine is seen to have open for writing.
pub fn open_for_writing(files: &[Entry]) -> Vec<&Entry> {
    let local: Vec<&Entry> = files.iter().filter(|file| !file.is_remote()).collect();
    if local.is_empty() {
        return local;
    }
    let is_being_written = system::writers();
    local.into_iter().filter(|file| is_being_written(Path::new(&file.path))).collect()
}

/// A folder that files are moved to.
pub struct Archive(Location);

impl Archive {
    /// The folder at `spelled`, which need not exist yet. Fails if it could not be made.
    pub fn new(spelled: &str, base: &Path, security: &Security) -> Result<Archive> {
        let folder = Location::new(spelled, base, security)?;
        if let Some(file) = folder.file_in_the_way()? {
            return Err(Error::failed(format!("{file} is not a folder"))
                .hint("choose another archive")
                .key("archive"));
        }
        Ok(Archive(folder))
    }

    /// The folder inside it for files that were rejected whole.
    pub fn of_rejected(&self) -> Archive {
        Archive(self.0.join("rejected"))
    }

    /// Moves a file here, under a name that is free, and gives its new path. A file that has changed since it
    /// was found is a new delivery, and stays.
    pub fn take(&self, file: &Entry) -> Result<Option<String>> {
        self.0.make_way(&mut Vec::new())?;
        let mut copy = 1;
        loop {
            let target = self.0.join(&numbered(&file.name, copy));
            copy += 1;
            if target.stat()?.is_some() {
                continue;
            }
            if !file.looks_unchanged()? {
                return Ok(None);
            }
            match self.transfer(file, &target) {
                Ok(()) => return Ok(Some(target.label)),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                Err(error) => return Err(failure("move", format!("{} to {target}", file.label), &error)),
            }
        }
    }

    fn transfer(&self, file: &Entry, target: &Location) -> io::Result<()> {
        let Location { store, path, .. } = &file.location;
        if Arc::ptr_eq(store, &target.store) || !file.is_remote() && !is_remote(&target.label) {
            match store.release(path, &target.path, false) {
                Err(error) if error.kind() == ErrorKind::CrossesDevices => self.copy(file, target)?,
                Ok(()) if !store.has_folders() => {}
                renamed => return renamed,
            }
        } else {
            self.copy(file, target)?;
        }
        if file.looks_unchanged().map_err(io::Error::other)? { store.remove(path) } else { Ok(()) }
    }

    /// Copies a file from another disk or store. It appears whole, and is on the disk before this returns.
    fn copy(&self, file: &Entry, target: &Location) -> io::Result<()> {
        let store = &target.store;
        let staging = self.0.join(&format!("{STAGING_PREFIX}{}", digest(&file.path)));
        let staged = staging.join("copy").path;
        let copy = || {
            store.make_folder(&staging.path)?;
            let mut upload = store.stage(&staged, Target { path: &target.path, author: "archive" })?;
            io::copy(&mut file.open().map_err(io::Error::other)?, &mut upload)?;
            upload.flush()?;
            upload.finish(&file.content().map_err(io::Error::other)?, None)?;
            store.sync(std::slice::from_ref(&staged))?;
            store.release(&staged, &target.path, false)?;
            store.sync(std::slice::from_ref(&self.0.path))
        };
        let copied = copy();
        copied.and(store.clear(&staging.path))
    }
}

/// `orders.csv.gz`, then `orders (2).csv.gz`.
fn numbered(name: &str, copy: u64) -> String {
    if copy == 1 {
        return name.to_owned();
    }
    let plain = name.strip_suffix(".gz").unwrap_or(name);
    let (stem, extension) = name.split_at(plain.rfind('.').unwrap_or(plain.len()));
    format!("{stem} ({copy}){extension}")
}

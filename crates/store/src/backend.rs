//! What every kind of store can do. Paths are the store's own, with `/` between their parts.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};

use crate::checksum::Written;
use crate::parallel::Cancel;

/// The name, in a staging folder, under which its notes are synced.
pub const NOTES: &str = "notes";

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    File,
    Folder,
    /// A pipe, a device or a link that leads nowhere.
    Special,
}

/// What a store knows about a file without reading it.
#[derive(Clone, Debug)]
pub struct Stat {
    pub sort: Sort,
    pub size: u64,
    pub modified: Option<jiff::Timestamp>,
    /// The same for every name of one file.
    pub identity: String,
    /// Changes whenever the content does; `None` where the store cannot promise that.
    pub version: Option<String>,
    /// The [`Target::author`] of its content, where the store keeps that with a file.
    pub author: Option<String>,
}

/// What a staged file is meant to become.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub path: &'a str,
    /// A digest of the job that writes it.
    #[allow(dead_code, reason = "only object stores keep it, and a slim build has none")]
    pub author: &'a str,
}

/// A file on its way into a store.
pub trait Upload: Write + Send {
    /// Ends it, and adds a line to the [`Store::notes`] of its folder. The store has both after the
    /// next [`Store::sync`].
    fn finish(self: Box<Self>, content: &Written, note: Option<&str>) -> io::Result<()>;
}

/// A lock that is held until it is dropped or its process ends.
pub trait Lock: Send + Sync {
    /// False once another process may have taken it over.
    fn is_held(&self) -> bool {
        true
    }
}

/// A place that holds files.
pub trait Store: Send + Sync {
    /// The absolute path or the URL of `path`.
    fn address(&self, path: &str) -> String;

    /// What is at `path`, if anything.
    fn stat(&self, path: &str) -> io::Result<Option<Stat>>;

    /// What a folder holds under the names that are `wanted`; nothing if there is no such folder.
    fn list(&self, folder: &str, wanted: &dyn Fn(&str) -> bool) -> io::Result<Vec<(String, Stat)>>;

    fn read(&self, path: &str) -> io::Result<Box<dyn Read + Send>>;

    /// The content as a local file, to seek in.
    fn file(&self, path: &str) -> io::Result<File> {
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut BufReader::with_capacity(1 << 18, self.read(path)?), &mut copy)?;
        copy.rewind()?;
        Ok(copy)
    }

    /// Whether the file at `path`, staged or not, has this content.
    fn holds(&self, path: &str, content: &Written) -> io::Result<bool> {
        self.has_content(path, content)
    }

    /// Whether reading the file at `path` gives this content.
    fn has_content(&self, path: &str, content: &Written) -> io::Result<bool> {
        let fits = self.stat(path)?.is_some_and(|stat| stat.sort == Sort::File && stat.size == content.bytes);
        Ok(fits && Written::of(self.read(path)?)? == *content)
    }

    /// Starts a file at `path` that is meant for `target`, which stays as it is.
    fn stage(&self, path: &str, target: Target) -> io::Result<Box<dyn Upload>>;

    /// Makes a staged file appear whole at `target`, in one step.
    fn release(&self, staged: &str, target: &str, replace: bool) -> io::Result<()>;

    /// Writes a small file in place. A crash may leave part of it.
    fn put(&self, path: &str, content: &[u8]) -> io::Result<()>;

    /// Makes `backup` hold what `path` does. `path` may be gone afterwards.
    fn keep(&self, path: &str, backup: &str) -> io::Result<()>;

    /// Moves a backup back, over whatever is at `path`.
    fn restore(&self, backup: &str, path: &str) -> io::Result<()> {
        self.release(backup, path, true)
    }

    /// Removes a file, if it is there.
    fn remove(&self, path: &str) -> io::Result<()>;

    /// Removes a staging folder with all that is in it, unfinished uploads too.
    fn clear(&self, folder: &str) -> io::Result<()>;

    /// Whether another program keeps the file at `path` from being replaced.
    fn is_held_open(&self, _path: &str) -> bool {
        false
    }

    /// Whether its folders are real, and files are released by renaming. If not, a file and a folder can
    /// have one name.
    fn has_folders(&self) -> bool {
        true
    }

    /// Whether a folder would have to be made before a file could go into it.
    fn lacks_folder(&self, folder: &str) -> io::Result<bool> {
        Ok(self.has_folders() && self.stat(folder)?.is_none())
    }

    /// Makes a folder inside an existing one, unless it is there.
    fn make_folder(&self, folder: &str) -> io::Result<()>;

    /// Removes a folder if it is empty.
    fn remove_folder(&self, folder: &str);

    /// Waits until these files and folders, all of one volume, would survive a power cut.
    fn sync(&self, _paths: &[String]) -> io::Result<()> {
        Ok(())
    }

    /// Takes the lock called `path`; `None` if a live process has it.
    fn lock(&self, path: &str, cancel: &Cancel) -> io::Result<Option<Box<dyn Lock>>>;

    /// The notes kept in a staging folder, one a line, perhaps among lines of the store's own.
    fn notes(&self, folder: &str) -> io::Result<Vec<u8>>;

    /// Whether [`Stat::author`] is ever known.
    fn keeps_authors(&self) -> bool {
        false
    }

    /// How many requests are worth making at once.
    fn width(&self) -> usize {
        1
    }
}

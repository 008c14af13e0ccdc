//! From a path or a URL as users spell it to a place in a store.

use std::io::{self, Read};
use std::path::{Path, is_separator};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use percent_encoding::percent_decode_str;

use super::backend::{Sort, Stat, Store};
use super::local::Local;
use crate::checksum::Written;
use crate::diagnostic::{Cause, Error, Place, Result};
use crate::job::Security;

/// A file or a folder, which need not exist.
#[derive(Clone)]
pub struct Location {
    pub store: Arc<dyn Store>,
    /// Its path in the store.
    pub path: String,
    /// How users spell it.
    pub label: String,
}

/// The scheme of a URL, in lower case, and what follows its `://`.
pub fn split_scheme(text: &str) -> Option<(String, &str)> {
    let (scheme, rest) = text.split_once("://")?;
    let is_scheme = scheme.len() > 1 && scheme.chars().all(|c| c.is_ascii_alphanumeric());
    is_scheme.then(|| (scheme.to_ascii_lowercase(), rest))
}

/// The folder part of a path and its last name.
pub fn split_name(path: &str) -> (&str, &str) {
    match path.rsplit_once(is_separator) {
        Some((folder, name)) if folder.is_empty() || folder.ends_with([':', '/']) => {
            (&path[..=folder.len()], name)
        }
        Some(parts) => parts,
        None => ("", path),
    }
}

fn joined(folder: &str, name: &str) -> String {
    let is_complete = folder.is_empty() || name.is_empty() || folder.ends_with(is_separator);
    format!("{folder}{}{name}", if is_complete { "" } else { "/" })
}

/// The path of a `file://` URL.
fn file_path(rest: &str) -> Result<String> {
    let rest = rest.strip_prefix("localhost").filter(|path| path.starts_with('/')).unwrap_or(rest);
    let path = percent_decode_str(rest).decode_utf8().map_or(rest.to_owned(), String::from);
    match path.strip_prefix('/') {
        Some(drive) if cfg!(windows) && drive.get(1..2) == Some(":") => Ok(drive.to_owned()),
        Some(_) => Ok(path),
        None if cfg!(windows) => Ok(format!("//{path}")),
        None => Err(Error::invalid(format!("file://{rest} is not an absolute path"))
            .hint("write three slashes, as in file:///data/out, or leave file:// out")),
    }
}

impl Location {
    /// Works out where `spelled` is, without touching any store.
    pub fn new(spelled: &str, base: &Path, security: &Security) -> Result<Location> {
        let local = || Arc::new(Local { base: base.to_owned() }) as Arc<dyn Store>;
        let (store, path) = match split_scheme(spelled) {
            Some((scheme, rest)) if scheme == "file" => (local(), file_path(rest)?),
            Some((scheme, rest)) => super::remote::open(&scheme, rest, security)?,
            None => match spelled
                .strip_prefix('~')
                .filter(|rest| rest.is_empty() || rest.starts_with(is_separator))
            {
                Some(rest) if let Some(home) = dirs::home_dir() => {
                    (local(), format!("{}{rest}", home.display()))
                }
                _ => (local(), spelled.to_owned()),
            },
        };
        Ok(Location { store, path, label: spelled.to_owned() })
    }

    pub fn join(&self, name: &str) -> Location {
        let (path, label) = (joined(&self.path, name), joined(&self.label, name));
        Location { store: Arc::clone(&self.store), path, label }
    }

    /// The folder that holds it.
    pub fn parent(&self) -> Location {
        let (path, label) = (split_name(&self.path).0.to_owned(), split_name(&self.label).0.to_owned());
        Location { store: Arc::clone(&self.store), path, label }
    }

    pub fn name(&self) -> &str {
        split_name(&self.path).1
    }

    /// The way from this folder down to `spelled`, if that lies inside it.
    pub fn way_to<'a>(&self, spelled: &'a str) -> Option<&'a str> {
        let way = match self.label.trim_end_matches(is_separator) {
            "" | "." if !self.label.starts_with(is_separator) => {
                spelled.strip_prefix("./").unwrap_or(spelled)
            }
            folder => spelled.strip_prefix(folder)?.strip_prefix(is_separator)?,
        };
        is_inward(way).then_some(way)
    }

    pub fn address(&self) -> String {
        self.store.address(&self.path)
    }

    /// Does something to it, and words the failure as "cannot `verb` it".
    pub fn attempt<T>(&self, verb: &str, act: impl FnOnce(&dyn Store, &str) -> io::Result<T>) -> Result<T> {
        act(&*self.store, &self.path).map_err(|error| failure(verb, self, &error))
    }

    pub fn stat(&self) -> Result<Option<Stat>> {
        self.attempt("read", |store, path| store.stat(path))
    }

    pub fn list(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<(String, Stat)>> {
        self.attempt("list", |store, path| store.list(path, &wanted))
    }

    pub fn holds(&self, content: &Written) -> Result<bool> {
        self.attempt("read", |store, path| store.holds(path, content))
    }

    /// Makes this folder and those above it that are missing, and adds them to `made`, outer ones first.
    pub fn make_way(&self, made: &mut Vec<Location>) -> Result<()> {
        if self.attempt("write to", |store, path| store.lacks_folder(path))? {
            let parent = self.parent();
            if parent.path != self.path {
                parent.make_way(made)?;
            }
            self.attempt("create", |store, path| store.make_folder(path))?;
            made.push(self.clone());
        }
        Ok(())
    }

    /// The nearest of this folder and those above it that need not be made.
    pub fn nearest_existing(&self) -> Result<Location> {
        let mut folder = self.clone();
        while folder.attempt("read", |store, path| store.lacks_folder(path))?
            && folder.parent().path != folder.path
        {
            folder = folder.parent();
        }
        Ok(folder)
    }

    /// The file that keeps this folder from being made, if one has its name or that of a folder above it.
    pub fn file_in_the_way(&self) -> Result<Option<Location>> {
        let nearest = self.nearest_existing()?;
        let is_file =
            self.store.has_folders() && nearest.stat()?.is_some_and(|stat| stat.sort != Sort::Folder);
        Ok(is_file.then_some(nearest))
    }

    pub fn remove(&self) -> Result<()> {
        self.attempt("remove", |store, path| store.remove(path))
    }

    /// The content of a small file, if it is there.
    pub fn content(&self) -> Result<Option<Vec<u8>>> {
        self.attempt("read", |store, path| {
            let mut content = Vec::new();
            match store.read(path).and_then(|mut reader| reader.read_to_end(&mut content)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
                other => other.map(|_| Some(content)),
            }
        })
    }

    /// Does `work` on every item, as many at once as suits the store, and stops at the first failure.
    pub fn each<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let threads = self.store.width().min(items.len());
        if threads <= 1 {
            return items.iter().map(work).collect();
        }
        let next = AtomicUsize::new(0);
        let share = || {
            let taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let done = taken.map_while(|index| Some(work(items.get(index)?).map(|result| (index, result))));
            done.collect::<Result<Vec<_>>>().inspect_err(|_| next.store(items.len(), Ordering::Relaxed))
        };
        let mut results = Vec::new();
        std::thread::scope(|scope| {
            for thread in (0..threads).map(|_| scope.spawn(share)).collect::<Vec<_>>() {
                results.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
            }
            Ok(())
        })?;
        results.sort_by_key(|(index, _)| *index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }
}

/// A failed read or write. A remote store words its own errors, which then need only the place.
pub fn failure(verb: &str, what: impl std::fmt::Display, error: &io::Error) -> Error {
    let failed = Error::io(verb, &what, error);
    let is_worded =
        error.get_ref().is_some_and(|inner| inner.is::<Error>()) && failed.cause != Cause::Cancelled;
    if is_worded { failed.at(Place::file(what)) } else { failed }
}

/// Whether a path leads down from a folder and never out of it.
pub fn is_inward(way: &str) -> bool {
    let is_name = |part| matches!(part, std::path::Component::Normal(_));
    !way.is_empty()
        && !way.starts_with("~/")
        && !way.contains("://")
        && Path::new(way).components().all(is_name)
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(if self.label.is_empty() { "." } else { &self.label })
    }
}

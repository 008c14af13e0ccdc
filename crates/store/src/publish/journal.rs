//! The journal: the changes that publish a run, written down first so that they can be undone.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{FORMAT, json};
use crate::diagnostic::{Error, Result};
use crate::location::{Location, is_inward, split_name};
use crate::{Written, digest};

/// One file that appears, changes or goes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Change {
    /// Its path below the output folder.
    pub way: String,
    /// What is staged for it; `None` removes it.
    pub content: Option<Written>,
    /// Whether there is an old file, which is kept until the last change is made.
    pub displaces: bool,
}

/// A folder of staged files, and the output folder that they are meant for.
#[derive(Clone)]
pub struct Staging {
    pub root: Location,
    pub folder: Location,
}

#[derive(Serialize, Deserialize)]
pub struct Journal {
    version: u32,
    /// The folders to make, outer ones first.
    folders: Vec<String>,
    /// Groups of changes. A group starts when the one before it is complete.
    groups: Vec<Vec<Change>>,
}

impl Staging {
    pub fn staged(&self, way: &str) -> Location {
        self.folder.join(&format!("new-{}", digest(way)))
    }

    fn backup(&self, way: &str) -> Location {
        self.folder.join(&format!("old-{}", digest(way)))
    }

    fn journal(&self) -> Location {
        self.folder.join("journal")
    }

    /// Makes sure that the staged files are on disk, and works out the folders that they need.
    pub fn prepare(&self, groups: Vec<Vec<Change>>) -> Result<Journal> {
        let changes = || groups.iter().flatten().filter(|change| change.content.is_some());
        let mut folders = Vec::new();
        for folder in folders_of(changes()) {
            if self.root.join(folder).attempt("read", |store, path| store.lacks_folder(path))? {
                folders.push(folder.to_owned());
            }
        }
        let staged: Vec<String> = changes().map(|change| self.staged(&change.way).path).collect();
        self.root.attempt("write to", |store, _| store.sync(&staged))?;
        Ok(Journal { version: FORMAT, folders, groups })
    }

    /// Writes the journal down, so that the next run can finish what this one starts.
    pub fn record(&self, journal: &Journal) -> Result<()> {
        self.journal().attempt("write", |store, path| {
            store.put(path, json(journal).as_bytes())?;
            store.sync(&[path.to_owned(), self.folder.path.clone()])
        })
    }

    /// Makes the changes, asking `proceed` before each. Old files are kept if `undoable`.
    pub fn apply(
        &self,
        journal: &Journal,
        undoable: bool,
        proceed: impl Fn() -> Result<()> + Sync,
    ) -> Result<()> {
        for folder in &journal.folders {
            self.root.join(folder).attempt("create", |store, path| store.make_folder(path))?;
        }
        for group in &journal.groups {
            self.root.each(group, |change| proceed().and_then(|()| self.make(change, undoable)))?;
        }
        let folders = folders_of(journal.changes()).into_iter().chain([""]);
        let folders: Vec<String> = folders.map(|folder| self.root.join(folder).path).collect();
        let synced = self.root.attempt("write to", |store, _| store.sync(&folders));
        // A file that is published for good makes a run that succeeded.
        if undoable { synced } else { Ok(()) }
    }

    fn make(&self, change: &Change, undoable: bool) -> Result<()> {
        let verb = match change.content {
            Some(_) if change.displaces => "replace",
            Some(_) => "write",
            None => "remove",
        };
        self.root.join(&change.way).attempt(verb, |store, path| {
            if change.displaces && undoable {
                store.keep(path, &self.backup(&change.way).path)?;
            }
            match change.content {
                Some(_) => store.release(&self.staged(&change.way).path, path, change.displaces),
                None => store.remove(path),
            }
        })
    }

    /// Takes back the changes that were made. It can itself be cut short and done again.
    pub fn undo(&self, journal: &Journal) -> Result<()> {
        let displaced: BTreeSet<&String> =
            journal.changes().filter(|old| old.displaces).map(|old| &old.way).collect();
        for group in journal.groups.iter().rev() {
            self.root.each(group, |change| self.take_back(change, displaced.contains(&change.way)))?;
        }
        journal
            .folders
            .iter()
            .rev()
            .for_each(|folder| self.root.store.remove_folder(&self.root.join(folder).path));
        self.forget()
    }

    fn take_back(&self, change: &Change, had_old: bool) -> Result<()> {
        let (target, backup) = (self.root.join(&change.way), self.backup(&change.way));
        // Without a backup the old file is still in place, though it may look just like the new one.
        if had_old && backup.stat()?.is_none() {
            return Ok(());
        }
        // A file that someone has changed since is theirs, and stays.
        let is_ours = || change.content.as_ref().map_or(Ok(false), |content| target.holds(content));
        if !change.displaces {
            return if is_ours()? { target.remove() } else { Ok(()) };
        }
        if target.stat()?.is_none() || is_ours()? {
            target.attempt("restore", |store, path| store.restore(&backup.path, path))?;
        }
        Ok(())
    }

    /// Removes the journal, after which nothing is undone.
    pub fn forget(&self) -> Result<()> {
        self.journal().remove()
    }

    /// Deals with a journal that a dead run left: its changes stand if the last was made, and are
    /// otherwise undone.
    pub fn recover(&self) -> Result<()> {
        let Some(bytes) = self.journal().content()? else { return Ok(()) };
        // Nothing is changed before the journal is safely on disk, so a torn one stands for nothing.
        let Ok(value) = serde_json::from_slice::<serde_json::Value>(&bytes) else { return self.forget() };
        let journal =
            serde_json::from_value::<Journal>(value).ok().filter(Journal::is_sound).ok_or_else(|| {
                Error::failed(format!("cannot understand {}, which an earlier run left", self.journal()))
                .hint("run the version of sheetwave that left it, or check the outputs and delete its folder")
            })?;
        if self.is_complete(&journal)? { self.forget() } else { self.undo(&journal) }
    }

    /// Whether there is a journal that changes the file `way`.
    pub fn is_changing(&self, way: &str) -> Result<bool> {
        let journal =
            self.journal().content()?.and_then(|bytes| serde_json::from_slice::<Journal>(&bytes).ok());
        Ok(journal.is_some_and(|journal| journal.changes().any(|change| change.way == way)))
    }

    /// Removes backups that outlived their journal, which would be taken for those of the next one.
    pub fn drop_backups(&self) -> Result<()> {
        let backups = self.folder.list(|name| name.starts_with("old-"))?;
        self.root.each(&backups, |(name, _)| self.folder.join(name).remove()).map(drop)
    }

    fn is_complete(&self, journal: &Journal) -> Result<bool> {
        let mut seen = BTreeSet::new();
        for change in journal.changes().rev().filter(|change| seen.insert(&change.way)) {
            let target = self.root.join(&change.way);
            let is_made = match &change.content {
                Some(content) => target.holds(content)? || self.was_edited_since(change)?,
                None => target.stat()?.is_none(),
            };
            if !is_made {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether a file with other content is the staged one all the same: that has been renamed, and
    /// no old one has been put back.
    fn was_edited_since(&self, change: &Change) -> Result<bool> {
        Ok(self.root.store.has_folders()
            && self.staged(&change.way).stat()?.is_none()
            && self.root.join(&change.way).stat()?.is_some()
            && (!change.displaces || self.backup(&change.way).stat()?.is_some()))
    }
}

impl Journal {
    pub fn changes(&self) -> impl DoubleEndedIterator<Item = &Change> {
        self.groups.iter().flatten()
    }

    /// Whether it is of this version, and touches nothing outside the output folder.
    fn is_sound(&self) -> bool {
        let mut ways = self.changes().map(|change| &change.way).chain(&self.folders);
        self.version == FORMAT && ways.all(|way| is_inward(way))
    }
}

/// The folders below the output folder that lead to these files, outer ones first.
fn folders_of<'a>(changes: impl Iterator<Item = &'a Change>) -> BTreeSet<&'a str> {
    let parent = |way: &&'a str| Some(split_name(way).0).filter(|folder| !folder.is_empty());
    changes.flat_map(|change| std::iter::successors(parent(&change.way.as_str()), parent)).collect()
}

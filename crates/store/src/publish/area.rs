//! The hidden folder beside the outputs where runs of one series hold their locks and staged files.
//!
//! Each process is a member of it, with a lock `NAME.lock` and a staging folder `NAME`. A run on its
//! own is called `run`; the names of one run's shards share all but what follows their last hyphen.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::journal::Staging;
use crate::backend::{Lock, Sort};
use crate::diagnostic::{self, Error, Result};
use crate::location::{Location, split_name};
use crate::parallel::Cancel;
use crate::{STAGING_PREFIX, digest};

/// Others take a lock for a moment to see whether it is free, and remove folders as they leave.
const PATIENCE: Duration = Duration::from_millis(250);

/// One process's hold on an output. Dropping it removes whatever the process added.
pub struct Area {
    pub staging: Staging,
    /// The folder that all members share.
    pub shared: Location,
    member: String,
    cancel: Cancel,
    lock: Option<Box<dyn Lock>>,
    /// The folders that had to be made on the way to the output folder, outer ones first.
    made: Vec<Location>,
    /// Whether the staging folder holds something that a later run needs.
    needed: AtomicBool,
}

/// The name of the folder for a series whose first file is at `path`.
pub fn hidden_name(path: &str) -> String {
    format!("{STAGING_PREFIX}{}", digest(&split_name(path).1.to_lowercase()))
}

impl Area {
    /// Takes the lock in the folder called `name`, and recovers from every dead run that it finds.
    /// Messages call the output `series`.
    pub fn enter(root: &Location, name: &str, series: &str, member: &str, cancel: &Cancel) -> Result<Area> {
        let shared = root.join(name);
        let staging = Staging { root: root.clone(), folder: shared.join(member) };
        let needed = AtomicBool::new(true);
        let mut area = Area {
            staging,
            shared,
            member: member.to_owned(),
            cancel: cancel.clone(),
            lock: None,
            made: Vec::new(),
            needed,
        };
        let since = Instant::now();
        for attempt in 1.. {
            let is_last = attempt > 1 && since.elapsed() > PATIENCE;
            if area.take_lock(is_last)? && area.clear_up()? {
                return Ok(area);
            }
            area.lock = None;
            if is_last {
                break;
            }
            // Uneven pauses keep two runs that start together from refusing each other.
            std::thread::sleep(Duration::from_millis(u64::from(10 * attempt + std::process::id() % 23)));
        }
        Err(Error::failed(format!("another run is writing {series}"))
            .hint("wait for it to end, or write somewhere else")
            .of_kind(diagnostic::ErrorKind::Busy))
    }

    /// Whether a run in the area at `folder` has a journal that changes the file `way`.
    pub fn is_publishing(folder: &Location, way: &str) -> Result<bool> {
        let staging = Staging { root: folder.parent(), folder: folder.join("run") };
        staging.is_changing(way)
    }

    fn take_lock(&mut self, is_last_try: bool) -> Result<bool> {
        let root = self.staging.root.clone();
        root.make_way(&mut self.made)?;
        let own = self.shared.join(&format!("{}.lock", self.member));
        self.lock = root.attempt("write to", |store, _| {
            match store.make_folder(&self.shared.path).and_then(|()| store.lock(&own.path, &self.cancel)) {
                Err(error) if error.kind() == ErrorKind::NotFound && !is_last_try => Ok(None),
                other => other,
            }
        })?;
        Ok(self.lock.is_some())
    }

    /// Recovers from dead runs and readies the staging folder, unless another run is alive.
    fn clear_up(&self) -> Result<bool> {
        let listed = self.shared.list(|_| true)?;
        let members = listed.iter().filter_map(|(name, stat)| match stat.sort {
            Sort::Folder => Some(name.as_str()),
            _ => name.strip_suffix(".lock"),
        });
        let run_of = |member: &str| member.rsplit_once('-').map_or(member, |(run, _)| run).to_owned();
        let others: BTreeSet<&str> = members.filter(|name| run_of(name) != run_of(&self.member)).collect();
        for other in others {
            let Some(_lock) = self.lock_as(other)? else { return Ok(false) };
            let dead = Staging { root: self.staging.root.clone(), folder: self.shared.join(other) };
            dead.recover()?;
            dead.folder.attempt("remove", |store, path| store.clear(path))?;
        }
        if listed.iter().any(|(name, _)| *name == self.member) {
            self.staging.recover()?;
            self.staging.drop_backups()?;
        } else {
            self.set_needed(false);
            self.make_staging()?;
        }
        Ok(true)
    }

    fn make_staging(&self) -> Result<()> {
        self.staging.root.attempt("write to", |store, _| store.make_folder(&self.staging.folder.path))
    }

    /// Takes another member's lock, unless a live process has it.
    pub fn lock_as(&self, member: &str) -> Result<Option<Box<dyn Lock>>> {
        self.shared
            .join(&format!("{member}.lock"))
            .attempt("lock", |store, path| store.lock(path, &self.cancel))
    }

    /// Whether the staging folder is one that an earlier process left.
    pub fn is_needed(&self) -> bool {
        self.needed.load(Ordering::Relaxed)
    }

    /// Says whether the staging folder must outlive this process.
    pub fn set_needed(&self, needed: bool) {
        self.needed.store(needed, Ordering::Relaxed);
    }

    /// Throws away what an earlier process staged.
    pub fn start_afresh(&self) -> Result<()> {
        self.staging.folder.attempt("remove", |store, path| store.clear(path))?;
        self.make_staging()
    }

    /// Fails if another run may have taken the output over.
    pub fn check_lock(&self) -> Result<()> {
        if self.lock.as_ref().is_some_and(|lock| lock.is_held()) {
            return Ok(());
        }
        Err(Error::failed(format!("lost the lock on {}", self.staging.root))
            .hint("the store was out of reach for too long; run again"))
    }
}

impl Drop for Area {
    fn drop(&mut self) {
        let store = &self.shared.store;
        if !self.is_needed() && self.check_lock().is_ok() {
            let _ = store.clear(&self.staging.folder.path);
        }
        self.lock = None;
        // Only empty folders go, so those that now hold outputs, or another run's files, stay.
        for folder in self.made.iter().chain([&self.shared]).rev() {
            store.remove_folder(&folder.path);
        }
    }
}

//! A run's hold on its destination, from the first staged file to the commit.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use super::area::Area;
use super::ledger::Ledger;
use super::{Begin, Destination, Impact, Outputs, Shard, Staged, locked};
use crate::diagnostic::{Error, Result};
use crate::job::Publish;
use crate::parallel::Cancel;
use crate::store::Written;
use crate::store::backend::{Tally, Target};

/// A run in progress. Once it and its [`Staged`] files are dropped, all that it did not publish is gone.
pub struct Transaction(Arc<Run>);

/// A file that is whole.
#[derive(Clone)]
pub struct Finished {
    pub content: Written,
    /// When appending, the fingerprint of the file that it was made from.
    pub base: Option<String>,
    pub published: bool,
    /// Whether publishing it replaced a file.
    pub replaced: bool,
}

impl Finished {
    pub fn published(content: &Written) -> Finished {
        Finished { content: content.clone(), base: None, published: true, replaced: false }
    }
}

/// What a transaction and its staged files share.
pub struct Run {
    pub destination: Destination,
    pub fingerprint: String,
    pub resume: bool,
    pub shard: Option<Shard>,
    pub cancel: Cancel,
    member: String,
    /// The areas of files outside the output folder, by their paths: a rejects file may be one.
    /// They go first, since the output folder may have been made inside one of their folders.
    outside: Mutex<HashMap<String, Arc<Area>>>,
    pub area: Arc<Area>,
    files: Mutex<HashMap<String, Finished>>,
    /// The paths that have been admitted and, when appending, the fingerprint that each file had then.
    bases: Mutex<HashMap<String, Option<String>>>,
    ledger: Mutex<Ledger>,
    /// Whether files have been published that the ledger does not list yet.
    pub unrecorded: Mutex<bool>,
    /// Set for a shard that is retried after its whole run has finished.
    pub is_over: OnceLock<()>,
}

impl Transaction {
    pub(super) fn begin(destination: Destination, begin: Begin) -> Result<Transaction> {
        let job = &destination.job;
        let (member, fingerprint) = match &begin.shard {
            Some(shard) => (shard.member(), shard.fingerprint(job, &begin.sources)?),
            None => ("run".to_owned(), begin.fingerprint),
        };
        let rejects = job.output.rejects.clone();
        let run = Run {
            area: Arc::new(Area::enter(&destination.root, &begin.series, &member, &begin.cancel)?),
            ledger: Mutex::new(Ledger::load(&destination.ledger)),
            destination,
            fingerprint,
            resume: begin.resume,
            shard: begin.shard,
            cancel: begin.cancel,
            member,
            outside: Mutex::default(),
            files: Mutex::default(),
            bases: Mutex::default(),
            unrecorded: Mutex::new(false),
            is_over: OnceLock::new(),
        };
        run.inherit(&run.area)?;
        let is_afresh = run.files().is_empty();
        rejects.map(|path| run.place(&path)).transpose()?;
        run.claim_abandoned()?;
        match &run.shard {
            Some(shard) => run.join(shard)?,
            None if !run.resume => run.disown_last_run(),
            None if is_afresh => run.resume_published()?,
            None => {}
        }
        Ok(Transaction(Arc::new(run)))
    }

    /// Fails now if a file at `path` would stop the commit. A remote store is asked only about the first
    /// file: waiting for each answer would hold up the rows, and the commit asks about many at once.
    pub fn admit(&self, path: &str) -> Result<()> {
        let (run, is_first) = (&self.0, locked(&self.0.bases).is_empty());
        let can_wait = !is_first && run.destination.root.store.width() > 1 && !run.destination.appends();
        if can_wait { Ok(()) } else { run.admit(path).map(drop) }
    }

    /// Starts the file that is to appear at `path`.
    pub fn create(&self, path: &str) -> Result<Staged> {
        let run = &self.0;
        let mut upload = None;
        if !run.is_published(path) {
            if !locked(&run.bases).contains_key(path) {
                self.admit(path)?;
            }
            run.files().remove(path);
            let (area, way) = run.place(path)?;
            let (staged, target) = (area.staging.staged(&way), run.destination.locate(path)?);
            let author = &run.destination.author(&target);
            upload = Some(
                target.attempt("write", |store, path| store.stage(&staged.path, Target { path, author }))?,
            );
        }
        let base = locked(&run.bases).get(path).cloned().flatten();
        Ok(Staged {
            upload,
            run: Arc::clone(run),
            path: path.to_owned(),
            base,
            tally: Tally::default(),
            held: false,
        })
    }

    /// The file for `path`, if an earlier attempt at this run finished it and it need not be written.
    pub fn resumed(&self, path: &str) -> Option<Written> {
        self.0.files().get(path).map(|file| file.content.clone())
    }

    /// Whether `path` holds this run's rows already, from an earlier attempt or `publish = "each"`.
    pub fn is_published(&self, path: &str) -> bool {
        self.0.is_published(path)
    }

    /// Whether this run has appended to a file that was at `path` before it, and published that.
    pub fn has_grown(&self, path: &str) -> bool {
        self.0.files().get(path).is_some_and(|file| file.published && file.base.is_some())
    }

    /// How many of this run's files are under their names.
    pub fn released(&self) -> usize {
        self.0.files().values().filter(|file| file.published).count()
    }

    /// Publishes every finished file of `outputs` and removes leftovers, or fails and changes nothing.
    pub fn commit(&self, outputs: &Outputs) -> Result<Impact> {
        let run = &self.0;
        if let Some(shard) = &run.shard {
            return run.commit_share(shard, outputs);
        }
        if let Some(path) = outputs.all().find(|path| !run.files().contains_key(*path)) {
            return Err(Error::failed(format!("{path} was not finished, so nothing is published")));
        }
        let (pending, mut impact) = run.survey(outputs)?;
        run.drop_other_markers()?;
        run.publish(&pending, &impact, outputs.success_marker.as_deref())?;
        run.record(outputs.all(), Some(outputs), &impact.removed)?;
        impact.replaced = outputs.all().filter(|path| run.files()[*path].replaced).cloned().collect();
        Ok(impact)
    }
}

impl Run {
    pub fn files(&self) -> MutexGuard<'_, HashMap<String, Finished>> {
        locked(&self.files)
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        locked(&self.ledger)
    }

    fn is_published(&self, path: &str) -> bool {
        self.is_over.get().is_some() || self.files().get(path).is_some_and(|file| file.published)
    }

    /// The area that `path` is staged in, and its path below that area's output folder.
    pub fn place(&self, path: &str) -> Result<(Arc<Area>, String)> {
        if let Some(way) = self.area.staging.root.way_to(path) {
            return Ok((Arc::clone(&self.area), way.to_owned()));
        }
        let file = self.destination.locate(path)?;
        let mut outside = locked(&self.outside);
        if !outside.contains_key(path) {
            let area = Area::enter(&file.parent(), path, &self.member, &self.cancel)?;
            self.inherit(&area)?;
            outside.insert(path.to_owned(), Arc::new(area));
        }
        Ok((Arc::clone(&outside[path]), file.name().to_owned()))
    }

    /// When appending, the fingerprint of the file now at `path`.
    pub fn base(&self, path: &str) -> Result<Option<String>> {
        let old = if self.destination.appends() { self.destination.existing(path)? } else { None };
        Ok(old.map(|old| old.fingerprint()))
    }

    /// Checks that `path` may be written, and says whether a file is there.
    fn admit(&self, path: &str) -> Result<bool> {
        if self.is_published(path) {
            return Ok(true);
        }
        let stat = self.destination.locate(path)?.stat()?;
        if let Some(objection) = stat.as_ref().and_then(|stat| self.destination.objection(path, stat)) {
            return Err(objection);
        }
        if !locked(&self.bases).contains_key(path) {
            let base = self.base(path)?;
            locked(&self.bases).insert(path.to_owned(), base);
        }
        Ok(stat.is_some())
    }

    /// Takes a finished file in, and publishes it if files are not to wait for each other.
    pub fn add(&self, path: &str, file: Finished, held: bool) -> Result<()> {
        self.files().insert(path.to_owned(), file);
        if self.destination.job.output.publish == Publish::All || held {
            return Ok(());
        }
        let replaced = self.admit(path)?.then(|| path.to_owned()).into_iter().collect();
        self.withdraw_success()?;
        self.publish(&[&path.to_owned()], &Impact { replaced, ..Impact::default() }, None)
    }
}

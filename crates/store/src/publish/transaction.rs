//! A run's hold on its destination, from the first staged file to the commit.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use super::area::{Area, hidden_name};
use super::ledger::Ledger;
use super::receipts::{Receipts, SUFFIX};
use super::resume::added_before;
use super::{Agreed, Begin, Destination, Impact, Outputs, Receipt, Shard, Staged, locked};
use crate::backend::Target;
use crate::checksum::HashingWriter;
use crate::diagnostic::{Error, Result};
use crate::entry::check_lately_read;
use crate::job::{Publish, Resolved};
use crate::location::Location;
use crate::parallel::Cancel;
use crate::{Entry, Written, check_unchanged, digest, json};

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
    pub sources: Vec<Entry>,
    agreed: Option<Agreed>,
    /// What tells its rows from those of other runs, if it appends.
    pub receipt: Option<Receipt>,
    /// Its receipt's index among those of the output. A resumed run keeps that of its first attempt.
    pub turn: usize,
    pub receipts_file: Location,
    /// The output's receipts, as they are published.
    pub receipts: Mutex<Receipts>,
    releasing: Mutex<()>,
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
    /// Set if an earlier attempt has finished the whole run, and left this one nothing to write.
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
        // An inbox's loads go into one file, whatever the params.
        let is_shared = job.has_inbox() && job.output.path != job.typed.output.path;
        let name = hidden_name(if is_shared { &job.typed.output.path } else { &begin.series });
        let area = Area::enter(&destination.root, &name, &begin.series, &member, &begin.cancel)?;
        let receipts_file = destination.root.join(&format!("{name}{SUFFIX}"));
        let has_receipts = begin.receipt.is_some() || job.has_inbox();
        let receipts = if has_receipts { Receipts::read(&receipts_file)? } else { Receipts::default() };
        let mut run = Run {
            area: Arc::new(area),
            fingerprint: with_password(fingerprint, job),
            sources: begin.sources,
            agreed: begin.agreed,
            receipt: begin.receipt,
            turn: receipts.appended.len(),
            receipts_file,
            receipts: Mutex::new(receipts),
            ledger: Mutex::new(Ledger::load(&destination.ledger)),
            destination,
            resume: begin.resume,
            shard: begin.shard,
            cancel: begin.cancel,
            releasing: Mutex::default(),
            member,
            outside: Mutex::default(),
            files: Mutex::default(),
            bases: Mutex::default(),
            unrecorded: Mutex::new(false),
            is_over: OnceLock::new(),
        };
        let notes = run.inherit(&run.area)?;
        if let Some(path) = rejects {
            run.place(&path)?;
        }
        run.claim_abandoned()?;
        match (&run.shard, run.receipt.clone()) {
            (Some(shard), _) => run.join(shard)?,
            (None, Some(receipt)) if run.resume => run.resume_appending(&receipt, &notes)?,
            (None, Some(receipt)) => run.start_appending(&receipt),
            (None, None) if run.resume && notes.is_empty() => run.resume_published()?,
            (None, None) => {}
        }
        Ok(Transaction(Arc::new(run)))
    }

    /// Whether an earlier run has appended these rows, so that this one has nothing to do.
    pub fn has_appended_before(&self) -> bool {
        self.0.shard.is_none() && self.0.is_over.get().is_some()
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
            if run.has_whole_receipt() {
                return Err(added_before(&format!("{path} is not among the files that it wrote")));
            }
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
            hashing: HashingWriter::default(),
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
        check_unchanged(&run.sources)?;
        if let Some(shard) = &run.shard {
            return run.commit_share(shard, outputs);
        }
        if let Some(path) = outputs.all().find(|path| !run.files().contains_key(*path)) {
            return Err(Error::failed(format!("{path} was not finished, so nothing is published")));
        }
        let (pending, mut impact) = run.survey(outputs)?;
        if let Some(agreed) = &run.agreed {
            agreed.check(&impact.replaced, &impact.removed)?;
        }
        run.drop_other_markers()?;
        let mut receipts = run.with_receipt(outputs.all().count(), None);
        if !outputs.loads.is_empty() {
            let receipts = receipts.get_or_insert_with(|| locked(&run.receipts).clone());
            receipts.loads.extend_from_slice(&outputs.loads);
        }
        run.publish(&pending, &impact, receipts, outputs.success_marker.as_deref())?;
        run.record(outputs.all(), Some(outputs), &impact.removed)?;
        impact.replaced = outputs.all().filter(|path| run.files()[*path].replaced).cloned().collect();
        Ok(impact)
    }
}

/// The fingerprint of a run that encrypts with this job's password, so that attempts and shards with
/// different ones never mix their files. It is stored, so a guess must cost as much as one at a workbook.
fn with_password(fingerprint: String, job: &Resolved) -> String {
    const ROUNDS: std::num::NonZeroU32 = std::num::NonZeroU32::new(50_000).unwrap();
    let Some(password) = job.output.password_env.as_ref().and_then(std::env::var_os) else {
        return fingerprint;
    };
    let (algorithm, mut key) = (ring::pbkdf2::PBKDF2_HMAC_SHA512, [0; 16]);
    ring::pbkdf2::derive(algorithm, ROUNDS, fingerprint.as_bytes(), password.as_encoded_bytes(), &mut key);
    digest(&json(&key))
}

impl Run {
    /// The output's receipts with this run's own, if that changes them.
    fn with_receipt(&self, files: usize, unfinished: Option<&String>) -> Option<Receipts> {
        let receipt = Receipt { files, unfinished: unfinished.cloned(), ..self.receipt.clone()? };
        let published = locked(&self.receipts);
        if published
            .appended
            .get(self.turn)
            .is_some_and(|own| own.unfinished.is_none() || unfinished.is_some())
        {
            return None;
        }
        let mut receipts = published.clone();
        receipts.appended.truncate(self.turn);
        receipts.appended.push(receipt);
        Some(receipts)
    }

    fn has_whole_receipt(&self) -> bool {
        locked(&self.receipts).appended.get(self.turn).is_some_and(|own| own.unfinished.is_none())
    }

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
            let area = Area::enter(&file.parent(), &hidden_name(path), path, &self.member, &self.cancel)?;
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
        // Whether the rest is as agreed shows only at the end.
        let awaits_check = self.agreed.as_ref().is_some_and(|agreed| *agreed != Agreed::default());
        if self.destination.job.output.publish == Publish::All || held || awaits_check {
            return Ok(());
        }
        check_lately_read(&self.sources)?;
        let path = path.to_owned();
        let replaced = Vec::from_iter(self.admit(&path)?.then(|| path.clone()));
        if let Some(agreed) = &self.agreed {
            agreed.check(&replaced, &[])?;
        }
        self.withdraw_success()?;
        // Files finish on several threads, and an appending run's first release needs the one journal.
        let _one_at_a_time = self.receipt.as_ref().map(|_| locked(&self.releasing));
        let receipts = self.with_receipt(0, Some(&path));
        self.publish(&[&path], &Impact { replaced, ..Impact::default() }, receipts, None)
    }
}

//! What an earlier process finished, and how much of it this one can go on from.

use serde::{Deserialize, Serialize};

use super::area::Area;
use super::transaction::{Finished, Run};
use super::{FORMAT, Receipt, locked};
use crate::diagnostic::{Error, Result};
use crate::job::Publish;
use crate::{Written, digest};

/// The record of one finished file, kept in the staging folder.
#[derive(Serialize, Deserialize)]
pub struct Note {
    version: u32,
    /// A digest of the job's identity.
    job: String,
    /// The fingerprint of the run.
    run: String,
    path: String,
    content: Written,
    base: Option<String>,
    /// The run's turn among those that have appended.
    #[serde(default)]
    turn: usize,
}

/// The refusal to resume a run whose rows are in the output already, wholly or in part.
pub fn added_before(why: &str) -> Error {
    Error::failed(format!("cannot resume: an earlier run has added rows from these sources, and {why}"))
        .hint("to add them again, run it without --resume")
}

impl Run {
    pub fn note(&self, path: &str, file: &Finished) -> Note {
        Note {
            version: FORMAT,
            job: self.job_digest(),
            run: self.fingerprint.clone(),
            path: path.to_owned(),
            content: file.content.clone(),
            base: file.base.clone(),
            turn: self.turn,
        }
    }

    /// A digest of the job file's path, and of the output's if params go into that.
    pub fn job_digest(&self) -> String {
        let job = &self.destination.job;
        let output = if job.output.path == job.typed.output.path { "" } else { &job.output.path };
        digest(&format!("{}{output}", job.file.to_string_lossy()))
    }

    /// Takes over or clears what a dead process left in `area`. Returns the notes that it goes on from.
    pub fn inherit(&self, area: &Area) -> Result<Vec<Note>> {
        if !area.is_needed() {
            return Ok(Vec::new());
        }
        let lines = area.staging.folder.attempt("read", |store, path| store.notes(path))?;
        let notes =
            lines.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Note>(line).ok());
        let mut notes: Vec<Note> = notes.filter(|note| note.version == FORMAT).collect();
        let is_same_run = notes.iter().all(|note| note.run == self.fingerprint);
        if self.resume && !is_same_run {
            return Err(self.changed());
        }
        // A shard that is retried always goes on, since it may have published already.
        if is_same_run && !notes.is_empty() && (self.resume || self.shard.is_some()) {
            area.staging.root.each(&notes, |note| self.take_over(area, note))?;
        } else {
            let job = self.job_digest();
            let own = notes.iter().filter(|note| note.job == job);
            self.claim(own.map(|note| (note.path.as_str(), &note.content)))?;
            area.start_afresh()?;
            notes.clear();
        }
        area.set_needed(false);
        Ok(notes)
    }

    /// The refusal to go on from a run of another job, or of other sources.
    fn changed(&self) -> Error {
        let job = &self.destination.job;
        let mut message =
            "cannot resume: the job or a source has changed since the run that stopped".to_owned();
        let mut hint = "run it without --resume to start afresh".to_owned();
        if job.links.iter().any(|link| link.reading.kind.is_live()) {
            message += ", or a pipe or query was not saved whole";
            hint += "; work_area = \"reuse\" saves such rows";
        }
        if job.output.password_env.is_some() {
            message += ", or the password is another";
        }
        if self.destination.appends() && job.output.publish == Publish::Each {
            hint += "; first remove the files that it released, or their rows will be there twice";
        }
        Error::failed(message).hint(hint)
    }

    /// Goes on from what the last run published, where it left nothing staged.
    pub fn resume_published(&self) -> Result<()> {
        self.recall()?;
        let ledger = self.ledger().clone();
        if ledger.stopped_short
            && ledger.run != self.fingerprint
            && self.destination.has_any(&ledger.latest)?
        {
            return Err(self.changed());
        }
        Ok(())
    }

    /// Goes on from what the output's receipts say of these rows, or refuses where they could be doubled.
    pub fn resume_appending(&mut self, receipt: &Receipt, notes: &[Note]) -> Result<()> {
        let ledger = self.ledger().clone();
        let appended = locked(&self.receipts).appended.clone();
        let started = ledger.started.as_ref().filter(|(rows, _)| *rows == receipt.rows);
        // A run may add the same rows again on purpose. Earlier receipts do not speak of that run.
        let first_turn = notes.first().map(|note| note.turn).or(started.map(|(_, turn)| *turn));
        let own = appended.iter().rposition(|other| other.rows == receipt.rows);
        let Some(turn) = own.filter(|&turn| first_turn.is_none_or(|first| turn >= first)) else {
            return if first_turn.is_some() { Ok(()) } else { self.check_fresh_start(appended.last()) };
        };
        let earlier = &appended[turn];
        if earlier.job != receipt.job {
            return Err(added_before(
                "the job or another of its files has changed, or it reads a pipe or a query",
            ));
        }
        self.turn = turn;
        let is_latest = turn + 1 == appended.len();
        let is_in_ledger = is_latest && ledger.run == self.fingerprint;
        if is_in_ledger {
            self.recall()?;
        }
        let is_intact = |path: &String| self.files().get(path).is_some_and(|file| file.published);
        let changed = |path: &String| {
            Error::failed(format!("cannot resume: {path} has changed since these rows were added to it"))
                .hint("to add them again, run it without --resume")
        };
        if is_in_ledger && let Some(path) = ledger.latest.iter().find(|path| !is_intact(path)) {
            return Err(changed(path));
        }
        let Some(first) = &earlier.unfinished else {
            let intact = self.files().values().filter(|file| file.published).count();
            if !is_latest || intact < earlier.files {
                self.is_over.get_or_init(|| ());
            }
            return Ok(());
        };
        if !is_latest || !is_intact(first) {
            return Err(added_before("it is not known which of them"));
        }
        for note in notes.iter().filter(|note| note.base.is_none() && !is_intact(&note.path)) {
            if self.destination.existing(&note.path)?.is_some() {
                return Err(changed(&note.path));
            }
        }
        Ok(())
    }

    /// Fails if rows that have no receipt may be in the output all the same.
    fn check_fresh_start(&self, last: Option<&Receipt>) -> Result<()> {
        let ledger = self.ledger().clone();
        match last {
            Some(last) if self.destination.has_any(last.unfinished.as_slice())? => Err(self.changed()),
            None if self.destination.has_any(&ledger.latest)? => Err(Error::failed(
                "cannot resume: the output has no receipts to say which rows earlier runs added",
            )
            .hint("if these rows are not in it yet, run it without --resume")),
            _ => Ok(()),
        }
    }

    fn take_over(&self, area: &Area, note: &Note) -> Result<()> {
        let Some(way) = area.staging.root.way_to(&note.path) else { return Ok(()) };
        let published = area.staging.root.join(way).holds(&note.content)?;
        if published
            || (area.staging.staged(way).holds(&note.content)? && self.base(&note.path)? == note.base)
        {
            let file = Finished { base: note.base.clone(), published, ..Finished::published(&note.content) };
            self.files().insert(note.path.clone(), file);
            *locked(&self.unrecorded) |= published;
        }
        Ok(())
    }

    /// Adds to the ledger those of a dead run's files that it got as far as publishing.
    pub fn claim<'a>(&self, files: impl Iterator<Item = (&'a str, &'a Written)>) -> Result<()> {
        let files: Vec<_> = files.collect();
        let claimed = self.destination.root.each(&files, |&(path, content)| {
            let file = self.destination.locate(path)?;
            Ok(file.holds(content)?.then(|| (file.address(), content.clone())))
        })?;
        if claimed.iter().any(Option::is_some) {
            let mut ledger = self.ledger();
            ledger.files.extend(claimed.into_iter().flatten());
            // The last run's list of files no longer says all that has been published.
            ledger.run.clear();
            ledger.save(&self.destination);
        }
        Ok(())
    }

    /// Takes over the files that this very run has published before and that are unchanged.
    /// Returns whether that is all of them.
    pub fn recall(&self) -> Result<bool> {
        let ledger = self.ledger().clone();
        if ledger.run != self.fingerprint {
            return Ok(false);
        }
        let intact = self.destination.root.each(&ledger.latest, |path| {
            let file = self.destination.locate(path)?;
            match ledger.files.get(&file.address()) {
                Some(content) if file.holds(content)? => {
                    let base = ledger.grown.contains(path).then(String::new);
                    Ok(Some((path.clone(), Finished { base, ..Finished::published(content) })))
                }
                _ => Ok(None),
            }
        })?;
        let is_whole = intact.iter().all(Option::is_some);
        if is_whole || self.shard.is_none() {
            self.files().extend(intact.into_iter().flatten());
        }
        Ok(is_whole)
    }

    /// Keeps `--resume` from taking an earlier run of the same rows for this one.
    pub fn start_appending(&self, receipt: &Receipt) {
        let mut ledger = self.ledger();
        ledger.started = Some((receipt.rows.clone(), self.turn));
        if ledger.run == self.fingerprint {
            ledger.run.clear();
        }
        ledger.save(&self.destination);
    }
}

//! What an earlier process finished, and how much of it this one can go on from.

use serde::{Deserialize, Serialize};

use super::FORMAT;
use super::area::Area;
use super::transaction::{Finished, Run};
use crate::diagnostic::{Error, Result};
use crate::job::Publish;
use crate::store::{Written, digest};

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
        }
    }

    pub fn job_digest(&self) -> String {
        digest(&self.destination.job.file.to_string_lossy())
    }

    /// Takes over or clears what a dead process left in `area`.
    pub fn inherit(&self, area: &Area) -> Result<()> {
        if !area.is_needed() {
            return Ok(());
        }
        let lines = area.staging.folder.attempt("read", |store, path| store.notes(path))?;
        let notes =
            lines.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Note>(line).ok());
        let notes: Vec<Note> = notes.filter(|note| note.version == FORMAT).collect();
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
        }
        area.set_needed(false);
        Ok(())
    }

    /// The refusal to go on from a run of another job, or of other sources.
    fn changed(&self) -> Error {
        let job = &self.destination.job;
        let mut message =
            "cannot resume: the job or a source has changed since the run that stopped".to_owned();
        let mut hint = "run it without --resume to start afresh".to_owned();
        if job.links.iter().any(|link| link.reading.kind != crate::job::SourceKind::Files) {
            message += ", or a pipe or query was not saved whole";
            hint += "; work_area = \"reuse\" saves such rows";
        }
        if self.destination.appends() && job.output.publish == Publish::Each {
            hint += "; first remove the files that it released, or their rows will be there twice";
        }
        Error::failed(message).hint(hint)
    }

    /// Goes on from what the last run published, where it left nothing staged.
    pub fn resume_published(&self) -> Result<()> {
        let ledger = self.ledger().clone();
        if ledger.run == self.fingerprint && !self.recall()? && self.destination.appends() {
            let changed = ledger.latest.iter().find(|path| !self.files().contains_key(*path));
            let message = format!(
                "cannot resume: {} has changed since these rows were added to it",
                changed.map_or("", |path| path)
            );
            return Err(Error::failed(message).hint("to add them again, run it without --resume"));
        }
        if ledger.stopped_short
            && ledger.run != self.fingerprint
            && self.destination.has_any(&ledger.latest)?
        {
            return Err(self.changed());
        }
        Ok(())
    }

    fn take_over(&self, area: &Area, note: &Note) -> Result<()> {
        let Some(way) = area.staging.root.way_to(&note.path) else { return Ok(()) };
        let published = area.staging.root.join(way).holds(&note.content)?;
        if published
            || (area.staging.staged(way).holds(&note.content)? && self.base(&note.path)? == note.base)
        {
            let file = Finished { base: note.base.clone(), published, ..Finished::published(&note.content) };
            self.files().insert(note.path.clone(), file);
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

    /// Keeps `--resume` from taking the last run, of the same job and sources, for this one.
    pub fn disown_last_run(&self) {
        let mut ledger = self.ledger();
        if ledger.run == self.fingerprint && self.destination.appends() {
            ledger.run.clear();
            ledger.save(&self.destination);
        }
    }
}

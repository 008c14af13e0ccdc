//! A job's output folder, and the rules for what a run may do to the files in it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::ledger::Ledger;
use super::loads::steady_root;
use super::{Begin, Impact, NamedSheet, Outputs, Transaction};
use crate::backend::{Sort, Stat};
use crate::diagnostic::{Error, Result};
use crate::job::{IfExists, Resolved};
use crate::location::Location;
use crate::{Entry, is_remote};

/// Where a job's files go. Paths are full ones, spelt as the job spells them.
#[derive(Clone)]
pub struct Destination {
    pub(super) job: Resolved,
    pub(super) root: Location,
    /// The file of the job's ledger for this series.
    pub(super) ledger: PathBuf,
    /// The identities of the job's sources.
    pub(super) sources: HashSet<String>,
}

impl Destination {
    /// The destination in the folder `root`. Nothing is read or written yet.
    pub fn new(job: &Resolved, root: &str) -> Result<Destination> {
        let root = Location::new(root, job.folder(), &job.output.security).map_err(in_output)?;
        let root = if job.has_inbox() { steady_root(job, root) } else { root };

        let ledger = Ledger::file(
            job,
            &format!("{}\n{}", root.address(), root.way_to(&job.output.path).unwrap_or("")),
        );
        Ok(Destination { job: job.clone(), root, ledger, sources: HashSet::new() })
    }

    /// The same destination, which refuses to overwrite or remove these files.
    pub fn guarding(mut self, sources: &[Entry]) -> Destination {
        self.sources.extend(sources.iter().map(|source| source.stat.identity.clone()));
        self
    }

    /// The file at `path`, if there is one. During a run, ask only after [`Destination::begin`],
    /// which may undo an earlier run.
    pub fn existing(&self, path: &str) -> Result<Option<Entry>> {
        let location = self.locate(path)?;
        Ok(location.stat()?.filter(|stat| stat.sort == Sort::File).map(|stat| Entry::new(location, stat)))
    }

    /// The names in one of the output's folders, but none that is hidden. The same caution holds.
    pub fn names_in(&self, folder: &str) -> Result<Vec<String>> {
        let folder = folder.strip_suffix('/').filter(|rest| !rest.is_empty()).unwrap_or(folder);
        let listed = self.locate(folder)?.list(|name| !name.starts_with('.'))?;
        Ok(listed.into_iter().map(|(name, _)| name).collect())
    }

    /// The sheets that version 0.1 gave to values, while rows are appended to a file that this job wrote.
    pub fn named_sheets(&self) -> Result<Vec<NamedSheet>> {
        let ledger = if self.appends() { Ledger::load(&self.ledger) } else { Ledger::default() };
        let is_kept = !ledger.sheets.is_empty() && self.has_any(&ledger.latest)?;
        Ok(if is_kept { ledger.sheets } else { Vec::new() })
    }

    /// Whether a file is at one of these paths.
    pub(super) fn has_any(&self, paths: &[String]) -> Result<bool> {
        for path in paths {
            if self.existing(path)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// What publishing `outputs` would do now. Writes nothing.
    pub fn impact(&self, outputs: &Outputs) -> Result<Impact> {
        let impact = self.survey(outputs, &outputs.all().collect::<Vec<_>>(), &Ledger::load(&self.ledger))?;
        let obstacle = if outputs.files.is_empty() { None } else { self.file_in_the_way()? };
        Ok(Impact { obstacle: obstacle.or(impact.obstacle), ..impact })
    }

    /// Locks the output for a run, and completes or undoes any publishing that was cut short.
    pub fn begin(&self, begin: Begin) -> Result<Transaction> {
        Transaction::begin(self.clone().guarding(&begin.sources), begin)
    }

    /// What tells the file at `path` from every other, as [`Entry::path`] does.
    pub fn address(&self, path: &str) -> Result<String> {
        Ok(self.locate(path)?.address())
    }

    pub(super) fn locate(&self, path: &str) -> Result<Location> {
        match self.root.way_to(path) {
            Some(way) => Ok(Location { label: path.to_owned(), ..self.root.join(way) }),
            None => Location::new(path, self.job.folder(), &self.job.output.security),
        }
    }

    /// Whether rows are added to the files that are there.
    pub fn appends(&self) -> bool {
        self.job.output.if_exists == IfExists::Append
    }

    /// The impact of `outputs`, of which `pending` are still to be published by this process.
    pub(super) fn survey(&self, outputs: &Outputs, pending: &[&String], ledger: &Ledger) -> Result<Impact> {
        let mut impact = Impact { removed: self.leftovers(outputs, ledger)?, ..Impact::default() };
        impact.kept = self.kept(outputs, &impact.removed, ledger)?;
        for (path, stat) in pending.iter().zip(self.root.each(pending, |path| self.locate(path)?.stat())?) {
            match stat.map(|stat| self.objection(path, &stat)) {
                Some(Some(objection)) => impact.obstacle = impact.obstacle.or(Some(objection)),
                Some(None) => impact.replaced.push(path.to_string()),
                None => {}
            }
        }
        for path in &impact.removed {
            impact.obstacle = impact.obstacle.or_else(|| self.held_open(path));
        }
        for path in impact.replaced.iter().chain(&impact.removed) {
            if self.seems_open(path)? {
                impact.open.push(path.clone());
            }
        }
        if impact.obstacle.is_none() {
            let fault = self
                .lost_loads(outputs, &impact)
                .or(self.emptiness(outputs, &impact))
                .or(self.clash(outputs)?);
            impact.obstacle = fault.or(self.stranger(outputs, &impact)?);
        }
        Ok(impact)
    }

    /// Whether Excel's or LibreOffice's owner file lies beside the local file at `path`. One can
    /// outlive its program, so it stops no run.
    fn seems_open(&self, path: &str) -> Result<bool> {
        let file = self.locate(path)?;
        let name = file.name();
        let exists = |owner: String| file.parent().join(&owner).stat().is_ok_and(|stat| stat.is_some());
        Ok(!is_remote(path) && (exists(format!("~${name}")) || exists(format!(".~lock.{name}#"))))
    }

    /// Why the file at `path` may not be written over, if it may not.
    pub(super) fn objection(&self, path: &str, stat: &Stat) -> Option<Error> {
        let (message, hint, key) = match stat.sort {
            Sort::Folder => ("is a folder", "choose another name, or move the folder", "output.path"),
            Sort::Special => {
                ("is not a regular file", "choose another name; - is standard output", "output.path")
            }
            Sort::File if self.sources.contains(&stat.identity) => {
                ("is a source of this job, and is never overwritten", "choose another output", "output.path")
            }
            Sort::File if self.job.output.if_exists == IfExists::Fail => (
                "already exists",
                "choose another name, or set if_exists to \"replace\" or \"append\": \
                 --set output.if_exists=replace",
                "output.if_exists",
            ),
            Sort::File => return self.held_open(path),
        };
        Some(Error::failed(format!("{path} {message}")).hint(hint).key(key))
    }

    /// The refusal to replace or remove the file at `path`, if another program keeps it from that.
    fn held_open(&self, path: &str) -> Option<Error> {
        let is_held = self.locate(path).is_ok_and(|file| file.store.is_held_open(&file.path));
        let error = Error::failed(format!("{path} is open in another program, such as Excel"));
        is_held.then(|| error.hint("close it there, then run again").key("output.path"))
    }

    /// Why the output folder cannot be made, if a file has its name or that of a folder above it.
    fn file_in_the_way(&self) -> Result<Option<Error>> {
        let refusal =
            |file| Error::failed(format!("{file} is not a folder")).hint("choose another output.path");
        Ok(self.root.file_in_the_way()?.map(|file| refusal(file).key("output.path")))
    }

    /// The refusal to replace a file whose rows came from an inbox, which will not give them again.
    fn lost_loads(&self, outputs: &Outputs, impact: &Impact) -> Option<Error> {
        if !self.job.has_inbox() || self.appends() {
            return None;
        }
        let path = impact.replaced.iter().find(|path| outputs.rejects.as_ref() != Some(path))?;
        let error = Error::failed(format!("{path} already exists, and its rows would not be loaded again"));
        Some(error.hint("give each run its own params, or set if_exists to \"append\"").key("output.path"))
    }

    fn emptiness(&self, outputs: &Outputs, impact: &Impact) -> Option<Error> {
        let output = &self.job.output;
        if !outputs.empty
            || output.allow_empty
            || self.job.has_inbox()
            || output.if_exists != IfExists::Replace
        {
            return None;
        }
        let mut lost = impact.replaced.iter().chain(&impact.removed);
        let consequence = match lost.find(|path| outputs.rejects.as_ref() != Some(path)) {
            Some(lost) => format!("{lost} is not replaced"),
            // The partitions of the last run would stay, and pass for those of this one.
            None if !output.partition_by.is_empty() => "no partition is replaced".to_owned(),
            None => return None,
        };
        let error = Error::failed(format!("the run has no records, so {consequence}"));
        Some(error.hint("check the sources, or set allow_empty = true").key("output.allow_empty"))
    }

    /// Why the rejects file cannot have its name, if it cannot.
    fn clash(&self, outputs: &Outputs) -> Result<Option<Error>> {
        let Some(rejects) = &outputs.rejects else { return Ok(None) };
        let address = PathBuf::from(self.locate(rejects)?.address());
        let mut other = (address == self.job.file).then_some("the job file");
        for path in &outputs.files {
            other = other.or(Path::new(&self.locate(path)?.address()).starts_with(&address).then_some(path));
        }
        Ok(other.map(|other| {
            Error::failed(format!("the rejects file {rejects} would take the place of {other}"))
                .hint("give output.rejects another name")
                .key("output.rejects")
        }))
    }

    /// A file that stays, and that readers would take for the next of a series.
    fn stranger(&self, outputs: &Outputs, impact: &Impact) -> Result<Option<Error>> {
        let removed: HashSet<&String> = impact.removed.iter().collect();
        let next: Vec<_> =
            outputs.next.iter().filter(|path| !self.appends() && !removed.contains(path)).collect();
        let present = self.root.each(&next, |path| self.locate(path)?.stat())?;
        let Some((path, _)) = next.iter().zip(present).find(|(_, stat)| stat.is_some()) else {
            return Ok(None);
        };
        let why = match self.job.output.if_exists {
            IfExists::Replace => "this job is not known to have written it, or it has changed since",
            _ => "it already exists",
        };
        let error = Error::failed(format!("{path} would pass for the next file of this run, but {why}"));
        Ok(Some(error.hint("move or delete it, or write to another folder").key("output.path")))
    }
}

fn in_output(error: Error) -> Error {
    let key = error.key.as_ref().map_or("output.path".to_owned(), |key| format!("output.{key}"));
    error.key(key)
}

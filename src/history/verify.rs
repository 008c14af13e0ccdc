//! Reads a run's files back and reconciles them with its record.

use rayon::prelude::*;
use serde::Serialize;

use super::{History, Outcome, Record};
use crate::diagnostic::{Error, Result};
use crate::engine::{LinkTotals, PlanFile};
use crate::job::Resolved;
use crate::output::{Recount, recount};
use crate::parallel::Cancel;
use crate::route::naming::Series;
use crate::store::Destination;
use crate::text::{counted, grouped, listed};

/// How a run's files compare with its record.
#[derive(Clone, Debug, Serialize)]
pub struct Verification {
    /// Whether every file is as the run wrote it.
    pub ok: bool,
    /// The run.
    pub run: Record,
    /// A later run of the job that did not succeed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub later: Option<Record>,
    /// The rows that each link read, wrote and rejected.
    pub links: Vec<LinkTotals>,
    /// Its files.
    pub files: Vec<FileCheck>,
    /// How many more files belong to shards that have no successful run on record here.
    pub unchecked: u64,
}

/// How one file compares with its record.
#[derive(Clone, Debug, Serialize)]
pub struct FileCheck {
    /// Its path, as the job spells it.
    pub path: String,
    /// What was found.
    pub state: FileState,
    /// The records that the run wrote to it.
    pub records: u64,
    /// What was found, in plain words.
    pub message: String,
}

/// What became of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileState {
    /// It has the bytes that the run wrote.
    Intact,
    /// It is not there.
    Missing,
    /// It has other bytes.
    Changed,
    /// It has the bytes that the run wrote, but not the rows that the run counted.
    Miscounted,
    /// Its store refuses to give it.
    Unreadable,
}

impl Verification {
    /// The finding, in a sentence.
    pub fn verdict(&self) -> String {
        let files = counted(self.files.len() as u64, "file");
        let verdict = match self.files.iter().filter(|file| file.state != FileState::Intact).count() {
            0 => format!(
                "{files} intact, with {}",
                counted(self.files.iter().map(|file| file.records).sum(), "record")
            ),
            bad => format!("{} of {files} not as the run wrote them", grouped(bad as u64)),
        };
        match self.unchecked {
            0 => verdict,
            more => format!("{verdict}; {} of other shards not checked", counted(more, "file")),
        }
    }
}

impl History {
    /// The last successful run of a job with these params.
    pub fn last_done(&self, job: &Resolved) -> Result<Record> {
        let runs = self.runs_of(&job.state_key())?;
        let mut done = runs.iter().filter(|run| matches!(run.outcome, Outcome::Done | Outcome::Damaged));
        // A run that found nothing to add leaves the files of the one before it.
        let with_files = done.clone().find(|run| run.file_count > 0 || run.outcome == Outcome::Damaged);
        if let Some(run) = with_files.or(done.next()) {
            return Ok(run.clone());
        }
        let mut others = self.runs(u32::MAX)?;
        others.retain(|run| run.outcome == Outcome::Done && job.file.as_os_str() == run.file.as_str());
        let others: indexmap::IndexSet<_> = others.iter().map(Record::title).collect();
        Err(Error::failed(format!("no successful run of {} is on record", job.name())).hint(
            if others.is_empty() {
                "run it first; records are kept for each user and each path of a job file".to_owned()
            } else {
                format!("give the params of one with --set or --today; there are: {}", listed(others))
            },
        ))
    }

    /// Checks the files of a successful run. For a shard, these are the files of all its fellows on record.
    pub fn verify(&self, run: &Record, cancel: &Cancel) -> Result<Verification> {
        let details = self.details(run)?;
        if details.job.loads_database() {
            return Err(Error::invalid("the run loaded a database, and only files can be verified")
                .hint(format!("sheetwave monitor {} shows what it did to each table", run.id)));
        }
        let job = &details.job.resolve();
        let series = Series::new(job)?;
        let Some(plan) = details.plan else {
            return Err(Error::failed(format!(
                "run {} is marked {}, so it has no files to verify",
                run.id,
                run.outcome.name()
            )));
        };
        if series.is_stdout() {
            return Err(Error::failed(format!(
                "run {} wrote to standard output, so it has no files to verify",
                run.id
            )));
        }
        let runs = self.runs_of(&job.state_key())?;
        let run_id = |run: &Record| run.shard.as_ref().map(|shard| shard.run_id.clone());
        let mut files = plan.files;
        for fellow in runs.iter().filter(|other| run.shard.is_some() && run_id(other) == run_id(run)) {
            let theirs = self.details(fellow)?.plan.unwrap_or_default().files;
            files
                .iter_mut()
                .zip(theirs)
                .filter(|(file, _)| file.hash.is_none())
                .for_each(|(file, theirs)| *file = theirs);
        }
        let unchecked = files.extract_if(.., |file| file.hash.is_none()).count() as u64;

        let destination = Destination::new(job, series.root())?;
        let check = |file: &PlanFile| {
            cancel.check()?;
            let found = compare(file, &destination, job);
            let (state, message) = found.unwrap_or_else(|error| (FileState::Unreadable, error.to_string()));
            Ok(FileCheck { path: file.path.clone(), state, records: file.records(), message })
        };
        let files: Vec<_> = files.par_iter().map(check).collect::<Result<_>>()?;
        let later =
            runs.into_iter().next().filter(|later| later.id > run.id && later.outcome != Outcome::Done);
        let ok = files.iter().all(|file| file.state == FileState::Intact);
        Ok(Verification { ok, run: run.clone(), later, links: plan.links, files, unchecked })
    }
}

fn compare(file: &PlanFile, destination: &Destination, job: &Resolved) -> Result<(FileState, String)> {
    let Some(entry) = destination.existing(&file.path)? else {
        return Ok((FileState::Missing, "it is missing".to_owned()));
    };
    let recount = recount(file, &entry, job);
    if Some(entry.content()?.hash) == file.hash {
        let remark = match recount? {
            Recount::Same => ", and the rows add up",
            Recount::Enough => ", and no sheet is short of rows",
            Recount::Locked => "; its rows are not counted without its password",
            Recount::Differs(difference) => return Ok((FileState::Miscounted, difference)),
        };
        return Ok((FileState::Intact, format!("the same bytes{remark}")));
    }
    let remark = match recount {
        Ok(Recount::Same) => ", though the rows still add up".to_owned(),
        Ok(Recount::Enough | Recount::Locked) => String::new(),
        Ok(Recount::Differs(difference)) => format!(": {difference}"),
        Err(error) => format!(": {error}"),
    };
    Ok((FileState::Changed, format!("it has changed{remark}")))
}

//! What is kept of a run.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Cause, Error, Result};
use crate::engine::{Options, Plan, Snapshot};
use crate::job::{Job, Resolved, Scalar};
use crate::route::placement::WaveCounts;

/// The version of records, and of the database that holds them.
pub(super) const VERSION: u32 = 1;

/// How many of the files that a run left out its record keeps.
const LEFT_OUT_KEPT: usize = 200;

/// A run in brief.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// The version of this form.
    pub version: u32,
    /// Its number among this user's runs.
    pub id: i64,
    /// The job's name.
    pub job: String,
    /// The job file's absolute path.
    pub file: String,
    /// The job's params.
    pub params: IndexMap<String, Scalar>,
    /// The job's output path.
    pub output: String,
    /// Its share, if the job was spread over several processes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<Share>,
    /// The process that ran it.
    pub pid: u32,
    /// When it started.
    pub started: jiff::Timestamp,
    /// How long it took, or has taken so far.
    pub seconds: f64,
    /// How it ended.
    pub outcome: Outcome,
    /// The rows read.
    pub read: u64,
    /// The rows written. Only a run that is done has published them.
    pub written: u64,
    /// The rows and files rejected.
    pub rejected: u64,
    /// The number of output files.
    pub file_count: u64,
    /// The number of warnings, once it is done.
    pub warning_count: u64,
    /// The share of its sources that has been read, from 0 to 1, while it runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fraction: Option<f64>,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

/// Which shard of which run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Share {
    /// Which one, from 0.
    pub index: u32,
    /// How many there are.
    pub count: u32,
    /// What they all call the run.
    pub run_id: String,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// It has not ended.
    Running,
    /// It published its files, perhaps with rejected rows.
    Done,
    /// It stopped on an error.
    Failed,
    /// It was asked to stop.
    Cancelled,
    /// Its process died.
    Crashed,
    /// Its record fails its checksum.
    #[default]
    Damaged,
}

impl Outcome {
    /// The word that users see.
    pub fn name(self) -> &'static str {
        match self {
            Outcome::Running => "running",
            Outcome::Done => "done",
            Outcome::Failed => "failed",
            Outcome::Cancelled => "cancelled",
            Outcome::Crashed => "crashed",
            Outcome::Damaged => "damaged",
        }
    }

    /// Whether it stopped short.
    pub fn is_unfinished(self) -> bool {
        matches!(self, Outcome::Failed | Outcome::Cancelled | Outcome::Crashed)
    }
}

/// The rest of what is kept of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Details {
    /// The job as it was run, `--set` values included.
    pub job: Job,
    /// Its last known state.
    pub snapshot: Snapshot,
    /// What it wrote, once it is done, less the counts of single waves.
    pub plan: Option<Plan>,
}

impl Record {
    pub(super) fn starting(job: &Resolved, options: &Options) -> Record {
        Record {
            version: VERSION,
            job: job.name(),
            file: job.file.to_string_lossy().into_owned(),
            params: job.params.clone(),
            output: job.output.path.clone(),
            shard: options.shard.clone().map(|it| Share {
                index: it.index,
                count: it.count,
                run_id: it.run_id,
            }),
            pid: std::process::id(),
            started: jiff::Timestamp::now(),
            outcome: Outcome::Running,
            ..Record::default()
        }
    }

    pub(super) fn update(&mut self, snapshot: &Snapshot) {
        self.seconds = snapshot.elapsed.as_millis() as f64 / 1000.0;
        self.read = snapshot.links.iter().map(|link| link.read).sum();
        self.written = snapshot.written();
        self.rejected = snapshot.links.iter().map(|link| link.rejected + link.rejected_files).sum();
        self.file_count = snapshot.files.len() as u64;
        self.fraction = snapshot.fraction().filter(|_| self.outcome == Outcome::Running);
    }

    pub(super) fn finish(&mut self, details: &mut Details, result: &Result<Plan>) {
        match result {
            Ok(plan) => {
                let mut plan = plan.clone();
                let sheets = plan.files.iter_mut().flat_map(|file| &mut file.sheets);
                sheets.for_each(|sheet| sheet.waves = WaveCounts::default());
                // An inbox without an archive has every file of its past to leave out.
                plan.left_out.drain(..plan.left_out.len().saturating_sub(LEFT_OUT_KEPT));
                details.snapshot.links.clone_from(&plan.links);
                (self.outcome, self.warning_count) = (Outcome::Done, plan.warnings.len() as u64);
                details.plan = Some(plan);
            }
            Err(error) if error.cause == Cause::Cancelled => self.outcome = Outcome::Cancelled,
            Err(error) => (self.outcome, self.error) = (Outcome::Failed, Some(error.clone())),
        }
        self.update(&details.snapshot);
    }

    /// Whether it stopped short for a reason other than a mistake in the job.
    pub fn is_resumable(&self) -> bool {
        self.outcome.is_unfinished() && !self.was_refused()
    }

    pub(super) fn was_refused(&self) -> bool {
        self.error.as_ref().is_some_and(|error| error.cause == Cause::Invalid)
    }

    /// The job's name with whatever tells this run from its others: `sales month=2027-01 1/4`.
    pub fn title(&self) -> String {
        let params = self.params.iter().map(|(name, value)| format!("{name}={value}"));
        let shard = self.shard.iter().map(|shard| format!("{}/{}", shard.index, shard.count));
        // Every conversion has the same name.
        let output = self.output.rsplit(std::path::is_separator).find(|part| !part.is_empty());
        let target = output.filter(|_| self.job == "convert").map(|output| format!("to {output}"));
        [self.job.clone()].into_iter().chain(target).chain(params).chain(shard).collect::<Vec<_>>().join(" ")
    }

    /// When it started, on this machine's clock: `2027-01-31 02:00:00`.
    pub fn started_here(&self) -> String {
        self.started.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
    }
}

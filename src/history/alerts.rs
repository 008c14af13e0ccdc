//! Alerts: the jobs that someone should look at.

use std::path::Path;

use indexmap::IndexMap;
use serde::Serialize;

use super::{History, Outcome, Record};
use crate::diagnostic::Result;
use crate::job::{self, Job};
use crate::text::{grouped, time_span};

/// For how many seconds a job whose file has gone is still reported. One that is still scheduled fails again.
const GONE_FOR: f64 = 2.0 * 86_400.0;

/// A job that needs attention.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Alert {
    /// The job's name.
    pub job: String,
    /// The job file's absolute path.
    pub file: String,
    /// The number of the run that it is about.
    pub run: i64,
    /// What is wrong.
    pub problem: Trouble,
    /// The same, in plain words.
    pub message: String,
}

/// What is wrong with a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Trouble {
    /// Its last run stopped on an error.
    Failed,
    /// Its last run's process died.
    Crashed,
    /// Its last run rejected rows or files.
    Rejected,
    /// It has not succeeded within its `expect_every`.
    Late,
}

impl History {
    /// The job files whose last run failed, crashed or rejected rows, and those that are late, whatever their params.
    pub fn alerts(&self) -> Result<Vec<Alert>> {
        let mut jobs: IndexMap<String, Vec<Record>> = IndexMap::new();
        for run in self.runs(u32::MAX)?.into_iter().filter(|run| run.outcome != Outcome::Damaged) {
            jobs.entry(run.file.clone()).or_default().push(run);
        }
        let mut alerts = Vec::new();
        for (file, runs) in &jobs {
            if Path::new(file).exists() {
                alerts.extend(of_last_run(runs));
                alerts.extend(self.lateness(runs));
            } else if runs[0].job != "convert" && seconds_since(&runs[0]) < GONE_FOR {
                alerts.extend(of_last_run(runs));
            }
        }
        Ok(alerts)
    }

    /// The alert for a job that is late. Its `runs` are newest first.
    fn lateness(&self, runs: &[Record]) -> Option<Alert> {
        let success = runs.iter().find(|run| run.outcome == Outcome::Done);
        let since = success.or(runs.last())?;
        // The file has the last word, so that a job can be retired without running it again.
        let job = as_written(Path::new(&since.file)).or_else(|| Some(self.details(since).ok()?.job))?;
        let age = seconds_since(since);
        if age <= job.expected_seconds().ok()?? as f64 {
            return None;
        }
        let last = if success.is_some() { "last succeeded" } else { "has not succeeded since its first run" };
        let message =
            format!("is late: it {last} {} ago, and is expected every {}", time_span(age), job.expect_every?);
        Some(alert(since, Trouble::Late, message))
    }
}

/// The job in a file, which may lack params that only its runs give it.
fn as_written(file: &Path) -> Option<Job> {
    let document = job::Document::parse(&job::read_text(file).ok()?, file).ok()?;
    Some(document.job(file).0)
}

/// The seconds since a run ended.
fn seconds_since(run: &Record) -> f64 {
    jiff::Timestamp::now().duration_since(run.started).as_secs_f64() - run.seconds
}

/// The alert for the last run that has ended. If that is a shard, the last attempt of each of its fellows counts too.
fn of_last_run(runs: &[Record]) -> Option<Alert> {
    let mut ended = runs.iter().filter(|run| run.outcome != Outcome::Running).peekable();
    let run_id = |run: &Record| run.shard.as_ref().map(|shard| shard.run_id.clone());
    let last = run_id(ended.peek()?);
    let mut seen = Vec::new();
    for run in ended.filter(|run| run_id(run) == last) {
        if !seen.contains(&&run.shard) {
            seen.push(&run.shard);
            if let Some(alert) = of_run(run) {
                return Some(alert);
            }
        }
    }
    None
}

fn of_run(run: &Record) -> Option<Alert> {
    let (problem, what) = match (run.outcome, &run.error) {
        (Outcome::Failed, Some(error)) => (Trouble::Failed, format!("failed: {error}")),
        (Outcome::Crashed, _) => (Trouble::Crashed, "crashed".to_owned()),
        (Outcome::Done, _) if run.rejected > 0 => {
            (Trouble::Rejected, format!("rejected rows or files: {}", grouped(run.rejected)))
        }
        _ => return None,
    };
    let started = run.started_here();
    Some(alert(run, problem, format!("{what} (run {}, {started})", run.id)))
}

fn alert(run: &Record, problem: Trouble, message: String) -> Alert {
    Alert { job: run.job.clone(), file: run.file.clone(), run: run.id, problem, message }
}

//! Running: routes every row to the output, then publishes all of them or none.

use std::sync::Arc;

use super::inputs::Inputs;
use super::links::{self, Links};
use super::reading::{LinkStats, Needs, Purpose};
use super::router::{Observer, Router};
use super::{EventKind, Options, Plan, Progress, Stage, fingerprint};
use crate::diagnostic::{Cause, Error, Result};
use crate::job::{IfExists, Job, Resolved, SourceKind};
use crate::output;

use crate::store::{self, Begin, Entry};
use crate::text::counted;
use crate::work_area;

/// The waves that each get an event. Later ones show only in the progress.
const WAVES_ANNOUNCED: u64 = 200;

/// Runs a job, and reports what it wrote.
pub fn run(job: &Job, options: &Options, progress: &Progress) -> Result<Plan> {
    let outcome = links::checked(job).and_then(|job| {
        let plan = run_on_sources(&job, options, progress)?;
        work_area::release(&job);
        Ok(plan)
    });
    progress.update(|snapshot| {
        snapshot.stage = match &outcome {
            Ok(_) => Stage::Done,
            Err(error) if error.cause == Cause::Cancelled => Stage::Cancelled,
            Err(_) => Stage::Failed,
        }
    });
    outcome
}

fn run_on_sources(job: &Arc<Resolved>, options: &Options, progress: &Progress) -> Result<Plan> {
    // A run that died has loaded all of its inboxes' files or none, so there is nothing to go on from.
    let options = &Options { resume: options.resume && !job.has_inbox(), ..options.clone() };
    let inputs = Inputs::find(Arc::clone(job), options, true)?;
    if let Some(plan) = inputs.if_nothing_new()? {
        return Ok(plan);
    }
    let mut plan = write_and_publish(&inputs, options, progress).map_err(|error| {
        // A source that is rewritten under its reader looks damaged in all sorts of ways.
        let is_of_reading =
            error.cause != Cause::Cancelled && (error.link.is_some() || error.place.file.is_some());
        if is_of_reading && let Err(changed) = store::check_unchanged(&inputs.files) {
            changed
        } else {
            error
        }
    })?;
    inputs.archive(&mut plan);
    Ok(plan)
}

fn write_and_publish(inputs: &Inputs, options: &Options, progress: &Progress) -> Result<Plan> {
    let Inputs { job, requests, files, .. } = inputs;
    if options.shard.is_some() {
        check_shardable(job, files)?;
    }
    let purpose = Purpose { refresh: options.refresh, resume: options.resume, ..Purpose::default() };
    let needs = Needs::new(purpose, true);
    let streams = Links::new(requests.to_vec(), &needs, Vec::new()).all()?;
    let readings: Vec<Option<u64>> = streams.iter().map(|stream| stream.opened.reading).collect();
    let (fingerprint, receipt) = fingerprint::of(job, requests, files, &readings)?;
    let begin = Begin { fingerprint, receipt, ..options.begin(files) };
    let mut output = output::open(job, begin, &needs.spool, &needs.origins, Some(progress))?;
    if output.has_rows_already() {
        return Ok(Plan::already_added());
    }
    for (link, reading) in readings.into_iter().enumerate() {
        if let Some(reading) = reading {
            work_area::hold(job, link, reading);
        }
    }

    let mut router = Router::new(job, streams, &mut *output, &options.cancel)?;
    progress.update(|snapshot| (snapshot.stage, snapshot.links) = (Stage::Writing, router.totals()));
    let mut announcer = Announcer { progress, announced: vec![(0, 0); job.links.len()] };
    if let Err(error) = router.route(&mut announcer) {
        drop(router);
        return Err(output.abandon(error));
    }
    progress.update(|snapshot| snapshot.stage = Stage::Publishing);
    router.publish(inputs)
}

/// Keeps a run's progress up to date with its links.
struct Announcer<'a> {
    progress: &'a Progress,
    /// For each link, the warnings and rejects that have had their events.
    announced: Vec<(usize, usize)>,
}

impl Observer for Announcer<'_> {
    fn wave_ended(&mut self, wave: u64, records: u64) {
        if wave <= WAVES_ANNOUNCED {
            self.progress.event(EventKind::Wave, format!("wave {wave} ended: {}", counted(records, "row")));
        }
    }

    fn tick(&mut self, router: &Router) {
        for (stream, announced) in router.streams.iter().zip(&mut self.announced) {
            let LinkStats { warnings, rejects, .. } = &stream.stats;
            for warning in &warnings[announced.0..] {
                self.progress.event(EventKind::Warning, warning.to_string());
            }
            for reject in &rejects[announced.1..] {
                self.progress
                    .event(EventKind::Reject, format!("rejected {}: {}", reject.place, reject.reason));
            }
            *announced = (warnings.len(), rejects.len());
        }
        let links = router.totals();
        self.progress.update(|snapshot| {
            snapshot.wave = router.wave;
            snapshot.links = links;
        });
    }
}

/// Every shard reads all of the sources, so they must give each the same rows.
fn check_shardable(job: &Resolved, inputs: &[Entry]) -> Result<()> {
    let refused = |what: &str, hint: &str| {
        Err(Error::invalid(format!("a job with {what} cannot be sharded")).hint(hint))
    };
    let save_first = "save its rows to a file first, and shard a job that reads that file";
    if job.links.iter().any(|link| link.reading.kind == SourceKind::Pipe)
        || inputs.iter().any(Entry::is_stream)
    {
        return refused("a pipe as a source", save_first);
    }
    if job.links.iter().any(|link| link.reading.kind == SourceKind::Database) {
        return refused("a query", save_first);
    }
    if job.output.if_exists == IfExists::Append {
        return refused("if_exists = \"append\"", "run it as one process, or write new files");
    }
    if job.output.path == "-" {
        refused("standard output", "give output.path a folder that all shards reach")
    } else {
        Ok(())
    }
}

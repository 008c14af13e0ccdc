//! Running: routes every row to the writer, then publishes all of the files or none.

use std::io::{self, Write};
use std::sync::Arc;

use super::files::Outlet;
use super::links::{self, Links};
use super::reading::{LinkStats, Needs, Purpose};
use super::router::Router;
use super::writing::{Duty, Writing};
use super::{Options, Plan, Progress, Stage, fingerprint};
use crate::diagnostic::{Cause, Code, Error, Result, Warning};
use crate::job::{IfExists, Job, Resolved, SourceKind};
use crate::route::naming::Series;
use crate::source::Request;

use crate::store::{self, Begin, Destination, Entry, Transaction};
use crate::text::counted;
use crate::work_area;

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
    let requests = links::requests(job, &options.cancel);
    let inputs = links::inputs(job, &requests)?;
    write_and_publish(job, &requests, &inputs, options, progress).map_err(|error| {
        // A source that is rewritten under its reader looks damaged in all sorts of ways.
        let is_of_reading =
            error.cause != Cause::Cancelled && (error.link.is_some() || error.place.file.is_some());
        if is_of_reading && let Err(changed) = store::check_unchanged(&inputs) { changed } else { error }
    })
}

fn write_and_publish(
    job: &Arc<Resolved>,
    requests: &[Request],
    inputs: &[Entry],
    options: &Options,
    progress: &Progress,
) -> Result<Plan> {
    let (series, cancel, shard) = (Series::new(job)?, &options.cancel, options.shard.as_ref());
    if shard.is_some() {
        check_shardable(job, &series, inputs)?;
    }
    let destination = Destination::new(job, series.root())?;
    let purpose = Purpose { refresh: options.refresh, resume: options.resume, ..Purpose::default() };
    let needs = Needs::new(purpose, true);
    let streams = Links::new(requests.to_vec(), &needs, Vec::new()).all()?;
    let readings: Vec<Option<u64>> = streams.iter().map(|stream| stream.opened.reading).collect();
    let begin = || {
        let (fingerprint, receipt) = fingerprint::of(job, requests, inputs, &readings)?;
        let begin = Begin {
            series: series.path("", 1),
            sources: inputs.to_vec(),
            fingerprint,
            receipt: receipt.filter(|_| !series.is_stdout()),
            agreed: options.agreed.clone(),
            resume: options.resume,
            shard: options.shard.clone(),
            cancel: cancel.clone(),
        };
        destination.begin(begin).map(Arc::new)
    };
    let transaction = if series.is_stdout() { None } else { Some(begin()?) };
    if transaction.as_ref().is_some_and(|transaction| transaction.has_appended_before()) {
        let message = "an earlier run has added these rows, so nothing is written; \
                       to add them again, run it without --resume";
        return Ok(Plan {
            warnings: vec![Warning::new(Code::AlreadyAdded, message)],
            exact: true,
            ..Plan::default()
        });
    }
    for (link, reading) in readings.iter().enumerate() {
        reading.iter().for_each(|&reading| work_area::hold(job, link, reading));
    }

    let outlet = Outlet { destination: destination.clone(), transaction: transaction.clone() };
    let mut router = Router::new(job, streams, outlet, &needs.spool, cancel)?;
    progress.update(|snapshot| (snapshot.stage, snapshot.links) = (Stage::Writing, router.totals()));
    let mut writing = Writing::new(&router, transaction.clone(), shard, needs.spool, progress);
    if let Err(error) = router.route(&mut writing).and_then(|()| writing.finish(&mut router)) {
        // Files that are being finished are released before the writer is gone.
        drop(writing);
        return Err(with_released(error, transaction.map_or(0, |transaction| transaction.released())));
    }

    progress.update(|snapshot| snapshot.stage = Stage::Publishing);
    let mut plan = router.plan(true, shard.map(|shard| shard.count));
    for (file, book) in plan.files.iter_mut().zip(router.planned_books()) {
        if let Duty::Done(written) = &writing.duties[book] {
            (file.bytes, file.hash) =
                (Some(written.bytes), Some(written.hash.clone()).filter(|hash| !hash.is_empty()));
        }
    }
    let transaction = match transaction {
        Some(transaction) => transaction,
        None if plan.rejects_file.is_some() => begin()?,
        None => return store::check_unchanged(inputs).map(|()| plan),
    };
    if let Some(path) = plan.rejects_file.as_ref().filter(|_| shard.is_none_or(|shard| shard.index == 0)) {
        let existing = if destination.appends() { destination.existing(path)? } else { None };
        write_rejects(&router, &transaction, path, existing)?;
    }
    let impact = transaction.commit(&router.outputs(&plan))?;
    Ok(plan.with_impact(impact))
}

/// Adds to a run's error that `publish = "each"` has released so many files.
fn with_released(error: Error, released: usize) -> Error {
    if released == 0 {
        return error;
    }
    let stay = format!("what was released before this stays: {}", counted(released as u64, "file"));
    let hint = error.hint.as_ref().map_or(stay.clone(), |hint| format!("{hint}; {stay}"));
    error.hint(hint)
}

/// Every shard reads all of the sources, so they must give each the same rows.
fn check_shardable(job: &Resolved, series: &Series, inputs: &[Entry]) -> Result<()> {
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
    if series.is_stdout() {
        refused("standard output", "give output.path a folder that all shards reach")
    } else {
        Ok(())
    }
}

fn write_rejects(
    router: &Router,
    transaction: &Transaction,
    path: &str,
    existing: Option<Entry>,
) -> Result<()> {
    if transaction.resumed(path).is_some() {
        return Ok(());
    }
    transaction.admit(path)?;
    let mut staged = transaction.create(path)?;
    staged.hold();
    let started = match existing {
        Some(entry) => io::copy(&mut entry.open()?, &mut staged).map(drop),
        None => staged.write_all(LinkStats::REJECTS_HEADER.as_bytes()),
    };
    started
        .and_then(|()| router.streams.iter().try_for_each(|stream| stream.stats.write_rejects(&mut staged)))
        .map_err(|error| Error::io("write", path, &error))?;
    staged.finish().map(drop)
}

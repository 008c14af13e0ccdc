//! `sheetwave run`.

use std::path::PathBuf;

use super::Outcome;
use super::session::{Exit, Failure, Loaded, Sets, cancel_on_signals, print};
use crate::diagnostic::{Error, ErrorKind};
use crate::engine::{Options, Plan, Progress};
use crate::history;
use crate::report::{self, Style};
use crate::store::Shard;

#[derive(clap::Args)]
pub struct Args {
    /// The job files, which run in order until one fails
    #[arg(required = true, value_name = "JOB")]
    jobs: Vec<PathBuf>,
    /// Go on from the files that a crashed run finished
    #[arg(long)]
    resume: bool,
    /// Rebuild saved work areas
    #[arg(long)]
    refresh: bool,
    /// Write only share I, from 0, of N
    #[arg(long, value_name = "I/N", value_parser = share, requires = "run_id")]
    shard: Option<(u32, u32)>,
    /// The name that all shards of one run have
    #[arg(long, value_name = "ID", requires = "shard")]
    run_id: Option<String>,
    #[command(flatten)]
    telling: Telling,
    #[command(flatten)]
    sets: Sets,
}

/// How a run reports.
#[derive(clap::Args)]
pub struct Telling {
    /// Print one JSON event a line; the last is "done" or "failed"
    #[arg(long)]
    pub json: bool,
    /// Print only warnings and errors
    #[arg(long, short, conflicts_with = "json")]
    pub quiet: bool,
}

fn share(text: &str) -> Result<(u32, u32), &'static str> {
    let numbers =
        text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
    numbers.filter(|(index, count)| index < count).ok_or("write it as 0/4, with I from 0 to one less than N")
}

pub fn run(args: Args) -> Outcome {
    let jobs = load_all(&args.jobs, &args.sets.share_out(&args.jobs), &args.telling)?;
    let shard = args.shard.zip(args.run_id).map(|((index, count), run_id)| Shard { index, count, run_id });
    let options = Options {
        cancel: cancel_on_signals()?,
        resume: args.resume,
        refresh: args.refresh,
        shard,
        ..Options::default()
    };
    jobs.iter().try_fold(Exit::Done, |worst, loaded| Ok(worst.max(one(loaded, &options, &args.telling)?)))
}

/// Loads each job with its `--set` values, so that a mistake in the last is found before the first one runs.
pub fn load_all(files: &[PathBuf], sets: &[Sets], telling: &Telling) -> Result<Vec<Loaded>, Failure> {
    let mut jobs = Vec::new();
    for (file, sets) in files.iter().zip(sets) {
        jobs.push(Loaded::from_file(file, sets).map_err(|failure| {
            history::refused(file, failure.error());
            telling.failed(failure)
        })?);
    }
    Ok(jobs)
}

impl Telling {
    fn failed(&self, failure: Failure) -> Failure {
        if self.json {
            // The failure itself is reported next, which matters more than a failure to print this.
            let _ = print(|out| report::failed_event(out, failure.error()));
        }
        failure
    }
}

/// Runs one job, showing its progress and then its summary.
pub fn one(loaded: &Loaded, options: &Options, telling: &Telling) -> Outcome {
    let plan = reported(loaded, options, telling)?;
    Ok(if plan.rejected() > 0 { Exit::Rejects } else { Exit::Done })
}

/// The same, for a caller that wants to know what the run did. Its paths are as the job spells them.
pub fn reported(loaded: &Loaded, options: &Options, telling: &Telling) -> Result<Plan, Failure> {
    let (job, progress) = (&loaded.job, Progress::default());
    let owns_stdout = job.output.path == "-";
    if owns_stdout && telling.json {
        return Err(Error::invalid("--json and the rows cannot both go to standard output")
            .hint("drop --json, or write to a file")
            .into());
    }
    let style = match telling {
        Telling { json: true, .. } => Style::Json,
        Telling { quiet, .. } if *quiet || owns_stdout => Style::Silent,
        _ => Style::Human,
    };
    let plan = report::watching(&progress, style, || history::run(job, options, &progress));
    // A reader of standard output that has seen enough is no fault.
    if plan.as_ref().is_err_and(|error| error.kind == ErrorKind::ReaderGone) {
        return Ok(Plan::default());
    }
    let done = plan.map_err(|error| telling.failed(loaded.explain(error)))?;
    let plan = report::seen_from(done.clone(), &loaded.folder());
    let elapsed = progress.snapshot().elapsed;
    report::warn(&plan, telling.json);
    match style {
        Style::Json => print(|out| report::done_event(out, &job.resolve().name(), plan, elapsed))?,
        Style::Human => print(|out| report::summary(out, &plan, elapsed))?,
        Style::Silent => {}
    }
    Ok(done)
}

//! `sheetwave inspect`.

use std::path::Path;

use super::Outcome;
use super::session::{Exit, Sets, cancel_on_signals, print};
use crate::job::{self, Document, Job, Link, Many, ReadOptions};
use crate::report;
use crate::source::{self, Request};

#[derive(clap::Args)]
pub struct Args {
    /// Any source: a file, a quoted wildcard, a URL, or - for standard input
    file: String,
    /// Describe these cells of a workbook, and not the table found on each sheet
    #[arg(long)]
    range: Option<String>,
    /// The SQL to run on a database
    #[arg(long)]
    query: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sets: Sets,
}

pub fn run(args: Args) -> Outcome {
    let mut job = Job { file: job::absolute(Path::new("inspect.toml")), ..Job::default() };
    // Nothing is written, but a job is not valid without an output.
    job.output.path = "-".to_owned();
    job.output.format = Some(job::OutputFormat::Jsonl);
    let range = Many::List(args.range.into_iter().collect());
    let read = ReadOptions { range, query: args.query, ..ReadOptions::default() };
    job.links = vec![Link { source: Many::One(job.respell(&args.file)), read, ..Link::default() }];
    let mut document = Document::from_job(&job);
    document.apply(&args.sets.sets, &job.file)?;
    let (job, problems) = document.job(&job.file);
    if let Some(problem) = problems.into_iter().next() {
        return Err(problem.into());
    }
    let request = Request::new(job.resolve(), 0, &cancel_on_signals()?).glancing();
    let found = source::inspect(&request)?;
    print(|out| if args.json { report::json_line(out, &found) } else { report::inspection(out, &found) })?;
    Ok(Exit::Done)
}

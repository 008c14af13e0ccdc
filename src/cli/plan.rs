//! `sheetwave plan`.

use std::num::NonZeroU32;
use std::path::PathBuf;

use super::Outcome;
use super::session::{Exit, Loaded, Sets, cancel_on_signals, print};
use crate::engine::{self, Options};
use crate::report;
use crate::store::Shard;
use crate::text::printable;

#[derive(clap::Args)]
pub struct Args {
    /// The job files
    #[arg(required = true, value_name = "JOB")]
    jobs: Vec<PathBuf>,
    /// Print each plan as one JSON object, on a line of its own
    #[arg(long)]
    json: bool,
    /// Rebuild saved work areas
    #[arg(long)]
    refresh: bool,
    /// Show which of N shards would write each file
    #[arg(long, value_name = "N")]
    shards: Option<NonZeroU32>,
    #[command(flatten)]
    sets: Sets,
}

pub fn run(args: Args) -> Outcome {
    let shard = args.shards.map(|count| Shard { index: 0, count: count.get(), run_id: String::new() });
    let mut jobs = Vec::new();
    for (file, sets) in args.jobs.iter().zip(args.sets.share_out(&args.jobs)) {
        jobs.push((file, Loaded::from_file(file, &sets)?));
    }
    let options =
        Options { cancel: cancel_on_signals()?, refresh: args.refresh, shard, ..Options::default() };
    for (index, (file, loaded)) in jobs.iter().enumerate() {
        if jobs.len() > 1 && !args.json {
            let gap = if index > 0 { "\n" } else { "" };
            print(|out| writeln!(out, "{gap}{}:", printable(&file.to_string_lossy())))?;
        }
        show(loaded, &options, args.json)?;
    }
    Ok(Exit::Done)
}

pub fn show(loaded: &Loaded, options: &Options, json: bool) -> Outcome {
    let plan = engine::plan(&loaded.job, options).map_err(|error| loaded.explain(error))?;
    let plan = report::seen_from(plan, &loaded.folder());
    print(|out| {
        if json {
            report::plan_line(out, &loaded.job.resolve().name(), &plan)
        } else {
            report::plan_table(out, &plan)
        }
    })?;
    report::warn(&plan, json);
    Ok(Exit::Done)
}

//! `sheetwave verify`.

use std::path::PathBuf;

use super::Outcome;
use super::session::{Exit, Loaded, Sets, cancel_on_signals, print};
use crate::history::History;
use crate::report;

#[derive(clap::Args)]
pub struct Args {
    /// The job file
    job: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sets: Sets,
}

pub fn run(args: Args) -> Outcome {
    let (loaded, history) = (Loaded::from_file(&args.job, &args.sets)?, History::open()?);
    let mut found = history.verify(&history.last_done(&loaded.job.resolve())?, &cancel_on_signals()?)?;
    found.files.iter_mut().for_each(|file| report::respell(&mut file.path, &loaded.folder()));
    print(|out| if args.json { report::json_line(out, &found) } else { report::verification(out, &found) })?;
    Ok(if found.ok { Exit::Done } else { Exit::Failed })
}

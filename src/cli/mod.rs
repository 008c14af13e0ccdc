//! The command line: one file for each command.

mod convert;
mod design;
mod inspect;
mod manual;
mod monitor;
mod plan;
mod run;
mod session;
mod step_flags;
mod verify;
mod watch;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::session::{Exit, Failure};

const EXIT_CODES: &str =
    "Exit codes: 0 done; 1 failed; 2 wrong call or invalid job; 3 done, with rejected rows; 130 cancelled.";

/// Moves tables into and out of Excel. Without a command it opens the designer.
#[derive(Parser)]
#[command(name = "sheetwave", version, after_help = EXIT_CODES)]
#[doc(hidden)]
pub struct Cli {
    /// A job to open in the designer, or data files to start one from
    #[arg(value_name = "JOB.toml | DATA")]
    paths: Vec<PathBuf>,

    /// How many threads encode and parse [default: one for each core]
    #[arg(long, global = true, env = "SHEETWAVE_THREADS", value_name = "N", display_order = 100)]
    threads: Option<NonZeroUsize>,

    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Show which rows would land in which file and sheet, and write nothing
    Plan(plan::Args),
    /// Run jobs
    Run(run::Args),
    /// Run jobs whenever their sources change
    Watch(watch::Args),
    /// Convert files without a job file
    Convert(Box<convert::Args>),
    /// Show what a file holds: its sheets, ranges, columns, types and properties
    Inspect(inspect::Args),
    /// Read the last run's files back and reconcile them with its record
    Verify(verify::Args),
    /// Show running and past runs
    Monitor(monitor::Args),
    #[command(flatten)]
    Manual(manual::Command),
}

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    if let Some(threads) = cli.threads {
        // This fails only if the pool exists already, and nothing has used it yet.
        let _ = rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build_global();
    }
    let outcome = match cli.command {
        None => design::run(&cli.paths),
        Some(Command::Plan(args)) => plan::run(args),
        Some(Command::Run(args)) => run::run(args),
        Some(Command::Watch(args)) => watch::run(args),
        Some(Command::Convert(args)) => convert::run(*args),
        Some(Command::Inspect(args)) => inspect::run(args),
        Some(Command::Verify(args)) => verify::run(args),
        Some(Command::Monitor(args)) => monitor::run(args),
        Some(Command::Manual(command)) => manual::run(command),
    };
    ExitCode::from(outcome.unwrap_or_else(Failure::report) as u8)
}

/// How a command ended.
type Outcome = Result<Exit, Failure>;

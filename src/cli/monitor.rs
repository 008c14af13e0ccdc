//! `sheetwave monitor`.

use std::io::IsTerminal;

use serde::Serialize;

use super::Outcome;
use super::run::{self, Telling};
use super::session::{Exit, Loaded, cancel_on_signals, print};
use crate::diagnostic::{Result, Warning};
use crate::engine::{Input, LeftOut, LinkTotals, Options, PlanFile, Reject, Snapshot};
use crate::history::{History, Record};
use crate::{report, tui};

#[derive(clap::Args)]
pub struct Args {
    /// Print all that is known of this run
    #[arg(value_name = "RUN", group = "task")]
    run: Option<i64>,
    /// Print the running runs and the last N [default: 50]
    #[arg(long, value_name = "N", group = "task")]
    last: Option<u32>,
    /// Ask a running run to stop
    #[arg(long, value_name = "RUN", group = "task")]
    cancel: Option<i64>,
    /// Go on from a run that stopped short, with the job as it was then
    #[arg(long, value_name = "RUN", group = "task")]
    resume: Option<i64>,
    /// Print each job whose last run failed, crashed or rejected rows, or that is late; exit 1 if there is one
    #[arg(long, group = "task")]
    check: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// One run in full. Until it is done it has only its progress.
#[derive(Serialize)]
struct Whole<'a> {
    #[serde(flatten)]
    run: &'a Record,
    inputs: &'a [Input],
    left_out: &'a [LeftOut],
    files: &'a [PlanFile],
    links: &'a [LinkTotals],
    warnings: &'a [Warning],
    rejects: &'a [Reject],
    progress: &'a Snapshot,
}

pub fn run(args: Args) -> Outcome {
    let is_bare =
        !args.json && !args.check && args.last.is_none() && [args.run, args.cancel, args.resume] == [None; 3];
    if is_bare && std::io::stdout().is_terminal() && !std::env::var("TERM").is_ok_and(|name| name == "dumb") {
        tui::watch_runs()?;
        return Ok(Exit::Done);
    }
    let history = History::open()?;
    if let Some(id) = args.resume {
        let (job, options) = history.to_resume(id)?;
        let options = Options { cancel: cancel_on_signals()?, ..options };
        return run::one(&Loaded::from_flags(job), &options, &Telling { json: args.json, quiet: false });
    } else if let Some(id) = args.cancel {
        history.cancel(id)?;
        report::say(&format!("asked run {id} to stop"));
    } else if let Some(id) = args.run {
        show(&history, id, args.json)?;
    } else if args.check {
        let alerts = history.alerts()?;
        print(|out| match args.json {
            true => report::json_line(out, &serde_json::json!({ "alerts": alerts })),
            false => report::standing(out, &alerts, &[]),
        })?;
        return Ok(if alerts.is_empty() { Exit::Done } else { Exit::Failed });
    } else {
        let (alerts, watched) = (history.alerts()?, history.watched());
        let runs = history.runs(args.last.unwrap_or(50))?;
        print(|out| {
            if args.json {
                return report::json_line(
                    out,
                    &serde_json::json!({ "alerts": alerts, "watching": watched, "runs": runs }),
                );
            }
            report::standing(out, &alerts, &watched)?;
            if !alerts.is_empty() || !watched.is_empty() {
                writeln!(out)?;
            }
            report::run_table(out, &runs)
        })?;
    }
    Ok(Exit::Done)
}

fn show(history: &History, id: i64, json: bool) -> Result<()> {
    let run = &history.find(id)?;
    let details = history.details(run)?;
    if !json {
        return print(|out| report::run_details(out, run, &details));
    }
    let (plan, progress) = (details.plan.unwrap_or_default(), &details.snapshot);
    let (inputs, left_out) = (&plan.inputs, &plan.left_out);
    let (files, warnings, rejects) = (&plan.files, &plan.warnings, &plan.rejects);
    print(|out| {
        report::json_line(
            out,
            &Whole { run, inputs, left_out, files, links: &progress.links, warnings, rejects, progress },
        )
    })
}

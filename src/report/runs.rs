//! Run records and verifications, as `monitor` and `verify` print them.

use std::io::{self, Write};

use super::summary::{left_out_lines, link_lines, table_lines};
use super::table::Grid;
use crate::history::{Alert, Details, FileState, Outcome, Record, Verification, Watched};
use crate::text::{counted, file_size, grouped, printable, time_span};

/// With more files than this, intact ones are only counted.
const FILES_LISTED: usize = 20;

/// Writes a line for each job that needs attention, and for each that is watched.
pub fn standing(out: &mut dyn Write, alerts: &[Alert], watched: &[Watched]) -> io::Result<()> {
    for alert in alerts {
        writeln!(out, "{}", printable(&format!("{} {}", alert.file, alert.message)))?;
    }
    for job in watched {
        writeln!(out, "{} is being watched by process {}", printable(&job.file), job.pid)?;
    }
    Ok(())
}

/// Writes a line for each run.
pub fn run_table(out: &mut dyn Write, runs: &[Record]) -> io::Result<()> {
    if runs.is_empty() {
        return writeln!(out, "No runs are on record.");
    }
    let header =
        ["Run", "Job", "Outcome", "Started", "Time", "Rows", "Rejected", "Files", ""].map(String::from);
    let row = |run: &Record| {
        let named = [run.id.to_string(), run.title(), run.outcome.name().to_owned()];
        let figures = [run.written, run.rejected, run.file_count].map(grouped);
        let error = run.error.as_ref().map(ToString::to_string);
        let rest = [run.started_here(), time_span(run.seconds)].into_iter().chain(figures).chain(error);
        named.into_iter().chain(rest.filter(|_| run.outcome != Outcome::Damaged)).collect()
    };
    let rows = [header.to_vec()].into_iter().chain(runs.iter().map(row)).collect();
    Grid { rows, figures: vec![true, false, false, false, true, true, true, true, false] }.write(out)
}

/// Writes all that is known of one run.
pub fn run_details(out: &mut dyn Write, run: &Record, details: &Details) -> io::Result<()> {
    run_table(out, std::slice::from_ref(run))?;
    let mut lines = vec![format!("job file: {}", run.file)];
    lines.extend(run.error.iter().filter_map(|error| Some(format!("help: {}", error.hint.as_ref()?))));
    if let Some(plan) = &details.plan {
        for input in &plan.inputs {
            let hash = input.hash.as_ref().map_or(String::new(), |hash| format!("; hash {hash}"));
            lines.push(format!("read {}: {}{hash}", input.path, input.facts()));
        }
        lines.extend(left_out_lines(plan));
        lines.extend(link_lines(&plan.links, "written"));
        lines.extend(table_lines(plan));
        lines.extend(plan.files.iter().filter_map(|file| {
            Some(format!("{}  {}, {}", file.path, counted(file.records(), "row"), file_size(file.bytes?)))
        }));
        lines.extend(plan.warnings.iter().map(|warning| format!("warning: {warning}")));
        lines.extend(
            plan.rejects.iter().map(|reject| format!("rejected: {}: {}", reject.place, reject.reason)),
        );
    }
    lines.iter().try_for_each(|line| writeln!(out, "  {}", printable(line)))
}

/// Writes how a run's files compare with its record.
pub fn verification(out: &mut dyn Write, found: &Verification) -> io::Result<()> {
    let run = &found.run;
    writeln!(out, "Run {} of {}, started {}", run.id, printable(&run.title()), run.started_here())?;
    let listed = found
        .files
        .iter()
        .filter(|file| file.state != FileState::Intact || found.files.len() <= FILES_LISTED);
    let files = listed.map(|file| {
        let mark = if file.state == FileState::Intact { "ok " } else { "BAD" };
        format!("{mark}  {}  {}; {}", file.path, counted(file.records, "record"), file.message)
    });
    files
        .chain(link_lines(&found.links, "written"))
        .try_for_each(|line| writeln!(out, "  {}", printable(&line)))?;
    if let Some(later) = &found.later {
        writeln!(out, "  a later run, {}, is marked {}", later.id, later.outcome.name())?;
    }
    writeln!(out, "{}", found.verdict())
}

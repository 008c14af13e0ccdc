//! What is said when a plan or a run is over.

use std::io::{self, Write};
use std::time::Duration;

use anstyle::AnsiColor;

use super::{labelled, say};
use crate::engine::{Input, LinkTotals, Plan};
use crate::text::{counted, file_size, grouped, printable};

/// The most files, and rejects, that are named one by one.
const FILES_LISTED: usize = 20;
const REJECTS_LISTED: usize = 5;

/// For each link, how its rows add up. `written` is how to say that a row is written.
pub(super) fn link_lines<'a>(links: &'a [LinkTotals], written: &'a str) -> impl Iterator<Item = String> + 'a {
    links.iter().map(move |link: &LinkTotals| {
        let mut line = format!("{}: {} read", link.name, grouped(link.read));
        if link.added > 0 {
            line += &format!(" + {} added", grouped(link.added));
        }
        line += &match (link.read + link.added).saturating_sub(link.left_out + link.rejected + link.written) {
            0 => format!(" = {} {written}", grouped(link.written)),
            kept => format!(" = {} for other links", grouped(kept)),
        };
        if link.left_out > 0 {
            line += &format!(" + {} left out", grouped(link.left_out));
        }
        line += &format!(" + {} rejected", grouped(link.rejected));
        if link.rejected_files > 0 {
            line += &format!("; {} rejected whole", counted(link.rejected_files, "file"));
        }
        if let Some(age) = link.work_area_age {
            line += &format!(
                "; from a work area saved {} ago",
                indicatif::HumanDuration(Duration::from_secs(age))
            );
        }
        line
    })
}

/// What happened to each of a database's tables.
pub(super) fn table_lines(plan: &Plan) -> impl Iterator<Item = String> {
    plan.tables.iter().map(|table| format!("{}: {}", table.name, table.effect()))
}

/// The files of inboxes that are not read, and why.
pub(super) fn left_out_lines(plan: &Plan) -> Vec<String> {
    shortened(plan.left_out.iter().map(|file| format!("left out {}: {}", file.path, file.facts())).collect())
}

/// The first of these lines, and how many more there are.
fn shortened(mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > FILES_LISTED {
        let more = lines.len() - FILES_LISTED;
        lines.truncate(FILES_LISTED);
        lines.push(format!("and {} more", grouped(more as u64)));
    }
    lines
}

/// The files of inboxes: those that are new, which a plan or a run `takes`, and those that are left out.
pub(super) fn inbox_lines(plan: &Plan, takes: &str) -> Vec<String> {
    let new = plan.inputs.iter().filter(|input| input.from_inbox);
    let line = |input: &Input| format!("{takes} {}: {}", input.path, input.facts());
    [shortened(new.map(line).collect()), left_out_lines(plan)].concat()
}

/// Writes that no inbox has a new file.
pub(super) fn nothing_new(out: &mut dyn Write, plan: &Plan) -> io::Result<()> {
    writeln!(out, "No new file is in the inbox, so nothing is written")?;
    left_out_lines(plan).iter().try_for_each(|line| writeln!(out, "  {}", printable(line)))
}

/// Writes what a run wrote.
pub fn summary(out: &mut dyn Write, plan: &Plan, elapsed: Duration) -> io::Result<()> {
    if plan.has_nothing_new() {
        return nothing_new(out, plan);
    }
    if !plan.tables.is_empty() {
        let (rows, tables) = (counted(plan.records(), "row"), counted(plan.tables.len() as u64, "table"));
        writeln!(out, "Loaded {rows} into {tables} in {:.2} s", elapsed.as_secs_f64())?;
        let mut lines =
            table_lines(plan).chain(inbox_lines(plan, "took")).chain(link_lines(&plan.links, "written"));
        return lines.try_for_each(|line| writeln!(out, "  {}", printable(&line)));
    }
    let written: Vec<_> = plan.files.iter().filter_map(|file| Some((file, file.bytes?))).collect();
    let (records, bytes) =
        written.iter().fold((0, 0), |sum, (file, bytes)| (sum.0 + file.records(), sum.1 + bytes));
    let (rows, files) = (counted(records, "row"), counted(written.len() as u64, "file"));
    writeln!(out, "Wrote {rows} to {files} ({}) in {:.2} s", file_size(bytes), elapsed.as_secs_f64())?;
    let listed = written.iter().map(|(file, bytes)| {
        format!("{}  {}, {}", file.path, counted(file.records(), "row"), file_size(*bytes))
    });
    let removed = plan.removed.iter().map(|path| format!("removed {path}, which an earlier run left"));
    let mut lines = shortened(listed.collect())
        .into_iter()
        .chain(removed)
        .chain(inbox_lines(plan, "took"))
        .chain(link_lines(&plan.links, "written"));
    lines.try_for_each(|line| writeln!(out, "  {}", printable(&line)))
}

/// Says the warnings, the first rejects and any obstacle on standard error. With `json` the
/// warnings and rejects are in the result, and are not said again.
pub fn warn(plan: &Plan, json: bool) {
    let warning = |text: &str| say(&labelled("warning", AnsiColor::Yellow, text));
    if let Some(obstacle) = &plan.obstacle {
        let hint = obstacle.hint.as_ref().map(|hint| format!("; {hint}")).unwrap_or_default();
        warning(&format!("a run would stop: {obstacle}{hint}"));
    }
    if json {
        return;
    }
    for it in &plan.warnings {
        warning(&format!("{it} [{}]", it.code.as_str()));
    }
    for reject in plan.rejects.iter().take(REJECTS_LISTED) {
        say(&labelled("rejected", AnsiColor::Yellow, &format!("{}: {}", reject.place, reject.reason)));
    }
    if let Some(path) = &plan.rejects_file {
        warning(&format!("{} in all, for {path}", counted(plan.rejected(), "reject")));
    }
}

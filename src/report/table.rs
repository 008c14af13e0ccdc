//! The distribution table that `plan` prints.

use std::io::{self, Write};

use indexmap::IndexSet;
use unicode_width::UnicodeWidthStr;

use super::summary::{inbox_lines, link_lines, nothing_new};
use crate::engine::{Plan, PlanFile, PlanSheet};
use crate::text::{counted, file_size, grouped, printable, quoted};

/// With more sheets than this, each gets a line and not a column.
const SHEETS_ACROSS: usize = 4;
/// With more waves than this on a sheet, only the first and the last are named.
const WAVES_LISTED: usize = 3;

/// Rows of cells, in which the first row is the header.
pub(super) struct Grid {
    pub(super) rows: Vec<Vec<String>>,
    /// Which columns hold figures, and so are set to the right.
    pub(super) figures: Vec<bool>,
}

impl Grid {
    pub(super) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let width = |column: usize| {
            self.rows.iter().filter_map(|row| row.get(column)).map(|cell| printable(cell).width()).max()
        };
        let widths: Vec<usize> = (0..self.figures.len()).map(|column| width(column).unwrap_or(0)).collect();
        for row in &self.rows {
            let cells = row.iter().zip(&widths).zip(&self.figures).filter(|((_, width), _)| **width > 0);
            let padded = cells.map(|((cell, width), is_figure)| {
                let (cell, padding) = (printable(cell), " ".repeat(width - printable(cell).width()));
                if *is_figure { format!("{padding}{cell}") } else { format!("{cell}{padding}") }
            });
            writeln!(out, "{}", padded.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}

/// Which waves bring a sheet's records; nothing if the job has only one.
fn waves(plan: &Plan, sheet: &PlanSheet) -> String {
    let first: Vec<_> = sheet.waves.iter().take(WAVES_LISTED + 1).collect();
    let waves = match (&first[..], sheet.waves.iter().next_back()) {
        _ if plan.waves <= 1 => String::new(),
        ([only], _) => format!("w{}", only.wave),
        ([first, _, _, _], Some(last)) => format!("w{} to w{}", first.wave, last.wave),
        (few, _) => few
            .iter()
            .map(|it| format!("w{} {}", it.wave, grouped(it.records)))
            .collect::<Vec<_>>()
            .join(" + "),
    };
    if sheet.existing > 0 { format!("after {} {waves}", grouped(sheet.existing)) } else { waves }
}

fn name(file: &PlanFile) -> String {
    file.shard.map_or(file.path.clone(), |shard| format!("{} (shard {shard})", file.path))
}

/// A row for each file and a column for each sheet.
fn across(plan: &Plan, sheets: &IndexSet<&str>) -> Grid {
    let row = |first: String, cells: &dyn Fn(&str) -> [String; 2], last: String| -> Vec<String> {
        [first].into_iter().chain(sheets.iter().flat_map(|sheet| cells(sheet))).chain([last]).collect()
    };
    let mut rows = vec![row("File".into(), &|sheet| [sheet.into(), String::new()], "About".into())];
    for file in &plan.files {
        let cells = |name: &str| match file.sheets.iter().find(|sheet| sheet.name == name) {
            Some(sheet) => [grouped(sheet.records), waves(plan, sheet)],
            None => Default::default(),
        };
        rows.push(row(name(file), &cells, file_size(file.estimated_bytes)));
    }
    if plan.files.len() > 1 {
        let all = || plan.files.iter().flat_map(|file| &file.sheets);
        let total = |name: &str| {
            [
                grouped(all().filter(|sheet| sheet.name == name).map(|sheet| sheet.records).sum()),
                String::new(),
            ]
        };
        rows.push(row(
            "Total".into(),
            &total,
            file_size(plan.files.iter().map(|file| file.estimated_bytes).sum()),
        ));
    }
    Grid { rows, figures: (0..2 * sheets.len() + 2).map(|column| column % 2 == 1).collect() }
}

/// A row for each sheet.
fn down(plan: &Plan) -> Grid {
    let mut rows = vec![["File", "Sheet", "Link", "Records", ""].map(String::from).to_vec()];
    for file in &plan.files {
        rows.extend(file.sheets.iter().enumerate().map(|(position, sheet)| {
            let file = if position == 0 { name(file) } else { String::new() };
            vec![file, sheet.name.clone(), sheet.link.clone(), grouped(sheet.records), waves(plan, sheet)]
        }));
    }
    Grid { rows, figures: vec![false, false, false, true, false] }
}

/// Writes each of a database's tables with its columns, and the totals.
fn database_plan(out: &mut dyn Write, plan: &Plan) -> io::Result<()> {
    for table in &plan.tables {
        writeln!(out, "{}", printable(&format!("{} -> {}: {}", table.link, table.name, table.effect())))?;
        let mut rows = Vec::new();
        for [from, to, remark] in table.column_lines() {
            let arrow = if from.is_empty() { "" } else { "->" };
            rows.push(vec![format!("  {from}"), arrow.to_owned(), to, remark]);
        }
        Grid { rows, figures: vec![false; 4] }.write(out)?;
        writeln!(out)?;
    }
    let figures = [(plan.tables.len() as u64, "table"), (plan.waves, "wave"), (plan.records(), "row")];
    writeln!(out, "{}; nothing was written", figures.map(|(number, noun)| counted(number, noun)).join(", "))?;
    let mut lines = link_lines(&plan.links, "to write").chain(inbox_lines(plan, "takes"));
    lines.try_for_each(|line| writeln!(out, "  {}", printable(&line)))
}

/// Writes the table, the totals, and what a run would rename, replace or remove.
pub fn plan_table(out: &mut dyn Write, plan: &Plan) -> io::Result<()> {
    if !plan.tables.is_empty() {
        return database_plan(out, plan);
    }
    if plan.has_nothing_new() {
        return nothing_new(out, plan);
    }
    let sheets: IndexSet<&str> =
        plan.files.iter().flat_map(|file| &file.sheets).map(|sheet| sheet.name.as_str()).collect();
    if sheets.len() <= SHEETS_ACROSS { across(plan, &sheets) } else { down(plan) }.write(out)?;
    let figures = [(plan.files.len() as u64, "file"), (plan.waves, "wave"), (plan.records(), "row")];
    writeln!(
        out,
        "\n{}; nothing was written",
        figures.map(|(number, noun)| counted(number, noun)).join(", ")
    )?;
    let renamed =
        plan.renamed.iter().map(|it| format!("the {} for {} is {}", it.what, quoted(&it.value), it.name));
    let is_appending = |path: &String| {
        plan.files.iter().any(|file| file.path == *path && file.sheets.iter().any(|sheet| sheet.existing > 0))
    };
    let appends = plan.replaced.first().is_some_and(is_appending);
    let replaced = plan
        .replaced
        .iter()
        .map(|path| format!("{} {path}", if appends { "appends to" } else { "replaces" }));
    let removed = plan.removed.iter().map(|path| format!("removes {path}, which an earlier run left"));
    let mut lines = link_lines(&plan.links, "to write")
        .chain(inbox_lines(plan, "takes"))
        .chain(renamed)
        .chain(replaced)
        .chain(removed);
    lines.try_for_each(|line| writeln!(out, "  {}", printable(&line)))
}

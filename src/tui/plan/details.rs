//! What is said under the plan: why the selected file opens and closes, and what else to know.

use super::inputs;
use super::lists::{shares, waves};
use super::outline::{NodeKind, Outline, file_name};
use super::{Mode, State};
use crate::job::{IfExists, Job};
use crate::text::{counted, file_size, grouped, listed, quoted};
use crate::tui::app::{Notice, Tone, sentence};

/// More sheets than this in one workbook are pointed out.
const MANY_SHEETS: usize = 250;
/// The most sheets that are described at once.
const SHEETS: usize = 4;

/// A title, and some labelled lines on the selection.
pub fn of_selection(job: &Job, outline: &Outline, state: &State) -> (String, Vec<(String, String)>) {
    let plan = &outline.plan;
    let Some((file, selected)) = state.selection(outline) else { return Default::default() };
    let mode = state.mode(outline);
    if mode == Mode::Waves {
        let wave = waves(plan, state.row.at..state.row.at + 1).remove(0);
        let lines = wave.iter().take(20).map(|&(file, sheet, records)| {
            let (file, sheet) = (&plan.files[file], &plan.files[file].sheets[sheet]);
            (sheet.link.clone(), format!("{} to {} of {}", counted(records, "row"), sheet.name, file.path))
        });
        return (format!("Wave {}", grouped(state.row.at as u64 + 1)), lines.collect());
    }
    let node = state.node(outline).filter(|_| mode == Mode::Tree);
    let renamed = node.and_then(|node| outline.renamed_from(node));
    let renamed = renamed.map(|value| {
        ("Renamed".to_owned(), format!("from {}, which is not a legal name or is taken", quoted(value)))
    });
    if let Some((NodeKind::Folder { name, files }, records)) = node.map(|node| (&node.kind, node.records)) {
        let holds = (
            "Holds".to_owned(),
            format!("{} in {}", counted(records, "row"), counted(*files as u64, "file")),
        );
        return (format!("{name}/"), [holds].into_iter().chain(renamed).collect());
    }
    let file = &plan.files[file];
    let fate = match job.output.if_exists {
        _ if !outline.replaces(file) => "",
        IfExists::Append => ", added to the file that is there",
        _ => ", in place of the file that is there",
    };
    let mut lines =
        vec![("Opened".to_owned(), file.opened.clone()), ("Closed".to_owned(), file.closed.clone())];
    lines.extend(renamed);
    let on_a_sheet = node.is_some_and(|node| matches!(node.kind, NodeKind::Sheet(_)));
    let described = match file.sheets.len() {
        _ if on_a_sheet => &file.sheets[selected..=selected],
        ..=SHEETS => &file.sheets,
        _ => &[][..],
    };
    for sheet in described {
        let mut words = match sheet.span {
            Some((first, last)) if last - first + 1 == sheet.records => {
                format!("{} rows {} to {}", sheet.link, grouped(first), grouped(last))
            }
            _ => format!("{} of {}", counted(sheet.records, "row"), sheet.link),
        };
        if sheet.existing > 0 {
            words += &format!(", under the {} there", grouped(sheet.existing));
        }
        if mode == Mode::Tree && plan.waves > 1 {
            words += &format!(" ({})", shares(sheet));
        }
        lines.push((if outline.has_sheets { sheet.name.clone() } else { "Holds".into() }, words));
    }
    lines
        .push(("File".to_owned(), format!("{}, about {}{fate}", file.path, file_size(file.estimated_bytes))));
    (format!("Why {}?", file_name(&file.path)), lines)
}

/// What a run would do to files that are there, and what stands in its way.
pub fn impact(job: &Job, outline: &Outline) -> Vec<Notice> {
    let plan = &outline.plan;
    let appends = job.output.if_exists == IfExists::Append;
    let verb = if appends { "adds to" } else { "replaces" };
    let mut notes: Vec<Notice> = plan.obstacle.iter().map(|error| (Tone::Bad, sentence(error))).collect();
    notes.extend(inputs::of_inbox(plan, None).map(|words| (Tone::Plain, words)));
    if outline.loads_database {
        let changed =
            plan.tables.iter().filter(|table| table.deleted + table.updated > 0 && plan.obstacle.is_none());
        notes.extend(
            changed.map(|table| (Tone::Warning, format!("changes {}: {}", table.name, table.effect()))),
        );
        return notes;
    }
    for (verb, paths) in [(verb, &plan.replaced), ("removes", &plan.removed)] {
        if !paths.is_empty() && plan.obstacle.is_none() {
            let names = listed(paths.iter().take(3)) + if paths.len() > 3 { ", …" } else { "" };
            notes.push((Tone::Warning, format!("{verb} {}: {names}", counted(paths.len() as u64, "file"))));
        }
    }
    let appended = plan.files.iter().filter(|file| appends && outline.replaces(file));
    let mut sheets = appended.flat_map(|file| &file.sheets).filter(|_| outline.has_sheets);
    if let Some(sheet) = sheets.find(|sheet| sheet.existing == 0 && sheet.records > 0) {
        notes.push((Tone::Warning, format!("starts the sheet {}, which has no rows to add to", sheet.name)));
    }
    let most = plan.files.iter().map(|file| file.sheets.len()).max().unwrap_or(0);
    if most > MANY_SHEETS {
        notes.push((Tone::Warning, format!("one workbook gets {}", counted(most as u64, "sheet"))));
    }
    notes
}

/// Everything else that one should know before running.
pub fn notes(job: &Job, outline: &Outline) -> Vec<Notice> {
    let plan = &outline.plan;
    let mut notes = impact(job, outline);
    if plan.rejected() > 0 {
        let file = plan.rejects_file.as_deref().unwrap_or("the rejects file");
        notes.push((Tone::Warning, format!("{} set aside in {file}", counted(plan.rejected(), "reject"))));
    }
    if !plan.renamed.is_empty() {
        let some = listed(
            plan.renamed
                .iter()
                .take(8)
                .map(|renaming| format!("{} → {}", quoted(&renaming.value), renaming.name)),
        );
        notes.push((Tone::Plain, format!("{} renamed: {some}", counted(plan.renamed.len() as u64, "value"))));
    }
    let saved = plan.links.iter().filter_map(|link| Some((&link.name, link.work_area_age?)));
    notes.extend(saved.map(|(name, age)| {
        (
            Tone::Plain,
            format!("{name} comes from a work area saved {} ago", crate::text::time_span(age as f64)),
        )
    }));
    notes.extend(plan.warnings.iter().take(10).map(|warning| (Tone::Warning, warning.to_string())));
    notes
}

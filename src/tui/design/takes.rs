//! What a column can take in place of a value, with a real example of each.

use std::ops::ControlFlow;

use super::layout::Page;
use crate::diagnostic::Result;
use crate::engine::{self, Scope};
use crate::job::{ColumnEntry, ColumnRef, ColumnSpec, Job, Many, OnError, Take};
use crate::parallel::Cancel;
use crate::source::Request;
use crate::source::workbook::Workbook;
use crate::tui::app::App;
use crate::tui::preview::{reading, rereadable};
use crate::tui::source_kind::SourceKind;
use crate::tui::widgets::{Item, fit};

/// How many columns and rows are searched for a comment, a formula or a hyperlink.
const SEARCHED_COLUMNS: usize = 30;
const SEARCHED_ROWS: u64 = 500;

/// What each take gives for one link.
#[derive(Default)]
pub struct Examples {
    /// The part of the job that they were read for.
    reading: Job,
    found: Vec<Example>,
}

struct Example {
    take: Take,
    /// The first column in which a `cell.*` take has a value.
    column: Option<String>,
    value: String,
}

impl Examples {
    /// The column to start a `cell.*` take on.
    pub fn column(&self, take: &str) -> Option<String> {
        self.found.iter().find(|example| example.take.to_string() == take)?.column.clone()
    }
}

/// What a link's columns can take in place of a value, each with a real value once that is known.
pub fn list(app: &App, link: usize) -> Vec<Item> {
    let is_workbook = SourceKind::of(app.job(), link) == SourceKind::Workbook;
    let found = &app.design.examples.found;
    let known = Take::ALL.into_iter().map(|(_, take, help)| (take, help));
    let custom = found
        .iter()
        .filter(|example| matches!(example.take, Take::Custom(_)))
        .map(|example| (example.take.clone(), "A custom property"));
    let item = |(take, help): (Take, &str)| match found.iter().find(|example| example.take == take) {
        Some(Example { column, value, .. }) => {
            let column = column.as_ref().map(|column| format!(" (in {column})")).unwrap_or_default();
            (false, Item::new(take.to_string(), format!("= {}{column}", fit(value, 48))))
        }
        None => (
            true,
            Item::new(
                take.to_string(),
                if found.is_empty() { help.to_owned() } else { format!("{help}; empty here") },
            ),
        ),
    };
    let mut items: Vec<_> =
        known.chain(custom).filter(|(take, _)| is_workbook || !take.needs_workbook()).map(item).collect();
    items.sort_by_key(|&(is_empty, _)| is_empty);
    items.into_iter().map(|(_, item)| item).collect()
}

/// Has the examples read while a link's columns are being edited.
pub fn follow(app: &mut App) {
    let (section, job) = (app.design.section, app.job());
    let Some(table) =
        app.preview.rows(section.link).filter(|_| matches!(section.page, Page::Columns | Page::Column))
    else {
        return;
    };
    let wanted = reading(job, section.link);
    if wanted == app.design.examples.reading
        || job.is_query(section.link)
        || !job.links[section.link].from.is_empty()
    {
        return;
    }
    let job = Job { links: wanted.links.clone(), ..job.clone() };
    let columns: Vec<String> =
        table.columns().iter().take(SEARCHED_COLUMNS).map(|column| column.name.clone()).collect();
    app.design.examples = Examples { reading: wanted, found: Vec::new() };
    app.spawn("takes", move |work| {
        // Without them the list still has each take's help.
        let found = examples(job, &columns, &work.cancel).unwrap_or_default();
        work.send(|app| app.design.examples.found = found);
    });
}

fn examples(mut job: Job, columns: &[String], cancel: &Cancel) -> Result<Vec<Example>> {
    rereadable(&job, 0)?;
    let request = Request::new(job.resolve(), 0, cancel).glancing();
    let (files, is_workbook) = (request.files()?, SourceKind::of(&job, 0) == SourceKind::Workbook);
    let mut takes: Vec<Take> = Take::ALL
        .into_iter()
        .map(|(_, take, _)| take)
        .filter(|take| is_workbook || !take.needs_workbook())
        .collect();
    let mut workbooks = files.iter().take_while(|_| is_workbook && cancel.check().is_ok());
    if let Some(workbook) = workbooks.find_map(|entry| Workbook::open(entry, request.link()).ok()) {
        takes.extend(workbook.properties()?.custom.into_iter().map(|(name, _)| Take::Custom(name)));
    }
    let of_columns = |take: Take| {
        let columns: Vec<_> = if matches!(take, Take::Cell(_)) {
            columns.iter().cloned().map(Some).collect()
        } else {
            vec![None]
        };
        columns.into_iter().map(move |column| Example { take: take.clone(), column, value: String::new() })
    };
    let mut examples: Vec<Example> = takes.into_iter().flat_map(of_columns).collect();
    let entry = |(index, example): (usize, &Example)| {
        let (take, column) = (Some(example.take.to_string()), example.column.clone().map(ColumnRef::Name));
        ColumnEntry::Spec(Box::new(ColumnSpec {
            name: Some(index.to_string()),
            take,
            column,
            ..ColumnSpec::default()
        }))
    };
    job.links[0].on_error = OnError::Reject;
    job.links[0].columns = examples.iter().enumerate().map(entry).collect();
    (job.links[0].limit, job.output.partition_by) = (Some(SEARCHED_ROWS), Many::default());
    engine::browse(&job, Scope::Link(0), cancel, &mut |page| {
        for (index, cell) in page.rows.iter().flat_map(Iterator::enumerate) {
            if let Some(example) = examples.get_mut(index).filter(|example| example.value.is_empty()) {
                example.value = cell.text.to_owned();
            }
        }
        ControlFlow::Continue(())
    })?;
    examples.retain(|example| !example.value.is_empty());
    Ok(examples)
}

//! The values of the columns that are not the table's own: a label's, a cell's or a take's.

use std::ops::ControlFlow;

use crate::diagnostic::Result;
use crate::engine::{self, Scope};
use crate::job::{ColumnEntry, ColumnPick, ColumnSpec, Job, OnError};
use crate::parallel::Cancel;
use crate::tui::app::App;
use crate::tui::data::Table;
use crate::tui::design::layout::Page;
use crate::tui::preview::{reading, rereadable};

/// How many rows are read for them.
const ROWS: u64 = 20;

/// The first rows of one link's taken columns, each named by its entry's number.
#[derive(Default)]
pub struct Taken {
    /// The job that they were read with.
    job: Job,
    table: Table,
}

impl Taken {
    /// The rows, and the column among them of an entry of `columns`.
    pub fn column(&self, entry: usize) -> Option<(&Table, usize)> {
        Some((&self.table, self.table.position(&entry.to_string())?))
    }
}

/// Has them read while a link's columns are in view.
pub fn follow(app: &mut App) {
    let (section, job) = (app.design.section, app.job());
    if section.page != Page::Columns || app.preview.rows(section.link).is_none() {
        return;
    }
    let mut wanted = reading(job, section.link);
    let link = &mut wanted.links[0];
    (link.on_error, link.limit) = (OnError::Reject, Some(ROWS));
    for (entry, pick) in job.links[section.link].picks().enumerate() {
        if let ColumnPick::One(spec) = pick
            && (spec.is_fixed() || spec.take.is_some())
        {
            let spec = ColumnSpec { name: Some(entry.to_string()), kind: None, ..*spec };
            link.columns.push(ColumnEntry::Spec(Box::new(spec)));
        }
    }
    if wanted == app.design.taken.job {
        return;
    }
    let whole = Job { links: wanted.links.clone(), ..job.clone() };
    app.design.taken = Taken { job: wanted, table: Table::default() };
    if whole.links[0].columns.is_empty() {
        return app.stop("taken");
    }
    app.spawn("taken", move |work| {
        // The plan says what is wrong, if they cannot be read.
        let table = first_rows(whole, &work.cancel).unwrap_or_default();
        work.send(|app| app.design.taken.table = table);
    });
}

fn first_rows(mut job: Job, cancel: &Cancel) -> Result<Table> {
    rereadable(&job, 0)?;
    job.output.partition_by = Default::default();
    let mut table = Table::default();
    engine::browse(&job, Scope::Link(0), cancel, &mut |page| {
        table.push(page);
        ControlFlow::Continue(())
    })?;
    Ok(table)
}

//! The rows after a step: a quick sample at each change, and then the real ones.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};

use super::ask::Change;
use super::step::Position;
use crate::diagnostic::{Error, Result};
use crate::engine::{self, Sampler, Scope};
use crate::job::Job;
use crate::parallel::Cancel;
use crate::tui::app::App;
use crate::tui::data::{Profile, Table};
use crate::tui::dialogs::wait_for;
use crate::tui::preview::{reaches_out, rereadable};

const SAMPLE: &str = "step sample";
const EXACT: &str = "step rows";
/// More rows than any grid shows.
const SCREENFUL: usize = 200;

/// What the grid under the steps shows.
#[derive(Default)]
pub struct Shown {
    /// The job and the position that rows were last asked for.
    asked: Option<(Arc<Job>, Position)>,
    /// The last rows that could be made. They stay while a formula is unfinished.
    pub table: Option<Table>,
    /// Whether they were made from the source's first rows only.
    pub is_sample: bool,
    /// Whether they are from before a change that gives none.
    pub is_outdated: bool,
    /// Why there are no newer or no exact ones.
    pub error: Option<Error>,
    wants_exact: bool,
}

impl Shown {
    /// Has the rows read again.
    pub fn forget(&mut self) {
        self.asked = None;
    }
}

/// The rows that reach a position, made from the source's first rows. It is `complete` if those were all.
pub fn sample(sampler: &Mutex<Sampler>, job: &Job, position: Position, cancel: &Cancel) -> Result<Table> {
    for link in 0..job.links.len() {
        rereadable(job, link)?;
    }
    let mut sampler = sampler.lock().unwrap_or_else(PoisonError::into_inner);
    cancel.check()?;
    let sample = sampler.sample(job, position.link, position.index, cancel)?;
    let mut table = Table::default();
    table.push(sample.page);
    table.complete = sample.is_whole;
    Ok(table)
}

/// The first of the rows that really reach a position.
fn first_rows(job: &Job, position: Position, cancel: &Cancel) -> Result<Table> {
    let mut table = Table::default();
    engine::browse(job, position.scope(), cancel, &mut |page| {
        table.push(page);
        if table.end() < SCREENFUL { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    Ok(table)
}

/// Gives `then` a sample of the rows that reach a position.
pub fn reaching(app: &mut App, position: Position, then: impl FnOnce(&mut App, Table) + 'static) {
    let (job, sampler) = (Arc::clone(app.draft.job()), Arc::clone(&app.preview.sampler));
    wait_for(app, move |cancel| sample(&sampler, &job, position, cancel), then);
}

/// The same, for the step that a change is about.
pub fn before(app: &mut App, change: Change, then: impl FnOnce(&mut App, Change, Table) + 'static) {
    reaching(app, change.position, |app, table| then(app, change, table));
}

/// Gives `then` the profile of a column, over all the rows in `scope`.
pub fn profile(
    app: &mut App,
    scope: Scope,
    column: usize,
    then: impl FnOnce(&mut App, Arc<Profile>) + 'static,
) {
    let job = Arc::clone(app.draft.job());
    wait_for(app, move |cancel| Profile::read(&job, scope, column, cancel).map(Arc::new), then);
}

/// Keeps the grid in line with the job and the selected step.
pub fn follow(app: &mut App, position: Position) {
    let job = Arc::clone(app.draft.job());
    let wanted = Some((Arc::clone(&job), position));
    // The counts come first, since both may have to read everything. Nothing remote is read for a mere trial.
    let must_wait = app.is_busy("plan") || app.draft.is_trying() && reaches_out(&job);
    let shown = &mut app.design.steps.shown;
    if shown.asked != wanted {
        (shown.asked, shown.wants_exact) = (wanted, false);
        app.stop(EXACT);
        fetch_sample(app, job, position);
    } else if shown.wants_exact && !must_wait {
        shown.wants_exact = false;
        fetch_exact(app, job, position);
    }
}

fn fetch_sample(app: &mut App, job: Arc<Job>, position: Position) {
    let problem_of = |index| super::problem_in(app.draft.problems(), Position { index, ..position });
    let problem = (0..position.index).find_map(problem_of).cloned();
    let sampler = Arc::clone(&app.preview.sampler);
    app.spawn(SAMPLE, move |work| {
        let result = problem.map_or_else(|| sample(&sampler, &job, position, &work.cancel), Err);
        work.send(move |app| {
            let shown = &mut app.design.steps.shown;
            shown.is_outdated = result.is_err();
            match result {
                Ok(table) => {
                    // Even a whole sample is read again if that is cheap, in case its file has changed.
                    shown.wants_exact = !table.complete || !reaches_out(&job);
                    shown.is_sample = !table.complete;
                    (shown.table, shown.error) = (Some(table), None);
                    super::show_own_column(app, position);
                }
                Err(error) => shown.error = Some(error),
            }
        });
    });
}

fn fetch_exact(app: &mut App, job: Arc<Job>, position: Position) {
    app.spawn(EXACT, move |work| {
        let result = first_rows(&job, position, &work.cancel);
        work.send(move |app| {
            let shown = &mut app.design.steps.shown;
            shown.is_sample = result.is_err();
            match result {
                Ok(table) => shown.table = Some(table),
                Err(error) => shown.error = Some(error),
            }
        });
    });
}

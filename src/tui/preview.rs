//! The plan and each link's first rows, kept up to date in the background as the job changes.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::app::{App, Tone};
use super::data::{self, Table};
use super::effect::Work;
use super::plan::Outline;
use super::secrets::refuse_secret;
use crate::diagnostic::{Error, Result};
use crate::engine::{self, Plan, Planner, Sampler, Scope};
use crate::job::{Job, Link, ReadOptions};
use crate::work_area::Saved;

/// How long counting waits after a key in a formula, so that the sample has the cores to itself.
const TYPING_PAUSE: Duration = Duration::from_millis(50);

/// What is known of the job's data.
#[derive(Default)]
pub struct Preview {
    /// The newest plan. While `outdated`, it is of the job as it was before the last change.
    pub outline: Option<Arc<Outline>>,
    pub outdated: bool,
    /// Why the job cannot be planned, as only reading its sources showed.
    pub failure: Option<Error>,
    /// Why there is no preview, although nothing is wrong.
    pub withheld: Option<String>,
    /// The work area of each link, as of the last plan.
    pub saved: Vec<Option<Saved>>,
    /// Each link's first rows, for trying steps on.
    pub sampler: Arc<Mutex<Sampler>>,
    planner: Arc<Mutex<Planner>>,
    /// The job that was last followed, and whether it was free of problems.
    planned: Option<(Arc<Job>, bool)>,
    /// By link: what decides how it is read, and its first rows once they have been.
    samples: Vec<(Job, Option<Result<Table>>)>,
}

impl Preview {
    /// The plan of the job as it stands, exact or not.
    pub fn plan(&self) -> Option<&Plan> {
        self.current().map(|outline| &outline.plan)
    }

    /// That plan, arranged for showing.
    pub fn current(&self) -> Option<&Arc<Outline>> {
        self.outline.as_ref().filter(|_| !self.outdated)
    }

    /// The same, once its counts are final.
    pub fn exact(&self) -> Option<&Arc<Outline>> {
        self.current().filter(|outline| outline.plan.exact)
    }

    /// A link's first rows, before `columns`; `None` until they have been read.
    pub fn sample(&self, link: usize) -> Option<&Result<Table>> {
        self.samples.get(link)?.1.as_ref()
    }

    /// The same, if they could be read.
    pub fn rows(&self, link: usize) -> Option<&Table> {
        self.sample(link)?.as_ref().ok()
    }

    /// Has the plan made again, because the destination may have changed.
    pub fn replan(&mut self) {
        self.planned = None;
    }

    /// The same, for the sources as they are now. The planner sees that a file has changed, but not a database.
    pub fn replan_afresh(&mut self, job: &Job) {
        if (0..job.links.len()).any(|link| job.is_query(link)) {
            self.planner = Arc::default();
        }
        self.sampler = Arc::default();
        self.replan();
    }
}

/// Drops all that is known of the data, and the work whose replies would add to it.
pub fn forget(app: &mut App) {
    ["plan", "sample"].into_iter().for_each(|slot| app.stop(slot));
    app.preview = Preview::default();
    app.data.forget();
    app.design.steps.shown.forget();
}

/// Starts whatever the last change to the job calls for.
pub fn follow(app: &mut App) {
    let job = Arc::clone(app.draft.job());
    let now = Some((Arc::clone(&job), app.draft.problems().is_empty()));
    if app.preview.planned == now {
        return;
    }
    app.preview.outdated = true;
    let is_held_back = (app.design.is_typing() || app.draft.is_trying()) && reaches_out(&job);
    if is_held_back {
        app.preview.withheld = Some("nothing connects until the change is accepted".to_owned());
        // What half a URL gave, as a file's name, is no plan for a database.
        app.preview.outline.take_if(|outline| outline.loads_database != job.loads_database());
    }
    // Someone who is waiting for rows gets them first.
    if is_held_back || data::is_awaited(app) {
        app.preview.planned = None;
        return app.stop("plan");
    }
    app.preview.planned = now;
    (app.preview.failure, app.preview.withheld) = (None, None);
    sample(app, &job);
    if !app.draft.problems().is_empty() {
        return app.stop("plan");
    }
    let planner = Arc::clone(&app.preview.planner);
    let pause = if app.design.steps.typing.is_some() { TYPING_PAUSE } else { Duration::ZERO };
    app.spawn("plan", move |work| {
        std::thread::sleep(pause);
        plan(&job, &planner, work)
    });
}

/// Whether reading or planning the job would connect to anything.
pub fn reaches_out(job: &Job) -> bool {
    let sources = job.links.iter().flat_map(|link| link.source.iter());
    sources.chain([&job.output.path]).chain(&job.output.template).any(|path| job.expand(path).contains(":/"))
}

/// Refuses a link whose rows can be read only once, which leaves them to the run.
pub fn rereadable(job: &Job, index: usize) -> Result<()> {
    let once = |source: &String| {
        let source = job.expand(source);
        let path = job.folder().join(source.strip_prefix("file://").unwrap_or(&source));
        source == "-" || path.metadata().is_ok_and(|facts| !facts.is_file() && !facts.is_dir())
    };
    if !job.links[index].source.iter().any(once) {
        return Ok(());
    }
    Err(Error::failed(format!(
        "{} reads a pipe, so it has no preview: looking would use its rows up",
        job.link_name(index)
    )))
}

fn plan(job: &Job, planner: &Mutex<Planner>, work: &Work) {
    if let Err(reason) = (0..job.links.len()).try_for_each(|link| rereadable(job, link)) {
        return work
            .send(move |app| (app.preview.outline, app.preview.withheld) = (None, Some(reason.to_string())));
    }
    let mut show = |plan| {
        let outline = Arc::new(Outline::new(job, plan));
        work.send(|app| (app.preview.outline, app.preview.outdated) = (Some(outline), false));
    };
    let mut planner = planner.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    match work.cancel.check().and_then(|()| planner.plan(job, &work.cancel, &mut show)) {
        Ok(plan) => show(plan),
        Err(error) => work.send(|app| {
            (app.preview.failure, app.preview.outdated) = (Some(error), true);
            app.notice.take_if(|notice| notice.0 == Tone::Good);
        }),
    }
    let saved = super::design::work_area::survey(job);
    work.send(|app| app.preview.saved = saved);
}

/// The part of the job that decides what a link's source gives.
pub fn reading(job: &Job, index: usize) -> Job {
    let Link { source, from, read, array_field, security, .. } = job.links[index].clone();
    let read = ReadOptions { propagate: false, ..read };
    let link = Link { source, from, read, array_field, security, ..Link::default() };
    // Rows that are taken from other links depend on all of those.
    let others =
        job.links.iter().filter(|other| !link.from.is_empty() && **other != job.links[index]).cloned();
    let links = [link.clone()].into_iter().chain(others).collect();
    Job { params: job.params.clone(), links, ..Job::default() }
}

fn sample(app: &mut App, job: &Arc<Job>) {
    let wanted: Vec<Job> = (0..job.links.len()).map(|link| reading(job, link)).collect();
    let known = &app.preview.samples;
    let same = known.iter().map(|(reading, _)| reading).eq(&wanted);
    // A failure may have come of something else in the job, so it is tried again.
    if same && !known.iter().any(|(_, sample)| matches!(sample, Some(Err(_)))) {
        return;
    }
    let kept =
        |reading: &Job| known.iter().find(|known| known.0 == *reading)?.1.clone().filter(Result::is_ok);
    app.preview.samples = wanted.into_iter().map(|reading| (reading.clone(), kept(&reading))).collect();
    let missing: Vec<usize> =
        (0..job.links.len()).filter(|&link| app.preview.sample(link).is_none()).collect();
    let job = Arc::clone(job);
    app.spawn("sample", move |work| {
        for link in missing {
            let sample = first_rows(&job, link, work);
            work.send(move |app| app.preview.samples[link].1 = Some(sample));
        }
    });
}

fn first_rows(job: &Job, link: usize, work: &Work) -> Result<Table> {
    rereadable(job, link)?;
    job.links[link].source.iter().try_for_each(|source| refuse_secret(source))?;
    let has_input = !job.links[link].source.is_empty() || !job.links[link].from.is_empty();
    if !has_input || job.is_query(link) && job.links[link].query.is_none() {
        return Err(Error::invalid("there is nothing to read yet"));
    }
    let mut table = Table::default();
    engine::browse(job, Scope::Source(link), &work.cancel, &mut |page| {
        table.push(page);
        if table.end() < table.stretch() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    table.complete = table.end() < table.stretch();
    if job.links[link].array_field.is_some() {
        let mut folded = job.clone();
        folded.links[link].array_field = None;
        engine::browse(&folded, Scope::Source(link), &work.cancel, &mut |page| {
            table.outer_columns = page.columns.len();
            ControlFlow::Break(())
        })?;
    }
    Ok(table)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tui::draft::Draft;
    use crate::tui::effect::Effect;
    use crate::tui::update::update;

    #[test]
    fn first_rows_that_were_on_their_way_are_dropped_when_the_sources_are_read_again() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.csv"), "id\n1\n").unwrap();
        let text = "output.path = 'out.xlsx'\n[[link]]\nsource = 'a.csv'\n";
        let mut app = App::default();
        app.draft = Draft::stored(folder.path().join("job.toml"), text.into());
        follow(&mut app);
        let (sender, replies) = crossbeam_channel::unbounded();
        for effect in std::mem::take(&mut app.effects) {
            if let Effect::Work(task) = effect
                && task.slot == "sample"
            {
                task.start(&sender);
            }
        }
        let reply = replies.recv().unwrap();
        forget(&mut app);
        update(&mut app, reply);
        assert!(app.preview.sample(0).is_none() && app.is_busy("sample"));
    }
}

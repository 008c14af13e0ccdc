//! The Run screen: starting a run, watching it, and cancelling it.

mod confirm;
pub mod view;

use std::io::IsTerminal;
use std::sync::Arc;
use std::time::Duration;

pub use confirm::confirm;
use crossbeam_channel::{RecvTimeoutError, bounded};
use ratatui::layout::Rect;
use view::{Pace, View};

use super::app::{App, Notice, Tone};
use super::effect::{Work, crashed};
use super::keys::{Action, Context};
use super::plan::Outline;
use super::problems;
use super::screen::{Parts, Screen};
use super::update::Input;
use super::widgets::{Canvas, Cursor};
use crate::diagnostic::{Cause, Error, Result};
use crate::engine::{self, Options, Plan, Progress, Snapshot, Stage};
use crate::history;
use crate::job::Job;
use crate::store::Agreed;

/// The slot of the thread that runs the job.
pub const SLOT: &str = "run";
const TICK: Duration = Duration::from_millis(100);

pub const SCREEN: Parts = Parts { context: |_| Context::Run, offers, update, draw, status };

#[derive(Default)]
pub struct State {
    /// The newest snapshot; none until a run has been started.
    snapshot: Option<Snapshot>,
    pace: Pace,
    /// The plan that the run started from, if it was exact by then.
    planned: Option<Arc<Outline>>,
    outcome: Option<Result<Plan>>,
    cancelling: bool,
    frozen: Option<(Snapshot, Pace)>,
    warnings_only: bool,
    /// How far back from the newest the events are scrolled.
    events: Cursor,
}

impl State {
    /// How the last run ended, once it has.
    pub fn outcome(&self) -> Option<&Result<Plan>> {
        self.outcome.as_ref()
    }

    fn observe(&mut self, snapshot: Snapshot) {
        self.pace.observe(&snapshot);
        self.snapshot = Some(snapshot);
    }

    fn view(&self) -> Option<View<'_>> {
        let (snapshot, pace) = self
            .frozen
            .as_ref()
            .map(|frozen| (&frozen.0, &frozen.1))
            .or(self.snapshot.as_ref().zip(Some(&self.pace)))?;
        let outcome = self.outcome.as_ref().filter(|_| self.frozen.is_none());
        let plan = outcome
            .and_then(|outcome| outcome.as_ref().ok())
            .or(self.planned.as_ref().map(|outline| &outline.plan));
        let error = outcome.and_then(|outcome| outcome.as_ref().err());
        Some(View { snapshot, plan, error, pace, warnings_only: self.warnings_only, events: &self.events })
    }
}

pub fn is_running(app: &App) -> bool {
    app.is_busy(SLOT) && app.run.outcome.is_none()
}

pub fn cancel(app: &mut App) {
    app.interrupt(SLOT);
    app.run.cancelling = true;
}

/// Starts the run. It publishes nothing if it would replace or remove other files than were `agreed`.
fn start(app: &mut App, resume: bool, agreed: Option<Agreed>) {
    let planned = app.preview.exact().cloned();
    app.run = State { snapshot: Some(Snapshot::default()), planned, ..State::default() };
    app.screen = Screen::Run;
    // The run needs the cores more than an unfinished preview does.
    app.stop("plan");
    let (job, recorded) = (Arc::clone(app.draft.job()), app.settings.records_runs);
    app.spawn(SLOT, move |work| {
        let options = Options { cancel: work.cancel.clone(), resume, agreed, ..Options::default() };
        let (progress, run) = (Progress::default(), if recorded { history::run } else { engine::run });
        let outcome = runnable(&job).and_then(|()| watch(work, &progress, || run(&job, &options, &progress)));
        let snapshot = progress.snapshot();
        work.send(|app| {
            app.run.observe(snapshot);
            (app.run.outcome, app.run.frozen) = (Some(outcome), None);
            app.preview.replan();
        });
    });
}

/// The designer has the terminal, so a run cannot read or write there.
fn runnable(job: &Job) -> Result<()> {
    let typed = job.links.iter().any(|link| link.is_pipe()) && std::io::stdin().is_terminal();
    if typed || job.expand(&job.output.path) == "-" {
        return Err(Error::invalid("a job on standard input or output cannot run inside the designer")
            .hint("save it, and use `sheetwave run`"));
    }
    Ok(())
}

/// Runs on a thread of its own, while this one sends snapshots. The last is left for the outcome to
/// bring, so that the screen never says "done" while the run is still winding up.
fn watch(work: &Work, progress: &Progress, run: impl FnOnce() -> Result<Plan> + Send) -> Result<Plan> {
    let (running, ended) = bounded::<()>(0);
    std::thread::scope(|scope| {
        let runner = scope.spawn(|| {
            let _until_the_end = running;
            run()
        });
        while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            let snapshot = progress.snapshot();
            if matches!(snapshot.stage, Stage::Starting | Stage::Writing | Stage::Publishing) {
                work.send(|app| app.run.observe(snapshot));
            }
        }
        runner.join().unwrap_or_else(|panic| Err(crashed(&*panic)))
    })
}

fn offers(app: &App, action: Action) -> bool {
    match action {
        Action::Cancel | Action::Freeze => is_running(app),
        Action::Run | Action::Resume => !is_running(app),
        Action::WarningsOnly | Action::Copy => app.run.snapshot.is_some(),
        Action::Enter => app.run.outcome.as_ref().is_some_and(|outcome| match outcome {
            Ok(plan) => !problems::tally(plan).is_empty(),
            Err(error) => error.cause != Cause::Cancelled,
        }),
        _ => true,
    }
}

fn update(app: &mut App, input: &Input) -> bool {
    let (&Input::Action(action), state) = (input, &mut app.run) else { return false };
    match action {
        Action::Cancel => cancel(app),
        Action::Freeze if state.frozen.take().is_none() => {
            state.frozen = state.snapshot.clone().zip(Some(state.pace.clone()))
        }
        Action::Freeze => {}
        Action::WarningsOnly => {
            (state.warnings_only, state.events) = (!state.warnings_only, Cursor::default())
        }
        Action::Enter => problems::list(app),
        Action::Copy => {
            let text = state.view().map(|view| view.as_text()).unwrap_or_default();
            app.copy("the summary and the events", text);
        }
        _ => {
            let count = state.view().map_or(0, |view| view.shown_events().len());
            return view::scroll(&mut state.events, action, count);
        }
    }
    true
}

fn draw(app: &App, canvas: &mut Canvas, area: Rect) {
    match app.run.view() {
        Some(view) => view.draw(canvas, area),
        None => {
            let mut inner = canvas.panel(area, "Run", true);
            let words = format!(
                "Nothing has run yet. Press {} to see what would be written, and to start.",
                app.settings.keymap.key(Action::Run)
            );
            canvas.paragraph(&mut inner, &words, canvas.theme.muted);
        }
    }
}

fn status(app: &App) -> Notice {
    let state = &app.run;
    match &state.outcome {
        _ if state.snapshot.is_none() => problems::status(app),
        None if state.cancelling => (Tone::Warning, "cancelling…".into()),
        None if state.frozen.is_some() => (Tone::Warning, "the view is frozen; the run goes on".into()),
        None => (Tone::Plain, "running".into()),
        Some(Ok(plan)) if problems::tally(plan).is_empty() => {
            (Tone::Good, format!("done, with no warnings{}", whereabouts(app, plan)))
        }
        Some(Ok(plan)) => {
            (Tone::Warning, format!("done, with {}{}", problems::tally(plan), whereabouts(app, plan)))
        }
        Some(Err(error)) if error.cause == Cause::Cancelled => (Tone::Warning, "cancelled".into()),
        Some(Err(_)) => (Tone::Bad, "failed".into()),
    }
}

/// The folder that holds all the files. The job's paths start from its own, which need not be where the user is.
fn whereabouts(app: &App, plan: &Plan) -> String {
    let shared = view::shared_folder(plan.files.iter().map(|file| file.path.as_str()));
    let folder = if shared.contains("://") { shared.into() } else { app.job().folder().join(shared) };
    let folder = folder.strip_prefix(&app.folder).unwrap_or(&folder).to_string_lossy();
    if folder.is_empty() {
        String::new()
    } else {
        format!(" · see {}", folder.trim_end_matches(std::path::is_separator))
    }
}

//! The monitor: this user's running and past runs, in whichever process they ran.

mod actions;
mod view;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::app::{App, Notice, Tone, sentence};
use super::keys::{Action, Context};
use super::plan::inputs;
use super::problems;
use super::run::view::{Pace, View, scroll};
use super::screen::{Parts, Screen};
use super::update::Input;
use super::widgets::Cursor;
use crate::diagnostic::{Error, Result};
use crate::history::{Alert, Details, History, Outcome, Record, Watched};

const RUNS_SHOWN: u32 = 500;
/// How often the records are read again.
const TICK: Duration = Duration::from_millis(400);
/// How often alerts are worked out again while no run starts or ends. That reads every record.
const ALERTS_EVERY: Duration = Duration::from_secs(10);

pub const SCREEN: Parts = Parts { context: |_| Context::Monitor, offers, update, draw: view::draw, status };

#[derive(Default)]
pub struct State {
    /// Those that are running, then the others, newest first; none until they have been read.
    runs: Option<Result<Vec<Record>>>,
    /// The jobs that need attention, and when that was worked out.
    alerts: Option<(Vec<Alert>, Instant)>,
    watched: Vec<Watched>,
    /// The run that the cursor stays on as new ones arrive; without one it stays on the first.
    pinned: Option<i64>,
    cursor: Cursor,
    shown: Option<Shown>,
    /// Whether the selected run has the whole screen.
    zoomed: bool,
    warnings_only: bool,
    events: Cursor,
    /// The screen that it was opened from; none if the program started here.
    came_from: Option<Screen>,
}

/// The selected run in full.
struct Shown {
    run: Record,
    details: Details,
    /// What stopped it, or keeps it from being shown.
    error: Option<Error>,
    pace: Pace,
}

impl Shown {
    fn read(history: &History, run: Record) -> Shown {
        let details = history.details(&run);
        let error = match run.outcome {
            Outcome::Cancelled => Some(Error::cancelled()),
            Outcome::Crashed => Some(
                Error::failed(format!("its process, {}, died", run.pid))
                    .hint("resuming keeps the files that it finished"),
            ),
            _ => run.error.clone().or(details.as_ref().err().cloned()),
        };
        Shown { run, details: details.unwrap_or_default(), error, pace: Pace::default() }
    }
}

impl State {
    fn runs(&self) -> &[Record] {
        self.runs.iter().flatten().next().map_or(&[], Vec::as_slice)
    }

    fn selected(&self) -> Option<&Record> {
        self.runs().get(self.cursor.at)
    }

    fn shown(&self) -> Option<&Shown> {
        self.shown.as_ref().filter(|shown| self.selected().is_some_and(|run| run.id == shown.run.id))
    }

    fn view(&self) -> Option<View<'_>> {
        let Shown { details, error, pace, .. } = self.shown()?;
        let (snapshot, plan) = (&details.snapshot, details.plan.as_ref());
        Some(View {
            snapshot,
            plan,
            error: error.as_ref(),
            pace,
            warnings_only: self.warnings_only,
            events: &self.events,
        })
    }

    fn take_in(&mut self, runs: Vec<Record>, at: usize, shown: Option<Shown>) {
        (self.runs, self.cursor.at) = (Some(Ok(runs)), at);
        let Some(mut shown) = shown else { return };
        if let Some(before) = self.shown.take().filter(|before| before.run.id == shown.run.id) {
            shown.pace = before.pace;
        }
        shown.pace.observe(&shown.details.snapshot);
        self.shown = Some(shown);
    }
}

/// Goes to the monitor from another screen.
pub fn open(app: &mut App) {
    let came_from = app.screen;
    begin(app);
    app.monitor.came_from = Some(came_from);
}

/// Makes the monitor the first screen.
pub fn begin(app: &mut App) {
    (app.screen, app.monitor) = (Screen::Monitor, State::default());
    refresh(app);
}

fn state_folder(app: &App) -> PathBuf {
    app.settings.folders.state.clone()
}

/// Reads the records, and goes on doing so for as long as the monitor is on show.
fn refresh(app: &mut App) {
    if app.screen != Screen::Monitor {
        return;
    }
    let (folder, pinned) = (state_folder(app), app.monitor.pinned);
    let known = app.monitor.shown.as_ref().map(|shown| shown.run.clone());
    let outcomes = |runs: &[Record]| Vec::from_iter(runs.iter().map(|run| (run.id, run.outcome)));
    let before = outcomes(app.monitor.runs());
    let alerts = app.monitor.alerts.clone().filter(|(_, since)| since.elapsed() < ALERTS_EVERY);
    app.spawn("runs", move |work| {
        let found = History::within(&folder).and_then(|history| {
            let mut runs = history.runs(RUNS_SHOWN)?;
            runs.sort_by_key(|run| run.outcome != Outcome::Running);
            let at = runs.iter().position(|run| Some(run.id) == pinned).unwrap_or(0);
            let changed = runs.get(at).filter(|&run| known.as_ref() != Some(run)).cloned();
            let alerts = match alerts {
                Some(alerts) if outcomes(&runs) == before => alerts,
                _ => (history.alerts()?, Instant::now()),
            };
            Ok((runs, at, changed.map(|run| Shown::read(&history, run)), alerts, history.watched()))
        });
        work.send(|app| {
            match found {
                Ok((runs, at, shown, alerts, watched)) => {
                    app.monitor.take_in(runs, at, shown);
                    app.monitor.alerts = Some(alerts);
                    app.monitor.watched = watched;
                }
                Err(error) => {
                    app.complain(&error);
                    app.monitor.runs = Some(Err(error));
                }
            }
            app.spawn("watch runs", |work| {
                std::thread::sleep(TICK);
                work.send(refresh);
            });
        });
    });
}

fn offers(app: &App, action: Action) -> bool {
    let state = &app.monitor;
    let outcome = state.selected().map(|run| run.outcome);
    match action {
        Action::Cancel => outcome == Some(Outcome::Running),
        Action::Resume => state.selected().is_some_and(Record::is_resumable),
        Action::Verify | Action::Files => outcome == Some(Outcome::Done),
        Action::OpenJob | Action::Problems | Action::Copy => {
            outcome.is_some_and(|outcome| outcome != Outcome::Damaged)
        }
        Action::Enter => outcome.is_some() && !state.zoomed,
        Action::WarningsOnly => state.zoomed,
        Action::Back => state.zoomed || state.came_from.is_some(),
        // These belong to the open job, which is not on show.
        Action::Monitor | Action::Run | Action::Undo | Action::Redo | Action::Save => false,
        _ => true,
    }
}

fn update(app: &mut App, input: &Input) -> bool {
    let action = match *input {
        Input::Click("runs", row, _) => return select(app, row),
        Input::Action(action) if !offers(app, action) => return true,
        Input::Action(action) => action,
        _ => return false,
    };
    let (run, state) = (app.monitor.selected().cloned(), &mut app.monitor);
    match (action, run) {
        (Action::Enter, run) => (state.zoomed, state.pinned) = (true, run.map(|run| run.id)),
        (Action::Back, _) if state.zoomed => (state.zoomed, state.warnings_only) = (false, false),
        (Action::Back, _) => app.screen = state.came_from.unwrap_or_default(),
        (Action::WarningsOnly, _) => {
            (state.warnings_only, state.events) = (!state.warnings_only, Cursor::default())
        }
        (Action::Cancel, Some(run)) => actions::cancel(app, &run),
        (Action::Resume, Some(run)) => actions::resume(app, &run),
        (Action::Verify, Some(run)) => actions::verify(app, run),
        (Action::OpenJob, Some(run)) => actions::open_job(app, &run),
        (Action::Files, _) => {
            let lines = state.shown().and_then(|shown| shown.details.plan.as_ref()).map(inputs::lines);
            inputs::list(app, lines.unwrap_or_default());
        }
        (Action::Problems, _) => actions::list_problems(app),
        (Action::Copy, _) => {
            let text = state.view().map(|view| view.as_text()).unwrap_or_default();
            app.copy("the summary and the events", text);
        }
        _ if state.zoomed => {
            let count = state.view().map_or(0, |view| view.shown_events().len());
            return scroll(&mut state.events, action, count);
        }
        _ => {
            let mut cursor = state.cursor.clone();
            return cursor.step(action, state.runs().len()) && select(app, cursor.at);
        }
    }
    true
}

fn select(app: &mut App, at: usize) -> bool {
    let state = &mut app.monitor;
    (state.cursor.at, state.events) = (at, Cursor::default());
    state.pinned = state.selected().map(|run| run.id);
    refresh(app);
    true
}

fn status(app: &App) -> Notice {
    let state = &app.monitor;
    match (&state.runs, state.selected()) {
        (Some(Err(error)), _) => (Tone::Bad, sentence(error)),
        (_, Some(run)) if run.warning_count + run.rejected > 0 => {
            let plan = state.shown().and_then(|shown| shown.details.plan.as_ref());
            let tally =
                plan.map_or_else(|| problems::tally_of(run.warning_count, run.rejected, 0), problems::tally);
            (Tone::Warning, format!("{tally} ({} lists them)", app.settings.keymap.key(Action::Problems)))
        }
        (_, run) => (Tone::Plain, run.map(|run| run.file.clone()).unwrap_or_default()),
    }
}

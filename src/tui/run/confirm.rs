//! The last look before a run. The plan is made again for it, and the run is held to what it says.

use ratatui::layout::Rect;

use super::{is_running, start};
use crate::job::IfExists;
use crate::text::{counted, file_size};
use crate::tui::app::{App, Tone, sentence};
use crate::tui::dialogs::{Ask, Dialog, Flow};
use crate::tui::plan::{impact, inputs, outputs_of};
use crate::tui::screen::Screen;
use crate::tui::update::Input;
use crate::tui::widgets::{Canvas, Cursor};
use crate::tui::{design, problems};

struct Confirm {
    resume: bool,
    cursor: Cursor,
}

/// Asks whether to run; a job with a problem shows that instead.
pub fn confirm(app: &mut App, resume: bool) {
    if is_running(app) {
        app.screen = Screen::Run;
    } else if app.draft.problems().is_empty() && app.preview.failure.is_none() {
        app.preview.replan_afresh(app.draft.job());
        app.open(Confirm { resume, cursor: Cursor::default() });
    } else {
        app.say(Tone::Bad, "the job cannot run until this is put right");
        problems::next(app);
    }
}

/// Whether the plan is still being made of a run that could change files that are there.
fn must_wait(app: &App) -> bool {
    let is_known = app.preview.exact().is_some() || app.preview.withheld.is_some();
    !is_known && app.job().output.if_exists != IfExists::Fail
}

impl Confirm {
    fn question(&self, app: &App) -> Ask {
        let (job, resume) = (app.job(), self.resume);
        let outline = app.preview.exact();
        let path = job.expand(&job.output.path);
        let what = match outline {
            Some(outline) if outline.plan.has_nothing_new() => inputs::NOTHING_NEW.to_owned(),
            Some(outline) if outline.loads_database => {
                let (tables, rows) = (outputs_of(job, &outline.plan), counted(outline.records, "row"));
                format!("Loads {rows} into {tables} of\n{path}")
            }
            Some(outline) => {
                let (files, rows) = (outputs_of(job, &outline.plan), counted(outline.records, "row"));
                let first = outline.plan.files.first().map_or(&path, |file| &file.path);
                let more = if outline.plan.files.len() > 1 { ", …" } else { "" };
                format!("Writes {rows} to {files}, about {}:\n{first}{more}", file_size(outline.bytes))
            }
            None if app.preview.withheld.is_some() => {
                format!("Writes {path}. A pipe's rows cannot be counted first.")
            }
            None => format!("Writes {path}. Counting the rows…"),
        };
        let mut ask =
            Ask::new(format!("{} {}?", if resume { "Resume" } else { "Run" }, job.resolve().name()), what);
        for (tone, note) in outline.map(|outline| impact(job, outline)).unwrap_or_default() {
            ask = ask.note(tone, format!("{} {note}", tone.look(app.settings.theme()).0));
        }
        if let Some(tally) =
            outline.map(|outline| problems::tally(&outline.plan)).filter(|tally| !tally.is_empty())
        {
            ask = ask.note(Tone::Warning, format!("! {tally}"));
        }
        if app.preview.withheld.is_some() && job.output.if_exists == IfExists::Replace {
            ask = ask.note(
                Tone::Warning,
                "! replaces this job's earlier files, and removes any that are left over",
            );
        }
        if let Some(error) = &app.preview.failure {
            ask = ask.note(Tone::Bad, format!("✗ {}", sentence(error)));
        }
        let agreed = outline.map(|outline| outline.plan.agreed());
        let obstacle = outline.and_then(|outline| outline.plan.obstacle.as_ref());
        ask = match obstacle {
            _ if app.preview.failure.is_some() => ask.choice("Go to the problem", problems::next),
            _ if must_wait(app) => ask.choice("Wait to see which files that changes", move |app| {
                app.open(Confirm { resume, cursor: Cursor::default() });
            }),
            Some(_) if job.loads_database() && !resume => ask.choice("Put it right", |app| {
                let obstacle = app.preview.plan().and_then(|plan| plan.obstacle.as_ref());
                let path = obstacle.and_then(problems::field_of).unwrap_or("output.path".to_owned());
                design::reveal(app, &path);
            }),
            Some(_) if job.output.if_exists == IfExists::Fail && !resume => ask
                .choice("Write somewhere else", |app| design::reveal(app, "output.path"))
                .choice("Let this job replace its files", |app| {
                    design::set(app, "output.if_exists", "replace");
                    confirm(app, false);
                }),
            Some(_) if !resume => {
                ask.choice("Write somewhere else", |app| design::reveal(app, "output.path"))
            }
            _ => ask.choice("Run", move |app| start(app, resume, agreed)),
        };
        ask = ask.or_go_back();
        ask.cursor = self.cursor.clone();
        ask
    }
}

impl Dialog for Confirm {
    fn update(&mut self, app: &mut App, input: &Input) -> Flow {
        let mut ask = self.question(app);
        let flow = ask.update(app, input);
        self.cursor = ask.cursor;
        flow
    }

    fn draw(&self, app: &App, canvas: &mut Canvas, area: Rect) {
        self.question(app).draw(app, canvas, area);
    }
}

//! The list of runs, above the selected run's live view.

use std::path::Path;

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use super::State;
use crate::history::{Outcome, Record, Trouble};
use crate::text::{grouped, listed, time_span};
use crate::tui::app::{App, Tone};
use crate::tui::theme::Theme;
use crate::tui::widgets::{Canvas, Cut, Spot, bar};

/// The columns of figures, from the right, with their widths.
const FIGURES: [(&str, usize); 4] = [("Rejected", 9), ("Files", 7), ("Rows", 12), ("Time", 8)];
/// In a narrower list, the first two of [`FIGURES`] give their room to the job's name.
const WIDE: u16 = 90;
/// How many of a job's runs its trend shows.
const TREND: usize = 16;

pub fn draw(app: &App, canvas: &mut Canvas, mut area: Rect) {
    let state = &app.monitor;
    if !state.zoomed {
        standing(state, canvas, &mut area);
    }
    let Some(run) = state.selected() else {
        let mut inner = canvas.panel(area, "Runs", true);
        let words = "No runs are on record. Yours will show here, from any terminal, script or schedule.";
        return canvas.paragraph(
            &mut inner,
            if matches!(state.runs, Some(Ok(_))) { words } else { "" },
            canvas.theme.muted,
        );
    };
    if state.zoomed {
        let heading = format!(" Run {} · {} · started {}", run.id, run.title(), run.started_here());
        canvas.text(area.cut_top(1), &heading, canvas.theme.strong);
    } else {
        let rows = (state.runs().len() + 3).min((usize::from(area.height) * 2 / 5).max(5));
        list(state, canvas, area.cut_top(rows));
    }
    if let Some(view) = state.view() {
        view.draw(canvas, area);
    }
}

/// The jobs that need attention, and those that are watched.
fn standing(state: &State, canvas: &mut Canvas, area: &mut Rect) {
    let theme = canvas.theme;
    let alerts = state.alerts.as_ref().map_or(&[][..], |(alerts, _)| alerts);
    let shown = alerts.len().min(usize::from(area.height) / 8);
    for (index, alert) in alerts.iter().take(shown).enumerate() {
        let is_mild = matches!(alert.problem, Trouble::Rejected | Trouble::Late);
        let (mark, style) = if is_mild { Tone::Warning } else { Tone::Bad }.look(theme);
        let mut line = area.cut_top(1);
        if index + 1 == shown && alerts.len() > shown {
            canvas
                .right(&mut line, Span::styled(format!(" and {} more ", alerts.len() - shown), theme.muted));
        }
        canvas.text(line, &format!(" {mark} {} {}", alert.job, alert.message), style);
    }
    if !state.watched.is_empty() {
        let jobs = listed(state.watched.iter().map(|job| format!("{} (process {})", job.job, job.pid)));
        canvas.text(area.cut_top(1), &format!(" ● watching {jobs}"), theme.accent);
    }
}

fn list(state: &State, canvas: &mut Canvas, area: Rect) {
    let (theme, runs) = (canvas.theme, state.runs());
    let title = match runs.iter().filter(|run| run.outcome == Outcome::Running).count() {
        0 => "Runs".to_owned(),
        running => format!("Runs · {running} running"),
    };
    let mut inner = canvas.panel(area, &title, true);
    let place = format!("{} of {}", state.cursor.at + 1, runs.len());
    canvas.footnote(inner, &trend(state).map_or(place.clone(), |trend| format!("{trend} · {place}")));
    let digits = runs.iter().map(|run| run.id.to_string().len()).fold(3, usize::max);
    let mut heading = inner.cut_top(1);
    heading.cut_left(2u16);
    let named = |text: &'static str| Span::styled(text, theme.muted.bold());
    row(
        canvas,
        heading,
        digits,
        ["Run", "Outcome", "Job", "Started"].map(named),
        FIGURES.map(|figure| named(figure.0)),
    );
    for index in state.cursor.window(runs.len(), inner.height.into()) {
        let (run, is_current) = (&runs[index], index == state.cursor.at);
        let line = canvas.list_row(&mut inner, Spot::Cell("runs", index, 0), is_current, true);
        let known =
            |text: String| Span::raw(if run.outcome == Outcome::Damaged { String::new() } else { text });
        let started = run.started_here()["2000-".len().."2000-01-01 00:00".len()].to_owned();
        let words = [
            Span::styled(run.id.to_string(), theme.muted),
            outcome(run, theme),
            known(name_among(run, runs)),
            known(started),
        ];
        let figures =
            [grouped(run.rejected), grouped(run.file_count), grouped(run.written), time_span(run.seconds)];
        // What a run wrote before it stopped short was not published.
        let ink = if run.outcome.is_unfinished() { theme.muted } else { Style::new() };
        row(canvas, line, digits, words, figures.map(|figure| known(figure).style(ink)));
    }
}

/// A run's title, after its job's folder if a job in another folder has the same name.
fn name_among(run: &Record, runs: &[Record]) -> String {
    let has_namesake = runs.iter().any(|other| other.job == run.job && other.file != run.file);
    let folder = Path::new(&run.file).parent().and_then(Path::file_name);
    match folder {
        Some(folder) if has_namesake => format!("{}/{}", folder.to_string_lossy(), run.title()),
        _ => run.title(),
    }
}

fn row(
    canvas: &mut Canvas,
    mut area: Rect,
    digits: usize,
    [id, outcome, job, started]: [Span; 4],
    figures: [Span; 4],
) {
    let skipped = if area.width < WIDE { 2 } else { 0 };
    for (figure, (_, width)) in figures.into_iter().zip(FIGURES).skip(skipped) {
        canvas.right(&mut area.cut_right(width), figure);
    }
    canvas.right(&mut area.cut_left(digits), id);
    area.cut_left(2u16);
    canvas.line(area.cut_left(13u16), outcome);
    if area.width > 24 {
        canvas.line(area.cut_right(11), started);
        area.cut_right(2);
    }
    canvas.line(area, job);
}

fn outcome(run: &Record, theme: &Theme) -> Span<'static> {
    let (mark, style): (_, Style) = match run.outcome {
        Outcome::Running => ("●", theme.accent),
        Outcome::Done if run.rejected + run.warning_count == 0 => Tone::Good.look(theme),
        Outcome::Done | Outcome::Cancelled => Tone::Warning.look(theme),
        Outcome::Failed | Outcome::Crashed | Outcome::Damaged => Tone::Bad.look(theme),
    };
    let word = run
        .fraction
        .map_or(run.outcome.name().to_owned(), |done| format!("at {:.0}%", (done * 100.0).floor()));
    Span::styled(format!("{mark} {word}"), style)
}

/// The times and the rows of the selected job's latest successful runs, oldest first.
fn trend(state: &State) -> Option<String> {
    let file = &state.selected()?.file;
    let runs: Vec<_> = state
        .runs()
        .iter()
        .filter(|run| run.file == *file && run.outcome == Outcome::Done)
        .take(TREND)
        .collect();
    let spark = |figure: fn(&Record) -> u64| {
        let figures: Vec<_> = runs.iter().rev().map(|run| figure(run)).collect();
        bar::spark(&figures, figures.len())
    };
    (runs.len() > 1).then(|| {
        format!("time {} rows {}", spark(|run| (run.seconds * 1000.0) as u64), spark(|run| run.written))
    })
}

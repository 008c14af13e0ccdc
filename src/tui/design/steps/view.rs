//! Drawing the Steps page and the rows under it.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use super::step::{Position, Step};
use super::typing::Typing;
use super::{after_cursor, count, form, problem_in, selected, sentence};
use crate::diagnostic::Error;
use crate::engine::StepTotals;
use crate::text::{counted, grouped, listed};
use crate::tui::app::{self, App};
use crate::tui::data::Sheet;
use crate::tui::keys::Action;
use crate::tui::problems;
use crate::tui::secrets::shown;
use crate::tui::widgets::{self, Canvas, Cut, Spot, fit, width, wrap};

/// The most rows that a formula takes while it is typed.
const TALLEST: usize = 3;

/// What is wrong with a step: by itself, with the rows that reach it, or in the plan.
fn problem(app: &App, position: Position) -> Option<&Error> {
    let found = app.draft.problems().iter().chain(&app.design.steps.shown.error).chain(problems::all(app));
    problem_in(found, position)
}

pub fn draw(app: &App, canvas: &mut Canvas, mut area: Rect) {
    let (state, whole) = (&app.design.steps, area);
    let step = selected(app);
    let own = step.as_ref().and_then(|(position, _)| problem(app, *position));
    let error = own.or(state.shown.error.as_ref().filter(|_| !state.shown.is_outdated));
    let (words, style) = match error {
        Some(error) => (format!("✗ {}", app::sentence(error)), canvas.theme.error),
        None => (remark(app), canvas.theme.muted),
    };
    let most = usize::from(area.height / 2).max(1);
    let rows = if state.typing.is_some() { 2 } else { wrap(&words, area.width.into()).len() };
    let mut help = area.cut_bottom(rows.min(most));
    match &state.typing {
        Some(typing) => typing.field.draw_help(canvas, help, error),
        None => canvas.paragraph(&mut help, &words, style),
    }
    match (step, &state.form) {
        (Some((position, step)), Some(cursor)) if state.typing.is_none() => {
            let row = area.cut_top(1);
            line(app, canvas, row, position.index + 1, true);
            area.cut_top(usize::from(area.height > 6));
            widgets::form::draw(canvas, area, &form::entries(app, position, &step), (cursor, true), None);
            if let Some(row) = form::selected(app, position, &step) {
                canvas.footnote(whole, &format!("link.steps.{}", row.key()));
            }
        }
        _ => list(app, canvas, area, error),
    }
}

/// What there is to say of the selected row.
fn remark(app: &App) -> String {
    let Some((position, step)) = selected(app).filter(|_| app.design.in_form) else {
        let add = app.settings.keymap.key(if app.design.in_form { Action::Add } else { Action::Enter });
        let data = app.settings.keymap.key(Action::Data);
        return format!(
            "Filter, calculate, sort, group or join: press {add} here, or shape the rows in Data ({data})."
        );
    };
    let key = step.kind().map_or("", |kind| kind.key);
    match app.design.steps.counts.of_step(position.index) {
        _ if step.is_set("off") => {
            format!("Switched off; {} switches it on.", app.settings.keymap.key(Action::Toggle))
        }
        Some(totals) if key == "join" && totals.not_found == 0 => {
            format!("All {} found a partner in {}.", counted(totals.rows_in, "row"), step.text(key))
        }
        Some(totals) if key == "join" => format!(
            "{} of {} found a partner in {}. {} did not, such as {}.",
            grouped(totals.rows_in.saturating_sub(totals.not_found + totals.rejected)),
            counted(totals.rows_in, "row"),
            step.text(key),
            grouped(totals.not_found),
            listed(totals.examples.iter().take(5)),
        ),
        _ => step.kind().map_or("", |kind| kind.help).to_owned(),
    }
}

fn list(app: &App, canvas: &mut Canvas, mut area: Rect, error: Option<&Error>) {
    let state = &app.design.steps;
    let rows = count(app) + 2;
    let room = usize::from(area.width).saturating_sub(2);
    let typed_rows = |typing: &Typing| {
        let text = typing.field.text.text();
        widgets::folded(text, room.saturating_sub(opening(typing, room).len() + 3 + COUNT)).len().min(TALLEST)
            + 1
    };
    let height = |row: usize| state.typing.as_ref().filter(|_| row == state.list.at).map_or(1, typed_rows);
    for row in state.list.window_at(state.list.at, rows, area.height.into(), height) {
        let is_current = row == state.list.at && app.design.in_form;
        let mut place =
            canvas.list_row(&mut area, Spot::Cell("step", row, 0), is_current, state.typing.is_none());
        match &state.typing {
            Some(typing) if is_current => {
                draw_count(app, canvas, &mut place, row);
                canvas.text(place.cut_left(3u16), &row.to_string(), canvas.theme.muted);
                let opening = opening(typing, room);
                canvas.line(place.cut_left(width(&opening)), opening);
                place.height += area.cut_top(height(row) - 1).height;
                typing.field.draw(canvas, place, error);
            }
            _ => line(app, canvas, place, row, false),
        }
    }
}

fn opening(typing: &Typing, room: usize) -> String {
    fit(&typing.opening, room / 3).into_owned()
}

/// The columns that a count takes.
const COUNT: usize = 11;

fn draw_count(app: &App, canvas: &mut Canvas, row: &mut Rect, steps: usize) {
    let is_counting = app.is_busy("plan");
    let count = app
        .design
        .steps
        .counts
        .rows_after(steps)
        .map_or(if is_counting { "…" } else { "" }.to_owned(), grouped);
    canvas.right(&mut row.cut_right(COUNT.max(count.len() + 1)), count);
}

/// One row of the list: the source, a step, or the row that adds one.
fn line(app: &App, canvas: &mut Canvas, mut place: Rect, row: usize, is_heading: bool) {
    let (theme, link) = (canvas.theme, app.design.section.link);
    let number = place.cut_left(3u16);
    if row > count(app) {
        return canvas.text(place, "+ add a step", theme.muted);
    }
    let Some(index) = row.checked_sub(1) else {
        draw_count(app, canvas, &mut place, row);
        let link = &app.job().links[link];
        let words = match link.from.is_empty() {
            true => format!("Read {}", listed(link.source.iter().map(|source| shown(source)))),
            false => format!("Take the rows of {}", listed(link.from.iter())),
        };
        return canvas.line(place, words);
    };
    let position = Position { link, index };
    let step = Step::at(app, position).unwrap_or_default();
    canvas.text(number, &row.to_string(), theme.muted);
    let mut style = if is_heading { theme.strong } else { Style::new() };
    if step.is_set("off") {
        canvas.right(&mut place.cut_right(COUNT), Span::styled("off", theme.muted));
        style = theme.muted.crossed_out();
    } else if problem(app, position).is_some() {
        canvas.right(&mut place.cut_right(COUNT), Span::styled("✗", theme.error));
        style = theme.error;
    } else {
        draw_count(app, canvas, &mut place, row);
        if let Some(totals) = app.design.steps.counts.of_step(index) {
            canvas.right(&mut place, effect(totals, canvas));
        }
    }
    canvas.text(place, &sentence::sentence(&step), style);
}

/// What a step did to the number of rows, or what went amiss in it.
fn effect(totals: &StepTotals, canvas: &Canvas) -> Span<'static> {
    let (gained, lost) =
        (totals.rows_out.saturating_sub(totals.rows_in), totals.rows_in.saturating_sub(totals.rows_out));
    match () {
        () if totals.rejected > 0 => {
            Span::styled(format!(" {} rejected", grouped(totals.rejected)), canvas.theme.warning)
        }
        () if totals.not_found > 0 => {
            Span::styled(format!(" {} not found", grouped(totals.not_found)), canvas.theme.warning)
        }
        () if lost > 0 => Span::styled(format!(" −{}", grouped(lost)), canvas.theme.muted),
        () if gained > 0 => Span::styled(format!(" +{}", grouped(gained)), canvas.theme.muted),
        () => Span::raw(""),
    }
}

/// The rows as the selected step leaves them.
pub fn draw_rows(app: &App, canvas: &mut Canvas, area: Rect) {
    let (theme, state, after) = (canvas.theme, &app.design.steps, after_cursor(app));
    let title = if after.index == 0 { "As read".to_owned() } else { format!("After step {}", after.index) };
    let mut inner = canvas.panel(area, &title, false);
    let is_editing = state.typing.is_some() || !app.dialogs.is_empty();
    let table = match (&state.shown.table, &state.shown.error) {
        (Some(table), _) if !state.shown.is_outdated || is_editing => table,
        (_, Some(error)) => {
            let step =
                (0..after.index).find(|&index| problem_in([error], Position { index, ..after }).is_some());
            let words = match step {
                Some(index) => format!("There are no rows until step {} is put right.", index + 1),
                None => format!("✗ {}", app::sentence(error)),
            };
            return canvas.paragraph(&mut inner, &words, theme.muted);
        }
        _ => return canvas.text(inner, "Reading…", theme.muted),
    };
    let mut sheet = Sheet::plain(table, theme);
    sheet.source_numbers = false;
    sheet.marked = selected(app).and_then(|(_, step)| table.position(&step.text("add")));
    state.grid.draw(canvas, inner, &sheet, false);
    let columns = counted(table.columns().len() as u64, "column");
    let standing = match app.design.steps.counts.rows_after(after.index) {
        _ if state.shown.is_outdated => "the last good result".to_owned(),
        _ if state.shown.is_sample => "a sample, from the first rows".to_owned(),
        Some(rows) => format!("{} · exact", counted(rows, "row")),
        None => "exact".to_owned(),
    };
    canvas.footnote(inner, &format!("{columns} · {standing}"));
}

/// Draws the names that complete the formula being typed, at the right of `area`, below the caret.
pub fn draw_completions(app: &App, canvas: &mut Canvas, mut area: Rect) {
    if let Some(typing) = &app.design.steps.typing
        && let Some(caret) = canvas.caret
    {
        area.cut_top(usize::from((caret.y + 2).saturating_sub(area.y)));
        area.cut_right(1);
        typing.field.draw_completions(canvas, area);
    }
}

//! Drawing the Design screen.

use ratatui::layout::Rect;

use super::layout::Page;
use super::{columns, explain, fields, flow, outline, report, steps};
use crate::diagnostic::Error;
use crate::job::Invalid;
use crate::tui::app::{App, sentence};
use crate::tui::keys::Action;
use crate::tui::widgets::grid::Grid;
use crate::tui::widgets::{Canvas, Cut, form, wrap};
use crate::tui::{data, plan, problems};

/// From this size up the flow is drawn, and the outline stays beside the form.
const ROOMY: (u16, u16) = (100, 27);

/// The width of the Report page's form, where its picture fits beside it.
const REPORT_FORM: u16 = 58;

pub fn draw(app: &App, canvas: &mut Canvas, mut area: Rect) {
    if let Some(invalid) = app.draft.broken() {
        return broken(app, canvas, area, invalid);
    }
    let roomy = area.width >= ROOMY.0 && area.height >= ROOMY.1;
    if app.design.section.page == Page::Steps {
        return steps_page(app, canvas, area, roomy);
    }
    if roomy && flow::height(app.job()) > 0 {
        flow::draw(app, canvas, area.cut_top(flow::height(app.job())));
    }
    let about_values = matches!(app.design.section.page, Page::Columns | Page::Column | Page::Reading);
    let most = usize::from(area.height).saturating_sub(14).clamp(4, 10);
    let is_report = app.design.section.page == Page::Report;
    match problem_elsewhere(app) {
        None if is_report => {}
        _ if area.height < 17 || app.design.in_form && about_values && !roomy => {}
        Some(error) => {
            let words = format!("✗ {}", sentence(error));
            let rows = wrap(&words, usize::from(area.width) - 4).len().max(2) + 2;
            let mut inner = canvas.panel(area.cut_bottom(rows.min(most)), "No plan yet", false);
            canvas.paragraph(&mut inner, &words, canvas.theme.error);
        }
        None => plan::draw_brief(app, canvas, area.cut_bottom(plan::brief_height(app).min(most))),
    }
    if roomy || !app.design.in_form {
        outline::draw(app, canvas, cut_outline(&mut area));
    }
    if is_report && area.width >= REPORT_FORM + 50 {
        report::draw(app, canvas, area.cut_right(usize::from(area.width - REPORT_FORM)));
    } else if is_report && area.height >= 16 {
        report::draw(app, canvas, area.cut_bottom(usize::from(area.height * 9 / 20)));
    }
    let inner = canvas.panel(area, &app.design.section.title(app), app.design.in_form);
    match app.design.section.page {
        Page::Columns => columns::draw(app, canvas, inner),
        Page::AddLink => invitation(app, canvas, inner),
        _ => page(app, canvas, inner),
    }
}

fn cut_outline(area: &mut Rect) -> Rect {
    area.cut_left((area.width * 3 / 10).clamp(22, 34))
}

/// The steps have their rows beneath them, in place of the flow and the plan.
fn steps_page(app: &App, canvas: &mut Canvas, mut area: Rect, roomy: bool) {
    let whole = area;
    steps::draw_rows(app, canvas, area.cut_bottom(usize::from(area.height) * 9 / 20));
    if roomy || !app.design.in_form {
        outline::draw(app, canvas, cut_outline(&mut area));
    }
    let inner = canvas.panel(area, &app.design.section.title(app), app.design.in_form);
    steps::draw(app, canvas, inner);
    steps::draw_completions(app, canvas, whole);
}

/// What keeps the job from being planned, unless the page on show has the field to say it at.
fn problem_elsewhere(app: &App) -> Option<&Error> {
    let error = app.draft.problems().first().or(app.preview.failure.as_ref())?;
    let columns = format!("link.{}.columns", app.design.section.link);
    let is_here = problems::field_of(error).is_some_and(|path| match app.design.section.page {
        Page::Columns => path.starts_with(&columns),
        _ => fields::current(app).iter().any(|field| field.owns(&path)),
    });
    (!is_here && !app.design.is_typing() && !app.job().links.is_empty()).then_some(error)
}

fn broken(app: &App, canvas: &mut Canvas, area: Rect, invalid: &Invalid) {
    let mut inner = canvas.panel(area, &format!("{} cannot be read", app.draft.file_name()), true);
    let advice = format!("Press {} to mend it in your editor.", app.settings.keymap.key(Action::Editor));
    canvas.text(inner.cut_top(2), &advice, canvas.theme.strong);
    // The report's first line is its message, and its last is its hint if it has one.
    let report = invalid.render(false);
    let hint = invalid.problems[0].error.hint.as_ref().map(|_| report.lines().count() - 1);
    for (index, line) in report.lines().enumerate() {
        match index == 0 || Some(index) == hint {
            true => canvas.paragraph(&mut inner, line, canvas.theme.error),
            false => canvas.line(inner.cut_top(1), line),
        }
    }
}

fn invitation(app: &App, canvas: &mut Canvas, mut area: Rect) {
    canvas.paragraph(&mut area, Page::AddLink.words().1, Default::default());
    area.cut_top(1);
    let advice = format!("Press {} to choose one.", app.settings.keymap.key(Action::Enter));
    canvas.paragraph(&mut area, &advice, canvas.theme.accent);
}

fn page(app: &App, canvas: &mut Canvas, mut area: Rect) {
    let (theme, state, whole) = (canvas.theme, &app.design, area);
    let fields = fields::current(app);
    let mut entries: Vec<_> = fields.iter().map(|field| field.entry(app)).collect();
    if let (Some(typing), Some(form::Entry { look: form::Look::Text { text, .. }, .. })) =
        (&state.typing, entries.get_mut(state.form.at))
    {
        typing.text.text().clone_into(text);
    }
    let field = fields.get(state.form.at).filter(|_| state.in_form);
    let typed = state.typing.as_ref().and_then(|typing| typing.error.as_ref());
    let here = |path: String| {
        field.map_or_else(|| fields.iter().any(|field| field.owns(&path)), |field| field.owns(&path))
    };
    let problem =
        typed.or_else(|| problems::all(app).find(|error| problems::field_of(error).is_some_and(here)));
    // What is being typed may break a rule whose field is elsewhere.
    let problem = problem.or(app.draft.problems().first().filter(|_| state.is_typing()));
    let summary = || explain::waves(app, state.section.link).filter(|_| state.section.page == Page::Waves);
    let (words, style) = match (problem, field) {
        (Some(error), _) => (format!("✗ {}", sentence(error)), theme.error),
        (None, Some(field)) => (explain::explain(app, field), Default::default()),
        (None, None) => (summary().unwrap_or_else(|| state.section.page.words().1.to_owned()), theme.muted),
    };
    let said = wrap(&words, area.width.into())
        .len()
        .clamp(1 + usize::from(state.in_form), usize::from(area.height / 2).max(2));
    let spare = usize::from(area.height).saturating_sub(said + 1);
    let rows = form::height(&entries, area.width).min(spare.max(1));
    let typing = state.typing.as_ref().map(|typing| &typing.text);
    let shown = form::draw(canvas, area.cut_top(rows), &entries, (&state.form, state.in_form), typing);
    let gap = area.cut_top(1);
    if shown.end < entries.len() {
        canvas.text(gap, &format!("  ↓ {} more", entries.len() - shown.end), theme.muted);
    }
    canvas.paragraph(&mut area.cut_top(said), &words, style);
    if let Some(field) = field.filter(|field| !field.path.is_empty()) {
        canvas.footnote(whole, &field.key.path);
    }
    if matches!(state.section.page, Page::Source | Page::Reading | Page::Column) && area.height >= 4 {
        first_rows(app, canvas, area);
    }
}

/// The link's source, in the room that the form leaves.
fn first_rows(app: &App, canvas: &mut Canvas, mut area: Rect) {
    let Some(table) = app.preview.rows(app.design.section.link) else { return };
    let rule = format!("── first rows {}", "─".repeat(usize::from(area.width).saturating_sub(14)));
    canvas.text(area.cut_top(1), &rule, canvas.theme.border);
    let mut grid = Grid::default();
    let entry =
        columns::entry_of(app, app.design.section).filter(|_| app.design.section.page == Page::Column);
    grid.column.at = entry.and_then(|spec| columns::source_of(Some(table), &spec)).unwrap_or(0);
    grid.draw(canvas, area, &data::Sheet::plain(table, canvas.theme), false);
}

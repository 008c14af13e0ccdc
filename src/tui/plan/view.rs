//! Drawing the Plan screen, and the brief plan under the Design screen.

use ratatui::layout::Rect;
use ratatui::text::Span;

use super::inputs;
use super::outline::Outline;
use super::{Mode, details, lists, outputs_of, tables};
use crate::text::{counted, file_size, grouped};
use crate::tui::app::{App, Notice, Tone, sentence};
use crate::tui::keys::Action;
use crate::tui::problems;
use crate::tui::widgets::{Canvas, Cut, Spot, pad, width};

/// Whether the counts are final, or how far the reading has got.
fn exactness(app: &App, outline: &Outline) -> String {
    let read: Option<f64> = outline.plan.links.iter().map(|link| link.fraction).sum();
    match (app.preview.outdated, outline.plan.exact, read) {
        (true, ..) if app.is_busy("plan") => "updating…".into(),
        (true, ..) => "before the last change".into(),
        (_, true, _) => "exact".into(),
        (.., Some(read)) => {
            format!("so far, {:.0}% read", read * 100.0 / outline.plan.links.len().max(1) as f64)
        }
        _ => "so far".into(),
    }
}

/// Why there is no plan to show.
fn absence(app: &App) -> (Tone, String) {
    match (problems::all(app).next(), &app.preview.withheld) {
        _ if app.job().links.is_empty() && app.draft.broken().is_none() => {
            (Tone::Plain, "The files and sheets show here once there is a link.".into())
        }
        (Some(error), _) => (Tone::Bad, sentence(error)),
        (None, Some(reason)) => (Tone::Plain, reason.clone()),
        (None, None) => (Tone::Plain, "Reading…".into()),
    }
}

/// The rows that the brief plan would like, with its border.
pub fn brief_height(app: &App) -> usize {
    let rows = |outline: &Outline| {
        if outline.loads_database {
            return tables::length(&outline.plan);
        }
        if outline.totals.is_empty() { outline.tree.len() } else { outline.plan.files.len() + 1 }
    };
    app.preview.outline.as_deref().map_or(0, rows).max(2) + 2
}

/// The first rows of the plan, in a panel.
pub fn draw_brief(app: &App, canvas: &mut Canvas, area: Rect) {
    let mut inner = canvas.panel(area, "Plan · updates as you type", false);
    let Some(outline) = app.preview.outline.as_deref().filter(|_| !app.job().links.is_empty()) else {
        let words = match absence(app) {
            (Tone::Bad, _) => "There is no plan until the problem is put right.".into(),
            (_, words) => words,
        };
        return canvas.paragraph(&mut inner, &words, canvas.theme.muted);
    };
    if outline.plan.has_nothing_new() {
        return canvas.paragraph(&mut inner, inputs::NOTHING_NEW, canvas.theme.muted);
    }
    if outline.loads_database {
        tables::draw(canvas, inner, &outline.plan, None)
    } else if outline.totals.is_empty() {
        lists::tree(canvas, inner, outline, None)
    } else {
        lists::table(canvas, inner, outline, None)
    }
    if app.preview.outdated && !app.is_busy("plan") {
        canvas.tint(inner, canvas.theme.border);
    }
    let files = outputs_of(app.job(), &outline.plan);
    canvas.footnote(
        inner,
        &format!("{files} · {} · {}", counted(outline.records, "row"), exactness(app, outline)),
    );
    canvas.spot(area, Spot::Action(Action::Plan));
}

pub fn draw(app: &App, canvas: &mut Canvas, mut area: Rect) {
    let (theme, state) = (canvas.theme, &app.plan);
    let Some(outline) =
        app.preview.outline.as_deref().filter(|_| !app.preview.outdated || app.is_busy("plan"))
    else {
        let (tone, words) = absence(app);
        let mut inner = canvas.panel(area, "Plan", true);
        return canvas.paragraph(&mut inner, &words, tone.look(theme).1);
    };
    let plan = &outline.plan;
    if plan.has_nothing_new() {
        let mut inner = canvas.panel(area, "Plan", true);
        canvas.paragraph(&mut inner, inputs::NOTHING_NEW, theme.strong);
        for (tone, line) in inputs::lines(plan).iter().take(inner.height.into()) {
            let (mark, style) = tone.look(theme);
            canvas.text(inner.cut_top(1), &format!("{mark} {line}"), style);
        }
        return;
    }
    let notes = details::notes(app.job(), outline);
    if !notes.is_empty() && area.height >= 18 {
        let rows = notes.len().min(usize::from(area.height) / 8);
        let mut inner = canvas.panel(area.cut_bottom(rows + 2), "Good to know", false);
        if notes.len() > rows {
            canvas.footnote(inner, &format!("{} more", notes.len() - rows));
        }
        for (tone, words) in &notes {
            let (mark, style) = tone.look(theme);
            canvas.text(inner.cut_top(1), &format!("{mark} {words}"), style);
        }
    }
    if !outline.loads_database {
        draw_reasons(app, canvas, &mut area, outline);
    }
    let mut title =
        vec![outputs_of(app.job(), plan), counted(plan.waves, "wave"), counted(outline.records, "row")];
    title.extend(
        plan.max_records.filter(|_| outline.scale.1).map(|most| {
            format!("{} per {}", grouped(most), if outline.has_sheets { "sheet" } else { "file" })
        }),
    );
    if !outline.loads_database {
        title.push(format!("about {}", file_size(outline.bytes)));
    }
    while title.len() > 3 && width(&title.join(" · ")) + 6 > area.width.into() {
        title.pop();
    }
    let inner = canvas.panel(area, &title.join(" · "), true);
    match state.mode(outline) {
        Mode::Table => lists::table(canvas, inner, outline, Some(state)),
        Mode::Tree => lists::tree(canvas, inner, outline, Some(state)),
        Mode::Waves => lists::by_wave(canvas, inner, outline, state),
        Mode::Columns => tables::draw(canvas, inner, plan, Some(&state.row)),
    }
    canvas.footnote(
        inner,
        &format!("{} of {}", grouped(state.row.at as u64 + 1), grouped(state.length(outline) as u64)),
    );
    legend(
        canvas,
        Rect { y: inner.bottom(), height: 1, width: inner.width.saturating_sub(20), ..inner },
        outline,
    );
}

/// Takes room at the bottom of `area` to say why the selected file opens and closes.
fn draw_reasons(app: &App, canvas: &mut Canvas, area: &mut Rect, outline: &Outline) {
    let theme = canvas.theme;
    let (title, lines) = details::of_selection(app.job(), outline, &app.plan);
    let rows = (outline.totals.len().max(2) + 3).min(usize::from(area.height).saturating_sub(9) / 2 + 1);
    let mut inner = canvas.panel(area.cut_bottom(rows + 2), &title, false);
    let labels = lines.iter().map(|line| width(&line.0)).max().unwrap_or(0).min(20);
    for (label, words) in lines {
        canvas.line(
            inner.cut_top(1),
            vec![Span::styled(pad(&label, labels) + "  ", theme.muted), words.into()],
        );
    }
}

fn legend(canvas: &mut Canvas, area: Rect, outline: &Outline) {
    let (theme, waves) = (canvas.theme, outline.plan.waves);
    let mut spans = Vec::new();
    for wave in (1..=waves.min(3)).filter(|_| waves > 1 && !outline.loads_database) {
        let (glyph, style) = theme.wave(wave);
        let words = if waves > 3 { format!(" {wave}, {}… ", wave + 3) } else { format!(" wave {wave} ") };
        spans.extend([Span::styled(format!(" {glyph}"), style.not_dim()), Span::styled(words, theme.muted)]);
    }
    spans.extend(outline.scale.1.then(|| Span::styled(" · free ", theme.muted)));
    canvas.line(area, spans);
}

pub fn status(app: &App) -> Notice {
    let Some(outline) = app.preview.current().filter(|_| problems::all(app).next().is_none()) else {
        return problems::status(app);
    };
    let plan = &outline.plan;
    if !plan.exact {
        return (Tone::Plain, format!("counts {}", exactness(app, outline)));
    }
    let harmed = plan.replaced.len() + plan.removed.len();
    let impact = match (harmed as u64, outline.loads_database) {
        (0, false) => "no file would be replaced".into(),
        (0, true) => "no table would be changed".into(),
        (count, false) => format!("{} would change", counted(count, "existing file")),
        (count, true) => format!("{} would change", counted(count, "existing table")),
    };
    match problems::tally(plan) {
        tally if tally.is_empty() => (Tone::Good, format!("exact counts · nothing written · {impact}")),
        tally => (
            Tone::Warning,
            format!(
                "exact counts · {tally} ({} lists them) · {impact}",
                app.settings.keymap.key(Action::Problems)
            ),
        ),
    }
}

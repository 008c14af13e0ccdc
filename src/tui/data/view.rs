//! Drawing the Data screen.

use ratatui::layout::Rect;

use super::{SLOT, Sheet, has_waves, is_faulty, profile_view, subject};
use crate::engine::Scope;
use crate::text::{counted, grouped};
use crate::tui::app::{App, Notice, Tone, sentence};
use crate::tui::keys::Action;
use crate::tui::problems;
use crate::tui::widgets::{Canvas, Cut, Spot, fit};

/// From this width up, the column's profile shows unasked.
const ROOMY: u16 = 100;

pub fn draw(app: &App, canvas: &mut Canvas, mut area: Rect) {
    let (theme, state, job) = (canvas.theme, &app.data, app.job());
    let subject = subject(app);
    let title = match &subject {
        None => "Data".to_owned(),
        Some(Scope::Source(link)) => format!("{} · as its source has it", job.link_name(*link)),
        Some(Scope::Link(link) | Scope::Step { link, .. }) => match job.links[*link].steps.len() as u64 {
            0 => format!("{} · as it will be written", job.link_name(*link)),
            steps => format!("{} · after {}", job.link_name(*link), counted(steps, "step")),
        },
        Some(Scope::Sheet { file, sheet }) => format!("{file} › {sheet}"),
    };
    if (area.width >= ROOMY) != state.is_profile_flipped && subject.is_some() {
        let panel = area.cut_right(usize::from(area.width / 4).clamp(30, 44));
        match &state.profile {
            Some((_, profile)) => profile_view::draw(profile, canvas, panel),
            None => _ = canvas.panel(panel, "", false),
        }
    }
    let mut inner = canvas.panel(area, &title, true);
    let whole = inner;
    if state.detour.is_none() && job.links.len() > 1 {
        links(app, canvas, inner.cut_bottom(1));
    }
    match &state.table {
        _ if subject.is_none() => {
            canvas.text(inner, "Add a link on the Design screen to see its rows here.", theme.muted)
        }
        None if let Some(table) = &state.outdated => {
            let mut sheet = Sheet::plain(table, theme);
            sheet.source_numbers = false;
            state.grid.draw(canvas, inner, &sheet, true);
            canvas.footnote(whole, "before the last change; reading…");
        }
        None => canvas.text(inner, "Reading…", theme.muted),
        Some(Err(error)) => canvas.paragraph(&mut inner, &format!("✗ {}", sentence(error)), theme.error),
        Some(Ok(table)) => {
            let mut sheet = Sheet::plain(table, theme);
            sheet.source_numbers = matches!(subject, Some(Scope::Source(_)));
            sheet.marked = Some(state.grid.column.at);
            (sheet.waves, sheet.needle) = (has_waves(app), &state.needle);
            state.grid.draw(canvas, inner, &sheet, true);
            if let Some(tally) = app.preview.plan().map(problems::tally).filter(|tally| !tally.is_empty()) {
                let words = format!(" ! {tally} ({}) ", app.settings.keymap.key(Action::Problems));
                canvas.text(Rect { y: whole.bottom(), height: 1, ..whole }, &words, theme.warning.not_dim());
            }
            let rows = match total(app, subject.as_ref()).filter(|_| !table.complete) {
                Some(total) => counted(total, "row"),
                None if table.complete => counted(table.end() as u64, "row"),
                None => format!("over {} rows", grouped(table.end() as u64 - 1)),
            };
            canvas.footnote(whole, &format!("{rows} · {}", counted(table.columns().len() as u64, "column")));
        }
    }
}

/// How many rows there are in all, once the plan knows.
fn total(app: &App, subject: Option<&Scope>) -> Option<u64> {
    let plan = app.preview.plan().filter(|plan| plan.exact)?;
    match subject? {
        Scope::Source(_) | Scope::Step { .. } => None,
        Scope::Link(link) => plan.links.get(*link).map(|totals| {
            totals.steps.last().map_or(totals.read - totals.rejected.min(totals.read), |step| step.rows_out)
        }),
        Scope::Sheet { file, sheet } => {
            let sheets = &plan.files.iter().find(|known| known.path == *file)?.sheets;
            sheets.iter().find(|known| known.name == *sheet).map(|sheet| sheet.records)
        }
    }
}

fn links(app: &App, canvas: &mut Canvas, mut row: Rect) {
    let current = app.design.section.link;
    for link in current.saturating_sub(2)..app.job().links.len() {
        let name = app.job().link_name(link);
        canvas.tab(&mut row, &fit(&name, 16), link == current, Spot::Cell("link", link, 0));
    }
}

/// The selected cell: where it came from, its type and its value.
pub fn status(app: &App) -> Notice {
    let state = &app.data;
    let (row, column) = (state.grid.row.at, state.grid.column.at);
    if let Some((_, remark)) =
        state.remark.as_ref().filter(|remark| remark.0.is_none_or(|place| place == row))
    {
        return remark.clone();
    }
    if state.detour.is_none() && is_faulty(app) {
        return problems::status(app);
    }
    let described = state.rows().filter(|_| !app.is_busy(SLOT)).and_then(|table| {
        let ((page, index), cell) = (table.locate(row)?, table.cell(row, column)?);
        let name = &table.columns().get(column)?.name;
        let source = cell.source_text();
        let spelt = if source == cell.text { String::new() } else { format!(", spelt {}", fit(source, 30)) };
        let place = page
            .places
            .get(index)
            .map_or(String::new(), |&place| format!(" · {}", page.origins.place(place)));
        Some(format!("{name} = {} ({}{spelt}){place}", fit(cell.text, 60), cell.kind.name()))
    });
    (
        Tone::Plain,
        described.unwrap_or_else(|| if app.is_busy(SLOT) { "reading…".into() } else { String::new() }),
    )
}

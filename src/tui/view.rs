//! The frame around every screen: tabs, the status bar, the footer and the dialogs.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::text::Span;

use super::app::App;
use super::keys::{Action, Context};
use super::run;
use super::screen::{Screen, TABS};
use super::update::{contexts, offers};
use super::widgets::{Canvas, Cut, Spot, fit, width, wrap};

const SMALLEST: (u16, u16) = (60, 16);

/// What a frame leaves for the terminal and the mouse.
#[derive(Default)]
pub struct Drawn {
    pub caret: Option<Position>,
    spots: Vec<(Rect, Spot)>,
}

impl Drawn {
    /// What is on top at a place.
    pub fn spot(&self, column: u16, row: u16) -> Option<Spot> {
        self.spots
            .iter()
            .rev()
            .find(|(area, _)| area.contains(Position::new(column, row)))
            .map(|&(_, spot)| spot)
    }

    /// The grid's row and column at a place. Outside the grid it is the next one past that edge, so that
    /// dragging there scrolls.
    pub fn cell_towards(&self, x: u16, y: u16) -> Option<(usize, usize)> {
        let cells = self.spots.iter().rev().filter_map(|&(area, spot)| match spot {
            Spot::Cell("grid", row, column) if !area.is_empty() => Some((area, row, column)),
            _ => None,
        });
        let past = |at: u16, first: u16, end: u16| at as isize - at.clamp(first, end - 1) as isize;
        let gap = |area: Rect| (past(y, area.top(), area.bottom()), past(x, area.left(), area.right()));
        let (area, row, column) = cells.min_by_key(|&(area, ..)| gap(area).0.abs() + gap(area).1.abs())?;
        let (down, right) = gap(area);
        Some((row.saturating_add_signed(down.signum()), column.saturating_add_signed(right.signum())))
    }
}

/// Draws the app over the whole of a blank buffer.
pub fn draw(app: &App, buffer: &mut Buffer) -> Drawn {
    let whole = buffer.area;
    let mut canvas = Canvas::new(buffer, app.settings.theme());
    if whole.width < SMALLEST.0 || whole.height < SMALLEST.1 {
        let (columns, rows) = SMALLEST;
        let notice =
            format!("The designer needs {columns}×{rows}; this window is {}×{}.", whole.width, whole.height);
        canvas.paragraph(&mut { whole }, &notice, canvas.theme.warning);
        return Drawn::default();
    }
    let mut body = whole;
    let last_row = body.cut_bottom(1);
    header(app, &mut canvas, body.cut_top(1).inner(Margin::new(1, 0)));
    status(app, &mut canvas, &mut body);
    (app.screen.parts().draw)(app, &mut canvas, body);
    for dialog in &app.dialogs {
        canvas.spots.clear();
        canvas.caret = None;
        dialog.draw(app, &mut canvas, Rect { height: whole.height - 1, ..whole });
    }
    footer(app, &mut canvas, last_row.inner(Margin::new(1, 0)));
    Drawn { caret: canvas.caret, spots: canvas.spots }
}

fn header(app: &App, canvas: &mut Canvas, mut row: Rect) {
    let theme = canvas.theme;
    if !app.draft.is_open() {
        return;
    }
    for (screen, name, action) in TABS {
        let key = app.settings.keymap.key(action);
        canvas.tab(&mut row, &format!("{key} {name}"), app.screen == screen, Spot::Action(action));
    }
    if run::is_running(app) {
        canvas.right(&mut row, Span::styled(" · running", theme.accent));
    } else if app.draft.is_changed() || app.draft.on_disk.is_none() {
        canvas.right(&mut row, Span::styled(" • unsaved", theme.warning));
    }
    let name = app.draft.file_name();
    let name = fit(&name, row.width.into());
    canvas.right(&mut row, Span::styled(name, theme.strong));
}

/// A notice may take a few rows, so that an error is read whole; a screen's own status takes one.
fn status(app: &App, canvas: &mut Canvas, body: &mut Rect) {
    let (tone, text) = app.notice.clone().unwrap_or_else(|| (app.screen.parts().status)(app));
    let rows =
        if app.notice.is_some() { wrap(&text, usize::from(body.width) - 4).len().clamp(1, 3) } else { 1 };
    let mut area = body.cut_bottom(rows).inner(Margin::new(1, 0));
    if text.is_empty() {
        return;
    }
    if app.screen != Screen::Start {
        canvas.spot(area, Spot::Action(Action::Problems));
    }
    let (mark, style) = tone.look(canvas.theme);
    canvas.text(area.cut_left(2u16), mark, style);
    canvas.paragraph(&mut area, &text, style);
}

/// The keys that work here. When they do not all fit, the most useful stay.
fn footer(app: &App, canvas: &mut Canvas, mut row: Rect) {
    let contexts = contexts(app);
    let mut hints: Vec<(Action, Context, String, &str)> = Vec::new();
    for binding in app.settings.keymap.within(&contexts) {
        if let Some(key) = binding.spelt().into_iter().next()
            && !binding.short.is_empty()
            && offers(app, binding.action)
            && (binding.action != Action::Undo || app.draft.can_undo())
            && !hints.iter().any(|hint| hint.0 == binding.action)
        {
            match hints.last_mut().filter(|hint| hint.3 == binding.short) {
                Some(pair) => pair.2 += &format!(" {key}"),
                None => hints.push((binding.action, binding.context, key, binding.short)),
            }
        }
    }
    let size = |key: &str, word: &str| width(key) + width(word) + 3;
    while hints.iter().map(|hint| size(&hint.2, hint.3)).sum::<usize>() > usize::from(row.width) + 2 {
        let worth = |index: usize| match hints[index] {
            (Action::Help, ..) => 40,
            (Action::Run, ..) => 19,
            (Action::Save | Action::Back, ..) => 18,
            (Action::Quit | Action::Undo, ..) => 11,
            (_, Context::Job | Context::Everywhere, ..) => 10usize.saturating_sub(index),
            _ => 20usize.saturating_sub(index),
        };
        let least = (0..hints.len()).rev().min_by_key(|&index| worth(index)).unwrap_or(0);
        hints.remove(least);
    }
    for (action, _, key, word) in hints {
        let place = row.cut_left(size(&key, word));
        let theme = canvas.theme;
        canvas.line(
            place,
            vec![Span::styled(key, theme.accent.bold()), Span::styled(format!(" {word}"), theme.muted)],
        );
        canvas.spot(place, Spot::Action(action));
    }
}

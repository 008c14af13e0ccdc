//! Draws the picture of a sheet.

use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::job::Colour;
use crate::output::{Picture, ShownCell};
use crate::text::counted;
use crate::tui::app::App;
use crate::tui::plan::has_sheets;
use crate::tui::widgets::{Canvas, Cut, fit, pad, width};

/// The widest that a column is drawn.
const WIDEST: usize = 20;

pub fn draw(app: &App, canvas: &mut Canvas, area: Rect) {
    let job = app.job();
    let Some(picture) = app.design.report.picture.as_ref().filter(|_| job.output.template.is_none()) else {
        let mut inner = canvas.panel(area, "The sheet", false);
        let words = if !has_sheets(job) {
            "Reports are for workbooks: end the output's path with .xlsx."
        } else if job.output.template.is_some() {
            "The template gives the sheets their look."
        } else {
            "The link's first sheet shows here once its rows have been read."
        };
        return canvas.paragraph(&mut inner, words, canvas.theme.muted);
    };
    let mut inner = canvas.panel(area, &format!("Sheet {}", picture.name), false);
    canvas.footnote(inner, &facts(app, picture));
    for (index, line) in picture.titles.iter().enumerate().take(usize::from(inner.height).saturating_sub(3)) {
        canvas.text(
            inner.cut_top(1),
            line,
            if index == 0 { canvas.theme.strong } else { canvas.theme.muted },
        );
    }
    let widths = widths(picture);
    if let Some(fill) = picture.header {
        let header = |(name, _): &(String, bool)| ShownCell::heading(name, fill);
        let cells: Vec<ShownCell> = picture.columns.iter().map(header).collect();
        draw_row(canvas, inner.cut_top(1), picture, &widths, &cells);
    }
    let room = usize::from(inner.height).saturating_sub(usize::from(!picture.totals.is_empty()));
    let is_cut = picture.rows.len() > room || (picture.rows.len() as u64) < picture.records;
    for row in picture.rows.iter().take(room.saturating_sub(usize::from(is_cut))) {
        draw_row(canvas, inner.cut_top(1), picture, &widths, row);
    }
    if is_cut && room > 0 {
        canvas.text(inner.cut_top(1), " ⋮", canvas.theme.muted);
    }
    if picture.is_complete {
        draw_row(canvas, inner.cut_top(1), picture, &widths, &picture.totals);
    }
}

/// `96 rows · about 2 pages · landscape · a chart`.
fn facts(app: &App, picture: &Picture) -> String {
    if !picture.is_complete {
        return format!("{} so far", counted(picture.records, "row"));
    }
    let mut facts = format!("{} · about {}", counted(picture.records, "row"), counted(picture.pages, "page"));
    if picture.is_landscape {
        facts += " · landscape";
    }
    let report = app.job().links.get(app.design.section.link).and_then(|link| link.report.as_ref());
    if report.is_some_and(|report| report.chart.is_some()) {
        facts += " · a chart";
    }
    facts
}

fn widths(picture: &Picture) -> Vec<usize> {
    let mut widths: Vec<usize> = picture.columns.iter().map(|(name, _)| width(name).min(WIDEST)).collect();
    for row in picture.rows.iter().chain([&picture.totals]) {
        for (widest, cell) in widths.iter_mut().zip(row) {
            *widest = width(&fit(&cell.text, WIDEST)).max(*widest);
        }
    }
    widths
}

fn draw_row(canvas: &mut Canvas, mut area: Rect, picture: &Picture, widths: &[usize], cells: &[ShownCell]) {
    for ((cell, &room), (_, is_right)) in cells.iter().zip(widths).zip(&picture.columns) {
        let place = area.cut_left(room + 2);
        let text = fit(&cell.text, room);
        let text = if *is_right { " ".repeat(room - width(&text)) + &text } else { pad(&text, room) };
        canvas.text(
            place,
            &format!(" {text} "),
            if cell.is_bold { canvas.theme.strong } else { Style::default() },
        );
        if let Some((fill, text)) = cell.colours {
            let filled = Rect { width: (f64::from(place.width) * cell.filled).round() as u16, ..place };
            let colour = |colour: Colour| canvas.theme.colour(colour.parts());
            canvas.tint(filled, Style::new().bg(colour(fill)).fg(colour(text)));
        }
    }
}

//! Drawing the column editor.

use ratatui::layout::Rect;

use super::{Line, Standing, detected_kind, lines};
use crate::diagnostic::Error;
use crate::table::{Kind, name_key};
use crate::text::counted;
use crate::tui::app::{App, sentence};
use crate::tui::data::Table;
use crate::tui::problems;
use crate::tui::widgets::{Canvas, Cut, Spot, width, wrap};

const HEADINGS: [&str; 4] = ["Header", "From", "Type", "Format"];

/// A line's text under each heading. Where its values come from is said only if its name does not.
fn cells(app: &App, line: &Line, table: Option<&Table>) -> [String; 4] {
    let (spec, column) = (&line.spec, table.zip(line.source).map(|(table, source)| &table.columns()[source]));
    let renamed =
        column.map(|column| column.name.clone()).filter(|source| name_key(source) != name_key(&line.name));
    let from =
        spec.lookup.clone().or(spec.take.clone()).or(spec.cell.clone()).or(spec.label.clone()).or(renamed);
    let detected = values(app, line, table)
        .map(|(table, index)| detected_kind(app, app.design.section.link, &table.columns()[index]));
    let kind = spec.kind.map(Kind::from).or(detected).map_or("", Kind::name);
    [line.name.clone(), from.unwrap_or_default(), kind.to_owned(), spec.format.clone().unwrap_or_default()]
}

/// The rows that have a line's values, and its column among them.
fn values<'a>(app: &'a App, line: &Line, table: Option<&'a Table>) -> Option<(&'a Table, usize)> {
    match (line.source, line.standing) {
        (None, Standing::Listed(entry)) => app.design.taken.column(entry),
        _ => table.zip(line.source),
    }
}

fn fault<'a>(app: &'a App, line: &Line) -> Option<&'a Error> {
    let Standing::Listed(entry) = line.standing else { return None };
    let prefix = format!("link.{}.columns.{entry}.", app.design.section.link);
    problems::all(app)
        .find(|error| problems::field_of(error).is_some_and(|path| (path + ".").starts_with(&prefix)))
}

pub fn draw(app: &App, canvas: &mut Canvas, mut area: Rect) {
    let (theme, link, focused) = (canvas.theme, app.design.section.link, app.design.in_form);
    let (lines, table) = (lines(app), app.preview.rows(link));
    if lines.is_empty() {
        let why = app.preview.sample(link).and_then(|sample| sample.as_ref().err());
        return canvas.paragraph(&mut area, &why.map_or("Reading the source…".into(), sentence), theme.muted);
    }
    let kept = lines.iter().filter(|line| line.standing != Standing::LeftOut).count();
    canvas.footnote(area, &format!("{kept} of {}", counted(lines.len() as u64, "column")));
    let at = app.design.columns.at.min(lines.len() - 1);
    let of_the_list = |error: &&Error| problems::field_of(error) == Some(format!("link.{link}.columns"));
    if let Some(error) = fault(app, &lines[at]).or_else(|| problems::all(app).find(of_the_list)) {
        let words = format!("✗ {}", sentence(error));
        let rows = wrap(&words, area.width.into()).len().min(usize::from(area.height) / 2);
        canvas.paragraph(&mut area.cut_bottom(rows), &words, theme.error);
    }
    let texts: Vec<_> = lines.iter().map(|line| cells(app, line, table)).collect();
    let widths = [0, 1, 2, 3].map(|part| match texts.iter().map(|texts| width(&texts[part])).max() {
        Some(widest @ 1..) => {
            widest.max(HEADINGS[part].len()).min(usize::from(area.width) / if part == 0 { 3 } else { 5 })
        }
        _ => 0,
    });
    let columns = |canvas: &mut Canvas, mut row: Rect, texts: [&str; 5], styles: [_; 5]| {
        for (part, room) in widths.into_iter().chain([usize::MAX]).enumerate().filter(|(_, room)| *room > 0) {
            canvas.text(row.cut_left(room), texts[part], styles[part]);
            row.cut_left(2u16);
        }
    };
    let mut row = area.cut_top(1);
    row.cut_left(6u16);
    columns(
        canvas,
        row,
        [HEADINGS[0], HEADINGS[1], HEADINGS[2], HEADINGS[3], "Values"],
        [theme.muted.bold(); 5],
    );
    for index in app.design.columns.window_at(at, lines.len(), area.height.into(), |_| 1) {
        let (line, [name, from, kind, format]) = (&lines[index], &texts[index]);
        let mut row =
            canvas.list_row(&mut area, Spot::Cell("column", index, 0), focused && index == at, focused);
        let (mark, mark_style, name_style) = match (line.standing, fault(app, line)) {
            (Standing::LeftOut, _) => ("[ ]", theme.muted, theme.muted),
            (_, Some(_)) => ("[✗]", theme.error, theme.error),
            _ => ("[x]", theme.accent, Default::default()),
        };
        let tick = row.cut_left(4u16);
        canvas.text(tick, mark, mark_style);
        canvas.spot(tick, Spot::Cell("column", index, 1));
        let values = values(app, line, table).map(|(table, index)| table.examples(index)).unwrap_or_default();
        let kind_style = if line.spec.kind.is_some() { theme.accent } else { theme.muted };
        columns(
            canvas,
            row,
            [name, from, kind, format, &values],
            [name_style, theme.accent, kind_style, theme.accent, theme.muted],
        );
    }
}

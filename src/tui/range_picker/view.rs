//! The picker's panels: the expression, the sheet with its tabs, the records, and a status line.

use ratatui::layout::{Margin, Rect};
use ratatui::text::Span;

use super::{Purpose, RangePicker, grid};
use crate::diagnostic::ErrorKind;
use crate::range::{CellRef, quote_sheet};
use crate::source::workbook::Fit;
use crate::text::{counted, grouped};
use crate::tui::app::{App, Tone, sentence};
use crate::tui::data::{Sheet, spelling};
use crate::tui::design::header_words;
use crate::tui::keys::Action;
use crate::tui::widgets::grid::Grid;
use crate::tui::widgets::{Canvas, Cursor, Cut, Spot, fit, width};

pub fn draw(picker: &RangePicker, app: &App, canvas: &mut Canvas, mut area: Rect) {
    canvas.clear(area);
    let status_row = area.cut_bottom(1).inner(Margin::new(1, 0));
    let top = area.cut_top(3);
    if picker.purpose == Purpose::Range {
        expression(picker, canvas, top);
        let rows = (usize::from(area.height) / 3).clamp(5, 10);
        records(picker, canvas, area.cut_bottom(rows));
    } else {
        place(picker, canvas, top);
    }
    sheet(picker, RangePicker::is_reading(app), canvas, area);
    canvas.line(status_row, status(picker, app, canvas));
}

fn expression(picker: &RangePicker, canvas: &mut Canvas, area: Rect) {
    let theme = canvas.theme;
    let mut inner = canvas.panel(area, "Range", picker.typing.is_some());
    canvas.spot(area, Spot::Action(Action::Search));
    if let (Some(Ok(records)), None) = (&picker.records, picker.selection.error()) {
        let table = &records.table;
        let count =
            format!("{}{}", if table.complete { "" } else { "over " }, counted(table.end() as u64, "record"));
        let header =
            header_words(picker.job.links[0].header.map_or(records.header_rows, crate::job::Header::rows));
        let summary = format!(" {count} × {} · {header}", counted(table.columns().len() as u64, "column"));
        // A long expression needs the line more than its summary does.
        match width(&summary) + width(&picker.selection.text).max(20) < inner.width.into() {
            true => canvas.right(&mut inner, Span::styled(summary, theme.muted)),
            false => canvas.footnote(inner, summary.trim_start()),
        }
    }
    let placeholder = "the first table found";
    match &picker.typing {
        Some((field, _)) => field.draw(canvas, inner, "Pay!A1:G8, a sheet, a name"),
        None if picker.selection.text.is_empty() => canvas.text(inner, placeholder, theme.muted),
        None => canvas.text(inner, &picker.selection.text, theme.strong),
    }
}

fn place(picker: &RangePicker, canvas: &mut Canvas, area: Rect) {
    let theme = canvas.theme;
    let cell = format!("{}!{}", quote_sheet(picker.sheet_name()), picker.cursor());
    let (title, chosen, meaning) = match (picker.purpose, picker.table_here()) {
        _ if picker.workbook.is_none() => {
            ("Cell", String::new(), "with no sheet to show, enter lets you type it")
        }
        (Purpose::Cell, _) => ("Cell", cell, "its value goes on every row"),
        (Purpose::Target, _) => ("Cell to fill", cell, "what goes in it is chosen next"),
        (_, Some(table)) => {
            ("Where the rows go", table.range.clone(), "this Excel table takes the rows, and is resized")
        }
        (_, None) => ("Where the rows go", cell, "the header starts here"),
    };
    let inner = canvas.panel(area, title, false);
    canvas.line(
        inner,
        vec![Span::styled(chosen, theme.strong), Span::styled(format!("  {meaning}"), theme.muted)],
    );
}

fn sheet(picker: &RangePicker, is_reading: bool, canvas: &mut Canvas, area: Rect) {
    let title = match (picker.files.get(picker.file), picker.files.len()) {
        (None, _) => "Sheet".to_owned(),
        (Some(entry), 1) => entry.name.clone(),
        (Some(entry), count) => {
            format!("{} · file {} of {}", entry.name, picker.file + 1, grouped(count as u64))
        }
    };
    let mut inner = canvas.panel(area, &title, picker.typing.is_none());
    // Once the end of the sheet is known, no read takes long.
    if is_reading && picker.window.last_row.is_none() {
        canvas.footnote(inner, "reading…");
    }
    tabs(picker, canvas, inner.cut_bottom(1));
    match &picker.failure {
        Some(error) => canvas.paragraph(&mut inner, &format!("✗ {}", sentence(error)), canvas.theme.error),
        None if picker.workbook.is_some() => grid::draw(picker, canvas, inner),
        None => {}
    }
}

/// A dot marks each sheet that the expression reads.
fn tabs(picker: &RangePicker, canvas: &mut Canvas, mut row: Rect) {
    let Some(workbook) = &picker.workbook else { return };
    let label = |index: usize| {
        let sheet = &workbook.sheets()[index];
        let is_read = matches!(picker.purpose, Purpose::Range | Purpose::Cell)
            && picker.selection.areas_on(&sheet.name).next().is_some();
        let name = format!(
            "{}{}{}",
            if is_read { "•" } else { "" },
            fit(&sheet.name, 31),
            if sheet.hidden { " (hidden)" } else { "" }
        );
        if index == picker.sheet { format!("[{name}]") } else { format!(" {name} ") }
    };
    let sheets: Vec<usize> = workbook.worksheets().collect();
    let at = sheets.iter().position(|&sheet| sheet == picker.sheet).unwrap_or(0);
    let room = usize::from(row.width).saturating_sub(4);
    let shown = Cursor::default().window_at(at, sheets.len(), room, |index| width(&label(sheets[index])) + 1);
    let theme = canvas.theme;
    if shown.start > 0 {
        canvas.text(row.cut_left(2u16), "‹", theme.muted);
    }
    if shown.end < sheets.len() {
        canvas.text(row.cut_right(1), "›", theme.muted);
    }
    for &sheet in &sheets[shown] {
        let place = row.cut_left(width(&label(sheet)) + 1);
        canvas.text(
            place,
            &label(sheet),
            if sheet == picker.sheet { theme.accent.bold() } else { theme.muted },
        );
        canvas.spot(place, Spot::Cell("sheet", sheet, 0));
    }
}

fn records(picker: &RangePicker, canvas: &mut Canvas, area: Rect) {
    let theme = canvas.theme;
    let mut inner = canvas.panel(area, "Records you will get", false);
    if picker.files.len() > 1 {
        canvas.footnote(inner, &files(picker));
    }
    match (&picker.selection.error(), &picker.records) {
        (Some(error), _) | (None, Some(Err(error))) => {
            canvas.paragraph(&mut inner, &format!("✗ {}", sentence(error)), theme.error)
        }
        (None, Some(Ok(records))) if records.table.columns().is_empty() => {
            canvas.text(inner, "There is nothing in these cells.", theme.muted)
        }
        (None, Some(Ok(records))) => {
            Grid::default().draw(canvas, inner, &Sheet::plain(&records.table, theme), false)
        }
        (None, None) => {}
    }
}

/// `4 files: 3 match, 1 differs`.
fn files(picker: &RangePicker) -> String {
    let count = |test: fn(&crate::diagnostic::Result<Fit>) -> bool| {
        picker.fits.iter().filter(|fit| test(fit)).count()
    };
    let counts = [
        (count(|fit| matches!(fit, Ok(Fit::Same))), "matches", "match"),
        (count(|fit| matches!(fit, Ok(Fit::Differs(_)))), "differs", "differ"),
        (count(Result::is_err), "fails", "fail"),
        (picker.files.len() - picker.fits.len(), "to check", "to check"),
    ];
    let parts = counts.iter().filter(|(count, ..)| *count > 0);
    let parts: Vec<String> = parts
        .map(|&(count, one, many)| {
            format!("{} {}", grouped(count as u64), if count == 1 { one } else { many })
        })
        .collect();
    format!("{}: {}", counted(picker.files.len() as u64, "file"), parts.join(", "))
}

fn status(picker: &RangePicker, app: &App, canvas: &Canvas) -> Vec<Span<'static>> {
    let (theme, at) = (canvas.theme, picker.cursor());
    if let Some(notice) = &picker.notice {
        return vec![Span::styled(notice.clone(), theme.accent)];
    }
    let value = picker.window.cells.get(&at).map(|value| format!(" = {}", fit(&spelling(value.cell()), 30)));
    let is_hidden = picker.window.hides_row(at.row) || picker.window.hides_column(at.column);
    let mut spans = vec![Span::raw(format!(
        "{at}{}{}",
        value.unwrap_or_default(),
        if is_hidden { " (hidden)" } else { "" }
    ))];
    let is_ambiguous =
        matches!(&picker.records, Some(Err(error)) if matches!(error.kind, ErrorKind::Ambiguous(_)));
    let warning = picker.records.iter().flatten().flat_map(|records| &records.warnings).next();
    let remark = match picker.purpose {
        Purpose::Range if picker.selection.is_drawing() => {
            Some((Tone::Plain, "move to the other corner".to_owned()))
        }
        Purpose::Range if is_ambiguous => {
            Some((Tone::Warning, format!("{} offers both readings", app.settings.keymap.key(Action::Toggle))))
        }
        Purpose::Range => outside(picker)
            .or(warning.map(|warning| warning.message.clone()))
            .map(|text| (Tone::Warning, text)),
        _ => None,
    };
    spans.extend(remark.map(|(tone, text)| Span::styled(format!(" · {text}"), tone.look(theme).1)));
    spans
}

/// Names a filled row or column in view that the range leaves out, one below it for preference.
fn outside(picker: &RangePicker) -> Option<String> {
    let areas: Vec<_> = picker.selection.areas_on(picker.sheet_name()).collect();
    let (top, cells) = (areas.iter().map(|area| area.first.row).min()?, &picker.window.cells);
    let left_out = || {
        cells
            .range(CellRef::new(top, 0)..)
            .map(|(at, _)| *at)
            .filter(|&at| areas.iter().all(|area| !area.contains(at)))
    };
    let row = left_out()
        .find(|at| areas.iter().all(|area| !area.rows().contains(&at.row)))
        .map(|at| format!("row {}", at.row + 1));
    let place = row.or_else(|| left_out().next().map(|at| at.to_string()))?;
    Some(format!("{place} has data outside the range"))
}

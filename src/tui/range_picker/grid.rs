//! The sheet as a grid, with the selection drawn on it.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{Purpose, RangePicker, roles};
use crate::range::{Area, CellRef};
use crate::source::Role;
use crate::source::workbook::Window;
use crate::table::{Kind, column_letters};
use crate::text::grouped;
use crate::tui::data::spelling;
use crate::tui::theme::Theme;
use crate::tui::widgets::grid::Cells;
use crate::tui::widgets::{Canvas, Cut, Spot, width};

const NARROWEST: usize = 5;
const WIDEST: usize = 22;

/// Widens columns for a window's values. Text with nothing beside it runs on, and needs no room.
pub fn widen(widths: &mut Vec<usize>, window: &Window) {
    for (at, value) in &window.cells {
        let is_alone =
            window.cells.range(CellRef::new(at.row, 0)..CellRef::new(at.row + 1, 0)).nth(1).is_none();
        let column = at.column as usize;
        widths.resize(widths.len().max(column + 1), NARROWEST);
        if !(is_alone && value.cell().kind == Kind::Text) {
            widths[column] = width(&spelling(value.cell())).clamp(widths[column], WIDEST);
        }
    }
}

struct Sheet<'a> {
    picker: &'a RangePicker,
    theme: &'a Theme,
}

impl Sheet<'_> {
    fn mark(&self, is_current: bool, is_hidden: bool) -> Style {
        let style = if is_current { self.theme.accent.bold() } else { self.theme.muted };
        if is_hidden { style.crossed_out() } else { style }
    }
}

impl Cells for Sheet<'_> {
    fn size(&self) -> (usize, usize) {
        (Area::SHEET.rows().count(), Area::SHEET.columns().count())
    }

    fn width(&self, column: usize) -> usize {
        self.picker.widths.get(column).copied().unwrap_or(NARROWEST)
    }

    fn heading(&self, column: usize) -> Vec<Line<'_>> {
        let style =
            self.mark(column == self.picker.grid.column.at, self.picker.window.hides_column(column as u32));
        vec![Line::styled(column_letters(column as u32), style)]
    }

    fn label(&self, row: usize) -> Span<'_> {
        let (number, style) =
            (grouped(row as u64 + 1), self.mark(false, self.picker.window.hides_row(row as u32)));
        if self.picker.purpose != Purpose::Range {
            return Span::styled(number, style);
        }
        let role = self.picker.role_of(row as u32);
        let style = match role {
            Some(Role::Header) => style.patch(self.theme.strong),
            Some(Role::Record) | None => style,
            Some(_) => style.patch(self.theme.warning),
        };
        Span::styled(format!("{number} {:6}", role.map_or("", roles::word)), style)
    }

    fn cell(&self, row: usize, column: usize) -> Line<'_> {
        let (window, at) = (&self.picker.window, CellRef::new(row as u32, column as u32));
        let Some(cell) = window.cells.get(&at).map(|value| value.cell()) else { return Line::default() };
        let style = match cell.kind {
            Kind::Error => self.theme.error,
            _ if window.hides_row(at.row) || window.hides_column(at.column) => self.theme.muted,
            _ => Style::default(),
        };
        let line = Line::styled(spelling(cell), style);
        if cell.kind.is_numeric() { line.right_aligned() } else { line }
    }
}

pub fn draw(picker: &RangePicker, canvas: &mut Canvas, area: Rect) {
    let (theme, before) = (canvas.theme, canvas.spots.len());
    let sheet = Sheet { picker, theme };
    picker.grid.draw(canvas, area, &sheet, true);
    let places = canvas.spots[before..].iter().filter_map(|&(place, spot)| match spot {
        Spot::Cell(_, row, column) if !place.is_empty() => {
            Some((place, CellRef::new(row as u32, column as u32)))
        }
        _ => None,
    });
    let places: Vec<(Rect, CellRef)> = places.collect();
    let selected: Vec<Area> = match picker.purpose {
        Purpose::Place => picker.table_here().map(|table| table.blocks[0].area).into_iter().collect(),
        _ => picker.selection.areas_on(picker.sheet_name()).collect(),
    };
    for &(place, at) in &places {
        // The gaps beside a cell belong to it, for the mouse and for the tint.
        let padded = Rect { x: place.x.saturating_sub(1), width: place.width + 2, ..place };
        canvas.spot(padded, Spot::Cell("grid", at.row as usize, at.column as usize));
        if let Some(block) = selected.iter().find(|block| block.contains(at)) {
            draw_selected(canvas, padded, at, block);
        }
    }
    for row in places.chunk_by(|a, b| a.1.row == b.1.row) {
        run_on(&sheet, canvas, row, area);
    }
    if let Some(&(place, _)) = places.iter().find(|(_, at)| *at == picker.cursor()) {
        canvas.tint(place, theme.accent.reversed());
    }
}

/// The edges are drawn too, so that the selection shows without colour.
fn draw_selected(canvas: &mut Canvas, mut padded: Rect, at: CellRef, block: &Area) {
    let theme = canvas.theme;
    if at.column == block.first.column {
        canvas.text(padded.cut_left(1u16), "▐", theme.accent);
    }
    if at.column == block.last.column {
        canvas.text(padded.cut_right(1), "▌", theme.accent);
    }
    canvas.tint(padded, theme.selected);
}

/// Lets text that is too long for its cell run on over the empty cells beside it, as Excel does.
fn run_on(sheet: &Sheet, canvas: &mut Canvas, row: &[(Rect, CellRef)], area: Rect) {
    let cells = &sheet.picker.window.cells;
    for (index, &(place, at)) in row.iter().enumerate() {
        let is_long = |text: &str| width(text) > place.width.into();
        if cells
            .get(&at)
            .map(|value| value.cell())
            .is_some_and(|cell| cell.kind == Kind::Text && is_long(cell.text))
        {
            let end = row[index + 1..]
                .iter()
                .find(|(_, next)| cells.contains_key(next))
                .map_or(area.right(), |(next, _)| next.x - 2);
            canvas.line(
                Rect { width: end.saturating_sub(place.x), ..place },
                sheet.cell(at.row as usize, at.column as usize),
            );
        }
    }
}

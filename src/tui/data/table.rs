//! A stretch of real rows, and how it looks in a grid.

use std::collections::HashMap;
use std::sync::Arc;

use ratatui::text::{Line, Span};

use crate::engine::Page;
use crate::table::{Cell, Column, Kind, Row, name_key};
use crate::text::grouped;
use crate::tui::theme::Theme;
use crate::tui::widgets::grid::Cells;
use crate::tui::widgets::{fit, width};

/// The widest that a column is drawn, and how many rows its width is judged by.
const WIDEST: usize = 32;
const MEASURED: usize = 200;
/// The most rows, and about the most cells, in a stretch.
const HELD_ROWS: usize = 5_000;
const HELD_CELLS: usize = 1_000_000;

/// Neighbouring pages of a table. Rows are counted from the table's first, which may not be held.
#[derive(Clone, Default)]
pub struct Table {
    /// Each page, after the index of its first row.
    pages: Vec<(usize, Arc<Page>)>,
    columns: Arc<[Column]>,
    /// The index of each column, by the key of its name.
    positions: Arc<HashMap<String, usize>>,
    detected: Vec<(String, String)>,
    widths: Vec<usize>,
    end: usize,
    /// With an array field, how many of the last columns are the record's own, which `*` does not bring.
    pub outer_columns: usize,
    /// Whether the last row held is the last there is.
    pub complete: bool,
}

impl Table {
    pub fn push(&mut self, page: Page) {
        if self.widths.len() != page.columns.len() {
            self.widths = page
                .columns
                .iter()
                .map(|column| width(&column.name).max(column.kind.name().len()).min(WIDEST))
                .collect();
        }
        for row in page.rows.iter().take(MEASURED.saturating_sub(self.end).max(20)) {
            for (known, cell) in self.widths.iter_mut().zip(row) {
                *known = width(&fit(&spelling(cell), WIDEST)).max(*known);
            }
        }
        if !Arc::ptr_eq(&self.columns, &page.columns) {
            let named =
                page.columns.iter().enumerate().map(|(index, column)| (name_key(&column.name), index));
            (self.columns, self.positions) = (Arc::clone(&page.columns), Arc::new(named.rev().collect()));
        }
        if self.detected.is_empty() {
            self.detected.clone_from(&page.detected);
        }
        let first = self.end;
        self.end += page.rows.len();
        self.pages.extend((self.end > first).then(|| (first, Arc::new(page))));
    }

    /// Lets go of the pages that end before `row`.
    pub fn drop_before(&mut self, row: usize) {
        self.pages.drain(..self.pages.partition_point(|(first, page)| first + page.rows.len() <= row));
    }

    /// How many rows are worth holding at a time: fewer of a very wide table.
    pub fn stretch(&self) -> usize {
        (HELD_CELLS / self.columns.len().max(1)).clamp(HELD_ROWS / 10, HELD_ROWS)
    }

    /// The index of the first row held.
    pub fn start(&self) -> usize {
        self.pages.first().map_or(0, |page| page.0)
    }

    /// The index after the last row held.
    pub fn end(&self) -> usize {
        self.end
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The index of the column with this name.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(&name_key(name)).copied()
    }

    /// The value that was detected for a key of the link.
    pub fn detected(&self, key: &str) -> Option<&str> {
        self.detected.iter().find(|found| found.0 == key).map(|found| found.1.as_str())
    }

    /// The rows held.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.pages().flat_map(|(_, page)| page.rows.iter())
    }

    /// The pages held, each after the index of its first row.
    pub fn pages(&self) -> impl Iterator<Item = (usize, &Page)> {
        self.pages.iter().map(|(first, page)| (*first, &**page))
    }

    /// The page that holds a row, and the row's index in it.
    pub fn locate(&self, row: usize) -> Option<(&Page, usize)> {
        let (first, page) = self.pages[..self.pages.partition_point(|page| page.0 <= row)].last()?;
        (row - first < page.rows.len()).then_some((page, row - first))
    }

    pub fn cell(&self, row: usize, column: usize) -> Option<Cell<'_>> {
        self.locate(row).map(|(page, row)| page.rows.row(row).cell(column))
    }

    pub fn wave(&self, row: usize) -> Option<u64> {
        self.locate(row).and_then(|(page, row)| page.waves.get(row).copied())
    }

    /// A column's first few different values.
    pub fn examples(&self, column: usize) -> String {
        let mut seen: Vec<String> = Vec::new();
        for cell in self.rows().take(40).map(|row| row.cell(column)) {
            let text = fit(&spelling(cell), WIDEST).into_owned();
            if !text.is_empty() && !seen.contains(&text) && seen.len() < 6 {
                seen.push(text);
            }
        }
        seen.join(" · ")
    }
}

/// A value as people read it.
pub fn spelling(cell: Cell) -> std::borrow::Cow<str> {
    if cell.kind == Kind::DateTime { cell.text.replacen('T', " ", 1).into() } else { cell.text.into() }
}

/// A table as a grid shows it.
pub struct Sheet<'a> {
    table: &'a Table,
    theme: &'a Theme,
    /// Label rows as their source numbers them, rather than by record.
    pub source_numbers: bool,
    /// Draw a rule where a wave starts.
    pub waves: bool,
    /// Text to mark, in lower case.
    pub needle: &'a str,
    /// A column whose heading stands out.
    pub marked: Option<usize>,
}

impl<'a> Sheet<'a> {
    pub fn plain(table: &'a Table, theme: &'a Theme) -> Sheet<'a> {
        Sheet { table, theme, source_numbers: true, waves: false, needle: "", marked: None }
    }

    fn align<'l>(&self, line: Line<'l>, kind: Kind) -> Line<'l> {
        if kind.is_numeric() { line.right_aligned() } else { line }
    }
}

impl Cells for Sheet<'_> {
    fn size(&self) -> (usize, usize) {
        (self.table.end, self.table.columns.len())
    }

    fn width(&self, column: usize) -> usize {
        self.table.widths[column]
    }

    fn heading(&self, column: usize) -> Vec<Line<'_>> {
        let Column { name, kind, .. } = &self.table.columns[column];
        let ink = if self.marked == Some(column) {
            self.theme.accent.bold().underlined()
        } else {
            self.theme.strong
        };
        [Line::styled(name, ink), Line::styled(kind.name(), self.theme.muted)]
            .map(|line| self.align(line, *kind))
            .into()
    }

    fn label(&self, row: usize) -> Span<'_> {
        let own = self
            .table
            .locate(row)
            .and_then(|(page, row)| page.places.get(row))
            .map(|place| place.number())
            .filter(|_| self.source_numbers);
        Span::styled(grouped(own.unwrap_or(row as u64 + 1)), self.theme.muted)
    }

    fn cell(&self, row: usize, column: usize) -> Line<'_> {
        let Some(cell) = self.table.cell(row, column) else { return Line::styled("…", self.theme.muted) };
        let expected = self.table.columns[column].kind;
        let style = match cell.kind {
            _ if super::seek::holds(cell.text, self.needle) => self.theme.warning.bold().underlined(),
            Kind::Text if !matches!(expected, Kind::Text | Kind::Empty) => self.theme.warning,
            Kind::Error => self.theme.error,
            _ => Default::default(),
        };
        self.align(Line::styled(spelling(cell), style), cell.kind)
    }

    fn rule(&self, row: usize) -> Option<Span<'_>> {
        let wave = self.table.wave(row).filter(|_| self.waves)?;
        let starts = row == 0 || self.table.wave(row - 1).is_some_and(|before| before != wave);
        let (glyph, style) = self.theme.wave(wave);
        starts.then(|| Span::styled(format!("{glyph} wave {}", grouped(wave)), style))
    }
}

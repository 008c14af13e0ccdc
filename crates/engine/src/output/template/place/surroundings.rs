//! What is around a block on its sheet: the footer that moves with the rows, and what stays beside them.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, RangeInclusive};

use crate::diagnostic::Result;
use crate::ooxml::Package;
use crate::ooxml::rows::{Cell, Row, SavedRow, SharedFormulas, each_row};
use crate::output::template::book::summary::MAX_FORMULAS;
use crate::range::{Area, CellRef};
use crate::table::EXCEL_COLUMNS;

/// The most XML of rows that are moved, since they wait in memory.
const MAX_MOVED: usize = 64 << 20;

/// The columns that stay, each with its lowest filled cell beside the rows.
type Staying = BTreeMap<u32, Option<CellRef>>;

/// Where a block is on its sheet.
pub struct Site<'a> {
    /// The row above its first, and its columns.
    pub header: u32,
    pub first: u32,
    pub columns: RangeInclusive<u32>,
    /// The last column that its merged cells reach.
    pub right_edge: u32,
    /// The row after its lines.
    pub end: u32,
    /// The first row of its footer, if it has one.
    pub footer: Option<u32>,
    /// Whether it is an Excel table, whose new rows move only its own columns.
    pub is_table: bool,
    /// The areas that cannot be cut: merged cells, tables and pivot tables; and those two alone.
    pub solid: &'a [Area],
    pub tables: &'a [Area],
    /// The cells that pictures and charts lie over.
    pub drawings: &'a [Area],
}

#[derive(Default)]
pub struct Surroundings {
    /// The columns in which what is under the lines moves with them, if anything is there.
    pub band: Option<RangeInclusive<u32>>,
    /// The lowest filled cell that stands beside the rows in those columns. The footer cannot move up past it.
    pub lowest_beside: Option<CellRef>,
    /// The row after the last that has to stay on the sheet when it moves.
    pub bottom: u32,
    /// Every row under the lines, unless there are too many.
    pub rows: Option<Vec<SavedRow>>,
    pub shared_formulas: SharedFormulas,
    /// The formulas outside the rows.
    pub formulas: Vec<(CellRef, String)>,
    /// The results of array formulas, which cannot be cut either.
    pub arrays: Vec<Area>,
    /// The first filled cell that the rows' merged cells would hide.
    pub hidden: Option<CellRef>,
}

impl Site<'_> {
    /// Whether all that is in a row belongs to the footer, however far to the side.
    fn is_whole_footer(&self, row: u32) -> bool {
        !self.is_table && self.footer.is_some_and(|footer| row >= footer)
    }

    fn is_in_columns(&self, area: &Area) -> bool {
        area.first.column <= self.right_edge && area.last.column >= *self.columns.start()
    }
}

impl Surroundings {
    pub fn read(package: &Package, part: &str, site: &Site) -> Result<Surroundings> {
        let mut found = Surroundings { bottom: site.end, ..Surroundings::default() };
        let (mut staying, mut rows, mut size) = (Staying::new(), Vec::new(), 0);
        each_row(package, part, |row| {
            found.see(row, site, &mut staying);
            if site.footer.is_some() && row.number >= site.end && size <= MAX_MOVED {
                size += row.element.xml.len();
                rows.push(SavedRow::of(row));
            }
            Ok(ControlFlow::Continue(()))
        })?;
        if site.footer.is_some() {
            found.rows = (size <= MAX_MOVED).then_some(rows);
            found.find_band(site, staying);
        }
        Ok(found)
    }

    /// A column stays if it has something beside the rows. Beside a table, that goes for what is further down
    /// too, in a row where the footer has nothing.
    fn see(&mut self, row: &Row, site: &Site, staying: &mut Staying) {
        self.shared_formulas.note(row);
        let (left, right) = (*site.columns.start(), *site.columns.end());
        let is_among_rows = (site.first..site.end).contains(&row.number);
        if is_among_rows
            && row.area().is_none_or(|area| area.first.column >= left && area.last.column <= right)
        {
            return;
        }
        let filled: Vec<Cell> = row.cells().filter(Cell::is_filled).collect();
        let is_footer = site.footer.is_some_and(|footer| row.number >= footer);
        let is_its = |cell: &Cell| site.is_whole_footer(row.number) || site.columns.contains(&cell.at.column);
        let is_under = is_footer && filled.iter().any(is_its);
        if is_under {
            self.bottom = row.number + 1;
        }
        for cell in filled {
            let is_beside = !site.columns.contains(&cell.at.column);
            if let Some(formula) = self.shared_formulas.of(&cell).filter(|_| is_beside || !is_among_rows) {
                self.arrays.extend(formula.results.filter(|results| results.first != results.last));
                if self.formulas.len() < MAX_FORMULAS {
                    self.formulas.push((cell.at, formula.text));
                }
            }
            let is_next_to_footer = is_footer && [left.wrapping_sub(1), right + 1].contains(&cell.at.column);
            if is_beside && row.number >= site.header && !is_under && !is_next_to_footer {
                let lowest = staying.entry(cell.at.column).or_default();
                if is_among_rows {
                    *lowest = Some(cell.at);
                }
            }
            let is_overhung = is_beside && (left..=site.right_edge).contains(&cell.at.column);
            if is_overhung && row.number > site.first && (is_among_rows || site.footer.is_none()) {
                self.hidden.get_or_insert(cell.at);
            }
        }
    }

    /// The band reaches to the nearest columns that stay, and further where it would cut something in two.
    fn find_band(&mut self, site: &Site, mut staying: Staying) {
        let solid: Vec<Area> = site.solid.iter().chain(&self.arrays).copied().collect();
        let beside = solid.iter().filter(|area| !site.is_whole_footer(area.first.row));
        for area in beside.chain(site.tables).chain(site.drawings).filter(|area| area.last.row >= site.header)
        {
            if !site.is_in_columns(area) {
                staying.entry(area.first.column).or_default();
                staying.entry(area.last.column).or_default();
            }
        }
        let left = staying.range(..*site.columns.start()).next_back().map_or(0, |(column, _)| column + 1);
        let right =
            staying.range(site.right_edge + 1..).next().map_or(EXCEL_COLUMNS - 1, |(column, _)| column - 1);
        let mut band = Area { first: CellRef::new(site.end, left), last: CellRef::new(u32::MAX, right) };
        let is_under = |area: &&Area| area.first.row >= site.end;
        while let Some(cut) = solid.iter().filter(is_under).find(|area| {
            area.overlaps(&band)
                && (area.first.column < band.first.column || area.last.column > band.last.column)
        }) {
            band.first.column = band.first.column.min(cut.first.column);
            band.last.column = band.last.column.max(cut.last.column);
        }
        let moved = solid.iter().chain(site.drawings).filter(is_under).filter(|area| area.overlaps(&band));
        self.bottom = moved.map(|area| area.last.row + 1).fold(self.bottom, u32::max);
        self.lowest_beside = staying.range(band.columns()).filter_map(|(_, lowest)| *lowest).max();
        self.band = Some(band.columns());
    }
}

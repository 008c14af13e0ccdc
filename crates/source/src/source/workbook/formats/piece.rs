//! Some rows of a sheet. Only filled cells are held, so a far-off cell costs no more than a near one.

use std::ops::RangeInclusive;

use super::Styles;
use super::looks::Look;
use crate::diagnostic::{Error, Result};
use crate::range::{Area, CellRef};
use crate::source::CellWarningKind;
use crate::table::{Cell, Kind, Rows};

/// A piece this heavy takes no further row.
const FULL: usize = 1 << 20;
const MAX_ROW: usize = 64 << 20;

/// Filled rows, in order once [`Piece::finish`] has been called.
#[derive(Clone, Debug, Default)]
pub struct Piece {
    values: Rows,
    /// For each value, its column and its style.
    spots: Vec<(u16, u16)>,
    heads: Vec<Head>,
    disordered: bool,
    /// The cells that users should hear about for a reason that their values do not show, in order.
    concerns: Vec<(CellRef, CellWarningKind)>,
    /// The empty cells that have a fill or an indent, with their styles, if those were asked for.
    pub blanks: Vec<(CellRef, u16)>,
    /// The formulas that aggregate the neighbouring rows of their own column, in order.
    aggregates: Vec<CellRef>,
    /// The hidden rows, filled or not, since the piece before.
    pub hidden: Spans,
    /// The formulas, if they were asked for.
    pub formulas: Vec<(CellRef, String)>,
    /// How much of the sheet has been read after this piece, from 0 to 1.
    pub progress: f64,
}

#[derive(Clone, Copy, Debug)]
struct Head {
    row: u32,
    first_spot: u32,
    remarkable: bool,
    aggregates: bool,
}

/// One filled row of a piece.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// Its row, from 0.
    pub row: u32,
    /// Whether it holds a code, or a cell with a [`Line::concern`].
    pub remarkable: bool,
    /// Whether it has a formula that aggregates the neighbouring rows of its own column.
    pub aggregates: bool,
    all_aggregates: &'a [CellRef],
    spots: &'a [(u16, u16)],
    concerns: &'a [(CellRef, CellWarningKind)],
    values: &'a Rows,
    index: usize,
}

impl Piece {
    pub(super) fn with_capacity(bytes: usize) -> Self {
        Piece {
            values: Rows::with_capacity(bytes),
            spots: Vec::with_capacity(bytes / 16),
            ..Piece::default()
        }
    }

    /// A first piece that carries all of a sheet's hidden rows and formulas.
    pub(super) fn with_marks(hidden: Spans, formulas: Vec<(CellRef, String)>) -> Self {
        Piece { hidden, formulas, ..Piece::default() }
    }

    /// Adds a cell. An `Empty` one is a formula with no result; the empty string is no value.
    #[inline(always)]
    pub(super) fn push(&mut self, at: CellRef, style: u16, cell: Cell) -> Result<()> {
        if cell.text.is_empty() && cell.kind != Kind::Empty {
            return Ok(());
        }
        if !Area::SHEET.contains(at) || self.values.weight() > MAX_ROW {
            return Err(past_limit(at));
        }
        let remarkable = matches!(cell.kind, Kind::Empty | Kind::Error) || cell.spelt.is_some();
        match self.heads.last_mut() {
            Some(head) if head.row == at.row => {
                head.remarkable |= remarkable;
                self.disordered |=
                    self.spots.last().is_some_and(|&(column, _)| u32::from(column) >= at.column);
            }
            before => {
                if let Some(before) = before {
                    self.disordered |= before.row > at.row;
                    self.values.end_row();
                }
                self.heads.push(Head {
                    row: at.row,
                    first_spot: self.spots.len() as u32,
                    remarkable,
                    aggregates: false,
                });
            }
        }
        self.spots.push((at.column as u16, style));
        self.values.push_cell(cell);
        Ok(())
    }

    /// Notes why users should hear about the cell just added.
    pub(super) fn remark(&mut self, at: CellRef, concern: CellWarningKind) {
        if let Some(head) = self.heads.last_mut() {
            head.remarkable = true;
        }
        self.concerns.push((at, concern));
    }

    /// Takes a cell that has only a style.
    #[inline]
    pub(super) fn push_blank(&mut self, at: CellRef, style: u16, styles: &Styles) {
        if styles.look(style) != Look::default() {
            self.blanks.push((at, style));
        }
    }

    /// Notes that the cell just added aggregates the neighbouring rows of its own column.
    pub(super) fn mark_aggregate(&mut self, at: CellRef) {
        if let Some(head) = self.heads.last_mut().filter(|head| head.row == at.row) {
            head.aggregates = true;
            self.aggregates.push(at);
        }
    }

    /// Ends the piece. Cells that were stored out of order are sorted, and the last of a place wins.
    pub(super) fn finish(mut self) -> Result<Piece> {
        if !self.heads.is_empty() {
            self.values.end_row();
        }
        if !self.disordered {
            return Ok(self);
        }
        let mut cells = std::collections::BTreeMap::new();
        for line in (0..self.len()).map(|index| self.line(index)) {
            for ((column, cell), style) in line.stored_cells().zip(line.styles()) {
                cells.insert(CellRef::new(line.row, column), (style, cell));
            }
        }
        let mut sorted = Piece::default();
        cells.into_iter().try_for_each(|(at, (style, cell))| sorted.push(at, style, cell))?;
        let Piece { hidden, formulas, blanks, mut concerns, progress, .. } = self;
        concerns.sort_by_key(|&(at, _)| at);
        for head in &mut sorted.heads {
            head.remarkable |= !concerns.is_empty();
        }
        Piece { hidden, formulas, blanks, concerns, progress, ..sorted }.finish()
    }

    pub(super) fn is_full(&self) -> bool {
        self.weight() > FULL
    }

    /// Roughly the memory that it takes.
    pub fn weight(&self) -> usize {
        self.values.weight()
            + 4 * self.spots.len()
            + 16 * self.heads.len()
            + 64 * self.formulas.len()
            + 12 * self.blanks.len()
    }

    /// How many filled rows it has.
    pub fn len(&self) -> usize {
        self.heads.len()
    }

    /// How many of them lie above a row.
    pub fn lines_above(&self, row: u32) -> usize {
        self.heads.partition_point(|head| head.row < row)
    }

    /// One of them.
    #[inline]
    pub fn line(&self, index: usize) -> Line<'_> {
        let Head { row, first_spot, remarkable, aggregates } = self.heads[index];
        let end = self.heads.get(index + 1).map_or(self.spots.len(), |next| next.first_spot as usize);
        let spots = &self.spots[first_spot as usize..end];
        Line {
            row,
            remarkable,
            aggregates,
            all_aggregates: &self.aggregates,
            spots,
            concerns: &self.concerns,
            values: &self.values,
            index,
        }
    }
}

#[cold]
fn past_limit(at: CellRef) -> Error {
    Error::failed(if Area::SHEET.contains(at) {
        format!("row {} is past the limit of 64 MiB for one row", at.row + 1)
    } else {
        "a cell lies past Excel's limit of 1,048,576 rows and 16,384 columns".to_owned()
    })
}

impl<'a> Line<'a> {
    /// Its filled cells with their columns, left to right. A code is the text that it shows.
    #[inline]
    pub fn cells(&self) -> impl Iterator<Item = (u32, Cell<'a>)> + use<'a> {
        self.stored_cells().map(|(column, cell)| (column, super::as_meant(cell)))
    }

    /// The same, where a code is its number, spelt as it is shown.
    #[inline]
    pub fn stored_cells(&self) -> impl Iterator<Item = (u32, Cell<'a>)> + use<'a> {
        self.columns().zip(self.values.row(self.index))
    }

    /// The cell in a column, where a code is its number and a length of time its moment.
    pub fn stored(&self, column: u32) -> Option<Cell<'a>> {
        let (_, cell) = self.stored_cells().find(|&(found, _)| found == column)?;
        Some(Cell::new(cell.kind, cell.text))
    }

    /// The columns of those cells.
    #[inline]
    pub fn columns(&self) -> impl ExactSizeIterator<Item = u32> + DoubleEndedIterator + use<'a> {
        self.spots.iter().map(|&(column, _)| u32::from(column))
    }

    /// The styles of those cells.
    pub fn styles(&self) -> impl Iterator<Item = u16> + use<'a> {
        self.spots.iter().map(|&(_, style)| style)
    }

    /// Why users should hear about the `cell` that is in a column.
    pub fn concern(&self, column: u32, cell: Cell) -> Option<CellWarningKind> {
        let noted = self.concerns.binary_search_by_key(&CellRef::new(self.row, column), |&(at, _)| at);
        match cell.kind {
            Kind::Error => Some(CellWarningKind::ErrorCell),
            _ if let Ok(index) = noted => Some(self.concerns[index].1),
            Kind::Empty => Some(CellWarningKind::NoResult),
            _ => None,
        }
    }

    /// Whether the cell in a column aggregates the neighbouring rows of that column.
    pub fn aggregates_in(&self, column: u32) -> bool {
        self.aggregates && self.all_aggregates.binary_search(&CellRef::new(self.row, column)).is_ok()
    }

    /// The style of the cell in a column.
    pub fn style(&self, column: u32) -> u16 {
        self.spots.iter().find(|&&(found, _)| u32::from(found) == column).map_or(0, |&(_, style)| style)
    }

    /// The cell in a column.
    pub fn cell(&self, column: u32) -> Cell<'a> {
        self.cells().find(|&(found, _)| found == column).map_or(Cell::EMPTY, |(_, cell)| cell)
    }

    /// Adds a whole row to `rows`, with a cell for each of `columns`. If it has a cell in another column, it
    /// adds nothing and gives false.
    #[inline]
    pub fn copy_to(&self, rows: &mut Rows, columns: &[u32]) -> bool {
        let mut cells = self.values.row(self.index);
        // Neighbouring cells are copied together.
        let (mut slot, mut neighbours) = (0, 0);
        for own in self.columns() {
            while columns.get(slot) != Some(&own) {
                if slot == columns.len() {
                    rows.truncate(rows.len());
                    return false;
                }
                rows.push_cells(&cells.split_off(std::mem::take(&mut neighbours)).0);
                rows.push_empty();
                slot += 1;
            }
            slot += 1;
            neighbours += 1;
        }
        rows.push_cells(&cells);
        for _ in slot..columns.len() {
            rows.push_empty();
        }
        rows.end_row();
        true
    }
}

/// A set of rows or of columns, held as sorted runs.
#[derive(Clone, Debug, Default)]
pub struct Spans(Vec<(u32, u32)>);

impl Spans {
    /// Adds a run.
    pub fn insert(&mut self, run: RangeInclusive<u32>) {
        let (first, last) = run.into_inner();
        let from = self.0.partition_point(|&(_, end)| end.saturating_add(1) < first);
        let to = self.0.partition_point(|&(start, _)| start <= last.saturating_add(1));
        if first <= last {
            let joined =
                self.0[from..to].iter().fold((first, last), |all, run| (all.0.min(run.0), all.1.max(run.1)));
            self.0.splice(from..to, [joined]);
        }
    }

    /// Adds all of another set.
    pub fn extend(&mut self, other: &Spans) {
        other.0.iter().for_each(|&(first, last)| self.insert(first..=last));
    }

    /// Whether a row or a column is in the set.
    #[inline]
    pub fn contains(&self, index: u32) -> bool {
        self.0.get(self.0.partition_point(|&(_, end)| end < index)).is_some_and(|&(start, _)| start <= index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_out_of_order_are_sorted() {
        let mut piece = Piece::default();
        for (at, text) in [("B2", "d"), ("B1", "old"), ("A1", "a"), ("B1", "b")] {
            piece.push(CellRef::parse(at).unwrap(), 0, Cell::new(Kind::Text, text)).unwrap();
        }
        let piece = piece.finish().unwrap();
        let texts =
            |index| piece.line(index).cells().map(|(column, cell)| (column, cell.text)).collect::<Vec<_>>();
        assert_eq!([texts(0), texts(1)], [vec![(0, "a"), (1, "b")], vec![(1, "d")]]);
    }

    #[test]
    fn spans_join_in_any_order() {
        let mut spans = Spans::default();
        [7..=8, 1..=2, 3..=3, 10..=12, 8..=11].into_iter().for_each(|run| spans.insert(run));
        assert_eq!(spans.0, [(1, 3), (7, 12)]);
        assert!(spans.contains(7) && !spans.contains(4) && !spans.contains(13));
    }
}

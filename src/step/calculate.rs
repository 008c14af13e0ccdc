//! What the steps that calculate formulas share.

use super::{Notes, Problem};
use crate::diagnostic::{Code, Place, Warning};
use crate::formula::{Failure, Scratch};
use crate::table::{Cell, Column, Row, RowPlace};

/// The row at hand, and the space to calculate with it. Make one for each batch.
#[derive(Default)]
pub struct Calculator<'a> {
    /// The row's cells.
    pub cells: Vec<Cell<'a>>,
    /// For the formulas.
    pub scratch: Scratch,
    origin: Option<usize>,
}

impl<'a> Calculator<'a> {
    /// Moves to a row, of which the formulas read at most the first `width` cells.
    #[inline]
    pub fn load(&mut self, row: Row<'a>, place: RowPlace, width: usize, notes: &Notes) {
        if self.origin.replace(place.origin()) != Some(place.origin()) {
            self.scratch.spelling = notes.origins.get(place).spelling;
        }
        self.cells.clear();
        self.cells.extend(row.take(width));
    }

    /// What to say of the row at hand, for which a formula has no result.
    pub fn problem(&self, failure: Failure, columns: &[Column]) -> Problem {
        let reason = failure.reason.into();
        let problem = match failure.column.filter(|&column| column < self.cells.len()) {
            Some(column) => Problem::in_cell(&columns[column].name, self.cells[column], reason),
            None => Problem { reason, ..Problem::default() },
        };
        problem.hint(Failure::HINT)
    }

    /// Counts the placeholders, such as `N/A`, that were taken for empty cells.
    pub fn finish(mut self, columns: &[Column], notes: &mut Notes) {
        for (column, count) in self.scratch.take_placeholders() {
            let warning =
                Warning::new(Code::Misfit, "a formula took a placeholder such as N/A for an empty cell");
            notes
                .warnings
                .push(Warning { count, ..warning.at(Place::default().column(&columns[column].name)) });
        }
    }
}

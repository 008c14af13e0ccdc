//! What every step with a formula does for a row: decodes it, and reports what calculating found.

use super::{Notes, Problem};
use crate::diagnostic::Code;
use crate::formula::{Failure, Scratch};
use crate::table::{Cell, Column, Row, RowPlace};
use crate::text::quoted;

/// The row at hand, among those of one batch.
pub struct Calculator<'a> {
    /// Its cells. Those that the formula does not read are empty.
    pub cells: Vec<Cell<'a>>,
    /// For calculating with them.
    pub scratch: Scratch,
    columns: &'a [Column],
    /// The columns that are read, from left to right.
    reads: Vec<usize>,
    place: Option<RowPlace>,
}

impl<'a> Calculator<'a> {
    /// For a formula that `reads` some of `columns`.
    pub fn new(columns: &'a [Column], reads: &[usize]) -> Self {
        let mut reads = reads.to_vec();
        reads.sort_unstable();
        reads.dedup();
        Calculator {
            cells: vec![Cell::EMPTY; reads.last().map_or(0, |last| last + 1)],
            scratch: Scratch::default(),
            columns,
            reads,
            place: None,
        }
    }

    /// Moves on to a row.
    #[inline(always)]
    pub fn load(&mut self, row: &Row<'a>, place: RowPlace, notes: &Notes) {
        if self.place.replace(place).map(RowPlace::origin) != Some(place.origin()) {
            self.scratch.spelling = notes.origins.get(place).spelling;
        }
        let mut cells = row.cursor();
        for &column in &self.reads {
            self.cells[column] = cells.cell(column);
        }
    }

    /// Takes what calculating gave. A failure rejects the row; otherwise its placeholders are counted.
    #[inline]
    pub fn report<T>(&mut self, result: Result<T, Failure>, notes: &mut Notes) -> Option<T> {
        let place = self.place.unwrap_or_default();
        if let Err(failure) = result {
            notes.reject(place, self.problem(failure));
            return None;
        }
        for &index in self.scratch.placeholders() {
            notes.count(Code::Placeholder, place, &self.columns[index].name, || {
                format!(
                    "{} stands for no value, so formulas take it as empty",
                    quoted(self.cells[index].text)
                )
            });
        }
        result.ok()
    }

    #[cold]
    fn problem(&self, Failure { reason, column }: Failure) -> Problem {
        let problem = match column {
            Some(index) => {
                let cell = self.cells.get(index).copied().unwrap_or_default();
                Problem::in_cell(&self.columns[index].name, cell, reason.into())
            }
            None => Problem { reason: reason.into(), ..Problem::default() },
        };
        problem.hint(Failure::HINT)
    }
}

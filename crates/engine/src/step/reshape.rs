//! What `split`, `flatten` and `unpivot` share: other columns in place of one, and several rows for one.

use std::collections::HashSet;

use super::{Notes, Pipeline, Problem, live};
use crate::diagnostic::{Error, Result};
use crate::table::{Batch, Cell, Column, Row, RowPlace, Rows, name_key};
use crate::text::quoted;

/// The most that one row may grow into. Each of its pieces gets a copy of its other cells.
const MOST_BYTES_FROM_A_ROW: usize = 64 << 20;

/// Puts `new` columns in place of the one at `index`.
pub fn replace_column(pipeline: &mut Pipeline, index: usize, new: Vec<Column>) -> Result<()> {
    let name = pipeline.columns[index].name.clone();
    pipeline.columns.splice(index..=index, new);
    live::refuse_change(&pipeline.columns, &name)?;
    refuse_same_names(&pipeline.columns)
}

pub fn refuse_same_names(columns: &[Column]) -> Result<()> {
    let mut names = HashSet::new();
    match columns.iter().find(|column| !names.insert(name_key(&column.name))) {
        Some(column) => Err(Error::invalid(format!("two columns would be called {}", quoted(&column.name)))
            .hint("give one of them another name")),
        None => Ok(()),
    }
}

/// A row, taken apart at one of its cells.
#[derive(Default)]
pub struct Around<'a> {
    /// One row: the cells before it.
    before: Rows,
    after: Option<Row<'a>>,
}

impl<'a> Around<'a> {
    /// Takes a row apart, and gives its cell in the column `index`.
    pub fn take(&mut self, mut row: Row<'a>, index: usize) -> Cell<'a> {
        self.before.truncate(0);
        self.before.push_row(row.by_ref().take(index));
        let cell = row.next().unwrap_or(Cell::EMPTY);
        self.after = Some(row);
        cell
    }

    /// The bytes of its other cells.
    pub fn weight(&self) -> usize {
        self.before.weight()
            + self.after.iter().cloned().flatten().map(|cell| cell.text.len() + 2).sum::<usize>()
    }

    /// Adds the row to `out`, with what `middle` pushes in place of its cell.
    pub fn push(&self, out: &mut Batch, place: RowPlace, middle: impl FnOnce(&mut Rows)) {
        out.rows.push_cells(&self.before.row(0));
        middle(&mut out.rows);
        if let Some(after) = &self.after {
            out.rows.push_cells(after);
        }
        out.end_row(place);
    }
}

/// Whether a row may become `count` rows that each have a copy of `shared` bytes. If not, it is rejected.
pub fn may_multiply(shared: usize, count: usize, place: RowPlace, notes: &mut Notes) -> bool {
    let fits = shared.saturating_mul(count) <= MOST_BYTES_FROM_A_ROW;
    if !fits {
        let reason = format!("this row would become more than {} MiB of rows", MOST_BYTES_FROM_A_ROW >> 20);
        let problem = Problem { reason, ..Problem::default() };
        notes.reject(place, problem.hint("drop its long columns in an earlier step"));
    }
    fits
}

//! `fill_down`: an empty cell takes the value above it, within one file or sheet.

use std::sync::Arc;

use super::{Notes, Pipeline, Step, live, positions_of};
use crate::diagnostic::Result;
use crate::source::Origin;
use crate::table::{Batch, Cell, Rows};

/// Adds the step.
pub fn add(pipeline: &mut Pipeline, names: &[String]) -> Result<()> {
    let mut columns = positions_of(&pipeline.columns, names)?;
    columns.sort_unstable();
    columns.dedup();
    for &index in &columns {
        pipeline.columns[index].formula = None;
        live::refuse_change(&pipeline.columns, &pipeline.columns[index].name)?;
    }
    pipeline.add_step(FillDown { columns, above: Rows::default(), origin: None });
    Ok(())
}

struct FillDown {
    /// From left to right.
    columns: Vec<usize>,
    /// One row, once a batch has passed: the value that each of those columns would be filled with.
    above: Rows,
    /// The last row's origin, with its index.
    origin: Option<(usize, Arc<Origin>)>,
}

impl Step for FillDown {
    fn push(&mut self, batch: Batch, notes: &mut Notes) -> Result<Batch> {
        let mut out = Batch::with_capacity(batch.rows.weight());
        let mut above: Vec<Cell> = self.above.iter().flatten().collect();
        above.resize(self.columns.len(), Cell::EMPTY);
        for (mut row, place) in batch.iter() {
            if self.origin.as_ref().is_none_or(|(index, _)| *index != place.origin()) {
                // One file has several origins if its way of spelling numbers shows only part-way.
                let origin = notes.origins.get(place);
                if self
                    .origin
                    .as_ref()
                    .is_none_or(|(_, last)| last.place() != origin.place() || last.index != origin.index)
                {
                    above.fill(Cell::EMPTY);
                }
                self.origin = Some((place.origin(), origin));
            }
            let mut next = 0;
            for (&column, above) in self.columns.iter().zip(&mut above) {
                for cell in row.by_ref().take(column - next) {
                    out.rows.push_cell(cell);
                }
                next = column + 1;
                let cell = row.next().unwrap_or(Cell::EMPTY);
                if !cell.text.trim_start().is_empty() {
                    *above = cell;
                }
                out.rows.push_cell(*above);
            }
            out.rows.push_cells(&row);
            out.end_row(place);
        }
        let mut last = Rows::default();
        last.push_row(above);
        self.above = last;
        Ok(out)
    }
}

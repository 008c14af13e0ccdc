//! `filter`: keeps the rows where a formula is true.

use std::sync::Arc;

use super::calculate::Calculator;
use super::{Notes, Pipeline, RowStep, totals};
use crate::diagnostic::Result;
use crate::formula::TableFormula;
use crate::job::KeyColumns;
use crate::table::{Batch, Column};

/// Adds the step.
pub fn add(pipeline: &mut Pipeline, formula: &str) -> Result<()> {
    let formula = totals::bind(pipeline, formula)?;
    totals::add(pipeline, &formula, &KeyColumns::default(), false)?;
    pipeline.add_row_step(Filter { formula, columns: pipeline.columns.clone() });
    Ok(())
}

struct Filter {
    formula: Arc<TableFormula>,
    columns: Vec<Column>,
}

impl RowStep for Filter {
    fn apply(&self, batch: Batch, notes: &mut Notes) -> Result<Batch> {
        let mut kept = Batch::with_capacity(batch.rows.weight());
        let mut calculator = Calculator::new(&self.columns, self.formula.reads());
        let mut totals = Vec::new();
        for (mut row, place) in batch.iter() {
            totals.clear();
            totals.extend(row.by_ref().take(self.formula.totals().len()));
            calculator.load(&row, place, notes);
            let result = self.formula.test(&calculator.cells, &totals, &mut calculator.scratch);
            if calculator.report(result, notes) == Some(true) {
                kept.rows.push_cells(&row);
                kept.end_row(place);
            }
        }
        Ok(kept)
    }
}

//! `drop`: leaves columns out.

use super::{Notes, Pipeline, RowStep, live, positions_of};
use crate::diagnostic::{Error, Result};
use crate::table::Batch;

/// Adds the step.
pub fn add(pipeline: &mut Pipeline, names: &[String]) -> Result<()> {
    let dropped = positions_of(&pipeline.columns, names)?;
    let kept: Vec<usize> = (0..pipeline.columns.len()).filter(|index| !dropped.contains(index)).collect();
    if kept.is_empty() {
        return Err(Error::invalid("this drops every column").hint("keep at least one"));
    }
    pipeline.columns = kept.iter().map(|&index| pipeline.columns[index].clone()).collect();
    for name in names {
        live::refuse_change(&pipeline.columns, name)?;
    }
    pipeline.add_row_step(Keep(kept));
    Ok(())
}

struct Keep(Vec<usize>);

impl RowStep for Keep {
    fn apply(&self, batch: Batch, _: &mut Notes) -> Result<Batch> {
        Ok(Batch { rows: batch.rows.select(&self.0), places: batch.places })
    }
}

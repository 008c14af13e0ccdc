//! A link's `steps`, added to its pipeline one after another.

use super::group::Calculated;
use super::{
    Notes, Pipeline, RowStep, add, check, distinct, drop, fill_down, filter, flatten, group, join, pivot,
    select, sort, split, top, unique, unpivot,
};
use crate::diagnostic::{Cause, Error, Result};
use crate::job::{JoinKind, Operation, ResolvedStep};
use crate::table::Batch;

/// Adds the steps, and between them what counts their rows.
pub fn add_all(pipeline: &mut Pipeline, steps: &[ResolvedStep]) -> Result<()> {
    if steps.is_empty() {
        return Ok(());
    }
    for (index, step) in steps.iter().enumerate() {
        pipeline.step = Some((index, step.kind));
        pipeline.add_row_step(Boundary { before: index, is_last: false });
        let operation = step.operation.as_ref().map_err(Error::clone);
        let added = operation.and_then(|operation| add(pipeline, operation));
        added.map_err(|error| in_step(error, index, step.kind))?;
    }
    pipeline.step = None;
    pipeline.add_row_step(Boundary { before: steps.len(), is_last: true });
    Ok(())
}

fn add(pipeline: &mut Pipeline, operation: &Operation) -> Result<()> {
    add_operation(pipeline, operation)?;
    match operation {
        Operation::Group { .. }
        | Operation::Pivot { .. }
        | Operation::Compare(_)
        | Operation::Join { kind: JoinKind::Full, .. } => super::live::refuse_new_rows(&pipeline.columns),
        _ => Ok(()),
    }
}

fn add_operation(pipeline: &mut Pipeline, operation: &Operation) -> Result<()> {
    match operation {
        Operation::Check(check) => check::add(pipeline, check),
        // A source with no columns, such as an empty file, has no rows to work on.
        _ if pipeline.columns.is_empty() => Ok(()),
        Operation::Off => Ok(()),
        Operation::Filter { formula } => filter::add(pipeline, formula),
        Operation::Add(column) => add::add(pipeline, column),
        Operation::Select(entries) => select::add(pipeline, entries),
        Operation::Drop(columns) => drop::add(pipeline, columns),
        Operation::Split { column, at, into } => split::add(pipeline, column, at, into),
        Operation::Flatten { column } => flatten::add(pipeline, column),
        Operation::FillDown(columns) => fill_down::add(pipeline, columns),
        Operation::Unpivot { columns, keep, name, value } => {
            unpivot::add(pipeline, columns.as_deref(), keep, name, value)
        }
        Operation::Sort(by) => sort::add(pipeline, by),
        Operation::Distinct { key, keeps_last } => distinct::add(pipeline, key, *keeps_last),
        Operation::Top { rows, per } => top::add(pipeline, *rows, per),
        Operation::Group { key, values } => {
            let values = values.iter().map(|(name, formula)| Calculated {
                name: name.trim(),
                formula,
                key: format!("values.{name}"),
            });
            group::add(pipeline, key, &values.collect::<Vec<_>>())
        }
        Operation::Pivot { column, by, formula } => pivot::add(pipeline, column, by, formula),
        Operation::Join { partners, columns, kind, many } => {
            join::add(pipeline, partners, columns.as_deref(), *kind, *many)
        }
        Operation::Compare(partners) => join::compare::add(pipeline, partners),
        Operation::Unique(key) => unique::add(pipeline, key),
    }
}

/// Gives a mistake in a step its key in the link: the step's own, unless it names one of its settings.
fn in_step(error: Error, index: usize, kind: &str) -> Error {
    if error.cause != Cause::Invalid {
        return error;
    }
    let key = format!("steps.{index}.{}", error.key.as_deref().unwrap_or(kind));
    error.key(key.trim_end_matches('.'))
}

/// Stands before each step and after the last. It drops the rows that are no records, and counts the others.
struct Boundary {
    before: usize,
    is_last: bool,
}

impl RowStep for Boundary {
    fn apply(&self, batch: Batch, notes: &mut Notes) -> Result<Batch> {
        let batch = batch.records();
        if let Some(earlier) = self.before.checked_sub(1) {
            notes.counts_of(earlier).rows_out += batch.len() as u64;
        }
        notes.step = (!self.is_last).then_some(self.before);
        if let Some(step) = notes.step {
            notes.counts_of(step).rows_in += batch.len() as u64;
        }
        Ok(batch)
    }
}

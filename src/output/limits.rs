//! The steps that check a link's rows against what its output can hold.

use std::sync::{Arc, OnceLock};

use super::Epoch;
use super::excel::{self, Excess};
use super::parquet::Profile;
use crate::diagnostic::Result;
use crate::job::{OutputFormat, Resolved};
use crate::step::currency::OneCurrency;
use crate::step::{Notes, Problem, Step};
use crate::table::{Batch, Column};
use crate::text::quoted;

/// What an output learns of a link's values while it checks them. It is set after the last row.
pub type Learnt = Arc<OnceLock<Profile>>;

/// The checks of the `columns` that a link writes in `format`. They keep every row where it is, and
/// mark those that they reject as no records.
pub fn limits(
    job: &Arc<Resolved>,
    link: usize,
    format: OutputFormat,
    columns: &[Column],
    learnt: &Learnt,
) -> Result<Vec<Box<dyn Step>>> {
    let mut steps: Vec<Box<dyn Step>> = Vec::new();
    if format == OutputFormat::Xlsx {
        steps.push(Box::new(ExcelLimits { columns: columns.to_vec(), epoch: Epoch::of(job) }));
    } else if let Some(step) = OneCurrency::new(columns, |index| columns[index].has_currency, true) {
        steps.push(Box::new(step));
    }
    if format == OutputFormat::Parquet {
        let profile = Some(Profile::default());
        steps.push(Box::new(ParquetTypes { columns: columns.to_vec(), profile, learnt: Arc::clone(learnt) }));
    }
    if format == OutputFormat::Database {
        steps.extend(super::database::limits(job, link, columns)?);
    }
    Ok(steps)
}

/// Rejects what no cell holds, and counts what is written as text.
struct ExcelLimits {
    columns: Vec<Column>,
    epoch: Epoch,
}

impl Step for ExcelLimits {
    fn push(&mut self, mut batch: Batch, notes: &mut Notes) -> Result<Batch> {
        for (row, place) in batch.rows.iter().zip(&mut batch.places) {
            for (cell, column) in row.zip(&self.columns) {
                let Some(excess) = excel::excess_in(&cell, || self.epoch.is_1904()) else { continue };
                if !place.is_record() {
                    break;
                }
                let (code, consequence) = excess.describe();
                let message = || format!("{} {consequence}", quoted(cell.text));
                if excess == Excess::Length {
                    notes.reject(*place, Problem::in_cell(&column.name, cell, message()));
                    *place = place.marker_only();
                } else {
                    notes.count(code, *place, &column.name, message);
                }
            }
        }
        Ok(batch)
    }
}

/// Finds the Parquet type that holds all the values of each column.
struct ParquetTypes {
    columns: Vec<Column>,
    /// `None` after the last row.
    profile: Option<Profile>,
    learnt: Learnt,
}

impl Step for ParquetTypes {
    fn push(&mut self, batch: Batch, _notes: &mut Notes) -> Result<Batch> {
        if let Some(profile) = &mut self.profile {
            profile.observe(batch.iter().filter(|(_, place)| place.is_record()).map(|(row, _)| row));
        }
        Ok(batch)
    }

    fn finish(&mut self, notes: &mut Notes) -> Result<Option<Batch>> {
        let Some(profile) = self.profile.take() else { return Ok(None) };
        notes.warnings.extend(profile.warnings(&self.columns));
        self.learnt.get_or_init(|| profile);
        Ok(Some(Batch::default()))
    }
}

//! What travels with a batch: the rows that were rejected on its way, and warnings.

use super::Origins;
use crate::diagnostic::{Code, Error, Place, Warning};
use crate::plan::StepTotals;
use crate::table::{Cell, RowPlace};

/// What is wrong with a row.
#[derive(Clone, Debug, Default)]
pub struct Problem {
    /// The name of the column, if one value is at fault.
    pub column: Option<String>,
    /// That value or the record, as the source had it.
    pub value: String,
    /// What is wrong. Any value that it repeats is between double quotes.
    pub reason: String,
    /// What to do about it.
    pub hint: Option<String>,
}

impl Problem {
    /// A problem with one cell.
    pub fn in_cell(column: &str, cell: Cell, reason: String) -> Problem {
        Problem { column: Some(column.to_owned()), value: cell.source_text().to_owned(), reason, hint: None }
    }

    /// Adds what to do about it.
    pub fn hint(self, hint: impl Into<String>) -> Problem {
        Problem { hint: Some(hint.into()), ..self }
    }
}

/// A row or a file that cannot be written. It stops the run, unless its link rejects such rows.
#[derive(Clone, Debug)]
pub struct Rejection {
    /// Where it is. A whole file has no row.
    pub place: Place,
    /// What is wrong with it.
    pub problem: Problem,
    /// The index of the step that found that, if it was one of the link's `steps`.
    pub step: Option<usize>,
}

impl Rejection {
    /// The error that it is for a link that rejects nothing.
    pub fn into_error(self) -> Error {
        let what = if self.place.row.is_some() { "rows" } else { "files" };
        let mut error = Error::failed(self.problem.reason).at(self.place);
        if let Some(hint) = self.problem.hint {
            error = error.hint(hint);
        }
        if let Some(step) = self.step {
            error = error.key(format!("steps.{step}"));
        }
        error.rejectable(what)
    }

    /// Takes out its value, and whatever its reason quotes.
    pub fn hide_values(&mut self) {
        let Problem { value, reason, .. } = &mut self.problem;
        value.clear();
        if let Some((first, last)) = reason.find('"').zip(reason.rfind('"')) {
            reason.replace_range(first..=last, "\"…\"");
        }
    }
}

/// What happened to a batch on its way.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    /// Where its rows came from.
    pub origins: Origins,
    /// The records that were read for it.
    pub read: u64,
    /// How much of the source's size it stands for.
    pub consumed: u64,
    /// Whether a burst ends with it.
    pub ends_burst: bool,
    /// The rows and files that cannot be written.
    pub rejections: Vec<Rejection>,
    /// What users should hear about.
    pub warnings: Vec<Warning>,
    /// The index of the one of the link's `steps` that it is in.
    pub step: Option<usize>,
    /// What each of those has done with it.
    pub steps: Vec<StepTotals>,
}

impl Notes {
    /// Notes that say nothing yet.
    pub fn new(origins: &Origins) -> Notes {
        Notes { origins: origins.clone(), ..Notes::default() }
    }

    /// Notes that a row cannot be written.
    pub fn reject(&mut self, row: RowPlace, problem: Problem) {
        let place = Place { column: problem.column.clone(), ..self.origins.place(row) };
        self.rejections.push(Rejection { place, problem, step: self.step });
        if let Some(step) = self.step {
            self.counts_of(step).rejected += 1;
        }
    }

    /// Notes that a row of a join has found no partner.
    pub fn count_not_found(&mut self, key: impl FnOnce() -> String) {
        let counts = self.counts_of(self.step.unwrap_or_default());
        counts.not_found += 1;
        counts.add_example(key);
    }

    /// The counts of the step with this index.
    pub fn counts_of(&mut self, step: usize) -> &mut StepTotals {
        if self.steps.len() <= step {
            self.steps.resize_with(step + 1, StepTotals::default);
        }
        &mut self.steps[step]
    }

    /// Counts a cell in the warning that has this code for its column. The first one gives the `message`.
    pub fn count(&mut self, code: Code, row: RowPlace, column: &str, message: impl FnOnce() -> String) {
        let is_same =
            |warning: &&mut Warning| warning.code == code && warning.place.column.as_deref() == Some(column);
        match self.warnings.iter_mut().find(is_same) {
            Some(warning) => warning.count += 1,
            None => {
                self.warnings.push(Warning::new(code, message()).at(self.origins.place(row).column(column)))
            }
        }
    }
}

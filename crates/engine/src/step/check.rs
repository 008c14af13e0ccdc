//! `check`: a formula that must be true, of each row or of each group.
//!
//! A row that fails is an error or a reject. A group that fails always stops the run, since none of
//! its rows is more at fault than the others.

use std::sync::Arc;

use super::calculate::Calculator;

use super::{Notes, Pipeline, Problem, RowStep, Step, totals};
use crate::diagnostic::{Error, Result};
use crate::formula::{Failure, Formula, Mistake, Scratch, TableFormula};
use crate::job;
use crate::table::{Batch, Cell, Column, Kind};
use crate::text::quoted;

/// Adds the step.
pub fn add(pipeline: &mut Pipeline, check: &job::Check) -> Result<()> {
    if pipeline.columns.is_empty() {
        return add_without_columns(pipeline, check);
    }
    let job::Check { formula, message, per, per_burst } = check;
    let message = message.clone().unwrap_or_else(|| format!("the check {} fails", formula.trim()));
    let formula = totals::bind(pipeline, formula)?;
    totals::add(pipeline, &formula, per, *per_burst)?;
    let per = pipeline.key(per)?.columns().to_vec();
    let group = formula.is_the_same_within(&per).then_some(per);
    let check = Arc::new(Check { formula, columns: pipeline.columns.clone(), message, group });
    pipeline.add_row_step(Arc::clone(&check));
    if check.group.as_ref().is_some_and(Vec::is_empty) {
        pipeline.add_step(EvenWithoutRows { check, has_rows: false });
    }
    Ok(())
}

/// An empty file has no columns, and is just what a check such as `SUM([amount]) > 0` is there to catch.
fn add_without_columns(pipeline: &mut Pipeline, check: &job::Check) -> Result<()> {
    let parsed = Formula::parse(&check.formula).map_err(Mistake::into_error)?;
    let names = parsed.columns().into_iter().chain(check.per.names.iter().map(String::as_str));
    pipeline.columns = names.chain([""]).map(|name| Column::new(name, Kind::Empty)).collect();
    let added = add(pipeline, check);
    pipeline.columns.clear();
    added
}

struct Check {
    formula: Arc<TableFormula>,
    columns: Vec<Column>,
    message: String,
    /// The columns that a group's rows share, if the formula is about groups.
    group: Option<Vec<usize>>,
}

impl Check {
    /// The message, with the values of some columns and of the totals.
    fn reason(&self, columns: &[usize], cells: &[Cell], totals: &[Cell]) -> String {
        let figure = |name: &str, cell: &Cell| match cell.kind {
            Kind::Empty | Kind::Error => format!("{name} is empty"),
            _ => format!("{name} is {}", quoted(cell.source_text())),
        };
        let mut figures: Vec<String> =
            columns.iter().map(|&index| figure(&self.columns[index].name, &cells[index])).collect();
        figures.extend(self.formula.totals().zip(totals).map(|(name, cell)| figure(name, cell)));
        if figures.is_empty() {
            self.message.clone()
        } else {
            format!("{}: {}", self.message, figures.join(", "))
        }
    }

    fn test_group(
        &self,
        per: &[usize],
        cells: &[Cell],
        totals: &[Cell],
        scratch: &mut Scratch,
    ) -> Result<()> {
        let reason = match self.formula.test(cells, totals, scratch) {
            Ok(true) => return Ok(()),
            Ok(false) => self.reason(per, cells, totals),
            Err(Failure { reason, .. }) => format!("{} ({reason})", self.reason(per, cells, totals)),
        };
        Err(Error::failed(reason).hint("correct the source, or change the check"))
    }
}

impl RowStep for Arc<Check> {
    fn apply(&self, batch: Batch, notes: &mut Notes) -> Result<Batch> {
        let reads = self.formula.reads();
        let mut passed = Batch::with_capacity(batch.rows.weight());
        let mut calculator = Calculator::new(&self.columns, self.group.as_deref().unwrap_or(reads));
        let mut totals = Vec::new();
        for (mut row, place) in batch.iter() {
            totals.clear();
            totals.extend(row.by_ref().take(self.formula.totals().len()));
            calculator.load(&row, place, notes);
            let result = match &self.group {
                Some(per) => self
                    .test_group(per, &calculator.cells, &totals, &mut calculator.scratch)
                    .map(|()| Ok(true))?,
                None => self.formula.test(&calculator.cells, &totals, &mut calculator.scratch),
            };
            match calculator.report(result, notes) {
                Some(true) => {
                    passed.rows.push_cells(&row);
                    passed.end_row(place);
                }
                Some(false) => {
                    let reason = self.reason(reads, &calculator.cells, &totals);
                    let problem = match self.formula.first_column() {
                        Some(first) => {
                            Problem::in_cell(&self.columns[first].name, calculator.cells[first], reason)
                        }
                        None => Problem { reason, ..Problem::default() },
                    };
                    notes.reject(place, problem);
                }
                None => {}
            }
        }
        Ok(passed)
    }
}

/// A check of the whole table, such as `COUNT() > 0`, is also made when no row comes to carry it.
struct EvenWithoutRows {
    check: Arc<Check>,
    has_rows: bool,
}

impl Step for EvenWithoutRows {
    fn push(&mut self, batch: Batch, _: &mut Notes) -> Result<Batch> {
        self.has_rows |= !batch.is_empty();
        Ok(batch)
    }

    fn finish(&mut self, _: &mut Notes) -> Result<Option<Batch>> {
        if !self.has_rows {
            let totals = self.check.formula.totals_of_no_rows()?;
            self.check.test_group(&[], &[], &Vec::from_iter(totals.row(0)), &mut Scratch::default())?;
        }
        Ok(None)
    }
}

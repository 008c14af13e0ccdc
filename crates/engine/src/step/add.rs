//! `add`: a column of a formula's results, after the others or in place of one with its name.

use std::sync::Arc;

use super::calculate::Calculator;

use super::{Notes, Pipeline, Problem, RowStep, live, position_of, totals};
use crate::diagnostic::Result;
use crate::formula::TableFormula;
use crate::job::NewColumn;
use crate::table::{Batch, Cell, Column, Kind, Row, Rows};
use crate::typing;

/// Adds the step.
pub fn add(pipeline: &mut Pipeline, new: &NewColumn) -> Result<()> {
    let formula = totals::bind(pipeline, &new.formula).map_err(|error| error.key("formula"))?;
    totals::add(pipeline, &formula, &new.per, new.per_burst)?;
    let columns = pipeline.columns.clone();
    let replaces = position_of(&columns, &new.name).ok();
    let mut column = formula.column(&new.name);
    let declared = new.kind.map(Kind::from);
    if let Some(kind) = declared.filter(|kind| *kind != column.kind) {
        column.format.take_if(|_| kind.widen(column.kind).is_none());
        column.kind = kind;
    }
    column.format = new.format.clone().or(column.format);
    column.width = new.width.or(replaces.and_then(|index| columns[index].width));
    if new.live {
        column.formula =
            Some(live::for_sheet(&new.formula, &pipeline.scope()).map_err(|error| error.key("formula"))?);
    }
    let name = column.name.clone();
    match replaces {
        Some(index) => {
            pipeline.columns[index] = column;
            live::refuse_change(&pipeline.columns, &name)?;
        }
        None => pipeline.columns.push(column),
    }
    pipeline.add_row_step(Add { formula, columns, name, declared, replaces });
    Ok(())
}

struct Add {
    formula: Arc<TableFormula>,
    columns: Vec<Column>,
    name: String,
    declared: Option<Kind>,
    replaces: Option<usize>,
}

impl Add {
    #[inline]
    fn push(&self, mut row: Row, result: Cell, out: &mut Rows) {
        if let Some(index) = self.replaces {
            for cell in row.by_ref().take(index) {
                out.push_cell(cell);
            }
            row.next();
            out.push_cell(result);
            out.push_cells(&row);
        } else {
            out.push_cells(&row);
            out.push_cell(result);
        }
    }
}

impl RowStep for Add {
    fn apply(&self, batch: Batch, notes: &mut Notes) -> Result<Batch> {
        let mut out = Batch::with_capacity(batch.rows.weight() + 16 * batch.len());
        let mut calculator = Calculator::new(&self.columns, self.formula.reads());
        let mut totals = Vec::new();
        let mut text = String::new();
        for (mut row, place) in batch.iter() {
            totals.clear();
            totals.extend(row.by_ref().take(self.formula.totals().len()));
            calculator.load(&row, place, notes);
            let spelling = calculator.scratch.spelling;
            let pushed =
                self.formula.cell(&calculator.cells, &totals, &mut calculator.scratch).map(|result| {
                    let typed = self
                        .declared
                        .map_or(Ok(result), |kind| typing::convert(result, kind, &spelling, &mut text));
                    let typed = typed.map_err(|reason| Problem::in_cell(&self.name, result, reason));
                    typed.map(|typed| self.push(row, typed, &mut out.rows))
                });
            match calculator.report(pushed, notes) {
                Some(Ok(())) => out.end_row(place),
                Some(Err(problem)) => {
                    notes.reject(place, problem.hint("round the result, or declare another type"))
                }
                None => {}
            }
        }
        Ok(out)
    }
}

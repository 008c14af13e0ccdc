//! A link's `cells`: formulas over the rows of one sheet, each of which gives one value.

use indexmap::IndexMap;

use super::excel::{self, ExceededLimit};
use crate::diagnostic::{Error, Result};
use crate::formula::{Accumulator, Failure, Formula, Scope, Scratch, Summary};
use crate::table::{Cell, Column, Row, Rows};
use crate::text::quoted;

/// The formulas of one link's cells.
pub struct CellFormulas {
    /// A column for each result, named as the job names its cell.
    pub results: Vec<Column>,
    /// The names of the columns that they read.
    pub reads: Vec<String>,
    summary: Summary,
    /// The columns that are named outside aggregates, each with its name and the first cell that does so.
    plain: Vec<(usize, String, String)>,
}

/// What the rows of one sheet have come to so far.
#[derive(Default)]
pub struct CellTotals {
    /// The first row's values in the plain columns.
    first: Rows,
    accumulators: Vec<Accumulator>,
}

impl CellFormulas {
    /// The names of the columns that the formulas of some cells mention.
    pub fn columns_of(cells: &IndexMap<String, String>) -> Vec<String> {
        let formulas: Vec<Formula> = cells.values().filter_map(|text| Formula::parse(text).ok()).collect();
        formulas.iter().flat_map(Formula::columns).map(str::to_owned).collect()
    }

    /// From each cell's name and formula.
    pub fn bind(cells: &IndexMap<String, String>, scope: &Scope) -> Result<CellFormulas> {
        let (mut formulas, mut plain) = (Vec::new(), Vec::<(usize, String, String)>::new());
        let every_column: Vec<usize> = (0..scope.columns.len()).collect();
        for (name, text) in cells {
            let key = format!("cells.{name}");
            let formula = [Formula::parse(text).map_err(|mistake| mistake.into_error().key(&key))?];
            let alone = Summary::bind(&formula, scope, &every_column);
            for &column in alone.map_err(|(_, mistake)| mistake.into_error().key(&key))?.reads() {
                let others: Vec<usize> =
                    every_column.iter().copied().filter(|&other| other != column).collect();
                let is_plain = Summary::bind(&formula, scope, &others).is_err();
                if is_plain && plain.iter().all(|(known, ..)| *known != column) {
                    plain.push((column, scope.columns[column].name.clone(), name.clone()));
                }
            }
            formulas.extend(formula);
        }
        let by: Vec<usize> = plain.iter().map(|(column, ..)| *column).collect();
        let summary =
            Summary::bind(&formulas, scope, &by).map_err(|(_, mistake)| mistake.into_error().key("cells"))?;
        Ok(CellFormulas {
            results: cells.keys().enumerate().map(|(index, name)| summary.column(index, name)).collect(),
            reads: summary.reads().iter().map(|&column| scope.columns[column].name.clone()).collect(),
            summary,
            plain,
        })
    }

    /// Those of a sheet without rows.
    pub fn start(&self) -> CellTotals {
        CellTotals { first: Rows::default(), accumulators: self.summary.start().collect() }
    }

    /// Takes more rows of a sheet.
    pub fn add<'a>(&self, totals: &mut CellTotals, rows: impl Iterator<Item = Row<'a>>) -> Result<()> {
        let (mut scratch, mut inputs, mut cells) = (Scratch::default(), Rows::default(), Vec::new());
        let (mut key, mut first_key) = (String::new(), String::new());
        for row in rows {
            cells.clear();
            cells.extend(row);
            if totals.first.is_empty() && !self.plain.is_empty() {
                totals.first.push_row(self.plain.iter().map(|(column, ..)| cells[*column]));
            }
            for ((column, name, cell), first) in self.plain.iter().zip(totals.first.iter().flatten()) {
                if cells[*column].key(&mut key) != first.key(&mut first_key) {
                    let [first, other] = [first, cells[*column]].map(|value| quoted(value.text));
                    let message =
                        format!("the cell {cell} takes one value, but [{name}] has {first} and {other}");
                    let hint = format!("write FIRST([{name}]), or give each value its own sheet or workbook");
                    return Err(Error::failed(message).hint(hint).key(format!("cells.{cell}")));
                }
            }
            inputs.truncate(0);
            self.summary
                .inputs(&cells, &mut scratch, &mut inputs)
                .map_err(|failure| failed("cells", failure))?;
            inputs.end_row();
            self.summary.add(&mut totals.accumulators, inputs.row(0))?;
        }
        Ok(())
    }

    /// The values of a sheet's cells, as one row. Without `has_rows`, a formula that fails is empty.
    pub fn finish(&self, mut totals: CellTotals, has_rows: bool) -> Result<Rows> {
        let mut plain: Vec<Cell> = totals.first.iter().flatten().collect();
        plain.resize(self.plain.len(), Cell::EMPTY);
        let sums = self.summary.finish(&mut totals.accumulators)?;
        let (sums, mut values): (Vec<Cell>, _) = (sums.row(0).collect(), Rows::default());
        for (index, Column { name, .. }) in self.results.iter().enumerate() {
            let key = format!("cells.{name}");
            match self.summary.cell(index, &plain, &sums, &mut Scratch::default()) {
                Ok(cell) if excel::excess(&cell) == Some(ExceededLimit::Length) => {
                    let message =
                        format!("the text of the cell {name} {}", ExceededLimit::Length.describe().1);
                    return Err(Error::failed(message).key(key));
                }
                Ok(cell) => values.push_cell(cell),
                Err(_) if !has_rows => values.push_empty(),
                Err(failure) => return Err(failed(&key, failure)),
            }
        }
        values.end_row();
        Ok(values)
    }
}

fn failed(key: &str, failure: Failure) -> Error {
    Error::failed(format!("{key} has no result: {}", failure.reason)).hint(Failure::HINT).key(key)
}

//! The step that holds a link's rows against its table: each value must fit its column unchanged,
//! and each `merge_on` key must be there, and there once.

use super::target::Target;
use crate::database::{SqlType, TableColumn};
use crate::diagnostic::{Error, Result};
use crate::spill::Index;
use crate::step::{Notes, Origins, Problem, Step};
use crate::table::{Batch, Cell, Column, Kind, Row, RowPlace, Rows};
use crate::text::{grouped, quoted};

pub struct TableLimits {
    target: Target,
    /// The names of the link's columns.
    names: Vec<String>,
    /// The number in its source of the row that has each key.
    seen: Index,
    scratch: String,
}

/// What a column would do to a value that does not fit it.
fn misfit(table: &str, column: &TableColumn, cell: Cell, verb: &str) -> String {
    let name = format!("{table}.{}", column.name);
    match cell.kind {
        Kind::Empty => format!("the value is empty, and {name} is not null"),
        _ => format!("{name} is {}, which would {verb} {}", column.type_name, quoted(cell.source_text())),
    }
}

/// Spells rows as their table's columns take them.
pub struct Fitter {
    pub table: String,
    pub columns: Vec<TableColumn>,
    /// The names of the link's columns.
    pub names: Vec<String>,
    pub origins: Origins,
}

impl Fitter {
    pub fn fit(&self, batch: Batch) -> Result<Batch> {
        let mut fitted = Rows::with_capacity(batch.rows.weight());
        let mut scratch = String::new();
        for (row, place) in batch.iter() {
            for ((cell, column), name) in row.zip(&self.columns).zip(&self.names) {
                match column.fit(cell, &mut scratch) {
                    Ok((kind, text)) => fitted.push_cell(Cell::new(kind, text)),
                    // The link's step has checked all but the tables that this very run has made.
                    Err(verb) => {
                        let error = Error::failed(misfit(&self.table, column, cell, verb));
                        let hint = "the table's types come from the first wave; declare the column's type in columns";
                        return Err(error.hint(hint).at(self.origins.place(place).column(name)));
                    }
                }
            }
            fitted.end_row();
        }
        Ok(Batch { rows: fitted, places: batch.places })
    }
}

impl Target {
    /// Text that is the same for rows with the same key. `cell` gives the value of the nth key column.
    pub fn key<'a>(&self, cell: impl Fn(usize) -> Cell<'a>) -> Option<String> {
        // A new table's columns have no types yet, so there a number is compared as a number.
        let untyped =
            TableColumn { sql_type: SqlType::Any { converts_text: false }, ..TableColumn::default() };
        let mut key = String::new();
        for (nth, &index) in self.keys.iter().enumerate() {
            let column = if self.existing.is_some() { &self.columns[index] } else { &untyped };
            let part = column.key(cell(nth))?;
            key += itoa::Buffer::new().format(part.len());
            key.push(':');
            key += &part;
        }
        Some(key)
    }
}

impl TableLimits {
    pub fn new(target: Target, columns: &[Column]) -> TableLimits {
        let names = columns.iter().map(|column| column.name.clone()).collect();
        TableLimits { target, names, seen: Index::default(), scratch: String::new() }
    }

    fn problem(&mut self, row: Row, place: RowPlace) -> Result<Option<Problem>> {
        let target = &self.target;
        for &index in &target.keys {
            let cell = row.cell(index);
            if cell.text.trim().is_empty() {
                let reason = "the merge_on key is empty".to_owned();
                return Ok(Some(Problem::in_cell(&self.names[index], cell, reason)));
            }
        }
        for ((cell, column), name) in row.clone().zip(&target.columns).zip(&self.names) {
            if let Err(verb) = column.fit(cell, &mut self.scratch) {
                return Ok(Some(Problem::in_cell(name, cell, misfit(&target.name, column, cell, verb))));
            }
        }
        let Some(&first) = target.keys.first() else { return Ok(None) };
        let Some(key) = target.key(|nth| row.cell(target.keys[nth])) else { return Ok(None) };
        let Some(earlier) = self.seen.insert(&key, place.number())? else { return Ok(None) };
        self.seen.insert(&key, earlier)?;
        let values: Vec<_> = target.keys.iter().map(|&index| quoted(row.cell(index).source_text())).collect();
        let reason =
            format!("the merge_on key {} is repeated from row {}", values.join(", "), grouped(earlier));
        Ok(Some(Problem::in_cell(&self.names[first], row.cell(first), reason)))
    }
}

impl Step for TableLimits {
    fn push(&mut self, mut batch: Batch, notes: &mut Notes) -> Result<Batch> {
        for (row, place) in batch.rows.iter().zip(&mut batch.places) {
            if place.is_record()
                && let Some(problem) = self.problem(row, *place)?
            {
                notes.reject(*place, problem);
                *place = place.marker_only();
            }
        }
        Ok(batch)
    }

    fn finish(&mut self, _: &mut Notes) -> Result<Option<Batch>> {
        self.seen.clear();
        Ok(None)
    }
}

//! `compare`: the rows that were added, changed or removed since an older table.
//!
//! Rows are first made wide: `change`, then each column and its old value. They wait until it is known which
//! of the old values are kept: until every column has changed in some row, or else to the end.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::matching::{Combine, Matching};
use super::other::{Other, Partner, Unmatched};
use crate::diagnostic::{Code, Error, Result, Warning};
use crate::job::{ColumnPick, Partners};
use crate::step::{Notes, Pipeline, RowStep, position_of, unique};
use crate::table::{Batch, Cell, Column, Kind, Row, RowPlace};
use crate::text::{listed, quoted};

const CHANGE: &str = "change";
const REPEATS: &str = "remove one of the rows, or compare on more columns";

/// Adds the step.
pub fn add(pipeline: &mut Pipeline, partners: &Partners) -> Result<()> {
    let key = pipeline.key(&partners.here).map_err(|error| error.key("on"))?;
    let other = Other::new(&pipeline.context, partners, &[ColumnPick::Rest])?;
    unique::add(pipeline, &partners.here)?;

    let mut columns = Vec::new();
    for (index, column) in pipeline.columns.iter().enumerate() {
        let in_key = key.columns().iter().position(|&of_key| of_key == index);
        let in_values = position_of(&other.columns, &column.name).ok().filter(|_| in_key.is_none());
        let old = in_key.or(in_values.map(|index| key.columns().len() + index));
        columns.push(Compared { old, is_compared: in_values.is_some(), has_changed: AtomicBool::new(false) });
    }
    let ignore_case = partners.here.ignore_case;
    let compare = Arc::new(Compare { other: Arc::clone(&other), columns, ignore_case });
    let matching = Matching {
        other: Arc::clone(&other),
        key,
        matches_empty: true,
        hint_for_repeats: Some(REPEATS),
        combine: compare.clone(),
    };
    matching.add(pipeline)?;
    let removed = Arc::clone(&compare);
    let push_cells = move |old: Row, out: &mut Batch| removed.push_wide("removed", None, Some(&old), out);
    pipeline.add_step(Unmatched::new(&other, push_cells)?);

    let mut warning = one_sided(pipeline, &other, &compare, &partners.name);
    pipeline.read_ahead(|_, notes| {
        notes.warnings.extend(warning.take());
        Ok(compare
            .columns
            .iter()
            .any(|column| column.is_compared && !column.has_changed.load(Ordering::Relaxed)))
    })?;
    let mut kept = vec![0];
    let mut columns = vec![Column::new(CHANGE, Kind::Text)];
    for (index, column) in pipeline.columns.drain(..).enumerate() {
        kept.push(1 + 2 * index);
        columns.push(column.clone());
        if compare.columns[index].has_changed.load(Ordering::Relaxed) {
            kept.push(2 + 2 * index);
            columns.push(Column { name: format!("{} (before)", column.name), ..column });
        }
    }
    for (index, column) in columns.iter().enumerate() {
        if position_of(&columns[..index], &column.name).is_ok() {
            let error = Error::invalid(format!("two columns would be called {}", quoted(&column.name)));
            return Err(error.hint("give yours another name in a select step before this one"));
        }
    }
    pipeline.columns = columns;
    pipeline.add_row_step(Narrow(kept));
    Ok(())
}

/// Names the columns that only one of the tables has.
fn one_sided(pipeline: &Pipeline, other: &Other, compare: &Compare, name: &str) -> Option<Warning> {
    let new = pipeline.columns.iter().zip(&compare.columns).filter(|(_, compared)| compared.old.is_none());
    let gone = other.columns.iter().filter(|column| position_of(&pipeline.columns, &column.name).is_err());
    let names: Vec<&str> = new.map(|(column, _)| column).chain(gone).map(|column| &*column.name).collect();
    let message = format!("not compared, since only this link or only {name} has them: {}", listed(&names));
    (!names.is_empty()).then(|| Warning::new(Code::Drift, message))
}

/// One of this link's columns.
struct Compared {
    /// Where the older table's rows have it.
    old: Option<usize>,
    is_compared: bool,
    has_changed: AtomicBool,
}

struct Compare {
    other: Arc<Other>,
    columns: Vec<Compared>,
    ignore_case: bool,
}

impl Compare {
    fn push_wide(&self, change: &str, new: Option<&Row>, old: Option<&Row>, out: &mut Batch) {
        out.rows.push(Kind::Text, change);
        let (mut new, mut old) = (new.map(Row::cursor), old.map(Row::cursor));
        for (index, column) in self.columns.iter().enumerate() {
            let before = old.as_mut().zip(column.old).map_or(Cell::EMPTY, |(old, at)| old.cell(at));
            out.rows.push_cell(new.as_mut().map_or(before, |new| new.cell(index)));
            out.rows.push_cell(before);
        }
    }

    fn is_same(&self, new: Cell, old: Cell) -> bool {
        if new.text == old.text {
            return true;
        }
        let (mut one, mut another) = (String::new(), String::new());
        let (new, old) = (new.key(&mut one), old.key(&mut another));
        new == old || self.ignore_case && new.to_lowercase() == old.to_lowercase()
    }
}

impl Combine for Compare {
    fn combine(
        &self,
        row: Row,
        place: RowPlace,
        partners: &mut dyn Iterator<Item = Partner>,
        out: &mut Batch,
        _notes: &mut Notes,
    ) {
        if !place.is_record() {
            return;
        }
        let Some(old) = partners.next() else {
            self.push_wide("added", Some(&row), None, out);
            return out.end_row(place);
        };
        self.other.mark_matched(&old);
        let (mut old_cells, mut has_changed) = (old.row.cursor(), false);
        for (cell, column) in row.clone().zip(&self.columns) {
            if let Some(at) = column.old.filter(|_| column.is_compared)
                // Once the row and the column are both known to have changed, there is nothing to learn.
                && !(has_changed && column.has_changed.load(Ordering::Relaxed))
                && !self.is_same(cell, old_cells.cell(at))
            {
                // Storing what is there already would make the cores wait for each other.
                if !column.has_changed.load(Ordering::Relaxed) {
                    column.has_changed.store(true, Ordering::Relaxed);
                }
                has_changed = true;
            }
        }
        if has_changed {
            self.push_wide("changed", Some(&row), Some(&old.row), out);
            out.end_row(place);
        }
    }
}

/// Keeps these cells of each wide row.
struct Narrow(Vec<usize>);

impl RowStep for Narrow {
    fn apply(&self, batch: Batch, _notes: &mut Notes) -> Result<Batch> {
        Ok(Batch { rows: batch.rows.select(&self.0), places: batch.places })
    }
}

//! `pivot`: a row for each value of `by`, and a column for each value of one column.
//!
//! It groups by both. The groups are then sorted by the row that they belong to, and put side by side.

use std::collections::HashMap;

use super::group::{self, Calculated};
use super::{Notes, Pipeline, Step, position_of};
use crate::diagnostic::{Error, Result};
use crate::job::KeyColumns;
use crate::source::unique_names;
use crate::spill::{Index, Sorted, Sorter};
use crate::table::{Batch, Cell, Column, EXCEL_COLUMNS, Key, Kind, RowPlace};
use crate::text::{grouped, quoted};

/// The name of the column for an empty value.
const EMPTY: &str = "(empty)";

/// Adds the step.
pub fn add(pipeline: &mut Pipeline, column: &str, by: &KeyColumns, formula: &str) -> Result<()> {
    let pivoted = position_of(&pipeline.columns, column)?;
    if pipeline.key(by).map_err(|error| error.key("by"))?.columns().contains(&pivoted) {
        return Err(Error::invalid(format!("{} cannot give both rows and columns", quoted(column))).key("by"));
    }
    let mut both = by.clone();
    both.names.push(column.to_owned());
    // The name only has to differ from those of the other columns.
    group::add(pipeline, &both, &[Calculated { name: "\0", formula, key: "value".to_owned() }])?;

    let width = by.names.len();
    let mut row_key = Key::new((0..width).collect(), by.ignore_case);
    let mut column_key = Key::new(vec![width], by.ignore_case);
    let mut rows = Index::with_memory(pipeline.context.memory / 2);
    let mut row_count = 0;
    let mut columns: HashMap<Vec<u8>, usize> = HashMap::new();
    let mut names: Vec<String> = pipeline.columns[..width].iter().map(|column| column.name.clone()).collect();
    let mut sorter = Sorter::by_number(pipeline.context.memory / 2);
    pipeline.read_all(|batch, _| {
        // Each group goes on with the index of its column after its cells, and its row as its number.
        let mut placed = Batch::default();
        for (group, place) in batch.iter() {
            let key = column_key.of(&group);
            if !columns.contains_key(key) {
                columns.insert(key.to_vec(), columns.len());
                names.push(name_of(group.cell(width)));
                check_width(names.len(), column)?;
            }
            placed.rows.push_cells(&group);
            placed.rows.push(Kind::Integer, itoa::Buffer::new().format(columns[key]));
            let key = row_key.of(&group);
            let row = match rows.get(key)? {
                Some(row) => row,
                None => {
                    row_count += 1;
                    rows.insert(key, row_count)?;
                    row_count
                }
            };
            placed.end_row(RowPlace::new(place.origin(), row));
        }
        sorter.push(placed)
    })?;

    let value = pipeline.columns.swap_remove(width + 1);
    pipeline.columns.truncate(width);
    for name in unique_names((0..).zip(names)).into_iter().skip(width) {
        pipeline.columns.push(Column { name, ..value.clone() });
    }
    pipeline.add_step(SideBySide { groups: sorter.finish()?, width, columns: columns.len() });
    Ok(())
}

fn name_of(value: Cell) -> String {
    match value.key(&mut String::new()) {
        "" => EMPTY.to_owned(),
        name => name.to_owned(),
    }
}

fn check_width(columns: usize, name: &str) -> Result<()> {
    if columns <= EXCEL_COLUMNS as usize {
        return Ok(());
    }
    let most = grouped(EXCEL_COLUMNS.into());
    Err(Error::invalid(format!(
        "{} has too many values to pivot: a table has at most {most} columns",
        quoted(name)
    ))
    .hint("pivot a column with fewer values, or put this one in by"))
}

/// Puts the groups of each row side by side.
struct SideBySide {
    groups: Sorted,
    /// The number of columns in `by`.
    width: usize,
    /// The number of columns that the values make.
    columns: usize,
}

impl Step for SideBySide {
    fn push(&mut self, batch: Batch, _notes: &mut Notes) -> Result<Batch> {
        Ok(batch)
    }

    fn finish(&mut self, _notes: &mut Notes) -> Result<Option<Batch>> {
        let (mut out, mut groups) = (Batch::default(), Batch::default());
        while out.rows.weight() < Batch::WEIGHT
            && let Some((_, place)) = self.groups.peek()
        {
            groups.clear();
            while let Some((group, _)) = self.groups.peek().filter(|(_, other)| *other == place) {
                groups.push(&group, place);
                self.groups.advance()?;
            }
            let mut cells: Vec<Cell> = groups.rows.row(0).take(self.width).collect();
            cells.resize(self.width + self.columns, Cell::EMPTY);
            for group in groups.rows.iter() {
                let mut own = group.cursor();
                let value = own.cell(self.width + 1);
                let column: usize = own.cell(self.width + 2).text.parse().unwrap_or_default();
                cells[self.width + column] = value;
            }
            out.rows.push_row(cells);
            out.places.push(place);
        }
        Ok(Some(out).filter(|out| !out.is_empty()))
    }
}

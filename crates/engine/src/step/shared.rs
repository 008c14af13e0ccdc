//! A link's rows as other links take them, through `from`, a join, a comparison or a lookup.

use std::sync::Arc;

use super::{Input, Lookup, Notes, Origins};
use crate::diagnostic::Result;
use crate::spill::Tape;
use crate::table::{Batch, Column, Kind, name_key};

/// All the rows of a link, after its steps.
pub struct SharedTable {
    /// The link's name.
    pub name: String,
    /// Its columns, with those that name its folders and sheets.
    pub columns: Vec<Column>,
    /// Its rows, if a link needs more of it than lookups.
    pub rows: Tape,
    /// How many there are.
    pub count: u64,
    /// How many rows the link read to get them.
    pub read: u64,
    /// The same rows by their key, if the link is a lookup table.
    pub lookup: Option<Arc<Lookup>>,
}

/// The rows of some tables, one table after another, in the columns of all of them.
pub struct Stacked {
    /// Each table, and which of its columns each of ours is; `None` if they are the same.
    tables: Vec<(Arc<SharedTable>, Option<Vec<usize>>)>,
    table: usize,
    block: usize,
    origins: Origins,
    /// How many more rows are wanted.
    pub left: u64,
}

impl Stacked {
    /// The rows and their columns, which are matched by name.
    pub fn new(tables: &[Arc<SharedTable>], origins: &Origins) -> (Stacked, Vec<Column>) {
        let mut columns: indexmap::IndexMap<String, Column> = indexmap::IndexMap::new();
        for column in tables.iter().flat_map(|table| &table.columns) {
            let known = columns.entry(name_key(&column.name)).or_insert_with(|| column.clone());
            known.kind = known.kind.widen(column.kind).unwrap_or(Kind::Text);
        }
        // A live formula holds only for the rows that it was calculated for, so a stack may have to go with its results.
        for column in columns.values_mut().filter(|column| column.formula.is_some()) {
            let is_same = |other: &Column| other.name == column.name && other.formula == column.formula;
            if !tables.iter().all(|table| table.columns.iter().any(is_same)) {
                column.formula = None;
            }
        }
        let mut stacked =
            Stacked { tables: Vec::new(), table: 0, block: 0, origins: origins.clone(), left: u64::MAX };
        for table in tables {
            // A column that the table lacks lies past the end of its rows, where cells are empty.
            let mut sources = vec![table.columns.len(); columns.len()];
            for (index, column) in table.columns.iter().enumerate() {
                sources[columns.get_index_of(&name_key(&column.name)).unwrap_or_default()] = index;
            }
            let is_same = sources.iter().copied().eq(0..table.columns.len());
            stacked.tables.push((Arc::clone(table), (!is_same).then_some(sources)));
        }
        (stacked, columns.into_values().collect())
    }
}

impl Input for Stacked {
    fn next(&mut self) -> Result<Option<(Batch, Notes)>> {
        while let Some((table, sources)) = self.tables.get(self.table).filter(|_| self.left > 0) {
            let Some(mut batch) = table.rows.block(self.block)? else {
                self.table += 1;
                self.block = 0;
                continue;
            };
            self.block += 1;
            if let Some(sources) = sources {
                batch.rows = batch.rows.select(sources);
            }
            let read = self.left.min(batch.len() as u64);
            self.left -= read;
            batch.rows.truncate(read as usize);
            batch.places.truncate(read as usize);
            return Ok(Some((batch, Notes { read, consumed: read, ..Notes::new(&self.origins) })));
        }
        Ok(None)
    }
}

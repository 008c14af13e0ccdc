//! The other link's rows, as a join or a comparison needs them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::diagnostic::{Error, Place, Result};
use crate::job::{ColumnPick, ColumnRef, ColumnSpec, OnError, Partners};
use crate::step::columns::{self, Selection};
use crate::step::{Context, Input, Notes, Pipeline, SharedTable, Stacked, Step, position_of};
use crate::table::{Batch, Column, Key, Row};

/// Rows that each have their key, then the values that are wanted of them. They are known by their positions.
pub struct Other {
    /// The other link's name.
    pub name: String,
    /// All of its rows and columns.
    pub table: Arc<SharedTable>,
    /// The key of its rows.
    pub key: Key,
    /// The columns of the values.
    pub columns: Vec<Column>,
    entries: Vec<ColumnPick>,
    context: Context,
    /// A bit for each row, which is set once it has been a partner.
    is_matched: Vec<AtomicU64>,
}

/// One of the [`Other`] table's rows.
pub struct Partner<'a> {
    pub row: Row<'a>,
    pub position: u64,
}

impl Other {
    /// Takes `wanted` of the other link's columns.
    pub fn new(context: &Context, partners: &Partners, wanted: &[ColumnPick]) -> Result<Arc<Other>> {
        let in_other = |error: Error, key: &str| {
            let hint = error.hint.clone().unwrap_or_default();
            Error::invalid(format!("{} in {}", error.message, partners.name)).hint(hint).key(key)
        };
        let table = context.table(partners.link);
        let mut entries = Vec::new();
        for (index, name) in partners.there.names.iter().enumerate() {
            // A table without columns, such as an empty file, has no partners for anyone.
            if !table.columns.is_empty() {
                position_of(&table.columns, name).map_err(|error| in_other(error, "on"))?;
            }
            // The name only has to differ from those of the values.
            let (name, column) = (Some(format!("\0{index}")), Some(ColumnRef::Name(name.clone())));
            entries.push(ColumnPick::One(Box::new(ColumnSpec { name, column, ..ColumnSpec::default() })));
        }
        let key_width = entries.len();
        entries.extend_from_slice(wanted);
        let mut other = Other {
            name: partners.name.clone(),
            key: Key::new((0..key_width).collect(), partners.there.ignore_case),
            columns: Vec::new(),
            entries,
            context: context.clone(),
            is_matched: (0..table.count.div_ceil(64)).map(|_| AtomicU64::new(0)).collect(),
            table,
        };
        other.columns =
            other.open().map_err(|error| in_other(error, "columns"))?.columns.split_off(key_width);
        Ok(Arc::new(other))
    }

    /// Its rows, from the first.
    pub fn open(&self) -> Result<Pipeline> {
        let (input, available) = Stacked::new(&[Arc::clone(&self.table)], &self.context.origins);
        let selection =
            Selection { entries: &self.entries, passing: available.len(), ..Selection::default() };
        let mut rows = Pipeline::new(input, available, OnError::Fail, self.context.clone());
        columns::add(&mut rows, &selection)?;
        Ok(rows)
    }

    /// Where the row at a position came from. Only an error needs to know.
    pub fn place_of(&self, mut position: u64) -> Result<Place> {
        for batch in self.table.rows.batches() {
            let places = batch?.places;
            if let Some(&place) = places.get(position as usize) {
                return Ok(self.context.origins.place(place));
            }
            position -= places.len() as u64;
        }
        Ok(Place::default())
    }

    /// The values of one of its rows.
    #[inline]
    pub fn values<'a>(&self, mut row: Row<'a>) -> Row<'a> {
        row.split_off(self.key.columns().len());
        row
    }

    /// The word that holds a row's bit, and that bit.
    fn bit(&self, position: u64) -> (&AtomicU64, u64) {
        (&self.is_matched[position as usize / 64], 1 << (position % 64))
    }

    /// Notes that one of its rows has been a partner.
    pub fn mark_matched(&self, partner: &Partner) {
        let (word, bit) = self.bit(partner.position);
        word.fetch_or(bit, Ordering::Relaxed);
    }
}

/// After this link's rows, gives those of the other table that were no partner, as `push_cells` makes them.
pub struct Unmatched<F> {
    other: Arc<Other>,
    rows: Box<dyn Input>,
    position: u64,
    push_cells: F,
}

impl<F: Fn(Row, &mut Batch)> Unmatched<F> {
    pub fn new(other: &Arc<Other>, push_cells: F) -> Result<Self> {
        Ok(Unmatched { other: Arc::clone(other), rows: other.open()?.take_input(), position: 0, push_cells })
    }
}

impl<F: Fn(Row, &mut Batch) + Send> Step for Unmatched<F> {
    fn push(&mut self, batch: Batch, _notes: &mut Notes) -> Result<Batch> {
        Ok(batch)
    }

    fn finish(&mut self, _notes: &mut Notes) -> Result<Option<Batch>> {
        let Some((batch, _)) = self.rows.next()? else { return Ok(None) };
        let mut out = Batch::default();
        for (row, &place) in batch.places.iter().enumerate() {
            let (word, bit) = self.other.bit(self.position);
            self.position += 1;
            if word.load(Ordering::Relaxed) & bit == 0 {
                (self.push_cells)(batch.rows.row(row), &mut out);
                out.end_row(place);
            }
        }
        Ok(Some(out))
    }
}

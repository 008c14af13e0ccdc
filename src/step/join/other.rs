//! The other link's rows, as a join or a comparison needs them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::matching::Rules;
use crate::diagnostic::{Error, Result};
use crate::job::{ColumnPick, ColumnRef, ColumnSpec, OnError, Partners};
use crate::spill::{Spool, Tape};
use crate::step::columns::{self, Selection};
use crate::step::{Notes, Pipeline, Stacked, Step, position_of};
use crate::table::{Batch, Column, Key, Kind, Row};

/// Rows that each have their position, then their key, then the values that are wanted of them.
pub struct Other {
    pub rows: Tape,
    pub count: u64,
    /// The columns of the values.
    pub columns: Vec<Column>,
    key_columns: usize,
    /// A bit for each row, which is set once it has been a partner.
    is_matched: Vec<AtomicU64>,
}

impl Other {
    /// Takes `wanted` of the other link's columns, and gives the rules that match its rows with `pipeline`'s.
    pub fn read(
        pipeline: &Pipeline,
        partners: &Partners,
        wanted: &[ColumnPick],
    ) -> Result<(Arc<Other>, Rules)> {
        let context = &pipeline.context;
        let here = pipeline.key(&partners.here).map_err(|error| error.key("on"))?;
        let in_other = |error: Error, key: &str| {
            let hint = error.hint.clone().unwrap_or_default();
            Error::invalid(format!("{} in {}", error.message, partners.name)).hint(hint).key(key)
        };
        let (input, available) = Stacked::new(&[context.table(partners.link)], &context.origins);
        let mut entries = Vec::new();
        for (index, name) in partners.there.names.iter().enumerate() {
            // A table without columns, such as an empty file, has no partners for anyone.
            if !available.is_empty() {
                position_of(&available, name).map_err(|error| in_other(error, "on"))?;
            }
            // The name only has to differ from those of the values.
            let (name, column) = (Some(format!("\0{index}")), Some(ColumnRef::Name(name.clone())));
            entries.push(ColumnPick::One(Box::new(ColumnSpec { name, column, ..ColumnSpec::default() })));
        }
        let key_columns = entries.len();
        entries.extend_from_slice(wanted);
        let selection = Selection { entries: &entries, passing: available.len(), ..Selection::default() };
        let mut reading = Pipeline::new(input, available, OnError::Fail, context.clone());
        columns::add(&mut reading, &selection).map_err(|error| in_other(error, "columns"))?;

        let (mut rows, mut count) = (Tape::new(&Spool::new(context.memory / 4), Batch::WEIGHT), 0_u64);
        reading.read_all(|batch, _| {
            for (row, place) in batch.iter() {
                rows.open.rows.push(Kind::Integer, itoa::Buffer::new().format(count));
                rows.open.push(&row, place);
                count += 1;
            }
            rows.settle()
        })?;
        let is_matched = (0..count.div_ceil(64)).map(|_| AtomicU64::new(0)).collect();
        let other =
            Other { rows, count, columns: reading.columns.split_off(key_columns), key_columns, is_matched };
        let there = Key::new((1..=key_columns).collect(), partners.there.ignore_case);
        let rules =
            Rules { name: partners.name.clone(), here, there, matches_empty: false, hint_for_repeats: None };
        Ok((Arc::new(other), rules))
    }

    /// The values of one of its rows.
    #[inline]
    pub fn values<'a>(&self, mut row: Row<'a>) -> Row<'a> {
        row.nth(self.key_columns);
        row
    }

    /// The word that holds a row's bit, and that bit.
    fn bit(&self, row: &Row) -> (&AtomicU64, u64) {
        let position: usize = row.cell(0).text.parse().unwrap_or_default();
        (&self.is_matched[position / 64], 1 << (position % 64))
    }

    /// Notes that one of its rows has been a partner.
    pub fn mark_matched(&self, row: &Row) {
        let (word, bit) = self.bit(row);
        word.fetch_or(bit, Ordering::Relaxed);
    }
}

/// After this link's rows, gives those of the other table that were no partner, as `push_cells` makes them.
pub struct Unmatched<F> {
    pub other: Arc<Other>,
    pub next_block: usize,
    pub push_cells: F,
}

impl<F: Fn(Row, &mut Batch) + Send> Step for Unmatched<F> {
    fn push(&mut self, batch: Batch, _notes: &mut Notes) -> Result<Batch> {
        Ok(batch)
    }

    fn finish(&mut self, _notes: &mut Notes) -> Result<Option<Batch>> {
        let Some(block) = self.other.rows.block(self.next_block)? else { return Ok(None) };
        self.next_block += 1;
        let mut out = Batch::default();
        for (row, place) in block.iter() {
            let (word, bit) = self.other.bit(&row);
            if word.load(Ordering::Relaxed) & bit == 0 {
                (self.push_cells)(row, &mut out);
                out.end_row(place);
            }
        }
        Ok(Some(out))
    }
}

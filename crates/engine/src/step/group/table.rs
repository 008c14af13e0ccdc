//! Groups in memory: adding up their rows, and making their results.

use std::collections::HashMap;
use std::sync::Arc;

use crate::diagnostic::Result;
use crate::formula::{Accumulator, Failure, Scratch, Summary};
use crate::spill::{Spool, Tape};
use crate::step::{Notes, Problem};
use crate::table::{Batch, Cell, Column, Key, Row, RowPlace, Rows};
use crate::text::quoted;

/// What a group takes in memory, besides its first row and its accumulators.
const GROUP_OVERHEAD: usize = 60;
/// How many groups have their results made in one go.
const GROUPS_AT_ONCE: usize = 4096;

/// What is worked out for each group.
pub struct Totals {
    pub summary: Arc<Summary>,
    /// The key of a reduced row, which is its first cells.
    pub key: Key,
    /// Those of the result.
    pub columns: Vec<Column>,
}

/// As many groups as fit in some memory, in order of first appearance.
pub struct GroupTable {
    totals: Arc<Totals>,
    memory: usize,
    /// The index of each group, by its key's hash.
    indexes: HashMap<[u8; 16], u32, foldhash::fast::FixedState>,
    firsts: Batch,
    /// Group after group.
    accumulators: Vec<Accumulator>,
    weight: usize,
    /// All its rows so far, if groups that it has taken in may yet outgrow its memory.
    so_far: Option<Tape>,
}

impl GroupTable {
    pub fn new(totals: &Arc<Totals>, memory: usize, spool: &Spool) -> GroupTable {
        let may_outgrow = totals.summary.keeps_values() && !totals.key.columns().is_empty();
        GroupTable {
            // The first rows are one batch, which must stay under 4 GiB.
            memory: memory.min(2 << 30),
            so_far: may_outgrow.then(|| Tape::new(spool, 0)),
            ..GroupTable::for_one_group(totals)
        }
    }

    /// One group keeps its values in a temporary file by itself, when they are many.
    fn for_one_group(totals: &Arc<Totals>) -> GroupTable {
        GroupTable {
            totals: Arc::clone(totals),
            memory: 0,
            indexes: HashMap::default(),
            firsts: Batch::default(),
            accumulators: Vec::new(),
            weight: 0,
            so_far: None,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.firsts.is_empty()
    }

    /// Adds up reduced rows. Those whose group there is no room for go to `overflow`, with their key's hash.
    /// If groups that keep their values outgrow the memory, it starts again with only the first of them.
    pub fn push(
        &mut self,
        batch: &Batch,
        notes: &Notes,
        mut overflow: impl FnMut(u128, &Row, RowPlace) -> Result<()>,
    ) -> Result<()> {
        let Some(mut so_far) = self.so_far.take() else { return self.add_up(batch, notes, overflow) };
        so_far.push(batch)?;
        // A row overflows only once the memory is outgrown, and then all rows are gone through again.
        self.add_up(batch, notes, |_, _, _| Ok(()))?;
        if self.weight <= self.memory {
            self.so_far = Some(so_far);
            return Ok(());
        }
        *self = GroupTable::for_one_group(&self.totals);
        for batch in so_far.rewind() {
            self.add_up(&batch?, notes, &mut overflow)?;
        }
        Ok(())
    }

    fn add_up(
        &mut self,
        batch: &Batch,
        notes: &Notes,
        mut overflow: impl FnMut(u128, &Row, RowPlace) -> Result<()>,
    ) -> Result<()> {
        let totals = Arc::clone(&self.totals);
        let (width, key_width) = (totals.summary.width(), totals.key.columns().len());
        // Many groups are far more than the processor's cache holds, and short loops let it wait for several at once.
        let hashes = totals.key.clone().hashes(&batch.rows);
        let known: Vec<Option<usize>> = hashes.iter().map(|&hash| self.find(hash)).collect();
        for group in known.iter().flatten() {
            for accumulator in &self.accumulators[group * width..][..width] {
                accumulator.preload();
            }
        }
        for (((mut row, place), hash), known) in batch.iter().zip(hashes).zip(known) {
            let group = match known.or_else(|| self.find(hash)) {
                Some(group) => group,
                None if self.weight <= self.memory => self.start_group(hash, &row, place),
                None => {
                    overflow(hash, &row, place)?;
                    continue;
                }
            };
            row.split_off(key_width);
            let added = totals.summary.add(&mut self.accumulators[group * width..][..width], row);
            self.weight += added.map_err(|error| error.at(notes.origins.place(place)))?;
        }
        Ok(())
    }

    #[inline]
    fn find(&self, hash: u128) -> Option<usize> {
        self.indexes.get(&hash.to_le_bytes()).map(|&group| group as usize)
    }

    /// Starts a group at its first row, and gives its index.
    pub fn start_group(&mut self, hash: u128, first: &Row, place: RowPlace) -> usize {
        let (group, before) = (self.firsts.len(), self.firsts.rows.weight());
        self.indexes.insert(hash.to_le_bytes(), group as u32);
        self.firsts.push(first, place);
        self.accumulators.extend(self.totals.summary.start());
        let accumulators = self.totals.summary.width() * size_of::<Accumulator>();
        self.weight += GROUP_OVERHEAD + self.firsts.rows.weight() - before + accumulators;
        group
    }

    /// Its groups, some at a time.
    pub fn into_groups(self) -> TakenGroups {
        let accumulators = self.accumulators.into_iter();
        TakenGroups { totals: self.totals, firsts: self.firsts, accumulators, next: 0 }
    }
}

/// The groups of a table that has had all their rows.
pub struct TakenGroups {
    totals: Arc<Totals>,
    firsts: Batch,
    accumulators: std::vec::IntoIter<Accumulator>,
    next: usize,
}

impl Iterator for TakenGroups {
    type Item = WholeGroups;

    fn next(&mut self) -> Option<WholeGroups> {
        let range = self.next..self.firsts.len().min(self.next + GROUPS_AT_ONCE);
        if range.is_empty() {
            // Later stages need the memory.
            self.firsts = Batch::default();
            self.accumulators = Vec::new().into_iter();
            return None;
        }
        self.next = range.end;
        let accumulators =
            self.accumulators.by_ref().take(range.len() * self.totals.summary.width()).collect();
        let mut firsts = Batch::default();
        firsts.extend(&self.firsts, range);
        Some(WholeGroups { totals: Arc::clone(&self.totals), firsts, accumulators })
    }
}

/// Some groups that have had all their rows.
pub struct WholeGroups {
    totals: Arc<Totals>,
    firsts: Batch,
    accumulators: Vec<Accumulator>,
}

impl WholeGroups {
    /// A row for each, with the `number` of its first row. One without a result is rejected at that row.
    pub fn results(mut self, number: impl Fn(Row) -> u64, notes: &mut Notes) -> Result<Batch> {
        let Totals { summary, key, columns } = &*self.totals;
        let (width, key_width) = (summary.width(), key.columns().len());
        let (mut all_totals, mut text) = (Rows::default(), String::new());
        for group in 0..self.firsts.len() {
            summary.finish_into(
                &mut self.accumulators[group * width..][..width],
                &mut all_totals,
                &mut text,
            )?;
        }

        let mut out = Batch::with_capacity(self.firsts.rows.weight() + all_totals.weight());
        let mut scratch = Scratch::default();
        let (mut by, mut totals) = (Vec::<Cell>::new(), Vec::<Cell>::new());
        'groups: for ((first, place), own_totals) in self.firsts.iter().zip(all_totals.iter()) {
            let (key_cells, _) = first.clone().split_off(key_width);
            out.rows.push_cells(&key_cells);
            by.clear();
            by.extend(key_cells);
            totals.clear();
            totals.extend(own_totals);
            for (index, column) in columns[key_width..].iter().enumerate() {
                match summary.cell(index, &by, &totals, &mut scratch) {
                    Ok(cell) => out.rows.push_cell(cell),
                    Err(failure) => {
                        notes.reject(place, no_result(key, &first, column, &failure));
                        out.abandon_row();
                        continue 'groups;
                    }
                }
            }
            out.end_row(RowPlace::new(0, number(first)));
        }
        Ok(out)
    }
}

fn no_result(key: &Key, first: &Row, column: &Column, failure: &Failure) -> Problem {
    let value = key.spelt(first);
    let group = match key.columns() {
        [] => "the table".to_owned(),
        _ => format!("the group {}", quoted(&value)),
    };
    let reason = format!("{} has no result for {group}: {}", column.name, failure.reason);
    Problem { value, reason, ..Problem::default() }.hint(Failure::HINT)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formula::{Formula, Scope};
    use crate::table::Kind;

    #[test]
    fn groups_that_keep_their_values_do_not_outgrow_the_memory() {
        let columns = vec![Column::new("key", Kind::Integer), Column::new("x", Kind::Integer)];
        let scope = Scope { columns: &columns, params: Default::default(), now: Default::default() };
        for formula in ["MEDIAN([x])", "COUNTUNIQUE([x])", "LIST([x])"] {
            let summary = Arc::new(Summary::bind(&[Formula::parse(formula).unwrap()], &scope, &[0]).unwrap());
            let totals = Totals { summary, key: Key::new(vec![0], false), columns: columns.clone() };
            let mut table = GroupTable::new(&Arc::new(totals), 30_000, &Spool::new(1 << 20));
            let mut overflowed = Vec::new();
            for x in 0..200 {
                let mut batch = Batch::default();
                for key in 0..50 {
                    batch.rows.push(Kind::Integer, &key.to_string());
                    batch.rows.push(Kind::Integer, &x.to_string());
                    batch.end_row(RowPlace::new(0, 50 * x + key));
                }
                let overflow = |_, _: &Row, place: RowPlace| {
                    overflowed.push(place.number());
                    Ok(())
                };
                table.push(&batch, &Notes::default(), overflow).unwrap();
                assert!(table.weight <= 30_000, "{formula}");
            }
            assert!(overflowed.into_iter().eq((0..10_000).filter(|row| row % 50 != 0)), "{formula}");
        }
    }
}

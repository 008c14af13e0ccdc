//! Groups in memory: adding up their rows, and making their results.

use std::collections::HashMap;
use std::sync::Arc;

use crate::diagnostic::Result;
use crate::formula::{Accumulator, Failure, Scratch, Summary};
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
}

impl GroupTable {
    pub fn new(totals: &Arc<Totals>, memory: usize) -> GroupTable {
        GroupTable {
            totals: Arc::clone(totals),
            // The first rows are one batch, which must stay under 4 GiB.
            memory: memory.min(2 << 30),
            indexes: HashMap::default(),
            firsts: Batch::default(),
            accumulators: Vec::new(),
            weight: 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.firsts.is_empty()
    }

    /// Adds up reduced rows. Those whose group there is no room for go to `overflow`, with their key's hash.
    pub fn push(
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

    /// Its groups, some at a time. The table is then empty.
    pub fn take_groups(&mut self) -> TakenGroups {
        let table = std::mem::replace(self, GroupTable::new(&self.totals, self.memory));
        let accumulators = table.accumulators.into_iter();
        TakenGroups { totals: table.totals, firsts: table.firsts, accumulators, next: 0 }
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

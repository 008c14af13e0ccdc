//! Finds the partners of a link's rows in another link's, and keeps this link's order.
//!
//! If the other table fits in memory, rows find their partners on all cores. If not, both sides are cut
//! into partitions by the hash of the key, and matched one partition at a time. A partition gives its
//! partners in the order of this link's rows, so they can be put together again without sorting.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_128;

use super::other::Other;
use crate::diagnostic::{Error, Result};
use crate::parallel::{Cancel, Ordered};
use crate::spill::{Rewound, Spool, Tape};
use crate::step::{Notes, Origins, Pipeline, RowStep, Step};
use crate::table::{Batch, Key, Row, RowPlace};
use crate::text::quoted;

/// A block of each partition is in memory at once.
const BLOCK_WEIGHT: usize = 32 << 10;
/// The partitions that are matched at once.
const PARTITIONS_AT_ONCE: usize = 3;
/// What a row takes in a hash table, besides its cells.
const ROW_OVERHEAD: usize = 50;
/// About how many rows one batch of this link's may become.
const MOST_PAIRS: usize = 16_384;
/// Ends a chain of rows with one key.
const END: u32 = u32::MAX;

/// What is made of a row and its partners.
pub trait Combine: Send + Sync + 'static {
    /// Adds any rows to `out`. The partners are rows of the [`Other`] table.
    fn combine(
        &self,
        row: Row,
        place: RowPlace,
        partners: &mut dyn Iterator<Item = Row>,
        out: &mut Batch,
        notes: &mut Notes,
    );
}

/// How rows are matched.
#[derive(Clone)]
pub struct Rules {
    /// The other link's name.
    pub name: String,
    /// The key of this link's rows.
    pub here: Key,
    /// The key of the [`Other`] table's rows.
    pub there: Key,
    /// Whether an empty key is a value like any other.
    pub matches_empty: bool,
    /// What to do if the other table has a key twice; `None` if it may.
    pub hint_for_repeats: Option<&'static str>,
}

/// The hash of a row's key; `None` if it matches nothing.
#[inline]
fn hash_of(key: &mut Key, row: &Row, matches_empty: bool) -> Option<u128> {
    if matches_empty { Some(xxh3_128(key.of(row))) } else { key.to_match(row).map(xxh3_128) }
}

/// Adds the step that hands each row and its partners to `combine`.
pub fn add(pipeline: &mut Pipeline, other: &Other, rules: Rules, combine: impl Combine) -> Result<()> {
    let (memory, origins) = (pipeline.context.memory, pipeline.context.origins.clone());
    let weight = other.rows.size() + ROW_OVERHEAD * other.count as usize;
    if weight <= memory {
        let table = HashTable::new(&other.rows, &rules, &origins)?;
        let most = table.most_partners();
        if most > 1 {
            pipeline.cut_batches(MOST_PAIRS.div_ceil(most));
        }
        pipeline.add_row_step(InMemory { table, rules, combine });
        return Ok(());
    }
    let count = weight.div_ceil(memory / 8);
    let spool = Spool::new(memory / 4);
    let tapes = || (0..count).map(|_| Tape::new(&spool, BLOCK_WEIGHT)).collect::<Vec<_>>();
    let (mut partitions, mut key) = (tapes(), rules.there.clone());
    for batch in other.rows.batches() {
        pipeline.context.cancel.check()?;
        for (row, place) in batch?.iter() {
            let Some(hash) = hash_of(&mut key, &row, rules.matches_empty) else { continue };
            let partition = &mut partitions[hash as usize % count];
            partition.open.push(&row, place);
            partition.settle()?;
        }
    }
    pipeline.add_step(Partitioned {
        partitions: partitions.into(),
        keys: tapes(),
        held: Tape::new(&spool, Batch::WEIGHT),
        rows: 0,
        replay: None,
        batch: Batch::default(),
        next: 0,
        is_checked: false,
        cancel: pipeline.context.cancel.clone(),
        spool,
        rules,
        combine,
    });
    Ok(())
}

/// Rows by the hashes of their keys.
struct HashTable {
    rows: Batch,
    /// The first and the last row of each key.
    ends: HashMap<[u64; 2], (u32, u32), foldhash::fast::FixedState>,
    /// For each row, the next one with its key.
    next: Vec<u32>,
}

fn halves(hash: u128) -> [u64; 2] {
    [hash as u64, (hash >> 64) as u64]
}

impl HashTable {
    fn new(tape: &Tape, rules: &Rules, origins: &Origins) -> Result<HashTable> {
        let mut rows = Batch::with_capacity(tape.size());
        for batch in tape.batches() {
            let batch = batch?;
            rows.extend(&batch, 0..batch.len());
        }
        let mut ends = HashMap::with_capacity_and_hasher(rows.len(), Default::default());
        let mut next = vec![END; rows.len()];
        let mut key = rules.there.clone();
        for (index, (row, place)) in (0..).zip(rows.iter()) {
            let Some(hash) = hash_of(&mut key, &row, rules.matches_empty) else { continue };
            match (ends.entry(halves(hash)), rules.hint_for_repeats) {
                (Entry::Vacant(entry), _) => drop(entry.insert((index, index))),
                (Entry::Occupied(mut entry), None) => {
                    next[entry.get().1 as usize] = index;
                    entry.get_mut().1 = index;
                }
                (Entry::Occupied(entry), Some(hint)) => {
                    let first = origins.place(rows.places[entry.get().0 as usize]);
                    let key = quoted(&key.spelt(&row));
                    let error = Error::failed(format!(
                        "{} has the key {key} twice: here, and in {first}",
                        rules.name
                    ));
                    return Err(error.at(origins.place(place)).hint(hint));
                }
            }
        }
        Ok(HashTable { rows, ends, next })
    }

    /// The number of rows that the commonest key has.
    fn most_partners(&self) -> usize {
        let mut lengths = vec![1_u32; self.next.len()];
        for (row, &next) in self.next.iter().enumerate() {
            if next != END {
                lengths[next as usize] = lengths[row] + 1;
            }
        }
        lengths.into_iter().max().unwrap_or(0) as usize
    }

    #[inline]
    fn find(&self, hash: Option<u128>) -> impl Iterator<Item = Row<'_>> {
        let first = hash.and_then(|hash| self.ends.get(&halves(hash))).map(|&(first, _)| first);
        let next = |&row: &u32| Some(self.next[row as usize]).filter(|&next| next != END);
        std::iter::successors(first, next).map(|row| self.rows.rows.row(row as usize))
    }
}

struct InMemory<C> {
    table: HashTable,
    rules: Rules,
    combine: C,
}

impl<C: Combine> RowStep for InMemory<C> {
    fn apply(&self, batch: Batch, notes: &mut Notes) -> Result<Batch> {
        let mut out = Batch::with_capacity(2 * batch.rows.weight());
        let mut key = self.rules.here.clone();
        for (row, place) in batch.iter() {
            let mut partners = self.table.find(hash_of(&mut key, &row, self.rules.matches_empty));
            self.combine.combine(row, place, &mut partners, &mut out, notes);
            check_size(&out, place, notes)?;
        }
        Ok(out)
    }
}

/// A batch must stay under 4 GiB, and should stay far under that.
#[inline]
fn check_size(out: &Batch, place: RowPlace, notes: &Notes) -> Result<()> {
    if out.rows.weight() < 1 << 30 {
        return Ok(());
    }
    let error = Error::failed("this row and its partners make over 1 GiB of rows");
    Err(error.at(notes.origins.place(place)).hint("join on more columns, or group the other link first"))
}

struct Partitioned<C> {
    /// The other table's rows, by partition.
    partitions: Arc<[Tape]>,
    /// For each partition, the keys of this link's rows. Each has its row's position as its number.
    keys: Vec<Tape>,
    /// This link's rows.
    held: Tape,
    /// How many of them have been taken or, during the replay, given.
    rows: u64,
    replay: Option<(Rewound, Vec<Found>)>,
    /// The batch that is being replayed, and its next row.
    batch: Batch,
    next: usize,
    /// Whether every partition has been looked through for repeated keys.
    is_checked: bool,
    spool: Spool,
    cancel: Cancel,
    rules: Rules,
    combine: C,
}

/// The partners that one partition found, each numbered as the row that it belongs to.
#[derive(Default)]
struct Found {
    rest: Rewound,
    block: Batch,
    next: usize,
}

impl Found {
    /// The partners of the row at this position. They are all in one block.
    fn take(&mut self, position: u64) -> Result<impl Iterator<Item = Row<'_>>> {
        if self.next == self.block.len() {
            self.block = self.rest.next().transpose()?.unwrap_or_default();
            self.next = 0;
        }
        let first = self.next;
        self.next += self.block.places[first..].iter().take_while(|place| place.number() == position).count();
        Ok((first..self.next).map(|row| self.block.rows.row(row)))
    }
}

fn match_partition(
    other: &Tape,
    keys: Rewound,
    rules: &Rules,
    spool: &Spool,
    origins: &Origins,
) -> Result<Found> {
    let table = HashTable::new(other, rules, origins)?;
    let mut key = rules.here.of_its_own_cells();
    let mut found = Tape::new(spool, BLOCK_WEIGHT);
    for batch in keys {
        for (row, position) in batch?.iter() {
            for partner in table.find(hash_of(&mut key, &row, true)) {
                found.open.push(&partner, position);
            }
            found.settle()?;
        }
    }
    Ok(Found { rest: found.rewind(), ..Found::default() })
}

impl<C> Partitioned<C> {
    fn match_all(&mut self, origins: &Origins) -> Result<Vec<Found>> {
        let (mut tasks, mut found) = (Ordered::default(), Vec::new());
        for (index, keys) in self.keys.iter_mut().enumerate() {
            self.cancel.check()?;
            if tasks.len() == PARTITIONS_AT_ONCE {
                found.extend(tasks.pop().transpose()?);
            }
            if keys.is_empty() && self.is_checked {
                tasks.push(|| Ok(Found::default()));
                continue;
            }
            let (partitions, keys) = (Arc::clone(&self.partitions), keys.rewind());
            let (rules, spool, origins) = (self.rules.clone(), self.spool.clone(), origins.clone());
            tasks.push(move || match_partition(&partitions[index], keys, &rules, &spool, &origins));
        }
        while let Some(next) = tasks.pop() {
            found.push(next?);
        }
        self.is_checked = true;
        Ok(found)
    }
}

impl<C: Combine> Step for Partitioned<C> {
    fn push(&mut self, batch: Batch, _notes: &mut Notes) -> Result<Batch> {
        let count = self.keys.len();
        for row in batch.rows.iter() {
            if let Some(hash) = hash_of(&mut self.rules.here, &row, self.rules.matches_empty) {
                let keys = &mut self.keys[hash as usize % count];
                let mut cells = row.cursor();
                for &column in self.rules.here.columns() {
                    keys.open.rows.push_cell(cells.cell(column));
                }
                keys.open.end_row(RowPlace::new(0, self.rows));
                keys.settle()?;
            }
            self.rows += 1;
        }
        self.held.push(&batch)?;
        Ok(Batch::default())
    }

    fn finish(&mut self, notes: &mut Notes) -> Result<Option<Batch>> {
        if self.replay.is_none() {
            self.replay = Some((self.held.rewind(), self.match_all(&notes.origins)?));
            self.rows = 0;
        }
        let Some((held, found)) = &mut self.replay else { return Ok(None) };
        if self.next == self.batch.len() {
            let Some(batch) = held.next().transpose()? else {
                self.replay = None;
                self.rows = 0;
                return Ok(None);
            };
            self.batch = batch;
            self.next = 0;
        }
        let mut out = Batch::with_capacity(Batch::WEIGHT + 1024);
        while self.next < self.batch.len() && out.rows.weight() < Batch::WEIGHT {
            let (row, place) = (self.batch.rows.row(self.next), self.batch.places[self.next]);
            self.next += 1;
            // A row without a key may ask any partition, since none has partners for it.
            let hash = hash_of(&mut self.rules.here, &row, true).unwrap_or_default();
            let mut partners = found[hash as usize % self.keys.len()].take(self.rows)?;
            self.combine.combine(row, place, &mut partners, &mut out, notes);
            check_size(&out, place, notes)?;
            self.rows += 1;
        }
        Ok(Some(out))
    }
}

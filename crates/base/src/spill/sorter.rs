//! A stable sort of any number of rows, in bounded memory.
//!
//! A [`Sorter`] gathers rows into runs. Each run is sorted on some core and stored in blocks, with its
//! rows' keys. [`Sorted`] merges the runs.

use std::sync::Arc;

use super::merge::{Block, SortKeys, Sorted, prefix};
use super::{Spool, Stored};
use crate::diagnostic::Result;
use crate::parallel::Ordered;
use crate::table::Batch;

/// A merge holds one block of each run.
const BLOCK_WEIGHT: usize = 64 << 10;
/// What a row takes while its run is sorted, besides its cells.
const ROW_OVERHEAD: usize = 72;
/// The runs that are sorted at once. Each takes an eighth of the memory, and so does the one being gathered.
const RUNS_AT_ONCE: usize = 3;

/// Adds the key of each row of some batches.
pub type KeysOf = Arc<dyn Fn(&[Batch], &mut SortKeys) + Send + Sync>;

/// Takes rows, to give them back in the order of their keys.
pub struct Sorter {
    keys_of: KeysOf,
    run_weight: usize,
    gathered: Vec<Batch>,
    gathered_weight: usize,
    sorting: Ordered<Result<Vec<Stored>>>,
    runs: Vec<Vec<Stored>>,
    spool: Spool,
}

impl Sorter {
    /// A sorter that takes about `memory` bytes.
    pub fn new(memory: usize, keys_of: KeysOf) -> Sorter {
        Sorter {
            keys_of,
            run_weight: memory / 8,
            gathered: Vec::new(),
            gathered_weight: 0,
            sorting: Ordered::default(),
            runs: Vec::new(),
            spool: Spool::new(memory / 2),
        }
    }

    /// A sorter that goes by the numbers of the rows' places.
    pub fn by_number(memory: usize) -> Sorter {
        let keys_of = |batches: &[Batch], keys: &mut SortKeys| {
            for place in batches.iter().flat_map(|batch| &batch.places) {
                keys.bytes.extend(place.number().to_be_bytes());
                keys.end_key();
            }
        };
        Sorter::new(memory, Arc::new(keys_of))
    }

    /// Takes some rows.
    pub fn push(&mut self, mut batch: Batch) -> Result<()> {
        if batch.is_empty() {
            return Ok(());
        }
        batch.rows.shrink_to_fit();
        self.gathered_weight += batch.rows.weight() + ROW_OVERHEAD * batch.len();
        self.gathered.push(batch);
        if self.gathered_weight >= self.run_weight { self.end_run() } else { Ok(()) }
    }

    fn end_run(&mut self) -> Result<()> {
        if self.sorting.len() == RUNS_AT_ONCE {
            self.runs.extend(self.sorting.pop().transpose()?);
        }
        let batches = std::mem::take(&mut self.gathered);
        let (keys_of, spool) = (Arc::clone(&self.keys_of), self.spool.clone());
        self.sorting.push(move || sort_run(&batches, &keys_of, &spool));
        self.gathered_weight = 0;
        Ok(())
    }

    /// All the rows so far, in order. The sorter is then empty.
    pub fn finish(&mut self) -> Result<Sorted> {
        self.end_run()?;
        while let Some(run) = self.sorting.pop() {
            self.runs.push(run?);
        }
        Sorted::merging(std::mem::take(&mut self.runs))
    }
}

fn sort_run(batches: &[Batch], keys_of: &KeysOf, spool: &Spool) -> Result<Vec<Stored>> {
    let mut keys = SortKeys::default();
    let mut order = Vec::with_capacity(batches.iter().map(Batch::len).sum());
    keys_of(batches, &mut keys);
    for (index, batch) in batches.iter().enumerate() {
        for row in 0..batch.len() {
            let position = order.len();
            order.push((prefix(keys.get(position)), position as u32, index as u32, row as u32));
        }
    }
    order.sort_unstable_by(|a, b| {
        let by_key = || keys.get(a.1 as usize).cmp(keys.get(b.1 as usize));
        a.0.cmp(&b.0).then_with(by_key).then(a.1.cmp(&b.1))
    });
    let (mut blocks, mut block) = (Vec::new(), Block::default());
    for &(_, position, index, row) in &order {
        let from = &batches[index as usize];
        block.batch.push(&from.rows.row(row as usize), from.places[row as usize]);
        block.keys.bytes.extend_from_slice(keys.get(position as usize));
        block.keys.end_key();
        if block.batch.rows.weight() >= BLOCK_WEIGHT {
            blocks.push(block.store(spool)?);
        }
    }
    if !block.batch.is_empty() {
        blocks.push(block.store(spool)?);
    }
    Ok(blocks)
}

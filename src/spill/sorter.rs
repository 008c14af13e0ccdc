//! A stable sort of any number of rows, in bounded memory.
//!
//! A [`Sorter`] gathers rows into runs. Each run is sorted on some core and stored in blocks, with its
//! rows' keys. [`Sorted`] merges the runs.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::sync::Arc;

use super::{Spool, Stored};
use crate::diagnostic::Result;
use crate::parallel::Ordered;
use crate::table::{Batch, Row, RowPlace};

/// A merge holds one block of each run.
const BLOCK_WEIGHT: usize = 64 << 10;
/// What a row takes while its run is sorted, besides its cells.
const ROW_OVERHEAD: usize = 72;
/// The runs that are sorted at once. Each takes an eighth of the memory, and so does the one being gathered.
const RUNS_AT_ONCE: usize = 3;

/// The keys of some rows, which sort as their bytes do.
#[derive(Default)]
pub struct SortKeys {
    /// The keys, end to end. Add one, then call [`SortKeys::end_key`].
    pub bytes: Vec<u8>,
    ends: Vec<u32>,
}

impl SortKeys {
    /// Ends a row's key.
    #[inline]
    pub fn end_key(&mut self) {
        self.ends.push(self.bytes.len() as u32);
    }

    #[inline]
    fn get(&self, row: usize) -> &[u8] {
        let start = if row == 0 { 0 } else { self.ends[row - 1] };
        &self.bytes[start as usize..self.ends[row] as usize]
    }
}

/// Adds the key of each row of some batches.
pub type KeysOf = Arc<dyn Fn(&[Batch], &mut SortKeys) + Send + Sync>;

/// A key's first bytes, which settle most comparisons.
#[inline]
fn prefix(key: &[u8]) -> u128 {
    let mut bytes = [0; 16];
    let length = key.len().min(16);
    bytes[..length].copy_from_slice(&key[..length]);
    u128::from_be_bytes(bytes)
}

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
        let mut heads = BinaryHeap::new();
        for (run, blocks) in self.runs.drain(..).enumerate() {
            let mut head = Box::new(Head { run, blocks: blocks.into_iter(), ..Head::default() });
            if head.advance()? {
                heads.push(head);
            }
        }
        Ok(Sorted { heads })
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
        block.batch.extend(&batches[index as usize], row as usize..row as usize + 1);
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

/// Some rows of a run, with their keys.
#[derive(Default)]
struct Block {
    batch: Batch,
    keys: SortKeys,
}

impl Block {
    /// Moves its rows to the spool.
    fn store(&mut self, spool: &Spool) -> Result<Stored> {
        let mut bytes = Vec::with_capacity(2 * BLOCK_WEIGHT);
        self.batch.write_to(&mut bytes);
        bytes.extend(self.keys.ends.drain(..).flat_map(u32::to_le_bytes));
        bytes.append(&mut self.keys.bytes);
        self.batch.clear();
        spool.put(&bytes)
    }

    fn read(mut bytes: &[u8]) -> Option<Block> {
        let batch = Batch::read_from(&mut bytes)?;
        let (ends, bytes) = bytes.split_at_checked(4 * batch.len())?;
        let ends = ends.as_chunks().0.iter().map(|end| u32::from_le_bytes(*end)).collect();
        Some(Block { batch, keys: SortKeys { bytes: bytes.to_vec(), ends } })
    }
}

/// The first row of a run that has not been given yet.
#[derive(Default)]
struct Head {
    prefix: u128,
    run: usize,
    row: usize,
    block: Block,
    blocks: std::vec::IntoIter<Stored>,
}

impl Head {
    #[inline]
    fn key(&self) -> &[u8] {
        self.block.keys.get(self.row)
    }

    /// Moves to the next row, and says whether there is one.
    #[inline]
    fn advance(&mut self) -> Result<bool> {
        self.row += 1;
        if self.row >= self.block.batch.len() {
            let Some(stored) = self.blocks.next() else { return Ok(false) };
            self.block = Block::read(&stored.bytes()?).ok_or_else(Stored::damaged)?;
            self.row = 0;
        }
        self.prefix = prefix(self.key());
        Ok(true)
    }
}

/// The head that comes first is the greatest, since a heap gives its greatest. Earlier runs win ties.
impl Ord for Head {
    #[inline]
    fn cmp(&self, other: &Head) -> Ordering {
        other
            .prefix
            .cmp(&self.prefix)
            .then_with(|| other.key().cmp(self.key()))
            .then(other.run.cmp(&self.run))
    }
}

impl PartialOrd for Head {
    #[inline]
    fn partial_cmp(&self, other: &Head) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Head {
    fn eq(&self, other: &Head) -> bool {
        self.run == other.run
    }
}

impl Eq for Head {}

/// Rows in the order of their keys.
#[derive(Default)]
pub struct Sorted {
    heads: BinaryHeap<Box<Head>>,
}

impl Sorted {
    /// The next row, with its place and its key.
    #[inline]
    pub fn peek(&self) -> Option<(Row<'_>, RowPlace, &[u8])> {
        let head = self.heads.peek()?;
        Some((head.block.batch.rows.row(head.row), head.block.batch.places[head.row], head.key()))
    }

    /// Moves past the next row.
    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        if let Some(mut head) = self.heads.peek_mut()
            && !head.advance()?
        {
            PeekMut::pop(head);
        }
        Ok(())
    }

    /// The next rows; `None` at the end.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        let mut batch = Batch::with_capacity(Batch::WEIGHT + 1024);
        while batch.rows.weight() < Batch::WEIGHT
            && let Some((row, place, _)) = self.peek()
        {
            batch.push(&row, place);
            self.advance()?;
        }
        Ok(Some(batch).filter(|batch| !batch.is_empty()))
    }
}

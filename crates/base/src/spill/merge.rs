//! Merges runs of sorted rows, holding one block of each.

use std::cmp::Ordering;

use super::{Spool, Stored};
use crate::diagnostic::Result;
use crate::table::{Batch, Row, RowPlace};

/// Rows are picked some at a time and then copied, so that the processor can wait for several at once.
const PICKED_AT_ONCE: usize = 256;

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
    pub(super) fn get(&self, row: usize) -> &[u8] {
        let start = if row == 0 { 0 } else { self.ends[row - 1] };
        &self.bytes[start as usize..self.ends[row] as usize]
    }
}

/// A key's first 16 bytes, which settle most comparisons.
#[inline]
pub(super) fn prefix(key: &[u8]) -> u128 {
    if let Some(first) = key.first_chunk() {
        return u128::from_be_bytes(*first);
    }
    let mut bytes = [0; 16];
    bytes[..key.len()].copy_from_slice(key);
    u128::from_be_bytes(bytes)
}

/// Some rows of a run, with their keys.
#[derive(Default)]
pub(super) struct Block {
    pub batch: Batch,
    pub keys: SortKeys,
}

impl Block {
    /// Moves its rows to the spool.
    pub fn store(&mut self, spool: &Spool) -> Result<Stored> {
        let size = self.batch.rows.weight() + self.keys.bytes.len() + 16 * self.batch.len() + 4;
        let mut bytes = Vec::with_capacity(size);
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

/// The rows of a run that have not been given yet.
struct Run {
    /// It has no rows once the run has ended.
    block: Block,
    row: usize,
    later_blocks: std::vec::IntoIter<Stored>,
}

impl Run {
    fn next_block(&mut self) -> Result<()> {
        self.row = 0;
        self.block = match self.later_blocks.next() {
            Some(stored) => Block::read(&stored.bytes()?).ok_or_else(Stored::damaged)?,
            None => Block::default(),
        };
        Ok(())
    }

    #[inline]
    fn key(&self) -> Option<&[u8]> {
        (!self.block.batch.is_empty()).then(|| self.block.keys.get(self.row))
    }

    #[inline]
    fn is_at_end_of_block(&self) -> bool {
        self.row + 1 >= self.block.batch.len()
    }

    /// The first 32 bytes of its key. Neighbours in a merge often share the first 16.
    #[inline]
    fn long_prefix(&self) -> (u128, u128) {
        match self.key() {
            Some(key) => (prefix(key), key.get(16..).map_or(0, prefix)),
            None => (u128::MAX, u128::MAX),
        }
    }
}

/// Rows in the order of their keys. Of equal rows, that of the earlier run comes first.
///
/// The runs play a knockout tournament. When the winner moves on to its next row, only its own matches are
/// played again.
#[derive(Default)]
pub struct Sorted {
    runs: Vec<Run>,
    prefixes: Vec<(u128, u128)>,
    /// The run that lost each match. Match `n` is between the winners of `2n` and `2n + 1`, and the runs
    /// themselves are numbered on from the last match.
    losers: Vec<usize>,
    winner: usize,
}

impl Sorted {
    pub(super) fn merging(stored_runs: Vec<Vec<Stored>>) -> Result<Sorted> {
        let count = stored_runs.len();
        let mut sorted = Sorted { losers: vec![0; count], ..Sorted::default() };
        for blocks in stored_runs {
            let mut run = Run { block: Block::default(), row: 0, later_blocks: blocks.into_iter() };
            run.next_block()?;
            sorted.prefixes.push(run.long_prefix());
            sorted.runs.push(run);
        }
        if count > 0 {
            sorted.winner = sorted.play(1);
        }
        Ok(sorted)
    }

    /// Plays a match and all that lead to it, and gives its winner.
    fn play(&mut self, number: usize) -> usize {
        if let Some(run) = number.checked_sub(self.runs.len()) {
            return run;
        }
        let mut winner = self.play(2 * number);
        self.losers[number] = self.play(2 * number + 1);
        if self.comes_before(self.losers[number], winner) {
            std::mem::swap(&mut self.losers[number], &mut winner);
        }
        winner
    }

    #[inline]
    fn comes_before(&self, run: usize, other: usize) -> bool {
        if self.prefixes[run] != self.prefixes[other] {
            return self.prefixes[run] < self.prefixes[other];
        }
        match (self.runs[run].key(), self.runs[other].key()) {
            (Some(key), Some(other_key)) => key.cmp(other_key).then(run.cmp(&other)) == Ordering::Less,
            (key, _) => key.is_some(),
        }
    }

    /// The next row, with its place.
    #[inline]
    pub fn peek(&self) -> Option<(Row<'_>, RowPlace)> {
        let run = self.runs.get(self.winner)?;
        let place = run.block.batch.places.get(run.row)?;
        Some((run.block.batch.rows.row(run.row), *place))
    }

    /// Moves past the next row.
    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        let mut winner = self.winner;
        let Some(run) = self.runs.get_mut(winner) else { return Ok(()) };
        if run.is_at_end_of_block() {
            run.next_block()?;
        } else {
            run.row += 1;
        }
        self.prefixes[winner] = run.long_prefix();
        let mut number = (self.runs.len() + winner) / 2;
        while number > 0 {
            let loser = self.losers[number];
            let is_beaten = self.comes_before(loser, winner);
            self.losers[number] = std::hint::select_unpredictable(is_beaten, winner, loser);
            winner = std::hint::select_unpredictable(is_beaten, loser, winner);
            number /= 2;
        }
        self.winner = winner;
        Ok(())
    }

    /// The next rows; `None` at the end.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        let mut batch = Batch::with_capacity(Batch::WEIGHT + Batch::WEIGHT / 4);
        let mut picked = Vec::with_capacity(PICKED_AT_ONCE);
        while batch.rows.weight() < Batch::WEIGHT && self.peek().is_some() {
            loop {
                let run = &self.runs[self.winner];
                picked.push((self.winner, run.row));
                // A block's rows are copied before the next block takes its place.
                if run.is_at_end_of_block() || picked.len() == PICKED_AT_ONCE {
                    break;
                }
                self.advance()?;
            }
            for &(run, row) in &picked {
                self.runs[run].block.batch.rows.preload(row);
            }
            for (run, row) in picked.drain(..) {
                let from = &self.runs[run].block.batch;
                batch.push(&from.rows.row(row), from.places[row]);
            }
            self.advance()?;
        }
        Ok(Some(batch).filter(|batch| !batch.is_empty()))
    }
}

//! Matches rows with a table that does not fit in memory.
//!
//! The other table's rows and this link's keys are dealt into partitions by the hash of the key, and matched
//! one partition at a time. A partition gives its partners in the order of this link's rows, so they can be
//! put together again without sorting.
//!
//! This link's rows are matched in rounds, so that the temporary files do not grow with them. Each round reads
//! the other table again, and takes twice as many bytes of rows, so the time stays in proportion to the rows.

use std::sync::Arc;

use super::hash_table::HashTable;
use super::matching::{MOST_PAIRS, Matching};
use super::other::Partner;
use crate::diagnostic::Result;
use crate::parallel::{Cancel, Ordered};
use crate::spill::{BatchQueue, Rewound, Spool, Stored, Tape, bucket_of};
use crate::step::finishing::Finishing;
use crate::step::{Notes, Step};
use crate::table::{Batch, Key, RowPlace};

/// A block of each partition is in memory at once.
const BLOCK_WEIGHT: usize = 16 << 10;
const KEYS_IN_A_BLOCK: usize = 1024;
/// The partitions that are matched at once. Each takes an eighth of the memory.
const PARTITIONS_AT_ONCE: usize = 3;
/// Among the partners that were found, the origin of a place says whether its key has another after it.
const LAST_PARTNER: usize = 0;
const NOT_LAST_PARTNER: usize = 1;

/// The other table's rows.
pub struct Partitions {
    tapes: Vec<Tape>,
    /// A round has at least this many bytes of rows.
    least_round: usize,
}

impl Partitions {
    /// For rows that would take at most `weight` in one hash table.
    pub fn new(weight: usize, memory: usize) -> Partitions {
        let spool = Spool::new(memory / 4);
        let tapes = (0..weight.div_ceil(memory / 8)).map(|_| Tape::new(&spool, BLOCK_WEIGHT)).collect();
        Partitions { tapes, least_round: memory.saturating_mul(4) }
    }

    pub fn deal(&mut self, batch: &Batch, key: &mut Key) -> Result<()> {
        let count = self.tapes.len();
        for ((row, place), hash) in batch.iter().zip(key.hashes(&batch.rows)) {
            let tape = &mut self.tapes[bucket_of(hash as u64, count)];
            tape.open.push(&row, place);
            tape.settle()?;
        }
        Ok(())
    }

    /// Finds the partners of one partition's keys.
    fn find(&self, index: usize, keys: Keys, matching: &Matching, spool: &Spool) -> Result<Found> {
        let mut rows = Batch::with_capacity(self.tapes[index].size());
        for batch in self.tapes[index].batches() {
            let batch = batch?;
            rows.extend(&batch, 0..batch.len());
        }
        let table = HashTable::new(rows, &matching.other, matching.hint_for_repeats)?;
        let mut found = Tape::new(spool, BLOCK_WEIGHT);
        for hashes in keys.into_blocks() {
            for partners in table.find(&hashes?) {
                let mut partners = partners.peekable();
                if partners.peek().is_none() {
                    found.open.rows.push_empty();
                    found.open.end_row(RowPlace::default().marker_only());
                }
                while let Some(Partner { row, position }) = partners.next() {
                    let origin = if partners.peek().is_some() { NOT_LAST_PARTNER } else { LAST_PARTNER };
                    found.open.push(&row, RowPlace::new(origin, position));
                }
                found.settle()?;
            }
        }
        Ok(Found { later_blocks: found.rewind(), ..Found::default() })
    }
}

/// The hashes of the keys that fall in one partition, in the order of their rows.
#[derive(Default)]
struct Keys {
    blocks: Vec<Stored>,
    open: Vec<[u8; 16]>,
}

impl Keys {
    #[inline]
    fn push(&mut self, hash: u128, spool: &Spool) -> Result<()> {
        if self.open.len() == KEYS_IN_A_BLOCK {
            self.blocks.push(spool.put(self.open.as_flattened())?);
            self.open.clear();
        }
        self.open.push(hash.to_le_bytes());
        Ok(())
    }

    fn into_blocks(self) -> impl Iterator<Item = Result<Vec<u128>>> {
        let hashes = |bytes: &[[u8; 16]]| bytes.iter().copied().map(u128::from_le_bytes).collect();
        let stored = self.blocks.into_iter().map(move |block| Ok(hashes(block.bytes()?.as_chunks().0)));
        stored.chain([Ok(hashes(&self.open))])
    }
}

/// What one partition found: for each of its keys the partners, or else a row that is no record.
#[derive(Default)]
struct Found {
    block: Batch,
    next: usize,
    later_blocks: Rewound,
}

impl Found {
    /// Moves the next key's partners to `partners`.
    #[inline]
    fn take(&mut self, partners: &mut Batch) -> Result<()> {
        if self.next == self.block.len() {
            self.block = self.later_blocks.next().ok_or_else(Stored::damaged)??;
            self.next = 0;
        }
        loop {
            let place = self.block.places[self.next];
            if place.is_record() {
                partners.push(&self.block.rows.row(self.next), place);
            }
            self.next += 1;
            if place.origin() == LAST_PARTNER {
                return Ok(());
            }
        }
    }
}

/// The step: it holds this link's rows until the end of a round.
pub struct Partitioned {
    matching: Arc<Matching>,
    partitions: Arc<Partitions>,
    key: Key,
    /// One for each partition.
    keys: Vec<Keys>,
    held: BatchQueue,
    /// The bytes of rows that are held, and how many end a round.
    held_weight: usize,
    round_weight: usize,
    /// For all that lasts one round, so that its file goes at the end of each.
    spool: Spool,
    replay: Option<Replay>,
    /// Whether every partition has been looked through for repeated keys.
    is_checked: bool,
    cancel: Cancel,
}

/// The held rows, being given their partners.
struct Replay {
    /// One for each partition.
    found: Vec<Found>,
    /// The batch at hand, and its next row.
    batch: Arc<Batch>,
    next: usize,
    later_batches: BatchQueue,
    combining: Finishing<Batch>,
}

impl Partitioned {
    pub fn new(matching: Matching, partitions: Partitions, cancel: Cancel) -> Partitioned {
        let spool = Spool::new(0);
        let other_weight: usize = partitions.tapes.iter().map(Tape::size).sum();
        Partitioned {
            key: matching.key.clone(),
            keys: partitions.tapes.iter().map(|_| Keys::default()).collect(),
            held: BatchQueue::new(&spool),
            held_weight: 0,
            round_weight: partitions.least_round.max(2 * other_weight),
            spool,
            matching: Arc::new(matching),
            partitions: Arc::new(partitions),
            replay: None,
            is_checked: false,
            cancel,
        }
    }

    fn start_replay(&mut self) -> Result<Replay> {
        let (mut tasks, mut found) = (Ordered::default(), Vec::new());
        for (index, keys) in self.keys.iter_mut().map(std::mem::take).enumerate() {
            self.cancel.check()?;
            if tasks.len() == PARTITIONS_AT_ONCE {
                found.extend(tasks.pop().transpose()?);
            }
            if keys.open.is_empty() && self.is_checked {
                tasks.push(|| Ok(Found::default()));
                continue;
            }
            let (partitions, matching) = (Arc::clone(&self.partitions), Arc::clone(&self.matching));
            let spool = self.spool.clone();
            tasks.push(move || partitions.find(index, keys, &matching, &spool));
        }
        while let Some(next) = tasks.pop() {
            found.push(next?);
        }
        self.is_checked = true;
        self.held_weight = 0;
        let later_batches = std::mem::replace(&mut self.held, BatchQueue::new(&self.spool));
        Ok(Replay { found, batch: Arc::default(), next: 0, later_batches, combining: Finishing::default() })
    }
}

impl Replay {
    /// Has some more rows combined with their partners, and says whether there were any.
    fn queue(&mut self, matching: &Arc<Matching>, key: &mut Key, notes: &Notes) -> Result<bool> {
        if self.next == self.batch.len() {
            let Some(batch) = self.later_batches.pop()? else { return Ok(false) };
            self.batch = Arc::new(batch);
            self.next = 0;
        }
        let (first, count) = (self.next, self.found.len());
        // The partners of all these rows, and where those of each row end.
        let (mut partners, mut ends) = (Batch::with_capacity(Batch::WEIGHT), Vec::new());
        while self.next < self.batch.len()
            && partners.len() < MOST_PAIRS
            && partners.rows.weight() < 4 * Batch::WEIGHT
        {
            let hash = key.hash(&self.batch.rows.row(self.next));
            self.found[bucket_of(hash as u64, count)].take(&mut partners)?;
            ends.push(partners.len());
            self.next += 1;
        }
        let (batch, matching) = (Arc::clone(&self.batch), Arc::clone(matching));
        self.combining.push(notes, move |notes| {
            let mut out = Batch::with_capacity(batch.rows.weight() + partners.rows.weight());
            let partner = |at| Partner { row: partners.rows.row(at), position: partners.places[at].number() };
            let mut start = 0;
            for (row, end) in (first..).zip(ends) {
                let row = (batch.rows.row(row), batch.places[row]);
                matching.combine(row, (start..end).map(partner), &mut out, notes)?;
                start = end;
            }
            Ok(out)
        });
        Ok(true)
    }
}

impl Step for Partitioned {
    fn push(&mut self, batch: Batch, _notes: &mut Notes) -> Result<Batch> {
        let count = self.keys.len();
        for hash in self.key.hashes(&batch.rows) {
            self.keys[bucket_of(hash as u64, count)].push(hash, &self.spool)?;
        }
        self.held_weight += batch.rows.weight();
        self.held.push(batch)?;
        Ok(Batch::default())
    }

    fn is_full(&self) -> bool {
        self.held_weight >= self.round_weight
    }

    fn finish(&mut self, notes: &mut Notes) -> Result<Option<Batch>> {
        let mut replay = self.replay.take().map_or_else(|| self.start_replay(), Ok)?;
        while !replay.combining.is_full() && replay.queue(&self.matching, &mut self.key, notes)? {}
        let batch = replay.combining.pop(notes)?;
        self.replay = batch.is_some().then_some(replay);
        Ok(batch)
    }
}

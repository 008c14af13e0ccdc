//! `distinct`: one row for each key.

use super::{Notes, Pipeline, Step};
use crate::diagnostic::Result;
use crate::job::KeyColumns;
use crate::spill::{BatchQueue, Index, Spool};
use crate::table::{Batch, Key};

/// Adds the step.
pub fn add(pipeline: &mut Pipeline, key: &KeyColumns, keeps_last: bool) -> Result<()> {
    let key = pipeline.key_or_whole_row(key)?;
    let memory = pipeline.context.memory;
    let seen = Index::with_memory(memory);
    if keeps_last {
        let held = BatchQueue::new(&Spool::new(memory / 4));
        pipeline.add_step(KeepLast { key, seen, held, is_outdone: Vec::new(), taken: 0, given: 0 });
    } else {
        pipeline.add_step(KeepFirst { key, seen });
    }
    Ok(())
}

struct KeepFirst {
    key: Key,
    seen: Index,
}

impl Step for KeepFirst {
    fn push(&mut self, mut batch: Batch, _notes: &mut Notes) -> Result<Batch> {
        let hashes = self.key.hashes(&batch.rows);
        self.seen.preload(&hashes);
        for (hash, place) in hashes.into_iter().zip(&mut batch.places) {
            if self.seen.insert_hash(hash, 0)?.is_some() {
                *place = place.marker_only();
            }
        }
        Ok(batch)
    }
}

struct KeepLast {
    key: Key,
    /// The position of each key's last row.
    seen: Index,
    held: BatchQueue,
    /// A bit for each row, which is set once a later row has its key.
    is_outdone: Vec<u64>,
    /// How many rows have been put in `held`.
    taken: usize,
    /// How many have come out again.
    given: usize,
}

impl Step for KeepLast {
    fn push(&mut self, batch: Batch, _notes: &mut Notes) -> Result<Batch> {
        self.is_outdone.resize((self.taken + batch.len()).div_ceil(64), 0);
        let hashes = self.key.hashes(&batch.rows);
        self.seen.preload(&hashes);
        for hash in hashes {
            if let Some(earlier) = self.seen.insert_hash(hash, self.taken as u64)? {
                self.is_outdone[earlier as usize / 64] |= 1 << (earlier % 64);
            }
            self.taken += 1;
        }
        self.held.push(batch)?;
        Ok(Batch::default())
    }

    fn finish(&mut self, _notes: &mut Notes) -> Result<Option<Batch>> {
        self.seen.clear();
        let Some(mut batch) = self.held.pop()? else {
            self.is_outdone.clear();
            (self.taken, self.given) = (0, 0);
            return Ok(None);
        };
        for place in &mut batch.places {
            if self.is_outdone[self.given / 64] & 1 << (self.given % 64) != 0 {
                *place = place.marker_only();
            }
            self.given += 1;
        }
        Ok(Some(batch))
    }
}

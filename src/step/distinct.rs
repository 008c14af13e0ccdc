//! `distinct`: one row for each key.

use super::{Notes, Pipeline, Step};
use crate::diagnostic::Result;
use crate::job::KeyColumns;
use crate::spill::{Index, Rewound, Spool, Tape};
use crate::table::{Batch, Key};

/// Adds the step.
pub fn add(pipeline: &mut Pipeline, key: &KeyColumns, keeps_last: bool) -> Result<()> {
    let key = pipeline.key_or_whole_row(key)?;
    let memory = pipeline.context.memory;
    let seen = Index::with_memory(memory);
    if keeps_last {
        let held = Tape::new(&Spool::new(memory / 4), Batch::WEIGHT);
        pipeline.add_step(KeepLast { key, seen, held, is_outdone: Vec::new(), rows: 0, replay: None });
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
    held: Tape,
    /// A bit for each row, which is set once a later row has its key.
    is_outdone: Vec<u64>,
    /// How many rows have been taken or, during the replay, looked at.
    rows: usize,
    replay: Option<Rewound>,
}

impl Step for KeepLast {
    fn push(&mut self, batch: Batch, _notes: &mut Notes) -> Result<Batch> {
        self.is_outdone.resize((self.rows + batch.len()).div_ceil(64), 0);
        let hashes = self.key.hashes(&batch.rows);
        self.seen.preload(&hashes);
        for hash in hashes {
            if let Some(earlier) = self.seen.insert_hash(hash, self.rows as u64)? {
                self.is_outdone[earlier as usize / 64] |= 1 << (earlier % 64);
            }
            self.rows += 1;
        }
        self.held.push(&batch)?;
        Ok(Batch::default())
    }

    fn finish(&mut self, _notes: &mut Notes) -> Result<Option<Batch>> {
        let replay = self.replay.get_or_insert_with(|| {
            self.seen.clear();
            self.rows = 0;
            self.held.rewind()
        });
        let Some(mut batch) = replay.next().transpose()? else {
            self.is_outdone.clear();
            self.rows = 0;
            self.replay = None;
            return Ok(None);
        };
        for place in &mut batch.places {
            if self.is_outdone[self.rows / 64] & 1 << (self.rows % 64) != 0 {
                *place = place.marker_only();
            }
            self.rows += 1;
        }
        Ok(Some(batch))
    }
}

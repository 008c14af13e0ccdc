//! Batches that wait in order, and are stored and read back on all cores.

use std::collections::VecDeque;

use super::{Spool, Stored};
use crate::diagnostic::Result;
use crate::parallel::Ordered;
use crate::table::Batch;

/// A batch goes through its three stages in turn.
pub struct BatchQueue {
    storing: Ordered<Result<Stored>>,
    stored: VecDeque<Stored>,
    loading: Ordered<Result<Batch>>,
    spool: Spool,
}

impl Default for BatchQueue {
    fn default() -> Self {
        BatchQueue::new(&Spool::new(0))
    }
}

impl BatchQueue {
    /// An empty queue.
    pub fn new(spool: &Spool) -> BatchQueue {
        let (storing, stored, loading) = Default::default();
        BatchQueue { storing, stored, loading, spool: spool.clone() }
    }

    /// Adds a batch at the back, unless it has no rows.
    pub fn push(&mut self, batch: Batch) -> Result<()> {
        if batch.is_empty() {
            return Ok(());
        }
        if self.storing.is_full() {
            self.stored.extend(self.storing.pop().transpose()?);
        }
        let spool = self.spool.clone();
        self.storing.push(move || spool.put_batch(&batch));
        Ok(())
    }

    /// All of its batches, if none has been taken yet.
    pub fn stored(&mut self) -> Result<&VecDeque<Stored>> {
        while let Some(stored) = self.storing.pop() {
            self.stored.push_back(stored?);
        }
        Ok(&self.stored)
    }

    /// Takes the batch at the front.
    pub fn pop(&mut self) -> Result<Option<Batch>> {
        self.stored()?;
        while !self.loading.is_full()
            && let Some(stored) = self.stored.pop_front()
        {
            self.loading.push(move || stored.batch());
        }
        self.loading.pop().transpose()
    }
}

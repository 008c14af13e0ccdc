//! A batch that waits until all of its file has been read.

use std::sync::Arc;

use crate::diagnostic::Result;
use crate::source::{Origin, SourceBatch};
use crate::spill::{Spool, Stored};

/// A batch, wherever it waits.
pub enum Held {
    /// As it is.
    InMemory(SourceBatch),
    /// In a spool.
    Spooled(Stored, Arc<Origin>),
}

impl Held {
    /// A batch that stays as it is.
    pub fn in_memory(batch: SourceBatch) -> Held {
        Held::InMemory(batch)
    }

    /// A batch that goes to `spool`.
    pub fn in_spool(batch: SourceBatch, spool: &Spool) -> Result<Held> {
        let mut bytes = Vec::new();
        batch.write_to(&mut bytes);
        Ok(Held::Spooled(spool.put(&bytes)?, batch.origin))
    }

    /// The whole batch again.
    pub fn release(self) -> Result<SourceBatch> {
        match self {
            Held::InMemory(batch) => Ok(batch),
            Held::Spooled(stored, origin) => {
                SourceBatch::read_from(&stored.bytes()?, origin).ok_or_else(Stored::damaged)
            }
        }
    }
}

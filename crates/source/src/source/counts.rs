//! How many rows each of a link's files has given.

use std::sync::{Arc, Mutex, PoisonError};

use super::{Request, Source, SourceBatch};
use crate::diagnostic::Result;
use crate::table::Column;

/// What the latest reading of a link has come to.
#[derive(Clone, Default)]
pub struct Counts {
    /// For each of its files; empty if it has not been read.
    pub files: Vec<FileCount>,
    /// Whether all have been read to their end.
    pub is_whole: bool,
}

/// What one file has given.
#[derive(Clone, Copy, Default)]
pub struct FileCount {
    /// Its records, rejected ones included.
    pub rows: u64,
    /// Whether it was rejected whole.
    pub is_rejected: bool,
}

/// The counts that a request's clones share. Each reading of the link puts its own in their place.
pub(super) type Latest = Arc<Mutex<Arc<Mutex<Counts>>>>;

fn locked<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Request {
    /// What the link's files have given to the last source that was [`counted`](Request::counted).
    pub fn counts(&self) -> Counts {
        locked(&locked(&self.counts)).clone()
    }

    /// The link's source, counting what passes.
    pub fn counted(&self, source: Box<dyn Source>) -> Result<Box<dyn Source>> {
        let files = vec![FileCount::default(); self.files()?.len()];
        let counts = Arc::new(Mutex::new(Counts { files, is_whole: false }));
        *locked(&self.counts) = Arc::clone(&counts);
        Ok(Box::new(Counted { source, counts }))
    }
}

struct Counted {
    source: Box<dyn Source>,
    counts: Arc<Mutex<Counts>>,
}

impl Source for Counted {
    fn columns(&self) -> &[Column] {
        self.source.columns()
    }

    fn size(&self) -> Option<u64> {
        self.source.size()
    }

    fn next(&mut self) -> Result<Option<SourceBatch>> {
        let batch = self.source.next()?;
        let mut counts = locked(&self.counts);
        match &batch {
            None => counts.is_whole = true,
            Some(batch) => {
                if let Some(file) = counts.files.get_mut(batch.origin.index) {
                    file.rows += batch.rows.len() as u64;
                    file.is_rejected |= batch.faults.iter().any(|fault| fault.row.is_none());
                }
            }
        }
        Ok(batch)
    }

    fn detected(&self) -> Vec<(String, String)> {
        self.source.detected()
    }
}

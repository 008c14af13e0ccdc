//! Finds the partners of a link's rows in another link's, and keeps this link's order.
//!
//! If the other table fits in memory, rows find their partners on all cores. If not, see [`Partitioned`].

use std::sync::Arc;

use super::hash_table::HashTable;
use super::other::{Other, Partner};
use super::partitioned::{Partitioned, Partitions};
use crate::diagnostic::{Error, Result};
use crate::step::{Notes, Pipeline, RowStep};
use crate::table::{Batch, Key, Row, RowPlace};

/// About how many rows one batch of this link's may become.
pub const MOST_PAIRS: usize = 16_384;

/// What is made of a row and its partners.
pub trait Combine: Send + Sync {
    /// Adds any rows to `out`.
    fn combine(
        &self,
        row: Row,
        place: RowPlace,
        partners: &mut dyn Iterator<Item = Partner>,
        out: &mut Batch,
        notes: &mut Notes,
    );
}

/// How rows are matched.
pub struct Matching {
    pub other: Arc<Other>,
    /// The key of this link's rows.
    pub key: Key,
    /// Whether an empty key is a value like any other.
    pub matches_empty: bool,
    /// What to do if the other table has a key twice; `None` if it may.
    pub hint_for_repeats: Option<&'static str>,
    pub combine: Arc<dyn Combine>,
}

impl Matching {
    /// Adds the step that hands each row and its partners to `combine`.
    pub fn add(self, pipeline: &mut Pipeline) -> Result<()> {
        let memory = pipeline.context.memory;
        let overhead = HashTable::ROW_OVERHEAD * self.other.table.count as usize;
        let (mut rows, mut partitions) = (Batch::default(), None);
        let (mut key, mut position) = (self.other.key.clone(), 0);
        self.other.open()?.read_all(|batch, _| {
            for row in batch.rows.iter() {
                if self.matches_empty || !key.has_empty(&row) {
                    rows.push(&row, RowPlace::new(0, position));
                }
                position += 1;
            }
            if partitions.is_none() && rows.rows.weight() + overhead > memory.min(2 << 30) {
                partitions = Some(Partitions::new(self.other.table.rows.size() + overhead, memory));
            }
            match &mut partitions {
                Some(partitions) => partitions.deal(&std::mem::take(&mut rows), &mut key),
                None => Ok(()),
            }
        })?;
        if let Some(partitions) = partitions {
            pipeline.add_step(Partitioned::new(self, partitions, pipeline.context.cancel.clone()));
            return Ok(());
        }
        let table = HashTable::new(rows, &self.other, self.hint_for_repeats)?;
        let most = table.most_partners();
        if most > 1 {
            pipeline.cut_batches(MOST_PAIRS.div_ceil(most));
        }
        pipeline.add_row_step(InMemory { table, matching: self });
        Ok(())
    }

    /// Combines a row with its partners. A batch must stay under 4 GiB, and should stay far under that.
    #[inline]
    pub fn combine<'a>(
        &self,
        (row, place): (Row, RowPlace),
        mut partners: impl Iterator<Item = Partner<'a>>,
        out: &mut Batch,
        notes: &mut Notes,
    ) -> Result<()> {
        self.combine.combine(row, place, &mut partners, out, notes);
        if out.rows.weight() < 1 << 30 {
            return Ok(());
        }
        let error = Error::failed("this row and its partners make over 1 GiB of rows");
        Err(error.at(notes.origins.place(place)).hint("join on more columns, or group the other link first"))
    }
}

struct InMemory {
    table: HashTable,
    matching: Matching,
}

impl RowStep for InMemory {
    fn apply(&self, batch: Batch, notes: &mut Notes) -> Result<Batch> {
        let mut out = Batch::with_capacity(2 * batch.rows.weight());
        let hashes = self.matching.key.clone().hashes(&batch.rows);
        for (row, partners) in batch.iter().zip(self.table.find(&hashes)) {
            self.matching.combine(row, partners, &mut out, notes)?;
        }
        Ok(out)
    }
}

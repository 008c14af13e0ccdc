//! `top`: the first rows, of all or of each key.

use super::{Notes, Pipeline, Step};
use crate::diagnostic::Result;
use crate::job::KeyColumns;
use crate::spill::Index;
use crate::table::{Batch, Key};

/// Adds the step.
pub fn add(pipeline: &mut Pipeline, rows: u64, per: &KeyColumns) -> Result<()> {
    let key = pipeline.key(per).map_err(|error| error.key("per"))?;
    pipeline.add_step(Top { rows, key, kept: Index::with_memory(pipeline.context.memory) });
    Ok(())
}

struct Top {
    rows: u64,
    key: Key,
    /// How many rows of each key have been kept.
    kept: Index,
}

impl Step for Top {
    fn push(&mut self, mut batch: Batch, _notes: &mut Notes) -> Result<Batch> {
        for (row, place) in batch.rows.iter().zip(&mut batch.places) {
            let key = self.key.of(&row);
            match self.kept.get(key)?.unwrap_or(0) {
                kept if kept < self.rows => drop(self.kept.insert(key, kept + 1)?),
                _ => *place = place.marker_only(),
            }
        }
        Ok(batch)
    }

    fn finish(&mut self, _notes: &mut Notes) -> Result<Option<Batch>> {
        self.kept.clear();
        Ok(None)
    }
}

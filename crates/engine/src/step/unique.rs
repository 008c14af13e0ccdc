//! `unique`: rejects a row whose key an earlier row has.

use super::{Notes, Pipeline, Problem, Step};
use crate::diagnostic::Result;
use crate::job::KeyColumns;
use crate::spill::Index;
use crate::table::{Batch, Key, RowPlace};
use crate::text::quoted;

/// Adds the step.
pub fn add(pipeline: &mut Pipeline, key: &KeyColumns) -> Result<()> {
    let key = pipeline.key_or_whole_row(key)?;
    let column = if let [only] = key.columns() { Some(pipeline.columns[*only].name.clone()) } else { None };
    pipeline.add_step(Unique { key, column, first_rows: Index::with_memory(pipeline.context.memory) });
    Ok(())
}

struct Unique {
    key: Key,
    /// The key's column, if it has just one.
    column: Option<String>,
    /// The place of each key's first row.
    first_rows: Index,
}

impl Step for Unique {
    fn push(&mut self, mut batch: Batch, notes: &mut Notes) -> Result<Batch> {
        let hashes = self.key.hashes(&batch.rows);
        self.first_rows.preload(&hashes);
        for (row, (hash, place)) in hashes.into_iter().zip(&mut batch.places).enumerate() {
            let Some(first) = self.first_rows.insert_hash(hash, place.to_bits())? else { continue };
            self.first_rows.insert_hash(hash, first)?;
            let value = self.key.spelt(&batch.rows.row(row));
            let first = notes.origins.place(RowPlace::from_bits(first));
            let reason = format!("the key {} is also in {first}", quoted(&value));
            let hint = Some("remove one of the rows, or keep one of them with a distinct step".to_owned());
            notes.reject(*place, Problem { column: self.column.clone(), value, reason, hint });
            *place = place.marker_only();
        }
        Ok(batch)
    }
}

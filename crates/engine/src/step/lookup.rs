//! Lookup tables: rows that are found by key.

use crate::diagnostic::{Error, Result};
use crate::spill::{Index, Spool, Stored};
use crate::step::Origins;
use crate::table::{Batch, Column, Key, Row, Rows};
use crate::text::quoted;

/// The weight of rows kept in memory. Later ones are read from disk, a page at a time.
const WEIGHT_IN_MEMORY: usize = 64 << 20;
const PAGE_ROWS: usize = 16;

/// A table of rows with distinct keys.
pub struct Lookup {
    /// Its columns.
    pub columns: Vec<Column>,
    key: Key,
    /// Each key's row, counted through `memory`, `pages` and `last_page`.
    index: Index,
    memory: Batch,
    pages: Vec<Stored>,
    last_page: Batch,
    spool: Spool,
}

impl Lookup {
    /// An empty table whose rows will be found by the column `key`.
    pub fn new(columns: Vec<Column>, key: usize) -> Self {
        let (index, memory, pages, last_page) = Default::default();
        let key = Key::new(vec![key], false);
        Lookup { columns, key, index, memory, pages, last_page, spool: Spool::new(0) }
    }

    /// Adds a batch's rows, but for those with an empty key, which nothing finds.
    pub fn add(&mut self, batch: &Batch, origins: &Origins) -> Result<()> {
        for (index, (row, place)) in batch.iter().enumerate() {
            let Some(key) = self.key.to_match(&row) else { continue };
            let position = self.memory.len() + self.pages.len() * PAGE_ROWS + self.last_page.len();
            if self.index.insert(key, position as u64)?.is_some() {
                let key = quoted(self.key.spelt(&row).trim());
                return Err(Error::failed(format!("the key {key} is in this lookup table twice"))
                    .at(origins.place(place))
                    .hint("each key must have one row: remove the other, or pick a key that is unique")
                    .key("key"));
            }
            let home = if self.memory.rows.weight() < WEIGHT_IN_MEMORY {
                &mut self.memory
            } else {
                &mut self.last_page
            };
            home.extend(batch, index..index + 1);
            if self.last_page.len() == PAGE_ROWS {
                self.pages.push(self.spool.put_batch(&std::mem::take(&mut self.last_page))?);
            }
        }
        Ok(())
    }

    /// The row with this key. One that is on disk is read into `page`.
    pub fn find<'a>(&'a self, key: &[u8], page: &'a mut Rows) -> Result<Option<Row<'a>>> {
        let Some(position) = self.index.get(key)? else { return Ok(None) };
        let Some(paged) = (position as usize).checked_sub(self.memory.len()) else {
            return Ok(Some(self.memory.rows.row(position as usize)));
        };
        let Some(stored) = self.pages.get(paged / PAGE_ROWS) else {
            return Ok(Some(self.last_page.rows.row(paged % PAGE_ROWS)));
        };
        *page = stored.batch()?.rows;
        Ok(Some(page.row(paged % PAGE_ROWS)))
    }
}

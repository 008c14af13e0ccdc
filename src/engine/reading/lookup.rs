//! Lookup tables: a link's rows, found by key.

use std::collections::HashMap;
use std::sync::Arc;

use super::Part;
use crate::diagnostic::{Error, Result};

use crate::spill::{Index, Spool, Stored};
use crate::table::{Column, Rows};
use crate::text::quoted;

/// The weight of rows kept in memory. Later ones are read from disk, a page at a time.
const WEIGHT_IN_MEMORY: usize = 64 << 20;
const PAGE_ROWS: usize = 16;

/// The lookup tables that have been read, by the name of their link.
pub type Lookups = HashMap<String, Arc<Lookup>>;

/// A table of rows with distinct keys.
pub struct Lookup {
    pub columns: Vec<Column>,
    /// Each key's row, counted through `memory`, `pages` and `last_page`.
    index: Index,
    memory: Rows,
    pages: Vec<Stored>,
    last_page: Rows,
    spool: Spool,
}

impl Lookup {
    pub fn new(columns: Vec<Column>) -> Self {
        let (index, memory, pages, last_page) = Default::default();
        Lookup { columns, index, memory, pages, last_page, spool: Spool::new(0) }
    }

    /// Adds a part's rows, which have these keys.
    pub fn add(&mut self, part: &Part, keys: &Rows) -> Result<()> {
        for (row, key) in keys.iter().map(|row| row.cell(0).text).enumerate() {
            let position = self.memory.len() + self.pages.len() * PAGE_ROWS + self.last_page.len();
            if self.index.insert(key, position as u64)?.is_some() {
                return Err(Error::failed(format!("the key {} is in this lookup table twice", quoted(key)))
                    .at(part.origin.place().row(part.numbers[row]))
                    .hint("each key must have one row: remove the other, or pick a key that is unique")
                    .key("key"));
            }
            let home =
                if self.memory.weight() < WEIGHT_IN_MEMORY { &mut self.memory } else { &mut self.last_page };
            home.extend(&part.rows, row..row + 1);
            if self.last_page.len() == PAGE_ROWS {
                self.pages.push(self.spool.put_rows(&self.last_page)?);
                self.last_page.truncate(0);
            }
        }
        Ok(())
    }

    /// Makes `found` the row with this key, or no rows.
    pub fn find(&self, key: &str, found: &mut Rows) -> Result<()> {
        found.truncate(0);
        let Some(position) = self.index.get(key)?.map(|position| position as usize) else { return Ok(()) };
        let Some(paged) = position.checked_sub(self.memory.len()) else {
            found.extend(&self.memory, position..position + 1);
            return Ok(());
        };
        let row = paged % PAGE_ROWS..paged % PAGE_ROWS + 1;
        match self.pages.get(paged / PAGE_ROWS) {
            Some(page) => found.extend(&page.rows()?, row),
            None => found.extend(&self.last_page, row),
        }
        Ok(())
    }
}

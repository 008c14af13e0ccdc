//! The files, sheets and queries that rows came from, which a [`RowPlace`] knows by their indexes.

use std::sync::{Arc, PoisonError, RwLock};

use indexmap::IndexMap;

use crate::diagnostic::{Error, Place, Result};
use crate::job::digest;
use crate::source::Origin;
use crate::table::RowPlace;
use crate::text::grouped;

/// Every origin that has been read, under its digest. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct Origins(Arc<RwLock<IndexMap<String, Arc<Origin>>>>);

impl Origins {
    /// The index of an origin, which is added if it is new.
    pub fn add(&self, origin: &Arc<Origin>) -> Result<usize> {
        let mut origins = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if origins.len() == RowPlace::ORIGINS {
            let most = grouped(RowPlace::ORIGINS as u64);
            return Err(Error::failed(format!("a job reads at most {most} files and sheets")));
        }
        Ok(origins.insert_full(digest(origin), Arc::clone(origin)).0)
    }

    /// The origin of a row.
    pub fn get(&self, row: RowPlace) -> Arc<Origin> {
        let origins = self.0.read().unwrap_or_else(PoisonError::into_inner);
        origins.get_index(row.origin()).map(|(_, origin)| Arc::clone(origin)).unwrap_or_default()
    }

    /// A row's place, as messages give it.
    pub fn place(&self, row: RowPlace) -> Place {
        self.get(row).place().row(row.number())
    }
}

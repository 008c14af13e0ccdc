//! Steps: everything that is done to a link's rows between its source and its waves.
//!
//! A [`Pipeline`] starts from an [`Input`], and each step's file has a function that adds the step to it.
//! A [`RowStep`] looks at one row at a time and runs on all cores; a [`Step`] sees the batches in order.
//! Each batch travels with its [`Notes`]: what was rejected, and what users should hear about.

mod add;
pub mod array;
mod calculate;
mod check;
pub mod columns;
pub mod currency;
mod distinct;
mod drop;
mod fill_down;
mod filter;
mod finishing;
mod flatten;
mod group;
mod input;
mod join;
mod list;
mod live;
mod lookup;
mod names;
mod notes;
mod origins;
mod pipeline;
mod pivot;
mod read_columns;
mod reshape;
mod select;
mod shared;
mod sort;
mod split;
mod top;
mod totals;
mod unique;
mod unpivot;

pub use input::SourceRows;
pub use list::add_all;
pub use lookup::Lookup;
pub use names::{position_of, positions_of, unknown_column};
pub use notes::{Notes, Problem, Rejection};
pub use origins::Origins;
pub use pipeline::{Context, Input, Pipeline};
pub use read_columns::read_columns;
pub use shared::{SharedTable, Stacked};

use crate::diagnostic::Result;
use crate::table::Batch;

/// A step that looks at one row at a time.
pub trait RowStep: Send + Sync {
    /// What becomes of a batch.
    fn apply(&self, batch: Batch, notes: &mut Notes) -> Result<Batch>;
}

/// A step that sees every batch, in order.
pub trait Step: Send {
    /// Takes a batch, and gives the rows that are ready, which may be none.
    fn push(&mut self, batch: Batch, notes: &mut Notes) -> Result<Batch>;

    /// Whether it wants to give the rows that it holds before it takes more.
    fn is_full(&self) -> bool {
        false
    }

    /// Gives some of the rows that it still holds: after the last batch, after the last of a burst, or when it
    /// is full. It is called until it gives `None`.
    fn finish(&mut self, _notes: &mut Notes) -> Result<Option<Batch>> {
        Ok(None)
    }
}

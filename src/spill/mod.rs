//! Holding more than fits in memory: bytes, and an index of keys.

mod index;
mod merge;
mod sorter;
mod spool;
mod tape;

pub use index::Index;
pub use merge::{SortKeys, Sorted};
pub use sorter::Sorter;
pub use spool::{Spool, Stored};
pub use tape::{Rewound, Tape};

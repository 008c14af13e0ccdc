//! Holding more than fits in memory: bytes, and an index of keys.

mod index;
mod merge;
mod queue;
mod sorter;
mod spool;
mod tape;

pub use index::Index;
pub use merge::{SortKeys, Sorted};
pub use queue::BatchQueue;
pub use sorter::Sorter;
pub use spool::{Spool, Stored};
pub use tape::{Rewound, Tape};

/// Which of `count` buckets a hash falls in.
#[inline]
pub fn bucket_of(hash: u64, count: usize) -> usize {
    ((u128::from(hash) * count as u128) >> 64) as usize
}

//! Where a link's rows go, and what that does to the cells around them.
//!
//! A [`block::Block`] is found from the [`header`], the [`old_rows`] and their [`surroundings`]. With one file's
//! rows it is a [`fill::Fill`], and [`resize`] says where every cell and reference is afterwards.

pub mod block;
pub mod columns;
pub mod dependents;
pub mod encoder;
pub mod fill;
pub mod formats;
pub mod header;
pub mod old_rows;
pub mod overlaps;
pub mod pattern;
pub mod resize;
pub mod siblings;
pub mod single_cells;
pub mod sums;
pub mod surroundings;
pub mod target;

//! One link on its way to placement.
//!
//! A [`LinkReader`](reader::LinkReader) runs the link's steps on a thread of its own, and marks each batch
//! with waves and routes, which makes it a [`RoutedBatch`](routed::RoutedBatch). A [`Stream`] hands those to the router wave by
//! wave, and keeps the link's [`LinkStats`].

mod batches;
mod marker;
mod queue;
mod reader;
mod routed;
mod stats;
mod stream;
mod tally;

pub(super) use batches::Recording;
pub(super) use reader::Purpose;
pub(super) use stats::LinkStats;
pub(super) use stream::{Needs, Stream};

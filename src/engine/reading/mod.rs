//! One link on its way to placement: its rows picked, checked and marked with waves and routes.

mod account;
mod array;
mod columns;
mod feed;
mod input;
mod lookup;
mod part;
mod queue;
mod remarks;
mod row;
mod stream;
mod supply;
mod tally;

pub(super) use account::{Account, merge_warning};
use feed::Feed;
pub(super) use feed::Purpose;
pub(super) use lookup::Lookups;
pub(super) use part::{Part, Route};
pub(super) use stream::{Needs, Stream};
pub(super) use supply::Recording;

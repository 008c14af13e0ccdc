//! Planning and running a job. Both go through one [`router`]; a plan is a run whose sink only counts.

mod browse;
mod files;
mod fingerprint;
mod links;
mod plan;
mod planner;
mod progress;
mod reading;
mod repeat;
mod router;
mod run;
mod schedule;
mod summary;
mod writing;

pub use crate::source::{FileFacts, Origin};
pub use browse::{Page, Scope, browse};
pub use plan::*;
pub use planner::{Planner, plan};
pub use progress::*;
pub use run::run;

use crate::parallel::Cancel;
use crate::store::{Agreed, Shard};

/// The memory for rows and pieces that wait. Past it they go to a temporary file.
const SPOOL_BUDGET: usize = 40 << 20;

/// How to plan or run a job.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Stops it.
    pub cancel: Cancel,
    /// Keep the files that an earlier attempt finished.
    pub resume: bool,
    /// Rebuild saved work areas.
    pub refresh: bool,
    /// Write only this share of the files.
    pub shard: Option<Shard>,
    /// Publish nothing unless just these files are replaced and removed; see [`Plan::agreed`].
    pub agreed: Option<Agreed>,
}

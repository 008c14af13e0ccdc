//! Planning and running a job. Both go through one [`router`]; a plan is a run whose output only counts.

mod browse;
mod fingerprint;
mod inbox;
mod inputs;
mod links;
mod picture;
mod planner;
mod reading;
mod router;
mod run;
mod sampler;
mod schedule;

pub use crate::plan::*;
pub use crate::progress::*;
pub use crate::source::{FileFacts, Origin};
pub use browse::{Page, Scope, browse};
#[doc(hidden)]
pub use links::requests;
pub use picture::picture;
pub use planner::{Planner, plan};
pub use run::run;
pub use sampler::{Sample, Sampler};

use crate::parallel::Cancel;
use crate::store::{Agreed, Begin, Entry, Shard};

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
    /// How long a file of an inbox must have been still, if not for the usual two seconds.
    pub settle: Option<std::time::Duration>,
    /// Wait while another run has the job's inboxes, rather than fail.
    pub waits_its_turn: bool,
}

impl Options {
    /// What the output is told of a plan or a run that reads `sources`.
    fn begin(&self, sources: &[Entry]) -> Begin {
        Begin {
            sources: sources.to_vec(),
            agreed: self.agreed.clone(),
            resume: self.resume,
            shard: self.shard.clone(),
            cancel: self.cancel.clone(),
            ..Begin::default()
        }
    }
}

//! Publishing: outputs are staged out of sight, and appear under their names all or nothing.

mod agreed;
mod area;
mod commit;
mod destination;
mod journal;
mod ledger;
mod leftovers;
mod loads;
mod receipts;
mod resume;
mod shard;
mod staged;
#[cfg(test)]
mod tests;
mod transaction;

pub use agreed::Agreed;
pub use destination::Destination;
pub(super) use ledger::ever_written;
pub use loads::InboxLock;
pub use receipts::{Load, Receipt};
pub use shard::Shard;
pub use staged::Staged;
pub use transaction::Transaction;

use super::{Entry, json, locked};
use crate::diagnostic::Error;
use crate::parallel::Cancel;

/// The version of journals, notes, markers, receipts and ledgers.
const FORMAT: u32 = 1;

/// Everything that a run writes. Paths are spelt as the job spells them.
#[derive(Clone, Debug, Default)]
pub struct Outputs {
    /// The files of the whole run, whichever shard writes them.
    pub files: Vec<String>,
    /// The name that would come next in each series.
    pub next: Vec<String>,
    /// Where files are named after values, the only leftovers that there can be: any other file is another value's.
    pub removable: Option<Vec<String>>,
    /// The rejects file, if anything was rejected.
    pub rejects: Option<String>,
    /// An empty file that publishing itself writes, last.
    pub success_marker: Option<String>,
    /// The files of inboxes whose rows these files have.
    pub loads: Vec<Load>,
    /// Whether the run has no records.
    pub empty: bool,
}

/// A link's index, a value of its sheet field, and the name of that value's first sheet.
pub type NamedSheet = (usize, String, String);

impl Outputs {
    /// The files and the rejects file.
    fn all(&self) -> impl Iterator<Item = &String> {
        self.files.iter().chain(&self.rejects)
    }
}

/// What publishing does to the files that are there already.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Impact {
    /// Files that are replaced or appended to.
    pub replaced: Vec<String>,
    /// Leftovers of earlier runs that are removed.
    pub removed: Vec<String>,
    /// Those of both that a spreadsheet program seems to have open.
    pub open: Vec<String>,
    /// Earlier files that stay, since the values that they are named after have no rows in this run.
    pub kept: Vec<String>,
    /// Why the run would stop.
    pub obstacle: Option<Error>,
}

/// What a run says about itself as it starts.
#[derive(Clone, Debug, Default)]
pub struct Begin {
    /// The path of its first file. Runs whose first files have one name exclude each other in one folder.
    pub series: String,
    /// The files that it reads, which are never overwritten or removed, and must not change.
    pub sources: Vec<Entry>,
    /// A digest of the job and its sources.
    pub fingerprint: String,
    /// When it appends, what tells its rows from those of other runs.
    pub receipt: Option<Receipt>,
    /// What the user has agreed to, if they were asked.
    pub agreed: Option<Agreed>,
    /// Whether to go on from what an earlier run finished.
    pub resume: bool,
    /// Its share, if the job is spread over several processes.
    pub shard: Option<Shard>,
    /// Checked until the last file is published.
    pub cancel: Cancel,
}

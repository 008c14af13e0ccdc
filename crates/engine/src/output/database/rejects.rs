//! The rejects file of a load. It is staged before the rows are committed, and published after.

use crate::diagnostic::Result;
use crate::job::{IfExists, OnError, Publish, Resolved};
use crate::output::WriteRejects;
use crate::output::files::stage_rejects;
use crate::plan::Plan;
use crate::store::{Begin, Destination, Outputs, Transaction};

pub struct RejectsFile {
    transaction: Transaction,
    outputs: Outputs,
}

/// A database has no folder, so by default the file lies beside the job's.
pub fn path(job: &Resolved) -> String {
    job.output.rejects.clone().unwrap_or_else(|| format!("{}-rejects.csv", job.name()))
}

impl RejectsFile {
    /// `None` if there is nothing to write, and no earlier file to remove.
    pub fn stage(
        job: &Resolved,
        begin: &Begin,
        plan: &Plan,
        rejects: WriteRejects,
    ) -> Result<Option<RejectsFile>> {
        let may_reject = job.links.iter().any(|link| link.reading.on_error == OnError::Reject);
        let replaces = job.output.if_exists == IfExists::Replace;
        if plan.rejects_file.is_none() && !(may_reject && replaces) {
            return Ok(None);
        }
        // The file follows its table: it is replaced with the rows, and otherwise grows.
        let path = path(job);
        let mut as_file = job.clone();
        as_file.output.path = path.clone();
        as_file.output.if_exists = if replaces { IfExists::Replace } else { IfExists::Append };
        as_file.output.publish = Publish::All;
        let destination = Destination::new(&as_file, super::folder_of(&path))?.guarding(&begin.sources);
        let transaction = destination.begin(Begin { series: path.clone(), ..Begin::default() })?;
        if plan.rejects_file.is_some() {
            stage_rejects(&destination, &transaction, &path, rejects)?;
        }
        Ok(Some(RejectsFile {
            transaction,
            outputs: Outputs { rejects: plan.rejects_file.clone(), ..Outputs::default() },
        }))
    }

    pub fn publish(self) -> Result<()> {
        self.transaction.commit(&self.outputs).map(drop)
    }
}

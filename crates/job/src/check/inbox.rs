//! The rules for a link that has `once` or `archive`.

use super::Rules;
use crate::{IfExists, Operation, Resolved, SourceKind};

impl Rules<'_> {
    pub(super) fn inbox(&mut self, index: usize) {
        let (link, output) = (&self.job.links[index], &self.job.output);
        let key = match &link.archive {
            _ if link.once => "once",
            Some(_) => "archive",
            None => return,
        };
        if let Some(folder) = &link.archive {
            self.path("archive", folder, &[]);
            let is_blank = self.job.expand(folder).trim().is_empty();
            self.refuse(is_blank, "archive", "archive names no folder", "write archive = \"inbox/done\"");
        }
        let reads_files = self.resolved.links[index].reading.kind == SourceKind::Files;
        self.require(reads_files, key, &format!("{key} is for files"), "remove it");

        let message = format!("with {key}, the rows past the limit would never be loaded");
        self.refuse(
            link.limit.is_some(),
            "limit",
            &message,
            "remove limit; `sheetwave plan` tries a job out",
        );

        let is_reference = (0..self.job.links.len()).any(|other| {
            is_used_whole(&self.resolved, other) && self.resolved.needed_by(other).contains(&index)
        });
        let message = format!("a link that is joined, compared, looked up or repeated cannot have {key}");
        self.refuse(is_reference, key, &message, "every run needs all of its rows; remove it");

        let adds_rows = !matches!(output.if_exists, IfExists::Fail | IfExists::Replace);
        // Replacing a table would lose the rows of earlier files.
        let replaces_table = self.job.loads_database() && output.if_exists == IfExists::Replace;
        let path_varies = !replaces_table && self.job.expand(&output.path) != output.path;
        let message =
            format!("with {key}, each run has only the new rows, so the output must keep the earlier ones");
        let hint = "set output.if_exists to \"append\" or \"merge\", or put a {param} in output.path that differs for each run";
        self.require(adds_rows || path_varies, key, &message, hint);
    }
}

/// Whether a run means nothing with only some of a link's rows.
fn is_used_whole(job: &Resolved, index: usize) -> bool {
    let shaping = &job.links[index].shaping;
    let compares = shaping.steps.iter().any(|step| matches!(step.operation, Ok(Operation::Compare { .. })));
    let is_partner = job.links.iter().any(|other| {
        let mut operations = other.shaping.steps.iter().flat_map(|step| &step.operation);
        operations.any(|operation| operation.partner() == Some(index))
    });
    shaping.key.is_some() || shaping.repeat || compares || is_partner
}

//! Whether the workbooks that a job fills count their days from 1904.

use std::sync::{Arc, OnceLock};

use super::book::file::{self, WorkbookFile};
use super::book::workbook::Workbook;
use crate::job::{IfExists, Resolved};
use crate::output::encrypted::Password;
use crate::route::naming::own_outputs;
use crate::store::{self, Entry};

/// Where the dates of a job's workbooks start. They are looked at only once a date depends on it.
pub struct Epoch {
    job: Arc<Resolved>,
    is_1904: OnceLock<bool>,
}

impl Epoch {
    /// For the job's template, and the workbooks that it appends to.
    pub fn of(job: &Arc<Resolved>) -> Epoch {
        Epoch { job: Arc::clone(job), is_1904: OnceLock::new() }
    }

    /// Whether any of them counts from 1904. One that cannot be opened stops the run when it is filled.
    pub fn is_1904(&self) -> bool {
        *self.is_1904.get_or_init(|| {
            let (job, password) = (&self.job, Password::of(&self.job).ok().flatten());
            let appended = (job.output.if_exists == IfExists::Append).then(|| own_outputs(job));
            let found = |glob: String| store::find(&[glob], job.folder(), &job.output.security, None).ok();
            let mut entries = file::entry(job)
                .ok()
                .flatten()
                .into_iter()
                .chain(appended.into_iter().flatten().filter_map(found).flat_map(|found| found.entries));
            entries.any(|entry: Entry| {
                WorkbookFile::open(entry, password.clone())
                    .and_then(Workbook::open)
                    .is_ok_and(|book| book.main.is_1904())
            })
        })
    }
}

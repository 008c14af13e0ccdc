//! The source of an inbox whose new files have no columns between them: each is empty, or rejected whole.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use super::joined::{Joined, can_reject, rejection};
use super::{Request, Source, SourceBatch};
use crate::diagnostic::{Error, Result};
use crate::job::OnError;
use crate::store::{Entry, Found};
use crate::table::Column;

/// No file of more bytes than this is empty.
const LARGEST_EMPTY: u64 = 64 << 10;

impl Request {
    /// The same request, for these files in place of those that its link names.
    pub fn of_files(&self, files: Result<Found>) -> Request {
        Request { files: Arc::new(OnceLock::from(files)), ..self.clone() }
    }

    /// If none of `files` gives the link a table, why each is rejected; `None` for one that is empty.
    pub fn without_table(&self, files: &[Entry]) -> Option<Vec<Option<Error>>> {
        let request = self.clone().glancing();
        let mut reasons = Vec::new();
        for file in files {
            if file.size > LARGEST_EMPTY && request.link().on_error == OnError::Fail {
                return None;
            }
            reasons.push(match Joined::open(std::slice::from_ref(file), &request) {
                Ok(source) => is_empty(source).then_some(None)?,
                Err(error) if can_reject(&error, &request) => Some(error),
                Err(_) => return None,
            });
        }
        Some(reasons)
    }
}

fn is_empty(mut source: Joined) -> bool {
    if source.columns().iter().any(|column| column.take.is_none()) {
        return false;
    }
    loop {
        match source.next() {
            Ok(Some(batch)) if batch.rows.is_empty() && batch.faults.is_empty() => {}
            next => return matches!(next, Ok(None)),
        }
    }
}

/// Gives no rows, and a fault for each file that is rejected.
pub(super) struct Idle(VecDeque<SourceBatch>);

impl Idle {
    pub fn open(request: &Request) -> Result<Idle> {
        let found = request.found()?;
        let mut batches = VecDeque::new();
        for (index, (file, reason)) in found.entries.iter().zip(found.rejections.iter().flatten()).enumerate()
        {
            batches.extend(reason.as_ref().map(|error| rejection(file, index, error)));
        }
        Ok(Idle(batches))
    }
}

impl Source for Idle {
    fn columns(&self) -> &[Column] {
        &[]
    }

    fn size(&self) -> Option<u64> {
        None
    }

    fn next(&mut self) -> Result<Option<SourceBatch>> {
        Ok(self.0.pop_front())
    }
}

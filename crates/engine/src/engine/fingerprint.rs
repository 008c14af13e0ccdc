//! What tells one run from another, so that `--resume` goes on from the right one.

use crate::diagnostic::Result;
use crate::job::{IfExists, Resolved, digest};
use crate::source::Request;
use crate::store::{Entry, Receipt};

/// A digest of a run, and its receipt if it appends. `readings` stand for the rows of pipes and queries.
pub fn of(
    job: &Resolved,
    requests: &[Request],
    inputs: &[Entry],
    readings: &[Option<u64>],
) -> Result<(String, Option<Receipt>)> {
    let version = env!("CARGO_PKG_VERSION");
    // An inbox has its own way to add rows once.
    if job.output.if_exists != IfExists::Append || job.has_inbox() {
        let files: Vec<_> = inputs.iter().map(|file| (&file.path, file.fingerprint())).collect();
        return Ok((digest(&(version, job, files, readings)), None));
    }
    // Rows that have been appended are the same rows when their file is touched, copied or fetched again.
    let mut sources = Vec::new();
    for (link, request) in job.links.iter().zip(requests) {
        if link.reading.kind.is_live() {
            sources.push(digest(&(&link.reading.source, &link.reading.query)));
        } else if link.shaping.key.is_none()
            && !link.shaping.repeat
            && (link.is_written() || job.is_taken_from(request.index))
        {
            for file in request.files()? {
                sources.push(if file.is_stream() { file.label.clone() } else { file.content()?.hash });
            }
        }
    }
    let mut files = Vec::new();
    for file in inputs {
        files.push(if file.is_stream() { file.fingerprint() } else { file.content()?.hash });
    }
    let mut params: Vec<_> = job.params.iter().map(|(name, value)| (name, value.to_string())).collect();
    params.sort();
    let receipt = Receipt {
        rows: digest(&(params, sources)),
        job: digest(&(job, files, readings)),
        ..Receipt::default()
    };
    Ok((digest(&(version, &receipt)), Some(receipt)))
}

//! The moment that a run's formulas take as now. It is fixed when the run first starts.

use jiff::civil::DateTime;

use super::History;
use crate::diagnostic::{Error, Result};
use crate::engine::Options;
use crate::job::Job;

/// The job with its moment fixed: a resumed run keeps its first one, and a shard that of its fellows.
pub(super) fn fixed(job: &Job, options: &Options) -> Result<Job> {
    let Some(mut moment) = job.moment() else { return Ok(job.clone()) };
    if options.shard.is_some()
        && let Some(key) = job.key_that_calls("NOW")
    {
        let error =
            Error::invalid("a job with NOW() cannot be sharded, since its shards start at different times");
        return Err(crate::job::at(error.hint("use TODAY(), or give the time as a param with --set"), &key));
    }
    // Without its records, a run at another moment is still told from the first by its fingerprint.
    let first = History::open().and_then(|history| history.first_moment(job, options)).unwrap_or(None);
    match (first, &options.shard) {
        (Some(first), _) if job.now.is_none() => moment = first,
        (Some(first), Some(shard)) if first != moment => {
            let message = format!("another shard of run {} took {} as today", shard.run_id, first.date());
            return Err(Error::failed(message)
                .hint("give all shards the same --today; a new run needs a new --run-id"));
        }
        _ => {}
    }
    Ok(Job { now: Some(moment), ..job.clone() })
}

impl History {
    /// The moment of the run that this one goes on from, or is a shard of.
    fn first_moment(&self, job: &Job, options: &Options) -> Result<Option<DateTime>> {
        if !options.resume && options.shard.is_none() {
            return Ok(None);
        }
        let run_id = options.shard.as_ref().map(|shard| &shard.run_id);
        for run in self.runs(u32::MAX)? {
            let is_kindred = job.file.as_os_str() == run.file.as_str()
                && run.shard.as_ref().map(|shard| &shard.run_id) == run_id
                && !run.was_refused();
            if !is_kindred {
                continue;
            }
            let earlier = self.details(&run)?.job;
            if earlier.params == job.params {
                return Ok(earlier.now.filter(|_| run_id.is_some() || run.is_resumable()));
            }
        }
        Ok(None)
    }
}

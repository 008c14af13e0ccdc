//! Opens a job's links: lookup tables first, then the links that use them.

use std::sync::Arc;

use super::reading::{Needs, Recording, Stream};
use crate::diagnostic::Result;
use crate::job::{self, Job, Resolved};
use crate::output;
use crate::parallel::Cancel;
use crate::source::Request;
use crate::step::Context;
use crate::store::Entry;

/// The job, if it passes its checks.
pub fn checked(job: &Job) -> Result<Arc<Resolved>> {
    job::check(job).into_iter().next().map_or_else(|| Ok(Arc::new(job.resolve())), Err)
}

/// A request for each link.
pub fn requests(job: &Arc<Resolved>, cancel: &Cancel) -> Vec<Request> {
    (0..job.links.len()).map(|index| Request::new(Arc::clone(job), index, cancel)).collect()
}

/// Every file that the job reads: its links' sources, then its template.
pub fn inputs(job: &Resolved, requests: &[Request]) -> Result<Vec<Entry>> {
    let mut inputs = requests.iter().map(Request::files).collect::<Result<Vec<_>>>()?.concat();
    inputs.extend(output::template_entry(job)?);
    Ok(inputs)
}

/// Opens links, each once.
pub struct Links<'a> {
    requests: Vec<Request>,
    needs: &'a Needs,
    /// For each link, a recording to use in place of its source.
    recorded: Vec<Option<Arc<Recording>>>,
    context: Context,
    streams: Vec<Option<Stream>>,
}

impl<'a> Links<'a> {
    pub fn new(requests: Vec<Request>, needs: &'a Needs, recorded: Vec<Option<Arc<Recording>>>) -> Self {
        let streams = requests.iter().map(|_| None).collect();
        Links {
            requests,
            needs,
            recorded,
            context: Context { origins: needs.origins.clone(), ..Context::default() },
            streams,
        }
    }

    /// Every link, in the job's order.
    pub fn all(mut self) -> Result<Vec<Stream>> {
        (0..self.streams.len()).try_for_each(|index| self.open(index))?;
        Ok(self.streams.into_iter().flatten().collect())
    }

    /// One link, with its rows whether or not the job writes them.
    pub fn one(mut self, index: usize, glance: bool) -> Result<Stream> {
        self.requests[index].glance = glance;
        self.stream(index)
    }

    fn stream(&mut self, index: usize) -> Result<Stream> {
        let request = self.requests[index].clone();
        for &table in request.job.links[index].shaping.lookups.values() {
            self.open(table)?;
        }
        Stream::open(request, self.needs, &self.context, self.recorded.get(index).cloned().flatten())
    }

    fn open(&mut self, index: usize) -> Result<()> {
        if self.streams[index].is_none() {
            let mut stream = self.stream(index)?;
            let link = &self.requests[index].job.links[index];
            if let Some(key) = &link.shaping.key {
                self.context.lookups.insert(link.name.clone(), stream.read_lookup(key, link.is_written())?);
            }
            self.streams[index] = Some(stream);
        }
        Ok(())
    }
}

//! Opens a job's links: each after those whose rows it needs.

use std::collections::HashMap;
use std::sync::Arc;

use super::reading::{Needs, Recording, Stream};
use crate::diagnostic::{Error, Result};
use crate::job::{self, Job, Resolved};
use crate::output;
use crate::parallel::Cancel;
use crate::route::naming::{own_outputs, own_starts};
use crate::source::Request;
use crate::step::{Context, SharedTable};
use crate::store::{self, Entry, OwnOutputs};

/// The job, if it passes its checks.
pub fn checked(job: &Job) -> Result<Arc<Resolved>> {
    job::check(job).into_iter().next().map_or_else(|| Ok(Arc::new(job.resolve())), Err)
}

/// A request for each link. An inbox is listed now, and may be empty.
pub fn requests(job: &Arc<Resolved>, cancel: &Cancel) -> Vec<Request> {
    let mut requests = Vec::new();
    for (index, link) in job.links.iter().enumerate() {
        let mut request = Request::new(Arc::clone(job), index, cancel);
        if link.inbox.is_some() {
            let own = OwnOutputs { job, possible: own_outputs(job), starts: own_starts(job) };
            let files = store::find_in_inbox(&link.reading.source, &link.reading.security, &own);
            request = request.of_files(files.map_err(|error| error.in_link(index)));
        }
        requests.push(request);
    }
    requests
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
    /// The rows of those that others need.
    tables: HashMap<usize, Arc<SharedTable>>,
    streams: Vec<Option<Stream>>,
}

impl<'a> Links<'a> {
    pub fn new(requests: Vec<Request>, needs: &'a Needs, recorded: Vec<Option<Arc<Recording>>>) -> Self {
        let streams = requests.iter().map(|_| None).collect();
        Links { requests, needs, recorded, tables: HashMap::new(), streams }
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

    /// All the rows of one link, which the job must mark as needed.
    pub fn table(mut self, index: usize) -> Result<Arc<SharedTable>> {
        self.open(index)?;
        Ok(Arc::clone(&self.tables[&index]))
    }

    fn stream(&mut self, index: usize) -> Result<Stream> {
        let request = self.requests[index].clone();
        let mut context = Context::new(&request.job, &self.needs.origins, &request.cancel);
        for other in request.job.links[index].shaping.needs() {
            // A preview is of a job that may not have passed its checks.
            if request.job.needed_by(other).contains(&index) {
                return Err(Error::invalid("the links go round in a circle").in_link(index));
            }
            self.open(other)?;
            context.tables.extend(self.tables.get(&other).map(|table| (other, Arc::clone(table))));
        }
        Stream::open(request, self.needs, &context, self.recorded.get(index).cloned().flatten())
    }

    fn open(&mut self, index: usize) -> Result<()> {
        if self.streams[index].is_none() {
            let mut stream = self.stream(index)?;
            let link = &self.requests[index].job.links[index];
            if link.shaping.key.is_some() || link.shaping.is_needed {
                self.tables.insert(index, stream.read_table(link)?);
            }
            self.streams[index] = Some(stream);
        }
        Ok(())
    }
}

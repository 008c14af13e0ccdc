//! The files that a plan or a run reads: finding them, accounting for them, and archiving those of inboxes.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;

use super::inbox::{self, Sorted};
use super::{Input, Options, Plan, WhyLeftOut, links};
use crate::diagnostic::{Code, Error, ErrorKind, Result, Warning};
use crate::job::{Resolved, Shaping, SourceKind};
use crate::output::{self, Loaded};
use crate::parallel::Cancel;
use crate::source::Request;
use crate::store::{Archive, Entry, Found, Load};

/// How often a run that waits its turn asks again.
const PATIENCE: Duration = Duration::from_millis(500);

/// A job's sources, with only the new files of its inboxes.
pub struct Inputs {
    /// The job, in which links that have no new rows are idle.
    pub job: Arc<Resolved>,
    /// A request for each link.
    pub requests: Vec<Request>,
    /// Every file that is read: the links' sources, then the template.
    pub files: Vec<Entry>,
    /// For each link, the files in its inbox.
    inboxes: Vec<Option<Sorted>>,
    /// For each link, its archive.
    archives: Vec<Option<Archive>>,
    is_run: bool,
    /// Holds a run's lock on its inboxes.
    _loaded: Option<Loaded>,
}

impl Inputs {
    /// Finds the files of a run, if `is_run`, or else of a plan, which locks nothing and waits for nothing.
    pub fn find(job: Arc<Resolved>, options: &Options, is_run: bool) -> Result<Inputs> {
        // The inboxes are listed only once no other run can take files from them.
        let loaded = job.has_inbox().then(|| loaded(&job, options, is_run)).transpose()?;
        let mut inputs = Inputs {
            requests: links::requests(&job, &options.cancel),
            files: Vec::new(),
            inboxes: job.links.iter().map(|_| None).collect(),
            archives: job.links.iter().map(|_| None).collect(),
            is_run,
            _loaded: None,
            job,
        };
        if let Some(loaded) = loaded {
            inputs.sort_inboxes(&loaded.loads, options)?;
            inputs.keep_new_files()?;
            inputs._loaded = Some(loaded);
        }
        inputs.files = links::inputs(&inputs.job, &inputs.requests)?;
        Ok(inputs)
    }

    fn sort_inboxes(&mut self, loads: &[Load], options: &Options) -> Result<()> {
        let mut all = Vec::new();
        for (link, request) in self.job.links.iter().zip(&self.requests) {
            if link.inbox.is_some() {
                all.extend_from_slice(request.files()?);
            }
        }
        let unfinished = inbox::unfinished(&all, options, self.is_run)?;
        for (index, link) in self.job.links.iter().enumerate() {
            let Some(inbox) = &link.inbox else { continue };
            let in_link = |error: Error| error.in_link(index);
            if let Some(folder) = &inbox.archive {
                let archive = Archive::new(folder, self.job.folder(), &link.reading.security);
                self.archives[index] = Some(archive.map_err(in_link)?);
            }
            let sorted = Sorted::new(inbox, self.requests[index].files()?, loads, &unfinished, self.is_run);
            self.inboxes[index] = Some(sorted.map_err(in_link)?);
        }
        Ok(())
    }

    /// Narrows each inbox to its new files. A link that gets no table from them has no columns, so it
    /// is left out of the run, with the links that take only its rows. If that is so of every inbox, all links are.
    fn keep_new_files(&mut self) -> Result<()> {
        let mut found = Vec::new();
        let mut empty = Vec::new();
        for (index, (request, sorted)) in self.requests.iter().zip(&self.inboxes).enumerate() {
            let Some(sorted) = sorted else {
                found.push(None);
                continue;
            };
            let mut files = Found { entries: sorted.new.clone(), ..request.found()?.clone() };
            files.rejections = request.without_table(&sorted.new);
            if files.rejections.is_some() {
                empty.push(index);
            }
            found.push(Some(files));
        }
        let has_rows = empty.len() < self.inboxes.iter().flatten().count();
        let mut job = Resolved::clone(&self.job);
        for (index, link) in job.links.iter_mut().enumerate() {
            link.shaping.from.retain(|&other| !is_empty(&self.job, other, &empty));
            if !has_rows || is_empty(&self.job, index, &empty) {
                link.is_idle = true;
                link.sheet = None;
                link.table = None;
                link.shaping = Shaping { hides_rejects: link.shaping.hides_rejects, ..Shaping::default() };
                link.reading.kind = SourceKind::Files;
                link.reading.columns.clear();
                link.work_area = Default::default();
                found[index].get_or_insert_default().rejections.get_or_insert_default();
            }
        }
        self.job = Arc::new(job);
        for (request, found) in self.requests.iter_mut().zip(found) {
            request.job = Arc::clone(&self.job);
            if let Some(found) = found {
                *request = request.of_files(Ok(found));
            }
        }
        Ok(())
    }

    /// The plan of a job whose inboxes have no new file. A run archives the files that they do have.
    pub fn if_nothing_new(&self) -> Result<Option<Plan>> {
        if !self.job.has_inbox() || self.inboxes.iter().flatten().any(|sorted| !sorted.new.is_empty()) {
            return Ok(None);
        }
        let mut plan = Plan { exact: true, ..Plan::default() };
        self.describe(&mut plan)?;
        self.archive(&mut plan);
        Ok(Some(plan))
    }

    /// Lists the files in a plan whose links have been read, and for a run the loads to commit with their rows.
    pub fn describe(&self, plan: &mut Plan) -> Result<()> {
        plan.has_inbox = self.job.has_inbox();
        let mut arrivals = HashSet::new();
        for ((link, request), sorted) in self.job.links.iter().zip(&self.requests).zip(&self.inboxes) {
            let files = request.files()?;
            let counts = request.counts();
            // Sources that are read from start to end have been hashed on the way.
            if self.is_run && (sorted.is_some() || link.reading.limit.is_none()) {
                let cheap = files.par_iter().filter(|file| !file.is_remote() && !file.is_stream());
                cheap.for_each(|file| drop(file.content()));
            }
            if self.is_run && sorted.is_some() && !link.is_idle && !counts.is_whole {
                let error = Error::failed(format!("link {} did not read its files to the end", link.name));
                return Err(error.hint("an inbox's files count as loaded, so nothing may limit their rows"));
            }
            let mut allowed = link.reading.limit.unwrap_or(u64::MAX);
            for (index, file) in files.iter().enumerate() {
                let count = counts.files.get(index);
                let rows = count.map(|count| count.rows.min(allowed));
                allowed -= rows.unwrap_or(0);
                let rejected = count.is_some_and(|count| count.is_rejected)
                    || matches!(request.found()?.rejections.iter().flatten().nth(index), Some(Some(_)));
                if self.is_run && sorted.is_some() && !rejected && arrivals.insert(file.arrival()?) {
                    plan.loads.push(Load {
                        job: self.job.name(),
                        hash: file.content()?.hash,
                        arrival: file.arrival()?,
                        file: file.label.clone(),
                        size: file.size,
                        rows: rows.unwrap_or(0),
                        loaded_at: jiff::Timestamp::now(),
                    });
                }
                plan.inputs.push(Input {
                    path: file.label.clone(),
                    link: link.name.clone(),
                    size: file.size,
                    hash: file.known_hash().filter(|_| self.is_run),
                    rows,
                    from_inbox: sorted.is_some(),
                    rejected,
                    archived: None,
                });
            }
            plan.left_out.extend(sorted.iter().flat_map(|sorted| sorted.described(&link.name)));
        }
        Ok(())
    }

    /// Moves the files of a run that has published into their archives. One that cannot be moved is
    /// known to be loaded, and the next run tries again.
    pub fn archive(&self, plan: &mut Plan) {
        let Plan { inputs, left_out, warnings, .. } = plan;
        let rejected: HashSet<String> =
            inputs.iter().filter(|it| it.rejected).map(|it| it.path.clone()).collect();
        let mut inputs = inputs.iter_mut().filter(|input| input.from_inbox);
        let mut left_out = left_out.iter_mut();
        for (sorted, archive) in self.inboxes.iter().zip(&self.archives) {
            let Some(sorted) = sorted else { continue };
            let mut take = |file: &Entry, like: &String| {
                let archive = archive.as_ref().filter(|_| self.is_run)?;
                let taken = if rejected.contains(like) {
                    archive.of_rejected().take(file)
                } else {
                    archive.take(file)
                };
                taken
                    .map_err(|error| warnings.push(Warning::new(Code::NotArchived, error.to_string())))
                    .ok()?
            };
            for (file, input) in sorted.new.iter().zip(&mut inputs) {
                input.archived = take(file, &file.label);
            }
            for ((file, why), listed) in sorted.left_out.iter().zip(&mut left_out) {
                listed.archived = match why {
                    WhyLeftOut::Loaded { .. } => take(file, &file.label),
                    WhyLeftOut::Duplicate { of } => take(file, of),
                    WhyLeftOut::Unfinished => None,
                };
            }
        }
    }
}

/// Whether a link is one of the `empty` inboxes, or takes all its rows from them.
fn is_empty(job: &Resolved, link: usize, empty: &[usize]) -> bool {
    let from = &job.links[link].shaping.from;
    // A preview is of a job whose links may go round in a circle.
    let is_empty_too = |&other: &usize| !job.needed_by(other).contains(&link) && is_empty(job, other, empty);
    empty.contains(&link) || !from.is_empty() && from.iter().all(is_empty_too)
}

/// The requests for looking at one link. Its rows are those of the new files if there are any; else, and for
/// its source `as_it_is`, those of all files in the inbox, so that there is something to design with.
pub fn to_preview(job: &Arc<Resolved>, link: usize, as_it_is: bool, cancel: &Cancel) -> Vec<Request> {
    if job.has_inbox() && !as_it_is {
        let options = Options { cancel: cancel.clone(), ..Options::default() };
        // The rest of the job may be unfinished.
        if let Ok(inputs) = Inputs::find(Arc::clone(job), &options, false)
            && !inputs.job.links[link].is_idle
        {
            return inputs.requests;
        }
    }
    links::requests(job, cancel)
}

/// What the job's output has been given. A run holds the job's inboxes from here on.
fn loaded(job: &Arc<Resolved>, options: &Options, is_run: bool) -> Result<Loaded> {
    if options.shard.is_some() && is_run {
        return Err(Error::invalid("a job with an inbox cannot be sharded").hint("run it as one process"));
    }
    loop {
        match output::loaded(job, is_run.then_some(&options.cancel)) {
            Err(error) if error.kind == ErrorKind::Busy && options.waits_its_turn => {
                std::thread::sleep(PATIENCE);
                options.cancel.check()?;
            }
            loaded => return loaded,
        }
    }
}

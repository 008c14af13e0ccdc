//! Planning: a run whose output only counts.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::inputs::Inputs;
use super::links::{self, Links};
use super::reading::{Needs, Purpose, Recording};
use super::router::{Observer, Router};
use super::{Options, Plan};
use crate::diagnostic::Result;
use crate::job::{Job, OutputFormat, digest};
use crate::output;
use crate::parallel::Cancel;
use crate::source::Request;
use crate::step::Origins;
use crate::store;

/// The recordings kept beyond those of the job at hand, so that undoing an edit reads nothing.
const SPARE_RECORDINGS: usize = 3;
/// How often a plan in the making is shown, at most.
const ESTIMATE_EVERY: Duration = Duration::from_millis(150);

/// What a run of `job` would write. Writes no output.
pub fn plan(job: &Job, options: &Options) -> Result<Plan> {
    Planner { recordings: None, ..Planner::default() }.plan_with(
        job,
        options,
        &mut Estimates { show: None, next: Instant::now() },
    )
}

/// Plans a job again and again as it is edited. A link is read again only if its source, or how it
/// is read, has changed.
pub struct Planner {
    /// Each under its link's description, the latest first.
    recordings: Option<VecDeque<(String, Arc<Recording>)>>,
    /// Where the rows of the recorded tables came from.
    origins: Origins,
}

impl Default for Planner {
    fn default() -> Self {
        Planner { recordings: Some(VecDeque::new()), origins: Origins::default() }
    }
}

struct Estimates<'a> {
    show: Option<&'a mut dyn FnMut(Plan)>,
    next: Instant,
}

impl Observer for Estimates<'_> {
    fn tick(&mut self, router: &Router) {
        let started = Instant::now();
        if let Some(show) = self.show.as_mut().filter(|_| started >= self.next) {
            show(router.plan(false));
            // A plan of very many files takes a while to make, and must not crowd out the counting.
            self.next = Instant::now() + ESTIMATE_EVERY.max(5 * started.elapsed());
        }
    }
}

impl Planner {
    /// The exact plan. While sources are being read, `show` is given the plan so far.
    pub fn plan(&mut self, job: &Job, cancel: &Cancel, show: &mut dyn FnMut(Plan)) -> Result<Plan> {
        let options = Options { cancel: cancel.clone(), ..Options::default() };
        self.plan_with(job, &options, &mut Estimates { show: Some(show), next: Instant::now() })
    }

    fn plan_with(&mut self, job: &Job, options: &Options, estimates: &mut Estimates) -> Result<Plan> {
        let inputs = Inputs::find(links::checked(job)?, options, false)?;
        if let Some(plan) = inputs.if_nothing_new()? {
            return Ok(plan);
        }
        let (job, requests, cancel) = (Arc::clone(&inputs.job), inputs.requests.clone(), &options.cancel);
        let descriptions: Vec<String> =
            (0..job.links.len()).map(|link| description(&requests, link)).collect::<Result<_>>()?;
        let purpose = Purpose { refresh: options.refresh, ..Purpose::default() };
        // A table's plan depends on the values, and on what the database holds now.
        let needs_rows = job.format == OutputFormat::Database;
        let needs = Needs {
            recording: self.recordings.is_some() && !needs_rows,
            origins: self.origins.clone(),
            ..Needs::new(purpose, needs_rows)
        };
        let mut output =
            output::open(&job, options.begin(&inputs.files), &needs.spool, &needs.origins, None)?;
        let recorded = descriptions.iter().map(|description| self.recall(description)).collect();
        let streams = Links::new(requests, &needs, recorded).all()?;
        let mut router = Router::new(&job, streams, &mut *output, cancel)?;
        let routed = router.route(estimates);
        if let Some(recordings) = &mut self.recordings {
            for (description, stream) in descriptions.into_iter().zip(&mut router.streams) {
                stream
                    .take_recording()
                    .into_iter()
                    .for_each(|recording| recordings.push_front((description.clone(), Arc::new(recording))));
            }
            recordings.truncate(job.links.len() + SPARE_RECORDINGS);
        }
        cancel.check()?;
        store::check_unchanged(&inputs.files)?;
        routed?;
        router.publish(&inputs)
    }

    fn recall(&mut self, description: &str) -> Option<Arc<Recording>> {
        let recordings = self.recordings.as_mut()?;
        let found = recordings.remove(recordings.iter().position(|(known, _)| known == description)?)?;
        recordings.push_front(found.clone());
        Some(found.1)
    }
}

/// A hash of everything that a link's recording depends on.
fn description(requests: &[Request], index: usize) -> Result<String> {
    let job = &requests[index].job;
    let mut parts = Vec::new();
    for needed in job.needed_by(index) {
        let files = requests[needed].files()?.iter().map(|file| (&file.path, file.fingerprint()));
        parts.push((&job.links[needed].reading, &job.links[needed].shaping, files.collect::<Vec<_>>()));
    }
    Ok(digest(&(parts, job.state_key(), job.now)))
}

//! `sheetwave watch`.
//!
//! It looks at the sources again and again, since that also works on network shares and object stores,
//! where nothing announces a change. The pause grows with the number of files.

use std::collections::HashSet;
use std::path::PathBuf;
use std::slice::from_ref;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{RecvTimeoutError, bounded};

use super::Outcome;
use super::run::{self, Telling};
use super::session::{Failure, Sets, cancel_on_signals};
use crate::diagnostic::{Cause, Error};
use crate::engine::{self, Options, WhyLeftOut};
use crate::history::History;
use crate::job::{self, IfExists, Job, SourceKind};
use crate::parallel::Cancel;
use crate::report;
use crate::store::{self, Entry};
use crate::text::{listed, printable, time_span};

/// The shortest pause between looks at local sources, and at remote ones.
const LOCAL_PAUSE: Duration = Duration::from_millis(250);
const REMOTE_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// What each file adds to the pause: a few hundred times what looking at it takes.
const PAUSE_PER_FILE: Duration = Duration::from_millis(1);
/// An inbox that is never still is run after this many times `--settle`, with the files that are.
const MOST_SETTLES: u32 = 10;
/// The wait before a failed run is tried again on the same sources. It doubles up to the second.
const FIRST_RETRY: Duration = Duration::from_secs(30);
const LAST_RETRY: Duration = Duration::from_secs(15 * 60);

#[derive(clap::Args)]
pub struct Args {
    /// The job files
    #[arg(required = true, value_name = "JOB")]
    jobs: Vec<PathBuf>,
    /// How long the sources must have been still: seconds, or a time such as 500ms or 1m
    #[arg(long, value_name = "TIME", default_value = "2s", value_parser = settle)]
    settle: Duration,
    #[command(flatten)]
    telling: Telling,
    #[command(flatten)]
    sets: Sets,
}

fn settle(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let time = seconds.or_else(|| job::duration(text)).filter(|time| time.as_secs() <= 86_400);
    time.ok_or("give seconds, or a time such as 500ms or 1m, up to a day")
}

pub fn run(args: Args) -> Outcome {
    let sets = args.sets.share_out(&args.jobs);
    let loaded = run::load_all(&args.jobs, &sets, &args.telling)?;
    let jobs: Vec<&Job> = loaded.iter().map(|loaded| &loaded.job).collect();
    let mut watches = Vec::new();
    for ((file, sets), job) in args.jobs.iter().zip(sets).zip(&jobs) {
        watches.push(Watch::new(file.clone(), sets, job)?);
    }
    let stop = cancel_on_signals()?;
    // Each run says so if it cannot be recorded.
    let _presence = History::open().and_then(|history| history.announce_watching(&jobs));
    args.tell(&format!("watching {}; Ctrl-C stops", listed(jobs.iter().map(|job| job.resolve().name()))));
    loop {
        for watch in &mut watches {
            stop.check()?;
            if Instant::now() >= watch.next_look && watch.look(args.settle) {
                watch.run(&args, &stop);
            }
        }
        let next =
            watches.iter().map(|watch| watch.next_look.saturating_duration_since(Instant::now())).min();
        std::thread::sleep(next.unwrap_or_default().min(LOCAL_PAUSE));
    }
}

impl Args {
    /// Says something to a person, with the time.
    fn tell(&self, text: &str) {
        if !self.telling.json && !self.telling.quiet {
            let now = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::system());
            report::say(&format!("{}  {}", now.strftime("%Y-%m-%d %H:%M:%S"), printable(text)));
        }
    }
}

/// A file's path as the job spells it, and its fingerprint.
type Version = (String, String);

/// A job's sources at one moment.
#[derive(Clone, Default, PartialEq)]
struct Sources {
    /// The files of inboxes. Only their arrival calls for a run.
    inboxes: HashSet<Version>,
    /// The files of other links, where the job has no inbox.
    others: Vec<Version>,
    /// Why the job or its files cannot be looked at. A run then says so in full.
    error: Option<String>,
}

impl Sources {
    fn differ_from(&self, handled: &Sources) -> bool {
        self.error != handled.error
            || self.others != handled.others
            || !self.inboxes.is_subset(&handled.inboxes)
    }
}

/// One job that is watched.
struct Watch {
    file: PathBuf,
    sets: Sets,
    /// The sources as the last run found them, and as they were last seen.
    handled: Sources,
    seen: Sources,
    /// When they last changed, and when they first differed from those that were handled.
    still_since: Instant,
    waiting_since: Option<Instant>,
    next_look: Instant,
    /// After a failure, when to try again and how long that wait is.
    retry: Option<(Instant, Duration)>,
}

impl Watch {
    fn new(file: PathBuf, sets: Sets, job: &Job) -> Result<Watch, Error> {
        let job = job.resolve();
        let has = |kind| job.links.iter().any(|link| link.reading.kind == kind);
        if has(SourceKind::Pipe) || !has(SourceKind::Files) {
            let message =
                format!("cannot watch {}: nothing shows when a pipe or a query changes", file.display());
            return Err(Error::invalid(message).hint("run it from a schedule"));
        }
        let now = Instant::now();
        let mut watch = Watch {
            file,
            sets,
            handled: Sources::default(),
            seen: Sources::default(),
            still_since: now,
            waiting_since: None,
            next_look: now,
            retry: None,
        };
        // A watcher starts with a run, to catch up. That must not append the same rows at every start.
        if job.output.if_exists == IfExists::Append && !job.has_inbox() {
            watch.handled = watch.sources().0;
        }
        Ok(watch)
    }

    /// The sources now, and whether any is remote. The job is loaded anew, since it may have been edited.
    fn sources(&self) -> (Sources, bool) {
        let mut sources = Sources::default();
        let job = match job::load(&self.file, &self.sets.sets) {
            Ok(job) => Arc::new(job.resolve()),
            Err(invalid) => return (Sources { error: Some(invalid.render(false)), ..sources }, false),
        };
        let version = |file: &Entry| (file.label.clone(), file.rough_fingerprint());
        let mut arrived = Vec::new();
        for (link, request) in job.links.iter().zip(engine::requests(&job, &Cancel::default())) {
            match request.files() {
                Err(error) => sources.error = Some(error.to_string()),
                Ok(files) if link.inbox.is_some() => {
                    sources.inboxes.extend(files.iter().map(version));
                    arrived.extend(
                        files.iter().filter(|file| !self.handled.inboxes.contains(&version(file))).cloned(),
                    );
                }
                Ok(files) if !job.has_inbox() => sources.others.extend(files.iter().map(version)),
                Ok(_) => {}
            }
        }
        for file in store::open_for_writing(&arrived) {
            sources.inboxes.remove(&version(file));
        }
        let mut paths = job.links.iter().flat_map(|link| &link.reading.source);
        (sources, paths.any(|path| store::is_remote(path)))
    }

    /// Looks at the sources, and says whether it is time for a run.
    fn look(&mut self, settle: Duration) -> bool {
        let (sources, is_remote) = self.sources();
        let now = Instant::now();
        if sources != self.seen {
            self.seen = sources;
            self.still_since = now;
        }
        if self.seen.differ_from(&self.handled) {
            self.waiting_since.get_or_insert(now);
        } else {
            self.waiting_since = None;
            // A file that has left an inbox is a new one if it comes back.
            self.handled.clone_from(&self.seen);
        }
        let files = (self.seen.inboxes.len() + self.seen.others.len()) as u32;
        let pause = if is_remote { REMOTE_PAUSE } else { LOCAL_PAUSE } + PAUSE_PER_FILE * files;
        self.next_look = now + pause.min(LONGEST_PAUSE);
        match self.waiting_since {
            Some(_) if now - self.still_since >= settle => true,
            Some(since) => !self.seen.inboxes.is_empty() && now - since >= settle * MOST_SETTLES,
            None => self.retry.is_some_and(|(due, _)| now >= due),
        }
    }

    fn run(&mut self, args: &Args, stop: &Cancel) {
        self.handled.clone_from(&self.seen);
        self.waiting_since = None;
        args.tell(&format!("running {}", self.file.display()));
        let last_wait = self.retry.take().map(|(_, wait)| wait);
        let Err(failure) = self.run_once(args, stop) else { return };
        let cause = failure.error().cause;
        if stop.check().is_err() {
            return;
        }
        failure.report();
        // Mending a mistake in the job changes no source, so that is tried again too.
        if cause != Cause::Cancelled {
            let wait = last_wait.map_or(FIRST_RETRY, |wait| (wait * 2).min(LAST_RETRY));
            self.retry = Some((Instant::now() + wait, wait));
            args.tell(&format!(
                "trying again when the sources change, or in {}",
                time_span(wait.as_secs_f64())
            ));
        }
    }

    fn run_once(&mut self, args: &Args, stop: &Cancel) -> Result<(), Failure> {
        let loaded = run::load_all(from_ref(&self.file), from_ref(&self.sets), &args.telling)?;
        // The monitor can cancel this run without ending the watcher.
        let options = Options { settle: Some(args.settle), waits_its_turn: true, ..Options::default() };
        let cancel = &options.cancel;
        let plan = std::thread::scope(|scope| {
            let (_running, ended) = bounded::<()>(0);
            scope.spawn(move || {
                while ended.recv_timeout(Duration::from_millis(50)) == Err(RecvTimeoutError::Timeout) {
                    if stop.check().is_err() {
                        cancel.cancel();
                    }
                }
            });
            run::reported(&loaded[0], &options, &args.telling)
        })?;
        let unfinished = plan.left_out.iter().filter(|file| file.reason == WhyLeftOut::Unfinished);
        let unfinished: HashSet<&String> = unfinished.map(|file| &file.path).collect();
        self.handled.inboxes.retain(|(path, _)| !unfinished.contains(path));
        Ok(())
    }
}

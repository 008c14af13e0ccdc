//! What the commands share: loading a job, signals, output, and how they end.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use jiff::civil::DateTime;
use signal_hook::{consts, flag};

use crate::diagnostic::{Cause, Error};
use crate::job::{self, Invalid, Job};
use crate::parallel::Cancel;
use crate::report;

/// The exit codes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    Invalid = 2,
    Rejects = 3,
    Cancelled = 130,
}

/// Why a command did not finish.
pub enum Failure {
    Error(Error),
    /// Problems at lines of a job file.
    Job(Invalid),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Failure::Error(error)
    }
}

impl From<Invalid> for Failure {
    fn from(invalid: Invalid) -> Self {
        Failure::Job(invalid)
    }
}

impl Failure {
    /// Says what went wrong, on standard error.
    pub fn report(self) -> Exit {
        let (text, exit) = match self {
            Failure::Job(invalid) => (invalid.render(report::has_colour()), Exit::Invalid),
            Failure::Error(error) => match error.cause {
                Cause::Cancelled => ("cancelled".to_owned(), Exit::Cancelled),
                Cause::Invalid => (report::error(&error), Exit::Invalid),
                Cause::Failed => (report::error(&error), Exit::Failed),
            },
        };
        report::say(&text);
        exit
    }

    /// The first thing that went wrong.
    pub fn error(&self) -> &Error {
        match self {
            Failure::Error(error) => error,
            Failure::Job(invalid) => &invalid.problems[0].error,
        }
    }
}

/// The `--set` and `--today` options.
#[derive(clap::Args)]
pub struct Sets {
    /// Set any job key: output.max_records=500, link.orders.source=may.csv, params.month=2027-01
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub sets: Vec<String>,
    /// The day that formulas take as today, such as 2027-01-31; add T08:30 for the time that NOW() gives
    #[arg(long, value_name = "DATE", value_parser = moment)]
    pub today: Option<DateTime>,
}

impl Sets {
    /// The values for each of these job files: those for keys that it has. One that no job has goes to
    /// all of them, to be refused there.
    pub fn share_out(&self, files: &[PathBuf]) -> Vec<Sets> {
        let parse = |file: &PathBuf| job::Document::parse(&job::read_text(file).ok()?, file).ok();
        let mut shares: Vec<Sets> =
            files.iter().map(|_| Sets { sets: Vec::new(), today: self.today }).collect();
        let mut documents: Vec<_> = files.iter().map(parse).zip(files).collect();
        for set in &self.sets {
            let mut has_key = Vec::new();
            for (document, file) in &mut documents {
                has_key.push(document.as_mut().is_some_and(|document| document.offer(set, &self.sets, file)));
            }
            for (share, has) in shares.iter_mut().zip(&has_key) {
                if *has || !has_key.contains(&true) {
                    share.sets.push(set.clone());
                }
            }
        }
        shares
    }
}

fn moment(text: &str) -> Result<DateTime, &'static str> {
    let moment = text.parse::<DateTime>().ok().filter(|moment| moment.year() >= 0);
    moment.ok_or("write a date that exists as 2027-01-31")
}

/// A job, and where the user said it is.
pub struct Loaded {
    pub job: Job,
    /// `None` for a job that was built from flags.
    typed: Option<PathBuf>,
    is_as_written: bool,
}

impl Loaded {
    pub fn from_file(path: &Path, sets: &Sets) -> Result<Loaded, Failure> {
        Ok(Loaded {
            job: Job { now: sets.today, ..job::load(path, &sets.sets)? },
            typed: Some(path.to_owned()),
            is_as_written: sets.sets.is_empty(),
        })
    }

    pub fn from_flags(job: Job) -> Loaded {
        Loaded { job, typed: None, is_as_written: false }
    }

    /// The way from the current folder to the job's, which its paths are relative to.
    pub fn folder(&self) -> PathBuf {
        let folder = self.job.folder();
        let below =
            std::env::current_dir().ok().and_then(|here| Some(folder.strip_prefix(here).ok()?.to_owned()));
        below.unwrap_or_else(|| folder.to_owned())
    }

    /// An error from the engine, shown at its line if the job file is at fault.
    pub fn explain(&self, error: Error) -> Failure {
        let path = self.typed.as_ref().filter(|_| self.is_as_written && error.cause == Cause::Invalid);
        match path.and_then(|path| Some((job::read_text(path).ok()?, path))) {
            Some((text, path)) => Invalid::new(vec![error], &text, path).into(),
            None => error.into(),
        }
    }
}

/// A flag that Ctrl-C and other requests to stop set. A second Ctrl-C ends the process at once.
pub fn cancel_on_signals() -> Result<Cancel, Error> {
    let cancel = Cancel::default();
    let register = || {
        // Supervisors such as `timeout` send their signal twice, and must not cut the clean-up short.
        if io::stderr().is_terminal() {
            flag::register_conditional_shutdown(consts::SIGINT, Exit::Cancelled as i32, cancel.flag())?;
        }
        flag::register(consts::SIGINT, cancel.flag())?;
        flag::register(consts::SIGTERM, cancel.flag())?;
        // With a handler, going past `ulimit -f` is a failed write and not the end of the process.
        #[cfg(unix)]
        flag::register(consts::SIGXFSZ, Cancel::default().flag())?;
        Ok(())
    };
    register().map_err(|error: io::Error| Error::io("listen for", "signals", &error))?;
    Ok(cancel)
}

/// Writes a result to standard output. A reader that has gone, as `head` does, is no fault.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let mut out = io::BufWriter::new(io::stdout());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::stdout(&error)),
        _ => Ok(()),
    }
}

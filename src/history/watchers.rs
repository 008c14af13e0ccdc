//! The processes that watch jobs. Each holds a locked file among the run records, as a run does.

use std::fs::{self, File};
use std::io;

use serde::{Deserialize, Serialize};

use super::History;
use super::live::Live;
use crate::diagnostic::{Error, Result};
use crate::job::Job;

/// How the names of their files start.
const PREFIX: &str = "watch-";

/// A job that `sheetwave watch` runs when its sources change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Watched {
    /// The job's name.
    pub job: String,
    /// The job file's absolute path.
    pub file: String,
    /// The process that watches it.
    pub pid: u32,
    /// When that started.
    pub since: jiff::Timestamp,
}

/// Shows a watcher in the monitor until it is dropped, or its process ends.
pub struct Presence {
    live: Live,
    _alive: File,
}

impl Drop for Presence {
    fn drop(&mut self) {
        self.live.clear();
    }
}

impl History {
    /// Says that this process watches these jobs.
    pub fn announce_watching(&self, jobs: &[&Job]) -> Result<Presence> {
        let (pid, since) = (std::process::id(), jiff::Timestamp::now());
        let watched = |job: &&Job| Watched {
            job: job.resolve().name(),
            file: job.file.display().to_string(),
            pid,
            since,
        };
        // Containers that share a state folder can have the same process numbers.
        let live = Live::of(&self.folder, format!("{PREFIX}{pid}-{}", since.as_nanosecond()));
        let announce = || -> io::Result<File> {
            let alive = live.claim()?;
            live.show(&Vec::from_iter(jobs.iter().map(watched)))?;
            Ok(alive)
        };
        let alive = announce().map_err(|error| Error::io("write to", self.folder.display(), &error))?;
        Ok(Presence { live, _alive: alive })
    }

    /// The jobs that are being watched, in the order their watchers started.
    pub fn watched(&self) -> Vec<Watched> {
        let mut all: Vec<Watched> = Vec::new();
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let Some(name) = name.strip_suffix(".json").filter(|name| name.starts_with(PREFIX)) else {
                continue;
            };
            let live = Live::of(&self.folder, name);
            if live.is_alive() {
                all.extend(live.shown::<Vec<Watched>>().unwrap_or_default());
            } else {
                live.clear();
            }
        }
        all.sort_by_key(|watched| watched.since);
        all
    }
}

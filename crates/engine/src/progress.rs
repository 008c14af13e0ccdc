//! The one snapshot of a run that every front end reads.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::plan::LinkTotals;

/// How many of the newest events a snapshot keeps.
const EVENTS_KEPT: usize = 500;

/// A run's state at one moment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    /// What the run is doing.
    pub stage: Stage,
    /// The time since it started.
    pub elapsed: Duration,
    /// The current wave, from 1.
    pub wave: u64,
    /// Every link's totals so far.
    pub links: Vec<LinkTotals>,
    /// The files opened so far, in the order they were opened.
    pub files: Vec<FileProgress>,
    /// The newest events, oldest first.
    pub events: VecDeque<Event>,
    /// The number of events so far, those no longer kept included.
    pub event_count: u64,
}

impl Snapshot {
    /// The rows written so far.
    pub fn written(&self) -> u64 {
        self.links.iter().map(|link| link.written).sum()
    }

    /// The share of all sources that has been read, from 0 to 1, where that is known.
    pub fn fraction(&self) -> Option<f64> {
        let sum: Option<f64> = self.links.iter().map(|link| link.fraction).sum();
        sum.filter(|_| !self.links.is_empty()).map(|sum| sum / self.links.len() as f64)
    }
}

/// What a run is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// Opening its sources.
    #[default]
    Starting,
    /// Reading and writing rows.
    Writing,
    /// Putting the finished files under their names.
    Publishing,
    /// It succeeded.
    Done,
    /// It stopped on an error.
    Failed,
    /// The user stopped it.
    Cancelled,
}

/// One output file during a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FileProgress {
    /// Its path, as in the plan.
    pub path: String,
    /// The records so far from each link, in the job's order.
    pub records: Vec<u64>,
    /// Its size, once it is finished and staged.
    pub bytes: Option<u64>,
}

/// Something that happened during a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// What sort of thing.
    pub event: EventKind,
    /// Seconds since the run started.
    pub seconds: f64,
    /// It, in plain words.
    pub message: String,
}

/// The sorts of [`Event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EventKind {
    /// A file was started.
    Opened,
    /// A file was finished.
    Staged,
    /// A wave ended.
    Wave,
    /// A warning came up for the first time.
    Warning,
    /// A row was rejected.
    Reject,
}

/// The handle that a run updates and front ends read. Clones share it.
#[derive(Clone, Debug)]
pub struct Progress {
    started: Instant,
    snapshot: Arc<Mutex<Snapshot>>,
}

impl Default for Progress {
    fn default() -> Self {
        Progress { started: Instant::now(), snapshot: Arc::default() }
    }
}

impl Progress {
    /// The state now.
    pub fn snapshot(&self) -> Snapshot {
        self.update(|snapshot| snapshot.clone())
    }

    pub(crate) fn update<T>(&self, change: impl FnOnce(&mut Snapshot) -> T) -> T {
        let mut snapshot = self.snapshot.lock().unwrap_or_else(PoisonError::into_inner);
        if matches!(snapshot.stage, Stage::Starting | Stage::Writing | Stage::Publishing) {
            snapshot.elapsed = self.started.elapsed();
        }
        change(&mut snapshot)
    }

    pub(crate) fn event(&self, event: EventKind, message: String) {
        self.update(|snapshot| {
            if snapshot.events.len() == EVENTS_KEPT {
                snapshot.events.pop_front();
            }
            let seconds = snapshot.elapsed.as_millis() as f64 / 1000.0;
            snapshot.events.push_back(Event { event, seconds, message });
            snapshot.event_count += 1;
        });
    }
}

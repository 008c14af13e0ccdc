//! Inboxes: which of a link's files are new, and what becomes of them after the run.
//!
//! A run locks the job's inboxes, asks its output which files it has, and reads only the others. The
//! output commits their [`Load`]s in one step with their rows. Only then are they archived, so a run that
//! dies in between leaves files that the next one knows to be loaded, and moves.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::{LeftOut, Options, WhyLeftOut};
use crate::diagnostic::Result;
use crate::job::{Inbox, digest};
use crate::store::{self, Entry, Load};

/// How long a file must have been still.
const SETTLE: Duration = Duration::from_secs(2);
/// How many hashes previews remember.
const HASHES_KEPT: usize = 10_000;

/// The files in one link's inbox.
#[derive(Default)]
pub struct Sorted {
    pub new: Vec<Entry>,
    pub left_out: Vec<(Entry, WhyLeftOut)>,
}

impl Sorted {
    /// Sorts `files` by what the job has loaded. The paths of `unfinished` ones are not looked at.
    pub fn new(
        inbox: &Inbox,
        files: &[Entry],
        loads: &[Load],
        unfinished: &HashSet<String>,
        is_run: bool,
    ) -> Result<Sorted> {
        let by_arrival: HashMap<&str, &Load> =
            loads.iter().map(|load| (load.arrival.as_str(), load)).collect();
        let by_hash: HashMap<&str, &Load> = loads.iter().map(|load| (load.hash.as_str(), load)).collect();
        let loaded =
            |load: &Load| WhyLeftOut::Loaded { loaded_as: load.file.clone(), loaded_at: load.loaded_at };
        let settled = |file: &Entry| {
            if unfinished.contains(&file.path) {
                return Some(WhyLeftOut::Unfinished);
            }
            // A delivery that is known needs no hashing.
            by_arrival.get(file.arrival().ok()?.as_str()).map(|load| loaded(load))
        };
        let look_at = |file: &Entry| match settled(file) {
            None if inbox.once && is_run => (None, Some(file.content().map(|content| content.hash))),
            None if inbox.once => (None, Some(remembered_hash(file))),
            why => (why, None),
        };
        let looks: Vec<_> = files.par_iter().map(look_at).collect();

        let mut sorted = Sorted::default();
        let mut first_with: HashMap<String, &Entry> = HashMap::new();
        for (file, (mut why, hash)) in files.iter().zip(looks) {
            // Without its hash a file could be loaded twice, so that is an error even where files are rejected.
            if let Some(hash) = hash.transpose()? {
                if let Some(load) = by_hash.get(hash.as_str()) {
                    why = Some(loaded(load));
                } else if let Some(first) = first_with.get(&hash) {
                    why = Some(WhyLeftOut::Duplicate { of: first.label.clone() });
                } else {
                    first_with.insert(hash, file);
                }
            }
            match why {
                Some(why) => sorted.left_out.push((file.clone(), why)),
                None => sorted.new.push(file.clone()),
            }
        }
        Ok(sorted)
    }

    /// The files that are left out, as a plan lists them.
    pub fn described(&self, link: &str) -> impl Iterator<Item = LeftOut> {
        self.left_out.iter().map(move |(file, why)| LeftOut {
            path: file.label.clone(),
            link: link.to_owned(),
            reason: why.clone(),
            archived: None,
        })
    }
}

/// A file's hash, for a preview. The designer plans again at every key.
fn remembered_hash(file: &Entry) -> Result<String> {
    static HASHES: Mutex<Option<HashMap<String, String>>> = Mutex::new(None);
    let hashes = || HASHES.lock().unwrap_or_else(PoisonError::into_inner);
    let key = digest(&(&file.path, file.fingerprint()));
    if let Some(hash) = hashes().get_or_insert_default().get(&key) {
        return Ok(hash.clone());
    }
    let hash = file.content()?.hash;
    let mut hashes = hashes();
    hashes.take_if(|known| known.len() >= HASHES_KEPT);
    hashes.get_or_insert_default().insert(key, hash.clone());
    Ok(hash)
}

/// The paths of those of `files` that are still being written. A run waits for fresh ones to show that.
pub fn unfinished(files: &[Entry], options: &Options, is_run: bool) -> Result<HashSet<String>> {
    let settle = options.settle.unwrap_or(SETTLE);
    let fresh: Vec<&Entry> =
        files.iter().filter(|file| is_run && !file.unsettled_for(settle).is_zero()).collect();
    let wait = fresh.iter().map(|file| file.unsettled_for(settle)).max().unwrap_or_default();
    let until = Instant::now() + wait;
    while Instant::now() < until {
        options.cancel.check()?;
        std::thread::sleep(Duration::from_millis(20));
    }
    let mut unfinished: HashSet<String> =
        store::open_for_writing(files).into_iter().map(|file| file.path.clone()).collect();
    for file in fresh {
        if !file.looks_unchanged()? {
            unfinished.insert(file.path.clone());
        }
    }
    Ok(unfinished)
}

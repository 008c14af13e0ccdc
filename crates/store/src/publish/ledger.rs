//! The ledger: which files a job is known to have written, kept in the state folder.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Destination, FORMAT, NamedSheet, json};
use crate::job::Resolved;
use crate::state::create_private;
use crate::{Written, digest, state_folder};

/// How long a ledger outlives its job's last run: long enough for a yearly job.
const KEPT_FOR: Duration = Duration::from_secs(800 * 24 * 3600);

/// What one job wrote to one series of files.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    version: u32,
    /// The content that each file was published with, by its address.
    pub files: BTreeMap<String, Written>,
    /// The last rejects file, as the job spells it.
    pub rejects: Option<String>,
    /// The file of headers that a run with no records wrote, as the job spells it.
    pub headers: Option<String>,
    /// The sheets that version 0.1 gave to values of sheet fields. Later workbooks say that themselves.
    pub sheets: Vec<NamedSheet>,
    /// The fingerprint of the last run that published anything.
    pub run: String,
    /// What that run published, as the job spells it.
    pub latest: Vec<String>,
    /// Those of them that were there before, and were appended to.
    pub grown: HashSet<String>,
    /// Whether it failed or was cancelled after releasing them.
    pub stopped_short: bool,
    /// The last run that set out to append afresh: its [`Receipt::rows`](super::Receipt), and its turn.
    pub started: Option<(String, usize)>,
}

/// The folder of all ledgers, and how the names start of those for a job's output under any params.
fn shelf(job: &Resolved) -> (PathBuf, String) {
    (state_folder().join("ledgers"), digest(&format!("{}\n{}", job.file.display(), job.typed.output.path)))
}

/// The addresses of the files that a job has written to its output, under any params.
pub fn ever_written(job: &Resolved) -> HashSet<String> {
    let (folder, start) = shelf(job);
    let all = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let own = all.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(start.as_bytes()));
    own.flat_map(|entry| Ledger::load(&entry.path()).files.into_keys()).collect()
}

impl Ledger {
    /// Where the ledger of one of a job's series is kept.
    pub fn file(job: &Resolved, series: &str) -> PathBuf {
        let (folder, start) = shelf(job);
        folder.join(format!("{start}-{}.json", digest(series)))
    }

    /// A ledger that is missing or damaged knows of no files, so nothing is removed on its word.
    pub fn load(file: &Path) -> Ledger {
        let read = std::fs::read(file).ok().and_then(|bytes| serde_json::from_slice::<Ledger>(&bytes).ok());
        read.filter(|ledger| ledger.version == FORMAT)
            .unwrap_or(Ledger { version: FORMAT, ..Ledger::default() })
    }

    /// Saves it where that is possible: without it a run keeps leftovers or refuses, and loses nothing.
    pub fn save(&self, destination: &Destination) {
        let file = &destination.ledger;
        let save = |folder: &Path| -> io::Result<()> {
            crate::crash::point()?;
            if !file.exists() {
                create_private(folder)?;
                prune(folder, file);
            }
            let mut draft = tempfile::NamedTempFile::new_in(folder)?;
            draft.write_all(json(self).as_bytes())?;
            draft.persist(file)?;
            // Losing it in a power cut costs little, unless it says where appending goes on from.
            if destination.appends() && self.stopped_short {
                crate::system::sync(&[file.clone(), folder.to_owned()])?;
            }
            Ok(())
        };
        let _ = file.parent().map(save);
    }
}

/// Removes old ledgers, for one new ledger in sixteen, so that few runs pay for the listing.
fn prune(folder: &Path, new: &Path) {
    if new.file_name().is_some_and(|name| name.as_encoded_bytes().ends_with(b"0.json")) {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            let modified = entry.metadata().and_then(|metadata| metadata.modified());
            if modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR)) {
                let _ = std::fs::remove_file(entry.path());
            }
        }
    }
}

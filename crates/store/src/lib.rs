//! Stores: finding and reading files, and publishing outputs all or nothing, on any of them.

mod backend;
mod browse;
mod crash;
mod entry;
mod find;
mod inbox;
mod local;
mod location;
mod own;
mod publish;
mod remote;
mod state;
mod system;
mod wildcard;

pub use browse::{Listed, browse, folder_of, is_remote, test_connection};
pub use entry::{Entry, check_unchanged};
pub use find::{Found, find, find_in_inbox};
pub use inbox::{Archive, open_for_writing};
pub use own::OwnOutputs;
pub use publish::{
    Agreed, Begin, Destination, Impact, InboxLock, Load, Outputs, Receipt, Shard, Staged, Transaction,
};
pub use sheetwave_base::checksum::Written;
pub use state::{create_private, private_folder, state_folder};

use std::io::{self, ErrorKind};
use std::sync::{Mutex, MutexGuard, PoisonError};

use sheetwave_base::{checksum, diagnostic, parallel, text};
use sheetwave_job as job;

/// How the name of every folder that holds a run's unpublished files starts.
const STAGING_PREFIX: &str = ".sheetwave-";

/// A short, stable name for `text`.
fn digest(text: &str) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
}

/// What these mutexes guard stays whole through a panic, and cleaning up must still happen.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("records have only text keys")
}

/// `None` in place of the error that says a path leads nowhere.
fn found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

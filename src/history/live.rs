//! The files through which other processes watch and cancel a run while it lasts.
//!
//! The run holds a lock on one of them. The system drops the lock when the process dies, however it
//! dies, which a process number that may be given out again could not show.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub struct Live(PathBuf);

impl Live {
    pub fn of(folder: &Path, name: impl ToString) -> Live {
        Live(folder.join(name.to_string()))
    }

    fn file(&self, extension: &str) -> PathBuf {
        self.0.with_extension(extension)
    }

    /// The run is alive for as long as the file that this returns is open.
    pub fn claim(&self) -> io::Result<File> {
        self.clear();
        let lock = File::create(self.file("lock"))?;
        lock.lock().map(|()| lock)
    }

    pub fn is_alive(&self) -> bool {
        File::open(self.file("lock"))
            .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub fn show(&self, state: &impl Serialize) -> io::Result<()> {
        fs::write(self.file("next"), serde_json::to_vec(state)?)?;
        fs::rename(self.file("next"), self.file("json"))
    }

    pub fn shown<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_slice(&fs::read(self.file("json")).ok()?).ok()
    }

    pub fn ask_to_stop(&self) -> io::Result<()> {
        fs::write(self.file("cancel"), "")
    }

    pub fn is_asked_to_stop(&self) -> bool {
        self.file("cancel").exists()
    }

    pub fn clear(&self) {
        for extension in ["cancel", "next", "json", "lock"] {
            let _ = fs::remove_file(self.file(extension));
        }
    }
}

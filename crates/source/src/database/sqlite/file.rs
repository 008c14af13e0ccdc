//! Opens a database for reading, and leaves nothing beside it.
//!
//! A read-only connection to an idle database in WAL mode makes `-wal` and `-shm` files and cannot
//! remove them. Made by another user, they lock the owner out. So the owner opens such a database
//! for writing, which cleans up; anyone else reads it without locks, and checks that it did not change.
//!
//! Only SQLite opens the file: closing any other handle would drop this process's locks on it.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::diagnostic::{Error, Result};

/// A file that is read without locks, as it was before.
pub struct Unlocked {
    file: PathBuf,
    before: Metadata,
}

impl Unlocked {
    pub fn check_unchanged(&self) -> Result<()> {
        let version = |metadata: &Metadata| (metadata.len(), metadata.modified().ok());
        if self.file.metadata().is_ok_and(|now| version(&now) == version(&self.before)) {
            return Ok(());
        }
        Err(Error::failed("the database changed while it was being read").hint("run again"))
    }
}

fn beside(file: &Path, suffix: &str) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Opens it read-only, with options that only a URI can give.
fn open_with(file: &Path, options: &str) -> rusqlite::Result<Connection> {
    let path = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Connection::open_with_flags(format!("file:{path}?{options}"), flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)
}

/// Without locks, SQLite refuses to open a database in WAL mode, and touches nothing.
fn is_in_wal_mode(file: &Path) -> rusqlite::Result<bool> {
    let read = open_with(file, "nolock=1")?.execute_batch("pragma schema_version");
    Ok(read.is_err_and(|error| error.sqlite_error_code() == Some(ErrorCode::CannotOpen)))
}

#[cfg(unix)]
fn is_ours_to_write(file: &Path, metadata: &Metadata) -> bool {
    let may_write = |path: &Path| rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok();
    std::os::unix::fs::MetadataExt::uid(metadata) == rustix::process::geteuid().as_raw()
        && may_write(file)
        && file.parent().is_some_and(may_write)
}

/// New files take their folder's rights, so they lock nobody out.
#[cfg(not(unix))]
fn is_ours_to_write(file: &Path, metadata: &Metadata) -> bool {
    !metadata.permissions().readonly() && file.parent().is_some_and(|it| tempfile::tempfile_in(it).is_ok())
}

/// `before` is the file's metadata.
pub fn open_to_read(file: &Path, before: Metadata) -> rusqlite::Result<(Connection, Option<Unlocked>)> {
    let file = if cfg!(unix) { file.canonicalize().unwrap_or(file.to_owned()) } else { file.to_owned() };
    let has_log = beside(&file, "-wal").exists();
    let is_in_use = has_log && beside(&file, "-shm").exists();
    if is_in_use || !(has_log || is_in_wal_mode(&file)?) {
        return Ok((open_with(&file, "mode=ro")?, None));
    }
    let connection = if has_log {
        // A copy, or what a crash left. In this mode the log's index is kept in memory.
        let connection = open_with(&file, if cfg!(windows) { "vfs=win32-none" } else { "vfs=unix-none" })?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.execute_batch("pragma locking_mode = exclusive")?;
        connection
    } else if is_ours_to_write(&file, &before) {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(&file, flags)?;
        connection.execute_batch("pragma query_only = true")?;
        return Ok((connection, None));
    } else {
        open_with(&file, "immutable=1")?
    };
    Ok((connection, Some(Unlocked { file, before })))
}

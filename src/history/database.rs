//! The SQLite database of run records, which all of a user's processes share.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OptionalExtension, params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use super::live::Live;
use super::record::{Details, Outcome, Record, VERSION};
use crate::diagnostic::{Error, Result};
use crate::store;

const SCHEMA: &str = "
    create table if not exists runs (
        id integer primary key,
        job text not null,
        started integer not null,
        outcome text not null,
        record text not null,
        details text not null
    );
    create index if not exists running on runs (id) where outcome = 'running'";

const NEWEST: &str = "id in (
    select id from runs where outcome = 'running'
    union select * from (select id from runs order by id desc limit ?))";

/// Keeps a job's newest 100 runs of the last 90 days within 256 MiB, its last successful one for a
/// year, and 10,000 runs in all.
const PRUNE: &str = "
    delete from runs where outcome != 'running' and id in (
        select id from (
            select id, unixepoch() - started as age,
                row_number() over (partition by job order by id desc) as of_job,
                row_number() over (order by id desc) as of_all,
                sum(octet_length(details)) over (order by id desc) as bytes,
                id = max(iif(outcome = 'done', id, 0)) over (partition by job) as last_done
            from runs)
        where of_all > 10000 or age > 366 * 86400
            or (not last_done and (of_job > 100 or age > 90 * 86400 or bytes > 256 << 20)))";

/// This user's run records.
pub struct History {
    connection: Connection,
    pub(super) folder: PathBuf,
}

impl History {
    /// Opens them, or starts them.
    pub fn open() -> Result<History> {
        History::within(&store::state_folder())
    }

    /// The same, in a given state folder.
    pub fn within(state: &Path) -> Result<History> {
        let state = std::path::absolute(state).map_err(|error| Error::io("find", state.display(), &error))?;
        let folder = store::private_folder(state.join("runs"))?;
        let path = database(&folder);
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        // Only a file that is new may be opened here: closing one drops this process's locks on it.
        let _ = options.write(true).create_new(true).open(&path);
        let connection = Connection::open(&path).map_err(|error| failure(&folder, &error))?;
        let history = History { connection, folder };
        history.attempt(|connection| {
            connection.busy_timeout(Duration::from_secs(5))?;
            // The journal covers a dying process. Records are not worth a wait for the disk in every run.
            connection.execute_batch(&format!("pragma synchronous = off; {SCHEMA}"))
        })?;
        Ok(history)
    }

    fn attempt<'a, T>(&'a self, work: impl FnOnce(&'a Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&self.connection).map_err(|error| failure(&self.folder, &error))
    }

    pub(super) fn live(&self, id: i64) -> Live {
        Live::of(&self.folder, id)
    }

    /// Adds a run and gives it its number. It counts as alive while the returned file is open.
    pub(super) fn add(&self, record: &mut Record, details: &Details) -> Result<File> {
        let transaction = self.attempt(Connection::unchecked_transaction)?;
        record.id = self.attempt(|connection| {
            let values = params![
                details.job.resolve().state_key(),
                record.started.as_second(),
                sealed(record),
                sealed(details)
            ];
            connection.execute("insert into runs values (null, ?, ?, 'running', ?, ?)", values)?;
            Ok(connection.last_insert_rowid())
        })?;
        let lock = self
            .live(record.id)
            .claim()
            .map_err(|error| Error::io("write to", self.folder.display(), &error))?;
        self.attempt(|_| transaction.commit()).map(|()| lock)
    }

    /// Ends a run's record, unless it has ended already.
    pub(super) fn close(&self, record: &Record, details: &Details) -> Result<()> {
        let sql = "update runs set outcome = ?, record = ?, details = ? where id = ? and outcome = 'running'";
        let values = params![record.outcome.name(), sealed(record), sealed(details), record.id];
        self.attempt(|connection| connection.execute(sql, values))?;
        self.live(record.id).clear();
        Ok(())
    }

    /// Closes the records of dead runs, and removes old ones.
    pub(super) fn prune(&self) -> Result<()> {
        self.select("outcome = 'running'", [])?;
        self.attempt(|connection| connection.execute(PRUNE, [])).map(drop)
    }

    /// Every running run and the newest `most` of all, newest first.
    pub fn runs(&self, most: u32) -> Result<Vec<Record>> {
        self.select(NEWEST, [most])
    }

    /// The runs of the job with this state key, newest first.
    pub(super) fn runs_of(&self, key: &str) -> Result<Vec<Record>> {
        self.select("job = ?", [key])
    }

    /// One run.
    pub fn find(&self, id: i64) -> Result<Record> {
        let missing =
            || Error::invalid(format!("there is no run {id}")).hint("`sheetwave monitor` lists the runs");
        self.select("id = ?", [id])?.pop().ok_or_else(missing)
    }

    fn select(&self, condition: &str, values: impl rusqlite::Params) -> Result<Vec<Record>> {
        self.stored(condition, values)?.into_iter().map(|record| self.current(record)).collect()
    }

    fn stored(&self, condition: &str, values: impl rusqlite::Params) -> Result<Vec<Record>> {
        self.attempt(|connection| {
            let mut rows = connection
                .prepare(&format!("select id, record from runs where {condition} order by id desc"))?;
            let record = |row: &rusqlite::Row| {
                let record = row.get(1).ok().and_then(|text: String| unsealed(&text));
                Ok(Record { id: row.get(0)?, ..record.unwrap_or_default() })
            };
            rows.query_map(values, record)?.collect()
        })
    }

    /// A running record with its figures as they are now, or as a crashed one if its process is gone.
    fn current(&self, mut record: Record) -> Result<Record> {
        let live = self.live(record.id);
        if record.outcome != Outcome::Running {
            return Ok(record);
        } else if live.is_alive() {
            live.shown().inspect(|snapshot| record.update(snapshot));
            return Ok(record);
        }
        let details = self.details(&record).unwrap_or_default();
        record.outcome = Outcome::Crashed;
        record.update(&details.snapshot);
        self.close(&record, &details)?;
        // It may have finished since it was read.
        Ok(self.stored("id = ?", [record.id])?.pop().unwrap_or(record))
    }

    /// The rest of a run's record. While it runs, the snapshot is the live one.
    pub fn details(&self, record: &Record) -> Result<Details> {
        let sql = "select details from runs where id = ?";
        let text = self.attempt(|connection| {
            connection.query_row(sql, [record.id], |row| Ok(row.get(0).ok())).optional()
        })?;
        let details = text.flatten().and_then(|text: String| unsealed::<Details>(&text));
        let mut details = details.filter(|_| record.outcome != Outcome::Damaged).ok_or_else(|| {
            Error::failed(format!("the record of run {} is damaged", record.id))
                .hint("run the job again for a new one")
        })?;
        details.job.file = record.file.clone().into();
        if record.outcome == Outcome::Running {
            details.snapshot = self.live(record.id).shown().unwrap_or(details.snapshot);
        }
        Ok(details)
    }

    /// Asks a run to stop, in whichever process it is.
    pub fn cancel(&self, id: i64) -> Result<()> {
        match self.find(id)?.outcome {
            Outcome::Running => self
                .live(id)
                .ask_to_stop()
                .map_err(|error| Error::io("write to", self.folder.display(), &error)),
            outcome => {
                Err(Error::failed(format!("run {id} is not running: it is marked {}", outcome.name())))
            }
        }
    }
}

fn database(folder: &Path) -> PathBuf {
    folder.join(format!("runs-{VERSION}.sqlite"))
}

/// A damaged database is set aside, so that the next use starts a new one.
fn failure(folder: &Path, error: &rusqlite::Error) -> Error {
    let path = database(folder);
    let is_damaged =
        matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase));
    let aside = path.with_extension("damaged");
    if is_damaged && std::fs::rename(&path, &aside).is_ok() {
        return Error::failed(format!(
            "the run records were damaged, and have been moved to {}",
            aside.display()
        ))
        .hint("later runs are recorded afresh");
    }
    Error::failed(format!("cannot use the run records in {}: {error}", folder.display()))
}

/// JSON with its checksum in front. SQLite itself does not notice a changed byte in a value.
fn sealed(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).unwrap_or_default();
    format!("{:016x}{json}", xxh3_64(json.as_bytes()))
}

fn unsealed<T: DeserializeOwned>(text: &str) -> Option<T> {
    let (checksum, json) = text.split_at_checked(16)?;
    (u64::from_str_radix(checksum, 16) == Ok(xxh3_64(json.as_bytes())))
        .then(|| serde_json::from_str(json).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pruning_keeps_the_newest_runs_and_the_last_success() {
        let folder = tempfile::tempdir().unwrap();
        let history = History::within(folder.path()).unwrap();
        let add = |job: &str, days: i64, outcome: &str| {
            let sql = "insert into runs values (null, ?, unixepoch() - ? * 86400, ?, '', '')";
            history.connection.execute(sql, params![job, days, outcome]).unwrap();
        };
        add("gone", 400, "done");
        add("quarterly", 200, "done");
        add("quarterly", 100, "done");
        add("hourly", 9, "done");
        (0..150).for_each(|_| add("hourly", 1, "failed"));
        history.prune().unwrap();
        let ids: Vec<_> = history.runs(1000).unwrap().iter().rev().map(|record| record.id).collect();
        assert_eq!(ids, [3, 4].into_iter().chain(55..=154).collect::<Vec<_>>());
    }
}

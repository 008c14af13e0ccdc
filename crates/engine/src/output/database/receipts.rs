//! What a database remembers of its loads. It is written in the same transaction as the rows.
//!
//! `sheetwave_loads` has a row for each file that came from an inbox. `sheetwave_progress` has one for
//! each run that appended, or committed wave by wave, from which `--resume` knows what not to load again.

use super::table::definitions;
use super::target::find_table;
use crate::database::{Dialect, Driver};
use crate::diagnostic::{Error, Result};
use crate::store::Load;
use crate::table::{Cell, Kind, Rows};

/// One of our own tables.
pub struct OwnTable {
    layout: &'static TableDefinition,
    dialect: &'static Dialect,
    /// Its name as SQL spells it, once it is there.
    sql_name: Option<String>,
}

/// Its name, its columns and its primary key. A column without a type is text.
pub struct TableDefinition(&'static str, &'static [(&'static str, &'static str)], &'static [&'static str]);

pub static LOADS: TableDefinition = TableDefinition(
    "sheetwave_loads",
    &[
        ("job", ""),
        ("hash", ""),
        ("arrival", ""),
        ("file", ""),
        ("size", "bigint"),
        ("rows", "bigint"),
        ("loaded_at", ""),
    ],
    &["job", "arrival"],
);

pub static PROGRESS: TableDefinition = TableDefinition(
    "sheetwave_progress",
    &[("job", ""), ("first_hash", ""), ("hash", ""), ("commits", ""), ("state", "")],
    &["job", "first_hash"],
);

impl OwnTable {
    pub fn find(
        driver: &mut dyn Driver,
        dialect: &'static Dialect,
        layout: &'static TableDefinition,
    ) -> Result<OwnTable> {
        Ok(OwnTable { layout, dialect, sql_name: find_table(driver, layout.0)?.map(|table| table.name) })
    }

    fn columns(&self) -> Vec<crate::database::TableColumn> {
        let TableDefinition(_, columns, keys) = self.layout;
        let column = |&(name, sql_type): &(&str, &str)| match sql_type {
            "" => self
                .dialect
                .column(name, &(self.dialect.text_type)(keys.contains(&name).then_some(keys.len()))),
            _ => self.dialect.column(name, sql_type),
        };
        columns.iter().map(column).collect()
    }

    /// Makes it unless it is there, which it may be since another job's load has ended.
    pub fn create(&mut self, driver: &mut dyn Driver) -> Result<()> {
        let TableDefinition(name, _, keys) = self.layout;
        if self.sql_name.is_none() {
            driver.lock(name)?;
            *self = OwnTable::find(driver, self.dialect, self.layout)?;
        }
        if self.sql_name.is_none() {
            let parts =
                format!("{}, primary key ({})", definitions(self.dialect, &self.columns()), keys.join(", "));
            self.sql_name = Some(driver.create(name, &parts)?);
        }
        Ok(())
    }

    /// Notes that it now has its own name.
    pub fn committed(&mut self) {
        if self.sql_name.is_some() {
            self.sql_name = Some(self.layout.0.to_owned());
        }
    }

    /// Some columns of a job's rows.
    fn select(&self, driver: &mut dyn Driver, columns: &str, job: &str) -> Result<Vec<Vec<String>>> {
        let Some(table) = &self.sql_name else { return Ok(Vec::new()) };
        driver.select(&format!("select {columns} from {table} where job = $1"), Some(job))
    }

    fn insert(&self, driver: &mut dyn Driver, rows: &Rows) -> Result<()> {
        let Some(table) = self.sql_name.as_ref().filter(|_| !rows.is_empty()) else { return Ok(()) };
        driver.insert(table, &self.columns(), rows).map_err(|failure| failure.error)
    }

    /// The files that a job has loaded, without their sizes.
    pub fn loads(&self, driver: &mut dyn Driver, job: &str) -> Result<Vec<Load>> {
        let rows = self.select(driver, "job, hash, arrival, file, loaded_at", job)?;
        let rows = rows.into_iter().filter_map(|row| row.try_into().ok());
        let load = |[job, hash, arrival, file, time]: [String; 5]| Load {
            job,
            hash,
            arrival,
            file,
            loaded_at: time.parse().unwrap_or_default(),
            ..Load::default()
        };
        Ok(rows.map(load).collect())
    }

    pub fn add_loads(&self, driver: &mut dyn Driver, loads: &[Load]) -> Result<()> {
        let mut rows = Rows::default();
        for Load { job, hash, arrival, file, size, rows: count, loaded_at } in loads {
            for text in [job, hash, arrival, file] {
                rows.push(Kind::Text, text);
            }
            rows.push(Kind::Integer, &size.to_string());
            rows.push(Kind::Integer, &count.to_string());
            rows.push(Kind::Text, &format!("{loaded_at:.0}"));
            rows.end_row();
        }
        self.insert(driver, &rows)
    }
}

/// How far a run has come. Runs are told apart by their rows, whatever has happened to their sources.
#[derive(Clone, Default)]
struct Mark {
    /// The hash of the rows of its first commit.
    first_hash: String,
    /// The hash of all that it has committed.
    hash: String,
    commits: u64,
    is_finished: bool,
}

/// This run's progress, and that of the run which it resumes.
pub struct Resumption {
    pub table: OwnTable,
    /// A digest of the job's name, params and tables.
    job: String,
    /// With `--resume`, the job's earlier runs. After the first commit, only the one that this goes on from.
    earlier: Vec<Mark>,
    own: Mark,
}

impl Resumption {
    pub fn read(
        driver: &mut dyn Driver,
        dialect: &'static Dialect,
        job: String,
        resume: bool,
    ) -> Result<Resumption> {
        let table = OwnTable::find(driver, dialect, &PROGRESS)?;
        let mut earlier = Vec::new();
        if resume {
            for row in table.select(driver, "first_hash, hash, commits, state", &job)? {
                let (first_hash, hash) = (row[0].clone(), row[1].clone());
                let commits = row[2].parse().unwrap_or(u64::MAX);
                earlier.push(Mark { first_hash, hash, commits, is_finished: row[3] == "finished" });
            }
        }
        Ok(Resumption { table, job, earlier, own: Mark::default() })
    }

    /// Makes the table. Unless it `is_needed`, a user who may not make tables goes on without it.
    pub fn create_table(&mut self, driver: &mut dyn Driver, is_needed: bool) -> Result<()> {
        if self.table.sql_name.is_some() {
            return Ok(());
        }
        driver.execute("savepoint sheetwave")?;
        match self.table.create(driver) {
            Err(error) if is_needed => Err(error.hint("resuming needs the table sheetwave_progress")),
            Err(_) => {
                // MySQL has no savepoint left after `create`, and needs none.
                let _ = driver.execute("rollback to savepoint sheetwave");
                Ok(())
            }
            Ok(()) => Ok(()),
        }
    }

    /// Whether it goes on from a run that committed only some of its waves.
    pub fn is_midway(&self) -> bool {
        self.earlier.iter().any(|mark| !mark.is_finished)
    }

    /// Whether rows that come now may have been committed before.
    pub fn may_be_loaded(&self) -> bool {
        self.earlier.iter().any(|mark| mark.commits > self.own.commits)
    }

    /// Moves on to the next commit, whose rows bring the hash to `hash`. Says whether the resumed run has made it.
    pub fn advance(&mut self, hash: String) -> Result<bool> {
        if self.own.commits == 0 {
            let was_midway = self.is_midway();
            self.earlier.retain(|mark| mark.first_hash == hash);
            if was_midway && self.earlier.is_empty() {
                return Err(rows_changed());
            }
            self.own.first_hash = hash.clone();
        }
        let is_loaded = self.may_be_loaded();
        self.own.commits += 1;
        self.own.hash = hash;
        if self.earlier.iter().any(|mark| mark.commits == self.own.commits && mark.hash != self.own.hash) {
            return Err(rows_changed());
        }
        Ok(is_loaded)
    }

    /// Writes down how far this run has come, in place of any run that was given up.
    pub fn record(&mut self, driver: &mut dyn Driver, is_finished: bool) -> Result<()> {
        if self.may_be_loaded() {
            return Err(rows_changed());
        }
        let Some(table) = &self.table.sql_name else { return Ok(()) };
        let Mark { first_hash, hash, commits, .. } = &self.own;
        // The hash is ours, and hexadecimal.
        let sql = format!(
            "delete from {table} where job = $1 and (state <> 'finished' or first_hash = '{first_hash}')"
        );
        driver.select(&sql, Some(&self.job))?;
        let state = if is_finished { "finished" } else { "unfinished" };
        let mut rows = Rows::default();
        rows.push_row(
            [&self.job, first_hash, hash, &commits.to_string(), state].map(|it| Cell::new(Kind::Text, it)),
        );
        self.table.insert(driver, &rows)
    }
}

fn rows_changed() -> Error {
    Error::failed("the waves that the earlier run committed had other rows than they have now")
        .hint("put the sources back as they were; or delete what it loaded, and run without --resume")
}

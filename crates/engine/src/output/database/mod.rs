//! The output that is a database: each link loads a table, and all of them in one transaction.
//!
//! A link's [`Target`] matches its columns with its table's, and [`TableLimits`] is the step that holds
//! its rows against them. A [`TableLoad`] takes the rows that pass. A plan counts them over a read-only
//! connection; a run sends them, and commits them together with its [`receipts`].

mod check;
mod new_types;
mod receipts;
mod rejects;
mod table;
mod target;

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{RecvTimeoutError, Sender, bounded};

use self::check::TableLimits;
use self::receipts::{LOADS, OwnTable, Resumption};
use self::rejects::RejectsFile;
use self::table::TableLoad;
use self::target::Target;
use super::{Loaded, Output, Records, Table, WriteRejects};
use crate::database::{Access, Address, DatabaseTable, Driver};
use crate::diagnostic::{Cause, Error, ErrorKind, Place, Result};
use crate::job::{DatabaseKind, IfExists, Publish, Resolved, SourceKind, digest};
use crate::parallel::Cancel;
use crate::plan::{Plan, TableAction};
use crate::progress::{EventKind, Progress};
use crate::spill::Spool;
use crate::step::{Origins, Step};
use crate::store::{Begin, Destination, check_unchanged};
use crate::table::{Column, name_key};
use crate::text::{counted, quoted};

fn address(job: &Resolved) -> Result<Address> {
    Address::new(&job.output.path, job.output.password_env.as_deref(), job.folder())
        .ok_or_else(|| Error::invalid("the output is not a database").key("output.path"))
}

fn connect(job: &Resolved, access: Access) -> Result<Box<dyn Driver>> {
    let address = address(job)?;
    address.connect(access).map_err(|error| {
        let key = format!("output.{}", error.key.as_deref().unwrap_or("path"));
        error.key(key).at(Place::file(address.label()))
    })
}

/// The tables and views in a job's output.
pub fn tables(job: &Resolved) -> Result<Vec<DatabaseTable>> {
    connect(job, Access::Look)?.tables()
}

/// The step that checks the `columns` of a link against its table. A table that cannot be loaded has
/// none: the output says why.
pub(super) fn limits(job: &Resolved, link: usize, columns: &[Column]) -> Result<Option<Box<dyn Step>>> {
    let mut driver = connect(job, Access::Look)?;
    let target = Target::new(&mut *driver, address(job)?.dialect(), job, link, columns)?;
    if target.obstacle.is_some() || target.existing.is_some() && job.output.if_exists == IfExists::Fail {
        return Ok(None);
    }
    Ok(Some(Box::new(TableLimits::new(target, columns))))
}

/// The files that a job has loaded. A run also takes the lock on its inboxes.
pub(super) fn loaded(job: &Resolved, run: Option<&Cancel>) -> Result<Loaded> {
    let address = address(job)?;
    let mut lock: Option<Box<dyn Any>> = None;
    if let Some(cancel) = run {
        lock = Some(match DatabaseKind::of(&job.output.path) {
            // SQLite's only lock is the one that the load itself takes.
            Some((DatabaseKind::Sqlite, file)) => {
                Box::new(Destination::new(job, folder_of(file))?.lock_inboxes(cancel)?)
            }
            _ => {
                let mut driver = connect(job, Access::Write)?;
                let _watch = interrupt_on(cancel, &*driver);
                let locked = driver.begin().and_then(|()| driver.lock(&format!("inbox of {}", job.name())));
                cancel.check().and(locked)?;
                Box::new(driver)
            }
        });
    }
    let mut driver = connect(job, Access::Look)?;
    let loads = OwnTable::find(&mut *driver, address.dialect(), &LOADS)?.loads(&mut *driver, &job.name())?;
    Ok(Loaded { loads, _lock: lock })
}

/// The folder part of a path, with its last separator.
fn folder_of(path: &str) -> &str {
    &path[..path.rfind(std::path::is_separator).map_or(0, |slash| slash + 1)]
}

pub(super) fn open(
    job: &Arc<Resolved>,
    begin: Begin,
    spool: &Spool,
    origins: &Origins,
    progress: Option<&Progress>,
) -> Result<Box<dyn Output>> {
    if begin.shard.is_some() {
        return Err(
            Error::invalid("a job that loads a database cannot be sharded").hint("run it as one process")
        );
    }
    let driver = connect(job, if progress.is_some() { Access::Write } else { Access::Look })?;
    let mut output = DatabaseOutput {
        _watch: interrupt_on(&begin.cancel, &*driver),
        driver,
        address: address(job)?,
        job: Arc::clone(job),
        begin,
        spool: spool.clone(),
        origins: origins.clone(),
        progress: progress.cloned(),
        tables: Vec::new(),
        resumption: None,
        loads: None,
        has_begun_rows: false,
        committed_waves: 0,
    };
    if output.is_run() {
        output.begin_transaction().map_err(|error| output.explain(error))?;
    }
    Ok(Box::new(output))
}

/// Stops the driver's statements once the user cancels, for as long as the result is held.
fn interrupt_on(cancel: &Cancel, driver: &dyn Driver) -> Sender<()> {
    let (held, dropped) = bounded(0);
    let (cancel, interrupt) = (cancel.clone(), driver.interrupt());
    std::thread::spawn(move || {
        while dropped.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
            if cancel.check().is_err() {
                interrupt();
            }
        }
    });
    held
}

struct DatabaseOutput {
    _watch: Sender<()>,
    driver: Box<dyn Driver>,
    address: Address,
    job: Arc<Resolved>,
    begin: Begin,
    spool: Spool,
    origins: Origins,
    /// `None` in a plan.
    progress: Option<Progress>,
    /// One for each link that is written, in the job's order.
    tables: Vec<TableLoad>,
    /// Set for a run that could load rows twice if it were run again.
    resumption: Option<Resumption>,
    /// Set for a run with an inbox.
    loads: Option<OwnTable>,
    /// Whether the tables have been made and emptied.
    has_begun_rows: bool,
    committed_waves: u64,
}

impl DatabaseOutput {
    fn is_run(&self) -> bool {
        self.progress.is_some()
    }

    /// An inbox's file is loaded whole or not at all, whatever its waves are.
    fn commits_waves(&self) -> bool {
        self.is_run() && self.job.output.publish == Publish::Each && !self.job.has_inbox()
    }

    /// The names of the tables, in the order that all loads lock them in.
    fn table_names(&self) -> Vec<String> {
        let written = self.job.links.iter().filter(|link| link.is_written());
        let mut names: Vec<String> = written.map(|link| name_key(link.table_name())).collect();
        names.sort();
        names
    }

    fn begin_transaction(&mut self) -> Result<()> {
        self.driver.begin()?;
        for name in self.table_names() {
            // `sales.orders` may be the same table as `orders`.
            self.driver.lock(name.rsplit('.').next().unwrap_or_default())?;
        }
        Ok(())
    }

    /// Names the database in an error that has no place of its own.
    fn explain(&self, error: Error) -> Error {
        match self.begin.cancel.check() {
            Err(cancelled) => cancelled,
            Ok(()) => error.at(Place::file(self.address.label())),
        }
    }

    /// Why a run would stop before its first row.
    fn obstacle(&self) -> Option<Error> {
        let resumes = self.resumption.as_ref().is_some_and(Resumption::is_midway);
        for target in self.tables.iter().map(|table| &table.target) {
            if target.existing.is_some() && self.job.output.if_exists == IfExists::Fail && !resumes {
                let error = Error::failed(format!("the table {} already exists", quoted(&target.name)));
                let hint = "choose another table, or set if_exists to \"append\", \"replace\" or \"merge\"";
                return Some(error.hint(hint).key("output.if_exists"));
            }
        }
        self.tables.iter().find_map(|table| table.target.obstacle.clone())
    }

    /// Why a run would stop after its last row.
    fn late_obstacle(&self) -> Option<Error> {
        for table in &self.tables {
            if table.action == TableAction::Replace && table.records == 0 && !self.job.output.allow_empty {
                let name = quoted(&table.target.name);
                let error =
                    Error::failed(format!("the link has no records, so the table {name} is not replaced"));
                return Some(
                    error.hint("check the sources, or set allow_empty = true").key("output.allow_empty"),
                );
            }
        }
        None
    }

    /// Whether rows can be sent while more are being read. New tables need all their values for their
    /// types. Several tables go in the job's order, for their foreign keys. A query may be reading the
    /// very database, and `--resume` may yet find that the rows are there.
    fn sends_early(&self) -> bool {
        matches!(&self.tables[..], [only] if only.action != TableAction::Create)
            && self.job.links.iter().all(|link| link.reading.kind != SourceKind::Database)
            && !self.resumption.as_ref().is_some_and(Resumption::may_be_loaded)
    }

    /// Sends the rows that wait; all of them if they are the last. The first time, it makes and empties the tables.
    fn send(&mut self, is_last: bool) -> Result<()> {
        let driver = &mut *self.driver;
        if !std::mem::replace(&mut self.has_begun_rows, true) {
            if let Some(resumption) = &mut self.resumption {
                resumption
                    .create_table(driver, self.begin.resume || self.job.output.publish == Publish::Each)?;
            }
            if let Some(loads) = &mut self.loads {
                loads.create(driver)?;
            }
            for table in &mut self.tables {
                table.create(driver)?;
            }
            for table in self.tables.iter_mut().rev() {
                table.delete_old_rows(driver)?;
            }
        }
        for table in &mut self.tables {
            table.send(driver, &self.begin.cancel, is_last)?;
        }
        Ok(())
    }

    /// Puts the rows since the last commit into their tables. False if the run that this one resumes has done so.
    fn load(&mut self) -> Result<bool> {
        let hashes: Vec<u128> = self.tables.iter().map(|table| table.hash.digest128()).collect();
        if let Some(resumption) = &mut self.resumption
            && resumption.advance(digest(&hashes))?
        {
            self.tables.iter_mut().for_each(TableLoad::discard);
            return Ok(false);
        }
        self.send(true)?;
        for table in &mut self.tables {
            table.merge(&mut *self.driver)?;
        }
        Ok(true)
    }

    fn commit(&mut self, is_last: bool) -> Result<()> {
        if let Some(resumption) = &mut self.resumption {
            resumption.record(&mut *self.driver, is_last)?;
        }
        check_unchanged(&self.begin.sources)?;
        self.begin.cancel.check()?;
        self.driver.commit().map_err(|error| match error.kind {
            ErrorKind::ConnectionLost => {
                error.hint("it was committing, so the rows may be there; run it again with --resume")
            }
            _ => error,
        })?;
        self.tables.iter_mut().for_each(TableLoad::committed);
        if let Some(resumption) = &mut self.resumption {
            resumption.table.committed();
        }
        Ok(())
    }

    fn commit_wave(&mut self) -> Result<()> {
        let is_new = self.load()?;
        if is_new {
            self.commit(false)?;
        }
        self.committed_waves += 1;
        if is_new { self.begin_transaction() } else { Ok(()) }
    }

    fn publish_run(&mut self, plan: &mut Plan, rejects: WriteRejects) -> Result<()> {
        self.late_obstacle().map_or(Ok(()), Err)?;
        let rejects_file = RejectsFile::stage(&self.job, &self.begin, plan, rejects)?;
        let is_new = self.committed_waves > 0 || self.load()?;
        if let Some(loads) = &self.loads {
            loads.add_loads(&mut *self.driver, &plan.loads)?;
        }
        if is_new {
            self.commit(true)?;
        }
        if let Some(file) = rejects_file.filter(|_| is_new) {
            file.publish().map_err(|error| error.hint("the rows are in the database all the same"))?;
        }
        self.describe(plan);
        if !is_new {
            *plan = Plan::already_added();
        }
        for table in &plan.tables {
            if let Some(progress) = &self.progress {
                progress.event(EventKind::Staged, format!("loaded {}: {}", table.name, table.effect()));
            }
        }
        Ok(())
    }

    fn publish_plan(&mut self, plan: &mut Plan) -> Result<()> {
        for table in &mut self.tables {
            table.count_existing(&mut *self.driver)?;
        }
        self.describe(plan);
        let inserting = self.tables.iter().filter(|table| table.records > table.updated);
        let lacking = inserting.filter_map(|table| table.target.lacks_required()).next();
        plan.obstacle = self.obstacle().or(self.late_obstacle()).or(lacking);
        Ok(())
    }

    /// The tables that are there, and get rows.
    fn changed(&self) -> Vec<String> {
        let existing = self.tables.iter().filter(|table| table.action != TableAction::Create);
        existing.map(|table| format!("{} in {}", table.target.name, self.job.output.path)).collect()
    }
}

impl Output for DatabaseOutput {
    fn start(&mut self, tables: Arc<[Table]>) -> Result<()> {
        let (job, dialect) = (Arc::clone(&self.job), self.address.dialect());
        for (link, table) in tables.iter().enumerate().filter(|(link, _)| job.links[*link].is_written()) {
            let target = Target::new(&mut *self.driver, dialect, &job, link, &table.columns)?;
            let origins = self.origins.clone();
            self.tables.push(TableLoad::new(
                link,
                target,
                &table.columns,
                origins,
                dialect,
                job.output.if_exists,
            ));
        }
        if !self.is_run() {
            return Ok(());
        }
        if job.has_inbox() {
            self.loads = Some(OwnTable::find(&mut *self.driver, dialect, &LOADS)?);
        } else if job.output.if_exists == IfExists::Append || self.commits_waves() {
            let params: std::collections::BTreeMap<_, _> = job.params.iter().collect();
            let key = digest(&(job.name(), params, self.table_names()));
            // What was loaded into a table that has since been dropped counts for nothing.
            let resumes =
                self.begin.resume && self.tables.iter().any(|table| table.action != TableAction::Create);
            self.resumption = Some(Resumption::read(&mut *self.driver, dialect, key, resumes)?);
        }
        self.obstacle().map_or(Ok(()), Err)?;
        self.begin.agreed.as_ref().map_or(Ok(()), |agreed| agreed.check(&self.changed(), &[]))
    }

    fn add(&mut self, records: Records) -> Result<()> {
        let is_run = self.is_run();
        let Some(index) = self.tables.iter().position(|table| table.link == records.link) else {
            return Ok(());
        };
        if !is_run {
            return self.tables[index].count(records.batch, records.range);
        }
        if !self.tables[index].add(records.batch, records.range) {
            Ok(())
        } else if self.sends_early() {
            self.send(false).map_err(|error| self.explain(error))
        } else {
            self.tables[index].set_aside(&self.spool)
        }
    }

    fn end_wave(&mut self, _may_be_late: bool) -> Result<()> {
        if self.commits_waves() { self.commit_wave().map_err(|error| self.explain(error)) } else { Ok(()) }
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }

    fn describe(&self, plan: &mut Plan) {
        plan.tables =
            self.tables.iter().map(|table| table.describe(&self.job.links[table.link].name)).collect();
        plan.replaced = self.changed();
        plan.rejects_file = (plan.rejected() > 0).then(|| rejects::path(&self.job));
    }

    fn publish(&mut self, plan: &mut Plan, rejects: WriteRejects) -> Result<()> {
        let outcome = if self.is_run() { self.publish_run(plan, rejects) } else { self.publish_plan(plan) };
        outcome.map_err(|error| self.explain(error))
    }

    fn abandon(self: Box<Self>, error: Error) -> Error {
        if self.committed_waves == 0 || error.cause == Cause::Invalid {
            return error;
        }
        let stay = format!(
            "what was committed stays: {}; --resume goes on after it",
            counted(self.committed_waves, "wave")
        );
        let hint = error.hint.as_ref().map_or(stay.clone(), |hint| format!("{hint}; {stay}"));
        error.hint(hint)
    }
}

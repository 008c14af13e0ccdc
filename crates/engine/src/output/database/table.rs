//! One link's rows on their way into its table.

use std::ops::Range;
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3;

use super::check::Fitter;
use super::new_types::NewTypes;
use super::target::Target;
use crate::database::{Dialect, Driver, Merge, Query, Receiver, TableColumn, Value};
use crate::diagnostic::{Error, Place, Result};
use crate::job::IfExists;
use crate::parallel::{Cancel, Ordered};
use crate::plan::{PlanColumn, PlanTable, TableAction};
use crate::spill::{Index, Spool, Stored};
use crate::step::Origins;
use crate::table::{Batch, Cell, Column, Kind};
use crate::text::quoted;

/// The weight of the rows that are sent, or set aside, at a time.
const CHUNK: usize = 1 << 20;

pub struct TableLoad {
    pub link: usize,
    pub target: Target,
    pub action: TableAction,
    pub records: u64,
    /// Of the records, those that have a row with their key in the table.
    pub updated: u64,
    /// The rows that the table had, if they are replaced.
    pub deleted: u64,
    /// A hash of all its records so far.
    pub hash: Xxh3,
    dialect: &'static Dialect,
    /// The names of the link's columns.
    names: Vec<String>,
    origins: Origins,
    /// Until a new table is made, what its types may be.
    new_types: Option<NewTypes>,
    /// The table that rows are inserted into, as SQL spells it.
    receiver: String,
    /// The rows that are not sent yet: those being fitted, those set aside, and then the latest.
    fitting: Ordered<Result<Batch>>,
    waiting: Vec<Stored>,
    latest: Batch,
    /// In a plan of a merge, the records' keys.
    keys: Index,
}

impl TableLoad {
    pub fn new(
        link: usize,
        target: Target,
        columns: &[Column],
        origins: Origins,
        dialect: &'static Dialect,
        if_exists: IfExists,
    ) -> TableLoad {
        let action = match if_exists {
            _ if target.existing.is_none() => TableAction::Create,
            IfExists::Fail | IfExists::Append => TableAction::Append,
            IfExists::Replace => TableAction::Replace,
            IfExists::Merge => TableAction::Merge,
        };
        TableLoad {
            link,
            action,
            records: 0,
            updated: 0,
            deleted: 0,
            hash: Xxh3::new(),
            dialect,
            names: columns.iter().map(|column| column.name.clone()).collect(),
            origins,
            new_types: target.existing.is_none().then(|| NewTypes::new(dialect, columns)),
            receiver: target.sql_name.clone(),
            target,
            fitting: Ordered::default(),
            waiting: Vec::new(),
            latest: Batch::default(),
            keys: Index::default(),
        }
    }

    /// Takes records in a plan, which keeps only what it needs to describe the load.
    pub fn count(&mut self, batch: &Batch, range: Range<usize>) -> Result<()> {
        self.records += range.len() as u64;
        for row in range.map(|index| batch.rows.row(index)) {
            if let Some(types) = &mut self.new_types {
                types.observe(row);
            } else if self.action == TableAction::Merge
                && let Some(key) = self.target.key(|nth| row.cell(self.target.keys[nth]))
            {
                self.keys.insert(&key, 0)?;
            }
        }
        Ok(())
    }

    /// Takes records in a run. Says whether enough have come to send them, or to set them aside.
    pub fn add(&mut self, batch: &Batch, range: Range<usize>) -> bool {
        self.records += range.len() as u64;
        if let Some(types) = &mut self.new_types {
            for index in range.clone() {
                types.observe(batch.rows.row(index));
            }
        }
        let before = self.latest.rows.weight();
        self.latest.extend(batch, range);
        self.hash.update(&self.latest.rows.packed().as_bytes()[before..]);
        self.latest.rows.weight() >= CHUNK
    }

    pub fn set_aside(&mut self, spool: &Spool) -> Result<()> {
        self.waiting.push(spool.put_batch(&self.latest)?);
        self.latest.clear();
        Ok(())
    }

    /// Forgets the rows that are not sent yet.
    pub fn discard(&mut self) {
        self.fitting = Ordered::default();
        self.waiting.clear();
        self.latest = Batch::default();
    }

    fn stage(&self) -> String {
        format!("sheetwave_stage_{}", self.link)
    }

    fn is_staged(&self) -> bool {
        self.action == TableAction::Merge
    }

    fn key_list(&self) -> String {
        self.dialect.list(self.target.keys.iter().map(|&key| &self.target.columns[key]))
    }

    /// Makes the tables that the load needs. In MySQL that commits, so it comes before any change to rows.
    pub fn create(&mut self, driver: &mut dyn Driver) -> Result<()> {
        if let Some(types) = self.new_types.take() {
            self.target.columns = types.choose(&self.target.columns);
            let mut parts = definitions(self.dialect, &self.target.columns);
            if !self.target.keys.is_empty() {
                parts += &format!(", primary key ({})", self.key_list());
            }
            self.receiver = driver.create(&self.target.sql_name, &parts)?;
        } else if self.is_staged() {
            self.receiver = self.stage();
            driver.create_stage(
                &self.receiver,
                &self.target.sql_name,
                &self.target.columns,
                &self.target.keys,
            )?;
        }
        Ok(())
    }

    /// `truncate` would be faster, but MySQL cannot undo it, and in PostgreSQL readers may see an empty table.
    pub fn delete_old_rows(&mut self, driver: &mut dyn Driver) -> Result<()> {
        if self.action == TableAction::Replace {
            self.deleted = driver.execute(&format!("delete from {}", self.target.sql_name))?;
        }
        Ok(())
    }

    /// Sends the rows that wait. The last chunk is only made ready, unless `is_last`: the next one is then
    /// fitted to the table on another core while the server takes this one.
    pub fn send(&mut self, driver: &mut dyn Driver, cancel: &Cancel, is_last: bool) -> Result<()> {
        let fitter = Arc::new(Fitter {
            table: self.target.name.clone(),
            columns: self.target.columns.clone(),
            names: self.names.clone(),
            origins: self.origins.clone(),
        });
        for stored in std::mem::take(&mut self.waiting) {
            cancel.check()?;
            let fitter = Arc::clone(&fitter);
            self.fitting.push(move || fitter.fit(stored.batch()?));
            self.insert_fitted(driver, 1)?;
        }
        let latest = std::mem::take(&mut self.latest);
        if !latest.is_empty() {
            self.fitting.push(move || fitter.fit(latest));
        }
        self.insert_fitted(driver, if is_last { 0 } else { 1 })
    }

    /// Inserts all the chunks that are being fitted, but for the last `kept`.
    fn insert_fitted(&mut self, driver: &mut dyn Driver, kept: usize) -> Result<()> {
        while self.fitting.len() > kept
            && let Some(batch) = self.fitting.pop()
        {
            self.insert(driver, &batch?)?;
        }
        Ok(())
    }

    fn insert(&self, driver: &mut dyn Driver, batch: &Batch) -> Result<()> {
        let columns = &self.target.columns;
        driver.insert(&self.receiver, columns, &batch.rows).map_err(|failure| {
            let Some(&place) = failure.row.and_then(|row| batch.places.get(row)) else {
                return failure.error;
            };
            let column = columns.iter().position(|column| Some(&column.name) == failure.column.as_ref());
            failure
                .error
                .at(Place { column: column.map(|it| self.names[it].clone()), ..self.origins.place(place) })
        })
    }

    /// Moves the staged rows of a merge into the table.
    pub fn merge(&mut self, driver: &mut dyn Driver) -> Result<()> {
        if !self.is_staged() {
            return Ok(());
        }
        let (stage, keys) = (self.stage(), self.key_list());
        // A collation may take keys as the same that the link's step has told apart, such as é and e.
        let repeated = format!("select '' from {stage} group by {keys} having count(*) > 1 limit 1");
        if !driver.select(&repeated, None)?.is_empty() {
            return Err(Error::failed(format!(
                "{} takes two merge_on keys as the same",
                quoted(&self.target.name)
            ))
            .hint("look for keys that differ only in accents or spaces")
            .key("merge_on"));
        }
        let (mut same_key, mut updated) = (Vec::new(), Vec::new());
        for (index, column) in self.target.columns.iter().enumerate() {
            let name = self.dialect.quoted(&column.name);
            if self.target.keys.contains(&index) {
                same_key.push(format!("t.{name} = s.{name}"));
            } else {
                updated.push(name);
            }
        }
        let merge = Merge {
            table: self.target.sql_name.clone(),
            columns: self.dialect.list(&self.target.columns),
            same_key: same_key.join(" and "),
            stage,
            updated,
        };
        let [update, delete_used, insert_rest] = (self.dialect.merge)(&merge);
        if !merge.updated.is_empty() {
            driver.execute(&update)?;
        }
        self.updated += driver.execute(&delete_used)?;
        // MySQL refuses an insert that lacks a required column even if it has no rows.
        if !driver.select(&format!("select '' from {} limit 1", merge.stage), None)?.is_empty() {
            self.target.lacks_required().map_or(Ok(()), Err)?;
            driver.execute(&insert_rest)?;
            driver.execute(&format!("delete from {}", merge.stage))?;
        }
        Ok(())
    }

    /// Notes that a new table now has its own name.
    pub fn committed(&mut self) {
        if !self.is_staged() {
            self.receiver = self.target.sql_name.clone();
        }
    }

    /// Counts, for a plan, the rows that would be deleted or updated.
    pub fn count_existing(&mut self, driver: &mut dyn Driver) -> Result<()> {
        let table = &self.target.sql_name;
        if self.action == TableAction::Replace {
            let rows = driver.select(&format!("select cast(count(*) as char(20)) from {table}"), None)?;
            self.deleted = rows.concat().concat().trim().parse().unwrap_or_default();
        } else if self.action == TableAction::Merge && self.target.obstacle.is_none() {
            let query = Query { sql: format!("select {} from {table}", self.key_list()), ..Query::default() };
            let mut matches =
                Matches { target: &self.target, keys: &mut self.keys, row: Vec::new(), count: 0 };
            driver.read(&query, &mut matches)?;
            self.updated = matches.count;
        }
        Ok(())
    }

    pub fn describe(&self, link: &str) -> PlanTable {
        let target = &self.target;
        let fed =
            self.new_types.as_ref().map_or(target.columns.clone(), |types| types.choose(&target.columns));
        let mut columns = Vec::new();
        for (index, column) in
            fed.into_iter().enumerate().filter(|(index, _)| !target.unmatched.contains(index))
        {
            let (from, key) = (Some(self.names[index].clone()), target.keys.contains(&index));
            columns.push(PlanColumn { name: column.name, sql_type: column.type_name, from, key });
        }
        for TableColumn { name, type_name, .. } in target.unfed.iter().cloned() {
            columns.push(PlanColumn { name, sql_type: type_name, from: None, key: false });
        }
        PlanTable {
            name: target.name.clone(),
            link: link.to_owned(),
            action: self.action,
            records: self.records,
            inserted: self.records - self.updated,
            updated: self.updated,
            deleted: self.deleted,
            columns,
            unmatched: target.unmatched.iter().map(|&index| self.names[index].clone()).collect(),
        }
    }
}

/// Columns as `create table` lists them.
pub fn definitions(dialect: &Dialect, columns: &[TableColumn]) -> String {
    let parts = columns.iter().map(|column| format!("{} {}", dialect.quoted(&column.name), column.type_name));
    parts.collect::<Vec<_>>().join(", ")
}

/// Takes the keys of a table's rows, and counts the records that have one of them.
struct Matches<'a> {
    target: &'a Target,
    /// The number of a key is 1 once it has been counted.
    keys: &'a mut Index,
    row: Vec<(Kind, String)>,
    count: u64,
}

impl Receiver for Matches<'_> {
    fn start(&mut self, _: Vec<(String, Kind)>) -> Result<()> {
        Ok(())
    }

    fn value(&mut self, _: usize, value: Value) {
        self.row.push(match value {
            Value::Null => (Kind::Empty, String::new()),
            Value::Integer(number) => (Kind::Integer, number.to_string()),
            Value::Real(number) => (Kind::Number, format!("{number:e}")),
            Value::Typed(kind, text) => (kind, text.to_owned()),
            Value::Json(text) | Value::Untypable(text) => (Kind::Text, text.to_owned()),
            Value::Text(bytes) => (Kind::Text, String::from_utf8_lossy(bytes).into_owned()),
            Value::Binary(bytes) => {
                (Kind::Text, bytes.iter().fold("0x".to_owned(), |text, byte| text + &format!("{byte:02x}")))
            }
        });
    }

    fn end_row(&mut self) -> Result<()> {
        if let Some(key) = self.target.key(|nth| Cell::new(self.row[nth].0, &self.row[nth].1))
            && self.keys.get(&key)? == Some(0)
        {
            self.keys.insert(&key, 1)?;
            self.count += 1;
        }
        self.row.clear();
        Ok(())
    }
}

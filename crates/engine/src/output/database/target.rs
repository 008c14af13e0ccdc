//! The table that a link loads, and which of the link's columns feeds which of the table's.

use crate::database::{DatabaseTable, Dialect, Driver, TableColumn};
use crate::diagnostic::{Error, ErrorKind, Result};
use crate::job::{IfExists, Resolved};
use crate::step::position_of;
use crate::table::{Column, name_key};
use crate::text::{did_you_mean, grouped, quoted};

/// A link's table, as it is before the load.
pub struct Target {
    /// Its name, as plans show it.
    pub name: String,
    /// The same, as SQL spells it.
    pub sql_name: String,
    /// `None` if it is to be made.
    pub existing: Option<DatabaseTable>,
    /// For each of the link's columns, the one that it feeds. Those of a new table are text, until
    /// their values are known.
    pub columns: Vec<TableColumn>,
    /// The table's other columns.
    pub unfed: Vec<TableColumn>,
    /// The link's columns that the table lacks.
    pub unmatched: Vec<usize>,
    /// The columns of `merge_on`.
    pub keys: Vec<usize>,
    /// Why the link cannot be loaded into it.
    pub obstacle: Option<Error>,
}

/// The item with exactly this name, or else the only one whose name differs in letter case.
fn find<'a, T>(items: &'a [T], name: &str, name_of: impl Fn(&'a T) -> &'a str) -> Option<usize> {
    if let Some(exact) = items.iter().position(|item| name_of(item) == name) {
        return Some(exact);
    }
    let mut alike = (0..items.len()).filter(|&index| name_key(name_of(&items[index])) == name_key(name));
    alike.next().filter(|_| alike.next().is_none())
}

/// The table that a link's `table` names.
pub fn find_table(driver: &mut dyn Driver, name: &str) -> Result<Option<DatabaseTable>> {
    let tables = driver.tables()?;
    let found = find(&tables, name, |it| &it.plain_name).or_else(|| find(&tables, name, |it| &it.full_name));
    Ok(found.map(|index| tables[index].clone()))
}

impl Target {
    /// `columns` are those that the link writes.
    pub fn new(
        driver: &mut dyn Driver,
        dialect: &Dialect,
        job: &Resolved,
        link: usize,
        columns: &[Column],
    ) -> Result<Target> {
        let name = job.links[link].table_name();
        let mut keys = Vec::new();
        for key in &job.links[link].merge_on {
            keys.push(position_of(columns, key).map_err(|error| error.key("merge_on").in_link(link))?);
        }
        let mut target = Target {
            name: name.to_owned(),
            sql_name: String::new(),
            existing: find_table(driver, name)?,
            columns: Vec::new(),
            unfed: Vec::new(),
            unmatched: Vec::new(),
            keys,
            obstacle: None,
        };
        for (index, column) in columns.iter().enumerate() {
            let key_count = target.keys.contains(&index).then_some(target.keys.len());
            target.columns.push(dialect.column(&column.name, &(dialect.text_type)(key_count)));
        }
        let obstacle = match target.existing.clone() {
            Some(table) => target.match_with(driver, &table, job.output.if_exists)?,
            None => target.name_anew(driver, dialect)?,
        };
        target.obstacle = obstacle.map(|error| error.in_link(link));
        Ok(target)
    }

    /// Names a new table, and says why it cannot be made if it cannot.
    fn name_anew(&mut self, driver: &mut dyn Driver, dialect: &Dialect) -> Result<Option<Error>> {
        let (schema, name) = driver.split_schema(&self.name)?;
        self.sql_name = match schema {
            Some(schema) => format!("{}.{}", dialect.quoted(schema), dialect.quoted(name)),
            None => dialect.quoted(name),
        };
        // PostgreSQL would cut a long name short.
        let bad_name = |name: &str| {
            let most = dialect.longest_name;
            let fault = match name.len() > most {
                true => format!("is longer than the database's {most} bytes"),
                false if name.contains('\0') => "holds a NUL character".to_owned(),
                false => return None,
            };
            Some(Error::failed(format!("the name {} {fault}", quoted(name))))
        };
        if let Some(error) = bad_name(name) {
            return Ok(Some(error.hint("give the link another table").key("table")));
        }
        if let Some(error) = self.columns.iter().find_map(|column| bad_name(&column.name)) {
            return Ok(Some(error.hint("give it another name in columns").key("columns")));
        }
        if self.columns.is_empty() || self.columns.len() > dialect.most_columns {
            let (count, most) = (grouped(self.columns.len() as u64), grouped(dialect.most_columns as u64));
            let error = Error::failed(format!("the link has {count} columns, and a table has 1 to {most}"));
            return Ok(Some(error.hint("list those to load in columns").key("columns")));
        }
        Ok(None)
    }

    /// Finds the table's column for each of the link's, and says why they do not go together if they do not.
    fn match_with(
        &mut self,
        driver: &mut dyn Driver,
        table: &DatabaseTable,
        if_exists: IfExists,
    ) -> Result<Option<Error>> {
        self.name = table.plain_name.clone();
        self.sql_name = table.name.clone();
        self.unfed = driver.columns(table)?;
        for (index, column) in self.columns.iter_mut().enumerate() {
            match find(&self.unfed, &column.name, |it| &it.name) {
                Some(found) => *column = self.unfed.remove(found),
                None => self.unmatched.push(index),
            }
        }
        let name = quoted(&self.name);
        if let Some(&index) = self.unmatched.first() {
            let missing = &self.columns[index].name;
            let mut hint = "rename it or leave it out in columns, or add it to the table".to_owned();
            if !self.unfed.is_empty() {
                let others: Vec<&str> = self.unfed.iter().map(|column| column.name.as_str()).collect();
                hint += &format!("; {}", did_you_mean(missing, &others));
            }
            let error = Error::failed(format!("the table {name} has no column {}", quoted(missing)));
            let unfed = self.unfed.iter().filter(|column| !column.is_generated);
            let kind =
                ErrorKind::NoPlaceFor(missing.clone(), unfed.map(|column| column.name.clone()).collect());
            return Ok(Some(error.of_kind(kind).hint(hint).key("columns")));
        }
        if let Some(column) = self.columns.iter().find(|column| column.is_generated) {
            let error =
                Error::failed(format!("the table {name} computes its column {}", quoted(&column.name)));
            return Ok(Some(error.hint("leave it out in columns").key("columns")));
        }
        // A merge may only update, and then needs no such column.
        if if_exists != IfExists::Merge
            && let Some(error) = self.lacks_required()
        {
            return Ok(Some(error));
        }
        if if_exists == IfExists::Replace
            && let Some(other) = driver.cascades_to(table)?
        {
            let error =
                Error::failed(format!("deleting the rows of {name} would delete or change those of {other}"));
            return Ok(Some(error.hint("use if_exists = \"merge\", with merge_on").key("output.if_exists")));
        }
        Ok(None)
    }

    /// Why no row can be inserted, if the link lacks a column that must have a value.
    pub fn lacks_required(&self) -> Option<Error> {
        let column = self.unfed.iter().find(|it| it.is_required && !it.has_default && !it.is_generated)?;
        let message = format!("the table {} needs a value in {}", quoted(&self.name), quoted(&column.name));
        Some(Error::failed(message).hint("give the link a column of that name").key("columns"))
    }
}

//! The shell of each output file, which says what is there before any row is placed.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::diagnostic::{Error, Place, Result};
use crate::job::{OutputFormat, Resolved};
use crate::ooxml::{Element, Package};
use crate::output::encrypted::{Password, with_password};
use crate::output::parquet_shell::ParquetShell;
use crate::output::template::{self, Role, UserWorkbook};
use crate::output::text::TextShell;
use crate::output::xlsx::NewWorkbook;
use crate::output::{Shell, Table};
use crate::route::naming::{LabelledSheet, VALUES_PROPERTY};
use crate::route::placement::{Room, Sites};
use crate::store::{Destination, Entry, Transaction};

/// The most workbooks that stay open while they wait for the rows that are appended to them.
const MAX_OPEN_WORKBOOKS: usize = 32;

/// The shell of one file.
#[derive(Clone)]
pub struct FileShell {
    pub shell: Arc<dyn Shell>,
    /// Whether it starts from a file that is there.
    pub appends: bool,
}

/// Makes the shell of each file of a job.
pub struct Shells {
    /// A run's hold on its destination; `None` for a plan, and for standard output.
    pub transaction: Option<Arc<Transaction>>,
    job: Arc<Resolved>,
    destination: Destination,
    password: Option<Password>,
    /// The addresses of the sources and the template.
    inputs: HashSet<String>,
    tables: Arc<[Table]>,
    /// That of every file which starts afresh, once the tables are known.
    fresh: Option<Arc<dyn Shell>>,
    /// When appending, those of the open files.
    open: HashMap<String, FileShell>,
    /// Each workbook that stays open holds a clone.
    ticket: Arc<()>,
}

impl Shells {
    pub fn new(
        job: &Arc<Resolved>,
        destination: Destination,
        transaction: Option<Arc<Transaction>>,
        inputs: &[Entry],
    ) -> Result<Shells> {
        Ok(Shells {
            transaction,
            job: Arc::clone(job),
            destination,
            password: Password::of(job)?,
            inputs: inputs.iter().map(|input| input.path.clone()).collect(),
            tables: Arc::default(),
            fresh: None,
            open: HashMap::new(),
            ticket: Arc::default(),
        })
    }

    /// Learns what the links write. No shell can be asked for before this.
    pub fn start(&mut self, tables: &Arc<[Table]>) -> Result<()> {
        let job = &self.job;
        let fresh: Arc<dyn Shell> = match (job.format, template::entry(job)?) {
            (OutputFormat::Xlsx, Some(entry)) => {
                Arc::new(UserWorkbook::open(job, tables, entry, self.password.clone(), Role::Template)?)
            }
            (OutputFormat::Xlsx, None) => Arc::new(NewWorkbook::new(job, tables)?),
            (OutputFormat::Parquet, _) => Arc::new(ParquetShell(Arc::clone(tables))),
            _ => Arc::new(TextShell::new(job, tables, None)?),
        };
        self.fresh = Some(with_password(fresh, self.password.clone()));
        self.tables = Arc::clone(tables);
        Ok(())
    }

    /// The shell of a file that starts afresh.
    pub fn fresh(&self) -> Arc<dyn Shell> {
        self.fresh.clone().expect("an output is started before it is used")
    }

    /// The shell of the file at `path`.
    pub fn of(&mut self, path: &str) -> Result<FileShell> {
        if let Some(known) = self.open.get(path) {
            return Ok(known.clone());
        }
        let shell = match self.existing(path)? {
            Some(entry) => FileShell { shell: self.appending(entry)?, appends: true },
            None => FileShell { shell: self.fresh(), appends: false },
        };
        if self.appends() {
            self.open.insert(path.to_owned(), shell.clone());
        }
        Ok(shell)
    }

    /// Lets go of a file that is closed.
    pub fn forget(&mut self, path: &str) {
        self.open.remove(path);
    }

    fn appending(&self, existing: Entry) -> Result<Arc<dyn Shell>> {
        match self.job.format {
            OutputFormat::Xlsx => {
                let may_stay_open = Arc::strong_count(&self.ticket) <= MAX_OPEN_WORKBOOKS;
                let role = Role::AppendedTo(may_stay_open.then(|| Arc::clone(&self.ticket)));
                let shell =
                    UserWorkbook::open(&self.job, &self.tables, existing, self.password.clone(), role)?;
                Ok(with_password(Arc::new(shell), self.password.clone()))
            }
            OutputFormat::Parquet => Err(Error::invalid("rows cannot be appended to a Parquet file")
                .hint("write each run's rows to a file of their own, with a {param} in the path")
                .key("output.if_exists")),
            _ => Ok(Arc::new(TextShell::new(&self.job, &self.tables, Some(existing))?)),
        }
    }

    /// A file that this very run has published, before it was resumed, does not count: it was new.
    fn existing(&self, path: &str) -> Result<Option<Entry>> {
        let is_new = !self.appends() || self.transaction.as_ref().is_some_and(|run| run.is_published(path));
        if is_new { Ok(None) } else { self.destination.existing(path) }
    }
}

impl Sites for Shells {
    fn appends(&self) -> bool {
        self.destination.appends()
    }

    fn names_in(&mut self, folder: &str) -> Result<Vec<String>> {
        self.destination.names_in(folder)
    }

    fn is_appended_to(&mut self, path: &str) -> Result<bool> {
        let has_grown = self.transaction.as_ref().is_some_and(|run| run.has_grown(path));
        Ok(has_grown || self.existing(path)?.is_some())
    }

    fn own_sheet(&mut self, path: &str, link: usize) -> Result<Option<String>> {
        Ok(self.of(path)?.shell.own_sheet(link))
    }

    fn sheets_in(&mut self, path: &str) -> Result<Option<Vec<LabelledSheet>>> {
        let FileShell { shell, appends } = self.of(path)?;
        appends.then(|| shell.sheets()).transpose()
    }

    fn is_input(&mut self, path: &str) -> Result<bool> {
        Ok(self.inputs.contains(&self.destination.address(path)?))
    }

    fn recorded_values(&mut self, path: &str) -> Result<Option<String>> {
        let Some(entry) = self.destination.existing(path)? else { return Ok(None) };
        let open = || match (Package::open(entry.file()?), &self.password) {
            (Err(_), Some(password)) => Package::open(password.decrypt(entry.file()?)?),
            (package, _) => package,
        };
        let hint = "it is opened to see which value's rows it has; if it is not needed, move it away";
        let package = open().map_err(|error| error.at(Place::file(path)).hint(hint))?;
        for part in package.related("", "custom-properties")? {
            let properties = package.document(&part)?;
            if let Some(property) = properties.children().find(|it| it.string("name") == VALUES_PROPERTY) {
                return Ok(property.children().next().map(Element::text));
            }
        }
        Ok(None)
    }

    fn room(&mut self, path: &str, link: usize, sheet: &str) -> Result<Room> {
        self.of(path)?.shell.room(link, sheet).map_err(|error| error.in_link(link))
    }
}

//! The shell of each output file, which says what is there before any row is placed.

use std::collections::HashMap;
use std::sync::Arc;

use crate::diagnostic::Result;
use crate::output::{Shell, Shells};
use crate::route::naming::LabelledSheet;
use crate::route::placement::{Room, Sites};
use crate::store::{Destination, Entry, Transaction};

/// Where a job's files go, and the hold that a run has on that.
pub struct Outlet {
    pub destination: Destination,
    pub transaction: Option<Arc<Transaction>>,
}

/// The shells of a job's files.
pub struct Files {
    shells: Shells,
    outlet: Outlet,
    /// When appending, each open file's shell, and whether it starts from an existing file.
    open: HashMap<String, (Arc<dyn Shell>, bool)>,
}

impl Files {
    pub fn new(shells: Shells, outlet: Outlet) -> Self {
        Files { shells, outlet, open: HashMap::new() }
    }

    /// The shell of the file at `path`, and whether it appends to a file that is there.
    pub fn shell(&mut self, path: &str) -> Result<(Arc<dyn Shell>, bool)> {
        if let Some(known) = self.open.get(path) {
            return Ok(known.clone());
        }
        let shell = match self.existing(path)? {
            Some(entry) => (self.shells.appending(entry)?, true),
            None => (self.shells.fresh(), false),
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

    /// A file that this very run has published, before it was resumed, does not count: it was new.
    fn existing(&self, path: &str) -> Result<Option<Entry>> {
        let Outlet { destination, transaction } = &self.outlet;
        let is_new = !self.appends() || transaction.as_ref().is_some_and(|run| run.is_published(path));
        if is_new { Ok(None) } else { destination.existing(path) }
    }
}

impl Sites for Files {
    fn appends(&self) -> bool {
        self.outlet.destination.appends()
    }

    fn names_in(&mut self, folder: &str) -> Result<Vec<String>> {
        self.outlet.destination.names_in(folder)
    }

    fn is_appended_to(&mut self, path: &str) -> Result<bool> {
        let has_grown = self.outlet.transaction.as_ref().is_some_and(|run| run.has_grown(path));
        Ok(has_grown || self.existing(path)?.is_some())
    }

    fn own_sheet(&mut self, path: &str, link: usize) -> Result<Option<String>> {
        Ok(self.shell(path)?.0.own_sheet(link))
    }

    fn sheets_in(&mut self, path: &str) -> Result<Option<Vec<LabelledSheet>>> {
        let (shell, appends) = self.shell(path)?;
        appends.then(|| shell.sheets()).transpose()
    }

    fn room(&mut self, path: &str, link: usize, sheet: &str) -> Result<Room> {
        self.shell(path)?.0.room(link, sheet).map_err(|error| error.in_link(link))
    }
}

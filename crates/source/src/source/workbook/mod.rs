//! Workbooks as a source.
//!
//! `formats` gives any format's cells. `resolve` turns a link's ranges into sheets and areas,
//! `layout` settles each one's header and columns, `walk` visits its records (both ask the table
//! finder, through `grid`), `takes` supplies the
//! metadata columns, `records` makes batches, and `reader` joins the tables. `form` reads a link
//! that takes only single values, which `labelled` finds by the text beside them.

mod cover;
mod cursor;
mod form;
mod formats;
mod grid;
mod labelled;
mod layout;
mod overview;
mod reader;
mod records;
mod resolve;
mod sample;
mod takes;
mod walk;

pub use formats::{Name, Properties, Sheet, Table, Value};
pub use labelled::{CellLabel, Labelled, check_unmoved};
pub use overview::{Fit, Roles, SheetView, Suggestion, Window, fits};

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::{Request, Source};
use crate::diagnostic::{Place, Result};
use crate::job::Reading;
use crate::range::Block;
use crate::store::Entry;
use crate::table::name_key;
use formats::{Book, Extras};

/// Opens a workbook as a table. Its content tells its format, whatever its name says.
pub fn open(entry: &Entry, request: &Request) -> Result<Box<dyn Source>> {
    Workbook::open(entry, request.link())?.read(request)
}

/// An open workbook. Clones share it.
#[derive(Clone)]
pub struct Workbook(Arc<Shared>);

struct Shared {
    entry: Entry,
    book: Box<dyn Book>,
    /// The sheets that have each name, whatever its case and outer spaces.
    sheets_by_name: HashMap<String, Vec<usize>>,
    names: Vec<Name>,
    /// For each sheet, the places in `names` of those whose cells start on it.
    names_by_sheet: Vec<Vec<usize>>,
    /// The extras last asked for, which cost a pass over their sheet.
    extras: Mutex<Option<(usize, Arc<Extras>)>>,
}

impl Workbook {
    /// Opens a file with the link's password.
    pub fn open(entry: &Entry, link: &Reading) -> Result<Workbook> {
        let book = formats::open(entry.file()?, &entry.label, link);
        let book = book.map_err(|error| error.at(Place::file(&entry.label)))?;
        let mut sheets_by_name: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, sheet) in book.sheets().iter().enumerate() {
            sheets_by_name.entry(name_key(&sheet.name)).or_default().push(index);
        }
        let mut names = book.names().to_vec();
        let mut names_by_sheet = vec![Vec::new(); book.sheets().len()];
        for (index, name) in names.iter_mut().enumerate() {
            name.scope.take_if(|sheet| *sheet >= book.sheets().len());
            let sheet_of = |block: &Block| Some(sheets_by_name.get(&name_key(block.sheet.as_ref()?))?[0]);
            let sheets: Option<Vec<usize>> = name.blocks.iter().flatten().map(sheet_of).collect();
            match sheets.as_deref() {
                Some([first, ..]) => names_by_sheet[*first].push(index),
                _ => name.blocks = None,
            }
        }
        let (entry, extras) = (entry.clone(), Mutex::default());
        Ok(Workbook(Arc::new(Shared { entry, book, sheets_by_name, names, names_by_sheet, extras })))
    }

    /// Reads what a link asks of it.
    pub fn read(&self, request: &Request) -> Result<Box<dyn Source>> {
        let placed = |error: crate::diagnostic::Error| error.at(self.place(None));
        let source: Box<dyn Source> = if form::is_form(request.link()) {
            Box::new(form::Form::open(self, request).map_err(placed)?)
        } else {
            Box::new(reader::Reader::open(self, request).map_err(placed)?)
        };
        // Among several files, all their sheets are compared at once.
        if request.files()?.len() == 1 {
            check_unmoved(&[source.cell_labels()]).into_iter().collect::<Result<()>>()?;
        }
        Ok(source)
    }

    /// Its sheets, in the order of their tabs.
    pub fn sheets(&self) -> &[Sheet] {
        self.book().sheets()
    }

    /// The defined names that stand for cells, less Excel's own bookkeeping.
    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.0.names.iter().filter(|name| name.is_offered())
    }

    /// Those whose cells start on a sheet.
    fn names_on(&self, sheet: usize) -> impl Iterator<Item = &Name> {
        self.0.names_by_sheet[sheet]
            .iter()
            .map(|&index| &self.0.names[index])
            .filter(|name| name.is_offered())
    }

    /// The sheets with this name, whatever its case and outer spaces.
    fn sheets_called(&self, name: &str) -> &[usize] {
        self.0.sheets_by_name.get(&name_key(name)).map_or(&[], Vec::as_slice)
    }

    /// Its Excel tables, each with its sheet.
    pub fn tables(&self) -> Result<Vec<(usize, Table)>> {
        let mut tables = Vec::new();
        for sheet in self.worksheets() {
            let on_sheet = self.book().tables(sheet).map_err(|error| error.at(self.place(Some(sheet))))?;
            tables.extend(on_sheet.into_iter().map(|table| (sheet, table)));
        }
        Ok(tables)
    }

    /// Its document properties.
    pub fn properties(&self) -> Result<Properties> {
        self.book().properties().map_err(|error| error.at(self.place(None)))
    }

    /// The sheets that have cells.
    pub fn worksheets(&self) -> impl Iterator<Item = usize> {
        (0..self.sheets().len()).filter(|&sheet| self.sheets()[sheet].has_cells)
    }

    fn book(&self) -> &dyn Book {
        &*self.0.book
    }

    fn extras(&self, sheet: usize) -> Result<Arc<Extras>> {
        let mut last = self.0.extras.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, extras)) = last.as_ref().filter(|(known, _)| *known == sheet) {
            return Ok(Arc::clone(extras));
        }
        let extras = Arc::new(self.book().extras(sheet)?);
        *last = Some((sheet, Arc::clone(&extras)));
        Ok(extras)
    }

    fn place(&self, sheet: Option<usize>) -> Place {
        Place {
            sheet: sheet.map(|sheet| self.sheets()[sheet].name.clone()),
            ..Place::file(&self.0.entry.label)
        }
    }
}

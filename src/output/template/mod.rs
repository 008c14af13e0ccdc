//! A user's workbook as the shell of a file: a template to fill, or a workbook to append to.
//!
//! Each link's rows go in a [`Block`], which is found before any row is placed, so that the plan
//! knows all that the run does. When a file has its rows, [`copy`] rewrites the parts that they
//! bear on and copies the rest.

mod block;
mod cell_pictures;
mod copy;
mod dependents;
mod drawings;
mod edits;
mod encoder;
mod epoch;
mod file;
mod fill;
mod formats;
mod formula;
mod frame;
mod header;
mod merge;
mod model;
mod notes;
mod old_rows;
mod overlaps;
mod pattern;
mod pivots;
mod properties;
mod resize;
mod scan;
mod sealed;
mod sheet;
mod siblings;
mod stale;
mod strings;
mod sums;
mod surroundings;
mod target;
mod tree;
mod workbook;

pub use epoch::Epoch;

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use self::block::Block;
use self::file::WorkbookFile;
use self::fill::Fill;
use self::formats::Formats;
use self::header::Wish;
use self::siblings::Sibling;
use self::stale::Stale;
use self::workbook::Workbook;
use super::encrypted::Password;
use super::{Encoder, Filled, Shell, Table, with_labels};
use crate::diagnostic::{Code, Error, Place, Result, Warning};
use crate::job::{IfExists, Resolved};
use crate::range::CellRef;
use crate::route::naming::{LabelledSheet, Series};
use crate::route::placement::Room;
use crate::store::{self, Entry};

/// The job's template, if it has one.
pub fn entry(job: &Resolved) -> Result<Option<Entry>> {
    let Some(path) = &job.output.template else { return Ok(None) };
    let found = store::find(std::slice::from_ref(path), job.folder(), &job.output.security, None)
        .map(|found| found.entries);
    match <[Entry; 1]>::try_from(found.map_err(|error| error.key("output.template"))?) {
        Ok([entry]) => Ok(Some(entry)),
        Err(all) => Err(Error::invalid(format!("{} files match the template's path", all.len()))
            .hint("name one workbook")
            .key("output.template")),
    }
}

/// What a user's workbook is for.
pub(super) enum Role {
    Template,
    /// With a ticket to keep its file open between uses, if there are any left.
    AppendedTo(Option<Arc<()>>),
}

/// A user's workbook, as a shell.
pub(super) struct UserWorkbook {
    job: Arc<Resolved>,
    tables: Arc<[Table]>,
    book: Workbook,
    role: Role,
    /// For each link, its own sheet, if the workbook has it.
    own_sheets: Vec<Option<String>>,
    /// For each link, where its `start` is now.
    starts: Vec<Option<CellRef>>,
    siblings: Vec<Sibling>,
    found: Mutex<Found>,
}

struct Found {
    /// By link, and sheet in lower case.
    blocks: HashMap<(usize, String), Arc<Block>>,
    formats: Formats,
}

impl UserWorkbook {
    pub fn open(
        job: &Arc<Resolved>,
        tables: &Arc<[Table]>,
        entry: Entry,
        password: Option<Password>,
        role: Role,
    ) -> Result<Self> {
        let place = Place::file(&entry.label);
        let open = || {
            let book = Workbook::open(WorkbookFile::open(entry, password)?)?;
            check_extension(&book, &Series::new(job)?.extension())?;
            let appends = !matches!(role, Role::Template);
            let own = |link| match target::own_sheet(&book, job, link, appends) {
                Ok(sheet) => Ok(sheet.map(|sheet| sheet.name.clone())),
                Err(error) => Err(error.in_link(link)),
            };
            let own_sheets = (0..job.links.len()).map(own).collect::<Result<_>>()?;
            let found = Mutex::new(Found { blocks: HashMap::new(), formats: Formats::read(&book)? });
            let mut shell = UserWorkbook {
                job: Arc::clone(job),
                tables: Arc::clone(tables),
                book,
                role,
                own_sheets,
                starts: job.links.iter().map(|link| CellRef::parse(link.start.as_deref()?)).collect(),
                siblings: Vec::new(),
                found,
            };
            if appends {
                shell.follow_moved_headers()?;
            }
            for link in 0..job.links.len() {
                shell.placed_sheet(link).map(|sheet| shell.block(link, sheet)).transpose()?;
            }
            if !appends {
                shell.siblings = siblings::find(&shell);
            }
            shell.rest();
            Ok(shell)
        };
        open().map_err(|error: Error| error.at(place))
    }

    /// The rows that earlier runs appended have pushed the links under them down from their `start`.
    fn follow_moved_headers(&mut self) -> Result<()> {
        let typed = self.starts.clone();
        let mut links: Vec<usize> = (0..typed.len()).collect();
        links.sort_by_key(|&link| typed[link]);
        for link in links {
            let sheet = self.own_sheets[link].as_ref().and_then(|name| self.book.sheet(name));
            let (Some(start), Some(sheet)) = (typed[link], sheet) else { continue };
            let is_above = |other: &usize| {
                self.own_sheets[*other] == self.own_sheets[link]
                    && typed[*other].is_none_or(|it| it.row < start.row)
            };
            let under_others =
                (0..typed.len()).filter(is_above).map(|other| self.starts[other].map_or(0, |it| it.row + 1));
            let (Some(least), Some(column)) = (under_others.max(), self.tables[link].columns.first()) else {
                continue;
            };
            let from = CellRef::new(least.max(start.row.saturating_sub(1)), start.column);
            if let Some(row) = header::row_with(&self.book, sheet, &column.name, from)? {
                self.starts[link] = Some(CellRef::new(row, start.column));
            }
        }
        Ok(())
    }

    fn appends(&self) -> bool {
        !matches!(self.role, Role::Template)
    }

    fn found(&self) -> MutexGuard<'_, Found> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Closes the file, unless it may stay open.
    fn rest(&self) {
        if matches!(self.role, Role::AppendedTo(None)) {
            self.book.file.close();
        }
    }

    /// A link's own sheet, unless it has a sheet field and that sheet merely has the default name.
    fn placed_sheet(&self, index: usize) -> Option<&str> {
        let link = &self.job.links[index];
        self.own_sheets[index]
            .as_deref()
            .filter(|_| link.shaping.sheet_field.is_none() || link.names_sheet || link.table.is_some())
    }

    fn block(&self, link: usize, sheet: &str) -> Result<Arc<Block>> {
        let (mut found, key) = (self.found(), (link, sheet.to_lowercase()));
        if let Some(block) = found.blocks.get(&key) {
            return Ok(Arc::clone(block));
        }
        let mut wish = self.wish(link, sheet);
        let mut make = |wish: &Wish| {
            Block::new(&self.book, sheet, wish, &self.tables[link], self.appends(), &mut found.formats)
        };
        // A sheet that an earlier run added has its header in A1, wherever the link's own starts.
        let is_own = self.own_sheets[link].as_deref() == Some(sheet);
        let block = match make(&wish) {
            Err(_) if !is_own && wish.start.take().is_some() => make(&wish),
            Ok(block)
                if !is_own && block.header.is_some() && self.appends() && wish.start.take().is_some() =>
            {
                make(&wish)
            }
            block => block,
        };
        self.rest();
        let block = block.map_err(|error| error.at(self.book.place(sheet)).in_link(link))?;
        Ok(Arc::clone(found.blocks.entry(key).or_insert(Arc::new(block))))
    }

    fn wish(&self, index: usize, sheet: &str) -> Wish<'_> {
        let start = |link: usize| self.starts[link];
        let is_beside = |other: &usize| *other != index && self.own_sheets[*other].as_deref() == Some(sheet);
        let table = self.job.links[index].table.as_ref().map(|name| name.to_lowercase());
        let mut tables = self.book.sheet(sheet).into_iter().flat_map(|sheet| &sheet.tables);
        Wish {
            columns: &self.tables[index].columns,
            has_header: self.job.output.has_header(),
            table: tables.find(|known| Some(known.name.to_lowercase()) == table),
            start: start(index),
            is_appended_later: self.job.output.if_exists == IfExists::Append,
            neighbours: (0..self.job.links.len()).filter(is_beside).filter_map(start).collect(),
        }
    }

    /// The blocks of a file that change, without their pieces, each after its place in `sheets`.
    fn fills(&self, sheets: &[Filled]) -> Result<Vec<(Option<usize>, Fill)>> {
        let fill = |link: usize, sheet: &str, records: u64| {
            let (block, records) = (self.block(link, sheet)?, records.try_into().unwrap_or(u32::MAX));
            Ok(Fill { block, link, records, offset: 0, pieces: Vec::new(), widest: Vec::new() })
        };
        let listed = sheets
            .iter()
            .enumerate()
            .map(|(at, sheet)| Ok((Some(at), fill(sheet.link, &sheet.name, sheet.records)?)));
        let mut fills = listed.collect::<Result<Vec<_>>>()?;
        // The own sheet of a link with a sheet field loses its old rows even if it gets no new ones.
        for (link, sheet) in
            (0..self.own_sheets.len()).filter_map(|link| Some((link, self.placed_sheet(link)?)))
        {
            if !fills.iter().any(|(_, fill)| fill.link == link && fill.block.sheet == sheet) {
                fills.push((None, fill(link, sheet, 0)?));
            }
        }
        for sibling in self.unfilled(sheets).filter(|sibling| sibling.is_emptied) {
            fills.push((None, fill(sibling.link, &sibling.sheet, 0)?));
        }
        let is_new = |fill: &Fill| self.book.sheet(&fill.block.sheet).is_none();
        fills.retain(|(_, fill)| !self.appends() || fill.records > 0 || is_new(fill));
        Ok(fills)
    }

    /// The siblings that are not among a file's sheets.
    fn unfilled(&self, sheets: &[Filled]) -> impl Iterator<Item = &Sibling> {
        let filled: HashSet<String> = sheets.iter().map(|sheet| sheet.name.to_lowercase()).collect();
        self.siblings.iter().filter(move |sibling| !filled.contains(&sibling.sheet.to_lowercase()))
    }

    fn check_overlaps(&self, fills: &mut [Fill]) -> Result<()> {
        let resizer = fill::arrange(fills);
        let mut by_sheet: HashMap<&str, Vec<&Fill>> = HashMap::new();
        for fill in &*fills {
            by_sheet.entry(&fill.block.sheet).or_default().push(fill);
        }
        for fill in &*fills {
            let sheet = fill.block.sheet.as_str();
            overlaps::check(fill, &by_sheet[sheet], resizer.on(sheet), |link| {
                self.job.links[link].name.clone()
            })
            .map_err(|error| error.at(self.book.place(sheet)).in_link(fill.link))?;
        }
        Ok(())
    }

    /// The pivot tables that may lose a filter with the old rows.
    fn pivot_warnings(&self, fills: &[Fill]) -> Result<Vec<Warning>> {
        let (book, mut warnings) = (&self.book, Vec::new());
        if !self.appends() && book.pivots.any_is_filtered() {
            let stale = Stale::find(book, fills.iter().map(|fill| fill.block.sheet.as_str()), false)?;
            for table in book.pivots.stale_tables(&stale).filter(|table| table.is_filtered) {
                let message = format!(
                    "pivot table {} keeps a filter only if the new rows have a value that it picks",
                    table.name
                );
                warnings.push(Warning::new(Code::TemplatePivotFilter, message).at(book.place(&table.sheet)));
            }
        }
        Ok(warnings)
    }
}

/// Excel does not open a workbook whose name says that it is of the other kind.
fn check_extension(book: &Workbook, extension: &str) -> Result<()> {
    let (wanted, _) = book.kind;
    if wanted == extension || !["xlsx", "xlsm"].contains(&extension) {
        return Ok(());
    }
    let kind = if wanted == "xlsm" { "allows macros" } else { "has no macros" };
    Err(Error::invalid(format!("this workbook {kind}, so Excel would not open it as .{extension}"))
        .hint(format!("end output.path with .{wanted}, or save the workbook as .{extension} in Excel"))
        .key("output.path"))
}

impl Shell for UserWorkbook {
    fn own_sheet(&self, link: usize) -> Option<String> {
        self.own_sheets[link].clone()
    }

    fn sheets(&self) -> Result<Vec<LabelledSheet>> {
        let sheets = properties::labelled_sheets(&self.book);
        self.rest();
        sheets.map_err(|error| error.at(Place::file(&self.book.file.entry.label)))
    }

    fn room(&self, link: usize, sheet: &str) -> Result<Room> {
        Ok(self.block(link, sheet)?.room())
    }

    fn encoder(&self, link: usize, sheet: &str) -> Result<Arc<dyn Encoder>> {
        Ok(self.block(link, sheet)?.encoder.clone())
    }

    fn check(&self, sheets: &[Filled]) -> Result<Vec<Warning>> {
        let mut fills: Vec<Fill> = self.fills(sheets)?.into_iter().map(|(_, fill)| fill).collect();
        let file = || Place::file(&self.book.file.entry.label);
        let sealed = sealed::check(&self.book, &fills, self.appends()).map_err(|error| error.at(file()))?;
        let mut warnings: Vec<Warning> = sealed.into_iter().map(|warning| warning.at(file())).collect();
        warnings.extend(self.pivot_warnings(&fills)?);
        warnings.extend(self.unfilled(sheets).map(|sibling| sibling.warning().at(file())));
        for fill in &fills {
            let own = fill.block.warnings.iter().cloned();
            warnings.extend(
                own.map(|warning| Warning { link: Some(self.job.links[fill.link].name.clone()), ..warning }),
            );
        }
        self.check_overlaps(&mut fills).map(|()| warnings)
    }

    fn finish(&self, mut sheets: Vec<Filled>, out: &mut (dyn Write + Send)) -> Result<()> {
        let properties = with_labels(&self.job.output.properties, &sheets);
        let fills = self.fills(&sheets)?;
        let with_rows = |(at, fill): (Option<usize>, Fill)| {
            let sheet = at.map(|at| std::mem::take(&mut sheets[at])).unwrap_or_default();
            Fill { pieces: sheet.pieces, widest: sheet.widest, ..fill }
        };
        let fills: Vec<Fill> = fills.into_iter().map(with_rows).collect();
        let styles = fills.iter().map(Fill::styles_needed).max().unwrap_or(0);
        let codes: Vec<String> = fills.iter().flat_map(Fill::codes_used).map(str::to_owned).collect();
        let edits = copy::filled(&self.book, fills, self.appends());
        let mut edits = edits.map_err(|error| error.at(Place::file(&self.book.file.entry.label)))?;
        if styles > 0 {
            self.found().formats.write(styles, &codes.iter().map(String::as_str).collect(), &mut edits)?;
        }
        properties::set(&self.book, &properties, &mut edits)?;
        let written = edits.write(out);
        // The file is about to be replaced, which Windows refuses while it is open.
        if self.appends() {
            self.book.file.close();
        }
        written
    }
}

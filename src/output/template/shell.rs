//! A user's workbook as the [`Shell`] of a file: finds each link's block, checks a file's fills and writes them.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::book::file::WorkbookFile;
use super::book::stale::Stale;
use super::book::workbook::Workbook;
use super::place::block::Block;
use super::place::fill::{self, Fill};
use super::place::formats::Formats;
use super::place::header::{self, Wanted};
use super::place::overlaps;
use super::place::siblings::{self, Sibling};
use super::place::target;
use super::write::copy;
use super::write::data_model;
use super::write::properties;
use crate::diagnostic::{Code, Error, Place, Result, Warning};
use crate::job::{IfExists, Resolved};
use crate::output::encrypted::Password;
use crate::output::{Encoder, Filled, Shell, Table, with_labels};
use crate::range::CellRef;
use crate::route::naming::{LabelledSheet, Series};
use crate::route::placement::Room;
use crate::store::Entry;

/// What a user's workbook is for.
pub enum Role {
    Template,
    /// With a ticket to keep its file open between uses, if there are any left.
    AppendedTo(Option<Arc<()>>),
}

/// A user's workbook, as a shell.
pub struct UserWorkbook {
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
    pub(in crate::output) fn open(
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
                let placed: Vec<_> = (0..job.links.len()).map(|link| shell.placed_sheet(link)).collect();
                shell.siblings =
                    siblings::find(job, &shell.book, &placed, |link, sheet| shell.block(link, sheet));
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
        let mut wanted = self.wanted(link, sheet);
        let mut make = |wanted: &Wanted| {
            Block::new(&self.book, sheet, wanted, &self.tables[link], self.appends(), &mut found.formats)
        };
        // A sheet that an earlier run added has its header in A1, wherever the link's own starts.
        let is_own = self.own_sheets[link].as_deref() == Some(sheet);
        let block = match make(&wanted) {
            Err(_) if !is_own && wanted.start.take().is_some() => make(&wanted),
            Ok(block)
                if !is_own && block.header.is_some() && self.appends() && wanted.start.take().is_some() =>
            {
                make(&wanted)
            }
            block => block,
        };
        self.rest();
        let block = block.map_err(|error| error.at(self.book.place(sheet)).in_link(link))?;
        Ok(Arc::clone(found.blocks.entry(key).or_insert(Arc::new(block))))
    }

    fn wanted(&self, index: usize, sheet: &str) -> Wanted<'_> {
        let start = |link: usize| self.starts[link];
        let is_beside = |other: &usize| *other != index && self.own_sheets[*other].as_deref() == Some(sheet);
        let table = self.job.links[index].table.as_ref().map(|name| name.to_lowercase());
        let mut tables = self.book.sheet(sheet).into_iter().flat_map(|sheet| &sheet.tables);
        Wanted {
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
            for table in stale.pivot_tables(book).filter(|table| table.is_filtered) {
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
        let sealed =
            data_model::check(&self.book, &fills, self.appends()).map_err(|error| error.at(file()))?;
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
        let codes: HashSet<String> = fills.iter().flat_map(Fill::codes_used).map(str::to_owned).collect();
        let edits = copy::filled(&self.book, fills, self.appends());
        let mut edits = edits.map_err(|error| error.at(Place::file(&self.book.file.entry.label)))?;
        if styles > 0 {
            let part = match self.book.related("styles")? {
                Some(part) => part,
                None => edits.add_to_workbook("styles", "styles")?.0,
            };
            edits.put_tree(&part, self.found().formats.style_sheet(styles, &codes));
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

//! A user's workbook as the [`Shell`] of a file: finds each link's block, checks a file's fills and writes them.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;

use super::book::file::WorkbookFile;
use super::book::model_sheet::ModelSheet;
use super::book::stale::Stale;
use super::book::workbook::{Sheet, Workbook};
use super::place::block::Block;
use super::place::fill::{self, Fill};
use super::place::formats::Formats;
use super::place::header::{self, Wanted};
use super::place::overlaps;
use super::place::siblings::{self, Sibling};
use super::place::single_cells::{self, CellFills, CellTarget};
use super::place::target;
use super::results::storing;
use super::results::uncalculated;
use super::write::copy::{self, Filling};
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
use crate::table::{self, Column, Rows};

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

#[derive(Default)]
struct Found {
    /// By link, and sheet in lower case.
    blocks: HashMap<(usize, String), Arc<Block>>,
    /// The single cells of each of those.
    targets: HashMap<(usize, String), Arc<[CellTarget]>>,
    /// By name.
    models: HashMap<String, Arc<ModelSheet>>,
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
            let found = Mutex::new(Found { formats: Formats::read(&book)?, ..Found::default() });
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

    /// The sheet that a link's `sheet` is a copy of, if the workbook lacks that. A workbook that is appended
    /// to has a model only if an earlier run kept it: hidden, and without records.
    fn model_for(&self, link: usize, sheet: &str) -> Option<&Sheet> {
        let own = self.book.sheet(self.placed_sheet(link).filter(|_| self.book.sheet(sheet).is_none())?)?;
        let is_kept_model =
            || !own.is_visible && self.block(link, &own.name).is_ok_and(|block| block.kept == 0);
        (!self.appends() || is_kept_model()).then_some(own)
    }

    fn model(&self, sheet: &Sheet) -> Result<Arc<ModelSheet>> {
        let mut found = self.found();
        if !found.models.contains_key(&sheet.name) {
            let model = ModelSheet::new(&self.book, sheet, self.appends());
            let model = model.map_err(|error| error.at(self.book.place(&sheet.name)))?;
            found.models.insert(sheet.name.clone(), Arc::new(model));
        }
        Ok(Arc::clone(&found.models[&sheet.name]))
    }

    /// A link's block on a sheet, or on the model that the sheet is a copy of.
    fn block(&self, link: usize, sheet: &str) -> Result<Arc<Block>> {
        let sheet = self.model_for(link, sheet).map_or(sheet, |model| &model.name);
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
        let cells = self.tables[index].cells.as_deref();
        let on_sheet = |column: &Column| {
            let (named, at) = single_cells::locate(&self.book, sheet, &column.name).ok()?;
            (named.is_none() || named.as_deref() == Some(sheet) || named == self.own_sheets[index])
                .then_some(at)
        };
        Wanted {
            optional: cells.map_or(&[], |cells| &cells.reads),
            cells: cells.iter().flat_map(|cells| &cells.results).filter_map(on_sheet).collect(),
            columns: &self.tables[index].columns,
            has_header: self.job.output.has_header(),
            table: tables.find(|known| Some(known.name.to_lowercase()) == table),
            start: start(index),
            is_appended_later: self.job.output.if_exists == IfExists::Append,
            neighbours: (0..self.job.links.len()).filter(is_beside).filter_map(start).collect(),
        }
    }

    /// What a file with these sheets gets. It takes their pieces.
    fn filling(&self, sheets: &mut [Filled]) -> Result<Filling> {
        let appends = self.appends();
        let fill = |link: usize, sheet: &str, records: u64| -> Result<Fill> {
            let fill = Fill::new(self.block(link, sheet)?, link, records.try_into().unwrap_or(u32::MAX));
            Ok(Fill { copy: self.model_for(link, sheet).map(|_| sheet.to_owned()), ..fill })
        };
        let (mut fills, mut models) = (Vec::new(), HashMap::new());
        for sheet in &mut *sheets {
            let (pieces, widest) = (std::mem::take(&mut sheet.pieces), std::mem::take(&mut sheet.widest));
            fills.push(Fill { pieces, widest, ..fill(sheet.link, &sheet.name, sheet.records)? });
            if let Some(model) = self.model_for(sheet.link, &sheet.name) {
                models.insert(
                    model.name.clone(),
                    self.model(model).map_err(|error| error.in_link(sheet.link))?,
                );
            }
        }
        // A link's own sheet, and each copy of it, loses its old rows even if it gets no new ones.
        let present: HashSet<(usize, String)> =
            fills.iter().map(|fill| (fill.link, fill.sheet().to_owned())).collect();
        for link in 0..self.own_sheets.len() {
            let Some(own) = self.placed_sheet(link) else { continue };
            let copies =
                fills.iter().filter(|fill| fill.block.sheet == own).filter_map(|fill| fill.copy.clone());
            let names: IndexSet<String> = [own.to_owned()].into_iter().chain(copies).collect();
            for name in names.into_iter().filter(|name| !present.contains(&(link, name.clone()))) {
                fills.push(fill(link, &name, 0)?);
            }
        }
        for sibling in self.unfilled(sheets).filter(|sibling| sibling.is_emptied) {
            fills.push(fill(sibling.link, &sibling.sheet, 0)?);
        }
        let left_out = self.retire_models(&models, sheets, &mut fills);
        fills.retain(|fill| !appends || fill.records > 0 || self.book.sheet(fill.sheet()).is_none());
        let cells = self.single_cells(&fills, sheets)?;
        let changed = fills.iter().map(|fill| &fill.block.sheet).chain(cells.keys()).map(String::as_str);
        let stale = Stale::find(&self.book, changed, appends)?;
        Ok(Filling { fills, cells, stale, models, left_out, appends })
    }

    /// The single cells of a file. Those of a sheet that is not among its `sheets` are emptied.
    fn single_cells(&self, fills: &[Fill], sheets: &[Filled]) -> Result<CellFills> {
        let values: HashMap<_, &Rows> =
            sheets.iter().map(|it| ((it.link, it.name.to_lowercase()), &it.cells)).collect();
        let mut by_sheet: HashMap<&str, Vec<&Fill>> = HashMap::new();
        for fill in fills {
            by_sheet.entry(fill.sheet()).or_default().push(fill);
        }
        let mut cells = CellFills::new();
        for fill in fills {
            let Some(formulas) = &self.tables[fill.link].cells else { continue };
            let own =
                values.get(&(fill.link, fill.sheet().to_lowercase())).filter(|values| !values.is_empty());
            for (index, target) in self.targets(fill, &formulas.results)?.iter().enumerate() {
                if own.is_none() && target.other_sheet.is_some() {
                    continue;
                }
                let sheet = target.other_sheet.as_deref().unwrap_or(fill.sheet());
                let cell = target.filled(own.map_or(table::Cell::EMPTY, |values| values.row(0).cell(index)));
                single_cells::add(&mut cells, sheet, cell, by_sheet.get(sheet).map_or(&[], Vec::as_slice))
                    .map_err(|error| self.in_cell(error, fill, &formulas.results[index]))?;
            }
        }
        Ok(cells)
    }

    /// Where the `results` of a fill's cells go.
    fn targets(&self, fill: &Fill, results: &[Column]) -> Result<Arc<[CellTarget]>> {
        let (mut found, key) = (self.found(), (fill.link, fill.block.sheet.to_lowercase()));
        if !found.targets.contains_key(&key) {
            let (own, is_appended) =
                (self.own_sheets[fill.link].as_deref(), self.job.output.if_exists == IfExists::Append);
            let find = |column: &Column| {
                CellTarget::find(&self.book, &fill.block, own, column, is_appended, &mut found.formats)
                    .map_err(|error| self.in_cell(error, fill, column))
            };
            let targets = results.iter().map(find).collect::<Result<_>>()?;
            found.targets.insert(key.clone(), targets);
        }
        Ok(Arc::clone(&found.targets[&key]))
    }

    fn in_cell(&self, error: Error, fill: &Fill, result: &Column) -> Error {
        error.key(format!("cells.{}", result.name)).at(self.book.place(&fill.block.sheet)).in_link(fill.link)
    }

    /// Gives the models that get no rows and are left out, unless something reads them. A job that appends
    /// hides them instead, for its later runs to copy.
    fn retire_models(
        &self,
        models: &HashMap<String, Arc<ModelSheet>>,
        sheets: &[Filled],
        fills: &mut Vec<Fill>,
    ) -> Vec<String> {
        let is_unused = |name: &&String| {
            !self.appends() && !models[*name].is_read && !sheets.iter().any(|sheet| sheet.name == **name)
        };
        let mut unused: Vec<String> = models.keys().filter(is_unused).cloned().collect();
        unused.sort();
        let is_retired = |fill: &Fill| fill.copy.is_none() && unused.contains(&fill.block.sheet);
        if self.job.output.if_exists == IfExists::Append {
            for fill in fills {
                fill.keeps_model = is_retired(fill);
            }
            return Vec::new();
        }
        fills.retain(|fill| !is_retired(fill));
        unused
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
            by_sheet.entry(fill.sheet()).or_default().push(fill);
        }
        for fill in &*fills {
            let sheet = fill.sheet();
            overlaps::check(fill, &by_sheet[sheet], resizer.on(sheet), |link| {
                self.job.links[link].name.clone()
            })
            .map_err(|error| error.at(self.book.place(sheet)).in_link(fill.link))?;
        }
        Ok(())
    }

    /// The pivot tables that may lose a filter with the old rows.
    fn pivot_warnings(&self, stale: &Stale) -> Vec<Warning> {
        let mut warnings = Vec::new();
        for table in stale.pivot_tables(&self.book).filter(|table| table.is_filtered && !self.appends()) {
            let name = &table.name;
            let message =
                format!("pivot table {name} keeps a filter only if the new rows have a value that it picks");
            warnings.push(Warning::new(Code::TemplatePivotFilter, message).at(self.book.place(&table.sheet)));
        }
        warnings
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

    fn estimate(&self, _links: &[usize]) -> u64 {
        self.book.file.entry.size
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
        let counts = |sheet: &Filled| Filled {
            name: sheet.name.clone(),
            link: sheet.link,
            records: sheet.records,
            cells: sheet.cells.clone(),
            ..Filled::default()
        };
        let Filling { mut fills, stale, appends, .. } =
            self.filling(&mut sheets.iter().map(counts).collect::<Vec<_>>())?;
        let file = || Place::file(&self.book.file.entry.label);
        let at_file = |error: Error| error.at(file());
        let mut warnings = data_model::check(&self.book, &fills, &stale, appends).map_err(at_file)?;
        warnings.extend(uncalculated::outlook(&self.book, &fills, &stale, appends).map_err(at_file)?.warning);
        let mut warnings: Vec<Warning> = warnings.into_iter().map(|warning| warning.at(file())).collect();
        warnings.extend(self.pivot_warnings(&stale));
        warnings.extend(self.unfilled(sheets).map(|sibling| sibling.warning().at(file())));
        for fill in &fills {
            let own = fill.block.warnings.iter().cloned();
            warnings.extend(
                own.map(|warning| Warning { link: Some(self.job.links[fill.link].name.clone()), ..warning }),
            );
        }
        self.rest();
        self.check_overlaps(&mut fills).map(|()| warnings)
    }

    fn finish(&self, mut sheets: Vec<Filled>, out: &mut (dyn Write + Send)) -> Result<()> {
        let properties = with_labels(&self.job.output.properties, &sheets);
        let filling = self.filling(&mut sheets)?;
        let Filling { fills, cells, stale, appends, .. } = &filling;
        let outlook = uncalculated::outlook(&self.book, fills, stale, *appends)?;
        let mut styles = fills.iter().map(Fill::styles_needed).max().unwrap_or(0);
        let mut codes: HashSet<String> = fills.iter().flat_map(Fill::codes_used).map(str::to_owned).collect();
        for (code, mark) in cells.values().flatten().filter_map(|cell| cell.added.clone()) {
            styles = styles.max(mark);
            codes.insert(code);
        }
        let edits = copy::filled(&self.book, filling);
        let mut edits = edits.map_err(|error| error.at(Place::file(&self.book.file.entry.label)))?;
        if styles > 0 {
            let part = match self.book.related("styles")? {
                Some(part) => part,
                None => edits.add_to_workbook("styles", "styles")?.0,
            };
            edits.put_tree(&part, self.found().formats.style_sheet(styles, &codes));
        }
        if let Some(cells) = outlook.cells {
            storing::store(&self.book, &mut edits, cells)?;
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

//! The filled copy of a workbook: every part that new rows bear on, brought in line with them.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::cell_pictures;
use super::data_model;
use super::drawings;
use super::edits::Edits;
use super::frame;
use super::merge::{Merger, RowStream};
use super::notes;
use super::old_cells::{self, OldCells};
use super::pivots;
use super::sheet_list::{self, BEFORE_CALCULATION, FILTER_NAME, SheetList};
use super::unused_strings;
use crate::diagnostic::Result;
use crate::ooxml::formula;
use crate::ooxml::{Element, TablePart};
use crate::output::template::book::file;
use crate::output::template::book::model_sheet::ModelSheet;
use crate::output::template::book::stale::Stale;
use crate::output::template::book::summary::Used;
use crate::output::template::book::workbook::{CONTENT_TYPES, Sheet, Workbook};
use crate::output::template::place::fill::{self, Fill, SheetFills};
use crate::output::template::place::resize::{CopyNames, Resizer, Sense};
use crate::output::template::place::single_cells::CellFills;
use crate::table::column_letters;

/// What one file gets.
pub struct Filling {
    pub fills: Vec<Fill>,
    pub cells: CellFills,
    /// What they make stale.
    pub stale: Stale,
    /// The sheets that some of them fill copies of, by name.
    pub models: HashMap<String, Arc<ModelSheet>>,
    /// Those of the models that the file does not have.
    pub left_out: Vec<String>,
    pub appends: bool,
}

struct FilledCopy<'a> {
    book: &'a Workbook,
    edits: Edits<'a>,
    stale: Stale,
    cells: CellFills,
    list: SheetList,
    /// The highest number of any table so far.
    last_table: u32,
    /// The shared strings that stay, unless all do.
    strings: Option<Used>,
    has_formulas: bool,
}

/// The edits that put a file's rows in a workbook.
pub fn filled(book: &Workbook, filling: Filling) -> Result<Edits<'_>> {
    let Filling { mut fills, cells, stale, models, left_out, appends } = filling;
    let resizer = fill::arrange(&mut fills);
    let has_formulas = fills.iter().any(|fill| !fill.block.model.formulas.is_empty());
    let gone = (!appends).then(|| pivots::gone(book, &stale, &fills)).transpose()?;
    // Copies follow the last sheet that their link fills.
    let mut last_sheets: HashMap<usize, usize> = HashMap::new();
    let mut by_sheet = IndexMap::<String, Vec<Fill>>::new();
    for fill in fills {
        let last = last_sheets.entry(fill.link).or_default();
        *last = book.index_of(&fill.block.sheet).unwrap_or(0).max(*last);
        by_sheet.entry(fill.sheet().to_owned()).or_default().push(fill);
    }
    let (edits, strings) = (Edits::new(book)?, (!appends).then(Used::default));
    let list = SheetList::default();
    let mut copy = FilledCopy { book, edits, stale, cells, list, last_table: 0, strings, has_formulas };
    let mut kept_models = Vec::new();
    for sheet in book.worksheets().filter(|sheet| !left_out.contains(&sheet.name)) {
        let fills = by_sheet.get_mut(&sheet.name).map(std::mem::take).unwrap_or_default();
        kept_models.extend(fills.iter().any(|fill| fill.keeps_model).then_some(&sheet.name));
        copy.update_sheet(sheet, fills, &resizer).map_err(|error| error.at(book.place(&sheet.name)))?;
    }
    let mut first_copies = HashMap::new();
    for (name, fills) in by_sheet.into_iter().filter(|(_, fills)| !fills.is_empty()) {
        match models.get(&fills[0].block.sheet).filter(|_| fills[0].copy.is_some()) {
            Some(model) => {
                let index = copy.add_copy(model, &name, last_sheets[&fills[0].link], fills, &resizer)?;
                first_copies.entry(model.index).or_insert(index);
            }
            None => copy.add_sheet(&name, fills, &resizer)?,
        }
    }
    for name in left_out.iter().chain(kept_models) {
        let model = &models[name];
        copy.list.retire(model.index, first_copies[&model.index], !left_out.contains(name));
        if left_out.contains(name) {
            copy.leave_out(model)?;
        }
    }
    drawings::update(book, &resizer, &copy.stale, &mut copy.edits)?;
    pivots::update(book, &resizer, &copy.stale, gone.as_ref(), &mut copy.edits)?;
    copy.finish(&resizer)
}

impl<'a> FilledCopy<'a> {
    fn update_sheet(&mut self, sheet: &Sheet, fills: Vec<Fill>, resizer: &Resizer) -> Result<()> {
        let package = self.book.file.package()?;
        if !self.stale.has_sheet(&sheet.name) {
            if let Some(strings) = &mut self.strings {
                strings.add(&sheet.summary(&package, false)?.strings);
            }
            return Ok(());
        }
        let changes = SheetFills::new(&sheet.name, &fills, resizer);
        for table in &sheet.tables {
            self.edits.edit(&table.part, |tree| update_table(tree, table, changes))?;
        }
        let mut frame = sheet.frame(&package)?.clone();
        if fills.iter().any(|fill| fill.copy.is_some()) {
            frame::disown(&mut frame);
        } else if fills.iter().any(|fill| fill.keeps_model) {
            frame::deselect(&mut frame);
        }
        if !fills.is_empty() {
            notes::update(&package, sheet.part(), &mut frame, changes, &mut self.edits)?;
        }
        for part in package.related(sheet.part(), "namedSheetView")? {
            self.edits.edit(&part, |views| frame::update_views(views, changes))?;
        }
        self.write_sheet(&sheet.name, sheet.part(), frame, fills, resizer)
    }

    /// Adds a sheet like those of a new workbook.
    fn add_sheet(&mut self, name: &str, fills: Vec<Fill>, resizer: &Resizer) -> Result<()> {
        let (book, last) = (self.book, fills[0].area().last);
        let mut filter = book.main.root.sibling("definedName").with("name", FILTER_NAME);
        filter = filter.with("localSheetId", 0).with("hidden", 1);
        let (sheet, right) = (formula::quoted_sheet(name), column_letters(last.column));
        filter.set_text(&format!("{sheet}!$A$1:${right}${}", last.row + 1));
        let names = fills[0].block.header.is_some().then_some(filter).into_iter().collect();
        let (part, _) = self.list.add(book, &mut self.edits, name, None, names)?;
        self.write_sheet(name, &part, frame::ordinary(&book.main.namespace(), &fills[0]), fills, resizer)
    }

    /// Adds a copy of a model after the sheet with the index `after`, and gives its own.
    fn add_copy(
        &mut self,
        model: &ModelSheet,
        name: &str,
        after: usize,
        fills: Vec<Fill>,
        resizer: &Resizer,
    ) -> Result<usize> {
        let (book, sheet) = (self.book, &self.book.sheets[model.index]);
        let tables =
            sheet.tables.iter().map(|table| (table.name.to_lowercase(), model.table_name(&table.name, name)));
        let names =
            CopyNames { model: sheet.name.to_lowercase(), sheet: name.to_owned(), tables: tables.collect() };
        let resizer = &resizer.for_copy(names);

        // As in Excel, the workbook's names for the model's cells become the copy's own too.
        let mut own_names: IndexMap<String, Element> = IndexMap::new();
        for name in book.main.root.list("definedNames") {
            let (key, scope) = (name.name_in("name").to_lowercase(), name.number("localSheetId"));
            let is_inherited = scope.is_none() && model.dependents.has(&key) && !key.starts_with("_xl");
            if scope == Some(model.index) || is_inherited && !own_names.contains_key(&key) {
                let mut name = name.clone();
                sheet_list::resize_name(&mut name, resizer);
                own_names.insert(key, name);
            }
        }
        let own_names = own_names.into_values().collect();
        let (part, index) = self.list.add(book, &mut self.edits, name, Some(after), own_names)?;

        self.edits.begin_copy(sheet.part(), &part, model.parts.iter())?;
        for table in &sheet.tables {
            let (id, name) = (self.next_table_id()?, model.table_name(&table.name, name));
            self.edits.edit(&table.part, |tree| {
                tree.set("id", id);
                tree.set("name", &name);
                tree.set("displayName", &name);
                tree.unset("xr:uid");
            })?;
        }
        self.update_sheet(sheet, fills, resizer).map_err(|error| error.at(book.place(&sheet.name)))?;
        drawings::update(book, resizer, &self.stale, &mut self.edits)?;
        self.edits.end_copy();
        Ok(index)
    }

    fn next_table_id(&mut self) -> Result<u32> {
        if self.last_table == 0 {
            for table in self.book.sheets.iter().flat_map(|sheet| &sheet.tables) {
                self.last_table =
                    self.book.document(&table.part)?.number("id").unwrap_or(0).max(self.last_table);
            }
        }
        self.last_table += 1;
        Ok(self.last_table)
    }

    /// Removes a model's parts, and the workbook's names for its cells.
    fn leave_out(&mut self, model: &ModelSheet) -> Result<()> {
        let (book, edits) = (self.book, &mut self.edits);
        for part in model.parts.iter().map(String::as_str).chain([book.sheets[model.index].part()]) {
            edits.remove(part)?;
        }
        edits.unrelate(
            &book.main.name,
            &book.main.sheets().nth(model.index).map(|sheet| sheet.id).into_iter().collect(),
        )?;
        edits.edit(&book.main.name, |workbook| {
            if let Some(names) = workbook.child_mut("definedNames") {
                names.take(|name| model.dependents.is_read_by(&name.text()));
            }
        })
    }

    fn write_sheet(
        &mut self,
        name: &str,
        part: &str,
        mut frame: Element,
        mut fills: Vec<Fill>,
        resizer: &Resizer,
    ) -> Result<()> {
        let pivots = self.stale.pivot_tables(self.book).filter(|table| table.sheet == name);
        let shown = pivots.filter(|_| self.strings.is_some()).flat_map(|table| table.areas.clone()).collect();
        let prefix = frame.child("sheetData").map_or(frame.prefix(), Element::prefix).to_owned();
        let mut merger = Merger {
            sheet: name,
            prefix: &prefix,
            resizer,
            streams: fills.iter_mut().flat_map(|fill| old_cells::new_rows(fill, resizer)).collect(),
            writer: self.edits.writer(&prefix),
            strings: self.strings.as_mut(),
            area: None,
        };
        let changes = SheetFills::new(name, &fills, resizer);
        let cells = self.cells.remove(fills.first().map_or(name, Fill::sheet)).unwrap_or_default();
        for cell in &cells {
            let stream = RowStream::of_xml(cell.at.row, cell.xml.clone());
            merger.streams.push(stream.rewritten(changes.changes.offset(cell.at), Sense::Formula));
        }
        if self.book.sheet(name).is_some() {
            let mut old = OldCells::new(changes, &self.stale, shown);
            old.merge_into(&mut merger, &self.book.file.package()?, part)?;
            self.has_formulas |= old.has_formulas;
        }
        merger.advance_to(u32::MAX)?;
        fills.iter().filter(|fill| fill.records > 0).for_each(|fill| merger.include(Some(fill.area())));
        let unused = frame::update(&mut frame, changes, &cells, merger.area);
        self.edits.put(part, merger.writer.finish(frame, "sheetData")?);
        self.edits.unrelate(part, &unused)
    }

    fn finish(mut self, resizer: &Resizer) -> Result<Edits<'a>> {
        let (book, edits) = (self.book, &mut self.edits);
        edits.edit(&book.main.name, |workbook| {
            for name in workbook.child_mut("definedNames").into_iter().flat_map(Element::children_mut) {
                sheet_list::resize_name(name, resizer);
            }
            self.list.apply(workbook);
        })?;
        if self.has_formulas {
            // Excel offers a repair if the chain names a cell that has no formula, and rebuilds a missing one.
            edits.remove_related(&book.main.name, "calcChain")?;
            edits.edit(&book.main.name, |workbook| {
                let calculation = workbook.ensure("calcPr", &BEFORE_CALCULATION);
                calculation.set("fullCalcOnLoad", 1);
                // A workbook that is calculated by hand would open without its figures.
                if calculation.attribute("calcMode").is_some_and(|mode| mode == "manual") {
                    calculation.unset("calcMode");
                }
            })?;
        }
        if let Some(used) = &self.strings {
            unused_strings::keep_only(book, used, edits)?;
            cell_pictures::keep_only(book, &used.pictures, edits)?;
            // It is a picture of the old values.
            edits.remove_related("", "thumbnail")?;
            data_model::drop_history(book, edits)?;
        }
        edits.edit(CONTENT_TYPES, |types| {
            for entry in types.children_mut() {
                entry.update("ContentType", |name| {
                    file::kind_of_copy(name).map_or(name, |kind| kind.1).to_owned()
                });
            }
        })?;
        Ok(self.edits)
    }
}

/// Moves a table with its cells, and fits it to its rows if it is filled.
fn update_table(tree: &mut Element, table: &TablePart, sheet: SheetFills) {
    tree.visit("", &mut |element, parent| frame::resize(element, parent, sheet));
    let mut area = sheet.changes.area(table.area);
    let is_its = |fill: &&Fill| fill.block.table.as_ref().is_some_and(|own| own.part == table.part);
    if let Some(fill) = sheet.fills.iter().find(is_its) {
        area.last.row = fill.area().last.row + u32::from(table.has_totals);
        tree.unset("insertRow");
        frame::forget_filters(tree, std::slice::from_ref(fill));
    }
    if area != table.area {
        tree.set("ref", area.corners());
    }
}

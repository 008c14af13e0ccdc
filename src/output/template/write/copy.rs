//! The filled copy of a workbook: every part that new rows bear on, brought in line with them.

use indexmap::IndexMap;

use super::cell_pictures;
use super::data_model;
use super::drawings;
use super::edits::Edits;
use super::frame;
use super::merge::Merger;
use super::notes;
use super::old_cells::{self, OldCells};
use super::pivots;
use super::unused_strings;
use crate::diagnostic::Result;
use crate::ooxml::{Element, TablePart};
use crate::output::template::book::file;
use crate::output::template::book::stale::Stale;
use crate::output::template::book::summary::Used;
use crate::output::template::book::workbook::{CONTENT_TYPES, Sheet, Workbook};
use crate::output::template::place::fill::{self, Fill, SheetFills};
use crate::output::template::place::resize::{Resizer, Sense};
use crate::table::column_letters;

/// What comes before a workbook's names, then the names, in their order.
const BEFORE_CALCULATION: [&str; 4] = ["sheets", "functionGroups", "externalReferences", "definedNames"];
const FILTER_NAME: &str = "_xlnm._FilterDatabase";

struct FilledCopy<'a> {
    book: &'a Workbook,
    edits: Edits<'a>,
    resizer: Resizer,
    stale: Stale,
    /// The shared strings that stay, unless all do.
    strings: Option<Used>,
    has_formulas: bool,
}

/// The edits that put `fills` in a workbook.
pub fn filled(book: &Workbook, mut fills: Vec<Fill>, appends: bool) -> Result<Edits<'_>> {
    let resizer = fill::arrange(&mut fills);
    let mut by_sheet = IndexMap::<String, Vec<Fill>>::new();
    let has_formulas = fills.iter().any(|fill| !fill.block.formulas.is_empty());
    let stale = Stale::find(book, fills.iter().map(|fill| fill.block.sheet.as_str()), appends)?;
    let gone = (!appends).then(|| pivots::gone(book, &stale, &fills)).transpose()?;
    for fill in fills {
        by_sheet.entry(fill.block.sheet.clone()).or_default().push(fill);
    }
    let strings = (!appends).then(Used::default);
    let mut copy = FilledCopy { book, edits: Edits::new(book)?, resizer, stale, strings, has_formulas };
    copy.resize_names()?;
    for sheet in book.worksheets() {
        let fills = by_sheet.get_mut(&sheet.name).map(std::mem::take).unwrap_or_default();
        copy.update_sheet(sheet, fills).map_err(|error| error.at(book.place(&sheet.name)))?;
    }
    let added = by_sheet.into_values().filter(|fills| !fills.is_empty());
    added.zip(0..).try_for_each(|(fills, number)| copy.add_sheet(fills, number))?;
    drawings::update(book, &copy.resizer, &copy.stale, &mut copy.edits)?;
    pivots::update(book, &copy.resizer, &copy.stale, gone.as_ref(), &mut copy.edits)?;
    copy.finish()
}

impl<'a> FilledCopy<'a> {
    fn resize_names(&mut self) -> Result<()> {
        self.edits.edit(&self.book.main.name, |workbook| {
            for name in workbook.child_mut("definedNames").into_iter().flat_map(Element::children_mut) {
                let sense = match name.name_in("name").as_str() {
                    FILTER_NAME => Sense::Filter,
                    name if name.starts_with("_xlchart.") => Sense::Series,
                    _ => Sense::Formula,
                };
                name.set_text(&self.resizer.text(&name.text(), "", sense));
            }
        })
    }

    fn update_sheet(&mut self, sheet: &Sheet, fills: Vec<Fill>) -> Result<()> {
        if !self.stale.has_sheet(&sheet.name) {
            if let Some(strings) = &mut self.strings {
                strings.add(&sheet.summary(&self.book.file.package()?, false)?.strings);
            }
            return Ok(());
        }
        let changes = SheetFills::new(&sheet.name, &fills, &self.resizer);
        for table in &sheet.tables {
            self.edits.edit(&table.part, |tree| update_table(tree, table, changes))?;
        }
        let package = self.book.file.package()?;
        let mut frame = sheet.frame(&package)?.clone();
        if !fills.is_empty() {
            notes::update(&package, sheet.part(), &mut frame, changes, &mut self.edits)?;
        }
        for part in package.related(sheet.part(), "namedSheetView")? {
            self.edits.edit(&part, |views| frame::update_views(views, changes))?;
        }
        self.write_sheet(&sheet.name, sheet.part(), frame, fills)
    }

    /// Adds a sheet after the workbook's own and `number` others.
    fn add_sheet(&mut self, fills: Vec<Fill>, number: usize) -> Result<()> {
        let (book, name, area) = (self.book, fills[0].block.sheet.clone(), fills[0].area());
        let (part, id) = self.edits.add_to_workbook("worksheets/sheet", "worksheet")?;
        let highest =
            book.main.root.list("sheets").filter_map(|sheet| sheet.number::<usize>("sheetId")).max();
        self.edits.edit(&book.main.name, |workbook| {
            let mut sheet = workbook
                .sibling("sheet")
                .with("name", &name)
                .with("sheetId", highest.unwrap_or(0) + number + 1);
            if workbook.attribute("xmlns:r").as_deref() != Some(book.main.relationships_namespace()) {
                sheet.set("xmlns:r", book.main.relationships_namespace());
            }
            workbook.ensure("sheets", &[]).push(sheet.with("r:id", id));
            if fills[0].block.header.is_some() {
                let filter = workbook.sibling("definedName").with("name", FILTER_NAME);
                let mut filter = filter.with("localSheetId", book.sheets.len() + number).with("hidden", 1);
                let (sheet, right) = (name.replace('\'', "''"), column_letters(area.last.column));
                filter.set_text(&format!("'{sheet}'!$A$1:${right}${}", area.last.row + 1));
                workbook.ensure("definedNames", &BEFORE_CALCULATION).push(filter);
            }
        })?;
        self.write_sheet(&name, &part, frame::ordinary(&book.main.namespace(), &fills[0]), fills)
    }

    fn write_sheet(
        &mut self,
        name: &str,
        part: &str,
        mut frame: Element,
        mut fills: Vec<Fill>,
    ) -> Result<()> {
        let pivots = self.stale.pivot_tables(self.book).filter(|table| table.sheet == name);
        let shown = pivots.filter(|_| self.strings.is_some()).flat_map(|table| table.areas.clone()).collect();
        let prefix = frame.child("sheetData").map_or(frame.prefix(), Element::prefix).to_owned();
        let mut merger = Merger {
            sheet: name,
            prefix: &prefix,
            resizer: &self.resizer,
            streams: fills.iter_mut().flat_map(|fill| old_cells::new_rows(fill, &self.resizer)).collect(),
            writer: self.edits.writer(&prefix),
            strings: self.strings.as_mut(),
            area: None,
        };
        let changes = SheetFills::new(name, &fills, &self.resizer);
        if self.book.sheet(name).is_some() {
            let mut old = OldCells::new(changes, &self.stale, shown);
            old.merge_into(&mut merger, &self.book.file.package()?, part)?;
            self.has_formulas |= old.has_formulas;
        }
        merger.advance_to(u32::MAX)?;
        fills.iter().filter(|fill| fill.records > 0).for_each(|fill| merger.include(Some(fill.area())));
        let unused = frame::update(&mut frame, changes, merger.area);
        self.edits.put(part, merger.writer.finish(frame, "sheetData")?);
        self.edits.unrelate(part, &unused)
    }

    fn finish(mut self) -> Result<Edits<'a>> {
        let (book, edits) = (self.book, &mut self.edits);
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

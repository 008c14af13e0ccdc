//! The workbook's list of sheets, and the defined names that belong to them.

use std::collections::HashMap;

use super::edits::Edits;
use crate::diagnostic::Result;
use crate::ooxml::Element;
use crate::output::template::book::workbook::Workbook;
use crate::output::template::place::resize::{Resizer, Sense};

/// What comes before a workbook's calculation settings, in order. The last is its names.
pub const BEFORE_CALCULATION: [&str; 4] = ["sheets", "functionGroups", "externalReferences", "definedNames"];
pub const FILTER_NAME: &str = "_xlnm._FilterDatabase";

/// The changes to the list. Sheets are known by their indexes, and those that are added follow the others.
#[derive(Default)]
pub struct SheetList {
    /// Each with the sheet that it is to follow, if not the last, and its own names.
    added: Vec<(Element, Option<usize>, Vec<Element>)>,
    /// The model sheets that get no rows, each with the first of its copies.
    removed: HashMap<usize, usize>,
    hidden: HashMap<usize, usize>,
}

/// Resizes what a defined name stands for.
pub fn resize_name(name: &mut Element, resizer: &Resizer) {
    let sense = match name.name_in("name").as_str() {
        FILTER_NAME => Sense::Filter,
        name if name.starts_with("_xlchart.") => Sense::Series,
        _ => Sense::Formula,
    };
    name.set_text(&resizer.text(&name.text(), "", sense));
}

impl SheetList {
    /// Adds a sheet with its own `names`, and gives its part and its index.
    pub fn add(
        &mut self,
        book: &Workbook,
        edits: &mut Edits,
        name: &str,
        after: Option<usize>,
        names: Vec<Element>,
    ) -> Result<(String, usize)> {
        let (part, id) = edits.add_to_workbook("worksheets/sheet", "worksheet")?;
        let (root, namespace) = (&book.main.root, book.main.relationships_namespace());
        let highest = match self.added.last() {
            Some((last, ..)) => last.number::<usize>("sheetId"),
            None => root.list("sheets").filter_map(|sheet| sheet.number("sheetId")).max(),
        };
        let mut sheet = root.sibling("sheet").with("name", name).with("sheetId", highest.unwrap_or(0) + 1);
        if root.string("xmlns:r") != namespace {
            sheet.set("xmlns:r", namespace);
        }
        self.added.push((sheet.with("r:id", id), after, names));
        Ok((part, book.sheets.len() + self.added.len() - 1))
    }

    /// Takes a sheet out of the list, or hides it. Where it was the one to open on, `instead` is.
    pub fn retire(&mut self, sheet: usize, instead: usize, is_kept: bool) {
        if is_kept { &mut self.hidden } else { &mut self.removed }.insert(sheet, instead);
    }

    /// Puts all that in the workbook part.
    pub fn apply(self, workbook: &mut Element) {
        if self.added.is_empty() {
            return;
        }
        let own = workbook.ensure("sheets", &[]).take(|_| true);
        let mut sheets: Vec<(usize, usize, Element)> =
            own.into_iter().enumerate().map(|(at, it)| (at, at, it)).collect();
        for (sheet, after, names) in self.added {
            for name in names {
                workbook
                    .ensure("definedNames", &BEFORE_CALCULATION)
                    .push(name.with("localSheetId", sheets.len()));
            }
            sheets.push((after.unwrap_or(usize::MAX), sheets.len(), sheet));
        }
        sheets.retain(|(_, index, _)| !self.removed.contains_key(index));
        sheets.sort_by_key(|&(after, index, _)| (after, index));
        let places: HashMap<usize, usize> =
            sheets.iter().enumerate().map(|(at, sheet)| (sheet.1, at)).collect();
        for (_, index, sheet) in sheets {
            let sheet = if self.hidden.contains_key(&index) { sheet.with("state", "hidden") } else { sheet };
            workbook.ensure("sheets", &[]).push(sheet);
        }
        if let Some(names) = workbook.child_mut("definedNames") {
            names.take(|name| name.number("localSheetId").is_some_and(|sheet| !places.contains_key(&sheet)));
            for name in names.children_mut() {
                if let Some(sheet) = name.number::<usize>("localSheetId") {
                    name.set("localSheetId", places[&sheet]);
                }
            }
        }
        workbook.remove_if_empty("definedNames");
        for view in workbook.child_mut("bookViews").into_iter().flat_map(Element::children_mut) {
            let active = view.number("activeTab").unwrap_or(0);
            let shown = self.removed.get(&active).or(self.hidden.get(&active)).unwrap_or(&active);
            let place = places.get(shown).copied().unwrap_or(0);
            if place != active {
                view.set("activeTab", place);
                view.unset("firstSheet");
            }
        }
        if !self.removed.is_empty() {
            // Each names the sheet that it opens on.
            workbook.remove(&["customWorkbookViews"]);
        }
    }
}

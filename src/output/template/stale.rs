//! Which sheets and names depend on the rows that change, directly or through others.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use super::formula::{self, ANY_SHEET, sheet_word};
use super::frame;
use super::scan::{self, Formulas};
use super::strings::Used;
use super::surroundings::MAX_FORMULAS;
use super::workbook::{Sheet, Workbook, name_in};
use crate::diagnostic::Result;
use crate::range::CellRef;

/// What matters of a sheet that may be copied as it is.
#[derive(Default)]
pub struct Digest {
    /// The sheets and names that its formulas and rules depend on.
    words: HashSet<String>,
    /// Its first formulas that read other sheets' cells, under the names of those in lower case.
    formulas: HashMap<String, Vec<(CellRef, String)>>,
    /// The shared strings that it uses; not looked for when appending, which replaces none.
    pub strings: Used,
}

impl Digest {
    pub fn of<'a>(book: &Workbook, sheet: &'a Sheet, appends: bool) -> Result<&'a Digest> {
        sheet.digest.get_or_init(|| Digest::read(book, sheet, appends)).as_ref().map_err(Clone::clone)
    }

    /// Its formulas that read cells of the sheet with this name.
    pub fn formulas_on(&self, sheet: &str) -> &[(CellRef, String)] {
        self.formulas.get(&sheet.to_lowercase()).map_or(&[], Vec::as_slice)
    }

    fn add_formula(&mut self, at: CellRef, text: &str) {
        self.words.extend(formula::words(text));
        if !text.contains('!') {
            return;
        }
        for sheet in formula::references(text).filter_map(|reference| reference.sheet) {
            let known = self.formulas.entry(sheet).or_default();
            if known.len() < MAX_FORMULAS && known.last().is_none_or(|(last, _)| *last != at) {
                known.push((at, text.to_owned()));
            }
        }
    }

    fn read(book: &Workbook, sheet: &Sheet, appends: bool) -> Result<Digest> {
        let (package, mut digest) = (book.file.package()?, Digest::default());
        let mut formulas = Formulas::default();
        scan::each_row(&package, sheet.part(), |row| {
            if !appends {
                digest.strings.add_row(row);
            }
            if row.has_formula() {
                formulas.note(row);
                for cell in row.cells() {
                    if let Some(formula) = formulas.of(&cell) {
                        digest.add_formula(cell.at, &formula.text);
                    }
                }
            }
            Ok(ControlFlow::Continue(()))
        })?;
        for rule in frame::formulas(sheet.frame(&package)?) {
            digest.words.extend(formula::words(&rule));
        }
        Ok(digest)
    }
}

/// The sheets, tables and defined names whose stored values may no longer be right.
pub struct Stale(HashSet<String>);

impl Stale {
    /// What goes stale when the sheets with these names are filled.
    pub fn find<'a>(book: &Workbook, filled: impl Iterator<Item = &'a str>, appends: bool) -> Result<Stale> {
        let mut stale = Stale(HashSet::from([ANY_SHEET.to_owned()]));
        filled.for_each(|name| stale.add_sheet(book, name));
        loop {
            let known = stale.0.len();
            for name in book.tree.list("definedNames") {
                if stale.is_read_by(&name.text()) {
                    stale.0.insert(name_in(name, "name").to_lowercase());
                }
            }
            // Appending leaves what a pivot table shows until Excel refreshes it.
            let hosts: Vec<&str> =
                book.pivots.stale_tables(&stale).map(|table| table.sheet.as_str()).collect();
            hosts.into_iter().filter(|_| !appends).for_each(|name| stale.add_sheet(book, name));
            for sheet in book.worksheets() {
                if !stale.has_sheet(&sheet.name)
                    && !Digest::of(book, sheet, appends)?.words.is_disjoint(&stale.0)
                {
                    stale.add_sheet(book, &sheet.name);
                }
            }
            if stale.0.len() == known {
                return Ok(stale);
            }
        }
    }

    fn add_sheet(&mut self, book: &Workbook, name: &str) {
        self.0.insert(sheet_word(name));
        self.0.extend(
            book.sheet(name)
                .into_iter()
                .flat_map(|sheet| &sheet.tables)
                .map(|table| table.name.to_lowercase()),
        );
    }

    pub fn has(&self, word: &str) -> bool {
        self.0.contains(word)
    }

    pub fn has_sheet(&self, name: &str) -> bool {
        self.has(&sheet_word(name))
    }

    /// Whether a formula names anything stale.
    pub fn is_read_by(&self, formula: &str) -> bool {
        formula::words(formula).any(|word| self.has(&word))
    }
}

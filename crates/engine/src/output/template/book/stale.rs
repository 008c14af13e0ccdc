//! Which sheets and names depend on the rows that change, directly or through others.

use std::collections::HashSet;

use super::pivot_tables::{Cache, PivotTable};
use super::workbook::Workbook;
use crate::diagnostic::Result;
use crate::ooxml::formula::{self, ANY_SHEET, sheet_word};

/// The sheets, tables and defined names whose stored values may no longer be right.
pub struct Stale(HashSet<String>);

impl Stale {
    /// What goes stale when the sheets with these names are filled.
    pub fn find<'a>(book: &Workbook, filled: impl Iterator<Item = &'a str>, appends: bool) -> Result<Stale> {
        let mut stale = Stale(HashSet::from([ANY_SHEET.to_owned()]));
        filled.for_each(|name| stale.add_sheet(book, name));
        loop {
            let known = stale.0.len();
            for name in book.main.names() {
                if stale.is_read_by(&name.formula) {
                    stale.0.insert(name.name.to_lowercase());
                }
            }
            // Appending leaves what a pivot table shows until Excel refreshes it.
            let hosts: Vec<&str> = stale.pivot_tables(book).map(|table| table.sheet.as_str()).collect();
            hosts.into_iter().filter(|_| !appends).for_each(|name| stale.add_sheet(book, name));
            for sheet in book.worksheets() {
                if !stale.has_sheet(&sheet.name)
                    && !sheet.summary(&book.file.package()?, appends)?.words.is_disjoint(&stale.0)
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

    /// The pivot caches whose sources are stale.
    pub fn pivot_caches<'a>(&self, book: &'a Workbook) -> Vec<&'a Cache> {
        book.pivots.0.iter().filter(|cache| cache.words.iter().any(|word| self.has(word))).collect()
    }

    pub fn pivot_tables<'a>(&self, book: &'a Workbook) -> impl Iterator<Item = &'a PivotTable> + use<'a> {
        self.pivot_caches(book).into_iter().flat_map(|cache| &cache.tables)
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

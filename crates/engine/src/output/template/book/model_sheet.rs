//! A model sheet: a link's own, of which the sheets that the workbook lacks are copies.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::stale::Stale;
use super::workbook::{Sheet, Workbook};
use crate::diagnostic::{Error, Result};
use crate::ooxml::Package;

/// The kinds of part that a copy shares with its model. It gets its own of all others.
const SHARED: [&str; 4] = ["image", "hdphoto", "media", "video"];
/// The kinds of part that the workbook as a whole keeps track of, so that only Excel can copy them.
const UNCOPIED: [(&str, &str); 6] = [
    ("pivotTable", "a pivot table"),
    ("slicer", "a slicer"),
    ("timeline", "a timeline"),
    ("queryTable", "a table that a query fills"),
    ("chartEx", "a waterfall, map or other newer chart"),
    ("threadedComment", "a threaded comment"),
];

pub struct ModelSheet {
    /// Its place among the sheets.
    pub index: usize,
    /// The parts that only it uses: its tables, drawings, charts and notes.
    pub parts: IndexSet<String>,
    /// The sheets and names that depend on it.
    pub dependents: Stale,
    /// Whether another sheet, a chart or a pivot table reads it, so that it cannot be left out.
    pub is_read: bool,
    /// The names of the workbook and its tables, in lower case.
    taken_names: HashSet<String>,
}

impl ModelSheet {
    pub fn new(book: &Workbook, sheet: &Sheet, appends: bool) -> Result<ModelSheet> {
        let (package, mut parts) = (book.file.package()?, IndexSet::new());
        add_parts(&package, sheet.part(), &mut parts)?;
        let dependents = Stale::find(book, [sheet.name.as_str()].into_iter(), appends)?;
        let mut is_read =
            book.worksheets().any(|other| other.name != sheet.name && dependents.has_sheet(&other.name));
        is_read |= !dependents.pivot_caches(book).is_empty();
        for chart in
            book.parts_of_type(".chart+xml").filter(|chart| !parts.contains(chart.trim_start_matches('/')))
        {
            let chart = book.document(&chart)?;
            is_read |=
                chart.all().iter().any(|range| range.name() == "f" && dependents.is_read_by(&range.text()));
        }
        let tables = book.sheets.iter().flat_map(|sheet| &sheet.tables).map(|table| table.name.clone());
        let taken_names =
            book.main.names().map(|name| name.name).chain(tables).map(|name| name.to_lowercase());
        let index = book.index_of(&sheet.name).unwrap_or_default();
        Ok(ModelSheet { index, parts, dependents, is_read, taken_names: taken_names.collect() })
    }

    /// What a table is called on the copy with this name: `Lines_North`. The digits of a hash tell apart those
    /// that would be alike.
    pub fn table_name(&self, table: &str, copy: &str) -> String {
        let letters: String = copy.chars().filter(char::is_ascii_alphanumeric).collect();
        let name = format!("{table}_{letters}");
        if letters == copy && !self.taken_names.contains(&name.to_lowercase()) {
            return name;
        }
        format!("{name}_{:010x}", xxhash_rust::xxh3::xxh3_64(copy.as_bytes()) >> 24)
    }
}

fn add_parts(package: &Package, source: &str, parts: &mut IndexSet<String>) -> Result<()> {
    for found in package.relationships(source)? {
        if let Some((_, what)) = UNCOPIED.iter().find(|(kind, _)| *kind == found.kind) {
            return Err(Error::failed(format!(
                "the sheet has {what}, so it cannot be copied for other sheets"
            ))
            .hint(
                "move that to another sheet, or give each value its own workbook with output.partition_by",
            ));
        }
        let part = found.part.filter(|part| !SHARED.contains(&&*found.kind) && package.part(part).is_some());
        if let Some(part) = part.filter(|_| found.kind != "worksheet")
            && parts.insert(part.clone())
        {
            add_parts(package, &part, parts)?;
        }
    }
    Ok(())
}

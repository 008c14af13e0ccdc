//! The pivot tables of a workbook: what they are made from, and where they are shown.

use crate::diagnostic::Result;
use crate::ooxml::formula::sheet_word;
use crate::ooxml::{Element, Package};
use crate::range::{Area, CellRef};

/// The pivot caches of a workbook.
pub struct Pivots(pub Vec<Cache>);

pub struct Cache {
    pub part: String,
    /// The sheets and names that it is made from.
    pub words: Vec<String>,
    pub tables: Vec<PivotTable>,
}

pub struct PivotTable {
    pub name: String,
    pub sheet: String,
    pub part: String,
    /// The cells that show it, and those that show its filters.
    pub areas: Vec<Area>,
    /// Whether some of its items are picked or left out.
    pub is_filtered: bool,
}

/// Whether an element names cells of this workbook as a cache's source.
pub fn is_source(element: &Element) -> bool {
    matches!(element.name(), "worksheetSource" | "rangeSet") && element.relationship().is_none()
}

impl Pivots {
    /// `sheets` are the name and the part of each that has cells.
    pub fn read<'a>(
        package: &Package,
        workbook: &str,
        sheets: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Result<Pivots> {
        let mut caches = Vec::new();
        for part in package.related(workbook, "pivotCacheDefinition")? {
            let word = |source: &Element| match source.attribute("name") {
                Some(name) => name.to_lowercase(),
                None => sheet_word(&source.name_in("sheet")),
            };
            let tree = package.document(&part)?;
            let sources = tree.child("cacheSource").map(Element::all).unwrap_or_default();
            let words = sources.into_iter().filter(|element| is_source(element)).map(word).collect();
            caches.push(Cache { part, words, tables: Vec::new() });
        }
        for (sheet, sheet_part) in sheets {
            for part in package.related(sheet_part, "pivotTable")? {
                let used = package.related(&part, "pivotCacheDefinition")?;
                if let Some(cache) = caches.iter_mut().find(|cache| used.contains(&cache.part)) {
                    cache.tables.push(PivotTable::new(&package.document(&part)?, part, sheet));
                }
            }
        }
        Ok(Pivots(caches))
    }

    pub fn is_shown_on(&self, sheet: &str) -> bool {
        self.0.iter().flat_map(|cache| &cache.tables).any(|table| table.sheet == sheet)
    }

    /// The cells of a sheet that show pivot tables.
    pub fn areas_on(&self, sheet: &str) -> impl Iterator<Item = Area> {
        let tables = self.0.iter().flat_map(|cache| &cache.tables);
        tables.filter(move |table| table.sheet == sheet).flat_map(|table| table.areas.iter().copied())
    }
}

impl PivotTable {
    fn new(tree: &Element, part: String, sheet: &str) -> PivotTable {
        let mut areas = Vec::new();
        if let Some(location) = tree.child("location")
            && let Some(area) = location.area()
        {
            areas.push(area);
            // Filters lie above a blank row, each as a name, a value and a gap.
            let filters = tree.list("pageFields").count() as u32;
            let (rows, columns) =
                (location.number("rowPageCount").unwrap_or(filters), location.number("colPageCount"));
            if let Some(top) = area.first.row.checked_sub(rows.saturating_add(1)).filter(|_| rows > 0) {
                let values = (0..columns.unwrap_or(1).min(filters)).map(|at| area.first.column + 3 * at + 1);
                areas.extend(
                    values.map(|at| Area::between(CellRef::new(top, at), CellRef::new(top + rows - 1, at))),
                );
            }
        }
        let is_filtered = is_filtered(tree);
        PivotTable { name: tree.name_in("name"), sheet: sheet.to_owned(), part, areas, is_filtered }
    }
}

/// Whether a table picks some items or leaves some out.
fn is_filtered(table: &Element) -> bool {
    table.all().into_iter().any(|element| match element.name() {
        "item" => element.flag("h"),
        "pageField" => element.attribute("item").is_some(),
        _ => false,
    })
}

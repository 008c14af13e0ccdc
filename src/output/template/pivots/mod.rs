//! Pivot tables: their sources are resized, they refresh on opening, and they forget replaced values.

mod filters;
mod gone;
mod stand_ins;

pub use gone::Gone;

use std::collections::HashSet;

use super::edits::Edits;
use super::fill::Fill;
use super::formula::sheet_word;
use super::resize::{Resizer, Sense, corners};
use super::stale::Stale;
use super::tree::Tree;
use super::workbook::{self, Sheet, Workbook, name_in};
use crate::diagnostic::Result;
use crate::ooxml::Package;
use crate::range::{Area, CellRef};

/// The pivot caches of a workbook.
pub struct Pivots(Vec<Cache>);

struct Cache {
    part: String,
    /// The sheets and names that it is made from.
    words: Vec<String>,
    tables: Vec<PivotTable>,
}

pub struct PivotTable {
    pub name: String,
    pub sheet: String,
    part: String,
    /// The cells that show it, and those that show its filters.
    pub areas: Vec<Area>,
    /// Whether some of its items are picked or left out.
    pub is_filtered: bool,
}

/// Whether an element names cells of this workbook as a cache's source.
fn is_source(element: &Tree) -> bool {
    matches!(element.name(), "worksheetSource" | "rangeSet") && element.relationship().is_none()
}

impl Pivots {
    pub fn read(package: &Package, workbook: &str, sheets: &[Sheet]) -> Result<Pivots> {
        let mut caches = Vec::new();
        for part in package.related(workbook, "pivotCacheDefinition")? {
            let word = |source: &Tree| match source.get("name") {
                Some(name) => name.to_lowercase(),
                None => sheet_word(&name_in(source, "sheet")),
            };
            let tree = workbook::tree(package, &part)?;
            let sources = tree.child("cacheSource").map(Tree::all).unwrap_or_default();
            let words = sources.into_iter().filter(|element| is_source(element)).map(word).collect();
            caches.push(Cache { part, words, tables: Vec::new() });
        }
        for sheet in sheets.iter().filter(|sheet| sheet.part.is_some()) {
            for part in package.related(sheet.part(), "pivotTable")? {
                let used = package.related(&part, "pivotCacheDefinition")?;
                if let Some(cache) = caches.iter_mut().find(|cache| used.contains(&cache.part)) {
                    cache.tables.push(PivotTable::new(&workbook::tree(package, &part)?, part, sheet));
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

    pub fn any_is_filtered(&self) -> bool {
        self.0.iter().flat_map(|cache| &cache.tables).any(|table| table.is_filtered)
    }

    fn stale<'a>(&'a self, stale: &Stale) -> Vec<&'a Cache> {
        self.0.iter().filter(|cache| cache.words.iter().any(|word| stale.has(word))).collect()
    }

    pub fn stale_tables<'a>(&'a self, stale: &Stale) -> impl Iterator<Item = &'a PivotTable> + use<'a> {
        self.stale(stale).into_iter().flat_map(|cache| &cache.tables)
    }
}

impl PivotTable {
    fn new(tree: &Tree, part: String, sheet: &Sheet) -> PivotTable {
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
        let is_filtered = filters::has_any(tree);
        PivotTable { name: name_in(tree, "name"), sheet: sheet.name.clone(), part, areas, is_filtered }
    }
}

/// The values in the stale pivots' caches that the new rows do not have.
pub fn gone(book: &Workbook, stale: &Stale, fills: &[Fill]) -> Result<Gone> {
    let (package, caches) = (book.file.package()?, book.pivots.stale(stale));
    let trees =
        caches.iter().map(|cache| workbook::tree(&package, &cache.part)).collect::<Result<Vec<_>>>()?;
    let fields = trees.iter().flat_map(|tree| tree.list("cacheFields"));
    Gone::among(fields.flat_map(|field| field.list("sharedItems")), fills, book.day_shift())
}

/// Moves pivot tables with their cells, and updates every pivot whose source is stale.
/// Rows that are appended leave no value `gone`.
pub fn update(
    book: &Workbook,
    resizer: &Resizer,
    stale: &Stale,
    gone: Option<&Gone>,
    edits: &mut Edits,
) -> Result<()> {
    for table in book.pivots.0.iter().flat_map(|cache| &cache.tables) {
        let changes = resizer.on(&table.sheet);
        if let Some(&area) = table.areas.first().filter(|area| changes.offset(area.first) != 0) {
            edits.edit(&table.part, |tree| {
                tree.ensure("location", &[]).set("ref", corners(changes.area(area)))
            })?;
        }
    }
    for cache in book.pivots.stale(stale) {
        edits.edit(&cache.part, |tree| {
            tree.set("refreshOnLoad", 1);
            tree.visit("", &mut |source, _| {
                if is_source(source) {
                    let sheet = name_in(source, "sheet");
                    source.update("ref", |area| resizer.text(area, &sheet, Sense::Series));
                }
            });
        })?;
        gone.into_iter().try_for_each(|gone| forget(book, cache, gone, edits))?;
    }
    Ok(())
}

fn forget(book: &Workbook, cache: &Cache, gone: &Gone, edits: &mut Edits) -> Result<()> {
    edits.remove_related(&cache.part, "pivotCacheRecords")?;
    // Each field's name, and whether each of its items keeps its value.
    let mut fields: Vec<(String, Vec<bool>)> = Vec::new();
    edits.edit(&cache.part, |tree| {
        tree.pointer().into_iter().for_each(|records| tree.unset(&records));
        tree.unset("recordCount");
        tree.unset("enableRefresh");
        tree.set("saveData", 0);
        tree.set("missingItemsLimit", 0);
        for field in tree.child_mut("cacheFields").into_iter().flat_map(Tree::children_mut) {
            let before = field.clone();
            stand_ins::put_in(field, gone);
            let is_same = |(old, new): (&Tree, &Tree)| old == new && !gone.has(old);
            let stay = stand_ins::items(&before).zip(stand_ins::items(field)).map(is_same).collect();
            fields.push((name_in(field, "name"), stay));
        }
    })?;
    let mut cleared = HashSet::new();
    for table in &cache.tables {
        edits.edit(&table.part, |tree| {
            let fields = fields.iter().enumerate().filter(|(at, (_, stay))| filters::update(tree, *at, stay));
            cleared.extend(fields.map(|(_, (name, _))| name));
        })?;
    }
    let is_ours = |table: &Tree| cache.tables.iter().any(|ours| ours.name == name_in(table, "name"));
    book.parts_of_type(".slicerCache+xml").try_for_each(|part| {
        edits.edit(&part, |slicer| {
            if slicer.list("pivotTables").any(is_ours) && cleared.contains(&name_in(slicer, "sourceName")) {
                filters::select_all(slicer);
            }
        })
    })
}

//! Pivot tables: their sources are resized, they refresh on opening, and they forget replaced values.

mod filters;
mod gone;
mod stand_ins;

use std::collections::HashSet;

use self::gone::Gone;
use super::edits::Edits;
use crate::diagnostic::Result;
use crate::ooxml::Element;
use crate::output::template::book::pivot_tables::{Cache, is_source};
use crate::output::template::book::stale::Stale;
use crate::output::template::book::workbook::Workbook;
use crate::output::template::place::fill::Fill;
use crate::output::template::place::resize::{Resizer, Sense};

/// The values in the stale pivots' caches that the new rows do not have.
pub fn gone(book: &Workbook, stale: &Stale, fills: &[Fill]) -> Result<Gone> {
    let (package, caches) = (book.file.package()?, stale.pivot_caches(book));
    let trees = caches.iter().map(|cache| package.document(&cache.part)).collect::<Result<Vec<_>>>()?;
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
                tree.ensure("location", &[]).set("ref", changes.area(area).corners())
            })?;
        }
    }
    for cache in stale.pivot_caches(book) {
        edits.edit(&cache.part, |tree| {
            tree.set("refreshOnLoad", 1);
            tree.visit("", &mut |source, _| {
                if is_source(source) {
                    let sheet = source.name_in("sheet");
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
        for field in tree.child_mut("cacheFields").into_iter().flat_map(Element::children_mut) {
            let before = field.clone();
            stand_ins::put_in(field, gone);
            let is_same = |(old, new): (&Element, &Element)| old == new && !gone.has(old);
            let stay = stand_ins::items(&before).zip(stand_ins::items(field)).map(is_same).collect();
            fields.push((field.name_in("name"), stay));
        }
    })?;
    let mut cleared = HashSet::new();
    for table in &cache.tables {
        edits.edit(&table.part, |tree| {
            let fields = fields.iter().enumerate().filter(|(at, (_, stay))| filters::update(tree, *at, stay));
            cleared.extend(fields.map(|(_, (name, _))| name));
        })?;
    }
    let is_ours = |table: &Element| cache.tables.iter().any(|ours| ours.name == table.name_in("name"));
    book.parts_of_type(".slicerCache+xml").try_for_each(|part| {
        edits.edit(&part, |slicer| {
            if slicer.list("pivotTables").any(is_ours) && cleared.contains(&slicer.name_in("sourceName")) {
                filters::select_all(slicer);
            }
        })
    })
}

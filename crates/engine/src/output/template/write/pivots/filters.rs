//! What a pivot table picks, which holds as long as some picked value is still there.

use crate::ooxml::Element;

/// Clears the filter of one field if all that it picks is gone, and says whether it did. `stays`
/// says of each item of the cache whether it has kept its value.
pub fn update(table: &mut Element, field: usize, stays: &[bool]) -> bool {
    let is_there = |item: &Element| item.number("x").is_some_and(|at: usize| stays.get(at) == Some(&true));
    let own = table.child_mut("pivotFields").and_then(|fields| fields.children_mut().nth(field));
    let Some(items) = own.and_then(|own| own.child_mut("items")) else { return false };
    let are_there: Vec<bool> = items.children().map(is_there).collect();
    let mut is_cleared = !items.children().any(|item| is_there(item) && !item.flag("h"));
    for item in items.children_mut().filter(|item| item.attribute("x").is_some()) {
        if is_cleared {
            item.unset("h");
        }
        // A caption tells what the value was.
        if !is_there(item) {
            item.unset("n");
        }
    }
    let pages = table.child_mut("pageFields").into_iter().flat_map(Element::children_mut);
    for page in pages.filter(|page| page.number("fld") == Some(field)) {
        if page.number("item").is_some_and(|at: usize| are_there.get(at) != Some(&true)) {
            page.unset("item");
            is_cleared = true;
        }
    }
    is_cleared
}

/// Selects every item of a slicer.
pub fn select_all(slicer: &mut Element) {
    slicer.visit("", &mut |item, _| {
        if item.name() == "i" {
            item.set("s", 1);
        }
    });
}

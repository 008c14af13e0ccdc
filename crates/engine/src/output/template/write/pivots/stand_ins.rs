//! Values that say nothing, in place of those that a pivot cache must forget.
//!
//! Tables, slicers and formats refer to a cache's items by position. So the items stay, and Excel
//! drops the stand-ins when it refreshes.

use std::collections::HashSet;

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};

use super::gone::Gone;
use crate::ooxml::Element;

const FIRST_DAY: DateTime = date(1901, 1, 1).at(0, 0, 0, 0);

fn days(count: f64) -> SignedDuration {
    SignedDuration::from_hours((24.0 * count.clamp(-1e7, 1e7)) as i64)
}

/// The items that a pivot table's field refers to.
pub fn items(field: &Element) -> impl Iterator<Item = &Element> {
    let groups = field.child("fieldGroup").and_then(|group| group.child("groupItems"));
    groups.or(field.child("sharedItems")).into_iter().flat_map(Element::children)
}

/// Takes the values that are gone out of a cache's field.
pub fn put_in(field: &mut Element, gone: &Gone) {
    if let Some(items) = field.child_mut("sharedItems") {
        replace(items, |item| gone.has(item));
        summarize(items);
    }
    let Some(group) = field.child_mut("fieldGroup") else { return };
    let Some(mut items) = group.child("groupItems").cloned() else { return };
    match group.child_mut("rangePr") {
        Some(range) => move_bounds(range, &mut items),
        None => replace(&mut items, |item| gone.has(item)),
    }
    *group.ensure("groupItems", &[]) = items;
}

/// Gives each picked item a value of its type that no other has.
fn replace(items: &mut Element, is_picked: impl Fn(&Element) -> bool) {
    let fraction = if items.flag("containsInteger") { "" } else { ".5" };
    let kept: HashSet<String> =
        items.children().filter(|item| !is_picked(item)).map(|item| item.string("v")).collect();
    let mut counts = 1_u32..;
    for item in items.children_mut().filter(|item| is_picked(item)) {
        let spelt = |count: u32| match item.name() {
            "n" => format!("{count}{fraction}"),
            "d" => FIRST_DAY.saturating_add(days(count.into())).to_string(),
            _ => format!("({count})"),
        };
        let value = counts.by_ref().map(spelt).find(|value| !kept.contains(value));
        item.set("v", value.unwrap_or_default());
        item.unset("c");
    }
}

/// Makes a list's summary agree with its items, of which it may have none.
fn summarize(items: &mut Element) {
    let of_kind = |name: &'static str| items.children().filter(move |item| item.name() == name);
    let mut numbers: Vec<f64> = of_kind("n").filter_map(|item| item.number("v")).collect();
    let mut dates: Vec<DateTime> = of_kind("d").filter_map(|item| item.number("v")).collect();
    if of_kind("s").filter_map(|item| item.attribute("v")).all(|text| text.len() <= 255) {
        items.unset("longText");
    }
    numbers.sort_by(f64::total_cmp);
    dates.sort();
    let number = if items.flag("containsInteger") { 1.0 } else { 1.5 };
    items.update("minValue", |_| numbers.first().unwrap_or(&number).to_string());
    items.update("maxValue", |_| numbers.last().unwrap_or(&number).to_string());
    items.update("minDate", |_| dates.first().unwrap_or(&FIRST_DAY).to_string());
    items.update("maxDate", |_| dates.last().unwrap_or(&FIRST_DAY).saturating_add(days(1.0)).to_string());
}

/// The bounds of a field that is grouped into ranges are its least and greatest old value, unless
/// they were typed in. They move, and leave room for as many groups as before.
fn move_bounds(range: &mut Element, labels: &mut Element) {
    let [auto_start, auto_end] =
        ["autoStart", "autoEnd"].map(|name| range.attribute(name).is_none() || range.flag(name));
    let interval: f64 = range.number("groupInterval").unwrap_or(1.0);
    let unit = range.attribute("groupBy").filter(|unit| unit != "range");
    if !(auto_start || auto_end) {
        return;
    } else if unit.is_some() && interval == 1.0 {
        return widen_to_years(range, labels, [auto_start, auto_end]);
    }
    // The first and the last label are for what lies outside.
    let span = (labels.children().count().max(3) as f64 - 2.5) * interval;
    let (typed, [before, after]) = match (auto_start, auto_end) {
        (true, true) => ("", [0.0, span]),
        (true, false) => ("end", [-span, 0.0]),
        _ => ("start", [0.0, span]),
    };
    let number: f64 = range.number(&format!("{typed}Num")).unwrap_or(0.0);
    let day: DateTime = range.number(&format!("{typed}Date")).unwrap_or(FIRST_DAY);
    for (end, offset) in [("start", before), ("end", after)] {
        range.update(&format!("{end}Num"), |_| (number + offset).to_string());
        range.update(&format!("{end}Date"), |_| day.saturating_add(days(offset)).to_string());
    }
    replace(labels, |_| true);
}

/// Months, quarters and years keep their labels, so that a filter on them holds.
fn widen_to_years(range: &mut Element, labels: &mut Element, are_auto: [bool; 2]) {
    let last = labels.children().count().saturating_sub(1);
    let ends = [("startDate", "01-01", '<', 0), ("endDate", "12-31", '>', last)];
    for ((name, day, sign, label), _) in ends.into_iter().zip(are_auto).filter(|(_, is_auto)| *is_auto) {
        let day = format!("{:04}-{day}", range.number::<DateTime>(name).unwrap_or(FIRST_DAY).year());
        range.set(name, format!("{day}T00:00:00"));
        labels.children_mut().nth(label).into_iter().for_each(|label| label.set("v", format!("{sign}{day}")));
    }
}

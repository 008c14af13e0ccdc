//! What a group or a pivot calculates, chosen from a list that is made of the table's own columns.

use super::ask::Change;
use super::kinds::Setting;
use super::{rows, typing};
use crate::formula::column_reference;
use crate::table::Kind;
use crate::tui::app::App;
use crate::tui::data::Table;
use crate::tui::dialogs::Pick;
use crate::tui::widgets::Item;

/// Each summary's name and formula, in which `{c}` is the column. The likeliest comes first.
const OF_NUMBERS: &[(&str, &str)] = &[
    ("Sum of {c}", "SUM({c})"),
    ("Average {c}", "AVERAGE({c})"),
    ("Least {c}", "MIN({c})"),
    ("Greatest {c}", "MAX({c})"),
    ("Median {c}", "MEDIAN({c})"),
];
const OF_DATES: &[(&str, &str)] = &[("Latest {c}", "MAX({c})"), ("Earliest {c}", "MIN({c})")];
const OF_TEXT: &[(&str, &str)] = &[
    ("Different {c}", "COUNTUNIQUE({c})"),
    ("First {c}", "FIRST({c})"),
    ("List of {c}", "LIST({c}, \", \")"),
];

/// The names and formulas to choose from: the count, every sum, and then the rest.
fn summaries(table: &Table, keys: &[String]) -> Vec<(String, String)> {
    let mut ranked = Vec::new();
    for column in table.columns().iter().filter(|column| !keys.contains(&column.name)) {
        let (rank, patterns) = match column.kind {
            kind if kind.is_numeric() => (0, OF_NUMBERS),
            Kind::Date | Kind::DateTime => (2, OF_DATES),
            _ => (2, OF_TEXT),
        };
        for (index, (name, formula)) in patterns.iter().enumerate() {
            let summary =
                (name.replace("{c}", &column.name), formula.replace("{c}", &column_reference(&column.name)));
            ranked.push((rank.max(index.min(1)), summary));
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    let count = ("Rows".to_owned(), "COUNT()".to_owned());
    [count].into_iter().chain(ranked.into_iter().map(|(_, summary)| summary)).collect()
}

fn items(summaries: &[(String, String)]) -> Vec<Item> {
    summaries
        .iter()
        .map(|(name, formula)| Item { alias: formula.clone(), ..Item::new(name, formula) })
        .collect()
}

/// Asks for a group's `values`. Those that it has keep their names and their order.
pub fn ask_for_several(app: &mut App, change: Change) {
    rows::before(app, change, |app, change, table| {
        let mut offered = change.step.pairs("values");
        let ticked = (0..offered.len()).collect();
        for (name, formula) in summaries(&table, &change.step.names("group")) {
            if !offered.iter().any(|known| known.0 == name || known.1 == formula) {
                offered.push((name, formula));
            }
        }
        let items = items(&offered);
        let ticks = change.ticks("For each group, give", items, ticked, move |step, ticked| {
            let values = ticked.iter().map(|&index| offered[index].clone()).collect();
            (!ticked.is_empty()).then(|| step.with_pairs("values", values))
        });
        app.open(ticks.numbered());
    });
}

/// Asks for a pivot's `value`: from the list for a new step, and else as a formula.
pub fn ask_for_one(app: &mut App, change: Change, setting: &'static Setting) {
    let target = typing::Target::Key(setting.key);
    if !change.is_new {
        return typing::begin(app, change, target);
    }
    rows::before(app, change, move |app, change, table| {
        let offered = summaries(&table, &[change.step.names("pivot"), change.step.names("by")].concat());
        let mut items = items(&offered);
        items.push(Item::new("Type a formula", ""));
        let pick = Pick::new(setting.label, items, move |app, index| match offered.get(index) {
            Some((_, formula)) => change.with(setting.key, formula.as_str()).go_on(app),
            None => typing::begin(app, change, target),
        });
        app.open(pick.strict());
    });
}

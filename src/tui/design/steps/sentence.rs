//! Each step in plain words.

use serde_json::Value;

use super::filter::{self, ValueList};
use super::step::Step;
use crate::formula::column_reference;
use crate::text::quoted;

/// What a step does.
pub fn sentence(step: &Step) -> String {
    let Some(kind) = step.kind() else { return "A step that does not say what it does".to_owned() };
    let own = step.text(kind.key);
    // Words that are said only if a key is set.
    let with = |words: &str, key: &str| match step.text(key) {
        text if text.is_empty() => text,
        text => format!(" {words} {text}"),
    };
    match kind.key {
        "filter" | "check" => {
            let listed = ValueList::parse(&own).map(|list| list.words());
            let condition = listed.or_else(|| filter::ready_made(&own)).unwrap_or(own);
            format!("{}{condition}", opening(step, kind.key))
        }
        "add" => format!("{}{}{}", opening(step, "formula"), step.text("formula"), with("for each", "per")),
        "sort" => format!("Sort by {}", order(step)),
        "group" if own.is_empty() => format!("Total all rows: {}", step.text("values")),
        "group" => format!("Group by {own}{}", with("with", "values")),
        "join" => {
            let kept = match step.text("kind").as_str() {
                "inner" => ", keeping rows with a partner",
                "anti" => ", keeping rows without a partner",
                "full" => ", keeping the rows of both",
                _ => "",
            };
            format!("Join {own} on {}{kept}", keys(step))
        }
        "compare" => format!("Compare with {own} on {}", keys(step)),
        "distinct" if own.is_empty() => "Remove duplicate rows".to_owned(),
        "distinct" => format!("Remove duplicates of {own}{}", with("and keep the", "keep")),
        "select" if let Some(renamed) = renamed(step) => format!("Rename {renamed}"),
        "select" => format!("Keep the columns {}", own.replace('*', "the rest")),
        "drop" => format!("Remove the column{} {own}", if step.names("drop").len() == 1 { "" } else { "s" }),
        "top" => format!("Keep the first {own} rows{}", with("of each", "per")),
        "split" if step.names("into").is_empty() => {
            format!("Split {own} at {} into rows", quoted(&step.text("at")))
        }
        "split" => format!("Split {own} at {} into {}", quoted(&step.text("at")), step.text("into")),
        "pivot" => format!("Pivot {own}{}: {}", with("by", "by"), step.text("value")),
        "unpivot" if own == "*" => format!("Unpivot all{}", with("but", "keep")),
        "unique" if own.is_empty() => "Check that no row repeats".to_owned(),
        "unique" => format!("Check that {own} never repeats"),
        _ => format!("{} {own}", kind.title.trim_end_matches(" JSON")),
    }
}

/// The words before the formula under `key`, or under `values` with that name.
pub fn opening(step: &Step, key: &str) -> String {
    let column = step.text("add");
    match step.kind().map_or("", |kind| kind.key) {
        "filter" => "Keep rows where ".to_owned(),
        "check" => "Check that ".to_owned(),
        "add" if step.text("formula").contains(&column_reference(&column)) => format!("Change {column} to "),
        "add" => format!("Add {column} = "),
        "pivot" => format!("Pivot {}: ", step.text("pivot")),
        _ => format!("Group with {key} = "),
    }
}

/// `qty to quantity`, if that is all that a `select` does, apart from the order.
fn renamed(step: &Step) -> Option<String> {
    let entries = step.get("select").as_array().filter(|entries| entries.iter().any(|entry| entry == "*"))?;
    let mut pairs = Vec::new();
    for entry in entries.iter().filter_map(Value::as_object) {
        let (old, new) = (entry.get("column")?.as_str()?, entry.get("name")?.as_str()?);
        pairs.push((entry.len() == 2).then(|| format!("{old} to {new}"))?);
    }
    (!pairs.is_empty()).then(|| pairs.join(", "))
}

fn order(step: &Step) -> String {
    let descending = step.names("descending");
    let way = |name: String| if descending.contains(&name) { name + " (largest first)" } else { name };
    step.names("sort").into_iter().map(way).collect::<Vec<_>>().join(", then ")
}

/// A join's or a comparison's keys: `sku, shop = store`.
pub fn keys(step: &Step) -> String {
    let pairs =
        super::join::pairs(step).into_iter().map(|(here, there)| super::join::pair_words(&here, &there));
    pairs.collect::<Vec<_>>().join(", ")
}

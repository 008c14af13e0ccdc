//! Key paths and values as users type them in a form or after `--set`, without TOML's quotes.

use std::fmt;

use serde::Serialize;
use serde_json::Value as Json;
use toml_edit::{Array, Item, Value};

use super::keys::{Shape, key, keys};
use super::{Job, read};
use crate::diagnostic::{Error, Result};

/// One part of a key path.
#[derive(Clone, Debug)]
pub(super) enum Step {
    Name(String),
    Index(usize),
}

impl Step {
    /// As users count, from 1.
    pub(super) fn position(&self) -> String {
        match self {
            Step::Name(name) => name.clone(),
            Step::Index(index) => index.saturating_add(1).to_string(),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Step::Name(name) => name.fmt(f),
            Step::Index(index) => index.fmt(f),
        }
    }
}

/// The parts of a path, and what the key at its end takes.
pub(super) fn steps(path: &str) -> Result<(Vec<Step>, &'static Shape)> {
    let (mut steps, mut shape, mut inside) = (Vec::new(), &Shape::Text, keys());
    let mut parts = path.split('.');
    while let Some(part) = parts.next() {
        if let Some(of_entries) = shape.of_entries() {
            steps.push(Step::Name([part].into_iter().chain(parts).collect::<Vec<_>>().join(".")));
            return Ok((steps, of_entries));
        } else if matches!(shape, Shape::Links(_) | Shape::Columns(_)) {
            let index =
                part.parse().map_err(|_| Error::invalid(format!("{path} does not say which entry")))?;
            steps.push(Step::Index(index));
            shape = &Shape::Text;
        } else {
            let key =
                inside.iter().find(|key| key.name == part).ok_or_else(|| read::unknown_key(part, inside))?;
            steps.push(Step::Name(part.to_owned()));
            (shape, inside) = (&key.shape, key.shape.keys());
        }
    }
    Ok((steps, shape))
}

/// Whether commas separate the key's items. In a source or a range they are part of one.
fn takes_commas(path: &str) -> bool {
    path.contains(".report.choices.")
        || [".partition_by", ".editable", ".chart.y", ".bars", ".scale", ".skip_sheets", ".columns"]
            .iter()
            .any(|name| path.ends_with(name))
}

/// The TOML value that `text` stands for as the key at `path`, which now holds `old`.
pub(super) fn value(text: &str, shape: &Shape, path: &str, old: Option<&Item>) -> Result<Value> {
    let literal = text.trim().parse::<Value>().ok();
    let value = match (shape, literal) {
        (Shape::Texts | Shape::Pairs | Shape::Columns(_) | Shape::Links(_), Some(list @ Value::Array(_))) => {
            list
        }
        (
            Shape::Table(_) | Shape::Named | Shape::PerColumn(_) | Shape::Pairs,
            Some(table @ Value::InlineTable(_)),
        ) => table,
        (Shape::ColumnRef, Some(position @ Value::Integer(_))) if reads_back(&position, text) => position,
        (Shape::Scalar, Some(plain)) if reads_back(&plain, text) && !old.is_some_and(Item::is_str) => plain,
        _ if takes_commas(path) => {
            text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect::<Array>().into()
        }
        _ => text.into(),
    };
    read::validate(&Item::Value(value.clone()), shape, path)?;
    Ok(read::leaf(&value, shape).and_then(|json| toml(&json)).unwrap_or(value))
}

/// Whether a number or a boolean is spelt `text`, so that nothing is lost: `1.10` and `+44` are not.
fn reads_back(value: &Value, text: &str) -> bool {
    match value {
        Value::Integer(number) => number.value().to_string() == text,
        Value::Float(number) => number.value().is_finite() && number.value().to_string() == text,
        Value::Boolean(_) => true,
        _ => false,
    }
}

/// The text that [`value`] turns back into `item`.
pub(super) fn text(item: &Item, path: &str) -> String {
    let mut item = item.clone();
    item.make_value();
    let Some(value) = item.as_value() else { return String::new() };
    let plain =
        |entry: &Value| read::spelling(entry).filter(|text| !text.contains(',') && text.trim() == text);
    let single = |entry: &Value| if takes_commas(path) { plain(entry) } else { read::spelling(entry) };
    let entries: Vec<_> = value.as_array().map_or(vec![value], |list| list.iter().collect());
    match entries.iter().copied().map(single).collect::<Option<Vec<_>>>() {
        Some(texts) if texts.len() == 1 || takes_commas(path) => texts.join(", "),
        _ if value.is_inline_table() => value.clone().decorated("", "").to_string(),
        _ => {
            let mut list: Array = entries.into_iter().cloned().collect();
            list.fmt();
            list.to_string()
        }
    }
}

pub(super) fn toml(json: &Json) -> Option<Value> {
    json.serialize(toml_edit::ser::ValueSerializer::new()).ok()
}

/// Every key of `job` that is not at its default, with its value.
pub(super) fn settings(job: &Job) -> Vec<(String, Value)> {
    fn gather(json: &Json, path: String, found: &mut Vec<(String, Value)>) {
        let prefix = if path.is_empty() { String::new() } else { format!("{path}.") };
        let described = key(&path);
        match json {
            Json::Object(table) => {
                table.iter().for_each(|(name, json)| gather(json, format!("{prefix}{name}"), found))
            }
            Json::Array(entries) if described.is_some_and(|key| key.shape != Shape::Texts) => {
                entries
                    .iter()
                    .enumerate()
                    .for_each(|(index, json)| gather(json, format!("{prefix}{index}"), found));
            }
            Json::Array(entries) if entries.is_empty() => {}
            _ => {
                let value = toml(json);
                let default = described.and_then(|key| key.default.clone());
                if default.is_none() || default != value.as_ref().and_then(read::spelling) {
                    found.extend(value.map(|value| (path, value)));
                }
            }
        }
    }
    let mut found = Vec::new();
    gather(&serde_json::to_value(job).unwrap_or_default(), String::new(), &mut found);
    found
}

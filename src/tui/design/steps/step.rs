//! A step as the job file has it, which may be unfinished or wrong.

use serde_json::{Map, Value};

use super::kinds::{KINDS, Kind};
use crate::engine::Scope;
use crate::tui::app::App;

/// Where a step is or will be: its link, and how many of the link's steps come before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub link: usize,
    pub index: usize,
}

impl Position {
    /// After the last of a link's steps.
    pub fn last(app: &App, link: usize) -> Position {
        Position { link, index: app.job().links[link].steps.len() }
    }

    /// All the rows that reach it.
    pub fn scope(self) -> Scope {
        Scope::Step { link: self.link, steps: self.index }
    }

    /// The step's path in the job.
    pub fn path(self) -> String {
        format!("link.{}.steps.{}", self.link, self.index)
    }
}

/// A step's keys and their values.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step(pub Map<String, Value>);

impl Step {
    /// The step that a JSON object describes.
    pub fn new(keys: Value) -> Step {
        match keys {
            Value::Object(keys) => Step(keys),
            _ => Step::default(),
        }
    }

    /// The step at a position of the open job.
    pub fn at(app: &App, position: Position) -> Option<Step> {
        app.draft.json(&position.path()).map(Step::new)
    }

    /// Which step it is, unless no key says.
    pub fn kind(&self) -> Option<&'static Kind> {
        KINDS.iter().find(|kind| self.0.contains_key(kind.key))
    }

    pub fn get(&self, key: &str) -> &Value {
        self.0.get(key).unwrap_or(&Value::Null)
    }

    /// A key's value as one would type it; empty if it is left out.
    pub fn text(&self, key: &str) -> String {
        self.names(key).join(", ")
    }

    /// The names under a key that takes one or several.
    pub fn names(&self, key: &str) -> Vec<String> {
        match self.get(key) {
            Value::Null => Vec::new(),
            Value::Array(entries) => entries.iter().map(name_of).collect(),
            Value::Object(table) => table.keys().cloned().collect(),
            only => vec![name_of(only)],
        }
    }

    /// The names and texts of a key that takes a table.
    pub fn pairs(&self, key: &str) -> Vec<(String, String)> {
        let entries = self.get(key).as_object().into_iter().flatten();
        entries.map(|(name, value)| (name.clone(), name_of(value))).collect()
    }

    pub fn is_set(&self, key: &str) -> bool {
        *self.get(key) == true
    }

    /// The same step with a key set, or with null removed.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Step {
        match value.into() {
            Value::Null => self.0.shift_remove(key),
            value => self.0.insert(key.to_owned(), value),
        };
        self
    }

    /// The same step with a key that takes a table set to these names and texts.
    pub fn with_pairs(self, key: &str, pairs: Vec<(String, String)>) -> Step {
        self.with(key, Value::from_iter(pairs))
    }
}

/// A plain value's text, or the name of a column that is written as a table.
fn name_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Object(column) => column.get("name").or(column.get("column")).map(name_of).unwrap_or_default(),
        other => other.to_string(),
    }
}

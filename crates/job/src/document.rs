//! A job file being edited: its comments and order are kept, and it may be incomplete or wrong.
//!
//! Keys are named by dotted paths with positions from 0: `link.0.columns.2.type`.

mod steps;

use std::fmt;
use std::path::Path;

use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, Value};

use super::invalid::Invalid;
use super::keys::Shape;
use super::typed::{self, Step};
use super::{Job, Split, WaveMode, absolute, check, path_of, read, read_text};
use crate::diagnostic::{Error, Result};

/// The text of a job, as something to edit.
#[derive(Clone, Debug, Default)]
pub struct Document {
    toml: DocumentMut,
    crlf: bool,
}

impl Document {
    /// Reads a job file. Only its syntax has to be right.
    pub fn read(path: &Path) -> Result<Self, Invalid> {
        Document::parse(&read_text(path)?, path)
    }

    /// Parses the text of the job at `file`. Only its syntax has to be right.
    pub fn parse(text: &str, file: &Path) -> Result<Self, Invalid> {
        let mut toml: DocumentMut = text.parse().map_err(|error| Invalid::syntax(&error, text, file))?;
        if let Some(links) = toml.get_mut("link") {
            *links = match std::mem::take(links).into_table() {
                Ok(link) => ArrayOfTables::from_iter([link]).into(),
                Err(other) => other.into_array_of_tables().map_or_else(|other| other, Item::from),
            };
        }
        Ok(Document { toml, crlf: text.contains("\r\n") })
    }

    /// The shortest document that describes `job`.
    pub fn from_job(job: &Job) -> Self {
        let mut document = Document::default();
        for (path, value) in typed::settings(job) {
            // Every path comes from the model, so none is refused.
            let _ = typed::steps(&path).map(|(steps, _)| document.put(&steps, value));
        }
        document
    }

    /// The job as far as it is right, and everything that is wrong with it.
    pub fn job(&self, file: &Path) -> (Job, Vec<Error>) {
        let (mut job, mut problems) = read::job(self.toml.as_table());
        job.file = absolute(file);
        // The rows of one key, such as a document's lines, stay in one file unless the job says otherwise.
        let has_keys =
            job.links.iter().flat_map(|link| &link.waves).any(|waves| waves.mode == WaveMode::KeyChange);
        if has_keys && self.item("output.split").is_none() {
            job.output.split = Split::BetweenWaves;
        }
        // A key that is misspelt or has a bad value would otherwise also be reported as missing.
        let table_of =
            |error: &Error| Some(path_of(error)?.rsplit_once('.').unwrap_or_default().0.to_owned());
        let unsound: Vec<_> = problems.iter().filter_map(table_of).collect();
        let follows = |error: &Error| {
            let missing = path_of(error).is_some_and(|path| self.item(&path).is_none());
            let unread = problems.iter().any(|problem| path_of(problem) == path_of(error));
            unread
                || missing
                    && table_of(error)
                        .is_some_and(|table| unsound.iter().any(|at| at.is_empty() || *at == table))
        };
        let further: Vec<_> = check(&job).into_iter().filter(|error| !follows(error)).collect();
        problems.extend(further);
        (job, problems)
    }

    /// The line, from 1, of the key that an error names.
    pub fn line(&self, error: &Error) -> Option<usize> {
        Invalid::new(vec![error.clone()], &self.to_string(), Path::new("")).problems[0].line
    }

    /// A key's value, as [`set`](Self::set) takes it; `None` if it is left out.
    pub fn get(&self, path: &str) -> Option<String> {
        let bare_column = || self.item(path.strip_suffix(".name")?).filter(|entry| entry.is_str());
        Some(typed::text(self.item(path).or_else(bare_column)?, path))
    }

    /// Sets a key from text as users type it, without quotes. Empty text removes the key.
    pub fn set(&mut self, path: &str, text: &str) -> Result<()> {
        let (steps, shape) = typed::steps(path)?;
        if text.is_empty() && !path.starts_with("params.") {
            self.remove(path);
            return Ok(());
        }
        let value = typed::value(text, shape, path, self.item(path))?;
        if let Some((waves, mode)) = path.strip_suffix(".waves.mode").zip(value.as_str()) {
            check::idle_wave_keys(mode).iter().for_each(|key| self.remove(&format!("{waves}.waves.{key}")));
        }
        self.put(&steps, value)
    }

    /// Sets a key to text that must stay text, such as a column called `2024`.
    pub fn set_text(&mut self, path: &str, text: &str) -> Result<()> {
        self.put(&typed::steps(path)?.0, text.into())
    }

    /// Sets a key to any value, such as a table.
    pub fn set_json(&mut self, path: &str, json: &serde_json::Value) -> Result<()> {
        let value = typed::toml(json).ok_or_else(|| Error::invalid(format!("{path} cannot be {json}")))?;
        self.put(&typed::steps(path)?.0, value)
    }

    /// Sets a key that takes a list. An empty list removes the key.
    pub fn set_list(&mut self, path: &str, items: &[String]) -> Result<()> {
        match (typed::steps(path)?, items) {
            (_, []) => self.set(path, ""),
            ((steps, Shape::Texts), [only]) => self.put(&steps, only.into()),
            _ => self.set(path, &Array::from_iter(items).to_string()),
        }
    }

    /// Removes a key, a link or a column, and any table that this leaves empty. The key need not
    /// be a known one.
    pub fn remove(&mut self, path: &str) {
        let mut parents = steps_of(path);
        let Some(last) = parents.pop() else { return };
        let Some(parent) = self.item_mut(&parents) else { return };
        match (last, &mut *parent) {
            (Step::Index(index), Item::ArrayOfTables(tables)) if index < tables.len() => {
                drop(tables.remove(index))
            }
            (Step::Index(index), Item::Value(Value::Array(entries))) if index < entries.len() => {
                entries.remove(index);
                lay_out(entries);
            }
            (Step::Name(name), table) => {
                table.as_table_like_mut().and_then(|table| table.remove(&name));
            }
            _ => {}
        }
        if let Some(table) = parent.as_inline_table_mut() {
            table.fmt();
        }
        let empty = parent.as_inline_table().is_some_and(InlineTable::is_empty)
            || parent.as_array().is_some_and(Array::is_empty);
        if empty && matches!(parents.last(), Some(Step::Name(_))) {
            self.remove(&parents.iter().map(Step::to_string).collect::<Vec<_>>().join("."));
        }
    }

    /// Adds a link after the others, and returns its position.
    pub fn add_link(&mut self, source: &str) -> usize {
        let index = self.toml.get("link").and_then(Item::as_array_of_tables).map_or(0, ArrayOfTables::len);
        // The position just past the last link is always accepted.
        let _ = self.put(&steps_of(&format!("link.{index}.source")), source.into());
        index
    }

    /// Moves a link, a column or a step, with the comments above it, to another position in the list at `path`.
    pub fn move_entry(&mut self, path: &str, from: usize, to: usize) {
        let Some(list) = self.item_mut(&steps_of(path)) else { return };
        match list {
            Item::ArrayOfTables(tables) if from.max(to) < tables.len() => {
                let table = tables.remove(from);
                tables.insert(to, table);
            }
            Item::Value(Value::Array(entries)) if from.max(to) < entries.len() => {
                let entry = entries.remove(from);
                entries.insert_formatted(to, entry);
            }
            _ => return,
        }
        steps::tidy(list);
    }

    /// Adds a source column, or `*`, to a link's `columns` at a position, or after the last.
    pub fn insert_column(&mut self, link: usize, at: usize, name: &str) {
        let path = format!("link.{link}.columns");
        let columns = self.item_mut(&steps_of(&path)).and_then(|columns| {
            columns.make_value();
            columns.as_array_mut()
        });
        let Some(columns) = columns else { return drop(self.set_list(&path, &[name.to_owned()])) };
        columns.insert(at.min(columns.len()), name);
        lay_out(columns);
    }

    fn item(&self, path: &str) -> Option<&Item> {
        steps_of(path).iter().try_fold(self.toml.as_item(), |item, step| match step {
            Step::Name(name) => item.get(name),
            Step::Index(index) => item.get(index),
        })
    }

    fn item_mut(&mut self, steps: &[Step]) -> Option<&mut Item> {
        steps.iter().try_fold(self.toml.as_item_mut(), |item, step| match step {
            Step::Name(name) => item.as_table_like_mut()?.get_mut(name),
            Step::Index(index) => item.get_mut(index),
        })
    }

    /// Adds `[params]` above the other tables, and below a comment that opens the file.
    fn start_params(&mut self) {
        let mut params = Table::new();
        params.set_position(Some(-1));
        let first = self.toml.iter_mut().next().and_then(|(_, item)| match item {
            Item::ArrayOfTables(links) => links.get_mut(0),
            item => item.as_table_mut().filter(|table| !table.is_dotted() && !table.is_implicit()),
        });
        if let Some(first) = first {
            let above = first
                .decor()
                .prefix()
                .and_then(|text| text.as_str())
                .unwrap_or_default()
                .replace("\r\n", "\n");
            let (opening, own) = above.split_at(above.rfind("\n\n").map_or(0, |blank| blank + 2));
            params.decor_mut().set_prefix(opening);
            first.decor_mut().set_prefix(format!("\n{own}"));
        }
        self.toml.insert("params", params.into());
    }

    fn put(&mut self, steps: &[Step], mut value: Value) -> Result<()> {
        if matches!(steps, [Step::Name(table), _] if table == "params") && !self.toml.contains_key("params") {
            self.start_params();
        }
        let mut item = self.toml.as_item_mut();
        for (depth, step) in steps.iter().enumerate() {
            item = enter(item, step, depth).ok_or_else(|| {
                Error::invalid(format!("the job has no {} {}", steps[depth - 1], step.position()))
            })?;
        }
        if let Some(old) = item.as_value() {
            *value.decor_mut() = old.decor().clone();
        }
        *item = value.into();
        for depth in 1..=steps.len() {
            match self.item_mut(&steps[..depth]) {
                Some(Item::Value(Value::InlineTable(table))) => table.fmt(),
                Some(Item::Value(Value::Array(columns))) if depth == 3 => lay_out(columns),
                _ => {}
            }
        }
        Ok(())
    }
}

/// The steps of a path that may name an unknown key.
fn steps_of(path: &str) -> Vec<Step> {
    let plain = |part: &str| part.parse().map_or(Step::Name(part.to_owned()), Step::Index);
    typed::steps(path).map_or_else(|_| path.split('.').map(plain).collect(), |(steps, _)| steps)
}

/// The item at `step` inside `parent`, which is first made the table or list that it has to be.
fn enter<'a>(parent: &'a mut Item, step: &Step, depth: usize) -> Option<&'a mut Item> {
    match *step {
        Step::Name(ref name) => {
            if !parent.is_table_like() {
                *parent =
                    if depth == 1 { toml_edit::table() } else { inline_table_for(parent, depth).into() };
            }
            parent.get_mut(name)
        }
        Step::Index(index) => {
            if !parent.is_array() && !parent.is_array_of_tables() {
                *parent = if depth == 1 { toml_edit::array() } else { Array::new().into() };
            }
            match parent {
                Item::ArrayOfTables(tables) if index == tables.len() => tables.push(Table::new()),
                Item::Value(Value::Array(entries)) if index == entries.len() => {
                    entries.push(InlineTable::new())
                }
                _ => {}
            }
            parent.get_mut(index)
        }
    }
}

/// A column that was only a name or a position keeps that when it gains settings.
fn inline_table_for(old: &Item, depth: usize) -> InlineTable {
    let mut table = InlineTable::new();
    if let Some(old) = old.as_value() {
        *table.decor_mut() = old.decor().clone();
        if depth == 4 {
            table.insert(if old.is_integer() { "column" } else { "name" }, old.clone());
        }
    }
    table
}

fn reposition(table: &mut Table, position: Option<isize>) {
    table.set_position(position);
    for (_, item) in table.iter_mut() {
        match item {
            Item::Table(inner) => reposition(inner, position),
            Item::ArrayOfTables(inner) => inner.iter_mut().for_each(|inner| reposition(inner, position)),
            _ => {}
        }
    }
}

/// Puts a short list on one line, and any other an entry to a line. Comments stay where they are.
fn lay_out(list: &mut Array) {
    let comment = |text: Option<&toml_edit::RawString>| {
        text.and_then(|text| text.as_str()).is_some_and(|text| text.contains('#'))
    };
    let commented = comment(Some(list.trailing()))
        || list.iter().any(|entry| comment(entry.decor().prefix()) || comment(entry.decor().suffix()));
    let width: usize = list.iter().map(|entry| entry.as_str().map_or(100, |text| text.len() + 4)).sum();
    if !commented && width < 80 {
        return list.fmt();
    }
    for entry in list.iter_mut().filter(|entry| !comment(entry.decor().prefix())) {
        entry.decor_mut().set_prefix("\n  ");
    }
    if !commented {
        list.iter_mut().for_each(|entry| entry.decor_mut().set_suffix(""));
        list.set_trailing_comma(true);
        list.set_trailing("\n");
    }
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = self.toml.to_string();
        if self.crlf {
            f.write_str(&text.replace("\r\n", "\n").replace('\n', "\r\n"))
        } else {
            f.write_str(&text)
        }
    }
}

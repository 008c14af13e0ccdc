//! The job being edited: its text, what that comes to, and the way back through every change.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use crate::diagnostic::{Error, Result};
use crate::job::{Document, Invalid, Job};

/// What a text comes to.
#[derive(Default)]
struct Reading {
    text: String,
    document: Document,
    job: Arc<Job>,
    values: Value,
    problems: Vec<Error>,
    broken: Option<Invalid>,
}

/// The open job.
#[derive(Default)]
pub struct Draft {
    /// Where it is saved, or would be.
    pub file: PathBuf,
    /// Whether the user has had a say in the file's name.
    pub is_named: bool,
    /// What the file held when it was last read or written; `None` before the first save.
    pub on_disk: Option<String>,
    first: String,
    now: Reading,
    undo: Vec<String>,
    redo: Vec<String>,
    /// The text from before the field that is being typed in.
    before_typing: Option<String>,
}

impl Draft {
    /// A job as its file holds it.
    pub fn stored(file: PathBuf, text: String) -> Draft {
        Draft { on_disk: Some(text.clone()), ..Draft::fresh(file, text, true) }
    }

    /// A job that has no file yet.
    pub fn fresh(file: PathBuf, text: String, is_named: bool) -> Draft {
        let mut draft = Draft { file, is_named, first: text.clone(), ..Draft::default() };
        draft.read(text);
        draft
    }

    pub fn is_open(&self) -> bool {
        self.file != Path::new("")
    }

    pub fn file_name(&self) -> String {
        self.file.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Whether closing it would lose something that the user did.
    pub fn is_changed(&self) -> bool {
        self.now.text != *self.on_disk.as_ref().unwrap_or(&self.first)
    }

    pub fn text(&self) -> &str {
        &self.now.text
    }

    /// The job, as far as its text is right.
    pub fn job(&self) -> &Arc<Job> {
        &self.now.job
    }

    /// What is wrong with it that can be told without reading a source.
    pub fn problems(&self) -> &[Error] {
        &self.now.problems
    }

    /// Why the text is not TOML, if it is not.
    pub fn broken(&self) -> Option<&Invalid> {
        self.now.broken.as_ref()
    }

    /// A key's value as one would type it; `None` if it is left out.
    pub fn get(&self, path: &str) -> Option<String> {
        self.now.document.get(path)
    }

    /// What is at a path, as it is written.
    pub fn json(&self, path: &str) -> Option<Value> {
        self.now.document.json(path)
    }

    /// The items of a key that takes a list, or the names in one that takes a table.
    pub fn items(&self, path: &str) -> Vec<String> {
        match self.now.values.pointer(&format!("/{}", path.replace('.', "/"))) {
            Some(Value::String(only)) => vec![only.clone()],
            Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
            Some(Value::Object(table)) => table.keys().cloned().collect(),
            _ => Vec::new(),
        }
    }

    /// Makes a change, which is one step for undo.
    pub fn change(&mut self, change: impl FnOnce(&mut Document) -> Result<()>) -> Result<()> {
        let text = self.changed(self.text(), change)?;
        self.replace(text);
        Ok(())
    }

    /// Shows a change that is still being typed, in place of the last such one.
    pub fn try_out(&mut self, change: impl FnOnce(&mut Document) -> Result<()>) -> Result<()> {
        let before = self.before_typing.get_or_insert_with(|| self.now.text.clone()).clone();
        let text = self.changed(&before, change);
        self.read(text.clone().unwrap_or(before));
        text.map(drop)
    }

    /// Whether a change is being tried out.
    pub fn is_trying(&self) -> bool {
        self.before_typing.is_some()
    }

    /// Takes back what was being tried out.
    pub fn drop_trial(&mut self) {
        if let Some(before) = self.before_typing.take() {
            self.read(before);
        }
    }

    /// Takes a whole new text, as one step for undo.
    pub fn replace(&mut self, text: String) {
        if text != self.now.text {
            self.undo.push(self.now.text.clone());
            self.redo.clear();
            self.read(text);
        }
    }

    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    /// Undoes or redoes a step; false if there is none.
    pub fn retrace(&mut self, back: bool) -> bool {
        let (from, to) =
            if back { (&mut self.undo, &mut self.redo) } else { (&mut self.redo, &mut self.undo) };
        let Some(text) = from.pop() else { return false };
        to.push(self.now.text.clone());
        self.read(text);
        true
    }

    /// Notes that `text` was written to `file`.
    pub fn saved(&mut self, file: PathBuf, text: String) {
        (self.file, self.on_disk, self.is_named) = (file, Some(text), true);
        self.read(self.now.text.clone());
    }

    fn changed(&self, text: &str, change: impl FnOnce(&mut Document) -> Result<()>) -> Result<String> {
        let unreadable =
            |_| Error::invalid("the job file is not valid TOML").hint("mend it in your editor first");
        let mut document = Document::parse(text, &self.file).map_err(unreadable)?;
        change(&mut document)?;
        Ok(document.to_string())
    }

    fn read(&mut self, text: String) {
        let (document, broken) = match Document::parse(&text, &self.file) {
            Ok(document) => (document, None),
            Err(invalid) => (Document::default(), Some(invalid)),
        };
        let (job, mut problems) = document.job(&self.file);
        if let Some(invalid) = &broken {
            problems = invalid.problems.iter().map(|problem| problem.error.clone()).collect();
        }
        let values = serde_json::to_value(&job).unwrap_or_default();
        self.now = Reading { text, document, job: Arc::new(job), values, problems, broken };
    }
}

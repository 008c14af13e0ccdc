//! The form of one step's settings.

use serde_json::Value;

use super::ask::Change;
use super::kinds::{Editor, Setting};
use super::step::{Position, Step};
use super::{problem_in, sentence, typing};
use crate::diagnostic::Error;
use crate::job::{self, FetchMode};
use crate::tui::app::App;
use crate::tui::dialogs::Prompt;
use crate::tui::keys::Action;
use crate::tui::problems;
use crate::tui::update::Input;
use crate::tui::widgets::form::{Entry, Look};

/// One row of the form.
pub enum Row {
    Setting(&'static Setting),
    /// One of a group's `values`: its name and its formula.
    Value(String, String),
    NewValue,
}

impl Row {
    /// The key of the step that it is about.
    pub fn key(&self) -> &'static str {
        if let Row::Setting(setting) = self { setting.key } else { "values" }
    }
}

pub fn rows(app: &App, position: Position, step: &Step) -> Vec<Row> {
    let has_bursts = app.job().links[position.link].fetch.mode == FetchMode::Burst;
    let mut rows = Vec::new();
    for setting in step.kind().map_or(&[][..], |kind| kind.settings) {
        if setting.key != "per_burst" || has_bursts || step.is_set(setting.key) {
            rows.push(Row::Setting(setting));
        }
        if setting.editor == Editor::Summaries {
            rows.extend(step.pairs("values").into_iter().map(|(name, formula)| Row::Value(name, formula)));
            rows.push(Row::NewValue);
        }
    }
    rows
}

pub fn entries(app: &App, position: Position, step: &Step) -> Vec<Entry> {
    let at_fault = problem_in(problems::all(app), position).and_then(job::path_of).unwrap_or_default();
    let entry = |row: Row| {
        let text = |text: String, placeholder: &str, list| Look::Text {
            text,
            placeholder: placeholder.to_owned(),
            list,
        };
        let faulty = matches!(row, Row::Setting(_))
            && at_fault.starts_with(&format!("{}.{}", position.path(), row.key()));
        let (label, look) = match row {
            Row::Setting(setting) => {
                let is_typed = setting.is_formula()
                    || matches!(setting.editor, Editor::Text(_) | Editor::Names | Editor::Count);
                let look = match setting.editor {
                    Editor::Switch => Look::Check(step.is_set(setting.key)),
                    Editor::Keys => text(sentence::keys(step), "", true),
                    Editor::Suggested(_) => {
                        text(super::filter::shown(&step.text(setting.key)), setting.otherwise, true)
                    }
                    _ => text(step.text(setting.key), setting.otherwise, !is_typed),
                };
                (setting.label.to_owned(), look)
            }
            Row::Value(name, formula) => (format!("  {name}"), text(formula, "", false)),
            Row::NewValue => (String::new(), Look::Button("  + a formula of your own".to_owned())),
        };
        Entry { heading: None, label, look, faulty }
    };
    rows(app, position, step).into_iter().map(entry).collect()
}

/// The row under the cursor.
pub fn selected(app: &App, position: Position, step: &Step) -> Option<Row> {
    rows(app, position, step).into_iter().nth(app.design.steps.form.as_ref()?.at)
}

pub fn offers(row: &Row, step: &Step, action: Action) -> bool {
    match (action, row) {
        (Action::Toggle, Row::Setting(setting)) => setting.editor == Editor::Switch,
        (Action::Delete, Row::Setting(setting)) => {
            !setting.otherwise.is_empty() && !step.text(setting.key).is_empty()
        }
        (Action::Delete, Row::Value(..)) => step.pairs("values").len() > 1,
        (Action::Rename, Row::Value(..)) => true,
        (Action::Toggle | Action::Delete | Action::Rename, _) => false,
        _ => true,
    }
}

pub fn update(app: &mut App, input: &Input, position: Position, step: Step) -> bool {
    let count = rows(app, position, &step).len();
    let Some(cursor) = &mut app.design.steps.form else { return false };
    let action = match *input {
        Input::Action(Action::Back | Action::Left) => {
            app.design.steps.form = None;
            return true;
        }
        Input::Action(action @ (Action::Enter | Action::Toggle | Action::Delete | Action::Rename)) => action,
        Input::Action(action) => return cursor.step(action, count),
        Input::Click("form", row, _) => {
            cursor.at = row;
            Action::Enter
        }
        _ => return false,
    };
    let Some(row) = selected(app, position, &step) else { return false };
    let change = Change::replacing(position, step);
    match (action, row) {
        (Action::Delete, Row::Setting(setting)) => {
            change.with(setting.key, cleared(&change.step, setting.key)).go_on(app)
        }
        (Action::Delete, Row::Value(name, _)) => {
            let mut values = change.step.pairs("values");
            values.retain(|value| value.0 != name);
            change.with("values", Value::from_iter(values)).go_on(app)
        }
        (Action::Rename, Row::Value(old, _)) => {
            ask_for_name(app, change, &old.clone(), move |app, change, name| {
                let renamed = |(own, formula)| (if own == old { name.to_owned() } else { own }, formula);
                change
                    .with("values", Value::from_iter(change.step.pairs("values").into_iter().map(renamed)))
                    .go_on(app)
            })
        }
        (_, Row::Setting(setting)) if setting.is_formula() => {
            typing::begin(app, change, typing::Target::Key(setting.key))
        }
        // Another table has other keys.
        (_, Row::Setting(setting)) if setting.editor == Editor::Link => {
            let questions = change.step.kind().map_or(&[][..], |kind| &kind.settings[..kind.asked]);
            Change { questions, ..change }.go_on(app)
        }
        (_, Row::Setting(setting)) => change.ask(app, setting),
        (_, Row::Value(name, _)) => typing::begin(app, change, typing::Target::Value(name)),
        (_, Row::NewValue) => ask_for_name(app, change, "", |app, change, name| {
            typing::begin(app, change, typing::Target::Value(name.to_owned()))
        }),
    }
    true
}

/// The value of a key that has none: an empty list where the step cannot do without the key.
pub fn cleared(step: &Step, key: &str) -> Value {
    let is_needed = step.kind().is_some_and(|kind| kind.key == key);
    if is_needed { Value::Array(Vec::new()) } else { Value::Null }
}

fn ask_for_name(app: &mut App, change: Change, old: &str, then: impl Fn(&mut App, Change, &str) + 'static) {
    app.open(Prompt::new("The column's name", "", old, move |app, name| {
        if name.is_empty() || change.step.names("values").iter().any(|taken| taken == name) {
            return Err(Error::invalid("give it a new name"));
        }
        then(app, change.clone(), name);
        Ok(())
    }));
}

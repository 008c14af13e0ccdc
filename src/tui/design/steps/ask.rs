//! Making or changing a step: its settings are asked for in turn, and it reaches the job as one change.

use serde_json::Value;

use super::kinds::{Editor, KINDS, Kind, Setting};
use super::step::{Position, Step};
use super::{filter, form, group, join, periods, rows, sentence, typing};
use crate::diagnostic::{Error, Result};
use crate::job::{Document, Job, Link, Many};
use crate::tui::app::{App, Tone};
use crate::tui::data::Table;
use crate::tui::design::{edit, pickers};
use crate::tui::dialogs::{Pick, Prompt, Ticked, Ticks};
use crate::tui::keys::Action;
use crate::tui::screen::Screen;
use crate::tui::widgets::{Item, without_grouping};

/// A step on its way into the job.
#[derive(Clone)]
pub struct Change {
    pub position: Position,
    pub step: Step,
    /// Whether it is added there, rather than taking the place of the step that is there.
    pub is_new: bool,
    /// The name and the source of a link that is added with it, to be joined.
    pub new_link: Option<(String, String)>,
    /// The settings still to ask for.
    pub questions: &'static [Setting],
}

/// The kinds of step as a list shows them.
pub fn kind_items() -> impl Iterator<Item = Item> {
    KINDS.iter().map(|kind| Item { alias: kind.aliases.to_owned(), ..Item::new(kind.title, kind.aliases) })
}

/// Asks which step to add at a position, and then for its settings.
pub fn add_step(app: &mut App, position: Position) {
    let start = move |app: &mut App, index: usize| Change::blank(position, &KINDS[index]).go_on(app);
    let notes = KINDS.iter().map(|kind| kind.help.to_owned()).collect();
    app.open(Pick::new("Add a step", kind_items().collect(), start).strict().notes(notes));
}

impl Change {
    /// A new step that has still to be asked about.
    pub fn blank(position: Position, kind: &'static Kind) -> Change {
        let step = Step::new(serde_json::from_str(kind.blank).unwrap_or_default());
        Change { questions: &kind.settings[..kind.asked], ..Change::adding(position, step) }
    }

    /// A new step that is complete.
    pub fn adding(position: Position, step: Step) -> Change {
        Change { position, step, is_new: true, new_link: None, questions: &[] }
    }

    /// A step in place of the one at its position.
    pub fn replacing(position: Position, step: Step) -> Change {
        Change { is_new: false, ..Change::adding(position, step) }
    }

    /// The same change, with a key of its step set, or with null removed.
    pub fn with(&self, key: &str, value: impl Into<Value>) -> Change {
        Change { step: self.step.clone().with(key, value), ..self.clone() }
    }

    /// The same change, with one of its questions answered already.
    pub fn answered(&self, value: impl Into<Value>) -> Change {
        Change { questions: &self.questions[1..], ..self.with(self.questions[0].key, value) }
    }

    /// The job as it stands, with the link that this change adds.
    pub fn job(&self, app: &App) -> Job {
        let mut job = Job::clone(app.job());
        if let Some((name, source)) = self.new_link.clone() {
            job.links.push(Link { name: Some(name), source: Many::One(source), ..Link::default() });
        }
        job
    }

    fn write(&self, document: &mut Document) -> Result<()> {
        if let Some((name, source)) = &self.new_link {
            let link = document.add_link(source);
            document.set_text(&format!("link.{link}.name"), name)?;
        }
        let Position { link, index } = self.position;
        match self.is_new {
            true => document.insert_step(link, index, &self.step.0),
            false => document.update_step(link, index, &self.step.0),
        }
    }

    /// Shows what it would do, without making it yet.
    pub fn try_out(&self, app: &mut App) {
        if let Err(error) = app.draft.try_out(|document| self.write(document)) {
            app.complain(&error);
        }
        app.design.steps.list.at = self.position.index + 1;
    }

    /// Takes back what was tried out.
    pub fn abandon(&self, app: &mut App) {
        app.draft.drop_trial();
        app.design.steps.list.at = self.position.index + usize::from(!self.is_new);
    }

    /// Asks the next question or, with none left, changes the job.
    pub fn go_on(mut self, app: &mut App) {
        self.abandon(app);
        if let Some((setting, rest)) = self.questions.split_first() {
            self.questions = rest;
            return self.ask(app, setting);
        }
        if !edit::change(app, |document| self.write(document)) {
            return;
        }
        app.design.steps.list.at = self.position.index + 1;
        if app.screen == Screen::Data {
            let (number, undo) = (self.position.index + 1, app.settings.keymap.key(Action::Undo));
            app.say(
                Tone::Good,
                format!("step {number} ({undo} undoes it): {}", sentence::sentence(&self.step)),
            );
        }
        if self.is_new && self.step.0.contains_key("compare") {
            join::offer_pairs(app, Change { new_link: None, ..self });
        }
    }

    /// Asks for one setting, in the way that suits it, and goes on.
    pub fn ask(self, app: &mut App, setting: &'static Setting) {
        let key = setting.key;
        match setting.editor {
            Editor::Formula => typing::begin(app, self, typing::Target::Key(key)),
            Editor::Condition => filter::ask(app, self, key),
            Editor::Summary => group::ask_for_one(app, self, setting),
            Editor::Summaries => group::ask_for_several(app, self),
            Editor::Link => join::ask_for_link(app, self, key),
            Editor::Keys => join::ask_for_keys(app, self),
            Editor::Switch => self.with(key, (!self.step.is_set(key)).then_some(true)).go_on(app),
            Editor::Text(note) => self.ask_for_text(app, setting, note, |text| Ok(text.into())),
            Editor::Count => self.ask_for_text(app, setting, "A whole number.", count),
            Editor::Names => {
                let note = format!("New names, with commas between. With none: {}.", setting.otherwise);
                let names =
                    |text: &str| Ok(text.split(',').map(str::trim).filter(|name| !name.is_empty()).collect());
                self.ask_for_text(app, setting, &note, names)
            }
            Editor::Suggested(values) => {
                let items = values.iter().map(|&(value, meaning)| Item::new(value, meaning)).collect();
                let now = self.step.text(key);
                app.open(
                    Pick::or_typed(setting.label, items, move |app, text| self.with(key, text).go_on(app))
                        .at(&now),
                );
            }
            Editor::Column => rows::before(app, self, move |app, change, table| {
                let now = change.step.text(key);
                let answer = move |app: &mut App, name| change.with(key, name).go_on(app);
                app.open(Pick::or_typed(setting.label, pickers::columns_of(&table), answer).at(&now));
            }),
            Editor::Columns => rows::before(app, self, move |app, mut change, table| {
                if change.is_new && key == "unpivot" {
                    change.step = periods::preset(change.step, table.columns());
                }
                let items = pickers::columns_of(&table);
                change.keeping_marks(app, key, &items).ask_for_columns(app, setting, items)
            }),
            Editor::TheirColumns => join::with_both(app, self, move |app, change, _, theirs: Table| {
                change.ask_for_columns(app, setting, pickers::columns_of(&theirs))
            }),
            Editor::Descending => {
                let items = self.step.names("sort").into_iter().map(|name| Item::new(name, "")).collect();
                self.ask_for_columns(app, setting, items)
            }
        }
    }

    /// A new group or pivot starts with the columns that the link's waves, sheets and folders need after it.
    fn keeping_marks(self, app: &App, key: &str, columns: &[Item]) -> Change {
        if !self.is_new || !["group", "by"].contains(&key) {
            return self;
        }
        let mut names = self.step.names(key);
        for needed in app.job().resolve().links[self.position.link].shaping.marking_columns() {
            let is_needed = |name: &String| name.eq_ignore_ascii_case(needed);
            if columns.iter().any(|column| is_needed(&column.label)) && !names.iter().any(is_needed) {
                names.push(needed.to_owned());
            }
        }
        if names.is_empty() { self } else { self.with(key, names) }
    }

    fn ask_for_text(
        self,
        app: &mut App,
        setting: &'static Setting,
        note: &str,
        read: fn(&str) -> Result<Value>,
    ) {
        app.open(Prompt::new(setting.label, note, &self.step.text(setting.key), move |app, text| {
            let value = match text {
                "" if setting.otherwise.is_empty() => return Err(Error::invalid("this cannot be empty")),
                "" => Value::Null,
                _ => read(text)?,
            };
            self.with(setting.key, value).go_on(app);
            Ok(())
        }));
    }

    fn ask_for_columns(self, app: &mut App, setting: &'static Setting, mut items: Vec<Item>) {
        let (key, now) = (setting.key, self.step.names(setting.key));
        // A renamed column, a `*` or a name that is gone can be kept too.
        for name in &now {
            if !items.iter().any(|item| item.label.eq_ignore_ascii_case(name)) {
                items.push(Item::new(name, "as it is written in the job"));
            }
        }
        let position = |name: &String| items.iter().position(|item| item.label.eq_ignore_ascii_case(name));
        let ticked: Vec<usize> = now.iter().filter_map(position).collect();
        let mut entries: Vec<Value> = items.iter().map(|item| item.label.as_str().into()).collect();
        for (&index, written) in ticked.iter().zip(self.step.get(key).as_array().into_iter().flatten()) {
            entries[index] = written.clone();
        }
        let allows_none = !setting.otherwise.is_empty();
        let ticks = self.ticks(setting.label, items, ticked, move |step, ticked| match ticked {
            [] if !allows_none => None,
            [] => Some(step.clone().with(key, form::cleared(&step, key))),
            _ => {
                let columns = Value::from_iter(ticked.iter().map(|&index| entries[index].clone()));
                Some(without_idle_descending(step.with(key, columns)))
            }
        });
        app.open(match allows_none {
            true => ticks.numbered().allowing_none().note(format!("With no ticks: {}.", setting.otherwise)),
            false => ticks.numbered(),
        });
    }

    /// A list whose ticks shape the step. The rows follow each tick for which `shaped` gives a step.
    pub fn ticks(
        self,
        title: &str,
        items: Vec<Item>,
        ticked: Vec<usize>,
        shaped: impl Fn(Step, &[usize]) -> Option<Step> + 'static,
    ) -> Ticks {
        Ticks::new(title, items, ticked, move |app, ticked| {
            let change =
                |ticked| shaped(self.step.clone(), ticked).map(|step| Change { step, ..self.clone() });
            match ticked {
                Ticked::SoFar(ticked) if let Some(change) = change(ticked) => change.try_out(app),
                Ticked::Accepted(ticked) if let Some(change) = change(ticked) => change.go_on(app),
                _ => self.abandon(app),
            }
        })
    }
}

/// A sort's `descending` names only columns that it sorts by.
fn without_idle_descending(step: Step) -> Step {
    let sorted = step.names("sort");
    let mut descending = step.names("descending");
    descending.retain(|name| sorted.contains(name));
    step.with("descending", (!descending.is_empty()).then_some(descending))
}

fn count(text: &str) -> Result<Value> {
    let count: u32 = without_grouping(text).parse().map_err(|_| Error::invalid("give a whole number"))?;
    Ok(count.into())
}

//! A page's fields, made from the job's keys and the layout.

use super::layout::{Facts, GROUPS, Page, Row};
use super::{Section, calculated, columns, named, pickers, report, words};
use crate::job::{self, Job, Key, Link, Shape};
use crate::text::{counted, grouped};
use crate::tui::app::App;
use crate::tui::plan::has_sheets;
use crate::tui::problems;
use crate::tui::secrets::{shown, variable};
use crate::tui::source_kind::SourceKind;
use crate::tui::widgets::form::{Entry, Look};

/// One row of a form.
#[derive(Clone)]
pub struct Field {
    pub key: &'static Key,
    /// Its place in this job: `link.0.waves.count`.
    pub path: String,
    pub link: Option<usize>,
    pub role: Role,
    pub label: String,
    pub heading: Option<&'static str>,
}

/// Which part of its key a field stands for.
#[derive(Clone)]
pub enum Role {
    Value,
    /// An item of a list; the one past the last is a new one.
    Item(usize),
    /// A wave mode, each of which has a row. The empty one is none.
    Mode(&'static str),
    /// Something to do, with its words.
    Button(String, fn(&mut App, &Field)),
}

impl Field {
    /// Its value as one would type it; empty if it has none.
    pub fn value(&self, app: &App) -> String {
        match self.role {
            Role::Item(index) => app.draft.items(&self.path).into_iter().nth(index).unwrap_or_default(),
            _ => app.draft.get(&self.path).unwrap_or_default(),
        }
    }

    /// Its value, or else its default.
    pub fn effective(&self, app: &App) -> String {
        if self.key.path == "output.split" && app.job().output.split == job::Split::BetweenWaves {
            return "between-waves".to_owned();
        }
        if let Some(link) = self.link.filter(|_| self.key.path == "link.write") {
            return app.job().is_written(link).to_string();
        }
        app.draft.get(&self.path).or(self.key.default.clone()).unwrap_or_default()
    }

    /// A row under it with something to do.
    pub fn button(&self, words: impl Into<String>, act: pickers::Act) -> Field {
        Field { role: Role::Button(words.into(), act), label: String::new(), ..self.clone() }
    }

    /// The path of another key of the same table.
    pub fn sibling(&self, name: &str) -> String {
        format!("{}.{name}", self.path.rsplit_once('.').unwrap_or_default().0)
    }

    /// Whether a problem at `path` shows here.
    pub fn owns(&self, path: &str) -> bool {
        let inside =
            self.path.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        inside && !matches!(self.role, Role::Button(..)) && path.contains('.')
    }

    /// How it looks in the form.
    pub fn entry(&self, app: &App) -> Entry {
        let faulty = problems::all(app).filter_map(problems::field_of).any(|path| self.owns(&path));
        Entry { heading: self.heading, label: self.label.clone(), look: self.look(app), faulty }
    }

    fn look(&self, app: &App) -> Look {
        let choices = words::choices(self.key);
        let chosen = choices.iter().position(|choice| choice.value == self.effective(app));
        match (&self.role, &self.key.shape, chosen) {
            (Role::Button(words, _), ..) => Look::Button(words.clone()),
            (Role::Mode(mode), ..) => {
                Look::Radio { words: words::choice(self.key, mode), chosen: wave_mode(app, self) == *mode }
            }
            (_, Shape::Switch, _) => Look::Check(self.effective(app) == "true"),
            (_, _, Some(chosen)) if self.key.default.is_some() => Look::Choices {
                words: choices.iter().map(|choice| words::choice(self.key, &choice.value)).collect(),
                chosen,
            },
            (_, shape, _) => {
                let text = match (shape, self.value(app)) {
                    (_, value) if value.is_empty() => value,
                    (_, name) if self.key.name.ends_with("_env") => variable(&name),
                    (Shape::Count, value) => value.parse().map_or(value, grouped),
                    _ if let Some(formula) = calculated::formula_of(app, &self.path) => {
                        format!("= {formula}")
                    }
                    (Shape::Named, value) => shown(&value),
                    (_, value) => words::choice(self.key, &shown(&value)),
                };
                Look::Text {
                    text,
                    placeholder: words::placeholder(app, self),
                    list: pickers::picker(self).is_some(),
                }
            }
        }
    }
}

/// The wave mode of a field's link; empty when it is one wave.
pub fn wave_mode(app: &App, field: &Field) -> String {
    let waved = field.link.is_some_and(|link| app.job().links[link].waves.is_some());
    if waved { field.effective(app) } else { String::new() }
}

/// The fields on show now.
pub fn current(app: &App) -> Vec<Field> {
    let section = app.design.section;
    let mut fields = of(app, section, app.design.show_all);
    let hidden = of(app, section, true).len() - fields.len();
    // Those of another wave mode are of no use to anyone.
    if let Some(last) =
        fields.last().filter(|_| hidden > 0 && app.design.in_form && section.page != Page::Waves)
    {
        let words = format!("+ {}", counted(hidden as u64, "more setting"));
        let button = last.button(words, |app, _| app.design.show_all = true);
        fields.push(Field { heading: Some(""), path: String::new(), ..button });
    }
    fields
}

/// A section's fields: those that apply or are set, or with `all` every one.
pub fn of(app: &App, section: Section, all: bool) -> Vec<Field> {
    let (job, no_link) = (app.job(), Link::default());
    let link = job.links.get(section.link).unwrap_or(&no_link);
    let column = columns::entry_of(app, section).unwrap_or_default();
    let is_written = section.link < job.links.len() && job.is_written(section.link);
    let facts = Facts { job, link, is_written, column: &column, source: SourceKind::of(job, section.link) };
    let mut fields: Vec<Field> = Vec::new();
    for (heading, keys) in groups(section.page) {
        let start = fields.len();
        for (key, label, applies) in keys {
            let path = section.path_of(key);
            if all
                || app.draft.get(&path).is_some() && is_home(key, section.page, &facts)
                || applies(&facts)
                || signs_in(key, &facts)
            {
                let link = section.page.has_link().then_some(section.link);
                let label = worded_for(job, label);
                rows(app, Field { key, path, link, role: Role::Value, label, heading: None }, &mut fields);
            }
        }
        if let Some(first) = fields.get_mut(start).filter(|_| start > 0 || !heading.is_empty()) {
            first.heading = Some(heading);
        }
    }
    fields
}

/// Whether a key that is set shows on this page. A password is asked for beside a database's URL, and
/// otherwise among the keys for workbooks. A database has no use for a sheet's name.
fn is_home(key: &Key, page: Page, facts: &Facts) -> bool {
    match key.path.as_str() {
        "link.password_env" => (page == Page::Source) == (facts.source == SourceKind::Database),
        "link.sheet" => !facts.job.loads_database(),
        "output.password_env" => (page == Page::Output) == facts.job.loads_database(),
        _ => true,
    }
}

/// A label in the words of the job's kind of output.
fn worded_for(job: &Job, label: String) -> String {
    match label.as_str() {
        "Fill the table" if job.loads_database() => "Load into table".to_owned(),
        "Files appear" if job.loads_database() => "Waves are committed".to_owned(),
        _ if has_sheets(job) => label,
        _ => label.replace("per sheet", "per file"),
    }
}

fn signs_in(key: &Key, facts: &Facts) -> bool {
    match key.path.rsplit_once('.') {
        Some(("output.security", name)) => {
            let output = &facts.job.output;
            let mut paths = [&output.path].into_iter().chain(&output.template).chain(&output.rejects);
            paths.any(|path| facts.signs_in_with(name, path, output.security.mode))
        }
        Some(("link.security", name)) => {
            facts.link.source.iter().any(|source| facts.signs_in_with(name, source, facts.link.security.mode))
        }
        _ => false,
    }
}

type Placed = (&'static Key, String, fn(&Facts) -> bool);

/// A page's groups of keys. The keys that the layout does not know come last.
fn groups(page: Page) -> Vec<(&'static str, Vec<Placed>)> {
    let place = |&(path, label, applies): &Row| -> Vec<Placed> {
        match job::key(path) {
            Some(Key { shape: Shape::Table(keys), .. }) => {
                keys.iter().map(|key| (key, words::label(key), applies)).collect()
            }
            key => key.map(|key| (key, label.to_owned(), applies)).into_iter().collect(),
        }
    };
    let listed = GROUPS.iter().filter(|group| group.0 == page);
    let mut groups: Vec<_> =
        listed.map(|(_, heading, rows)| (*heading, rows.iter().flat_map(place).collect())).collect();
    let others = unlisted().iter().filter(|key| home_of_unlisted(key) == page);
    groups.push(("Other", others.map(|&key| -> Placed { (key, words::label(key), |_| true) }).collect()));
    groups
}

fn unlisted() -> &'static [&'static Key] {
    static KEYS: std::sync::LazyLock<Vec<&'static Key>> = std::sync::LazyLock::new(|| {
        let rows = || GROUPS.iter().flat_map(|group| group.2);
        let listed =
            |key: &Key| rows().any(|row| key.path == row.0 || key.path == format!("{}.{}", row.0, key.name));
        job::all_keys()
            .into_iter()
            .filter(|key| key.shape.keys().is_empty() && !listed(key) && !key.path.starts_with("link.steps"))
            .collect()
    });
    &KEYS
}

fn home_of_unlisted(key: &Key) -> Page {
    match key.path.as_str() {
        path if path.starts_with("link.columns.") => Page::Column,
        path if path.starts_with("link.") => Page::LinkAdvanced,
        _ => Page::Advanced,
    }
}

/// Adds the rows that one key takes.
pub fn rows(app: &App, field: Field, fields: &mut Vec<Field>) {
    let first_only = |index: usize| if index == 0 { field.label.clone() } else { String::new() };
    let row = |index: usize, role: Role| Field { role, label: first_only(index), ..field.clone() };
    match &field.key.shape {
        Shape::Choice(choices) if field.key.path == "link.waves.mode" => {
            let modes = [""].into_iter().chain(choices.iter().map(|choice| choice.value.as_str()));
            fields.extend(modes.enumerate().map(|(index, mode)| row(index, Role::Mode(mode))));
        }
        Shape::Texts => {
            let adding = app.design.typing.as_ref().filter(|typing| typing.field.path == field.path);
            let least = adding
                .map_or(1, |typing| if let Role::Item(index) = typing.field.role { index + 1 } else { 1 });
            let items = 0..app.draft.items(&field.path).len().max(least);
            fields.extend(items.map(|index| row(index, Role::Item(index))));
        }
        Shape::Links(_) if field.key.name == "highlight" => report::highlights(app, &field, fields),
        Shape::Named | Shape::PerColumn(_) => {
            let entry =
                |name: String| Field { path: format!("{}.{name}", field.path), label: name, ..field.clone() };
            fields.extend(app.draft.items(&field.path).into_iter().map(entry));
            let (words, act): (&str, pickers::Act) = match field.key.path.as_str() {
                "params" => ("+ add a param", named::add),
                "link.cells" => ("+ pick a cell on the workbook's grid", super::workbook::single_cell),
                "link.report.totals" => ("+ total a column", report::add_column),
                "link.report.choices" => ("+ add a drop-down list", report::add_column),
                _ => ("+ add one of your own", named::add),
            };
            fields.push(field.button(words, act));
            if field.key.path == "params" {
                fields.push(field.button("+ add one that follows the date", calculated::add));
            }
        }
        _ => fields.push(field.clone()),
    }
    for (words, act) in pickers::buttons(app, &field) {
        fields.push(field.button(words, act));
    }
}

//! What keys and clicks do to a form's fields.

use super::fields::{self, Field, Role};
use super::{calculated, pickers, reveal, waves};
use crate::diagnostic::{Error, Result};
use crate::job::{self, Document, Job, Shape};
use crate::tui::app::App;
use crate::tui::keys::Action;
use crate::tui::new_job;
use crate::tui::secrets::{refuse_secret, shown};
use crate::tui::update::Input;
use crate::tui::widgets::{TextField, without_grouping};

/// A field that is being typed in.
pub struct Typing {
    pub field: Field,
    pub text: TextField,
    /// Why the text cannot be the field's value.
    pub error: Option<Error>,
    /// The list's items from before, if it is one of them.
    items: Vec<String>,
}

/// Changes the job, or says why not.
pub fn change(app: &mut App, change: impl FnOnce(&mut Document) -> Result<()>) -> bool {
    app.draft.change(change).map_err(|error| app.complain(&error)).is_ok()
}

/// Makes a change that cannot be refused.
pub fn alter(app: &mut App, alter: impl FnOnce(&mut Document)) {
    change(app, |document| {
        alter(document);
        Ok(())
    });
}

/// Sets the key at `path` from text as one would type it.
pub fn set(app: &mut App, path: &str, text: &str) {
    change(app, |document| document.set(path, text));
}

/// Removes a key, a link or a column.
pub fn remove(app: &mut App, path: &str) {
    alter(app, |document| document.remove(path));
}

/// Gives a field a value. Empty text clears it.
pub fn put(app: &mut App, field: &Field, text: &str) -> bool {
    let items = app.draft.items(&field.path);
    let sheet = automatic_sheet(app.job(), field, text);
    change(app, |document| {
        write(document, field, items, text)?;
        sheet.map_or(Ok(()), |sheet| document.set(&field.sibling("sheet"), &sheet))
    })
}

/// What becomes of a sheet that was named after its link: it follows a new source, and a lookup table loses it.
fn automatic_sheet(job: &Job, field: &Field, text: &str) -> Option<String> {
    let index =
        field.link.filter(|&link| !text.is_empty() && job.links[link].sheet == Some(job.link_name(link)))?;
    match (field.key.path.as_str(), &field.role) {
        ("link.key", _) if job.links[index].key.is_none() => Some(String::new()),
        ("link.source", Role::Item(0)) if job.links[index].name.is_none() => {
            let mut others = job.clone();
            others.links.remove(index);
            Some(new_job::names_for(&others, text).1)
        }
        _ => None,
    }
}

fn write(document: &mut Document, field: &Field, items: Vec<String>, text: &str) -> Result<()> {
    refuse_secret(text)?;
    let line = format!("{} = \"{text}\"", field.key.name);
    if field.key.name.ends_with("_env") && !text.is_empty() && job::masked(&line) != line {
        return Err(Error::invalid(
            "this takes the name of an environment variable, never the secret itself",
        ));
    }
    // A link has one or the other.
    match field.key.path.as_str() {
        "link.from" if !text.is_empty() => document.remove(&field.sibling("source")),
        "link.source" if !text.is_empty() => document.remove(&field.sibling("from")),
        _ => {}
    }
    if let Role::Item(index) = field.role {
        return document.set_list(&field.path, &with_item(items, index, text));
    }
    // A column that is known by its header alone must still be found under a new one.
    if let Some(entry) = field.path.strip_suffix(".name").filter(|_| field.key.path == "link.columns.name") {
        let get = |key: &str| document.get(&format!("{entry}.{key}"));
        let by_header = get("column").or(get("cell")).is_none()
            && get("take").is_none_or(|take| take.starts_with("cell."));
        if let Some(old) = get("name").filter(|old| by_header && old != text) {
            document.set_text(&format!("{entry}.column"), &old)?;
        }
    }
    match field.key.shape {
        Shape::Count => document.set(&field.path, &without_grouping(text)),
        // Its default depends on the links' waves.
        _ if field.key.path == "output.split" => document.set(&field.path, text),
        _ if field.key.default.as_deref() == Some(text) => document.set(&field.path, ""),
        _ => document.set(&field.path, text),
    }
}

/// A list with one item changed: added if it is past the last, and removed if the text is empty.
pub fn with_item(mut items: Vec<String>, index: usize, text: &str) -> Vec<String> {
    let place = index.min(items.len())..items.len().min(index + 1);
    items.splice(place, (!text.is_empty()).then(|| text.to_owned()));
    items
}

/// The field under the cursor.
pub fn selected(app: &App) -> Option<Field> {
    fields::current(app).into_iter().nth(app.design.form.at)
}

/// The index that moving up or down leads to, if there is one.
pub fn neighbour(index: usize, action: Action, length: usize) -> Option<usize> {
    index.checked_add_signed(if action == Action::MoveUp { -1 } else { 1 }).filter(|&to| to < length)
}

/// The values that a field steps through in place; none if it is typed or picked from a list.
fn steps(field: &Field) -> Vec<&'static str> {
    match (&field.role, &field.key.shape) {
        (Role::Value, Shape::Switch) => vec!["false", "true"],
        (Role::Value, Shape::Choice(choices)) if field.key.default.is_some() => {
            choices.iter().map(|choice| choice.value.as_str()).collect()
        }
        _ => Vec::new(),
    }
}

pub fn offers(app: &App, field: &Field, action: Action) -> bool {
    match (action, &field.role) {
        (Action::Toggle, role) => matches!(role, Role::Mode(_)) || !steps(field).is_empty(),
        (Action::Delete, Role::Value) => app.draft.get(&field.path).is_some(),
        (_, Role::Item(_)) => !field.value(app).is_empty(),
        _ => false,
    }
}

pub fn update(app: &mut App, input: &Input) -> bool {
    let fields = fields::current(app);
    let (action, row) = match *input {
        Input::Action(action) => (action, app.design.form.at),
        Input::Click(_, row, _) => (Action::Enter, row),
        _ => return false,
    };
    let Some(field) = fields.get(row) else { return false };
    (app.design.in_form, app.design.form.at) = (true, row);
    let steps = steps(field);
    let now = steps.iter().position(|&step| step == field.effective(app)).unwrap_or(0);
    let step = match (input, action) {
        (&Input::Click("choice", _, choice), _) => Some(choice),
        (_, Action::Toggle | Action::Enter) if !steps.is_empty() => Some((now + 1) % steps.len()),
        (_, Action::Left) if !steps.is_empty() => Some(now.saturating_sub(1)),
        (_, Action::Right) if !steps.is_empty() => Some(now + 1),
        _ => None,
    };
    match (action, &field.role) {
        _ if step.is_some() => {
            step.and_then(|step| steps.get(step)).into_iter().for_each(|value| _ = put(app, field, value))
        }
        (Action::Enter | Action::Toggle, _) => open(app, field),
        (Action::Add, _) => {
            let count = app.draft.items(&field.path).len();
            let Role::Item(index) = field.role else { return false };
            open(app, &Field { role: Role::Item(count), ..field.clone() });
            app.design.form.at += if app.design.is_typing() { count - index } else { 0 };
        }
        (Action::Delete, Role::Item(_)) => drop(put(app, field, "")),
        (Action::Delete, _) => remove(app, &field.path),
        (Action::MoveUp | Action::MoveDown, &Role::Item(index)) => {
            let mut items = app.draft.items(&field.path);
            if let Some(to) = neighbour(index, action, items.len()) {
                items.swap(index, to);
                change(app, |document| document.set_list(&field.path, &items));
                app.design.form.at = row + to - index;
            }
        }
        _ => return app.design.form.step(action, fields.len()),
    }
    true
}

/// Edits a field in the way that suits it.
pub fn open(app: &mut App, field: &Field) {
    match (&field.role, pickers::picker(field)) {
        (Role::Button(_, act), _) => act(app, field),
        (Role::Mode(mode), _) => waves::choose_mode(app, field, mode),
        _ if let Some(formula) = calculated::formula_of(app, &field.path) => {
            calculated::type_formula(app, field.path.clone(), &formula)
        }
        (_, Some(pick)) => pick(app, field),
        _ => type_over(app, field),
    }
}

/// Goes to the field at `path` and edits it.
pub fn ask_for(app: &mut App, path: &str) {
    reveal(app, path);
    if let Some(field) = selected(app).filter(|field| field.path == path) {
        open(app, &field);
    }
}

/// Starts typing in a field.
pub fn type_over(app: &mut App, field: &Field) {
    let value = shown(&field.value(app));
    let long = matches!(field.key.path.as_str(), "link.query");
    let text = if long { TextField::new(&value) } else { TextField::selected(&value) };
    app.design.typing =
        Some(Typing { field: field.clone(), text, error: None, items: app.draft.items(&field.path) });
}

pub fn type_in(app: &mut App, input: &Input) -> bool {
    let Some(mut typing) = app.design.typing.take() else { return false };
    let edited = typing.text.update(input);
    let (field, text) = (&typing.field, typing.text.text().trim());
    let write = |document: &mut Document| write(document, field, typing.items.clone(), text);
    match input {
        Input::Action(Action::Back) => {
            app.draft.drop_trial();
            return true;
        }
        Input::Action(Action::Enter | Action::Up | Action::Down) | Input::Click(..) => {
            app.draft.drop_trial();
            let unchanged = text == field.value(app);
            match if unchanged { Ok(()) } else { app.draft.change(write) } {
                Ok(()) if matches!(input, Input::Action(Action::Up | Action::Down)) => {
                    return update(app, input);
                }
                Ok(()) => return true,
                Err(error) => typing.error = Some(error),
            }
        }
        // Half a path, a range or a query is not worth a look, and a look may be slow.
        _ if edited && is_live(field) => typing.error = app.draft.try_out(write).err(),
        _ if edited => typing.error = None,
        _ => {}
    }
    app.design.typing = Some(typing);
    true
}

fn is_live(field: &Field) -> bool {
    let key = field.key;
    !matches!(key.shape, Shape::Texts | Shape::Named) && key.name != "query" && !key.name.ends_with("_env")
}

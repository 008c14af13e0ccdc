//! Adding a name to a table of the user's own: a param, or a custom property.

use super::fields::Field;
use super::pickers::Act;
use super::reveal;
use crate::diagnostic::{Error, ErrorKind};
use crate::text::quoted;
use crate::tui::app::{App, Tone};
use crate::tui::dialogs::Prompt;
use crate::tui::problems;
use crate::tui::secrets::refuse_secret;

/// Asks for the name, then for its value.
pub fn add(app: &mut App, field: &Field) {
    ask_for_name(app, field, |app, name, path| ask_for_value(app, name, path.clone(), path));
}

/// Asks for a name that a field's table does not have yet, and gives `then` that name and its path.
pub fn ask_for_name(app: &mut App, field: &Field, then: fn(&mut App, &str, String)) {
    let table = field.path.clone();
    let (title, note) = match table.as_str() {
        "params" => (
            "A new param",
            "A name such as month. Write {month} in a path or a sheet's name, or :month in a query.",
        ),
        cells if cells.ends_with(".cells") => {
            ("A cell to fill", "Its address, such as B2, or its name in the workbook.")
        }
        _ => ("A new property", "Its name, such as Department."),
    };
    app.open(Prompt::new(title, note, "", move |app, name| {
        let path = format!("{table}.{name}");
        if name.is_empty() || app.draft.get(&path).is_some() {
            return Err(Error::invalid(format!("{} is not a new name", quoted(name))));
        }
        then(app, name, path);
        Ok(())
    }));
}

/// Sets the key at `path` to what the user types, and goes on to the field at `next`.
fn ask_for_value(app: &mut App, name: &str, path: String, next: String) {
    let note = match path.starts_with("params.") {
        true => format!("A run can change it with --set {path}=…"),
        false if path.starts_with("link.") => {
            "A formula over the rows of its sheet, such as FIRST([address]).".to_owned()
        }
        false => "Excel shows it among the workbook's advanced properties.".to_owned(),
    };
    let name = name.to_owned();
    app.open(Prompt::new(&format!("The value of {name}"), &note, "", move |app, value| {
        refuse_secret(value)?;
        app.draft.change(|document| document.set(&path, value))?;
        app.say(Tone::Good, format!("added {name}"));
        reveal(app, &next);
        Ok(())
    }));
}

/// The param that a field uses and the job lacks.
pub fn lacking(app: &App, field: &Field) -> Option<String> {
    let here = |error: &&Error| problems::field_of(error).is_some_and(|path| field.owns(&path));
    problems::all(app).filter(here).find_map(|error| match &error.kind {
        ErrorKind::MissingParam(name) => Some(name.clone()),
        _ => None,
    })
}

/// The same, for the field that a button is under.
pub fn lacking_above(app: &App, button: &Field) -> Option<String> {
    let fields = super::fields::current(app);
    fields.iter().filter(|field| field.path == button.path).find_map(|field| lacking(app, field))
}

/// The button under a field that uses a param which the job lacks.
pub fn button(app: &App, field: &Field) -> Option<(String, Act)> {
    Some((format!("› give the param {} a value", lacking(app, field)?), |app, button| {
        if let Some(name) = lacking_above(app, button) {
            ask_for_value(app, &name, format!("params.{name}"), button.path.clone());
        }
    }))
}

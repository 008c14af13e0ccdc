//! Typing a step's formula in its sentence, with the rows following each key.

use super::ask::Change;
use super::{rows, sentence};
use crate::tui::app::App;
use crate::tui::design::layout::Page;
use crate::tui::design::{Section, calculated, pickers};
use crate::tui::formula_field::{FormulaField, pick_function};
use crate::tui::keys::Action;
use crate::tui::screen::Screen;
use crate::tui::update::Input;

/// Which of a step's formulas is typed.
#[derive(Clone)]
pub enum Target {
    Key(&'static str),
    /// The one with this name among a group's `values`.
    Value(String),
}

pub struct Typing {
    /// The change as it was before any typing.
    change: Change,
    target: Target,
    /// The words before the formula.
    pub opening: String,
    pub field: FormulaField,
    /// The screen to go back to.
    origin: Screen,
}

/// Starts typing, on the Steps page whichever screen asks.
pub fn begin(app: &mut App, change: Change, target: Target) {
    rows::before(app, change, |app, change, table| {
        let (name, text) = match &target {
            Target::Key(key) => (*key, if change.is_new { String::new() } else { change.step.text(key) }),
            Target::Value(name) => {
                (name.as_str(), change.step.get("values")[name].as_str().unwrap_or_default().into())
            }
        };
        let field = FormulaField::new(&text, pickers::columns_of(&table), calculated::params(app));
        let opening = sentence::opening(&change.step, name);
        let typing = Typing { change, target, opening, field, origin: app.screen };
        app.screen = Screen::Design;
        app.design.go(Section { page: Page::Steps, link: typing.change.position.link, entry: 0 });
        app.design.in_form = true;
        typing.typed().try_out(app);
        app.design.steps.typing = Some(typing);
    });
}

impl Typing {
    /// The change with the formula as it stands. Until something is typed, the step does what it did.
    fn typed(&self) -> Change {
        let text = self.field.text.text();
        match &self.target {
            _ if text.trim().is_empty() => self.change.clone(),
            Target::Key(key) => self.change.with(key, text),
            Target::Value(name) => {
                let mut values = self.change.step.get("values").as_object().cloned().unwrap_or_default();
                values.insert(name.clone(), text.into());
                self.change.with("values", values)
            }
        }
    }
}

pub fn update(app: &mut App, input: &Input) {
    let Some(mut typing) = app.design.steps.typing.take() else { return };
    let before = typing.field.text.text().to_owned();
    match input {
        _ if typing.field.update(input) => {}
        Input::Action(Action::Help) => pick_function(app, insert),
        Input::Action(Action::Enter) if !before.trim().is_empty() => {
            // A formula that is wrong is kept, and stays in view with its mistake.
            if app.design.steps.shown.error.is_none() {
                app.screen = typing.origin;
            }
            return typing.typed().go_on(app);
        }
        Input::Action(Action::Enter | Action::Back) => {
            app.screen = typing.origin;
            return typing.change.abandon(app);
        }
        _ => {}
    }
    if typing.field.text.text() != before {
        typing.typed().try_out(app);
    }
    app.design.steps.typing = Some(typing);
}

fn insert(app: &mut App, text: String) {
    if let Some(typing) = &mut app.design.steps.typing {
        typing.field.insert(&text);
        typing.typed().try_out(app);
    }
}

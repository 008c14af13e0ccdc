//! Params that a formula calculates, such as last month.

use ratatui::layout::Rect;
use serde_json::json;

use super::fields::Field;
use super::{edit, named, reveal};
use crate::diagnostic::Error;
use crate::job;
use crate::tui::app::App;
use crate::tui::dialogs::{Dialog, Flow, Pick};
use crate::tui::formula_field::{FormulaField, pick_function};
use crate::tui::keys::{Action, Context};
use crate::tui::update::Input;
use crate::tui::widgets::{Canvas, Cut, Item};

const USUAL: &[(&str, &str)] = &[
    ("Last month", "TEXT(EDATE(TODAY(), -1), \"yyyy-mm\")"),
    ("This month", "TEXT(TODAY(), \"yyyy-mm\")"),
    ("Yesterday", "TODAY() - 1"),
    ("Today", "TODAY()"),
    ("This week's Monday", "TODAY() - WEEKDAY(TODAY(), 3)"),
    ("This year", "YEAR(TODAY())"),
];

/// The formula of the param at `path`, if it has one.
pub fn formula_of(app: &App, path: &str) -> Option<String> {
    Some(app.draft.json(path).filter(|_| path.starts_with("params."))?["formula"].as_str()?.to_owned())
}

/// A param's value today.
pub fn value_of(app: &App, name: &str) -> String {
    app.job().expand(&format!("{{{name}}}"))
}

/// The job's params, each with its value, for a formula to use.
pub fn params(app: &App) -> Vec<Item> {
    app.job().params.keys().map(|name| Item::new(name, format!("param    {}", value_of(app, name)))).collect()
}

/// Asks for a new param's name, and then for its formula.
pub fn add(app: &mut App, field: &Field) {
    named::ask_for_name(app, field, |app, name, path| {
        let usual = USUAL.iter().map(|&(words, formula)| Item::new(words, formula));
        let items = usual.chain([Item::new("Type a formula", "")]).collect();
        app.open(Pick::new(format!("What is {name}?"), items, move |app, index| match USUAL.get(index) {
            Some((_, formula)) => accept(app, &path, formula),
            None => type_formula(app, path, ""),
        }));
    });
}

pub fn type_formula(app: &mut App, path: String, formula: &str) {
    let mut others = params(app);
    others.retain(|item| path != format!("params.{}", item.label));
    app.open(Editor { path, field: FormulaField::new(formula, Vec::new(), others) });
}

fn accept(app: &mut App, path: &str, formula: &str) {
    edit::change(app, |document| document.set_json(path, &json!({ "formula": formula })));
    reveal(app, path);
}

/// A param's formula being typed, over its value.
struct Editor {
    path: String,
    field: FormulaField,
}

impl Editor {
    fn try_out(&self, app: &mut App) {
        let formula = json!({ "formula": self.field.text.text() });
        if let Err(error) = app.draft.try_out(|document| document.set_json(&self.path, &formula)) {
            app.complain(&error);
        }
    }

    fn problem<'a>(&self, app: &'a App) -> Option<&'a Error> {
        let own = [self.path.clone(), format!("{}.formula", self.path)];
        app.draft.problems().iter().find(|error| job::path_of(error).is_some_and(|path| own.contains(&path)))
    }
}

impl Dialog for Editor {
    fn contexts(&self) -> &'static [Context] {
        &[Context::Formula]
    }

    fn update(&mut self, app: &mut App, input: &Input) -> Flow {
        match input {
            _ if self.field.update(input) => self.try_out(app),
            Input::Action(Action::Help) => pick_function(app, |app, text| {
                if let Some(editor) = app.dialog::<Editor>() {
                    editor.field.insert(&text);
                }
            }),
            Input::Action(action @ (Action::Enter | Action::Back)) => {
                app.draft.drop_trial();
                if *action == Action::Enter && !self.field.text.text().trim().is_empty() {
                    accept(app, &self.path, self.field.text.text());
                }
                return Flow::Close;
            }
            _ => {}
        }
        Flow::Stay
    }

    fn draw(&self, app: &App, canvas: &mut Canvas, mut area: Rect) {
        let name = self.path.trim_start_matches("params.");
        let mut inner = canvas.popup(area, &format!("The formula of {name}"), 66, 5);
        let problem = self.problem(app);
        if problem.is_none() && formula_of(app, &self.path).is_some() {
            canvas.footnote(inner, &format!("today: {}", value_of(app, name)));
        }
        self.field.draw(canvas, inner.cut_top(3), problem);
        self.field.draw_help(canvas, inner, problem);
        area.cut_top((inner.bottom() + 1).into());
        self.field.draw_completions(canvas, Rect { x: inner.x, width: inner.width, ..area });
    }
}

//! The Steps page: a link's steps as sentences with their row counts, over the rows after the selected one.
//!
//! [`kinds`] describes each kind of step and its settings. A [`Change`] asks for those, shows its effect while
//! it is being chosen, and then writes the [`Step`] into the job.

mod ask;
mod counts;
mod filter;
mod form;
mod group;
mod join;
mod kinds;
mod periods;
mod rows;
mod sentence;
mod shortcuts;
mod step;
mod typing;
mod view;

use ask::Change;
pub use ask::kind_items;
pub use shortcuts::{Subject, drop_last, rename_last, shape};
use step::{Position, Step};
pub use view::{draw, draw_completions, draw_rows};

use super::layout::Page;
use super::{Section, edit};
use crate::diagnostic::Error;
use crate::job;
use crate::tui::app::{App, Tone};
use crate::tui::data::Table;
use crate::tui::keys::{Action, Context};
use crate::tui::screen::Screen;
use crate::tui::update::Input;
use crate::tui::widgets::Cursor;
use crate::tui::widgets::grid::Grid;

#[derive(Default)]
pub struct State {
    /// The selected row: the source, then each step, then the row that adds one.
    list: Cursor,
    /// The cursor in the selected step's form, while that is open.
    form: Option<Cursor>,
    pub typing: Option<typing::Typing>,
    pub shown: rows::Shown,
    counts: counts::Counts,
    grid: Grid,
}

fn count(app: &App) -> usize {
    app.job().links[app.design.section.link].steps.len()
}

/// The position after the selected row, whose rows the grid shows, and where a new step goes.
fn after_cursor(app: &App) -> Position {
    Position { link: app.design.section.link, index: app.design.steps.list.at.min(count(app)) }
}

/// The selected step, if the cursor is on one.
fn selected(app: &App) -> Option<(Position, Step)> {
    let position =
        Position { link: app.design.section.link, index: app.design.steps.list.at.checked_sub(1)? };
    Some((position, Step::at(app, position)?))
}

/// The first of some problems that is in the step at a position.
fn problem_in<'a>(problems: impl IntoIterator<Item = &'a Error>, position: Position) -> Option<&'a Error> {
    let prefix = position.path() + ".";
    problems
        .into_iter()
        .find(|error| job::path_of(error).is_some_and(|path| (path + ".").starts_with(&prefix)))
}

/// Scrolls the grid to the column that the step before a position adds.
fn show_own_column(app: &mut App, after: Position) {
    let step = after.index.checked_sub(1).and_then(|index| Step::at(app, Position { index, ..after }));
    let state = &mut app.design.steps;
    let own =
        step.zip(state.shown.table.as_ref()).and_then(|(step, table)| table.position(&step.text("add")));
    if let Some(column) = own {
        state.grid.column.at = column;
    }
}

pub fn context(app: &App) -> Context {
    match &app.design.steps {
        state if state.typing.is_some() => Context::Formula,
        state if state.form.is_some() => Context::Step,
        _ => Context::Steps,
    }
}

pub fn offers(app: &App, action: Action) -> bool {
    let state = &app.design.steps;
    match (&state.typing, selected(app)) {
        (Some(typing), _) => action != Action::NextPane || typing.field.is_offering(),
        (None, Some((position, step))) => {
            form::selected(app, position, &step).is_none_or(|row| form::offers(&row, &step, action))
        }
        (None, None) => !matches!(
            action,
            Action::Toggle | Action::Delete | Action::MoveUp | Action::MoveDown | Action::Settings
        ),
    }
}

pub fn update(app: &mut App, input: &Input) -> bool {
    if app.design.steps.typing.is_some() {
        typing::update(app, input);
        return true;
    }
    if let Some((position, step)) = selected(app).filter(|_| app.design.steps.form.is_some()) {
        return form::update(app, input, position, step);
    }
    let action = match *input {
        Input::Action(action) => action,
        Input::Click("step", row, _) => {
            let is_again = app.design.in_form && row == app.design.steps.list.at;
            (app.design.in_form, app.design.steps.list.at) = (true, row);
            if !is_again && row <= count(app) {
                return true;
            }
            Action::Enter
        }
        _ => return false,
    };
    match (action, selected(app)) {
        (Action::Enter, None) if app.design.steps.list.at == 0 => {
            app.design.go(Section { page: Page::Source, ..app.design.section })
        }
        (Action::Add, _) | (Action::Enter, None) => ask::add_step(app, after_cursor(app)),
        (
            Action::Enter
            | Action::Settings
            | Action::Toggle
            | Action::Delete
            | Action::MoveUp
            | Action::MoveDown,
            Some((position, step)),
        ) => act_on(app, action, position, step),
        (Action::AddFrom, _) => super::outline::add_link_from(app, app.design.section.link),
        (Action::Left | Action::Right, _) => return scroll_grid(app, action),
        _ => {
            let rows = count(app) + 2;
            return app.design.steps.list.step(action, rows);
        }
    }
    true
}

fn act_on(app: &mut App, action: Action, position: Position, step: Step) {
    let settings = step.kind().map_or(&[][..], |kind| &kind.settings[..kind.asked]);
    let formula = settings
        .iter()
        .find(|setting| matches!(setting.editor, kinds::Editor::Formula | kinds::Editor::Condition));
    let is_off = step.is_set("off");
    let change = Change::replacing(position, step);
    match action {
        Action::Enter if let Some(setting) = formula => change.ask(app, setting),
        Action::Enter | Action::Settings => app.design.steps.form = Some(Cursor::default()),
        Action::Toggle => change.with("off", (!is_off).then_some(true)).go_on(app),
        Action::Delete => {
            edit::remove(app, &position.path());
            app.design.steps.list.at = app.design.steps.list.at.min(count(app));
            let undo = app.settings.keymap.key(Action::Undo);
            app.say(Tone::Plain, format!("deleted step {}; {undo} brings it back", position.index + 1));
        }
        _ => {
            if let Some(to) = edit::neighbour(position.index, action, count(app)) {
                let steps = format!("link.{}.steps", position.link);
                edit::alter(app, |document| document.move_entry(&steps, position.index, to));
                app.design.steps.list.at = to + 1;
            }
        }
    }
}

/// Scrolls the grid sideways by a column; false at its left edge.
fn scroll_grid(app: &mut App, action: Action) -> bool {
    let state = &mut app.design.steps;
    let in_view = state.grid.column.in_view();
    let last = state.shown.table.as_ref().map_or(0, |table| table.columns().len().saturating_sub(1));
    match (action, in_view.start.checked_sub(1)) {
        (Action::Right, _) => state.grid.column.at = in_view.end.min(last),
        (_, Some(before)) => state.grid.column.at = before,
        (_, None) => return false,
    }
    true
}

/// Keeps the cursors on something that exists, and the grid in line with them.
pub fn follow(app: &mut App) {
    if app.screen != Screen::Design || app.design.section.page != Page::Steps {
        return;
    }
    app.design.steps.list.at = app.design.steps.list.at.min(count(app) + 1);
    let rows = selected(app).map_or(0, |(position, step)| form::rows(app, position, &step).len());
    let form = &mut app.design.steps.form;
    match form {
        Some(cursor) if rows > 0 => cursor.at = cursor.at.min(rows - 1),
        _ => *form = None,
    }
    counts::follow(app, app.design.section.link);
    rows::follow(app, after_cursor(app));
}

/// Opens the page on a link's step or, without one, on its last.
pub fn reveal(app: &mut App, link: usize, step: Option<usize>) {
    app.screen = Screen::Design;
    app.design.go(Section { page: Page::Steps, link, entry: 0 });
    app.design.in_form = true;
    app.design.steps.form = None;
    app.design.steps.list.at = step.map_or(count(app), |step| step + 1);
}

/// Starts a step of the kind that is at `index` among the [`kind_items`], after the selected link's last.
pub fn add_kind(app: &mut App, index: usize) {
    let link = app.design.section.link;
    if app.screen != Screen::Data {
        reveal(app, link, None);
    }
    Change::blank(Position::last(app, link), &kinds::KINDS[index]).go_on(app);
}

/// Gives `then` a sample of a link's rows after all its steps.
pub fn with_result(app: &mut App, link: usize, then: impl FnOnce(&mut App, Table) + 'static) {
    rows::reaching(app, Position::last(app, link), then);
}

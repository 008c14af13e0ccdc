//! How a message changes the app. Nothing here, or called from here, does I/O.

use crossterm::event::KeyEvent;

use super::app::{App, Tone};
use super::dialogs::{self, Flow};
use super::effect::Effect;
use super::keys::{Action, Context};
use super::screen::{Screen, TABS};
use super::{data, design, files, monitor, plan, preview, problems, run};

/// Something that happened.
pub enum Message {
    /// A key, before the key table has been asked.
    Key(KeyEvent),
    /// A paste or the mouse.
    Input(Input),
    /// What a thread found.
    Reply { slot: &'static str, generation: u64, change: Box<dyn FnOnce(&mut App) + Send> },
    /// A thread ended.
    Finished { slot: &'static str, generation: u64 },
}

/// What screens and dialogs are given.
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Action(Action),
    /// A key that the table gives no meaning here: text, in a text field.
    Key(KeyEvent),
    Paste(String),
    /// A click on a list's or a grid's row and column, as its view named them.
    Click(&'static str, usize, usize),
    /// The mouse moved to a grid's row and column with its button down.
    Drag(usize, usize),
}

/// Applies a message. What it asks of the world is left in `app.effects`.
pub fn update(app: &mut App, message: Message) {
    match message {
        Message::Key(key) => {
            let action = app.settings.keymap.action(&contexts(app), key, |action| offers(app, action));
            give(app, &action.map_or(Input::Key(key), Input::Action));
        }
        Message::Input(input) => give(app, &input),
        Message::Reply { slot, generation, change } if app.is_current(slot, generation) => change(app),
        Message::Finished { slot, generation } if app.is_current(slot, generation) => app.stop(slot),
        Message::Reply { .. } | Message::Finished { .. } => {}
    }
    follow(app);
}

/// Brings everything that depends on the job in line with it.
pub fn follow(app: &mut App) {
    if app.draft.is_open() {
        design::follow(app);
        data::follow(app);
        preview::follow(app);
        plan::follow(app);
        // These wait for the plan, so they must know whether one has been started.
        design::steps::follow(app);
        data::follow_profile(app);
    }
}

/// Whose keys work now, the most particular first.
pub fn contexts(app: &App) -> Vec<Context> {
    if let Some(dialog) = app.dialogs.last() {
        return dialog.contexts().to_vec();
    }
    match (app.screen.parts().context)(app) {
        own if own.takes_text() => vec![own],
        Context::Shaping => {
            vec![Context::Shaping, Context::Data, Context::Job, Context::Everywhere, Context::Moving]
        }
        own if app.draft.is_open() => vec![own, Context::Job, Context::Everywhere, Context::Moving],
        own => vec![own, Context::Everywhere, Context::Moving],
    }
}

/// Whether an action would do anything now.
pub fn offers(app: &App, action: Action) -> bool {
    app.dialogs.last().map_or_else(|| (app.screen.parts().offers)(app, action), |top| top.offers(action))
}

/// Hands input to the top dialog, or else to the screen and then to the general commands.
pub fn give(app: &mut App, input: &Input) {
    app.notice = None;
    if let Some(mut dialog) = app.dialogs.pop() {
        let place = app.dialogs.len();
        if dialog.update(app, input) == Flow::Stay {
            app.dialogs.insert(place.min(app.dialogs.len()), dialog);
        }
    } else if !(app.screen.parts().update)(app, input)
        && let Input::Action(action) = *input
    {
        command(app, action);
    }
}

fn command(app: &mut App, action: Action) {
    match action {
        Action::Commands => dialogs::palette::open(app),
        Action::Help => dialogs::help::open(app),
        Action::Theme => dialogs::themes::open(app),
        Action::Open if run::is_running(app) => app.say(Tone::Warning, "wait for the run, or cancel it"),
        Action::Open => app.screen = Screen::Start,
        Action::Monitor => monitor::open(app),
        Action::Suspend => app.effects.push(Effect::Suspend),
        Action::Interrupt if run::is_running(app) => run::cancel(app),
        Action::Interrupt | Action::Quit => files::quit(app),
        _ if app.draft.is_open() => job_command(app, action),
        _ => {}
    }
}

fn job_command(app: &mut App, action: Action) {
    match action {
        Action::Back => app.screen = Screen::Design,
        Action::Save => files::save(app, |_| {}),
        Action::SaveAs => files::save_as(app, |_| {}),
        Action::Editor => files::edit(app),
        Action::AddLink => design::add_link(app),
        Action::Undo | Action::Redo => design::retrace(app, action == Action::Undo),
        Action::Run | Action::Resume => run::confirm(app, action == Action::Resume),
        Action::Problems => problems::list(app),
        Action::NextProblem => problems::next(app),
        Action::Reread => design::work_area::reread(app),
        _ => {
            if let Some(&(screen, ..)) = TABS.iter().find(|tab| tab.2 == action) {
                app.data.leave_detour();
                app.screen = screen;
            }
        }
    }
}

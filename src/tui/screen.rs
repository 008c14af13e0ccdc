//! The screens, and what each must provide.

use ratatui::layout::Rect;

use super::app::{App, Notice};
use super::keys::{Action, Context};
use super::update::Input;
use super::widgets::Canvas;
use super::{data, design, monitor, plan, run, start};

/// The screen on show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Screen {
    #[default]
    Start,
    Design,
    Data,
    Plan,
    Run,
    Monitor,
}

/// A screen's behaviour.
pub struct Parts {
    /// Whose keys it has, before the general ones.
    pub context: fn(&App) -> Context,
    /// Whether an action of that context works just now. The footer leaves out those that do not.
    pub offers: fn(&App, Action) -> bool,
    /// Takes input; false leaves it to the general commands.
    pub update: fn(&mut App, &Input) -> bool,
    pub draw: fn(&App, &mut Canvas, Rect),
    /// What the status bar says.
    pub status: fn(&App) -> Notice,
}

/// The screens of an open job, with their names and the actions that go to them.
pub const TABS: [(Screen, &str, Action); 4] = [
    (Screen::Design, "Design", Action::Design),
    (Screen::Data, "Data", Action::Data),
    (Screen::Plan, "Plan", Action::Plan),
    (Screen::Run, "Run", Action::Progress),
];

impl Screen {
    pub fn parts(self) -> &'static Parts {
        match self {
            Screen::Start => &start::SCREEN,
            Screen::Design => &design::SCREEN,
            Screen::Data => &data::SCREEN,
            Screen::Plan => &plan::SCREEN,
            Screen::Run => &run::SCREEN,
            Screen::Monitor => &monitor::SCREEN,
        }
    }
}

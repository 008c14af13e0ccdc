//! Dialogs: a few general ones that take closures, and those built from them.

mod ask;
mod browse;
mod bucket;
pub mod help;
pub mod palette;
mod pick;
mod prompt;
mod reader;
pub mod themes;
mod ticks;
mod waiting;

use std::any::Any;

pub use ask::Ask;
pub use browse::{Browse, Wanted};
pub use bucket::Bucket;
pub use pick::Pick;
pub use prompt::Prompt;
use ratatui::layout::Rect;
pub use reader::Reader;
pub use ticks::{Ticked, Ticks};
pub use waiting::wait_for;

use super::app::App;
use super::keys::{Action, Context};
use super::update::Input;
use super::widgets::Canvas;

/// Whether a dialog is still open after some input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Stay,
    Close,
}

/// Something over the screen that has all the keys until it closes.
pub trait Dialog: Any {
    /// Whose keys it has, the most particular first.
    fn contexts(&self) -> &'static [Context] {
        &[Context::Dialog, Context::Moving]
    }

    /// Whether an action of those contexts works just now. The footer leaves out those that do not.
    fn offers(&self, _action: Action) -> bool {
        true
    }

    /// Takes input. It may open further dialogs.
    fn update(&mut self, app: &mut App, input: &Input) -> Flow;

    /// Draws over `area`, which is the whole screen but the footer.
    fn draw(&self, app: &App, canvas: &mut Canvas, area: Rect);
}

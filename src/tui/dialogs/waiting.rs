//! The pause before a dialog that needs real rows. Keys typed meanwhile are kept for that dialog.

use std::any::Any;

use ratatui::layout::Rect;

use super::{Dialog, Flow};
use crate::diagnostic::Result;
use crate::parallel::Cancel;
use crate::tui::app::App;
use crate::tui::keys::{Action, Context};
use crate::tui::update::{Input, Message, update};
use crate::tui::widgets::{Canvas, Cut};

const SLOT: &str = "waiting";

type Then<T> = Box<dyn FnOnce(&mut App, T)>;

struct Waiting<T> {
    then: Then<T>,
    typed: Vec<Input>,
}

/// Has `read` run on a thread, and gives its result to `then`, unless the user goes back first.
pub fn wait_for<T: Send + 'static>(
    app: &mut App,
    read: impl FnOnce(&Cancel) -> Result<T> + Send + 'static,
    then: impl FnOnce(&mut App, T) + 'static,
) {
    app.open(Waiting { then: Box::new(then), typed: Vec::new() });
    app.spawn(SLOT, |work| {
        let result = read(&work.cancel);
        work.send(|app| arrive(app, result));
    });
}

fn arrive<T: 'static>(app: &mut App, result: Result<T>) {
    let Some(index) = app.dialogs.iter().position(|dialog| (&**dialog as &dyn Any).is::<Waiting<T>>()) else {
        return;
    };
    let dialog: Box<dyn Any> = app.dialogs.remove(index);
    let Ok(waiting) = dialog.downcast::<Waiting<T>>() else { return };
    match result {
        Ok(value) => (waiting.then)(app, value),
        Err(error) => return app.complain(&error),
    }
    for input in waiting.typed {
        match input {
            Input::Key(key) => update(app, Message::Key(key)),
            other => update(app, Message::Input(other)),
        }
    }
}

impl<T: 'static> Dialog for Waiting<T> {
    fn contexts(&self) -> &'static [Context] {
        &[Context::Waiting]
    }

    fn update(&mut self, app: &mut App, input: &Input) -> Flow {
        match input {
            Input::Action(Action::Back) => {
                app.stop(SLOT);
                return Flow::Close;
            }
            Input::Key(_) | Input::Paste(_) => self.typed.push(input.clone()),
            _ => {}
        }
        Flow::Stay
    }

    fn draw(&self, _: &App, canvas: &mut Canvas, mut area: Rect) {
        let status_bar = area.cut_bottom(1);
        canvas.clear(status_bar);
        canvas.text(status_bar, " · reading…", canvas.theme.muted);
    }
}

//! A choice of several entries of a list. It stands at the side, so that the rows can follow each tick.

use crossterm::event::KeyCode;
use ratatui::layout::Rect;

use super::{Dialog, Flow};
use crate::tui::app::App;
use crate::tui::keys::{Action, Context};
use crate::tui::update::Input;
use crate::tui::widgets::{Canvas, Cut, Item, Picker, width, wrap};

/// What has become of the ticks. Each has the indices of the ticked entries, in the order they were ticked.
pub enum Ticked<'a> {
    /// They changed, and may change again.
    SoFar(&'a [usize]),
    /// They were accepted. There is at least one, unless the list allows none.
    Accepted(&'a [usize]),
    Cancelled,
}

type Listener = Box<dyn Fn(&mut App, Ticked)>;

/// A list to tick entries of.
pub struct Ticks {
    title: String,
    note: String,
    picker: Picker,
    /// Whether a tick has been set or cleared since it opened.
    is_touched: bool,
    allows_none: bool,
    listener: Listener,
}

impl Ticks {
    pub fn new(
        title: impl Into<String>,
        items: Vec<Item>,
        ticked: Vec<usize>,
        listener: impl Fn(&mut App, Ticked) + 'static,
    ) -> Ticks {
        let mut picker = Picker::new(items);
        picker.is_strict = true;
        picker.select(ticked.first().copied().unwrap_or(0));
        picker.ticked = Some(ticked);
        let listener = Box::new(listener);
        Ticks {
            title: title.into(),
            note: String::new(),
            picker,
            is_touched: false,
            allows_none: false,
            listener,
        }
    }

    /// Adds a remark under the list.
    pub fn note(self, note: impl Into<String>) -> Ticks {
        Ticks { note: note.into(), ..self }
    }

    /// Shows the order of the ticks, for when it matters.
    pub fn numbered(mut self) -> Ticks {
        self.picker.numbers_ticks = true;
        self
    }

    /// Lets enter accept no ticks at all. Otherwise it then takes the entry under the cursor.
    pub fn allowing_none(self) -> Ticks {
        Ticks { allows_none: true, ..self }
    }

    fn ticked(&self) -> &[usize] {
        self.picker.ticked.as_deref().unwrap_or_default()
    }

    /// Ticks these entries or, if all of them are ticked, clears them.
    fn toggle(&mut self, app: &mut App, entries: Vec<usize>) {
        let ticked = self.picker.ticked.get_or_insert_default();
        let mut is_ticked = vec![false; entries.iter().chain(&*ticked).max().map_or(0, |last| last + 1)];
        for &entry in &*ticked {
            is_ticked[entry] = true;
        }
        if entries.iter().all(|&entry| is_ticked[entry]) {
            for entry in entries {
                is_ticked[entry] = false;
            }
            ticked.retain(|&entry| is_ticked[entry]);
        } else {
            ticked.extend(entries.into_iter().filter(|&entry| !is_ticked[entry]));
        }
        self.is_touched = true;
        (self.listener)(app, Ticked::SoFar(self.ticked()));
    }

    /// Someone who searches for an entry and presses enter wants that one alone.
    fn accept(&self, app: &mut App) -> Flow {
        let is_sought = !self.is_touched && !self.picker.field.text().is_empty();
        if !is_sought && (self.allows_none || !self.ticked().is_empty()) {
            (self.listener)(app, Ticked::Accepted(self.ticked()));
            return Flow::Close;
        }
        let Some(entry) = self.picker.selected() else { return Flow::Stay };
        (self.listener)(app, Ticked::Accepted(&[entry]));
        Flow::Close
    }
}

impl Dialog for Ticks {
    fn contexts(&self) -> &'static [Context] {
        &[Context::Ticks, Context::Typing]
    }

    fn update(&mut self, app: &mut App, input: &Input) -> Flow {
        let is_space = matches!(input, Input::Key(key) if key.code == KeyCode::Char(' '));
        match input {
            Input::Action(Action::Back) => {
                (self.listener)(app, Ticked::Cancelled);
                return Flow::Close;
            }
            Input::Action(Action::Enter) => return self.accept(app),
            Input::Action(Action::TickAll) => self.toggle(app, self.picker.shown().to_vec()),
            _ if is_space || *input == Input::Action(Action::Toggle) || self.picker.steer(input) => {
                self.toggle(app, Vec::from_iter(self.picker.selected()))
            }
            _ => self.picker.type_in(input),
        }
        Flow::Stay
    }

    fn draw(&self, _: &App, canvas: &mut Canvas, mut area: Rect) {
        // The tabs and the status bar stay in view.
        area.cut_top(1);
        area.cut_bottom(1);
        let items = self.picker.items();
        let widest = self.picker.widest(|item| &item.label) + self.picker.widest(|item| &item.detail);
        let wanted = (widest + 12).max(width(&self.title) + 6);
        let panel = area.cut_right(wanted.clamp(36, (usize::from(area.width) / 2).max(44)));
        canvas.clear(panel);
        let mut inner = canvas.panel(panel, &self.title, true);
        let whole = inner;
        let note_rows = wrap(&self.note, inner.width.into()).len();
        canvas.paragraph(&mut inner.cut_bottom(note_rows), &self.note, canvas.theme.muted);
        self.picker.draw(canvas, inner, "type to search", "Nothing matches.");
        canvas.footnote(whole, &format!("{} of {} ticked", self.ticked().len(), items.len()));
    }
}

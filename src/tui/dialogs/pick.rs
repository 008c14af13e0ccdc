//! A choice from a fuzzy list.

use ratatui::layout::Rect;

use super::{Dialog, Flow};
use crate::tui::app::App;
use crate::tui::keys::{Action, Context};
use crate::tui::update::Input;
use crate::tui::widgets::{Canvas, Cut, Item, Picker, TextField, wrap};

type Then = Box<dyn FnOnce(&mut App, Option<usize>, String)>;

/// A list to choose from.
#[derive(Default)]
pub struct Pick {
    title: String,
    note: String,
    /// A note for each item, shown while it is selected.
    notes: Vec<String>,
    /// Whether the selected label is spelt out under the list, in place of a note.
    in_full: bool,
    picker: Picker,
    then: Option<Then>,
}

impl Pick {
    /// `then` is given the index of the chosen item.
    pub fn new(
        title: impl Into<String>,
        items: Vec<Item>,
        then: impl FnOnce(&mut App, usize) + 'static,
    ) -> Pick {
        let then: Then = Box::new(|app, index, _| index.map(|index| then(app, index)).unwrap_or_default());
        Pick { title: title.into(), picker: Picker::new(items), then: Some(then), ..Pick::default() }
    }

    /// `then` is given the chosen item's label, or text that the user typed instead.
    pub fn or_typed(
        title: impl Into<String>,
        items: Vec<Item>,
        then: impl FnOnce(&mut App, String) + 'static,
    ) -> Pick {
        let mut picker = Picker::new(items);
        picker.open_ended = true;
        let then: Then = Box::new(|app, _, text| then(app, text));
        Pick { title: title.into(), picker, then: Some(then), ..Pick::default() }
    }

    /// Starts on the item with this label.
    pub fn at(mut self, label: &str) -> Pick {
        let index = self.picker.items().iter().position(|item| item.label.eq_ignore_ascii_case(label));
        self.picker.select(index.unwrap_or(0));
        self
    }

    /// For labels that are sentences: only those that hold every typed word are offered.
    pub fn strict(mut self) -> Pick {
        self.picker.is_strict = true;
        self
    }

    /// For labels that are too long for a row.
    pub fn in_full(self) -> Pick {
        Pick { in_full: true, ..self }
    }

    /// Adds a remark on each item, which shows under the list while that is selected.
    pub fn notes(self, notes: Vec<String>) -> Pick {
        Pick { notes, ..self }
    }

    /// Adds a remark under the list.
    pub fn note(self, note: impl Into<String>) -> Pick {
        Pick { note: note.into(), ..self }
    }
}

impl Dialog for Pick {
    fn contexts(&self) -> &'static [Context] {
        &[Context::Picker, Context::Typing]
    }

    fn update(&mut self, app: &mut App, input: &Input) -> Flow {
        let chosen = self.picker.steer(input);
        let index = self.picker.selected();
        let text = self.picker.choice().to_owned();
        if chosen && (index.is_some() || self.picker.open_ended && !text.is_empty()) {
            if let Some(then) = self.then.take() {
                then(app, index, text);
            }
            return Flow::Close;
        }
        match input {
            Input::Action(Action::Back) => return Flow::Close,
            Input::Action(Action::NextPane) => self.picker.set_text(TextField::new(&text)),
            _ => self.picker.type_in(input),
        }
        Flow::Stay
    }

    fn draw(&self, _: &App, canvas: &mut Canvas, area: Rect) {
        let items = self.picker.items();
        let labels = self.picker.widest(|item| &item.label);
        let columns = (labels + self.picker.widest(|item| &item.detail) + 4).clamp(52, 96);
        let columns = columns.min(area.width.saturating_sub(8).into());
        let rows = |text: &str| wrap(text, columns).len();
        let (note, note_rows) = match self.in_full {
            true if labels + 2 > columns => (
                self.picker.selected().map_or("", |index| &items[index].label),
                items.iter().take(200).map(|item| rows(&item.label)).max().unwrap_or(0).min(4),
            ),
            _ if !self.notes.is_empty() => (self.picker.selected().map_or("", |index| &self.notes[index]), 2),
            _ => (&*self.note, rows(&self.note)),
        };
        let gap = usize::from(note_rows > 0);
        let mut inner =
            canvas.popup(area, &self.title, columns, items.len().clamp(2, 14) + 2 + gap + note_rows);
        let ink = if self.in_full { Default::default() } else { canvas.theme.muted };
        canvas.paragraph(&mut inner.cut_bottom(note_rows), note, ink);
        inner.cut_bottom(gap);
        let placeholder =
            if self.picker.open_ended { "type to search, or type your own" } else { "type to search" };
        self.picker.draw(canvas, inner, placeholder, if items.is_empty() { "" } else { "Nothing matches." });
    }
}

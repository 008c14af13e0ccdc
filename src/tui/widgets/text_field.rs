//! Text being typed.

use std::ops::Range;

use crossterm::event::Event;
use ratatui::layout::{Position, Rect};
use tui_input::InputRequest;
use tui_input::backend::crossterm::to_input_request;

use super::{Canvas, Cut, width};
use crate::tui::update::Input;

/// Text and a caret.
#[derive(Clone, Debug, Default)]
pub struct TextField {
    input: tui_input::Input,
    /// The text is selected, so typing replaces it.
    selected: bool,
}

impl TextField {
    /// A field with the caret after `text`.
    pub fn new(text: &str) -> Self {
        TextField { input: text.into(), selected: false }
    }

    /// A field whose text the first typed character replaces.
    pub fn selected(text: &str) -> Self {
        TextField { input: text.into(), selected: true }
    }

    pub fn text(&self) -> &str {
        self.input.value()
    }

    /// Whether the text is as it was given, and typing would replace it.
    pub fn is_selected(&self) -> bool {
        self.selected
    }

    /// Takes a typed key or a paste; true if the text changed.
    pub fn update(&mut self, input: &Input) -> bool {
        let before = self.text().to_owned();
        match input {
            Input::Key(key) => {
                let Some(request) = to_input_request(&Event::Key(*key)) else { return false };
                if std::mem::take(&mut self.selected) && matches!(request, InputRequest::InsertChar(_)) {
                    self.input.reset();
                }
                self.input.handle(request);
            }
            Input::Paste(pasted) => {
                if std::mem::take(&mut self.selected) {
                    self.input.reset();
                }
                // Line breaks stay: in a query, one ends a `--` comment.
                let pasted = pasted.trim_end_matches(['\r', '\n']).replace("\r\n", "\n").replace('\r', "\n");
                self.replace(self.caret()..self.caret(), &pasted);
            }
            _ => {}
        }
        before != self.text()
    }

    /// The byte that the caret is before.
    pub fn caret(&self) -> usize {
        self.text().char_indices().nth(self.input.cursor()).map_or(self.text().len(), |(at, _)| at)
    }

    /// Puts text in place of some bytes, and the caret after it.
    pub fn replace(&mut self, bytes: Range<usize>, with: &str) {
        let mut text = self.text().to_owned();
        let caret = text[..bytes.start].chars().count() + with.chars().count();
        text.replace_range(bytes, with);
        self.input = tui_input::Input::new(text).with_cursor(caret);
    }

    /// The bytes of each line that shows in `area`, which are those around the caret.
    fn lines_in(&self, area: Rect) -> Vec<Range<usize>> {
        let lines = match area.height {
            0 => return Vec::new(),
            1 => Vec::from_iter([scrolled(self.text(), self.caret(), area.width.into())]),
            _ => folded(self.text(), area.width.into()),
        };
        let current = lines.iter().rposition(|line| line.start <= self.caret()).unwrap_or(0);
        lines
            .into_iter()
            .skip((current + 1).saturating_sub(area.height.into()))
            .take(area.height.into())
            .collect()
    }

    /// Where the character at a byte is drawn in `area`, if it is in view.
    pub fn place_of(&self, byte: usize, area: Rect) -> Option<Position> {
        let lines = self.lines_in(area);
        let row = lines.iter().rposition(|line| line.start <= byte && byte <= line.end)?;
        let column = width(&self.text()[lines[row].start..byte]);
        (column <= area.width.into()).then(|| Position::new(area.x + column as u16, area.y + row as u16))
    }

    /// Draws the part around the caret, or `placeholder` while there is no text. In several rows it wraps.
    pub fn draw(&self, canvas: &mut Canvas, mut area: Rect, placeholder: &str) {
        let (text, theme) = (self.text(), canvas.theme);
        canvas.caret = self.place_of(self.caret(), area);
        if text.is_empty() {
            return canvas.text(area, placeholder, theme.muted);
        }
        let style = if self.selected { theme.accent.underlined() } else { theme.strong };
        for line in self.lines_in(area) {
            canvas.text(area.cut_top(1), text[line].trim_end_matches('\n'), style);
        }
    }
}

/// The end of a text, from as far before the caret as fits in `room` columns.
fn scrolled(text: &str, caret: usize, room: usize) -> Range<usize> {
    let (mut used, mut start) = (0, caret);
    for (at, _) in text[..caret].char_indices().rev() {
        used += width(&text[at..start]);
        if used + 1 >= room {
            break;
        }
        start = at;
    }
    start..text.len()
}

/// Every byte of a text, in lines that leave a column of `room` for the caret. They end after a space
/// where they can.
pub fn folded(text: &str, room: usize) -> Vec<Range<usize>> {
    let (mut lines, mut start, mut used) = (Vec::new(), 0, 0);
    for (at, letter) in text.char_indices() {
        let end = at + letter.len_utf8();
        used += width(&text[at..end]);
        if letter == '\n' || used >= room && at > start {
            let cut = match letter {
                '\n' | ' ' => end,
                _ => text[start..at].rfind(' ').map_or(at, |space| start + space + 1),
            };
            lines.push(start..cut);
            (start, used) = (cut, width(&text[cut..end]));
        }
    }
    lines.push(start..text.len());
    lines
}

/// A typed number without the marks between its thousands: `65,536`, as screens show it, is `65536`.
pub fn without_grouping(text: &str) -> String {
    let grouped = text.trim().split([',', '_', ' ']).skip(1).all(|group| group.len() == 3);
    if grouped { text.replace([',', '_', ' '], "") } else { text.to_owned() }
}

#[cfg(test)]
mod tests {
    #[test]
    fn folding_keeps_every_byte_and_breaks_between_words() {
        let text = "select a,\nb from 東京東京東京 x";
        let lines: Vec<&str> = super::folded(text, 10).into_iter().map(|line| &text[line]).collect();
        assert_eq!(lines, ["select a,\n", "b from ", "東京東京", "東京 x"]);
    }
}

//! What views draw on. It clips to the screen, makes all text printable, and notes what can be clicked.

use std::borrow::Cow;

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Widget};
use unicode_width::UnicodeWidthStr;

use crate::text::printable;
use crate::tui::keys::Action;
use crate::tui::theme::Theme;

/// What is under the mouse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spot {
    /// Something that does what a key does.
    Action(Action),
    /// A row and a column of the named list or grid.
    Cell(&'static str, usize, usize),
}

/// One frame being drawn.
pub struct Canvas<'a> {
    buffer: &'a mut Buffer,
    pub theme: &'a Theme,
    /// What can be clicked; later ones lie on top.
    pub spots: Vec<(Rect, Spot)>,
    /// Where the terminal's cursor goes, while text is being typed.
    pub caret: Option<Position>,
}

impl<'a> Canvas<'a> {
    pub fn new(buffer: &'a mut Buffer, theme: &'a Theme) -> Self {
        buffer.set_style(buffer.area, theme.base);
        Canvas { buffer, theme, spots: Vec::new(), caret: None }
    }

    /// Draws on the first row of `area`, ending in `…` if it does not fit.
    pub fn line<'l>(&mut self, area: Rect, line: impl Into<Line<'l>>) {
        let (mut area, line) = (area.intersection(self.buffer.area), line.into());
        if area.is_empty() {
            return;
        }
        for span in &line.spans {
            let text = fit(&span.content, area.width.into());
            let style = line.style.patch(span.style);
            let (end, _) = self.buffer.set_stringn(area.x, area.y, text, area.width.into(), style);
            area.cut_left(end - area.x);
        }
    }

    /// Draws text in one style.
    pub fn text(&mut self, area: Rect, text: &str, style: Style) {
        self.line(area, Span::styled(text, style));
    }

    /// Draws against the right edge, and takes that much off `area`.
    pub fn right<'l>(&mut self, area: &mut Rect, line: impl Into<Line<'l>>) {
        let line = line.into();
        let needed: usize = line.spans.iter().map(|span| width(&span.content)).sum();
        self.line(area.cut_right(needed), line);
    }

    /// Draws wrapped text at the top of `area`, and takes those rows off it.
    pub fn paragraph(&mut self, area: &mut Rect, text: &str, style: Style) {
        let mut lines = wrap(text, area.width.into());
        if let Some(last) = usize::from(area.height).checked_sub(1).filter(|&last| last + 1 < lines.len()) {
            lines[last] = lines[last..].join(" ");
        }
        for line in lines {
            self.text(area.cut_top(1), &line, style);
        }
    }

    /// Draws a tab at the left of `row`, and takes that much off it.
    pub fn tab(&mut self, row: &mut Rect, name: &str, is_current: bool, spot: Spot) {
        let tab = match is_current {
            true => Span::styled(format!("[{name}]"), self.theme.accent.bold()),
            false => Span::styled(format!(" {name} "), self.theme.muted),
        };
        let place = row.cut_left(tab.width() + 1);
        self.line(place, tab);
        self.spot(place, spot);
    }

    /// Lays a style over what is drawn.
    pub fn tint(&mut self, area: Rect, style: Style) {
        self.buffer.set_style(area, style);
    }

    /// Draws a titled box and gives the room inside it.
    pub fn panel(&mut self, area: Rect, title: &str, focused: bool) -> Rect {
        let theme = self.theme;
        let border = if focused { theme.accent } else { theme.border };
        Block::bordered().border_type(BorderType::Rounded).border_style(border).render(area, self.buffer);
        if !title.is_empty() {
            let ink = if focused { theme.accent.bold() } else { theme.base.bold() }.not_dim();
            let title = format!(" {} ", fit(title, usize::from(area.width).saturating_sub(6)));
            self.text(area.inner(Margin::new(2, 0)), &title, ink);
        }
        area.inner(Margin::new(2, 1))
    }

    /// Writes a remark into the bottom border of the panel whose inside is `inner`.
    pub fn footnote(&mut self, inner: Rect, text: &str) {
        let mut border = Rect { y: inner.bottom(), height: 1, ..inner };
        self.right(&mut border, Span::styled(format!(" {text} "), self.theme.muted));
    }

    /// Draws an empty panel of about this inner size over the middle of `area`.
    pub fn popup(&mut self, area: Rect, title: &str, columns: usize, rows: usize) -> Rect {
        let width = (columns + 4).min(area.width.saturating_sub(4).into()) as u16;
        let height = (rows + 2).min(area.height.into()) as u16;
        let (x, y) = (area.x + (area.width - width) / 2, area.y + (area.height - height) / 3);
        self.tint(area, self.theme.border.not_bold().not_reversed());
        let popup = Rect { x, y, width, height };
        // Slivers of the screen beside a wide popup would only be clutter.
        let across = Rect { x: area.x, width: area.width, ..popup };
        self.clear(if x - area.x < 6 { across } else { popup.outer(Margin::new(1, 0)) });
        self.panel(popup, title, true)
    }

    /// Blanks an area, and any wide character that its left edge cuts in half.
    pub fn clear(&mut self, area: Rect) {
        let area = area.intersection(self.buffer.area);
        for position in area.positions() {
            self.buffer[position].reset();
        }
        for y in area.top()..area.bottom() {
            let beside = area.x.checked_sub(1).and_then(|x| self.buffer.cell_mut((x, y)));
            if let Some(cell) = beside.filter(|cell| cell.symbol().width() > 1) {
                cell.set_symbol(" ");
            }
        }
        self.tint(area, self.theme.base);
    }

    /// Takes a list's next row off `area`, marks it if it has the cursor, and gives the room for its text.
    pub fn list_row(&mut self, area: &mut Rect, spot: Spot, current: bool, focused: bool) -> Rect {
        let mut row = area.cut_top(1);
        self.spot(row, spot);
        if current && focused {
            self.tint(row, self.theme.selected);
        }
        let style = if focused { self.theme.accent } else { self.theme.muted };
        self.text(row.cut_left(2u16), if current { "▸" } else { "" }, style);
        row
    }

    /// Makes an area clickable.
    pub fn spot(&mut self, area: Rect, spot: Spot) {
        self.spots.push((area, spot));
    }
}

/// Layout by cutting strips off a rectangle. A strip is as large as there is room for.
pub trait Cut {
    fn cut_top(&mut self, rows: usize) -> Rect;
    fn cut_bottom(&mut self, rows: usize) -> Rect;
    fn cut_left(&mut self, columns: impl Into<usize>) -> Rect;
    fn cut_right(&mut self, columns: usize) -> Rect;
}

impl Cut for Rect {
    fn cut_top(&mut self, rows: usize) -> Rect {
        let strip = Rect { height: rows.min(self.height.into()) as u16, ..*self };
        (self.y, self.height) = (self.y + strip.height, self.height - strip.height);
        strip
    }

    fn cut_bottom(&mut self, rows: usize) -> Rect {
        let height = rows.min(self.height.into()) as u16;
        self.height -= height;
        Rect { y: self.bottom(), height, ..*self }
    }

    fn cut_left(&mut self, columns: impl Into<usize>) -> Rect {
        let strip = Rect { width: columns.into().min(self.width.into()) as u16, ..*self };
        (self.x, self.width) = (self.x + strip.width, self.width - strip.width);
        strip
    }

    fn cut_right(&mut self, columns: usize) -> Rect {
        let width = columns.min(self.width.into()) as u16;
        self.width -= width;
        Rect { x: self.right(), width, ..*self }
    }
}

/// The columns that text takes on screen.
pub fn width(text: &str) -> usize {
    printable(text).width()
}

/// Printable text of at most `room` columns.
pub fn fit(text: &str, room: usize) -> Cow<'_, str> {
    // No screen shows more, so a huge value costs no more than a short one.
    let text = printable(&text[..text.floor_char_boundary(room * 16 + 16)]);
    if text.width() <= room {
        return text;
    }
    let span = Span::raw(text);
    let mut used = 0;
    let kept = span.styled_graphemes(Style::new()).map(|grapheme| grapheme.symbol).take_while(|symbol| {
        used += symbol.width();
        used < room
    });
    kept.chain((room > 0).then_some("…")).collect()
}

/// Text cut or filled out to exactly `room` columns.
pub fn pad(text: &str, room: usize) -> String {
    let text = fit(text, room);
    format!("{text}{}", " ".repeat(room.saturating_sub(text.width())))
}

/// Text broken into lines of at most `room` columns, between words where it can be.
pub fn wrap(text: &str, room: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for paragraph in text.lines() {
        let (mut line, mut used) = (String::new(), 0);
        for word in printable(paragraph).split_inclusive(' ') {
            let length = word.trim_end().width();
            for (index, letter) in word.char_indices() {
                let step = word[index..index + letter.len_utf8()].width();
                let needed = if index == 0 && length <= room { length } else { step };
                if used > 0 && used + needed > room && letter != ' ' {
                    lines.push(std::mem::take(&mut line).trim_end().to_owned());
                    used = 0;
                }
                line.push(letter);
                used += step;
            }
        }
        lines.push(line);
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_text_is_cut_between_characters() {
        assert_eq!([pad("東京都", 4), pad("東京都", 5), pad("東京都", 7)], ["東… ", "東京…", "東京都 "]);
    }

    #[test]
    fn words_wrap_whole_unless_they_are_too_long() {
        assert_eq!(wrap("one two three\nabcdefghij", 7), ["one two", "three", "abcdefg", "hij"]);
    }
}

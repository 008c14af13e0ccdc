//! A formula being typed: it completes names, shows a function's arguments, and marks a mistake.

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::text::Span;

use super::app::{App, sentence};
use super::dialogs::Pick;
use super::keys::Action;
use super::update::Input;
use super::widgets::{Canvas, Cursor, Cut, Item, Spot, TextField, fit, width};
use crate::diagnostic::{Error, ErrorKind};
use crate::formula::{self, Function, column_reference};

/// How many completions show at once.
const SHOWN: usize = 6;

/// A name that can be put into a formula.
#[derive(Clone)]
struct Completion {
    /// Its name and what is shown beside that.
    item: Item,
    /// What goes into the formula.
    text: String,
    function: Option<&'static Function>,
}

pub struct FormulaField {
    pub text: TextField,
    /// Columns, then params, then functions.
    names: Vec<Completion>,
    /// The indices of the names that fit at the caret, the best first.
    offered: Vec<usize>,
    cursor: Cursor,
    /// Whether enter takes the selected name, rather than accepting the formula.
    is_choosing: bool,
}

impl FormulaField {
    /// A field that offers these columns and params, each with what to show beside it.
    pub fn new(text: &str, columns: Vec<Item>, params: Vec<Item>) -> FormulaField {
        let columns = columns.into_iter().map(|item| Completion {
            text: column_reference(&item.label),
            item,
            function: None,
        });
        let params =
            params.into_iter().map(|item| Completion { text: item.label.clone(), item, function: None });
        let functions = formula::functions().map(|function| Completion {
            item: Item::new(function.name, format!("({})", function.arguments)),
            text: format!("{}({}", function.name, if function.arguments.is_empty() { ")" } else { "" }),
            function: Some(function),
        });
        let mut field = FormulaField {
            text: TextField::new(text),
            names: columns.chain(params).chain(functions).collect(),
            offered: Vec::new(),
            cursor: Cursor::default(),
            is_choosing: false,
        };
        field.offer();
        field
    }

    fn at_caret(&self) -> formula::Cursor {
        formula::at_cursor(self.text.text(), self.text.caret())
    }

    /// Finds the names that fit at the caret. Where a value is due and nothing is typed, those are the columns.
    fn offer(&mut self) {
        let (at, text) = (self.at_caret(), self.text.text());
        let typed = at.typed.to_lowercase();
        let (before, after) = (text[..at.word.start].trim_end(), text[at.word.end..].trim_start());
        let is_value_due = (before.is_empty() || before.ends_with(|sign| "(,+-*/^&=<>".contains(sign)))
            && (after.is_empty() || after.starts_with([')', ',']));
        let rank = |name: &Completion| {
            let (label, is_column) = (name.item.label.to_lowercase(), name.text.starts_with('['));
            match () {
                () if at.in_literal || !is_column && (at.in_brackets || typed.is_empty()) => None,
                () if at.word.is_empty() => is_value_due.then_some(1),
                () if label == typed => Some(0),
                () if label.starts_with(&typed) => Some(1),
                () => (is_column && label.contains(&typed)).then_some(2),
            }
        };
        let mut ranked: Vec<(u8, usize)> =
            self.names.iter().enumerate().filter_map(|(index, name)| Some((rank(name)?, index))).collect();
        ranked.sort_unstable();
        self.offered = ranked.into_iter().map(|(_, index)| index).collect();
        self.cursor.at = 0;
        let word = &text[at.word.clone()];
        // A name that is whole needs no completing.
        let is_whole = |name: &Completion| {
            name.text.eq_ignore_ascii_case(word) || name.function.is_some() && after.starts_with('(')
        };
        if self.selected().is_some_and(is_whole) || ["TRUE", "FALSE"].contains(&word.to_uppercase().as_str())
        {
            self.offered.clear();
        }
        self.is_choosing = !self.offered.is_empty() && (!word.is_empty() || text.trim().is_empty());
    }

    fn selected(&self) -> Option<&Completion> {
        self.offered.get(self.cursor.at).map(|&index| &self.names[index])
    }

    /// Whether there is a name to complete.
    pub fn is_offering(&self) -> bool {
        !self.offered.is_empty()
    }

    /// Puts text in place of the name at the caret.
    pub fn insert(&mut self, text: &str) {
        self.text.replace(self.at_caret().word, text);
        self.offer();
    }

    /// Takes input; false for what is not the field's, such as an enter that accepts the formula.
    pub fn update(&mut self, input: &Input) -> bool {
        match *input {
            Input::Action(action @ (Action::Up | Action::Down)) => {
                self.cursor.step(action, self.offered.len());
                self.is_choosing = self.is_offering();
            }
            Input::Action(Action::Enter) if !self.is_choosing => return false,
            Input::Action(Action::Enter | Action::NextPane) | Input::Click("completion", ..) => {
                if let Input::Click(_, row, _) = *input {
                    self.cursor.at = row;
                }
                if let Some(name) = self.selected().cloned() {
                    self.insert(&name.text);
                }
            }
            Input::Key(_) | Input::Paste(_) => {
                self.text.update(input);
                self.offer();
            }
            _ => return false,
        }
        true
    }

    /// The bytes that an error points at. While a name is being chosen, it is unfinished rather than wrong.
    fn mistake(&self, error: Option<&Error>) -> Option<Range<usize>> {
        let ErrorKind::InFormula(span) = &error.filter(|_| !self.is_choosing)?.kind else { return None };
        let text = self.text.text();
        Some(text.floor_char_boundary(span.start)..text.floor_char_boundary(span.end))
    }

    /// Draws the text in `area`, whose last row is for the mark under a mistake.
    pub fn draw(&self, canvas: &mut Canvas, mut area: Rect, error: Option<&Error>) {
        area.cut_bottom(1);
        self.text.draw(canvas, area, "");
        let Some(span) = self.mistake(error) else { return };
        let letters = self.text.text()[span.clone()].char_indices().map(|(offset, _)| span.start + offset);
        for byte in letters.chain([span.start]) {
            let Some(place) = self.text.place_of(byte, area) else { continue };
            let letter = Rect { x: place.x, y: place.y, width: 1, height: 1 };
            canvas.tint(letter, canvas.theme.error.underlined());
            if letter.bottom() == area.bottom() {
                canvas.text(Rect { y: letter.bottom(), ..letter }, "^", canvas.theme.error);
            }
        }
    }

    /// Draws what helps most just now: the selected function, the mistake, or the arguments of the call at the caret.
    pub fn draw_help(&self, canvas: &mut Canvas, mut area: Rect, error: Option<&Error>) {
        let theme = canvas.theme;
        let chosen = self.selected().and_then(|name| name.function).map(|function| (function, usize::MAX));
        let call = chosen.or(self.at_caret().call);
        if let Some((function, argument)) = call {
            canvas.line(area.cut_top(1), signature(function, argument, canvas));
        }
        // In a call that is not yet closed, the mistake is only that it goes on.
        let is_unfinished =
            call.is_some() && self.mistake(error).is_some_and(|span| span.start >= self.text.caret());
        match (error.filter(|_| !self.is_choosing && !is_unfinished), call) {
            (Some(error), _) => canvas.paragraph(&mut area, &format!("✗ {}", sentence(error)), theme.error),
            (None, Some((function, _))) => canvas.paragraph(&mut area, function.help, theme.muted),
            (None, None) => {
                let advice = "A formula, as in Excel. Type the first letters of a name or a function.";
                canvas.paragraph(&mut area, advice, theme.muted)
            }
        }
    }

    /// Draws the names on offer at the right of `room`, over whatever is there.
    pub fn draw_completions(&self, canvas: &mut Canvas, mut room: Rect) {
        if !self.is_offering() {
            return;
        }
        let item = |index: usize| &self.names[self.offered[index]].item;
        let mut area = room.cut_top(self.offered.len().min(SHOWN) + 2).cut_right(40);
        canvas.clear(area);
        area = canvas.panel(area, "", false);
        let window = self.cursor.window(self.offered.len(), area.height.into());
        if window.len() < self.offered.len() {
            canvas.footnote(area, &format!("{} of {}", self.cursor.at + 1, self.offered.len()));
        }
        let labels = window.clone().map(|index| width(&fit(&item(index).label, 20))).max().unwrap_or(0);
        for index in window {
            let spot = Spot::Cell("completion", index, 0);
            let mut row = canvas.list_row(&mut area, spot, index == self.cursor.at, self.is_choosing);
            canvas.line(row.cut_left(labels), item(index).label.as_str());
            row.cut_left(2u16);
            canvas.text(row, &item(index).detail, canvas.theme.muted);
        }
    }
}

/// `LEFT(text, [count])`, with one argument picked out. Past the last, that is the `...`.
fn signature(function: &Function, argument: usize, canvas: &Canvas) -> Vec<Span<'static>> {
    let names: Vec<&str> = function.argument_names().collect();
    let repeats = names.last() == Some(&"...") && argument != usize::MAX;
    let current = if repeats { argument.min(names.len() - 1) } else { argument };
    let mut spans = vec![Span::raw(format!("{}(", function.name))];
    for (index, name) in names.into_iter().enumerate() {
        let style =
            if index == current { canvas.theme.accent.bold().underlined() } else { Default::default() };
        spans.extend([Span::raw(if index > 0 { ", " } else { "" }), Span::styled(name, style)]);
    }
    spans.push(Span::raw(")"));
    spans
}

/// Asks for a function from the list of all, and gives `then` the start of a call to it.
pub fn pick_function(app: &mut App, then: impl FnOnce(&mut App, String) + 'static) {
    let functions: Vec<&Function> = formula::functions().collect();
    let item = |function: &&Function| Item {
        alias: function.help.to_owned(),
        ..Item::new(function.name, function.help)
    };
    let notes =
        functions.iter().map(|function| format!("{}\n{}", function.signature(), function.example)).collect();
    let pick = Pick::new("Functions", functions.iter().map(item).collect(), move |app, index| {
        then(app, format!("{}(", functions[index].name))
    });
    app.open(pick.strict().notes(notes));
}

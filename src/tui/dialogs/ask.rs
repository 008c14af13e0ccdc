//! A question with a few answers.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{Dialog, Flow};
use crate::tui::app::{App, Tone};
use crate::tui::keys::Action;
use crate::tui::update::Input;
use crate::tui::widgets::{Canvas, Cursor, Cut, Spot, wrap};

const WIDTH: usize = 62;

type Answer = Box<dyn FnOnce(&mut App)>;

/// A question. The first answer is the one that enter gives.
#[derive(Default)]
pub struct Ask {
    title: String,
    paragraphs: Vec<(Tone, String)>,
    lines: Vec<Line<'static>>,
    answers: Vec<(String, Answer)>,
    pub cursor: Cursor,
}

impl Ask {
    pub fn new(title: impl Into<String>, question: impl Into<String>) -> Ask {
        let paragraphs =
            [(Tone::Plain, question.into())].into_iter().filter(|(_, text)| !text.is_empty()).collect();
        Ask { title: title.into(), paragraphs, ..Ask::default() }
    }

    /// Adds a paragraph.
    pub fn note(mut self, tone: Tone, text: impl Into<String>) -> Ask {
        self.paragraphs.push((tone, text.into()));
        self
    }

    /// Adds lines that must not be wrapped.
    pub fn lines(self, lines: Vec<Line<'static>>) -> Ask {
        Ask { lines, ..self }
    }

    /// Adds an answer and what it does.
    pub fn choice(mut self, words: impl Into<String>, then: impl FnOnce(&mut App) + 'static) -> Ask {
        self.answers.push((words.into(), Box::new(then)));
        self
    }

    /// Adds the answer that does nothing.
    pub fn or_go_back(self) -> Ask {
        self.choice("Go back", |_| {})
    }
}

impl Dialog for Ask {
    fn update(&mut self, app: &mut App, input: &Input) -> Flow {
        let chosen = match *input {
            Input::Action(Action::Back) => return Flow::Close,
            Input::Action(Action::Enter) => self.cursor.at,
            Input::Click("answer", row, _) => row,
            Input::Action(action) => {
                self.cursor
                    .step(if action == Action::NextPane { Action::Down } else { action }, self.answers.len());
                return Flow::Stay;
            }
            _ => return Flow::Stay,
        };
        if let Some((_, then)) = self.answers.drain(..).nth(chosen) {
            then(app);
        }
        Flow::Close
    }

    fn draw(&self, _: &App, canvas: &mut Canvas, area: Rect) {
        let width = self
            .lines
            .iter()
            .map(Line::width)
            .fold(WIDTH, usize::max)
            .min(area.width.saturating_sub(8).into());
        let rows: usize = self.paragraphs.iter().map(|(_, text)| wrap(text, width).len() + 1).sum();
        let mut inner = canvas.popup(
            area,
            &self.title,
            width,
            rows + self.lines.len() + usize::from(!self.lines.is_empty()) + self.answers.len(),
        );
        let mut answers = inner.cut_bottom(self.answers.len());
        for (tone, text) in &self.paragraphs {
            let style = if *tone == Tone::Plain { Default::default() } else { tone.look(canvas.theme).1 };
            canvas.paragraph(&mut inner, text, style);
            inner.cut_top(1);
        }
        self.lines.iter().for_each(|line| canvas.line(inner.cut_top(1), line.clone()));
        for (index, (words, _)) in self.answers.iter().enumerate() {
            let row =
                canvas.list_row(&mut answers, Spot::Cell("answer", index, 0), index == self.cursor.at, true);
            canvas.text(row, words, canvas.theme.strong);
        }
    }
}

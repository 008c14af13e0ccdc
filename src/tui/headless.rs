//! The designer without a terminal, for tests and for the pictures in the docs.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, unbounded};
use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::app::App;
use super::effect::Effect;
use super::runtime::translate;
use super::settings::{Folders, Settings};
use super::theme::Depth;
use super::update::{Message, follow, update};
use super::view::{self, Drawn};
use super::widgets::width;
use super::{files, keymap, paste, svg};
use crate::diagnostic::Result;

/// How long work may stay silent before it counts as stuck.
const PATIENCE: Duration = Duration::from_secs(120);

/// The real `update`, views and background work, driven by calls. Each call returns once the work
/// that it started has ended. Runs leave no run record.
pub struct Headless {
    app: App,
    messages: (Sender<Message>, Receiver<Message>),
    /// The columns and rows of the screen.
    pub size: (u16, u16),
    /// When set, work in any other slot is left undone.
    pub only: Option<&'static [&'static str]>,
    /// The slot of all work that has been asked for, in order.
    pub asked: Vec<&'static str>,
    /// What was copied last.
    pub clipboard: String,
}

impl Headless {
    /// Starts as `sheetwave PATHS` would in `folder`, with the user's settings and state in `home`.
    pub fn open(folder: &Path, home: &Path, paths: &[PathBuf]) -> Result<Headless> {
        let folders = Folders { config: home.to_owned(), state: home.to_owned() };
        let mut app = App::new(folder.to_owned(), Settings::load(folders, Depth::Full, || "dark"));
        files::begin(&mut app, paths)?;
        follow(&mut app);
        let mut designer = Headless {
            app,
            messages: unbounded(),
            size: (80, 24),
            only: None,
            asked: Vec::new(),
            clipboard: String::new(),
        };
        designer.settle();
        Ok(designer)
    }

    /// Presses keys, spelt as in the key table with spaces between: `down enter ctrl-s`.
    ///
    /// # Panics
    /// If one is not a key.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.split_whitespace() {
            self.send(Event::Key(keymap::parse(key).expect("a key").into()));
        }
        self
    }

    /// Types text, a key at a time.
    pub fn write(&mut self, text: &str) -> &mut Self {
        text.chars().for_each(|letter| self.send(Event::Key(KeyCode::Char(letter).into())));
        self
    }

    /// Pastes text.
    pub fn paste(&mut self, text: &str) -> &mut Self {
        self.send(Event::Paste(text.to_owned()));
        self
    }

    /// Sends text all at once as presses and releases of keys, which is how a Windows console pastes.
    pub fn burst(&mut self, text: &str) -> &mut Self {
        let mut events = Vec::new();
        for letter in text.chars() {
            let code = if letter == '\n' { KeyCode::Enter } else { KeyCode::Char(letter) };
            for kind in [KeyEventKind::Press, KeyEventKind::Release] {
                events.push(Event::Key(KeyEvent::new_with_kind(code, KeyModifiers::NONE, kind)));
            }
        }
        for event in paste::gather(events) {
            self.send(event);
        }
        self
    }

    /// Clicks at a column and a row, from 0.
    pub fn click(&mut self, column: u16, row: u16) -> &mut Self {
        self.mouse(MouseEventKind::Down(MouseButton::Left), column, row)
    }

    /// Moves the mouse there with its button down.
    pub fn drag(&mut self, column: u16, row: u16) -> &mut Self {
        self.mouse(MouseEventKind::Drag(MouseButton::Left), column, row)
    }

    /// Turns the wheel there by a notch: downwards, or to the right.
    pub fn wheel(&mut self, column: u16, row: u16, sideways: bool) -> &mut Self {
        self.mouse(
            if sideways { MouseEventKind::ScrollRight } else { MouseEventKind::ScrollDown },
            column,
            row,
        )
    }

    fn mouse(&mut self, kind: MouseEventKind, column: u16, row: u16) -> &mut Self {
        self.send(Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }));
        self
    }

    /// Waits until the screen says something, as it will once a change to the job's file is noticed.
    pub fn wait_for(&mut self, words: &str) -> &mut Self {
        while !self.screen().contains(words) {
            self.receive();
            self.settle();
        }
        self
    }

    /// The screen as text.
    pub fn screen(&self) -> String {
        let (buffer, _) = self.draw();
        let mut text = String::new();
        for row in buffer.area.rows() {
            let (mut line, mut column) = (String::new(), 0);
            while let Some(cell) = buffer.cell((column, row.y)) {
                line += cell.symbol();
                column += width(cell.symbol()).max(1) as u16;
            }
            text += line.trim_end();
            text.push('\n');
        }
        text
    }

    /// The screen as a picture.
    pub fn svg(&self) -> String {
        svg::render(&self.draw().0)
    }

    /// The job file's text as it stands, saved or not.
    pub fn job_text(&self) -> &str {
        self.app.draft.text()
    }

    /// Whether the designer would have closed.
    pub fn has_quit(&self) -> bool {
        files::may_close(&self.app)
    }

    fn draw(&self) -> (Buffer, Drawn) {
        let mut buffer = Buffer::empty(Rect::new(0, 0, self.size.0, self.size.1));
        let drawn = view::draw(&self.app, &mut buffer);
        (buffer, drawn)
    }

    fn send(&mut self, event: Event) {
        // Paging and the mouse go by what is on show.
        let drawn = if matches!(event, Event::Key(key) if matches!(key.code, KeyCode::Char(_))) {
            Drawn::default()
        } else {
            self.draw().1
        };
        translate(event, &drawn).into_iter().for_each(|message| update(&mut self.app, message));
        self.settle();
    }

    fn receive(&mut self) {
        let message = self.messages.1.recv_timeout(PATIENCE).expect("background work to go on");
        update(&mut self.app, message);
    }

    fn settle(&mut self) {
        loop {
            for effect in std::mem::take(&mut self.app.effects) {
                match effect {
                    Effect::Work(mut task) => {
                        self.asked.push(task.slot);
                        if self.only.is_some_and(|only| !only.contains(&task.slot)) {
                            task.body = Box::new(|_| {});
                        }
                        task.start(&self.messages.0);
                    }
                    Effect::Copy(text) => self.clipboard = text,
                    Effect::Editor { .. } | Effect::Suspend => {}
                }
            }
            // Work whose slot starts with "watch" never ends by itself.
            if self.app.busy_slots().all(|slot| slot.starts_with(files::WATCH)) {
                return;
            }
            self.receive();
        }
    }
}

impl Drop for Headless {
    fn drop(&mut self) {
        self.app.busy_slots().for_each(|slot| self.app.interrupt(slot));
    }
}

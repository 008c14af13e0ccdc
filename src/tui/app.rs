//! Everything that the designer knows, and the few verbs that all its parts use.

use std::any::Any;
use std::collections::HashMap;
use std::path::PathBuf;

use super::dialogs::Dialog;
use super::draft::Draft;
use super::effect::{Effect, Task, Work};
use super::preview::Preview;
use super::screen::Screen;
use super::settings::Settings;
use super::theme::Theme;
use super::{data, design, monitor, plan, run, start};
use crate::diagnostic::Error;
use crate::job::Job;
use crate::parallel::Cancel;
use ratatui::style::Style;

/// How good or bad a remark is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Good,
    Warning,
    Bad,
}

impl Tone {
    /// Its mark, so that it shows without colour too, and its style.
    pub fn look(self, theme: &Theme) -> (&'static str, Style) {
        match self {
            Tone::Plain => ("·", theme.muted),
            Tone::Good => ("✓", theme.good),
            Tone::Warning => ("!", theme.warning),
            Tone::Bad => ("✗", theme.error),
        }
    }
}

/// A line for the status bar.
pub type Notice = (Tone, String);

/// The designer's state.
#[derive(Default)]
pub struct App {
    /// The folder that the designer was started in.
    pub folder: PathBuf,
    pub settings: Settings,
    pub screen: Screen,
    /// The open job; a blank one without a file until one is opened.
    pub draft: Draft,
    pub preview: Preview,
    pub start: start::State,
    pub design: design::State,
    pub data: data::State,
    pub plan: plan::State,
    pub run: run::State,
    pub monitor: monitor::State,
    /// The open dialogs; the last is on top and has the keys.
    pub dialogs: Vec<Box<dyn Dialog>>,
    /// Shown in the status bar until the next key.
    pub notice: Option<Notice>,
    /// Close as soon as nothing is being written.
    pub quitting: bool,
    pub effects: Vec<Effect>,
    /// The newest unfinished work in each slot.
    working: HashMap<&'static str, (u64, Cancel)>,
    generation: u64,
}

impl App {
    pub fn new(folder: PathBuf, settings: Settings) -> App {
        let notice = settings.faults.first().map(|error| (Tone::Bad, sentence(error)));
        App { folder, settings, notice, ..App::default() }
    }

    /// The job as it stands.
    pub fn job(&self) -> &Job {
        self.draft.job()
    }

    /// The index of the link with this name.
    pub fn link_called(&self, name: &str) -> Option<usize> {
        (0..self.job().links.len()).find(|&link| self.job().link_name(link) == name)
    }

    /// Has `body` run on a thread. Earlier work in the same slot is cancelled and its replies dropped.
    pub fn spawn(&mut self, slot: &'static str, body: impl FnOnce(&Work) + Send + 'static) {
        self.stop(slot);
        self.generation += 1;
        let (generation, cancel) = (self.generation, Cancel::default());
        self.working.insert(slot, (generation, cancel.clone()));
        self.effects.push(Effect::Work(Task { slot, generation, cancel, body: Box::new(body) }));
    }

    /// Cancels a slot's work and drops its replies.
    pub fn stop(&mut self, slot: &'static str) {
        self.interrupt(slot);
        self.working.remove(slot);
    }

    /// Asks a slot's work to stop, and still hears how it ended.
    pub fn interrupt(&self, slot: &'static str) {
        if let Some((_, cancel)) = self.working.get(slot) {
            cancel.cancel();
        }
    }

    /// The slots that have unfinished work.
    pub fn busy_slots(&self) -> impl Iterator<Item = &'static str> {
        self.working.keys().copied()
    }

    pub fn is_busy(&self, slot: &str) -> bool {
        self.working.contains_key(slot)
    }

    pub(super) fn is_current(&self, slot: &str, generation: u64) -> bool {
        self.working.get(slot).is_some_and(|(newest, _)| *newest == generation)
    }

    /// Opens a dialog over whatever is there.
    pub fn open(&mut self, dialog: impl Dialog) {
        self.dialogs.push(Box::new(dialog));
    }

    /// The open dialog of a type, for a reply to reach it.
    pub fn dialog<T: Dialog>(&mut self) -> Option<&mut T> {
        self.dialogs.iter_mut().rev().find_map(|dialog| (&mut **dialog as &mut dyn Any).downcast_mut())
    }

    /// Says something in the status bar.
    pub fn say(&mut self, tone: Tone, text: impl Into<String>) {
        self.notice = Some((tone, text.into()));
    }

    /// Shows an error in the status bar.
    pub fn complain(&mut self, error: &Error) {
        self.say(Tone::Bad, sentence(error));
    }

    /// Puts text on the clipboard.
    pub fn copy(&mut self, what: &str, text: String) {
        self.effects.push(Effect::Copy(text));
        self.say(Tone::Good, format!("copied {what}"));
    }
}

/// An error with its hint, on one line.
pub fn sentence(error: &Error) -> String {
    error.hint.as_ref().map_or_else(|| error.to_string(), |hint| format!("{error}; {hint}"))
}

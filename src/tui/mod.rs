//! The terminal designer.
//!
//! `update` turns a message into new state and effects, and does no I/O. Effects run on threads, and
//! a reply from work that has been superseded is dropped by its generation. Views only draw.

mod app;
mod data;
mod design;
mod dialogs;
mod disk;
mod draft;
mod effect;
mod files;
mod formula_field;
mod headless;
mod keymap;
mod keys;
mod monitor;
mod new_job;
mod paste;
mod plan;
mod preview;
mod problems;
mod range_picker;
mod run;
mod runtime;
mod samples;
mod screen;
mod secrets;
mod settings;
mod source_kind;
mod start;
mod svg;
mod terminal;
mod theme;
mod update;
mod view;
mod widgets;

use std::path::PathBuf;

pub use headless::Headless;
pub use keymap::reference as key_reference;

use crate::diagnostic::Result;

/// Opens the designer: on a job file, on a new job made from data files, or on the start screen.
pub fn run(paths: &[PathBuf]) -> Result<()> {
    runtime::launch(|app| files::begin(app, paths))
}

/// Opens the monitor of running and past runs.
pub fn watch_runs() -> Result<()> {
    runtime::launch(|app| {
        monitor::begin(app);
        Ok(())
    })
}

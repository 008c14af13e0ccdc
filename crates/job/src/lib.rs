//! The job file: its model, and how it is loaded, checked and edited.
#![warn(missing_docs)]

mod check;
mod database;
mod document;
mod formulas;
mod invalid;
mod keys;
mod load;
mod meaning;
mod model;
mod options;
mod params;
mod paths;
mod read;
mod report;
mod resolve;
mod resolved;
mod secret;
mod set;
mod steps;
mod take;
mod text_format;
mod typed;

pub use check::check;
pub use database::DatabaseKind;
pub use document::Document;
pub use invalid::{Invalid, Located};
pub use keys::{Choice, Key, Shape, all_keys, json_schema, key, keys};
pub use load::{load, parse, read_text};
pub use meaning::{ColumnPick, STEP_MEMORY, duration, expand};
pub use model::*;
pub use options::*;
pub use params::Param;
pub use paths::{absolute, in_stored_case};
pub use report::{Chart, Colour, Highlight, Print, Report};
pub use resolved::*;
pub use secret::{holds_secret, masked};
pub use steps::{Check, JoinOn, KeyColumns, NewColumn, Operation, Partners, STEP_KINDS, StepKind, StepSpec};
pub use take::{CellPart, LabelSide, Property, Side, Take};
pub use text_format::TextFormat;

use sheetwave_base::{diagnostic, formula, range, table, text, typing};

use crate::diagnostic::Error;

/// The document's path of the key that an error concerns: `link.0.waves.column`.
pub fn path_of(error: &Error) -> Option<String> {
    let of_the_job = |name: &str| keys().iter().any(|key| name.split('.').next() == Some(&key.name));
    match (error.link, error.key.as_deref()) {
        (Some(link), Some(name)) if !of_the_job(name) => Some(format!("link.{link}.{name}")),
        (Some(link), None) => Some(format!("link.{link}")),
        (_, name) => name.map(str::to_owned),
    }
}

/// The reverse of [`path_of`].
#[doc(hidden)]
pub fn at(error: Error, path: &str) -> Error {
    let mut parts = path.splitn(3, '.');
    match (parts.next(), parts.next().and_then(|index| index.parse().ok()), parts.next()) {
        (Some("link"), Some(link), Some(name)) => error.in_link(link).key(name),
        (Some("link"), Some(link), None) => error.in_link(link),
        _ => error.key(path),
    }
}

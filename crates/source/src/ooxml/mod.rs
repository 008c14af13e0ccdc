//! The insides of a workbook's file, for reading it and for filling it.
//!
//! A [`Package`] is the zip and its parts. [`Xml`] reads a part as a stream, and any of it into an [`Element`],
//! which can be edited and written back. [`WorkbookPart`] and [`TablePart`] say what those parts hold.
//!
//! Rows and shared strings are too long for that. [`Chunks`] cuts them up, [`StoredCell`] reads a cell, and
//! [`rows`] gives them as slices that can be copied. [`formula`] finds the references in a formula's text.
//!
//! Errors do not name the file: callers add that with [`Error::at`].

mod cell;
mod chunks;
mod element;
pub mod formula;
mod package;
mod relationships;
pub mod rows;
pub mod shortcut;
mod workbook;
mod xml;

pub use cell::{Stored, StoredCell, each_string, next_start_tag};
pub use chunks::{Chunks, section_length};
pub use element::{Element, Node, attributes, prefixed, unescape_excel, unescaped, without_prefix};
pub use package::{Package, Part};
pub use relationships::{Relationship, relationships_part};
pub use workbook::{DefinedName, TablePart, WorkbookPart};
pub use xml::Xml;

use std::io;

use crate::diagnostic::Error;

/// The error for a file whose insides make no sense.
pub fn damaged(detail: impl std::fmt::Display) -> Error {
    Error::failed(format!("the workbook is damaged or cut short: {detail}"))
        .hint("get the file again, or open it in Excel and save a repaired copy")
}

/// The error for a failed read of a part, which keeps an [`Error`] that travelled inside.
pub fn unreadable(part: &str, error: &io::Error) -> Error {
    let inner = error.get_ref().and_then(|inner| inner.downcast_ref::<Error>());
    inner.cloned().unwrap_or_else(|| damaged(format!("{part}: {error}")))
}

//! Where sheetwave's rows come from, with what outputs share of that: databases, a workbook's parts, and names.
#![warn(missing_docs)]

use sheetwave_base::{diagnostic, parallel, range, spill, table, text, typing};
use sheetwave_job as job;
use sheetwave_store as store;

pub mod database;

// For sheetwave's other crates. They may change in any release.
#[doc(hidden)]
pub mod ooxml;
#[doc(hidden)]
pub mod route;
#[doc(hidden)]
pub mod source;

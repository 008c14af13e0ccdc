//! Where sheetwave's rows come from, and the steps and routes that they take before an output.
//! Outputs share its databases and its parts of a workbook.
#![warn(missing_docs)]

use sheetwave_base::{diagnostic, formula, parallel, range, spill, table, text, typing};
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
#[doc(hidden)]
pub mod step;

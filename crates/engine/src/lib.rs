//! The path of a row through sheetwave: from a source, through the steps, to an output.
#![warn(missing_docs)]

use sheetwave_base::{diagnostic, formula, parallel, range, spill, table, text, typing};
use sheetwave_job as job;
use sheetwave_source::{database, ooxml, route, source};
use sheetwave_store as store;

pub mod engine;

mod plan;
mod progress;
mod step;

// For the designer, the command line and the tests. They may change in any release.
#[doc(hidden)]
pub mod output;
#[doc(hidden)]
pub mod work_area;

//! Moves tables into and out of Excel: the library behind the `sheetwave` command.
//!
//! Load a [`job`], then plan or run it with the [`engine`]:
//!
//! ```
//! use sheetwave::{engine, job};
//!
//! let job = job::load("sample-jobs/waves-by-count.toml".as_ref(), &[]).expect("a valid job");
//! let plan = engine::plan(&job, &engine::Options::default())?;
//! assert_eq!(plan.files.iter().map(|file| file.records()).collect::<Vec<_>>(), [250, 250, 100]);
//! # Ok::<(), sheetwave::diagnostic::Error>(())
//! ```
#![warn(missing_docs)]

pub mod cli;

mod history;
mod report;

pub use sheetwave_base::parallel::Cancel;
pub use sheetwave_base::{diagnostic, table};
pub use sheetwave_engine::engine;
pub use sheetwave_job as job;
pub use sheetwave_source::database;
pub use sheetwave_store::Shard;

use sheetwave_base::{parallel, text};
use sheetwave_source::route;

// Reachable for this project's own tests, fuzz targets and pictures. They may change in any release.
#[doc(hidden)]
pub mod tui;
#[doc(hidden)]
pub use sheetwave_base::{formula, range, spill, typing};
#[doc(hidden)]
pub use sheetwave_engine::{output, work_area};
#[doc(hidden)]
pub use sheetwave_source::source;
#[doc(hidden)]
pub use sheetwave_store as store;

//! A user's workbook as the shell of a file: a template to fill, or a workbook to append to.
//!
//! [`book`] reads it. [`place`] finds each link's block before any row is placed, so that the plan knows all
//! that the run does. When a file has its rows, [`write`] rewrites the parts that they bear on and copies the rest,
//! and [`results`] calculates its formulas.

mod book;
mod epoch;
mod place;
mod results;
mod shell;
mod write;

pub use book::file::entry;
pub use epoch::Epoch;
pub(super) use shell::{Role, UserWorkbook};

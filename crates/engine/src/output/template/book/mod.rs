//! The user's workbook as it is: its file, sheets and pivot tables, and what depends on what.

pub mod file;
pub mod model_sheet;
pub mod pivot_tables;
pub mod stale;
pub mod summary;
pub mod workbook;

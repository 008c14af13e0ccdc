//! The results of formulas, stored in the copy so that it shows its figures where nothing calculates.
//!
//! This is the last step of a fill. [`contents`] reads the edited workbook back, [`engine`] calculates it, and
//! [`trust`] says which results can be relied on. Those go into the sheets that were rewritten anyway.

mod contents;
mod engine;
mod functions;
pub mod storing;
mod trust;
pub mod uncalculated;

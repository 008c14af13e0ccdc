//! What the rest of sheetwave stands on: values and rows, errors, typing, formulas, and work on all cores.
#![warn(missing_docs)]

pub mod diagnostic;
pub mod table;

// For sheetwave's other crates. They may change in any release.
#[doc(hidden)]
pub mod checksum;
#[doc(hidden)]
pub mod formula;
#[doc(hidden)]
pub mod parallel;
#[doc(hidden)]
pub mod range;
#[doc(hidden)]
pub mod spill;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod typing;

//! Formulas in Excel's language, calculated for each row or over groups of rows.
//!
//! A [`Formula`] is parsed when its job is loaded. Binding it to a [`Scope`] resolves its names,
//! works out its type and calculates its constant parts, once. That gives a [`RowFormula`] about
//! one row, a [`TableFormula`] about one row among others, or a [`Summary`] of a group. Any number of
//! threads can calculate those, each with its own [`Scratch`].
//! What is wrong with a formula is a [`Mistake`]; with a row, a [`Failure`].
//!
//! [`functions`] is the one table behind parsing, completion and the reference in the docs.

mod accumulator;
mod bind;
mod coerce;
mod editing;
mod evaluate;
mod excel;
mod functions;
mod operators;
mod parse;
mod problem;
mod sorted;
mod summary;
mod sums;
mod table;
#[cfg(test)]
mod tests;
mod tokens;
mod types;

pub use accumulator::Accumulator;
pub use bind::Scope;
pub use editing::{Cursor, at_cursor, column_reference, literal};
pub use evaluate::{RowFormula, Scratch};
pub use functions::{Family, Function, functions};
pub use parse::Formula;
pub use problem::{Failure, Mistake};
pub use summary::Summary;
pub use table::{GroupId, TableFormula, Totals};

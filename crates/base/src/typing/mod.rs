//! From text as people spell it to typed values, without losing anything on the way.
//!
//! A [`Survey`] looks at a file's first records and gives each column a [`Reader`], which then
//! reads its values. [`convert`] applies a type that the job declares.

mod boolean;
mod convert;
mod date;
mod lookalikes;
mod number;
mod plain;
mod reader;
mod spelling;
mod survey;
mod tally;

pub use convert::{convert, read_as};
pub use date::{read_duration, read_iso, read_time};
pub use number::{are_several_currencies, currency, fits_a_float, push_float};
pub use reader::{Reader, Reading, figure, is_typed};
pub use spelling::{DateOrder, DecimalMark, Habit, Spelling, Witness};
pub use survey::{Role, Survey, Typed, Verdict};
pub use tally::is_placeholder;

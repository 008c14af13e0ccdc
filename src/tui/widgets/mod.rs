//! General widgets. None of them knows about jobs.

pub mod bar;
mod canvas;
mod cursor;
pub mod form;
pub mod grid;
mod picker;
mod text_field;

pub use canvas::{Canvas, Cut, Spot, fit, pad, width, wrap};
pub use cursor::Cursor;
pub use picker::{Item, Picker};
pub use text_field::{TextField, folded, without_grouping};

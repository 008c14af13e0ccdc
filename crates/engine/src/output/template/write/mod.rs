//! The filled copy. [`copy`] goes through the parts that the rows bear on, and keeps their new forms in [`edits`].

pub mod cell_pictures;
pub mod copy;
pub mod data_model;
pub mod drawings;
pub mod edits;
pub mod frame;
pub mod merge;
pub mod notes;
pub mod old_cells;
pub mod pivots;
pub mod properties;
pub mod sheet_list;
pub mod unused_strings;

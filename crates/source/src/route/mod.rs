//! Where rows go: the [`wave`]s that they come in, the [`naming`] of files, folders and sheets, and
//! their [`placement`] there.

pub mod naming;
pub mod placement;
pub mod wave;

/// The values that say where a row goes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Route {
    /// Those of the partition columns that the link has.
    pub partition: Vec<String>,
    /// That of its sheet field; empty for the link's own sheet.
    pub sheet: String,
}

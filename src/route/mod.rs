//! Where rows go: the [`wave`]s that they come in, the [`naming`] of files, folders and sheets, and
//! their [`placement`] there.

pub mod naming;
pub mod placement;
pub mod wave;

//! Runs that follow one another into one output, on disk and in an object store.

#[path = "../common/bucket.rs"]
mod bucket;
#[path = "../common/mod.rs"]
mod common;

mod appending;
mod changing;
#[cfg(debug_assertions)]
mod histories;
mod inbox;
mod replacing;
mod site;

use common::Sandbox;
use site::Site;

/// A sandbox with `job.toml`, whose `[output]` and `[[link]]` hold these lines.
fn sandbox(output: &str, link: &str) -> Sandbox {
    Sandbox::with(&[("job.toml", &format!("[output]\n{output}\n[[link]]\n{link}\n"))])
}

//! What a work area's rows depend on, so that a stale one is never served.

use serde::{Deserialize, Serialize};

use crate::diagnostic::Result;
use crate::job::{Reading, digest};
use crate::store::Entry;

/// Digests of a link and of its files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    /// The program's version and the link's settings.
    pub link: String,
    /// The files' names, and what their stores say of them.
    pub files: String,
    /// The bytes of the local ones. A file system's times can be coarse, or be set back.
    pub content: Option<String>,
}

impl Stamp {
    /// A stamp that takes no reading, and so has no `content`.
    pub fn quick(link: &Reading, files: &[Entry]) -> Stamp {
        let files: Vec<_> =
            files.iter().map(|file| (&file.label, &file.path, file.modified, file.fingerprint())).collect();
        Stamp { link: digest(&(env!("CARGO_PKG_VERSION"), link)), files: digest(&files), content: None }
    }

    /// Adds the content of the files.
    pub fn thorough(self, files: &[Entry]) -> Result<Stamp> {
        let local = files.iter().filter(|file| !file.path.contains("://"));
        let hashes = local.map(|file| Ok(file.content()?.hash)).collect::<Result<Vec<_>>>()?;
        Ok(Stamp { content: Some(digest(&hashes)), ..self })
    }

    /// Whether everything that this stamp knows is as it was in `saved`.
    pub fn matches(&self, saved: &Stamp) -> bool {
        self.link == saved.link
            && self.files == saved.files
            && (self.content.is_none() || self.content == saved.content)
    }
}

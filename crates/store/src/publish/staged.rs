//! One output file while it is being written.

use std::io::{self, Write};
use std::sync::Arc;

use super::transaction::{Finished, Run};
use crate::backend::Upload;
use crate::checksum::HashingWriter;
use crate::diagnostic::Result;
use crate::location::failure;
use crate::{Written, json};

/// An output file being written out of sight. Dropped unfinished, it is never published.
pub struct Staged {
    // Declared before the run, so that the file is closed before its folder is removed.
    /// `None` if this run has published the file before, and what is written now goes nowhere.
    pub(super) upload: Option<Box<dyn Upload>>,
    pub(super) run: Arc<Run>,
    pub(super) path: String,
    pub(super) base: Option<String>,
    pub(super) hashing: HashingWriter,
    pub(super) held: bool,
}

impl Staged {
    /// Keeps the file back until the commit, even with `publish = "each"`: for a file without
    /// records, which may not be allowed to replace another.
    pub fn hold(&mut self) {
        self.held = true;
    }

    /// Ends the file. With `publish = "each"` it appears under its name now.
    pub fn finish(self) -> Result<Written> {
        let Some(upload) = self.upload else {
            return Ok(self
                .run
                .files()
                .get(&self.path)
                .map_or(self.hashing.written(), |file| file.content.clone()));
        };
        let content = self.hashing.written();
        let file = Finished { content: content.clone(), base: self.base, published: false, replaced: false };
        let note = json(&self.run.note(&self.path, &file));
        upload.finish(&content, Some(&note)).map_err(|error| failure("write", &self.path, &error))?;
        self.run.add(&self.path, file, self.held)?;
        Ok(content)
    }

    /// An error that names the output and not its staged copy.
    fn named(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), failure("write", &self.path, &error))
    }
}

impl Write for Staged {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(upload) = &mut self.upload {
            upload.write_all(bytes).map_err(|error| self.named(error))?;
        }
        self.hashing.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.upload.as_mut().map_or(Ok(()), Write::flush).map_err(|error| self.named(error))
    }
}

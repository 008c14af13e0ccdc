//! The two sources that a work area makes: one saves batches as they pass, one gives them again.

use std::io;

use super::records::{Head, Reader, Writer};
use super::shelf::{Draft, Shelf, Stored};
use crate::diagnostic::{Code, Error, Result, Warning};
use crate::source::{Request, Source, SourceBatch};
use crate::table::Column;

/// Passes a source's batches on, and saves them once it has seen them all.
pub struct Saving {
    source: Box<dyn Source>,
    shelf: Shelf,
    writer: Option<Writer<Draft>>,
    /// The rows that the link's `limit` still needs.
    wanted: Option<u64>,
    warning: Option<Warning>,
}

impl Saving {
    pub fn new(source: Box<dyn Source>, shelf: Shelf, head: &Head, request: &Request) -> Self {
        let writer = shelf.draft().and_then(|draft| Writer::new(draft, head));
        let wanted = request.link().limit;
        let mut saving = Saving { source, shelf, writer: None, wanted, warning: None };
        saving.writer = writer.map_err(|error| saving.give_up(&error)).ok();
        saving
    }

    fn give_up(&mut self, error: &io::Error) {
        self.writer = None;
        let reason = Error::io("write", "to the state folder", error);
        self.warning = Some(Warning::new(Code::WorkArea, format!("the work area was not saved: {reason}")));
    }

    fn save(&mut self, batch: Option<&SourceBatch>) -> io::Result<()> {
        if let Some((writer, batch)) = self.writer.as_mut().zip(batch) {
            writer.batch(batch)?;
        }
        if batch.is_none() || self.wanted == Some(0) {
            self.writer.take().map(|writer| self.shelf.keep(writer.finish()?)).transpose()?;
        }
        Ok(())
    }
}

impl Source for Saving {
    fn columns(&self) -> &[Column] {
        self.source.columns()
    }

    fn size(&self) -> Option<u64> {
        self.source.size()
    }

    fn detected(&self) -> Vec<(String, String)> {
        self.source.detected()
    }

    fn next(&mut self) -> Result<Option<SourceBatch>> {
        let mut batch = self.source.next().inspect_err(|_| self.writer = None)?;
        if let Some(batch) = &batch {
            self.wanted = self.wanted.map(|wanted| wanted.saturating_sub(batch.rows.len() as u64));
            // A file that could not be read now may be readable next time.
            if batch.faults.iter().any(|fault| fault.row.is_none()) {
                self.writer = None;
            }
        }
        if let Err(error) = self.save(batch.as_ref()) {
            self.give_up(&error);
        }
        if let Some(warning) = self.warning.take() {
            batch.get_or_insert_default().warnings.push(warning);
        }
        Ok(batch)
    }
}

/// Gives the batches of a saved area.
pub struct Replay {
    pub reader: Reader<Box<dyn Stored>>,
    pub shelf: Shelf,
}

impl Source for Replay {
    fn columns(&self) -> &[Column] {
        &self.reader.head.columns
    }

    fn size(&self) -> Option<u64> {
        self.reader.head.size
    }

    fn detected(&self) -> Vec<(String, String)> {
        self.reader.head.detected.clone()
    }

    fn next(&mut self) -> Result<Option<SourceBatch>> {
        self.reader.batch().map_err(|error| {
            self.shelf.clear();
            Error::io("read", "the saved work area", &error)
                .hint("it has been removed; try again to rebuild it")
        })
    }
}

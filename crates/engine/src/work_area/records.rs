//! What the pages hold: a head, then the source's batches, each with its length in front.
//!
//! A batch starts with a line that has its origin, unless that is the last one's.

use std::io::{self, Read, Write};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::pages::{PageReader, PageWriter, array, damaged};
use super::stamp::Stamp;

use crate::source::{Origin, SourceBatch};
use crate::table::Column;

/// What a work area was made from, and what its source said before the first batch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Head {
    /// Tells this reading of the source from every other.
    pub reading: u64,
    /// When the reading began.
    pub made: jiff::Timestamp,
    pub stamp: Stamp,
    pub page_size: usize,
    pub page_count: u64,
    pub columns: Vec<Column>,
    pub size: Option<u64>,
    pub detected: Vec<(String, String)>,
}

impl Head {
    /// In seconds; `None` if the clock has been set back since.
    pub fn age(&self) -> Option<u64> {
        let age = jiff::Timestamp::now().duration_since(self.made);
        (!age.is_negative()).then_some(age.as_secs().unsigned_abs())
    }
}

pub struct Writer<W: Write> {
    pages: PageWriter<W>,
    origin: Option<Arc<Origin>>,
    scratch: Vec<u8>,
}

impl<W: Write> Writer<W> {
    pub fn new(out: W, head: &Head) -> io::Result<Self> {
        let pages = PageWriter::new(out, head.page_size, head.page_count, head.reading)?;
        let mut writer = Writer { pages, origin: None, scratch: serde_json::to_vec(head)? };
        writer.record().map(|()| writer)
    }

    pub fn batch(&mut self, batch: &SourceBatch) -> io::Result<()> {
        let before = self.origin.replace(Arc::clone(&batch.origin));
        let origin = Some(&batch.origin).filter(|&origin| before.as_ref() != Some(origin));
        serde_json::to_writer(&mut self.scratch, &origin)?;
        self.scratch.push(b'\n');
        batch.write_to(&mut self.scratch);
        self.record()
    }

    fn record(&mut self) -> io::Result<()> {
        self.pages.write_all(&(self.scratch.len() as u64).to_le_bytes())?;
        self.pages.write_all(&self.scratch)?;
        self.scratch.clear();
        Ok(())
    }

    /// An empty record ends the batches.
    pub fn finish(mut self) -> io::Result<W> {
        self.record()?;
        self.pages.finish()
    }
}

pub struct Reader<R> {
    pub head: Head,
    pages: PageReader<R>,
    origin: Arc<Origin>,
    scratch: Vec<u8>,
    ended: bool,
}

impl<R: Read> Reader<R> {
    pub fn new(input: R) -> io::Result<Self> {
        let (mut pages, mut scratch) = (PageReader::new(input)?, Vec::new());
        record(&mut pages, &mut scratch)?;
        Ok(Reader { head: json(&scratch)?, pages, origin: Arc::default(), scratch, ended: false })
    }

    /// Checks the pages that hold the next `bytes`, or all that are left, and says whether any are.
    pub fn check(&mut self, bytes: u64) -> io::Result<bool> {
        Ok(io::copy(&mut self.pages.by_ref().take(bytes), &mut io::sink())? == bytes)
    }

    pub fn batch(&mut self) -> io::Result<Option<SourceBatch>> {
        if !self.ended {
            record(&mut self.pages, &mut self.scratch)?;
            self.ended = self.scratch.is_empty();
        }
        if self.ended {
            return Ok(None);
        }
        let line = memchr::memchr(b'\n', &self.scratch).ok_or_else(damaged)?;
        if let Some(origin) = json(&self.scratch[..line])? {
            self.origin = origin;
        }
        SourceBatch::read_from(&self.scratch[line + 1..], Arc::clone(&self.origin))
            .map(Some)
            .ok_or_else(damaged)
    }
}

fn record(pages: &mut impl Read, into: &mut Vec<u8>) -> io::Result<()> {
    let length = u64::from_le_bytes(array(pages)?);
    into.clear();
    if pages.take(length).read_to_end(into)? as u64 == length { Ok(()) } else { Err(damaged()) }
}

fn json<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<T> {
    serde_json::from_slice(bytes).map_err(|_| damaged())
}

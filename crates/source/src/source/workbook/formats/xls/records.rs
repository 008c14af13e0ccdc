//! The records of an `.xls` stream, and the strings in them, which run on from record to record.

use super::super::binary::{Fields, too_short};
use super::super::formula::Dialect;
use crate::diagnostic::Result;
use crate::ooxml::damaged;

const BOF: u16 = 0x0809;
const EOF: u16 = 0x000A;
const CONTINUE: u16 = 0x003C;

/// A record.
pub struct Record<'a> {
    pub id: u16,
    pub fields: Fields<'a>,
    /// The stream after it.
    after: &'a [u8],
}

impl<'a> Record<'a> {
    #[inline(always)]
    fn first(stream: &'a [u8]) -> Result<Self> {
        let mut stream = Fields(stream);
        let (id, length) = (stream.u16()?, stream.u16()?);
        Ok(Record { id, fields: Fields(stream.take(length.into())?), after: stream.0 })
    }

    /// Whether there is more, stepping into the next `Continue` record if this one is used up.
    pub fn has_more(&mut self) -> bool {
        while self.fields.0.is_empty() {
            match Record::first(self.after) {
                Ok(next) if next.id == CONTINUE => *self = Record { id: self.id, ..next },
                _ => return false,
            }
        }
        true
    }

    /// A string after a 16-bit length.
    pub fn string(&mut self, dialect: Dialect) -> Result<String> {
        let count = self.fields.u16()?;
        self.characters(count.into(), dialect)
    }

    /// A string whose length has been read.
    pub fn characters(&mut self, count: usize, dialect: Dialect) -> Result<String> {
        match dialect {
            Dialect::Excel5(encoding) => self.fields.text(count, encoding),
            _ if count == 0 && self.fields.0.is_empty() => Ok(String::new()),
            _ => self.unicode(count),
        }
    }

    fn unicode(&mut self, count: usize) -> Result<String> {
        self.has_more();
        let mut flags = self.fields.u8()?;
        let runs = if flags & 0x08 == 0 { 0 } else { self.fields.u16()? };
        let phonetics = if flags & 0x04 == 0 { 0 } else { self.fields.u32()? };
        let mut units = Vec::with_capacity(count);
        while units.len() < count {
            // Each further record says again whether its units take one byte or two.
            if self.fields.0.is_empty() && self.has_more() {
                flags = self.fields.u8()?;
                continue;
            }
            let width = 1 + usize::from(flags & 0x01);
            let here = (count - units.len()).min(self.fields.0.len() / width).max(1);
            let bytes = self.fields.take(here * width)?;
            match width {
                1 => units.extend(bytes.iter().copied().map(u16::from)),
                _ => units.extend(bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes)),
            }
        }
        let mut unwanted = 4 * usize::from(runs) + phonetics as usize;
        while unwanted > 0 && self.has_more() {
            unwanted -= self.fields.take(unwanted.min(self.fields.0.len()))?.len();
        }
        Ok(String::from_utf16_lossy(&units))
    }
}

/// The records of the workbook's globals or of one sheet, less those of the charts inside it.
pub fn substream(stream: &[u8], offset: usize) -> impl Iterator<Item = Result<Record<'_>>> {
    let mut rest = Some(stream.get(offset..).unwrap_or_default());
    let mut depth = 0;
    std::iter::from_fn(move || {
        loop {
            let Ok(record) = Record::first(rest.take()?) else { return Some(Err(too_short())) };
            match (record.id, depth) {
                (BOF, _) => depth += 1,
                (_, 0) => return Some(Err(damaged("a sheet is not where the workbook says"))),
                (EOF, 1) => return None,
                (EOF, _) => depth -= 1,
                _ => {}
            }
            rest = Some(record.after);
            if depth == 1 {
                return Some(Ok(record));
            }
        }
    })
}

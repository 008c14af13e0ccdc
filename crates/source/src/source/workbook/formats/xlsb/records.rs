//! The records of an `.xlsb` part, as a stream.

use std::io::{self, BufRead, BufReader, Read};

use super::super::binary::Fields;
use crate::diagnostic::{Error, Result};
use crate::ooxml::{Package, unreadable};

const MAX_RECORD: u32 = 32 << 20;

pub struct Records {
    part: String,
    reader: BufReader<Box<dyn Read + Send>>,
    buffer: Vec<u8>,
    read: u64,
    pub size: u64,
}

impl Records {
    pub fn open(package: &Package, part: &str) -> Result<Self> {
        let reader = BufReader::with_capacity(64 << 10, package.read(part)?);
        let size = package.part(part).map_or(0, |part| part.size);
        Ok(Records { part: part.to_owned(), reader, buffer: Vec::new(), read: 0, size })
    }

    /// Visits every record of some parts.
    pub fn each<P: AsRef<str>>(
        package: &Package,
        parts: impl IntoIterator<Item = P>,
        mut visit: impl FnMut(u32, &mut Fields) -> Result<()>,
    ) -> Result<()> {
        for part in parts {
            let mut records = Records::open(package, part.as_ref())?;
            while let Some((id, mut fields)) = records.next()? {
                visit(id, &mut fields)?;
            }
        }
        Ok(())
    }

    /// The next record's type and fields.
    #[inline(always)]
    pub fn next(&mut self) -> Result<Option<(u32, Fields<'_>)>> {
        let id = self.read_record().map_err(|error| unreadable(&self.part, &error))?;
        Ok(id.map(|id| (id, Fields(&self.buffer))))
    }

    /// How much of the part has been read, from 0 to about 1.
    pub fn progress(&self) -> f64 {
        self.read as f64 / self.size.max(1) as f64
    }

    #[inline(always)]
    fn read_record(&mut self) -> io::Result<Option<u32>> {
        if self.reader.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let (id, length) = (self.number(2)?, self.number(4)?);
        if length > MAX_RECORD {
            return Err(io::Error::other(Error::failed(format!(
                "{} is past the limit of 32 MiB for one record",
                self.part
            ))));
        }
        self.buffer.resize(length as usize, 0);
        self.reader.read_exact(&mut self.buffer)?;
        self.read += 2 + u64::from(length);
        Ok(Some(id))
    }

    /// A number in up to `bytes` bytes of seven bits each.
    #[inline(always)]
    fn number(&mut self, bytes: u32) -> io::Result<u32> {
        let mut number = 0;
        for index in 0..bytes {
            let &byte = self.reader.fill_buf()?.first().ok_or(io::ErrorKind::UnexpectedEof)?;
            self.reader.consume(1);
            number |= u32::from(byte & 0x7F) << (7 * index);
            if byte < 0x80 {
                break;
            }
        }
        Ok(number)
    }
}

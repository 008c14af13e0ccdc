//! `.xls` workbooks from Excel 5 to 2003. Record numbers and layouts are those of MS-XLS.

mod cells;
mod extras;
mod globals;
mod properties;
mod records;

use std::io::{Cursor, Read, Write};
use std::sync::Arc;

use super::container::Options;
use super::formula::Scope;
use super::styles::Styles;
use super::{Book, Cells, Comments, Extras, Name, Properties, Sheet, Table};
use crate::diagnostic::{Error, Result};
use crate::ooxml::damaged;
use globals::Globals;
use records::{Record, substream};

const FILE_PASS: u16 = 0x002F;

pub struct Xls {
    /// The compound file; empty if the stream had none around it.
    file: Vec<u8>,
    stream: Vec<u8>,
    sheets: Vec<Sheet>,
    offsets: Vec<usize>,
    names: Vec<Name>,
    scope: Arc<Scope>,
    styles: Arc<Styles>,
    strings: Arc<[String]>,
}

/// The stream of a compound file that holds the workbook.
pub fn workbook_stream(file: &[u8]) -> Result<Vec<u8>> {
    let mut file = cfb::CompoundFile::open(Cursor::new(file)).map_err(damaged)?;
    let Ok(mut stream) = file.open_stream("Workbook").or_else(|_| file.open_stream("Book")) else {
        return Err(Error::failed("this is not a workbook: it is another kind of Office document"));
    };
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).map_err(damaged)?;
    Ok(bytes)
}

pub fn is_encrypted(stream: &[u8]) -> bool {
    substream(stream, 0).map_while(Result::ok).any(|record| record.id == FILE_PASS)
}

/// Takes out of an encrypted file two things that Excel writes and the decryptor refuses: padding
/// after the last record, and a `WriteProtect` record before `FilePass`. No record moves, since the
/// cipher depends on its place.
pub fn make_decryptable(file: &mut Vec<u8>, mut stream: Vec<u8>) -> std::io::Result<()> {
    const WRITE_PROTECT: u16 = 0x0086;
    /// A record that is never encrypted, and that nothing here reads.
    const INTERFACE_HEADER: u16 = 0x00E1;
    let (mut at, mut is_in_clear) = (0, true);
    while let Some(&[a, b, c, d]) = stream.get(at..at + 4) {
        let (id, end) = (u16::from_le_bytes([a, b]), at + 4 + usize::from(u16::from_le_bytes([c, d])));
        if end > stream.len() {
            break;
        }
        is_in_clear &= id != FILE_PASS;
        if is_in_clear && id == WRITE_PROTECT {
            stream[at..at + 2].copy_from_slice(&INTERFACE_HEADER.to_le_bytes());
        }
        at = end;
    }
    let mut compound = cfb::CompoundFile::open(Cursor::new(file))?;
    if compound.is_stream("Workbook") {
        compound.create_stream("Workbook")?.write_all(&stream[..at])?;
    }
    compound.flush()
}

impl Xls {
    /// A stream with no compound file around it, as simple exporters write.
    pub fn bare(stream: Vec<u8>, options: &Options) -> Result<Self> {
        if is_encrypted(&stream) {
            return Err(Error::failed("the workbook is encrypted in a way that cannot be read"));
        }
        Xls::open(Vec::new(), stream, options)
    }

    pub fn open(file: Vec<u8>, stream: Vec<u8>, options: &Options) -> Result<Self> {
        let Globals { sheets, offsets, scope, labels, formats, codes, bold, from_1904, strings, .. } =
            Globals::read(&stream, options.encoding)?;
        let names =
            labels.iter().enumerate().map(|(index, tokens)| scope.defined_name(index, tokens)).collect();
        let looks = if options.with_looks { globals::looks(&stream, scope.dialect)? } else { Vec::new() };
        let styles = Arc::new(Styles::new(&formats, codes, from_1904).with_looks(looks).with_bold(bold));
        Ok(Xls {
            file,
            stream,
            sheets,
            offsets,
            names,
            scope: Arc::new(scope),
            styles,
            strings: strings.into(),
        })
    }

    fn records(&self, sheet: usize) -> impl Iterator<Item = Result<Record<'_>>> {
        substream(&self.stream, self.offsets[sheet])
    }
}

impl Book for Xls {
    fn sheets(&self) -> &[Sheet] {
        &self.sheets
    }

    fn names(&self) -> &[Name] {
        &self.names
    }

    fn tables(&self, sheet: usize) -> Result<Vec<Table>> {
        extras::tables(self.records(sheet))
    }

    fn cells(&self, sheet: usize, formulas: bool) -> Result<Cells> {
        cells::read(self, sheet, formulas)
    }

    fn extras(&self, sheet: usize) -> Result<Extras> {
        extras::read(self.records(sheet), self.scope.dialect)
    }

    fn comments(&self, sheet: usize) -> Result<Comments> {
        extras::comments(self.records(sheet), self.scope.dialect)
    }

    fn properties(&self) -> Result<Properties> {
        if self.file.is_empty() { Ok(Properties::default()) } else { properties::read(&self.file) }
    }

    fn styles(&self) -> &Styles {
        &self.styles
    }
}

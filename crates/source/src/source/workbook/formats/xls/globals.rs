//! What an `.xls` workbook stores before its first sheet.

use std::collections::HashMap;

use super::super::Sheet;
use super::super::binary::Fields;
use super::super::formula::{Dialect, ReferredBook, Scope};
use super::super::looks::{Look, numbered};
use super::records::{Record, substream};
use crate::diagnostic::Result;
use crate::source::encoding::Encoding;

/// The names that are stored as a number.
const BUILT_IN_NAMES: [&str; 14] = [
    "Consolidate_Area",
    "Auto_Open",
    "Auto_Close",
    "Extract",
    "Database",
    "Criteria",
    "Print_Area",
    "Print_Titles",
    "Recorder",
    "Data_Form",
    "Auto_Activate",
    "Auto_Deactivate",
    "Sheet_Title",
    "_FilterDatabase",
];

#[derive(Default)]
pub struct Globals {
    pub sheets: Vec<Sheet>,
    /// Where each sheet starts in the stream.
    pub offsets: Vec<usize>,
    pub scope: Scope,
    /// The tokens of each of the scope's names.
    pub labels: Vec<Vec<u8>>,
    pub formats: Vec<u16>,
    /// Whether each font is bold, and the same for each style.
    bold_fonts: Vec<bool>,
    pub bold: Vec<bool>,
    pub codes: HashMap<u16, String>,
    pub from_1904: bool,
    pub strings: Vec<String>,
}

impl Globals {
    /// Before Excel 97, text is in `encoding`, or else in the code page that the workbook names.
    pub fn read(stream: &[u8], encoding: Option<Encoding>) -> Result<Self> {
        let (mut globals, mut start) = (Globals::default(), Fields(stream));
        let (version, kind) = (start.skip(4)?.u16()?, start.u16()?);
        if version < 0x0600 {
            globals.scope.dialect =
                Dialect::Excel5(encoding.or(code_page(stream)).unwrap_or(Encoding::UTF_8));
        }
        // Simple exporters write one worksheet with no workbook around it.
        if kind == 0x0010 {
            globals.add_sheet(Sheet { name: "Sheet1".to_owned(), hidden: false, has_cells: true }, 0);
        }
        substream(stream, 0).try_for_each(|record| globals.add(record?))?;
        Ok(globals)
    }

    fn add_sheet(&mut self, sheet: Sheet, offset: u32) {
        self.scope.sheets.push(sheet.name.clone());
        self.sheets.push(sheet);
        self.offsets.push(offset as usize);
    }

    fn add(&mut self, mut record: Record) -> Result<()> {
        let (dialect, fields) = (self.scope.dialect, &mut record.fields);
        let is_excel97 = dialect == Dialect::Excel97;
        match record.id {
            // Date1904
            0x0022 => self.from_1904 = fields.u16()? == 1,
            // XF
            0x00E0 => {
                // No font has the number 4.
                let font = usize::from(fields.u16()?);
                self.bold.push(self.bold_fonts.get(font - usize::from(font > 4)) == Some(&true));
                self.formats.push(fields.u16()?);
            }
            // Font
            0x0031 => {
                self.bold_fonts.push(fields.skip(6).and_then(Fields::u16).is_ok_and(|weight| weight >= 600))
            }
            // Format
            0x041E => {
                let (id, count) =
                    (fields.u16()?, if is_excel97 { fields.u16()? } else { fields.u8()?.into() });
                self.codes.insert(id, record.characters(count.into(), dialect)?);
            }
            // BoundSheet8
            0x0085 => {
                let (offset, [state, kind, count]) = (fields.u32()?, fields.array()?);
                let name = record.characters(count.into(), dialect)?;
                self.add_sheet(Sheet { name, hidden: state & 3 != 0, has_cells: kind <= 1 }, offset);
            }
            // SST. Writers get its count wrong, so it is read to its end.
            0x00FC => {
                fields.skip(8)?;
                self.strings = strings(record);
            }
            // Lbl. One that cannot be read keeps its place, since formulas count names.
            0x0018 => {
                let (name, sheet, tokens) = label(record, dialect).unwrap_or_default();
                self.scope.names.push((name, sheet));
                self.labels.push(tokens);
            }
            0x01AE | 0x0023 | 0x0017 if is_excel97 => self.add_reference(record)?,
            _ => {}
        }
        Ok(())
    }

    fn add_reference(&mut self, mut record: Record) -> Result<()> {
        match record.id {
            // SupBook
            0x01AE => self.scope.books.push(match record.fields.skip(2)?.u16()? {
                0x0401 => ReferredBook::This,
                0x3A01 => ReferredBook::AddIn(Vec::new()),
                count => {
                    let _path = record.characters(count.into(), Dialect::Excel97);
                    ReferredBook::Other(strings(record), Vec::new())
                }
            }),
            // ExternName
            0x0023 => {
                let name = record
                    .fields
                    .skip(6)?
                    .u8()
                    .and_then(|count| record.characters(count.into(), Dialect::Excel97));
                self.scope
                    .books
                    .last_mut()
                    .into_iter()
                    .for_each(|book| book.add_name(name.clone().unwrap_or_default()));
            }
            // ExternSheet
            _ => {
                record.fields.skip(2)?;
                let numbers: Vec<u16> =
                    std::iter::from_fn(|| record.has_more().then(|| record.fields.u16().ok())?).collect();
                let span = |&[book, first, last]: &[u16; 3]| {
                    (book.into(), first.cast_signed().into(), last.cast_signed().into())
                };
                self.scope.spans.extend(numbers.as_chunks().0.iter().map(span));
            }
        }
        Ok(())
    }
}

/// The fill and the indent of each style, from the `XF` and `Palette` records.
pub fn looks(stream: &[u8], dialect: Dialect) -> Result<Vec<Look>> {
    let (mut styles, mut palette) = (Vec::new(), Vec::new());
    for record in substream(stream, 0) {
        let Record { id, mut fields, .. } = record?;
        match id {
            0x00E0 if dialect == Dialect::Excel97 => {
                let indent = fields.skip(8)?.u8()? & 0x0F;
                let has_pattern = fields.skip(8)?.u8()? >> 2 != 0;
                styles.push((has_pattern, fields.u8()?, indent));
            }
            0x00E0 => {
                let [colour, _, pattern] = fields.skip(8)?.array()?;
                styles.push((pattern & 0x3F != 0, colour, 0));
            }
            0x0092 => {
                let colours = fields.skip(2)?.0.as_chunks().0.iter();
                palette =
                    colours.map(|&[red, green, blue, _]| u32::from_be_bytes([0, red, green, blue])).collect();
            }
            _ => {}
        }
    }
    let look = |(has_pattern, colour, indent): (bool, u8, u8)| Look {
        fill: numbered(usize::from(colour & 0x7F), &palette).filter(|_| has_pattern),
        indent,
    };
    Ok(styles.into_iter().map(look).collect())
}

/// The encoding that the `CodePage` record names.
fn code_page(stream: &[u8]) -> Option<Encoding> {
    let mut record = substream(stream, 0).map_while(Result::ok).find(|record| record.id == 0x0042)?;
    // Some exporters claim UTF-16, which these versions cannot hold.
    Encoding::of_code_page(record.fields.u16().ok().filter(|&number| number != 1200)?)
}

/// The strings that fill the rest of a record.
fn strings(mut record: Record) -> Vec<String> {
    std::iter::from_fn(|| record.has_more().then(|| record.string(Dialect::Excel97).ok())?).collect()
}

fn label(mut record: Record, dialect: Dialect) -> Result<(String, Option<usize>, Vec<u8>)> {
    let fields = &mut record.fields;
    let (count, length) = (fields.skip(3)?.u8()?, fields.u16()?);
    let sheet = usize::from(fields.skip(2)?.u16()?).checked_sub(1);
    fields.skip(4)?;
    let name = record.characters(count.into(), dialect)?;
    let built_in = name.bytes().next().and_then(|number| BUILT_IN_NAMES.get(usize::from(number)));
    Ok((
        built_in.map_or(name, |&name| name.to_owned()),
        sheet,
        record.fields.take(length.into()).unwrap_or_default().to_vec(),
    ))
}

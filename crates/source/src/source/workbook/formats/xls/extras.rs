//! An `.xls` sheet's merged cells, hyperlinks, page header and footer, notes and tables.

use std::collections::HashMap;

use super::super::binary::Fields;
use super::super::formula::Dialect;
use super::super::{Comment, Comments, Extras, Hyperlink, Table, page};
use super::records::Record;
use crate::diagnostic::Result;
use crate::range::CellRef;

pub fn read<'a>(records: impl Iterator<Item = Result<Record<'a>>>, dialect: Dialect) -> Result<Extras> {
    let mut extras = Extras::default();
    let mut in_custom_view = false;
    for record in records {
        let mut record = record?;
        let fields = &mut record.fields;
        match record.id {
            // MergeCells
            0x00E5 => {
                fields.skip(2)?;
                extras.merges.extend(std::iter::from_fn(|| fields.area(Fields::u16).ok()));
            }
            // HLink
            0x01B8 => extras.links.push(hyperlink(fields)?),
            // UserSViewBegin, UserSViewEnd
            0x01AA | 0x01AB => in_custom_view = record.id == 0x01AA,
            // Header, Footer
            0x0014 | 0x0015 if !in_custom_view && !fields.0.is_empty() => {
                let count = if dialect == Dialect::Excel97 { fields.u16()? } else { fields.u8()?.into() };
                let sections = if record.id == 0x0014 { &mut extras.header } else { &mut extras.footer };
                *sections = page::sections(&record.characters(count.into(), dialect)?);
            }
            _ => {}
        }
    }
    Ok(extras)
}

/// Reads a Hyperlink Object of MS-OSHARED.
fn hyperlink(fields: &mut Fields) -> Result<Hyperlink> {
    let mut link = Hyperlink { area: fields.area(Fields::u16)?, ..Hyperlink::default() };
    let flags = fields.skip(20)?.u32()?;
    let string_if = |fields: &mut Fields, bits: u32| match flags & bits == bits {
        true => fields.wide_string().map(before_nul),
        false => Ok(String::new()),
    };
    link.label = string_if(fields, 0x10)?;
    let _frame = string_if(fields, 0x80)?;
    link.target = if flags & 0x101 == 0x001 { moniker(fields)? } else { string_if(fields, 0x101)? };
    link.location = string_if(fields, 0x08)?;
    Ok(link)
}

/// A URL or a file's path, told apart by the start of their class IDs.
fn moniker(fields: &mut Fields) -> Result<String> {
    if !fields.take(16)?.starts_with(&[0x03, 0x03]) {
        let bytes = fields.u32()?;
        return fields.utf16(bytes as usize / 2).map(before_nul);
    }
    let (levels_up, length) = (fields.u16()?, fields.u32()?);
    let mut path =
        encoding_rs::WINDOWS_1252.decode_without_bom_handling(fields.take(length as usize)?).0.into_owned();
    if fields.skip(24)?.u32()? > 0 {
        let (bytes, key) = (fields.u32()?, fields.u16()?);
        let long_path = fields.utf16(bytes as usize / 2)?;
        // Excel for Mac stores a path of its own here, under another key.
        if key == 3 {
            path = long_path;
        }
    }
    Ok("..\\".repeat(levels_up.into()) + &before_nul(path))
}

fn before_nul(mut text: String) -> String {
    text.truncate(text.find('\0').unwrap_or(text.len()));
    text
}

/// A note's text is in a `TxO` record that follows its `Obj`; its `Note` names that object.
pub fn comments<'a>(records: impl Iterator<Item = Result<Record<'a>>>, dialect: Dialect) -> Result<Comments> {
    let (mut notes, mut texts) = (Comments::new(), HashMap::new());
    let (mut note_object, mut last_note) = (None, CellRef::default());
    for record in records {
        let mut record = record?;
        let fields = &mut record.fields;
        match (record.id, dialect) {
            // Obj
            (0x005D, Dialect::Excel97) => {
                let (kind, id) = (fields.skip(4)?.u16()?, fields.u16()?);
                note_object = (kind == 0x19).then_some(id);
            }
            // TxO
            (0x01B6, Dialect::Excel97) if note_object.is_some() => {
                let count = fields.skip(10)?.u16()?;
                fields.0 = &[];
                texts.insert(note_object.take(), record.characters(count.into(), dialect)?);
            }
            // Note
            (0x001C, Dialect::Excel97) => {
                let at = CellRef::new(fields.u16()?.into(), fields.u16()?.into());
                let said = texts.remove(&Some(fields.skip(2)?.u16()?)).unwrap_or_default();
                notes.insert(at, Comment { author: record.string(dialect)?, text: said });
            }
            // Before Excel 97 a note holds its own text, and goes on in notes on row 0xFFFF.
            (0x001C, Dialect::Excel5(_)) => {
                let at = CellRef::new(fields.u16()?.into(), fields.u16()?.into());
                let count = usize::from(fields.u16()?).min(fields.0.len());
                last_note = if at.row == 0xFFFF { last_note } else { at };
                notes.entry(last_note).or_default().text += &record.characters(count, dialect)?;
            }
            _ => {}
        }
    }
    Ok(notes)
}

/// Reads the `Feature11` and `Feature12` records.
pub fn tables<'a>(records: impl Iterator<Item = Result<Record<'a>>>) -> Result<Vec<Table>> {
    let table = |mut record: Record| -> Result<Table> {
        let fields = &mut record.fields;
        let area = fields.skip(4)?.area(Fields::u16)?;
        let areas = usize::from(fields.skip(7)?.u16()?);
        let (header_rows, totals_rows) = (fields.skip(6 + 8 * areas + 8)?.u32()?, fields.u32()?);
        fields.skip(48)?;
        Ok(Table::new(record.string(Dialect::Excel97)?, area, header_rows, totals_rows))
    };
    let features =
        records.filter(|record| record.as_ref().map_or(true, |record| matches!(record.id, 0x0872 | 0x0878)));
    features.filter_map(|record| record.map(|record| table(record).ok()).transpose()).collect()
}

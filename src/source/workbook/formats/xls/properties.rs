//! Document properties from the property sets of MS-OLEPS, with their types.

use std::collections::HashMap;

use encoding_rs::Encoding;

use super::super::binary::{Fields, too_short};
use super::super::{Properties, Value, boolean, numbers};
use crate::diagnostic::Result;
use crate::job::Property;

/// The first four bytes of each set's format ID.
const SUMMARY: u32 = 0xF29F_85E0;
const DOCUMENT_SUMMARY: u32 = 0xD5CD_D502;
const USER_DEFINED: u32 = 0xD5CD_D505;
/// Seconds from 1601 to 1970.
const FILETIME_UNIX_EPOCH: i64 = 11_644_473_600;

/// Adds what a summary stream holds. A value of a type that Excel does not offer is left out.
pub fn read(stream: &[u8], properties: &mut Properties) -> Result<()> {
    let mut header = Fields(stream);
    for _ in 0..header.skip(24)?.u32()?.min(2) {
        let (format, offset) = (header.u32()?, header.skip(12)?.u32()?);
        let entries = entries(stream.get(offset as usize..).ok_or_else(too_short)?)?;
        let entry = |wanted| entries.iter().find(|&&(id, _)| id == wanted).map(|&(_, fields)| fields);
        let code_page = entry(1).map_or(Ok(1252), |mut fields| fields.skip(4)?.u16())?;
        let encoding = codepage::to_encoding(code_page).unwrap_or(encoding_rs::WINDOWS_1252);
        let names = entry(0)
            .filter(|_| format == USER_DEFINED)
            .map(|fields| dictionary(fields, encoding))
            .transpose()?;
        for &(id, fields) in entries.iter().filter(|&&(id, _)| id > 1) {
            let Ok(value) = value(fields, encoding) else { continue };
            if let Some(property) = built_in(format, id) {
                properties.set(property, &value.text);
            } else if let Some(name) = names.as_ref().and_then(|names| names.get(&id)) {
                properties.custom.push((name.clone(), value));
            }
        }
    }
    Ok(())
}

fn built_in(format: u32, id: u32) -> Option<Property> {
    Some(match (format, id) {
        (SUMMARY, 2) => Property::Title,
        (SUMMARY, 3) => Property::Subject,
        (SUMMARY, 4) => Property::Authors,
        (SUMMARY, 5) => Property::Keywords,
        (SUMMARY, 6) => Property::Comments,
        (SUMMARY, 9) => Property::Revision,
        (SUMMARY, 12) => Property::Created,
        (DOCUMENT_SUMMARY, 2) => Property::Category,
        (DOCUMENT_SUMMARY, 14) => Property::Manager,
        (DOCUMENT_SUMMARY, 15) => Property::Company,
        _ => return None,
    })
}

/// Each property's ID, and the set from its value on.
fn entries(set: &[u8]) -> Result<Vec<(u32, Fields<'_>)>> {
    let mut index = Fields(set);
    let count = index.skip(4)?.u32()?.min(10_000);
    (0..count)
        .map(|_| Ok((index.u32()?, Fields(set.get(index.u32()? as usize..).unwrap_or_default()))))
        .collect()
}

/// The names of custom properties. UTF-16 ones are counted in units and padded to four bytes.
fn dictionary(mut fields: Fields, encoding: &'static Encoding) -> Result<HashMap<u32, String>> {
    let entry = |fields: &mut Fields| {
        let (id, count) = (fields.u32()?, fields.u32()? as usize);
        let bytes = if encoding == encoding_rs::UTF_16LE { (count * 2).next_multiple_of(4) } else { count };
        Ok((id, text(fields.take(bytes)?, encoding)))
    };
    (0..fields.u32()?).map(|_| entry(&mut fields)).collect()
}

fn value(mut fields: Fields, encoding: &'static Encoding) -> Result<Value> {
    let number = |number: f64| numbers::from_float(number, &mut String::new()).into();
    Ok(match fields.u32()? & 0xFFFF {
        0x02 => number(fields.u16()?.cast_signed().into()),
        0x03 | 0x16 => number(fields.u32()?.cast_signed().into()),
        0x13 | 0x17 => number(fields.u32()?.into()),
        0x05 => number(fields.f64()?),
        0x0B => boolean(fields.u16()? != 0).into(),
        kind @ (0x1E | 0x1F) => {
            let count = fields.u32()? as usize;
            let (bytes, encoding) =
                if kind == 0x1E { (count, encoding) } else { (count * 2, encoding_rs::UTF_16LE) };
            Value::text(text(fields.take(bytes.min(1 << 16))?, encoding))
        }
        0x40 => {
            // Tenths of a microsecond from 1601; a time in that year means that none was set.
            let seconds = i64::from_le_bytes(fields.array()?) / 10_000_000;
            let moment = jiff::Timestamp::from_second(seconds - FILETIME_UNIX_EPOCH)
                .ok()
                .filter(|_| seconds > 366 * 86_400);
            moment.map(|moment| Value::moment(&moment.to_string())).unwrap_or_default()
        }
        _ => return Err(too_short()),
    })
}

fn text(bytes: &[u8], encoding: &'static Encoding) -> String {
    encoding.decode_without_bom_handling(bytes).0.split('\0').next().unwrap_or_default().to_owned()
}

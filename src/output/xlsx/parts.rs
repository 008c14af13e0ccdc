//! The parts of a workbook that `rust_xlsxwriter` has made, opened up to take rows.

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Workbook, XlsxError};

use super::archive::Deflated;
use crate::diagnostic::{Error, Result};
use crate::job::{Properties, Scalar};
use crate::ooxml::{Package, damaged};

/// A part of the zip file.
pub enum Part {
    /// One that is complete.
    Whole(Deflated),
    /// The sheet with this index, as its XML before and after its rows.
    Sheet { index: usize, before: String, after: String },
}

/// Every part, after its name.
pub struct Parts(pub Vec<(String, Part)>);

impl Parts {
    /// The parts of `workbook`, without the cells of its sheets.
    pub fn new(mut workbook: Workbook) -> Result<Parts> {
        let zip = workbook.set_zip_compression_level(1).save_to_buffer().map_err(Error::failed)?;
        let package = Package::from_bytes(zip)?;
        let mut parts = Vec::new();
        for name in package.parts().iter().map(|part| &part.name) {
            let xml = std::io::read_to_string(package.read(name)?).map_err(Error::failed)?;
            let part = match index_in(name, "xl/worksheets/sheet") {
                Some(index) => {
                    sheet(index, &xml).ok_or_else(|| damaged("a sheet has no place for its rows"))?
                }
                None => Part::Whole(Deflated::new(xml.as_bytes())),
            };
            parts.push((name.clone(), part));
        }
        Ok(Parts(parts))
    }
}

/// The index of a part that is called `start`, a number from 1, and `.xml`.
fn index_in(name: &str, start: &str) -> Option<usize> {
    name.strip_prefix(start)?.strip_suffix(".xml")?.parse::<usize>().ok()?.checked_sub(1)
}

/// A sheet without its rows. In XML a `<` always starts a tag.
fn sheet(index: usize, xml: &str) -> Option<Part> {
    let (before, _) = xml.split_once("<sheetData")?;
    let (_, after) = xml.split_once("</sheetData>").or(xml.split_once("<sheetData/>"))?;
    Some(Part::Sheet { index, before: format!("{before}<sheetData>"), after: format!("</sheetData>{after}") })
}

pub fn document_properties(properties: &Properties) -> Result<DocProperties, XlsxError> {
    let text = |value: &Option<String>| value.clone().unwrap_or_default();
    let mut document = DocProperties::new()
        // The real time would make every run's bytes differ.
        .set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?)
        .set_title(text(&properties.title))
        .set_subject(text(&properties.subject))
        .set_author(text(&properties.authors))
        .set_manager(text(&properties.manager))
        .set_company(text(&properties.company))
        .set_category(text(&properties.category))
        .set_keywords(text(&properties.keywords))
        .set_comment(text(&properties.comments));
    for (name, value) in &properties.custom {
        document = match *value {
            Scalar::Boolean(value) => document.set_custom_property(name, value),
            Scalar::Number(value) => document.set_custom_property(name, value),
            Scalar::Integer(whole) if i32::try_from(whole).is_ok() => {
                document.set_custom_property(name, whole as i32)
            }
            _ => document.set_custom_property(name, value.to_string()),
        };
    }
    Ok(document)
}

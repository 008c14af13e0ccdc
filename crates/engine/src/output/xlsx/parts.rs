//! The parts of a workbook that `rust_xlsxwriter` has made, opened up to take rows.

use indexmap::IndexMap;
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Workbook, XlsxError};

use super::archive::Deflated;
use crate::diagnostic::{Error, Result};
use crate::job::{Colour, Properties, Scalar};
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

/// What `rust_xlsxwriter` cannot be told.
pub struct Amendments {
    /// How many sheets, from the first, keep their cells.
    pub whole_sheets: usize,
    /// For each of the other sheets, the range that its cells take. `rust_xlsxwriter` would visit every row of it.
    pub dimensions: Vec<String>,
    /// For each Excel table, its range and that of its filter. `rust_xlsxwriter` holds an entry for
    /// every cell of a table, so it is given one row.
    pub tables: Vec<[String; 2]>,
    /// The theme's first accent, which a table's style takes its colours from.
    pub accent: Option<Colour>,
    /// Custom properties of text that follow the workbook's last one, which is text too. `rust_xlsxwriter`
    /// copies all properties for each sheet, and each of thousands of sheets may have a label.
    pub labels: IndexMap<String, Scalar>,
}

impl Amendments {
    /// The XML of a part, amended if need be.
    fn xml(&self, package: &Package, name: &str) -> Result<String> {
        if let Some(index) = index_in(name, "xl/tables/table") {
            let [range, filtered] = &self.tables[index];
            let mut table = package.document(name)?.with("ref", range);
            table.ensure("autoFilter", &[]).set("ref", filtered);
            return Ok(table.document());
        }
        if let (Some(accent), "xl/theme/theme1.xml") = (self.accent, name) {
            let mut theme = package.document(name)?;
            theme.visit("", &mut |element, parent| {
                if parent == "accent1" {
                    element.set("val", format!("{:06X}", accent.0));
                }
            });
            return Ok(theme.document());
        }
        if name == "docProps/custom.xml" && !self.labels.is_empty() {
            let mut all = package.document(name)?;
            let last = all.children().last().cloned().ok_or_else(|| damaged("it has no custom property"))?;
            for ((name, label), id) in self.labels.iter().zip(last.number::<u32>("pid").unwrap_or(1) + 1..) {
                let mut property = last.clone().with("pid", id).with("name", name);
                if let Some(value) = property.children_mut().next() {
                    value.set_text(&label.to_string());
                }
                all.push(property);
            }
            return Ok(all.document());
        }
        std::io::read_to_string(package.read(name)?).map_err(Error::failed)
    }
}

impl Parts {
    /// The parts of `workbook`, without the cells of its sheets.
    pub fn new(mut workbook: Workbook, amendments: &Amendments) -> Result<Parts> {
        let zip = workbook.set_zip_compression_level(1).save_to_buffer().map_err(Error::failed)?;
        let package = Package::from_bytes(zip)?;
        let mut parts = Vec::new();
        for name in package.parts().iter().map(|part| &part.name) {
            let xml = amendments.xml(&package, name)?;
            let index = index_in(name, "xl/worksheets/sheet");
            let part = match index.and_then(|index| index.checked_sub(amendments.whole_sheets)) {
                Some(index) => sheet(index, &xml, &amendments.dimensions[index])
                    .ok_or_else(|| damaged("a sheet has no place for its rows"))?,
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
fn sheet(index: usize, xml: &str, dimension: &str) -> Option<Part> {
    let (start, rest) = xml.split_once("<dimension ")?;
    let (_, rest) = rest.split_once("/>")?;
    let (settings, _) = rest.split_once("<sheetData")?;
    let (_, after) = xml.split_once("</sheetData>").or(xml.split_once("<sheetData/>"))?;
    let before = format!("{start}<dimension ref=\"{dimension}\"/>{settings}<sheetData>");
    Some(Part::Sheet { index, before, after: format!("</sheetData>{after}") })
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

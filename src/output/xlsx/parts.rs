//! The parts of a workbook with empty sheets, from `rust_xlsxwriter`, opened up to take rows.
//!
//! They are made for sheets of one fixed height, so that workbooks which differ only in their rows can
//! share them; the true height is put in as each is written.

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Workbook, XlsxError};

use super::archive::Deflated;
use super::styles::Styles;
use crate::diagnostic::{Error, Result};
use crate::job::{Properties, Scalar};
use crate::table::{EXCEL_ROWS, column_letters};

/// The last row of every filter until the true one is known. With one more, its range would be spelt
/// as whole columns.
const STAND_IN_ROW: u32 = EXCEL_ROWS - 1;

/// What sets one empty sheet apart from another.
#[derive(PartialEq)]
pub struct SheetDesign {
    pub name: String,
    pub label: Option<String>,
    pub widths: Vec<f64>,
    pub has_header: bool,
}

pub enum Part {
    /// The same in every workbook.
    Fixed(Deflated),
    /// `workbook.xml`, which names each filter's range.
    Workbook(String),
    /// The sheet with this index.
    Sheet(usize, String),
}

/// Every part, after its name.
pub struct Parts(pub Vec<(String, Part)>);

impl Parts {
    pub fn new(sheets: &[SheetDesign], styles: &Styles, properties: &Properties) -> Result<Parts> {
        let zip = empty_workbook(sheets, styles, properties).map_err(Error::failed)?;
        unzipped(&zip).map(Parts).map_err(Error::failed)
    }
}

fn empty_workbook(
    sheets: &[SheetDesign],
    styles: &Styles,
    properties: &Properties,
) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    workbook.set_zip_compression_level(1).set_properties(&document_properties(properties)?);
    styles.formats().for_each(|format| workbook.register_format(&format));
    for design in sheets {
        let sheet = workbook.add_worksheet().set_name(&design.name)?;
        for (column, &width) in design.widths.iter().enumerate() {
            sheet.set_column_width(column as u16, width)?;
        }
        if design.has_header {
            sheet.set_freeze_panes(1, 0)?.autofilter(
                0,
                0,
                STAND_IN_ROW - 1,
                design.widths.len() as u16 - 1,
            )?;
        }
    }
    workbook.save_to_buffer()
}

fn unzipped(zip: &[u8]) -> Result<Vec<(String, Part)>, Box<dyn std::error::Error>> {
    let archive = rawzip::ZipArchive::from_slice(zip)?;
    let (mut entries, mut parts) = (archive.entries(), Vec::new());
    while let Some(header) = entries.next_entry()? {
        let name = String::from_utf8(header.file_path().as_ref().to_vec())?;
        let deflated = archive.get_entry(header.wayfinder())?.data();
        let xml = String::from_utf8(sirocco::decompress(sirocco::Format::Deflate, deflated, usize::MAX)?)?;
        let part = match name.strip_prefix("xl/worksheets/sheet").and_then(|rest| rest.strip_suffix(".xml")) {
            Some(number) => Part::Sheet(number.parse::<usize>()? - 1, xml),
            None if name == "xl/workbook.xml" => Part::Workbook(xml),
            None => Part::Fixed(Deflated::new(xml.as_bytes())),
        };
        parts.push((name, part));
    }
    Ok(parts)
}

/// A sheet's XML before and after its rows, when they end at `last_row`.
pub fn sheet(xml: &str, columns: usize, last_row: u64) -> (String, String) {
    let (before, after) = xml.split_once("<sheetData/>").expect("an empty sheet has an empty sheetData");
    let corner = format!("{}{last_row}", column_letters(columns.saturating_sub(1) as u32));
    let dimension = if corner == "A1" { corner } else { format!("A1:{corner}") };
    (
        before.replacen("<dimension ref=\"A1\"/>", &format!("<dimension ref=\"{dimension}\"/>"), 1)
            + "<sheetData>",
        "</sheetData>".to_owned()
            + &after.replacen(&format!("{STAND_IN_ROW}\""), &format!("{last_row}\""), 1),
    )
}

/// `workbook.xml` with each filter's range ending at its sheet's last row.
pub fn workbook(xml: &str, last_rows: &[u64]) -> String {
    let with_last_row = |element: &str| {
        let sheet =
            element.rsplit_once("<definedName ")?.1.split_once("localSheetId=\"")?.1.split_once('"')?.0;
        let head = element.rsplit_once('$')?.0;
        Some(format!("{head}${}</definedName>", last_rows.get(sheet.parse::<usize>().ok()?)?))
    };
    xml.split_inclusive("</definedName>")
        .map(|element| with_last_row(element).unwrap_or_else(|| element.to_owned()))
        .collect()
}

fn document_properties(properties: &Properties) -> Result<DocProperties, XlsxError> {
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

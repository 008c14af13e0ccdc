//! What the workbook part and a table's part hold.

use super::{Element, Package, damaged};
use crate::diagnostic::{Error, Result};
use crate::range::Area;

/// The main part of an `.xlsx` or `.xlsm` workbook.
pub struct WorkbookPart {
    /// Its name in the package.
    pub name: String,
    pub root: Element,
}

/// A sheet, as the workbook part lists it.
pub struct ListedSheet {
    pub name: String,
    pub is_hidden: bool,
    /// The relationship that leads to its part.
    pub id: String,
}

pub struct DefinedName {
    pub name: String,
    /// The index of the sheet that it belongs to, unless it is the workbook's.
    pub scope: Option<usize>,
    pub formula: String,
}

/// An Excel table.
#[derive(Clone)]
pub struct TablePart {
    /// Its name in formulas, and that of its part.
    pub name: String,
    pub part: String,
    /// With its header and its totals.
    pub area: Area,
    pub has_header: bool,
    pub has_totals: bool,
    pub columns: Vec<Element>,
}

impl WorkbookPart {
    pub fn read(package: &Package, name: String) -> Result<WorkbookPart> {
        let mut xml = package.xml(&name)?;
        match xml.start()?.filter(|root| root.name() == "workbook") {
            Some(root) => Ok(WorkbookPart { root: xml.fill(root)?, name }),
            None => Err(Error::failed("this is not a workbook: it is another kind of Office document")),
        }
    }

    pub fn sheets(&self) -> impl Iterator<Item = ListedSheet> {
        let lists = self.root.children().filter(|list| list.name() != "extLst");
        lists.flat_map(Element::all).filter(|element| element.name() == "sheet").map(|sheet| ListedSheet {
            name: sheet.name_in("name"),
            is_hidden: sheet.string("state").to_lowercase().ends_with("hidden"),
            id: sheet.string("id"),
        })
    }

    pub fn names(&self) -> impl Iterator<Item = DefinedName> {
        self.root.list("definedNames").map(|name| DefinedName {
            name: name.name_in("name"),
            scope: name.number("localSheetId"),
            formula: name.text(),
        })
    }

    /// Whether its days count from 1904.
    pub fn is_1904(&self) -> bool {
        self.root.child("workbookPr").is_some_and(|settings| settings.flag("date1904"))
    }

    /// The namespace of the workbook's own parts, which differs in a strict workbook.
    pub fn namespace(&self) -> String {
        self.root.string(format!("xmlns:{}", self.root.prefix()).trim_end_matches(':'))
    }

    /// The namespace of relationships, which also starts their types.
    pub fn relationships_namespace(&self) -> &'static str {
        if self.is_strict() {
            "http://purl.oclc.org/ooxml/officeDocument/relationships"
        } else {
            "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
        }
    }

    pub fn is_strict(&self) -> bool {
        self.namespace().contains("purl.oclc.org")
    }
}

impl TablePart {
    /// The tables of the sheet whose part has this name.
    pub fn all_of(package: &Package, sheet: &str) -> Result<Vec<TablePart>> {
        let mut tables = Vec::new();
        for part in package.related(sheet, "table")? {
            if let Some(table) = package.xml(&part)?.find(&["table"])? {
                tables.push(TablePart::of(&table, part)?);
            }
        }
        Ok(tables)
    }

    /// From the XML of its part.
    pub fn of(table: &Element, part: String) -> Result<TablePart> {
        let name = if table.attribute("displayName").is_some() { "displayName" } else { "name" };
        Ok(TablePart {
            name: table.name_in(name),
            area: table.area().ok_or_else(|| damaged(format!("{part} has no range")))?,
            has_header: table.number::<u32>("headerRowCount") != Some(0),
            has_totals: table.number::<u32>("totalsRowCount").is_some_and(|rows| rows > 0),
            columns: table.list("tableColumns").cloned().collect(),
            part,
        })
    }

    /// The first row of its data, and how many there are.
    pub fn data_rows(&self) -> (u32, u32) {
        let first = self.area.first.row + u32::from(self.has_header);
        (first, (self.area.last.row + 1).saturating_sub(first + u32::from(self.has_totals)))
    }
}

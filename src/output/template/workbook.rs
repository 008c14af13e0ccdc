//! What a user's workbook holds: its sheets, tables and names.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::file::{self, WorkbookFile};
use super::pivots::Pivots;
use super::stale::Digest;
use super::tree::Tree;
use crate::diagnostic::{Place, Result};
use crate::ooxml::{Chunks, Package, damaged, unescape_excel};
use crate::range::Area;
use crate::table::temporal::START_OF_1904;

pub const CONTENT_TYPES: &str = "[Content_Types].xml";

/// The sheets that have cells. Those of Excel 4 macros use shared strings like any other.
const SHEET_KINDS: [&str; 3] = ["worksheet", "xlMacrosheet", "xlIntlMacrosheet"];

/// A workbook that rows are put into.
pub struct Workbook {
    pub file: WorkbookFile,
    /// The name of its main part, and what that holds.
    pub part: String,
    pub tree: Tree,
    /// The extension and the content type that a copy has.
    pub kind: (&'static str, &'static str),
    content_types: Tree,
    pub sheets: Vec<Sheet>,
    by_name: HashMap<String, usize>,
    pub pivots: Pivots,
}

pub struct Sheet {
    pub name: String,
    /// `None` for a sheet without cells, such as a chart's.
    pub part: Option<String>,
    pub is_visible: bool,
    pub tables: Vec<ExcelTable>,
    frame: OnceLock<Result<Tree>>,
    pub digest: OnceLock<Result<Digest>>,
}

#[derive(Clone)]
pub struct ExcelTable {
    pub name: String,
    pub part: String,
    /// With its header and its totals.
    pub area: Area,
    pub has_header: bool,
    pub has_totals: bool,
    pub columns: Vec<Tree>,
}

/// A whole part.
pub fn tree(package: &Package, part: &str) -> Result<Tree> {
    Tree::read(part, package.read_text(part)?)
}

/// An attribute that holds a name.
pub fn name_in(element: &Tree, attribute: &str) -> String {
    unescape_excel(&element.get(attribute).unwrap_or_default()).into_owned()
}

impl Workbook {
    pub fn open(file: WorkbookFile) -> Result<Workbook> {
        let package = file.package()?;
        let part = package
            .main_part()
            .ok()
            .filter(|part| !part.ends_with(".bin"))
            .ok_or_else(file::not_a_workbook)?;
        let (tree, content_types) = (tree(&package, &part)?, tree(&package, CONTENT_TYPES)?);
        let kind = content_types.children().find_map(|entry| file::kind_of_copy(&entry.get("ContentType")?));
        let kind = kind.ok_or_else(file::not_a_workbook)?;
        let worksheets =
            package.relationships(&part)?.into_iter().filter(|found| SHEET_KINDS.contains(&&*found.kind));
        let parts: HashMap<String, String> =
            worksheets.filter_map(|found| Some((found.id, found.part?))).collect();
        let sheets = tree
            .list("sheets")
            .map(|sheet| Sheet::new(&package, sheet, &parts))
            .collect::<Result<Vec<_>>>()?;
        let by_name =
            sheets.iter().enumerate().map(|(index, sheet)| (sheet.name.to_lowercase(), index)).collect();
        let pivots = Pivots::read(&package, &part, &sheets)?;
        Ok(Workbook { file, part, tree, kind, content_types, sheets, by_name, pivots })
    }

    /// The sheet with this name, in any letter case.
    pub fn sheet(&self, name: &str) -> Option<&Sheet> {
        self.by_name.get(&name.to_lowercase()).map(|&index| &self.sheets[index])
    }

    /// The sheets that have cells.
    pub fn worksheets(&self) -> impl Iterator<Item = &Sheet> {
        self.sheets.iter().filter(|sheet| sheet.part.is_some())
    }

    /// The parts whose content type ends in `ending`.
    pub fn parts_of_type(&self, ending: &str) -> impl Iterator<Item = String> {
        let is_wanted =
            move |entry: &&Tree| entry.get("ContentType").is_some_and(|name| name.ends_with(ending));
        self.content_types.children().filter(is_wanted).filter_map(|entry| entry.get("PartName"))
    }

    /// Whether its days count from 1904.
    pub fn is_1904(&self) -> bool {
        self.tree.child("workbookPr").is_some_and(|settings| settings.flag("date1904"))
    }

    /// The days by which its dates start after 1900's.
    pub fn day_shift(&self) -> i64 {
        if self.is_1904() { START_OF_1904 } else { 0 }
    }

    /// The namespace of its own parts, which differs in a strict workbook.
    pub fn namespace(&self) -> String {
        self.tree.get(format!("xmlns:{}", self.tree.prefix()).trim_end_matches(':')).unwrap_or_default()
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

    /// Where a sheet is, for messages.
    pub fn place(&self, sheet: &str) -> Place {
        Place { sheet: Some(sheet.to_owned()), ..Place::file(&self.file.entry.label) }
    }
}

impl Sheet {
    fn new(package: &Package, element: &Tree, parts: &HashMap<String, String>) -> Result<Sheet> {
        let part = element.relationship().and_then(|id| parts.get(&id)).cloned();
        let tables =
            part.as_ref().map(|part| package.related(part, "table")).transpose()?.unwrap_or_default();
        Ok(Sheet {
            name: name_in(element, "name"),
            part,
            is_visible: element.get("state").is_none_or(|state| state == "visible"),
            tables: tables.into_iter().map(|part| ExcelTable::read(package, part)).collect::<Result<_>>()?,
            frame: OnceLock::new(),
            digest: OnceLock::new(),
        })
    }

    /// The name of its part.
    pub fn part(&self) -> &str {
        self.part.as_deref().unwrap_or_default()
    }

    /// All of its XML but its rows.
    pub fn frame(&self, package: &Package) -> Result<&Tree> {
        let part = self.part();
        let read = || Tree::read(part, Chunks::open(package, part, "sheetData", "row")?.without_items()?);
        self.frame.get_or_init(read).as_ref().map_err(Clone::clone)
    }
}

/// The merged cells of a sheet, from its frame.
pub fn merged(frame: &Tree) -> Vec<Area> {
    frame.list("mergeCells").filter_map(|merge| merge.area()).collect()
}

impl ExcelTable {
    fn read(package: &Package, part: String) -> Result<ExcelTable> {
        let tree = tree(package, &part)?;
        let has_header = tree.number::<u32>("headerRowCount") != Some(0);
        let has_totals = tree.number::<u32>("totalsRowCount").is_some_and(|rows| rows > 0);

        Ok(ExcelTable {
            name: name_in(&tree, "displayName"),
            area: tree.area().ok_or_else(|| damaged(format!("{part} has no range")))?,
            has_header,
            has_totals,
            columns: tree.list("tableColumns").cloned().collect(),
            part,
        })
    }

    /// The first row of its data, and how many there are.
    pub fn data_rows(&self) -> (u32, u32) {
        let first = self.area.first.row + u32::from(self.has_header);
        (first, (self.area.last.row + 1).saturating_sub(first + u32::from(self.has_totals)))
    }
}

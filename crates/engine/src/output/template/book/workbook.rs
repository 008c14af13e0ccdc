//! What a user's workbook holds: its sheets, tables and names.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::file::{self, WorkbookFile};
use super::pivot_tables::Pivots;
use super::summary::SheetSummary;
use crate::diagnostic::{Place, Result};
use crate::ooxml::rows::plain;
use crate::ooxml::{Chunks, Element, Package, Relationship, TablePart, WorkbookPart, each_string};
use crate::range::{Area, CellRef};
use crate::table::temporal::START_OF_1904;

pub const CONTENT_TYPES: &str = "[Content_Types].xml";

/// The largest part that is kept once it has been read.
const MAX_KEPT: u64 = 256 << 10;

/// The sheets that have cells. Those of Excel 4 macros use shared strings like any other.
const SHEET_KINDS: [&str; 3] = ["worksheet", "xlMacrosheet", "xlIntlMacrosheet"];

/// A workbook that rows are put into.
pub struct Workbook {
    pub file: WorkbookFile,
    pub main: WorkbookPart,
    /// The extension and the content type that a copy has.
    pub kind: (&'static str, &'static str),
    /// The content type of each part that has one of its own.
    content_types: Vec<(String, String)>,
    /// The small parts that have been read, since every copy needs them again.
    documents: Mutex<HashMap<String, Arc<Element>>>,
    /// The main part's relationships.
    relationships: Vec<Relationship>,
    pub sheets: Vec<Sheet>,
    by_name: HashMap<String, usize>,
    pub pivots: Pivots,
}

pub struct Sheet {
    pub name: String,
    /// `None` for a sheet without cells, such as a chart's.
    pub part: Option<String>,
    pub is_visible: bool,
    pub tables: Vec<TablePart>,
    /// The parts of its drawings.
    pub drawings: Vec<String>,
    frame: OnceLock<Result<Element>>,
    summary: OnceLock<Result<SheetSummary>>,
}

impl Workbook {
    pub fn open(file: WorkbookFile) -> Result<Workbook> {
        let package = file.package()?;
        let part = package
            .main_part()
            .ok()
            .filter(|part| !part.ends_with(".bin"))
            .ok_or_else(file::not_a_workbook)?;
        let content_types = package.document(CONTENT_TYPES)?;
        let kind =
            content_types.children().find_map(|entry| file::kind_of_copy(&entry.attribute("ContentType")?));
        let kind = kind.ok_or_else(file::not_a_workbook)?;
        let relationships = package.relationships(&part)?;
        let worksheets = relationships.iter().filter(|found| SHEET_KINDS.contains(&&*found.kind));
        let parts: HashMap<String, String> =
            worksheets.filter_map(|found| Some((found.id.clone(), found.part.clone()?))).collect();
        let main = WorkbookPart::read(&package, part)?;
        let mut sheets = Vec::new();
        for listed in main.sheets() {
            let part = parts.get(&listed.id).cloned();
            let tables = part.as_ref().map_or(Ok(Vec::new()), |part| TablePart::all_of(&package, part))?;
            let drawings = part.as_ref().map_or(Ok(Vec::new()), |part| package.related(part, "drawing"))?;
            let (frame, summary) = Default::default();
            sheets.push(Sheet {
                name: listed.name,
                part,
                is_visible: !listed.is_hidden,
                tables,
                drawings,
                frame,
                summary,
            });
        }
        let by_name =
            sheets.iter().enumerate().map(|(index, sheet)| (sheet.name.to_lowercase(), index)).collect();
        let with_cells =
            sheets.iter().filter_map(|sheet| Some((sheet.name.as_str(), sheet.part.as_deref()?)));
        let pivots = Pivots::read(&package, &main.name, with_cells)?;
        let overrides = content_types.children().filter(|entry| entry.name() == "Override");
        let content_types =
            overrides.map(|entry| (entry.string("PartName"), entry.string("ContentType"))).collect();
        Ok(Workbook {
            file,
            main,
            kind,
            content_types,
            documents: Mutex::default(),
            relationships,
            sheets,
            by_name,
            pivots,
        })
    }

    /// The sheet with this name, in any letter case.
    pub fn sheet(&self, name: &str) -> Option<&Sheet> {
        self.index_of(name).map(|index| &self.sheets[index])
    }

    pub fn index_of(&self, sheet: &str) -> Option<usize> {
        self.by_name.get(&sheet.to_lowercase()).copied()
    }

    /// The sheets that have cells.
    pub fn worksheets(&self) -> impl Iterator<Item = &Sheet> {
        self.sheets.iter().filter(|sheet| sheet.part.is_some())
    }

    /// Its part of one kind, such as `styles`.
    pub fn related(&self, kind: &str) -> Result<Option<String>> {
        let package = self.file.package()?;
        let of_kind = self.relationships.iter().filter(|found| found.kind.eq_ignore_ascii_case(kind));
        Ok(of_kind.filter_map(|found| found.part.clone()).find(|part| package.part(part).is_some()))
    }

    /// Shows its shared strings to `visit` with their indexes, up to `last` at least.
    pub fn each_string(&self, last: usize, mut visit: impl FnMut(usize, &str)) -> Result<()> {
        let Some(part) = self.related("sharedStrings")? else { return Ok(()) };
        let (mut chunks, mut count) = (Chunks::open(&self.file.package()?, &part, "sst", "si")?, 0);
        while count <= last
            && let Some(chunk) = chunks.next_chunk()?
        {
            each_string(&plain(&part, chunk, chunks.prefix())?, &part, |text| {
                visit(count, text);
                count += 1;
            })?;
        }
        Ok(())
    }

    /// The text of the shared strings with these indexes.
    pub fn strings(&self, wanted: &BTreeSet<usize>) -> Result<HashMap<usize, String>> {
        let mut texts = HashMap::new();
        if let Some(&last) = wanted.last() {
            self.each_string(last, |index, text| {
                texts.extend(wanted.contains(&index).then(|| (index, text.to_owned())))
            })?;
        }
        Ok(texts)
    }

    /// The parts whose content type ends in `ending`.
    pub fn parts_of_type(&self, ending: &str) -> impl Iterator<Item = String> {
        self.content_types
            .iter()
            .filter(move |(_, kind)| kind.ends_with(ending))
            .map(|(part, _)| part.clone())
    }

    /// The content type that a part has of its own.
    pub fn content_type(&self, part: &str) -> Option<&str> {
        let is_its = |(name, _): &&(String, String)| name.trim_start_matches('/').eq_ignore_ascii_case(part);
        self.content_types.iter().find(is_its).map(|(_, kind)| kind.as_str())
    }

    /// An XML part, whole.
    pub fn document(&self, part: &str) -> Result<Arc<Element>> {
        let known = || self.documents.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(document) = known().get(part) {
            return Ok(Arc::clone(document));
        }
        let package = self.file.package()?;
        let document = Arc::new(package.document(part)?);
        if package.part(part).is_some_and(|part| part.size <= MAX_KEPT) {
            known().insert(part.to_owned(), Arc::clone(&document));
        }
        Ok(document)
    }

    /// The days by which its dates start after 1900's.
    pub fn day_shift(&self) -> i64 {
        if self.main.is_1904() { START_OF_1904 } else { 0 }
    }

    /// Where a sheet is, for messages.
    pub fn place(&self, sheet: &str) -> Place {
        Place { sheet: Some(sheet.to_owned()), ..Place::file(&self.file.entry.label) }
    }
}

impl Sheet {
    /// The name of its part.
    pub fn part(&self) -> &str {
        self.part.as_deref().unwrap_or_default()
    }

    /// What its cells use. Appending replaces no shared string, and so does not look for those.
    pub fn summary(&self, package: &Package, appends: bool) -> Result<&SheetSummary> {
        let read = || SheetSummary::read(package, self.part(), self.frame(package)?, appends);
        self.summary.get_or_init(read).as_ref().map_err(Clone::clone)
    }

    /// All of its XML but its rows.
    pub fn frame(&self, package: &Package) -> Result<&Element> {
        let part = self.part();
        let read = || Chunks::open(package, part, "sheetData", "row")?.frame();
        self.frame.get_or_init(read).as_ref().map_err(Clone::clone)
    }
}

/// The cells that an anchor lies over. One with a size in place of an end has just its first.
pub fn anchored_area(anchor: &Element) -> Option<Area> {
    let corner = |name: &str| {
        let index = |line: &str| anchor.child(name)?.child(line)?.text().trim().parse().ok();
        Some(CellRef::new(index("row")?, index("col")?))
    };
    let from = corner("from")?;
    Some(Area::between(from, corner("to").unwrap_or(from)))
}

/// The cells that a sheet's drawings lie over.
pub fn drawn_areas(package: &Package, sheet: &Sheet) -> Result<Vec<Area>> {
    let mut areas = Vec::new();
    for part in &sheet.drawings {
        let drawing = package.document(part)?;
        let anchors = drawing.all().into_iter().filter(|element| element.name().ends_with("Anchor"));
        areas.extend(anchors.filter_map(anchored_area));
    }
    Ok(areas)
}

/// The merged cells of a sheet, from its frame.
pub fn merged(frame: &Element) -> Vec<Area> {
    frame.list("mergeCells").filter_map(|merge| merge.area()).collect()
}

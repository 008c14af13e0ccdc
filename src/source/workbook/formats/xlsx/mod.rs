//! `.xlsx` and `.xlsm` workbooks, transitional or strict.

mod plain;
mod scan;
mod stream;

use std::collections::HashMap;
use std::io::BufReader;
use std::sync::Arc;

use super::numbers::Styles;
use super::office::Office;
use super::strings::Strings;
use super::{
    Book, Cells, Comment, Comments, Extras, Hyperlink, Name, Outline, Properties, Sheet, Table, page,
};
use crate::diagnostic::{Error, Result};
use crate::ooxml::{Chunks, Element, Package, Xml, unescape_excel};
use crate::range::{Area, Block};

/// The calculation engine that XlsxWriter and its relatives claim. They have none, and store 0 for a
/// result that they were not given.
const NO_ENGINE: &str = "124519";

pub struct Xlsx {
    office: Office,
    names: Vec<Name>,
    styles: Arc<Styles>,
    strings: Arc<Strings>,
    is_uncalculated: bool,
}

impl Xlsx {
    pub fn open(package: Package, main: String) -> Result<Self> {
        let mut xml = package.xml(&main)?;
        if xml.start()?.is_none_or(|root| root.name() != "workbook") {
            return Err(Error::failed("this is not a workbook: it is another kind of Office document"));
        }
        let mut office = Office::new(package, &main)?;
        let (mut names, mut from_1904, mut is_uncalculated) = (Vec::new(), false, false);
        while let Some(element) = xml.find(&["workbookPr", "sheet", "definedName", "calcPr", "extLst"])? {
            let name = unescape_excel(&element.string("name")).into_owned();
            match element.name() {
                "workbookPr" => from_1904 |= element.flag("date1904"),
                "calcPr" => {
                    is_uncalculated = element.flag("fullCalcOnLoad") && element.string("calcId") == NO_ENGINE
                }
                "sheet" => {
                    let hidden = element
                        .attribute("state")
                        .is_some_and(|state| state.to_lowercase().ends_with("hidden"));
                    office.add_sheet(name, hidden, &element.string("id"));
                }
                "definedName" => names.push((name, element.number("localSheetId"), element.text())),
                _ => {}
            }
        }
        let named = |(name, scope, text): (String, _, String)| {
            Name::new(&name, scope, Block::parse_list(text.trim_start_matches('=')))
        };
        let names = names.into_iter().map(named).collect();
        let styles = Arc::new(read_styles(&office, from_1904)?);
        let (package, part) =
            (office.package.clone(), office.part("sharedStrings").unwrap_or("xl/sharedStrings.xml"));
        let strings = Arc::new(Strings::new(scan::shared_strings(package, part.to_owned())));
        Ok(Xlsx { office, names, styles, strings, is_uncalculated })
    }

    fn chunks(&self, sheet: usize) -> Result<Chunks> {
        Chunks::open(&self.office.package, self.office.sheet_part(sheet)?, "sheetData", "row")
    }
}

fn read_styles(office: &Office, from_1904: bool) -> Result<Styles> {
    let (mut formats, mut codes) = (Vec::new(), HashMap::new());
    if let Some(part) = office.part("styles") {
        let mut xml = office.package.xml(part)?;
        while let Some(element) = xml.start()? {
            let id = || element.number("numFmtId").unwrap_or(0);
            match (xml.parent(), element.name()) {
                ("numFmts", "numFmt") => drop(codes.insert(id(), element.string("formatCode"))),
                ("cellXfs", "xf") => formats.push(id()),
                _ => {}
            }
        }
    }
    Ok(Styles::new(&formats, codes, from_1904))
}

fn area(element: &Element) -> Option<Area> {
    Area::parse(&element.attribute("ref")?)
}

impl Book for Xlsx {
    fn sheets(&self) -> &[Sheet] {
        &self.office.sheets
    }

    fn names(&self) -> &[Name] {
        &self.names
    }

    fn tables(&self, sheet: usize) -> Result<Vec<Table>> {
        let mut tables = Vec::new();
        self.office.each(self.office.parts_of(sheet, "table")?, &["table"], |table| {
            let Some(area) = area(&table) else { return };
            let name = table.attribute("displayName").map_or_else(|| table.string("name"), String::from);
            let rows = |name, usual| table.number(name).unwrap_or(usual);
            let columns = table.child("tableColumns").into_iter().flat_map(Element::children);
            tables.push(Table {
                columns: columns.map(|column| unescape_excel(&column.string("name")).into_owned()).collect(),
                ..Table::new(name, area, rows("headerRowCount", 1), rows("totalsRowCount", 0))
            });
        })?;
        Ok(tables)
    }

    fn cells(&self, sheet: usize, formulas: bool) -> Result<Cells> {
        let chunks = self.chunks(sheet)?;
        let mut outline = Outline { size: chunks.size(), ..Outline::default() };
        let mut xml = Xml::new(self.office.sheet_part(sheet)?, chunks.head());
        while let Some(element) = xml.start()?.filter(|element| element.name() != "sheetData") {
            let column = |name| element.number(name).unwrap_or(1_u32).saturating_sub(1);
            match element.name() {
                "dimension" => outline.dimension = area(&element),
                "col" if element.flag("hidden") => {
                    outline.hidden_columns.insert(column("min")..=column("max"))
                }
                _ => {}
            }
        }
        let context = scan::Context {
            styles: Arc::clone(&self.styles),
            strings: Arc::clone(&self.strings),
            formulas,
            is_uncalculated: self.is_uncalculated,
        };
        Ok(Cells { outline, pieces: Box::new(stream::Stream::new(chunks, context)) })
    }

    fn extras(&self, sheet: usize) -> Result<Extras> {
        let mut xml =
            Xml::new(self.office.sheet_part(sheet)?, BufReader::new(self.chunks(sheet)?.without_items()?));
        let mut extras = Extras::default();
        while let Some(element) = xml.start()? {
            // Custom views, which lie deeper, have headers of their own.
            match (xml.ancestors().len(), element.name(), area(&element)) {
                (2, "mergeCell", Some(area)) => extras.merges.push(area),
                (2, "hyperlink", Some(area)) => {
                    let text = |name| unescape_excel(&element.string(name)).into_owned();
                    extras.links.push(Hyperlink {
                        area,
                        target: text("id"),
                        location: text("location"),
                        label: text("display"),
                    });
                }
                (2, name @ ("oddHeader" | "oddFooter"), _) => {
                    let sections = if name == "oddHeader" { &mut extras.header } else { &mut extras.footer };
                    *sections = page::sections(&unescape_excel(&xml.fill(element)?.text()));
                }
                _ => {}
            }
        }
        self.office.resolve_links(sheet, &mut extras.links)?;
        Ok(extras)
    }

    fn comments(&self, sheet: usize) -> Result<Comments> {
        let (mut authors, mut notes) = (Vec::new(), Comments::new());
        self.office.each(self.office.parts_of(sheet, "comments")?, &["author", "comment"], |element| {
            match area(&element) {
                None => authors.push(unescape_excel(&element.text()).into_owned()),
                Some(area) => {
                    let author = element
                        .number("authorId")
                        .and_then(|id: usize| authors.get(id))
                        .cloned()
                        .unwrap_or_default();
                    notes.insert(
                        area.first,
                        Comment {
                            author,
                            text: element.child("text").map(Element::rich_text).unwrap_or_default(),
                        },
                    );
                }
            }
        })?;
        self.office.with_threads(sheet, notes)
    }

    fn properties(&self) -> Result<Properties> {
        self.office.properties()
    }

    fn styles(&self) -> &Styles {
        &self.styles
    }
}

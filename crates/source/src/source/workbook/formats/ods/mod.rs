//! `.ods` spreadsheets. All sheets share one part, so they are loaded together.

mod content;
mod row;
mod sheet;
mod styles;
mod text;

use std::collections::HashMap;

use super::loaded::Room;
use super::{Book, Cells, Comments, Extras, Name, Properties, Sheet, Styles, Table, Value};
use crate::diagnostic::{Error, Result};
use crate::job::Property;
use crate::ooxml::{Element, Package, Xml};
use crate::range::{Block, CellRef};
use content::Content;
use row::Row;
use sheet::Worksheet;
use styles::StyleNumbers;

pub struct Ods {
    package: Package,
    sheets: Vec<Sheet>,
    worksheets: Vec<Worksheet>,
    names: Vec<Name>,
    /// Database ranges, which are what Excel's tables are saved as, with their sheets.
    tables: Vec<(Option<String>, Table)>,
    styles: Styles,
}

impl Ods {
    pub fn open(package: Package, with_looks: bool) -> Result<Self> {
        let mut xml = Xml::new("content.xml", Content::new(package.read_text("content.xml")?, !with_looks));
        let (sheets, worksheets, names, tables, styles) = Default::default();
        let mut book = Ods { package, sheets, worksheets, names, tables, styles };
        let (mut styles, mut room, mut numbers) = (HashMap::new(), Room::default(), StyleNumbers::default());
        if with_looks && let Some(named) = book.find("styles.xml", "styles", |_| true)? {
            named.children().for_each(|style| numbers.define(style));
        }
        while let Some(element) = xml.start()? {
            match (xml.parent(), element.name(), book.worksheets.last_mut()) {
                ("body", other, _) if other != "spreadsheet" => {
                    return Err(Error::failed(
                        "this is not a workbook: it is another kind of OpenDocument file",
                    ));
                }
                (_, "style", _) if element.string("family") == "table" => {
                    drop(styles.insert(element.string("name"), xml.fill(element)?))
                }
                (_, "style", _) if with_looks => numbers.define(&xml.fill(element)?),
                ("spreadsheet", "table", _) => {
                    book.add_sheet(&element, styles.get(&element.string("style-name")))
                }
                (_, "table-column", Some(sheet)) => sheet.add_columns(&element),
                (_, "table-row", Some(sheet)) => {
                    sheet.add_rows(&Row::of(&xml.fill(element)?, with_looks), &mut room, &mut numbers)?
                }
                (_, "run", Some(sheet)) => {
                    let rows = xml.source().rows(element.number("n").unwrap_or_default())?;
                    rows.iter().try_for_each(|row| sheet.add_rows(row, &mut room, &mut numbers))?
                }
                (_, "named-range" | "named-expression", _) => {
                    let is_local = xml.ancestors().iter().any(|name| name == "table");
                    let scope = book.sheets.len().checked_sub(1).filter(|_| is_local);
                    let blocks = blocks(&element.string("cell-range-address"));
                    book.names.push(Name::new(&element.string("name"), scope, blocks));
                }
                (_, "database-range", _) => book.add_table(&element),
                // Charts and links to other files hold rows that are on no sheet.
                (_, "shapes" | "dde-links" | "tracked-changes", _) => drop(xml.fill(element)?),
                _ => {}
            }
        }
        book.worksheets.iter_mut().try_for_each(|sheet| sheet.loaded.end_piece())?;
        book.styles = numbers.into_styles(with_looks);
        Ok(book)
    }

    fn add_sheet(&mut self, table: &Element, style: Option<&Element>) {
        let properties = style.and_then(|style| style.child("table-properties"));
        let hidden = properties.is_some_and(|properties| properties.string("display") == "false");
        self.sheets.push(Sheet { name: table.string("name"), hidden, has_cells: true });
        self.worksheets
            .push(Worksheet::new(style.map(|style| style.string("master-page-name")).unwrap_or_default()));
    }

    fn add_table(&mut self, range: &Element) {
        let name = range.string("name");
        if let Some([block]) = blocks(&range.string("target-range-address")).as_deref()
            && !name.starts_with("__Anonymous")
        {
            let header_rows = (range.string("contains-header") != "false").into();
            self.tables.push((block.sheet.clone(), Table::new(name, block.area, header_rows, 0)));
        }
    }

    /// The first element called `name` that `wanted` accepts, in a part that may be missing.
    fn find(&self, part: &str, name: &str, wanted: impl Fn(&Element) -> bool) -> Result<Option<Element>> {
        let Some(mut xml) = self.package.part(part).map(|_| self.package.xml(part)).transpose()? else {
            return Ok(None);
        };
        std::iter::from_fn(|| xml.find(&[name]).transpose())
            .find(|found| found.as_ref().map_or(true, &wanted))
            .transpose()
    }
}

/// Whether a package is an OpenDocument file with a password.
pub fn is_encrypted(package: &Package) -> Result<bool> {
    let manifest = "META-INF/manifest.xml";
    Ok(package.part(manifest).is_some() && package.xml(manifest)?.find(&["encryption-data"])?.is_some())
}

/// Reads `$'Q1 2024'.$A$1:.$G$8`, where the second corner may repeat the sheet.
fn blocks(address: &str) -> Option<Vec<Block>> {
    let (from, to) = address.split_once(':').unwrap_or((address, address));
    let ((sheet, first), (_, last)) = (from.rsplit_once('.')?, to.rsplit_once('.')?);
    Block::parse_list(&format!("{}!{first}:{last}", sheet.trim_start_matches('$')))
}

impl Book for Ods {
    fn sheets(&self) -> &[Sheet] {
        &self.sheets
    }

    fn names(&self) -> &[Name] {
        &self.names
    }

    fn tables(&self, sheet: usize) -> Result<Vec<Table>> {
        let on_sheet = self.tables.iter().filter(|(on, _)| on.as_ref() == Some(&self.sheets[sheet].name));
        Ok(on_sheet.map(|(_, table)| table.clone()).collect())
    }

    fn cells(&self, sheet: usize, _formulas: bool) -> Result<Cells> {
        Ok(self.worksheets[sheet].loaded.cells())
    }

    fn extras(&self, sheet: usize) -> Result<Extras> {
        let Worksheet { loaded, page_style, .. } = &self.worksheets[sheet];
        let page = self.find("styles.xml", "master-page", |page| page.string("name") == *page_style)?;
        let sections =
            |name| page.as_ref().and_then(|page| page.child(name)).map(text::sections).unwrap_or_default();
        Ok(Extras { header: sections("header"), footer: sections("footer"), ..loaded.extras.clone() })
    }

    fn comments(&self, sheet: usize) -> Result<Comments> {
        Ok(self.worksheets[sheet].loaded.comments.clone())
    }

    fn properties(&self) -> Result<Properties> {
        let (mut properties, mut keywords) = (Properties::default(), Vec::new());
        for element in self.find("meta.xml", "meta", |_| true)?.iter().flat_map(Element::children) {
            let (name, text) = (element.string("name"), element.text());
            match (element.name(), name.as_str()) {
                ("initial-creator", _) => properties.set(Property::Authors, &text),
                ("description", _) => properties.set(Property::Comments, &text),
                ("creation-date", _) => properties.set(Property::Created, &text),
                ("editing-cycles", _) => properties.set(Property::Revision, &text),
                ("subject", _) => properties.set(Property::Subject, &text),
                ("title", _) => properties.set(Property::Title, &text),
                ("keyword", _) => keywords.push(text.clone()),
                // The format has no place of its own for these three.
                ("user-defined", "Company") => properties.set(Property::Company, &text),
                ("user-defined", "Manager") => properties.set(Property::Manager, &text),
                ("user-defined", "Category" | "category" | "OOXMLCorePropCategory") => {
                    properties.set(Property::Category, &text)
                }
                _ => {}
            }
            if element.name() == "user-defined" {
                properties.custom.push((name, Value::typed(&element.string("value-type"), &text)));
            }
        }
        properties.set(Property::Keywords, &keywords.join(", "));
        Ok(properties)
    }

    fn styles(&self) -> &Styles {
        &self.styles
    }

    fn shown(&self, sheet: usize, at: CellRef) -> Option<&str> {
        self.worksheets[sheet].shown.get(&at).map(String::as_str)
    }
}

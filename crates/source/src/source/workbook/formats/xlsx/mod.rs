//! `.xlsx` and `.xlsm` workbooks, transitional or strict.

mod pictures;
mod scan;
mod stream;

use std::collections::HashMap;
use std::io::BufReader;
use std::sync::Arc;

use super::looks;
use super::office::Office;
use super::strings::Strings;
use super::styles::Styles;
use super::{
    Book, Cells, Comment, Comments, Extras, Hyperlink, Name, Outline, Properties, Sheet, Table, page,
};
use crate::diagnostic::Result;
use crate::ooxml::{Chunks, Element, Package, TablePart, WorkbookPart, Xml, unescape_excel};
use crate::range::Block;

pub struct Xlsx {
    office: Office,
    names: Vec<Name>,
    styles: Arc<Styles>,
    strings: Arc<Strings>,
    is_uncalculated: bool,
    pictures: Arc<[bool]>,
}

impl Xlsx {
    pub fn open(package: Package, main: String, with_looks: bool) -> Result<Self> {
        let workbook = WorkbookPart::read(&package, main)?;
        let mut office = Office::new(package, &workbook.name)?;
        for sheet in workbook.sheets() {
            office.add_sheet(sheet.name, sheet.is_hidden, &sheet.id);
        }
        let mut names = Vec::new();
        for name in workbook.names() {
            names.push(Name::new(
                &name.name,
                name.scope,
                Block::parse_list(name.formula.trim_start_matches('=')),
            ));
        }
        let needs_calculating = |calculation: &Element| {
            calculation.flag("fullCalcOnLoad")
                || calculation.attribute("calcCompleted").is_some() && !calculation.flag("calcCompleted")
        };
        let is_uncalculated = workbook.root.child("calcPr").is_some_and(needs_calculating);
        let looks = if with_looks { looks::of_styles(&office)? } else { Vec::new() };
        let styles = Arc::new(read_styles(&office, workbook.is_1904())?.with_looks(looks));
        let pictures = pictures::read(&office)?.into();
        let (package, part) =
            (office.package.clone(), office.part("sharedStrings").unwrap_or("xl/sharedStrings.xml"));
        let strings = Arc::new(Strings::new(scan::shared_strings(package, part.to_owned())));
        Ok(Xlsx { office, names, styles, strings, is_uncalculated, pictures })
    }

    fn chunks(&self, sheet: usize) -> Result<Chunks> {
        Chunks::open(&self.office.package, self.office.sheet_part(sheet)?, "sheetData", "row")
    }
}

fn read_styles(office: &Office, from_1904: bool) -> Result<Styles> {
    let (mut formats, mut codes) = (Vec::new(), HashMap::new());
    let (mut bold_fonts, mut bold) = (Vec::new(), Vec::new());
    if let Some(part) = office.part("styles") {
        let mut xml = office.package.xml(part)?;
        while let Some(element) = xml.start()? {
            let id = || element.number("numFmtId").unwrap_or(0);
            match (xml.parent(), element.name()) {
                ("numFmts", "numFmt") => drop(codes.insert(id(), element.string("formatCode"))),
                ("fonts", "font") => {
                    let font = xml.fill(element)?;
                    bold_fonts
                        .push(font.child("b").is_some_and(|b| b.attribute("val").is_none() || b.flag("val")));
                }
                ("cellXfs", "xf") => {
                    formats.push(id());
                    bold.push(
                        element.number("fontId").and_then(|font: usize| bold_fonts.get(font)) == Some(&true),
                    );
                }
                _ => {}
            }
        }
    }
    Ok(Styles::new(&formats, codes, from_1904).with_bold(bold))
}

impl Book for Xlsx {
    fn sheets(&self) -> &[Sheet] {
        &self.office.sheets
    }

    fn names(&self) -> &[Name] {
        &self.names
    }

    fn tables(&self, sheet: usize) -> Result<Vec<Table>> {
        let listed = |table: TablePart| Table {
            columns: table.columns.iter().map(|column| column.name_in("name")).collect(),
            ..Table::new(table.name, table.area, table.has_header.into(), table.has_totals.into())
        };
        let tables = TablePart::all_of(&self.office.package, self.office.sheet_part(sheet)?)?;
        Ok(tables.into_iter().map(listed).collect())
    }

    fn cells(&self, sheet: usize, formulas: bool) -> Result<Cells> {
        let chunks = self.chunks(sheet)?;
        let mut outline = Outline { size: chunks.size(), ..Outline::default() };
        let mut xml = Xml::new(self.office.sheet_part(sheet)?, chunks.head());
        while let Some(element) = xml.start()?.filter(|element| element.name() != "sheetData") {
            let column = |name| element.number(name).unwrap_or(1_u32).saturating_sub(1);
            match element.name() {
                "dimension" => outline.dimension = element.area(),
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
            pictures: Arc::clone(&self.pictures),
        };
        Ok(Cells { outline, pieces: Box::new(stream::Stream::new(chunks, context)) })
    }

    fn extras(&self, sheet: usize) -> Result<Extras> {
        let mut xml =
            Xml::new(self.office.sheet_part(sheet)?, BufReader::new(self.chunks(sheet)?.without_items()?));
        let mut extras = Extras::default();
        while let Some(element) = xml.start()? {
            // Custom views, which lie deeper, have headers of their own.
            match (xml.ancestors().len(), element.name(), element.area()) {
                (2, "mergeCell", Some(area)) => extras.merges.push(area),
                (2, "hyperlink", Some(area)) => {
                    extras.links.push(Hyperlink {
                        area,
                        target: element.name_in("id"),
                        location: element.name_in("location"),
                        label: element.name_in("display"),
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
            match element.area() {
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

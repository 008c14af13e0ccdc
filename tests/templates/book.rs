//! Makes workbooks from XML, and reads them back, holding them to the rules that Excel enforces.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Write;

use quick_xml::escape::unescape;
use quick_xml::events::Event;
use rust_xlsxwriter::{Workbook, Worksheet, XlsxError};

use crate::common::parts;

pub const MAIN: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
pub const RELATIONSHIPS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
pub const SHEET: &str = "xl/worksheets/sheet1.xml";
const SHEET_ORDER: &str = "sheetPr dimension sheetViews sheetFormatPr cols sheetData sheetProtection autoFilter sortState \
    mergeCells conditionalFormatting dataValidations hyperlinks pageMargins pageSetup headerFooter rowBreaks drawing legacyDrawing tableParts extLst";
const WORKBOOK_ORDER: &str = "fileVersion workbookPr bookViews sheets definedNames calcPr pivotCaches";

/// A workbook whose first sheet, Data, holds `grid`: rows apart by `/`, cells by `|`.
pub fn workbook(grid: &str) -> Workbook {
    let mut workbook = Workbook::new();
    add_sheet(&mut workbook, "Data", grid);
    workbook
}

pub fn add_sheet<'a>(workbook: &'a mut Workbook, name: &str, grid: &str) -> &'a mut Worksheet {
    let sheet = workbook.add_worksheet().set_name(name).unwrap();
    for (row, cells) in (0..).zip(grid.split(" / ")) {
        for (column, text) in (0..).zip(cells.split('|')).filter(|(_, text)| !text.is_empty()) {
            match text.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number),
                _ if text.starts_with('=') => {
                    sheet.write_formula(row, column, rust_xlsxwriter::Formula::new(text).set_result("7777"))
                }
                _ => sheet.write(row, column, text),
            }
            .unwrap();
        }
    }
    sheet
}

/// The bytes of such a workbook, after `adorn` has had its sheet.
pub fn template(
    grid: &str,
    adorn: impl FnOnce(&mut Worksheet) -> Result<&mut Worksheet, XlsxError>,
) -> Vec<u8> {
    let mut workbook = workbook(grid);
    adorn(workbook.worksheet_from_index(0).unwrap()).unwrap();
    workbook.save_to_buffer().unwrap()
}

pub fn plain(grid: &str) -> Vec<u8> {
    workbook(grid).save_to_buffer().unwrap()
}

/// A workbook with edits, each a part, a text in it and its replacement. With no text, the
/// replacement is the whole part. Its parts are stored, not deflated.
pub fn edited(zip: &[u8], edits: &[(&str, &str, &str)]) -> Vec<u8> {
    let mut all: BTreeMap<String, Vec<u8>> = parts(zip).into_iter().collect();
    for &(part, old, new) in edits {
        let content = all.entry(part.to_owned()).or_default();
        let text = String::from_utf8_lossy(content);
        assert!(text.contains(old), "{old} is not in {text}");
        *content = if old.is_empty() { new.to_owned() } else { text.replace(old, new) }.into();
    }
    let mut writer = rawzip::ZipArchiveWriter::new(Vec::new());
    for (name, content) in all {
        let (mut entry, _) = writer.new_file(name.as_str()).start().unwrap();
        entry.write_all(&content).unwrap();
        entry
            .finish(rawzip::DataDescriptorOutput::new(crc32fast::hash(&content), content.len() as u64))
            .unwrap();
    }
    writer.finish().unwrap()
}

/// The parts whose packed bytes differ between two workbooks, or that only one has. Of a workbook
/// whose parts are stored, it is their contents.
pub fn changed_parts(a: &[u8], b: &[u8]) -> Vec<String> {
    let is_stored = a[8] == 0;
    let packed = |zip| {
        if is_stored {
            return parts(zip).into_iter().collect();
        }
        let archive = rawzip::ZipArchive::from_slice(zip).unwrap();
        let (mut entries, mut all) = (archive.entries(), HashSet::new());
        while let Some(header) = entries.next_entry().unwrap() {
            let name = String::from_utf8_lossy(header.file_path().as_ref()).into_owned();
            all.insert((name, archive.get_entry(header.wayfinder()).unwrap().data().to_vec()));
        }
        all
    };
    let (a, b) = (packed(a), packed(b));
    let names: std::collections::BTreeSet<String> =
        a.symmetric_difference(&b).map(|(name, _)| name.clone()).collect();
    names.into_iter().collect()
}

#[derive(Default)]
pub struct Element {
    name: String,
    depth: usize,
    attributes: HashMap<String, String>,
    text: String,
}

impl Element {
    pub fn get(&self, name: &str) -> &str {
        self.attributes.get(name).map_or("", String::as_str)
    }
}

fn elements(xml: &str) -> Vec<Element> {
    let mut reader = quick_xml::NsReader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut all, mut open) = (Vec::<Element>::new(), Vec::new());
    loop {
        match reader.read_resolved_event().expect("parts are well-formed") {
            (namespace, Event::Start(tag)) => {
                assert!(
                    matches!(namespace, quick_xml::name::ResolveResult::Bound(_)),
                    "{tag:?} has no namespace"
                );
                let attributes = tag.attributes().map(Result::unwrap);
                let attributes = attributes
                    .map(|it| (it.key.0.to_owned(), unescape(&it.value).unwrap().into_owned()))
                    .collect();
                all.push(Element {
                    name: tag.local_name().into_inner().to_owned(),
                    depth: open.len(),
                    attributes,
                    ..Element::default()
                });
                open.push(all.len() - 1);
            }
            (_, Event::End(_)) => drop(open.pop()),
            (_, Event::Text(text)) if !open.is_empty() => all[open[open.len() - 1]].text += &text,
            (_, Event::GeneralRef(name)) => {
                all[open[open.len() - 1]].text += &unescape(&format!("&{};", &*name)).unwrap()
            }
            (_, Event::Eof) => break,
            _ => {}
        }
    }
    assert!(open.is_empty());
    all
}

/// A reference's row and column, from 0.
fn place(reference: &str) -> (usize, usize) {
    let (letters, row) = reference.split_at(reference.find(|c: char| c.is_ascii_digit()).unwrap());
    (
        row.parse::<usize>().unwrap() - 1,
        letters.bytes().fold(0, |sum, letter| sum * 26 + usize::from(letter - b'@')) - 1,
    )
}

/// A workbook's parts.
pub struct Book(BTreeMap<String, (String, Vec<Element>)>);

impl Book {
    #[track_caller]
    pub fn checked(zip: &[u8]) -> Book {
        let mut book = Book(BTreeMap::new());
        for (name, content) in parts(zip) {
            let text = String::from_utf8_lossy(&content).into_owned();
            let elements =
                if name.ends_with(".xml") || name.ends_with(".rels") { elements(&text) } else { Vec::new() };
            assert!(book.0.insert(name, (text, elements)).is_none(), "a part is there twice");
        }
        book.values("[Content_Types].xml", "Override", "PartName")
            .iter()
            .for_each(|part| assert!(book.has(&part[1..]), "{part}"));
        book.check_order("xl/workbook.xml", WORKBOOK_ORDER);
        for name in book.0.keys() {
            match name.split_once("_rels/") {
                Some((folder, _)) => book.check_relationships(name, folder),
                None if name.starts_with("xl/worksheets/") => book.check_sheet(name),
                None => {}
            }
        }
        book
    }

    fn check_relationships(&self, part: &str, folder: &str) {
        let ids = self.values(part, "Relationship", "Id");
        assert_eq!(ids.iter().collect::<HashSet<_>>().len(), ids.len());
        for target in self
            .all(part, "Relationship")
            .filter(|it| it.get("TargetMode").is_empty())
            .map(|it| it.get("Target"))
        {
            let target =
                target.strip_prefix("../").map_or(format!("{folder}{target}"), |rest| format!("xl/{rest}"));
            let target = target.split_once("//").map_or(target.as_str(), |(_, absolute)| absolute);
            assert!(self.has(target), "{part} points at {target}");
        }
    }

    fn check_order(&self, part: &str, order: &str) {
        let children = self.0[part].1.iter().filter(|it| it.depth == 1);
        let positions =
            children.map(|it| order.split_whitespace().position(|name| name == it.name).expect(&it.name));
        assert!(positions.is_sorted(), "{}", self.xml(part));
    }

    fn check_sheet(&self, part: &str) {
        self.check_order(part, SHEET_ORDER);
        let styles = self
            .values("xl/styles.xml", "cellXfs", "count")
            .first()
            .map_or(1, |count| count.parse().unwrap());
        let corner = place(self.values(part, "dimension", "ref")[0].rsplit(':').next().unwrap());
        let (mut row, mut last) = (None, None);
        for element in &self.0[part].1 {
            if element.name == "row" {
                let next = Some(element.get("r").parse::<usize>().unwrap() - 1);
                assert!(std::mem::replace(&mut row, next) < next, "rows are in order");
            } else if element.name == "c" {
                let here = place(element.get("r"));
                assert!(last.replace(here) < Some(here) && Some(here.0) == row, "cells are in order");
                assert!(here.0 <= corner.0 && here.1 <= corner.1, "the dimension covers {here:?}");
                assert!(element.get("s").parse().unwrap_or(0) < styles);
            }
        }
        let columns =
            self.all(part, "col").map(|it| ["min", "max"].map(|end| it.get(end).parse::<u32>().unwrap()));
        assert!(columns.is_sorted_by(|a, b| a[1] < b[0]), "columns do not overlap");
    }

    pub fn has(&self, part: &str) -> bool {
        self.0.contains_key(part)
    }

    pub fn xml(&self, part: &str) -> &str {
        &self.0[part].0
    }

    pub fn all<'a>(&'a self, part: &str, name: &'a str) -> impl Iterator<Item = &'a Element> + use<'a> {
        self.0.get(part).into_iter().flat_map(|part| &part.1).filter(move |element| element.name == name)
    }

    /// An attribute of each element with this name, or for `""` its text.
    pub fn values<'a>(&'a self, part: &str, name: &'a str, attribute: &str) -> Vec<&'a str> {
        self.all(part, name)
            .map(|it| if attribute.is_empty() { &it.text } else { it.get(attribute) })
            .collect()
    }

    /// The parts that hold a text.
    pub fn parts_with(&self, text: &str) -> Vec<&str> {
        self.0.iter().filter(|(_, (xml, _))| xml.contains(text)).map(|(name, _)| name.as_str()).collect()
    }

    /// The cells of the sheet with this number, spelt as for [`workbook`]. A result that the
    /// formula had in that workbook follows it after `→`; others are in [`Book::results`].
    pub fn grid(&self, sheet: u32) -> String {
        let strings = self.values("xl/sharedStrings.xml", "t", "");
        let (mut rows, mut at, mut is_shared) = (Vec::<Vec<String>>::new(), (0, 0), false);
        for element in
            self.0[&format!("xl/worksheets/sheet{sheet}.xml")].1.iter().take_while(|it| it.name != "extLst")
        {
            let text = match element.name.as_str() {
                "f" => format!("={}", element.text),
                "v" if is_shared => strings[element.text.parse::<usize>().unwrap()].to_owned(),
                "v" | "t" => element.text.clone(),
                "c" => {
                    (at, is_shared) = (place(element.get("r")), element.get("t") == "s");
                    continue;
                }
                _ => continue,
            };
            rows.resize(at.0 + 1, Vec::new());
            rows[at.0].resize(at.1 + 1, String::new());
            let cell = &mut rows[at.0][at.1];
            if cell.is_empty() {
                *cell = text;
            } else if text == "7777" || at.0 == 0 && text == "v" {
                *cell = format!("{cell}→{text}");
            }
        }
        rows.iter().map(|row| row.join("|")).collect::<Vec<_>>().join(" / ")
    }

    /// The stored results of the formulas of the sheet with this number: `C2=5 C3=10`.
    pub fn results(&self, sheet: u32) -> String {
        let elements = &self.0[&format!("xl/worksheets/sheet{sheet}.xml")].1;
        let is_result = |it: &&[Element]| it[1].name == "f" && it[2].name == "v";
        let results =
            elements.windows(3).filter(is_result).map(|it| format!("{}={}", it[0].get("r"), it[2].text));
        results.collect::<Vec<_>>().join(" ")
    }

    /// An attribute of the format of a cell of a sheet.
    pub fn format<'a>(&'a self, sheet: &str, cell: &str, attribute: &str) -> &'a str {
        let style =
            self.all(sheet, "c").find(|it| it.get("r") == cell).expect(cell).get("s").parse().unwrap_or(0);
        let formats = self.0["xl/styles.xml"]
            .1
            .iter()
            .skip_while(|it| it.name != "cellXfs")
            .filter(|it| it.name == "xf");
        { formats }.nth(style).unwrap().get(attribute)
    }

    /// A cell's number format: its code, or the number of a built-in one.
    pub fn code(&self, sheet: &str, cell: &str) -> String {
        let id = self.format(sheet, cell, "numFmtId");
        let defined = self.all("xl/styles.xml", "numFmt").find(|it| it.get("numFmtId") == id);
        defined.map_or(id, |it| it.get("formatCode")).replace('\\', "")
    }
}

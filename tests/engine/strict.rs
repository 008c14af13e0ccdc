//! The rules of the workbook format that Excel enforces and more lenient readers do not.

use std::collections::{HashMap, HashSet};

use quick_xml::events::Event;

/// The children of `worksheet` that the writer uses, in the order of the schema.
const SHEET_ORDER: [&str; 17] = [
    "sheetPr",
    "dimension",
    "sheetViews",
    "sheetFormatPr",
    "cols",
    "sheetData",
    "sheetProtection",
    "autoFilter",
    "conditionalFormatting",
    "dataValidations",
    "hyperlinks",
    "pageMargins",
    "pageSetup",
    "headerFooter",
    "drawing",
    "tableParts",
    "extLst",
];

struct Element {
    name: String,
    depth: usize,
    attributes: HashMap<String, String>,
    text: String,
}

fn elements(xml: &[u8]) -> Vec<Element> {
    let xml = std::str::from_utf8(xml).expect("parts are UTF-8");
    let is_legal = |c: char| matches!(c, '\t' | '\n' | ' '..='\u{FFFD}' | '\u{10000}'..);
    assert!(xml.chars().all(is_legal), "XML 1.0 has no such character, and turns a bare CR into LF");
    let mut reader = quick_xml::Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut elements, mut open) = (Vec::<Element>::new(), Vec::new());
    loop {
        match reader.read_event().expect("parts are well-formed") {
            Event::Start(start) => {
                let attributes = start
                    .attributes()
                    .map(Result::unwrap)
                    .map(|it| (it.key.0.to_owned(), it.value.into_owned()));
                let name = start.name().0.to_owned();
                elements.push(Element {
                    name,
                    depth: open.len(),
                    attributes: attributes.collect(),
                    text: String::new(),
                });
                open.push(elements.len() - 1);
            }
            Event::End(_) => drop(open.pop()),
            Event::Text(text) if !open.is_empty() => elements[open[open.len() - 1]].text += &text,
            Event::GeneralRef(_) => elements[open[open.len() - 1]].text.push('&'),
            Event::Eof => break,
            _ => {}
        }
    }
    assert!(open.is_empty());
    elements
}

fn named<'a>(elements: &'a [Element], name: &'a str) -> impl Iterator<Item = &'a Element> {
    elements.iter().filter(move |element| element.name == name)
}

/// Panics unless a workbook that the writer made from nothing keeps the rules.
pub fn check(zip: &[u8]) {
    assert_eq!(zip[..6], *b"PK\x03\x04\x14\x00", "a small file has no ZIP64");
    let list = crate::common::parts(zip);
    let parts: HashMap<&str, Vec<Element>> =
        list.iter().map(|(name, xml)| (name.as_str(), elements(xml))).collect();
    assert_eq!(parts.len(), list.len(), "a part is there twice");
    let typed: HashSet<&str> =
        named(&parts["[Content_Types].xml"], "Override").map(|it| &it.attributes["PartName"][1..]).collect();
    let needs_type = |name: &&str| !name.ends_with(".rels") && !name.starts_with('[');
    assert_eq!(typed, parts.keys().copied().filter(needs_type).collect());
    for (rels, folder) in [("_rels/.rels", ""), ("xl/_rels/workbook.xml.rels", "xl/")] {
        assert!(
            named(&parts[rels], "Relationship")
                .all(|it| parts.contains_key(&*format!("{folder}{}", it.attributes["Target"])))
        );
    }
    let styles =
        named(&parts["xl/styles.xml"], "cellXfs").next().unwrap().attributes["count"].parse().unwrap();
    let (workbook, mut names) = (&parts["xl/workbook.xml"], HashSet::new());
    for (index, sheet) in named(workbook, "sheet").enumerate() {
        let name = quick_xml::escape::unescape(&sheet.attributes["name"]).unwrap();
        assert!(
            (1..=31).contains(&name.encode_utf16().count())
                && !name.contains(['[', ']', ':', '*', '?', '/', '\\']),
            "{name}"
        );
        assert!(
            name.trim_matches('\'') == name
                && name.to_lowercase() != "history"
                && names.insert(name.to_lowercase()),
            "{name}"
        );
        let filter = check_sheet(&parts[&*format!("xl/worksheets/sheet{}.xml", index + 1)], styles);
        let defined = named(workbook, "definedName")
            .filter(|it| it.attributes["name"] == "_xlnm._FilterDatabase")
            .find(|it| it.attributes["localSheetId"] == index.to_string());
        let defined = defined.map(|it| it.text.rsplit('!').next().unwrap().replace('$', ""));
        // A name spells the full width as whole rows.
        let filter = filter.map(|range| range.replace("A1:XFD", "1:"));
        assert_eq!(defined, filter, "a filter and its hidden name cover the same cells");
    }
    assert!(!names.is_empty());
}

/// A reference's row, and its column as its length and letters, so that they sort as on the sheet.
fn place(reference: &str) -> (u32, usize, &str) {
    let (letters, row) = reference.split_at(reference.find(|c: char| c.is_ascii_digit()).unwrap());
    (row.parse().unwrap(), letters.len(), letters)
}

/// Gives the range of the sheet's filter.
fn check_sheet(sheet: &[Element], styles: usize) -> Option<String> {
    let order = sheet
        .iter()
        .filter(|it| it.depth == 1)
        .map(|it| SHEET_ORDER.iter().position(|name| *name == it.name).unwrap());
    assert!(order.is_sorted_by(|a, b| a < b || a == b && SHEET_ORDER[*a] == "conditionalFormatting"));
    let dimension = &named(sheet, "dimension").next().unwrap().attributes["ref"];
    let corner = place(dimension.rsplit(':').next().unwrap());
    let (mut row, mut last, mut kind) = (0, (0, 0, ""), "");
    for element in sheet {
        let attribute = |name: &str| element.attributes.get(name).map_or("", String::as_str);
        match (element.name.as_str(), kind) {
            ("row", _) => {
                let above = std::mem::replace(&mut row, attribute("r").parse().unwrap());
                assert!(row > above);
            }
            ("c", _) => {
                let here = place(attribute("r"));
                assert!(here > last && here.0 == row && (here.1, here.2) <= (corner.1, corner.2), "{here:?}");
                assert!(attribute("s").parse().unwrap_or(0) < styles);
                (last, kind) = (here, attribute("t"));
            }
            ("v", "") => assert!(element.text.parse::<f64>().is_ok_and(f64::is_finite), "{}", element.text),
            ("v", "b") => assert!(["0", "1"].contains(&element.text.as_str())),
            ("v", "str" | "s") => {}
            ("v", _) => assert!(kind == "e" && element.text.starts_with('#')),
            ("t", _) => {
                assert!(kind == "inlineStr" && element.text.encode_utf16().count() <= 32_767);
                assert!(element.text.trim_ascii() == element.text || attribute("xml:space") == "preserve");
            }
            ("col", _) => assert!((0.0..=256.0).contains(&attribute("width").parse::<f64>().unwrap())),
            _ => {}
        }
    }
    assert!(corner.0 == row.max(1) && row <= 1_048_576, "the dimension is true");
    named(sheet, "autoFilter").next().map(|filter| filter.attributes["ref"].clone())
}

//! OpenDocument's paragraphs, as plain text.

use super::super::Hyperlink;
use crate::ooxml::{Element, Node};
use crate::table::EXCEL_CELL_UNITS;

/// The paragraphs directly inside an element, a line each.
pub fn paragraphs(element: &Element) -> String {
    lines(element, false)
}

/// The left, center and right of a page header or footer, with its fields as Excel's codes.
pub fn sections(header: &Element) -> [String; 3] {
    if header.string("display") == "false" {
        return Default::default();
    }
    let region = |name| header.child(name).map(|region| lines(region, true));
    let center = region("region-center").unwrap_or_else(|| lines(header, true));
    [region("region-left").unwrap_or_default(), center, region("region-right").unwrap_or_default()]
}

/// The first hyperlink in a cell's text, without its place.
pub fn link(element: &Element) -> Option<Hyperlink> {
    element.children().find_map(|child| match child.name() {
        "p" | "span" => link(child),
        "a" => Some(Hyperlink { label: child.text(), ..Hyperlink::to(&child.string("href")) }),
        _ => None,
    })
}

fn lines(element: &Element, with_codes: bool) -> String {
    let mut text = String::new();
    for (index, paragraph) in element.children().filter(|child| matches!(child.name(), "p" | "h")).enumerate()
    {
        text.extend((index > 0).then_some('\n'));
        push_inline(paragraph, with_codes, &mut text);
    }
    text
}

fn push_inline(element: &Element, with_codes: bool, out: &mut String) {
    for node in &element.nodes {
        match node {
            Node::Text(text) => out.push_str(text),
            Node::Element(child) => match (child.name(), with_codes) {
                ("s", _) => {
                    let room = (4 * EXCEL_CELL_UNITS).saturating_sub(out.len()).max(1);
                    out.push_str(&" ".repeat(child.number("c").unwrap_or(1).min(room)));
                }
                ("tab", _) => out.push('\t'),
                ("line-break", _) => out.push('\n'),
                ("annotation" | "ruby-text", _) => {}
                ("page-number", true) => out.push_str("&P"),
                ("page-count", true) => out.push_str("&N"),
                ("date", true) => out.push_str("&D"),
                ("time", true) => out.push_str("&T"),
                ("sheet-name", true) => out.push_str("&A"),
                ("file-name" | "title", true) => out.push_str("&F"),
                _ => push_inline(child, with_codes, out),
            },
        }
    }
}

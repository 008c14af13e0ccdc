//! A sheet's rows and cells as slices of its XML, so that those which stay can be copied.
//!
//! All of this works on plain XML: no prefix, comments or CDATA. [`plain`] makes that, and
//! [`prefixed`](super::prefixed) puts the prefix back.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::ControlFlow;

use memchr::{memchr_iter, memmem};
use quick_xml::escape::partial_escape;
use quick_xml::events::attributes::Attributes;

use super::{Chunks, Package, Stored, StoredCell, Xml, damaged, formula, unescaped, without_prefix};
use crate::diagnostic::Result;
use crate::range::{Area, CellRef};
use crate::table::EXCEL_ROWS;

/// Whole elements of a part, as plain XML.
pub fn plain(part: &str, xml: Vec<u8>, prefix: &str) -> Result<String> {
    let mut xml = String::from_utf8(xml).map_err(|_| damaged(format!("{part} is not UTF-8")))?;
    if ["<!", "<?"].iter().any(|section| memmem::find(xml.as_bytes(), section.as_bytes()).is_some()) {
        let list = Xml::new(part, format!("<list>{xml}</list>").as_bytes()).document()?;
        xml.clear();
        list.children().for_each(|item| item.write(&mut xml));
    }
    Ok(if prefix.is_empty() { xml } else { without_prefix(&xml, prefix).into_owned() })
}

/// The XML of an element that holds no other of its name.
#[derive(Clone, Copy, Default)]
pub struct Slice<'a> {
    pub xml: &'a str,
    attributes: &'a str,
    pub inner: &'a str,
}

impl<'a> Slice<'a> {
    /// Takes the next element with this name off the front of `rest`.
    pub fn take(rest: &mut &'a str, name: &str) -> Option<Self> {
        let xml = &rest[find_tag(rest.as_bytes(), name, false)?..];
        let open = tag_length(xml.as_bytes())?;
        let attributes = &xml[1 + name.len()..open - 1];
        let (attributes, close, end) = match attributes.strip_suffix('/') {
            Some(attributes) => (attributes, open, open),
            None => {
                let close = open + find_tag(&xml.as_bytes()[open..], name, true)?;
                (attributes, close, close + tag_length(&xml.as_bytes()[close..])?)
            }
        };
        *rest = &xml[end..];
        Some(Slice { xml: &xml[..end], attributes, inner: &xml[open..close] })
    }

    pub fn child(&self, name: &str) -> Option<Slice<'a>> {
        Slice::take(&mut { self.inner }, name)
    }

    fn attributes(&self) -> impl Iterator<Item = (&'a str, Cow<'a, str>)> + use<'a> {
        let mut attributes = Attributes::new(self.attributes, 0);
        attributes.with_checks(false);
        attributes.map_while(Result::ok).map(|attribute| (attribute.key.0, attribute.value))
    }

    pub fn attribute(&self, name: &str) -> Option<Cow<'a, str>> {
        self.attributes().find(|(key, _)| *key == name).map(|(_, value)| value)
    }

    /// Whether an attribute is there and true.
    pub fn flag(&self, name: &str) -> bool {
        self.attributes.contains(name)
            && self.attribute(name).is_some_and(|flag| flag == "1" || flag == "true")
    }

    /// Its attributes, each after a space, but for those with these names.
    pub fn attributes_but(&self, names: &[&str]) -> String {
        let kept = self.attributes().filter(|(key, _)| !names.contains(key));
        kept.fold(String::new(), |all, (key, value)| {
            all + " " + key + "=\"" + &value.replace('"', "&quot;") + "\""
        })
    }
}

fn find_tag(xml: &[u8], name: &str, is_end: bool) -> Option<usize> {
    let lead = 1 + usize::from(is_end);
    let is_tag = |&at: &usize| {
        let after = xml.get(at + lead..).and_then(|rest| rest.strip_prefix(name.as_bytes()));
        after.is_some_and(|after| matches!(after, [b'>' | b'/' | ..=b' ', ..]))
            && (xml[at + 1] == b'/') == is_end
    };
    // A row's end is many tags away.
    if is_end && name == "row" {
        memmem::find_iter(xml, b"</row").find(is_tag)
    } else {
        memchr_iter(b'<', xml).find(is_tag)
    }
}

fn tag_length(xml: &[u8]) -> Option<usize> {
    let mut quote = None;
    let is_end = |&byte: &u8| {
        match (quote, byte) {
            (None, b'"' | b'\'') => quote = Some(byte),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
        quote.is_none() && byte == b'>'
    };
    xml.iter().position(is_end).map(|at| at + 1)
}

/// A `<row>`.
#[derive(Clone, Copy, Default)]
pub struct Row<'a> {
    /// From 0.
    pub number: u32,
    /// Whether it says its number, as opposed to following the row before.
    pub is_numbered: bool,
    pub element: Slice<'a>,
}

impl<'a> Row<'a> {
    /// Takes the next row off the front of `rest`. It is row `next` unless it says otherwise.
    pub fn take(rest: &mut &'a str, next: u32) -> Option<Self> {
        let element = Slice::take(rest, "row")?;
        let number =
            element.attribute("r").and_then(|number| number.trim().parse::<u32>().ok()?.checked_sub(1));
        Some(Row { number: number.unwrap_or(next), is_numbered: number.is_some(), element })
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell<'a>> + use<'a> {
        let (mut rest, row, mut next_column) = (self.element.inner, self.number, 0);
        std::iter::from_fn(move || {
            let element = Slice::take(&mut rest, "c")?;
            let stored = StoredCell::read(element.xml).unwrap_or_default();
            let column = stored.at.map_or(next_column, |named| named.column);
            next_column = column + 1;
            Some(Cell {
                at: CellRef::new(row, column),
                is_named: stored.at.is_some(),
                style: stored.style.into(),
                stored: stored.stored,
                has_formula: stored.has_formula,
                has_value: stored.value.is_some_and(|value| !value.is_empty()),
                element,
            })
        })
    }

    /// From its first cell to its last.
    pub fn area(&self) -> Option<Area> {
        let inner = self.element.inner;
        let tail = memmem::rfind(inner.as_bytes(), b"<c r=").map_or(inner, |at| &inner[at..]);
        let tail = Row { element: Slice { inner: tail, ..self.element }, ..*self };
        Some(Area::between(self.cells().next()?.at, tail.cells().last()?.at))
    }

    pub fn has_formula(&self) -> bool {
        memmem::find(self.element.inner.as_bytes(), b"<f").is_some()
    }
}

/// A row that outlives its chunk.
#[derive(Clone, Default)]
pub struct SavedRow {
    number: u32,
    xml: String,
}

impl SavedRow {
    pub fn of(row: &Row) -> SavedRow {
        SavedRow { number: row.number, xml: row.element.xml.to_owned() }
    }

    pub fn save(&mut self, row: &Row) {
        self.number = row.number;
        self.xml.replace_range(.., row.element.xml);
    }

    /// The row; one without cells if none was saved.
    pub fn row(&self) -> Row<'_> {
        Row::take(&mut self.xml.as_str(), self.number).unwrap_or_default()
    }
}

/// A `<c>`.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub at: CellRef,
    /// Whether it says its place, as opposed to following the cell before.
    pub is_named: bool,
    pub style: u32,
    pub stored: Stored,
    pub has_formula: bool,
    pub has_value: bool,
    pub element: Slice<'a>,
}

impl<'a> Cell<'a> {
    /// Whether it holds a value or a formula, as opposed to only a format.
    pub fn is_filled(&self) -> bool {
        self.has_value || self.has_formula
    }

    pub fn is_text(&self) -> bool {
        matches!(self.stored, Stored::Shared | Stored::Text)
    }

    /// Its value as it is stored.
    pub fn value(&self) -> Cow<'a, str> {
        StoredCell::read(self.element.xml).ok().and_then(|cell| cell.value).unwrap_or_default()
    }

    /// The index of its shared string.
    pub fn shared_string(&self) -> Option<usize> {
        (self.stored == Stored::Shared).then(|| self.value().trim().parse().ok())?
    }

    /// Its XML at another place, or with another formula. A cell with a formula loses its result
    /// unless `keeps_value`.
    pub fn rewritten(&self, at: CellRef, formula: Option<&Formula>, keeps_value: bool) -> String {
        let attributes = self.element.attributes_but(if keeps_value { &["r"] } else { &["r", "t", "vm"] });
        let value = match (keeps_value, formula) {
            (false, _) => "",
            (true, None) => self.element.inner,
            (true, Some(_)) => self.element.child("v").map_or("", |value| value.xml),
        };
        let formula = formula.map_or(String::new(), Formula::xml);
        format!("<c r=\"{at}\"{attributes}>{formula}{value}</c>")
    }

    /// Its XML at a place, with nothing but its format.
    pub fn emptied(&self, at: CellRef) -> String {
        format!("<c r=\"{at}\" s=\"{}\"/>", self.style)
    }
}

/// A cell's formula, spelt out even if the cell shares it.
#[derive(Clone, Default)]
pub struct Formula {
    pub text: String,
    /// The cells that hold its results, if it is an array formula or a data table.
    pub results: Option<Area>,
    pub attributes: String,
}

impl Formula {
    fn xml(&self) -> String {
        let results = self.results.map_or(String::new(), |area| format!(" ref=\"{area}\""));
        format!("<f{}{results}>{}</f>", self.attributes, partial_escape(&self.text))
    }
}

/// The shared formulas of a sheet that have been met, each with its first cell.
#[derive(Default)]
pub struct SharedFormulas(HashMap<String, (CellRef, String)>);

impl SharedFormulas {
    /// Learns those that start in a row.
    pub fn note(&mut self, row: &Row) {
        if memmem::find(row.element.inner.as_bytes(), b"ref=").is_none() {
            return;
        }
        for cell in row.cells() {
            if let Some(formula) = cell.element.child("f").filter(|formula| !formula.inner.is_empty())
                && let Some(group) = formula.attribute("si")
            {
                self.0.insert(group.into_owned(), (cell.at, unescaped(formula.inner).into_owned()));
            }
        }
    }

    /// The formula of a cell whose row has been noted.
    pub fn of(&self, cell: &Cell) -> Option<Formula> {
        let element = cell.element.child("f")?;
        let mut text = unescaped(element.inner).into_owned();
        if element.attribute("t").is_none_or(|kind| kind != "shared") {
            let results = element.attribute("ref").and_then(|area| Area::parse(&area));
            return Some(Formula { text, results, attributes: element.attributes_but(&["ref"]) });
        }
        if text.is_empty() {
            let (from, shared) = self.0.get(&*element.attribute("si")?)?;
            text = formula::moved(shared, *from, cell.at);
        }
        Some(Formula { text, results: None, attributes: element.attributes_but(&["t", "si", "ref"]) })
    }
}

/// Shows a sheet's rows to `visit`, until it has seen enough.
pub fn each_row(
    package: &Package,
    part: &str,
    visit: impl FnMut(&Row) -> Result<ControlFlow<()>>,
) -> Result<()> {
    Chunks::open(package, part, "sheetData", "row")?.each_row(visit)
}

impl Chunks {
    /// Shows the rows that are left to `visit`, until it has seen enough.
    pub fn each_row(&mut self, mut visit: impl FnMut(&Row) -> Result<ControlFlow<()>>) -> Result<()> {
        let mut next = 0;
        while let Some(chunk) = self.next_chunk()? {
            let part = &self.part;
            let xml = plain(part, chunk, self.prefix())?;
            let mut rest = xml.as_str();
            while let Some(row) = Row::take(&mut rest, next) {
                if row.number >= EXCEL_ROWS || row.number + 1 < next {
                    return Err(damaged(format!(
                        "{part} has row {} out of place",
                        u64::from(row.number) + 1
                    )));
                }
                next = row.number + 1;
                if visit(&row)?.is_break() {
                    return Ok(());
                }
            }
            // Going on would lose what could not be read.
            if find_tag(rest.as_bytes(), "row", false).is_some() {
                return Err(damaged(format!("{part} has a row with no end")));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_read_however_they_are_spelt() {
        let xml = "<x:row ht='a>'><!--</x:row>--><x:c t='str'><x:f><![CDATA[A1<2]]></x:f></x:c >\n\
                   <x:c r=\"D7\"/><x:c><x:v>1</x:v></x:c></x:row>";
        let xml = plain("part", xml.into(), "x:").unwrap();
        let row = Row::take(&mut xml.as_str(), 6).unwrap();
        let cells: Vec<_> = row.cells().map(|cell| (cell.at.to_string(), cell.is_filled())).collect();
        assert_eq!(cells, [("A7".into(), true), ("D7".into(), false), ("E7".into(), true)]);
        assert_eq!(row.area().unwrap().to_string(), "A7:E7");
        assert_eq!(SharedFormulas::default().of(&row.cells().next().unwrap()).unwrap().text, "A1<2");
        assert_eq!(crate::ooxml::prefixed("<c><y:e/></c>", "x:"), "<x:c><y:e/></x:c>");
    }
}

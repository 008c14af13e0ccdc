//! One row of an `.ods` sheet as the file states it, without its place.

use std::borrow::Cow;

use quick_xml::events::BytesStart;
use quick_xml::parser::{ElementParser, Parser};

use super::super::{Comment, Hyperlink, Value, boolean, numbers};
use super::text;
use crate::diagnostic::Result;
use crate::ooxml::{Element, Xml, attributes, damaged};
use crate::table::number_format::Shown;
use crate::table::{Cell, Kind};

/// A row, which may stand for many like it.
pub struct Row {
    pub repeats: u32,
    pub is_hidden: bool,
    /// The cells that hold something.
    pub cells: Vec<Filled>,
    next_column: u32,
    with_looks: bool,
}

/// A cell, and how many times it is repeated across.
pub struct Filled {
    pub column: u32,
    pub count: u32,
    pub value: Option<Value>,
    pub rare: Option<Box<Rare>>,
}

/// What few cells have.
#[derive(Default)]
pub struct Rare {
    /// How many more rows and columns it is merged with.
    pub reach: (u32, u32),
    pub currency: String,
    pub formula: String,
    pub comment: Option<Comment>,
    pub link: Option<Hyperlink>,
    /// What it shows, if it is a code or if looks are wanted.
    pub shown: Option<String>,
    pub is_code: bool,
    /// The name of its style, if looks are wanted.
    pub style: String,
}

/// What is inside a cell's tags.
#[derive(Default)]
struct Inside<'a> {
    /// Its paragraphs, if it has any.
    text: Option<Cow<'a, str>>,
    comment: Option<Comment>,
    link: Option<Hyperlink>,
}

/// The attributes of a row or a cell.
#[derive(Default)]
struct Stated<'a> {
    kind: Cow<'a, str>,
    is_error: bool,
    /// The attribute that holds a value of its kind, for each kind.
    number: Cow<'a, str>,
    date: Cow<'a, str>,
    time: Cow<'a, str>,
    truth: Cow<'a, str>,
    string: Cow<'a, str>,
    currency: Cow<'a, str>,
    formula: Cow<'a, str>,
    style: Cow<'a, str>,
    /// Each of these is one less than its attribute.
    more_rows: u32,
    more_columns: u32,
    reach: (u32, u32),
    is_hidden: bool,
}

impl<'a> Stated<'a> {
    fn of(tag: &'a BytesStart) -> Self {
        let mut stated = Stated::default();
        let more = |count: &str| count.trim().parse::<u32>().map_or(0, |count| count.saturating_sub(1));
        for (name, value) in attributes(tag) {
            match name {
                // Excel marks an error in the one attribute of this name, and LibreOffice in a second.
                "value-type" if value == "error" => stated.is_error = true,
                "value-type" if stated.kind.is_empty() => stated.kind = value,
                "value" => stated.number = value,
                "date-value" => stated.date = value,
                "time-value" => stated.time = value,
                "boolean-value" => stated.truth = value,
                "string-value" => stated.string = value,
                "currency" if value.len() <= 3 => stated.currency = value,
                "formula" => stated.formula = value,
                "style-name" => stated.style = value,
                "number-rows-repeated" => stated.more_rows = more(&value),
                "number-columns-repeated" => stated.more_columns = more(&value),
                "number-rows-spanned" => stated.reach.0 = more(&value),
                "number-columns-spanned" => stated.reach.1 = more(&value),
                "visibility" => stated.is_hidden = value != "visible",
                _ => {}
            }
        }
        stated
    }

    /// A cell's value. An empty one is a formula with no result.
    fn value(&self, text: Option<&str>, has_formula: bool) -> Option<Value> {
        let scratch = &mut String::new();
        let typed = match &*self.kind {
            _ if self.is_error => None,
            "float" | "percentage" | "currency" => numbers::from_text(&self.number, scratch).map(Value::from),
            "date" => {
                let shows_clock = self.date.contains('T') && text.is_some_and(|text| text.contains(':'));
                let shown = if shows_clock { Shown::Clock } else { Shown::Number };
                numbers::from_iso(&self.date, shown, scratch).map(Value::from)
            }
            "time" => numbers::from_iso(&self.time, Shown::Number, scratch).map(Value::from),
            "boolean" => Some(boolean(matches!(self.truth.trim(), "1" | "true")).into()),
            "" if has_formula && text.is_none() => Some(Value::default()),
            _ => None,
        };
        typed.or_else(|| {
            let text = if self.string.is_empty() { text? } else { &self.string };
            (!text.is_empty())
                .then(|| Cell::new(if self.is_error { Kind::Error } else { Kind::Text }, text).into())
        })
    }
}

impl Row {
    fn new(tag: &BytesStart) -> Row {
        let Stated { more_rows, is_hidden, .. } = Stated::of(tag);
        Row { repeats: more_rows + 1, is_hidden, cells: Vec::new(), next_column: 0, with_looks: false }
    }

    fn add(&mut self, tag: &BytesStart, Inside { text, comment, link }: Inside) {
        let stated = Stated::of(tag);
        let (column, count, reach) = (self.next_column, stated.more_columns + 1, stated.reach);
        self.next_column = column.saturating_add(count);
        let formula = stated.formula.split_once('=').map_or("", |(_, formula)| formula);
        let value = stated.value(text.as_deref(), !formula.is_empty());
        let is_code = value.as_ref().zip(text.as_deref()).is_some_and(|(value, shown)| is_code(value, shown));
        let keeps_shown = is_code || self.with_looks;
        let is_plain =
            reach == (0, 0) && formula.is_empty() && comment.is_none() && link.is_none() && !keeps_shown;
        let rare = (!is_plain || value.is_some() && !stated.currency.is_empty()).then(|| {
            let (currency, formula) = (stated.currency.to_string(), formula.to_owned());
            let shown = text.filter(|_| keeps_shown).map(Cow::into_owned);
            let style = if self.with_looks { stated.style.to_string() } else { String::new() };
            Box::new(Rare { reach, currency, formula, comment, link, shown, is_code, style })
        });
        if value.is_some() || rare.is_some() {
            self.cells.push(Filled { column, count, value, rare });
        }
    }

    /// A row that has been read whole.
    pub fn of(element: &Element, with_looks: bool) -> Row {
        let mut row = Row { with_looks, ..Row::new(element.tag()) };
        for cell in element.children().filter(|child| child.name().ends_with("table-cell")) {
            let comment = cell.child("annotation").map(|note| Comment {
                author: note.child("creator").map(Element::text).unwrap_or_default(),
                text: text::paragraphs(note),
            });
            let text = cell.child("p").or(cell.child("h")).map(|_| text::paragraphs(cell).into());
            row.add(cell.tag(), Inside { text, comment, link: text::link(cell) });
        }
        row
    }

    /// The rows of some XML that has nothing else.
    pub fn all(xml: &[u8]) -> Result<Vec<Row>> {
        let xml = simdutf8::basic::from_utf8(xml).map_err(|_| damaged("content.xml is not UTF-8"))?;
        let (mut rows, mut rest) = (Vec::<Row>::new(), xml.trim_start());
        while !rest.is_empty() {
            let (row, after) = match Row::plain(rest, rows.last().map_or(0, |row| row.cells.len())) {
                Some(plain) => plain,
                None => {
                    let mut reader = Xml::new("content.xml", rest.as_bytes());
                    let Some(row) = reader.find(&["table-row"])? else { break };
                    (Row::of(&row, false), &rest[reader.position()..])
                }
            };
            rows.push(row);
            rest = after.trim_start();
        }
        Ok(rows)
    }

    /// The row that `xml` starts with, and what follows it, if each cell is empty or has one
    /// paragraph of bare text. Nearly all rows are such, and need no tree.
    fn plain(xml: &str, likely_cells: usize) -> Option<(Row, &str)> {
        let (tag, is_empty, mut rest) = start_tag(xml, "table:table-row")?;
        let mut row = Row { cells: Vec::with_capacity(likely_cells), ..Row::new(&tag) };
        if is_empty {
            return Some((row, rest));
        }
        while let Some((tag, is_empty, inside)) = start_tag(rest, "table:table-cell") {
            if is_empty {
                row.add(&tag, Inside::default());
                rest = inside;
                continue;
            }
            let inside = inside.strip_prefix("<text:p>")?;
            let (text, after) = inside.split_at(memchr::memchr3(b'<', b'&', b'\r', inside.as_bytes())?);
            rest = after.strip_prefix("</text:p></table:table-cell>")?;
            row.add(&tag, Inside { text: Some(text.into()), ..Inside::default() });
        }
        Some((row, rest.strip_prefix("</table:table-row>")?))
    }
}

/// Whether a whole number is shown as a code: padded with zeros, or with dashes among its digits.
#[inline]
fn is_code(value: &Value, shown: &str) -> bool {
    value.kind == Kind::Integer
        && shown.len() > value.text.len()
        && shown.starts_with(|c: char| c.is_ascii_digit())
        && shown.ends_with(|c: char| c.is_ascii_digit())
        && shown.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
        && shown.replace('-', "").trim_start_matches('0') == value.text.trim_start_matches('0')
}

/// The tag called `name` that `xml` starts with, whether it closes itself, and what follows it.
fn start_tag<'a>(xml: &'a str, name: &str) -> Option<(BytesStart<'a>, bool, &'a str)> {
    xml.strip_prefix('<')?.strip_prefix(name).filter(|rest| rest.starts_with([' ', '>', '/']))?;
    let end = ElementParser::default().feed(xml.as_bytes())?;
    let content = xml[1..end].strip_suffix('/');
    Some((
        BytesStart::from_content(content.unwrap_or(&xml[1..end]), name.len()),
        content.is_some(),
        &xml[end + 1..],
    ))
}

//! A workbook's cell formats, and those that must be added to them.
//!
//! Additions are only ever appended, in the order they are asked for. A file takes as many of them
//! as there were when its last block was made, so its bytes do not depend on later files.

use std::collections::{HashMap, HashSet};

use crate::diagnostic::{Error, Result};
use crate::ooxml::Element;
use crate::output::template::book::workbook::Workbook;
use crate::output::xlsx::styles::HEADER_COLOUR;
use crate::table::number_format::{self, Shown};

/// The lists of a style sheet, in their order.
const LISTS: [&str; 6] = ["numFmts", "fonts", "fills", "borders", "cellStyleXfs", "cellXfs"];
const FIRST_OWN_CODE: u32 = 164;
const MAX_FORMATS: u32 = 65_490;
/// Office loads no more number formats than this, and repairs a workbook that has more.
const MAX_CODES: usize = 206;
const PLAIN: &str = "<xf numFmtId=\"0\" fontId=\"0\" fillId=\"0\" borderId=\"0\"/>";

/// How a format shows a number.
#[derive(PartialEq)]
pub enum Shows {
    General,
    Date,
    /// With this currency or other unit.
    Unit(String),
    Other,
}

#[derive(Default)]
pub struct Formats {
    /// The style sheet as it was, and with every addition.
    own: Element,
    all: Element,
    additions: Vec<(usize, Element)>,
    known: HashMap<(u32, String), u32>,
    /// The number formats of columns, which there has to be room for.
    reserved: HashSet<String>,
}

impl Formats {
    pub fn read(book: &Workbook) -> Result<Formats> {
        let package = book.file.package()?;
        let mut own = match &book.related("styles")? {
            Some(part) => package.document(part)?,
            None => Element::new("styleSheet").with("xmlns", book.main.namespace()),
        };
        // Index 0 of each list is the default, and Excel keeps the second fill for itself.
        for (list, item, least) in [
            (1, "<font><sz val=\"11\"/><name val=\"Calibri\"/></font>", 1),
            (2, "<fill><patternFill patternType=\"none\"/></fill>", 1),
            (2, "<fill><patternFill patternType=\"gray125\"/></fill>", 2),
            (3, "<border/>", 1),
            (5, PLAIN, 1),
        ] {
            if own.list(LISTS[list]).count() < least {
                let item = own.fragment(item)?;
                append(&mut own, list, item);
            }
        }
        Ok(Formats { all: own.clone(), own, ..Formats::default() })
    }

    /// How many formats the workbook has itself.
    pub fn own_count(&self) -> u32 {
        self.own.list("cellXfs").count() as u32
    }

    /// How many additions there are so far.
    pub fn mark(&self) -> usize {
        self.additions.len()
    }

    pub fn shows(&self, style: u32) -> Shows {
        let id = self.format(style).number("numFmtId").unwrap_or(0);
        let defined = self.all.list("numFmts").find(|code| code.number("numFmtId") == Some(id));
        match defined.and_then(|code| code.attribute("formatCode")) {
            Some(code) if code.eq_ignore_ascii_case("general") => Shows::General,
            Some(code) if number_format::is_for_dates(&code) => Shows::Date,
            Some(code) => number_format::unit(&code).map_or(Shows::Other, Shows::Unit),
            None if id == 0 => Shows::General,
            None if Shown::by_built_in(id) != Shown::Number => Shows::Date,
            None => Shows::Other,
        }
    }

    /// How many more number formats the workbook can have.
    fn room(&self) -> usize {
        MAX_CODES.saturating_sub(self.own.list("numFmts").count())
    }

    /// Makes sure that a column's own number format can be added.
    pub fn reserve(&mut self, code: &str) -> Result<()> {
        let is_there =
            self.own.list("numFmts").any(|known| known.attribute("formatCode").as_deref() == Some(code));
        if !is_there && self.reserved.insert(code.to_owned()) && self.reserved.len() > self.room() {
            return Err(Error::failed(format!("the format {code} is past Excel's limit of {MAX_CODES} in a workbook"))
                .hint("delete custom number formats that the workbook does not use, or leave the column's format out")
                .key("columns"));
        }
        Ok(())
    }

    /// The style that looks like `style` but has this number format.
    pub fn with_code(&mut self, style: u32, code: &str) -> Result<u32> {
        if let Some(&known) = self.known.get(&(style, code.to_owned())) {
            return Ok(known);
        }
        let format = self.format(style).with("numFmtId", self.code_id(code)).with("applyNumberFormat", 1);
        let index = self.index("cellXfs", format)?;
        self.known.insert((style, code.to_owned()), index);
        Ok(index)
    }

    /// The style of a header, as in a new workbook.
    pub fn header(&mut self) -> Result<u32> {
        let mut font = self.all.list("fonts").next().cloned().unwrap_or_default();
        font.ensure("b", &[]).unset("val");
        let colours = format!("<fgColor rgb=\"FF{HEADER_COLOUR:06X}\"/><bgColor indexed=\"64\"/>");
        let fill = self
            .all
            .fragment(&format!("<fill><patternFill patternType=\"solid\">{colours}</patternFill></fill>"))?;
        let line = "<bottom style=\"thin\"><color auto=\"1\"/></bottom>";
        let border =
            self.all.fragment(&format!("<border><left/><right/><top/>{line}<diagonal/></border>"))?;
        let mut format = self.format(0);
        format.set("fontId", self.index("fonts", font)?);
        format.set("fillId", self.index("fills", fill)?);
        format.set("borderId", self.index("borders", border)?);
        self.index("cellXfs", format.with("applyFont", 1).with("applyFill", 1).with("applyBorder", 1))
    }

    /// The style sheet with the first `mark` additions, but of their number formats only the `used` ones that
    /// there is room for. The styles of the others get the nearest that is built in.
    pub fn style_sheet(&self, mark: usize, used: &HashSet<String>) -> Element {
        let code_of = |item: &Element| item.string("formatCode");
        let additions = &self.additions[..mark];
        let codes = || additions.iter().filter(|(list, _)| *list == 0).map(|(_, item)| item);
        let mut kept: Vec<&Element> = codes().filter(|item| used.contains(&code_of(item))).collect();
        kept.sort_by_key(|item| !self.reserved.contains(&code_of(item)));
        kept.truncate(self.room());
        let left_out: HashMap<Option<u32>, u32> = codes()
            .filter(|item| !kept.contains(item))
            .map(|item| (item.number("numFmtId"), nearest_built_in(&code_of(item))))
            .collect();
        let mut tree = self.own.clone();
        for (list, item) in additions {
            match left_out.get(&item.number("numFmtId")) {
                None => append(&mut tree, *list, item.clone()),
                Some(_) if *list == 0 => {}
                Some(built_in) => append(&mut tree, *list, item.clone().with("numFmtId", built_in)),
            }
        }
        tree
    }

    fn format(&self, style: u32) -> Element {
        let nth = |style: u32| self.all.list("cellXfs").nth(style as usize);
        nth(style).or_else(|| nth(0)).cloned().unwrap_or_default()
    }

    fn code_id(&mut self, code: &str) -> u32 {
        let id_of = |element: &Element| element.number::<u32>("numFmtId");
        let defined =
            self.all.list("numFmts").find(|known| known.attribute("formatCode").as_deref() == Some(code));
        let built_in = ["0", "0.00"].iter().zip(1..).find(|(known, _)| **known == code).map(|(_, id)| id);
        defined.and_then(id_of).or(built_in).unwrap_or_else(|| {
            // Conditional formats define codes too.
            let defined =
                self.all.all().into_iter().filter(|element| element.name() == "numFmt").filter_map(id_of);
            let id = defined.map(|id| id.saturating_add(1)).fold(FIRST_OWN_CODE, u32::max);
            self.add(0, self.all.sibling("numFmt").with("numFmtId", id).with("formatCode", code));
            id
        })
    }

    /// Where an item is in a list, which it joins if need be.
    fn index(&mut self, name: &str, item: Element) -> Result<u32> {
        if let Some(index) = self.all.list(name).position(|known| *known == item) {
            return Ok(index as u32);
        }
        let index = self.all.list(name).count() as u32;
        if index >= MAX_FORMATS {
            return Err(Error::failed("the workbook is at Excel's limit of 65,490 cell formats"));
        }
        self.add(LISTS.iter().position(|list| *list == name).unwrap_or_default(), item);
        Ok(index)
    }

    fn add(&mut self, list: usize, item: Element) {
        append(&mut self.all, list, item.clone());
        self.additions.push((list, item));
    }
}

fn append(styles: &mut Element, list: usize, item: Element) {
    let list = styles.ensure(LISTS[list], &LISTS[..list]);
    list.push(item);
    list.recount();
}

/// The number of the built-in format that shows the same parts of a date or a time; General for a number.
fn nearest_built_in(code: &str) -> u32 {
    match (code.contains('y'), code.contains('h')) {
        _ if code.starts_with("[h]") => 46,
        (true, true) => 22,
        (true, false) => 14,
        (false, true) => 21,
        (false, false) => 0,
    }
}

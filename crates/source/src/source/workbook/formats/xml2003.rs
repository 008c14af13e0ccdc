//! XML Spreadsheet 2003, which many systems export under the name `.xls`. It is loaded whole.

use std::collections::HashMap;
use std::io::BufRead;

use super::BUILT_IN;
use super::loaded::{Loaded, Room};
use super::looks::{self, Look};
use super::{
    Book, Cells, Comment, Comments, Extras, Hyperlink, Name, Properties, Sheet, Styles, Table, Value,
    boolean, numbers, page,
};
use crate::diagnostic::Result;
use crate::ooxml::{Element, Xml, attributes, unescape_excel};
use crate::range::{Area, Block, CellRef};
use crate::table::number_format::Shown;
use crate::table::{Cell, Kind, column_letters};

/// The formats that are stored by name.
const NAMED_FORMATS: [(&str, &str); 15] = [
    ("General Number", "General"),
    ("General Date", "m/d/yy h:mm"),
    ("Long Date", "dddd, mmmm d, yyyy"),
    ("Medium Date", "d-mmm-yy"),
    ("Short Date", "m/d/yy"),
    ("Long Time", "h:mm:ss AM/PM"),
    ("Medium Time", "h:mm AM/PM"),
    ("Short Time", "h:mm"),
    ("Currency", "#,##0.00"),
    ("Euro Currency", "[$€-2] #,##0.00"),
    ("Fixed", "0.00"),
    ("Standard", "#,##0.00"),
    ("Percent", "0.00%"),
    ("Scientific", "0.00E+00"),
    ("Yes/No", "General"),
];

#[derive(Default)]
pub struct Xml2003 {
    sheets: Vec<Sheet>,
    loaded: Vec<Loaded>,
    names: Vec<Name>,
    properties: Properties,
    styles: Styles,
}

/// What is needed only while the XML is read.
#[derive(Default)]
struct Loading {
    book: Xml2003,
    room: Room,
    with_looks: bool,
    from_1904: bool,
    /// The number of each style, by its ID. 0 is for cells that name none.
    style_numbers: HashMap<String, u16>,
    /// The styles of the current sheet's columns, as runs: the last column of each, and its style.
    column_styles: Vec<(u32, u16)>,
    /// The first row and the first column that the current sheet has not described.
    next: CellRef,
    scratch: String,
}

impl Xml2003 {
    pub fn open(text: impl BufRead, with_looks: bool) -> Result<Self> {
        let mut xml = Xml::new("its XML", text);
        let mut loading = Loading { with_looks, ..Loading::default() };
        while let Some(element) = xml.start()? {
            match element.name() {
                "Row" => loading.add_row(&xml.fill(element)?)?,
                "Column" => loading.add_column(&element),
                "Worksheet" => loading.add_sheet(&element),
                "WorksheetOptions" => loading.read_options(&xml.fill(element)?),
                "NamedRange" => {
                    loading.add_name(&element, xml.ancestors().iter().any(|name| name == "Worksheet"))
                }
                "Styles" => loading.read_styles(&xml.fill(element)?),
                "Date1904" => loading.from_1904 = true,
                "DocumentProperties" | "CustomDocumentProperties" => {
                    loading.read_properties(&xml.fill(element)?)
                }
                // These have rows and columns of their own, which are on no sheet.
                "PivotTable" | "PivotCache" | "PageBreaks" | "QueryTable" => drop(xml.fill(element)?),
                _ => {}
            }
        }
        let mut book = loading.book;
        book.loaded.iter_mut().try_for_each(Loaded::end_piece)?;
        Ok(book)
    }
}

/// The rows or columns that an element describes, where the one before it ended at `next`.
fn described(element: &Element, next: &mut u32) -> std::ops::RangeInclusive<u32> {
    let first = element.number("Index").map_or(*next, |index: u32| index.saturating_sub(1));
    let last = first.saturating_add(element.number("Span").unwrap_or(0));
    *next = last.saturating_add(1);
    first..=last
}

impl Loading {
    fn style(&self, id: &str) -> Option<u16> {
        self.style_numbers.get(id).copied()
    }

    fn read_styles(&mut self, styles: &Element) {
        let mut found = vec![(String::new(), Look::default())];
        for (number, style) in (1..=u16::MAX).zip(styles.children()) {
            let parent = self.style(&style.string("Parent")).unwrap_or(0);
            let (mut code, mut look) = found[usize::from(parent)].clone();
            if let Some(format) = style.child("NumberFormat") {
                code = format.string("Format");
                if let Some((_, meant)) = NAMED_FORMATS.iter().find(|(name, _)| *name == code) {
                    code = meant.to_string();
                }
            }
            if let Some(interior) = style.child("Interior") {
                look.fill = looks::from_hex(&interior.string("Color"));
            }
            if let Some(alignment) = style.child("Alignment") {
                look.indent = alignment.number("Indent").unwrap_or(0);
            }
            self.style_numbers.insert(style.string("ID"), number);
            found.push((code, look));
        }
        let (codes, looks): (Vec<String>, Vec<Look>) = found.into_iter().unzip();
        let looks = if self.with_looks { looks } else { Vec::new() };
        self.book.styles = Styles::of_codes(codes, self.from_1904).with_looks(looks);
    }

    fn read_properties(&mut self, list: &Element) {
        let properties = &mut self.book.properties;
        for element in list.children() {
            let (name, text) = (element.name(), element.text());
            let in_a_package = if name == "Author" { "creator" } else { name };
            if list.name() == "CustomDocumentProperties" {
                properties
                    .custom
                    .push((unescape_excel(name).into_owned(), Value::typed(&element.string("dt"), &text)));
            } else if let Some(&(_, property)) =
                BUILT_IN.iter().find(|it| it.0.eq_ignore_ascii_case(in_a_package))
            {
                properties.set(property, &text);
            }
        }
    }

    fn add_name(&mut self, range: &Element, is_local: bool) {
        let scope = self.book.sheets.len().checked_sub(1).filter(|_| is_local);
        let blocks = blocks(range.string("RefersTo").trim_start_matches('='));
        self.book.names.push(Name::new(&range.string("Name"), scope, blocks));
    }

    fn add_sheet(&mut self, sheet: &Element) {
        self.book.sheets.push(Sheet { name: sheet.string("Name"), hidden: false, has_cells: true });
        self.book.loaded.push(Loaded::default());
        self.column_styles.clear();
        self.next = CellRef::default();
    }

    fn read_options(&mut self, options: &Element) {
        let (Some(sheet), Some(loaded)) = (self.book.sheets.last_mut(), self.book.loaded.last_mut()) else {
            return;
        };
        sheet.hidden = options.child("Visible").is_some_and(|state| state.text().trim().ends_with("Hidden"));
        let sections = |name| {
            let part = options.child("PageSetup").and_then(|setup| setup.child(name));
            part.map(|part| page::sections(&part.string("Data"))).unwrap_or_default()
        };
        loaded.extras.header = sections("Header");
        loaded.extras.footer = sections("Footer");
    }

    fn add_column(&mut self, column: &Element) {
        let columns = described(column, &mut self.next.column);
        if let Some(before) = columns.start().checked_sub(1) {
            self.column_styles.push((before, 0));
        }
        self.column_styles.push((*columns.end(), self.style(&column.string("StyleID")).unwrap_or(0)));
        if let Some(sheet) = self.book.loaded.last_mut().filter(|_| column.flag("Hidden")) {
            sheet.outline.hidden_columns.insert(columns);
        }
    }

    fn add_row(&mut self, row: &Element) -> Result<()> {
        let Some(mut sheet) = self.book.loaded.pop() else { return Ok(()) };
        let rows = described(row, &mut self.next.row);
        let row_style = row.attribute("StyleID").and_then(|id| self.style(&id));
        let mut next = CellRef::new(*rows.start(), 0);
        for cell in row.children().filter(|child| child.name() == "Cell") {
            next = self.add_cell(cell, next, row_style, &mut sheet)?;
        }
        if row.flag("Hidden") {
            sheet.piece.hidden.insert(rows);
        }
        if sheet.piece.is_full() {
            self.room.take(sheet.piece.weight())?;
            sheet.end_piece()?;
        }
        self.book.loaded.push(sheet);
        Ok(())
    }

    /// Adds a cell that is at `at` unless it says otherwise, and gives the place of the next.
    fn add_cell(
        &mut self,
        cell: &Element,
        mut at: CellRef,
        mut style: Option<u16>,
        sheet: &mut Loaded,
    ) -> Result<CellRef> {
        let (mut across, mut down, mut formula, mut address) = (0, 0, None, None);
        for (name, value) in attributes(cell.tag()) {
            let number = || value.trim().parse::<u32>().unwrap_or(0);
            match name {
                "Index" => at.column = number().saturating_sub(1),
                "StyleID" => style = self.style(&value),
                "MergeAcross" => across = number(),
                "MergeDown" => down = number(),
                "Formula" => formula = Some(value),
                "HRef" => address = Some(value),
                _ => {}
            }
        }
        let run = self.column_styles.partition_point(|&(last, _)| last < at.column);
        let style = style.or(self.column_styles.get(run).map(|&(_, style)| style)).unwrap_or(0);
        let area = Area {
            first: at,
            last: CellRef::new(at.row.saturating_add(down), at.column.saturating_add(across)),
        };
        if area.last != at {
            self.room.take(size_of::<Area>())?;
            sheet.extras.merges.push(area);
        }
        if let Some(address) = address {
            self.room.take(address.len() + size_of::<Hyperlink>())?;
            sheet.extras.links.push(Hyperlink { area: at.into(), ..Hyperlink::to(&address) });
        }
        if let Some(comment) = cell.child("Comment") {
            let text = comment.child("Data").map(Element::text).unwrap_or_default();
            let author = comment.string("Author");
            self.room.take(text.len() + author.len() + size_of::<Comment>())?;
            sheet.comments.insert(at, Comment { author, text });
        }
        let data = cell.child("Data").map(|data| (data.attribute("Type").unwrap_or_default(), data.text()));
        match &data {
            Some((kind, text)) if !text.is_empty() => {
                sheet.piece.push(
                    at,
                    style,
                    value(kind, text, style, &self.book.styles, &mut self.scratch),
                )?;
            }
            None if formula.is_some() => sheet.piece.push(at, style, Cell::EMPTY)?,
            _ => sheet.piece.push_blank(at, style, &self.book.styles),
        }
        if let Some(formula) = formula {
            self.room.take(formula.len())?;
            sheet.piece.formulas.push((at, formula.trim_start_matches('=').to_owned()));
        }
        Ok(CellRef::new(at.row, area.last.column.saturating_add(1)))
    }
}

/// What is not the number or the date that it claims to be stays as it was written.
fn value<'a>(kind: &str, text: &'a str, style: u16, styles: &Styles, scratch: &'a mut String) -> Cell<'a> {
    let typed = match kind {
        "Number" => styles.cell_of_text(text, style, scratch),
        "DateTime" => {
            let shown = Some(styles.shown(style)).filter(|&shown| shown != Shown::Number);
            numbers::from_iso(text, shown.unwrap_or(Shown::Date), scratch)
        }
        "Boolean" => Some(boolean(matches!(text.trim(), "1" | "true"))),
        "Error" => Some(Cell::new(Kind::Error, text)),
        _ => None,
    };
    typed.unwrap_or(Cell::new(Kind::Text, text))
}

/// Reads `Pay!R1C1:R8C7`, `Pay!C1:C7` or `Pay!R2:R8`.
fn blocks(reference: &str) -> Option<Vec<Block>> {
    let corner = |text: &str| {
        let (row, column) = text.split_once('C').unwrap_or((text, ""));
        let letters = match column {
            "" => String::new(),
            number => column_letters(number.parse::<u32>().ok()?.checked_sub(1)?),
        };
        Some(letters + row.trim_start_matches('R'))
    };
    let (sheet, cells) = reference.rsplit_once('!')?;
    let (first, last) = cells.split_once(':').unwrap_or((cells, cells));
    Block::parse_list(&format!("{sheet}!{}:{}", corner(first)?, corner(last)?))
}

impl Book for Xml2003 {
    fn sheets(&self) -> &[Sheet] {
        &self.sheets
    }

    fn names(&self) -> &[Name] {
        &self.names
    }

    fn tables(&self, _sheet: usize) -> Result<Vec<Table>> {
        Ok(Vec::new())
    }

    fn cells(&self, sheet: usize, _formulas: bool) -> Result<Cells> {
        Ok(self.loaded[sheet].cells())
    }

    fn extras(&self, sheet: usize) -> Result<Extras> {
        Ok(self.loaded[sheet].extras.clone())
    }

    fn comments(&self, sheet: usize) -> Result<Comments> {
        Ok(self.loaded[sheet].comments.clone())
    }

    fn properties(&self) -> Result<Properties> {
        Ok(self.properties.clone())
    }

    fn styles(&self) -> &Styles {
        &self.styles
    }
}

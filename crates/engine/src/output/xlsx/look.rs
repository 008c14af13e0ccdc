//! How the cells of a new workbook look: alignment, fonts and fills, on top of number formats.

use std::sync::Arc;

use indexmap::IndexSet;
use rust_xlsxwriter::{Format, FormatAlign, FormatBorder};

use super::cells::{self, Short};
use super::rows::style_attribute;
use super::styles::{FIRST_CODE, HEADER_COLOUR, Styles};
use super::widths::WIDEST;
use crate::job::Colour;
use crate::output::Table;
use crate::table::Kind;

/// That of bars and charts, where the job gives no accent.
pub const DEFAULT_ACCENT: Colour = Colour(0x2F5D9B);
/// The fill of cells that are to be filled in.
pub const EDITABLE_FILL: Colour = Colour(0xFFF9E5);
/// A filter's button covers this much of its header's right end.
const BUTTON_INDENT: u8 = 2;

/// Where a column's values stand in their cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    /// Text.
    Left,
    /// Text that keeps its distance from a neighbour which reaches the edge between them.
    Indented,
    /// True and false.
    Centre,
    /// Numbers and dates.
    Right,
}

/// How each column is aligned, going by most of its first values.
pub fn alignments(table: &Table, widths: &[f64]) -> Vec<Align> {
    // For each column, its numbers less its other values.
    let mut balances = vec![0; table.columns.len()];
    for (index, cell) in table.sample.iter().flat_map(Iterator::enumerate) {
        if cell.kind != Kind::Empty {
            balances[index] += if cells::is_number(&cell) { 1 } else { -1 };
        }
    }
    let mut alignments = Vec::new();
    let mut neighbour_reaches_edge = false;
    for ((column, balance), &width) in table.columns.iter().zip(balances).zip(widths) {
        let align = match column.kind {
            Kind::Boolean => Align::Centre,
            kind if balance > 0 || balance == 0 && kind.is_numeric() => Align::Right,
            _ if neighbour_reaches_edge => Align::Indented,
            _ => Align::Left,
        };
        neighbour_reaches_edge = align == Align::Right || width >= WIDEST as f64 || column.width.is_some();
        alignments.push(align);
    }
    alignments
}

impl Align {
    /// `format` for text in such a column. Excel aligns the other values by itself.
    pub fn text(self, format: Format) -> Format {
        if self == Align::Indented { format.set_align(FormatAlign::Left).set_indent(1) } else { format }
    }
}

/// The cell formats of a workbook, in the order of their indexes.
pub struct Look {
    /// The job's accent.
    pub accent: Option<Colour>,
    formats: IndexSet<Format>,
    number_formats: Vec<String>,
}

impl Look {
    /// For a workbook whose number formats are all in `styles`.
    pub fn new(styles: &Styles, accent: Option<Colour>) -> Self {
        let number_formats = styles.codes().map(str::to_owned).collect();
        Look { accent, formats: IndexSet::from([Format::new()]), number_formats }
    }

    /// Every format that has been given an index.
    pub fn formats(&self) -> impl Iterator<Item = &Format> {
        self.formats.iter()
    }

    /// The index of a format.
    pub fn index(&mut self, format: Format) -> u32 {
        self.formats.insert_full(format).0 as u32
    }

    /// The attribute that gives a cell a format.
    pub fn attribute(&mut self, format: Format) -> Short {
        style_attribute(self.index(format))
    }

    /// For each [`Style`](super::styles::Style), the attribute for `base` with that number format.
    pub fn with_number_formats(&mut self, base: &Format) -> Arc<[Short]> {
        let mut attributes = vec![self.attribute(base.clone()); FIRST_CODE.into()];
        for index in 0..self.number_formats.len() {
            attributes.push(self.attribute(base.clone().set_num_format(&self.number_formats[index])));
        }
        attributes.into()
    }

    /// The fill of headers.
    pub fn header_fill(accent: Option<Colour>) -> Colour {
        accent.unwrap_or(Colour(HEADER_COLOUR))
    }

    /// The format of a column's header.
    pub fn header(&self, align: Align, has_button: bool) -> Format {
        let fill = Look::header_fill(self.accent);
        let mut format =
            Format::new().set_bold().set_background_color(fill.0).set_border_bottom(FormatBorder::Thin);
        if !fill.is_light() {
            format = format.set_font_color(fill.contrast().0);
        }
        match align {
            Align::Right if has_button => format.set_align(FormatAlign::Right).set_indent(BUTTON_INDENT),
            Align::Right => format.set_align(FormatAlign::Right),
            Align::Centre => format.set_align(FormatAlign::Center),
            Align::Left | Align::Indented => align.text(format),
        }
    }

    /// The format of a title's line, from 0.
    pub fn title(&self, line: usize) -> Format {
        if line > 0 {
            return Format::new().set_font_color(0x595959);
        }
        let format = Format::new().set_bold().set_font_size(15);
        match self.accent {
            Some(accent) if !accent.is_light() => format.set_font_color(accent.0),
            _ => format,
        }
    }

    /// The format of totals and subtotals.
    pub fn total() -> Format {
        Format::new().set_bold().set_border_top(FormatBorder::Thin)
    }

    /// The format of a cell that may be filled in.
    pub fn editable() -> Format {
        let format = Format::new().set_unlocked().set_background_color(EDITABLE_FILL.0);
        format.set_border(FormatBorder::Thin).set_border_color(0xD9D9D9)
    }
}

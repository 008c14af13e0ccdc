//! The `<row>` elements of a block: a link's values in the sheet's order, formats and formulas.

use quick_xml::escape::partial_escape;

use crate::diagnostic::Result;
use crate::ooxml::formula::{self, Line};
use crate::ooxml::prefixed;
use crate::ooxml::rows::Formula;
use crate::output::excel::{self, ExceededLimit};
use crate::output::xlsx::cells::{self, Short};
use crate::output::xlsx::styles::ColumnStyle;
use crate::output::xlsx::{rows, widths};
use crate::output::{Encoded, Encoder};
use crate::range::CellRef;
use crate::table::{Cell, EXCEL_ROWS, Kind, Rows, column_letters};

/// Stands on both sides of a row's offset while a formula is cut up. XML cannot hold it.
const CUT: char = '\0';

/// A formula that is copied down a column: the rest of its cell's XML, as texts that are each
/// followed by the number of a row so far from its own.
pub struct Carried(Vec<(String, Option<u32>)>);

impl Carried {
    /// `formula` is that of the cell `at`, which has these `attributes` beside its place and style.
    pub fn new(formula: &Formula, at: CellRef, attributes: &str) -> Carried {
        let number = |row: Line| match row.is_fixed {
            true => formula::row_number(row),
            false => format!("{CUT}{}{CUT}", row.index.wrapping_sub(at.row)),
        };
        let text =
            formula::respelt(&formula.text.replace(CUT, ""), |reference| Some(reference.spelt(number)));
        let results = formula.results.map(|_| format!(" ref=\"{}{CUT}0{CUT}\"", column_letters(at.column)));
        let (results, text) = (results.unwrap_or_default(), partial_escape(text));
        let xml = format!("{attributes}><f{}{results}>{text}</f></c>", formula.attributes);
        let parts: Vec<&str> = xml.split(CUT).collect();
        let pair = |pair: &[&str]| (pair[0].to_owned(), pair.get(1).and_then(|offset| offset.parse().ok()));
        Carried(parts.chunks(2).map(pair).collect())
    }

    /// A number that is the same wherever it is, from its `<v>` element.
    pub fn constant(value: &str) -> Carried {
        Carried(vec![(format!(">{value}</c>"), None)])
    }

    fn push_to(&self, xml: &mut Vec<u8>, row: u32) {
        for (text, offset) in &self.0 {
            xml.extend_from_slice(text.as_bytes());
            if let Some(offset) = offset {
                xml.extend_from_slice(
                    itoa::Buffer::new().format(row.wrapping_add(*offset) % EXCEL_ROWS + 1).as_bytes(),
                );
            }
        }
    }
}

/// What goes in a column.
pub enum Content {
    /// The link's column with this index.
    Values {
        source: usize,
        style: ColumnStyle,
        /// For each style of a new workbook, the one to use here, and whether it is not the cell's own.
        instead: Vec<(Short, bool)>,
    },
    /// What the block's first rows have of their own, and the formula of the others.
    Formulas {
        leading: Vec<Option<Carried>>,
        others: Carried,
    },
    Nothing,
}

pub struct BlockColumn {
    pub start: Short,
    /// The style of its cells, as an attribute, if they have one.
    pub style: Option<Short>,
    pub content: Content,
}

/// Encodes the rows of one block.
pub struct BlockEncoder {
    pub columns: Vec<BlockColumn>,
    /// How many styles a new workbook has.
    pub codes: usize,
    /// The block's first row, and the row that this run's first record goes in.
    pub top: u32,
    pub first: u32,
    /// What each row has after its number, such as a height.
    pub row_attributes: String,
    /// The days by which the workbook's dates start after 1900's.
    pub day_shift: i64,
    pub prefix: String,
}

impl BlockEncoder {
    /// How many marks rows leave: a width for each column, then a flag for each style of a new workbook.
    pub fn marks(&self) -> usize {
        self.columns.len() + self.codes
    }

    /// The `marks` are raised only by values that get another format than their cell's own.
    pub fn push_rows(&self, xml: &mut Vec<u8>, marks: &mut [u8], before: u64, rows: &Rows) {
        let (widest, used) = marks.split_at_mut(self.columns.len());
        let mut values = Vec::new();
        for (row, index) in rows.iter().zip(self.first + before as u32..) {
            values.clear();
            values.extend(row);
            let number = Short::new(&[itoa::Buffer::new().format(index + 1), "\""]);
            xml.extend_from_slice(b"<row r=\"");
            number.push_to(xml);
            xml.extend_from_slice(self.row_attributes.as_bytes());
            xml.push(b'>');
            for (column, widest) in self.columns.iter().zip(&mut *widest) {
                self.push_cell(xml, column, (index, &number), &values, widest, used);
            }
            xml.extend_from_slice(b"</row>");
        }
    }

    #[inline(always)]
    fn is_too_early(&self, cell: &Cell) -> bool {
        self.day_shift > 0 && excel::excess_in(cell, || true) == Some(ExceededLimit::Before1904)
    }

    #[inline(always)]
    fn push_cell(
        &self,
        xml: &mut Vec<u8>,
        column: &BlockColumn,
        row: (u32, &Short),
        values: &[Cell],
        widest: &mut u8,
        used: &mut [u8],
    ) {
        let open = |xml: &mut Vec<u8>, style: Option<&Short>| {
            column.start.push_to(xml);
            row.1.push_to(xml);
            style.into_iter().for_each(|style| style.push_to(xml));
        };
        match &column.content {
            Content::Values { source, style, instead } => match values.get(*source) {
                Some(cell) if cells::is_number(cell) && !self.is_too_early(cell) => {
                    let code = usize::from(style.of(cell));
                    let (attribute, is_other) = &instead[code];
                    open(xml, Some(attribute));
                    if *is_other {
                        used[code] = 1;
                        *widest = (widths::of_value(cell, style.has_number_format()) as u8).max(*widest);
                    }
                    return cells::push_number(xml, cell, self.day_shift);
                }
                Some(cell) if cell.kind != Kind::Empty => {
                    open(xml, column.style.as_ref());
                    return cells::push_other(xml, cell);
                }
                _ => {}
            },
            Content::Formulas { leading, others } => {
                if let Some(formula) =
                    leading.get((row.0 - self.top) as usize).map_or(Some(others), Option::as_ref)
                {
                    open(xml, column.style.as_ref());
                    return formula.push_to(xml, row.0);
                }
            }
            Content::Nothing => {}
        }
        if column.style.is_some() {
            open(xml, column.style.as_ref());
            xml.extend_from_slice(b"/>");
        }
    }
}

impl Encoder for BlockEncoder {
    fn encode(&self, before: u64, rows: &Rows) -> Result<Encoded> {
        Ok(rows::deflated(self.marks(), |xml, marks| {
            self.push_rows(xml, marks, before, rows);
            if !self.prefix.is_empty() {
                *xml = prefixed(&String::from_utf8_lossy(xml), &self.prefix).into_owned().into_bytes();
            }
        }))
    }
}

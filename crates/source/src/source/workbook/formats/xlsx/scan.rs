//! Turns chunks of XML into pieces of a sheet and runs of shared strings.

use std::borrow::Cow;
use std::sync::Arc;

use super::super::numbers;
use super::super::strings::{Lookup, Run, Strings};
use super::super::styles::Styles;
use super::super::{Piece, aggregate, boolean};
use crate::diagnostic::Result;
use crate::ooxml::{
    Chunks, Element, Package, Stored, StoredCell, Xml, damaged, each_string, next_start_tag, shortcut,
    unescape_excel, without_prefix,
};
use crate::range::CellRef;
use crate::source::CellWarningKind;
use crate::table::{Cell, Kind};

/// What every chunk of a sheet is read with.
#[derive(Clone)]
pub struct Context {
    pub styles: Arc<Styles>,
    pub strings: Arc<Strings>,
    pub formulas: bool,
    /// Whether the workbook says that its formulas need calculating.
    pub is_uncalculated: bool,
    /// For each value of a cell's `vm` attribute, from 1, whether it is a picture.
    pub pictures: Arc<[bool]>,
}

/// What a scan made of a chunk.
#[derive(Default)]
pub struct Scanned {
    pub piece: Piece,
    /// Which of the piece's formulas are shared, and their groups.
    pub shared: Vec<(usize, u32)>,
    /// The last row that it met.
    pub row: Option<u32>,
    /// What it left: the piece was full, or a row has no number and the one before was unknown.
    pub rest: Option<Vec<u8>>,
}

struct Scanner<'a> {
    context: &'a Context,
    strings: Lookup<'a>,
    scratch: String,
    /// Where a row and a cell go that do not say.
    next_row: Option<u32>,
    next_cell: CellRef,
    scanned: Scanned,
}

/// Scans a chunk of rows. `next_row` is the row after those before the chunk, if that is known.
pub fn rows(chunk: &[u8], prefix: &str, next_row: Option<u32>, context: &Context) -> Result<Scanned> {
    let xml = text_of(chunk, prefix)?;
    let mut scanner = Scanner {
        context,
        strings: context.strings.lookup(),
        scratch: String::new(),
        next_row,
        next_cell: CellRef::default(),
        scanned: Scanned { piece: Piece::with_capacity(chunk.len() / 2), ..Scanned::default() },
    };
    scanner.strings.warm(shortcut::shared_indices(&xml));
    let mut rest = &*xml;
    while let Some(tag) = next_start_tag(rest) {
        let Some(length) = scanner.element(tag)? else {
            scanner.scanned.rest = Some(tag.into());
            break;
        };
        rest = &tag[length..];
    }
    Ok(Scanned { piece: scanner.scanned.piece.finish()?, ..scanner.scanned })
}

impl Scanner<'_> {
    /// Takes a row's start tag or a whole cell, and gives its length; or stops before a row.
    #[inline(always)]
    fn element(&mut self, xml: &str) -> Result<Option<usize>> {
        if let Some((cell, length)) = shortcut::cell(xml)
            && !(cell.has_formula && self.context.formulas)
        {
            let at = self.cell(&cell)?;
            if cell.has_formula && aggregate::is_in_element(&xml[..length], at) {
                self.scanned.piece.mark_aggregate(at);
            }
            return Ok(Some(length));
        }
        match shortcut::row(xml) {
            Some((number, hidden, length)) => Ok(self.row(number, hidden).map(|()| length)),
            None => self.parse(xml),
        }
    }

    fn parse(&mut self, xml: &str) -> Result<Option<usize>> {
        let mut parser = Xml::new("the sheet", xml.as_bytes());
        let Some(element) = parser.start()? else { return Ok(Some(xml.len())) };
        match element.name() {
            "row" => {
                return Ok(self.row(element.number("r"), element.flag("hidden")).map(|()| parser.position()));
            }
            "c" => {
                let at = self.parsed_cell(&parser.fill(element)?)?;
                if aggregate::is_in_element(&xml[..parser.position()], at) {
                    self.scanned.piece.mark_aggregate(at);
                }
            }
            _ => drop(parser.fill(element)?),
        }
        Ok(Some(parser.position()))
    }

    fn row(&mut self, number: Option<u32>, hidden: bool) -> Option<()> {
        let row = number.and_then(|number| number.checked_sub(1)).or(self.next_row)?;
        if self.scanned.piece.is_full() {
            return None;
        }
        if hidden {
            self.scanned.piece.hidden.insert(row..=row);
        }
        self.next_cell = CellRef::new(row, 0);
        (self.scanned.row, self.next_row) = (Some(row), Some(row.saturating_add(1)));
        Some(())
    }

    fn parsed_cell(&mut self, element: &Element) -> Result<CellRef> {
        let mut cell = StoredCell::of(element)?;
        let rich_value = element.number("vm").and_then(|number: usize| number.checked_sub(1));
        let is_picture = rich_value.and_then(|index| self.context.pictures.get(index)) == Some(&true);
        if is_picture {
            cell.value = None;
            cell.has_formula = false;
        }
        let at = self.cell(&cell)?;
        if is_picture {
            self.scanned.piece.push(at, cell.style, Cell::EMPTY)?;
            self.scanned.piece.remark(at, CellWarningKind::Picture);
        }
        if let Some(formula) = element.child("f").filter(|_| self.context.formulas) {
            let Scanned { piece, shared, .. } = &mut self.scanned;
            let group = formula.number("si").filter(|_| formula.string("t") == "shared");
            shared.extend(group.map(|group| (piece.formulas.len(), group)));
            piece.formulas.push((at, unescape_excel(formula.text().trim_start_matches('=')).into_owned()));
        }
        Ok(at)
    }

    #[inline(always)]
    fn cell(&mut self, cell: &StoredCell) -> Result<CellRef> {
        let at = cell.at.unwrap_or(self.next_cell);
        self.next_cell = CellRef::new(at.row, at.column.saturating_add(1));
        // The commonest cells go straight to the piece, which is much faster than through a `Cell` in memory.
        let (kind, text) = match (cell.value.as_deref(), cell.stored) {
            (Some(text), Stored::Text) => (Some(Kind::Text), text),
            (Some(text), Stored::Shared) if !text.is_empty() => {
                let index =
                    text.trim_ascii().parse().map_err(|_| damaged(format!("{at} names no shared string")))?;
                (Some(Kind::Text), self.strings.get(index)?)
            }
            (Some(text), Stored::Number) if self.context.styles.is_plain_number(cell.style) => {
                (numbers::canonical_kind(text), text)
            }
            _ => (None, ""),
        };
        let has_value = match kind {
            Some(kind) => {
                self.scanned.piece.push(at, cell.style, Cell::new(kind, text))?;
                !text.is_empty()
            }
            None => self.other_cell(at, cell)?,
        };
        if cell.has_formula && self.context.is_uncalculated && has_value {
            self.scanned.piece.remark(at, CellWarningKind::Uncalculated);
        }
        Ok(at)
    }

    /// Takes a cell that has no text or plain number, and says whether it has a value.
    #[inline(always)]
    fn other_cell(&mut self, at: CellRef, cell: &StoredCell) -> Result<bool> {
        let (styles, scratch) = (&self.context.styles, &mut self.scratch);
        let value = match (cell.value.as_deref(), cell.stored) {
            (None | Some(""), _) if cell.has_formula => Some(Cell::EMPTY),
            (None | Some(""), _) => {
                self.scanned.piece.push_blank(at, cell.style, styles);
                return Ok(false);
            }
            (Some(text), Stored::Number) => styles.cell_of_text(text, cell.style, scratch),
            (_, Stored::Text | Stored::Shared) => None,
            (Some(text), Stored::Boolean) => {
                Some(boolean(!matches!(text.trim_ascii(), "0" | "false" | "FALSE" | "False")))
            }
            (Some(text), Stored::Error) => Some(Cell::new(Kind::Error, text)),
            (Some(text), Stored::Iso) => numbers::from_iso(text, styles.shown(cell.style), scratch),
        };
        // What is not the number or the date that it claims to be stays as it was written.
        let as_written = Cell::new(Kind::Text, cell.value.as_deref().unwrap_or_default());
        let value = value.as_ref().unwrap_or(&as_written);
        self.scanned.piece.push(at, cell.style, *value)?;
        Ok(!value.text.is_empty())
    }
}

/// The shared strings of a part, which is not opened until the first are wanted.
pub fn shared_strings(package: Package, part: String) -> impl Iterator<Item = Result<Run>> {
    let mut chunks = None;
    let mut next_run = move || {
        let chunks = match &mut chunks {
            Some(chunks) => chunks,
            None => chunks.insert(Chunks::open(&package, &part, "sst", "si")?),
        };
        chunks.next_chunk()?.map(|chunk| strings(&text_of(&chunk, chunks.prefix())?, &part)).transpose()
    };
    std::iter::from_fn(move || next_run().transpose())
}

fn strings(xml: &str, part: &str) -> Result<Run> {
    let mut run = Run::with_capacity(xml.len());
    each_string(xml, part, |text| run.push(text))?;
    Ok(run)
}

/// A chunk as text, and without its prefix where that is safe, so that the shortcut applies.
fn text_of<'a>(chunk: &'a [u8], prefix: &str) -> Result<Cow<'a, str>> {
    let xml = simdutf8::basic::from_utf8(chunk).map_err(|_| damaged("its text is not UTF-8"))?;
    let has_cdata = !prefix.is_empty() && xml.contains("<![");
    Ok(without_prefix(xml, if has_cdata { "" } else { prefix }))
}

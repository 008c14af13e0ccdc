//! The single cells that a link's `cells` fill: where each is, and its XML.

use std::collections::HashMap;
use std::ops::ControlFlow;

use super::block::Block;
use super::columns::{self, style_without_cell};
use super::encoder::BlockEncoder;
use super::fill::Fill;
use super::formats::Formats;
use crate::diagnostic::{Error, Result};
use crate::ooxml::rows::{Row, SharedFormulas, each_row};
use crate::output::Table;
use crate::output::template::book::workbook::{self, Workbook};
use crate::output::xlsx::widths;
use crate::range::{self, Area, CellRef};
use crate::table::{Column, Rows};
use crate::text::{did_you_mean, quoted};

/// One cell of the workbook that a link fills.
pub struct CellTarget {
    /// Its sheet, unless that is the block's own or a copy of it.
    pub other_sheet: Option<String>,
    at: CellRef,
    /// Whether its column may be widened for it.
    is_alone: bool,
    column: Column,
    encoder: BlockEncoder,
    codes: Vec<String>,
    styles_mark: usize,
}

/// A cell with the value that one file puts in it.
pub struct CellFill {
    pub at: CellRef,
    /// A `<row>` with just that cell.
    pub xml: String,
    /// The width that it needs, if it gets another format than its own; else 0.
    pub width: f64,
    /// The number format that it gets then, and the [`Formats::mark`] that covers its style.
    pub added: Option<(String, usize)>,
}

/// The cells of a file, by the names of their sheets.
pub type CellFills = HashMap<String, Vec<CellFill>>;

impl CellTarget {
    /// The cell that `column` is named after, for a link whose rows go in `block`. `own` is that link's own sheet.
    pub fn find(
        book: &Workbook,
        block: &Block,
        own: Option<&str>,
        column: &Column,
        is_appended_later: bool,
        formats: &mut Formats,
    ) -> Result<CellTarget> {
        let is_name = CellRef::parse(&column.name).is_none() && !column.name.contains('!');
        let (named_sheet, at) = locate(book, &block.sheet, &column.name)?;
        // What names a cell of the link's own sheet means the same cell of each of its sheets.
        let other_sheet = named_sheet.filter(|sheet| Some(sheet.as_str()) != own && *sheet != block.sheet);
        let name = other_sheet.as_ref().unwrap_or(&block.sheet);
        let Some(sheet) = book.sheet(name).filter(|sheet| sheet.part.is_some()) else {
            return Err(Error::invalid(format!(
                "the workbook has no sheet {} for the cell {at}",
                quoted(name)
            ))
            .hint("set the link's sheet to the one that has the cell"));
        };
        let package = book.file.package()?;
        let frame = sheet.frame(&package)?;
        let merged = workbook::merged(frame).into_iter().find(|area| area.contains(at));
        if let Some(merged) = merged.filter(|area| area.first != at) {
            return Err(Error::invalid(format!("{at} is hidden in the merged cells {merged}"))
                .hint(format!("fill {}", merged.first)));
        }
        let mut taken: Vec<Area> = sheet.tables.iter().map(|table| table.area).collect();
        taken.extend(book.pivots.areas_on(&sheet.name));
        let (mut style, mut shared) =
            (style_without_cell(&Row::default(), frame, at.column), SharedFormulas::default());
        each_row(&package, sheet.part(), |row| {
            shared.note(row);
            taken.extend(
                row.cells()
                    .filter_map(|cell| shared.of(&cell)?.results)
                    .filter(|area| area.first != area.last),
            );
            if row.number == at.row {
                let own = row.cells().find(|cell| cell.at == at).map(|cell| cell.style);
                style = own.or_else(|| style_without_cell(row, frame, at.column));
            }
            Ok(if row.number < at.row { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })?;
        if let Some(area) = taken.iter().find(|area| area.contains(at)) {
            return Err(Error::invalid(format!(
                "{at} is inside {area}, which is a table, a pivot table or an array"
            ))
            .hint("fill a cell outside it"));
        }
        let is_in_band = block.around.band.as_ref().is_some_and(|band| band.contains(&at.column));
        if is_appended_later && !is_name && other_sheet.is_none() && is_in_band && at.row >= block.end() {
            return Err(Error::invalid(format!(
                "{at} is under the rows, and moves with every run that appends"
            ))
            .hint("give the cell a name in Excel, and use that"));
        }

        let table = Table { columns: vec![column.clone()], ..Table::default() };
        let (encoded, codes) = columns::single(&table, at.column, style.unwrap_or(0), formats)?;
        let encoder = BlockEncoder {
            columns: vec![encoded],
            codes: codes.len(),
            top: at.row,
            first: at.row,
            row_attributes: String::new(),
            day_shift: book.day_shift(),
            prefix: String::new(),
        };
        let (column, styles_mark) = (column.clone(), formats.mark());
        Ok(CellTarget { other_sheet, at, is_alone: merged.is_none(), column, encoder, codes, styles_mark })
    }

    pub fn filled(&self, value: crate::table::Cell) -> CellFill {
        let (mut rows, mut xml, mut marks) = (Rows::default(), Vec::new(), vec![0; self.encoder.marks()]);
        rows.push_row([value]);
        self.encoder.push_rows(&mut xml, &mut marks, 0, &rows);
        let mut xml = String::from_utf8_lossy(&xml).into_owned();
        // An empty cell has to be there, to take the place of what the template has.
        if !xml.contains("<c ") {
            xml = xml.replace("</row>", &format!("<c r=\"{}\"/></row>", self.at));
        }
        let width = widths::widened(&[0.0], std::slice::from_ref(&self.column), &marks)[0];
        let code = self.codes.iter().zip(&marks[1..]).find(|(_, is_used)| **is_used > 0);
        let added = code.map(|(code, _)| (code.clone(), self.styles_mark));
        CellFill { at: self.at, xml, width: if self.is_alone { width } else { 0.0 }, added }
    }
}

/// The sheet, if it says one, and the cell that an address or a defined name means on `sheet`.
pub fn locate(book: &Workbook, sheet: &str, name: &str) -> Result<(Option<String>, CellRef)> {
    let scope = book.index_of(sheet);
    let visible: Vec<_> = book.main.names().filter(|it| it.scope.is_none() || it.scope == scope).collect();
    let named =
        visible.iter().filter(|it| it.name.to_lowercase() == name.to_lowercase()).max_by_key(|it| it.scope);
    let text = named.map_or(name, |named| &named.formula);
    match (range::Block::parse_list(text).as_deref(), named) {
        (Some([range::Block { sheet, area }]), _) if named.is_some() || area.first == area.last => {
            let spelt = |name: &String| book.sheet(name).map_or(name, |sheet| &sheet.name).clone();
            Ok((sheet.as_ref().map(spelt), area.first))
        }
        (_, Some(named)) => {
            Err(Error::invalid(format!("the name {name} is {}, which is no cell", named.formula)))
        }
        (_, None) => {
            let names: Vec<&String> =
                visible.iter().map(|it| &it.name).filter(|it| !it.starts_with("_xl")).collect();
            Err(Error::invalid(format!("{} is neither a cell nor a name in the workbook", quoted(name)))
                .hint(did_you_mean(name, &names)))
        }
    }
}

/// Adds a cell to those of a file, unless rows go there or it has another value already.
pub fn add(cells: &mut CellFills, sheet: &str, cell: CellFill, fills: &[&Fill]) -> Result<()> {
    let at = cell.at;
    let is_among_rows = |fill: &&Fill| {
        let block = &fill.block;
        let is_header = at.row + 1 == block.first && (block.is_matched || block.header.is_some());
        let is_line = (block.first..block.end()).contains(&at.row) || fill.clears(at.row);
        block.columns.contains(&at.column) && (is_header || is_line)
    };
    if fills.iter().any(is_among_rows) {
        return Err(Error::failed(format!("{at} is among the rows, or in their header"))
            .hint("fill a cell above, beside or under them"));
    }
    let known = cells.entry(sheet.to_owned()).or_default();
    match known.iter().find(|other| other.at == at) {
        Some(other) if other.xml != cell.xml => {
            Err(Error::failed(format!("{sheet}!{at} would get two values"))
                .hint("fill it from one link that has one sheet, or put it on that sheet"))
        }
        Some(_) => Ok(()),
        None => {
            known.push(cell);
            Ok(())
        }
    }
}

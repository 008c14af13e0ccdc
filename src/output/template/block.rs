//! A block: the place on a sheet where one link's rows go.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::encoder::BlockEncoder;
use super::formats::Formats;
use super::header::{Layout, Wish};
use super::model::Model;
use super::old_rows::{Bounds, OldRows};
use super::resize::overlap;
use super::scan::{Formula, SavedRow};
use super::tree::Tree;
use super::workbook::{self, Sheet, Workbook};
use super::{drawings, formula};
use crate::diagnostic::{Error, Result, Warning};
use crate::output::Table;
use crate::output::xlsx::{rows, widths};
use crate::range::{Area, CellRef};
use crate::route::placement::Room;
use crate::table::{Column, EXCEL_ROWS};

/// Where a link's rows go.
pub struct Block {
    /// Its sheet's name.
    pub sheet: String,
    pub columns: RangeInclusive<u32>,
    /// Its first data row.
    pub first: u32,
    /// The part of its Excel table.
    pub table: Option<String>,
    /// The header row to write, on a blank place.
    pub header: Option<String>,
    /// Whether the link's columns were matched to a header that is there.
    pub is_matched: bool,
    /// The rows that are there, and how many of them stay above the new ones.
    pub old: u32,
    pub kept: u32,
    pub appends: bool,
    /// Whether rows that go hold more than formats and formulas.
    pub has_replaced_records: bool,
    /// The totals row, and the formula of each of its cells.
    pub totals: Option<(SavedRow, Vec<Option<Formula>>)>,
    pub is_ruled: bool,
    pub obstacle: Option<CellRef>,
    /// The first row under the old ones that a chart or a picture hides.
    pub covered: Option<u32>,
    pub encoder: Arc<BlockEncoder>,
    /// The formulas that are carried down, each with the cell that it was written for.
    pub formulas: Vec<(String, CellRef)>,
    /// The columns of the cells that are merged in each row.
    pub merges: Vec<RangeInclusive<u32>>,
    /// For each column, what the link writes in it, and the width that it gets on a blank place.
    pub sources: Vec<Column>,
    pub widths: Vec<f64>,
    /// As [`Model::adds_styles`], and the [`Formats::mark`] that covers those styles.
    pub adds_styles: Vec<bool>,
    pub styles_mark: usize,
    pub warnings: Vec<Warning>,
}

impl Block {
    /// The block for a link's `table` on the sheet called `name`, which may not be there yet.
    pub fn new(
        book: &Workbook,
        name: &str,
        wish: &Wish,
        table: &Table,
        appends: bool,
        formats: &mut Formats,
    ) -> Result<Block> {
        let (sheet, no_frame) = (book.sheet(name), Tree::default());
        let (layout, frame, mut old, floating) = match sheet {
            None => (wish.as_they_come(CellRef::default())?, &no_frame, OldRows::default(), Vec::new()),
            Some(Sheet { part: None, .. }) => return Err(Error::failed("this sheet has no cells to fill")),
            Some(sheet) => {
                let (package, layout) = (book.file.package()?, wish.find(book, sheet)?);
                let frame = sheet.frame(&package)?;
                let old = OldRows::find(
                    &package,
                    sheet.part(),
                    &layout,
                    bounds(sheet, frame, &layout, wish, appends),
                )?;
                (layout, frame, old, drawings::areas(&package, sheet)?)
            }
        };
        let is_blank = sheet.is_none() || layout.needs_header;
        let model = Model::new(&layout, &mut old, frame, table, is_blank, formats)?;
        let (first, columns) = (layout.first.row, layout.span());
        let kept = if appends { old.records } else { 0 };
        let fitted =
            if is_blank { widths::fitted(table, wish.has_header) } else { vec![0.0; layout.columns.len()] };
        let source = |(_, source): &(String, Option<usize>)| source.map(|at| table.columns[at].clone());

        let (merges, stray) = merges(workbook::merged(frame), &layout, &old);
        let under = Area::between(CellRef::new(EXCEL_ROWS, *columns.end()), layout.first);
        let floating = floating.into_iter().filter(|area| overlap(area, &under)).map(|area| area.first.row);
        Ok(Block {
            sheet: sheet.map_or(name, |sheet| &sheet.name).to_owned(),
            table: layout.table.map(|table| table.part.clone()),
            header: header(&layout, table, formats)?,
            obstacle: old.obstacle.into_iter().chain(stray).min(),
            covered: floating.filter(|&row| row > first + old.count).min(),
            encoder: Arc::new(BlockEncoder {
                columns: model.columns,
                top: first,
                first: first + kept,
                row_attributes: row_attributes(&old.first),
                day_shift: book.day_shift(),
                prefix: frame.child("sheetData").map_or("", Tree::prefix).to_owned(),
            }),
            totals: old.totals.map(|row| {
                let table = layout.table.map_or("", |table| &table.name);
                let named = |own: Formula| Formula { text: formula::qualified(&own.text, table), ..own };
                let formulas = row.row().cells().map(|cell| old.formulas.of(&cell).map(named)).collect();
                (row, formulas)
            }),
            sources: layout.columns.iter().map(|column| source(column).unwrap_or_default()).collect(),
            warnings: model.warnings.into_iter().map(|warning| warning.at(book.place(name))).collect(),
            formulas: model.formulas,
            adds_styles: model.adds_styles,
            styles_mark: formats.mark(),
            widths: fitted,
            is_matched: !layout.is_by_position,
            old: old.count,
            has_replaced_records: !appends && old.records > 0,
            is_ruled: old.is_ruled,
            columns,
            first,
            kept,
            appends,
            merges,
        })
    }

    pub fn room(&self) -> Room {
        let capacity = EXCEL_ROWS.saturating_sub(self.first + u32::from(self.totals.is_some()));
        Room { existing: self.kept.into(), capacity: capacity.into() }
    }

    /// Whether a cell holds the name of one of the link's columns.
    pub fn is_heading(&self, cell: CellRef) -> bool {
        let source =
            cell.column.checked_sub(*self.columns.start()).and_then(|at| self.sources.get(at as usize));
        self.is_matched && cell.row + 1 == self.first && source.is_some_and(|source| !source.name.is_empty())
    }

    /// Whether a row is one of the old ones that go.
    pub fn replaces(&self, row: u32) -> bool {
        !self.appends && (self.first..self.first + self.old).contains(&row)
    }

    /// The last old row. With none, ranges over the first row stand for the rows.
    pub fn old_last(&self) -> u32 {
        self.first + self.old.max(1) - 1
    }
}

/// A filter says how far the rows go. Appending with no `start` goes under all that is there.
fn bounds(sheet: &Sheet, frame: &Tree, layout: &Layout, wish: &Wish, appends: bool) -> Bounds {
    let filter = frame.child("autoFilter").and_then(Tree::area);
    let filter = filter.filter(|filter| filter.first.row + 1 == layout.first.row && !filter.is_open_below());
    let filter = filter.filter(|filter| filter.columns().contains(&layout.first.column));
    let under = Area::between(CellRef::new(EXCEL_ROWS, *layout.span().end()), layout.first);
    let others =
        sheet.tables.iter().map(|table| table.area).chain(wish.neighbours.iter().map(|&cell| cell.into()));
    Bounds {
        takes_all: appends && wish.start.is_none() && layout.is_by_position,
        merged: if appends {
            workbook::merged(frame).into_iter().filter(|area| overlap(area, &under)).collect()
        } else {
            Vec::new()
        },
        unbroken: if appends && wish.start.is_none() {
            u32::MAX
        } else {
            filter.map_or(0, |area| area.last.row + 1)
        },
        limit: others
            .filter(|area| overlap(area, &under))
            .map(|area| area.first.row)
            .min()
            .unwrap_or(u32::MAX),
    }
}

fn header(layout: &Layout, table: &Table, formats: &mut Formats) -> Result<Option<String>> {
    if !layout.needs_header || table.columns.is_empty() {
        return Ok(None);
    }
    let at = CellRef::new(layout.first.row - 1, layout.first.column);
    Ok(Some(String::from_utf8_lossy(&rows::header(&table.columns, at, formats.header()?)?).into_owned()))
}

/// A height that was set by hand goes to every row; one that Excel fitted does not.
fn row_attributes(first: &SavedRow) -> String {
    let row = first.row().element;
    let is_set = row.get("customHeight").is_some_and(|flag| flag == "1" || flag == "true");
    let height =
        row.get("ht").and_then(|height| height.parse::<f64>().ok()).filter(|&height| is_set && height > 0.0);
    height.map_or(String::new(), |height| format!(" ht=\"{height}\" customHeight=\"1\""))
}

/// The merged cells of the first row that every row gets, since they hide no value; and the first
/// merged cell below the old rows that reaches outside the block, which rows must not run over.
fn merges(merged: Vec<Area>, layout: &Layout, old: &OldRows) -> (Vec<RangeInclusive<u32>>, Option<CellRef>) {
    let span = layout.span();
    let is_unwritten =
        |column: u32| layout.columns.get((column - span.start()) as usize).is_none_or(|to| to.1.is_none());
    let in_first = merged.iter().filter(|area| area.rows() == (layout.first.row..=layout.first.row));
    let carried =
        in_first.filter(|area| span.contains(&area.first.column) && area.columns().skip(1).all(is_unwritten));
    let carried: Vec<_> = carried.map(Area::columns).collect();
    let below = layout.first.row + old.count + u32::from(old.totals.is_some());
    let below = Area::between(CellRef::new(below, *span.start()), CellRef::new(EXCEL_ROWS, *span.end()));
    let is_own = |area: &Area| {
        span.contains(&area.first.column) && span.contains(&area.last.column)
            || carried.contains(&area.columns())
    };
    let stray = merged.iter().filter(|area| overlap(area, &below) && !is_own(area));
    let stray = stray.map(|area| CellRef::new(area.first.row.max(below.first.row), area.first.column)).min();
    (carried, stray)
}

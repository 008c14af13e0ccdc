//! Settles what a pick holds before its rows are read: where its records start, and its columns.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Workbook;
use super::cursor::Cursor;
use super::resolve::Pick;
use super::sample::Sample;
use super::walk::Walk;
use crate::diagnostic::{Code, Error, Result, Warning};
use crate::job::{Merged, Reading, Totals};
use crate::range::{Area, Block, CellRef};
use crate::source::finder::{self, Body, Frame, Row, Told};
use crate::source::{Request, unique_names};
use crate::table::{Column, name_key};
use crate::text::quoted;

/// One table on one sheet.
pub struct TableLayout {
    pub sheet: usize,
    /// A walk over the records of each block.
    pub blocks: Vec<Walk>,
    pub columns: Vec<Column>,
    /// For each column, how far it is from the left of its block.
    pub offsets: Vec<u32>,
    /// Where the table is, if it was found and not given.
    pub found: Option<Block>,
    /// For each column, whether its numbers are in several units.
    pub mixes_units: Vec<bool>,
    pub frame: Arc<Frame>,
    pub warnings: Vec<Warning>,
}

impl TableLayout {
    pub fn settle(
        workbook: &Workbook,
        pick: &Pick,
        request: &Request,
        cursor: &mut Cursor,
    ) -> Result<TableLayout> {
        let link = request.link();
        let is_found = pick.areas.is_empty();
        let (blocks, frame) = find(workbook, pick, link, cursor)?;
        let (top, left) = (frame.top() as u32 - 1, blocks[0].area.first.column);
        let mut header = by_offset(&frame, left);
        let mut headed: Vec<u32> =
            frame.header.iter().flat_map(Row::columns).map(|column| column - left).collect();
        if let Some(table) = pick.table.as_ref().filter(|table| !table.has_header && link.header_rows() > 0) {
            header.extend((0..).zip(table.columns.iter().cloned()));
            headed.extend(header.keys());
        }
        let sample =
            Sample::take(&blocks, headed.into_iter(), !frame.header.is_empty(), request.glance, cursor)?;
        let places = places(&blocks, &sample, is_found, cursor);
        let name = |offset| header.get(offset).cloned().unwrap_or_default();
        let names = unique_names(places.iter().map(|(offset, letter)| (*letter, name(offset))));
        let column = |(name, &(offset, letter)): (String, &(u32, u32))| Column {
            name,
            letter: Some(letter),
            ..sample.column(offset, cursor.styles())
        };
        let found = places.first().zip(places.last()).filter(|_| is_found).map(|(first, last)| {
            let bottom = sample.last_row.map_or(Area::SHEET.last.row, |row| row.max(top));
            let area = Area::between(CellRef::new(top, first.1), CellRef::new(bottom, last.1));
            Block { sheet: Some(workbook.sheets()[pick.sheet].name.clone()), area }
        });
        let mixed = |(name, &(offset, _)): (&String, _)| sample.mixed_units(offset, name, cursor.styles());
        let mixed: Vec<Option<Warning>> = names.iter().zip(&places).map(mixed).collect();
        let as_text =
            |(name, &(offset, _)): (&String, _)| sample.stored_as_text(offset, name, link.spelling());
        let as_text: Vec<Warning> = names.iter().zip(&places).filter_map(as_text).collect();
        let columns = names.into_iter().zip(&places).map(column).collect();
        Ok(TableLayout {
            sheet: pick.sheet,
            blocks,
            columns,
            offsets: places.iter().map(|&(offset, _)| offset).collect(),
            found,
            mixes_units: mixed.iter().map(Option::is_some).collect(),
            warnings: frame
                .warnings(Code::RowsLeftOut)
                .into_iter()
                .chain(mixed.into_iter().flatten())
                .chain(as_text)
                .collect(),
            frame,
        })
    }
}

/// Each column's offset and its letter. A block that is open to the right ends at its last filled
/// column, and a found table has only filled ones.
fn places(blocks: &[Walk], sample: &Sample, is_found: bool, cursor: &Cursor) -> Vec<(u32, u32)> {
    let width = |block: &Walk| match block.area.columns().count() as u32 {
        width if block.area.is_open_right() => width.min(sample.width()),
        width => width,
    };
    let place = |offset| {
        let block = blocks.iter().find(|block| offset < width(block))?;
        let letter = block.area.first.column + offset;
        (block.wants(letter, cursor) && (!is_found || sample.is_filled(offset))).then_some((offset, letter))
    };
    (0..blocks.iter().map(width).max().unwrap_or(0)).filter_map(place).collect()
}

/// Finds a pick's table, and gives a walk over the records of each of its blocks.
pub fn find(
    workbook: &Workbook,
    pick: &Pick,
    link: &Reading,
    cursor: &mut Cursor,
) -> Result<(Vec<Walk>, Arc<Frame>)> {
    let mut first = Walk::new(pick.areas.first().copied().unwrap_or(Area::SHEET), link);
    first.start_at(first.next.saturating_add(link.skip_rows.unwrap_or(0).try_into().unwrap_or(u32::MAX)));
    if let Some(text) = &link.header_has {
        first.start_at(row_holding(text, &first, cursor)?);
    }
    let mut told = Told { fills_merges: link.merged == Merged::Fill, ..Told::by(link, 0) };
    if pick.areas.is_empty() {
        let tables = workbook.book().tables(pick.sheet)?.into_iter().filter(|table| table.has_header);
        told.tables = tables.map(|table| (table.area, table.totals_rows)).collect();
    } else {
        told.starts_at_top = true;
        told.is_given = true;
    }
    if let Some(table) = &pick.table {
        told.header = if table.has_header { told.header.or(Some(1)) } else { Some(0) };
    }

    let mut blocks = vec![first.clone()];
    for &area in pick.areas.iter().skip(1) {
        // The header that the first block has, if a later one has it too, says that they are stacked.
        let header = frame_of(&mut first.clone(), &told, cursor)?;
        let told = Told { header: Some(header.header.len() as u32), ..told.clone() };
        let mut below_header = Walk::new(area, link);
        let theirs = frame_of(&mut below_header, &told, cursor)?;
        let ours = frame_of(&mut first.clone(), &told, cursor)?;
        let keys = |frame: &Frame, left: u32| {
            by_offset(frame, left)
                .into_iter()
                .map(|(offset, name)| (offset, name_key(&name)))
                .collect::<Vec<_>>()
        };
        if !ours.names.is_empty() && keys(&theirs, area.first.column) == keys(&ours, first.area.first.column)
        {
            blocks.push(below_header);
        } else if area.rows() == pick.areas[0].rows() {
            blocks[0].widen(area);
        } else {
            blocks.push(Walk::new(area, link));
        }
    }

    let frame = Arc::new(frame_of(&mut blocks[0], &told, cursor)?);
    let block = &mut blocks[0];
    block.area.first.column = block.area.first.column.max(*frame.columns.start());
    block.area.last.column = block.area.last.column.min(*frame.columns.end());
    // Of a block that ends where the job says, every row is a record.
    if block.area.is_open_below() && !(told.is_given && frame.header.is_empty())
        || link.totals == Totals::Drop
    {
        block.body = Some(Body::new(&frame));
    }
    Ok((blocks, frame))
}

/// Finds the header at a block's top, and moves that top down to the records.
fn frame_of(block: &mut Walk, told: &Told, cursor: &mut Cursor) -> Result<Frame> {
    cursor.seek(block.next)?;
    let mut told = Told { after: block.next.into(), ..told.clone() };
    let mut grid = block.grid(cursor);
    let mut least = 0;
    // Where every row counts, so does an empty one in the header.
    if block.keeps_empty && !block.area.is_open_below() {
        least = block.next.saturating_add(*told.header.get_or_insert(1));
        grid.area.last.row = grid.area.last.row.min(least.saturating_sub(1));
    }
    let frame = finder::find(&mut grid, &told)?;
    block.start_at(least.max(frame.after.try_into().unwrap_or(u32::MAX)));
    Ok(frame)
}

/// A header's names by their distance from the left of its block.
fn by_offset(frame: &Frame, left: u32) -> BTreeMap<u32, String> {
    frame.names.iter().map(|(column, name)| (column - left, name.clone())).collect()
}

fn row_holding(text: &str, block: &Walk, cursor: &mut Cursor) -> Result<u32> {
    let mut walk = block.over_filled_rows();
    cursor.seek(walk.next)?;
    while let Some(row) = walk.step(cursor)? {
        if cursor.line().is_some_and(|line| line.row == row && walk.holds(&line, text)) {
            return Ok(row);
        }
    }
    Err(Error::failed(format!("no cell says {}", quoted(text)))
        .hint("header_has must be a cell's whole text; skip_sheets leaves out a sheet that has no table")
        .key("header_has"))
}

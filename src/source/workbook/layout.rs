//! Settles what a pick holds before its rows are read: where its records start, and its columns.

use std::collections::BTreeMap;

use super::Workbook;
use super::cursor::Cursor;
use super::find::{self, Ending, Shape};
use super::resolve::Pick;
use super::sample::Sample;
use super::walk::Walk;
use crate::diagnostic::{Code, Error, Place, Result, Warning};
use crate::job::Reading;
use crate::range::{Area, Block, CellRef};
use crate::source::labels::{doubtful_header, is_like_a_record};
use crate::source::{Request, Spelling, unique_names};
use crate::table::{Column, name_key};
use crate::text::quoted;

/// One table on one sheet.
pub struct Layout {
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
    pub warnings: Vec<Warning>,
}

/// A header's texts by their distance from the left of its block, each with whether a cell of its
/// own, as opposed to a merged one, gave it.
type Header = BTreeMap<u32, (Vec<String>, bool)>;

/// The warning for filled rows, from 0, that a found table leaves out.
pub fn left_out(first: u32, last: u32, side: &str, start: &str) -> Warning {
    let rows = if first == last {
        format!("row {}", first + 1)
    } else {
        format!("rows {} to {}", first + 1, last + 1)
    };
    let message = format!("left out {rows}, {side} the table: {}", quoted(start));
    Warning::new(Code::RowsLeftOut, message).settled_by("range", &[])
}

impl Layout {
    pub fn settle(
        workbook: &Workbook,
        pick: &Pick,
        request: &Request,
        cursor: &mut Cursor,
    ) -> Result<Layout> {
        let link = request.link();
        let headless = pick.table.as_ref().filter(|table| !table.has_header && link.header_rows() > 0);
        let header_rows = if headless.is_some() { 0 } else { link.header_rows() };
        let is_found = pick.areas.is_empty();
        let mut blocks: Vec<Walk> = pick
            .areas
            .iter()
            .chain(is_found.then_some(&Area::SHEET))
            .map(|&area| Walk::new(area, link))
            .collect();

        let warning = find_start(workbook, pick, link, &mut blocks[0], cursor)?;
        let (top, mut header) = read_header(&mut blocks[0], header_rows, cursor)?;
        for block in &mut blocks[1..] {
            skip_repeat(block, &header, header_rows, cursor)?;
        }
        header.extend(
            (0..)
                .zip(headless.iter().flat_map(|table| &table.columns))
                .map(|(offset, name)| (offset, (vec![name.clone()], true))),
        );

        let is_assumed = link.header.is_none() && link.header_has.is_none() && pick.table.is_none();
        let texts = header.values().flat_map(|(parts, _)| parts).map(String::as_str);
        let doubt = (is_assumed && is_like_a_record(texts))
            .then(|| doubtful_header().at(Place::default().row(u64::from(top) + 1)));

        let headed = header.iter().filter(|(_, (_, own))| *own).map(|(&offset, _)| offset);
        let sample = Sample::take(&blocks, headed, header_rows > 0, request.glance, cursor)?;
        let places = places(&blocks, &sample, is_found, cursor);
        let name = |offset| header.get(offset).map(|(parts, _)| parts.join(" ")).unwrap_or_default();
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
            |(name, &(offset, _)): (&String, _)| sample.stored_as_text(offset, name, Spelling::of(link));
        let as_text: Vec<Warning> = names.iter().zip(&places).filter_map(as_text).collect();
        let columns = names.into_iter().zip(&places).map(column).collect();
        Ok(Layout {
            sheet: pick.sheet,
            blocks,
            columns,
            offsets: places.iter().map(|&(offset, _)| offset).collect(),
            found,
            mixes_units: mixed.iter().map(Option::is_some).collect(),
            warnings: warning
                .into_iter()
                .chain(doubt)
                .chain(mixed.into_iter().flatten())
                .chain(as_text)
                .collect(),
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

/// Moves the first block's top to where the table starts, and warns of filled rows left above.
fn find_start(
    workbook: &Workbook,
    pick: &Pick,
    link: &Reading,
    block: &mut Walk,
    cursor: &mut Cursor,
) -> Result<Option<Warning>> {
    block.start_at(block.next.saturating_add(link.skip_rows.unwrap_or(0).try_into().unwrap_or(u32::MAX)));
    let is_told = link.header_has.is_some() || link.skip_rows.is_some();
    if let Some(text) = &link.header_has {
        block.start_at(row_holding(text, block, cursor)?);
    }
    if !pick.areas.is_empty() {
        return Ok(None);
    }
    cursor.seek(block.next)?;
    cursor.ahead(find::LOOKED_AT)?;
    let lines = cursor.at_hand().take(find::LOOKED_AT).filter(|line| block.wants_row(line.row, cursor));
    let shapes: Vec<Shape> = lines
        .filter_map(|line| {
            Shape::of(line.row, line.cells().filter(|&(column, _)| block.wants(column, cursor)))
        })
        .collect();
    let start = if is_told || shapes.is_empty() { 0 } else { find::start(&shapes, link.header_rows()) };
    let Some(header) = shapes.get(start) else { return Ok(None) };
    block.start_at(header.row);
    block.ending = Some(Ending::new(header, &workbook.book().tables(pick.sheet)?));
    let title =
        cursor.at_hand().filter(|line| line.row == shapes[0].row).flat_map(|line| line.cells()).next();
    let warning =
        |last: &Shape| left_out(shapes[0].row, last.row, "above", title.map_or("", |(_, cell)| cell.text));
    Ok(shapes[..start].last().map(warning))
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

/// Reads the header off the top of a block, and gives the row that it starts in.
fn read_header(block: &mut Walk, rows: u32, cursor: &mut Cursor) -> Result<(u32, Header)> {
    let (mut walk, mut header, mut top) = (block.over_filled_rows(), Header::new(), None);
    walk.keeps_empty = block.keeps_empty && !block.area.is_open_below();
    cursor.seek(walk.next)?;
    for _ in 0..rows {
        let Some(row) = walk.step(cursor)? else { break };
        top.get_or_insert(row);
        let merges = cursor.merged().iter().filter(|(area, _)| area.rows().contains(&row));
        let mut texts: BTreeMap<u32, _> = merges
            .flat_map(|(area, value)| {
                area.columns().take(1 << 14).map(|column| (column, (value.cell().text, false)))
            })
            .collect();
        texts.extend(
            cursor
                .line()
                .filter(|line| line.row == row)
                .iter()
                .flat_map(|line| line.cells())
                .map(|(column, cell)| (column, (cell.text, true))),
        );
        for (column, (text, own)) in texts
            .into_iter()
            .filter(|&(column, (text, _))| walk.wants(column, cursor) && !text.trim().is_empty())
        {
            let (parts, has_own) = header.entry(column - walk.area.first.column).or_default();
            *has_own |= own;
            if parts.last().is_none_or(|last| last != text.trim()) {
                parts.push(text.trim().to_owned());
            }
        }
    }
    let top = top.unwrap_or(block.next);
    block.start_at(walk.next);
    Ok((top, header))
}

/// Moves a later block's top past a repeat of the header.
fn skip_repeat(block: &mut Walk, header: &Header, rows: u32, cursor: &mut Cursor) -> Result<()> {
    let keys = |header: &Header| {
        header.iter().map(|(&offset, (parts, _))| (offset, name_key(&parts.join(" ")))).collect::<Vec<_>>()
    };
    let mut skipped = block.clone();
    if keys(&read_header(&mut skipped, rows, cursor)?.1) == keys(header) && !header.is_empty() {
        *block = skipped;
    }
    Ok(())
}

//! A sheet as people look at it, for `inspect` and the range picker: its cells a window at a
//! time, and the ranges worth suggesting.

use std::collections::BTreeMap;

use super::cursor::{Cursor, Follow};
use super::formats::{Spans, Value};
use super::grid::SheetGrid;
use super::layout::{self, TableLayout};
use super::walk::{Stop, Wanted};
use super::{Workbook, resolve};
use crate::diagnostic::Result;
use crate::parallel::Cancel;
use crate::range::{Area, Block, CellRef, Range};
use crate::source::finder::{self, Body, Role, Told};
use crate::source::{Request, joined};
use crate::store::Entry;

/// How many filled rows, and how many cells, are searched for separate blocks.
const SEARCHED_ROWS: usize = 1000;
const SEARCHED_CELLS: usize = 50_000;
const MOST_BLOCKS: usize = 20;
/// A window holds no more of a long text than this many characters.
const SHOWN_CHARACTERS: usize = 300;

/// A sheet that is open for looking at. Only the rows down to those asked for are read.
pub struct SheetView {
    pub(super) workbook: Workbook,
    pub(super) sheet: usize,
    pub(super) cursor: Cursor,
}

/// Some rows of a sheet.
#[derive(Clone, Debug, Default)]
pub struct Window {
    /// The rows that it covers.
    pub rows: std::ops::Range<u32>,
    /// Their filled cells.
    pub cells: BTreeMap<CellRef, Value>,
    /// The sheet's last filled row, if nothing lies below the window.
    pub last_row: Option<u32>,
    hidden_rows: Spans,
    hidden_columns: Spans,
}

impl Window {
    /// Whether a row of the window is hidden.
    pub fn hides_row(&self, row: u32) -> bool {
        self.hidden_rows.contains(row)
    }

    /// Whether a column is hidden.
    pub fn hides_column(&self, column: u32) -> bool {
        self.hidden_columns.contains(column)
    }
}

/// What the rows of a sheet are taken for.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    rows: BTreeMap<u32, Role>,
    /// The row that the table ends before, and what it and those under it are.
    rest: Option<(u32, Role)>,
    /// The rows of the header.
    pub header: Vec<u32>,
    /// The row of the first record.
    pub first_record: Option<u32>,
}

impl Roles {
    /// What a filled row is taken for, if the link gets as far as it.
    pub fn of(&self, row: u32) -> Option<Role> {
        match self.rest {
            Some((end, role)) if row >= end => Some(role),
            _ => self.rows.get(&row).copied(),
        }
    }
}

/// A range that users may want.
#[derive(Clone, Debug, PartialEq)]
pub struct Suggestion {
    /// The expression.
    pub range: String,
    /// `table` for an Excel table, `name` for a defined name, or `block` for cells that stand apart.
    pub kind: &'static str,
    /// Its cells.
    pub blocks: Vec<Block>,
}

/// How a file's columns compare with the first file's.
#[derive(Clone, Debug, PartialEq)]
pub enum Fit {
    /// It has the same ones, in any order.
    Same,
    /// It has others: `adds note`.
    Differs(String),
}

/// How each of a link's workbooks fits it, read one at a time.
pub fn fits(entries: &[Entry], request: &Request) -> impl Iterator<Item = Result<Fit>> {
    let mut table = joined::Table::default();
    entries.iter().map(move |entry| {
        let source = super::open(entry, request)?;
        table.add(&entry.label, source.columns());
        Ok(table.difference(source.columns()).map_or(Fit::Same, Fit::Differs))
    })
}

impl Workbook {
    /// The cells that a link reads, each block with its sheet.
    pub fn cells_read(&self, request: &Request) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        for pick in resolve::picks(self, request)?.0 {
            let sheet = Some(self.sheets()[pick.sheet].name.clone());
            blocks.extend(pick.areas.iter().map(|&area| Block { sheet: sheet.clone(), area }));
            if pick.areas.is_empty() {
                let mut cursor = self.cursor(pick.sheet, request)?;
                blocks.extend(TableLayout::settle(self, &pick, request, &mut cursor)?.found);
            }
        }
        Ok(blocks)
    }

    /// What a link takes some rows of a sheet for. Rows that it does not read have no entry.
    pub fn roles(&self, request: &Request, sheet: usize, rows: std::ops::Range<u32>) -> Result<Roles> {
        let mut roles = Roles::default();
        for pick in resolve::picks(self, request)?.0.iter().filter(|pick| pick.sheet == sheet) {
            let mut cursor = self.cursor(sheet, request)?;
            let (blocks, frame) = layout::find(self, pick, request.link(), &mut cursor)?;
            roles.header = frame.header.iter().map(|row| row.number as u32 - 1).collect();
            roles.rows.extend(roles.header.iter().map(|&row| (row, Role::Header)));
            roles.rows.extend(frame.above.iter().map(|(row, role)| (row.number as u32 - 1, *role)));
            for mut walk in blocks {
                cursor.seek(walk.next)?;
                // A row with two readings ends the walk. The records tell why.
                while let Ok(Some(row)) = walk.step(&mut cursor)
                    && row < rows.end
                {
                    roles.first_record.get_or_insert(row);
                    if rows.contains(&row) {
                        roles.rows.insert(row, Role::Record);
                    }
                }
                let left_out = walk.body.iter().flat_map(Body::left_out);
                roles.rows.extend(left_out.map(|(number, role)| (number as u32 - 1, role)));
                roles.rest = walk.stopped.map(|stop| match stop {
                    Stop::AtText => (walk.next - 1, Role::Note),
                    Stop::AtOtherTable => (walk.next - 1, Role::Other),
                });
            }
        }
        Ok(roles)
    }

    /// Opens a sheet for looking at.
    pub fn view(&self, sheet: usize, cancel: &Cancel) -> Result<SheetView> {
        let cursor = Cursor::open(self, sheet, Follow { cancel: cancel.clone(), ..Follow::default() });
        Ok(SheetView {
            workbook: self.clone(),
            sheet,
            cursor: cursor.map_err(|error| error.at(self.place(Some(sheet))))?,
        })
    }
}

impl SheetView {
    /// The cells in some rows.
    pub fn window(&mut self, rows: std::ops::Range<u32>) -> Result<Window> {
        self.read_window(rows).map_err(|error| error.at(self.workbook.place(Some(self.sheet))))
    }

    fn read_window(&mut self, rows: std::ops::Range<u32>) -> Result<Window> {
        let (cursor, mut cells) = (&mut self.cursor, BTreeMap::new());
        cursor.seek(rows.start)?;
        while let Some(row) = cursor.load()?.filter(|row| rows.contains(row)) {
            for (column, mut cell) in cursor.line().iter().flat_map(|line| line.cells()) {
                cell.text = cell
                    .text
                    .char_indices()
                    .nth(SHOWN_CHARACTERS)
                    .map_or(cell.text, |(end, _)| &cell.text[..end]);
                cells.insert(CellRef::new(row, column), cell.into());
            }
            cursor.advance();
        }
        let last_row = cursor.line().is_none().then(|| cursor.last_read().unwrap_or(0));
        let (hidden_rows, hidden_columns) =
            (cursor.hidden_rows().clone(), cursor.outline().hidden_columns.clone());
        Ok(Window { rows, cells, last_row, hidden_rows, hidden_columns })
    }

    /// The sheet's Excel tables, the blocks of cells near its top that stand apart, and its names.
    pub fn suggestions(&mut self) -> Result<Vec<Suggestion>> {
        let workbook = self.workbook.clone();
        let placed = |error: crate::diagnostic::Error| error.at(workbook.place(Some(self.sheet)));
        let name = &workbook.sheets()[self.sheet].name;
        let on_sheet = |area| vec![Block { sheet: Some(name.clone()), area }];
        let tables = workbook.book().tables(self.sheet).map_err(placed)?;
        let mut blocks = separate_blocks(&mut self.cursor).map_err(placed)?;
        blocks.retain(|area| tables.iter().all(|table| table.area != *area));

        let tables = tables.into_iter().map(|table| Suggestion {
            range: table.name,
            kind: "table",
            blocks: on_sheet(table.area),
        });
        let blocks = blocks.into_iter().map(on_sheet).map(|blocks| Suggestion {
            range: Range::Blocks(blocks.clone()).to_string(),
            kind: "block",
            blocks,
        });
        let names = workbook.names_on(self.sheet).filter_map(|known| {
            let blocks = known.blocks.clone()?;
            Some(Suggestion { range: workbook.spelt(known), kind: "name", blocks })
        });
        Ok(tables.chain(blocks).chain(names).collect())
    }
}

fn separate_blocks(cursor: &mut Cursor) -> Result<Vec<Area>> {
    cursor.seek(0)?;
    let ended = cursor.ahead(SEARCHED_ROWS)?;
    let lines = cursor.at_hand().take(SEARCHED_ROWS);
    let cells: Vec<CellRef> = lines
        .flat_map(|line| line.columns().map(move |column| CellRef::new(line.row, column)))
        .take(SEARCHED_CELLS)
        .collect();
    let cut_at = cells.last().map(|cell| cell.row).filter(|_| !ended || cells.len() == SEARCHED_CELLS);
    let mut areas: Vec<Area> = islands(cells).into_iter().take(MOST_BLOCKS).collect();
    for area in &mut areas {
        let told = Told { header: Some(1), ..Told::below(area.first.row.into()) };
        let frame = finder::find(&mut SheetGrid { cursor, area: *area, wanted: &Wanted::default() }, &told)?;
        area.first.row = frame.top() as u32 - 1;
        if cut_at.is_some_and(|row| area.last.row + 1 >= row) {
            area.last.row = Area::SHEET.last.row;
        }
    }
    Ok(areas)
}

/// The groups of at least two rows by two columns that blank rows and columns set apart.
fn islands(cells: Vec<CellRef>) -> Vec<Area> {
    let (mut waiting, mut found) = (vec![cells], Vec::new());
    while let Some(mut cells) = waiting.pop() {
        let axes: [fn(&CellRef) -> u32; 2] = [|cell| cell.row, |cell| cell.column];
        let mut bounds = Vec::new();
        for axis in axes {
            cells.sort_unstable_by_key(axis);
            let groups: Vec<&[CellRef]> = cells.chunk_by(|a, b| axis(b) <= axis(a) + 1).collect();
            let [group] = groups[..] else {
                waiting.extend(groups.into_iter().map(<[CellRef]>::to_vec));
                break;
            };
            bounds.push((axis(&group[0]), axis(&group[group.len() - 1])));
        }
        if let [(top, bottom), (left, right)] = bounds[..]
            && top < bottom
            && left < right
        {
            found.push(Area::between(CellRef::new(top, left), CellRef::new(bottom, right)));
        }
    }
    found.sort();
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_beside_and_below_each_other_are_told_apart() {
        let cells =
            "A1 A3 B3 A4 B4 D3 E3 D4 E4 D5 E5 D6 E6 A6 B6 A7 B7".split(' ').filter_map(CellRef::parse);
        assert_eq!(
            islands(cells.collect()).iter().map(Area::to_string).collect::<Vec<_>>(),
            ["A3:B4", "D3:E6", "A6:B7"]
        );
    }
}

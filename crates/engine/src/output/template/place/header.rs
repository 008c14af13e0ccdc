//! Where on a sheet a link's columns go: the header that is there, matched to them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::{ControlFlow, RangeInclusive};

use crate::diagnostic::{Error, ErrorKind, Result};
use crate::ooxml::rows::{Cell, each_row};
use crate::ooxml::{TablePart, unescaped};
use crate::output::template::book::workbook::{Sheet, Workbook, merged};
use crate::range::{Area, CellRef};
use crate::table::{Column, EXCEL_COLUMNS, EXCEL_ROWS, name_key};
use crate::text::{did_you_mean, listed, quoted};

/// How many filled rows a header is looked for in.
const ROWS_SEARCHED: usize = 100;

/// How many rows a header that starts at a given cell may have.
const HEADER_ROWS: u32 = 2;

/// The text of a row's filled cells, by column.
type Texts = BTreeMap<u32, String>;

/// What the job says of a link's place.
pub struct Wanted<'a> {
    pub columns: &'a [Column],
    /// The names of those that need no place, since single cells use them.
    pub optional: &'a [String],
    pub has_header: bool,
    pub table: Option<&'a TablePart>,
    pub start: Option<CellRef>,
    /// Where other links start on this sheet.
    pub neighbours: Vec<CellRef>,
    /// The single cells that the link fills on it.
    pub cells: Vec<CellRef>,
    /// Whether the job's later runs append to what this one writes.
    pub is_appended_later: bool,
}

/// Where a link's columns go.
pub struct HeaderMatch<'a> {
    /// The left cell of the first data row.
    pub first: CellRef,
    /// For each of the sheet's columns from there: its header, and the link's column for it.
    pub columns: Vec<(String, Option<usize>)>,
    pub table: Option<&'a TablePart>,
    /// Whether the place is blank, so that the link's own header goes above `first`.
    pub needs_header: bool,
    /// Whether no header was there to match.
    pub is_by_position: bool,
}

/// Headers match whatever their case, spaces and line breaks.
fn key(name: &str) -> String {
    name_key(name).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The first row from `from` down that has a column's name, in that cell's column or right of it.
pub fn row_with(book: &Workbook, sheet: &Sheet, name: &str, from: CellRef) -> Result<Option<u32>> {
    let (wanted, mut found) = (key(name), None);
    let mut shared = HashSet::new();
    book.each_string(usize::MAX, |index, text| shared.extend((key(text) == wanted).then_some(index)))?;
    let has_it = |cell: Cell| match cell.shared_string() {
        Some(index) => shared.contains(&index),
        None => cell.is_text() && key(&cell.value()) == wanted,
    };
    each_row(&book.file.package()?, sheet.part(), |row| {
        if row.number < from.row || !row.cells().filter(|cell| cell.at.column >= from.column).any(has_it) {
            return Ok(ControlFlow::Continue(()));
        }
        found = Some(row.number);
        Ok(ControlFlow::Break(()))
    })?;
    Ok(found)
}

impl HeaderMatch<'_> {
    pub fn span(&self) -> RangeInclusive<u32> {
        self.first.column..=self.first.column + self.columns.len().max(1) as u32 - 1
    }
}

impl<'a> Wanted<'a> {
    /// The layout on a sheet that is there.
    pub fn find(&self, book: &Workbook, sheet: &'a Sheet) -> Result<HeaderMatch<'a>> {
        if self.columns.len() > EXCEL_COLUMNS as usize {
            return self.as_they_come(CellRef::default());
        }
        if let Some(table) = self.table {
            return self.in_table(table);
        }
        let table_at = |cell: CellRef| sheet.tables.iter().find(|table| table.area.contains(cell));
        if let Some(table) = self.start.and_then(table_at) {
            return self.in_table(table);
        }
        let stored = self.top_rows(book, sheet)?;
        let rows = lowered(stored.clone(), merged(sheet.frame(&book.file.package()?)?));
        // Without a header of its own, a link follows only one that has all its columns.
        let least = if self.has_header {
            1
        } else {
            self.columns.iter().filter(|it| !self.optional.contains(&it.name)).count().max(1)
        };
        // A label beside a single cell has that cell's column's name too, but is no header.
        let score = |texts: &Texts| {
            let found = self.columns.iter().zip(self.matches(texts)).filter(|(_, place)| place.is_some());
            let (optional, needed): (Vec<_>, Vec<_>) =
                found.partition(|(it, _)| self.optional.contains(&it.name));
            (needed.len(), optional.len())
        };
        let scored = rows.iter().map(|(row, texts)| (score(texts), *row, texts));
        let scored = scored.filter(|((needed, optional), ..)| needed + optional >= least);
        let Some((_, row, texts)) = scored.min_by_key(|&(score, row, _)| (Reverse(score), row)) else {
            return self.without_header(&stored);
        };
        let matches = self.matches(texts);
        let leftmost = matches.iter().flatten().min().copied().unwrap_or_default();
        match table_at(CellRef::new(row, leftmost)) {
            Some(table) => self.in_table(table),
            None => self.under(row, texts, &matches),
        }
    }

    /// The link's columns in their own order, from a cell.
    pub fn as_they_come(&self, start: CellRef) -> Result<HeaderMatch<'a>> {
        if start.column as usize + self.columns.len() > EXCEL_COLUMNS as usize {
            let count = self.columns.len();
            return Err(Error::failed(format!(
                "{count} columns from {start} go past Excel's limit of 16,384"
            )));
        }
        Ok(HeaderMatch {
            first: CellRef::new((start.row + u32::from(self.has_header)).min(EXCEL_ROWS), start.column),
            columns: self
                .columns
                .iter()
                .enumerate()
                .map(|(at, column)| (column.name.clone(), Some(at)))
                .collect(),
            table: None,
            needs_header: self.has_header,
            is_by_position: true,
        })
    }

    /// The rows that may be the header: with a `start`, those around it, from its column.
    fn top_rows(&self, book: &Workbook, sheet: &Sheet) -> Result<Vec<(u32, Texts)>> {
        let package = book.file.package()?;
        let wanted = self
            .start
            .map_or(0..=u32::MAX, |start| start.row.saturating_sub(1)..=start.row + HEADER_ROWS - 1);
        let (left, right) = (self.start.map_or(0, |start| start.column), self.right_edge());
        let (mut rows, mut shared) = (Vec::new(), Vec::new());
        each_row(&package, sheet.part(), |row| {
            let mut texts = Texts::new();
            let is_wanted = |cell: &Cell| (left..right).contains(&cell.at.column) && cell.is_filled();
            for cell in row.cells().take_while(|_| wanted.contains(&row.number)).filter(is_wanted) {
                shared.extend(cell.shared_string().map(|index| (rows.len(), cell.at.column, index)));
                texts.insert(cell.at.column, own_text(&cell));
            }
            rows.extend((!texts.is_empty()).then_some((row.number, texts)));
            let is_enough = row.number >= *wanted.end() || rows.len() == ROWS_SEARCHED;
            Ok(if is_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        let texts = book.strings(&shared.iter().map(|&(.., index)| index).collect())?;
        for (row, column, index) in shared {
            rows[row].1.insert(column, texts.get(&index).cloned().unwrap_or_default());
        }
        rows.iter_mut().for_each(|(_, texts)| texts.retain(|_, text| !text.trim().is_empty()));
        rows.retain(|(_, texts)| !texts.is_empty());
        Ok(rows)
    }

    /// The column where a link beside this one starts.
    fn right_edge(&self) -> u32 {
        let is_beside =
            |cell: &&CellRef| self.start.is_some_and(|start| start.row == cell.row && start < **cell);
        self.neighbours.iter().filter(is_beside).map(|cell| cell.column).min().unwrap_or(EXCEL_COLUMNS)
    }

    /// For each of the link's columns, the first cell that has its name and is not yet taken.
    fn matches(&self, texts: &Texts) -> Vec<Option<u32>> {
        let mut places: HashMap<String, Vec<u32>> = HashMap::new();
        texts.iter().rev().for_each(|(&column, text)| places.entry(key(text)).or_default().push(column));
        self.columns.iter().map(|column| places.get_mut(&key(&column.name))?.pop()).collect()
    }

    fn without_header(&self, rows: &[(u32, Texts)]) -> Result<HeaderMatch<'a>> {
        let first_filled = rows.first().map(|(row, _)| CellRef::new(*row, 0));
        let start = self.start.or(first_filled).unwrap_or_default();
        let reach = start.column..start.column + self.columns.len() as u32;
        let in_the_way = match self.start {
            Some(_) => {
                rows.iter().find(|(row, texts)| *row == start.row && texts.range(reach.clone()).count() > 0)
            }
            None => rows.iter().min_by_key(|(_, texts)| usize::MAX - texts.len()),
        };
        let Some((row, texts)) = in_the_way.filter(|_| self.has_header && !self.columns.is_empty()) else {
            return self.as_they_come(start);
        };
        let names = listed(self.columns.iter().map(|column| &column.name));
        let place = self.start.map_or(String::new(), |start| format!(" at {start}"));
        Err(Error::failed(format!("no header{place} has any of the columns {names}")).key("columns").hint(
            format!(
                "row {} has: {}; rename the columns with `columns`, or give the link another sheet or start",
                row + 1,
                listed(texts.values())
            ),
        ))
    }

    /// The layout under a header, which reaches as far as its filled cells go on from the matches.
    fn under(&self, row: u32, texts: &Texts, matches: &[Option<u32>]) -> Result<HeaderMatch<'a>> {
        let (mut left, mut right) =
            matches.iter().flatten().fold((u32::MAX, 0), |(a, b), &at| (a.min(at), b.max(at)));
        while left > 0 && texts.contains_key(&(left - 1)) {
            left -= 1;
        }
        while texts.contains_key(&(right + 1)) {
            right += 1;
        }
        self.paired(row + 1, left..=right, texts, matches)
    }

    fn in_table(&self, table: &'a TablePart) -> Result<HeaderMatch<'a>> {
        let columns = || table.area.columns().zip(&table.columns);
        let texts: Texts = columns().map(|(at, column)| (at, column.name_in("name"))).collect();
        let mut matches = self.matches(&texts);
        if !self.has_header && matches.iter().all(Option::is_none) {
            let typed = columns().filter(|(_, column)| column.child("calculatedColumnFormula").is_none());
            matches.iter_mut().zip(typed).for_each(|(place, (at, _))| *place = Some(at));
        }
        let paired = self.paired(table.data_rows().0, table.area.columns(), &texts, &matches)?;
        Ok(HeaderMatch { table: Some(table), ..paired })
    }

    fn paired(
        &self,
        first_row: u32,
        span: RangeInclusive<u32>,
        texts: &Texts,
        matches: &[Option<u32>],
    ) -> Result<HeaderMatch<'a>> {
        let mut columns: Vec<_> =
            span.clone().map(|at| (texts.get(&at).cloned().unwrap_or_default(), None)).collect();
        for (index, (column, place)) in self.columns.iter().zip(matches).enumerate() {
            let Some(place) = place else {
                if self.optional.contains(&column.name) {
                    continue;
                }
                let known: Vec<&String> = texts.values().collect();
                let hint = did_you_mean(&column.name, &known);
                let unfed =
                    texts.iter().filter(|(at, _)| span.contains(at) && !matches.contains(&Some(**at)));
                let unfed = unfed.map(|(_, name)| name.clone()).collect();
                return Err(Error::failed(format!("the header has no column {}", quoted(&column.name)))
                    .of_kind(ErrorKind::NoPlaceFor(column.name.clone(), unfed))
                    .key("columns")
                    .hint(format!(
                        "{hint}. Rename it or leave it out with `columns`, or add it to the workbook"
                    )));
            };
            columns[(place - span.start()) as usize].1 = Some(index);
        }
        let first = CellRef::new(first_row, *span.start());
        Ok(HeaderMatch { first, columns, table: None, needs_header: false, is_by_position: false })
    }
}

/// The filled rows, with the text of cells that are merged downwards in the last of their rows,
/// since that is where a header of several rows ends.
fn lowered(rows: Vec<(u32, Texts)>, merged: Vec<Area>) -> Vec<(u32, Texts)> {
    let mut rows: BTreeMap<u32, Texts> = rows.into_iter().collect();
    for Area { first, last } in merged {
        if let Some(text) = rows.get_mut(&first.row).and_then(|texts| texts.remove(&first.column)) {
            rows.entry(last.row).or_default().insert(first.column, text);
        }
    }
    rows.into_iter().filter(|(_, texts)| !texts.is_empty()).collect()
}

/// The text that a cell holds itself. A formula that shows none is no blank cell, so it stands for itself.
fn own_text(cell: &Cell) -> String {
    match cell.element.child("f") {
        Some(formula) if cell.value().trim().is_empty() => format!("={}", unescaped(formula.inner)),
        _ => cell.value().into_owned(),
    }
}

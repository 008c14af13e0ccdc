//! Tells a table from the titles above it and the notes below it, by the shape of the rows.

use super::formats::{Line, Table};
use crate::table::{Cell, Kind};

/// How many filled rows are looked at for the header.
pub const LOOKED_AT: usize = 60;

/// What matters of a filled row.
pub struct Shape {
    pub row: u32,
    left: u32,
    count: usize,
    /// The columns that hold text.
    texts: Vec<u32>,
    /// The columns that hold anything else.
    values: Vec<u32>,
    /// Whether it has a caption such as `Branch:` with a value beside it.
    labelled: bool,
}

impl Shape {
    /// The shape of these cells of a row; `None` if there are none.
    pub fn of<'a>(row: u32, cells: impl Iterator<Item = (u32, Cell<'a>)>) -> Option<Shape> {
        let cells: Vec<_> = cells.collect();
        let columns = |is_text| {
            cells
                .iter()
                .filter(move |(_, cell)| (cell.kind == Kind::Text) == is_text)
                .map(|&(column, _)| column)
        };
        let is_caption = |(_, cell): &(u32, Cell)| cell.text.trim_end().ends_with(':');
        Some(Shape {
            row,
            left: cells.first()?.0,
            count: cells.len(),
            texts: columns(true).collect(),
            values: columns(false).collect(),
            labelled: cells.len() > 1
                && cells.chunks(2).all(|pair| is_caption(&pair[0]) && !pair.get(1).is_some_and(is_caption)),
        })
    }

    fn is_text(&self) -> bool {
        self.values.is_empty()
    }
}

/// The index of the row that a table with this many header rows starts in.
pub fn start(rows: &[Shape], header_rows: u32) -> usize {
    // The widest row may be a stray one, so the table is as wide as the next widest.
    let mut counts: Vec<usize> = rows.iter().map(|shape| shape.count).collect();
    counts.sort_unstable();
    let width = counts.iter().rev().take(2).next_back().copied().unwrap_or(0);
    let wide = rows.iter().position(|shape| shape.count * 2 > width).unwrap_or(0);
    if header_rows == 0 {
        return rows[..wide].iter().take_while(|shape| shape.count == 1 && shape.is_text()).count();
    }
    let mut start =
        (wide + 1..rows.len().min(30)).find(|&later| follows_preamble(rows, wide, later)).unwrap_or(wide);
    // The upper rows of a tall header name groups of columns, so they have few cells.
    for _ in 1..header_rows {
        let is_upper = |above: &Shape| {
            above.row + 1 == rows[start].row
                && !above.labelled
                && (above.count > 1 || above.left > rows[start].left)
        };
        start -= usize::from(start > 0 && is_upper(&rows[start - 1]));
    }
    start
}

/// Whether the rows from `first` up to `header` look like a preamble, and `header` like names.
fn follows_preamble(rows: &[Shape], first: usize, header: usize) -> bool {
    let (above, names) = (&rows[first..header], &rows[header]);
    let all = |test: &dyn Fn(&Shape) -> bool| above.iter().all(test);
    let heads_values = |index: usize| {
        let mut below = rows.get(index + 1).into_iter().flat_map(|below| &below.values);
        rows[index].is_text() && below.any(|column| rows[index].texts.contains(column))
    };
    let is_apart = names.row > rows[header - 1].row + 1;
    let is_narrow =
        |shape: &Shape| shape.count < names.count && (shape.count <= 2 || shape.count * 2 <= names.count);
    let is_first_header = heads_values(header) && !heads_values(first);

    // `Branch: | North`, or lines of text over a wide table.
    let captions = all(&|shape| shape.labelled || (shape.count == 1 && names.count > 2));
    // `Branch | North`, over a wider table.
    let form = all(&|shape| shape.labelled || is_narrow(shape))
        && ((is_apart && (header + 1 < rows.len() || above.len() == 1))
            || (names.count > 2 && is_first_header));
    // A line or a pair over a table that is no wider.
    let heading = is_apart && heads_values(header) && all(&|shape| shape.count <= 2 && shape.is_text());
    // Text strewn over several cells, or a line with a date or a number in it.
    let strewn = all(&|shape| shape.count < names.count)
        && match above {
            [only] => is_apart && !only.is_text(),
            _ => is_first_header && all(&Shape::is_text) && above.iter().any(is_narrow),
        };
    !names.labelled
        && (all(&|shape| shape.labelled) || (names.is_text() && (captions || form || heading || strewn)))
}

/// What may follow a found table without being part of it.
#[derive(Clone, Copy)]
pub struct Ending {
    width: usize,
    /// For an Excel table, the last row of its records and the last of its totals.
    table: Option<(u32, u32)>,
}

impl Ending {
    /// For a table with this header, which may be that of one of the sheet's Excel tables.
    pub fn new(header: &Shape, tables: &[Table]) -> Self {
        let spans_header = |table: &&Table| {
            table.area.first.row == header.row && table.area.columns().count() >= header.count
        };
        let last = tables.iter().find(spans_header).map(|table| (table.area.last.row, table.totals_rows));
        Ending { width: header.count, table: last.map(|(row, totals)| (row, row.saturating_add(totals))) }
    }

    /// Whether notes could start in `row`, when the records start at `top` and have reached `next`.
    #[inline]
    pub fn may_end(&self, next: u32, row: u32, top: u32) -> bool {
        (row > next && next > top) || self.table.is_some_and(|(last, _)| row > last && next <= last + 1)
    }

    /// Text in one cell of a wide table, or in a few cells under an Excel table; or its totals.
    pub fn is_note(&self, line: &Line) -> bool {
        let (count, is_text) = (line.columns().len(), line.cells().all(|(_, cell)| cell.kind == Kind::Text));
        match self.table {
            Some((last, totals)) => {
                line.row > last && (line.row <= totals || (is_text && count * 2 <= self.width))
            }
            None => is_text && count == 1 && self.width > 2,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The row, from 1, that the table starts in. Rows end with `/`, and digits make a number.
    fn found(sheet: &str, header_rows: u32) -> u32 {
        let cell =
            |text| Cell::new(if str::parse::<f64>(text).is_ok() { Kind::Number } else { Kind::Text }, text);
        let cells = |line| {
            (0..)
                .zip(str::split(line, ','))
                .filter(|(_, text)| !text.is_empty())
                .map(|(column, text)| (column, cell(text)))
        };
        let rows: Vec<Shape> =
            (0..).zip(sheet.split('/')).filter_map(|(row, line)| Shape::of(row, cells(line))).collect();
        rows[start(&rows, header_rows)].row + 1
    }

    #[test]
    fn titles_and_forms_above_a_header_are_passed() {
        for (sheet, row) in [
            ("Report//id,qty/1,2", 3),
            ("Report/id,qty/1,2", 2),
            ("Report//id/1/2", 3),
            ("Report//id,name,qty", 3),
            ("Report/id,name,qty/1/2", 2),
            ("Branch,North/Month,5//sku,name,qty/a,b,1", 4),
            ("Branch:,North/Month:,5/sku,qty/a,1", 3),
            ("Branch:,North,Month:,5//Region,2023,2024/a,1,2", 3),
            ("Branch,North//sku,qty/a,1", 3),
            ("some,words,,here/and,there/id,name,qty,price/a,b,1,2/c,d,3,4", 3),
            ("Invoice,,7,new//id,name,qty,price/a,b,1,2", 3),
        ] {
            assert_eq!(found(sheet, 1), row, "{sheet}");
        }
    }

    #[test]
    fn records_are_never_taken_for_titles() {
        for sheet in [
            "id,qty/1,2/3,4,x,y,z/5,6",
            ",2023,2024/a,1,2/b,3,4",
            "name//a/b",
            "name/a/b,note/c",
            "id,qty/a,1//b,none/c,3",
            "id,qty/a,1/b,none,why/c,3",
            "id,name,qty/1//2,b,3",
        ] {
            assert_eq!(found(sheet, 1), 1, "{sheet}");
        }
        assert_eq!(found("7/1,2,3/4,5,6", 0), 1);
    }

    #[test]
    fn a_tall_header_starts_at_its_groups() {
        assert_eq!(found("Report/Region,Q1,,,Q2/,a,b,c,d,e,f/x,1,2,3,4,5,6/y,1,2,3,4,5,6", 2), 2);
        assert_eq!(found("Region,Q1/,Plan,Actual/North,1,2/,,3", 2), 1);
    }
}

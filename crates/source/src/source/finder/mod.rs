//! Finds the table among rows of cells, in delimited text and on sheets alike.
//!
//! A reader offers its rows as a [`Grid`]. [`find`] looks at the first of them and gives a
//! [`Frame`]: the titles, the header, the columns, and a `Profile` of what the records are like.
//! A [`Body`] then says what each later row is. Its [`Watch`] passes an ordinary record after a
//! glance at four cells, so only the rows that stand out are ever made into a `Row` and weighed.

mod body;
mod frame;
mod header;
mod left_out;
mod names;
mod notes;
mod profile;
mod row;
mod sides;
mod start;
mod totals;
mod watch;
mod words;

pub use body::Body;
pub use frame::{Frame, find};
pub use row::{Cell, Row};
pub use watch::Watch;
pub use words::{is_comment, is_cover_name, is_rule, without_digits};

use std::ops::RangeInclusive;

use crate::diagnostic::{Choice, Error, ErrorKind, Place, Result};
use crate::job::{Header, Reading, Totals};
use crate::range::Area;

/// What a filled row is taken for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A line above the header, or a page's title or number.
    Title,
    /// A row of the header, or a repeat of one.
    Header,
    /// A record.
    Record,
    /// A total or a subtotal.
    Total,
    /// A footnote, a source or a comment.
    Note,
    /// A line drawn with dashes.
    Rule,
    /// A row of another table. The table ends at the first of these.
    Other,
}

/// The filled rows of a file or a sheet, around the one that is being read.
pub trait Grid {
    /// The first filled row below the row with this number.
    fn row_after(&mut self, number: u64) -> Result<Option<Row>> {
        self.cells_after(number, &|_| true)
    }

    /// The same, with only the cells of the wanted columns. A row without any may be given or passed over.
    fn cells_after(&mut self, number: u64, is_wanted: &dyn Fn(u32) -> bool) -> Result<Option<Row>>;

    /// Whether rows below this number have been let go, so that `row_after` passes over them.
    fn has_forgotten(&self, number: u64) -> bool;

    /// The merged cells. They may be slow to find, so they are asked for only where they matter.
    fn merges(&mut self) -> Result<Vec<Area>> {
        Ok(Vec::new())
    }
}

/// What the job and the file say of the table.
#[derive(Clone)]
pub struct Told {
    /// The search starts below the row with this number.
    pub after: u64,
    /// The columns that are searched.
    pub columns: RangeInclusive<u32>,
    /// Whether the table starts at the first row, with no titles above it.
    pub starts_at_top: bool,
    /// Whether a range gives its cells, so that no row is left out as a total or a note.
    pub is_given: bool,
    /// How many rows the header has.
    pub header: Option<u32>,
    /// The text of one of the header's cells.
    pub header_has: Option<String>,
    /// The text of a cell in the row that the table ends before.
    pub stop_at: Option<String>,
    pub totals: Totals,
    /// Whether each cell under a merged cell has its value.
    pub fills_merges: bool,
    /// The sheet's Excel tables: the header and the records of each, and how many totals follow.
    pub tables: Vec<(Area, u32)>,
}

impl Told {
    /// Nothing, but that the table is below the row with this number.
    pub fn below(after: u64) -> Told {
        Told {
            after,
            columns: 0..=u32::MAX,
            starts_at_top: false,
            is_given: false,
            header: None,
            header_has: None,
            stop_at: None,
            totals: Totals::Detect,
            fills_merges: false,
            tables: Vec::new(),
        }
    }

    /// What a link says of such a table.
    pub fn by(link: &Reading, after: u64) -> Told {
        Told {
            starts_at_top: link.skip_rows.is_some() || link.header_has.is_some(),
            header: link.header.map(Header::rows),
            header_has: link.header_has.clone(),
            stop_at: link.stop_at.clone(),
            totals: link.totals,
            ..Told::below(after)
        }
    }

    /// The Excel table that has its header in this row.
    fn table_headed_by(&self, row: &Row) -> Option<(Area, u32)> {
        let is_headed = |(area, _): &(Area, u32)| {
            u64::from(area.first.row) + 1 == row.number && row.cell(area.first.column).is_some()
        };
        self.tables.iter().copied().find(is_headed)
    }
}

/// The next row that has a cell in a wanted column, without its other cells.
fn row_within(grid: &mut dyn Grid, after: u64, is_wanted: &dyn Fn(u32) -> bool) -> Result<Option<Row>> {
    let mut number = after;
    while let Some(mut row) = grid.cells_after(number, is_wanted)? {
        if !row.cells.is_empty() {
            row.gap = row.number - after - 1;
            return Ok(Some(row));
        }
        number = row.last;
    }
    Ok(None)
}

/// One of two ways to read some rows: the key's value, what it means, and the rows that result.
type Way<'a> = (&'a str, &'a str, Vec<String>);

/// The error for a row that has two likely readings, which `key` chooses between.
fn ambiguous(row: &Row, key: &str, ways: [Way; 2]) -> Error {
    let [(first, one, _), (second, other, _)] = &ways;
    let spelt = |value: &str| match value.parse::<u32>().is_ok() || value.parse::<bool>().is_ok() {
        true => format!("{key} = {value}"),
        false => format!("{key} = \"{value}\""),
    };
    let message = format!("{} could be {one} or {other}", row.quoted());
    let hint = format!("set {} if it is {one}, or {} if it is {other}", spelt(first), spelt(second));
    let choices = ways.map(|(value, meaning, rows)| Choice {
        value: value.to_owned(),
        meaning: format!("It is {meaning}"),
        rows,
    });
    Error::failed(message)
        .of_kind(ErrorKind::Ambiguous(choices.into()))
        .at(Place::default().row(row.number))
        .key(key)
        .hint(hint)
}

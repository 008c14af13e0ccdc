//! Which rows of a new sheet hold what.

use serde::Serialize;

use super::EXCEL_ROWS;

/// The rows around a sheet's records. From the top: titles and a blank row, the header, the *body* of
/// records and subtotals, and the totals. Rows count from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct SheetLayout {
    /// The lines of its title.
    pub titles: u32,
    /// Whether it has a row of column names.
    pub has_header: bool,
    /// Whether a row of subtotals follows each run of records.
    pub has_subtotals: bool,
    /// Whether its last row has totals.
    pub has_totals: bool,
}

impl SheetLayout {
    /// The row of column names.
    pub fn header_row(self) -> Option<u32> {
        self.has_header.then(|| self.first_row() - 1)
    }

    /// The first row of the body.
    pub fn first_row(self) -> u32 {
        let blank = u32::from(self.titles > 0);
        self.titles + blank + u32::from(self.has_header)
    }

    /// The most records that fit. With subtotals, each may be a run of its own.
    pub fn capacity(self) -> u64 {
        let body = EXCEL_ROWS.saturating_sub(self.first_row() + u32::from(self.has_totals));
        u64::from(if self.has_subtotals { body / 2 } else { body })
    }

    /// The row of totals under a body of so many rows. Their formulas need a row to refer to, if only a blank one.
    pub fn totals_row(self, body: u32) -> Option<u32> {
        self.has_totals.then(|| self.first_row() + body.max(1))
    }

    /// How many rows it has in all, with a body of so many.
    pub fn height(self, body: u32) -> u32 {
        self.totals_row(body).map_or(self.first_row() + body, |row| row + 1)
    }

    /// The last row that is used, with a body of so many rows.
    pub fn last_row(self, body: u32) -> u32 {
        self.height(body).saturating_sub(1)
    }
}

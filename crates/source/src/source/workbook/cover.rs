//! Tells a cover, notes or contents from a sheet that has a table.

use super::Workbook;
use super::cursor::{Cursor, Follow};
use super::layout;
use super::resolve::Pick;
use crate::diagnostic::Result;
use crate::source::Request;
use crate::source::finder::is_cover_name;

/// A table is looked for on this many sheets.
const MOST_SHEETS: usize = 12;
/// How many rows show whether a sheet lists the others.
const LISTED: usize = 30;

impl Workbook {
    /// The first of some sheets that has a table. One that is named like a cover has to have the
    /// larger table, and one that cannot be read counts, so that it says why.
    pub(super) fn first_with_a_table(&self, sheets: &[usize], request: &Request) -> Option<usize> {
        let mut cover: Option<(usize, usize)> = None;
        for &sheet in sheets.iter().take(MOST_SHEETS) {
            let size = match self.size_of_table(sheet, request) {
                Ok(None) => continue,
                Ok(Some(size)) => size,
                Err(_) if is_cover_name(&self.sheets()[sheet].name) => 0,
                Err(_) => usize::MAX,
            };
            if !is_cover_name(&self.sheets()[sheet].name) {
                return Some(cover.filter(|&(_, larger)| larger >= size).map_or(sheet, |(cover, _)| cover));
            }
            cover = cover.or(Some((sheet, size)));
        }
        cover.map(|(sheet, _)| sheet)
    }

    /// How much of a table a sheet has, if it has one. Under a cover's name, it takes a header.
    fn size_of_table(&self, sheet: usize, request: &Request) -> Result<Option<usize>> {
        let mut cursor = self.cursor(sheet, request)?;
        let (_, frame) = layout::find(self, &Pick::found_on(sheet), request.link(), &mut cursor)?;
        let is_cover = is_cover_name(&self.sheets()[sheet].name)
            && (frame.names.len() < 2 || self.is_contents(sheet, request));
        Ok((frame.is_table && !is_cover).then(|| frame.size()))
    }

    /// Whether a sheet is named like contents, and most of its first rows name other sheets.
    pub(super) fn is_contents(&self, sheet: usize, request: &Request) -> bool {
        let lists_sheets = |mut cursor: Cursor| {
            _ = cursor.ahead(LISTED);
            let names_a_sheet = |text: &str| self.sheets_called(text).iter().any(|&other| other != sheet);
            let lines = || cursor.at_hand().take(LISTED);
            let entries =
                lines().filter(|line| line.cells().any(|(_, cell)| names_a_sheet(cell.text))).count();
            entries > 0 && entries * 2 >= lines().count()
        };
        is_cover_name(&self.sheets()[sheet].name) && self.cursor(sheet, request).is_ok_and(lists_sheets)
    }

    /// A cursor that follows only a sheet's values.
    pub(super) fn cursor(&self, sheet: usize, request: &Request) -> Result<Cursor> {
        Cursor::open(self, sheet, Follow { cancel: request.cancel.clone(), ..Follow::default() })
    }
}

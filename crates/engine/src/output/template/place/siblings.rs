//! The sheets of a template that a link fills only in some copies. No other copy may show their old rows.

use std::sync::Arc;

use super::block::Block;
use crate::diagnostic::{Code, Result, Warning};
use crate::job::{Overflow, Resolved};
use crate::output::template::book::workbook::Workbook;
use crate::route::naming::SheetNames;

/// A sheet that has old rows under all of a link's columns.
pub struct Sibling {
    pub link: usize,
    pub sheet: String,
    /// Whether the rows have just the link's columns, and values in them. Others are taken for a
    /// summary or a list of their own.
    pub is_emptied: bool,
}

impl Sibling {
    /// What to say of a copy in which the sheet gets no rows.
    pub fn warning(&self) -> Warning {
        let (code, fate) = match self.is_emptied {
            true => (Code::TemplateEmptied, "is emptied where it gets no rows"),
            false => (Code::TemplateKept, "keeps its own rows where it gets none"),
        };
        Warning::new(code, format!("{} has the link's columns, and {fate}", self.sheet))
    }
}

/// The sheets that a sheet field's values or an overflow could lead to.
/// `placed` has each link's own sheet, and `block` gives a link's block on any sheet.
pub fn find(
    job: &Resolved,
    book: &Workbook,
    placed: &[Option<&str>],
    block: impl Fn(usize, &str) -> Result<Arc<Block>>,
) -> Vec<Sibling> {
    let is_placed = |name: &str| placed.contains(&Some(name));
    let may_fill = |link: usize, name: &str| {
        let own = placed[link].filter(|_| job.output.overflow == Overflow::Sheet);
        let part = name.rsplit_once('(').and_then(|(_, part)| part.strip_suffix(')')?.parse().ok());
        job.links[link].shaping.sheet_field.is_some()
            || own.zip(part).is_some_and(|(own, part)| SheetNames::default().claim(own, part) == name)
    };
    let sibling = |link: usize, sheet: &str| {
        let block = block(link, sheet).ok().filter(|block| block.is_matched && block.has_replaced_records)?;
        let is_emptied = !block.model.has_own_columns && !book.pivots.is_shown_on(sheet);
        Some(Sibling { link, sheet: sheet.to_owned(), is_emptied })
    };
    let names = book.worksheets().map(|sheet| sheet.name.as_str()).filter(|name| !is_placed(name));
    let of_any_link =
        |name| (0..job.links.len()).filter(|&link| may_fill(link, name)).find_map(|link| sibling(link, name));
    names.filter_map(of_any_link).collect()
}

//! Which sheet of a user's workbook a link fills.

use crate::diagnostic::{Error, Result};
use crate::job::Resolved;
use crate::output::template::book::workbook::{Sheet, Workbook};
use crate::route::naming::SheetNames;
use crate::text::{did_you_mean, listed, quoted};

/// The sheet that is a link's own; `None` if it has to be added.
pub fn own_sheet<'a>(
    book: &'a Workbook,
    job: &Resolved,
    index: usize,
    appends: bool,
) -> Result<Option<&'a Sheet>> {
    let link = &job.links[index];
    let Some(wanted) = link.sheet.clone() else { return Ok(None) };
    if let Some(table) = &link.table {
        return sheet_of_table(book, table, link.names_sheet.then_some(wanted.as_str())).map(Some);
    }
    let named = |name: &str| book.sheet(name).or_else(|| book.sheet(&SheetNames::default().claim(name, 1)));
    let is_free = !link.names_sheet && link.shaping.sheet_field.is_none();
    let is_alone = job.links.iter().filter(|link| link.is_written() || link.is_idle).count() == 1;
    let found = match is_free {
        true if is_alone => named(&link.name).or_else(|| named(&wanted)).or_else(|| only_sheet(book)),
        true => named(&link.name).or_else(|| named(&wanted)),
        false => named(&wanted),
    };
    let may_add =
        link.shaping.sheet_field.is_some() || appends && !(is_free && is_alone) && link.start.is_none();
    if found.is_some() || may_add {
        return Ok(found);
    }
    let names: Vec<&str> = book.worksheets().map(|sheet| sheet.name.as_str()).collect();
    let error = match link.names_sheet {
        true => Error::invalid(format!("there is no sheet {}", quoted(&wanted)))
            .hint(did_you_mean(&wanted, &names)),
        false => Error::invalid(format!("link {} does not say which sheet it fills", link.name))
            .hint(format!("set its sheet; there are: {}", listed(&names))),
    };
    Err(error.key("sheet"))
}

/// The one visible sheet, not counting those that its rows overflowed to.
fn only_sheet(book: &Workbook) -> Option<&Sheet> {
    let mut visible = book.worksheets().filter(|sheet| sheet.is_visible);
    let first = visible.next()?;
    visible
        .zip(2..)
        .all(|(sheet, part)| sheet.name == SheetNames::default().claim(&first.name, part))
        .then_some(first)
}

fn sheet_of_table<'a>(book: &'a Workbook, name: &str, named_sheet: Option<&str>) -> Result<&'a Sheet> {
    let has_it =
        |sheet: &&Sheet| sheet.tables.iter().any(|table| table.name.to_lowercase() == name.to_lowercase());
    let Some(sheet) = book.worksheets().find(has_it) else {
        let tables: Vec<&str> =
            book.worksheets().flat_map(|sheet| &sheet.tables).map(|table| &*table.name).collect();
        let error = Error::invalid(format!("there is no table {}", quoted(name)));
        return Err(error.hint(did_you_mean(name, &tables)).key("table"));
    };
    match named_sheet.filter(|named| named.to_lowercase() != sheet.name.to_lowercase()) {
        Some(named) => {
            Err(Error::invalid(format!("table {name} is on sheet {}, not on {}", sheet.name, quoted(named)))
                .hint("leave sheet out: a table has its own place")
                .key("sheet"))
        }
        None => Ok(sheet),
    }
}

//! Copies of cells that only Excel can rewrite: a data model, and a shared workbook's change history.

use super::edits::Edits;
use crate::diagnostic::{Code, Error, Result, Warning};
use crate::ooxml::Element;
use crate::output::template::book::stale::Stale;
use crate::output::template::book::workbook::Workbook;
use crate::output::template::place::fill::Fill;

const HISTORY: &str = "revisionHeaders";
/// What starts the names through which a data model reads cells.
const MODEL_SOURCE: &str = "_xlcn.";

/// Refuses to fill a template whose data model would keep replaced rows, and says what else
/// becomes of such parts.
pub fn check(book: &Workbook, fills: &[Fill], stale: &Stale, appends: bool) -> Result<Vec<Warning>> {
    let mut warnings = Vec::new();
    if !appends && book.related(HISTORY)?.is_some() {
        let message = "the copy is not shared and has no change history, which would hold old values";
        warnings.push(Warning::new(Code::TemplateHistory, message));
    }
    if may_feed_model(book, fills, stale)? {
        if fills.iter().any(|fill| fill.block.has_replaced_records) {
            return Err(Error::failed("the template's data model would keep the rows that are replaced")
                .hint("in Excel, clear those rows, choose Data > Refresh All, and save the template")
                .key("output.template"));
        }
        let message = "the data model gets the new rows only with Data > Refresh All in Excel";
        warnings.push(Warning::new(Code::TemplateModel, message));
    }
    Ok(warnings)
}

/// What a Power Query reads cannot be told from outside Excel, so it may be any cells.
fn may_feed_model(book: &Workbook, fills: &[Fill], stale: &Stale) -> Result<bool> {
    let package = book.file.package()?;
    if fills.is_empty() || book.related("powerPivotData")?.is_none() {
        return Ok(false);
    }
    let is_query =
        |element: &Element| element.attribute("connection").is_some_and(|text| text.contains("Mashup"));
    for part in package.related(&book.main.name, "connections")? {
        if package.document(&part)?.all().into_iter().any(is_query) {
            return Ok(true);
        }
    }
    let mut names = book.main.names().map(|name| name.name.to_lowercase());
    Ok(names.any(|name| name.starts_with(MODEL_SOURCE) && stale.has(&name)))
}

/// Leaves out the change history, which makes a shared workbook an ordinary one.
pub fn drop_history(book: &Workbook, edits: &mut Edits) -> Result<()> {
    if let Some(headers) = book.related(HISTORY)? {
        edits.remove_related(&headers, "revisionLog")?;
        edits.remove_related(&book.main.name, HISTORY)?;
        edits.remove_related(&book.main.name, "usernames")?;
        edits.edit(&book.main.name, |workbook| {
            let Some(protection) = workbook.child_mut("workbookProtection") else { return };
            protection.unset("lockRevision");
            for name in ["Password", "AlgorithmName", "HashValue", "SaltValue", "SpinCount"] {
                protection.unset(&format!("revisions{name}"));
            }
        })?;
    }
    Ok(())
}

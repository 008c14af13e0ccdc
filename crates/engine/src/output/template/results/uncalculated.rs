//! What the plan knows of a file's formulas: whether their results are stored, and how many are not.

use std::collections::BTreeSet;

use super::functions;
use crate::diagnostic::{Code, Result, Warning};
use crate::output::template::book::stale::Stale;
use crate::output::template::book::workbook::Workbook;
use crate::output::template::place::fill::Fill;
use crate::text::{counted, grouped, listed};

/// The most cells of a workbook whose formulas are calculated.
const MAX_CELLS: u64 = 500_000;

/// What becomes of the formulas of one file.
#[derive(Default)]
pub struct Outlook {
    /// About how many cells it has, if its formulas are calculated.
    pub cells: Option<u64>,
    pub warning: Option<Warning>,
}

/// `stale` is what the `fills` change.
pub fn outlook(book: &Workbook, fills: &[Fill], stale: &Stale, appends: bool) -> Result<Outlook> {
    let (package, is_1904) = (book.file.package()?, book.main.is_1904());
    let left_to_excel = |why: String| {
        let message = format!("{why}; Excel calculates them when the workbook is opened for editing");
        Some(Warning::new(Code::TemplateUncalculated, message))
    };
    let size = |fill: &Fill, rows: u32| u64::from(rows) * fill.block.sources.len() as u64;
    let too_large = |has_formulas: bool| {
        let why = format!("formulas have no results in a workbook of more than {} cells", grouped(MAX_CELLS));
        Ok(Outlook { cells: None, warning: left_to_excel(why).filter(|_| has_formulas) })
    };
    let mut has_formulas = fills
        .iter()
        .any(|fill| !fill.block.model.formulas.is_empty() || !fill.block.around.formulas.is_empty());
    // A long sheet is not read once more just to count its cells.
    if fills.iter().map(|fill| size(fill, fill.block.kept)).sum::<u64>() > MAX_CELLS {
        let is_filled = |name: &str| fills.iter().any(|fill| fill.block.sheet == name);
        return too_large(
            has_formulas || book.worksheets().any(|it| stale.has_sheet(&it.name) && !is_filled(&it.name)),
        );
    }

    let (mut cells, mut untrusted, mut names) = (0, 0, BTreeSet::new());
    let mut count = |text: &str, times: u64| {
        if let Some(name) = functions::untrusted(text, is_1904).filter(|_| times > 0) {
            untrusted += times;
            names.insert(name);
        }
    };
    for fill in fills {
        cells += size(fill, fill.records);
        for (text, _) in &fill.block.model.formulas {
            count(text, fill.records.into());
        }
    }
    for sheet in book.worksheets() {
        let summary = sheet.summary(&package, appends)?;
        let own: Vec<&Fill> = fills.iter().filter(|fill| fill.block.sheet == sheet.name).collect();
        let copies = own.iter().map(|fill| fill.sheet()).collect::<BTreeSet<_>>().len().max(1) as u64;
        cells += summary.cells * copies;
        if stale.has_sheet(&sheet.name) {
            has_formulas |= summary.has_formulas;
            let is_replaced = |at| own.first().is_some_and(|fill| fill.block.replaces_cell(at));
            for (_, text) in summary.calls.iter().filter(|(at, _)| !is_replaced(*at)) {
                count(text, copies);
            }
        }
    }
    if cells > MAX_CELLS {
        return too_large(has_formulas);
    }
    // These settings change every result in ways that the engine does not follow.
    let settings = book.main.root.child("calcPr").cloned().unwrap_or_default();
    if settings.flag("iterate")
        || settings.attribute("fullPrecision").is_some() && !settings.flag("fullPrecision")
    {
        let why = "formulas have no results in a workbook that iterates or rounds to what it shows";
        return Ok(Outlook { cells: None, warning: left_to_excel(why.to_owned()).filter(|_| has_formulas) });
    }
    let why = format!(
        "no result is stored for {} with {}, or for those that read them",
        counted(untrusted, "formula"),
        listed(&names)
    );
    Ok(Outlook {
        cells: has_formulas.then_some(cells),
        warning: left_to_excel(why).filter(|_| untrusted > 0),
    })
}

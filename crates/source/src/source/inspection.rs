//! What a source holds, from a look at its first rows.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;

use super::workbook::Workbook;
use super::{Request, Source, open};
use crate::diagnostic::{Cause, Result, Warning};
use crate::job::{Many, Resolved, SourceFormat};
use crate::range::{Range, quote_sheet};
use crate::table::{Kind, column_letters};

/// Records are counted up to about this many.
const COUNTED: u64 = 10_000;

/// What `inspect` tells.
#[derive(Default, Serialize)]
pub struct Inspection {
    /// The file, or the wildcard.
    pub file: String,
    /// How many files that stands for; none for a pipe or a query.
    pub files: usize,
    /// Their size in bytes.
    pub size: u64,
    /// The format of the first.
    pub format: Option<SourceFormat>,
    /// The one table of anything but a whole workbook.
    #[serde(flatten)]
    pub table: Option<TableFacts>,
    /// A workbook's sheets.
    pub sheets: Vec<SheetFacts>,
    /// A workbook's document properties, by the `take` that gives each.
    pub properties: IndexMap<String, String>,
}

/// One sheet of a workbook.
#[derive(Default, Serialize)]
pub struct SheetFacts {
    /// Its name.
    pub name: String,
    /// Whether its tab is hidden.
    pub hidden: bool,
    /// The table found on it; none for a chart or an empty sheet.
    #[serde(flatten)]
    pub table: Option<TableFacts>,
    /// Other ranges that it offers.
    pub suggested: Vec<SuggestedRange>,
    /// Why it cannot be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// An Excel table, a defined name, or a block of cells that stands apart.
#[derive(Serialize)]
pub struct SuggestedRange {
    /// The expression.
    pub range: String,
    /// `table`, `name` or `block`.
    pub kind: &'static str,
    /// The cells that it stands for.
    pub cells: String,
}

/// One table.
#[derive(Serialize)]
pub struct TableFacts {
    /// The job keys that were detected, such as `range` and `delimiter`.
    #[serde(flatten)]
    pub detected: IndexMap<String, String>,
    /// How many records were read.
    pub records: u64,
    /// Whether that is all of them.
    pub exact: bool,
    /// Its columns.
    pub columns: Vec<ColumnFacts>,
    /// What a run would warn of.
    pub warnings: Vec<Warning>,
}

/// One column.
#[derive(Serialize)]
pub struct ColumnFacts {
    /// Its name.
    pub name: String,
    /// The type of most of its first values.
    #[serde(rename = "type")]
    pub kind: Kind,
    /// Its letter on the sheet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub letter: Option<String>,
    /// Its first value.
    pub example: Option<String>,
}

/// Describes a link's source: every sheet of one workbook without a range, or else the link's table.
pub fn inspect(request: &Request) -> Result<Inspection> {
    let (link, entries) = (request.link(), request.files()?);
    let mut found = Inspection {
        file: link.source.join(", "),
        files: entries.len(),
        size: entries.iter().map(|entry| entry.size).sum(),
        format: entries.first().map(|entry| open::file_format(entry, request)),
        ..Inspection::default()
    };
    let workbook = match (entries, found.format) {
        ([entry], Some(format)) if format.is_workbook() => Workbook::open(entry, link)?,
        _ => return Ok(Inspection { table: Some(TableFacts::read(open(request)?, false)?), ..found }),
    };
    let properties = workbook.properties()?;
    found.properties = properties
        .listed()
        .into_iter()
        .map(|(take, value)| (take.to_string(), value.cell().text.to_owned()))
        .collect();
    if link.range.is_empty() {
        found.sheets = (0..workbook.sheets().len())
            .map(|sheet| SheetFacts::read(&workbook, sheet, request))
            .collect::<Result<_>>()?;
    } else {
        found.table = Some(TableFacts::read(workbook.read(request)?, true)?);
    }
    Ok(found)
}

impl SheetFacts {
    fn read(workbook: &Workbook, index: usize, request: &Request) -> Result<Self> {
        let sheet = &workbook.sheets()[index];
        let mut facts =
            SheetFacts { name: sheet.name.clone(), hidden: sheet.hidden, ..SheetFacts::default() };
        match if sheet.has_cells { facts.look(workbook, index, request) } else { Ok(()) } {
            Err(error) if error.cause == Cause::Failed => facts.error = Some(error.message.clone()),
            outcome => outcome?,
        }
        Ok(facts)
    }

    fn look(&mut self, workbook: &Workbook, sheet: usize, request: &Request) -> Result<()> {
        let mut job = Resolved::clone(&request.job);
        job.links[request.index].reading.read.range = Many::One(quote_sheet(&self.name).into_owned());
        let table =
            TableFacts::read(workbook.read(&Request { job: Arc::new(job), ..request.clone() })?, true)?;
        let others = workbook.view(sheet, &request.cancel)?.suggestions()?.into_iter();
        self.suggested = others
            .filter(|other| table.detected.get("range") != Some(&other.range))
            .map(|other| SuggestedRange {
                cells: Range::Blocks(other.blocks).to_string(),
                range: other.range,
                kind: other.kind,
            })
            .collect();
        self.table = Some(table).filter(|table| !table.columns.is_empty());
        Ok(())
    }
}

impl TableFacts {
    fn read(mut source: Box<dyn Source>, has_letters: bool) -> Result<Self> {
        let columns = source.columns().iter().map(|column| ColumnFacts {
            name: column.name.clone(),
            kind: column.kind,
            letter: column.letter.filter(|_| has_letters).map(column_letters),
            example: None,
        });
        let (columns, detected) = (columns.collect(), source.detected().into_iter().collect());
        let mut facts = TableFacts { detected, records: 0, exact: false, columns, warnings: Vec::new() };
        while let Some(batch) = source.next()? {
            if facts.records >= COUNTED && !batch.rows.is_empty() {
                return Ok(facts);
            }
            for (column, cell) in batch.rows.iter().take(100).flat_map(Iterator::enumerate) {
                if let Some(column) = facts.columns.get_mut(column).filter(|_| !cell.text.is_empty()) {
                    column.example.get_or_insert_with(|| cell.text.to_owned());
                }
            }
            facts.records += batch.rows.len() as u64;
            facts.warnings.extend(batch.warnings);
        }
        Ok(TableFacts { exact: true, ..facts })
    }
}

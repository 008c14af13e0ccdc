//! What a source hands over: rows, where they came from, and what is wrong with them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Code, Place, Warning};
use crate::store::Entry;
use crate::table::{Kind, Rows};
use crate::typing::Spelling;

/// Some rows from one origin: about a quarter of a megabyte of them, or none.
#[derive(Clone, Debug, Default)]
pub struct SourceBatch {
    /// The rows, each with one cell for each of the source's columns.
    pub rows: Rows,
    /// For each row, its number where it came from, from 1: a sheet's row or a file's line.
    pub numbers: Vec<u64>,
    /// Where they came from.
    pub origin: Arc<Origin>,
    /// What cannot be written, by row. Such a row stays in `rows`, because its wave marker counts.
    pub faults: Vec<Fault>,
    /// Cells that users should hear about, by row. The engine counts those that are written.
    pub remarks: Vec<CellWarning>,
    /// Anything else that users should hear about.
    pub warnings: Vec<Warning>,
    /// How much of [`Source::size`](super::Source::size) this batch stands for.
    pub consumed: u64,
}

impl SourceBatch {
    /// Appends the stored form of all but its origin, which many batches share.
    pub fn write_to(&self, out: &mut Vec<u8>) {
        self.rows.write_numbered(self.numbers.iter().copied(), out);
        let notes = (&self.faults, &self.remarks, &self.warnings, self.consumed);
        serde_json::to_writer(out, &notes).expect("notes have only text keys");
    }

    /// The reverse of [`SourceBatch::write_to`]; `None` if the bytes are damaged.
    pub fn read_from(mut bytes: &[u8], origin: Arc<Origin>) -> Option<SourceBatch> {
        let (rows, numbers) = Rows::read_numbered(&mut bytes)?;
        let (faults, remarks, warnings, consumed) = serde_json::from_slice(bytes).ok()?;
        Some(SourceBatch { rows, numbers, origin, faults, remarks, warnings, consumed })
    }

    /// Changes its origin. `last` is the previous batch's, so that one origin stays one `Arc`.
    pub(super) fn revise_origin(&mut self, last: &mut Arc<Origin>, revise: impl FnOnce(&mut Origin)) {
        revise(Arc::make_mut(&mut self.origin));
        if self.origin != *last {
            *last = Arc::clone(&self.origin);
        }
        self.origin = Arc::clone(last);
    }
}

/// The file, sheet or query that rows came from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The name that messages use.
    pub label: String,
    /// The file's place among the link's files, from 0.
    pub index: usize,
    /// The file, if the rows came from one.
    pub file: Option<FileFacts>,
    /// The sheet, if they came from a workbook.
    pub sheet: Option<String>,
    /// How its text spells numbers and dates, for reading a value as a declared type.
    pub spelling: Spelling,
}

impl Origin {
    /// A whole file.
    pub fn of(entry: &Entry) -> Self {
        let (name, path) = (entry.name.clone(), entry.path.clone());
        let file = FileFacts { name, path, size: entry.size, modified: entry.modified };
        Origin { label: entry.label.clone(), file: Some(file), ..Origin::default() }
    }

    /// The place of the whole origin.
    pub fn place(&self) -> Place {
        Place { sheet: self.sheet.clone(), ..Place::file(&self.label) }
    }

    /// Adds the file and the sheet to a warning that has a row or a column at most.
    pub(super) fn locate(&self, warning: Warning) -> Warning {
        let Place { row, column, .. } = warning.place;
        Warning { place: Place { row, column, ..self.place() }, ..warning }
    }
}

/// What the `file.*` takes give.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileFacts {
    /// The last part of its path.
    pub name: String,
    /// Its absolute path or its URL.
    pub path: String,
    /// Its size in bytes.
    pub size: u64,
    /// When it was last changed.
    pub modified: Option<jiff::Timestamp>,
}

/// A reason to fail the run or, with `on_error = "reject"`, to reject a row or a file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    /// The row's index in the batch; `None` for the whole origin, such as an unreadable file.
    pub row: Option<usize>,
    /// The column's index, if one value is at fault.
    pub column: Option<usize>,
    /// The value or the record, as the source had it.
    pub value: String,
    /// What is wrong.
    pub reason: String,
    /// What to do about it.
    pub hint: Option<String>,
}

/// A cell that users should hear about.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CellWarning {
    /// The row's index in the batch.
    pub row: usize,
    /// The column's index.
    pub column: usize,
    /// Why.
    pub concern: CellWarningKind,
}

/// Why a cell is worth a warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CellWarningKind {
    /// It does not fit the type inferred for its column, and is kept as it was typed.
    Misfit(Kind),
    /// It is an Excel error.
    ErrorCell,
    /// It is a formula with no saved result, and so is empty.
    NoResult,
    /// It is a formula in a workbook that says that it needs calculating.
    Uncalculated,
    /// It is a picture, and so is empty.
    Picture,
    /// No type holds it exactly (NaN, binary data, a far-off date), so it is text.
    Untypable,
}

impl CellWarningKind {
    /// The code of its warning.
    pub fn code(self) -> Code {
        match self {
            CellWarningKind::Misfit(_) => Code::Misfit,
            CellWarningKind::ErrorCell => Code::ErrorCell,
            CellWarningKind::NoResult => Code::NoResult,
            CellWarningKind::Uncalculated => Code::Uncalculated,
            CellWarningKind::Picture => Code::Picture,
            CellWarningKind::Untypable => Code::Untypable,
        }
    }

    /// What to say of a cell whose `value` is quoted.
    pub fn describe(self, value: &str) -> String {
        match self {
            CellWarningKind::Misfit(kind) => {
                format!(
                    "{value} is not {} like the rest of its column; written as it was typed",
                    kind.with_article()
                )
            }
            CellWarningKind::ErrorCell => format!("the cell holds the error {value}"),
            CellWarningKind::NoResult => {
                "the formula has no saved result, so it is empty; open and save the workbook to give it one"
                    .to_owned()
            }
            CellWarningKind::Uncalculated => format!(
                "the formula's saved result is {}, but the workbook says that it needs calculating; \
                 open and save it to be sure",
                value.trim_matches('"')
            ),
            CellWarningKind::Picture => "the cell holds a picture, so it is empty".to_owned(),
            CellWarningKind::Untypable => format!("no type holds {value} exactly; written as text"),
        }
    }
}

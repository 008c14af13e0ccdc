//! Errors and warnings: what happened, where, and what to do next.

mod code;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::code::Code;
use crate::text::grouped;

/// The result of anything that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something stopped, which decides the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    /// The data, the machine or a service.
    Failed,
    /// The call or the job.
    Invalid,
    /// The user.
    Cancelled,
}

/// What went wrong, for code that acts on it. No code goes by a message's words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ErrorKind {
    /// Nothing that calls for more than showing the error.
    #[default]
    Other,
    /// The reader of standard output has gone, as `head` does when it has seen enough.
    ReaderGone,
    /// A database's server is gone, and has not said what became of the last statement.
    ConnectionLost,
    /// A row or a file is at fault, which `on_error = "reject"` would set aside.
    Rejectable,
    /// The job uses this param, and gives it no value.
    MissingParam(String),
    /// Some rows have these readings, which are values of the error's key.
    Ambiguous(Vec<Choice>),
    /// The table or the header that a link fills lacks this column, and has these others that nothing feeds.
    NoPlaceFor(String, Vec<String>),
    /// A `--set` value names a param, a link or a column that the job does not have.
    NotInJob,
    /// Another run holds the output.
    Busy,
    /// These bytes of the formula under the error's key are at fault.
    InFormula(std::ops::Range<usize>),
}

/// One of the readings of some ambiguous rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    /// The value of the key that asks for it.
    pub value: String,
    /// What it means, as a sentence.
    pub meaning: String,
    /// The first rows that it gives.
    pub rows: Vec<String>,
}

/// A place in a user's data.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    /// The file, as users see its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The sheet of a workbook.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// The row, or the line that a record starts on, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<u64>,
    /// The column's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
}

impl Place {
    /// A whole file.
    pub fn file(file: impl fmt::Display) -> Self {
        Place { file: Some(file.to_string()), ..Place::default() }
    }

    /// The same place, narrowed to a row.
    pub fn row(self, row: u64) -> Self {
        Place { row: Some(row), ..self }
    }

    /// The same place, narrowed to a column.
    pub fn column(self, column: &str) -> Self {
        Place { column: Some(column.to_owned()), ..self }
    }

    fn prefix(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if *self == Place::default() { Ok(()) } else { write!(f, "{self}: ") }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = [
            self.file.clone(),
            self.sheet.as_ref().map(|sheet| format!("sheet {sheet}")),
            self.row.map(|row| format!("row {row}")),
            self.column.as_ref().map(|column| format!("column {column}")),
        ];
        f.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}

/// The parts of an [`Error`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    /// Why it stopped.
    pub cause: Cause,
    /// What went wrong. It is not stored or printed.
    #[serde(skip)]
    pub kind: ErrorKind,
    /// What happened, in lower case and without a full stop.
    pub message: String,
    /// Where in the data.
    #[serde(flatten)]
    pub place: Place,
    /// What to do next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// The index of the link that it concerns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<usize>,
    /// The job key at fault: `output.path`, or within a link `waves.column`, `columns.2.type`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

/// Something that stops a command. It may hold users' text: show it through
/// [`printable`](crate::text::printable).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error(Box<Problem>);

impl Error {
    fn new(cause: Cause, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Error(Box::new(Problem {
            cause,
            kind: ErrorKind::Other,
            message,
            place: Place::default(),
            hint: None,
            link: None,
            key: None,
        }))
    }

    /// A fault in the data, the machine or a service.
    pub fn failed(message: impl fmt::Display) -> Self {
        Error::new(Cause::Failed, message)
    }

    /// A fault in the call or the job.
    pub fn invalid(message: impl fmt::Display) -> Self {
        Error::new(Cause::Invalid, message)
    }

    /// The user asked to stop.
    pub fn cancelled() -> Self {
        Error::new(Cause::Cancelled, "cancelled")
    }

    /// A failed read or write: `Error::io("read", path, &error)`. An `Error` that travelled inside
    /// the `io::Error` comes back out as it was.
    pub fn io(verb: &str, what: impl fmt::Display, error: &std::io::Error) -> Self {
        use std::io::ErrorKind::*;
        if let Some(inner) = error.get_ref().and_then(|inner| inner.downcast_ref::<Error>()) {
            return inner.clone();
        }
        let reason = error.to_string();
        let reason = reason.split(" (os error").next().unwrap_or_default();
        let failed = Error::failed(format!("cannot {verb} {what}: {reason}"));
        match error.kind() {
            StorageFull | QuotaExceeded | FileTooLarge => {
                failed.hint("free some space there, then run again")
            }
            PermissionDenied | ReadOnlyFilesystem => {
                failed.hint("check its permissions, and that no program holds it open")
            }
            NotFound => failed.hint("check the path; in a job file it is relative to the job's folder"),
            _ => failed,
        }
    }

    /// A failed write to standard output.
    pub fn stdout(error: &std::io::Error) -> Self {
        let failed = Error::io("write to", "standard output", error);
        let is_gone = error.kind() == std::io::ErrorKind::BrokenPipe;
        if is_gone { failed.of_kind(ErrorKind::ReaderGone) } else { failed }
    }

    /// Says what went wrong, for code that acts on it.
    pub fn of_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Marks it as one that rejecting such `what` (rows or files) would get past, and says so in its hint.
    pub fn rejectable(self, what: &str) -> Self {
        let set_aside = format!("on_error = \"reject\" on the link sets such {what} aside");
        let hint = match &self.hint {
            Some(hint) => format!("{hint}; {set_aside}"),
            None => set_aside,
        };
        self.hint(hint).of_kind(ErrorKind::Rejectable)
    }

    /// Adds what to do next.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Adds where in the data, as far as that is not known.
    pub fn at(mut self, place: Place) -> Self {
        if self.0.place == Place::default() {
            self.0.place = place;
        } else if self.0.place.file.is_none() {
            self.0.place.file = place.file;
            self.0.place.sheet = self.0.place.sheet.take().or(place.sheet);
        }
        self
    }

    /// Adds the job key at fault.
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.0.key = Some(key.into());
        self
    }

    /// Adds the link that it concerns, unless that is already known.
    pub fn in_link(mut self, link: usize) -> Self {
        self.0.link.get_or_insert(link);
        self
    }
}

impl std::ops::Deref for Error {
    type Target = Problem;

    fn deref(&self) -> &Problem {
        &self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.place.prefix(f)?;
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Something that users should know and that does not stop a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Warning {
    /// What it is about.
    pub code: Code,
    /// What happened.
    pub message: String,
    /// Where it first happened. One that names a column is dropped when the job does not use that
    /// column or declares its type.
    #[serde(flatten)]
    pub place: Place,
    /// How often it happened.
    pub count: u64,
    /// The name of the link that it concerns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    /// The job key that settles it, spelt as in [`Problem::key`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The values of `key` to choose from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
}

impl Warning {
    /// A warning that happened once.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Warning { code, message: message.into(), count: 1, ..Warning::default() }
    }

    /// Adds where it happened.
    pub fn at(self, place: Place) -> Self {
        Warning { place, ..self }
    }

    /// Adds the key that settles it, and the values to choose from.
    pub fn settled_by(self, key: &str, choices: &[&str]) -> Self {
        let choices = choices.iter().map(|&choice| choice.to_owned()).collect();
        Warning { key: Some(key.to_owned()), choices, ..self }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.place.prefix(f)?;
        f.write_str(&self.message)?;
        if self.count > 1 { write!(f, " (and {} more)", grouped(self.count - 1)) } else { Ok(()) }
    }
}

/// The different warnings with one code that are listed. The last one counts any more.
const WARNINGS_PER_CODE: usize = 50;

/// Adds a warning, or counts it with one that says the same of the same column.
pub fn merge_warning(warnings: &mut Vec<Warning>, new: Warning) {
    let mut kin: Vec<&mut Warning> = warnings.iter_mut().filter(|old| old.code == new.code).collect();
    let is_same = |old: &Warning| {
        old.place.column == new.place.column && (new.place.column.is_some() || old.message == new.message)
    };
    let full = kin.len() >= WARNINGS_PER_CODE;
    match kin.iter().position(|old| is_same(old)).or(full.then(|| kin.len() - 1)) {
        Some(at) => kin[at].count += new.count,
        None => warnings.push(new),
    }
}

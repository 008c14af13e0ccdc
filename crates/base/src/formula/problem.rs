//! What can be wrong: with a formula, or with a row that it is calculated for.

use std::fmt::Display;
use std::ops::Range;

use crate::diagnostic::{Error, ErrorKind};

/// Something wrong with a formula itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Mistake {
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub hint: Option<String>,
    /// The bytes of the formula that are at fault; empty where something is missing.
    pub span: Range<usize>,
    /// The character that `span` starts at, from 1.
    pub character: usize,
}

impl Mistake {
    pub(super) fn new(formula: &str, span: Range<usize>, message: impl Display) -> Self {
        let character = formula[..span.start].chars().count() + 1;
        Mistake { message: message.to_string(), hint: None, span, character }
    }

    pub(super) fn hint(self, hint: impl Into<String>) -> Self {
        Mistake { hint: Some(hint.into()), ..self }
    }

    /// As an error in the job, to which the caller adds the formula's key.
    pub fn into_error(self) -> Error {
        let error = Error::invalid(&self).of_kind(ErrorKind::InFormula(self.span));
        match self.hint {
            Some(hint) => error.hint(hint),
            None => error,
        }
    }
}

impl Display for Mistake {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}, at character {} of the formula", self.message, self.character)
    }
}

/// Why a formula has no result for a row.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    /// Excel's error and its cause: `#DIV/0!: the divisor is 0`.
    pub reason: Box<str>,
    /// The column whose value is the likeliest cause.
    pub column: Option<usize>,
}

/// The result of calculating.
pub(super) type Outcome<T> = Result<T, Failure>;

impl Failure {
    /// What users can do about any failure.
    pub const HINT: &str = "correct the value, or give such rows a result with IF or IFERROR";

    #[cold]
    pub(super) fn new(error: &str, cause: impl Display) -> Self {
        Failure { reason: format!("{error}: {cause}").into(), column: None }
    }

    pub(super) fn value(cause: impl Display) -> Self {
        Failure::new("#VALUE!", cause)
    }

    pub(super) fn number(cause: impl Display) -> Self {
        Failure::new("#NUM!", cause)
    }

    pub(super) fn not_found(cause: impl Display) -> Self {
        Failure::new("#N/A", cause)
    }

    pub(super) fn division_by_zero() -> Self {
        Failure::new("#DIV/0!", "the divisor is 0 or empty")
    }

    pub(super) fn overflow() -> Self {
        Failure::number("the result has more than 38 digits")
    }

    /// A mean of no values. It ends the calculation that it is in, whose result is an empty cell.
    pub(super) fn missing() -> Self {
        Failure { reason: Box::default(), column: None }
    }

    pub(super) fn is_missing(&self) -> bool {
        self.reason.is_empty()
    }

    /// As an error that stops the run, where there is no row to reject.
    pub fn into_error(self) -> Error {
        Error::failed(self.reason)
    }

    /// Names a column, unless one is named already.
    pub(super) fn in_column(self, column: Option<usize>) -> Self {
        Failure { column: self.column.or(column), ..self }
    }
}

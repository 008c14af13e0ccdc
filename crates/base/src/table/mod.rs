//! Cells, rows and columns: the one shape that data has between a source and a sink.
//!
//! Every value is held as text in a canonical spelling (see [`Kind`]), so a number that arrives as
//! text is copied, never parsed and printed, and nothing is rounded on the way through.

mod batch;
mod decimal;
mod key;
mod number;
pub mod number_format;
mod order;
mod rows;
mod sheet_layout;
pub mod temporal;
mod value;

pub use batch::{Batch, RowPlace};
pub use decimal::{Decimal, Rounding};
pub use key::Key;
pub use number::Number;
pub use order::{Order, dictionary_order};
pub use rows::{Cursor, Row, Rows};
pub use sheet_layout::SheetLayout;
pub use value::{Moment, Value};

use serde::{Deserialize, Serialize};

/// The type of a value, which fixes how its text is spelt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[repr(u8)]
pub enum Kind {
    /// No value. Its text is empty.
    #[default]
    Empty,
    /// Any text, the empty string included.
    Text,
    /// `-?(0|[1-9][0-9]*)`, of any length.
    Integer,
    /// A finite JSON number that an `f64` holds. It keeps the decimals it had: `1.50`.
    Number,
    /// An exact `-?digits(.digits)?` of any length, without leading zeros.
    Decimal,
    /// `true` or `false`.
    Boolean,
    /// `2024-01-31`.
    Date,
    /// `2024-01-31T08:30:00`, then perhaps a fraction, then perhaps `Z` or `+02:00`.
    DateTime,
    /// `08:30:00`, then perhaps a fraction.
    Time,
    /// `PT36H0M0S` or `-PT0H1M2.5S`: always all three units.
    Duration,
    /// An Excel error such as `#N/A`.
    Error,
    /// A JSON array or object, without line breaks.
    Json,
}

impl Kind {
    const ALL: [Kind; 12] = [
        Kind::Empty,
        Kind::Text,
        Kind::Integer,
        Kind::Number,
        Kind::Decimal,
        Kind::Boolean,
        Kind::Date,
        Kind::DateTime,
        Kind::Time,
        Kind::Duration,
        Kind::Error,
        Kind::Json,
    ];

    /// The word that users see for this type.
    pub fn name(self) -> &'static str {
        match self {
            Kind::Empty => "empty",
            Kind::Text => "text",
            Kind::Integer => "integer",
            Kind::Number => "number",
            Kind::Decimal => "decimal",
            Kind::Boolean => "boolean",
            Kind::Date => "date",
            Kind::DateTime => "datetime",
            Kind::Time => "time",
            Kind::Duration => "duration",
            Kind::Error => "error",
            Kind::Json => "json",
        }
    }

    /// Its name after `a` or `an`.
    pub fn with_article(self) -> String {
        let name = self.name();
        format!("{} {name}", if name.starts_with(['e', 'i']) { "an" } else { "a" })
    }

    /// Whether the text is a plain number.
    #[inline]
    pub fn is_numeric(self) -> bool {
        matches!(self, Kind::Integer | Kind::Number | Kind::Decimal)
    }
}

/// One value, borrowed from its row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cell<'a> {
    /// The type of this value, which may differ from its column's.
    pub kind: Kind,
    /// The canonical spelling.
    pub text: &'a str,
    /// The source's own spelling, where it is not `text`: `1.234,50` for `1234.50`. Read it through
    /// [`Cell::source_text`], since a calculated double keeps its unrounded value here.
    pub spelt: Option<&'a str>,
}

/// In [`Cell::spelt`] of a number, this comes before the bits of the double that its text was rounded from.
const UNROUNDED: char = '\0';

impl<'a> Cell<'a> {
    /// No value.
    pub const EMPTY: Cell<'static> = Cell { kind: Kind::Empty, text: "", spelt: None };

    /// A value whose `text` is canonical for `kind`.
    #[inline]
    pub fn new(kind: Kind, text: &'a str) -> Self {
        Cell { kind, text, spelt: None }
    }

    /// The value as the source had it.
    #[inline]
    pub fn source_text(&self) -> &'a str {
        match self.spelt {
            Some(spelt) if !spelt.starts_with(UNROUNDED) => spelt,
            _ => self.text,
        }
    }
}

/// What is known of a column before its rows are read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Trimmed, not empty, and unique in its table whatever the letter case.
    pub name: String,
    /// The type that its values have or mostly have; `Empty` when none was seen.
    pub kind: Kind,
    /// An Excel number format that the source or the job gives it, such as `0.0%`.
    pub format: Option<String>,
    /// Its numbers are spelt with a currency, which their canonical text lacks and `format` shows.
    pub has_currency: bool,
    /// A width in characters that the job gives it.
    pub width: Option<f64>,
    /// Its place on the sheet (A is 0), if it is in the first range of the link's first file.
    pub letter: Option<u32>,
    /// Set on a metadata column: the index of the `link.columns` entry that asked for it.
    /// These follow the data columns.
    pub take: Option<usize>,
    /// What a workbook gets in its cells, beside the values, which are this formula's results.
    #[serde(skip)]
    pub formula: Option<SheetFormula>,
}

/// A formula about one row, as a workbook's file spells it but without its `=`.
#[derive(Clone, Debug, PartialEq)]
pub struct SheetFormula(pub Vec<FormulaPiece>);

/// A piece of a [`SheetFormula`].
#[derive(Clone, Debug, PartialEq)]
pub enum FormulaPiece {
    /// The same for every row.
    Text(String),
    /// The row's cell in the column of this name.
    Column(String),
}

impl Column {
    /// A data column.
    pub fn new(name: impl Into<String>, kind: Kind) -> Self {
        Column { name: name.into(), kind, ..Column::default() }
    }
}

/// Column names match whatever their case and outer spaces; this is the form they match in.
pub fn name_key(name: &str) -> String {
    name.trim().to_lowercase()
}

/// Excel's letters for a column: 0 is `A`, 26 is `AA`.
pub fn column_letters(index: u32) -> String {
    let last = char::from(b'A' + (index % 26) as u8);
    match index / 26 {
        0 => last.to_string(),
        rest => format!("{}{last}", column_letters(rest - 1)),
    }
}

/// Whether `text` starts with `_x` and four hex digits, which Excel takes for an escaped character.
#[inline]
pub fn starts_excel_escape(text: &[u8]) -> bool {
    matches!(text, [b'_', b'x', a, b, c, d, ..] if [a, b, c, d].iter().all(|digit| digit.is_ascii_hexdigit()))
}

/// Rows on an Excel sheet.
pub const EXCEL_ROWS: u32 = 1_048_576;
/// Columns on an Excel sheet.
pub const EXCEL_COLUMNS: u32 = 16_384;
/// UTF-16 units in an Excel cell.
pub const EXCEL_CELL_UNITS: usize = 32_767;

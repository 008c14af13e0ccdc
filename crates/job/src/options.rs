//! The values that job keys take.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use crate::typing::{DateOrder, DecimalMark};

/// Declares the fixed choices of a key, spelt in kebab case.
macro_rules! choices {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        $item
    )*};
}

choices! {
    /// The format of an output.
    pub enum OutputFormat {
        /// An Excel workbook.
        Xlsx,
        /// Comma-separated text.
        Csv,
        /// Tab-separated text.
        Tsv,
        /// One JSON object a line.
        Jsonl,
        /// A Parquet file.
        Parquet,
        /// Tables in a database, which only the path can name.
        #[serde(skip_deserializing)]
        #[schemars(skip)]
        Database,
    }

    /// The format of a source file.
    pub enum SourceFormat {
        /// Delimited text.
        Csv,
        /// Tab-separated text.
        Tsv,
        /// Text in columns of fixed width.
        Fixed,
        /// A JSON array of objects.
        Json,
        /// One JSON object a line.
        Jsonl,
        /// A Parquet file.
        Parquet,
        /// An Excel workbook.
        Xlsx,
        /// An Excel workbook with macros.
        Xlsm,
        /// An Excel 95 to 2003 workbook.
        Xls,
        /// A binary Excel workbook.
        Xlsb,
        /// An OpenDocument spreadsheet.
        Ods,
        /// A workbook in XML Spreadsheet 2003.
        Xml,
        /// A web page with tables.
        Html,
    }

    /// When a new workbook starts.
    #[derive(Default)]
    pub enum Split {
        /// When a sheet is full.
        #[default]
        WhenFull,
        /// When a wave does not fit; a wave is cut only if it fits in none.
        BetweenWaves,
        /// With every wave.
        EveryWave,
    }

    /// Where rows go when their sheet is full.
    #[derive(Default)]
    pub enum Overflow {
        /// To the next workbook.
        #[default]
        Workbook,
        /// To a further sheet of the same workbook.
        Sheet,
    }

    /// What to do when a file or a table is already there.
    #[derive(Default)]
    pub enum IfExists {
        /// Stop and leave it alone.
        #[default]
        Fail,
        /// Replace it, and remove this job's leftovers.
        Replace,
        /// Add rows under its last one.
        Append,
        /// In a database, update the rows that have the same `merge_on`, and add the others.
        Merge,
    }

    /// When files appear under their names.
    #[derive(Default)]
    pub enum Publish {
        /// Together, once the whole run has succeeded.
        #[default]
        All,
        /// Each as soon as it is finished.
        Each,
    }

    /// How partitions are named.
    #[derive(Default)]
    pub enum FolderLayout {
        /// North/Workbook001.xlsx
        #[default]
        Traditional,
        /// region=North/part-00000.xlsx
        Hadoop,
    }

    /// Who a CSV or TSV file is for.
    #[derive(Default)]
    pub enum Dialect {
        /// Programs: every value is as it is.
        #[default]
        Plain,
        /// People with Excel: a byte-order mark, CRLF, and an apostrophe before text that looks like a formula.
        Excel,
    }

    /// A column's total.
    pub enum Total {
        /// The sum of its numbers.
        Sum,
        /// How many of its cells are filled.
        Count,
        /// The mean of its numbers.
        Average,
        /// Its lowest number or date.
        Min,
        /// Its highest number or date.
        Max,
    }

    /// A kind of chart.
    #[derive(Default)]
    pub enum ChartKind {
        /// Upright bars.
        #[default]
        Column,
        /// Bars from left to right.
        Bar,
        /// A line for each column.
        Line,
        /// Shares of a whole.
        Pie,
    }

    /// A size of paper.
    pub enum Paper {
        /// 210 by 297 mm.
        #[serde(rename = "A4")]
        A4,
        /// 297 by 420 mm.
        #[serde(rename = "A3")]
        A3,
        /// 148 by 210 mm.
        #[serde(rename = "A5")]
        A5,
        /// 8.5 by 11 inches.
        Letter,
        /// 8.5 by 14 inches.
        Legal,
    }

    /// Whose credentials to use.
    #[derive(Default)]
    pub enum SecurityMode {
        /// This machine's own.
        #[default]
        Internal,
        /// Keys from the environment variables named here.
        External,
        /// A role's temporary ones.
        AssumeRole,
    }

    /// How S3 encrypts an object.
    pub enum Encryption {
        /// With keys that S3 manages.
        #[serde(rename = "aes256")]
        S3,
        /// With a KMS key.
        #[serde(rename = "aws:kms")]
        Kms,
        /// Twice, with a KMS key.
        #[serde(rename = "aws:kms:dsse")]
        DualLayerKms,
    }

    /// What the cells under a merged cell hold.
    #[derive(Default)]
    pub enum Merged {
        /// Nothing: only the first cell has the value.
        #[default]
        First,
        /// The merged cell's value.
        Fill,
    }

    /// What to do with rows of totals.
    #[derive(Default)]
    pub enum Totals {
        /// Leave out those that the file shows to be totals.
        #[default]
        Detect,
        /// Read them as records.
        Keep,
        /// Leave out every row that is labelled as one, in a range that gives cells too.
        Drop,
    }

    /// Whether hidden cells are read.
    #[derive(Default)]
    pub enum Hidden {
        /// Read them.
        #[default]
        Include,
        /// Leave them out.
        Skip,
    }

    /// Whether a row with no values is a record.
    #[derive(Default)]
    pub enum EmptyRows {
        /// Leave it out.
        #[default]
        Skip,
        /// Keep it.
        Keep,
    }

    /// What to do with a row that cannot be written as it is.
    #[derive(Default)]
    pub enum OnError {
        /// Stop the run.
        #[default]
        Fail,
        /// Put it in the rejects file and go on.
        Reject,
    }

    /// Whether parsed rows are saved.
    #[derive(Default)]
    pub enum WorkArea {
        /// Read the source every time.
        #[default]
        Discard,
        /// Save them, and reuse them until the source changes.
        Reuse,
    }

    /// What ends a wave.
    #[derive(Default)]
    pub enum WaveMode {
        /// A number of records.
        #[default]
        Count,
        /// A value in a column.
        ColumnValue,
        /// A key that is already in the wave.
        DuplicateKey,
        /// A key that differs from the one before.
        KeyChange,
    }

    /// Which side of the marked record a wave ends on.
    #[derive(Default)]
    pub enum Marker {
        /// Before it.
        Before,
        /// After it.
        #[default]
        After,
    }

    /// How a source is read.
    #[derive(Default)]
    pub enum FetchMode {
        /// Once, for the whole run.
        #[default]
        Integral,
        /// A unit at a time; each burst ends a wave.
        Burst,
    }

    /// What a fetch unit counts.
    #[derive(Default)]
    pub enum FetchUnit {
        /// Rows.
        #[default]
        Rows,
        /// Files of a wildcard.
        Files,
    }

    /// Which rows a join gives.
    #[derive(Default)]
    pub enum JoinKind {
        /// All of this link's, with empty cells where there is no partner.
        #[default]
        Left,
        /// Those that have a partner.
        Inner,
        /// All of both links'.
        Full,
        /// Those that have no partner.
        Anti,
    }

    /// A declared type.
    pub enum ColumnType {
        /// Text, exactly as the source spells it.
        Text,
        /// A whole number.
        Integer,
        /// A number.
        Number,
        /// An exact decimal.
        Decimal,
        /// True or false.
        Boolean,
        /// A date.
        Date,
        /// A date with a time.
        Datetime,
        /// A time of day.
        Time,
        /// A length of time.
        Duration,
    }

    /// Where pages are kept.
    #[derive(Default)]
    pub enum WorkspaceLocation {
        /// In the state folder.
        #[default]
        File,
        /// In memory, for as long as the program runs.
        Memory,
    }
}

/// One item, or a list of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Many<T> {
    /// One item.
    One(T),
    /// A list.
    List(Vec<T>),
}

impl<T> Default for Many<T> {
    fn default() -> Self {
        Many::List(Vec::new())
    }
}

impl<T> std::ops::Deref for Many<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Many::One(item) => std::slice::from_ref(item),
            Many::List(items) => items,
        }
    }
}

/// Text, a number or a boolean.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Scalar {
    /// Text.
    Text(String),
    /// A whole number.
    Integer(i64),
    /// A number.
    Number(f64),
    /// True or false.
    Boolean(bool),
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Scalar::Text(value) => value.fmt(f),
            Scalar::Integer(value) => value.fmt(f),
            Scalar::Number(value) => value.fmt(f),
            Scalar::Boolean(value) => value.fmt(f),
        }
    }
}

/// The widths of fixed columns, as the schema describes them.
#[derive(JsonSchema)]
#[serde(untagged)]
pub enum Widths {
    /// Widths with commas between them.
    Text(String),
    /// A width for each column.
    List(Vec<u32>),
}

/// Whether there is a header, or how many rows it has.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Header {
    /// One row, or none.
    Present(bool),
    /// This many rows, joined.
    Rows(u32),
}

/// A source column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum ColumnRef {
    /// Its position, from 1.
    Position(usize),
    /// Its name.
    Name(String),
}

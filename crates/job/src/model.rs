//! Every job key, described once. The doc comments are users' help: they feed the designer's
//! forms, the JSON schema and the job reference.

use std::path::PathBuf;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Param;
use super::StepSpec;
use super::options::*;
use super::report::Report;
use super::take::LabelSide;

/// A job: tables to read, and how to lay them out in files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Job {
    /// How often the job should succeed, such as `1d`. `monitor --check` reports it when it is late.
    pub expect_every: Option<String>,
    /// Named values: `{name}` in paths and sheet names, `:name` in queries, `name` in formulas.
    /// `{ formula = 'TEXT(TODAY(), "yyyy-mm")' }` calculates one.
    pub params: IndexMap<String, Param>,
    /// Where the rows go.
    pub output: Output,
    /// The tables to read.
    #[serde(rename = "link")]
    pub links: Vec<Link>,
    /// Where work areas are kept.
    pub workspace: Workspace,
    /// The job file's absolute path. Paths in the job are relative to its folder.
    #[serde(skip)]
    pub file: PathBuf,
    /// The local time that formulas take as now, once `--today` or a run has fixed it. It is no key.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub now: Option<jiff::civil::DateTime>,
}

/// Where the rows go.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Output {
    /// The file to write; `{n}` is its number, and `{column}` a value of `partition_by`. The extension picks the
    /// format, and a path without one is a folder of workbooks. A database's URL loads a table for each link.
    pub path: String,
    /// The format, where the path does not say: for `-`, standard output.
    pub format: Option<OutputFormat>,
    /// The most records on a sheet, header not counted. By default, all that Excel holds.
    pub max_records: Option<u64>,
    /// Whether each sheet starts with the column names.
    #[schemars(extend("default" = true))]
    pub header: Option<bool>,
    /// When a new workbook starts. If a link has `key-change` waves, the default is `between-waves`.
    pub split: Split,
    /// Where rows go when their sheet is full.
    pub overflow: Overflow,
    /// What to do when a file or a table is already there.
    pub if_exists: IfExists,
    /// When files appear under their names.
    pub publish: Publish,
    /// Let a run with no records replace earlier files.
    pub allow_empty: bool,
    /// Columns whose values become folders, or names in the path, each with its own series of files.
    pub partition_by: Many<String>,
    /// How partition folders and their files are named.
    pub layout: FolderLayout,
    /// A workbook to fill a copy of, keeping its charts, formulas and formats.
    pub template: Option<String>,
    /// Start each workbook with a sheet, Index, that links to the others and gives their rows.
    pub index: bool,
    /// The colour of headers, tables and charts: `#RRGGBB`, or a name such as `green`.
    pub accent: Option<String>,
    /// The character between the fields of a CSV file. By default a comma, or with decimal commas a semicolon.
    pub delimiter: Option<String>,
    /// The decimal mark in a CSV or TSV file. By default a point.
    pub decimal: Option<DecimalMark>,
    /// The encoding of a CSV or TSV file, such as `windows-1252`, `utf-8-bom` or `utf-16`. By default UTF-8.
    pub encoding: Option<String>,
    /// Who a CSV or TSV file is for.
    pub dialect: Dialect,
    /// The CSV file that rejected rows go to. By default, `NAME-rejects.csv` beside the output.
    pub rejects: Option<String>,
    /// The environment variable that holds the database's password, or one to encrypt the workbooks with.
    pub password_env: Option<String>,
    /// The workbooks' document properties.
    pub properties: Properties,
    /// How to sign in to the output's store.
    pub security: Security,
}

/// Document properties.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Properties {
    /// The document's title.
    pub title: Option<String>,
    /// The document's subject.
    pub subject: Option<String>,
    /// Who wrote it.
    #[serde(alias = "author")]
    pub authors: Option<String>,
    /// Who manages it.
    pub manager: Option<String>,
    /// The company it belongs to.
    pub company: Option<String>,
    /// Its category.
    pub category: Option<String>,
    /// Words to find it by.
    pub keywords: Option<String>,
    /// A description.
    pub comments: Option<String>,
    /// Properties with names of your own.
    pub custom: IndexMap<String, Scalar>,
}

/// How to sign in to a store. Secrets are named here, never written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Security {
    /// Whose credentials to use.
    pub mode: SecurityMode,
    /// The environment variable that holds the S3 access key ID.
    pub access_key_env: Option<String>,
    /// The environment variable that holds the S3 secret key or the Azure account key.
    pub secret_key_env: Option<String>,
    /// The environment variable that holds an S3 session token or an Azure SAS token.
    pub token_env: Option<String>,
    /// The ARN of the role to assume.
    pub role_arn: Option<String>,
    /// The name of the role's session, as audit logs show it.
    pub session_name: Option<String>,
    /// The Azure storage account.
    pub account: Option<String>,
    /// The bucket's region.
    pub region: Option<String>,
    /// The store's address, where it is not the cloud's own.
    pub endpoint: Option<String>,
    /// The server-side encryption that each write to S3 asks for. By default, the bucket's.
    pub encryption: Option<Encryption>,
    /// The ID, ARN or alias of the KMS key that S3 encrypts with.
    pub kms_key_id: Option<String>,
    /// Accept the charges of a Requester Pays bucket.
    pub requester_pays: bool,
}

/// One table: where it comes from and which sheet it fills.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Link {
    /// What plans and `--set` call this link. By default, its source's file stem, or `link1` and so on.
    pub name: Option<String>,
    /// A file, a wildcard, a list of them, a URL, or `-` for standard input.
    pub source: Many<String>,
    /// The link, or links, whose rows it takes after their steps, in place of a source.
    pub from: Many<String>,
    /// The sheet it fills. By default Sheet1, Sheet2 and so on, by position.
    pub sheet: Option<String>,
    /// The columns to write, in order. By default, all of them.
    pub columns: Vec<ColumnEntry>,
    /// What to do with the rows, in order: filter, add, sort, group, join and more.
    pub steps: Vec<StepSpec>,
    /// Whether its rows go into the output. By default they do, unless it is only joined, compared or
    /// looked up.
    pub write: Option<bool>,
    /// Where this link's waves end. By default it is one wave.
    pub waves: Option<Waves>,
    /// What makes its sheets a finished report.
    pub report: Option<Report>,
    /// How its source is read. In a job file these keys stand among the others.
    #[serde(flatten)]
    pub read: ReadOptions,

    /// A column whose values become sheets.
    pub sheet_field: Option<String>,
    /// A column of objects with `fieldNames` and `fieldValues`, each of which becomes a row.
    pub array_field: Option<String>,
    /// The cell where the table starts in a template or a workbook to append to, such as `B5`.
    pub start: Option<String>,
    /// The database's table to load, by default the link's name; or the Excel table to fill, in a template
    /// or a workbook to append to.
    pub table: Option<String>,
    /// The columns by which a merge finds a record's row in the table.
    pub merge_on: Many<String>,
    /// Single cells of the template, by address or defined name, each with a formula over its sheet's rows.
    pub cells: IndexMap<String, Scalar>,

    /// What to do with a row that cannot be written as it is.
    pub on_error: OnError,
    /// Fail when more rows than this are rejected. By default there is no limit.
    pub max_rejects: Option<u64>,
    /// Whether to read the source at once or in bursts.
    pub fetch: Fetch,
    /// Makes this link a lookup table: the column that other links find its rows by.
    pub key: Option<String>,
    /// Write all of this link's rows into every workbook, as a reference sheet.
    pub repeat: bool,
    /// Leave out files whose content this job has already loaded, under any name.
    pub once: bool,
    /// The folder that each file is moved to once its rows are published.
    pub archive: Option<String>,
    /// Whether to save the parsed rows for later plans and runs.
    pub work_area: WorkArea,
    /// How long a saved work area may be used, such as `12h`. A query needs it.
    pub max_age: Option<String>,
    /// How to sign in to the source's store.
    pub security: Security,
}

/// The keys of a [`Link`] that say how its source is read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ReadOptions {
    /// Take only the first records.
    pub limit: Option<u64>,

    /// The source's format, where its name does not say.
    pub format: Option<SourceFormat>,
    /// Whether the first row holds the column names, or how many rows do. By default it is detected.
    pub header: Option<Header>,
    /// What is between fields: one character or several, `tab` or `spaces`. By default it is detected.
    pub delimiter: Option<String>,
    /// The character around a field that holds the delimiter; empty if quotes are part of the values.
    pub quote: Option<String>,
    /// The character, such as a backslash, that makes the next quote or delimiter part of the value.
    /// By default it is detected.
    pub escape: Option<String>,
    /// The characters in each column of text that has no delimiter: `[10, 8, 12]`. By default they are detected.
    #[schemars(with = "Widths")]
    pub widths: Many<String>,
    /// Lines to skip above the header. By default titles are detected.
    pub skip_rows: Option<u64>,
    /// The decimal mark. By default it is detected.
    pub decimal: Option<DecimalMark>,
    /// The order of day, month and year. By default it is detected.
    pub date_order: Option<DateOrder>,
    /// The text encoding, such as `windows-1252` or `cp850`, of a file that is not UTF-8 and does not
    /// name its own.
    pub encoding: Option<String>,
    /// The SQL to run on a database; `:name` is a param.
    pub query: Option<String>,
    /// The environment variable that holds the workbook's or the database's password.
    pub password_env: Option<String>,

    /// The cells to read: `Pay!A1:G8`, a sheet, a name or a table. By default, the table found on
    /// the first visible sheet.
    pub range: Many<String>,
    /// Sheets that a wildcard in the range leaves out.
    pub skip_sheets: Many<String>,
    /// Start at the row that holds this text.
    pub header_has: Option<String>,
    /// End before the row that holds this text.
    pub stop_at: Option<String>,
    /// What to do with rows of totals and subtotals.
    pub totals: Totals,
    /// What the cells under a merged cell hold.
    pub merged: Merged,
    /// Whether to read hidden rows.
    pub hidden_rows: Hidden,
    /// Whether to read hidden columns.
    pub hidden_columns: Hidden,
    /// Whether a row with no values is a record.
    pub empty_rows: EmptyRows,
    /// After the listed columns, add all others as text, named Column_A, Column_B and so on.
    pub propagate: bool,
}

impl std::ops::Deref for Link {
    type Target = ReadOptions;

    fn deref(&self) -> &ReadOptions {
        &self.read
    }
}

impl std::ops::DerefMut for Link {
    fn deref_mut(&mut self) -> &mut ReadOptions {
        &mut self.read
    }
}

/// Where a link's waves end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Waves {
    /// What ends a wave.
    pub mode: WaveMode,
    /// The records in each wave.
    pub count: Option<u64>,
    /// The column to watch.
    pub column: Option<String>,
    /// The value that marks the end of a wave.
    pub value: Option<Scalar>,
    /// Which side of the marked record the wave ends on.
    pub marker: Marker,
}

/// How a source is read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Fetch {
    /// At once, or in bursts that each end a wave.
    #[serde(rename = "as")]
    pub mode: FetchMode,
    /// How many units each request asks for. By default, all.
    pub unit: Option<u64>,
    /// What a unit is.
    pub of: FetchUnit,
}

/// An entry of `columns`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum ColumnEntry {
    /// A source column's name, or `*` for every column not named elsewhere.
    Name(String),
    /// A column with settings.
    Spec(Box<ColumnSpec>),
}

/// One column to write.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ColumnSpec {
    /// Its header in the output. By default, the source's.
    pub name: Option<String>,
    /// The source column: a name, or a position from 1. By default, the one called `name`.
    pub column: Option<ColumnRef>,
    /// The type that every value must have. By default it is detected.
    #[serde(rename = "type")]
    pub kind: Option<ColumnType>,
    /// An Excel number format, such as `#,##0.00`.
    pub format: Option<String>,
    /// Its width in characters. By default it is fitted.
    pub width: Option<f64>,
    /// What to take in place of the cell's value, such as `file.name` or `cell.comment`.
    pub take: Option<String>,
    /// One cell, such as `B2`, to put on every row.
    pub cell: Option<String>,
    /// The text beside a value, such as `Total claimed`, to find it by wherever it is on its sheet.
    pub label: Option<String>,
    /// Where the value is, from its label.
    pub side: LabelSide,
    /// Leave it empty for a file that lacks it. By default that is an error.
    pub optional: bool,
    /// The link to look the value up in.
    pub lookup: Option<String>,
    /// This link's column that holds the key to look up.
    pub on: Option<String>,
}

/// Where work areas are kept, and how they are paged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Workspace {
    /// Where pages are kept.
    pub location: WorkspaceLocation,
    /// The size of a page.
    #[schemars(extend("default" = "64K"))]
    pub page_size: Option<Scalar>,
    /// How many pages are held in memory.
    #[schemars(extend("default" = 8))]
    pub page_count: Option<u64>,
    /// The memory that a step which holds rows may take before it uses temporary files.
    #[schemars(extend("default" = "64M"))]
    pub step_memory: Option<Scalar>,
}

//! Where each job key appears, what it is called there, and when it applies. A key that is not
//! listed still gets a field, on the Advanced page.

use crate::job::{
    ColumnSpec, DatabaseKind, FetchMode, IfExists, Job, Link, OnError, OutputFormat, SecurityMode, WaveMode,
    WorkArea,
};
use crate::tui::plan::has_sheets;
use crate::tui::source_kind::SourceKind;

/// A page of the Design screen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Page {
    #[default]
    Source,
    Columns,
    /// One entry of `columns`.
    Column,
    Steps,
    Waves,
    Report,
    Reading,
    LinkAdvanced,
    AddLink,
    Output,
    Folders,
    Template,
    Properties,
    Params,
    Advanced,
}

impl Page {
    /// The pages under a link, and those of the job itself.
    pub const OF_A_LINK: [Page; 6] =
        [Page::Columns, Page::Steps, Page::Waves, Page::Report, Page::Reading, Page::LinkAdvanced];
    pub const OF_THE_JOB: [Page; 6] =
        [Page::Output, Page::Folders, Page::Template, Page::Properties, Page::Params, Page::Advanced];

    pub fn has_link(self) -> bool {
        matches!(self, Page::Source | Page::Column) || Page::OF_A_LINK.contains(&self)
    }

    /// Its name, and what it is for.
    pub fn words(self) -> (&'static str, &'static str) {
        match self {
            Page::Source => ("Source", "A link reads one table into a sheet."),
            Page::Columns => ("Columns", "Choose, order, rename and type the columns."),
            Page::Column => ("Column", "How one column is filled and written."),
            Page::Steps => ("Steps", "Filter, calculate, sort, group and join the rows."),
            Page::Waves => (
                "Waves",
                "A wave is a batch of rows. Links keep in step by wave, and files can follow waves.",
            ),
            Page::Report => {
                ("Report", "A title, totals, highlights and a chart make the sheets ready to send.")
            }
            Page::Reading => ("Reading", "How the source is read. Change this only if its rows look wrong."),
            Page::LinkAdvanced => ("Advanced", "Bad rows, an inbox, lookups, bursts and saved rows."),
            Page::AddLink => {
                ("Add a link", "A link reads one table, from a file or a database, into a sheet.")
            }
            Page::Output => ("Output", "Which files are written, and how much goes in each."),
            Page::Folders => ("Folders", "Split the output into a folder for each value of a column."),
            Page::Template => ("Template", "Fill a copy of your own workbook, with its charts and formulas."),
            Page::Properties => ("Properties", "What Excel shows under File › Info."),
            Page::Params => ("Params", "Named values, such as a month, for paths, sheet names and queries."),
            Page::Advanced => ("Advanced", "Publishing, alerts, encryption and work areas."),
        }
    }
}

/// What decides whether a key applies.
pub struct Facts<'a> {
    pub job: &'a Job,
    pub link: &'a Link,
    /// Whether that link's rows go into the output.
    pub is_written: bool,
    pub column: &'a ColumnSpec,
    pub source: SourceKind,
}

impl Facts<'_> {
    fn reads(&self, source: SourceKind) -> bool {
        self.source == source
    }

    fn writes_workbooks(&self) -> bool {
        has_sheets(self.job)
    }

    fn fills_a_workbook(&self) -> bool {
        self.writes_workbooks()
            && (self.job.output.template.is_some() || self.job.output.if_exists == IfExists::Append)
    }

    fn wave_mode(&self) -> Option<WaveMode> {
        self.link.waves.as_ref().map(|waves| waves.mode)
    }

    /// Whether a key of a `security` table applies to the store that `path` is in.
    pub fn signs_in_with(&self, key: &str, path: &str, mode: SecurityMode) -> bool {
        let path = self.job.expand(path);
        let (s3, azure) = (path.starts_with("s3"), path.starts_with("az") || path.starts_with("abfs"));
        path.contains("://")
            && match key {
                "mode" | "endpoint" => s3 || azure,
                "region" => s3,
                "encryption" | "kms_key_id" | "requester_pays" => false,
                "account" => azure,
                "access_key_env" => s3 && mode == SecurityMode::External,
                "secret_key_env" | "token_env" => (s3 || azure) && mode == SecurityMode::External,
                _ => s3 && mode == SecurityMode::AssumeRole,
            }
    }
}

type Applies = fn(&Facts) -> bool;

/// A key, its label, and when it is shown although it is not set. A table stands for all its keys.
pub type Row = (&'static str, &'static str, Applies);

const ALWAYS: Applies = |_| true;
const SELDOM: Applies = |_| false;
const TEXT: Applies = |facts| facts.reads(SourceKind::Text);
const WORKBOOK: Applies = |facts| facts.reads(SourceKind::Workbook);
const FILES: Applies = |facts| !facts.job.loads_database();
const SHEETS: Applies = |facts| facts.writes_workbooks();
const NEW_WORKBOOKS: Applies = |facts| facts.writes_workbooks() && facts.job.output.template.is_none();
const DELIMITED: Applies =
    |facts| matches!(facts.job.output_format(), Ok(OutputFormat::Csv | OutputFormat::Tsv));
const CHARTED: Applies = |facts| facts.link.report.as_ref().is_some_and(|report| report.chart.is_some());
/// Each group of fields: its page, its heading, and its rows.
#[rustfmt::skip]
pub const GROUPS: &[(Page, &str, &[Row])] = &[
    (Page::Source, "", &[
        ("link.source", "Read from", |facts| facts.link.from.is_empty()),
        ("link.from", "Rows of the link", |facts| facts.link.source.is_empty()),
        ("link.query", "Query", |facts| facts.reads(SourceKind::Database)),
        ("link.range", "Cells", WORKBOOK),
        ("link.password_env", "Password variable", |facts| facts.link.source.iter().any(|url| DatabaseKind::is_server(&facts.job.expand(url)))),
        ("link.sheet", "Write to sheet", SHEETS),
        ("link.sheet_field", "Sheet per value of", |facts| facts.writes_workbooks() && facts.is_written),
        ("link.table", "Fill the table", |facts| facts.job.loads_database() || facts.fills_a_workbook() && facts.link.start.is_none()),
        ("link.merge_on", "Match rows by", |facts| facts.job.output.if_exists == IfExists::Merge),
        ("link.start", "Fill from cell", |facts| facts.fills_a_workbook() && facts.link.table.is_none()),
        ("link.name", "Link name", ALWAYS),
        ("link.write", "Written", |facts| facts.job.links.len() > 1 && facts.job.links.iter().any(|link| !link.steps.is_empty() || !link.from.is_empty())),
    ]),
    (Page::Source, "Fill single cells", &[("link.cells", "", |facts| facts.fills_a_workbook() && facts.is_written)]),
    (Page::Source, "Signing in", &[("link.security", "", SELDOM)]),
    (Page::Column, "", &[
        ("link.columns.name", "Header", ALWAYS),
        ("link.columns.type", "Type", ALWAYS),
        ("link.columns.format", "Excel format", SHEETS),
        ("link.columns.width", "Width", SHEETS),
        ("link.columns.lookup", "Look up in", |facts| facts.job.links.iter().any(|link| link.key.is_some())),
        ("link.columns.on", "By this link's", |facts| facts.column.lookup.is_some()),
        ("link.columns.column", "From column", |facts| facts.column.column.is_some()),
        ("link.columns.take", "Take", |facts| facts.reads(SourceKind::Workbook) && facts.column.lookup.is_none() && !facts.column.is_fixed()),
        ("link.columns.cell", "From one cell", SELDOM),
        ("link.columns.label", "By its label", SELDOM),
        ("link.columns.side", "Value is", |facts| facts.column.label.is_some()),
        ("link.columns.optional", "May be missing", |facts| facts.link.source.len() > 1 || facts.link.source.iter().any(|path| path.contains(['*', '?']))),
    ]),
    (Page::Waves, "", &[("link.waves.mode", "A new wave", ALWAYS)]),
    (Page::Waves, "", &[
        ("link.waves.count", "Rows in a wave", |facts| facts.wave_mode() == Some(WaveMode::Count)),
        ("link.waves.column", "Column", |facts| facts.wave_mode().is_some_and(|mode| mode != WaveMode::Count)),
        ("link.waves.value", "Marker value", |facts| facts.wave_mode() == Some(WaveMode::ColumnValue)),
        ("link.waves.marker", "Wave ends", |facts| facts.wave_mode() == Some(WaveMode::ColumnValue)),
    ]),
    (Page::Report, "", &[
        ("link.report.title", "Title", ALWAYS),
        ("link.report.table", "As an Excel table", ALWAYS),
        ("link.report.freeze", "Frozen columns", ALWAYS),
    ]),
    (Page::Report, "Totals", &[
        ("link.report.totals", "Totals", ALWAYS),
        ("link.report.subtotals", "Subtotals by", |facts| facts.link.report.as_ref().is_some_and(|report| !report.totals.is_empty())),
    ]),
    (Page::Report, "Highlights", &[("link.report.highlight", "Highlights", ALWAYS)]),
    (Page::Report, "Chart", &[
        ("link.report.chart.y", "Values", ALWAYS),
        ("link.report.chart.x", "Labels", CHARTED),
        ("link.report.chart.kind", "Kind", CHARTED),
    ]),
    (Page::Report, "Printing", &[("link.report.print", "", ALWAYS)]),
    (Page::Report, "To be filled in and sent back", &[
        ("link.report.editable", "Editable columns", ALWAYS),
        ("link.report.choices", "Drop-down lists", ALWAYS),
    ]),
    (Page::Reading, "", &[
        ("link.header", "Header rows", |facts| TEXT(facts) || WORKBOOK(facts)),
        ("link.delimiter", "Separator", TEXT),
        ("link.quote", "Quote", SELDOM),
        ("link.escape", "Escape", SELDOM),
        ("link.widths", "Fixed widths", SELDOM),
        ("link.skip_rows", "Lines to skip", TEXT),
        ("link.decimal", "Decimal mark", TEXT),
        ("link.date_order", "Date order", TEXT),
        ("link.encoding", "Encoding", TEXT),
        ("link.header_has", "Start at the text", |facts| TEXT(facts) || WORKBOOK(facts)),
        ("link.stop_at", "Stop at the text", |facts| TEXT(facts) || WORKBOOK(facts)),
        ("link.totals", "Rows of totals", WORKBOOK),
        ("link.skip_sheets", "Skip sheets", |facts| facts.link.range.iter().any(|range| range.contains(['*', '?']))),
        ("link.merged", "Merged cells", WORKBOOK),
        ("link.hidden_rows", "Hidden rows", WORKBOOK),
        ("link.hidden_columns", "Hidden columns", WORKBOOK),
        ("link.empty_rows", "Empty rows", WORKBOOK),
        ("link.propagate", "Add other columns", WORKBOOK),
        ("link.password_env", "Password variable", WORKBOOK),
        ("link.array_field", "Unfold the column", |facts| facts.reads(SourceKind::Records)),
        ("link.format", "File format", |facts| !facts.reads(SourceKind::Database)),
        ("link.limit", "Only the first", ALWAYS),
    ]),
    (Page::LinkAdvanced, "Rows that cannot be written", &[
        ("link.on_error", "On a bad row", ALWAYS),
        ("link.max_rejects", "Most rejects", |facts| facts.link.on_error == OnError::Reject),
    ]),
    (Page::LinkAdvanced, "As an inbox", &[
        ("link.once", "Load each file once", |facts| !facts.reads(SourceKind::Database)),
        ("link.archive", "Move loaded files to", |facts| !facts.reads(SourceKind::Database)),
    ]),
    (Page::LinkAdvanced, "As a reference table", &[
        ("link.key", "Lookup key", ALWAYS),
        ("link.repeat", "In every workbook", SHEETS),
    ]),
    (Page::LinkAdvanced, "Fetching", &[
        ("link.fetch.as", "Read", ALWAYS),
        ("link.fetch.unit", "At a time", |facts| facts.link.fetch.mode == FetchMode::Burst || facts.reads(SourceKind::Database)),
        ("link.fetch.of", "Counting", |facts| facts.link.fetch.mode == FetchMode::Burst),
        ("link.work_area", "Parsed rows", ALWAYS),
        ("link.max_age", "Reuse for at most", |facts| facts.link.work_area == WorkArea::Reuse),
    ]),
    (Page::Output, "", &[
        ("output.path", "Write to", ALWAYS),
        ("output.password_env", "Password variable", |facts| DatabaseKind::is_server(&facts.job.expand(&facts.job.output.path))),
        ("output.format", "Format", |facts| facts.job.output.path == "-"),
        ("output.max_records", "Records per sheet", FILES),
        ("output.overflow", "A full sheet", SHEETS),
        ("output.split", "New file", |facts| FILES(facts) && facts.job.has_waves()),
        ("output.header", "Header row", FILES),
        ("output.if_exists", "If it exists", ALWAYS),
        ("output.index", "Index sheet", NEW_WORKBOOKS),
        ("output.accent", "Accent colour", NEW_WORKBOOKS),
        ("output.dialect", "For", DELIMITED),
        ("output.delimiter", "Separator", DELIMITED),
        ("output.decimal", "Decimal mark", DELIMITED),
        ("output.encoding", "Encoding", DELIMITED),
    ]),
    (Page::Output, "Signing in", &[("output.security", "", SELDOM)]),
    (Page::Folders, "", &[
        ("output.partition_by", "Folder per value of", ALWAYS),
        ("output.layout", "Folder names", |facts| !facts.job.output.partition_by.is_empty()),
    ]),
    (Page::Template, "", &[("output.template", "Template", ALWAYS)]),
    (Page::Properties, "", &[("output.properties", "", ALWAYS)]),
    (Page::Params, "", &[("params", "", ALWAYS)]),
    (Page::Advanced, "Publishing", &[
        ("output.publish", "Files appear", ALWAYS),
        ("output.allow_empty", "Allow an empty run", ALWAYS),
        ("output.rejects", "Rejects file", |facts| facts.job.links.iter().any(|link| link.on_error == OnError::Reject)),
    ]),
    (Page::Advanced, "Encrypting the workbooks", &[("output.password_env", "Password variable", SHEETS)]),
    (Page::Advanced, "Alerts", &[("expect_every", "Should succeed every", ALWAYS)]),
    (Page::Advanced, "Work areas", &[
        ("workspace.location", "Kept", ALWAYS),
        ("workspace.page_size", "Page size", ALWAYS),
        ("workspace.page_count", "Pages in memory", ALWAYS),
    ]),
    (Page::Advanced, "Steps that hold rows", &[("workspace.step_memory", "Memory for each", |facts| facts.job.links.iter().any(|link| !link.steps.is_empty()))]),
];

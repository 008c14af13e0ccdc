//! A job as everything below the designer takes it: params filled in, defaults applied, links named.
//!
//! A [`Resolved`] job has a [`ResolvedLink`] for each link. That holds the link's [`Reading`], which is
//! all that a source sees of it, and its [`Shaping`], which is all that its steps see. Caches are keyed
//! by hashes of those two, so no key that matters can be missing from a cache's.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Serialize;

use super::*;
use crate::diagnostic::Result;
use crate::table::{SheetLayout, name_key};
use crate::typing::Spelling;

/// A job with nothing left to work out.
#[derive(Clone, Debug, Serialize)]
pub struct Resolved {
    /// The job file's absolute path.
    #[serde(skip)]
    pub file: PathBuf,
    /// The params, for queries and formulas. Paths and names have theirs filled in already.
    pub params: IndexMap<String, Scalar>,
    /// As much of the run's moment as its formulas read.
    pub now: Option<jiff::civil::DateTime>,
    /// The params as they were when the day began, which is how saved state is filed.
    #[serde(skip)]
    pub(super) daily_params: IndexMap<String, Scalar>,
    /// Where the rows go.
    pub output: Output,
    /// The format that they are written in.
    pub format: OutputFormat,
    /// The links, in the job's order.
    pub links: Vec<ResolvedLink>,
    /// Where work areas are kept.
    pub workspace: Workspace,
    /// What stays the same from run to run, whatever the params are.
    pub typed: Typed,
}

/// Parts of a job as they were typed, with their `{params}`.
#[derive(Clone, Debug, Serialize)]
pub struct Typed {
    /// The output.
    pub output: Output,
    /// Each link's source and query.
    pub sources: Vec<(Many<String>, Option<String>)>,
}

/// One link.
#[derive(Clone, Debug, Serialize)]
pub struct ResolvedLink {
    /// What plans call it.
    pub name: String,
    /// How its source is read.
    pub reading: Reading,
    /// What is done with the rows that are read.
    pub shaping: Shaping,
    /// The sheet that it fills, before that name is made legal; `None` if it is not written.
    pub sheet: Option<String>,
    /// Which rows of a new sheet hold what.
    pub layout: SheetLayout,
    /// What makes its sheets a report. Its texts still have their `{column}`s.
    pub report: Report,
    /// Whether the job names that sheet.
    pub names_sheet: bool,
    /// The cell where its table starts in a user's workbook.
    pub start: Option<String>,
    /// The table that it fills, if the job names one.
    pub table: Option<String>,
    /// The columns by which it is merged into a database's table.
    pub merge_on: Vec<String>,
    /// The records in each wave, if waves are counted.
    pub wave_size: Option<u64>,
    /// The most rows that it may reject.
    pub max_rejects: Option<u64>,
    /// Whether its parsed rows are saved.
    pub work_area: WorkArea,
    /// The seconds for which they may be used.
    pub max_age: Option<u64>,
    /// How its files are taken, if its source is an inbox.
    pub inbox: Option<Inbox>,
    /// Whether it has nothing to write in this run, because its inbox has no new rows.
    pub is_idle: bool,
}

/// A source whose files are each loaded once.
#[derive(Clone, Debug, Serialize)]
pub struct Inbox {
    /// Whether files are known by their content, and not only by their delivery.
    pub once: bool,
    /// The folder that loaded files are moved to.
    pub archive: Option<String>,
    /// That folder with its `{params}`.
    pub typed_archive: Option<String>,
}

/// What a source is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum SourceKind {
    /// One file or several.
    Files,
    /// Standard input.
    Pipe,
    /// A query.
    Database,
    /// The rows of other links.
    Links,
}

impl SourceKind {
    /// Whether reading it again may give other rows, with nothing to show for it.
    pub fn is_live(self) -> bool {
        matches!(self, SourceKind::Pipe | SourceKind::Database)
    }
}

/// All that a source sees of its link.
#[derive(Clone, Debug, Serialize)]
#[expect(missing_docs, reason = "`Link` describes each key")]
pub struct Reading {
    pub kind: SourceKind,
    pub source: Vec<String>,
    pub columns: Vec<ColumnPick>,
    /// Whether something besides `columns` may use any of the source's columns.
    pub needs_every_column: bool,
    pub read: ReadOptions,
    pub on_error: OnError,
    pub fetch: Fetch,
    pub security: Security,
}

/// What is done with a link's rows between its source and placement.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Shaping {
    /// The links whose rows it takes in place of a source's.
    pub from: Vec<usize>,
    /// Its steps.
    pub steps: Vec<ResolvedStep>,
    /// Whether another link takes, joins or compares its rows.
    pub is_needed: bool,
    /// The column whose arrays become rows.
    pub array_field: Option<String>,
    /// The links that it looks values up in, by name, each with its index.
    pub lookups: IndexMap<String, usize>,
    /// The column that other links find its rows by.
    pub key: Option<String>,
    /// The column that is watched for the ends of waves, and what ends one.
    pub waves: Option<(String, WaveEnd)>,
    /// The columns that name its folders.
    pub partition_by: Vec<String>,
    /// The column that names its sheets.
    pub sheet_field: Option<String>,
    /// The formula of each single cell that it fills.
    pub cells: IndexMap<String, String>,
    /// Whether all its rows go into every workbook.
    pub repeat: bool,
    /// The format that its rows are written in; `None` if they are not.
    pub format: Option<OutputFormat>,
    /// Whether its rejects go without their values.
    pub hides_rejects: bool,
}

/// One of a link's steps.
#[derive(Clone, Debug, Serialize)]
pub struct ResolvedStep {
    /// Which step it is, such as `filter`.
    pub kind: &'static str,
    /// What it does, or what is wrong with it.
    pub operation: Result<Operation>,
}

/// The value of a watched column that ends a wave.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum WaveEnd {
    /// This one, on this side of its record.
    Value(String, Marker),
    /// One that is in the wave already.
    Duplicate,
    /// One that differs from the one before.
    Change,
}

impl Resolved {
    /// The job's name, which is its file's.
    pub fn name(&self) -> String {
        self.file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The folder that the job's paths are relative to.
    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(Path::new(""))
    }

    /// Whether a link's source is an inbox.
    pub fn has_inbox(&self) -> bool {
        self.links.iter().any(|link| link.inbox.is_some())
    }

    /// What the job's saved state is filed under: a digest of its path and its params.
    pub fn state_key(&self) -> String {
        let mut params: Vec<_> =
            self.daily_params.iter().map(|(name, value)| (name, value.to_string())).collect();
        params.sort();
        digest(&(self.file.to_string_lossy(), params))
    }

    /// A link, and every link whose rows it needs, directly or through others.
    pub fn needed_by(&self, link: usize) -> indexmap::IndexSet<usize> {
        let mut reached = indexmap::IndexSet::from([link]);
        let mut next = 0;
        while let Some(&link) = reached.get_index(next) {
            reached.extend(self.links[link].shaping.needs());
            next += 1;
        }
        reached
    }

    /// Whether another link takes its rows from this one.
    pub fn is_taken_from(&self, link: usize) -> bool {
        self.links.iter().any(|other| other.shaping.from.contains(&link))
    }

    /// The same job, in which a link gives its rows as its first so many `steps` leave them.
    pub fn up_to_step(mut self, link: usize, steps: usize) -> Resolved {
        let link = &mut self.links[link];
        let Shaping { from, steps: mut kept, array_field, lookups, .. } = std::mem::take(&mut link.shaping);
        kept.truncate(steps);
        link.shaping = Shaping { from, steps: kept, array_field, lookups, ..Shaping::default() };
        link.wave_size = None;
        self
    }

    /// The job's output under other params, without its links.
    pub fn output_under(&self, params: IndexMap<String, Scalar>) -> Resolved {
        let params = params.into_iter().map(|(name, value)| (name, Param::Fixed(value))).collect();
        Job { params, output: self.typed.output.clone(), file: self.file.clone(), ..Job::default() }.resolve()
    }
}

impl ResolvedLink {
    /// The database's table that it loads.
    pub fn table_name(&self) -> &str {
        self.table.as_ref().unwrap_or(&self.name)
    }

    /// Whether its rows are written, and not only used by other links.
    pub fn is_written(&self) -> bool {
        self.sheet.is_some()
    }
}

impl Shaping {
    /// The links whose rows it takes, joins or compares.
    pub fn tables(&self) -> impl Iterator<Item = usize> {
        let partners = self.steps.iter().filter_map(|step| step.operation.as_ref().ok()?.partner());
        self.from.iter().copied().chain(partners)
    }

    /// Those links, and the ones that it looks values up in.
    pub fn needs(&self) -> impl Iterator<Item = usize> {
        self.tables().chain(self.lookups.values().copied())
    }

    /// Whether it has a step that is not switched off.
    pub fn has_steps(&self) -> bool {
        self.steps.iter().any(|step| !matches!(step.operation, Ok(Operation::Off)))
    }

    /// The columns that mark its waves, or name its folders and sheets.
    pub fn marking_columns(&self) -> impl Iterator<Item = &str> {
        let watched = self.waves.iter().map(|(column, _)| column);
        watched.chain(&self.sheet_field).chain(&self.partition_by).map(String::as_str)
    }
}

impl std::ops::Deref for Reading {
    type Target = ReadOptions;

    fn deref(&self) -> &ReadOptions {
        &self.read
    }
}

impl Reading {
    /// What the link itself says about how its numbers and dates are spelt.
    pub fn spelling(&self) -> Spelling {
        Spelling { decimal: self.decimal, date_order: self.date_order }
    }

    /// The source's name for the column that `columns` calls `name`.
    pub fn source_name<'a>(&'a self, name: &'a str) -> &'a str {
        for pick in &self.columns {
            if let ColumnPick::One(spec) = pick
                && spec.name.as_deref().is_some_and(|listed| name_key(listed) == name_key(name))
                && let Some(ColumnRef::Name(source)) = &spec.column
            {
                return source;
            }
        }
        name
    }

    /// How many rows the source's header has.
    pub fn header_rows(&self) -> u32 {
        self.header.map_or(1, Header::rows)
    }
}

/// A hash of any part of a job, or of several, to key a cache with.
pub fn digest(value: &impl Serialize) -> String {
    let json = serde_json::to_vec(value).expect("a job has only text keys");
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(&json))
}

//! What a job's keys come to once defaults and params are applied.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use indexmap::IndexMap;
use serde::Serialize;

use super::*;
use crate::diagnostic::{Error, Result};
use crate::table::Kind;
use crate::text::quoted;

/// A length of time as users write it: `90s`, `12h`, `1d 6h`.
pub fn duration(text: &str) -> Option<std::time::Duration> {
    let span = text.trim().to_lowercase().parse::<jiff::Span>().ok()?;
    span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
}

/// The seconds in the value of `key`.
fn seconds(key: &str, value: Option<&str>) -> Result<Option<u64>> {
    let Some(text) = value else { return Ok(None) };
    match duration(text) {
        Some(duration) => Ok(Some(duration.as_secs())),
        None => Err(Error::invalid(format!("{key} cannot be {}", quoted(text)))
            .hint("give a time with its unit, such as \"90s\", \"30m\", \"12h\" or \"7d\"")
            .key(key)),
    }
}

impl Job {
    /// The most seconds that should pass between its successful runs.
    pub fn expected_seconds(&self) -> Result<Option<u64>> {
        seconds("expect_every", self.expect_every.as_deref())
    }

    /// The folder that the job's paths are relative to.
    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(Path::new(""))
    }

    /// `text` with each `{param}` replaced by its value.
    pub fn expand(&self, text: &str) -> String {
        if text.contains('{') { expand(text, &self.param_values()) } else { text.to_owned() }
    }

    /// The name of each link: its own, or its source's file stem, numbered from the second link that
    /// has the same one.
    pub fn link_names(&self) -> Vec<String> {
        let mut uses: HashMap<String, usize> = HashMap::new();
        let mut names = Vec::new();
        for (index, link) in self.links.iter().enumerate() {
            let mut name = self.plain_link_name(index);
            if link.name.is_none() {
                let count = uses.entry(name.clone()).or_default();
                *count += 1;
                if *count > 1 {
                    name = format!("{name}-{count}");
                }
            }
            names.push(name);
        }
        names
    }

    /// The name of one link.
    pub fn link_name(&self, index: usize) -> String {
        self.links[index].name.clone().unwrap_or_else(|| self.link_names().swap_remove(index))
    }

    fn plain_link_name(&self, index: usize) -> String {
        let link = &self.links[index];
        link.name.clone().unwrap_or_else(|| {
            if let Some(first) = link.from.first() {
                return format!("{first}-copy");
            }
            let source = &masked(link.source.first().map_or("", String::as_str));
            let mut parts = source.rsplit(['/', '\\']);
            let file = parts.next().unwrap_or_default();
            let file = file.strip_suffix(".gz").unwrap_or(file);
            let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
            // A bare wildcard, as in `returns/*.xlsx`, goes by its folder.
            let fixed =
                [stem].into_iter().chain(parts).filter_map(|part| part.split(['*', '?', '[', '{']).next());
            match fixed.map(|part| part.trim_end_matches(['-', '_', ' ', '.'])).find(|part| !part.is_empty())
            {
                _ if source == "-" => "stdin".to_owned(),
                Some(name) => name.to_owned(),
                None => format!("link{}", index + 1),
            }
        })
    }

    /// Whether a link's source is a database.
    pub fn is_query(&self, index: usize) -> bool {
        self.links[index].source.iter().any(|source| DatabaseKind::of(&self.expand(source)).is_some())
    }

    /// Whether any link is cut into waves, by its `waves` or by its bursts.
    pub fn has_waves(&self) -> bool {
        self.links.iter().any(|link| link.waves.is_some() || link.fetch.mode == FetchMode::Burst)
    }

    /// Whether its output is a database.
    pub fn loads_database(&self) -> bool {
        self.output_format() == Ok(OutputFormat::Database)
    }

    /// The format to write: `output.format`, or what the path's extension says, or the usual one.
    pub fn output_format(&self) -> Result<OutputFormat> {
        let path = self.expand(&self.output.path);
        if DatabaseKind::of(&path).is_some() {
            return Ok(OutputFormat::Database);
        }
        let named = path.rsplit_once('.').and_then(|(_, extension)| OutputFormat::of_extension(extension));
        match (self.output.format, named) {
            (Some(format), Some(named)) if format != named => {
                Err(Error::invalid(format!("{} does not match output.format", quoted(&path)))
                    .hint("change the extension, or leave format out")
                    .key("output.path"))
            }
            (Some(format), _) | (None, Some(format)) => Ok(format),
            (None, None) => Ok(if path == "-" { OutputFormat::Csv } else { OutputFormat::Xlsx }),
        }
    }

    /// The sheet that each link fills, before it is made legal; `None` for a link that is not written.
    pub fn link_sheets(&self) -> Vec<Option<String>> {
        let mut position = 0;
        let mut sheets = Vec::new();
        let joined: HashSet<&str> =
            self.links.iter().flat_map(|link| &link.steps).filter_map(StepSpec::partner).collect();
        for (link, name) in self.links.iter().zip(self.link_names()) {
            let is_written = link.is_written_if(joined.contains(name.as_str()));
            position += usize::from(is_written);
            let sheet = link.sheet.as_ref().map_or(format!("Sheet{position}"), |sheet| self.expand(sheet));
            sheets.push(is_written.then_some(sheet));
        }
        sheets
    }

    /// Whether a link's rows are written, and not only used by other links.
    pub fn is_written(&self, index: usize) -> bool {
        self.link_sheet(index).is_some()
    }

    /// The sheet that one link fills.
    pub fn link_sheet(&self, index: usize) -> Option<String> {
        self.link_sheets().swap_remove(index)
    }
}

/// `text` with each `{param}` replaced by its value. Other braces, such as `{n}`, stay.
pub fn expand(text: &str, params: &IndexMap<String, Scalar>) -> String {
    let mut pieces = text.split('{');
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}').and_then(|(name, rest)| Some((params.get(name)?, rest))) {
            Some((value, rest)) => expanded += &format!("{value}{rest}"),
            None => expanded += &format!("{{{piece}"),
        }
    }
    expanded
}

impl Output {
    /// Whether rejects go without their values: by default their file lies, unencrypted, beside
    /// the workbooks.
    pub fn hides_rejects(&self) -> bool {
        self.password_env.is_some() && self.rejects.is_none() && DatabaseKind::of(&self.path).is_none()
    }

    /// Whether sheets start with the column names.
    pub fn has_header(&self) -> bool {
        self.header.unwrap_or(true)
    }
}

impl OutputFormat {
    /// The extensions that name a format, its usual one first.
    pub const EXTENSIONS: [(&str, OutputFormat); 7] = [
        ("xlsx", OutputFormat::Xlsx),
        ("xlsm", OutputFormat::Xlsx),
        ("csv", OutputFormat::Csv),
        ("tsv", OutputFormat::Tsv),
        ("jsonl", OutputFormat::Jsonl),
        ("ndjson", OutputFormat::Jsonl),
        ("parquet", OutputFormat::Parquet),
    ];

    /// The format that an extension names, in any letter case.
    pub fn of_extension(extension: &str) -> Option<OutputFormat> {
        Self::EXTENSIONS.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known)).map(|known| known.1)
    }
}

/// The memory of a step, by default.
pub const STEP_MEMORY: usize = 64 << 20;

/// A size such as `64K`, from 1K to `most`.
fn size_in_bytes(key: &str, size: Option<&Scalar>, default: usize, most: (usize, &str)) -> Result<usize> {
    let Some(typed) = size.map(Scalar::to_string) else { return Ok(default) };
    let size = typed.trim().to_uppercase();
    let size = size.trim_end_matches('B').trim_end_matches('I');
    let (number, unit) = [('K', 1 << 10), ('M', 1 << 20), ('G', 1 << 30)]
        .into_iter()
        .find_map(|(suffix, unit)| Some((size.strip_suffix(suffix)?, unit)))
        .unwrap_or((size, 1));
    let bytes = number.trim().parse::<usize>().ok().and_then(|number| number.checked_mul(unit));
    bytes.filter(|bytes| (1 << 10..=most.0).contains(bytes)).ok_or_else(|| {
        Error::invalid(format!("{key} cannot be {}", quoted(&typed)))
            .hint(format!("give a size from \"1K\" to \"{}\"", most.1))
            .key(format!("workspace.{key}"))
    })
}

impl Workspace {
    /// The size of a page in bytes.
    pub fn page_bytes(&self) -> Result<usize> {
        size_in_bytes("page_size", self.page_size.as_ref(), 64 << 10, (16 << 20, "16M"))
    }

    /// The memory of a step in bytes.
    pub fn step_bytes(&self) -> Result<usize> {
        size_in_bytes("step_memory", self.step_memory.as_ref(), STEP_MEMORY, (2 << 30, "2048M"))
    }

    /// How many pages are held in memory.
    pub fn pages_held(&self) -> u64 {
        self.page_count.unwrap_or(8)
    }
}

/// An entry of `columns`, however it was written.
#[derive(Clone, Debug, Serialize)]
pub enum ColumnPick {
    /// Every column not named elsewhere.
    Rest,
    /// One column. Its `column` is filled in from `name` where it reads a source column.
    One(Box<ColumnSpec>),
}

impl Header {
    /// How many rows it has.
    pub fn rows(self) -> u32 {
        match self {
            Header::Present(present) => present.into(),
            Header::Rows(rows) => rows,
        }
    }
}

impl Fetch {
    /// The units in each burst, if the source is read in several.
    pub fn burst(&self) -> Option<u64> {
        self.unit.filter(|_| self.mode == FetchMode::Burst)
    }
}

impl Link {
    /// Whether the link's rows are written, which depends on whether another link joins or compares it.
    fn is_written_if(&self, is_joined: bool) -> bool {
        let has_place = self.sheet.is_some()
            || self.sheet_field.is_some()
            || self.table.is_some()
            || self.report.is_some()
            || self.repeat;
        self.write.unwrap_or(has_place || self.key.is_none() && !is_joined)
    }

    /// Whether the link reads standard input.
    pub fn is_pipe(&self) -> bool {
        self.source.iter().any(|source| source == "-")
    }

    /// How long its saved work area may be used.
    pub fn max_age_seconds(&self) -> Result<Option<u64>> {
        seconds("max_age", self.max_age.as_deref())
    }

    /// The links that it looks values up in, each with its index among `names`.
    pub fn lookups(&self, names: &[String]) -> IndexMap<String, usize> {
        let mut lookups = IndexMap::new();
        for entry in &self.columns {
            if let ColumnEntry::Spec(spec) = entry
                && let Some(name) = &spec.lookup
                && let Some(index) = names.iter().position(|other| other == name)
            {
                lookups.insert(name.clone(), index);
            }
        }
        lookups
    }

    /// The entries of `columns`, in one form.
    pub fn picks(&self) -> impl Iterator<Item = ColumnPick> {
        self.columns.iter().map(ColumnEntry::pick)
    }
}

impl ColumnEntry {
    /// The entry, however it was written.
    pub fn pick(&self) -> ColumnPick {
        let mut spec = match self {
            ColumnEntry::Name(name) if name == "*" => return ColumnPick::Rest,
            ColumnEntry::Name(name) => {
                Box::new(ColumnSpec { name: Some(name.clone()), ..ColumnSpec::default() })
            }
            ColumnEntry::Spec(spec) => spec.clone(),
        };
        let of_a_cell = spec.take.as_deref().is_none_or(|take| take.starts_with("cell."));
        if spec.name.is_none() {
            spec.name.clone_from(&spec.label);
        }
        if spec.column.is_none() && !spec.is_fixed() && of_a_cell {
            spec.column = spec.name.clone().map(ColumnRef::Name);
        }
        ColumnPick::One(spec)
    }
}

impl From<ColumnType> for Kind {
    fn from(declared: ColumnType) -> Kind {
        match declared {
            ColumnType::Text => Kind::Text,
            ColumnType::Integer => Kind::Integer,
            ColumnType::Number => Kind::Number,
            ColumnType::Decimal => Kind::Decimal,
            ColumnType::Boolean => Kind::Boolean,
            ColumnType::Date => Kind::Date,
            ColumnType::Datetime => Kind::DateTime,
            ColumnType::Time => Kind::Time,
            ColumnType::Duration => Kind::Duration,
        }
    }
}

impl SourceFormat {
    /// Whether it has sheets.
    pub fn is_workbook(self) -> bool {
        use SourceFormat::*;
        matches!(self, Xlsx | Xlsm | Xls | Xlsb | Ods)
    }
}

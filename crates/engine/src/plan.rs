//! The plan: which rows land in which file and sheet. A preview shows it and a run reports it.

mod table;

use serde::{Deserialize, Serialize};

pub use self::table::{PlanColumn, PlanTable, TableAction};
use crate::diagnostic::{Code, Error, Place, Warning};
pub use crate::route::naming::Renaming;
pub use crate::route::placement::{WaveCount, WaveCounts};
use crate::store::{Agreed, Impact};
use crate::text::{counted, file_size, listed};

/// What a run would write, or wrote.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Plan {
    /// The files, partition by partition and in order within each.
    pub files: Vec<PlanFile>,
    /// The tables, if the output is a database.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<PlanTable>,
    /// What users should know.
    pub warnings: Vec<Warning>,
    /// The totals of every link, in the job's order.
    pub links: Vec<LinkTotals>,
    /// The files that the links read, in order.
    pub inputs: Vec<Input>,
    /// Whether a link's source is an inbox.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_inbox: bool,
    /// The files of inboxes that are not read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<LeftOut>,
    /// What a run's output commits with its rows, to say which files of inboxes they came from.
    #[serde(skip)]
    pub loads: Vec<crate::store::Load>,
    /// The number of the run's record, once it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<i64>,
    /// The number of waves.
    pub waves: u64,
    /// The most records on a sheet; `None` when the format has no limit.
    pub max_records: Option<u64>,
    /// Values that could not name a sheet or a folder as they were.
    pub renamed: Vec<Renaming>,
    /// Existing files that are replaced or appended to.
    pub replaced: Vec<String>,
    /// Leftovers of earlier runs that are removed.
    pub removed: Vec<String>,
    /// Earlier files that stay, since the values that they are named after have no rows in this run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kept: Vec<String>,
    /// The first rejected rows. `links` counts them all.
    pub rejects: Vec<Reject>,
    /// The file that holds the rejected rows, if there are any.
    pub rejects_file: Option<String>,
    /// Why a run would stop although the rows are in order, such as a file that is in the way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<Error>,
    /// False while the sources are still being read, when the counts are those so far.
    pub exact: bool,
}

impl Plan {
    /// What a resumed run reports when its rows are in the output already.
    pub(crate) fn already_added() -> Plan {
        let message = "an earlier run has added these rows, so nothing is written; \
                       to add them again, run it without --resume";
        Plan { warnings: vec![Warning::new(Code::AlreadyAdded, message)], exact: true, ..Plan::default() }
    }

    /// Notes what publishing does to the files that are there.
    pub(crate) fn set_impact(&mut self, Impact { replaced, removed, open, kept, obstacle }: Impact) {
        for path in open {
            let message = format!(
                "{path} seems to be open in Excel or LibreOffice; saving it there would undo this run's change"
            );
            self.warnings.push(Warning::new(Code::OutputOpen, message));
        }
        if !kept.is_empty() {
            let message =
                format!("earlier files stay, since their values have no rows in this run: {}", listed(&kept));
            self.warnings.push(Warning::new(Code::EarlierFiles, message));
        }
        self.kept = kept;
        self.replaced = replaced;
        self.removed = removed;
        self.obstacle = obstacle;
    }

    /// What a user who has seen this plan agrees to by running it.
    pub fn agreed(&self) -> Agreed {
        Agreed { replaced: self.replaced.clone(), removed: self.removed.clone() }
    }

    /// Whether it has nothing to write, since no inbox has a new file.
    pub fn has_nothing_new(&self) -> bool {
        self.has_inbox && !self.inputs.iter().any(|input| input.from_inbox)
    }

    /// The records on all sheets, or in all tables.
    pub fn records(&self) -> u64 {
        self.files.iter().map(PlanFile::records).chain(self.tables.iter().map(|table| table.records)).sum()
    }

    /// The rejected rows and files of all links.
    pub fn rejected(&self) -> u64 {
        self.links.iter().map(|link| link.rejected + link.rejected_files).sum()
    }
}

/// A file that a link reads.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Input {
    /// Its path, as the job spells it.
    pub path: String,
    /// The name of its link.
    pub link: String,
    /// Its size in bytes.
    pub size: u64,
    /// The hash of its bytes, unless the run read only some of them or none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<String>,
    /// The rows that were read from it, unless a preview had them from an earlier reading.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<u64>,
    /// Whether it is a new file of an inbox.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub from_inbox: bool,
    /// Whether it was rejected whole.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rejected: bool,
    /// Where it was moved to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub archived: Option<String>,
}

/// A file of an inbox that is not read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeftOut {
    /// Its path, as the job spells it.
    pub path: String,
    /// The name of its link.
    pub link: String,
    /// Why it is left out.
    #[serde(flatten)]
    pub reason: WhyLeftOut,
    /// Where it was moved to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub archived: Option<String>,
}

/// Why a file of an inbox is not read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "reason", rename_all = "lowercase")]
pub enum WhyLeftOut {
    /// An earlier run loaded it.
    Loaded {
        /// The path that it had then.
        loaded_as: String,
        /// When that was.
        loaded_at: jiff::Timestamp,
    },
    /// This run reads the same content from another file.
    Duplicate {
        /// That file's path.
        of: String,
    },
    /// It is still being written, and waits for a later run.
    Unfinished,
}

impl Input {
    /// What became of it, in plain words.
    pub fn facts(&self) -> String {
        let rows = match self.rows {
            _ if self.rejected => ", rejected whole".to_owned(),
            Some(rows) => format!(", {}", counted(rows, "row")),
            None => String::new(),
        };
        format!("{}{rows}{}", file_size(self.size), moved(&self.archived))
    }
}

impl LeftOut {
    /// Why it is left out and what became of it, in plain words.
    pub fn facts(&self) -> String {
        let why = match &self.reason {
            WhyLeftOut::Loaded { loaded_as, loaded_at } => {
                let time =
                    loaded_at.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M");
                let name = if *loaded_as == self.path { String::new() } else { format!(" as {loaded_as}") };
                format!("already loaded{name} on {time}")
            }
            WhyLeftOut::Duplicate { of } => format!("a duplicate of {of}"),
            WhyLeftOut::Unfinished => "still being written".to_owned(),
        };
        why + &moved(&self.archived)
    }
}

fn moved(archived: &Option<String>) -> String {
    archived.as_ref().map_or(String::new(), |path| format!("; moved to {path}"))
}

/// One output file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanFile {
    /// Its path as the job spells it: relative to the job's folder, absolute, or a URL.
    pub path: String,
    /// Its sheets, in order.
    pub sheets: Vec<PlanSheet>,
    /// Its partition's folders, such as `North/2024`; empty without partitions.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub partition: String,
    /// Why it starts, in plain words.
    pub opened: String,
    /// Why it ends, in plain words.
    pub closed: String,
    /// A rough guess at its size.
    pub estimated_bytes: u64,
    /// Its size, once it is written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    /// The hash of its bytes, once it is written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<String>,
    /// The shard that writes it, when the job is sharded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<u32>,
}

impl PlanFile {
    /// The records on all its sheets.
    pub fn records(&self) -> u64 {
        self.sheets.iter().map(|sheet| sheet.records).sum()
    }
}

/// One sheet of an output file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanSheet {
    /// Its name in the workbook.
    pub name: String,
    /// The name of the link that fills it.
    pub link: String,
    /// Its records, header not counted.
    pub records: u64,
    /// How many of them each wave brings.
    pub waves: WaveCounts,
    /// The numbers, from 1, of its first and last record among those that the link writes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub span: Option<(u64, u64)>,
    /// Records that were on the sheet before, when appending.
    #[serde(skip_serializing_if = "is_zero")]
    pub existing: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// The totals of one link. For a link that is written, `read` plus `added` is `written` plus
/// `left_out` plus `rejected`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LinkTotals {
    /// The link's name.
    pub name: String,
    /// Rows read.
    pub read: u64,
    /// Rows written; those of a repeated link count once.
    pub written: u64,
    /// Rows rejected.
    pub rejected: u64,
    /// Rows that steps have added.
    #[serde(skip_serializing_if = "is_zero")]
    pub added: u64,
    /// Rows that steps have left out, or made one of.
    #[serde(skip_serializing_if = "is_zero")]
    pub left_out: u64,
    /// What each step has done.
    pub steps: Vec<StepTotals>,
    /// Whole files rejected.
    pub rejected_files: u64,
    /// The share of the source that has been read, from 0 to 1, where that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fraction: Option<f64>,
    /// The age in seconds of the saved work area that the rows came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work_area_age: Option<u64>,
}

/// A row, or a file, that is not written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reject {
    /// The name of its link.
    pub link: String,
    /// Where it is.
    #[serde(flatten)]
    pub place: Place,
    /// The value at fault.
    pub value: String,
    /// What is wrong.
    pub reason: String,
}

/// The keys without a partner that a join gives as examples.
const EXAMPLES: usize = 5;

/// What one of a link's `steps` has done.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StepTotals {
    /// Which step it is, such as `filter`.
    pub step: String,
    /// The rows that it took.
    #[serde(rename = "in")]
    pub rows_in: u64,
    /// The rows that it gave.
    #[serde(rename = "out")]
    pub rows_out: u64,
    /// The rows that it rejected.
    #[serde(skip_serializing_if = "is_zero")]
    pub rejected: u64,
    /// For a join, the rows that found no partner.
    #[serde(skip_serializing_if = "is_zero")]
    pub not_found: u64,
    /// The first few of their keys.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<String>,
}

impl StepTotals {
    /// Adds what it did with a later batch.
    pub fn add(&mut self, later: &StepTotals) {
        self.rows_in += later.rows_in;
        self.rows_out += later.rows_out;
        self.rejected += later.rejected;
        self.not_found += later.not_found;
        for key in &later.examples {
            self.add_example(|| key.clone());
        }
    }

    /// Adds the key of a row that found no partner, while there are few.
    pub fn add_example(&mut self, key: impl FnOnce() -> String) {
        if self.examples.len() < EXAMPLES {
            let key = key();
            if !self.examples.contains(&key) {
                self.examples.push(key);
            }
        }
    }
}

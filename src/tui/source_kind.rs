//! The family of a link's source, which decides the settings and the pickers that it gets.

use crate::job::{Job, SourceFormat};
use crate::source::format_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceKind {
    Text,
    Workbook,
    /// JSON and Parquet, which have their own types.
    Records,
    Database,
}

impl SourceKind {
    /// As far as its name tells, without looking at it.
    pub fn of(job: &Job, index: usize) -> SourceKind {
        let Some(link) = job.links.get(index) else { return SourceKind::Text };
        let name = job.expand(link.source.first().map_or("", String::as_str)).to_lowercase();
        // An extension may be a wildcard, as in `*.xls*` and `*.xls[xm]`.
        let is_excel = name.rsplit_once('.').is_some_and(|(_, extension)| extension.starts_with("xl"));
        match link.format.unwrap_or_else(|| if is_excel { SourceFormat::Xlsx } else { format_of(&name) }) {
            _ if job.is_query(index) => SourceKind::Database,
            format if format.is_workbook() || format == SourceFormat::Xml => SourceKind::Workbook,
            SourceFormat::Csv | SourceFormat::Tsv | SourceFormat::Html | SourceFormat::Fixed => {
                SourceKind::Text
            }
            _ => SourceKind::Records,
        }
    }
}

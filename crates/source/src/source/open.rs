//! Picks the reader for a link's source.

use std::io::Read;
use std::sync::Arc;

use super::delimited::Delimited;
use super::idle::Idle;
use super::input::Input;
use super::joined::{Joined, has_folder_columns};
use super::{Origin, Request, Source, SourceBatch, Spelling, database, workbook};
use crate::diagnostic::{Error, Result};
use crate::job::{SourceFormat, SourceKind};
use crate::route::naming::{own_outputs, own_starts};
use crate::store::{self, Entry, Found, OwnOutputs};
use crate::table::Column;

pub(super) fn find_files(request: &Request) -> Result<Found> {
    let (job, link) = (&request.job, request.link());
    if link.kind != SourceKind::Files {
        return Ok(Found::default());
    }

    let own = OwnOutputs { job, possible: own_outputs(job), starts: own_starts(job) };
    store::find(&link.source, job.folder(), &link.security, Some(&own))
        .map_err(|error| error.in_link(request.index))
}

/// Opens a link's source.
pub fn open(request: &Request) -> Result<Box<dyn Source>> {
    let link = request.link();
    let opened = if request.found()?.rejections.is_some() {
        Idle::open(request).map(|idle| Box::new(idle) as Box<dyn Source>)
    } else if link.kind == SourceKind::Database {
        database::open(request)
    } else if link.kind == SourceKind::Pipe {
        open_input(Input::standard(request), link.format.unwrap_or(SourceFormat::Csv), request)
    } else {
        // An inbox treats a file the same, whether or not others came with it.
        let is_inbox = request.found()?.is_inbox;
        match request.files()? {
            [] => Err(Error::failed("the inbox is empty").hint("put a file in it to see its rows")),
            entries @ [entry] if !is_inbox && !has_folder_columns(entries, request) => {
                open_file(entry, request)
            }
            entries => Joined::open(entries, request).map(|joined| Box::new(joined) as Box<dyn Source>),
        }
    };
    let (source, spelling) = (opened.map_err(|error| error.in_link(request.index))?, link.spelling());
    Ok(if spelling == Spelling::default() {
        source
    } else {
        Box::new(Settled { source, spelling, origin: Arc::default() })
    })
}

/// A source whose text, in any format, the job says how to read as a declared type.
struct Settled {
    source: Box<dyn Source>,
    spelling: Spelling,
    origin: Arc<Origin>,
}

impl Source for Settled {
    fn columns(&self) -> &[Column] {
        self.source.columns()
    }

    fn size(&self) -> Option<u64> {
        self.source.size()
    }

    fn next(&mut self) -> Result<Option<SourceBatch>> {
        let Some(mut batch) = self.source.next()? else { return Ok(None) };
        batch.revise_origin(&mut self.origin, |origin| {
            self.spelling.habits().for_each(|habit| origin.spelling.adopt(habit))
        });
        Ok(Some(batch))
    }

    fn detected(&self) -> Vec<(String, String)> {
        self.source.detected()
    }
}

/// The format that a file's name stands for. Any name that says nothing else is delimited text.
pub fn format_of(name: &str) -> SourceFormat {
    match extension(name).as_str() {
        "tsv" | "tab" | "html" | "htm" => SourceFormat::Tsv,
        "json" => SourceFormat::Json,
        "jsonl" | "ndjson" => SourceFormat::Jsonl,
        "parquet" | "pq" => SourceFormat::Parquet,
        "xlsx" | "xltx" => SourceFormat::Xlsx,
        "xlsm" | "xltm" => SourceFormat::Xlsm,
        "xls" | "xml" => SourceFormat::Xls,
        "xlsb" => SourceFormat::Xlsb,
        "ods" => SourceFormat::Ods,
        _ => SourceFormat::Csv,
    }
}

fn extension(name: &str) -> String {
    let name = name.to_lowercase();
    name.strip_suffix(".gz")
        .unwrap_or(&name)
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension)
        .to_owned()
}

/// Whether a file is a web page, whose tables are read as text with tabs.
pub(super) fn is_web_page(entry: &Entry, request: &Request) -> bool {
    match request.link().format.unwrap_or_else(|| format_of(&entry.name)) {
        SourceFormat::Xls => file_format(entry, request) == SourceFormat::Tsv,
        SourceFormat::Html => true,
        _ => request.link().format.is_none() && matches!(extension(&entry.name).as_str(), "html" | "htm"),
    }
}

/// How many bytes at a file's start tell its format.
pub(super) const SNIFFED: u64 = 4096;

/// The format of a file that starts as text: `Xls` for XML Spreadsheet 2003, and `Tsv` for a web page.
pub(super) fn text_format(start: &[u8]) -> Option<SourceFormat> {
    let text = encoding_rs::UTF_8.decode(start).0.trim_start().to_lowercase();
    let is_markup = text.starts_with('<');
    if text.is_empty() || text.contains('\0') || text.starts_with("mime-version") || text.starts_with("id;p")
    {
        None
    } else if is_markup
        && !text.contains("<html")
        && (text.contains("<workbook") || text.contains(":workbook"))
    {
        Some(SourceFormat::Xls)
    } else if is_markup || text.contains("<table") {
        Some(SourceFormat::Tsv)
    } else {
        Some(SourceFormat::Csv)
    }
}

/// A file's format. Many systems export text or a web page as `.xls`, since Excel opens those too.
pub(super) fn file_format(entry: &Entry, request: &Request) -> SourceFormat {
    let named = match request.link().format.unwrap_or_else(|| format_of(&entry.name)) {
        SourceFormat::Html => return SourceFormat::Tsv,
        SourceFormat::Fixed => return SourceFormat::Csv,
        SourceFormat::Xml => return SourceFormat::Xls,
        named => named,
    };
    let mut start = Vec::new();
    // A file that cannot be read says so when it is opened as what it is named.
    if named == SourceFormat::Xls
        && extension(&entry.name) != "xml"
        && !entry.is_stream()
        && let Ok(bytes) = entry.open()
    {
        _ = bytes.take(SNIFFED).read_to_end(&mut start);
    }
    text_format(&start).unwrap_or(named)
}

pub(super) fn open_file(entry: &Entry, request: &Request) -> Result<Box<dyn Source>> {
    let url = database::as_source(entry.label.clone());
    if url != entry.label && request.link().format.is_none() {
        let hint = format!("give the source as {url} and add a query, or set format if it is something else");
        return Err(Error::invalid(format!("{} is a database", entry.label)).key("source").hint(hint));
    }
    open_input(Input::of(entry, request)?, file_format(entry, request), request)
}

fn open_input(input: Input, format: SourceFormat, request: &Request) -> Result<Box<dyn Source>> {
    use SourceFormat::*;
    match (format, input) {
        (Html, page) => open_input(Input::Html(Box::new(page)), Tsv, request),
        (Csv | Tsv | Fixed, input) => Ok(Box::new(Delimited::open(input, format, request)?)),
        (SourceFormat::Json | Jsonl, input) => Ok(Box::new(super::json::Json::open(input, format, request)?)),
        (SourceFormat::Parquet, Input::File(entry)) => {
            Ok(Box::new(super::parquet::Parquet::open(&entry, request)?))
        }
        (Xlsx | Xlsm | Xls | Xlsb | Ods, Input::File(entry)) => workbook::open(&entry, request),
        (_, _) => Err(Error::invalid("this format cannot be read from a pipe")
            .key("format")
            .hint("save it to a file first")),
    }
}

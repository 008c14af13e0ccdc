//! Turns a link's batches into parts: picks and checks each row, and marks its wave and route.

use std::collections::HashMap;

use super::Lookups;
use super::columns::{Available, Mapping};
use super::input;
use super::part::{News, Opened, Part, Route, Step};
use super::remarks::Remarks;
use super::row::{Keys, Picker};
use crate::diagnostic::{Code, Error, Result, Warning};
use crate::engine::Reject;
use crate::job::{FetchUnit, Marker, OnError, OutputFormat, ResolvedLink, SourceKind};
use crate::output::parquet::Profile;
use crate::route::wave::Watcher;
use crate::source::{Batch, Fault, Request, Source};
use crate::store::Entry;
use crate::table::{Cell, Kind, Rows};
use crate::text::listed;

/// What a link is read for.
#[derive(Clone, Copy, Default)]
pub struct Purpose {
    /// To see the source as it is, whatever the job makes of it.
    pub as_it_is: bool,
    pub refresh: bool,
    pub resume: bool,
}

/// A link being read.
pub struct Feed {
    source: Box<dyn Source>,
    mapping: Mapping,
    /// The format that its rows are written in; `None` if they are not.
    format: Option<OutputFormat>,
    rejects: bool,
    /// Whether a rejected row is handed on as well, so that it can be looked at.
    shows_rejects: bool,
    /// Keep the rows that cannot be written, for someone who wants to look at them.
    keeps_faulty: bool,
    name: String,
    marks: Marks,
    profile: Option<Profile>,
    /// Those that go out with the first part.
    warnings: Vec<Warning>,
    is_over: bool,
}

/// The state that marks waves and routes.
#[derive(Default)]
struct Marks {
    watcher: Option<Watcher>,
    /// Whether the watched column is the record's own, beside the rows of an array field.
    watches_record: bool,
    /// Whether the rows come from an array field.
    is_expanded: bool,
    /// For key-change waves: whether the next row that is written must say its key.
    owes_key: bool,
    burst: Option<(FetchUnit, u64)>,
    /// The rows read in this burst; or, by files, this burst's number.
    in_burst: u64,
    routes: HashMap<String, u32, foldhash::fast::FixedState>,
}

impl Feed {
    /// Opens a link, whose lookup tables are among `lookups`.
    pub fn open(request: &Request, purpose: Purpose, lookups: &Lookups) -> Result<(Feed, Opened)> {
        let (job, link) = (&request.job, &request.job.links[request.index]);
        let is_stream = link.reading.kind == SourceKind::Pipe
            || link.reading.source.len() == 1 && request.files()?.iter().any(Entry::is_stream);
        let (input, array_columns) = input::open(request, purpose.refresh, purpose.resume, is_stream)?;
        let columns = input.source.columns();
        let data_columns = columns.iter().take_while(|column| column.take.is_none()).count();
        let available = Available { columns, passing: array_columns.unwrap_or(data_columns), lookups };
        let mapping =
            if purpose.as_it_is { Mapping::whole(&available) } else { Mapping::new(job, link, &available)? };
        let format = if purpose.as_it_is { None } else { link.shaping.format };
        let marks =
            if purpose.as_it_is { Marks::default() } else { Marks::new(link, &mapping, array_columns) };
        let opened = Opened {
            columns: mapping.written.iter().map(|pick| pick.column.clone()).collect(),
            has_partition: mapping.partition.iter().map(Option::is_some).collect(),
            size: input.source.size(),
            detected: input.source.detected(),
            work_area_age: input.age,
            reading: input.reading,
            is_live: marks.burst.is_some() && (is_stream || link.reading.kind == SourceKind::Database),
        };
        let feed = Feed {
            source: input.source,
            mapping,
            format,
            rejects: link.reading.on_error == OnError::Reject || purpose.as_it_is,
            shows_rejects: purpose.as_it_is,
            keeps_faulty: purpose.as_it_is,
            name: job.links[request.index].name.clone(),
            marks,
            profile: (format == Some(OutputFormat::Parquet)).then(Profile::default),
            warnings: passed_over(&request.found()?.presumed_own).into_iter().collect(),
            is_over: false,
        };
        Ok((feed, opened))
    }

    /// The next part and its news, or `None` at the end.
    pub fn next(&mut self) -> Result<Option<(Part, News)>> {
        if self.is_over {
            return Ok(None);
        }
        if let Some(batch) = self.source.next()? {
            return self.digest(batch).map(Some);
        }
        self.is_over = true;
        let columns: Vec<_> = self.mapping.written.iter().map(|pick| pick.column.clone()).collect();
        let late = self.profile.iter().flat_map(|profile| profile.warnings(&columns));
        let warnings = self.warnings.drain(..).chain(late).collect();
        Ok(Some((Part::default(), News { warnings, profile: self.profile.take(), ..News::default() })))
    }

    fn digest(&mut self, mut batch: Batch) -> Result<(Part, News)> {
        batch.faults.retain(|fault| fault.row.is_none() || !self.keeps_faulty);
        let columns = self.source.columns();
        let (read, warnings) =
            ((batch.rows.len() - batch.stand_ins.len()) as u64, std::mem::take(&mut self.warnings));
        let mut news = News { read, consumed: batch.consumed, warnings, ..News::default() };
        news.warnings.extend(batch.warnings.drain(..).filter(|warning| self.mapping.heeds(warning, columns)));
        let mut part = Part { origin: batch.origin.clone(), ..Part::default() };
        let refuse =
            |fault: Fault, column: Option<&str>| refused(self.rejects, &self.name, &batch, fault, column);
        for fault in batch.faults.iter().filter(|fault| fault.row.is_none()) {
            news.rejects.push(refuse(fault.clone(), None)?);
        }
        self.marks.see_origin(batch.origin.index as u64, &mut part);

        let mut picker = Picker::new(&self.mapping, columns, &batch, self.format);
        let (mut remarks, mut keys, mut kept) =
            (Remarks::default(), Keys::default(), Vec::with_capacity(batch.rows.len()));
        let mut stand_ins = batch.stand_ins.iter().peekable();
        for row in 0..batch.rows.len() {
            if stand_ins.next_if_eq(&&row).is_some() {
                picker.load(row, &mut keys)?;
                if self.marks.watches_record && self.marks.marker(&keys.wave, &batch.numbers, row)?.is_some()
                {
                    self.marks.end_wave(&mut part);
                }
                self.marks.see_row(&batch.numbers, row, &mut part);
                continue;
            }
            let fault = picker.pick(row, &mut keys)?;
            let marker = self.marks.marker(&keys.wave, &batch.numbers, row)?;
            if marker == Some(Marker::Before) {
                self.marks.end_wave(&mut part);
            }
            let is_kept = fault.is_none() || self.shows_rejects;
            if let Some((fault, column)) = fault {
                news.rejects.push(refuse(fault, column)?);
            }
            if is_kept {
                picker.noted().for_each(|noted| remarks.count(noted, &self.mapping, &batch, row));
                self.marks.add_row(&keys, &self.mapping, &mut part, &mut news);
                kept.push(row);
            }
            if marker == Some(Marker::After) {
                self.marks.end_wave(&mut part);
            }
            self.marks.see_row(&batch.numbers, row, &mut part);
        }
        news.warnings.extend(remarks.into_warnings());
        let picked = picker.into_rows();
        part.numbers = kept.iter().map(|&row| batch.numbers[row]).collect();
        part.rows = picked.unwrap_or_else(|| only(batch.rows, &kept));
        self.profile.iter_mut().for_each(|profile| profile.observe(&part.rows));
        Ok((part, news))
    }
}

/// Names the files that a wildcard took for the job's own outputs, although no run is known to have written them.
fn passed_over(files: &[String]) -> Option<Warning> {
    let message = format!(
        "the wildcard passes over what is named like this job's outputs: {}; \
         if that is a source, write the output to another folder",
        listed(files)
    );
    (!files.is_empty()).then(|| Warning::new(Code::NamedLikeOutput, message))
}

fn only(rows: Rows, kept: &[usize]) -> Rows {
    if kept.len() == rows.len() {
        return rows;
    }
    let mut only = Rows::with_capacity(rows.weight());
    kept.iter().for_each(|&row| only.extend(&rows, row..row + 1));
    only
}

/// A fault as a reject or, if the link rejects nothing, as the error that ends the run.
fn refused(rejects: bool, link: &str, batch: &Batch, fault: Fault, column: Option<&str>) -> Result<Reject> {
    let mut place = batch.origin.place();
    (place.row, place.column) = (fault.row.map(|row| batch.numbers[row]), column.map(str::to_owned));
    if rejects {
        return Ok(Reject { link: link.to_owned(), place, value: fault.value, reason: fault.reason });
    }
    let what = if fault.row.is_some() { "rows" } else { "files" };
    let error = fault.hint.into_iter().fold(Error::failed(fault.reason), Error::hint);
    Err(error.at(place).rejectable(what))
}

impl Marks {
    fn new(link: &ResolvedLink, mapping: &Mapping, array_columns: Option<usize>) -> Marks {
        let watcher = link.shaping.waves.as_ref().map(|(_, end)| Watcher::new(end));
        Marks {
            owes_key: matches!(watcher, Some(Watcher::Change(_))),
            watcher,
            watches_record: mapping
                .wave
                .as_ref()
                .zip(array_columns)
                .is_some_and(|(pick, count)| !pick.is_among_first(count)),
            is_expanded: array_columns.is_some(),
            burst: link.reading.fetch.burst().map(|unit| (link.reading.fetch.of, unit)),
            ..Marks::default()
        }
    }

    /// The side of a row on which its key ends a wave. A record's key counts once for all its rows.
    #[inline]
    fn marker(&mut self, key: &str, numbers: &[u64], row: usize) -> Result<Option<Marker>> {
        let Some(watcher) = &mut self.watcher else { return Ok(None) };
        let neighbour =
            if matches!(watcher, Watcher::Value(_, Marker::After)) { row + 1 } else { row.wrapping_sub(1) };
        if self.watches_record && numbers.get(neighbour) == Some(&numbers[row]) {
            Ok(None)
        } else {
            watcher.see(key)
        }
    }

    fn end_wave(&mut self, part: &mut Part) {
        part.steps.push(Step::End);
        self.owes_key = matches!(self.watcher, Some(Watcher::Change(_)));
    }

    fn end_burst(&mut self, part: &mut Part) {
        self.end_wave(part);
        self.watcher.iter_mut().for_each(Watcher::restart);
    }

    fn see_origin(&mut self, file: u64, part: &mut Part) {
        if let Some((FetchUnit::Files, unit)) = self.burst
            && file / unit > self.in_burst
        {
            self.in_burst = file / unit;
            self.end_burst(part);
        }
    }

    /// A burst counts the source's records, so the rows of one array stay together.
    #[inline]
    fn see_row(&mut self, numbers: &[u64], row: usize, part: &mut Part) {
        if let Some((FetchUnit::Rows, unit)) = self.burst
            && (!self.is_expanded || numbers.get(row + 1) != Some(&numbers[row]))
        {
            self.in_burst = (self.in_burst + 1) % unit;
            if self.in_burst == 0 {
                self.end_burst(part);
            }
        }
    }

    #[inline]
    fn add_row(&mut self, keys: &Keys, mapping: &Mapping, part: &mut Part, news: &mut News) {
        if std::mem::take(&mut self.owes_key) {
            part.steps.push(Step::Key);
            part.keys.push_row([Cell::new(Kind::Text, &keys.wave)]);
        }
        if mapping.key.is_some() {
            news.lookup_keys.push_row([Cell::new(Kind::Text, &keys.lookup)]);
        }
        let known = if keys.route.is_empty() && !self.routes.is_empty() {
            Some(&0)
        } else {
            self.routes.get(keys.route.packed())
        };
        let route = known.copied().unwrap_or_else(|| {
            let mut partition: Vec<String> =
                keys.route.iter().flatten().map(|cell| cell.text.to_owned()).collect();
            let sheet = mapping.sheet.as_ref().and_then(|_| partition.pop()).unwrap_or_default();
            news.routes.push(Route { partition, sheet });
            self.routes.insert(keys.route.packed().to_owned(), self.routes.len() as u32);
            self.routes.len() as u32 - 1
        });
        part.add_rows(1, route);
    }
}

//! From a [`Job`] as it was typed to a [`Resolved`] one.

use indexmap::IndexMap;

use super::paths::with_slashes;
use super::*;
use crate::table::SheetLayout;

impl Job {
    /// The job with nothing left to work out. What [`check`] would refuse is taken as left out.
    pub fn resolve(&self) -> Resolved {
        let now = self.moment();
        if now.is_some() && self.now.is_none() {
            // Every part must see the same moment.
            return Job { now, ..self.clone() }.resolve();
        }
        let params = self.param_values();
        let daily_params = match now {
            Some(now) if now != now.start_of_day() => self.calculate_params(now.start_of_day()).0,
            _ => params.clone(),
        };
        // From here on each param is a plain value, so that no text calculates it again.
        let fixed = params.iter().map(|(name, value)| (name.clone(), Param::Fixed(value.clone())));
        let job = Job { params: fixed.collect(), ..self.clone() };
        let mut resolved = Resolved {
            file: self.file.clone(),
            output: self.output.filled_in(&params),
            params,
            now,
            daily_params,
            format: job.output_format().unwrap_or(OutputFormat::Xlsx),
            links: Vec::new(),
            workspace: self.workspace.clone(),
            typed: Typed {
                output: Output { path: with_slashes(&self.output.path), ..self.output.clone() },
                sources: self.links.iter().map(|link| (link.source.clone(), link.query.clone())).collect(),
            },
        };
        let names = self.link_names();
        for (index, sheet) in job.link_sheets().into_iter().enumerate() {
            resolved.links.push(job.resolve_link(index, &names, sheet, resolved.format));
        }
        let needed: Vec<usize> = resolved.links.iter().flat_map(|link| link.shaping.tables()).collect();
        for index in needed {
            resolved.links[index].shaping.is_needed = true;
        }
        if resolved.has_inbox() {
            // A file counts as loaded in one step with all of its rows.
            resolved.output.publish = Publish::All;
        }
        resolved
    }

    fn resolve_link(
        &self,
        index: usize,
        names: &[String],
        sheet: Option<String>,
        format: OutputFormat,
    ) -> ResolvedLink {
        let link = &self.links[index];
        let is_written = sheet.is_some();
        let resolve = |step: &StepSpec| ResolvedStep {
            kind: step.kind().unwrap_or_default(),
            operation: step.operation(names),
        };
        let shaping = Shaping {
            from: link.from.iter().filter_map(|name| names.iter().position(|other| other == name)).collect(),
            steps: link.steps.iter().map(resolve).collect(),
            is_needed: false,
            array_field: link.array_field.clone(),
            lookups: link.lookups(names),
            key: link.key.clone(),
            waves: link.waves.as_ref().and_then(Waves::by_column),
            partition_by: if is_written { self.output.partition_by.to_vec() } else { Vec::new() },
            sheet_field: link.sheet_field.clone(),
            cells: link.cells.iter().map(|(cell, formula)| (cell.clone(), formula.to_string())).collect(),
            repeat: link.repeat,
            format: is_written.then_some(format),
            hides_rejects: link.on_error == OnError::Reject && self.output.hides_rejects(),
        };
        ResolvedLink {
            name: names[index].clone(),
            reading: self.reading(index),
            shaping,
            sheet,
            layout: self.sheet_layout(link),
            report: self.report(link),
            names_sheet: link.sheet.is_some(),
            start: link.start.clone(),
            table: link.table.as_ref().map(|table| self.expand(table)),
            merge_on: link.merge_on.to_vec(),
            wave_size: link.waves.as_ref().and_then(Waves::by_count),
            max_rejects: link.max_rejects,
            work_area: link.work_area,
            max_age: link.max_age_seconds().unwrap_or(Some(0)),
            inbox: (link.once || link.archive.is_some()).then(|| Inbox {
                once: link.once,
                archive: link.archive.as_ref().map(|folder| self.expand(folder)),
                typed_archive: link.archive.clone(),
            }),
            is_idle: false,
        }
    }

    /// Which rows of a new sheet hold what.
    fn sheet_layout(&self, link: &Link) -> SheetLayout {
        let plain = SheetLayout { has_header: self.output.has_header(), ..SheetLayout::default() };
        link.report.as_ref().map_or(plain, |report| SheetLayout {
            titles: report.title.len() as u32,
            has_subtotals: report.subtotals.is_some(),
            has_totals: !report.totals.is_empty(),
            ..plain
        })
    }

    fn report(&self, link: &Link) -> Report {
        let mut report = link.report.clone().unwrap_or_default();
        for (_, text) in report.texts() {
            *text = self.expand(text);
        }
        report
    }

    fn reading(&self, index: usize) -> Reading {
        let link = self.links[index].clone();
        let expanded = |texts: &[String]| texts.iter().map(|text| self.expand(text)).collect();
        let kind = if !link.from.is_empty() {
            SourceKind::Links
        } else if self.is_query(index) {
            SourceKind::Database
        } else if link.is_pipe() {
            SourceKind::Pipe
        } else {
            SourceKind::Files
        };
        Reading {
            kind,
            source: expanded(&link.source),
            columns: link.picks().collect(),
            needs_every_column: link.key.is_some(),
            read: ReadOptions {
                range: Many::List(expanded(&link.range)),
                skip_sheets: Many::List(expanded(&link.skip_sheets)),
                ..link.read
            },
            on_error: link.on_error,
            fetch: link.fetch,
            security: link.security,
        }
    }
}

impl Output {
    /// The same output, with `params` filled in.
    pub fn filled_in(&self, params: &IndexMap<String, Scalar>) -> Output {
        let mut output = self.clone();
        output.path = with_slashes(&expand(&self.path, params));
        for path in [&mut output.template, &mut output.rejects].into_iter().flatten() {
            *path = with_slashes(&expand(path, params));
        }
        for text in output.properties.texts() {
            *text = expand(text, params).replace(|c: char| c.is_control() && c != '\n', " ");
        }
        output
    }
}

impl Properties {
    fn texts(&mut self) -> Vec<&mut String> {
        let Properties { title, subject, authors, manager, company, category, keywords, comments, custom } =
            self;
        let built_in = [title, subject, authors, manager, company, category, keywords, comments];
        let mut texts: Vec<&mut String> = built_in.into_iter().flatten().collect();
        for value in custom.values_mut() {
            if let Scalar::Text(text) = value {
                texts.push(text);
            }
        }
        texts
    }
}

impl Waves {
    fn by_count(&self) -> Option<u64> {
        self.count.filter(|&count| self.mode == WaveMode::Count && count > 0)
    }

    fn by_column(&self) -> Option<(String, WaveEnd)> {
        let end = match self.mode {
            WaveMode::Count => return None,
            WaveMode::ColumnValue => WaveEnd::Value(self.value.as_ref()?.to_string(), self.marker),
            WaveMode::DuplicateKey => WaveEnd::Duplicate,
            WaveMode::KeyChange => WaveEnd::Change,
        };
        Some((self.column.clone()?, end))
    }
}

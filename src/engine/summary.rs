//! The [`Plan`] that a router's state comes to.

use super::router::Router;
use super::{LinkTotals, Plan, PlanFile, PlanSheet};
use crate::diagnostic::{Code, Warning};
use crate::job::{OutputFormat, Resolved};
use crate::output::Shell;
use crate::route::placement::Book;
use crate::store::{Agreed, Impact, Outputs};
use crate::table::{EXCEL_ROWS, Rows};

/// What a workbook takes before it has rows, and each of its sheets.
const WORKBOOK_BYTES: f64 = 4500.0;
const SHEET_BYTES: f64 = 700.0;

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl Router {
    /// Every link's totals so far.
    pub fn totals(&self) -> Vec<LinkTotals> {
        self.streams
            .iter()
            .zip(&self.job.links)
            .map(|(stream, link)| stream.totals(link.is_written()))
            .collect()
    }

    /// The indexes of the files that are written, in the plan's order.
    pub fn planned_books(&self) -> impl Iterator<Item = usize> {
        let books = self.layout.placer.partitions().flat_map(|(_, books)| books.iter().copied());
        books.filter(|book| !self.untouched.contains(book))
    }

    /// The plan so far. `shards` is the number of processes that share the files.
    pub fn plan(&self, exact: bool, shards: Option<u32>) -> Plan {
        let (placer, output) = (&self.layout.placer, &self.job.output);
        let links = self.totals();
        let mut files = Vec::new();
        for (partition, books) in placer.partitions() {
            for (position, &index) in
                books.iter().enumerate().filter(|(_, index)| !self.untouched.contains(index))
            {
                let book = |position: Option<usize>| {
                    position.and_then(|at| books.get(at)).map(|&index| &placer.books()[index])
                };
                let (before, this, after) =
                    (book(position.checked_sub(1)), &placer.books()[index], book(Some(position + 1)));
                let last = if exact { "no rows are left for it" } else { "" };
                files.push(PlanFile {
                    partition: partition.to_owned(),
                    opened: this.reason.describe(this.wave, before.map_or("", |book| file_name(&book.path))),
                    closed: after.map_or(last.to_owned(), |next| {
                        next.reason.describe(next.wave, file_name(&this.path))
                    }),
                    shard: shards.map(|count| shard_of(index, count)),
                    ..self.file(this, &links)
                });
            }
        }
        let accounts = || self.streams.iter().map(|stream| &stream.stats);
        let excel_rows = u64::from(EXCEL_ROWS) - u64::from(output.has_header());
        let mut plan = Plan {
            files,
            warnings: accounts()
                .flat_map(|account| &account.warnings)
                .chain(&self.warnings)
                .cloned()
                .collect(),
            rejects: accounts().flat_map(|account| &account.rejects).cloned().collect(),
            links,
            waves: placer.wave(),
            max_records: output
                .max_records
                .or((self.series.format == OutputFormat::Xlsx).then_some(excel_rows)),
            renamed: placer.renamed(),
            exact,
            ..Plan::default()
        };
        plan.rejects_file = (plan.rejected() > 0).then(|| self.series.rejects());
        plan
    }

    fn file(&self, book: &Book, links: &[LinkTotals]) -> PlanFile {
        let sheets = || book.sheets.iter().map(|&sheet| &self.layout.placer.sheets()[sheet]);
        let rows: f64 = sheets()
            .map(|sheet| (sheet.records + sheet.room.existing) as f64 * self.row_sizes[sheet.link])
            .sum();
        let shell = if self.series.format == OutputFormat::Xlsx {
            WORKBOOK_BYTES + SHEET_BYTES * book.sheets.len() as f64
        } else {
            0.0
        };
        let sheets = sheets().map(|sheet| PlanSheet {
            name: sheet.name.clone(),
            link: links[sheet.link].name.clone(),
            records: sheet.records,
            waves: sheet.waves.clone(),
            span: sheet.span,
            existing: sheet.room.existing,
        });
        PlanFile {
            path: book.path.clone(),
            sheets: sheets.collect(),
            estimated_bytes: (rows + shell) as u64,
            ..PlanFile::default()
        }
    }

    /// What the store publishes for the finished `plan`.
    pub fn outputs(&self, plan: &Plan) -> Outputs {
        let placer = &self.layout.placer;
        let next = placer.partitions().filter_map(|(folder, books)| {
            Some(self.series.path(folder, placer.books()[*books.last()?].number + 1))
        });
        let on_disk = !self.series.is_stdout();
        Outputs {
            files: plan.files.iter().filter(|_| on_disk).map(|file| file.path.clone()).collect(),
            next: next.filter(|_| on_disk).collect(),
            rejects: plan.rejects_file.clone(),
            success_marker: self.series.success_marker(plan.files.iter().any(|file| file.shard.is_some())),
            empty: plan.waves == 0,
        }
    }
}

impl Plan {
    pub(super) fn with_impact(mut self, Impact { replaced, removed, open, obstacle }: Impact) -> Plan {
        for path in open {
            let message = format!(
                "{path} seems to be open in Excel or LibreOffice; saving it there would undo this run's change"
            );
            self.warnings.push(Warning::new(Code::OutputOpen, message));
        }
        Plan { replaced, removed, obstacle, ..self }
    }

    /// What a user who has seen this plan agrees to by running it.
    pub fn agreed(&self) -> Agreed {
        Agreed { replaced: self.replaced.clone(), removed: self.removed.clone() }
    }
}

/// Files go to the shards in turn, in the order they are started.
pub fn shard_of(book: usize, shards: u32) -> u32 {
    (book % shards as usize) as u32
}

/// About how many bytes each of a link's rows takes in a file, going by its first rows.
pub fn row_size(job: &Resolved, shell: &dyn Shell, link: usize, sample: &Rows) -> f64 {
    let encoder = job.links[link].sheet.clone().and_then(|sheet| shell.encoder(link, &sheet).ok());
    let encoded =
        encoder.filter(|_| job.format != OutputFormat::Parquet).and_then(|it| it.encode(0, sample).ok());
    encoded.map_or(sample.weight() / 2, |encoded| encoded.bytes.len()) as f64 / sample.len().max(1) as f64
}

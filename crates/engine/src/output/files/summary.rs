//! The files of a [`Plan`], and what the store is to publish for them.

use super::Placement;
use crate::job::OutputFormat;
use crate::plan::{LinkTotals, Plan, PlanFile, PlanSheet};
use crate::route::placement::Book;
use crate::store::Outputs;

fn file_name(book: &Book) -> &str {
    book.path.rsplit('/').next().unwrap_or_default()
}

impl Placement {
    /// The indexes of the files that are written, in the plan's order.
    pub(super) fn planned_books(&self) -> impl Iterator<Item = usize> {
        let books = self.placer.partitions().flat_map(|(_, books)| books.iter().copied());
        books.filter(|book| !self.untouched.contains(book))
    }

    /// Adds the files so far to a plan.
    pub(super) fn describe(&self, plan: &mut Plan) {
        let all = self.placer.books();
        for (partition, books) in self.placer.partitions() {
            for (position, &index) in books.iter().enumerate() {
                if self.untouched.contains(&index) {
                    continue;
                }
                let book = &all[index];
                let before = books[..position].last().map_or("", |&before| file_name(&all[before]));
                let closed = match books.get(position + 1) {
                    Some(&next) => all[next].reason.describe(all[next].wave, file_name(book)),
                    None if plan.exact => "no rows are left for it".to_owned(),
                    None => String::new(),
                };
                plan.files.push(PlanFile {
                    partition: partition.to_owned(),
                    opened: book.reason.describe(book.wave, before),
                    closed,
                    shard: self.shard_of(index),
                    ..self.file(book, &plan.links)
                });
            }
        }
        plan.max_records = self.job.output.max_records;
        if self.job.format == OutputFormat::Xlsx && plan.max_records.is_none() {
            plan.max_records = self.job.links.iter().map(|link| link.layout.capacity()).max();
        }
        plan.renamed = self.placer.renamed();
        plan.rejects_file = (plan.rejected() > 0).then(|| self.series.rejects());
    }

    fn file(&self, book: &Book, links: &[LinkTotals]) -> PlanFile {
        let mut bytes = 0.0;
        let (mut sheets, mut sheet_links) = (Vec::new(), Vec::new());
        for &index in &book.sheets {
            let sheet = &self.placer.sheets()[index];
            sheet_links.push(sheet.link);
            bytes += (sheet.records + sheet.room.existing) as f64 * self.row_sizes[sheet.link];
            sheets.push(PlanSheet {
                name: sheet.name.clone(),
                link: links[sheet.link].name.clone(),
                records: sheet.records,
                waves: sheet.waves.clone(),
                span: sheet.span,
                existing: sheet.room.existing,
            });
        }
        let estimated_bytes = bytes as u64 + self.shells.fresh().estimate(&sheet_links);
        PlanFile { path: book.path.clone(), sheets, estimated_bytes, ..PlanFile::default() }
    }

    /// What the store publishes for the finished `plan`.
    pub(super) fn outputs(&self, plan: &Plan) -> Outputs {
        let next = self.following.iter().filter_map(|paths| paths.first().cloned());
        let on_disk = !self.series.is_stdout();
        Outputs {
            files: plan.files.iter().filter(|_| on_disk).map(|file| file.path.clone()).collect(),
            next: next.filter(|_| on_disk).collect(),
            removable: (!self.series.named().is_empty()).then(|| self.following.concat()),
            rejects: plan.rejects_file.clone(),
            success_marker: self.series.success_marker(plan.files.iter().any(|file| file.shard.is_some())),
            loads: plan.loads.clone(),
            empty: plan.waves == 0,
        }
    }

    /// The shard that writes a file. Files go to the shards in turn, in the order they are started.
    pub(super) fn shard_of(&self, book: usize) -> Option<u32> {
        self.shards.map(|shards| (book % shards as usize) as u32)
    }

    /// Finds about how many bytes each link's rows take in a file, going by its first rows.
    pub(super) fn estimate_row_sizes(&mut self) {
        let shell = self.shells.fresh();
        for (link, table) in self.tables.iter().enumerate() {
            let sheet = self.job.links[link].sheet.as_ref();
            let encoder = sheet.and_then(|sheet| shell.encoder(link, sheet).ok());
            let bytes = encoder.map_or(table.sample.weight() / 2, |encoder| encoder.estimate(&table.sample));
            self.row_sizes.push(bytes as f64 / table.sample.len().max(1) as f64);
        }
    }
}

//! The state of placement as a run goes on.
//!
//! A *lane* is the sheets that one link fills, one after another, for one partition and one value
//! of its sheet field. Every lane starts a wave in its partition's current workbook.

mod files;
mod names;

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use super::*;
use crate::job::{Overflow, Resolved, Split};
use crate::route::Route;
use crate::route::naming::{
    Claim, ExistingSheets, FolderNames, INDEX_SHEET, Renaming, Series, SheetNames, ValueFiles,
};

struct Partition {
    values: Vec<String>,
    folder: String,
    /// Its files, if values go into their names.
    claim: Option<Claim>,
    /// The number of its first file, which is above 1 when appending to a series.
    first_number: u64,
    books: Vec<usize>,
    /// The position in `books` where waves start; past the end if the next wave starts a file.
    current: usize,
    /// Why that file starts, if it does.
    next_reason: Reason,
    /// How many of `books` are closed.
    closed: usize,
    /// The last wave that reached it.
    wave: u64,
    /// The lane of each link's own sheet.
    fixed: Vec<Option<usize>>,
}

struct Lane {
    partition: usize,
    link: usize,
    value: String,
    /// Its latest sheet, and the position of that sheet's file in the partition.
    last: Option<(usize, usize)>,
    placed: u64,
}

/// Places rows, wave by wave.
pub struct Placer {
    job: Arc<Resolved>,
    /// The links whose one sheet is in every file.
    fixed_links: Vec<usize>,
    series: Series,
    folders: FolderNames,
    value_files: Option<ValueFiles>,
    sheet_names: SheetNames,
    named: HashMap<(usize, String, u32), String>,
    /// For each open file that has been asked about, its sheets if it is appended to.
    existing: HashMap<usize, Option<ExistingSheets>>,
    /// Labels for sheets that have none in their workbook, by the sheets' names.
    known_labels: HashMap<String, String>,
    partitions: Vec<Partition>,
    partition_of: HashMap<Vec<String>, usize>,
    lanes: Vec<Lane>,
    lane_of: HashMap<(usize, usize, String), usize>,
    books: Vec<Book>,
    sheets: Vec<Sheet>,
    wave: u64,
    /// For each link, the records placed, and whether it has more in this wave.
    links: Vec<(u64, bool)>,
    /// The partitions that this wave has reached.
    touched: Vec<usize>,
    /// The files that a full sheet started in this wave, each with its lane and that lane's count.
    overflowed: Vec<(usize, usize, u64)>,
    closed: VecDeque<usize>,
}

impl Placer {
    /// A placer that has placed nothing.
    pub fn new(job: &Arc<Resolved>, series: Series) -> Self {
        let is_fixed =
            |link: &usize| job.links[*link].is_written() && job.links[*link].shaping.sheet_field.is_none();
        let mut placer = Placer {
            links: vec![(0, false); job.links.len()],
            job: Arc::clone(job),
            fixed_links: (0..job.links.len()).filter(is_fixed).collect(),
            folders: FolderNames::new(job.output.layout, &series.for_folders(&job.output.partition_by)),
            value_files: ValueFiles::new(job, &series),
            series,
            sheet_names: SheetNames::default(),
            named: HashMap::new(),
            existing: HashMap::new(),
            known_labels: HashMap::new(),
            partitions: Vec::new(),
            partition_of: HashMap::new(),
            lanes: Vec::new(),
            lane_of: HashMap::new(),
            books: Vec::new(),
            sheets: Vec::new(),
            wave: 0,
            touched: Vec::new(),
            overflowed: Vec::new(),
            closed: VecDeque::new(),
        };
        if job.output.index {
            placer.sheet_names.reserve(INDEX_SHEET);
        }
        // The sheets that the job names come before any that the data names. Links that share a
        // template's sheet claim its name once.
        let mut wanted = HashSet::new();
        for link in placer.fixed_links.clone() {
            if wanted.insert(placer.job.links[link].sheet.as_deref().map(str::to_lowercase)) {
                placer.name(link, "", 1);
            }
        }
        placer
    }

    /// The files, in the order they were started.
    pub fn books(&self) -> &[Book] {
        &self.books
    }

    /// The sheets of all files.
    pub fn sheets(&self) -> &[Sheet] {
        &self.sheets
    }

    /// The current wave, from 1.
    pub fn wave(&self) -> u64 {
        self.wave
    }

    /// Each partition's folders and files, in order of first appearance.
    pub fn partitions(&self) -> impl Iterator<Item = (&str, &[usize])> {
        self.partitions.iter().map(|partition| (partition.folder.as_str(), partition.books.as_slice()))
    }

    /// The values of a file's partition columns.
    pub fn partition_values(&self, book: usize) -> &[String] {
        &self.partitions[self.books[book].partition].values
    }

    /// The value of the sheet field that a sheet has; empty for a link's own sheet.
    pub fn sheet_value(&self, sheet: usize) -> &str {
        &self.lanes[self.sheets[sheet].lane].value
    }

    /// What a file must record of the values that it is named after.
    pub fn record(&self, book: usize) -> Option<String> {
        let Book { partition, number, .. } = self.books[book];
        self.partitions[partition].claim.as_ref()?.record(number)
    }

    /// The values that could not name a folder or a sheet as they were.
    pub fn renamed(&self) -> Vec<Renaming> {
        let mut seen = HashSet::new();
        let files = self.value_files.iter().flat_map(|files| &files.renamed);
        let all = self.folders.renamed.iter().chain(files).chain(&self.sheet_names.renamed);
        all.filter(|it| it.what == "folder" || seen.insert((&it.what, &it.value, &it.name)))
            .cloned()
            .collect()
    }

    /// The next of the files that no more rows can reach.
    #[inline]
    pub fn next_closed(&mut self) -> Option<usize> {
        self.closed.pop_front()
    }

    /// The lane for a link's rows that take a route.
    pub fn lane(&mut self, link: usize, route: &Route, sites: &mut dyn Sites) -> Result<usize> {
        let Route { partition: values, sheet: value } = route;
        let partition = match self.partition_of.get(values) {
            Some(&partition) => partition,
            None => self.add_partition(values, sites)?,
        };
        Ok(self.lane_in(partition, link, value))
    }

    /// Starts a wave in which these links have records.
    pub fn begin_wave(&mut self, links: impl Iterator<Item = usize>) {
        self.wave += 1;
        for link in links {
            self.links[link].1 = true;
        }
    }

    /// Told the records that each lane has in this wave, starts a fresh file in each partition
    /// where they would not all fit in the current one.
    pub fn keep_whole(&mut self, tally: &[(usize, u64)], sites: &mut dyn Sites) -> Result<()> {
        for &(lane, records) in tally {
            let (index, link) = (self.lanes[lane].partition, self.lanes[lane].link);
            if self.partitions[index].books.is_empty() && sites.is_appended_to(&self.path(index, 0))? {
                self.book_at(index, 0, Reason::First, sites)?;
            }
            let current = self.partitions[index].current;
            let Some(&book) = self.partitions[index].books.get(current) else { continue };
            let free = match self.lanes[lane].last {
                Some((sheet, position)) if position == current => self.sheets[sheet].free(),
                _ => {
                    let name = self.name_in(book, lane, 1, sites)?;
                    let room = self.room(book, link, &name, sites)?;
                    room.capacity.saturating_sub(room.existing)
                }
            };
            if records > free {
                self.leave_current(index, Reason::WaveDidNotFit, sites)?;
            }
        }
        Ok(())
    }

    /// Places the first of `records` that go to one sheet, and gives that sheet and how many.
    pub fn place(&mut self, lane: usize, records: u64, sites: &mut dyn Sites) -> Result<(usize, u64)> {
        let index = self.lanes[lane].partition;
        let partition = &mut self.partitions[index];
        if partition.wave != self.wave {
            partition.wave = self.wave;
            self.touched.push(index);
        }
        let mut sheet = match self.lanes[lane].last {
            Some((sheet, position)) if position >= partition.current => sheet,
            _ => {
                let (position, reason) = (partition.current, partition.next_reason.clone());
                self.book_at(index, position, reason, sites)?;
                self.add_sheet(lane, position, 1, sites)?
            }
        };
        while self.sheets[sheet].free() == 0 {
            sheet = self.overflow(sheet, sites)?;
        }
        let count = records.min(self.sheets[sheet].free());
        let placed = &mut self.links[self.lanes[lane].link].0;
        let target = &mut self.sheets[sheet];
        target.records += count;
        target.waves.add(self.wave, count);
        target.span = Some((target.span.map_or(*placed + 1, |span| span.0), *placed + count));
        *placed += count;
        self.lanes[lane].placed += count;
        Ok((sheet, count))
    }

    /// Puts the rows of a repeated link on its sheet of a closed file.
    pub fn repeat(&mut self, sheet: usize, records: u64) {
        let sheet = &mut self.sheets[sheet];
        sheet.records = records;
        if records > 0 {
            sheet.waves.add(self.books[sheet.book].wave.max(1), records);
        }
    }

    /// Notes that a link has no more records in this wave.
    pub fn end_link(&mut self, link: usize) {
        self.links[link].1 = false;
    }

    /// Ends the wave: the highest file that it reached in a partition becomes the current one.
    pub fn end_wave(&mut self, sites: &mut dyn Sites) -> Result<()> {
        for (book, lane, placed) in self.overflowed.drain(..) {
            if let Reason::Full { left, .. } = &mut self.books[book].reason {
                *left = self.lanes[lane].placed - placed;
            }
        }
        while let Some(index) = self.touched.pop() {
            let partition = &mut self.partitions[index];
            partition.current = partition.books.len() - 1;
            match self.job.output.split {
                Split::EveryWave => self.leave_current(index, Reason::EveryWave, sites)?,
                _ => self.close_before(index, self.partitions[index].current, sites)?,
            }
        }
        Ok(())
    }

    /// Closes every file. With no records at all there is one, of headers.
    pub fn finish(&mut self, sites: &mut dyn Sites) -> Result<()> {
        if self.books.is_empty() && self.job.links.iter().any(|link| link.is_written()) {
            let partition = self.add_partition(&[], sites)?;
            self.book_at(partition, 0, Reason::First, sites)?;
            // With no value to name a sheet, a link with a sheet field shows its header on its own.
            for link in (0..self.links.len()).filter(|&link| self.has_sheet_field(link)).collect::<Vec<_>>() {
                let lane = self.lane_in(partition, link, "");
                self.add_sheet(lane, 0, 1, sites)?;
            }
        }
        (0..self.partitions.len())
            .try_for_each(|index| self.close_before(index, self.partitions[index].books.len(), sites))
    }
}

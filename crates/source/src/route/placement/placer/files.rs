//! Starting and closing partitions, files and sheets, within the limits on their numbers.

use super::*;
use crate::diagnostic::Error;
use crate::text::grouped;

fn over_limit(what: &str, limit: usize, hint: &str) -> Error {
    Error::failed(format!("more than {} {what}, which is the limit", grouped(limit as u64))).hint(hint)
}

impl Placer {
    pub(super) fn has_sheet_field(&self, link: usize) -> bool {
        self.job.links[link].shaping.sheet_field.is_some()
    }

    /// The room that a link has on a sheet, within `max_records`.
    pub(super) fn room(&self, book: usize, link: usize, sheet: &str, sites: &mut dyn Sites) -> Result<Room> {
        let room = sites.room(&self.books[book].path, link, sheet)?;
        Ok(Room { capacity: room.capacity.min(self.job.output.max_records.unwrap_or(u64::MAX)), ..room })
    }

    pub(super) fn path(&self, partition: usize, position: usize) -> String {
        let partition = &self.partitions[partition];
        let series = partition.claim.as_ref().map_or(&self.series, |claim| &claim.series);
        series.path(&partition.folder, partition.first_number + position as u64)
    }

    /// For each partition, the paths that follow its last file. Where files are named after values, they
    /// are those of its own earlier files; elsewhere, the next path, whatever is there.
    pub fn following(&mut self, sites: &mut dyn Sites) -> Result<Vec<Vec<String>>> {
        let mut all = Vec::new();
        for index in 0..self.partitions.len() {
            let Partition { folder, claim, first_number, books, .. } = &self.partitions[index];
            let (Some(files), Some(claim)) = (&mut self.value_files, claim) else {
                all.push(vec![self.path(index, books.len())]);
                continue;
            };
            let mut paths = Vec::new();
            let mut number = first_number + books.len() as u64;
            while files.has(claim, folder, number, sites)? {
                paths.push(claim.series.path(folder, number));
                number += 1;
            }
            all.push(paths);
        }
        Ok(all)
    }

    /// The number of a partition's first file in this run: when appending, that of its last one so far.
    fn first_number(&mut self, folder: &str, claim: Option<&Claim>, sites: &mut dyn Sites) -> Result<u64> {
        if !sites.appends() {
            return Ok(1);
        }
        let series = claim.map_or(&self.series, |claim| &claim.series);
        let names =
            if series.has_numbered_names() { sites.names_in(&series.folder_of(folder))? } else { Vec::new() };
        let mut is_there = |number: u64| -> Result<bool> {
            if let (Some(files), Some(claim), 2..) = (&mut self.value_files, claim, number)
                && !files.has(claim, folder, number, sites)?
            {
                return Ok(false);
            }
            sites.is_appended_to(&series.path(folder, number))
        };
        let mut last = 1;
        // Earlier files of the series may have been moved away.
        for number in series.numbers_among(&names) {
            if is_there(number)? {
                last = number;
                break;
            }
        }
        if !is_there(last)? {
            return Ok(last);
        }
        while is_there(last + 1)? {
            last += 1;
        }
        // A wave that must have a file to itself cannot share the last one with earlier runs.
        Ok(last + u64::from(self.job.output.split == Split::EveryWave))
    }

    pub(super) fn add_partition(&mut self, values: &[String], sites: &mut dyn Sites) -> Result<usize> {
        if self.partitions.len() == MAX_PARTITIONS {
            let hint = "partition by columns with fewer values";
            return Err(over_limit("partitions in a run", MAX_PARTITIONS, hint).key("output.partition_by"));
        }
        let named = self.value_files.as_ref().map(|files| files.first_choice(values));
        let series = named.as_ref().unwrap_or(&self.series);
        let folder = self
            .folders
            .path(&series.for_folders(values), &mut |parent| sites.names_in(&series.folder_of(parent)))?;
        let claim = self.value_files.as_mut().map(|files| files.claim(values, &folder, sites)).transpose()?;
        let first_number = self.first_number(&folder, claim.as_ref(), sites)?;
        self.partition_of.insert(values.to_vec(), self.partitions.len());
        self.partitions.push(Partition {
            values: values.to_vec(),
            folder,
            claim,
            first_number,
            books: Vec::new(),
            current: 0,
            next_reason: Reason::First,
            closed: 0,
            wave: 0,
            fixed: vec![None; self.links.len()],
        });
        Ok(self.partitions.len() - 1)
    }

    pub(super) fn lane_in(&mut self, partition: usize, link: usize, value: &str) -> usize {
        let lane = *self.lane_of.entry((partition, link, value.to_owned())).or_insert(self.lanes.len());
        if lane == self.lanes.len() {
            self.lanes.push(Lane { partition, link, value: value.to_owned(), last: None, placed: 0 });
            if !self.has_sheet_field(link) {
                self.partitions[partition].fixed[link] = Some(lane);
            }
        }
        lane
    }

    /// Starts the file at a position of a partition, unless it is there. Says whether it was new.
    pub(super) fn book_at(
        &mut self,
        partition: usize,
        position: usize,
        reason: Reason,
        sites: &mut dyn Sites,
    ) -> Result<bool> {
        if position < self.partitions[partition].books.len() {
            return Ok(false);
        }
        if self.books.len() == MAX_FILES {
            return Err(over_limit("files in a run", MAX_FILES, "put more records or waves in each file"));
        }
        if self.series.is_stdout() && !self.books.is_empty() {
            let error = Error::failed("standard output takes one file, and these rows need more");
            return Err(error.hint("write to a path, or let one file hold all the rows").key("output.path"));
        }
        let (path, number) =
            (self.path(partition, position), self.partitions[partition].first_number + position as u64);
        let Partition { folder, claim, .. } = &self.partitions[partition];
        if let (Some(files), Some(claim), 2..) = (&mut self.value_files, claim, number) {
            files.claim_next(claim, folder, number, sites)?;
        }
        self.partitions[partition].books.push(self.books.len());
        self.books.push(Book { path, partition, number, sheets: Vec::new(), reason, wave: self.wave });
        Ok(true)
    }

    pub(super) fn add_sheet(
        &mut self,
        lane: usize,
        position: usize,
        part: u32,
        sites: &mut dyn Sites,
    ) -> Result<usize> {
        let (link, book) =
            (self.lanes[lane].link, self.partitions[self.lanes[lane].partition].books[position]);
        let hint = "use a sheet field with fewer values, or put more records on each sheet";
        if self.books[book].sheets.len() == MAX_SHEETS {
            return Err(over_limit("sheets in a workbook", MAX_SHEETS, hint).in_link(link));
        }
        if self.sheets.len() == MAX_SHEETS_IN_RUN {
            return Err(over_limit("sheets in a run", MAX_SHEETS_IN_RUN, hint).in_link(link));
        }
        let name = self.name_in(book, lane, part, sites)?;
        let room = self.room(book, link, &name, sites)?;
        let sheet = self.sheets.len();
        self.sheets.push(Sheet {
            label: self.label(lane, part, &name),
            name,
            book,
            link,
            records: 0,
            waves: WaveCounts::default(),
            span: None,
            room,
            lane,
            part,
        });
        self.books[book].sheets.push(sheet);
        if self.lanes[lane].last.is_none_or(|(_, last)| last <= position) {
            self.lanes[lane].last = Some((sheet, position));
        }
        Ok(sheet)
    }

    /// The sheet that follows a full one.
    pub(super) fn overflow(&mut self, full: usize, sites: &mut dyn Sites) -> Result<usize> {
        let Sheet { lane, link, part, book, room, ref name, .. } = self.sheets[full];
        if room.capacity == 0 {
            return Err(Error::failed(format!("sheet {name} has no room for any record")).in_link(link));
        }
        let index = self.lanes[lane].partition;
        let position = (self.books[book].number - self.partitions[index].first_number) as usize;
        if self.job.output.overflow == Overflow::Sheet {
            return self.add_sheet(lane, position, part + 1, sites);
        }
        let reason = Reason::Full { sheet: name.clone(), link: self.job.links[link].name.clone(), left: 0 };
        if self.book_at(index, position + 1, reason, sites)? {
            self.overflowed.push((self.books.len() - 1, lane, self.lanes[lane].placed));
        }
        let sheet = self.add_sheet(lane, position + 1, 1, sites)?;
        self.close_before(index, self.lowest_in_reach(index), sites)?;
        Ok(sheet)
    }

    /// The position of the first file of a partition that this wave can still write to.
    fn lowest_in_reach(&self, partition: usize) -> usize {
        let partition = &self.partitions[partition];
        let busy = self.links.iter().zip(&partition.fixed).filter(|((_, busy), _)| *busy);
        let positions =
            busy.map(|(_, lane)| lane.and_then(|lane| self.lanes[lane].last).map_or(0, |last| last.1));
        positions.min().unwrap_or(0).max(partition.current)
    }

    pub(super) fn leave_current(
        &mut self,
        index: usize,
        reason: Reason,
        sites: &mut dyn Sites,
    ) -> Result<()> {
        let partition = &mut self.partitions[index];
        (partition.current, partition.next_reason) = (partition.books.len(), reason);
        self.close_before(index, self.partitions[index].current, sites)
    }

    /// Closes a partition's files before a position, giving each the sheets that all files have.
    pub(super) fn close_before(&mut self, index: usize, end: usize, sites: &mut dyn Sites) -> Result<()> {
        for position in self.partitions[index].closed..end {
            let book = self.partitions[index].books[position];
            let present: HashSet<usize> =
                self.books[book].sheets.iter().map(|&sheet| self.sheets[sheet].link).collect();
            for link in self.fixed_links.clone() {
                if !present.contains(&link) {
                    let lane = self.lane_in(index, link, "");
                    self.add_sheet(lane, position, 1, sites)?;
                }
            }
            let sheets = &self.sheets;
            self.books[book]
                .sheets
                .sort_by_key(|&sheet| (sheets[sheet].link, sheets[sheet].lane, sheets[sheet].part));
            self.partitions[index].closed = position + 1;
            self.existing.remove(&book);
            self.closed.push_back(book);
        }
        Ok(())
    }
}
